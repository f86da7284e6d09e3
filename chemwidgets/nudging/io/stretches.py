"""People in their order of enrolment, cut into stretches within which the chance of the nudge hardly changed."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Integers
from chemwidgets.common.reading import Levels
from chemwidgets.nudging.io.assignment import groups_p, trend_p

ROW_ORDER = "row order"  # stands for a column in `blocks=`
_OF_RAREST_ARM = 8  # expected in a stretch, so that few stretches lack an arm
_COARSE = 8  # stretches, which show a slow wave that neither a line nor short stretches would
_UNREPEATED = 0.9
_SORTED_BY = 40  # characters, since one long comment would widen every row of the array


def hardly_repeats(levels: Levels) -> bool:
    """Whether nearly everyone has a value of their own, so that only neighbouring values could make a block."""
    return len(levels.names) >= max(_UNREPEATED * np.count_nonzero(levels.codes >= 0), 4 * _OF_RAREST_ARM)


def order_of(table: pd.DataFrame, name: str) -> Integers:
    """The positions of the rows in the order of a column, with gaps last. Among texts, P9 comes before P10."""
    if name not in table.columns:
        return np.arange(len(table))
    cells = table[name].reset_index(drop=True)
    if cells.dtype.kind in "iufM":
        return cells.sort_values(kind="stable").index.to_numpy()
    texts = [str(cell)[:_SORTED_BY] for cell in cells.tolist()]
    return np.lexsort(tuple(map(np.asarray, (texts, list(map(len, texts)), cells.isna()))))


@dataclass(frozen=True, eq=False)
class Enrolled:
    """The arms of the people, or of the clusters, in order. `places` has each row's place in that order."""

    arm: Integers
    places: Integers

    @classmethod
    def of(cls, order: Integers, arm: Integers, together: Integers | None) -> "Enrolled":
        """People who share a code in `together` were assigned as one, and stand where the first of them does."""
        places = np.empty(len(arm), np.intp)
        places[order] = np.arange(len(arm)) if together is None else pd.factorize(together[order])[0]
        arms = np.empty(places.max() + 1, np.intp)
        arms[places] = arm
        return cls(arms, places)

    @property
    def stretch_size(self) -> int:
        """It grows as the root of the count, so that the bias of a stretch across a change fades with the error."""
        sizes = np.bincount(self.arm)
        return math.ceil(max(math.sqrt(len(self.arm)) / 2, _OF_RAREST_ARM * len(self.arm) / sizes[sizes > 0].min()))

    @property
    def stretches(self) -> Integers:
        """Each row's."""
        return self._cut(len(self.arm) // self.stretch_size)[self.places]

    @property
    def drift_p(self) -> float:
        """The p-value of the arms' shares being the same all along."""
        count, alike = len(self.arm), np.zeros_like(self.arm)
        cuts = (self._cut(parts) for parts in (_COARSE, count // self.stretch_size))
        trend = trend_p(np.arange(count, dtype=float)[:, None], self.arm > 0, alike)
        return 3 * min(trend, *(groups_p(cut, self.arm, alike) for cut in cuts))

    @property
    def is_arm_by_arm(self) -> bool:
        """Each arm lies in one piece."""
        return self._changes < len(np.unique(self.arm))

    @property
    def is_in_runs(self) -> bool:
        """Neighbours share an arm far more than their stretch explains, as in a list sorted by site and then by arm."""
        cut = self._cut(len(self.arm) // self.stretch_size)
        cells = np.bincount(cut * (self.arm.max() + 1) + self.arm)
        alike = (cells**2 / np.bincount(cut).repeat(self.arm.max() + 1)[: len(cells)]).sum()
        return self.is_arm_by_arm or bool(self._changes < 0.75 * (len(self.arm) - alike))

    @property
    def _changes(self) -> int:
        return int(np.count_nonzero(np.diff(self.arm)))

    def _cut(self, parts: int) -> Integers:
        return np.arange(len(self.arm)) * max(parts, 1) // len(self.arm)
