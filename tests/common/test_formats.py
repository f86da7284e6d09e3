import io
import zipfile
from decimal import Decimal

import odfdo
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
from PIL import Image

from chemwidgets import InputError, read_table
from chemwidgets.common import tables
from chemwidgets.common.files import File
from chemwidgets.common.saved_work import looks_like_work, read_work, work_pieces


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("solvent;base;yield\nTHF;K2CO3;61,5\nDMF;K2CO3;70,2\nTHF;Cs2CO3;55,1", (3, 3)),
        ("Week 3, hood 1\nsolvent;yield, %\nTHF;61,5\nDMF;70,2\nTHF;55,1", (3, 2)),
        ("name;yield\n2,4-DNP;61,5\n1,2-DCE;70,2\n1,4-dioxane;55,1", (3, 2)),
        ("name,tags\nx,a;b;c\ny,a;d;e\nz,b;c;f\nw,b;c;g", (4, 2)),
        ("name\tyield\nTHF\t61,5\nDMF\t70,2", (2, 2)),
        ("a  b  c\n1,5  2,5  3\n2,5  3,5  4\n3,5  4,5  5", (3, 3)),
        ("a, b\n1, 2\n3, 4", (2, 2)),
        ('"a\nb",c\n"x;\ny",1\n' + "z,2\n" * 300, (301, 2)),
        ("name\nacetic acid\nbenzoic acid", (2, 1)),
    ],
    ids=range(9),
)
def test_the_separator_is_judged_by_the_whole_table(text, shape):
    table = read_table(text.encode())
    assert table.shape == shape
    assert "column 1" not in table


def xlsx(stream):
    book = openpyxl.Workbook()
    book.active.append(["who", "share", "y"])
    for row in ([11, 0.12, 1.125], [12, 0.5, 2]):
        book.active.append(row)
        first, second, _ = book.active[book.active.max_row]
        first.number_format, second.number_format = "00000", "0%"
    book.save(stream)


def xls(stream):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Runs")
    for row, cells in enumerate([["who", "share", "y"], [11, 0.12, 1.125], [12, 0.5, 2]]):
        for column, (cell, shown) in enumerate(zip(cells, ["00000", "0%", "General"], strict=True)):
            sheet.write(row, column, cell, xlwt.easyxf(num_format_str=shown))
    book.save(stream)


def ods(stream):
    book, sheet = odfdo.Document("spreadsheet"), odfdo.Table("Runs")
    sheet.set_values([["who", "share", "y"]])
    for row, (who, share, y) in enumerate([(11, "0.12", 1.125), (12, "0.5", 2)], start=1):
        cells = [odfdo.Cell(who, f"{who:05}"), odfdo.Cell(Decimal(share), cell_type="percentage"), odfdo.Cell(y)]
        sheet.set_row_cells(row, cells)
    sheet.append_row(odfdo.Row(width=3, repeated=1_000_000))
    book.body.clear()
    book.body.append(sheet)
    book.save(stream)


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_each_kind_of_workbook_gives_what_was_on_screen(write):
    write(stream := io.BytesIO())
    table = read_table(stream.getvalue())
    assert table.to_dict("list") == {"who": ["00011", "00012"], "share": [12, 50], "y": [1.125, 2]}
    assert (tables.units_of(table), tables.typed(table, "y").tolist()) == ({"share": "%"}, ["1.125", "2"])


PEOPLE = pd.DataFrame({"who": ["007", "008", "009"], "arm": [1.0, 0, 1], "rating": [5.0, 1, 3], "age": [30.0, -99, 41]})
LABELS = {"arm": {0: "control", 1: "letter"}, "rating": {1: "never", 5: "always"}}


@pytest.mark.parametrize("kind", ["sav", "dta", "old dta"])
def test_stata_and_spss_files_keep_labels_and_declared_gaps(kind, tmp_path):
    path = tmp_path / "trial"
    if kind == "sav":
        pyreadstat.write_sav(PEOPLE, path, variable_value_labels=LABELS, missing_ranges={"age": [-99]})
    elif kind == "dta":
        people = PEOPLE.assign(age=[30.0, "a", 41.0])
        pyreadstat.write_dta(people, path, variable_value_labels=LABELS, missing_user_values={"age": ["a"]})
    else:
        PEOPLE.replace(-99, float("nan")).to_stata(path, write_index=False, value_labels=LABELS, version=114)
    table = read_table(path)
    assert table[["who", "arm", "rating"]].to_numpy().tolist() == [
        ["007", "letter", 5],
        ["008", "control", 1],
        ["009", "letter", 3],
    ]
    assert (tables.numbers(table, "arm").tolist(), table["age"].mean()) == ([1, 0, 1], 35.5)
    with pytest.raises(InputError, match="damaged"):
        read_table(path.read_bytes()[:150])


@pytest.mark.parametrize("third_line", ['"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}"\n', ""])
def test_a_qualtrics_export_has_its_names_on_the_first_line(third_line):
    text = f'ResponseId,Q1\nResponse ID,"How likely,\nfrom 1 to 5?"\n{third_line}R_1,4\nR_2,5\n'
    assert read_table(text.encode()).to_dict("list") == {"ResponseId": ["R_1", "R_2"], "Q1": [4, 5]}


def archive(member):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as packed:
        packed.writestr(member, "a,b\n1,2")
    return stream.getvalue()


def picture():
    Image.new("RGB", (4, 4)).save(stream := io.BytesIO(), "png")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        (picture(), "Portable Network Graphics"),
        (archive("word/document.xml"), "Word document"),
        (archive("runs.csv"), "zip archive"),
        (b'[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "JSON"),
        (b"<!DOCTYPE html>\n<p>1,2", "web page"),
        (b"PAR1\x15\x00\x15", "Parquet"),
        (b"SQLite format 3\x00\x10\x00", "SQLite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(content, kind):
    with pytest.raises(InputError, match=kind):
        read_table(content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_work_opens_with_a_byte_order_mark(encoding):
    file = File("work.json", b"".join(work_pieces("doe", {"x": '"é"'.encode()})).decode().encode(encoding))
    assert looks_like_work(file)
    assert read_work(file, "doe").settings == {"x": "é"}


@pytest.mark.parametrize("write", [tables.to_csv, tables.to_xlsx])
def test_a_carriage_return_in_a_cell_survives_export(write):
    table = pd.DataFrame({"name": ["a\rb", "c\nd", "e"], "y": [1, 2, 3]})
    pd.testing.assert_frame_equal(read_table(write(table)), table)
