"""The 4D contour: two factors on the axes, a third across the panels, and the rest on sliders."""

import numpy as np
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.doe.effects import coded_steps
from chemwidgets.widgets.doe.parts import factor_axis, response_fields, setting_fields
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import ChartGrid, Controls, Field, Finding, Plot, Select, sidebar, stack

_MOST_PANELS = 6
_SPARSE = np.s_[2::4, 2::4]


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: response_fields(state)), Controls(lambda: _fields(state))),
        Finding(lambda: _finding(state)),
        ChartGrid(lambda: _maps(state)),
    )


def _numeric_factors(state: DoEState) -> list[str]:
    return [name for name, value in state.point.items() if not isinstance(value, str)]


def chosen_axes(state: DoEState) -> dict[str, str]:
    """The factor for "x", "y" and, if there is a third, "panels": each as chosen, or the first that is free."""
    numeric = _numeric_factors(state)
    if len(numeric) < 2:
        raise InputError("A map needs two numeric factors. See Effects and Profiler instead.")
    axes: dict[str, str] = {}
    for place, allowed in (("x", numeric), ("y", numeric), ("panels", list(state.point))):
        if free := [name for name in allowed if name not in axes.values()]:
            axes[place] = state.axes[place] if state.axes.get(place) in free else free[0]
    return axes


def axis_fields(state: DoEState) -> list[Field]:
    axes, numeric = chosen_axes(state), _numeric_factors(state)
    return [
        Select("Across", axes["x"], state.setter("axes", "x"), numeric),
        Select("Up", axes["y"], state.setter("axes", "y"), [name for name in numeric if name != axes["x"]]),
    ]


def _fields(state: DoEState) -> list[Field]:
    axes, fields = chosen_axes(state), axis_fields(state)
    if "panels" in axes:
        others = [name for name in state.point if name not in (axes["x"], axes["y"])]
        fields.append(Select("One panel for each", axes["panels"], state.setter("axes", "panels"), others))
    return fields + setting_fields(state, without=axes.values())


def _finding(state: DoEState) -> list[str]:
    return [state.model.verdict, "Blank areas are outside the studied region, where the model is no guide."]


def _maps(state: DoEState) -> list[Plot]:
    model, axes = state.model, chosen_axes(state)
    slices = {model.study.label: state.point}
    if third := axes.get("panels"):
        index = model.space.index(third)
        values = model.space.natural(index, coded_steps(model.study, index, 3))[:_MOST_PANELS]
        unit = model.space.factors[index].unit
        slices = {
            f"{third} = {v if isinstance(v, str) else f'{v:.4g} {unit}'}": state.point | {third: v} for v in values
        }
    surfaces = {title: doe.surface(model, axes["x"], axes["y"], settings) for title, settings in slices.items()}
    shown = {title: np.where(surface.outside, np.nan, surface.prediction) for title, surface in surfaces.items()}
    known = np.concatenate([values[np.isfinite(values)] for values in shown.values()])
    limits = (known.min(), known.max()) if known.size else None
    plots = []
    for title, surface in surfaces.items():
        plot = Plot(title, factor_axis(model.study, axes["x"]), factor_axis(model.study, axes["y"]), height=340)
        plot.map(surface.x, surface.y, shown[title], model.study.label, limits=limits, contours=True)
        if (impossible := (surface.impossible & ~surface.outside)[_SPARSE]).any():
            x, y = (grid[_SPARSE][impossible] for grid in np.meshgrid(surface.x, surface.y))
            plot.points(x, y, "Impossible value", colour="bad", marker="cross", size=7)
        plots.append(plot)
    return plots
