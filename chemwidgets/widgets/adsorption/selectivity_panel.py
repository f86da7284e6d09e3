"""How strongly the solid prefers the first gas to the second."""

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.errors import InputError
from chemwidgets.common.plotting import PlotGrid
from chemwidgets.widgets.adsorption import isotherms_panel, parts
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import ChartGrid, Finding, sidebar


def build(state: CampaignState) -> Widget:
    return sidebar(
        parts.controls(state, lambda: isotherms_panel.fields(state)),
        Finding(lambda: _finding(state)),
        ChartGrid(parts.with_model(state, _plots)),
    )


def _finding(state: CampaignState) -> list[str]:
    if not state.shown.has_model:
        return parts.standing(state)
    try:
        peak = adsorption.findings.selectivity(state.shown, **state.section)
    except InputError as error:  # no fault of the user's, so no banner
        return [str(error)]
    return [peak, "It is the ratio of the adsorbed amounts, in moles, over that ratio in the gas."]


def _plots(state: CampaignState) -> PlotGrid | None:
    campaign = state.shown
    try:
        adsorption.findings.selectivity(campaign, **state.section)
    except InputError:  # the finding says why
        return None
    return parts.choosing_on_maps(state, adsorption.plots.selectivity(campaign, **state.section, log=state.log_axes))
