"""Workbooks (xlsx, xls and ods) to rows of cells, as the person saw them."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple

from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.files import MAX_BYTES, File, Source, read_file
from chemwidgets.common.tables.cells import is_number
from chemwidgets.common.tables.formats import not_a_table
from chemwidgets.common.tables.grid import Rows, check_size

_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_OTHER_ARCHIVES = {
    "word/": "a Word document",
    "ppt/": "a PowerPoint presentation",
    "Index/": "an Apple Numbers document",
    "xl/workbook.bin": "a binary Excel workbook (xlsb)",
    "content.xml": "an OpenDocument text or drawing",
    "": "a zip archive",
}
_LITERAL_TEXT = re.compile(r'"[^"]*"|\\.')
_PADDING = re.compile(r"(0+)(?:\.(0+))?")

_Cell = tuple[Any, str]  # a value and its number format


class _Sheet(NamedTuple):
    name: str
    rows: Callable[[], Iterable[Iterable[_Cell]]]


def is_workbook(file: File) -> bool:
    return file.content.startswith((_ZIP_SIGNATURE, _XLS_SIGNATURE))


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


def every_row(file: File, most_sheets: int) -> dict[str, Rows]:
    """The rows of each visible sheet, by its name."""
    with _open(file) as sheets:
        return {name: _cells(file, sheets[name]) for name in list(sheets)[:most_sheets]}


@contextmanager
def _open(file: File) -> Iterator[dict[str, _Sheet]]:
    try:
        read = _xls if file.content.startswith(_XLS_SIGNATURE) else _reader_of_archive(file)
        with warnings.catch_warnings(action="ignore"), read(file) as sheets:  # about styles, which hold no data
            yield {sheet.name: sheet for sheet in sheets}
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in the zip, XML or style layer, each in its own way
        raise InputError(
            f"{file.name} is not a readable xlsx, xls or ods workbook, or has a password ({error}). Save it again."
        ) from error


def _reader_of_archive(file: File) -> Callable[[File], Any]:
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{file.name} unpacks to more than {MAX_BYTES // 2**20} MB. Save the sheet as CSV.")
        members = archive.namelist()
        if "mimetype" in members and b"spreadsheet" in archive.read("mimetype"):
            return _ods
    if any(member.startswith("xl/workbook") and member.endswith(".xml") for member in members):
        return _xlsx
    kinds = (kind for start, kind in _OTHER_ARCHIVES.items() if any(name.startswith(start) for name in members))
    raise not_a_table(file, next(kinds))


@contextmanager
def _xlsx(file: File) -> Iterator[list[_Sheet]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    def cell_of(cell: Any) -> _Cell:
        if isinstance(value := cell.value, str):
            return unescape(value) if "_x" in value else value, ""
        return value, cell.number_format if value is not None and cell.has_style else ""

    def rows(sheet: Any) -> Iterable[Iterable[_Cell]]:
        sheet.reset_dimensions()  # some programs state the wrong size
        return (map(cell_of, row) for row in sheet.iter_rows())

    with closing(openpyxl.load_workbook(io.BytesIO(file.content), read_only=True, data_only=True)) as book:
        yield [_Sheet(sheet.title, partial(rows, sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"]


@contextmanager
def _xls(file: File) -> Iterator[list[_Sheet]]:
    import xlrd

    def cell_of(cell: Any) -> _Cell:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode), ""
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value], ""
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        return value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""

    def rows(sheet: Any) -> Iterable[Iterable[_Cell]]:
        return (map(cell_of, row) for row in sheet.get_rows())

    options = {"formatting_info": True, "ragged_rows": True, "logfile": io.StringIO()}
    with xlrd.open_workbook(file_contents=file.content, **options) as book:
        yield [_Sheet(sheet.name, partial(rows, sheet)) for sheet in book.sheets() if not sheet.visibility]


@contextmanager
def _ods(file: File) -> Iterator[list[_Sheet]]:
    import odfdo

    def cell_of(cell: Any) -> _Cell:
        value = cell.value
        if isinstance(value, bool) or not isinstance(value, int | Decimal):
            return value, ""
        shown = re.sub(r"\d", "0", cell.text_content.replace(",", ".").lstrip("-"))
        return float(value), "%" if cell.type == "percentage" else shown

    def rows(sheet: Any) -> Iterable[Iterable[_Cell]]:
        sheet.rstrip(aggressive=True)  # LibreOffice writes a million empty rows as one that repeats
        check_size(file.name, sheet.height, sheet.width)
        return (map(cell_of, row.cells) for row in sheet.iter_rows())

    book: Any = odfdo.Document(io.BytesIO(file.content))
    tables = enumerate(book.body.tables)
    yield [_Sheet(sheet.name, partial(rows, sheet)) for at, sheet in tables if book.get_table_displayed(at)]


def _cells(file: File, sheet: _Sheet) -> Rows:
    rows, numbers, has_decimal_commas = list[list[str]](), [], False
    for row in sheet.rows():
        cells = list[str]()
        for value, number_format in row:
            cells.append(text := _text(value, number_format))
            if isinstance(value, str):
                has_decimal_commas = has_decimal_commas or ("," in value and is_number(value))
            elif text[-4:-3] == "." and text[-1].isdigit():
                numbers.append((cells, len(cells) - 1))
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
        check_size(file.name, len(rows), len(cells))
    for cells, position in numbers if has_decimal_commas else ():
        cells[position] += "0"  # so that a true 1.125 cannot pass for a grouped 1125
    return rows


def _text(value: Any, number_format: str) -> str:
    if type(value) is float and not number_format:
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if value is None or isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    is_percent, digits, decimals = _shape(number_format)
    if is_percent:  # a typed "12%" is kept as 0.12
        return f"{value * 100:.15g} %"
    text = repr(value).removesuffix(".0")
    if digits and "e" not in text:  # zeros that the format shows are added, but no digit is rounded away
        whole, _, fraction = text.partition(".")
        text = f"{whole.zfill(digits)}.{fraction.ljust(decimals, '0')}".removesuffix(".")
    return text


@lru_cache(maxsize=256)
def _shape(number_format: str) -> tuple[bool, int, int]:
    """Whether a format shows a percentage, and to how many digits and decimals it pads."""
    padding = _PADDING.fullmatch(number_format)
    digits, decimals = map(len, padding.groups("")) if padding else (0, 0)
    return "%" in _LITERAL_TEXT.sub("", number_format), digits, decimals
