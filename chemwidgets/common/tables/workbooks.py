"""Excel workbooks to rows of cells, as the person saw them."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.files import MAX_BYTES, File, Source, read_file
from chemwidgets.common.tables.grid import check_size
from chemwidgets.common.tables.numbers import is_number

Rows = list[list[str]]

_XLSX_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_LITERAL_TEXT = re.compile(r'"[^"]*"|\\.')


def is_workbook(file: File) -> bool:
    return file.content.startswith((_XLSX_SIGNATURE, _XLS_SIGNATURE))


def sheet_names(source: Source) -> list[str]:
    """The visible sheets of a workbook; a text file has none."""
    file = read_file(source)
    if not is_workbook(file):
        return []
    with _open(file) as sheets:
        return list(sheets)


def read_sheet(file: File, sheet: str | int | None) -> tuple[Rows, list[str]]:
    """A sheet's cells, and a note if it was for us to choose: the first that holds a table of numbers."""
    with _open(file) as sheets:
        names = list(sheets)
        if sheet is not None:
            require_choice(sheet, range(len(names)) if isinstance(sheet, int) else names, "sheet")
            return _cells(file, sheets[names[sheet] if isinstance(sheet, int) else sheet]), []
        read: dict[str, Rows] = {}
        for chosen in names:
            read[chosen] = _cells(file, sheets[chosen])
            if sum(sum(map(is_number, row)) > 1 for row in read[chosen][:200]) > 1:
                break
        else:
            chosen = max(read, key=lambda name: len(read[name]))
    others = listing(repr(name) for name in names if name != chosen)
    return read[chosen], [f"Read the sheet {chosen!r}. The workbook also has {others}."] if others else []


def every_row(file: File, most_sheets: int) -> Rows:
    """The rows of one visible sheet after another."""
    with _open(file) as sheets:
        return [row for sheet in list(sheets.values())[:most_sheets] for row in _cells(file, sheet)]


@contextmanager
def _open(file: File) -> Iterator[dict[str, Any]]:
    import openpyxl

    if file.content.startswith(_XLS_SIGNATURE):
        raise InputError(f"{file.name} is an old .xls workbook, or has a password. Save it as plain .xlsx or CSV.")
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{file.name} unpacks to more than {MAX_BYTES // 2**20} MB. Save the sheet as CSV.")
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions, which hold no data
            closing(openpyxl.load_workbook(io.BytesIO(file.content), read_only=True, data_only=True)) as workbook,
        ):
            yield {sheet.title: sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in the zip, XML or style layer, each in its own way
        raise InputError(f"{file.name} is not a readable xlsx workbook ({error}). Save it again.") from error


def _cells(file: File, sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs state the wrong size
    rows = []
    for row in sheet.iter_rows():
        cells = [_text(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
        check_size(file.name, len(rows), len(cells))
    return rows


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    # Excel keeps a typed "12%" as 0.12.
    percent = cell.has_style and "%" in _LITERAL_TEXT.sub("", cell.number_format)
    text = f"{value * 100:.15g}" if percent else repr(value)
    if text[-4:-3] == ".":
        text += "0"  # so that a true 1.125 can never pass for a grouped 1125
    return f"{text} %" if percent else text
