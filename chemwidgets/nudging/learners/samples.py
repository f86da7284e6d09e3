"""A trial as the arrays that learners take."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class Sample:
    """People with the same `units` code were assigned together, or in one of many blocks.

    Under `weights` the arms are alike in whatever set the chance and is not in `x`. None means that they are already.
    """

    x: Floats
    y: Floats
    treated: Mask
    units: Integers
    chance: Floats  # of being nudged
    weights: Floats | None = None

    def __getitem__(self, rows: Mask) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.x[rows], self.y[rows], self.treated[rows], self.units[rows], self.chance[rows], weights)

    @property
    def units_in_smaller_arm(self) -> int:
        return min(int(np.count_nonzero(np.bincount(self.units[arm]))) for arm in (self.treated, ~self.treated))

    def folds(self, count: int, seed: int) -> Integers:
        return spread_folds(self.treated, self.units, count, seed)


def row_blocks(count: int) -> list[slice]:
    """Few enough rows at a time that what is made from them stays in the processor's cache."""
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, count or 1, _ROWS_AT_ONCE)]


def spread_folds(arm: Mask | Integers, units: Integers, count: int, seed: int) -> Integers:
    """Each row's fold. Units stay whole, and each arm is spread evenly."""
    _, unit = np.unique(units, return_inverse=True)
    mean_arm = np.bincount(unit, arm) / np.bincount(unit)
    order = np.lexsort([np.random.default_rng(seed).random(len(mean_arm)), mean_arm])
    return np.asarray(np.argsort(order) % min(count, len(mean_arm)))[unit]


def effective_weights(weights: Floats, arm: Mask | Integers) -> Floats:
    """Weights that sum in each arm to Kish's effective size, so that a model is no surer than they allow."""
    codes = arm.astype(np.intp)
    return np.asarray(weights * np.bincount(codes, weights)[codes] / np.bincount(codes, weights**2)[codes])
