"""The table, what was understood of it, and the practical's bits."""

import numpy as np
from ipywidgets import Widget

from chemwidgets.common.tables import annotate, notes_of, units_of
from chemwidgets.molecules.datasets import describe_left_out
from chemwidgets.molecules.reading import possible_targets
from chemwidgets.widgets.kit import (
    Axis,
    Chart,
    Controls,
    Field,
    Finding,
    Plot,
    Select,
    Table,
    TableView,
    TextBox,
    columns,
    sidebar,
)
from chemwidgets.widgets.molecules.state import MoleculeState

_BINS = 30


def build(state: MoleculeState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _understood(state)),
        columns(Chart(lambda: _histogram(state)), Chart(lambda: _bits(state))),
        TableView(lambda: None if state.data.left_out.empty else Table("Rows left out", state.data.left_out)),
        TableView(lambda: Table("Molecules", state.table, on_edit=state.setter("table"))),
    )


def _fields(state: MoleculeState) -> list[Field]:
    def set_unit(unit: str) -> None:
        state.table = annotate(state.table, units={state.target: unit.strip()})

    table = state.table
    texts = [name for name, dtype in zip(table.columns, table.dtypes, strict=True) if dtype.kind in "OU"]
    return [
        Select("Column of SMILES", state.smiles_column, state.setter("smiles_column"), texts),
        Select(
            "Target",
            state.target,
            lambda name: state.set(target=name, wanted=None, tolerance=None),
            possible_targets(table),
        ),
        TextBox("Unit of the target", units_of(table).get(state.target, ""), set_unit),
    ]


def _understood(state: MoleculeState) -> list[str]:
    data = state.data
    structures = len(np.unique(data.molecules.graphs.identities))
    summary = f"{len(data):,} molecules with a value of {data.label}, of which {structures:,} are different structures."
    return [summary, *filter(None, [describe_left_out(data.left_out)]), *notes_of(state.table)]


def _histogram(state: MoleculeState) -> Plot:
    counts, edges = np.histogram(state.data.values, _BINS)
    plot = Plot("Spread of the target", state.data.label, Axis("Molecules", include=(0,)), height=240)
    return plot.bars((edges[1:] + edges[:-1]) / 2, counts, width=0.9 * (edges[1] - edges[0]))


def _bits(state: MoleculeState) -> Plot | None:
    if not len(state.data):
        return None
    shares = state.data.bit_shares()
    varying = np.flatnonzero((shares > 0) & (shares < 1))
    title = f"{len(shares) - len(varying)} of 256 bits never vary"
    plot = Plot(title, Axis("Bit", limits=(0, 257)), Axis("Molecules that have it (%)", include=(0, 100)), height=240)
    present = np.flatnonzero(shares > 0)
    tips = [f"{name}: {share:.1%}" for name, share in shares.iloc[present].items()]
    return plot.bars(present + 1, 100 * shares.iloc[present], width=1.6, tips=tips)
