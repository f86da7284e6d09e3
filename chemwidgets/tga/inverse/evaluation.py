"""How well predicted parameters match a database's labels and curves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.tga.inverse.databases import Database
from chemwidgets.tga.inverse.features import DEFAULT_GRID, Grid
from chemwidgets.tga.inverse.parameters import PREDICTION_COLUMNS, columns, parameter_table
from chemwidgets.tga.inverse.storage import StoredDatabase
from chemwidgets.tga.physics.kinetics import METHODS, Method


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Printable):
    """What `evaluate` gives: how well predictions match a database.

    Attributes
    ----------
    truth, predicted : DataFrame
        As `invert` gives them, with the largest fraction first.
    nrmse : ndarray
        For each material, the RMSE of its rebuilt curves over their range.
    caption : Caption
        The database, as figures name it.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> database = tga.generate_database(4, n_components=1)
    >>> tga.evaluate(database.truth, database).scores["count_right"].tolist()
    [1.0]
    """

    truth: pd.DataFrame
    predicted: pd.DataFrame
    nrmse: Floats
    caption: Caption

    plot = Plots("chemwidgets.tga.plots", "parity", "errors")

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each true count. R² pools the true components, and one that was missed counts as 0.

        `r2_E_count_right` is over only those materials whose count is right.
        """
        rows = {}
        for count in np.unique(self.truth["n_components"]):
            chosen = (self.truth["n_components"] == count).to_numpy()
            truth, predicted = self.truth[chosen], self.predicted[chosen]
            row = {"materials": chosen.sum(), "count_right": (predicted["n_components"] == count).mean()}
            for name in ("ln_A", "E", "Y"):
                present = columns(name)[:count]
                row[f"r2_{name}"] = _r2(truth[present].to_numpy(), predicted[present].to_numpy())
            right = predicted["n_components"] == count
            energies = [table[right][columns("E")[:count]].to_numpy() for table in (truth, predicted)]
            row["r2_E_count_right"] = _r2(*energies)
            median, high = np.percentile(self.nrmse[chosen], [50, 95])
            rows[int(count)] = row | {"nrmse_median": median, "nrmse_95": high}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("n_components")

    @property
    def r2(self) -> pd.Series:
        """R² of each of ln_A1..3, E1..3 and Y1..3, over the materials that have that component."""
        scores = {}
        for name in PREDICTION_COLUMNS:
            present = self.truth[f"Y{name[-1]}"] > 0
            scores[name] = _r2(self.truth[name][present].to_numpy(), self.predicted[name][present].to_numpy())
        return pd.Series(scores)

    def _sections(self) -> Sequence[Section]:
        levels = [5, 25, 50, 75, 95, 100]
        spread = pd.DataFrame([np.percentile(self.nrmse, levels)], ["NRMSE"], [f"{level}%" for level in levels])
        return [f"Evaluation on {len(self.truth):,} materials", self.scores, self.r2.to_frame("R²").T, spread]


def evaluate(
    predicted: pd.DataFrame,
    database: Database | Iterable[Database],
    *,
    method: Method = "exact",
    progress: Progress = silent,
) -> Evaluation:
    """Score predicted parameters against a database's labels and curves.

    Parameters
    ----------
    predicted : DataFrame
        From `invert`, `Trees.predict` or `read_predictions`.
    database : Database or StoredDatabase
        A stored one is read a block at a time.
    method : {"exact", "euler"}
        How the curves were made: exactly, or by explicit Euler steps as in the trees study.
    progress : callable, optional
        Gets the share done and a few words.

    Returns
    -------
    Evaluation
        With `scores`, `r2` and `plot`.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> database = tga.generate_database(4, n_components=1)
    >>> print(f"{tga.evaluate(tga.invert(database.features), database).r2['E1']:.3f}")
    1.000
    """
    require_choice(method, METHODS, "method")
    ordered, truths, errors, done = parameter_table(*_parameters(predicted)), [], [], 0
    for part in [database] if isinstance(database, Database) else database:
        rows, done = ordered[done : done + len(part)], done + len(part)
        if done <= len(ordered):
            truths.append(part.truth)
            errors.append(nrmse(rows, part.features, method=method, grid=part.grid))
            progress(done / len(ordered), "Rebuilding the curves")
    if done != len(ordered) or not done:
        raise InputError(f"There are {len(ordered):,} predictions for {done:,} materials.")
    materials = f"{done:,} simulated materials"
    caption = (
        Caption(database.name, details=(materials,)) if isinstance(database, StoredDatabase) else Caption(materials)
    )
    return Evaluation(pd.concat(truths, ignore_index=True), ordered, np.concatenate(errors), caption)


def nrmse(predicted: pd.DataFrame, features: Floats, *, method: Method = "exact", grid: Grid = DEFAULT_GRID) -> Floats:
    """For each material, the RMSE of its rebuilt curves over the range of its row of features."""
    errors = rebuild(predicted, method=method, grid=grid) - features
    shares: Floats = np.sqrt(np.mean(errors**2, axis=1)) / np.ptp(features, axis=1)
    return shares


def rebuild(predicted: pd.DataFrame, *, method: Method = "exact", grid: Grid = DEFAULT_GRID) -> Floats:
    """The curves that predicted parameters give.

    Parameters
    ----------
    predicted : DataFrame
        As `invert` gives it.
    method : {"exact", "euler"}
        How the curves were made: exactly, or by explicit Euler steps as in the trees study.
    grid : Grid
        The temperatures and heating rates of the features.

    Returns
    -------
    ndarray
        A row of features for each material, in 1/s.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.rebuild(tga.generate_database(2).truth).shape
    (2, 1064)
    """
    ln_A, E, Y = _parameters(predicted)
    return grid.curves(np.where(Y > 0, E, 1e5), ln_A, Y, method)


def _parameters(predicted: pd.DataFrame) -> list[Floats]:
    if missing := [name for name in PREDICTION_COLUMNS if name not in predicted]:
        raise InputError(f"The predictions have no column {missing[0]!r}.")
    return [np.nan_to_num(predicted[columns(name)].to_numpy(dtype=float)) for name in ("ln_A", "E", "Y")]


def _r2(truth: Floats, predicted: Floats) -> float:
    if not truth.size or np.ptp(truth) < 1e-12:
        return float("nan")
    return float(1 - np.mean((truth - predicted) ** 2) / truth.var())
