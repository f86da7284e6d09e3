import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chemwidgets import InputError, read_table
from chemwidgets.common.errors import InputWarning, NeedsChoice
from chemwidgets.common.files import File, decode, read_file
from chemwidgets.common.tables import as_table, notes_of, sheet_names, units_of

CLEAN = "run,température,solvent,yield\nA1,20,THF,6.32\nA2,40,Na,12\nA3,-5,THF,\nA4,1500,None,0.125\n"
EXPECTED = {
    "run": ["A1", "A2", "A3", "A4"],
    "température": [20, 40, -5, 1500],
    "solvent": ["THF", "Na", "THF", "None"],
    "yield": [6.32, 12, np.nan, 0.125],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": EUROPEAN,
    "grouped thousands": EUROPEAN.replace("1500", "1.500"),
    "spaced thousands": CLEAN.replace("1500", "1\u202f500"),
    "quoted thousands": CLEAN.replace("1500", '"1,500"'),
    "quoted decimal commas": CLEAN.replace("6.32", '"6,32"').replace("0.125", '"0,125"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Screening, week 3\n\n" + CLEAN,
    "titles with commas over semicolons": "Screening, week 3\nBench 2, hood 1\n" + EUROPEAN,
    "export details": "Instrument,HPLC 2\nRuns,4\n\n" + CLEAN,
    "group names": ",Factors,,Result\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "units": f"{HEADER}\n,°C,,%\n{BODY}",
    "bracketed units": f"{HEADER}\n[-],[°C],[-],[furlongs]\n{BODY}",
    "two rows of units": f"{HEADER}\n,°C,,\n,,,%\n{BODY}",
    "no units but dashes": f"{HEADER}\n[-],[-],-,-\n{BODY}",
    "empty rows and columns": "".join(f",{line},,\n,,,,,,\n" for line in CLEAN.splitlines()),
    "padded": CLEAN.replace(",", " ,\u00a0 "),
    "n/a": CLEAN.replace("THF,\n", "THF,n/a\n"),
    "dash": CLEAN.replace("THF,\n", "THF,–\n"),
    "per cent": CLEAN.replace(",12\n", ",12 %\n").replace("6.32", "6.32%"),
    "bracketed uncertainty": CLEAN.replace("6.32", "6.32(6)"),
    "plus or minus": EUROPEAN.replace("6,32", "6,32 ± 0,06"),
    "negative in brackets": CLEAN.replace("-5", "(5.0)"),
    "trailing minus": CLEAN.replace("-5", "5.0-"),
    "money": CLEAN.replace("6.32", "$6.32").replace(",12\n", ",12 $\n"),
    "minus sign": CLEAN.replace("-5", "−5"),
    "totals and a remark": CLEAN + "Mean,388.75,,6.1\n\nA3 was spilt\n",
    "repeated header": CLEAN.replace("A3", f"{HEADER}\nA3"),
    "markdown": f"|{HEADER}|\n|---|---|---|---|\n".replace(",", "|")
    + "".join(f"|{x}|\n".replace(",", "|") for x in BODY.split()),
    "xlsx": saved(workbook(Runs=[["Title"], [], *(line.split(",") for line in CLEAN.splitlines())])),
}


@pytest.mark.parametrize("content", AS_PEOPLE_SAVE_IT.values(), ids=AS_PEOPLE_SAVE_IT)
def test_gives_the_clean_table(content):
    table = read_table(io.StringIO(content) if isinstance(content, str) else content)
    pd.testing.assert_frame_equal(table, pd.DataFrame(EXPECTED))


LONG = "name,x,y\n" + "".join(f"r{row},{row}.5,{row}\n" for row in range(3000))


@pytest.mark.parametrize(
    ("late", "last_row"),
    [
        ("z,1.5,2", ["z", 1.5, 2]),
        (",,\n,,,,,,\nz,1.5,2", ["z", 1.5, 2]),
        ("name,x,y\nz,1.5,2\nTotal,9,9", ["z", 1.5, 2]),
        ('z,"1,500.5",2 %', ["z", 1500.5, 2]),
        ("z,1.5,2,cloudy", ["z", 1.5, 2, "cloudy"]),
        ("z,0.30000000000000004,1e20", ["z", 0.1 + 0.2, 1e20]),
        ("z,1.5,12345678901234567", ["z", 1.5, "12345678901234567"]),
        ("z,1.5,2\n" + "\n" * 50_000, ["z", 1.5, 2]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_comes_far_below_the_header_is_read_as_it_would_be_at_the_top(late, last_row):
    table = read_table((LONG + late).encode())
    assert (len(table), table.iloc[-1].tolist(), table["x"][2999]) == (3001, last_row, 2999.5)


@pytest.mark.parametrize("word", ["inf", "True", "1_0"])
def test_a_word_that_a_parser_might_take_for_a_number_is_a_stray(word):
    with pytest.warns(InputWarning, match=f"'{word}' in row 3002"):
        assert np.isnan(read_table(f"{LONG}z,{word},1".encode())["x"][3000])


def test_units_come_from_a_row_a_name_or_the_cells():
    table = read_table("T,p (bar),t/min,x,y\n°C,,,,mg/mL\n1,2,3,4 %,5\n2,3,4,5 %,6".encode("cp1252"))
    assert units_of(table) == {"T": "°C", "p (bar)": "bar", "t/min": "min", "x": "%", "y": "mg/mL"}


@pytest.mark.parametrize("row", range(4))
@pytest.mark.parametrize("others", ["1,", "A,", ""])
def test_a_stray_word_is_reported_by_row_and_the_column_stays_numeric(row, others):
    cells = ["1.5", "2", "1.5", "2"]
    cells[row] = "failed"
    text = ("x," if others else "") + "y\n" + "".join(f"{others}{cell}\n" for cell in cells)
    with pytest.warns(InputWarning, match=f"'failed' in row {row + 2}"):
        table = read_table(text.encode())
    assert table["y"].isna().tolist() == [index == row for index in range(4)]
    assert table["y"].dtype == float


def test_a_stray_word_in_a_data_frame_is_treated_alike_and_the_original_is_kept():
    original = pd.DataFrame({"y": [1, "oops", 3.5, "4,5"]}, index=list("abcd"))
    with pytest.warns(InputWarning, match="'oops' in row 2"):
        table = as_table(original)
    assert table["y"].dropna().to_dict() == {"a": 1, "c": 3.5, "d": 4.5}
    assert original["y"].tolist() == [1, "oops", 3.5, "4,5"]


@pytest.mark.parametrize(
    "levels", [["1", "2", "control"] * 3, ["3A", "4A"] * 2, ["1-1", "1-2"], ["+", "-"], ["1:1", "1:2"]]
)
def test_levels_that_look_like_numbers_stay_text(levels):
    table = read_table(("x,y\n" + "".join(f"{level},1.5\n" for level in levels)).encode())
    assert table["x"].tolist() == levels


def test_an_ambiguous_decimal_mark_is_asked_about():
    content = b"a;b\n1,500;1\n2,250;2"
    with pytest.raises(NeedsChoice, match=r"Row 2 of column 'a'.*1500 or 1\.5"):
        read_table(content)
    assert read_table(content, decimal=",")["a"].tolist() == [1.5, 2.25]
    assert read_table(content, decimal=".")["a"].tolist() == [1500, 2250]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,b\n1,5,2,5\n3,5,4,5", "more cells than the header"),
        (b"t,y\n30 min,1\n2 h,2", "mixes the units"),
        (b'a,b\n1,"x\n2,y\n3,z\n', "unclosed quote"),
        (b"a,b\n1,2\n3,4\n\nc,d\n5,6\n7,8\n9,1", "second table starts at line 5"),
        (b"\xd0\xcf\x11\xe0", "not a readable xlsx, xls or ods"),
        (b"PK\x03\x04 cut short", "not a readable xlsx"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged gzip"),
        (b"," * 6000 + b"1\n" + b"," * 6000 + b"2", "limit of 5,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(content)


@pytest.mark.parametrize("text", [CLEAN, "http://127.0.0.1/runs.csv", "missing.csv"])
def test_a_string_is_only_ever_a_path(text):
    with pytest.raises(InputError, match="path of a local file"):
        read_table(text)


def test_the_size_limit_holds_once_unpacked():
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_file(gzip.compress(b"0" * 2**22), max_bytes=2**20)


def test_a_workbook_gives_what_was_on_screen():
    book = workbook(About=[["Read me"]], Runs=[["x", "y", "z"], [1.125, 0.12, "2,5"], [2.375, 0.125, "3,5"]])
    for cell in book["Runs"]["B"]:
        cell.number_format = "0%"
    table = read_table(saved(book))
    assert table.to_dict("list") == {"x": [1.125, 2.375], "y": [12, 12.5], "z": [2.5, 3.5]}
    assert units_of(table) == {"y": "%"}
    assert "'About'" in notes_of(table)[0]


def test_a_sheet_is_chosen_by_name_or_position():
    content = saved(workbook(One=[["x"], [1]], Two=[["y"], [2]]))
    assert sheet_names(content) == ["One", "Two"]
    assert read_table(content, sheet="Two").equals(read_table(content, sheet=1))
    assert read_table(content, sheet=1).to_dict("list") == {"y": [2]}
    with pytest.raises(InputError, match="Did you mean 'Two'"):
        read_table(content, sheet="two")


def test_headers_that_are_missing_numeric_or_repeated():
    assert read_table(b"1,2\n3,4").to_dict("list") == {"column 1": [1, 3], "column 2": [2, 4]}
    assert read_table(b"t,250,260\n1,2,3\n4,5,6").columns.tolist() == ["t", "250", "260"]
    assert read_table(b"y,y\n1,2").columns.tolist() == ["y", "y 2"]
    assert read_table(b"1,2\n3,4", header=1).to_dict("list") == {"1": [3], "2": [4]}


def test_a_first_row_of_stray_words_is_not_taken_for_the_header():
    with pytest.warns(InputWarning, match="'lost' in row 2"):
        table = read_table(b"run,x,y\nA,lost,lost\nB,1,2\nC,3,4\nD,5,6")
    assert table["run"].tolist() == ["A", "B", "C", "D"]


@given(st.text("é°µ²,;1\n|-a", min_size=1, max_size=40))
def test_utf8_is_never_misread(text):
    assert decode(File("", text.encode())) == text


def test_rows_that_hold_only_a_name_are_kept():
    assert read_table(b"name,a,b\nCC,1,2\nCCC,2,3\nCCO,,\nrun 4,,")["name"].tolist() == ["CC", "CCC", "CCO", "run 4"]


def test_a_single_column_with_decimal_commas():
    assert read_table(b"total yield\n1,5\n2,5")["total yield"].tolist() == [1.5, 2.5]


@pytest.mark.parametrize("number", [1, 2])
def test_real_workbooks_equal_their_csv(reference_data, number):
    text, book = (read_table(reference_data / f"doe/doenut/solar_cells_{number}.{kind}") for kind in ("csv", "xlsx"))
    pd.testing.assert_frame_equal(text, book.set_axis(text.columns, axis=1))
    assert "mg/mL" in units_of(text).values()
    assert "mg/mL" in units_of(book).values()


CELLS = st.sampled_from(
    ["", "1", "1,5", "1.500", "2e999", "x", "n/a", "%", "5 mg", '"', "Total", "(s)", "-", "٣", "²", "\0"]
)
GRIDS = st.builds(
    lambda rows, separator: "\n".join(separator.join(row) for row in rows).encode(),
    st.lists(st.lists(CELLS, max_size=4), max_size=6),
    st.sampled_from([",", ";", "\t", " ", "|"]),
)


@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
@given(st.one_of(GRIDS, GRIDS, st.binary(max_size=60), st.text(max_size=60).map(str.encode)))
def test_any_input_gives_a_table_or_an_input_error(content):
    try:
        table = read_table(content)
    except InputError:
        return
    assert len(table)
    assert table.columns.is_unique


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", ".")]),
)
def test_numbers_are_read_exactly(rows, marks):
    table = pd.DataFrame([*rows, (0.5, 0.25)], columns=["first", "second"])
    text = table.to_csv(sep=marks[0], decimal=marks[1], index=False)
    assert read_table(text.encode()).to_numpy().tolist() == table.to_numpy().tolist()


@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
def test_an_odd_row_after_a_blank_line_is_no_second_table():
    table = read_table(b"who;site;age\n00901;South;44\n\n1004b;North;old\n00902;South;31\n00903;North;52")
    assert table["who"].tolist() == ["00901", "1004b", "00902", "00903"]
