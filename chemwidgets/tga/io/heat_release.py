"""A microcalorimeter's heat release rate, as the heat that is still to be released."""

from typing import NamedTuple

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures

_END = 0.15  # of the samples, at each end, in which a baseline is sought
_FEWEST = 8  # samples in an end


class _End(NamedTuple):
    """Medians, so that the spike with which a run often starts does not count."""

    time: float
    level: float
    rise: float  # from its first half to its second
    noise: float  # of that rise

    @classmethod
    def of(cls, time: Floats, rate: Floats) -> "_End":
        first, second = map(np.median, np.array_split(rate, 2))
        level = float(np.median(rate))
        scatter = 1.5 * np.median(np.abs(rate - np.linspace(-1, 1, len(rate)) * (second - first) - level))
        # An oxygen analyser is slow, so each half is worth only a few independent samples.
        return cls(float(np.median(time)), level, float(second - first), float(scatter / 2))

    def follows(self, rise: float) -> bool:
        return abs(self.rise - rise) <= 3 * self.noise + abs(rise) / 2


def heat_to_come(name: str, time: Floats, rate: Floats) -> tuple[Floats, str]:
    """In J/g from W/g, above the baseline, and a note that says what was done."""
    baseline, words = _baseline(time, rate)
    net = rate - baseline
    released = np.r_[0, np.cumsum(np.diff(time) * (net[1:] + net[:-1]) / 2)]
    if rate.max() <= 0 or released[-1] <= 0.5 * np.abs(released).max():
        raise InputError(f"{name} releases no heat. Check the sign and the baseline of its heat release rate.")
    total = figures(released[-1] / 1000)
    return released[-1] - released, f"The heat release rate was integrated, to {total} kJ/g, as conversion. {words}"


def _baseline(time: Floats, rate: Floats) -> tuple[Floats | float, str]:
    """A line through both ends if they lie along it. An end that is still reacting does not."""
    size = int(_END * len(time))
    if size >= _FEWEST:
        start, end = _End.of(time[:size], rate[:size]), _End.of(time[-size:], rate[-size:])
        slope = (end.level - start.level) / max(end.time - start.time, 1e-9)
        line = start.level + slope * (time - start.time)
        is_below_peak = abs(end.level - start.level) < np.ptp(rate - line) / 2
        if is_below_peak and end.follows(slope * float(np.ptp(time[-size:])) / 2):
            return line, f"A straight baseline, from {start.level:z.1f} to {end.level:z.1f} W/g, was taken off."
        if abs(start.rise) <= 3 * start.noise + 0.002 * np.ptp(rate):
            return (
                start.level,
                f"It ends while reacting, so its first level, {start.level:z.1f} W/g, was taken off.",
            )
    return 0.0, "Neither end is quiet, so no baseline was taken off."
