"""What can be seen of a column, before anything is concluded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.reading.levels import Levels
from chemwidgets.common.tables.annotations import words_of
from chemwidgets.common.tables.identifiers import names_identifier
from chemwidgets.common.units import kind_of


@dataclass(frozen=True, eq=False)
class Column:
    """Each piece of evidence is worked out when a clue first asks for it."""

    table: pd.DataFrame
    name: str
    unit: str = ""

    @cached_property
    def words(self) -> str:
        """The heading as lower-case words, without its unit."""
        return words_of(self.name)

    @property
    def named_as_identifier(self) -> bool:
        return names_identifier(self.name) and self.kind is None

    @property
    def kind(self) -> str | None:
        """What its unit measures, such as 'pressure'."""
        return kind_of(self.unit, True)

    @cached_property
    def cells(self) -> pd.Series:
        return self.table[self.name]

    @property
    def is_numeric(self) -> bool:
        return self.cells.dtype.kind in "iuf"

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """Its numbers without the gaps; none if it is text."""
        values = self.cells.to_numpy(dtype=float, na_value=np.nan) if self.is_numeric else np.empty(0)
        return values[~np.isnan(values)]

    @cached_property
    def levels(self) -> Levels:
        return Levels.of(self.table, self.name)

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        """A code for each row's value, and -1 for a gap."""
        return pd.factorize(self.cells.to_numpy())[0] if self.is_numeric else self.levels.codes

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many rows have each code."""
        return np.bincount(self.codes[self.codes >= 0])

    @property
    def count(self) -> int:
        """How many cells are filled."""
        return int(self.counts.sum())

    @property
    def distinct(self) -> int:
        return len(self.counts)

    @property
    def is_unique(self) -> bool:
        """Whether every row has a value of its own."""
        return self.distinct == len(self.cells)

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.values == np.round(self.values)).all())

    @property
    def repeats(self) -> bool:
        """Whether it is laid out like a setting: a few values, most of which recur."""
        singles = int((self.counts == 1).sum())
        return 1 < self.distinct <= (self.count + 1) / 2 and 2 * singles <= self.distinct + 1

    @property
    def numbers_rows(self) -> bool:
        """Whether it holds 1, 2, 3... or 0, 1, 2... in any order, and is long enough for that to be no accident."""
        once_each = self.is_whole and self.distinct == self.count > 5
        return once_each and self.values.min() in (0, 1) and bool(np.ptp(self.values) == self.count - 1)

    @property
    def rises(self) -> bool:
        """Whether each number is larger than the one above."""
        return len(self.values) > 1 and bool((np.diff(self.values) > 0).all())

    def crosses(self, other: "Column") -> bool:
        """Whether the values of the two meet in proportion, as in a designed experiment and seldom by chance."""
        known = (self.codes >= 0) & (other.codes >= 0)
        if min(self.distinct, other.distinct) < 2 or self.distinct * other.distinct > known.sum():
            return False
        pairs = self.codes[known] * other.distinct + other.codes[known]
        counts = np.bincount(pairs, minlength=self.distinct * other.distinct).reshape(self.distinct, -1)
        return bool(counts.all() and (np.abs(counts - np.outer(counts.sum(1), counts.sum(0)) / known.sum()) < 1).all())
