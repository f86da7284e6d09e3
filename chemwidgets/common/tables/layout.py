"""Finding the top of a table: titles above it, its header and its units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, takewhile

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.tables.annotations import split_unit
from chemwidgets.common.tables.cells import clean_text, is_gap, is_number
from chemwidgets.common.tables.grid import SAMPLE_LINES, Grid, Line, check_size
from chemwidgets.common.units import is_unit

_ABOVE = "Above the table, left out: "
_QUALTRICS_LABELS = {("ResponseId", "Response ID"), ("StartDate", "Start Date"), ("V1", "ResponseID")}


@dataclass(frozen=True)
class Layout:
    """For each column a name and a unit (either may be ''), and whether its first cells are numbers."""

    names: list[str]
    units: list[str]
    numeric: list[bool]
    header: Line | None  # as it was typed
    last_line: int  # the data lie below it
    notes: list[str]
    sample: list[Line]  # the first rows of data


def find_layout(grid: Grid, header: int | bool | None) -> Layout:
    """Lay out a grid. `header` is the header's line number, False for none, or None to find it."""
    typed = grid.lines(SAMPLE_LINES + max(int(header or 0), 0))
    if not typed:
        raise InputError(f"{grid.name} is empty. Check that the export finished.")
    width = max(len(line.cells) for line in typed)
    check_size(grid.name, len(typed), width)
    lines = [Line(number, cells + [""] * (width - len(cells))) for number, cells in typed]

    n_labels = _qualtrics_labels(lines) if header in (None, 1) else 0
    numeric, blanks = _number_columns(lines[n_labels:][-SAMPLE_LINES:]), [""] * width
    if n_labels:
        notes = [f"The wording of the questions, left out: {quoted(lines[1 : n_labels + 1])}."]
        return Layout(_names(lines[0]), blanks, numeric, typed[0], lines[n_labels].number, notes, lines[n_labels + 1 :])
    position = _find_header(lines, numeric) if header is None or header is True else _given_header(lines, header)
    if position is None:
        start = next(i for i, line in enumerate(lines) if not any(numeric) or any(map(is_number, line.cells)))
        notes = ["No header was found, so the columns are numbered.", *_left_out_above(lines[:start])]
        return Layout(blanks, blanks, numeric, None, lines[start].number - 1, notes, lines[start:])
    units, last = blanks, lines[position]
    for last in takewhile(partial(_is_units_row, numeric=numeric), lines[position + 1 :]):
        units = [unit or _unit(cell) for unit, cell in zip(units, last.cells, strict=True)]
    notes, sample = _left_out_above(lines[:position]), [line for line in lines if line.number > last.number]
    return Layout(_names(lines[position]), units, numeric, typed[position], last.number, notes, sample)


def _names(header: Line) -> list[str]:
    return [unicodedata.normalize("NFC", " ".join(clean_text(cell).split())) for cell in header.cells]


def _qualtrics_labels(lines: list[Line]) -> int:
    """How many lines below the first describe the columns, as in a Qualtrics export."""
    for count, line in enumerate(lines[1:3], start=1):
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in line.cells):
            return count
    return int(len(lines) > 1 and not _QUALTRICS_LABELS.isdisjoint(zip(lines[0].cells, lines[1].cells, strict=True)))


def _left_out_above(lines: list[Line]) -> list[str]:
    return [f"{_ABOVE}{quoted(lines)}."] if lines else []


def titles_in(notes: Iterable[str]) -> list[str]:
    """The beginnings of the lines that a table's notes quote from above it."""
    return [text for note in notes if note.startswith(_ABOVE) for text in re.findall(r"line \d+ \(.(.*?)['\"]\)", note)]


def quoted(lines: Iterable[Line]) -> str:
    return listing(f"line {n} ({next(filter(None, map(str.strip, cells)))[:40]!r})" for n, cells in lines)


def _number_columns(sample: list[Line]) -> list[bool]:
    lower_part = sample[len(sample) // 2 :][-20:]
    columns = zip(*(line.cells for line in lower_part), strict=True)
    return [0 < 2 * sum(map(is_number, cells)) >= sum(not is_gap(cell) for cell in cells) for cells in columns]


def count_cells(line: Line, numeric: list[bool]) -> tuple[int, int]:
    """How many numbers and how many words a line has in the number columns."""
    cells = [cell for cell in compress(line.cells, numeric) if not is_gap(cell)]
    numbers = sum(map(is_number, cells))
    return numbers, len(cells) - numbers


def _given_header(lines: list[Line], header: int) -> int | None:
    if header is False:
        return None
    for position, line in enumerate(lines):
        if line.number == header:
            return position
    raise InputError(f"Line {header} is empty or past the end, so it cannot be the header. Lines count from 1.")


def _find_header(sample: list[Line], numeric: list[bool]) -> int | None:
    counts = cache(lambda position: count_cells(sample[position], numeric))
    usual_width = Counter(line.width for line in sample[len(sample) // 2 :][-40:]).most_common(1)[0][0]
    first_data = next(
        (i for i, line in enumerate(sample) if counts(i)[0] > counts(i)[1] and 2 * line.width > usual_width),
        len(sample),
    )
    worded = [i for i in range(first_data) if counts(i)[1] or not any(numeric)]
    worded = [i for i in worded if sample[i].width > 1 or usual_width <= 2]  # a lone cell is a title
    if not worded:
        # Names may be numbers, such as wavelengths, if a word heads another column of numbers.
        if first_data < len(sample) and counts(first_data)[1]:
            return first_data
        # Details such as "Runs, 17" can pass for data; the header then follows an empty line.
        return next((i for i in range(1, len(sample)) if _starts_table(sample, i, numeric)), None)
    worded = [i for i in worded if not (i - 1 in worded and _are_units_of(sample[i], sample[i - 1]))]
    most_cells = max(sample[i].width for i in worded)
    widest = [i for i in worded if sample[i].width == most_cells]
    # A line with a number, or with one word twice, is more likely data with stray words.
    candidates = [i for i in widest if not counts(i)[0] and _all_differ(sample[i])] or widest[:1]
    # With one number column, a later line of words may be a row with a stray word.
    apart = [i for i in candidates if i and sample[i].number > sample[i - 1].number + 1]
    return candidates[-1] if sum(numeric) > 1 else (apart if any(numeric) and apart else candidates[:1])[-1]


def _all_differ(line: Line) -> bool:
    return len({cell.strip() for cell in line.cells} - {""}) == line.width


def _starts_table(lines: list[Line], position: int, numeric: list[bool]) -> bool:
    after_gap = lines[position].number > lines[position - 1].number + 1
    return after_gap and count_cells(lines[position], numeric) == (0, sum(numeric)) and any(numeric)


def _unit(cell: str) -> str:
    text = " ".join(clean_text(cell).split())
    name, unit = split_unit(text)
    return "" if is_gap(unit if not name else text) else unit if not name else text


def _are_units_of(line: Line, header: Line) -> bool:
    return header.width >= line.width and _spells_units(line.cells)


def _spells_units(cells: list[str]) -> bool:
    filled = [clean_text(cell) for cell in cells if _unit(cell) and not is_number(cell)]
    known = [cell for cell in filled if (is_unit(cell) and cell != "A") or not split_unit(cell)[0]]
    return bool(known) and 2 * len(known) >= len(filled)


def _is_units_row(line: Line, numeric: list[bool]) -> bool:
    has_only_dashes = any(numeric) and not "".join(line.cells).strip("-–—[]() ")
    return has_only_dashes or (
        count_cells(line, numeric)[0] == 0 and _spells_units(list(compress(line.cells, numeric)))
    )
