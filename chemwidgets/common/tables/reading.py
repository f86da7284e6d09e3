"""The door through which every table enters."""

import re
from collections import Counter
from collections.abc import Collection
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.errors import InputError, listing, remark, require_choice, warn
from chemwidgets.common.files import UNNAMED, Source, read_file
from chemwidgets.common.tables.annotations import annotate, notes_of, split_unit, units_of
from chemwidgets.common.tables.body import Cells, is_empty, read_body
from chemwidgets.common.tables.cells import (
    OUTCOME_WORDS,
    Column,
    clean_text,
    holds_identifiers,
    is_number,
    proven_marks,
    read_column,
)
from chemwidgets.common.tables.grid import CellGrid, Grid, split_if_short, text_grid
from chemwidgets.common.tables.labelled_files import is_labelled_file, read_labelled_file
from chemwidgets.common.tables.layout import find_layout, quoted
from chemwidgets.common.tables.origin import respelt, row_numbers, source_name, spellings, spreadsheet_rows, with_origin
from chemwidgets.common.tables.workbooks import is_workbook, read_sheet

TableSource = pd.DataFrame | Source
_CELLS_SEARCHED_FOR_MARK = 5_000


class NoRows(InputError):
    """A file has a header alone. For some callers that is no fault."""


def read_table(
    source: Source,
    *,
    sheet: str | int | None = None,
    decimal: Literal[".", ","] | None = None,
    header: int | bool | None = None,
    as_text: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV, gzip, Excel, ods, Stata or SPSS file, or pasted text, as people really save it.

    A stray word in a column of numbers becomes a gap, with an `InputWarning` that names its row.

    Parameters
    ----------
    source : str, Path, bytes or buffer
        A local file, or its contents.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0. By default it is found.
    decimal : {".", ","}, optional
        The decimal mark. By default it is found.
    header : int or False, optional
        The header's line number from 1, or False if there is none. By default it is found.
    as_text : bool
        Whether to keep every cell as text, which suits a table that is only to be handed back.

    Returns
    -------
    DataFrame
        Its units are in `attrs["units"]`, and what was left out is in `attrs["notes"]`.

    Raises
    ------
    NeedsChoice
        If the file can be read in more than one way.
    InputError
        If it cannot be read.

    Examples
    --------
    >>> from chemwidgets import read_table
    >>> table = read_table(b"temp;yield\\nK;%\\n300;6,32(6)\\n320;n/a")
    >>> table["yield"].tolist(), table.attrs["units"]
    ([6.32, nan], {'temp': 'K', 'yield': '%'})
    """
    if decimal is not None:
        require_choice(decimal, (".", ","), "decimal mark")
    file = read_file(source)
    if is_labelled_file(file):
        table = read_labelled_file(file)
    else:
        rows, notes = read_sheet(file, sheet) if is_workbook(file) else (None, [])
        grid = split_if_short(text_grid(file)) if rows is None else CellGrid(file.name, rows)
        reader = TableReader(grid, decimal, header, as_text)
        table = reader.read(grid.below(reader.layout.last_line), notes=[*notes, *reader.layout.notes])
    if not len(table):
        raise NoRows(f"{file.name} has a header but no rows of data.")
    remark(*notes_of(table))
    return table


class TableReader:
    """Learns a table's layout and decimal mark from its top. Then it reads any stretch below the header."""

    def __init__(self, grid: Grid, decimal: str | None, header: int | bool | None, as_text: bool = False) -> None:
        layout = self.layout = find_layout(grid, header)
        self._as_text = as_text
        first_cells = islice(chain.from_iterable(line.cells for line in layout.sample), _CELLS_SEARCHED_FOR_MARK)
        marks = {decimal} if decimal else proven_marks(first_cells)
        self._mark = next(iter(marks)) if len(marks) == 1 else None
        self._point_is_usual = grid.separator != ";" or bool(marks)
        self._is_plain = (
            layout.numeric if isinstance(grid, CellGrid) else list(map(self._is_measured, range(len(layout.names))))
        )

    def _is_measured(self, position: int) -> bool:
        if self._as_text:
            return False
        cells = [line.cells[position] for line in self.layout.sample]
        name = self.layout.names[position]
        return self.layout.numeric[position] and not holds_identifiers(name, dict.fromkeys(cells), len(cells))

    def read(
        self, grid: Grid, *, only: Collection[str] | None = None, notes: Collection[str] = (), ends_table: bool = True
    ) -> pd.DataFrame:
        every_column = grid.columns(self._is_plain, self._mark or ("." if self._point_is_usual else None))
        body, outside = read_body(grid, self.layout, every_column, ends_table=ends_table)
        rows = body.line_numbers
        notes = [*notes, *([f"Not data, left out: {quoted(outside)}."] if outside else [])]
        headings = [name for name, _ in zip_longest(self.layout.names, body.columns, fillvalue="")]
        columns, units, typed = {}, dict[str, str](), {}
        for position, name in enumerate(distinct_names(headings, notes)):
            heading, cells, unit = headings[position], body.columns[position], "".join(self.layout.units[position:][:1])
            if name in only if only is not None else heading or not is_empty(cells).all():
                if self._as_text:
                    codes, distinct = pd.factorize(cells)
                    columns[name] = np.array([clean_text(cell) or None for cell in distinct], object)[codes]
                    units |= {name: unit} if unit else {}
                    continue
                stated = unit or split_unit(name)[1]
                column = read_column(
                    name, cells, self._mark, point_is_usual=self._point_is_usual, unit=stated, rows=rows
                )
                columns[name] = column.values
                if unit := column.unit or unit:
                    units[name] = unit
                notes += _report(name, column, rows)
                typed[name] = partial(_typed_cells, grid, position, len(body.columns), rows)
        table = annotate(pd.DataFrame(columns), units=units, notes=notes)
        return with_origin(table, "" if grid.name == UNNAMED else grid.name, rows, typed, columns)


def _typed_cells(grid: Grid, position: int, width: int, rows: NDArray[np.intp]) -> Cells:
    return np.array(list(map(clean_text, grid.cells(position, width)[rows - grid.first_line])), object)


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
    changed = {}
    for name, dtype in zip(table.columns.tolist(), table.dtypes.tolist(), strict=True):
        if dtype.kind in "OU" and (columns is None or name in columns) and not isinstance(dtype, pd.CategoricalDtype):
            given = table[name].to_numpy(dtype=object, na_value="").tolist()
            cells = list(map(str, given))
            column = read_column(name, cells, None, point_is_usual=True, unit=units_of(table).get(name, ""))
            if (
                column.is_numeric
                or [value or "" for value in column.values] != given
                or "" in table[name].to_numpy(object)
            ):
                changed[name] = column, cells
    if not changed:
        return table
    rows, typed = spreadsheet_rows(table), spellings(table)
    for name, (column, cells) in changed.items():
        table = annotate(table, units={name: column.unit} if column.unit else {}, notes=_report(name, column, rows))
        table[name] = column.values
        typed[name] = respelt(cells, column.values) | typed.get(name, {})
    return with_origin(table, source_name(table), rows, typed)


def numbers(table: pd.DataFrame, name: str) -> NDArray[np.float64]:
    """Any column as numbers, with NaN for a gap: also one that was kept as text, or that holds value labels."""
    cells: Any = table[name]
    if codes := table.attrs.get("codes", {}).get(name):
        cells = cells.astype(object).map(lambda cell: codes.get(cell, cell)).infer_objects()
    if cells.dtype.kind in "iufb":
        return np.asarray(cells.to_numpy(dtype=float, na_value=np.nan))
    texts, rows = list(map(str, cells.to_numpy(dtype=object, na_value=""))), row_numbers(table)
    unit = units_of(table).get(name, "")
    column = read_column(name, texts, None, point_is_usual=True, unit=unit, is_measured=True, rows=rows)
    if column.is_numeric:
        _report(name, column, rows)
        return column.values.astype(float)
    if (filled := np.flatnonzero(pd.notna(column.values))).size == 0:
        return np.full(len(table), np.nan)
    row = next((row for row in filled if not is_number(texts[row])), filled[0])
    raise InputError(f"Column {name!r} must hold numbers, but row {rows[row]} has {texts[row][:40]!r}.")


def distinct_names(names: list[str], notes: list[str]) -> list[str]:
    """A name of its own for each column. Each renaming is added to `notes`."""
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


def _report(name: str, column: Column, rows: NDArray[np.intp] | None) -> list[str]:
    notes = list(column.notes)
    if column.strays:
        places = listing(
            f"{text[:40]!r} in row {row + 1 if rows is None else rows[row]}" for row, text in column.strays.items()
        )
        is_outcome = partial(re.fullmatch, "|".join(OUTCOME_WORDS.values()))
        outlook = "Correct it, or it counts as missing."
        if all(is_outcome(text.strip().casefold()) for text in column.strays.values()):
            outlook = "A search for the next runs reads such words. Elsewhere they are missing values."
        notes.append(f"Column {name!r} holds numbers, but not {places}. {outlook}")
        warn(notes[-1], stacklevel=4)
    return notes
