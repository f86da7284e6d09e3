"""A Gaussian process's algebra, given its kernels: their variances, the rows' weights and held-out predictions.

Bounds, and yes or no as a bound on a hidden score, are handled by expectation propagation: each is replaced by the
noisy value that has the same effect on the mean and the variance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.threads import one_thread
from chemwidgets.molecules.learners.bounds import truncated
from chemwidgets.molecules.learners.linear_algebra import Cholesky, in_threads

_FIRST_VARIANCE, _FIRST_NOISE = 0.03, 0.1  # of the standardised target
_PRIOR_SPREAD, _LONGEST_STEP = 3.0, 1.5  # of a variance's logarithm
_JITTERS = (1e-4, 1e-3, 1e-2)  # of the diagonal. The first is nearly always above the rounding of single precision.
_DAMPING, _LEAST_LOST, _SWEEPS = 0.7, 0.01, 5
_OWN_SCATTER = 0.7  # the share of a series' unexplained variance that is added to its noise
_BLOCK_ROWS, _ENOUGH_HELD_OUT = 400, 4_000


@dataclass(frozen=True, eq=False)
class Observations:
    """Each row's `value` or bound, and what stands in for it: a `target`, with an `extra` variance if it is a bound.

    `series` number the rows of each molecule under its various conditions. One that scatters has `extra` variance too.
    """

    values: Floats
    sides: Integers
    targets: Floats
    extra: Floats
    series: Integers | None = None

    @classmethod
    def of(cls, values: Floats, sides: Integers, series: Integers | None = None) -> "Observations":
        return cls(values, sides, values + 0.5 * sides, 0.3 * np.abs(sides), series)

    @property
    def sweeps(self) -> int:
        """How many fits it takes for the stand-ins to settle."""
        return _SWEEPS if self.sides.any() else 1 if self.series is None else 2

    def __getitem__(self, rows: slice) -> "Observations":
        series = None if self.series is None else self.series[rows]
        return Observations(self.values[rows], self.sides[rows], self.targets[rows], self.extra[rows], series)

    def updated(self, weights: Floats, precisions: Floats, noise: float) -> "Observations":
        """One sweep, from what all the other rows say of each one."""
        at = np.flatnonzero(self.sides)
        means = self.targets[at] - weights[at] / precisions[at]
        variances = np.maximum(1 / precisions[at] - self.extra[at], noise)
        moved, lost = truncated(means, variances, self.values[at], self.sides[at])
        lost = np.clip(lost, _LEAST_LOST, 1 - _LEAST_LOST)
        new, old = _DAMPING * lost / (variances * (1 - lost)), (1 - _DAMPING) / self.extra[at]
        targets, extra = self.targets.copy(), self.extra.copy()
        targets[at] = (new * (means + (moved - means) / lost) + old * targets[at]) / (new + old)
        extra[at] = 1 / (new + old)
        if self.series is not None:
            exact = self.sides == 0
            extra[exact] = _OWN_SCATTER * _scatter((weights / precisions)[exact], self.series[exact])
        return replace(self, targets=targets, extra=extra)


def _scatter(misses: Floats, series: Integers) -> Floats:
    """For each row, the variance of its series' misses. The typical series counts as one more degree of freedom."""
    _, series, counts = np.unique(series, return_inverse=True, return_counts=True)
    if not (repeated := counts > 1).any():
        return np.zeros(len(misses))
    squares = np.bincount(series, (misses - (np.bincount(series, misses) / counts)[series]) ** 2)
    typical = np.median(squares[repeated] / (counts[repeated] - 1))
    return np.asarray((squares + typical) / counts)[series]


@dataclass(frozen=True, eq=False)
class Tuned:
    """`filled` are the values, with each bound replaced by what is expected past it.

    `left_out` is what all the other rows predict for each.
    """

    variances: Floats
    noise: float
    weights: Floats
    filled: Floats
    left_out: Floats


def _inverse(covariance: Floats) -> Floats:
    from scipy.linalg import lapack

    for jitter in _JITTERS:
        padded = covariance.copy()
        padded.flat[:: len(padded) + 1] *= 1 + jitter
        factor, failed = lapack.spotrf(padded.T, lower=True, overwrite_a=True)
        if not failed:
            break
    half = lapack.spotri(factor, lower=True, overwrite_c=True)[0]
    inverse: Floats = half + half.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse


@one_thread()
def tune(kernels: Floats, seen: Observations, steps: int, progress: Progress = silent) -> Tuned:
    """The variances of a stack of kernels, and of the noise, that make the observations likeliest.

    These are Newton steps on their logarithms, with the average information for the curvature, and a weak prior.
    """
    variances = np.r_[np.full(len(kernels), _FIRST_VARIANCE), _FIRST_NOISE]
    prior, flat = np.log(variances), kernels.reshape(len(kernels), -1)
    steps *= 2 if seen.sweeps > 1 else 1
    for step in range(steps + 1):
        progress(step / (steps + 1), "Weighing the kernels")
        covariance = (variances[:-1].astype(np.float32) @ flat + 1).reshape(kernels.shape[1:])
        covariance.flat[:: len(covariance) + 1] += variances[-1] + seen.extra
        inverse = _inverse(covariance)
        weights = inverse @ seen.targets.astype(np.float32)
        if step == steps:
            break
        effects = np.vstack([kernels @ weights, weights]) * variances[:, None].astype(np.float32)
        expected = np.r_[flat @ inverse.ravel(), inverse.trace()] * variances
        slopes = (effects @ weights - expected) / 2 - (np.log(variances) - prior) / _PRIOR_SPREAD**2
        curvature = effects @ inverse @ effects.T / 2 + np.diag(np.abs(slopes) / 2 + 1 / _PRIOR_SPREAD**2)
        seen = seen.updated(weights, inverse.diagonal(), variances[-1])
        variances = variances * np.exp(np.clip(np.linalg.solve(curvature, slopes), -_LONGEST_STEP, _LONGEST_STEP))
    filled, left_out = seen.targets - seen.extra * weights, seen.targets - weights / inverse.diagonal()
    return Tuned(variances[:-1], float(variances[-1]), weights, filled, left_out)


def blocks_of(groups: Integers) -> list[slice]:
    """Runs of rows that split no group. Each group's rows must be together."""
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    edges = firsts[np.diff(firsts // _BLOCK_ROWS, prepend=-1) > 0]
    return [slice(*pair) for pair in pairwise([*edges.tolist(), len(groups)])]


def factorise(
    strips_of: Callable[[Progress], list[Floats]], blocks: Sequence[slice], noise: Floats, progress: Progress = silent
) -> Cholesky:
    """The factor of a kernel, given as `Cholesky` takes it, with each row's `noise` added."""

    def attempt(jitter: float) -> Cholesky:
        strips = strips_of(stage(progress, 0, 0.5))
        for strip, block in zip(strips, blocks, strict=True):
            corner = strip[:, block]
            np.fill_diagonal(corner, corner.diagonal() * (1 + jitter) + noise[block])
        return Cholesky(strips, blocks, stage(progress, 0.5, 1))

    for jitter in _JITTERS[:-1]:
        try:
            return attempt(jitter)
        except np.linalg.LinAlgError:
            continue
    return attempt(_JITTERS[-1])


def condition_on(
    strips_of: Callable[[Progress], list[Floats]],
    seen: Observations,
    groups: Integers,
    noise: float,
    progress: Progress = silent,
) -> tuple[Floats, Floats, Floats]:
    """Each row's weight, its noise, and its prediction with its whole group left out.

    Of many exact rows, only the last few thousand are left out in turn; the others get NaN.
    """
    blocks, sweeps = blocks_of(groups), seen.sweeps
    wanted = [at for at, block in enumerate(blocks) if sweeps > 1 or block.stop > len(groups) - _ENOUGH_HELD_OUT]
    kept = strips_of(stage(progress, 0, 0)) if sweeps > 1 else []
    for sweep in range(sweeps):
        part = stage(progress, sweep / sweeps, (sweep + 1) / sweeps)
        fresh = (lambda _: [strip.copy() for strip in kept]) if kept else strips_of
        factor = factorise(fresh, blocks, noise + seen.extra, stage(part, 0, 0.85))
        weights = factor.solve(seen.targets)
        precisions = in_threads(factor.precision, wanted, stage(part, 0.85, 1), "Leaving out each molecule")
        if sweep < sweeps - 1:
            seen = seen.updated(weights, np.concatenate([each.diagonal() for each in precisions]), noise)
    left_out = np.full(len(groups), np.nan)
    for at, precision in zip(wanted, precisions, strict=True):
        block = blocks[at]
        within_groups = precision * (groups[block, None] == groups[block])
        left_out[block] = seen.targets[block] - np.linalg.solve(within_groups, weights[block])
    return weights, noise + seen.extra, left_out
