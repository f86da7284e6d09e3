"""Linear and spline terms of the features."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.nudging.learners.samples import row_blocks

_WAVES = 4
_MOST_CURVES = 160
_MOST_CURVE_CELLS = 30_000_000
_QUANTILES = np.linspace(0, 1, 21)
_LEAST_FLAG_SPREAD = 0.4  # that of a flag which a fifth of people have


@dataclass(frozen=True, eq=False)
class Basis:
    """Standardised features, then smooth curves of those with more than two values.

    The curves are cosines of a feature's rank, damped by their frequency, so a ridge on them is a smoothing spline
    in its Demmler-Reinsch form. Beyond the range that was seen, every term stays level.

    A rare flag or level is scaled as a common one is. Its own small spread would tell the prior to expect the larger
    a jump the fewer people have it, and those few would be ranked first or last by their noise.
    """

    low: Floats
    high: Floats
    centre: Floats
    scale: Floats
    knots: dict[int, tuple[Floats, Floats]]  # by column: values, and their ranks from 0 to 1
    waves: dict[int, Integers]

    @classmethod
    def of(cls, x: Floats) -> "Basis":
        knots, waves, spread = {}, {}, x.std(axis=0)
        for column, values in enumerate(np.sort(x, axis=0).T):
            distinct = 1 + int(np.count_nonzero(np.diff(values)))
            if distinct == 2:
                spread[column] = max(spread[column], _LEAST_FLAG_SPREAD * (values[-1] - values[0]))
            elif distinct > 2:
                at = np.unique(values[np.round(_QUANTILES * (len(values) - 1)).astype(int)])
                ranks = (np.searchsorted(values, at, "left") + np.searchsorted(values, at, "right")) / (2 * len(values))
                knots[column], waves[column] = (at, ranks), np.arange(1, min(_WAVES, distinct - 1) + 1)
        each = max(min(_MOST_CURVES, _MOST_CURVE_CELLS // len(x)) // max(len(waves), 1), 1)
        scale = np.where((np.ptp(x, axis=0) > 0) & (spread > 0), spread, np.inf)
        return cls(x.min(axis=0), x.max(axis=0), x.mean(axis=0), scale, knots, {k: w[:each] for k, w in waves.items()})

    def linear(self, x: Floats) -> Floats:
        return np.asarray((np.clip(x, self.low, self.high) - self.centre) / self.scale)

    def curves(self, x: Floats) -> Floats:
        blocks = [
            np.cos(np.pi * np.outer(np.interp(x[:, column], *self.knots[column]), waves)) / waves
            for column, waves in self.waves.items()
        ]
        return np.hstack([x[:, :0], *blocks])

    def terms(self, x: Floats) -> Floats:
        terms = np.empty((len(x), len(self.feature)))
        for rows in row_blocks(len(x)):
            terms[rows] = np.hstack([self.linear(x[rows]), self.curves(x[rows])])
        return terms

    @property
    def is_curve(self) -> Integers:
        """For each term, 0 if it is linear and 1 if it is a curve."""
        return np.repeat([0, 1], [len(self.centre), sum(map(len, self.waves.values()))])

    @property
    def feature(self) -> Integers:
        """For each term, the column that it comes from."""
        return np.array([*range(len(self.centre)), *(k for k, waves in self.waves.items() for _ in waves)], np.int64)
