"""The tails of Tukey's and Dunnett's statistics. scipy integrates one value at a time, too slowly to repaint."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import chdtri, ndtr

from chemwidgets.common.arrays import Floats

_SIZES = np.linspace(0, 10, 401)
_NORMAL = np.linspace(-9, 9, 145)
_WEIGHTS = np.exp(-(_NORMAL**2) / 2) / np.exp(-(_NORMAL**2) / 2).sum()


@dataclass(frozen=True, eq=False)
class LargestT:
    """The largest |t| among several comparisons. `known` is its log tail where the variance is known."""

    known: Callable[[Floats], Floats]

    @classmethod
    def of(cls, tails: Floats) -> "LargestT":
        from scipy.interpolate import CubicSpline

        return cls(CubicSpline(_SIZES, np.log(np.maximum(tails, 1e-300))))

    def tail(self, sizes: Floats, df: float) -> Floats:
        """The chance of passing each size, with the variance estimated on `df` degrees of freedom."""
        scales, weights = np.ones(1), np.ones(1)
        if np.isfinite(df):
            low, high = np.log(chdtri(df, [1 - 1e-12, 1e-12]) / df) / 2
            logs = np.linspace(low, high, 200)
            scales, weights = np.exp(logs), np.exp(df * (logs - np.expm1(2 * logs) / 2))
        tails = np.exp(self.known(np.minimum(sizes[:, None] * scales, _SIZES[-1])))
        return np.asarray(np.minimum(tails @ weights / weights.sum(), 1))

    def limit(self, confidence: float, df: float) -> float:
        """The size that is passed with the chance 1 − `confidence`."""
        low, high = 1e-3, 1e7
        for _ in range(8):
            sizes = np.geomspace(low, high, 21)
            at = int(np.clip((self.tail(sizes, df) > 1 - confidence).sum(), 1, 20))
            low, high = sizes[at - 1], sizes[at]
        return float(high)


@lru_cache(maxsize=8)
def tukey(n_levels: int) -> LargestT:
    """Over every pair of levels: the studentised range, over √2."""
    below = ndtr(_NORMAL)
    beyond = ndtr(_NORMAL - np.sqrt(2) * _SIZES[:, None]) / below  # of those below the largest, the share far below
    with np.errstate(divide="ignore"):
        some_far = -np.expm1((n_levels - 1) * np.log1p(-beyond))
    return LargestT.of(n_levels * (below ** (n_levels - 1) * some_far) @ _WEIGHTS)


def dunnett(correlations: Floats) -> LargestT:
    """Over each level against a control. Their correlations are taken to have one factor, as they do in one way."""
    between = correlations - np.diag(correlations.diagonal())
    loadings = np.full(len(between), 0.7 * (len(between) > 1))
    for _ in range(50):
        fitted = between @ loadings / np.maximum(loadings @ loadings - loadings**2, 1e-12)
        loadings = np.clip((loadings + fitted) / 2, 0, 0.995)
    log_inside = np.zeros((len(_SIZES), len(_NORMAL)))
    for loading, count in zip(*np.unique_counts(loadings.round(6)), strict=True):
        shift, spread = loading * _NORMAL, np.sqrt(1 - loading**2)
        outside = ndtr((shift - _SIZES[:, None]) / spread) + ndtr((-shift - _SIZES[:, None]) / spread)
        log_inside += count * np.log1p(-np.minimum(outside, 1 - 1e-16))
    return LargestT.of(-np.expm1(log_inside) @ _WEIGHTS)
