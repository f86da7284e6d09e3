"""Where a plot's layers lie on its axes, and the limits that hold them."""

from dataclasses import replace

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.plotting.layers import Layer, Layers
from chemwidgets.common.plotting.scales import Limits, choose_limits, to_screen


def placed_layers(plot: Layers) -> list[Layer]:
    """The layers that hold anything, at their positions along the axes."""
    return [
        replace(layer, x=to_screen(layer.x, plot.x.log), y=to_screen(layer.y, plot.y.log))
        for layer in plot.layers
        if layer.x.size and layer.y.size
    ]


def frame(plot: Layers, placed: list[Layer], previous: tuple[Limits, Limits] | None = None) -> tuple[Limits, Limits]:
    """A map fills its plot. Otherwise the limits hold every layer and rule, and `previous` ones stay while they do."""
    maps = [layer for layer in placed if layer.kind == "map"]
    x, y = (
        choose_limits(
            axis,
            [getattr(layer, name) for layer in maps or placed] + ([] if maps else _rules(plot, name, axis.log)),
            previous and previous[position],
            padded=not maps,
        )
        for position, (name, axis) in enumerate((("x", plot.x), ("y", plot.y)))
    )
    if any(direction == "diagonal" for direction, _, _ in plot.rules):
        x = y = (min(x[0], y[0]), max(x[1], y[1]))
    return x, y


def _rules(plot: Layers, name: str, log: bool) -> list[Floats]:
    return [to_screen(np.array([at], dtype=float), log) for direction, at, _ in plot.rules if direction == name]
