"""Drawings of single molecules, each titled with what is known of it."""

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, whole_number
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import figure
from chemwidgets.common.structures.drawings import Drawing
from chemwidgets.molecules.analysis.evaluation import Evaluation
from chemwidgets.molecules.analysis.explaining import Explanation
from chemwidgets.molecules.io.columns import MOLECULE, column_of
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.wording import amount, capitalised

_HIGHLIGHTED = 3


def _position(place: int, count: int) -> int:
    return whole_number(place, "The place", 1, count) - 1


def _name(data: Dataset, position: int) -> str:
    return capitalised(data.names.take(np.array([position])).in_words().name(0))


@figure
def structure(smiles: str, title: str = "") -> Drawing:
    """Any molecule."""
    return Drawing(title or smiles, smiles)


@figure
def molecule(data: Dataset, row: int | None = None, *, evaluation: Evaluation | None = None) -> Drawing:
    """One of `data.rows`, with its value and any prediction. By default it is the worst miss, or else the first."""
    opening = "The worst miss. " if row is None and evaluation else ""
    if row is None:
        row = evaluation.test.rows[np.abs(evaluation.errors).argmax()] if evaluation else data.rows[0]
    if row not in data.rows:
        raise InputError(f"No usable molecule is at position {row} of the table. Choose one of the data's rows.")
    position = int(np.argmax(data.rows == row))
    facts = f"{_name(data, position)}: {data.target} {amount(data.values[position], data.unit)}"
    for predicted in evaluation.predictions[evaluation.test.rows == row] if evaluation else ():
        facts += f", predicted {amount(predicted, data.unit)}"
    smiles = data.smiles[position]
    return Drawing(f"{opening}{facts}. {smiles}", smiles, size=(260, 190)).captioned((evaluation or data).caption)


@figure
def miss(evaluation: Evaluation, place: int = 1) -> Drawing:
    """The test molecule with the largest error, or the next largest for `place=2`."""
    test = evaluation.test
    at = int(np.argsort(-np.abs(evaluation.errors), kind="stable")[_position(place, len(test))])
    true, predicted = (amount(values[at], test.unit) for values in (test.values, evaluation.predictions))
    title = f"Miss {place}. {_name(test, at)}: true {true}, predicted {predicted}"
    return Drawing(title, test.smiles[at]).captioned(evaluation.caption)


@figure
def fragments(explanation: Explanation) -> Drawing:
    """The molecule, with the fragments that move its prediction most in colour."""
    table = explanation.fragments
    # Beside a molecule unlike any in training, such as the stub that a whole core leaves, an effect is only a guess.
    rows = zip(table["effect"], explanation.fragment_atoms, table["unfamiliar"], strict=True)
    strongest = [(effect, atoms) for effect, atoms, doubtful in rows if explanation.unfamiliar or not doubtful]
    largest_first = sorted(strongest[:_HIGHLIGHTED], key=lambda pair: -len(pair[1]))  # an atom shows within its ring
    effects = {atom: effect for effect, atoms in largest_first for atom in atoms}
    raising, lowering = (tuple(atom for atom, effect in effects.items() if sign * effect > 0) for sign in (1, -1))
    key = " Orange fragments raise it most, and blue ones lower it." if effects else ""
    title = f"Predicted {amount(explanation.prediction, explanation.unit)}.{key}"
    return Drawing(title, explanation.smiles, raising, lowering, (560, 200)).captioned(explanation.caption)


@figure
def neighbour(explanation: Explanation, place: int = 1) -> Drawing:
    """The most similar training molecule, or the next for `place=2`."""
    smiles, value, similarity = explanation.nearest.to_numpy()[_position(place, len(explanation.nearest))]
    title = f"Neighbour {place} in training, {similarity:.0%} similar: {amount(value, explanation.unit)}"
    return Drawing(title, smiles).captioned(explanation.caption)


@figure
def candidate(
    model: Model, ranking: pd.DataFrame, place: int = 1, *, smiles: str | None = None, name: str = ""
) -> Drawing:
    """A molecule of what `rank` gave for a table. `smiles` is its column of them, and `name` what to call this one."""
    row = ranking.iloc[_position(place, len(ranking))]
    called = f"Candidate {place}" + (f". {capitalised(name)}" if name else "")
    title = f"{called}: {amount(row['prediction'], model.unit)}, {percent(round(row['chance'], 2))} chance"
    caption = model.caption.adding(f"The chance is of lying {ranking.attrs['goal']}")
    return Drawing(title, row[smiles or column_of(model.read_candidates(ranking), MOLECULE)]).captioned(caption)
