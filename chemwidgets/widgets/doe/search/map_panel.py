"""What the search expects over any two factors, and how sure it is."""

from functools import partial

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.plotting import Figure
from chemwidgets.widgets.doe.search.fields import completed, setting_fields
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import ChartGrid, Controls, Field, Finding, Heading, Pictures, PlotGrid, Select, sidebar

_AXES = {"x": "Across", "y": "Up"}
_MOST_DRAWN = 30


def build(state: DoEState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        ChartGrid(lambda: _maps(state)),
        Pictures(lambda: _structures(state)),
    )


def _axes(state: DoEState) -> dict[str, str]:
    names = [each.name for each in state.suggestion.search.dimensions]
    x, y = (name if (name := state.search_axes.get(axis)) in names else None for axis in "xy")
    return dict(zip("xy", doe.map_axes(state.suggestion, x, y), strict=False))


def _response(state: DoEState) -> str:
    names = [response.name for response in state.suggestion.search.responses]
    return name if (name := state.search_axes.get("response", "")) in names else names[0]


def _slice(state: DoEState) -> dict[str, float | str]:
    """The settings that the user has moved. The others follow the best run."""
    return {
        name: value
        for name, value in completed(state.suggestion.search, state.search_slice, {}).items()
        if name not in _axes(state).values()
    }


def _fields(state: DoEState) -> list[Field] | None:
    suggestion = state.suggestion
    search = suggestion.search
    if not search.has_signal:
        return None
    axes, names = _axes(state), [each.name for each in search.dimensions]

    def place(axis: str, name: str) -> None:
        swapped = {other: axes[axis] for other, taken in axes.items() if taken == name}
        state.search_axes = {**state.search_axes, **axes, **swapped, axis: name}

    fields: list[Field] = [
        Select(
            "Response", _response(state), state.setter("search_axes", "response"), [r.name for r in search.responses]
        ),
        *(Select(_AXES[axis], name, partial(place, axis), names) for axis, name in axes.items()),
    ]
    settings = suggestion.best_settings | _slice(state)
    others = setting_fields(
        search, settings, lambda name, value: state.setter("search_slice", name)(value), axes.values()
    )
    return [*fields, *([Heading("Held at"), *others] if others else [])]


def _finding(state: DoEState) -> str:
    if not state.suggestion.search.has_signal:
        return "The map appears once there are results that differ."
    return "Good runs lie where the prediction is best. Where the doubt is large, the search has not yet looked."


def _maps(state: DoEState) -> PlotGrid | None:
    if not state.suggestion.search.has_signal:
        return None
    maps: PlotGrid = state.suggestion.plot.map(
        **_axes(state), settings=_slice(state) or None, response=_response(state)
    )
    return maps


def _structures(state: DoEState) -> list[Figure] | None:
    suggestion = state.suggestion
    shown = (each for each in suggestion.search.dimensions if each.name in _axes(state).values())
    levels = [(each.name, level) for each in shown for level in each.smiles][:_MOST_DRAWN]
    return [suggestion.plot.structure(*level) for level in levels] or None
