"""Which points to simulate: a spread-out start, then those that cut the error over the whole grid most."""

import numpy as np
from scipy.linalg import blas

from chemwidgets.adsorption.models.gaussian_process import squared_distances
from chemwidgets.adsorption.models.surrogate import Surrogate
from chemwidgets.adsorption.points import Posterior
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.progress import Progress

STARTING_POINTS = 6
_DESIGNS_TRIED = 30
_REFERENCE_POINTS = 220
_MOST_UNCERTAIN = 40


def ranks(points: Floats) -> Floats:
    """Each condition as its place among the grid's values, from 0 to 1, so that any spacing is treated alike."""
    places = [np.unique(column, return_inverse=True)[1] for column in points.T]
    return np.column_stack([place / max(place.max(), 1) for place in places])


def spread_out(positions: Floats, free: Integers, taken: Integers, count: int, seed: int) -> list[int]:
    """A Latin hypercube that reaches both ends of each range, and after it whatever is furthest from the rest."""
    rng, varies = np.random.default_rng(seed), positions.any(axis=0)
    steps = np.tile(np.linspace(0, 1, STARTING_POINTS)[:, None], (_DESIGNS_TRIED, 1, positions.shape[1]))
    design = max(
        rng.permuted(steps, axis=1) * varies,
        key=lambda each: np.sort(squared_distances(each, each), axis=1)[:, 1].min().round(9),
    )
    chosen: list[int] = []
    clearance = np.full(len(free), np.inf)
    for row in taken:
        clearance = np.minimum(clearance, squared_distances(positions[free], positions[[row]])[:, 0])
    for place in range(len(taken), len(taken) + count):
        merit = -squared_distances(positions[free], design[[place]])[:, 0] if place < len(design) else clearance
        chosen.append(free[np.argmax(np.where(np.isin(free, chosen), -np.inf, merit))])
        clearance = np.minimum(clearance, squared_distances(positions[free], positions[chosen[-1:]])[:, 0])
    return chosen


def most_informative(
    model: Surrogate,
    grid: Floats,
    posterior: Posterior,
    free: Integers,
    pending: Integers,
    count: int,
    rng: np.random.Generator,
    progress: Progress,
) -> list[int]:
    """One at a time, the free point whose result would most cut the expected relative error of the grid.

    A result's effect on the variance does not depend on its value, so each pending or chosen point is allowed for
    before the next is chosen, and a batch spreads out. Reference points stand for the grid, drawn in proportion to
    their uncertainty, which keeps the cost the same on any grid.
    """
    uncertainty = (posterior.relevance * posterior.spread).sum(axis=1) + 1e-12
    references, weights = _draw(uncertainty, _REFERENCE_POINTS, rng)
    most_uncertain = free[np.argsort(-uncertainty[free], kind="stable")[:_MOST_UNCERTAIN]]
    anywhere = rng.choice(free, min(2 * count, len(free)), replace=False)
    pool = np.unique(np.concatenate([references, most_uncertain, anywhere, pending]))
    weight = np.zeros(len(pool))
    weight[np.searchsorted(pool, references)] = weights

    covariance = np.ascontiguousarray(model.covariance(grid[pool]))  # of every species at every point of the pool
    noise = np.expm1(np.minimum(posterior.scatter[pool].T.ravel() ** 2, 50))
    stake = (weight * posterior.relevance[pool].T).ravel()
    available, chosen = np.isin(pool, free), list[int]()

    def allow_for(place: int) -> None:
        available[place] = False
        progress(len(chosen) / count, "Choosing points")
        for row in range(place, len(noise), len(pool)):
            effect = covariance[row] / np.sqrt(max(covariance[row, row], 0) + noise[row])
            blas.dger(-1.0, effect, effect, a=covariance.T, overwrite_a=True)

    for place in np.searchsorted(pool, pending):
        allow_for(place)
    for _ in range(count):
        if chosen:
            allow_for(int(np.searchsorted(pool, chosen[-1])))
        variance = np.maximum(covariance.diagonal(), 0) + noise
        # Error goes as the root of variance, so a cut in variance is worth its size over that root.
        gain = ((stake / np.sqrt(variance)) @ covariance**2 / variance).reshape(-1, len(pool)).sum(axis=0)
        chosen.append(int(pool[np.argmax(np.where(available, gain, -1))]))
    return chosen


def _draw(importance: Floats, count: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """A systematic sample in proportion to importance, with the weights that make its sums unbiased."""
    if len(importance) <= count:
        return np.arange(len(importance)), np.ones(len(importance))
    order = rng.permutation(len(importance))
    running = np.cumsum(importance[order])
    marks = (np.arange(count) + 0.5) / count * running[-1]
    rows, repeats = np.unique(order[np.searchsorted(running, marks)], return_counts=True)
    return rows, repeats / importance[rows]
