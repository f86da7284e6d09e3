"""The door through which every table enters."""

import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Literal

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, InputWarning, listing, require_choice
from chemwidgets.common.files import Source, read_file
from chemwidgets.common.tables.annotations import annotate
from chemwidgets.common.tables.grid import text_grid
from chemwidgets.common.tables.layout import find_layout
from chemwidgets.common.tables.numbers import Column, proven_marks, read_column
from chemwidgets.common.tables.workbooks import is_workbook, sheet_grid, sheet_names

TableSource = pd.DataFrame | Source
_CELLS_SEARCHED_FOR_MARK = 5_000


def read_table(
    source: Source,
    *,
    sheet: str | int | None = None,
    decimal: Literal[".", ","] | None = None,
    header: int | bool | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, gzip or xlsx file, or pasted text, as people really save it.

    `source` is a local path, bytes or a buffer. `sheet` (a name, or a position from 0), `decimal` and `header`
    (its line number from 1, or False for none) are found from the file unless given.
    Units are kept in `table.attrs["units"]`, and what was left out in `table.attrs["notes"]`.
    A stray word in a column of numbers becomes a gap, with an `InputWarning` that names its row.

    >>> table = read_table(b"temp;yield\\nK;%\\n300;6,32(6)\\n320;n/a")
    >>> table["yield"].tolist(), table.attrs["units"]
    ([6.32, nan], {'temp': 'K', 'yield': '%'})
    """
    if decimal is not None:
        require_choice(decimal, (".", ","), "decimal mark")
    file = read_file(source)
    notes = []
    if is_workbook(file):
        chosen, grid = sheet_grid(file, sheet)
        if sheet is None and (others := [name for name in sheet_names(file) if name != chosen]):
            notes.append(f"Read the sheet {chosen!r}. The workbook also has {listing(map(repr, others))}.")
    else:
        grid = text_grid(file)
    layout = find_layout(file.name, grid, header)
    notes += layout.notes

    cells = np.array([line.cells for line in layout.body], dtype=object)
    marks = {decimal} if decimal else proven_marks(islice(cells.flat, _CELLS_SEARCHED_FOR_MARK))
    table_mark = next(iter(marks)) if len(marks) == 1 else None
    columns, units = {}, {}
    for position, name in enumerate(_distinct_names(layout.names, notes)):
        if not layout.names[position] and not any(map(str.strip, cells[:, position])):
            continue
        column = read_column(name, cells[:, position], table_mark, point_is_usual=grid.separator != ";" or bool(marks))
        columns[name] = column.values
        if unit := column.unit or layout.units[position]:
            units[name] = unit
        notes += _report(name, column, [line.number for line in layout.body] if column.strays else ())
    return annotate(pd.DataFrame(columns), units=units, notes=notes)


def as_table(source: TableSource, columns: Collection[str] | None = None) -> pd.DataFrame:
    """A path read, or a DataFrame with text names and with its typed-in numbers made numeric.

    The caller's DataFrame is never changed, and keeps its index. Categorical columns stay as they are,
    and so does any column that is not among `columns`, if those are given.
    """
    if not isinstance(source, pd.DataFrame):
        return read_table(source)
    table = source if all(isinstance(name, str) for name in source.columns.tolist()) else source.rename(columns=str)
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"More than one column is named {repeated!r}. Rename them apart.")
    for name, dtype in zip(table.columns.tolist(), table.dtypes.tolist(), strict=True):
        if dtype.kind in "OU" and (columns is None or name in columns) and not isinstance(dtype, pd.CategoricalDtype):
            typed = table[name].to_numpy(dtype=object, na_value="").tolist()
            cells = [str(cell) for cell in typed]
            column = read_column(name, cells, None, point_is_usual=True)
            if column.is_numeric or column.values.tolist() != typed:
                table = annotate(table, units={name: column.unit} if column.unit else {}, notes=_report(name, column))
                table[name] = column.values
    return table


def _distinct_names(names: list[str], notes: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, typed in enumerate(names, start=1):
        name = base = typed or f"column {position}"
        while name in distinct:
            repeats[base] += 1
            name = f"{base} {repeats[base] + 1}"
        if name != base:
            notes.append(f"A second column named {base!r} is now {name!r}.")
        distinct[name] = None
    return list(distinct)


def _report(name: str, column: Column, line_numbers: Sequence[int] = ()) -> list[str]:
    notes = []
    if column.had_uncertainties:
        notes.append(f"Column {name!r}: the values were kept and their stated uncertainties were not.")
    if column.strays:
        places = listing(
            f"{text[:40]!r} in row {row + 1}" + (f" (line {line_numbers[row]} of the file)" if line_numbers else "")
            for row, text in column.strays.items()
        )
        notes.append(f"Column {name!r} holds numbers, but not {places}. Correct it, or it counts as missing.")
        warnings.warn(notes[-1], InputWarning, stacklevel=3)
    return notes
