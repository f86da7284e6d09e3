"""What the user calls each molecule, kept small enough for millions of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Integers
from chemwidgets.common.reading import RowNames
from chemwidgets.common.tables import row_numbers, typed
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.molecules.io.reading import ROW, beside


def _cells(table: pd.DataFrame, name: str) -> Any:
    is_text_throughout = table[name].dtype.kind == "O" and not table[name].hasnans  # and so needs no looking up
    return table[name].to_numpy(object) if is_text_throughout else typed(table, name)


@dataclass(frozen=True, eq=False)
class Names:
    """Each row's number in the spreadsheet, and its cells as typed in each column of identifiers ('' if empty)."""

    numbers: Any
    identifiers: Mapping[str, Any]

    @classmethod
    def of(cls, table: pd.DataFrame, columns: Sequence[str] = ()) -> "Names":
        """With no such columns, an index that has a name or holds text stands in."""
        own = RowNames.of(table, next(iter(columns), None))
        cells = {name: _cells(own.table, name) for name in columns or filter(None, [own.identifier])}
        packed = {name: np.where(pd.isna(each), "", each).astype("T") for name, each in cells.items()}
        return cls(row_numbers(table).astype(np.int32), packed)

    @classmethod
    def joined(cls, parts: Sequence["Names"]) -> "Names":
        cells = {name: np.concatenate([part.identifiers[name] for part in parts]) for name in parts[0].identifiers}
        return cls(np.concatenate([part.numbers for part in parts]), cells)

    def take(self, positions: Integers) -> "Names":
        return Names(self.numbers[positions], {name: cells[positions] for name, cells in self.identifiers.items()})

    def table(self) -> pd.DataFrame:
        """The columns of identifiers."""
        cells = {name: [cell or None for cell in each.tolist()] for name, each in self.identifiers.items()}
        return pd.DataFrame(cells, pd.RangeIndex(len(self.numbers)))

    def in_words(self) -> RowNames:
        """For sentences and tooltips."""
        table = self.table() if self.identifiers else pd.DataFrame({ROW: self.numbers})
        return RowNames(with_origin(table, "", self.numbers.astype(np.intp), {}), next(iter(self.identifiers), None))

    def heading(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        """A table of these columns, indexed by the first identifier or else the row. Other names come first."""
        others = self.table().iloc[:, 1:]
        if self.identifiers and ROW not in self.identifiers:  # since an identifier may repeat
            others[ROW] = self.numbers
        return beside(others, pd.DataFrame(columns)).set_axis(self.in_words().index())
