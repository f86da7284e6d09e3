"""Finding the table in a sheet: titles above it, its header and units, totals and remarks below."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.tables.annotations import is_unit, split_unit
from chemwidgets.common.tables.grid import Grid, check_size
from chemwidgets.common.tables.numbers import clean_text, is_gap, is_number

_SAMPLE_ROWS = 200
_SUMMARY = re.compile(
    r"(?i)(?:grand )?(?:totals?|sum|summe|mean|average|avg|median|std|sd|st\.? ?dev\.?|standard deviation):?"
)


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass(frozen=True)
class Layout:
    """The body's lines, all of one width, under a name and a unit (either may be '') for each column."""

    names: list[str]
    units: list[str]
    body: list[Line]
    notes: list[str]


def find_layout(name: str, grid: Grid, header: int | bool | None) -> Layout:
    """Lay out a grid. `header` is the header's line number, False for none, or None to find it."""
    lines = [Line(number, row) for number, row in enumerate(grid.rows, start=1) if any(map(str.strip, row))]
    if not lines:
        raise InputError(f"{name} is empty. Check that the export finished.")
    width = max(len(line.cells) for line in lines)
    check_size(name, len(lines), width)
    typed_widths = {line.number: len(line.cells) for line in lines if len(line.cells) < width}
    for number in typed_widths:
        grid.rows[number - 1].extend([""] * (width - typed_widths[number]))

    numeric = _number_columns(lines)
    position = _find_header(lines, numeric) if header is None or header is True else _given_header(lines, header)
    if position is None:
        start = next((i for i, line in enumerate(lines) if any(map(is_number, line.cells))), 0)
        names, above, body = [""] * width, lines[:start], lines[start:]
        notes = ["No header was found, so the columns are numbered."]
    else:
        names = [unicodedata.normalize("NFC", clean_text(cell)) for cell in lines[position].cells]
        above, body, notes = lines[:position], lines[position + 1 :], []
        if grid.separator:
            _check_widths(name, body, typed_widths.get(lines[position].number, width))
    units = [""] * width
    if body and position is not None and _is_units_row(body[0], numeric):
        units, body = [_unit(cell) for cell in body[0].cells], body[1:]
    if above:
        notes.append(f"Above the table, left out: {_quoted(above)}.")
    body, outside = _without_extras(name, body, numeric, None if position is None else lines[position])
    if outside:
        notes.append(f"Not data, left out: {_quoted(outside)}.")
    if not body:
        raise InputError(f"{name} has a header but no rows of data.")
    return Layout(names, units, body, notes)


def _quoted(lines: list[Line]) -> str:
    return listing(f"line {n} ({next(filter(None, map(str.strip, cells)))[:40]!r})" for n, cells in lines)


def _number_columns(lines: list[Line]) -> list[bool]:
    sample = lines[:_SAMPLE_ROWS]
    lower_part = sample[len(sample) // 2 :][-20:]
    columns = zip(*(line.cells for line in lower_part), strict=True)
    return [0 < 2 * sum(map(is_number, cells)) >= sum(not is_gap(cell) for cell in cells) for cells in columns]


def _count(line: Line, numeric: list[bool]) -> tuple[int, int]:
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


def _find_header(lines: list[Line], numeric: list[bool]) -> int | None:
    sample = lines[:_SAMPLE_ROWS]
    counts = [_count(line, numeric) for line in sample]
    usual_width = Counter(line.width for line in sample[len(sample) // 2 :]).most_common(1)[0][0]
    first_data = next(
        (i for i, (numbers, words) in enumerate(counts) if numbers > words and 2 * sample[i].width > usual_width),
        len(sample),
    )
    worded = [i for i in range(first_data) if counts[i][1] or not any(numeric)]
    worded = [i for i in worded if sample[i].width > 1 or usual_width <= 2]  # a lone cell is a title
    if not worded:
        # Names may be numbers, such as wavelengths, if a word heads another column of numbers.
        if first_data < len(sample) and counts[first_data][1]:
            return first_data
        # Details such as "Runs, 17" can pass for data; the header then follows an empty line.
        return next((i for i in range(1, len(sample)) if _starts_table(sample, i, numeric)), None)
    worded = [i for i in worded if not (i - 1 in worded and _are_units_of(sample[i], sample[i - 1]))]
    most_cells = max(sample[i].width for i in worded)
    widest = [i for i in worded if sample[i].width == most_cells]
    # A line with a number, or with one word twice, is more likely data with stray words.
    candidates = [i for i in widest if not counts[i][0] and _all_differ(sample[i])] or widest[:1]
    # With one number column, a later line of words may be a row with a stray word.
    apart = [i for i in candidates if i and sample[i].number > sample[i - 1].number + 1]
    return candidates[-1] if sum(numeric) > 1 else (apart if any(numeric) and apart else candidates[:1])[-1]


def _all_differ(line: Line) -> bool:
    return len({cell.strip() for cell in line.cells} - {""}) == line.width


def _starts_table(lines: list[Line], position: int, numeric: list[bool]) -> bool:
    after_gap = lines[position].number > lines[position - 1].number + 1
    return after_gap and _count(lines[position], numeric) == (0, sum(numeric)) and any(numeric)


def _unit(cell: str) -> str:
    text = clean_text(cell)
    name, unit = split_unit(text)
    return "" if is_gap(unit if not name else text) else unit if not name else text


def _are_units_of(line: Line, header: Line) -> bool:
    return header.width >= line.width and _spells_units(line.cells)


def _spells_units(cells: list[str]) -> bool:
    filled = [clean_text(cell) for cell in cells if _unit(cell) and not is_number(cell)]
    known = [cell for cell in filled if (is_unit(cell) and cell != "A") or not split_unit(cell)[0]]
    return bool(known) and 2 * len(known) >= len(filled)


def _is_units_row(line: Line, numeric: list[bool]) -> bool:
    return _count(line, numeric)[0] == 0 and _spells_units(list(compress(line.cells, numeric)))


def _check_widths(name: str, body: list[Line], header_width: int) -> None:
    for number, cells in body:
        if any(map(is_number, cells[header_width:])):
            raise InputError(
                f"Line {number} of {name} has more cells than the header. Name every column, or, if "
                "commas mark both decimals and cells, save the file with semicolons or as xlsx."
            )


def _without_extras(
    name: str, body: list[Line], numeric: list[bool], header: Line | None
) -> tuple[list[Line], list[Line]]:
    """Split the data from repeated headers, and from the totals and remarks at the foot."""
    end = len(body)
    while end > 1 and _is_footer(body[end - 1], numeric):
        end -= 1
    data, outside = [], []
    for position, line in enumerate(body[:end]):
        if header and line.cells == header.cells:
            outside.append(line)
        elif position and line.number > body[position - 1].number + 1 and _is_second_header(line, numeric):
            raise InputError(f"A second table starts at line {line.number} of {name}. Give each its own sheet or file.")
        else:
            data.append(line)
    return data, outside + body[end:]


def _is_second_header(line: Line, numeric: list[bool]) -> bool:
    numbers, words = _count(line, numeric)
    return numbers == 0 and words > 1


def _is_footer(line: Line, numeric: list[bool]) -> bool:
    first = next(cell.strip() for cell in line.cells if cell.strip())
    # A lone name is a row that is still to be filled in; a remark reads as a sentence.
    reads_as_remark = len(first.split()) > 2 or first.startswith(("#", "*")) or ": " in first
    is_remark = line.width == 1 and sum(numeric) > 1 and reads_as_remark
    return is_remark or (any(numeric) and _SUMMARY.fullmatch(first) is not None)
