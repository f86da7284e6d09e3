"""scikit-learn's forests as plain arrays, which can be saved and checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from chemwidgets.common.arrays import Floats, Integers

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees in one list. A leaf is its own child."""

    roots: Integers
    children: Integers  # where a row goes if its feature is at most, or above, the threshold
    feature: Integers
    threshold: Floats
    value: Floats  # a row for each node, and a column for each output or class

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

    def checked(self, inputs: int, outputs: int) -> Self:
        """For arrays from a file: raise `ValueError` unless they are trees that every row can pass through."""
        count = len(self.threshold)
        shapes = [array.shape for array in (self.children, self.feature, self.threshold, self.value)]
        sound = (
            shapes == [(count, 2), (count,), (count,), (count, outputs)]
            and all(array.dtype.kind == "i" for array in (self.roots, self.children, self.feature))
            and all(array.dtype.kind == "f" for array in (self.threshold, self.value))
            and self.roots.ndim == 1
            and 0 <= self.roots.min() <= self.roots.max() < count
            and 0 <= self.feature.min() <= self.feature.max() < inputs
            and (self.children >= np.arange(count)[:, None]).all()
            and self.children.max() < count
        )
        if not sound:
            raise ValueError("its arrays do not form trees")
        return self

    def predict(self, features: Floats) -> Floats:
        """The mean over the trees of the leaf that each row reaches."""
        blocks = range(0, len(features) or 1, _ROWS_AT_ONCE)
        return np.concatenate([self._mean_leaf(features[first : first + _ROWS_AT_ONCE]) for first in blocks])

    def _mean_leaf(self, features: Floats) -> Any:
        rows, nodes = np.arange(len(features))[:, None], np.tile(self.roots, (len(features), 1))
        while True:
            above = features[rows, self.feature[nodes]] > self.threshold[nodes]
            before, nodes = nodes, self.children[nodes, above.astype(int)]
            if (nodes == before).all():
                return self.value[nodes].mean(axis=1, dtype=float)
