"""One visitor who asks too much loses nothing, and costs the others nothing."""

import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import harness

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux refuses memory, and has nice threads.")


ROOT = {"PYTHONPATH": str(Path(__file__).parents[2])}
# Holds back the page's request for its widgets, and all that follows, until `release` is called.
SLOW_PAGE = """const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
    const text = typeof data === "string" ? data : new TextDecoder().decode(data);
    if (text.includes("jupyter.widget.control")) window.held ??= [];
    if (!window.held || window.isReleased) return send.call(this, data);
    held.push(data);
    window.release = () => ((window.isReleased = true), held.forEach((each) => send.call(this, each)));
};"""
# Each widget's script takes longer to load than anywidget waits.
STALLING_PAGE = """const createObjectURL = URL.createObjectURL;
URL.createObjectURL = (blob) =>
    createObjectURL(new Blob(["await new Promise((go) => setTimeout(go, 2500));", blob], {type: blob.type}));"""


@pytest.fixture(scope="module")
def server():
    with harness.running("tests.browser.greedy_app", "--memory-per-user", 1, env=ROOT) as server:
        yield server


@pytest.fixture
def app(page, server):
    harness.open_app(page, server.url)
    harness.press(page, "Count")
    page.locator("[data-kept]").wait_for(state="attached")
    yield page
    page.goto("about:blank")


def test_passing_the_memory_cap_gives_a_banner_and_loses_nothing(app):
    banner = app.locator(".cw-notices .cw-banner")
    for count, where in enumerate(["In an action", "In a job", "In a view", "With a worker"], start=2):
        harness.press(app, where)
        expect(banner).to_contain_text("more memory than this app may use. Your work is unchanged.")
        harness.press(app, "Count")
        expect(harness.stat(app, "Count")).to_have_text(str(count))
        expect(banner).to_be_hidden()


def test_a_long_job_gives_way_to_controls(app, server):
    harness.press(app, "Long job")
    usual = server.process.nice()
    expect(harness.stat(app, "Said")).to_have_text(f"job {usual} then 10, controls {usual}")


def test_a_busy_kernel_is_not_called_gone_but_a_dead_one_is(app, server):
    harness.press(app, "Block")
    expect(app.get_by_text("The app is slow to answer")).to_be_visible()
    assert app.locator("#cw-lost span").text_content() == ""

    for kernel in sorted(server.kernels(), key=lambda kernel: kernel.create_time())[:-1]:  # the last is the warm one
        kernel.kill()
    expect(app.get_by_role("alert")).to_contain_text("This app has stopped", timeout=10_000)
    expect(app.get_by_role("alert")).to_contain_text("Your last action did not happen")
    expect(app.get_by_text("The app is slow to answer")).to_be_hidden()

    app.get_by_role("button", name="Reload").click()
    harness.press(app, "Restore")
    expect(harness.stat(app, "Count")).to_have_text("1")


def test_a_chart_that_is_made_while_the_page_loads_is_drawn(page, tmp_path):
    (hold := tmp_path / "hold").touch()
    page.add_init_script(SLOW_PAGE)
    with harness.running("tests.browser.greedy_app", env=ROOT | {"HOLD": str(hold)}) as server:
        page.goto(server.url)
        page.wait_for_function("window.held?.length")
        hold.unlink()
        page.wait_for_timeout(1000)
        page.evaluate("release()")
        expect(page.locator(".cw-chart .dot")).to_have_count(3)


def test_a_page_that_stalls_while_its_widgets_start_still_answers(page, server):
    page.add_init_script(STALLING_PAGE)
    harness.open_app(page, server.url)
    harness.press(page, "Count")
    expect(harness.stat(page, "Count")).to_have_text("1")
    page.goto("about:blank")
