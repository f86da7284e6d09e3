"""Scoring a file of predictions against the answers, once their rows have been matched."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Integers
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.reading import fold
from chemwidgets.common.tables import TableSource, as_typed, numbers, typed
from chemwidgets.common.tables.cells import bounds_as_text
from chemwidgets.common.tables.origin import spell
from chemwidgets.molecules.io.columns import MOLECULE, RELATION, TARGET, column_of, identifiers_of, read_roles
from chemwidgets.molecules.io.labelled import MAX_TRAINING_ROWS
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.reading import ROW
from chemwidgets.molecules.io.targets import answers, evident_yes, holds_words, target_cells, with_classes_found
from chemwidgets.molecules.learners.bounds import root_mean_square
from chemwidgets.molecules.learners.probabilities import Skill
from chemwidgets.molecules.learners.trained import ANSWER
from chemwidgets.molecules.wording import counted

_PREDICTION = "Prediction"
_WRITTEN_AS_FLOAT = re.compile(r"[1-9]\d*\.0+|\d\.\d+e\+\d+")


@dataclass(frozen=True, repr=False)
class Score(Printable):
    """How well a file of predictions did.

    Attributes
    ----------
    rmse : float
        In the unit of the true values.
    n_scored, n_blank, n_bounds : int
        The rows that count, those with a true value but no prediction, and those whose true value is a bound.
    roc_auc : float or None
        For yes or no.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> import pandas as pd
    >>> molecules.score(pd.DataFrame({"Prediction": [1.0, 2.0]}), pd.DataFrame({"gap": [1.5, 2.5]})).rmse
    0.5
    """

    rmse: float
    n_scored: int
    n_blank: int
    n_bounds: int = 0
    roc_auc: float | None = None

    def _sections(self) -> list[Section]:
        blank = counted(self.n_blank, "more has no prediction, and is", "more have no prediction, and are")
        bounds = f"{counted(self.n_bounds, 'is a bound', 'are bounds')}. The RMSE is Tobit's, for normal errors."
        ranking = [] if self.roc_auc is None else [f"As probabilities, they have a ROC AUC of {self.roc_auc:.3f}."]
        error = f"RMSE {figures(self.rmse, 5)} on {self.n_scored:,} molecules."
        return [error, *[bounds] * bool(self.n_bounds), *ranking, *[f"{blank} not counted."] * bool(self.n_blank)]


@bounds_as_text()
def score(
    predictions: TableSource, truth: TableSource, target: str | None = None, *, progress: Progress = silent
) -> Score:
    """The RMSE of a file of predictions.

    Rows are matched by an identifier that both tables have, as typed, or else by their SMILES, or else in order.

    Parameters
    ----------
    predictions : DataFrame or path
        With a column `Prediction`: values in the truth's unit, or probabilities of yes.
    truth : DataFrame or path
        Its values may be numbers, bounds such as '>3', or two classes.
    target : str, optional
        The column of true values, if it is in doubt.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Score
        With bounds, its `rmse` is Tobit's estimate. For two classes it also has a `roc_auc`.

    Examples
    --------
    >>> import pandas as pd
    >>> from chemwidgets import molecules
    >>> truth = pd.DataFrame({"hit": ["yes", "no", "no"]})
    >>> molecules.score(pd.DataFrame({"Prediction": [0.9, 0.2, 0.4]}), truth).roc_auc
    1.0
    """
    ours, theirs = _Side(predictions, _PREDICTION), _Side(truth, target)
    our_key, their_key = _keys(ours, theirs)
    predicted, _ = ours.values_by(our_key, stage(progress, 0, 0.5))
    true, sides = theirs.values_by(their_key, stage(progress, 0.5, 1))
    true, is_two_classes = _as_numbers(true, sides, predicted, theirs, ours)
    sides = sides[true.notna().to_numpy()]
    if not (predicted.index.equals(true.index) and true.index.is_monotonic_increasing and true.index.is_unique):
        predicted, true = _matched(ours, our_key, predicted, theirs, their_key, true)
    has_truth = true.notna().to_numpy()
    if not (known := has_truth & predicted.notna().to_numpy()).any():
        raise InputError("No row has both a prediction and a true value. Check the two files.")
    guesses, values, sides = predicted.to_numpy(float)[known], true.to_numpy()[known], sides[known[has_truth]]
    auc = Skill(guesses, values).roc_auc if is_two_classes and np.ptp(values) else None
    counts = int(known.sum()), int(has_truth.sum() - known.sum()), int(np.count_nonzero(sides))
    return Score(root_mean_square(guesses, values, sides), *counts, auc)


def _as_numbers(
    true: pd.Series, sides: Integers, predicted: pd.Series, theirs: "_Side", ours: "_Side"
) -> tuple[pd.Series, bool]:
    """The true values, with two classes as 0 and 1 in the sense of the predictions; and whether they are classes."""
    if not theirs.is_words:
        values, classes = with_classes_found(true.to_numpy(), sides)
        if classes != ("0", "1") and not predicted.dropna().between(0, 1).all():  # they are of the codes themselves
            return true, False
        return pd.Series(values, true.index), bool(classes)
    values, classes = answers(true.reset_index(drop=True), theirs.column)
    head, yes = ours.source.head, evident_yes(*classes)
    if yes is None and ANSWER in head:  # which class is the rarer may differ from the training table
        for word, chance in zip(typed(head, ANSWER), numbers(head, ours.column), strict=True):
            if word and fold(word) in (folded := list(map(fold, classes))):
                yes = classes[folded.index(fold(word)) ^ (not chance > 0.5)]
    if yes is None:
        raise InputError(
            f"The predictions could be probabilities of {classes[0]!r} or of {classes[1]!r}. "
            f"Keep their column {ANSWER!r}, or write the true classes as yes and no."
        )
    return pd.Series(values if yes == classes[1] else 1 - values, true.index), True


def _matched(
    ours: "_Side", our_key: str | None, predicted: pd.Series, theirs: "_Side", their_key: str | None, true: pd.Series
) -> tuple[pd.Series, pd.Series]:
    """The two, row for row. This takes hash tables of the keys, which files in the same order can do without."""
    is_structure = our_key is not None and our_key == ours.smiles
    if is_structure:
        predicted = predicted[~predicted.index.duplicated()]
    elif not true.index.isin(predicted.index).all():
        is_named_otherwise = our_key is not None and str(their_key).casefold() != our_key.casefold()
        if is_named_otherwise and predicted.index.equals(_counted(len(predicted))):
            true = true.set_axis(_counted(len(true)))
        else:
            predicted, true = (values.rename(lambda key: plain_id(str(key))) for values in (predicted, true))
    for side, values in ((ours, predicted), (theirs, true)):
        if not is_structure and len(repeats := values.index[values.index.duplicated()]):
            raise InputError(f"The {our_key or 'Id'} {repeats[0]} is repeated in {side.source.name}. Keep one.")
    true = true.dropna()
    if len(missing := true.index[~true.index.isin(predicted.index)]):
        lacking = f"{our_key or 'row'} {listing(missing[:1000], 5)}"
        raise InputError(f"The predictions lack the {lacking}. Give a row for every molecule.")
    return predicted.reindex(true.index), true


def plain_id(text: str) -> str:
    """An Id as typed, unless a program has written the whole number 7 as 7.0 or 7.00e+00."""
    return f"{float(text):.0f}" if _WRITTEN_AS_FLOAT.fullmatch(text) and float(text).is_integer() else text


def _counted(count: int) -> pd.RangeIndex:
    return pd.RangeIndex(1, count + 1)


class _Side:
    """The predictions or the answers, and the columns that their rows could be matched by."""

    def __init__(self, table: TableSource, column: str | None) -> None:
        self.source = ChunkedTable(table)
        reading = read_roles(self.source.head, [TARGET], target=column)
        self.column = column_of(reading, TARGET)
        self.relation = next(iter(reading.columns(RELATION)), None)
        self.is_words = column != _PREDICTION and holds_words(self.source.head[self.column])
        headed_id = [name for name in reading.entries if name.casefold() == "id"]
        self.identifiers = {name.casefold(): name for name in (*headed_id, *identifiers_of(reading)) if name != ROW}
        self.smiles = None
        with suppress(InputError):
            self.smiles = column_of(read_roles(self.source.head, [MOLECULE]), MOLECULE)

    def tells_apart(self, key: str) -> bool:
        cells = pd.Series(typed(self.source.head, self.identifiers[key]))
        return key == "id" or (cells.is_unique and not cells.hasnans)

    def values_by(self, key: str | None, progress: Progress) -> tuple[pd.Series, Integers]:
        """The numbers or words, and which of them are bounds. With no key, the rows are counted from 1."""
        parts, keys, columns = [], [], set(filter(None, [self.column, key, self.relation]))
        for block in self.source.blocks(columns, most_rows=MAX_TRAINING_ROWS, progress=progress):
            parts.append(target_cells(block, self.column, self.relation, is_words=self.is_words))
            if key:  # the reader keeps the likes of 007 as text, so whole numbers need no second reading
                keys.append((block if block[key].dtype.kind == "i" else as_typed(block, [key]))[key].to_numpy())
        whole, sides = map(np.concatenate, zip(*parts, strict=True))
        if not all(part.dtype.kind == "i" for part in keys):  # whole numbers take far less memory than their text
            keys = [np.array(["" if pd.isna(cell) else spell(cell) for cell in part.tolist()], object) for part in keys]
        return pd.Series(whole, np.concatenate(keys) if key else _counted(len(whole))), sides


def _keys(ours: _Side, theirs: _Side) -> tuple[str | None, str | None]:
    """The column of each to match by."""
    for key, name in ours.identifiers.items():
        if key in theirs.identifiers and ours.tells_apart(key) and theirs.tells_apart(key):
            return name, theirs.identifiers[key]
    if ours.smiles and theirs.smiles:
        return ours.smiles, theirs.smiles
    if "id" not in ours.identifiers:
        return None, theirs.identifiers.get("id")
    distinct = (name for key, name in theirs.identifiers.items() if theirs.tells_apart(key))
    return ours.identifiers["id"], next(distinct, None)
