"""Typing and pasting into a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.tables.annotations import units_of
from chemwidgets.common.tables.cells import is_gap, is_number, read_quantity
from chemwidgets.common.tables.origin import extended_rows, respelt, source_name, spellings, with_origin


def edit_cells(table: pd.DataFrame, row: int, column: int, block: Sequence[Sequence[str]]) -> pd.DataFrame:
    """A copy of the table with a block of typed cells set from this position; rows are added as needed.

    A number that is typed with a unit is converted to its column's.
    """
    width = max(map(len, block), default=0)
    if not (0 <= row <= len(table) and column >= 0 and column + width <= table.shape[1]):
        raise InputError("Those cells reach past the edge of the table. Paste further left, or open them as new data.")
    edited = table.reset_index(drop=True).reindex(range(max(len(table), row + len(block))))
    rows, spelt, units = extended_rows(table, len(edited)), spellings(table), units_of(table)
    changed = range(row, row + len(block))
    for offset, name in enumerate(table.columns[column : column + width]):
        cells = [line[offset].strip() if offset < len(line) else "" for line in block]
        numeric = table[name].dtype.kind in "iuf"
        if table[name].isna().all():  # nothing yet says what it holds
            numeric = all(is_number(cell) or is_gap(cell) for cell in cells)
        values = edited[name].to_numpy(dtype=float if numeric else object, copy=True)
        for position, cell in zip(changed, cells, strict=True):
            try:
                values[position] = _number(cell, units.get(name, "")) if numeric else cell or None
            except InputError as error:
                place = position + 1 if rows is None else rows[position]
                raise InputError(f"Row {place} of column {name!r}: {error} Correct it, or leave it empty.") from error
        edited[name] = values
        plain = [cell if cell[-1:].isdecimal() else "" for cell in cells]  # "2 h" is shown as what it became
        spelt[name] = {at: text for at, text in spelt.get(name, {}).items() if at not in changed}
        spelt[name] |= {row + at: text for at, text in respelt(plain, values[changed]).items()}
    return with_origin(edited, source_name(table), rows, spelt)


def _number(cell: str, unit: str) -> float:
    return np.nan if is_gap(cell) else read_quantity(cell, unit)
