"""A map of chemical space."""

from functools import partial

import numpy as np
from ipywidgets import Widget

from chemwidgets.common.plotting import Colour
from chemwidgets.molecules.arrays import Flags
from chemwidgets.widgets.kit import Chart, Controls, Finding, Pictures, Plot, Select, sidebar
from chemwidgets.widgets.molecules.parts import amount, model_controls, picked_picture
from chemwidgets.widgets.molecules.state import MoleculeState

_COLOURINGS = {"value": "Target", "side": "Split", "error": "Misses"}


def build(state: MoleculeState) -> Widget:
    colouring = Controls(lambda: [Select("Colour by", state.colouring, state.setter("colouring"), _COLOURINGS, True)])
    return sidebar(
        model_controls(state, colouring, Pictures(lambda: picked_picture(state))),
        Finding(lambda: "Molecules with similar fragments lie close together. Click one to see it."),
        Chart(lambda: _map(state)),
    )


def _groups(state: MoleculeState) -> dict[str, tuple[Flags, Colour]]:
    data = state.data
    if state.colouring == "value":
        low, high = np.quantile(data.values, [1 / 3, 2 / 3])
        return {
            "Middle third": ((low <= data.values) & (data.values <= high), "muted"),
            f"{data.target} below {amount(low, data.unit)}": (data.values < low, 0),
            f"{data.target} above {amount(high, data.unit)}": (data.values > high, 1),
        }
    test = state.sides[1]
    is_test = np.isin(data.rows, test.rows)
    if state.colouring == "side":
        return {"Training": (~is_test, "muted"), "Test": (is_test, 0)}
    sizes = np.abs(state.evaluation.errors)
    is_worst = np.isin(data.rows, test.rows[sizes >= np.quantile(sizes, 0.9)])
    return {"Training": (~is_test, "muted"), "Test": (is_test & ~is_worst, 0), "Worst tenth of the test": (is_worst, 1)}


def _map(state: MoleculeState) -> Plot:
    def pick(rows: list[int], position: int) -> None:
        state.picked = rows[position]

    space = state.space
    plot = Plot("Chemical space", "First component of the Morgan counts", "Second component", height=480)
    for name, (members, colour) in _groups(state).items():
        group = space[members]
        plot.cloud(group["x"], group["y"], name, colour=colour, on_click=partial(pick, group.index.tolist()))
    picked = space[space.index == state.picked]
    return plot.points(picked["x"], picked["y"], colour="ink", size=13, marker="diamond")
