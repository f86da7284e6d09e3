"""A map of chemical space."""

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.widgets.kit import Chart, Controls, Finding, Pictures, Plot, Select, sidebar
from chemwidgets.widgets.molecules.parts import model_controls, picked_picture
from chemwidgets.widgets.molecules.state import MoleculeState

_COLOURINGS = {"value": "Target", "side": "Split", "error": "Misses"}


def build(state: MoleculeState) -> Widget:
    colouring = Controls(lambda: [Select("Colour by", state.colouring, state.setter("colouring"), _COLOURINGS, True)])
    return sidebar(
        model_controls(state, colouring, Pictures(lambda: picked_picture(state))),
        Finding(lambda: "Molecules with similar fragments lie close together. Click one to see it."),
        Chart(lambda: _map(state)),
    )


def _map(state: MoleculeState) -> Plot:
    test = state.sides[1] if state.colouring == "side" else None
    evaluation = state.evaluation if state.colouring == "error" else None
    plot = molecules.plots.chemical_space(
        state.data, test=test, evaluation=evaluation, marked=state.picked, space=state.space
    )
    return plot.clickable("molecules", state.setter("picked"))
