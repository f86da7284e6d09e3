"""The prediction at one set of settings, and how each factor would move it."""

from functools import partial

import numpy as np
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.widgets.doe.parts import (
    response_fields,
    setting_fields,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import ChartGrid, Controls, Finding, PlotGrid, Text, sidebar, stack


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: response_fields(state)), Controls(lambda: setting_fields(state))),
        Finding(lambda: doe.prediction_finding(state.model, state.point)),
        ChartGrid(lambda: _profiles(state)),
        Text(lambda: "Each curve moves one factor and holds the rest. Bands are 95% intervals of the mean."),
    )


def _profiles(state: DoEState) -> PlotGrid:
    grid = doe.plots.profiles(state.model, state.point)
    for name, plot in zip(state.model.factors, grid, strict=False):
        plot.on_click = partial(_move, state, name)
    return grid


def _move(state: DoEState, name: str, x: float, y: float) -> None:
    """To the nearest point of the curve."""
    values = doe.profile(state.model, name, state.point).index.to_numpy()
    positions = np.arange(len(values)) if isinstance(values[0], str) else values
    state.move(name, values[np.abs(positions - x).argmin()])
