"""An instrument's export as blocks of numbers, each under its headings.

Makers differ in detail but share a structure: lines of metadata, one to three lines of headings, and rows of numbers,
which step titles or repeated headings may interrupt. Only that structure is relied on.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import accumulate, chain

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Integers
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.tables import as_typed, label, row_numbers, source_name, units_of
from chemwidgets.common.tables.body import SUMMARY_LABEL
from chemwidgets.common.tables.cells import clean_text, is_gap, is_number
from chemwidgets.common.tables.grid import find_separator, split_rows, text_of
from chemwidgets.common.tables.reading import distinct_names
from chemwidgets.common.tables.workbooks import every_row, is_workbook
from chemwidgets.tga.io.headings import find_unit, read_heading
from chemwidgets.tga.measured.runs import MAX_SAMPLES

_SAMPLED_LINES = 150
_MOST_HEADING_LINES = 3
_NEARBY_LINES = 6
_MOST_TEXT_LINES = 20_000
_MOST_SHEETS = 100
_ALL_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
_ONLY_NUMBERS = re.compile(r"[-+\d.,eE\s]*")
_NUMBERED_SIGNAL = re.compile(r"(?i)sig(\d{1,2})\W+(.+)")
_NAME_AND_UNIT = re.compile(r"\S+(?: [(\[][^)\]]*[)\]])?")


@dataclass(frozen=True, eq=False)
class Block:
    """Cells as typed, under distinct names, and the number of each row in its file. A bare table has no `headings`."""

    table: pd.DataFrame
    headings: dict[str, str]
    positions: dict[str, int]  # among the file's columns, empty ones counted
    row_numbers: Integers

    @classmethod
    def of(cls, cells: pd.DataFrame, headings: Sequence[str], numbers: Sequence[int] | Integers) -> "Block":
        cells = cells.set_axis(range(cells.shape[1]), axis=1)
        named = [headings[at] if at < len(headings) else "" for at in range(cells.shape[1])]
        names = distinct_names(named, [])
        kept = [at for at, heading in enumerate(named) if heading or cells[at].fillna("").ne("").any()]
        table = cells[kept].set_axis([names[at] for at in kept], axis=1).reset_index(drop=True)
        headed = {names[at]: named[at] for at in kept if named[at]}
        return cls(table, headed, {names[at]: at for at in kept}, np.array(numbers, np.intp))

    @cached_property
    def summary_rows(self) -> list[int]:
        """The positions of any last rows that are labelled as a total or a mean."""
        last = dict(enumerate(_texts(self.table[-_NEARBY_LINES:]), max(len(self.table) - _NEARBY_LINES, 0)))
        found = [at for at, row in last.items() if any(SUMMARY_LABEL.fullmatch(cell.strip()) for cell in row)]
        return found if len(found) < len(last) else []  # else it is a run's name

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """Some cells of each column, from top to bottom."""
        rows = np.unique(np.linspace(0, len(self.table) - 1, _SAMPLED_LINES).astype(int))
        cells = self.table.iloc[rows].to_numpy(dtype=object, na_value="").T
        return {name: [str(cell).strip() for cell in each] for name, each in zip(self.positions, cells, strict=True)}


@dataclass(frozen=True)
class Export:
    """`text` is every line that is not a row of numbers.

    Rows are numbered on through a workbook of several `sheets`, which has the count of rows above each.
    """

    name: str
    blocks: list[Block]
    text: str = ""
    sheets: dict[str, int] = field(default_factory=dict)

    def sheet_of(self, row: int) -> str:
        return next((name for name in reversed(self.sheets) if self.sheets[name] < row), "")

    def place(self, row: int) -> str:
        """A row's number as its owner sees it."""
        return f"{row - self.sheets[sheet]} of sheet {sheet!r}" if (sheet := self.sheet_of(row)) else str(row)


@dataclass
class _Rows:
    """A block while it is being gathered."""

    headings: list[str]
    rows: list[list[str]] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)

    def add(self, number: int, cells: list[str]) -> None:
        self.rows.append(cells)
        self.numbers.append(number)

    def block(self) -> Block:
        if len(self.rows[-1]) < len(self.rows[-2]):  # a row cut short may end in half a number
            self.rows[-1] = self.rows[-1][:-1]
        width = max(map(len, self.rows))
        cells = np.array([row if len(row) == width else row + [""] * (width - len(row)) for row in self.rows], object)
        return Block.of(pd.DataFrame(cells, dtype=object), self.headings, self.numbers)


def parse(file: File) -> Export:
    if is_workbook(file):  # TRIOS writes a sheet for each step
        sheets = {name: rows for name, rows in every_row(file, _MOST_SHEETS).items() if rows}
        export = _gather(file.name, enumerate(chain.from_iterable(sheets.values()), start=1))
        above = accumulate(map(len, sheets.values()), initial=0)
        return replace(export, sheets=dict(zip(sheets, above, strict=False))) if len(sheets) > 1 else export
    text = text_of(file)
    if text.count("\n") > 3 * MAX_SAMPLES:
        raise InputError(f"{file.name} is past the limit of {MAX_SAMPLES:,} samples. Export fewer points.")
    lines = text.split("\n")
    if text.count('"') % 2:  # instruments write an operator's remark as it was typed
        lines = [line.replace('"', "") if line.count('"') % 2 else line for line in lines]
        text = "\n".join(lines)
    separator = find_separator(line[:2000] for line in lines[:: len(lines) // _SAMPLED_LINES + 1])
    rows = split_rows(file.name, text, separator)
    return _gather(file.name, enumerate(rows, start=1), lines if separator == " " else ())


def parse_table(table: pd.DataFrame) -> Export:
    """A DataFrame's cells as they stand, unless its top rows prove to be more headings."""
    name, numbers, units = source_name(table) or "The table", row_numbers(table), units_of(table)
    levels = [column if isinstance(column, tuple) else (column,) for column in table.columns]
    headings = [" ".join(part for part in parts if isinstance(part, str)) for parts in levels]
    headings = [label(heading, units.get(heading)) for heading in headings]
    if table.columns.is_unique:  # a reader may have taken the names of runs for numbers
        table = as_typed(table, table.columns[[not read_heading(heading) for heading in headings]])
    if any(table.index.names) or table.index.dtype.kind not in "iu":
        headings = [*(str(each or "") for each in table.index.names), *headings]
        table = table.reset_index(allow_duplicates=True)
    if len(table) > 1 and _is_data(_texts(table[:1])[0]):
        return Export(name, [Block.of(table, headings, numbers)])
    return _gather(name, zip([0, *numbers], [headings, *_texts(table)], strict=True))


def _texts(table: pd.DataFrame) -> list[list[str]]:
    return [list(map(str, row)) for row in table.to_numpy(dtype=object, na_value="").tolist()]


@lru_cache(_MOST_TEXT_LINES)
def _is_data_shape(shape: bytes) -> bool:
    return _is_data(shape.decode().split("\0"))


def _is_data(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    if len(filled) < 2 or _ONLY_NUMBERS.fullmatch("".join(filled)):
        return len(filled) >= 2
    numbers = sum(map(is_number, filled))
    return numbers >= 3 or (numbers == 2 and len([cell for cell in filled if not is_gap(cell)]) <= 3)


def _gather(name: str, rows: Iterable[tuple[int, list[str]]], aligned: Sequence[str] = ()) -> Export:
    """`aligned` has the lines of a text that is laid out with spaces."""
    blocks: list[_Rows] = []
    text: list[str] = []
    listed: list[str] = []  # TA's Q series lists its columns among the metadata
    pending: list[tuple[int, list[str]]] = []  # the lines of text since the last row of numbers
    for number, cells in rows:
        # Rows that differ only in their digits are judged once.
        if not _is_data_shape("\0".join(cells).encode(errors="replace").translate(_ALL_ONES)):
            if "".join(cells).strip():
                pending.append((number, cells))
                text.append(
                    "\t".join(" ".join(cells).split() if aligned else filter(None, map(str.strip, cells)))[:500]
                )
                if signal := _NUMBERED_SIGNAL.fullmatch(text[-1]):
                    listed = [*listed[: int(signal[1]) - 1], signal[2].replace("\t", " ")]
                if len(text) > _MOST_TEXT_LINES:
                    raise InputError(f"{name} is mostly text, not rows of time, temperature and mass.")
            continue
        if pending or not blocks:
            above = [_aligned(aligned[at - 1], len(cells)) if aligned else row for at, row in pending[-_NEARBY_LINES:]]
            headings = listed if len(listed) == _width(cells) else _headings(above, len(cells))
            headings = headings or ([] if blocks else _unknown_headings(above, _width(cells)))
            if blocks and _carries_on(blocks[-1], headings, cells):
                for at, row in pending:  # a row with too many gaps to pass for data is still to be accounted for
                    if not headings and len(row) == len(cells) and any(map(is_number, row)):
                        blocks[-1].add(at, row)
            elif blocks and not headings and not _ONLY_NUMBERS.fullmatch("".join(cells)):
                continue  # metadata that is rich in numbers
            else:
                blocks.append(_Rows(headings))
            pending = []
        blocks[-1].add(number, cells)
    return Export(name, [each.block() for each in blocks if len(each.rows) > 1], "\n".join(text))


def _carries_on(block: _Rows, headings: list[str], cells: list[str]) -> bool:
    widths = _width(block.rows[0]), _width(block.rows[-1]), len(block.headings)
    return headings in ([], block.headings) and _width(cells) in widths


def _unknown_headings(above: list[list[str]], width: int) -> list[str]:
    """The line just above the numbers, if it has a name for each column, though none that we know."""
    return [clean_text(cell) for cell in above[-1]] if above and sum(map(bool, above[-1])) == width else []


def _width(cells: list[str]) -> int:
    return max((at for at, cell in enumerate(cells, start=1) if cell.strip()), default=0)


def _headings(above: list[list[str]], width: int) -> list[str]:
    """The heading of each column, joined from the lines above its numbers; none if those name no signals."""
    rows = [row for row in above if sum(bool(cell.strip()) for cell in row) > 1][-_MOST_HEADING_LINES:]
    found: list[str] = []
    for first in reversed(range(len(rows))):
        columns = range(max(map(len, rows[first:])))
        cells = ([row[at] for row in rows[first:] if at < len(row) and row[at].strip() != "-"] for at in columns)
        headings = [" ".join(" ".join(each).split()) for each in cells]
        signals = [signal for signal in map(read_heading, headings) if signal]
        quantities = {signal.quantity for signal in signals}
        only_units = sum(find_unit(cell) is not None for cell in rows[first]) >= min(len(quantities), 2)
        if len(quantities) > 1 or (len(headings) >= width and any(signal.unit for signal in signals)):
            found = headings
            if "time" in quantities and not only_units:
                break
    while found and not found[-1]:
        found.pop()
    return found


def _aligned(line: str, width: int) -> list[str]:
    """A line of headings in a table laid out with spaces. A leading index column may have none."""
    line = line.strip().lstrip("#").strip()[:2000]
    for cells in (re.split(r"\s{2,}", line), line.split(), _NAME_AND_UNIT.findall(line)):
        if len(cells) == width:
            return cells
    return ["", *line.split()] if len(line.split()) == width - 1 else []
