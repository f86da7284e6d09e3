"""Steps that overlap a larger one so far that the loss rate has no peak for them, but only flattens on its flank.

The rate of one reaction, by any mechanism, steepens once on each side of its peak. A second time is a second step.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.tga.measured.peaks import peaks_of
from chemwidgets.tga.measured.runs import Run

_LEAST_FLATTENING = 0.2  # of the slope of the rate, on both sides
_LEAST_HEIGHT = 0.1  # of the peak: lower down, a balance's wander makes shoulders of its own
_LEAST_BULGE = 0.002  # of the first mass, between the rate and a flank with no shoulder
_LEAST_LOSS = 0.02  # of the first mass, on each side of the limit
_STEADY_HEATING = 0.2  # of the heating rate: a greater change bends the loss rate by itself


class Shoulder(NamedTuple):
    """The sample at which the rate bends most, which stands for a peak, and the one at which the step is cut."""

    summit: int
    limit: int


class Flanks:
    """A run's loss `rate`, which is smoothed over `reach` s to each side, and has this much `noise`."""

    def __init__(self, run: Run, rate: Floats, reach: float, noise: float) -> None:
        def slope(values: Floats) -> Floats:
            after, before = (np.interp(run.time + shift, run.time, values) for shift in (reach, -reach))
            return np.asarray((after - before) / (2 * reach))

        self._time, self._mass, self._rate, self._noise = run.time, run.mass, rate, noise / reach
        self._slope, self._heating = slope(rate), slope(run.temperature)
        self._bend = slope(self._slope)

    def shoulders(self, foot: int, peak: int) -> Iterator[Shoulder]:
        """Those between two samples, from the foot of a step up to its peak. The foot may be the later one."""
        way = 1 if peak > foot else -1
        flank: Integers = np.arange(foot, peak + way, way)
        slope, outer = way * self._slope[flank], 0
        for flat, dip, left, right in peaks_of(-slope, max(6 * self._noise, 1e-6 * slope.max())):
            first, last = int(left), int(np.ceil(right))
            steepest = outer + int(slope[outer : flat + 1].argmax()) if flat > outer else flat
            limit = flat + int(np.argmax(slope[flat:] > 0))  # past a valley too shallow to part two peaks
            heating = self._heating[flank[steepest : last + 1]]
            if (
                dip > _LEAST_FLATTENING * (dip + slope[flat])
                and self._rate[flank[flat]] > _LEAST_HEIGHT * self._rate[peak]
                and dip * np.ptp(self._time[flank[[first, last]]]) ** 2 > _LEAST_BULGE
                and np.abs(np.diff(self._mass[flank[[outer, limit, -1]]])).min() > _LEAST_LOSS
                and np.ptp(heating) < _STEADY_HEATING * heating.mean()
            ):
                bending = flank[steepest : flat + 1]
                yield Shoulder(int(bending[self._bend[bending].argmin()]), int(flank[limit]))
                outer = limit
