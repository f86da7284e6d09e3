"""Text to rows of cells, before anything is known of headers or numbers."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File, decode
from chemwidgets.common.tables.numbers import is_number

MAX_COLUMNS = 5_000
MAX_CELLS = 30_000_000
_SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also stand in names and numbers
_SAMPLE_LINES = 200
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_MARKDOWN_LINE = re.compile(r"^(?:```.*|\|[-:| ]+\|)$", re.MULTILINE)


@dataclass(frozen=True)
class Grid:
    """Rows of cells; row i is line i + 1 of the file. A workbook has no separator."""

    rows: list[list[str]]
    separator: str = ""


def check_size(name: str, n_rows: int, n_columns: int) -> None:
    """Refuse a table past the stated limits."""
    if n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"{name} is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Keep only what you need."
        )


def text_grid(file: File) -> Grid:
    """Split a text file at whichever separator gives the most regular table."""
    text = decode(file).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise InputError(f"{file.name} is not a text table. Save it as CSV or xlsx.")
    text = _MARKDOWN_LINE.sub("", text)
    if declared := _SEPARATOR_LINE.match(text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _find_separator([line for line in text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()])
    check_size(file.name, text.count("\n") + (text.count(separator) if separator != " " else 0), 1)
    try:
        rows = _split(text, separator, strict=False)
        if '"' in text and any("\n" in cell for cell in rows[-1]):
            _split(text, separator, strict=True)  # a quote that is never closed swallows every later row
    except (csv.Error, ValueError) as error:
        raise InputError(f"{file.name} cannot be split into cells ({error}). Look for an unclosed quote.") from error
    return Grid(rows, separator)


def _split(text: str, separator: str, *, strict: bool = False) -> list[list[str]]:
    if separator == " ":  # aligned columns, in which a single space may be part of a name
        gap = re.compile(r" {2,}" if "  " in text.lstrip().partition("\n")[0].strip() else " +")
        return [gap.split(line.strip()) for line in text.split("\n")]
    return list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict))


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
    try:
        rows = [row for row in _split("\n".join(lines), separator) if len(row) > 1]
    except csv.Error:
        return 0.0
    if not rows or 4 * len(rows) <= len(lines):
        return 0.0
    cells = [cell for row in rows[-20:] for cell in row[:50]]
    usual_width_count = Counter(map(len, rows)).most_common(1)[0][1]
    return usual_width_count / len(lines) + sum(map(is_number, cells)) / len(cells)
