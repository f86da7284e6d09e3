"""Text or a sheet as lines of cells, before anything is known of headers or numbers."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File, decode
from chemwidgets.common.tables.cells import is_number
from chemwidgets.common.tables.formats import require_text
from chemwidgets.common.tables.identifiers import LONGEST_EXACT_DIGITS

MAX_COLUMNS = 5_000
MAX_CELLS = 30_000_000
SAMPLE_LINES = 200
_SEPARATORS = "\t;|, "  # a tie goes to the first, since commas and spaces also stand in names and numbers
_OWN_SEPARATOR = "\x1f"  # for aligned text, which has none
# Before 3.1 pandas may misread a last digit unless it is given this option, and from then on it warns of the option.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}
_FILLED_LINE = re.compile(r"(?m)^.*[^\s,;|].*")
_QUOTED = re.compile(r'(?<![^\r\n\t;|, \x1f])"(?:[^"]++|"")*+"')
_LONE_RETURN = re.compile(rf"({_QUOTED.pattern})|\r")
_SEPARATOR_LINE = re.compile(r'"?sep=([\t -!#-~])"?\n', re.IGNORECASE)
_MARKDOWN_LINE = re.compile(r"^(?:```.*|\|[-:| ]+\|)$", re.MULTILINE)
_UNSPLIT = re.compile(r"[\t;|,]|\d +-?\d")

Rows = list[list[str]]


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def width(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))


def check_size(name: str, n_rows: int, n_columns: int) -> None:
    """Refuse a table past the stated limits."""
    if n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"{name} is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Keep only what you need."
        )


@dataclass(frozen=True)
class CellGrid:
    """A sheet, or a short text that has been split whole, from `first_line` on."""

    name: str
    rows: Rows
    separator: str = ""  # a sheet has none
    first_line: int = 1

    def lines(self, count: int) -> list[Line]:
        """The first that are not blank."""
        numbered = enumerate(self.rows, start=self.first_line)
        return list(islice((Line(number, cells) for number, cells in numbered if "".join(cells).strip()), count))

    def below(self, line_number: int) -> "CellGrid":
        return replace(self, rows=self.rows[line_number - self.first_line + 1 :], first_line=line_number + 1)

    def columns(self, numeric: Sequence[bool], decimal: str | None) -> list[NDArray[Any]]:
        """Every column as text, with a cell for each line."""
        return [np.array(cells[1:], object) for cells in zip_longest(numeric, *self.rows, fillvalue="")]

    def cells(self, position: int, width: int) -> NDArray[Any]:
        return np.array([row[position] if position < len(row) else "" for row in self.rows], object)


@dataclass(frozen=True)
class TextGrid:
    """A stretch of delimited text, from `first_line` on."""

    name: str
    text: str
    separator: str
    first_line: int = 1

    @property
    def is_delimited(self) -> bool:
        """Whether the text is the file's own, so that more of the file can be split in the same way."""
        return self.separator != _OWN_SEPARATOR

    def lines(self, count: int) -> list[Line]:
        """About as many of the first that are not blank."""
        return self.split(_top(self.text, count)).lines(count)

    def split(self, top: str) -> CellGrid:
        """The rows that begin in `top`, which is the start of the text or all of it."""
        widths = _widths(top, self.separator)
        check_size(self.name, len(widths), max(widths))
        if '"' not in top and not top.startswith(" ") and f"{self.separator} " not in top and "\n " not in top:
            rows = [line.split(self.separator) for line in top.removesuffix("\n").split("\n")]  # nothing to parse
            return CellGrid(self.name, rows, self.separator, self.first_line)
        rows = self._read(max(widths), nrows=len(widths) + 1, dtype=object).to_numpy()[1:].tolist()
        for cells, width in zip(rows, widths, strict=False):
            while len(cells) > width and not cells[-1]:
                cells.pop()
        return CellGrid(self.name, rows, self.separator, self.first_line)

    def below(self, line_number: int) -> "TextGrid":
        count = line_number - self.first_line + 1
        is_quoted = '"' in _top(self.text, count)
        above = self.split(_top(self.text, SAMPLE_LINES + count)).rows[:count] if is_quoted else []
        breaks = count + sum("".join(cells).count("\n") for cells in above)  # a quoted cell may hold some
        return replace(self, text="".join(self.text.split("\n", breaks)[breaks:]), first_line=line_number + 1)

    @property
    def next_line(self) -> int:
        return self.first_line + _unquoted(self.text).count("\n")

    def columns(self, numeric: Sequence[bool], decimal: str | None) -> list[NDArray[Any]]:
        """Every column, with a cell for each line: as text, or as floats where `numeric` proves to be plainly so."""
        check_size(self.name, self.text.count("\n"), len(numeric))
        numbers = {position for position, is_numeric in enumerate(numeric) if is_numeric and decimal}
        texts = {position: object for position in range(len(numeric)) if position not in numbers}
        frame = self._read(len(numeric), dtype=texts, na_values={at: [""] for at in numbers}, decimal=decimal or ".")
        columns = {at: column.to_numpy()[1:] for at, column in frame.items()}
        if doubtful := [at for at in columns if at not in texts and not (at in numbers and _is_plain(columns[at]))]:
            again = self._read(len(columns), usecols=doubtful, dtype=object)
            columns |= {at: column.to_numpy()[1:] for at, column in again.items()}
        return list(columns.values())

    def cells(self, position: int, width: int) -> NDArray[Any]:
        return self._read(width, usecols=[position], dtype=object)[position].to_numpy()[1:]

    def _read(self, width: int, **options: Any) -> pd.DataFrame:
        """With a blank row on top, from which pandas takes the width."""
        try:
            frame: pd.DataFrame = pd.read_csv(
                io.BytesIO(('""' + self.separator * (width - 1) + "\n" + self.text).encode(errors="replace")),
                sep=self.separator,
                header=None,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                **options,
                **_EXACT_FLOATS,
            )
        except pd.errors.ParserError as error:
            if (widest := max(_widths(self.text, self.separator))) <= width:
                raise InputError(f"{self.name} cannot be split into cells. Look for an unclosed quote.") from error
            check_size(self.name, self.text.count("\n"), widest)
            return self._read(widest, **options)
        return frame


Grid = CellGrid | TextGrid


def _is_plain(values: NDArray[Any]) -> bool:
    """pandas also reads "inf", and rounds long identifiers."""
    return values.dtype.kind == "f" and not (np.abs(values) >= 10.0**LONGEST_EXACT_DIGITS).any()


def _top(text: str, count: int) -> str:
    """Up to the end of so many filled lines."""
    last = next(islice(_FILLED_LINE.finditer(text), count, None), None)
    return text[: last.start()] if last else text


def _unquoted(text: str) -> str:
    return _QUOTED.sub("q", text) if '"' in text else text


def _widths(text: str, separator: str) -> list[int]:
    return [line.count(separator) + 1 for line in _unquoted(text).removesuffix("\n").split("\n")]


def text_of(file: File) -> str:
    """With plain line ends, and without Markdown's fences and rules."""
    text = decode(file)
    require_text(file, text)
    if "\r" in text:  # a lone one in a quoted cell belongs to the cell
        text = text.replace("\r\n", "\n")
        if "\r" in text:
            text = _LONE_RETURN.sub(lambda match: match[1] or "\n", text)
    return _MARKDOWN_LINE.sub("", text) if "|" in text or "`" in text else text


def text_grid(file: File) -> TextGrid:
    """A text file, to be split at whichever separator gives the most regular table."""
    text = text_of(file)
    if declared := _SEPARATOR_LINE.match(text):
        return _grid(file.name, text[declared.end() - 1 :], declared[1])
    return _grid(file.name, text, find_separator(_top(text, SAMPLE_LINES).split("\n")))


def split_rows(name: str, text: str, separator: str) -> Rows:
    """The cells of every line, blank ones too."""
    grid = _grid(name, text, separator)
    return grid.split(grid.text).rows


def split_if_short(grid: TextGrid) -> Grid:
    """A text that is all sample is split just once."""
    return grid.split(grid.text) if grid.text.count("\n") <= SAMPLE_LINES else grid


def _grid(name: str, text: str, separator: str) -> TextGrid:
    return TextGrid(name, _aligned(text), _OWN_SEPARATOR) if separator == " " else TextGrid(name, text, separator)


def _aligned(text: str) -> str:
    """Columns that are laid out with spaces, in which a single space may be part of a name, given a separator."""
    lines = [line.strip() for line in text.split("\n")]
    filled = list(filter(None, lines)) or [""]
    is_padded = "  " in filled[0] and 2 * sum("  " in line for line in filled) >= len(filled)
    return re.sub(r"[ \t]{2,}" if is_padded else r"[ \t]+", _OWN_SEPARATOR, "\n".join(lines))


def find_separator(lines: Iterable[str]) -> str:
    """The separator of these lines of a table: a space if they are aligned, and a tab if they hold one column."""
    filled = [line for line in _unquoted("\n".join(lines)).split("\n") if line.strip()]
    if not filled or ("," not in filled[0] and all(map(is_number, filled[1:]))):
        return "\t"
    text = "\n".join(filled)
    scores = {separator: _regularity(text, separator) for separator in _SEPARATORS if separator in text}
    n_tabs, n_lines = Counter(line.strip().count("\t") for line in filled).most_common(1)[0]
    if n_tabs and 2 * n_lines > len(filled):  # spaces would also split the prose above such a table
        scores.pop(" ", None)
    return max(scores, key=scores.__getitem__) if any(scores.values()) else "\t"


def _regularity(text: str, separator: str) -> float:
    """How well a separator explains a table's shape, header included, and how little it leaves unsplit."""
    lines = (_aligned(text) if separator == " " else text).split("\n")
    mark = _OWN_SEPARATOR if separator == " " else separator
    counts = [line.count(mark) for line in lines]
    rows = [line for line, count in zip(lines, counts, strict=True) if count]
    if 4 * len(rows) <= len(lines):
        return 0.0
    usual = Counter(filter(None, counts)).most_common(1)[0][1] / len(lines)
    unbroken = max(len(list(run)) for splits, run in groupby(counts, bool) if splits) / len(lines)
    sample = [[cell.strip() for cell in row.split(mark, 50)[:50]] for row in rows[-12:]]
    if separator == " " and usual + np.mean([is_number(cell) for row in sample for cell in row]) <= 1:
        return 0.0  # words have spaces too
    clean = [all(is_number(cell) for cell in row if _UNSPLIT.search(cell)) for row in sample]
    return usual + unbroken + sum(clean) / len(clean)
