"""Conversion cut into thin slices, each with an E of its own: the kinetics that needs no reaction model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga.measured.windows import Stretch
from chemwidgets.tga.physics.kinetics import History
from chemwidgets.tga.physics.schemes import running_total

_EDGES = np.r_[0, 0.005, np.linspace(0.01, 0.99, 99), 0.998]
_E_RANGE = (2e4, 1e6)  # J/mol, since a flat tail can give any slope at all
_MOST_SAMPLES = 4000


class Course(NamedTuple):
    """A stretch's conversion at each sample, and the `loss` that counts as a conversion of 1."""

    stretch: Stretch
    conversion: Floats
    loss: float

    @classmethod
    def of(cls, stretch: Stretch, loss: float) -> "Course":
        raw = (1 - stretch.mass) / loss  # made monotonic below, without favouring noise in either direction
        return cls(stretch, (np.maximum.accumulate(raw) + np.minimum.accumulate(raw[::-1])[::-1]) / 2, loss)


def integrals(courses: Sequence[Course], edges: Floats) -> History:
    """Each run's temperatures while it crossed each slice. `edges` has a row a slice: its first and last conversion."""
    stretches = [each.stretch for each in courses]
    knots = [np.interp(edges.ravel(), each.conversion, each.stretch.time) for each in courses]
    both = History.merged([each.time for each in stretches], [each.temperature for each in stretches], knots)
    middles = [np.interp(edges.mean(axis=1), each.conversion, each.stretch.temperature) for each in courses]
    duration = both.duration[:, ::2]
    mean = np.where(duration > 1e-9, both.mean[:, ::2], 1 / np.array(middles))
    return History(np.maximum(duration, 1e-9), mean, both.variance[:, ::2])


class Slices(NamedTuple):
    """A slice is crossed when the integral of exp(−E/RT) over time has grown by its J, as it did in the runs."""

    E: Floats
    ln_J: Floats
    loss: float

    @classmethod
    def of(cls, courses: Sequence[Course], levels: Floats, E: Floats) -> "Slices":
        if not (known := np.isfinite(E)).any():
            raise InputError("These runs give no E at any conversion, so nothing can be forecast from them.")
        edges, order = np.column_stack([_EDGES[:-1], _EDGES[1:]]), np.argsort(levels[known])
        E = np.interp(edges.mean(axis=1), levels[known][order], E[known][order]).clip(*_E_RANGE)
        crossed = integrals(courses, edges)
        ln_J = np.log(crossed.duration * crossed.spread_factor(E).clip(max=1e3)) - E / R * crossed.mean
        for row, (stretch, conversion, _) in zip(ln_J, courses, strict=True):
            history = History.through(stretch.time, stretch.temperature)
            for at in (0, -1):  # these span too many kelvin to be taken as one interval
                scale = E[at] / (R * stretch.temperature.max())
                totals = running_total(history.exposures(E[at], scale))
                gained = np.ptp(np.interp(np.interp(edges[at], conversion, stretch.time), stretch.time, totals))
                row[at] = np.log(gained) - scale if gained > 0 else row[at]
        return cls(E, ln_J.mean(axis=0), float(np.mean([each.loss for each in courses])))

    def conversion(self, time: Floats, temperature: Floats) -> Floats:
        """At each of these times (s) and temperatures (K)."""
        kept = np.unique(np.linspace(0, len(time) - 1, _MOST_SAMPLES).astype(int))
        history, clock = History.through(time[kept], temperature[kept]), time[kept]
        times, levels = [clock[0]], [0.0]
        for E, ln_J, width in zip(self.E, self.ln_J, np.diff(_EDGES), strict=True):
            crossings = running_total(history.exposures(E, -ln_J))
            at_start = np.interp(times[-1], clock, crossings)
            share = min(crossings[-1] - at_start, 1)
            times.append(max(np.interp(at_start + 1, crossings, clock), times[-1]))
            levels.append(levels[-1] + share * width)
            if share < 1:
                break
        return np.asarray(np.interp(time, times, levels))

    def time_to(self, conversion: float, temperature: float) -> float:
        """In s, at one temperature (K)."""
        times = running_total(np.exp(np.minimum(self.ln_J + self.E / (R * temperature), 600)))
        return float(np.interp(conversion, _EDGES, times, right=np.nan))
