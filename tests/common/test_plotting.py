import io
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import docx
import matplotlib
import numpy as np
import openpyxl
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import chemwidgets
from chemwidgets import InputError, read_table
from chemwidgets.common.captions import Caption
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.plotting import Axis, Plot, PlotGrid, drawing
from chemwidgets.common.reports import Document, Exhibit
from chemwidgets.common.tables import to_xlsx

HOSTILE = r"<script>x</script> from $5 to $\frac{ & _y"
CAPTION = Caption("runs 3.csv", "log(yield)", ("solvent = THF",), ("95% confidence limits",))


def every_layer():
    x = np.geomspace(1, 1000, 30)
    plot = Plot(HOSTILE, Axis(HOSTILE, log=True), "y (%)").line(x, np.log(x), HOSTILE).band(x, 0, np.log(x), "Band")
    plot.points([0, 10, 100], [1, 2, 3], "Runs", colour=[0, 1, "bad"]).text([10], [5], [HOSTILE + "\x01"])
    return plot.error_bars([10], [1], [3]).rule(y=4, name="Limit").captioned(CAPTION)


def maps(count):
    x, y = np.geomspace(1, 100, 40), np.linspace(0, 1, 30)
    z = np.where(y[:, None] > 0.9, np.nan, np.log10(x) + y[:, None])
    style = {"limits": (0, 3), "contours": True}
    panels = [Plot(f"T = {n}", Axis("p", log=True), "x").map(x, y, z, "Uptake", **style) for n in range(count)]
    return PlotGrid("Contour", panels, CAPTION)


def svg_words(figure):
    return ["".join(node.itertext()) for node in ElementTree.fromstring(figure.to_bytes("svg")).findall(".//{*}text")]


def test_a_png_is_white_at_300_dpi_whatever_the_users_style(tmp_path):
    with matplotlib.rc_context({"savefig.facecolor": "black", "text.usetex": True}):
        every_layer().save(tmp_path / "figure.PNG")
    picture = Image.open(tmp_path / "figure.PNG")
    assert (round(picture.info["dpi"][0]), picture.convert("RGBA").getpixel((0, 0))) == (300, (255,) * 4)


def test_text_stays_text():
    words = svg_words(every_layer())
    assert words.count(HOSTILE) == 3
    assert CAPTION.text in words
    assert b"/FontFile2" in every_layer().to_bytes("pdf")  # TrueType, which editors take as text
    assert HOSTILE[:20] in svg_words(Plot("", Axis(categories=[HOSTILE[:20], "$a$"]), "").bars([0, 1], [1, 2]))


def test_panels_are_one_figure_with_one_colour_bar():
    words = svg_words(maps(3))
    assert (words.count("Uptake"), words.count("p")) == (1, 3)


def test_a_plot_is_drawn_on_the_users_axes_in_the_datas_units():
    ax = every_layer().draw(Figure().add_subplot())
    assert ax.get_xscale() == "log"
    assert ax.lines[0].get_xdata() == pytest.approx(np.geomspace(1, 1000, 30))
    assert len(maps(2).draw(Figure().add_subplot())) == 2


def test_a_map_lies_where_its_values_belong_on_a_log_axis():
    x = np.geomspace(1, 1e4, 41)
    plot = Plot("", Axis(log=True), "").map(x, [0, 1], [x > 10, x > 1e3], "z")
    page = Figure()
    ax = plot.draw(page.add_subplot())
    page.savefig(stream := io.BytesIO(), format="png")
    picture = Image.open(stream)
    places = ax.transData.transform([(5, 0.2), (20, 0.2), (500, 0.8), (2000, 0.8)])
    is_yellow = [picture.getpixel((int(x), picture.height - int(y)))[0] > 200 for x, y in places]
    assert is_yellow == [False, True, False, True]


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.png or \.svg or \.pdf"):
        every_layer().save(tmp_path / "figure.jpg")


def test_files_and_apps_share_one_palette():
    theme = (Path(chemwidgets.__file__).parent / "widgets/kit/static/theme.css").read_text().split("}")[0]
    colours = dict(re.findall(r"--cw-(\w+): (#\w+)", theme))
    assert colours.items() >= (drawing.ROLES | {f"series{n}": each for n, each in enumerate(drawing.SERIES)}).items()


def test_matplotlib_is_imported_only_to_draw():
    code = "import sys, chemwidgets.widgets.kit, chemwidgets.common.results; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_numbers_are_written_without_needless_exponents():
    assert (percent(1, 2), figures(999.96, 4), figures(-0.0), figures(3e12)) == ("100%", "1000", "0", "3e12")


def test_a_workbook_says_what_it_holds_and_reads_back():
    table = pd.DataFrame(
        {"coded": [1.5, 2.5], "p": [0.1, 0.2]}, pd.Index(["temperature*catalyst loading", "t"], name="term")
    )
    content = to_xlsx({"Coded coefficients: all/some": table}, caption=CAPTION)
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [cell.value for cell in sheet["A"]][1:4] == [
        "Data: runs 3.csv",
        "Response: log(yield)",
        "Held at: solvent = THF",
    ]
    assert (sheet.title, sheet.column_dimensions["A"].width > 28) == ("Coded coefficients  all some", True)
    pd.testing.assert_frame_equal(read_table(content), table.reset_index())
    assert CAPTION.file_name("Contour", "png") == "runs-3_log-yield_contour_solvent-thf.png"


@pytest.fixture
def document():
    table = pd.DataFrame({HOSTILE: [HOSTILE, "=1+1\x01"], "y": [100.0, np.nan]})
    return Document(
        HOSTILE, CAPTION, HOSTILE, table, "So.", [every_layer()], [Exhibit(HOSTILE, table)], [HOSTILE], HOSTILE
    )


def test_a_web_report_stands_alone_and_keeps_text_as_text(document, tmp_path):
    document.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    assert "Made with chemwidgets" in page


def test_a_word_report_has_real_tables_and_keeps_text_as_text(document, tmp_path):
    document.save(tmp_path / "report.docx")
    opened = docx.Document(tmp_path / "report.docx")
    assert [cell.text for cell in opened.tables[1].rows[1].cells] == [HOSTILE, "100"]
    assert len(opened.inline_shapes) == 1
    assert b"<script" not in zipfile.ZipFile(tmp_path / "report.docx").read("word/document.xml")


@pytest.mark.parametrize(("names", "times"), [(["hot", "hot", "hot"], 1), (["hot", "hot", "slow"], 2)])
def test_panels_share_a_legend_only_if_a_colour_means_the_same_in_each(names, times):
    panels = [Plot("panel", "x", "y").line([0, 1], [0, 1], name) for name in names]
    assert PlotGrid("Panels", panels).to_bytes("svg").count(b">hot<") == times
