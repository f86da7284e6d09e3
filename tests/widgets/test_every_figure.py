"""Whatever a panel shows can leave the app, and be read alone."""

import io
import subprocess
import sys

import docx
import pytest

from chemwidgets import widgets
from chemwidgets.common.progress import silent
from chemwidgets.tools import TOOLS
from tests.widgets import driving

# A ninth of the pixels. Other tests check the size of a saved picture.
COARSE = """import matplotlib.figure
_savefig = matplotlib.figure.Figure.savefig
matplotlib.figure.Figure.savefig = lambda *given, **options: _savefig(*given, **options | {"dpi": 100})
"""
NO_WIDGETS = "\nimport sys\nassert not {'ipywidgets', 'bqplot', 'anywidget'} & set(sys.modules)\n"


@pytest.fixture(scope="module", params=TOOLS, ids=lambda tool: tool.name)
def app(request):
    return getattr(widgets, request.param.widget)()


def test_a_plain_script_saves_every_figure_of_every_panel(app, tmp_path):
    """To look at them, run it with --basetemp."""
    expected, scripts = set(), {}
    for title in app.panel_titles[:-1]:
        app.panel = title
        names = [figure.file_name("png") for figure in app.figures()]
        assert len(set(names)) == len(names), f"Two figures of {title} share a name"
        assert all(figure.caption.data and figure.title for figure in app.figures()), title
        expected |= set(names)
        app.panel = "Python"
        code = driving.write_script(app, tmp_path)
        analysis = app.analysis_code().rstrip()
        scripts[analysis] = scripts.get(analysis, analysis) + code.removeprefix(analysis)
    (tmp_path / "script.py").write_text(COARSE + "\n".join(scripts.values()) + NO_WIDGETS, "utf-8")
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    assert {path.name for path in tmp_path.glob("*.png")} == expected


def test_every_table_downloads_under_a_name_of_its_own_that_names_its_data(app):
    for title in app.panel_titles[:-1]:
        app.panel = title
        tables = driving.tables(app).values()
        assert all(table.caption.data for table in tables), title
        assert len({table.file("xlsx")(silent).name for table in tables}) == len(tables)


def test_the_report_button_gives_the_finding_and_the_code(app):
    app.panel = app.panels[0].title
    name, content = driving.report(app)
    document = docx.Document(io.BytesIO(content))
    assert name.endswith("_report.docx")
    assert document.inline_shapes
    assert document.paragraphs[-1].text == app.python()
    assert driving.report(app, "Web page")[1].startswith(b"<!DOCTYPE html>")
