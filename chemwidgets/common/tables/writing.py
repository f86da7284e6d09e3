"""Tables out, as CSV, xlsx or Python. Text stays text: no cell can become a formula."""

import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from chemwidgets.common.tables.annotations import label, units_of

_FORMULA = re.compile(r"(?s)\s*[=+\-@].")
_MOST_CELLS_IN_CODE = 5_000


def _with_labels(table: pd.DataFrame) -> pd.DataFrame:
    """Units moved into the header, and an index that means something made a column."""
    units = units_of(table)
    if any(table.index.names) or table.index.dtype.kind not in "iu":
        table = table.reset_index(allow_duplicates=True)
    return table.set_axis([label(str(name), units.get(name)) for name in table.columns], axis=1)


def _escaped(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def to_csv(table: pd.DataFrame) -> bytes:
    """CSV in UTF-8, with the byte-order mark that Excel needs to read it so."""
    safe = _with_labels(table).rename(columns=_escaped)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "iufb":
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(_escaped).to_numpy())
    return safe.to_csv(index=False, lineterminator="\n").encode("utf-8-sig")


def to_xlsx(tables: pd.DataFrame | Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook of one table, or of several by the names of their sheets."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def cell_for(sheet: Any, value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"  # else "=..." is stored as a formula
        return cell

    workbook = openpyxl.Workbook(write_only=True)
    for title, table in ({"Table": tables} if isinstance(tables, pd.DataFrame) else tables).items():
        sheet, labelled = workbook.create_sheet(title), _with_labels(table)
        for position, name in enumerate(labelled.columns, start=1):
            sheet.column_dimensions[get_column_letter(position)].width = min(max(len(name) + 2, 11), 50)
        for row in [tuple(labelled.columns), *labelled.itertuples(index=False, name=None)]:
            sheet.append([cell_for(sheet, value) for value in row])
    stream = io.BytesIO()
    workbook.save(stream)
    return stream.getvalue()


def table_code(table: pd.DataFrame, variable: str = "table") -> str:
    """Python that rebuilds a table, given `import pandas as pd`. A large one is read from its download."""
    if table.size > _MOST_CELLS_IN_CODE:
        return (
            "from chemwidgets import read_table\n\n"
            f"# Download the table from the app as CSV, and save it as {variable}.csv beside this code.\n"
            f'{variable} = read_table("{variable}.csv").set_axis({table.columns.tolist()!r}, axis=1)'
        )
    lines = [f"{variable} = pd.DataFrame({{"]
    for name, column in table.items():
        values = [None if pd.isna(cell) else cell if isinstance(cell, int | float) else str(cell) for cell in column]
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        lines.append(f"    {name!r}: pd.Categorical({values!r})," if categorical else f"    {name!r}: {values!r},")
    return "\n".join([*lines, "})"])
