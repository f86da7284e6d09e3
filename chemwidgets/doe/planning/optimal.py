"""D- and I-optimal designs, by exchanging one run at a time for the best candidate."""

from collections.abc import Sequence
from itertools import combinations, product
from math import prod
from typing import Literal

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.doe.space.regions import Region, dialled
from chemwidgets.doe.space.terms import Basis

Criterion = Literal["D", "I"]

_MOST_CANDIDATES = 7000
_MOMENT_SAMPLES = 20_000
_EFFORT = 1.5e8  # runs x candidates x coefficients, summed over the random starts
_MOST_EXCHANGE = 1e8  # the same for one start, past which runs only move one factor at a time
_REPEATS = 4  # a best that so many more starts reach is taken as the best there is
_LEAST_GAIN = 1e-7
_MOST_WALKS, _MOVES_A_TURN, _LEAST_WALK_GAIN = 10, 3, 2e-3
_RIDGE = 1e-6  # lets a search start from runs that cannot yet fit the model


def optimal_points(
    basis: Basis,
    region: Region,
    n_runs: int,
    criterion: Criterion,
    rng: np.random.Generator,
    *,
    made: Floats,
    blocks: Floats | None = None,
    starts: Sequence[Floats] = (),
    progress: Progress = silent,
) -> Floats:
    """The `n_runs` points that best add to the runs already `made`. A point may be repeated.

    D shrinks the coefficients' joint uncertainty; I, the mean variance of prediction over the region.
    `blocks` gives each new run's block, and `starts` are designs worth trying beside random ones.
    """
    levels = _levels(basis, region)
    candidates = _candidates(region, levels, rng)
    moments = None
    if criterion == "I":
        spreads = map(basis.matrix, np.split(region.sample(_MOMENT_SAMPLES, rng), 10))
        moments = np.sum([spread.T @ spread for spread in spreads], axis=0) / _MOMENT_SAMPLES
    search = _Search(basis, basis.matrix(made), moments, blocks)
    sampled = prod(map(len, levels)) > _MOST_CANDIDATES
    large = n_runs * len(candidates) * len(basis.columns) > _MOST_EXCHANGE
    if sampled and large and not region.space.components:
        walked = search.walk(candidates[rng.integers(len(candidates), size=n_runs)], region, levels, progress)
        return max([walked, *starts], key=search.score)
    n_starts = int(np.clip(_EFFORT / (n_runs * max(len(candidates), 2000) * len(basis.columns)), 2, 60))
    best, best_score, repeats = candidates[:0], -np.inf, 0
    for attempt in range(len(starts) + n_starts):
        start = starts[attempt] if attempt < len(starts) else candidates[rng.integers(len(candidates), size=n_runs)]
        share = stage(progress, attempt / (len(starts) + n_starts), (attempt + 1) / (len(starts) + n_starts))
        points = search.improve(start, candidates, share)
        score = search.score(points)
        repeats += abs(score - best_score) <= _LEAST_GAIN
        if score > best_score + _LEAST_GAIN:
            best, best_score, repeats = points, score, 0
        if repeats == _REPEATS or (region.is_box and search.is_orthogonal(best)):
            break
    while sampled:  # the candidates were only a sample, so look nearby too
        progress(1.0, "Refining the best runs")
        best = search.improve(best, _neighbours(best, region, levels), stage(progress, 1, 1))
        best_score, before = search.score(best), best_score
        if best_score - before < 1e-3:
            break
    return best


def _levels(basis: Basis, region: Region) -> list[Floats]:
    """As many levels of each factor as its highest power needs."""
    levels = []
    for index, (low, high) in enumerate(zip(region.low, region.high, strict=True)):
        count = max([1, *(term.count(index) for term in basis.terms)]) + 1
        if basis.space.factors[index].levels:
            count = int(high - low) + 1
        levels.append(np.linspace(low, high, count))
    return levels


def _candidates(region: Region, levels: list[Floats], rng: np.random.Generator) -> Floats:
    if prod(map(len, levels)) <= _MOST_CANDIDATES:
        points = np.array(list(product(*levels)))
    else:
        points = np.column_stack([rng.choice(values, _MOST_CANDIDATES) for values in levels])
    if not region.is_box:
        corners = region.corners(rng)
        some = rng.permutation(corners)[:80]
        between = [
            some[list(group)].mean(axis=0)
            for size, count in ((2, 80), (3, 14))
            for group in combinations(range(min(len(some), count)), size)
        ]
        shape = np.vstack([corners, *between, corners.mean(axis=0), (some + corners.mean(axis=0)) / 2])
        combos = prod(len(levels[index]) for index in region.space.of_kind("qualitative"))
        points = np.vstack([points, region.with_levels(np.tile(shape, (min(4 * combos - 3, 20), 1)), rng)])
    points = points[region.contains(points)]
    # Rounding to the bench's steps can push a point on a constraint over it; a nudge inwards first brings it back.
    rounded = dialled(points, region.space)
    for pull in (0.01, 0.03, 0.1):
        lost = np.ix_(np.flatnonzero(~region.contains(rounded)), np.array(region.free, dtype=np.intp))
        rounded[lost] = points[lost] + pull * (region.centre[region.free] - points[lost])
        rounded = dialled(rounded, region.space)
    points = np.unique(rounded[region.contains(rounded)].round(10), axis=0)
    if not len(points):
        raise InputError("No setting that the factors' steps allow meets every constraint. Use finer steps.")
    return rng.permutation(points)[:_MOST_CANDIDATES]


def _neighbours(points: Floats, region: Region, levels: list[Floats]) -> Floats:
    moved = [points]
    for index in region.space.of_kind("numeric", "qualitative"):
        for value in levels[index]:
            moved.append(points.copy())
            moved[-1][:, index] = value
    nearby = dialled(np.vstack(moved), region.space)
    nearby[:, region.space.of_kind("block")] = region.low[region.space.of_kind("block")]
    return np.unique(nearby[region.contains(nearby)], axis=0)


def _growth(variance: Floats, own_variance: Floats, shared: Floats) -> Floats:
    """By what factor an exchange multiplies the determinant."""
    return (1 + variance) * (1 - own_variance) + shared**2


def _drop(
    variance: Floats, own_variance: Floats, shared: Floats, reach: Floats, own_reach: Floats, cross: Floats
) -> Floats:
    """1, and how far an exchange lowers the mean variance of prediction."""
    growth = _growth(variance, own_variance, shared)
    drop = (1 - own_variance) * reach + 2 * shared * cross - (1 + variance) * own_reach
    return 1 + np.where(growth > 1e-6, drop / np.maximum(growth, 1e-6), -1)


class _Search:
    def __init__(self, basis: Basis, made: Floats, moments: Floats | None, blocks: Floats | None) -> None:
        self._basis = basis
        self._prior = made.T @ made + _RIDGE * np.eye(made.shape[1])
        self._moments = moments
        self._blocks = blocks

    def _information(self, points: Floats) -> Floats:
        matrix = self._basis.matrix(points)
        return self._prior + matrix.T @ matrix

    def score(self, points: Floats) -> float:
        """Higher is better, on a log scale."""
        information = self._information(points)
        if self._moments is None:
            return float(np.linalg.slogdet(information)[1] / len(information))
        return -float(np.log(np.trace(np.linalg.solve(information, self._moments))))

    def is_orthogonal(self, points: Floats) -> bool:
        """Then, with every column at ±1, no design is better."""
        information = self._information(points)
        return bool(np.allclose(information, information[0, 0] * np.eye(len(information)), atol=1e-4))

    def improve(self, start: Floats, candidates: Floats, progress: Progress = silent) -> Floats:
        points = start.copy()
        if self._blocks is not None:
            points[:, -1] = self._blocks
        for _ in range(100):
            before = self.score(points)
            for block in [None] if self._blocks is None else np.unique(self._blocks):
                if block is None:
                    self._sweep(points, np.arange(len(points)), candidates, progress)
                else:
                    in_block = np.column_stack([candidates[:, :-1], np.full(len(candidates), block)])
                    self._sweep(points, np.flatnonzero(self._blocks == block), in_block, progress)
            if self.score(points) - before < 1e-5:
                break
        return points

    def walk(self, start: Floats, region: Region, levels: list[Floats], progress: Progress) -> Floats:
        """Coordinate exchange: each run in turn makes its best change of one factor, for as long as that gains."""
        points, space = start.copy(), region.space
        if self._blocks is not None:
            points[:, -1] = self._blocks
        steps = [(index, value) for index in space.of_kind("numeric", "qualitative") for value in levels[index]]
        moved = np.arange(len(steps)), [index for index, _ in steps]
        values = np.tile(region.low, (len(steps), 1))
        values[moved] = [value for _, value in steps]
        values = dialled(values, space)[moved]
        for sweep in range(_MOST_WALKS):
            before, inverse = self.score(points), np.linalg.inv(self._information(points))
            for run in range(len(points)):
                progress((sweep + run / len(points)) / _MOST_WALKS, "Searching for the best runs")
                for _ in range(_MOVES_A_TURN):
                    options = np.tile(points[run], (len(steps), 1))
                    options[moved] = values
                    options = options[(values != points[run, moved[1]]) & region.meets_constraints(options)]
                    rows = self._basis.matrix(np.vstack([options, points[run]]))
                    weights = rows @ inverse
                    gains = self._gains(rows, weights)
                    if not gains.max(initial=0) > 1 + _LEAST_GAIN:
                        break
                    pair = [int(gains.argmax()), -1]
                    points[run] = options[pair[0]]
                    inverse -= weights[pair].T @ np.linalg.solve(
                        np.diag([1, -1]) + weights[pair] @ rows[pair].T, weights[pair]
                    )
            if self.score(points) - before < _LEAST_WALK_GAIN:
                break
        return points

    def _gains(self, rows: Floats, weights: Floats) -> Floats:
        """Of putting each row in place of the last. `weights` are the rows times the inverse of the information."""
        variance, shared = np.einsum("ij,ij->i", weights, rows), rows[:-1] @ weights[-1]
        if self._moments is None:
            return _growth(variance[:-1], variance[-1], shared)
        pulled = weights @ self._moments
        reach = np.einsum("ij,ij->i", pulled, weights)
        return _drop(variance[:-1], variance[-1], shared, reach[:-1], reach[-1], weights[:-1] @ pulled[-1])

    def _sweep(self, points: Floats, runs: np.ndarray, candidates: Floats, progress: Progress) -> None:
        """Offer each run its best exchange. Every candidate's variance is kept up to date by rank-one updates."""
        options, design, moments = self._basis.matrix(candidates), self._basis.matrix(points), self._moments
        inverse = np.linalg.inv(self._information(points))
        weights = options @ inverse
        variance = np.einsum("ij,ij->i", weights, options)
        reach = variance if moments is None else np.einsum("ij,ij->i", weights @ moments, weights)
        for run in runs:
            progress(0.0, "Searching for the best runs")
            own = inverse @ design[run]
            shared, own_variance = options @ own, own @ design[run]
            if moments is None:
                gains = _growth(variance, own_variance, shared)
            else:
                cross = options @ (inverse @ (moments @ own))
                gains = _drop(variance, own_variance, shared, reach, own @ moments @ own, cross)
            pick = int(gains.argmax())
            if gains[pick] <= 1 + _LEAST_GAIN:
                continue
            for row, sign in ((options[pick], 1), (design[run], -1)):
                pulled = inverse @ row
                overlap, scale = options @ pulled, sign / (1 + sign * (pulled @ row))
                if moments is not None:
                    cross = options @ (inverse @ (moments @ pulled))
                    reach = reach - 2 * scale * overlap * cross + (scale * overlap) ** 2 * (pulled @ moments @ pulled)
                variance = variance - scale * overlap**2
                inverse = inverse - scale * np.outer(pulled, pulled)
            points[run], design[run] = candidates[pick], options[pick]
