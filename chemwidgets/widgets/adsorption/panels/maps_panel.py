"""Maps of the prediction, its uncertainty and, in a replay, its true error."""

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.plotting import PlotGrid
from chemwidgets.widgets.adsorption import parts
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import ChartGrid, Field, Finding, Note, Stats, sidebar


def build(state: CampaignState) -> Widget:
    return sidebar(
        parts.controls(state, lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        Stats(parts.with_model(state, _figures)),
        ChartGrid(parts.with_model(state, _maps)),
    )


def _finding(state: CampaignState) -> list[str]:
    findings, campaign = adsorption.findings, state.shown
    return [*parts.standing(state), *findings.start(campaign), *findings.next_point(campaign)]


def _fields(state: CampaignState) -> list[Field]:
    action = "acquire a point" if state.replay else "add a point to the batch"
    sliced = not state.campaign.candidates.maps_temperature
    return [
        *parts.gas_buttons(state),
        *parts.pressure_slider(state),
        *parts.composition_sliders(state, first=3),
        *(parts.temperature_slider(state) if sliced else []),
        *[Note(f"Click a map to {action} yourself.")] * state.campaign.candidates.can_map,
    ]


def _figures(state: CampaignState) -> dict[str, str]:
    campaign = state.shown
    scores = campaign.scores.iloc[state.species.index(state.shown_gas)]
    figures = {"Points": str(campaign.n_points), "Estimated error": f"{scores['estimate']:.1f}%"}
    if state.replay:
        figures |= {"True error (MRE)": f"{scores['mre']:.2f}%", "R²": f"{scores['r2']:.4f}"}
    return figures | {"PAC": f"{scores['pac']:.0f}%"}


def _maps(state: CampaignState) -> PlotGrid:
    if not state.shown.candidates.can_map:
        return adsorption.plots.isotherms(state.shown, **state.section, log=state.log_axes)
    return parts.choosing_on_maps(state, adsorption.plots.maps(state.shown, state.shown_gas, **state.plane))
