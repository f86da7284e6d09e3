"""Growing extremely randomised trees, a few in each worker."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.forests import Forest
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.progress import Progress

_TREES_IN_TASK = 2
_FEWEST_ROWS_FOR_WORKERS = 100_000  # summed over the trees


def grow_forest(
    features: Floats,
    targets: Any,
    *,
    trees: int,
    depth: int,
    seed: Sequence[int],
    n_jobs: int | None,
    progress: Progress,
    message: str,
) -> Forest:
    """A classifier for whole-number targets, whose values are the votes for each class; else a regressor."""
    sizes = [min(_TREES_IN_TASK, trees - first) for first in range(0, trees, _TREES_IN_TASK)]
    tasks = list(zip(sizes, np.random.SeedSequence(seed).generate_state(len(sizes)), strict=True))
    small = len(features) * trees < _FEWEST_ROWS_FOR_WORKERS
    work = partial(_grow_some, np.asfortranarray(features), targets, depth)  # a split reads one column
    grown = parallel_map(work, tasks, n_jobs=n_jobs, small=small, progress=progress, message=message)
    return Forest.of_trees([tree for some in grown for tree in some])


def _grow_some(features: Floats, targets: Any, depth: int, task: tuple[int, int]) -> list[Any]:
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    kind = ExtraTreesClassifier if targets.dtype.kind == "i" else ExtraTreesRegressor
    model = kind(task[0], max_depth=depth, random_state=int(task[1]), n_jobs=1).fit(features, targets)
    return [estimator.tree_ for estimator in model.estimators_]
