"""E against conversion, by methods that assume no reaction model."""

import pandas as pd
from ipywidgets import Widget

from chemwidgets.common.tables import notes_of
from chemwidgets.tga.fitting.model_free import METHODS, describe_trend
from chemwidgets.widgets.kit import (
    Axis,
    Chart,
    Controls,
    Field,
    Finding,
    Heading,
    Plot,
    Select,
    Table,
    TableView,
    Text,
    sidebar,
)
from chemwidgets.widgets.tga import parts
from chemwidgets.widgets.tga.state import TGAState

_CURVES = {method: name for method, name in METHODS.items() if method != "kissinger"}


def build(state: TGAState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        Chart(lambda: _plot(state)),
        Text(lambda: _notes(state)),
        TableView(lambda: _table(state)),
    )


def _fields(state: TGAState) -> list[Field]:
    return [
        Select(
            "Method with its interval", state.isoconversional_method, state.setter("isoconversional_method"), _CURVES
        ),
        parts.smoothing_field(state),
        Heading("Window"),
        *parts.window_fields(state),
    ]


def _chosen(state: TGAState) -> pd.DataFrame | None:
    result = state.model_free[state.isoconversional_method]
    return None if isinstance(result, str) else result


def _finding(state: TGAState) -> str:
    result = state.model_free[state.isoconversional_method]
    return result if isinstance(result, str) else f"{METHODS[state.isoconversional_method]}: {describe_trend(result)}"


def _notes(state: TGAState) -> list[str] | None:
    if (table := _chosen(state)) is None:
        return None
    return [*notes_of(table), *(result for result in state.model_free.values() if isinstance(result, str))]


def _plot(state: TGAState) -> Plot | None:
    if (chosen := _chosen(state)) is None:
        return None
    # An interval at either end of the conversion can be many times E, so the estimates set the axis.
    top = 1.5 * chosen["E"].quantile(0.9) / 1000
    y = Axis("E (kJ/mol)", limits=(0, top) if top > 0 else None)
    plot = Plot("Activation energy against conversion", Axis("Conversion", limits=(0, 1)), y, height=380)
    for colour, (method, table) in enumerate(state.model_free.items()):
        if isinstance(table, str):
            continue
        E, low, high = (table[name] / 1000 for name in ("E", "low", "high"))
        if method == "kissinger":
            plot.error_bars(table.index, low, high, colour="ink")
            plot.points(table.index, E, METHODS[method], colour="ink", marker="diamond", size=10)
            continue
        if table is chosen:
            plot.band(table.index, low, high, "95% interval", colour=colour)
        plot.line(table.index, E, METHODS[method], colour=colour, width=3 if table is chosen else 1.2)
    return plot


def _table(state: TGAState) -> Table | None:
    if (table := _chosen(state)) is None:
        return None
    return Table(f"E by {METHODS[state.isoconversional_method]}", parts.in_screen_units(table))
