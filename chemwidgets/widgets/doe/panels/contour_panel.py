"""The 4D contour: two factors on the axes, a third across the panels, and the rest on sliders."""

from contextlib import suppress

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.doe.maps import axis_fields, chosen_axes
from chemwidgets.widgets.doe.parts import (
    response_fields,
    setting_fields,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import ChartGrid, Controls, Field, Finding, PlotGrid, Select, sidebar, stack


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: response_fields(state)), Controls(lambda: _fields(state))),
        Finding(lambda: _finding(state)),
        ChartGrid(lambda: _maps(state)),
    )


def _fields(state: DoEState) -> list[Field]:
    axes, fields = chosen_axes(state, state.study), axis_fields(state, state.study)
    if "panels" in axes:
        others = [name for name in state.study.panel_factors if name not in (axes["x"], axes["y"])]
        fields.append(Select("One panel for each", axes["panels"], state.setter("axes", "panels"), others))
    mixture = [state.study.space.names[index] for index in state.study.space.components]
    return fields + setting_fields(state, without=[*axes.values(), *(mixture if len(mixture) <= 3 else ())])


def _finding(state: DoEState) -> list[str]:
    shape = []
    with suppress(InputError):  # not every model has a stationary point
        levels = {name: value for name, value in state.point.items() if isinstance(value, str)}
        shape.append(doe.stationary_point(state.model, levels).summary)
    return [state.model.verdict, *shape, "Any blank area is outside the studied region, where the model is no guide."]


def _maps(state: DoEState) -> PlotGrid:
    axes = chosen_axes(state, state.study)
    return doe.plots.contour(state.model, axes["x"], axes["y"], state.point, panels=axes.get("panels", ""))
