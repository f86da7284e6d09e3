"""The true conditional effect, E[treated − control | the features as recorded].

Given the latent normals behind the features it has a closed form. A coarsened feature only says that its normal
lies in some intervals, and a folded one that it is one of up to three roots. Those are averaged over by Gibbs
sampling, which starts from the normals that were drawn and so needs no burn-in.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.progress import Progress
from chemwidgets.nudging.simulator.stages import YOUNGEST, Draft, cubic, outcome_weights

_STRAIGHT = np.array([1.0, 0.0, 0.0])
_REACH = 8.0  # standard deviations
_GRID_POINTS = 4001
_BLOCK_ROWS = 8192


def conditional_effect(draft: Draft, sweeps: int, progress: Progress) -> Floats:
    """The effect for each row of a finished draft."""
    rows = len(draft.control)
    # Each column visits every one of `sweeps` equal slices of probability once, which cancels most of the error.
    # A random shift for each person leaves the rest unbiased, and independent between people.
    random = draft.random("conditional effect")
    quantiles = random.permuted(np.tile(np.arange(sweeps) / sweeps, (len(draft.features), 1)), axis=1).T
    precision = np.linalg.inv(draft.correlation[:-2, :-2]).astype(float)
    given_latent = _LatentEffect.of(draft, precision)
    effect = np.zeros(rows)
    for start in range(0, rows, _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        latent, unknowns = draft.latent[:-2, block].copy(), _unknowns(draft, block)
        shifts = random.random(latent.shape)
        for sweep, quantile in enumerate(quantiles):
            progress((start + latent.shape[1] * sweep / sweeps) / rows, "Working out the true effects")
            for column, unknown in unknowns.items():
                variance = 1 / precision[column, column]
                mean = latent[column] - variance * (precision[column] @ latent)
                level = quantile[column] + shifts[column]
                latent[column] = unknown.quantile(level - (level >= 1), mean, np.sqrt(variance))
            effect[block] += given_latent(latent) / sweeps
    if draft.features and len(draft.edges) == len(draft.features):  # people who look alike share one effect
        return pd.Series(effect).groupby(list(draft.features.values())).transform("mean").to_numpy()
    return effect


@dataclass(frozen=True)
class _LatentEffect:
    """Given the features' normals, each outcome is a cubic of a normal. Rows are treated, then control."""

    slopes: Floats
    offsets: Floats
    variances: Floats
    coefficients: Floats

    @classmethod
    def of(cls, draft: Draft, precision: Floats) -> "_LatentEffect":
        weights = outcome_weights(draft.parameters)
        covariances = weights @ draft.correlation[-2:, :-2]
        slopes = covariances @ precision
        variances = np.diag(weights @ draft.correlation[-2:, -2:] @ weights.T - slopes @ covariances.T)
        offsets = np.array([[draft.parameters["nudge_avg"]], [0]])
        return cls(slopes, offsets, variances[:, None], draft.cubics.get("outcome", _STRAIGHT))

    def __call__(self, latent: Floats) -> Floats:
        mean = self.slopes @ latent + self.offsets
        _, square, cube = self.coefficients
        expected = cubic(self.coefficients, mean) + self.variances * (square + 3 * cube * mean)
        return np.asarray(expected[0] - expected[1])


@dataclass(frozen=True)
class _Intervals:
    """A normal known to lie in one of some intervals: a row for each branch of the cubic, a column a person."""

    low: Floats
    high: Floats

    def quantile(self, level: Floats, mean: Floats, sd: float) -> Floats:
        from scipy.special import ndtr, ndtri

        below = ndtr((self.low - mean) / sd)
        chosen, left = _choose(ndtr((self.high - mean) / sd) - below, level)
        value = mean + sd * ndtri(np.minimum(below.take(chosen) + left, 1))
        return np.asarray(np.clip(value, self.low.take(chosen), self.high.take(chosen)))


@dataclass(frozen=True)
class _Roots:
    """A normal known to be one of a cubic's roots. `weights` is 1/|slope| there, or 0 on a branch with no root."""

    roots: Floats
    weights: Floats

    def quantile(self, level: Floats, mean: Floats, sd: float) -> Floats:
        exponent = np.minimum(0.5 * ((self.roots - mean) / sd) ** 2, 300)
        return self.roots.take(_choose(self.weights * np.exp(-exponent), level)[0])


def _choose(masses: Floats, level: Floats) -> tuple[Integers, Floats]:
    """The flat index of the branch in which each person's quantile falls, and the mass from its start to there."""
    people = masses.shape[1]
    chosen, left = np.arange(people), level * masses.sum(axis=0)
    passing = np.ones(people, bool)
    for mass in masses[:-1]:
        passing &= left > mass
        chosen += people * passing
        left -= mass * passing
    return chosen, left


def _unknowns(draft: Draft, block: slice) -> dict[int, _Intervals | _Roots]:
    """What is known of each normal that its recorded feature does not give away."""
    unknowns: dict[int, _Intervals | _Roots] = {}
    for column, (name, recorded) in enumerate(draft.features.items()):
        coefficients, values = draft.cubics.get(name, _STRAIGHT), recorded[block]
        branches = _branches(coefficients)
        if name in draft.edges:
            level = values.astype(int) - (YOUNGEST if name == "age" else 0)
            edges = np.array([np.interp(draft.edges[name], y, x) for y, x in branches])
            ends = edges[:, level], edges[:, level + 1]
            unknowns[column] = _Intervals(np.minimum(*ends), np.maximum(*ends))
        elif len(branches) > 1:
            roots = np.array([np.interp(values, y, x) for y, x in branches])
            reached = np.array([(values >= y[0] - 1e-12) & (values <= y[-1] + 1e-12) for y, _ in branches])
            slopes = np.abs(coefficients[0] + roots * (2 * coefficients[1] + 3 * coefficients[2] * roots))
            unknowns[column] = _Roots(roots, reached / np.maximum(slopes, 1e-9))
    return unknowns


def _branches(coefficients: Floats) -> list[tuple[Floats, Floats]]:
    """The cubic's monotonic pieces, each as ascending values and the x that gives them."""
    turns = np.roots((coefficients * [1, 2, 3])[::-1])
    ends = [-_REACH, *sorted(turn.real for turn in turns if not turn.imag and abs(turn) < _REACH), _REACH]
    grids = [np.linspace(start, stop, _GRID_POINTS) for start, stop in pairwise(ends)]
    pieces = [(cubic(coefficients, x), x) for x in grids]
    return [(y, x) if y[0] < y[-1] else (y[::-1], x[::-1]) for y, x in pieces]
