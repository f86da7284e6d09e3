"""The peaks of a series. scipy.signal finds the same, but takes longer to import than a run takes to evaluate."""

from typing import NamedTuple

import numpy as np

from chemwidgets.common.arrays import Floats


class Peak(NamedTuple):
    """At sample `at`. `left` and `right` are where it has fallen by half its `prominence`, between samples."""

    at: int
    prominence: float
    left: float
    right: float


def peaks_of(values: Floats, least_prominence: float) -> list[Peak]:
    """Those that rise so far above the higher of the lowest points between them and higher ground on each side."""
    moving = np.flatnonzero(np.diff(values))
    rises = values[moving + 1] > values[moving]
    turns = np.flatnonzero(rises[:-1] & ~rises[1:])
    tops = (moving[turns] + 1 + moving[turns + 1]) // 2  # the middle of a level top
    found = []
    for at in tops[values[tops] - values.min(initial=np.inf) >= least_prominence].tolist():
        sides = [side[: (side > side[0]).argmax() or None] for side in (values[at::-1], values[at:])]
        if (prominence := float(values[at] - max(side.min() for side in sides))) >= least_prominence:
            left, right = (_crossing(side, values[at] - prominence / 2) for side in sides)
            found.append(Peak(at, prominence, at - left, at + right))
    return found


def _crossing(side: Floats, level: float) -> float:
    below = max(int((side <= level).argmax()), 1)
    return float(np.interp(level, side[[below, below - 1]], [below, below - 1]))
