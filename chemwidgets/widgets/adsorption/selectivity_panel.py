"""How strongly the solid prefers the first gas to the second."""

import numpy as np
from ipywidgets import Widget

from chemwidgets.adsorption.points import PRESSURE
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.adsorption import isotherms_panel, parts
from chemwidgets.widgets.adsorption.map_plots import can_map, map_plot
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import ChartGrid, Finding, Plot, sidebar


def build(state: CampaignState) -> Widget:
    return sidebar(
        parts.controls(state, lambda: isotherms_panel.fields(state)),
        Finding(lambda: _obstacle(state) or _finding(state)),
        ChartGrid(lambda: None if _obstacle(state) else _plots(state)),
    )


def _obstacle(state: CampaignState) -> str | list[str] | None:
    if not state.shown.has_model:
        return parts.standing(state)
    try:
        known = np.isfinite(state.shown.selectivity_of(state.isotherm.points, state.isotherm.belief.uptake))
    except InputError as error:  # no fault of the user's, so no banner
        return str(error)
    return None if known.any() else "Selectivity needs both gases to be present and to adsorb."


def _finding(state: CampaignState) -> list[str]:
    cut, (first, second) = state.isotherm, state.species
    values = state.shown.selectivity_of(cut.points, cut.belief.uptake)
    best = int(np.nanargmax(np.where(np.isin(cut.points[:, PRESSURE], state.levels[PRESSURE]), values, 0)))
    return [
        f"At a {first} mole fraction of {state.shown_composition:.3g}{parts.at_temperature(state)}, the selectivity "
        f"for {first} over {second} peaks at {values[best]:.3g}, at {cut.points[best, PRESSURE] / parts.BAR:.3g} bar.",
        "It is the ratio of the adsorbed amounts, in moles, over that ratio in the gas.",
    ]


def _plots(state: CampaignState) -> list[Plot]:
    campaign, cut = state.shown, state.isotherm
    value, factor = campaign.selectivity_of(cut.points, cut.belief.uptake), cut.belief.ratio_interval_factor()
    title = f"{'/'.join(state.species)} selectivity{parts.at_temperature(state)}"
    along = isotherms_panel.curve(state, title, "Selectivity (mol/mol)", 2, value, value / factor, value * factor)
    plots = [isotherms_panel.add_truth(along, state, campaign.selectivity_of(cut.points, cut.truth))]
    if can_map(state):
        plane = state.plane[2]
        values = campaign.selectivity_of(plane.points, plane.belief.uptake)
        plots.append(map_plot(state, "Selectivity map", values, "mol/mol", log=True))
    return plots
