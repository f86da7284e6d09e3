"""What every app must do, whichever tool it belongs to."""

from pathlib import Path

import ipywidgets
import pytest

from chemwidgets import widgets
from chemwidgets.common.files import File
from chemwidgets.tools import TOOLS
from tests.widgets import driving, live

SAVED_WORK = Path(__file__).with_name("saved_work")


@pytest.fixture(scope="module", params=TOOLS, ids=lambda tool: tool.name)
def app(request):
    return getattr(widgets, request.param.widget)()


def test_opens_on_a_computed_example(app):
    assert app.error is None
    assert driving.plots(app)
    assert not app.history.unsaved


def test_the_heading_calls_only_the_example_simulated(app):
    def heading():
        return app.children[1].children[0].value

    driving.upload(app, "Open data", live.own_file(app.tool))
    assert "simulated" not in heading()
    driving.use(app, "Undo")
    assert "simulated" in heading()


def test_every_panel_opens_and_a_second_visit_makes_no_widget(app, monkeypatch):
    driving.open_every_panel(app)
    made = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    driving.open_every_panel(app)
    assert not made


@pytest.mark.parametrize("content", [b"", b"\x00\x01\x02\xff" * 50, b'{"format": "chemwidgets", "version": 1, "to'])
def test_a_bad_upload_changes_nothing(app, content):
    before = driving.download(app, "Save work").content
    driving.upload(app, "Open data", File("bad.csv", content), fails=True)
    assert "bad.csv" in str(app.error)
    assert driving.download(app, "Save work").content == before
    driving.use(app, "Dismiss")


def test_saved_work_opens_whole(app, tmp_path):
    app.save_work(tmp_path / "first.json")
    app.open_work(tmp_path / "first.json")
    app.save_work(tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()
    driving.upload(app, "Open work", File("first.json", (tmp_path / "first.json").read_bytes()))
    assert driving.download(app, "Save work").content == (tmp_path / "first.json").read_bytes()


def test_work_saved_in_every_format_version_opens(app):
    files = sorted(SAVED_WORK.glob(f"{app.tool}-v*.json"))
    assert files
    for file in files:
        app.open_work(file)
        driving.open_every_panel(app)
