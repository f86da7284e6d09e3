"""The model of one response: a Gaussian process, averaged over two kernels and over the settings of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg.lapack import dtrtri
from scipy.special import expit, stdtrit

from chemwidgets.common.acquisition import Belief
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.progress import Progress, silent
from chemwidgets.doe.sequential.kernels import MEAN_VARIANCE, Distance, Effects, Kernel
from chemwidgets.doe.sequential.problem.dimensions import Dimension

_JITTER = 1e-6
_OVERDISPERSION = 1.3  # in simulated searches, records fall as often as draws this much wider say
_MOST_WIDENING = 3  # of the variance of a prediction
_DRAWS = 2  # of each kernel's settings, each with its mirror image
_MOST_STEPS, _SMALL_GAIN, _LONGEST_STEP = 8, 0.05, 1.5
_MOST_FOR_DRAWS, _MOST_FITTED, _MOST_FOR_TWO_KERNELS = 50, 160, 400  # results
_SCREEN_BINS, _CELLS_AT_ONCE = 512, 2**17


@dataclass(frozen=True, eq=False)
class Process:
    """`values` are standardised: a result is `centre` + `scale` × value.

    `members` has rows of settings for each kernel, which all count equally. `mode` is the likeliest for `Effects`.
    """

    dimensions: Sequence[Dimension]
    points: Floats
    values: Floats
    centre: float
    scale: float
    mode: Floats
    members: Mapping[Kernel, Floats]

    @cached_property
    def variances(self) -> Floats:
        """A row for each setting: the variance of the signal, and that of the noise."""
        return np.exp(np.vstack([settings[:, -2:] for settings in self.members.values()]))

    @property
    def noise(self) -> float:
        """The variance of one result about the truth."""
        return float(self.variances[:, 1].mean() * self.scale**2)

    @property
    def freedom(self) -> int:
        """The degrees of freedom of the Student's t that stands for the heavier tails of the mixture."""
        return len(self.values) + 2

    def trust(self, index: int) -> float:
        """From 0 to 1, how much of a factor's effect is put down to the likeness of its levels."""
        return float(expit(self.mode[len(self.dimensions) + index]))

    def kernel(self, first: Floats, second: Floats) -> Floats:
        """The prior covariance, as [setting, first, second]."""
        codes, distinct = zip(*map(pd.factorize, first.T), strict=True)
        separations, signals = list(map(Dimension.separation, self.dimensions, distinct, second.T)), []
        for kernel, settings in self.members.items():
            joined = np.full((len(settings), len(first), len(second)), float(kernel.join.identity))
            for index, separation in enumerate(separations):
                kernel.join(joined, kernel.part_at(index, separation, settings).take(codes[index], axis=1), out=joined)
            signals.append(kernel.signal(joined, settings))
        return np.concatenate(signals) + MEAN_VARIANCE

    @cached_property
    def whitening(self) -> Floats:
        """For each setting, the inverse of the Cholesky factor of the results' covariance."""
        noise = (self.variances[:, 1] + _JITTER)[:, None, None] * np.eye(len(self.points))
        return np.array([_inverse_factor(each) for each in self.kernel(self.points, self.points) + noise])

    @property
    def prior_variance(self) -> Floats:
        return np.asarray(self.variances[:, 0] + MEAN_VARIANCE)

    @cached_property
    def left_out_error(self) -> float:
        """The mean square error in predicting each result from the others."""
        precisions = np.einsum("sij,sij->sj", self.whitening, self.whitening)
        weights = np.einsum("sij,si->sj", self.whitening, self.whitening @ self.values)
        return float(np.mean((weights / precisions) ** 2) * self.scale**2)

    def limits(self, points: Floats, confidence: float) -> Floats:
        """Rows of the prediction, and the low and high limits for one new result.

        Cliffs and wild results make a model too sure of itself, so it may not claim a smaller error than it makes on
        results that are left out. That floor is lower close to the results, where there is less room to be wrong.
        """
        mean, variance = self.predict(points)
        claimed = variance + self.noise
        sd = np.sqrt(np.clip(self.left_out_error, claimed, _MOST_WIDENING * claimed))
        return np.asarray(mean + np.outer([0, -1, 1], stdtrit(self.freedom, (1 + confidence) / 2) * sd))

    def at(self, points: Floats) -> "Posterior":
        whitened = self.kernel(points, self.points) @ self.whitening.transpose(0, 2, 1)
        return Posterior(self, points, whitened, (whitened @ (self.whitening @ self.values)[..., None])[..., 0])

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of the truth at any number of points."""
        size = max(8 * _CELLS_AT_ONCE // max(len(self.points) * len(self.variances), 1), 1)
        blocks = (self.at(points[start : start + size]) for start in range(0, len(points) or 1, size))
        mean, variance = np.hstack([(block.mean, block.variance) for block in blocks])
        return mean, variance

    @cached_property
    def _rough(self) -> "Process":
        kept = _telling(self.values)
        members: dict[Kernel, Floats] = {Effects(self.dimensions): self.mode[None]}
        return replace(self, points=self.points[kept], values=self.values[kept], members=members)

    def screen(self, points: Floats, progress: Progress = silent) -> tuple[Floats, Floats]:
        """A rough mean and sd, quick enough for millions of points: at the mode, and in single precision."""
        rough, kernel, parts = self._rough, Effects(self.dimensions), []
        for index, column in enumerate(points.T):
            codes, distinct = _binned(column, self.dimensions[index])
            separation = self.dimensions[index].separation(distinct, rough.points[:, index])
            part = kernel.part_at(index, separation, self.mode[None])
            parts.append((codes, part[0].astype(np.float32)))
        gain, whitening = float(kernel.gain(self.mode)), rough.whitening[0]
        projection, weights = (gain * whitening.T).astype(np.float32), (whitening @ rough.values).astype(np.float32)
        mean, explained = np.empty((2, len(points)))
        size = _CELLS_AT_ONCE // max(len(weights), 1)
        for start in range(0, len(points), size):
            progress(start / len(points), "Scoring the candidates")
            block = slice(start, start + size)
            product = parts[0][1].take(parts[0][0][block], axis=0)
            for codes, part in parts[1:]:
                product *= part.take(codes[block], axis=0)
            product += MEAN_VARIANCE / gain - 1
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

    def belief(self, is_exact: bool) -> Belief:
        """If `is_exact`, a believed result has no noise."""
        noise = _JITTER * self.process.scale**2 if is_exact else self.process.noise
        return Belief(self.mean, self.variance, lambda position: self.covariance([position])[0], noise)

    def draws(self, count: int, rng: np.random.Generator) -> Floats:
        """Possible results in mirrored pairs of rows, with Student's tails: few results leave the scale in doubt."""
        size, freedom = len(self.points), self.process.freedom
        noise = self.process.noise + _JITTER * self.process.scale**2
        factor = np.linalg.cholesky(self.covariance(np.arange(size)) + noise * np.eye(size))
        widths = _OVERDISPERSION * np.sqrt(freedom / rng.chisquare(freedom, (count // 2, 1)))
        offsets = widths * (rng.standard_normal((count // 2, size)) @ factor.T)
        return np.asarray(self.mean + np.vstack([offsets, -offsets]))


def fit_process(
    dimensions: Sequence[Dimension], points: Floats, results: Floats, usual_scale: float, rng: np.random.Generator
) -> Process:
    """Find the likeliest settings, and draw others about them. Results that never differ leave the prior as it is."""
    kernels = Effects(dimensions), Distance(dimensions)
    centre = float(results.mean()) if len(results) else 0.0
    if not len(results) or not np.ptp(results):
        mode = kernels[0].prior()[0]
        return Process(dimensions, points, results - centre, centre, usual_scale, mode, {kernels[0]: mode[None]})
    scale = float(results.std(ddof=1))
    values = (results - centre) / scale
    kept, modes, members = _telling(values), [], dict[Kernel, Floats]()
    for kernel in kernels if len(values) <= _MOST_FOR_TWO_KERNELS else kernels[:1]:
        mode, curvature = _Evidence(kernel, points[kept], values[kept]).maximise()
        members[kernel] = mode[None]
        if len(values) <= _MOST_FOR_DRAWS:
            offsets = _offsets(dimensions, curvature, rng)
            members[kernel] = mode + np.vstack([offsets, -offsets])
        modes.append(mode)
    return Process(dimensions, points, values, centre, scale, modes[0], members)


def _offsets(dimensions: Sequence[Dimension], curvature: Floats, rng: np.random.Generator) -> Floats:
    """Draws about the mode, made for the factors by name, so that the order of a table's columns changes nothing."""
    by_name, count = np.argsort([each.name for each in dimensions]), len(dimensions)
    order = np.r_[by_name, count + by_name, 2 * count : len(curvature)]
    offsets = rng.standard_normal((_DRAWS, len(order))) @ _inverse_factor(curvature[np.ix_(order, order)])
    return offsets[:, np.argsort(order)]


class _Evidence:
    """The negative log posterior of a kernel's settings."""

    def __init__(self, kernel: Kernel, points: Floats, values: Floats) -> None:
        self.kernel, self.values, self.identity = kernel, values, np.eye(len(values))
        self.separations = list(map(Dimension.separation, kernel.dimensions, points.T, points.T))
        self.prior_mean, self.prior_precision = kernel.prior()

    def move_to(self, settings: Floats) -> float:
        """Its value there. `slopes` then gives its derivatives there."""
        kernel, count, self.settings = self.kernel, len(self.separations), settings
        weights, shapes = np.exp(settings[:count]), settings[count : 2 * count]
        self.parts = np.array(list(map(kernel.part, kernel.dimensions, self.separations, weights, shapes)))
        self.signal = kernel.signal(kernel.join.reduce(self.parts), settings[None])[0]
        self.noise = np.exp(settings[-1]) * self.identity
        self.whitening = _inverse_factor(self.signal + MEAN_VARIANCE + self.noise + _JITTER * self.identity)
        self.residuals, offset = self.whitening @ self.values, settings - self.prior_mean
        squares = self.residuals @ self.residuals + offset @ self.prior_precision @ offset
        return float(squares / 2 - np.log(self.whitening.diagonal()).sum())

    def slopes(self) -> tuple[Floats, Floats]:
        """The gradient, and the prior's precision plus the average information, which is Fisher's on average."""
        by_factor = self.kernel.slopes(self.separations, self.parts, self.settings, self.signal)
        changes = np.concatenate([by_factor, [self.signal, self.noise]])
        weights = self.whitening.T @ self.residuals
        gradient = (
            changes.reshape(len(changes), -1) @ (self.whitening.T @ self.whitening - np.outer(weights, weights)).ravel()
        )
        whitened = changes @ weights @ self.whitening.T
        curvature = self.prior_precision + whitened @ whitened.T / 2
        return gradient / 2 + self.prior_precision @ (self.settings - self.prior_mean), curvature

    def maximise(self) -> tuple[Floats, Floats]:
        """The posterior's mode and its curvature there, by Newton's steps from the prior's."""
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
    return np.asarray(dtrtri(factor.T)[0].T) if len(factor) else factor


def _telling(values: Floats) -> Integers:
    """Every result or, of very many, some at even steps through their ranks."""
    if len(values) <= _MOST_FITTED:
        return np.arange(len(values))
    return np.argsort(values, kind="stable").take(np.linspace(0, len(values) - 1, _MOST_FITTED).round().astype(int))


def _binned(column: Floats, dimension: Dimension) -> tuple[Integers, Floats]:
    """A code for each setting, and the setting of each code. Very many different numbers are rounded to a grid."""
    if dimension.levels:
        return column.astype(np.int32), np.arange(len(dimension.levels), dtype=float)
    if len(pd.unique(column[: 8 * _SCREEN_BINS])) <= _SCREEN_BINS:
        codes, distinct = pd.factorize(column)
        if len(distinct) <= _SCREEN_BINS:
            return np.asarray(codes, np.int32), distinct
    grid, step = np.linspace(column.min(), column.max(), _SCREEN_BINS, retstep=True)
    return ((column - grid[0]) / step + 0.5).astype(np.int32), grid
