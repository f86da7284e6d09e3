"""A map over the grid, under the sampled points and the next one. A click on it chooses a point."""

from functools import partial
from typing import Any

import numpy as np

from chemwidgets.adsorption.campaign import slices
from chemwidgets.adsorption.io.grids import conditions_table
from chemwidgets.adsorption.points import COMPOSITION, PRESSURE, TEMPERATURE, Floats
from chemwidgets.widgets.adsorption.parts import BAR, axis_label
from chemwidgets.widgets.adsorption.state import CampaignState
from chemwidgets.widgets.kit import Axis, Plot

_MARGIN = 0.035  # so that a point on the edge, where many are chosen, shows whole


def can_map(state: CampaignState) -> bool:
    return len(state.levels[PRESSURE]) > 1 and len(state.levels[slices.second_axis(state.shown)]) > 1


def map_plot(
    state: CampaignState, title: str, values: Floats, name: str, *, other_temperatures: bool = False, **style: Any
) -> Plot:
    """`values` are at the points of `state.plane`. Points sampled at other temperatures are drawn only on request."""
    pressures, others, _ = state.plane
    across = _axis(axis_label(state, PRESSURE), pressures / BAR, log=bool(np.median(pressures) < pressures[-1] / 4))
    up = _axis(axis_label(state, slices.second_axis(state.shown)), others, log=False)
    plot = Plot(title, across, up, height=280, on_click=partial(_choose, state))
    plot.map(pressures / BAR, others, values.reshape(len(pressures), -1).T, name, **style)
    return _with_points(plot, state, other_temperatures)


def _axis(label: str, levels: Floats, *, log: bool) -> Axis:
    ends = np.log(levels[[0, -1]]) if log else levels[[0, -1]]
    ends = ends + np.ptp(ends) * np.array([-_MARGIN, _MARGIN])
    low, high = (np.exp(ends) if log else ends).tolist()
    return Axis(label, log=log, limits=(low, high))


def _choose(state: CampaignState, bar: float, other: float) -> None:
    point = np.array([bar * BAR, state.shown_composition, state.shown_temperature])
    point[slices.second_axis(state.shown)] = other
    inside = np.clip(point, *np.array([levels[[0, -1]] for levels in state.levels]).T)
    state.choose(conditions_table(inside[None]).dropna(axis=1))


def _with_points(plot: Plot, state: CampaignState, other_temperatures: bool) -> Plot:
    campaign = state.shown
    axis, grid, sampled = slices.second_axis(campaign), campaign.candidates.points, campaign.measurements.points

    def add(points: Floats, name: str, **style: Any) -> None:
        plot.points(points[:, PRESSURE] / BAR, points[:, axis], name, **style)

    def in_plane(points: Floats) -> np.ndarray:
        if axis == COMPOSITION:
            return slices.near_level(campaign, points, TEMPERATURE, state.shown_temperature)
        return np.ones(len(points), dtype=bool)

    if other_temperatures and len(elsewhere := sampled[~in_plane(sampled)]):
        plot.cloud(elsewhere[:, PRESSURE] / BAR, elsewhere[:, axis], "At other T")
    add(sampled[in_plane(sampled)], "Sampled", colour="ink", size=8)
    if state.pending:
        add(grid[[row for row, _ in state.pending]], "Pending", colour=2, marker="square", size=9)
    name = "Next, at any T" if axis == COMPOSITION and len(state.levels[TEMPERATURE]) > 1 else "Next"
    add(grid[campaign.next_rows()], name, colour="bad", marker="diamond", size=11)
    return plot
