"""The table, what was understood of it, and the practical's bits."""

import numpy as np
from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.captions import Caption
from chemwidgets.molecules import IDENTIFIER
from chemwidgets.widgets.kit import Chart, Finding, Table, TableView, columns, reading_card, stack
from chemwidgets.widgets.molecules.state import MoleculeState


def build(state: MoleculeState) -> Widget:
    return stack(
        Finding(lambda: _understood(state)),
        reading_card(lambda: state.reading, state.set_role, lambda name, unit: state.setter("units", name)(unit)),
        columns(Chart(lambda: state.data.plot()), Chart(lambda: state.data.plot.bits() if len(state.data) else None)),
        TableView(lambda: _left_out(state)),
        TableView(lambda: _molecules(state)),
    )


def _left_out(state: MoleculeState) -> Table | None:
    data = state.data
    return None if data.left_out.empty else Table("Rows left out", data.left_out, caption=data.caption)


def _molecules(state: MoleculeState) -> Table:
    """It does not wait for `data`, so that a table that cannot be loaded can be mended."""
    labels, caption = state.reading.columns(IDENTIFIER), Caption(molecules.table_name(state.table))
    return Table("Molecules", state.table, on_edit=state.setter("table"), labels=labels, caption=caption)


def _understood(state: MoleculeState) -> list[str]:
    data = state.data
    structures = len(np.unique(data.molecules.graphs.identities))
    summary = f"{len(data):,} molecules with a value of {data.label}, of which {structures:,} are different structures."
    return [summary, *data.notes]
