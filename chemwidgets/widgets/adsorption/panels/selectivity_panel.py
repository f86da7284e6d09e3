"""How strongly the solid prefers one gas to another."""

from ipywidgets import Widget

from chemwidgets import adsorption
from chemwidgets.common.errors import InputError
from chemwidgets.common.plotting import PlotGrid
from chemwidgets.widgets.adsorption import parts
from chemwidgets.widgets.adsorption.panels import isotherms_panel
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import ChartGrid, Field, Finding, Select, sidebar


def build(state: CampaignState) -> Widget:
    return sidebar(
        parts.controls(state, lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        ChartGrid(parts.with_model(state, _plots)),
    )


def _fields(state: CampaignState) -> list[Field]:
    pair: list[Field] = []
    if state.pair:
        others = [gas for gas in state.species if gas != state.shown_gas]
        pair = [*parts.gas_buttons(state), Select("Over", state.pair["over"], state.setter("other_gas"), others, True)]
    return [*pair, *isotherms_panel.fields(state), *parts.pressure_slider(state)]


def _finding(state: CampaignState) -> list[str]:
    if not state.shown.has_model:
        return parts.standing(state)
    try:
        peak = adsorption.findings.selectivity(state.shown, **state.section, **state.pair)
    except InputError as error:  # no fault of the user's, so no banner
        return [error.plain]
    return [peak, "It is the ratio of the adsorbed amounts, in moles, over that ratio in the gas."]


def _plots(state: CampaignState) -> PlotGrid | None:
    campaign = state.shown
    try:
        adsorption.findings.selectivity(campaign, **state.section, **state.pair)
    except InputError:  # the finding says why
        return None
    where = state.section | state.pair | {"pressure": state.plane["pressure"]}
    return parts.choosing_on_maps(state, adsorption.plots.selectivity(campaign, **where, log=state.log_axes))
