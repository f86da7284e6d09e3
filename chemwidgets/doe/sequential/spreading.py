"""The batch for when no result yet tells better from worse."""

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.progress import Progress
from chemwidgets.doe.sequential.gaussian_process import Process
from chemwidgets.doe.sequential.problem.pools import Ranges
from chemwidgets.doe.sequential.problem.search import Search

_WEIGHT_OF_TEACHING = 1 / 3
_MOST_TAUGHT = 300


def spread_batch(
    search: Search, process: Process, points: Floats, waiting: Floats, n: int, progress: Progress
) -> Integers:
    """Positions among the `points`, which are a random sample of the untried runs.

    A run is scored by its own variance, which favours the corners, and by how much it would teach of the other runs,
    which favours those that have many like them. Either alone wastes runs on some tables.
    """
    posterior, taught = process.at(np.vstack([points, waiting])), np.arange(min(len(points), _MOST_TAUGHT))
    belief, covariance = posterior.belief(isinstance(search.pool, Ranges)), posterior.covariance(taught)
    believed, chosen = list(range(len(points), len(points) + len(waiting))), list[int]()
    for step in range(min(n, len(points))):
        progress(step / n, "Spreading the runs")
        for explained in map(belief.believe, believed):
            covariance -= np.outer(explained[taught], explained)
        teaching = np.einsum("ij,ij->j", covariance, covariance) / (belief.variance + process.noise)
        scores = (belief.variance ** (1 - _WEIGHT_OF_TEACHING) * teaching**_WEIGHT_OF_TEACHING)[: len(points)]
        believed = [int(np.where(_with_most_new_levels(search, points, chosen), scores, -1).argmax())]
        chosen += believed
    return np.array(chosen)


def _with_most_new_levels(search: Search, points: Floats, chosen: list[int]) -> Mask:
    """Variance alone would go back to an unusual ligand while others have never been tried."""
    used = np.vstack([search.points, points[chosen]])
    counts = np.zeros(len(points))
    for index, dimension in enumerate(search.dimensions):
        counts += bool(dimension.levels) & ~np.isin(points[:, index], used[:, index])
    counts[chosen] = -1
    return np.asarray(counts == counts.max())
