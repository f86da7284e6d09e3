"""One typed molecule: its prediction, its neighbours, and the fragments that move it."""

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.molecules.chemistry.smiles import parse
from chemwidgets.widgets.kit import Controls, Finding, Pictures, Table, TableView, TextBox, sidebar, stack
from chemwidgets.widgets.molecules.parts import Picture, amount, model_controls
from chemwidgets.widgets.molecules.state import MoleculeState

_HIGHLIGHTED = 3


def build(state: MoleculeState) -> Widget:
    box = Controls(lambda: [TextBox("SMILES", state.shown_smiles, state.setter("typed"), "c1ccsc1", 3, live=True)])
    return sidebar(
        stack(box, model_controls(state)),
        Finding(lambda: _finding(state)),
        Pictures(lambda: _structure(state)),
        Pictures(lambda: _neighbours(state)),
        TableView(lambda: _fragments(state)),
    )


def _answer(state: MoleculeState) -> molecules.Explanation | None:
    """A half-typed SMILES is no error, so it raises no banner."""
    return None if isinstance(parse(state.shown_smiles), str) else state.explanation


def _finding(state: MoleculeState) -> list[str]:
    answer, data = _answer(state), state.data
    if answer is None:
        return [f"Not a molecule yet: {parse(state.shown_smiles)}."]
    value, low, high = (amount(number, data.unit) for number in (answer.prediction, answer.low, answer.high))
    warning = "This molecule is unlike the training set, so even the interval may be wrong."
    return [
        f"Predicted {data.target}: {value}, with a 95% interval of {low} to {high}.",
        *[warning] * answer.unfamiliar,
    ]


def _structure(state: MoleculeState) -> list[Picture] | None:
    if (answer := _answer(state)) is None:
        return None
    # Beside a molecule unlike any in training, such as the stub that a whole core leaves, an effect is only a guess.
    rows = zip(answer.fragments["effect"], answer.fragment_atoms, answer.fragments["unfamiliar"], strict=True)
    strongest = [(effect, atoms) for effect, atoms, doubtful in rows if answer.unfamiliar or not doubtful]
    largest_first = sorted(strongest[:_HIGHLIGHTED], key=lambda pair: -len(pair[1]))  # an atom shows within its ring
    effects = {atom: effect for effect, atoms in largest_first for atom in atoms}
    raising, lowering = (tuple(atom for atom, effect in effects.items() if sign * effect > 0) for sign in (1, -1))
    caption = "The fragments that matter most: orange raises the prediction, and blue lowers it."
    return [(caption if effects else answer.smiles, molecules.draw(answer.smiles, raising, lowering, (560, 200)))]


def _neighbours(state: MoleculeState) -> list[Picture] | None:
    if (answer := _answer(state)) is None:
        return None
    return [
        (f"In training, {similarity:.0%} similar: {amount(value, state.data.unit)}", molecules.draw(smiles))
        for smiles, value, similarity in answer.nearest.itertuples(index=False, name=None)
    ]


def _fragments(state: MoleculeState) -> Table | None:
    answer = _answer(state)
    if answer is None or answer.fragments.empty:
        return None
    fragments = answer.fragments
    title = "Fragments that move it; click one to try the molecule without it"
    return Table(
        title,
        fragments.drop(columns="without"),
        on_click=lambda row: state.set(typed=fragments["without"].iloc[row]),
        digits=3,
    )
