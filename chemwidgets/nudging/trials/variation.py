"""Does the effect vary with the features at all? The test needs no learner, so no choice of one can flatter it."""

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.nudging.learners.basis import Basis
from chemwidgets.nudging.learners.samples import Sample

_SHARE_FOR_LINES = 0.7  # of the test's level; the curves get the rest
_ROWS_PER_TERM = 5


def variation_p_value(sample: Sample) -> float:
    """A robust score test of treatment × feature terms, lines and curves apart, joined by Bonferroni's rule.

    NaN if there are no features, or too few rows for them.
    """
    basis = Basis.of(sample.x)
    lines, curves = basis.linear(sample.x), basis.curves(sample.x)
    room = len(sample.y) / _ROWS_PER_TERM
    if not lines.any() or lines.shape[1] > room:
        return np.nan
    blocks = [lines, curves] if curves.size and lines.shape[1] + curves.shape[1] <= room else [lines]
    roots = np.ones(len(lines)) if sample.weights is None else np.sqrt(sample.weights)
    constant_effect = _orthonormal(roots[:, None] * np.column_stack([np.ones(len(lines)), sample.treated, *blocks]))

    def unexplained(values: Floats) -> Floats:
        return values - constant_effect @ (constant_effect.T @ values)

    residuals = unexplained(roots * (sample.y - sample.y.mean()))
    if np.linalg.norm(residuals) <= 1e-9 * np.linalg.norm(sample.y):
        return 1.0
    p_values = []
    for block in blocks:
        interactions = _orthonormal(unexplained((roots * sample.treated)[:, None] * block))
        scores = pd.DataFrame(interactions * residuals[:, None]).groupby(sample.units).sum().to_numpy()
        p_values.append(_score_test(scores, 1 - constant_effect.shape[1] / len(residuals)))
    if len(p_values) == 1:
        return p_values[0]
    return min(p_values[0] / _SHARE_FOR_LINES, p_values[1] / (1 - _SHARE_FOR_LINES), 1.0)


def _score_test(scores: Floats, shrinkage: float) -> float:
    """Whether the units' scores sum to 0, judged by their own variance, which fitting has cut to `shrinkage`."""
    from scipy.special import chdtrc

    directions = _orthonormal(scores / (np.abs(scores).max(initial=0) or 1))
    statistic = shrinkage * np.sum(directions.sum(axis=0) ** 2)
    return float(chdtrc(directions.shape[1], statistic)) if directions.size else 1.0


def _orthonormal(columns: Floats) -> Floats:
    """A basis of the space that columns with entries of about 1 span."""
    eigenvalues, vectors = np.linalg.eigh(columns.T @ columns)
    kept = eigenvalues > 1e-10 * eigenvalues.max(initial=1)
    return np.asarray(columns @ (vectors[:, kept] / np.sqrt(eigenvalues[kept])))
