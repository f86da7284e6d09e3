"""Tables in and out: from the files that people really save to a clean DataFrame, and back."""

from chemwidgets.common.tables.annotations import annotate, label, notes_of, split_unit, units_of
from chemwidgets.common.tables.cells import read_quantity
from chemwidgets.common.tables.combining import append_rows, join_rows, match_columns
from chemwidgets.common.tables.editing import edit_cells
from chemwidgets.common.tables.origin import as_typed, row_numbers, source_name, typed
from chemwidgets.common.tables.reading import TableSource, as_table, numbers, read_table
from chemwidgets.common.tables.workbooks import sheet_names
from chemwidgets.common.tables.writing import table_code, to_csv, to_xlsx

__all__ = [
    "TableSource",
    "annotate",
    "append_rows",
    "as_table",
    "as_typed",
    "edit_cells",
    "join_rows",
    "label",
    "match_columns",
    "notes_of",
    "numbers",
    "read_quantity",
    "read_table",
    "row_numbers",
    "sheet_names",
    "source_name",
    "split_unit",
    "table_code",
    "to_csv",
    "to_xlsx",
    "typed",
    "units_of",
]
