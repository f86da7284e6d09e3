"""What the maps share: the choice of axes."""

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Field, Select


def chosen_axes(state: DoEState, runs: doe.Layout) -> dict[str, str]:
    """The factor for "x", "y" and, if there is a third, "panels": each as chosen, or the first that is free."""
    if len(runs.axis_factors) < 2:
        raise InputError("A map needs two numeric factors. See Effects and Profiler instead.")
    axes: dict[str, str] = {}
    for place, allowed in (("x", runs.axis_factors), ("y", runs.axis_factors), ("panels", runs.panel_factors)):
        if free := [name for name in allowed if name not in axes.values()]:
            axes[place] = state.axes[place] if state.axes.get(place) in free else free[0]
    return axes


def axis_fields(state: DoEState, runs: doe.Layout) -> list[Field]:
    numeric = runs.axis_factors
    if len(numeric) < 2:
        return []
    axes = chosen_axes(state, runs)
    return [
        Select("Across", axes["x"], state.setter("axes", "x"), numeric),
        Select("Up", axes["y"], state.setter("axes", "y"), [name for name in numeric if name != axes["x"]]),
    ]
