"""Maps of the prediction, its uncertainty and, in a replay, its true error."""

from collections.abc import Iterator
from typing import Any

from ipywidgets import Widget

from chemwidgets.adsorption.campaign import slices
from chemwidgets.adsorption.points import COMPOSITION, TEMPERATURE
from chemwidgets.common.errors import listing
from chemwidgets.widgets.adsorption import parts
from chemwidgets.widgets.adsorption.isotherms_panel import isotherm_plots
from chemwidgets.widgets.adsorption.map_plots import can_map, map_plot
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import ChartGrid, Field, Finding, Note, Plot, Select, Stats, sidebar

_ERROR_SCALE = (0.3, 30.0)  # %, the same for both maps and at every step, so that they can be compared


def build(state: CampaignState) -> Widget:
    return sidebar(
        parts.controls(state, lambda: _fields(state)),
        Finding(lambda: [*parts.standing(state), *_next_point(state)]),
        Stats(parts.with_model(state, _figures)),
        ChartGrid(parts.with_model(state, _maps)),
    )


def _fields(state: CampaignState) -> list[Field]:
    sliced = slices.second_axis(state.campaign) == COMPOSITION
    return [
        Select("Gas", state.species[state.shown_gas], state.setter("gas"), state.species, buttons=True),
        *(parts.level_slider(state, TEMPERATURE) if sliced else []),
        Note(f"Click a map to {'acquire a point' if state.replay else 'add a point to the batch'} yourself."),
    ]


def _next_point(state: CampaignState) -> Iterator[str]:
    for pressure, fraction, temperature in state.shown.candidates.points[state.shown.next_rows()]:
        conditions = [f"{pressure / parts.BAR:.3g} bar"]
        conditions += [f"a {state.species[0]} fraction of {fraction:.3g}"] * (len(state.levels[COMPOSITION]) > 1)
        conditions += [f"{temperature:.4g} K"] * (len(state.levels[TEMPERATURE]) > 1)
        yield f"The next point is at {listing(conditions)}."


def _figures(state: CampaignState) -> dict[str, str]:
    campaign = state.shown
    scores = campaign.scores.iloc[state.shown_gas]
    figures = {"Points": str(campaign.n_points), "Estimated error": f"{scores['estimate']:.1f}%"}
    if state.replay:
        figures |= {"True error (MRE)": f"{scores['mre']:.2f}%", "R²": f"{scores['r2']:.4f}"}
    return figures | {"PAC": f"{scores['pac']:.0f}%"}


def _maps(state: CampaignState) -> list[Plot]:
    if not can_map(state):
        return isotherm_plots(state)
    cut, gas, name = state.plane[2], state.shown_gas, state.species[state.shown_gas]
    plots = [map_plot(state, f"{name} uptake", cut.belief.uptake[:, gas], state.shown.unit)]
    scale: dict[str, Any] = {"limits": _ERROR_SCALE, "scheme": "heat", "log": True}
    doubt, error = (values[:, gas].clip(*_ERROR_SCALE) for values in (cut.uncertainty, cut.true_error))
    plots.append(map_plot(state, "Uncertainty (1 σ)", doubt, "%", other_temperatures=True, **scale))
    return [*plots, map_plot(state, "True error", error, "%", **scale)] if state.replay else plots
