"""One typed molecule: its prediction, its neighbours, and the fragments that move it."""

from dataclasses import replace

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.plotting import Figure
from chemwidgets.molecules import amount, bare
from chemwidgets.widgets.kit import Controls, Finding, Pictures, Table, TableView, Text, TextBox, sidebar, stack
from chemwidgets.widgets.molecules.parts import condition_fields, model_controls, table_of
from chemwidgets.widgets.molecules.state import MoleculeState


def build(state: MoleculeState) -> Widget:
    box = Controls(lambda: [TextBox("SMILES", state.shown_smiles, state.setter("typed"), "c1ccsc1", 3, live=True)])
    return sidebar(
        stack(box, Controls(lambda: condition_fields(state, state.held_conditions) or None), model_controls(state)),
        Finding(lambda: _finding(state)),
        Pictures(lambda: _structure(state)),
        Pictures(lambda: _neighbours(state)),
        TableView(lambda: _fragments(state)),
        Text(lambda: "Click a fragment to try the molecule without it." if _has_fragments(state) else None),
    )


def _answer(state: MoleculeState) -> molecules.Explanation | None:
    """A half-typed SMILES is no error, so it raises no banner."""
    return None if state.smiles_problem else state.explanation


def _finding(state: MoleculeState) -> list[str]:
    answer, data = _answer(state), state.data
    if answer is None:
        return [f"Not a molecule yet: {state.smiles_problem}."]
    value, low, high = (amount(number, data.unit) for number in (answer.prediction, answer.low, answer.high))
    what = state.model.response if data.classes else bare(data.target, data.unit)
    warning = "This molecule is unlike the training set, so even the interval may be wrong."
    return [
        f"Predicted {what}: {value}, with a 95% interval of {low} to {high}.",
        *[f"This is for the neutral parent. Stripped: {answer.stripped}."] * bool(answer.stripped),
        *[warning] * answer.unfamiliar,
    ]


def _structure(state: MoleculeState) -> list[Figure] | None:
    return None if (answer := _answer(state)) is None else [answer.plot()]


def _neighbours(state: MoleculeState) -> list[Figure] | None:
    if (answer := _answer(state)) is None:
        return None
    return [answer.plot.neighbour(place + 1) for place in range(len(answer.nearest))]


def _has_fragments(state: MoleculeState) -> bool:
    return (answer := _answer(state)) is not None and not answer.fragments.empty


def _fragments(state: MoleculeState) -> Table | None:
    if not _has_fragments(state):
        return None
    without = state.explanation.fragments["without"]
    table = table_of(molecules.exhibits.fragments(state.explanation))
    return replace(table, on_click=lambda row: state.set(typed=without.iloc[row]))
