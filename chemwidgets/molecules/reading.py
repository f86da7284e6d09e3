"""Opening a file of molecules: any table, an SDF, or a list of SMILES."""

import codecs
import re
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from chemwidgets.common.errors import remark
from chemwidgets.common.files import File, decode, read_file
from chemwidgets.common.tables import TableSource, as_table, as_typed, read_table, row_numbers, source_name
from chemwidgets.common.tables.origin import spreadsheet_rows, with_origin
from chemwidgets.molecules.sdf import is_sdf, read_sdf
from chemwidgets.molecules.smiles import is_meant_as_smiles
from chemwidgets.molecules.smiles_lists import SmilesList

_TOP_BYTES = 2**16
ROW = "Row"
_CELLS_TRIED = 10
_WHOLE = re.compile(r"0|-?[1-9]\d{0,14}")
_DECIMAL = re.compile(r"-?\d+\.\d+")


def read_molecules(
    source: TableSource, read: Callable[..., pd.DataFrame] = read_table, *, as_text: bool = False, **options: Any
) -> pd.DataFrame:
    """`read_table`, which also knows SDF and lists of SMILES. With `as_text`, no cell becomes a number."""
    if isinstance(source, pd.DataFrame):
        return as_typed(as_table(source, ())) if as_text else as_table(source)
    file = read_file(source)
    top = top_of(file)
    if is_sdf(file.name, top):
        table = read_sdf(file.name, [decode(file)])
    elif layout := SmilesList.starting(top):
        table = layout.table(file.name, decode(file))
        remark(*layout.notes)
    else:
        table = read(file, as_text=as_text, **options)
        if "header" not in options and starts_with_data((name, table[name].head(_CELLS_TRIED)) for name in table):
            table = read(file, as_text=as_text, header=False, **options)
        return table
    return table if as_text else as_table(table)


def top_of(file: File) -> str:
    """Enough of a file's text to tell its format, with plain line ends; '' for a workbook or other binary file."""
    top = file.content[:_TOP_BYTES]
    if b"\0" in top and not top.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ""
    if b"\0" not in top:
        top += file.content[_TOP_BYTES : 2 * _TOP_BYTES].partition(b"\n")[0]  # so that no character is cut in two
    return "\n".join(decode(File(file.name, top)).splitlines())


def starts_with_data(columns: Iterable[tuple[Any, Iterable[object]]]) -> bool:
    """Given each heading and the cells below it. With no numbers, a reader takes the first molecule for a heading."""
    return any(
        is_meant_as_smiles(heading) and any(is_meant_as_smiles(cell) and len(str(cell)) > 1 for cell in cells)
        for heading, cells in columns
    )


def with_plain_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """A table that was read as text, with numbers in each column that will still print as it was typed."""
    restored = table.copy(deep=False)
    for name, cells in table.items():
        distinct = cells.dropna().unique() if cells.dtype.kind == "O" else []
        if not len(distinct) or not all(isinstance(cell, str) for cell in distinct):
            continue
        if all(map(_WHOLE.fullmatch, distinct)) and not cells.hasnans:
            restored[name] = cells.astype("int64")
        elif all(_DECIMAL.fullmatch(cell) and repr(float(cell)) == cell for cell in distinct):
            restored[name] = cells.astype(float)
    return with_origin(restored, source_name(table), spreadsheet_rows(table), {})


def beside(table: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """The user's columns and then ours, row for row. One of theirs that has the name of one of ours gets 'your'."""
    joined = table.copy(deep=False)
    for name, cells in ours.items():
        if name in joined:
            spare = f"your {name}"
            while spare in joined:
                spare = f"your {spare}"
            joined = joined.rename(columns={name: spare})
        joined[name] = cells.to_numpy()
    return joined


def with_row_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """For a table in which nothing names the molecules: first, each one's row in the spreadsheet."""
    numbered = table.copy(deep=False)
    if ROW not in table:
        numbered.insert(0, ROW, row_numbers(table))
    return numbered
