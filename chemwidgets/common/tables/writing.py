"""Tables out, as CSV, xlsx or Python. Text stays text: no cell can become a formula."""

import io
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import pandas as pd

from chemwidgets.common import scripts
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables.annotations import label, units_of
from chemwidgets.common.tables.origin import as_typed, source_name

_FORMULA = re.compile(r"(?s)(?![+-]\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?\Z)\s*[=+\-@].")  # -0.50 is only a number
_NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\\x00-\x1f]")
_ROWS_MEASURED = 1_000
_CELLS_AT_ONCE = 50_000
_MOST_CELLS_IN_CODE = 5_000


def with_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Units moved into the header, and an index that means something made a column."""
    units = units_of(table)
    if any(table.index.names) or table.index.dtype.kind not in "iu":
        table = table.reset_index(allow_duplicates=True)
    return table.set_axis([label(str(name), units.get(name)) for name in table.columns], axis=1)


def _escaped(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _slices(table: pd.DataFrame, progress: Progress) -> Iterator[tuple[int, pd.DataFrame]]:
    size = max(_CELLS_AT_ONCE // max(table.shape[1], 1), 1)
    for start in range(0, len(table) or 1, size):
        progress(start / (len(table) or 1), "Writing the table")
        yield start, table.iloc[start : start + size]


def to_csv(table: pd.DataFrame, *, progress: Progress = silent) -> bytes:
    """CSV in UTF-8, with the byte-order mark that Excel needs to read it so."""
    safe = with_labels(table).rename(columns=_escaped)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "iufb":
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(_escaped).to_numpy())
    parts = (_lines(rows, header=not start) for start, rows in _slices(safe, progress))
    return "".join(parts).encode("utf-8-sig")


def _lines(rows: pd.DataFrame, header: bool) -> str:
    text = rows.to_csv(index=False, header=header, lineterminator="\n")
    # Before Python 3.13 a carriage return is quoted only if it is part of the line ending.
    return rows.to_csv(index=False, header=header, lineterminator="\r\n") if "\r" in text else text


def to_xlsx(
    tables: pd.DataFrame | Mapping[str, pd.DataFrame], *, caption: Caption | None = None, progress: Progress = silent
) -> bytes:
    """A workbook of one table, or of several by their titles. With a `caption`, it and the title head each sheet."""
    import xlsxwriter

    stream = io.BytesIO()
    options = {"in_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    workbook = xlsxwriter.Workbook(stream, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"})
    bold = workbook.add_format({"bold": True})
    for title, table in ({"Table": tables} if isinstance(tables, pd.DataFrame) else tables).items():
        name = _NOT_IN_SHEET_NAMES.sub(" ", title)[:31].strip(" '") or "Table"
        sheet, labelled = workbook.add_worksheet(name), with_labels(table)
        above = [title, *caption.lines, ""] if caption else []
        if len(labelled) + len(above) >= sheet.xls_rowmax:
            raise InputError(f"{len(labelled):,} rows are more than a sheet can hold. Download them as CSV.")
        for row, line in enumerate(above[:-1]):
            sheet.write_string(row, 0, line, None if row else bold)
        for position, (heading, column) in enumerate(labelled.iloc[:_ROWS_MEASURED].items()):
            texts = [heading] if column.dtype.kind in "iuf" else [heading, *column]
            sheet.set_column(position, position, min(max(*(len(str(text)) + 2 for text in texts), 11), 80))
            sheet.write_string(len(above), position, heading, bold)
        for start, rows in _slices(labelled, progress):
            for position, (_, column) in enumerate(rows.items()):
                other = sheet.write_number if column.dtype.kind in "iuf" else sheet.write
                for row, value in enumerate(
                    column.astype(object).where(column.notna(), None).tolist(), start=len(above) + start + 1
                ):
                    if value is not None:  # `write` would make a formula of "=..."
                        (sheet.write_string if isinstance(value, str) else other)(row, position, value)
    workbook.close()
    return stream.getvalue()


def table_code(table: pd.DataFrame, variable: str = "table", labels: Collection[str] = ()) -> str:
    """Python that rebuilds a table, given `import pandas as pd`. A large one is read from its download.

    The columns in `labels` hold identifiers or levels, and are written as they were typed.
    """
    codes = f'\n{variable}.attrs["codes"] = {table.attrs["codes"]!r}' if table.attrs.get("codes") else ""
    origin = f'\n{variable}.attrs["origin"] = {source_name(table)!r}  # for captions' if source_name(table) else ""
    scripts.variable(variable, table)
    if table.size > _MOST_CELLS_IN_CODE:
        file = scripts.needed_file(
            f"{variable}.csv", lambda progress: to_csv(as_typed(table, labels), progress=progress)
        )
        return (
            "from chemwidgets import read_table\n\n"
            f"# Too large to write out: put the table of {len(table):,} rows beside this code, as {variable}.csv.\n"
            f"{variable} = read_table({file}){_renaming(table)}"
        )
    lines = [f"{variable} = pd.DataFrame({{"]
    for name, column in as_typed(table, labels).items():
        values = [None if pd.isna(cell) else cell if isinstance(cell, int | float) else str(cell) for cell in column]
        cells, categorical = scripts.literal(values), isinstance(column.dtype, pd.CategoricalDtype)
        lines.append(f"    {name!r}: pd.Categorical({cells})," if categorical else f"    {name!r}: {cells},")
    return "\n".join([*lines, "})"]) + codes + origin


def _renaming(table: pd.DataFrame) -> str:
    """Code that takes the units out of the headings again."""
    units = units_of(table)
    written = {label(str(name), units.get(name)): name for name in table.columns}
    changed = {heading: name for heading, name in written.items() if heading != name}
    return f".rename(columns={changed!r})" if changed else ""
