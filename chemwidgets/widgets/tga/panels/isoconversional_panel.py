"""E against conversion, by methods that assume no reaction model."""

from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.widgets.kit import (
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

_CURVES = {method: name for method, name in tga.ISOCONVERSIONAL_METHODS.items() if method != "kissinger"}


def build(state: TGAState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        Chart(lambda: _plot(state)),
        Text(lambda: _notes(state)),
        TableView(lambda: _table(state.model_free[state.isoconversional_method])),
        TableView(lambda: _table(state.model_free["kissinger"])),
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


def _chosen(state: TGAState) -> tga.Energies | None:
    result = state.model_free[state.isoconversional_method]
    return None if isinstance(result, str) else result


def _finding(state: TGAState) -> str:
    result = state.model_free[state.isoconversional_method]
    return result if isinstance(result, str) else result.verdict


def _notes(state: TGAState) -> list[str] | None:
    if (table := _chosen(state)) is None:
        return None
    return [
        *parts.in_celsius(table.notes),
        *(result for result in state.model_free.values() if isinstance(result, str)),
    ]


def _plot(state: TGAState) -> Plot | None:
    if (chosen := _chosen(state)) is None:
        return None
    others = [each for each in state.model_free.values() if not isinstance(each, str) and each is not chosen]
    return tga.plots.energies(chosen, others)


def _table(result: tga.Energies | str) -> Table | None:
    return None if isinstance(result, str) else parts.table_of(tga.tables.energies(result))
