"""Calling a row what its owner would call it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.errors import listing
from chemwidgets.common.tables import row_numbers, typed

_LONGEST_NAME = 60


@dataclass(frozen=True, eq=False)
class RowNames:
    """By the user's identifier or run number, or else by the row in the spreadsheet. Positions count from 0.

    Nothing is looked up until a name is asked for.
    """

    table: pd.DataFrame
    identifier: str | None = None

    @classmethod
    def of(cls, table: pd.DataFrame, identifier: str | None = None) -> "RowNames":
        """`identifier` is the column that names the rows. With none, an index that has a name or holds text does."""
        index = table.index
        if identifier is None and index.nlevels == 1 and (index.name is not None or index.dtype.kind not in "iu"):
            identifier = "row" if index.name is None else str(index.name)
            table = pd.DataFrame({identifier: index})
        return cls(table, identifier)

    @cached_property
    def numbers(self) -> NDArray[np.intp]:
        """Each row's number in the spreadsheet."""
        return row_numbers(self.table)

    @cached_property
    def _identifiers(self) -> NDArray[Any]:
        return typed(self.table, self.identifier) if self.identifier else np.full(len(self.table), None)

    @cached_property
    def _is_shared(self) -> NDArray[np.bool_]:
        return pd.Series(self._identifiers).duplicated(keep=False).to_numpy()

    def label(self, position: int) -> str:
        """The row's identifier, such as '0017'; 'row 9' if it has none, and '0017 (row 9)' if another has it too."""
        own = self._identifiers[position]
        if own is None:
            return f"row {self.numbers[position]}"
        return f"{own} (row {self.numbers[position]})" if self._is_shared[position] else str(own)

    def name(self, position: int) -> str:
        """For a sentence: 'run 7', or 'row 9'."""
        label = self.label(position)[:_LONGEST_NAME]
        return label if self._identifiers[position] is None else f"{self.identifier} {label}"

    def listing(self, positions: Iterable[int], limit: int = 8) -> str:
        """For a sentence: 'run 3 and 5', or 'rows 4 and 9'."""
        positions = list(positions)
        if self.identifier is None:
            return f"{'rows' if len(positions) > 1 else 'row'} {listing(self.numbers[positions], limit)}"
        opening = f"{self.identifier} " if any(self._identifiers[at] is not None for at in positions[:1]) else ""
        return opening + listing(map(self.label, positions), limit)

    def index(self, positions: Sequence[int] | NDArray[np.intp] | None = None) -> pd.Index:
        """For a table of these rows: their identifiers under the user's heading, or their numbers under 'Row'."""
        chosen = np.arange(len(self.table)) if positions is None else np.asarray(positions, dtype=np.intp)
        if self.identifier is None:
            return pd.Index(self.numbers[chosen], name="Row")
        labels = self._identifiers[chosen]
        for at in np.flatnonzero(pd.isna(labels)):
            labels[at] = self.label(int(chosen[at]))
        index: pd.Index = pd.Index(labels, name=self.identifier)
        return index
