"""The noise of a balance. Instruments filter their signal, so neighbouring samples hide most of it."""

import numpy as np

from chemwidgets.common.arrays import Floats


def scatter_of(values: Floats, stride: int) -> float:
    """The standard deviation about a smooth curve, as samples that lie `stride` apart show it."""
    if not 0 < 4 * stride < len(values):
        return 0.0
    for _ in range(4):
        values = values[stride:] - values[:-stride]
    return float(np.quantile(np.abs(values), 0.68) / np.sqrt(70))


def never_rising(values: Floats) -> Floats:
    """The isotonic regression. scipy.optimize has it too, but takes longer to import than a run takes to evaluate."""
    sums, counts = values, np.ones(len(values), dtype=int)
    while (rises := np.diff(sums / counts) > 0).any():
        starts = np.flatnonzero(np.r_[True, ~rises])
        sums, counts = np.add.reduceat(sums, starts), np.add.reduceat(counts, starts)
    return np.repeat(sums / counts, counts)
