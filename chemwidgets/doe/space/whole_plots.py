"""Runs that share a whole plot, and with it an error of their own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.doe.space.run_points import Layout


@dataclass(frozen=True, eq=False)
class WholePlots:
    """`codes` numbers each run's whole plot from 0, with none unused. `name` is their column."""

    name: str
    codes: Integers

    @classmethod
    def of(cls, name: str, labels: Floats | Integers) -> "WholePlots":
        return cls(name, np.unique_inverse(labels).inverse_indices)

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.codes)

    @cached_property
    def _order(self) -> Integers:
        return np.argsort(self.codes, kind="stable")

    @cached_property
    def _starts(self) -> Integers:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def sums(self, values: Floats) -> Floats:
        """A row for each whole plot, from a row for each run."""
        return np.add.reduceat(values[self._order], self._starts)

    def by_size(self) -> list[Integers]:
        """For each size, the runs of the whole plots that have it, as a row each."""
        return [self._order[self._starts[self.sizes == size, None] + np.arange(size)] for size in np.unique(self.sizes)]

    def scaled(self, values: Floats, ratio: float, power: float) -> Floats:
        """(I + ratio·ZZᵀ)^power times a row for each run. With power −½, errors become independent."""
        gains = ((1 + ratio * self.sizes) ** power - 1) / self.sizes
        return np.asarray(values + (gains * self.sums(values).T).T[self.codes])

    def spectrum(self, orthonormal: Floats) -> tuple[Floats, Floats]:
        """The contrasts between whole plots that a model leaves over: their sizes, and a column of weights each."""
        sums = self.sums(orthonormal)
        sizes, vectors = np.linalg.eigh(np.diag(self.sizes) - sums @ sums.T)
        free = sizes > 1e-8 * self.sizes.max()
        return sizes[free], vectors[:, free]

    def hard_to_change(self, runs: Layout) -> list[int]:
        """The factors that are constant within every whole plot."""
        first = runs.points[self._order[self._starts]][self.codes]
        constant = np.asarray(np.isclose(runs.points, first).all(axis=0))
        return [index for index in runs.space.settable if constant[index]]
