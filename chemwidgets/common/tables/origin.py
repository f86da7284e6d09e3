"""Where a table's rows stood in the user's spreadsheet, and how its cells were typed.

A reader cannot know that the lots 1.10 and 1.20 are not measurements, so it gives numbers and keeps their spelling in
`attrs["origin"]`. Whoever learns that a column holds names asks for it `typed`.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Spellings = dict[int, str]
"""By position, the cells of a column that were not typed as `spell` writes them."""

Cells = NDArray[Any]


class Origin(str):
    """The name of a table's file, which carries the rest along. As a `str` it lets pandas store `attrs` as JSON."""

    rows: NDArray[np.intp] | None  # None for a table that was made in Python
    values: dict[str, Cells]  # as they were read, to recognise the rows again
    spellings: dict[str, Spellings | Callable[[], Cells]]  # or how to fetch the typed cells, until they are needed

    def __deepcopy__(self, memo: object) -> Self:
        return self  # pandas copies attrs at every step

    def spellings_of(self, name: str) -> Spellings:
        found = self.spellings.get(name, {})
        if callable(found):
            found = self.spellings[name] = respelt(found(), self.values[name])
        return found


def spell(value: object) -> str:
    """A value as text, with 1.0 written as 1."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() and abs(value) < 1e16 else str(value)


def respelt(cells: Iterable[str], values: Cells) -> Spellings:
    """Those of the typed `cells` that their `values` would not give back."""
    pairs = zip(cells, _spelt(values).tolist(), strict=True)
    return {row: text for row, (cell, plain) in enumerate(pairs) if cell != plain and (text := cell.strip())}


def _spelt(values: Any) -> Cells:
    codes, distinct = pd.factorize(values)
    return np.array([*map(spell, distinct.tolist()), None], dtype=object).take(np.asarray(codes, np.intp))


def with_origin(
    table: pd.DataFrame,
    name: str,
    rows: NDArray[np.intp] | None,
    spellings: Mapping[str, Spellings | Callable[[], Cells]],
    values: dict[str, Cells] | None = None,
) -> pd.DataFrame:
    """Make a new table remember its name, rows and spellings. `values` are a copy of its columns, if at hand."""
    origin = Origin(name)
    origin.rows, origin.spellings = rows, dict(spellings)
    origin.values = values or {str(column): cells.to_numpy(copy=True) for column, cells in table.items()}
    table.attrs = {**table.attrs, "origin": origin}
    return table


def source_name(table: pd.DataFrame) -> str:
    """The name of the file that a table was read from, or ''."""
    return str(table.attrs.get("origin", ""))


def spreadsheet_rows(table: pd.DataFrame) -> NDArray[np.intp] | None:
    """Each row's number in its file, or None unless every row is known to come from one."""
    origin = table.attrs.get("origin")
    if not isinstance(origin, Origin) or origin.rows is None:
        return None
    positions = _positions(table, origin)
    return origin.rows[positions] if (positions >= 0).all() else None


def row_numbers(table: pd.DataFrame) -> NDArray[np.intp]:
    """Each row's number in the spreadsheet, blank lines and header counted; for a table made in Python, from 1."""
    rows = spreadsheet_rows(table)
    return np.arange(1, len(table) + 1) if rows is None else rows


def extended_rows(table: pd.DataFrame, length: int) -> NDArray[np.intp] | None:
    """`spreadsheet_rows`, continued to this length for rows that are added below."""
    rows = spreadsheet_rows(table)
    return None if rows is None else np.append(rows, rows.max(initial=1) + 1 + np.arange(length - len(rows)))


def spellings(table: pd.DataFrame, columns: Iterable[str] | None = None) -> dict[str, Spellings]:
    """For each of these columns that has any, the cells that were typed otherwise than their values print."""
    origin = table.attrs.get("origin")
    if not isinstance(origin, Origin):
        return {}
    known = {
        name: found for name in (table.columns if columns is None else columns) if (found := origin.spellings_of(name))
    }
    positions = _positions(table, origin) if known else np.empty(0, np.intp)
    current = {}
    for name, found in known.items():
        unchanged = _equal(table[name].to_numpy(), origin.values[name][positions])
        rows = np.flatnonzero(np.isin(positions, list(found)) & unchanged)
        if len(rows):
            current[name] = dict(zip(rows.tolist(), map(found.__getitem__, positions[rows].tolist()), strict=True))
    return current


def typed(table: pd.DataFrame, name: str) -> Cells:
    """A column's cells as they were typed, with None for an empty one.

    >>> from chemwidgets import read_table
    >>> typed(read_table(b"lot,y\\n2.50,1\\n1e3,2"), "lot").tolist()
    ['2.50', '1e3']
    """
    return _overlaid(table[name], spellings(table, [name]).get(name, {}))


def as_typed(table: pd.DataFrame, columns: Iterable[str] | None = None) -> pd.DataFrame:
    """The table with any of these columns made text whose values would not print as they were typed."""
    restored = table.copy(deep=False)
    for name, found in spellings(table, columns).items():
        restored[name] = _overlaid(table[name], found)
    return restored


def _overlaid(column: pd.Series, found: Spellings) -> Cells:
    cells = _spelt(column)
    cells[list(found)] = list(found.values())
    return cells


def _equal(first: Cells, second: Cells) -> NDArray[np.bool_]:
    gaps = pd.isna(first), pd.isna(second)
    equal = np.asarray(gaps[0] & gaps[1])
    known = ~(gaps[0] | gaps[1])
    equal[known] = first[known] == second[known]
    return equal


def _positions(table: pd.DataFrame, origin: Origin) -> NDArray[np.intp]:
    """Where each row stood when it was read, or -1. It may since have been filtered, sorted, renumbered or edited."""
    pairs = [(cells.to_numpy(), origin.values[name]) for name, cells in table.items() if name in origin.values]
    by_index = np.full(len(table), -1)
    if not pairs or not len(pairs[0][1]):
        return by_index
    if table.index.dtype.kind in "iu":
        by_index = np.where((table.index >= 0) & (table.index < len(pairs[0][1])), table.index, -1)
    if (by_index >= 0).all() and all(_equal(now, then[by_index]).all() for now, then in pairs):
        return by_index
    kept = [(now, then) for now, then in pairs if pd.Series(now).isin(then).mean() > 0.5]  # not overwritten
    if not kept:
        return np.full(len(table), -1)
    in_place = np.all([_equal(now, then[by_index]) for now, then in kept], axis=0) & (by_index >= 0)
    both = pd.DataFrame({at: np.concatenate([then, now]) for at, (now, then) in enumerate(kept)})
    content = both.groupby(both.columns.tolist(), dropna=False, sort=False).ngroup()
    then, now = (
        pd.MultiIndex.from_arrays([part, part.groupby(part).cumcount()])
        for part in (content[: len(both) - len(table)], content[len(both) - len(table) :])
    )
    by_content = then.get_indexer(now)
    only_edited = in_place.any() and (in_place | (by_content < 0)).all()
    return by_index if only_edited else by_content
