"""Two accounts of how results depend on the factors, each with a prior on its settings.

The settings are, in order, each factor's log weight, each factor's shape, any that are the kernel's own, the log
variance of the signal and the log variance of the noise, for a response of variance 1. The shape of a factor with
levels is the log odds of trusting their likeness. The priors are normal, and were chosen on simulated searches.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from chemwidgets.common.arrays import Floats
from chemwidgets.doe.sequential.problem.dimensions import Dimension

MEAN_VARIANCE = 4.0
"""Of the constant that every kernel has added to it."""

# Each is a mean and an sd.
_LOG_LENGTH, _TRUST, _ROUGHNESS = (np.log(0.5), 0.5), (0.0, 1.5), (0.0, 2.0)
_LOG_SIGNAL, _LOG_NOISE = (np.log(2), 0.7), (np.log(0.025), 1.0)
_SHARED_WEIGHT_SD = 0.5
_ROUGH_RATE = 0.42  # so that the rough and the smooth correlation fade over about the same distance


@dataclass(frozen=True, eq=False)
class Kernel:
    """Each factor gives a `part`, the parts are joined by `join`, and `signal` makes a covariance of that."""

    dimensions: Sequence[Dimension]

    join: ClassVar[np.ufunc]
    weights: ClassVar[tuple[float, float]]  # medians for levels and for numbers, times the number of factors
    weight_sd: ClassVar[float]
    own_priors: ClassVar[tuple[tuple[float, float], ...]] = ()

    def part(self, dimension: Dimension, separation: Floats, weight: Any, shape: Any) -> Floats:
        raise NotImplementedError

    def signal(self, joined: Floats, settings: Floats) -> Floats:
        """As [setting, point, point], for settings in rows."""
        raise NotImplementedError

    def slopes(self, separations: Sequence[Floats], parts: Floats, settings: Floats, signal: Floats) -> Floats:
        """The derivatives of the signal by each setting but the two variances, at one row of settings."""
        raise NotImplementedError

    def prior(self) -> tuple[Floats, Floats]:
        """The mean and the precision of the settings."""
        count = len(self.dimensions)
        weights = [(np.log(self.weights[not each.levels] / count), self.weight_sd) for each in self.dimensions]
        shapes = [_TRUST if each.levels else _LOG_LENGTH for each in self.dimensions]
        mean, sd = np.array([*weights, *shapes, *self.own_priors, _LOG_SIGNAL, _LOG_NOISE]).T
        covariance = np.diag(sd**2)
        covariance[:count, :count] += _SHARED_WEIGHT_SD**2  # how much the factors interact at all
        return mean, np.linalg.inv(covariance)

    def part_at(self, index: int, separation: Floats, settings: Floats) -> Floats:
        """One factor's part at these separations, as [setting, first, second]."""
        dimension, (log_weight, shape) = self.dimensions[index], settings.T[[index, len(self.dimensions) + index]]
        weight = np.exp(log_weight)[:, None, None]
        return self.part(dimension, separation, weight, shape[:, None, None])


class Effects(Kernel):
    """The product over the factors of 1 + weight × correlation.

    Multiplied out, that is a main effect for each factor and an interaction for each group, which is small unless all
    of its factors matter. The shape of a numeric factor is the logarithm of its length.
    """

    join, weights, weight_sd = np.multiply, (2.0, 3.0), 0.8

    def part(self, dimension: Dimension, separation: Floats, weight: Any, shape: Any) -> Floats:
        if dimension.levels:
            return np.asarray(1 + weight * np.where(separation == 0, 1.0, expit(shape) * np.exp(-separation)))
        return np.asarray(1 + weight * _matern(np.sqrt(5 * separation) * np.exp(-shape)))

    def gain(self, settings: Floats) -> Floats:
        total = (1 + np.exp(settings[..., : len(self.dimensions)])).prod(axis=-1)
        return np.asarray(np.exp(settings[..., -2]) / (total - 1))

    def signal(self, joined: Floats, settings: Floats) -> Floats:
        return np.asarray(self.gain(settings)[:, None, None] * (joined - 1))

    def slopes(self, separations: Sequence[Floats], parts: Floats, settings: Floats, signal: Floats) -> Floats:
        count = len(self.dimensions)
        weights, others = np.exp(settings[:count])[:, None, None], (signal + self.gain(settings)) / parts
        total = (1 + weights).prod()
        by_weight = others * (parts - 1) - signal * (weights / (1 + weights) * total / (total - 1))
        by_shape = []
        for dimension, separation, shape in zip(self.dimensions, separations, settings[count:-2], strict=True):
            if dimension.levels:
                by_shape.append(expit(shape) * expit(-shape) * np.exp(-separation) * (separation > 0))
            else:
                reach = np.sqrt(5 * separation) * np.exp(-shape)
                by_shape.append(reach**2 * (1 + reach) / 3 * np.exp(-reach))
        return np.concatenate([by_weight, others * weights * by_shape])


class Distance(Kernel):
    """A correlation in one distance, to whose square each factor adds with its weight. It suits ridges and lone peaks.

    Part of it is smooth (Matérn 5/2) and part rough (exponential), so that a cliff between two results is no surprise.
    Its own setting is the log odds of the rough part.
    """

    join, weights, weight_sd = np.add, (1.0, 8.0), 1.2
    own_priors = (_ROUGHNESS,)

    def part(self, dimension: Dimension, separation: Floats, weight: Any, shape: Any) -> Floats:
        if dimension.levels:
            return np.asarray(weight * ((separation > 0) + expit(shape) * _beyond_usual(separation)))
        return np.asarray(weight * separation)

    def signal(self, joined: Floats, settings: Floats) -> Floats:
        reach, share = np.sqrt(5 * joined), expit(settings[:, -3, None, None])
        correlation = (1 - share) * _matern(reach) + share * np.exp(-_ROUGH_RATE * reach)
        return np.asarray(np.exp(settings[:, -2, None, None]) * correlation)

    def slopes(self, separations: Sequence[Floats], parts: Floats, settings: Floats, signal: Floats) -> Floats:
        count, reach = len(self.dimensions), np.sqrt(5 * parts.sum(axis=0))
        factors = zip(self.dimensions, separations, np.exp(settings[:count]), settings[count:-3], strict=True)
        by_shape = [
            weight * expit(shape) * expit(-shape) * _beyond_usual(separation) * bool(dimension.levels)
            for dimension, separation, weight, shape in factors
        ]
        share, variance = expit(settings[-3]), np.exp(settings[-2])
        rough = variance * np.exp(-_ROUGH_RATE * reach)
        by_square = (share - 1) * 5 / 6 * variance * (1 + reach) * np.exp(-reach)
        by_square -= share * 5 / 2 * _ROUGH_RATE * rough / np.maximum(reach, 1e-9)
        return np.concatenate([by_square * parts, by_square * by_shape, [share * (rough - signal)]])


def _matern(reach: Floats) -> Floats:
    """Matérn 5/2, of √5 times a distance."""
    return np.asarray((1 + reach * (1 + reach / 3)) * np.exp(-reach))


def _beyond_usual(separation: Floats) -> Floats:
    """How much further apart two different levels are than the 1 that they would be if nothing were known."""
    return np.where((separation > 0) & np.isfinite(separation), separation - 1, 0.0)
