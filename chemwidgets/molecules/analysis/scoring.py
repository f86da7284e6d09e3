"""Scoring a file of predictions against the answers, once their rows have been matched."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import TableSource, as_typed, numbers, typed
from chemwidgets.common.tables.origin import spell
from chemwidgets.molecules.analysis.evaluation import rmse
from chemwidgets.molecules.io.columns import MOLECULE, TARGET, column_of, identifiers_of, read_roles
from chemwidgets.molecules.io.labelled import MAX_TRAINING_ROWS
from chemwidgets.molecules.io.large_files import ChunkedTable
from chemwidgets.molecules.io.reading import ROW

_WRITTEN_AS_FLOAT = re.compile(r"[1-9]\d*\.0+|\d\.\d+e\+\d+")


@dataclass(frozen=True, repr=False)
class Score(Printable):
    """`n_blank` rows have a true value but no prediction, and are not in the RMSE."""

    rmse: float
    n_scored: int
    n_blank: int

    def _sections(self) -> list[Section]:
        blank = [f"{self.n_blank:,} more have no prediction, and are not counted."] if self.n_blank else []
        return [f"RMSE {figures(self.rmse, 5)} on {self.n_scored:,} molecules.", *blank]


def score(
    predictions: TableSource, truth: TableSource, target: str | None = None, *, progress: Progress = silent
) -> Score:
    """The RMSE of a file of predictions.

    Rows are matched by an identifier that both tables have, as typed, or else by their SMILES, or else in order.
    """
    ours, theirs = _Side(predictions, "Prediction"), _Side(truth, target)
    our_key, their_key = _keys(ours, theirs)
    predicted = ours.values_by(our_key, stage(progress, 0, 0.5))
    true = theirs.values_by(their_key, stage(progress, 0.5, 1))
    if not (predicted.index.equals(true.index) and true.index.is_monotonic_increasing and true.index.is_unique):
        predicted, true = _matched(ours, our_key, predicted, theirs, their_key, true)
    has_truth = true.notna().to_numpy()
    if not (known := has_truth & predicted.notna().to_numpy()).any():
        raise InputError("No row has both a prediction and a true value. Check the two files.")
    error = rmse(predicted.to_numpy()[known], true.to_numpy()[known])
    return Score(error, int(known.sum()), int(has_truth.sum() - known.sum()))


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
        headed_id = [name for name in reading.entries if name.casefold() == "id"]
        self.identifiers = {name.casefold(): name for name in (*headed_id, *identifiers_of(reading)) if name != ROW}
        self.smiles = None
        with suppress(InputError):
            self.smiles = column_of(read_roles(self.source.head, [MOLECULE]), MOLECULE)

    def tells_apart(self, key: str) -> bool:
        cells = pd.Series(typed(self.source.head, self.identifiers[key]))
        return key == "id" or (cells.is_unique and not cells.hasnans)

    def values_by(self, key: str | None, progress: Progress) -> pd.Series:
        """With no key, the rows are counted from 1."""
        values, keys, columns = [], [], {self.column, key or self.column}
        for block in self.source.blocks(columns, most_rows=MAX_TRAINING_ROWS, progress=progress):
            values.append(numbers(block, self.column))
            if key:  # the reader keeps the likes of 007 as text, so whole numbers need no second reading
                keys.append((block if block[key].dtype.kind == "i" else as_typed(block, [key]))[key].to_numpy())
        whole = np.concatenate(values)
        if not all(part.dtype.kind == "i" for part in keys):  # whole numbers take far less memory than their text
            keys = [np.array(["" if pd.isna(cell) else spell(cell) for cell in part.tolist()], object) for part in keys]
        return pd.Series(whole, np.concatenate(keys) if key else _counted(len(whole)))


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
