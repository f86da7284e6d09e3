"""The model of one response: a Gaussian process of main effects and interactions, averaged over its own settings.

The kernel is the product over factors of 1 + weight × correlation. Multiplied out, that is a main effect for each
factor and an interaction for each group, which is small unless all of its factors matter. The settings are, in order,
each factor's log weight, each factor's shape, the log variance of the signal and the log variance of the noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.special import expit

from chemwidgets.common.acquisition import Belief
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.progress import Progress, silent
from chemwidgets.doe.sequential.problem.dimensions import Dimension

# Normal priors on the settings, as (mean, sd), for a response of variance 1. They were chosen on simulated searches.
_WEIGHT_OF_LEVELS, _WEIGHT_OF_NUMBERS = 2.0, 3.0  # each is divided by the number of factors
_WEIGHT_SD, _SHARED_WEIGHT_SD = 0.8, 0.5
_LOG_LENGTH, _TRUST = (np.log(0.5), 0.5), (0.0, 1.5)
_LOG_SIGNAL, _LOG_NOISE = (0.0, 0.7), (np.log(0.05), 1.0)
_MEAN_VARIANCE = 1.0

_JITTER = 1e-6
_DRAWS = 4  # of the settings, each with its mirror image
_MOST_STEPS, _SMALL_GAIN, _LONGEST_STEP = 12, 0.03, 1.5
_MOST_FITTED, _MOST_AVERAGED = 160, 400  # results
_SCREEN_BINS, _CELLS_AT_ONCE = 512, 2**17


@dataclass(frozen=True, eq=False)
class Process:
    """`values` are standardised: a result is `centre` + `scale` × value. The first row of `settings` is the mode."""

    dimensions: Sequence[Dimension]
    points: Floats
    values: Floats
    centre: float
    scale: float
    settings: Floats

    @property
    def noise(self) -> float:
        """The variance of one result about the truth."""
        return float(np.exp(self.settings[:, -1]).mean() * self.scale**2)

    def trust(self, index: int) -> float:
        """From 0 to 1, how much of a factor's effect is put down to the likeness of its levels."""
        return float(expit(self.settings[0, len(self.dimensions) + index]))

    def _part(self, index: int, first: Floats, second: Floats) -> Floats:
        """One factor's part of the kernel, as [setting, first, second]."""
        dimension, (weight, shape) = self.dimensions[index], self.settings.T[[index, len(self.dimensions) + index]]
        correlation = dimension.correlation(dimension.separation(first, second), shape[:, None, None])
        return np.asarray(1 + np.exp(weight)[:, None, None] * correlation)

    @cached_property
    def _gain(self) -> Floats:
        """What scales the product of the parts, less 1, to the variance of the signal."""
        total = (1 + np.exp(self.settings[:, : len(self.dimensions)])).prod(axis=1)
        return np.asarray(np.exp(self.settings[:, -2]) / (total - 1))[:, None, None]

    def kernel(self, first: Floats, second: Floats) -> Floats:
        """The prior covariance, as [setting, first, second]."""
        product = np.tile(self._gain, (1, len(first), len(second)))
        for index, column in enumerate(first.T):
            codes, distinct = pd.factorize(column)
            product *= self._part(index, distinct, second[:, index]).take(codes, axis=1)
        return product + (_MEAN_VARIANCE - self._gain)

    @cached_property
    def whitening(self) -> Floats:
        """For each setting, the inverse of the Cholesky factor of the results' covariance."""
        noise = (np.exp(self.settings[:, -1]) + _JITTER)[:, None, None] * np.eye(len(self.points))
        return np.array([_inverse_factor(each) for each in self.kernel(self.points, self.points) + noise])

    @property
    def prior_variance(self) -> Floats:
        return np.asarray(np.exp(self.settings[:, -2]) + _MEAN_VARIANCE)

    def at(self, points: Floats) -> "Posterior":
        whitened = self.kernel(points, self.points) @ self.whitening.transpose(0, 2, 1)
        return Posterior(self, points, whitened, (whitened @ (self.whitening @ self.values)[..., None])[..., 0])

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of the truth at any number of points."""
        size = max(8 * _CELLS_AT_ONCE // max(len(self.points) * len(self.settings), 1), 1)
        blocks = (self.at(points[start : start + size]) for start in range(0, len(points) or 1, size))
        mean, variance = np.hstack([(block.mean, block.variance) for block in blocks])
        return mean, variance

    @cached_property
    def _rough(self) -> "Process":
        kept = _telling(self.values)
        return replace(self, points=self.points[kept], values=self.values[kept], settings=self.settings[:1])

    def screen(self, points: Floats, progress: Progress = silent) -> tuple[Floats, Floats]:
        """A rough mean and sd, quick enough for millions of points: at the mode, and in single precision."""
        rough, parts = self._rough, []
        for index, column in enumerate(points.T):
            codes, distinct = _binned(column, self.dimensions[index])
            parts.append((codes, rough._part(index, distinct, rough.points[:, index])[0].astype(np.float32)))
        gain, whitening = float(rough._gain[0, 0, 0]), rough.whitening[0]
        projection, weights = (gain * whitening.T).astype(np.float32), (whitening @ rough.values).astype(np.float32)
        mean, explained = np.empty((2, len(points)))
        size = _CELLS_AT_ONCE // max(len(weights), 1)
        for start in range(0, len(points), size):
            progress(start / len(points), "Scoring the candidates")
            block = slice(start, start + size)
            product = parts[0][1].take(parts[0][0][block], axis=0)
            for codes, part in parts[1:]:
                product *= part.take(codes[block], axis=0)
            product += _MEAN_VARIANCE / gain - 1
            whitened = product @ projection
            mean[block], explained[block] = whitened @ weights, np.einsum("ij,ij->i", whitened, whitened)
        sd = np.sqrt(np.maximum(rough.prior_variance - explained, _JITTER))
        return self.centre + self.scale * mean, self.scale * sd


@dataclass(frozen=True, eq=False)
class Posterior:
    """The belief about the truth at some points: one normal with the moments of the mixture over the settings."""

    process: Process
    points: Floats
    whitened: Floats  # [setting, point, result]
    means: Floats  # [setting, point], standardised

    @cached_property
    def mean(self) -> Floats:
        return np.asarray(self.process.centre + self.process.scale * self.means.mean(axis=0))

    @cached_property
    def variance(self) -> Floats:
        within = self.process.prior_variance[:, None] - np.einsum("spr,spr->sp", self.whitened, self.whitened)
        return np.asarray(np.maximum(within.mean(axis=0) + self.means.var(axis=0), 0) * self.process.scale**2)

    def covariance(self, chosen: Sequence[int] | Integers) -> Floats:
        """A row for each chosen point, and a column for every point."""
        within = self.process.kernel(self.points[chosen], self.points)
        within -= self.whitened[:, chosen] @ self.whitened.transpose(0, 2, 1)
        spread = self.means - self.means.mean(axis=0)
        return np.asarray((within.mean(axis=0) + spread.T[chosen] @ spread / len(spread)) * self.process.scale**2)

    def belief(self) -> Belief:
        return Belief(self.mean, self.variance, lambda position: self.covariance([position])[0], self.process.noise)

    def spread(self, n: int, pending: Sequence[int], progress: Progress) -> Integers:
        """Positions of points, each of which takes the most from the summed variance of all, after the `pending`."""
        covariance, taken = self.covariance(np.arange(len(self.points))), list(pending)
        count = min(len(taken) + n, len(self.points))
        for step in range(count):
            progress(step / count, "Spreading the runs")
            variances = covariance.diagonal() + self.process.noise
            if step == len(taken):
                gains = np.einsum("ij,ij->i", covariance, covariance) / variances
                gains[taken] = -1
                taken.append(int(gains.argmax()))
            covariance -= np.outer(covariance[taken[step]], covariance[taken[step]] / variances[taken[step]])
        return np.array(taken[len(pending) :], dtype=int)

    def draws(self, count: int, rng: np.random.Generator) -> Floats:
        """Possible truths, a row each. Their tails are Student's, since few results leave the scale in doubt."""
        size, freedom = len(self.points), degrees_of_freedom(self.process)
        factor = np.linalg.cholesky(self.covariance(np.arange(size)) + _JITTER * self.process.scale**2 * np.eye(size))
        widths = np.sqrt(freedom / rng.chisquare(freedom, (count, 1)))
        return np.asarray(self.mean + widths * (rng.standard_normal((count, size)) @ factor.T))


def degrees_of_freedom(process: Process) -> int:
    """Of the Student's t that stands for the heavier tails of the mixture."""
    return len(process.values) + 2


def fit_process(
    dimensions: Sequence[Dimension], points: Floats, results: Floats, usual_scale: float, rng: np.random.Generator
) -> Process:
    """Find the likeliest settings, and draw others about them. Results that never differ leave the prior as it is."""
    centre = float(results.mean()) if len(results) else 0.0
    if not len(results) or not np.ptp(results):
        return Process(dimensions, points, results - centre, centre, usual_scale, _prior(dimensions)[0][None])
    scale = float(results.std(ddof=1))
    values = (results - centre) / scale
    kept = _telling(values)
    mode, curvature = _Evidence(dimensions, points[kept], values[kept]).maximise()
    normal = rng.standard_normal((len(mode), _DRAWS if len(values) <= _MOST_AVERAGED else 0))
    offsets = _inverse_factor(curvature).T @ normal
    return Process(dimensions, points, values, centre, scale, np.vstack([mode, mode + offsets.T, mode - offsets.T]))


def _prior(dimensions: Sequence[Dimension]) -> tuple[Floats, Floats]:
    """The mean and the precision of the settings."""
    count = len(dimensions)
    weights = [
        (np.log((_WEIGHT_OF_LEVELS if d.levels else _WEIGHT_OF_NUMBERS) / count), _WEIGHT_SD) for d in dimensions
    ]
    shapes = [_TRUST if dimension.levels else _LOG_LENGTH for dimension in dimensions]
    mean, sd = np.array([*weights, *shapes, _LOG_SIGNAL, _LOG_NOISE]).T
    covariance = np.diag(sd**2)
    covariance[:count, :count] += _SHARED_WEIGHT_SD**2  # how much the factors interact at all
    return mean, np.linalg.inv(covariance)


class _Evidence:
    """The negative log posterior of the settings."""

    def __init__(self, dimensions: Sequence[Dimension], points: Floats, values: Floats) -> None:
        self.dimensions, self.values, self.identity = dimensions, values, np.eye(len(values))
        self.separations = [each.separation(column, column) for each, column in zip(dimensions, points.T, strict=True)]
        self.prior_mean, self.prior_precision = _prior(dimensions)

    def move_to(self, settings: Floats) -> float:
        """Its value there. `slopes` then gives its derivatives there."""
        self.settings, count = settings, len(self.dimensions)
        self.weights = np.exp(settings[:count])[:, None, None]
        self.factors = list(zip(self.dimensions, self.separations, settings[count:-2], strict=True))
        self.parts = 1 + self.weights * np.array(
            [each.correlation(apart, shape) for each, apart, shape in self.factors]
        )
        self.total = (1 + self.weights).prod()
        self.gain = np.exp(settings[-2]) / (self.total - 1)
        self.product = self.gain * self.parts.prod(axis=0)
        self.noise = np.exp(settings[-1]) * self.identity
        self.whitening = _inverse_factor(
            self.product + (_MEAN_VARIANCE - self.gain) + self.noise + _JITTER * self.identity
        )
        self.residuals, offset = self.whitening @ self.values, settings - self.prior_mean
        squares = self.residuals @ self.residuals + offset @ self.prior_precision @ offset
        return float(squares / 2 - np.log(self.whitening.diagonal()).sum())

    def slopes(self) -> tuple[Floats, Floats]:
        """The gradient, and the Fisher information with the prior's precision."""
        signal, others = self.product - self.gain, self.product / self.parts
        rescaling = self.weights / (1 + self.weights) * self.total / (self.total - 1)
        by_weight = others * (self.parts - 1) - signal * rescaling
        by_shape = others * self.weights * np.array([each.slope(apart, shape) for each, apart, shape in self.factors])
        changes = np.concatenate([by_weight, by_shape, [signal, self.noise]])
        whitened = (self.whitening @ changes @ self.whitening.T).reshape(len(changes), -1)
        gradient = whitened @ (self.identity - np.outer(self.residuals, self.residuals)).ravel() / 2
        pull = self.prior_precision @ (self.settings - self.prior_mean)
        return gradient + pull, whitened @ whitened.T / 2 + self.prior_precision

    def maximise(self) -> tuple[Floats, Floats]:
        """The posterior's mode and its curvature there, by Fisher scoring from the prior's."""
        mode = self.prior_mean
        lowest = self.move_to(mode)
        for _ in range(_MOST_STEPS):
            gradient, curvature = self.slopes()
            step = -np.linalg.solve(curvature, gradient)
            if -gradient @ step < _SMALL_GAIN:
                break
            step /= max(np.abs(step).max() / _LONGEST_STEP, 1)
            for share in (1, 0.5, 0.25, 0.125):
                if (value := self.move_to(mode + share * step)) < lowest:
                    break
            else:
                break
            mode, lowest = self.settings, value
        return mode, curvature


def _inverse_factor(covariance: Floats) -> Floats:
    factor = np.linalg.cholesky(covariance)
    return np.asarray(solve_triangular(factor, np.eye(len(factor)), lower=True, check_finite=False))


def _telling(values: Floats) -> Integers:
    """Every result or, of very many, some at even steps through their ranks."""
    if len(values) <= _MOST_FITTED:
        return np.arange(len(values))
    return np.argsort(values, kind="stable")[np.linspace(0, len(values) - 1, _MOST_FITTED).round().astype(int)]


def _binned(column: Floats, dimension: Dimension) -> tuple[Integers, Floats]:
    """A code for each setting, and the setting of each code. Very many different numbers are rounded to a grid."""
    if dimension.levels:
        return column.astype(np.int32), np.arange(len(dimension.levels), dtype=float)
    if len(pd.unique(column[: 8 * _SCREEN_BINS])) <= _SCREEN_BINS:
        codes, distinct = pd.factorize(column)
        if len(distinct) <= _SCREEN_BINS:
            return codes.astype(np.int32), distinct
    grid, step = np.linspace(column.min(), column.max(), _SCREEN_BINS, retstep=True)
    return ((column - grid[0]) / step + 0.5).astype(np.int32), grid
