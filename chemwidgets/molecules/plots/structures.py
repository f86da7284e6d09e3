"""Drawings of single molecules, each titled with what is known of it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, whole_number
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import figure
from chemwidgets.common.structures.drawings import Drawing
from chemwidgets.common.tables import units_of
from chemwidgets.molecules.analysis.evaluation import Evaluation, PenaltyPath
from chemwidgets.molecules.analysis.explaining import Explanation
from chemwidgets.molecules.analysis.suggesting import Suggestions
from chemwidgets.molecules.io.columns import MOLECULE, column_of
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.wording import amount, bare, capitalised

_HIGHLIGHTED = 3


def _position(place: int, count: int) -> int:
    return whole_number(place, "The place", 1, count) - 1


def _name(data: Dataset, position: int) -> str:
    return capitalised(data.names.take(np.array([position])).in_words().name(0))


def _true(data: Dataset, position: int) -> str:
    conditions = data.molecules.conditions.in_words(position)
    return amount(data.labels.as_written(np.array([position]))[0], data.unit) + f" with {conditions}" * bool(conditions)


def _predicted(value: float, unit: str, classes: Sequence[str]) -> str:
    return f"{value:.0%} likely {classes[-1]}" if classes else amount(value, unit)


@figure
def structure(smiles: str, title: str = "") -> Drawing:
    """Draw any molecule.

    Parameters
    ----------
    smiles : str
        The structure.
    title : str
        By default it is the SMILES.

    Returns
    -------
    Drawing
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> molecules.plots.structure("c1ccsc1", "Thiophene").save("thiophene.svg")
    """
    return Drawing(title or smiles, smiles)


@figure
def molecule(data: Dataset, row: int | None = None, *, evaluation: Evaluation | None = None) -> Drawing:
    """One of `data.rows`, with its value and any prediction. By default it is the worst miss, or else the first.

    Parameters
    ----------
    data : Dataset
        From `load`.
    row : int, optional
        A position in the table, from 0.
    evaluation : Evaluation, optional
        Adds its prediction.

    Returns
    -------
    Drawing
        It shows in a notebook, and `save` writes it to a file.
    """
    opening = "The worst miss. " if row is None and evaluation else ""
    if row is None:
        row = evaluation.test.rows[evaluation.misses.argmax()] if evaluation else data.rows[0]
    if row not in data.rows:
        raise InputError(f"No usable molecule is at position {row} of the table. Choose one of the data's rows.")
    position = int(np.argmax(data.rows == row))
    facts = f"{_name(data, position)}: {bare(data.target, data.unit)} {_true(data, position)}"
    for predicted in evaluation.predictions[evaluation.test.rows == row] if evaluation else ():
        facts += f", predicted {_predicted(predicted, data.unit, data.classes)}"
    smiles = data.smiles[position]
    return Drawing(f"{opening}{facts}. {smiles}", smiles, size=(260, 190)).captioned((evaluation or data).caption)


@figure
def miss(evaluation: Evaluation, place: int = 1) -> Drawing:
    """The test molecule with the largest error, or the next largest for `place=2`.

    Parameters
    ----------
    evaluation : Evaluation
        A model's test.
    place : int
        Counted from 1.

    Returns
    -------
    Drawing
        It shows in a notebook, and `save` writes it to a file.
    """
    test = evaluation.test
    at = int(np.argsort(-evaluation.misses, kind="stable")[_position(place, len(test))])
    true, predicted = _true(test, at), _predicted(evaluation.predictions[at], test.unit, test.classes)
    title = f"Miss {place}. {_name(test, at)}: true {true}, predicted {predicted}"
    return Drawing(title, test.smiles[at]).captioned(evaluation.caption)


@figure
def fragments(explanation: Explanation) -> Drawing:
    """The molecule, with the fragments that move its prediction most in colour.

    Parameters
    ----------
    explanation : Explanation
        From `explain`.

    Returns
    -------
    Drawing
        It shows in a notebook, and `save` writes it to a file.
    """
    table = explanation.fragments
    # Beside a molecule unlike any in training, such as the stub that a whole core leaves, an effect is only a guess.
    rows = zip(table["effect"], explanation.fragment_atoms, table["unfamiliar"], strict=True)
    strongest = [(effect, atoms) for effect, atoms, doubtful in rows if explanation.unfamiliar or not doubtful]
    largest_first = sorted(strongest[:_HIGHLIGHTED], key=lambda pair: -len(pair[1]))  # an atom shows within its ring
    effects = {atom: effect for effect, atoms in largest_first for atom in atoms}
    raising, lowering = (tuple(atom for atom, effect in effects.items() if sign * effect > 0) for sign in (1, -1))
    key = " Orange fragments raise it most, and blue ones lower it." if effects else ""
    title = f"Predicted {_predicted(explanation.prediction, explanation.unit, explanation.outcome.splitlines())}.{key}"
    return Drawing(title, explanation.smiles, raising, lowering, (560, 200)).captioned(explanation.caption)


@figure
def neighbour(explanation: Explanation, place: int = 1) -> Drawing:
    """The most similar training molecule, or the next for `place=2`.

    Parameters
    ----------
    explanation : Explanation
        From `explain`.
    place : int
        Counted from 1.

    Returns
    -------
    Drawing
        It shows in a notebook, and `save` writes it to a file.
    """
    smiles, value, similarity, *conditions = explanation.nearest.to_numpy()[_position(place, len(explanation.nearest))]
    title = f"Neighbour {place} in training, {similarity:.0%} similar: {amount(value, explanation.unit)}"
    return Drawing(" with ".join([title, *conditions]), smiles).captioned(explanation.caption)


@figure
def candidate(
    model: Model, ranking: pd.DataFrame, place: int = 1, *, smiles: str | None = None, name: str = ""
) -> Drawing:
    """One of the ranked candidates, with its prediction and its chance.

    Parameters
    ----------
    model : Model
        The trained model.
    ranking : DataFrame
        From `rank`.
    place : int
        Counted from 1.
    smiles : str, optional
        The column of structures, if there are several.
    name : str
        What to call the molecule.

    Returns
    -------
    Drawing
        It shows in a notebook, and `save` writes it to a file.
    """
    row = ranking.iloc[_position(place, len(ranking))]
    called = f"Candidate {place}" + (f". {capitalised(name)}" if name else "")
    value = "" if model.classes else f"{amount(row['prediction'], model.unit)}, "
    title = f"{called}: {value}{percent(round(row['chance'], 2))} chance"
    caption = model.caption.adding(f"The chance is of {'being' if model.classes else 'lying'} {ranking.attrs['goal']}")
    return Drawing(title, row[smiles or column_of(model.read_candidates(ranking), MOLECULE)]).captioned(caption)


@figure
def suggested(batch: Suggestions, place: int = 1, *, name: str = "") -> Drawing:
    """One of the suggested molecules.

    Parameters
    ----------
    batch : Suggestions
        From `suggest`.
    place : int
        Counted from 1.
    name : str
        What to call the molecule.

    Returns
    -------
    Drawing
        It shows in a notebook, and `save` writes it to a file.
    """
    at = _position(place, len(batch))
    value = amount(batch["prediction"].iloc[at], units_of(batch).get("prediction", ""))
    title = f"Suggestion {place}" + (f". {capitalised(name)}" if name else "") + f": predicted {value}"
    return Drawing(title, batch.structures[at]).captioned(batch.caption)


@figure
def penalty_fragment(path: PenaltyPath, place: int = 1) -> Drawing:
    """The Morgan fragment with this number in the legend of the weights, in orange within a training molecule.

    Parameters
    ----------
    path : PenaltyPath
        From `penalty_path`.
    place : int
        Counted from 1.

    Returns
    -------
    Drawing
        It shows in a notebook, and `save` writes it to a file.
    """
    name = path.largest[_position(place, len(path.largest))]
    if name not in path.fragments:
        raise InputError(f"Weight {place} is that of {name}, which is no fragment.")
    smiles, atoms, fragment = path.fragments[name]
    return Drawing(f"{place}: {fragment}, in orange", smiles, atoms, size=(260, 150)).captioned(path.caption)
