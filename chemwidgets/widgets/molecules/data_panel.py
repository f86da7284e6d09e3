"""The table, what was understood of it, and the practical's bits."""

from functools import partial

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.captions import Caption
from chemwidgets.molecules import IDENTIFIER, spans_decades
from chemwidgets.widgets.kit import (
    Chart,
    Controls,
    Field,
    Finding,
    Select,
    Table,
    TableView,
    columns,
    reading_card,
    stack,
)
from chemwidgets.widgets.molecules.parts import table_of
from chemwidgets.widgets.molecules.state import MoleculeState

_ROW_CHECKS = 3
_SALTS = {"strip": "Model the neutral parent", "keep": "Keep the counter-ions"}
_SCALES = {None: "Chosen from the data", False: "As given", True: "Logarithmic"}


def build(state: MoleculeState) -> Widget:
    return stack(
        Finding(lambda: _understood(state)),
        reading_card(lambda: state.reading, state.set_role, lambda name, unit: state.setter("units", name)(unit)),
        Controls(lambda: _salt_fields(state), inline=True),
        Controls(lambda: _scale_fields(state), inline=True),
        columns(
            Chart(lambda: state.data.plot()), Chart(lambda: state.featured.plot.bits() if len(state.data) else None)
        ),
        *(TableView(partial(_row_check, state, at)) for at in range(_ROW_CHECKS)),
        TableView(lambda: _molecules(state)),
    )


def _salt_fields(state: MoleculeState) -> list[Field] | None:
    loaded = state.data.molecules
    if not (loaded.stripped != "").any():
        return None
    return [Select("Salts and ions", loaded.salts, state.setter("salts"), _SALTS, buttons=True)]


def _scale_fields(state: MoleculeState) -> list[Field] | None:
    """Once a scale is chosen it does not wait for `data`, so that a choice which the table refuses can be undone."""
    if state.log is None and not spans_decades(state.data.values):
        return None
    return [Select("Scale of the model", state.log, state.setter("log"), _SCALES, buttons=True)]


def _row_check(state: MoleculeState, at: int) -> Table | None:
    return next(map(table_of, molecules.exhibits.row_checks(state.data)[at:]), None)


def _molecules(state: MoleculeState) -> Table:
    """It does not wait for `data`, so that a table that cannot be loaded can be mended."""
    labels, caption = state.reading.columns(IDENTIFIER), Caption(molecules.table_name(state.table))
    return Table("Molecules", state.table, on_edit=state.setter("table"), labels=labels, caption=caption)


def _understood(state: MoleculeState) -> list[str]:
    data = state.data
    summary = f"The table has {data.size_in_words} with a value of {data.label}."
    ignored = [note for note in data.columns.notes if note not in state.reading.notes]
    return [summary, *data.notes, *ignored]
