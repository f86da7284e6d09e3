import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from chemwidgets import read_table
from chemwidgets.common import tables
from chemwidgets.common.reading import RowNames
from chemwidgets.common.saved_work import SavedTable

pytestmark = pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")

LOTS = b"Week 3\nlot,y\n2.50,1\n\n2.5,2\n3.75,3\n1e3,4\n"
SPELLINGS = st.one_of(
    st.from_regex(r"[0-9]{1,18}", fullmatch=True),
    st.from_regex(r"[+-]?[0-9]{1,2}\.[0-9]{1,3}(e[0-9])?", fullmatch=True),
    st.from_regex(r"[0-9]{1,4}[a-z]", fullmatch=True),
    st.sampled_from(["NA", "n/a", "A  1", "1 000", "inf", "TRUE"]),
)


@pytest.mark.parametrize(
    "cells",
    [["00011", "00012", "10"], ["1003", "1004", "1004b"], ["12.1", "12.10", "13.1"], ["7", "8", "8a", "9"]],
)
def test_plain_identifiers_stay_text_under_any_heading(cells):
    assert read_table(("x,y\n" + "".join(f"{cell},1\n" for cell in cells)).encode())["x"].tolist() == cells


@pytest.mark.parametrize("cells", [["0.5", "0.50", "1"], ["52.3", "52.30", "61.75"], ["85", "72", "64", "90a"]])
def test_measurements_stay_numbers(cells):
    assert read_table(("x,y\n" + "".join(f"{cell},1\n" for cell in cells)).encode())["x"].dtype == float


@given(
    st.lists(st.tuples(SPELLINGS, st.integers(0, 2)), min_size=2, max_size=8), st.sampled_from([0, 250]), st.randoms()
)
def test_cells_and_rows_are_known_after_any_shuffle(entries, n_plain, random):
    lines, expected = ["who,y"], {}
    for y, (cell, blanks) in enumerate([(str(n + 1), 0) for n in range(n_plain)] + entries):
        lines += [*[",", ""][:blanks], f"{cell},{y}"]
        expected[y] = (cell, len(lines))
    table = read_table("\n".join(lines).encode(), header=1)
    table = table.iloc[random.sample(range(len(table)), len(table) - 1)].reset_index(drop=True)
    found = zip(tables.typed(table, "who"), tables.row_numbers(table), strict=True)
    assert list(found) == [expected[y] for y in table["y"]]


def saved_and_opened(table):
    adapter = TypeAdapter(SavedTable)
    return adapter.validate_json(adapter.dump_json(table))


def run_code(table):
    variables = {"pd": pd}
    exec(tables.table_code(table, labels=["lot"]), variables)
    return tables.as_table(variables["table"])


@pytest.mark.parametrize(
    "step",
    [
        saved_and_opened,
        run_code,
        lambda table: pickle.loads(pickle.dumps(table)),
        lambda table: table.assign(y=np.log(table["y"] + 0.5)),
        lambda table: tables.edit_cells(table, 1, 1, [["9"]]),
        lambda table: tables.join_rows(table, b"z\n1\n2\n3\n4"),
        lambda table: tables.append_rows(table[:2], table[2:]),
        lambda table: read_table(tables.to_csv(tables.as_typed(table))),
        lambda table: read_table(tables.to_xlsx(tables.as_typed(table))),
    ],
)
def test_spellings_survive(step):
    assert tables.typed(step(read_table(LOTS)), "lot").tolist() == ["2.50", "2.5", "3.75", "1e3"]


def test_an_edited_cell_is_not_given_its_old_spelling():
    table = read_table(LOTS)
    table.loc[0, "lot"] = 7
    assert tables.typed(table, "lot").tolist() == ["7", "2.5", "3.75", "1e3"]
    assert tables.row_numbers(saved_and_opened(table)).tolist() == [3, 5, 6, 7]


def test_attrs_can_still_be_stored_as_json():
    assert json.loads(json.dumps(read_table(LOTS).attrs))["notes"]


def test_a_column_that_was_kept_as_text_can_be_had_as_numbers():
    assert tables.numbers(read_table(b"t,y\n05,1\n10,2"), "t").tolist() == [5, 10]


def test_rows_are_named_by_identifier_or_else_by_spreadsheet_row():
    table = read_table(b"run,y\n07,1\n\n,2\n09,3\n09,4")
    assert RowNames.of(table).listing([0, 1]) == "rows 2 and 4"
    assert list(map(RowNames.of(table, "run").name, range(3))) == ["run 07", "row 4", "run 09 (row 5)"]
    assert RowNames.of(pd.DataFrame({"y": [1, 2]}, ["a", "b"])).name(1) == "row b"
    assert RowNames.of(pd.DataFrame({"y": [1, 2]})).name(1) == "row 2"


def test_a_table_read_as_text_is_written_back_as_it_was():
    content = b"lot,amount,logP,count\nNA,5 mg,-0.50,3\n007,2 g,failed,\n"
    assert tables.to_csv(read_table(content, as_text=True)).decode("utf-8-sig").encode() == content
