"""Ridge, lasso and elastic net at every penalty at once, so that a slider needs no refit."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.parallel import run_in_process
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.molecules.analysis.splits import folds_of
from chemwidgets.molecules.arrays import Sparse
from chemwidgets.molecules.chemistry.features import Molecules
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.learners.bounds import root_mean_square
from chemwidgets.molecules.learners.estimators import Columns
from chemwidgets.molecules.learners.gaussian_process import filled

_FOLDS = 3
_LASSO_DECADES, _LASSO_STEPS = 4, 33
_QUICK_RIDGE_CELLS, _QUICK_LASSO_CELLS = 20_000_000, 4_000_000  # a larger fit gets a process, which Cancel can end


def _rounded(penalties: Floats) -> Floats:
    return np.array([float(f"{penalty:.2g}") for penalty in penalties])


_RIDGE_PENALTIES = _rounded(np.logspace(5, -3, 81))


@dataclass(frozen=True, eq=False)
class LinearPath:
    """A column of `weights` for each of the `penalties`, which descend and are scikit-learn's `alpha`."""

    columns: Columns
    penalties: Floats
    weights: Floats
    intercepts: Floats

    def predict(self, molecules: Molecules) -> Floats:
        """A column for each penalty."""
        per_unit = self.weights / self.columns.widths[:, None]
        return np.asarray(
            self.columns.unscaled(molecules) @ per_unit + self.intercepts - self.columns.centres @ per_unit
        )


def fit_path(
    data: Dataset, features: Collection[str], l1_share: float, penalties: Floats | None, progress: Progress
) -> LinearPath:
    values = filled(data.molecules, data.modelled_values, data.sides, progress)
    columns = Columns.of(data.molecules, features)
    work = partial(_path, columns, columns.unscaled(data.molecules), values, l1_share, penalties)
    is_quick = len(data) * len(columns) < (_QUICK_LASSO_CELLS if l1_share else _QUICK_RIDGE_CELLS)
    return work() if is_quick else run_in_process(work, progress=progress, message="Trying each penalty")


def _path(columns: Columns, unscaled: Sparse, values: Floats, l1_share: float, penalties: Floats | None) -> LinearPath:
    centred = values - values.mean()
    means = (unscaled.mean(axis=0) - columns.centres) / columns.widths
    matrix = columns.scaled(unscaled)
    matrix -= means
    if l1_share == 0:
        penalties, weights = _RIDGE_PENALTIES, _ridge_path(matrix, centred)
    else:
        penalties, weights = _lasso_path(matrix, centred, l1_share, penalties)
    return LinearPath(columns, penalties, weights, values.mean() - means @ weights)


def _ridge_path(matrix: Floats, values: Floats) -> Floats:
    """One eigendecomposition, of the smaller Gram matrix, serves every penalty."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    strengths, axes = np.linalg.eigh(matrix.T @ matrix if is_tall else matrix @ matrix.T)
    along = axes.T @ (matrix.T @ values if is_tall else values)
    solutions = axes @ (along[:, None] / (strengths[:, None] + _RIDGE_PENALTIES))
    return np.asarray(solutions if is_tall else matrix.T @ solutions)


def _lasso_path(matrix: Floats, values: Floats, l1_share: float, penalties: Floats | None) -> tuple[Floats, Floats]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import enet_path

    if penalties is None:
        zeroing_all = np.abs(matrix.T @ values).max() / len(values) / l1_share or 1.0
        penalties = _rounded(zeroing_all * np.logspace(0, -_LASSO_DECADES, _LASSO_STEPS))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        path = enet_path(matrix, values, l1_ratio=l1_share, alphas=penalties, precompute=True, tol=1e-3, max_iter=200)
    return penalties, path[1]


def validated_path(
    data: Dataset, features: Collection[str], l1_share: float, *, seed: int, progress: Progress = silent
) -> tuple[LinearPath, Floats, Floats]:
    """The path through all the rows; and at each of its penalties, the cross-validated RMSE and predictions."""
    progress(0.0, "Trying each penalty")
    path = fit_path(data, features, l1_share, None, stage(progress, 0, 0))
    predictions = np.empty((len(data), len(path.penalties)))
    for done, (fitted, tested) in enumerate(folds_of(data.molecules, _FOLDS, seed=seed), start=1):
        progress(share := done / (_FOLDS + 1), "Cross-validating the penalty")
        fold = fit_path(data.take(fitted), features, l1_share, path.penalties, stage(progress, share, share))
        predictions[tested] = fold.predict(data.molecules.take(tested))
    return path, path_errors(predictions, data), predictions


def path_errors(predictions: Floats, data: Dataset) -> Floats:
    """The RMSE of each column, on the scale that is modelled."""
    return np.array([root_mean_square(column, data.modelled_values, data.sides) for column in predictions.T])
