"""State points and what was measured at them, as plain arrays."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import checked_confidence
from chemwidgets.common.units import GAS_CONSTANT

PRESSURE, COMPOSITION, TEMPERATURE = range(3)
"""The columns of an array of points: Pa, mole fraction of the first gas, and K (NaN where none is stated).

With three gases or more, the fractions of the second to the last but one follow.
"""
MOST_GASES = 4  # in a campaign

BAR = 1e5  # Pa. Figures, and the tables beside them, are in bar.
GAS_CONSTANT_KJ = GAS_CONSTANT / 1000  # kJ/(mol K), as heats of adsorption are in kJ/mol


class Point(NamedTuple):
    """The conditions that an oracle is asked about.

    Parameters
    ----------
    pressure : float
        The total pressure, in Pa.
    composition : float or tuple of float
        With one gas or two, the first one's mole fraction. With more, every gas's.
    temperature : float or None
        In K. None if the candidates state no temperature.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> adsorption.Point(1e5, 0.25, 300).fractions
    (0.25, 0.75)
    """

    pressure: float
    composition: Any
    temperature: float | None

    @classmethod
    def of(cls, row: Floats) -> "Point":
        """From a row of an array of points.

        :meta private:
        """
        pressure, first, temperature, *others = map(float, row)
        composition = tuple(mole_fractions(row[None])[0].tolist()) if others else first
        return cls(pressure, composition, None if np.isnan(temperature) else temperature)

    @property
    def fractions(self) -> tuple[float, ...]:
        """Every gas's mole fraction. A pure gas has a second, of 0."""
        return tuple(self.composition) if np.ndim(self.composition) else (self.composition, 1 - self.composition)

    @property
    def row(self) -> Floats:
        """As a row of an array of points.

        :meta private:
        """
        return points_at([self.pressure], np.array([self.fractions]), [self.temperature])[0]  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Measurements:
    """A row a point and a column a species. NaN is an uptake, or an error bar, that is not known."""

    points: Floats
    uptakes: Floats
    errors: Floats

    @classmethod
    def unknown(cls, points: Floats, n_species: int) -> "Measurements":
        return cls(points, np.full((len(points), n_species), np.nan), np.full((len(points), n_species), np.nan))

    @classmethod
    def none(cls, n_species: int) -> "Measurements":
        return cls.unknown(np.empty((0, max(n_species, 2) + 1)), n_species)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> "Measurements":
        return Measurements(self.points[rows], self.uptakes[rows], self.errors[rows])

    def __add__(self, other: "Measurements") -> "Measurements":
        return Measurements(*(np.vstack(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def succeeded(self) -> Mask:
        """The rows that have an uptake. The others are failed runs."""
        return np.asarray(np.isfinite(self.uptakes).any(axis=1))

    @property
    def covers_every_species(self) -> bool:
        return bool(np.isfinite(self.uptakes).any(axis=0).all())

    def to_bytes(self) -> bytes:
        return np.hstack([self.points, self.uptakes, self.errors]).tobytes()


@dataclass(frozen=True, eq=False)
class Posterior:
    """What a model expects, a row a point and a column a species. Spreads are standard deviations of ln uptake."""

    uptake: Floats
    spread: Floats  # the model's own
    scatter: Floats  # of one simulation about the true value
    relevance: Floats  # falls from 1 to 0 where an uptake is too small for its relative error to matter

    def __getitem__(self, rows: Integers) -> "Posterior":
        return Posterior(*(values[rows] for values in vars(self).values()))

    @property
    def total_spread(self) -> Floats:
        return np.hypot(self.spread, self.scatter)

    @property
    def expected_error(self) -> Floats:
        """For each species, the mean relative error in % that new simulations at these points should show."""
        return self._mean_error(self.total_spread)

    @property
    def least_error(self) -> Floats:
        """The same if the model were exact."""
        return self._mean_error(self.scatter)

    def _mean_error(self, spread: Floats) -> Floats:
        return np.asarray(100 * np.sqrt(2 / np.pi) * (self.relevance * spread).mean(axis=0))

    def interval(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """Where this share of new simulations should fall."""
        factor = _interval_factor(self.total_spread, confidence)
        return self.uptake / factor, self.uptake * factor

    def ratio_interval_factor(self, pair: tuple[int, int], confidence: float = 0.95) -> Floats:
        """The same for the ratio of two uptakes, as a factor. It is cautious: the model's two spreads are added."""
        spread, scatter = self.spread[:, pair].sum(axis=1), np.hypot(*self.scatter[:, pair].T)
        return _interval_factor(np.hypot(spread, scatter), confidence)


def _interval_factor(spread: Floats, confidence: float) -> Floats:
    # The customary 1.96 keeps a saved campaign's limits the same to the last digit.
    quantile = 1.96 if checked_confidence(confidence) == 0.95 else NormalDist().inv_cdf((1 + confidence) / 2)
    return np.asarray(np.exp(np.minimum(quantile * spread, 50)))


def mesh(pressures: Any, compositions: Any, temperatures: Any) -> Floats:
    """Every combination, with pressure changing slowest and composition fastest.

    `compositions` are the first gas's fractions, or else rows with every gas's.
    """
    mixtures = np.array(compositions, dtype=float, ndmin=1)
    mixtures = mixtures if mixtures.ndim == 2 else np.column_stack([mixtures, 1 - mixtures])
    pressure, temperature, row = np.meshgrid(pressures, temperatures, np.arange(len(mixtures)), indexing="ij")
    return points_at(pressure.ravel(), mixtures[row.ravel()], temperature.ravel())


def points_at(pressure: Any, fractions: Floats, temperature: Any) -> Floats:
    """Points from a column for each of two gases or more."""
    return np.column_stack([pressure, fractions[:, 0], temperature, fractions[:, 1:-1]]).astype(float)


def mole_fractions(points: Floats) -> Floats:
    """A column for each gas, and at least two."""
    if points.shape[1] == 3:
        return np.column_stack([points[:, COMPOSITION], 1 - points[:, COMPOSITION]])
    given = np.delete(points, [PRESSURE, TEMPERATURE], axis=1)
    return np.column_stack([given, (1 - given.sum(axis=1)).round(12).clip(0)])
