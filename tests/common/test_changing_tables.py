import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from chemwidgets import InputError, read_table
from chemwidgets.common import tables

FIRST = b"run,donor percentage,x1,additive\n,% (wt),,\nA,10,1,2\nB,20,2,3"
HOSTILE = pd.DataFrame({"=SUM(A1)": ["=1+1", "-OMe", "+", '"); import os #\n'[:-1]], "y": [-1.5, np.nan, 3, 4]})


def test_columns_match_by_meaning_but_not_across_numbers_or_units():
    second = read_table(b"Run,donor %,x2,additive (g)\n,wt %,,\nC,30,1,1")
    first = tables.annotate(read_table(FIRST), units={"additive": "mg"})
    assert tables.match_columns(first, second) == {
        "Run": "run",
        "donor %": "donor percentage",
        "x2": None,
        "additive (g)": None,
    }
    with pytest.raises(InputError, match="in mg in one table and in g in the other"):
        tables.append_rows(first, second, {"additive (g)": "additive"})


def test_appending_keeps_every_row_and_column():
    both = tables.append_rows(FIRST, b"run,donor,depth\nC,30,7", {"donor": "donor percentage"})
    assert both["donor percentage"].tolist() == [10, 20, 30]
    assert both.attrs["partial_columns"] == ("additive", "depth", "x1")
    assert tables.units_of(both) == {"donor percentage": "% (wt)"}


def test_joining_checks_that_the_rows_correspond():
    assert tables.join_rows(FIRST, b"run,y\nA,5\nB,6")["y"].tolist() == [5, 6]
    with pytest.raises(InputError, match="'run', and it differs in row 3"):
        tables.join_rows(FIRST, b"run,y\nB,5\nA,6")
    with pytest.raises(InputError, match="2 and 1 rows"):
        tables.join_rows(FIRST, b"y,z\n5,6")


def test_editing_adds_rows_keeps_units_and_refuses_words_among_numbers():
    table = read_table(FIRST)
    edited = tables.edit_cells(table, 1, 0, [["B2", "2,5"], ["C", "7"]])
    assert edited.iloc[:, :2].to_numpy().tolist() == [["A", 10], ["B2", 2.5], ["C", 7]]
    assert tables.units_of(edited) == tables.units_of(table)
    assert table["run"].tolist() == ["A", "B"]
    with pytest.raises(InputError, match="Row 4 of column 'x1': 'lots'"):
        tables.edit_cells(table, 1, 2, [["lots"]])
    with pytest.raises(InputError, match="past the edge"):
        tables.edit_cells(table, 0, 3, [["1", "2"]])


def test_an_empty_column_takes_text():
    assert tables.edit_cells(read_table(b"x,note\n1,\n2,"), 0, 1, [["spilt"]])["note"].iloc[0] == "spilt"


@pytest.mark.parametrize("write", [tables.to_csv, tables.to_xlsx])
def test_exports_read_back_the_same(write):
    pd.testing.assert_frame_equal(read_table(write(HOSTILE)), HOSTILE)


def test_no_exported_cell_is_a_formula():
    sheet = openpyxl.load_workbook(io.BytesIO(tables.to_xlsx(HOSTILE))).active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert pd.read_csv(io.BytesIO(tables.to_csv(HOSTILE))).iloc[:2, 0].to_dict() == {0: "'=1+1", 1: "'-OMe"}


def test_table_code_rebuilds_the_table(tmp_path, monkeypatch):
    large = tables.annotate(pd.DataFrame({"a": np.arange(6000) / 7}), units={"a": "K"})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_bytes(tables.to_csv(large))
    for table in (HOSTILE, large):
        variables = {"pd": pd}
        exec(tables.table_code(table), variables)
        pd.testing.assert_frame_equal(variables["table"], table)


@pytest.mark.parametrize("write", [tables.to_csv, tables.to_xlsx])
def test_a_table_written_in_slices_is_whole_and_reports_progress(write, monkeypatch):
    monkeypatch.setattr("chemwidgets.common.tables.writing._CELLS_AT_ONCE", 6)
    table, seen = pd.DataFrame({"x": [0.5, None, 2.5, 3.5, 4.5], "name": ["a", "b", None, "{=1+1}", "e"]}), []
    pd.testing.assert_frame_equal(read_table(write(table, progress=lambda done, _: seen.append(done))), table)
    assert seen == [0, 0.6]
