"""Text as lines of cells, before anything is known of headers or numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File, decode
from chemwidgets.common.tables.numbers import LONGEST_EXACT_DIGITS, is_number

MAX_COLUMNS = 5_000
MAX_CELLS = 30_000_000
_SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also stand in names and numbers
_OWN_SEPARATOR = "\x1f"  # for sheets and aligned text, which have none
_SAMPLE_LINES = 200
# Before 3.1 pandas may misread a last digit unless it is given this option, and from then on it warns of the option.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}
_LINE = re.compile(r".*\n?")
_SEPARATOR_LINE = re.compile(r'"?sep=([\t -!#-~])"?\n', re.IGNORECASE)
_MARKDOWN_LINE = re.compile(r"^(?:```.*|\|[-:| ]+\|)$", re.MULTILINE)


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def check_size(name: str, n_rows: int, n_columns: int) -> None:
    """Refuse a table past the stated limits."""
    if n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"{name} is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Keep only what you need."
        )


@dataclass(frozen=True)
class Grid:
    """A stretch of a file, from `first_line` on. Its first lines are read one by one, and its bulk by pandas."""

    name: str
    text: str
    separator: str
    first_line: int = 1
    is_sheet: bool = False

    def lines(self) -> Iterator[Line]:
        """Those that are not blank."""
        numbered = enumerate(self._rows(), start=self.first_line)
        return (Line(number, cells) for number, cells in numbered if "".join(cells).strip())

    def below(self, line_number: int) -> "Grid":
        rows = islice(self._rows(), line_number - self.first_line + 1)
        breaks = sum(1 + "".join(cells).count("\n") for cells in rows)  # a quoted cell may hold some
        return replace(self, text="".join(self.text.split("\n", breaks)[breaks:]), first_line=line_number + 1)

    def columns(self, numeric: Sequence[bool], decimal: str | None) -> list[NDArray[Any]]:
        """Every column, with a cell for each line: as text, or as floats where `numeric` proves to be plainly so."""
        check_size(self.name, self.text.count("\n"), len(numeric))
        try:
            return self._parsed(numeric, decimal)
        except pd.errors.ParserError:  # the lines differ in length, or a quote is left open
            width = max(len(numeric), *map(len, self._rows()))
            check_size(self.name, self.text.count("\n"), width)
            padded = _joined((cells + [""] * (width - len(cells)) for cells in self._rows()), self.separator)
            return replace(self, text=padded)._parsed([*numeric, *[False] * (width - len(numeric))], decimal)

    def _parsed(self, numeric: Sequence[bool], decimal: str | None) -> list[NDArray[Any]]:
        # pandas takes the width from the first line, so a blank one of full width leads.
        content = ('""' + self.separator * (len(numeric) - 1) + "\n" + self.text).encode(errors="replace")

        def read(numbers: list[int], texts: list[int]) -> dict[int, NDArray[Any]]:
            empty_cells: dict[Any, list[str]] = {position: [""] for position in numbers}
            frame: Any = pd.read_csv(
                io.BytesIO(content),
                sep=self.separator,
                header=None,
                usecols=None if len(numbers) + len(texts) == len(numeric) else texts,
                dtype=dict.fromkeys(texts, object),
                na_values=empty_cells,
                keep_default_na=False,
                decimal=decimal or ".",
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                **_EXACT_FLOATS,
            )
            return {position: frame[position].to_numpy()[1:] for position in numbers + texts}

        numbers = [position for position, is_numeric in enumerate(numeric) if is_numeric and decimal]
        columns = read(numbers, sorted(set(range(len(numeric))) - set(numbers)))
        if doubtful := [position for position in numbers if not _is_plain(columns[position])]:
            columns |= read([], doubtful)
        return [columns[position] for position in range(len(numeric))]

    def _rows(self) -> Iterator[list[str]]:
        try:
            for cells in _split((match[0] for match in _LINE.finditer(self.text + "\n")), self.separator):
                if cells and cells[-1].endswith("\n\n") and self.text.count('"') % 2:
                    raise csv.Error("a cell runs to the end of the file")
                yield cells
        except csv.Error as error:
            raise InputError(
                f"{self.name} cannot be split into cells ({error}). Look for an unclosed quote."
            ) from error


def _is_plain(values: NDArray[Any]) -> bool:
    """pandas also reads "inf", and rounds long identifiers."""
    return values.dtype.kind == "f" and not (np.abs(values) >= 10.0**LONGEST_EXACT_DIGITS).any()


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _joined(rows: Iterable[Sequence[str]], separator: str) -> str:
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(rows)
    return stream.getvalue()


def sheet_grid(name: str, rows: Iterable[Sequence[str]]) -> Grid:
    return Grid(name, _joined(rows, _OWN_SEPARATOR).replace("\r", " "), _OWN_SEPARATOR, is_sheet=True)


def text_of(file: File) -> str:
    """With plain line ends, and without Markdown's fences and rules."""
    text = decode(file)
    if "\0" in text:
        raise InputError(f"{file.name} is not a text table. Save it as CSV or xlsx.")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return _MARKDOWN_LINE.sub("", text) if "|" in text or "`" in text else text


def text_grid(file: File) -> Grid:
    """Split a text file at whichever separator gives the most regular table."""
    text = text_of(file)
    if declared := _SEPARATOR_LINE.match(text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        first_lines = (match[0].rstrip("\n") for match in islice(_LINE.finditer(text), _SAMPLE_LINES))
        separator = _find_separator([line for line in first_lines if line.strip()])
    if separator == " ":
        return Grid(file.name, _joined(_aligned(text), _OWN_SEPARATOR), _OWN_SEPARATOR)
    return Grid(file.name, text, separator)


def is_delimited(grid: Grid) -> bool:
    """Whether the grid's text is the file's own, so that more of the file can be split in the same way."""
    return grid.separator != _OWN_SEPARATOR


def _aligned(text: str) -> Iterator[list[str]]:
    """Columns laid out with spaces, in which a single space may be part of a name."""
    gap = re.compile(r" {2,}" if "  " in text.lstrip().partition("\n")[0].strip() else " +")
    return (gap.split(match[0].strip()) for match in _LINE.finditer(text))


def _find_separator(lines: list[str]) -> str:
    single_column = "\t"
    if not lines or ("," not in lines[0] and all(is_number(line) for line in lines[1:])):
        return single_column
    scores = {separator: _regularity(lines, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    if scores[best]:
        return best
    return " " if _regularity(lines, " ") > 1 else single_column


def _regularity(lines: list[str], separator: str) -> float:
    """The share of rows of the usual width plus the share of cells that are numbers; 0 if few rows split."""
    text = "\n".join(lines)
    if separator not in text:
        return 0.0
    try:
        rows = [row for row in (_aligned(text) if separator == " " else _split(lines, separator)) if len(row) > 1]
    except csv.Error:
        return 0.0
    if not rows or 4 * len(rows) <= len(lines):
        return 0.0
    cells = [cell for row in rows[-20:] for cell in row[:50]]
    usual_width_count = Counter(map(len, rows)).most_common(1)[0][1]
    return usual_width_count / len(lines) + sum(map(is_number, cells)) / len(cells)
