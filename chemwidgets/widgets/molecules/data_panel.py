"""The table, what was understood of it, and the practical's bits."""

import numpy as np
from ipywidgets import Widget

from chemwidgets.molecules.io.columns import IDENTIFIER
from chemwidgets.molecules.io.labelled import describe_left_out
from chemwidgets.widgets.kit import Axis, Chart, Finding, Plot, Table, TableView, columns, reading_card, stack
from chemwidgets.widgets.molecules.state import MoleculeState

_BINS = 30


def build(state: MoleculeState) -> Widget:
    return stack(
        Finding(lambda: _understood(state)),
        reading_card(lambda: state.reading, state.set_role, lambda name, unit: state.setter("units", name)(unit)),
        columns(Chart(lambda: _histogram(state)), Chart(lambda: _bits(state))),
        TableView(lambda: None if state.data.left_out.empty else Table("Rows left out", state.data.left_out)),
        TableView(lambda: _molecules(state)),
    )


def _molecules(state: MoleculeState) -> Table:
    return Table("Molecules", state.table, on_edit=state.setter("table"), labels=state.reading.columns(IDENTIFIER))


def _understood(state: MoleculeState) -> list[str]:
    data = state.data
    structures = len(np.unique(data.molecules.graphs.identities))
    summary = f"{len(data):,} molecules with a value of {data.label}, of which {structures:,} are different structures."
    return [summary, *filter(None, [describe_left_out(data.left_out)])]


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
