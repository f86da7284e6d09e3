"""Checking and scoring predictions. The checks know only how many rows there are, so no message can tell of a label."""

from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.tables import TableSource, as_table, numbers, row_numbers, split_unit, typed
from chemwidgets.molecules.analysis.scoring import plain_id
from chemwidgets.molecules.learners.bounds import root_mean_square

SCORE_DIGITS = 5  # a score given in full would let one crafted submission spell out labels
_LARGEST_PREDICTION = 1e100
_NAMED = 5


def read_predictions(source: TableSource, n_test: int) -> Floats:
    """The predictions of an `Id,Prediction` table in order of Id, which must run from 1 to `n_test`."""
    table = as_table(source)
    id_cells, values = typed(table, _column(table, "Id")), _numbers(table, _column(table, "Prediction"))
    expected = np.arange(1, n_test + 1)
    _refuse(row_numbers(table)[pd.isna(id_cells)], "There is no Id in row {}.")
    ids = 1 + pd.Index(expected.astype(str)).get_indexer(pd.Index(list(map(plain_id, id_cells))))
    _refuse(id_cells[ids == 0], f"The test file has no Id {{}}; its Ids run from 1 to {n_test}.")
    _refuse(np.flatnonzero(np.bincount(ids) > 1), "There is more than one row for Id {}.")
    _refuse(np.setdiff1d(expected, ids), f"There is no row for Id {{}}; all {n_test:,} test molecules need one.")
    _refuse(ids[~(np.abs(values) < _LARGEST_PREDICTION)], "The Prediction is blank or not a usable number for Id {}.")
    return values[np.argsort(ids)]


def _column(table: pd.DataFrame, name: str) -> str:
    """The one column of this name, in any letter case, with or without a unit."""
    found = [column for column in table.columns if split_unit(column)[0].strip().casefold() == name.casefold()]
    if len(found) != 1:
        columns = listing(repr(column[:40]) for column in table.columns) or "none"
        raise _malformed(f"It needs one column headed Id and one headed Prediction, and has {columns}.")
    return str(found[0])


def _numbers(table: pd.DataFrame, name: str) -> Floats:
    try:
        return numbers(table, name)
    except InputError:  # the Ids of the words are named later
        return pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)


def _refuse(culprits: Any, problem: str) -> None:
    if len(culprits):
        raise _malformed(problem.format(listing((str(each)[:40] for each in culprits), _NAMED)))


def _malformed(problem: str) -> InputError:
    return InputError(f"That submission was not counted. {problem} Correct it and submit again.")


def scores(predictions: Floats, values: Floats, sides: Integers, is_public: Mask) -> tuple[float, float]:
    """The public and the private RMSE; with bounds, Tobit's."""
    public, private = (
        root_mean_square(predictions[part], values[part], sides[part]) for part in (is_public, ~is_public)
    )
    return float(f"{public:.{SCORE_DIGITS}g}"), float(f"{private:.{SCORE_DIGITS}g}")
