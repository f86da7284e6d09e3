"""The 4D contour: two factors on the axes, a third across the panels, and the rest on sliders."""

from contextlib import suppress

import numpy as np
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.doe.regression.effects import coded_steps
from chemwidgets.widgets.doe.maps import axis_fields, chosen_axes, map_plot, panel_factors
from chemwidgets.widgets.doe.parts import response_fields, setting_fields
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


def _fields(state: DoEState) -> list[Field]:
    axes, fields = chosen_axes(state, state.study), axis_fields(state, state.study)
    if "panels" in axes:
        others = [name for name in panel_factors(state.study) if name not in (axes["x"], axes["y"])]
        fields.append(Select("One panel for each", axes["panels"], state.setter("axes", "panels"), others))
    mixture = [state.study.space.names[index] for index in state.study.space.components]
    return fields + setting_fields(state, without=[*axes.values(), *(mixture if len(mixture) <= 3 else ())])


def _finding(state: DoEState) -> list[str]:
    shape = []
    with suppress(InputError):  # not every model has a stationary point
        levels = {name: value for name, value in state.point.items() if isinstance(value, str)}
        shape.append(doe.stationary_point(state.model, levels).summary)
    return [state.model.verdict, *shape, "Any blank area is outside the studied region, where the model is no guide."]


def _maps(state: DoEState) -> list[Plot]:
    model, axes = state.model, chosen_axes(state, state.study)
    slices = {model.study.label: state.point}
    if third := axes.get("panels"):
        index = model.space.index(third)
        values = model.space.natural(index, coded_steps(model.study, index, 3))[:_MOST_PANELS]
        unit = model.space.factors[index].unit
        slices = {
            f"{third} = {v if isinstance(v, str) else f'{v:.4g} {unit}'}".strip(): state.point | {third: v}
            for v in values
        }
    surfaces = {title: doe.surface(model, axes["x"], axes["y"], settings) for title, settings in slices.items()}
    shown = {title: np.where(surface.outside, np.nan, surface.prediction) for title, surface in surfaces.items()}
    known = np.concatenate([values[np.isfinite(values)] for values in shown.values()])
    limits = (known.min(), known.max()) if known.size else None
    plots = []
    for title, surface in surfaces.items():
        plot = map_plot(
            title, model.space, surface.plane, shown[title], model.study.label, limits=limits, contours=True
        )
        if (impossible := (surface.impossible & ~surface.outside)[_SPARSE]).any():
            x, y = (grid[_SPARSE][impossible] for grid in np.meshgrid(surface.plane.x, surface.plane.y))
            plot.points(x, y, "Impossible value", colour="bad", marker="cross", size=7)
        plots.append(plot)
    return plots
