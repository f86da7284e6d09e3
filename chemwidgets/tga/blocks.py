"""An instrument's export as blocks of numbers, each under its headings.

Makers differ in detail but share a structure: lines of metadata, one to three lines of headings, and rows of numbers,
which step titles or repeated headings may interrupt. Only that structure is relied on.
"""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File, decode
from chemwidgets.common.tables.grid import check_size
from chemwidgets.common.tables.numbers import is_gap, is_number
from chemwidgets.common.tables.workbooks import every_row, is_workbook
from chemwidgets.tga.runs import MAX_SAMPLES
from chemwidgets.tga.signals import find_unit, read_heading

_SEPARATORS = "\t;|, "  # of those that do about as well, the first is taken
_SAMPLED_LINES = 150
_MOST_HEADING_LINES = 3
_MOST_TEXT_LINES = 20_000
_MOST_SHEETS = 100
_ALL_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
_ONLY_NUMBERS = re.compile(r"[-+\d.,eE\s]*")
_NUMBERED_SIGNAL = re.compile(r"(?i)sig(\d{1,2})\W+(.+)")
_NAME_AND_UNIT = re.compile(r"\S+(?: [(\[][^)\]]*[)\]])?")


@dataclass
class Block:
    """Rows of cells, with the line of the file that each came from. A bare table has no `headings`."""

    headings: list[str]
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Export:
    """`text` is every line that is not a row of numbers."""

    blocks: list[Block]
    text: str
    separator: str


def parse(file: File) -> Export:
    if is_workbook(file):  # TRIOS writes a sheet for each step
        return _gather(file.name, ((row, _is_data(row)) for row in every_row(file, _MOST_SHEETS)), "\t", [])
    text = decode(file).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise InputError(f"{file.name} is a binary file. Export the run as text or CSV from the instrument's software.")
    if text.count("\n") > 3 * MAX_SAMPLES:
        raise InputError(f"{file.name} is past the limit of {MAX_SAMPLES:,} samples. Export fewer points.")
    lines = text.split("\n")
    sample = [line[:2000] for line in lines[:: len(lines) // _SAMPLED_LINES + 1]]
    scores = {each: _tidiness(sample, each) for each in _SEPARATORS}
    separator = next(each for each, score in scores.items() if score >= 0.8 * max(scores.values()))
    check_size(file.name, text.count(separator) if separator != " " else len(text) // 8, 1)
    # Lines that differ only in their digits are judged once.
    is_data = lru_cache(_MOST_TEXT_LINES)(lambda shape: _is_data(_split(shape, separator)))
    verdicts = map(is_data, text.encode().translate(_ALL_ONES).decode().split("\n"))
    return _gather(file.name, zip((_split(line, separator) for line in lines), verdicts, strict=True), separator, lines)


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if '"' in line and len(line) < csv.field_size_limit():
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)


def _tidiness(lines: list[str], separator: str) -> float:
    """How cleanly a separator cuts lines into numbers."""
    score = 0.0
    for line in lines:
        cells = [cell for cell in _split(line, separator)[:12] if cell.strip()]
        numbers = sum(map(is_number, cells))
        score += (numbers / len(cells)) ** 2 if numbers > 1 else 0
    return score


def _is_data(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    if len(filled) < 2 or _ONLY_NUMBERS.fullmatch("".join(filled)):
        return len(filled) >= 2
    numbers = sum(map(is_number, filled))
    return numbers >= 3 or (numbers == 2 and len([cell for cell in filled if not is_gap(cell)]) <= 3)


def _gather(name: str, rows: Iterable[tuple[list[str], bool]], separator: str, lines: list[str]) -> Export:
    blocks: list[Block] = []
    text: list[str] = []
    listed: list[str] = []  # TA's Q series lists its columns among the metadata
    pending: list[list[str]] = []  # the lines of text since the last row of numbers
    for number, (cells, is_data) in enumerate(rows, start=1):
        if not is_data:
            if "".join(cells).strip():
                pending.append([lines[number - 1]] if separator == " " else cells)
                text.append("\t".join(cell.strip() for cell in cells if cell.strip())[:500])
                if signal := _NUMBERED_SIGNAL.fullmatch(text[-1]):
                    listed = [*listed[: int(signal[1]) - 1], signal[2].replace("\t", " ")]
                if len(text) > _MOST_TEXT_LINES:
                    raise InputError(f"{name} is mostly text, not rows of time, temperature and mass.")
            continue
        if pending or not blocks:
            headings = listed if len(listed) == _width(cells) else _headings(pending, len(cells), separator)
            alike = blocks and _width(cells) == _width(blocks[-1].rows[0])
            if not (alike and headings in ([], blocks[-1].headings)):
                if blocks and not headings and not _ONLY_NUMBERS.fullmatch("".join(cells)):
                    continue  # metadata that is rich in numbers
                blocks.append(Block(headings))
            pending = []
        blocks[-1].rows.append(cells)
        blocks[-1].lines.append(number)
    return Export(blocks, "\n".join(text), separator)


def _width(cells: list[str]) -> int:
    return max(at for at, cell in enumerate(cells, start=1) if cell.strip())


def _headings(above: list[list[str]], width: int, separator: str) -> list[str]:
    """The heading of each column, joined from the lines above its numbers; none if those name no signals."""
    rows = [_aligned(cells[0], width) if separator == " " else cells for cells in above[-_MOST_HEADING_LINES - 3 :]]
    rows = [row for row in rows if sum(bool(cell.strip()) for cell in row) > 1][-_MOST_HEADING_LINES:]
    found: list[str] = []
    for first in reversed(range(len(rows))):
        columns = range(max(map(len, rows[first:])))
        headings = [" ".join(" ".join(row[at] for row in rows[first:] if at < len(row)).split()) for at in columns]
        signals = [signal for signal in map(read_heading, headings) if signal]
        quantities = {signal.quantity for signal in signals}
        only_units = sum(find_unit(cell) is not None for cell in rows[first]) > 1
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
