"""Opening a file of molecules: any table, an SDF, or a list of SMILES."""

import codecs
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import remark
from chemwidgets.common.files import File, decode, read_file
from chemwidgets.common.structures.smiles import is_meant_as_smiles
from chemwidgets.common.tables import TableSource, as_table, as_typed, read_table, row_numbers, source_name
from chemwidgets.common.tables.cells import bounds_as_text
from chemwidgets.common.tables.origin import spreadsheet_rows, with_origin
from chemwidgets.molecules.io.sdf import is_sdf, read_sdf
from chemwidgets.molecules.io.smiles_lists import SmilesList

_TOP_BYTES = 2**16
ROW = "Row"
_CELLS_TRIED = 10
_WHOLE = re.compile(r"0|-?[1-9]\d{0,14}")
_DECIMAL = re.compile(r"-?\d+\.\d+")


@bounds_as_text()
def read_molecules(
    source: TableSource, read: Callable[..., pd.DataFrame] = read_table, *, as_text: bool = False, **options: Any
) -> pd.DataFrame:
    """Read a table, an SDF or a list of SMILES as a DataFrame, keeping bounds such as '>3'.

    Parameters
    ----------
    source : path, buffer or DataFrame
        A file may be gzipped.
    read : callable
        What reads an ordinary table.
    as_text : bool
        Whether to keep every cell as it was typed.
    **options
        Passed to `read_table`, such as `sheet`.

    Returns
    -------
    DataFrame
        An SDF gives a row for each record, with its `name`, its `smiles` and its fields.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> from pathlib import Path
    >>> _ = Path("shelf.smi").write_text("CCCO propanol\\nc1ccccc1O phenol\\n")
    >>> molecules.read_molecules("shelf.smi")["name"].tolist()
    ['propanol', 'phenol']
    """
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
    restored = pd.DataFrame({name: _plain_numbers(cells) for name, cells in table.items()}, table.index)
    restored.attrs = table.attrs
    return with_origin(restored, source_name(table), spreadsheet_rows(table), {})


def _plain_numbers(cells: pd.Series) -> Any:
    if cells.dtype.kind != "O" or isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.array
    codes, distinct = pd.factorize(cells.to_numpy(object))
    if codes.min(initial=0) >= 0 and all(_WHOLE.fullmatch(str(cell)) for cell in distinct):
        return distinct.astype(np.int64)[codes]
    if len(distinct) and all(_DECIMAL.fullmatch(str(cell)) and repr(float(cell)) == cell for cell in distinct):
        return np.append(distinct.astype(float), np.nan)[codes]
    return cells.array


def beside(table: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """The user's columns and then ours, row for row. One of theirs that has the name of one of ours gets 'your'."""
    theirs = table
    for name in table.columns.intersection(ours.columns):
        spare = f"your {name}"
        while spare in theirs:
            spare = f"your {spare}"
        theirs = theirs.rename(columns={name: spare})
    joined = pd.concat([theirs.reset_index(drop=True), ours.reset_index(drop=True)], axis=1).set_axis(table.index)
    joined.attrs = table.attrs
    return joined


def with_row_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """For a table in which nothing names the molecules: first, each one's row in the spreadsheet."""
    if ROW in table:
        return table
    numbered = pd.concat([pd.Series(row_numbers(table), table.index, name=ROW), table], axis=1)
    numbered.attrs = table.attrs
    return numbered
