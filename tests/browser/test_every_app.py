"""What every app must do in a browser: fit the window, take a dropped file where it falls, and keep the work."""

import json
import re

import pytest
from playwright.sync_api import expect

from chemwidgets.tools import TOOLS
from tests.browser import harness
from tests.widgets.live import own_file

OWN_DATA_HINT = "Save work keeps your data"


@pytest.fixture(params=TOOLS, ids=lambda tool: tool.name)
def tool(request):
    return request.param.name


@pytest.fixture
def console(page):
    """The errors that the page logs."""
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    return errors


def watch_drops(page):
    """A function that drops an empty file on an element, and gives the label of the control that sends it."""
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(str(frame))))

    def taker(target):
        sent.clear()
        harness.drop(target, "dropped.csv", b"")
        [frame] = harness.wait_until(lambda: page.wait_for_timeout(20) or [each for each in sent if "dropped" in each])
        page.locator(".cw-banner").get_by_role("button", name="Dismiss").click()
        return re.search(r"Upload:(.*?):\d", frame)[1]

    return taker


def test_every_panel_fits_a_desk_and_a_phone_and_takes_drops_where_they_fall(page, console, site, tool):
    """One tour for all of this, since opening the panels is what takes the time."""
    requests, taker = [], watch_drops(page)
    page.on("request", lambda request: requests.append(request.url))
    harness.open_app(page, f"{site}/{tool}")
    assert taker(page.locator(".cw-heading")) == "Open data"
    assert taker(page.get_by_role("button", name="Open work", exact=True)) == "Open work"
    for title in harness.panel_titles(page):
        page.set_viewport_size({"width": 1024, "height": 1800})
        harness.open_panel(page, title)
        assert harness.layout_faults(page) == [], title
        for button in page.locator(".cw-body .cw-field-upload button:visible").all():
            assert taker(button) == button.inner_text()

        page.set_viewport_size({"width": 375, "height": 667})
        for slider in page.locator(".cw-body [type=range]:visible:enabled").all()[:1]:
            slider.press("ArrowRight")
            harness.settle(page)
        assert harness.blind_sliders(page) == [], title
        faults = [fault for fault in harness.layout_faults(page) if fault.startswith(("sideways", "broken"))]
        assert faults + console == [], title
    assert [url for url in requests if not url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:"))] == []


def open_own_file(page, file):
    harness.drop(page.locator(".cw-heading"), file.name, file.content)
    expect(page.locator(".cw-heading")).to_contain_text(OWN_DATA_HINT)


def reload_once_kept(page):
    harness.settle(page)
    page.locator(".cw-keeper[data-kept]").wait_for(state="attached")
    page.reload()
    harness.wait_for_app(page)


def save_behind_a_report(page):
    downloads = harness.collect_downloads(page)
    for button in ("Report", "Word document", "Save work"):
        harness.press(page, button)
    harness.wait_until(lambda: page.wait_for_timeout(50) or len(downloads) == 2)
    assert sorted(each.suggested_filename.rpartition(".")[2] for each in downloads) == ["docx", "json"]


def test_downloads_queue_and_every_kept_copy_is_offered_back_on_its_tab(page, site, tool):
    harness.open_app(page, f"{site}/{tool}")
    save_behind_a_report(page)
    open_own_file(page, own_file(tool, "my results.csv"))
    harness.open_panel(page, "Python")
    saved = json.loads(harness.download(page, "Save work").read_bytes())
    reload_once_kept(page)

    page.locator(".cw-body").locator("[type=range], [aria-pressed=false]").locator("visible=true").first.click(
        position={"x": 4, "y": 4}
    )
    reload_once_kept(page)
    offers = page.locator(".cw-offer")
    expect(offers).to_have_text(
        [re.compile(rf"on {name}.* \([\d.]+ [kM]B\) from .*\d:\d\d") for name in (".", "my res")]
    )
    offers.last.get_by_role("button", name="Restore").click()
    expect(offers).to_have_count(1)
    assert harness.open_panel_title(page) == "Python"
    assert json.loads(harness.download(page, "Save work").read_bytes()) == saved
