"""Extremely randomised trees as plain arrays, so that loading a model never runs code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.progress import Progress
from chemwidgets.tga.physics.kinetics import Floats

_TREES_IN_TASK = 2
_FEWEST_ROWS_FOR_WORKERS = 100_000  # summed over the trees
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees in one list. A leaf is its own child."""

    roots: Any
    children: Any  # where a row goes if its feature is at most, or above, the threshold
    feature: Any
    threshold: Floats
    value: Floats

    @classmethod
    def grow(
        cls,
        features: Floats,
        targets: Any,
        *,
        trees: int,
        depth: int,
        seed: Sequence[int],
        n_jobs: int | None,
        progress: Progress,
        message: str,
    ) -> Self:
        """A classifier for whole-number targets, whose values are the votes for each class; else a regressor."""
        sizes = [min(_TREES_IN_TASK, trees - first) for first in range(0, trees, _TREES_IN_TASK)]
        tasks = list(zip(sizes, np.random.SeedSequence(seed).generate_state(len(sizes)), strict=True))
        small = len(features) * trees < _FEWEST_ROWS_FOR_WORKERS
        work = partial(_grow_some, np.asfortranarray(features), targets, depth)  # a split reads one column
        grown = parallel_map(work, tasks, n_jobs=n_jobs, small=small, progress=progress, message=message)
        return cls.of_trees([tree for some in grown for tree in some])

    @classmethod
    def of_trees(cls, trees: Sequence[Any]) -> Self:
        """From the `tree_` of each of scikit-learn's estimators."""
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = []
        for root, tree in zip(roots, trees, strict=True):
            both = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(both < 0, np.arange(len(both))[:, None], both))
        return cls(
            roots,
            np.concatenate(children).astype(np.int32),
            np.concatenate([np.maximum(tree.feature, 0) for tree in trees]).astype(np.int16),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate([tree.value.reshape(tree.node_count, -1) for tree in trees]).astype(np.float32),
        )

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Any], inputs: int, outputs: int) -> Self:
        """From saved arrays. A `ValueError` is raised unless they are trees that every row can pass through."""
        forest = cls(**arrays)
        count = len(forest.threshold)
        shapes = {"children": (count, 2), "feature": (count,), "threshold": (count,), "value": (count, outputs)}
        sound = (
            all(arrays[name].shape == shape for name, shape in shapes.items())
            and all(arrays[name].dtype.kind == "i" for name in ("roots", "children", "feature"))
            and all(arrays[name].dtype.kind == "f" for name in ("threshold", "value"))
            and forest.roots.ndim == 1
            and 0 <= forest.roots.min() <= forest.roots.max() < count
            and 0 <= forest.feature.min() <= forest.feature.max() < inputs
            and (forest.children >= np.arange(count)[:, None]).all()
            and forest.children.max() < count
        )
        if not sound:
            raise ValueError("its arrays do not form trees")
        return forest

    def predict(self, features: Floats) -> Floats:
        """The mean over the trees of the leaf that each row reaches."""
        blocks = range(0, len(features), _ROWS_AT_ONCE)
        return np.concatenate([self._mean_leaf(features[first : first + _ROWS_AT_ONCE]) for first in blocks])

    def _mean_leaf(self, features: Floats) -> Any:
        rows, nodes = np.arange(len(features))[:, None], np.tile(self.roots, (len(features), 1))
        while True:
            above = features[rows, self.feature[nodes]] > self.threshold[nodes]
            before, nodes = nodes, self.children[nodes, above.astype(int)]
            if (nodes == before).all():
                return self.value[nodes].mean(axis=1, dtype=float)


def _grow_some(features: Floats, targets: Any, depth: int, task: tuple[int, int]) -> list[Any]:
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    kind = ExtraTreesClassifier if targets.dtype.kind == "i" else ExtraTreesRegressor
    model = kind(task[0], max_depth=depth, random_state=int(task[1]), n_jobs=1).fit(features, targets)
    return [estimator.tree_ for estimator in model.estimators_]
