"""The door through which every table enters."""

import warnings
from collections import Counter
from collections.abc import Collection
from itertools import chain, islice, zip_longest
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.errors import InputError, InputWarning, listing, require_choice
from chemwidgets.common.files import Source, read_file
from chemwidgets.common.tables.annotations import annotate
from chemwidgets.common.tables.body import is_empty, read_body
from chemwidgets.common.tables.grid import Grid, sheet_grid, text_grid
from chemwidgets.common.tables.layout import find_layout, quoted
from chemwidgets.common.tables.numbers import Column, proven_marks, read_column
from chemwidgets.common.tables.workbooks import is_workbook, read_sheet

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
    if is_workbook(file):
        rows, notes = read_sheet(file, sheet)
        grid = sheet_grid(file.name, rows)
    else:
        grid, notes = text_grid(file), []
    reader = TableReader(grid, decimal, header)
    table = reader.read(reader.rest, notes=[*notes, *reader.layout.notes])
    if not len(table):
        raise InputError(f"{file.name} has a header but no rows of data.")
    return table


class TableReader:
    """Learns a table's layout and decimal mark from its top. Then it reads the `rest`, and any later stretch."""

    def __init__(self, grid: Grid, decimal: str | None, header: int | bool | None) -> None:
        self.layout = find_layout(grid, header)
        self.rest = grid.below(self.layout.last_line)
        first_cells = islice(chain.from_iterable(line.cells for line in self.rest.lines()), _CELLS_SEARCHED_FOR_MARK)
        marks = {decimal} if decimal else proven_marks(first_cells)
        self._mark = next(iter(marks)) if len(marks) == 1 else None
        self._point_is_usual = grid.separator != ";" or bool(marks)

    def read(
        self,
        grid: Grid,
        *,
        only: Collection[str] | None = None,
        notes: Collection[str] = (),
        first_row: int = 0,
        ends_table: bool = True,
    ) -> pd.DataFrame:
        plain_mark = self._mark or ("." if self._point_is_usual else None)
        body, outside = read_body(grid, self.layout, plain_mark, ends_table=ends_table)
        notes = [*notes, *([f"Not data, left out: {quoted(outside)}."] if outside else [])]
        typed = [name for name, _ in zip_longest(self.layout.names, body.columns, fillvalue="")]
        columns, units = {}, {}
        for name, typed_name, cells, stated_unit in zip_longest(
            _distinct_names(typed, notes), typed, body.columns, self.layout.units
        ):
            if name in only if only is not None else typed_name or not is_empty(cells).all():
                column = read_column(name, cells, self._mark, point_is_usual=self._point_is_usual)
                columns[name] = column.values
                if unit := column.unit or stated_unit:
                    units[name] = unit
                notes += _report(name, column, body.line_numbers, first_row)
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


def _report(name: str, column: Column, line_numbers: NDArray[np.intp] | None = None, first_row: int = 0) -> list[str]:
    notes = []
    if column.had_uncertainties:
        notes.append(f"Column {name!r}: the values were kept and their stated uncertainties were not.")
    if column.strays:
        places = listing(
            f"{text[:40]!r} in row {first_row + row + 1}"
            + ("" if line_numbers is None else f" (line {line_numbers[row]} of the file)")
            for row, text in column.strays.items()
        )
        notes.append(f"Column {name!r} holds numbers, but not {places}. Correct it, or it counts as missing.")
        warnings.warn(notes[-1], InputWarning, stacklevel=3 if line_numbers is None else 4)
    return notes
