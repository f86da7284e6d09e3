"""The main path of every app in Firefox. It names no tab and no control of any one tool."""

import json

import pytest

from chemwidgets import read_table
from chemwidgets.tools import TOOLS
from tests.browser import harness
from tests.slow.firefox import open_firefox
from tests.widgets.live import own_file

pytestmark = pytest.mark.slow

RIGHT_ARROW = "\ue014"


@pytest.fixture
def window(tmp_path):
    (downloads := tmp_path / "downloads").mkdir()
    with open_firefox(downloads) as window:
        yield window
        window.firefox.save_screenshot(tmp_path / "last.png")


def saved_work(window):
    path = window.download(window.button("Save work"))
    return path, json.loads(path.read_bytes())["settings"]


def change_a_setting(window, before):
    """Use the controls in turn, until one has changed what is saved."""
    for _ in window.tabs():
        selector = ".cw-body .cw-field :is([type=checkbox], [aria-pressed=false], [type=range]):enabled"
        for control in window.shown(selector)[:1]:
            control.send_keys(RIGHT_ARROW) if control.get_attribute("type") == "range" else control.click()
            window.settle()
            if saved_work(window)[1] != before:
                return
    pytest.fail("No control changed a setting.")


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_the_main_path(window, tool, tmp_path):
    (own := tmp_path / "own.csv").write_bytes(own_file(tool.name).content)
    with harness.serving(tool.name) as server:
        window.open(server.url)
        window.button("Report").click()
        assert "<table" in window.download(window.button("Web page")).read_text("utf-8")

        example = window.text(".cw-finding")
        window.upload("Open data", own)
        harness.wait_until(lambda: "simulated" not in window.text(".cw-heading"))
        window.settle()
        assert window.text(".cw-finding") not in ("", example)

        files, n_charts = {}, 0
        for title in window.tabs():
            assert window.run("layout_faults.js") == [], title
            n_charts += len(window.shown(".bqplot .axis"))
            for kind in ("CSV", "PNG"):
                if kind not in files and (links := window.shown(".cw-body .cw-link", kind)):
                    files[kind] = window.download(links[0])
        assert n_charts
        assert len(read_table(files["CSV"]))
        assert files["PNG"].read_bytes().startswith(b"\x89PNG")

        path, before = saved_work(window)
        change_a_setting(window, before)
        window.upload("Open work", path)
        window.settle()
        harness.wait_until(lambda: saved_work(window)[1] == before)
        assert window.errors == []
