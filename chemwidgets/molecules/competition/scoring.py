"""Checking and scoring predictions. The checks know only how many rows there are, so no message can tell of a label."""

from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.tables import TableSource, as_table, split_unit
from chemwidgets.molecules.arrays import Flags, Floats
from chemwidgets.molecules.evaluation import rmse

SCORE_DIGITS = 5  # a score given in full would let one crafted submission spell out labels
_LARGEST_PREDICTION = 1e100
_NAMED = 5


def read_predictions(source: TableSource, n_test: int) -> Floats:
    """The predictions of an `Id,Prediction` table in order of Id, which must run from 1 to `n_test`."""
    table = as_table(source)
    id_cells, cells = _column(table, "Id"), _column(table, "Prediction")
    ids, values = _numbers(id_cells), _numbers(cells)
    expected = np.arange(1, n_test + 1)
    _refuse(np.flatnonzero(id_cells.isna()) + 1, "There is no number for the Id in row {}.")
    _refuse(id_cells[~np.isin(ids, expected)], f"The test file has no Id {{}}; its Ids run from 1 to {n_test}.")
    ids = ids.astype(int)
    _refuse(np.flatnonzero(np.bincount(ids) > 1), "There is more than one row for Id {}.")
    _refuse(np.setdiff1d(expected, ids), f"There is no row for Id {{}}; all {n_test:,} test molecules need one.")
    _refuse(ids[~(np.abs(values) < _LARGEST_PREDICTION)], "The Prediction is blank or not a usable number for Id {}.")
    return values[np.argsort(ids)]


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    """The one column of this name, in any letter case, with or without a unit."""
    found = [column for column in table.columns if split_unit(column)[0].strip().casefold() == name.casefold()]
    if len(found) != 1:
        columns = listing(repr(column[:40]) for column in table.columns) or "none"
        raise _malformed(f"It needs one column headed Id and one headed Prediction, and has {columns}.")
    return table[found[0]]


def _numbers(cells: pd.Series) -> Floats:
    return pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)


def _refuse(culprits: Any, problem: str) -> None:
    if len(culprits):
        raise _malformed(problem.format(listing((str(each).removesuffix(".0")[:40] for each in culprits), _NAMED)))


def _malformed(problem: str) -> InputError:
    return InputError(f"That submission was not counted. {problem} Correct it and submit again.")


def scores(predictions: Floats, values: Floats, is_public: Flags) -> tuple[float, float]:
    """The public and the private RMSE."""
    public, private = (rmse(predictions[part], values[part]) for part in (is_public, ~is_public))
    return float(f"{public:.{SCORE_DIGITS}g}"), float(f"{private:.{SCORE_DIGITS}g}")
