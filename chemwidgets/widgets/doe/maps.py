"""What the maps share: the choice of axes, and a plot that is ternary for a mixture."""

from typing import Any

from chemwidgets.common.errors import InputError
from chemwidgets.doe.regression.effects import TRIANGLE_HEIGHT, Plane
from chemwidgets.doe.space.factors import Floats, Space
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Axis, Field, Plot, Select


def axis_factors(runs: Layout) -> list[str]:
    return [runs.space.names[index] for index in runs.space.of_kind("component") + runs.space.of_kind("numeric")]


def panel_factors(runs: Layout) -> list[str]:
    return [runs.space.names[index] for index in runs.space.of_kind("numeric", "qualitative")]


def chosen_axes(state: DoEState, runs: Layout) -> dict[str, str]:
    """The factor for "x", "y" and, if there is a third, "panels": each as chosen, or the first that is free."""
    numeric = axis_factors(runs)
    if len(numeric) < 2:
        raise InputError("A map needs two numeric factors. See Effects and Profiler instead.")
    axes: dict[str, str] = {}
    for place, allowed in (("x", numeric), ("y", numeric), ("panels", panel_factors(runs))):
        if free := [name for name in allowed if name not in axes.values()]:
            axes[place] = state.axes[place] if state.axes.get(place) in free else free[0]
    return axes


def axis_fields(state: DoEState, runs: Layout) -> list[Field]:
    numeric = axis_factors(runs)
    if len(numeric) < 2:
        return []
    axes = chosen_axes(state, runs)
    return [
        Select("Across", axes["x"], state.setter("axes", "x"), numeric),
        Select("Up", axes["y"], state.setter("axes", "y"), [name for name in numeric if name != axes["x"]]),
    ]


def map_plot(title: str, space: Space, grid: Plane, values: Floats, name: str, **style: Any) -> Plot:
    if not grid.corners:
        x, y = (space.factors[index].label for index in grid.axes)
        return Plot(title, x, y, height=340).map(grid.x, grid.y, values, name, **style)
    top = TRIANGLE_HEIGHT
    plot = Plot(
        title,
        Axis(limits=(-0.2, 1.2), visible=False),
        Axis(limits=(-0.09, top + 0.09), visible=False),
        height=460,
        equal_scales=True,
    )
    plot.map(grid.x, grid.y, values, name, **style).line([0, 1, 0.5, 0], [0, 0, top, 0], colour="ink", width=2.5)
    return plot.text([0, 1, 0.5], [-0.05, -0.05, top + 0.05], grid.corners)
