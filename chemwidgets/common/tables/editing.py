"""Typing and pasting into a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.tables.numbers import is_gap, is_number, read_column


def edit_cells(table: pd.DataFrame, row: int, column: int, block: Sequence[Sequence[str]]) -> pd.DataFrame:
    """A copy of the table with a block of typed cells set from this position; rows are added as needed."""
    width = max(map(len, block), default=0)
    if not (0 <= row <= len(table) and column >= 0 and column + width <= table.shape[1]):
        raise InputError("Those cells reach past the edge of the table. Paste further left, or open them as new data.")
    edited = table.reset_index(drop=True).reindex(range(max(len(table), row + len(block))))
    for offset, name in enumerate(table.columns[column : column + width]):
        cells = [line[offset] if offset < len(line) else "" for line in block]
        numeric = table[name].dtype.kind in "iuf"
        if table[name].isna().all():  # nothing yet says what it holds
            numeric = all(is_number(cell) or is_gap(cell) for cell in cells)
        values = edited[name].to_numpy(dtype=float if numeric else object, copy=True)
        typed = _numbers(name, cells, row) if numeric else [cell.strip() or None for cell in cells]
        values[row : row + len(block)] = typed
        edited[name] = values
    return edited


def _numbers(name: str, cells: list[str], first_row: int) -> Any:
    column = read_column(name, cells, None, point_is_usual=True)
    if column.is_numeric and not column.strays:
        return column.values
    row = min(column.strays) if column.strays else int(np.argmax(pd.notna(column.values)))
    raise InputError(
        f"Row {first_row + row + 1} of column {name!r}: {cells[row][:40]!r} is not a number. "
        "Type a number, or leave the cell empty."
    )
