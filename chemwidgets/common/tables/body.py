"""The rows under a header: which are data, and which are blank, repeated headers, totals or remarks."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import compress, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chemwidgets.common.errors import InputError
from chemwidgets.common.tables.cells import is_number, read_number
from chemwidgets.common.tables.grid import Grid, Line
from chemwidgets.common.tables.layout import Layout, count_cells

SUMMARY_LABEL = re.compile(
    r"(?i)(?:grand )?(?:totals?|sum|summe|mean|average|avg|median|std|sd|st\.? ?dev\.?|standard deviation):?"
)

Cells = NDArray[Any]
"""A column: text, or floats with NaN for an empty cell."""

Test = Callable[[Cells], NDArray[np.bool_]]


@dataclass(frozen=True, eq=False)
class Body:
    line_numbers: NDArray[np.intp]
    columns: list[Cells]

    def __len__(self) -> int:
        return len(self.line_numbers)

    def line(self, row: int) -> Line:
        cells = (column[row] for column in self.columns)
        texts = [cell if isinstance(cell, str) else "" if np.isnan(cell) else f"{cell:g}" for cell in cells]
        return Line(int(self.line_numbers[row]), texts)

    def without(self, rows: Any) -> "Body":
        if not len(rows):
            return self
        kept = np.delete(np.arange(len(self)), rows)
        return Body(self.line_numbers[kept], [column[kept] for column in self.columns])


def read_body(grid: Grid, layout: Layout, columns: list[Cells], *, ends_table: bool = True) -> tuple[Body, list[Line]]:
    """The rows of data in the `columns` of a stretch below the header, and the lines that are not data."""
    body = Body(grid.first_line + np.arange(len(columns[0])), columns)
    body = body.without(_passing(np.arange(len(body)), ((column, is_empty) for column in columns)))
    if layout.header and grid.separator:
        _check_widths(grid.name, body, len(layout.header.cells))
    end = len(body)
    while ends_table and end > 1 and _is_footer(body.line(end - 1), layout.numeric):
        end -= 1
    repeats = _repeats(layout.header, body, end) if layout.header else []
    _check_for_second_table(grid.name, body, layout, np.setdiff1d(_after_gaps(body, end), repeats))
    outside = [*repeats, *range(end, len(body))]
    return body.without(outside), [body.line(row) for row in outside]


def is_empty(cells: Cells) -> NDArray[np.bool_]:
    return np.array([not cell.strip() for cell in cells], bool) if cells.dtype == object else np.isnan(cells)


def _passing(rows: NDArray[np.intp], tests: Iterable[tuple[Cells, Test]]) -> NDArray[np.intp]:
    """The rows that pass the test on every column. Floats go first, and leave little text to look at."""
    for cells, test in sorted(tests, key=lambda pair: pair[0].dtype == object):
        if len(rows):
            rows = rows[test(cells[rows])]
    return rows


def _repeats(header: Line, body: Body, end: int) -> list[int]:
    def reads(name: str, cells: Cells) -> NDArray[np.bool_]:
        if cells.dtype == object:
            return np.asarray(cells == name)
        number = read_number(name)
        return np.asarray(cells == number.with_point) if number else np.isnan(cells) & (not name)

    tests = [partial(reads, name) for name, _ in zip_longest(header.cells, body.columns, fillvalue="")]
    return [int(row) for row in _passing(np.arange(end), zip(body.columns, tests, strict=True))]


def _after_gaps(body: Body, end: int) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(body.line_numbers[:end]) > 1) + 1


def _check_for_second_table(name: str, body: Body, layout: Layout, rows: NDArray[np.intp]) -> None:
    plain = [column for column in compress(body.columns, layout.numeric) if column.dtype != object]
    for row in _passing(rows, ((column, is_empty) for column in plain)):
        line = body.line(row)
        numbers, words = count_cells(line, layout.numeric)
        identifiers = sum(cell.strip()[:1].isdecimal() for cell in compress(line.cells, layout.numeric))
        if numbers == 0 and words - identifiers > 1:
            raise InputError(f"A second table starts at line {line.number} of {name}. Give each its own sheet or file.")


def _check_widths(name: str, body: Body, header_width: int) -> None:
    filled = {int(row) for column in body.columns[header_width:] for row in np.flatnonzero(~is_empty(column))}
    for number, cells in map(body.line, sorted(filled)):
        if any(map(is_number, cells[header_width:])):
            raise InputError(
                f"Line {number} of {name} has more cells than the header. Name every column, or, if "
                "commas mark both decimals and cells, save the file with semicolons or as xlsx."
            )


def _is_footer(line: Line, numeric: list[bool]) -> bool:
    first = next(cell.strip() for cell in line.cells if cell.strip())
    # A lone name is a row that is still to be filled in; a remark reads as a sentence.
    reads_as_remark = len(first.split()) > 2 or first.startswith(("#", "*")) or ": " in first
    is_remark = line.width == 1 and sum(numeric) > 1 and reads_as_remark
    return is_remark or (any(numeric) and SUMMARY_LABEL.fullmatch(first) is not None)
