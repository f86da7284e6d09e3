"""The kit in a plain JupyterLab, against each known trap of the widget stack."""

import io
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from chemwidgets import read_table
from tests.browser import harness
from tests.widgets.kit.sample_app import MARKUP


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    harness.write_notebook(folder / "app.ipynb", "from tests.widgets.kit.sample_app import SampleApp\nSampleApp()")
    with harness.jupyterlab(folder, env={"PYTHONPATH": str(Path(__file__).parents[2])}) as server:
        page = harness.run_in_lab(harness.new_page(browser, 1500, 1400), server, "app.ipynb")
        page.locator(".cw-chart .dot").first.wait_for()
        harness.settle(page)
        yield page


@pytest.fixture
def forms(lab):
    harness.open_panel(lab, "Forms")
    return lab


def plot_area(page, title):
    return harness.card(page, title).locator(".plotarea_background").bounding_box()


def at(box, across, up):
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def colour_at(page, title, across, up):
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB").getpixel(at(plot_area(page, title), across, up))


def banner(page):
    return page.locator(".cw-notices .cw-banner")


def test_a_one_row_map_leaves_nan_clear_and_reports_clicks(lab):
    box = plot_area(lab, "Map")
    assert colour_at(lab, "Map", 0.13, 0.43) == (255, 255, 255)
    assert colour_at(lab, "Map", 0.87, 0.43) == (0x21, 0x91, 0x8C)  # the middle of viridis
    expect(harness.card(lab, "Map").locator(".cw-colour-bar span")).not_to_have_count(0)
    lab.mouse.click(*at(box, 0.8, 0.5))
    expect(harness.stat(lab, "Clicked")).to_have_text("8.0 5.0")


def test_a_log_axis_survives_a_zero_and_constant_data(lab):
    chart = harness.card(lab, "Log")
    expect(chart.locator(".dot")).to_have_count(3)
    assert {"0.01", "1", "1e6", "4"} <= set(chart.locator(".tick text").all_text_contents())
    assert harness.layout_faults(lab) == []


def test_tooltips_and_legends_show_markup_as_text(lab):
    harness.card(lab, "Log").locator(".dot").nth(1).hover()
    expect(lab.locator(".cw-tip")).to_have_text(f"{MARKUP}\np: 1\ny: 4")
    expect(harness.card(lab, "Log").locator(".cw-legend")).to_have_text(MARKUP)
    expect(lab.locator(".cw-app img")).to_have_count(0)


def test_dragging_a_point_given_as_integers_gives_fractions(lab):
    box = plot_area(lab, "Drag")
    lab.mouse.move(*at(box, 1 / 3, 1 / 3))
    lab.mouse.down()
    lab.mouse.move(*at(box, 0.5, 0.2), steps=5)
    expect(harness.stat(lab, "Handle")).not_to_have_text("1.00")  # before the button is let go
    lab.mouse.up()
    harness.settle(lab)
    assert float(harness.stat(lab, "Handle").inner_text()) == pytest.approx(1.5, abs=0.03)
    assert colour_at(lab, "Map", 0.87, 0.43) == pytest.approx((0x2A, 0x78, 0x8E), abs=4)  # the map has followed


def test_a_click_in_a_thinned_cloud_finds_the_nearest_of_all_points(lab):
    chart = harness.card(lab, "Cloud")
    assert 500 < chart.locator(".line").get_attribute("d").count("M") <= 2600
    lab.mouse.click(*at(plot_area(lab, "Cloud"), 0.5, 0.5))
    harness.settle(lab)
    index = int(float(harness.stat(lab, "Clicked").inner_text()))
    assert np.hypot(*np.random.default_rng(0).normal(size=(2, 100_000))[:, index]) < 0.6


def test_figures_download_whole(lab):
    svg = ElementTree.parse(harness.download(lab, "Download Map as SVG"))
    assert {"Map", "z", "x", "y"} <= {node.text for node in svg.iter()}
    picture = Image.open(harness.download(lab, "Download Map as PNG")).convert("RGB")
    on_the_map = (np.asarray(picture) == colour_at(lab, "Map", 0.87, 0.43)).all(axis=2).mean()
    assert picture.width == 1950
    assert 0.15 < on_the_map < 0.5


def test_a_failing_callback_shows_a_banner_and_changes_nothing(forms):
    harness.press(forms, "Divide by zero")
    expect(banner(forms)).to_contain_text("ZeroDivisionError")
    expect(forms.get_by_label("Seconds")).to_have_value("0")
    harness.press(forms, "Dismiss")
    expect(banner(forms)).to_be_hidden()


def test_slow_work_shows_progress_stays_live_and_cancels(forms):
    harness.enter(forms, "Seconds", "600")
    expect(forms.locator(".cw-progress")).to_contain_text("Sleeping")
    expect(forms.locator(".cw-finding.cw-stale")).to_have_text("Slept 0 s")
    expect(forms.get_by_label("Choice")).to_have_value("b")  # though its options have changed
    harness.press(forms, "Cancel")
    expect(banner(forms)).to_contain_text("Cancelled")
    harness.enter(forms, "Seconds", "0,2")
    expect(forms.locator(".cw-finding:not(.cw-stale)")).to_have_text("Slept 0.2 s")


def test_an_answer_that_is_late_shows_a_bar_until_it_comes(forms):
    harness.press(forms, "Keep the kernel busy")
    expect(forms.locator(".cw-waiting")).to_be_visible()
    expect(forms.locator(".cw-waiting")).to_have_count(0)


@pytest.fixture
def queues(lab):
    harness.open_panel(lab, "Queues")
    yield lab
    harness.press(lab, "Release")
    lab.get_by_label("Material").select_option("oak")
    harness.settle(lab)


def contents(page, downloads, count):
    harness.wait_until(lambda: page.wait_for_timeout(50) or len(downloads) >= count)
    return [Path(download.path()).read_bytes().decode("utf-8-sig", "replace") for download in downloads]


def test_a_dropped_file_and_an_action_behind_it_both_happen_in_turn(queues):
    harness.press(queues, "Hold")
    harness.drop(queues.get_by_role("button", name="Upload results", exact=True), "first.csv", b"a\n1")
    expect(queues.locator(".cw-progress")).to_be_visible()
    harness.press(queues, "Ask")
    expect(queues.locator(".cw-progress")).to_contain_text("1 more to follow")
    harness.press(queues, "Release")
    expect(harness.stat(queues, "Added")).to_have_text("first.csv, asked after 1")


def test_a_second_download_follows_a_slow_one(queues):
    downloads = harness.collect_downloads(queues)
    for button in ("Hold", "Slow file", "Download Fit as CSV"):
        harness.press(queues, button)
    expect(queues.locator(".cw-progress")).to_contain_text("1 more to follow")
    harness.press(queues, "Release")
    slow, table = contents(queues, downloads, 2)
    assert (slow, table.split()[:2]) == ("slow", ["of", "oak"])


def test_dimmed_downloads_and_edits_wait_for_the_new_result(queues):
    downloads = harness.collect_downloads(queues)
    harness.press(queues, "Hold")
    queues.get_by_label("Material").select_option("ash")
    expect(queues.locator(".cw-table.cw-stale")).to_be_visible()
    for button in ("Export", "Download Fit as CSV", "Download Bars of oak as SVG"):
        harness.press(queues, button)
    queues.locator(".cw-table").get_by_role("button", name="Add a row").click()
    expect(queues.locator(".cw-progress")).to_contain_text("4 more to follow")
    assert not downloads
    harness.press(queues, "Release")
    assert [("ash" in text, "oak" in text) for text in contents(queues, downloads, 3)] == [(True, False)] * 3
    expect(harness.stat(queues, "Added")).to_contain_text("ash")


def test_nothing_of_the_last_result_downloads_once_the_fit_has_failed(queues):
    downloads = harness.collect_downloads(queues)
    queues.get_by_label("Material").select_option("glass")
    for button in ("Export", "Download Fit as XLSX", "Download Bars of oak as PNG"):
        expect(banner(queues)).to_contain_text("Glass cannot be fitted")
        harness.press(queues, button)
    harness.press(queues, "Slow file")  # it would come after the others
    assert contents(queues, downloads, 1) == ["slow"]


def test_undo_takes_back_one_change(queues):
    budget, box = queues.get_by_label("Budget", exact=True), queues.get_by_label("Ticked")
    harness.enter(queues, "Budget", "20")
    box.uncheck()
    harness.enter(queues, "Budget", "30")
    for number, is_ticked in (("20", False), ("20", True), ("10", True)):
        harness.press(queues, "Undo")
        expect(budget).to_have_value(number)
        expect(box).to_be_checked(checked=is_ticked)


def test_a_pasted_block_fills_many_cells_and_downloads_as_text(forms):
    paste = """(input, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        input.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
    }"""
    forms.get_by_label(f"{MARKUP}, row 2").evaluate(paste, "2,5\tb\r\n7\t@c\r\n")
    expect(forms.get_by_label("name, row 3")).to_have_value("@c")
    harness.enter(forms, "name, row 2", "abd")  # in a notebook these keys are also commands
    harness.settle(forms)
    for kind in ("CSV", "XLSX"):
        table = read_table(harness.download(forms, f"Download Cells as {kind}"))
        assert table.to_dict("list") == {MARKUP: [1, 2.5, 7], "name": ["=1+1", "abd", "@c"]}

    forms.get_by_label("Paste cells here").evaluate(paste, "a\tb\n1\t2\n")
    harness.press(forms, "Replace")
    expect(forms.get_by_label("b, row 2")).to_have_value("2")


def test_an_oversize_upload_is_refused_and_the_button_still_works(forms):
    harness.upload(forms, "Small", {"name": "big.bin", "mimeType": "text/plain", "buffer": b"x" * 101})
    expect(banner(forms)).to_contain_text("can be uploaded")
    harness.upload(forms, "Small", {"name": "fits.bin", "mimeType": "text/plain", "buffer": b"x" * 100})
    expect(forms.get_by_text("100 bytes in fits.bin")).to_be_visible()


def test_the_largest_upload_arrives_and_outlives_its_kernel(forms, tmp_path):
    content = np.random.default_rng(0).bytes(50 * 2**20)
    (tmp_path / "large.bin").write_bytes(content)
    harness.download(forms, "Save work")
    harness.upload(forms, "Open data", tmp_path / "large.bin")
    expect(forms.get_by_text(f"{len(content)} bytes in large.bin")).to_be_visible(timeout=harness.TIMEOUT_MS)
    harness.wait_until(lambda: forms.evaluate("navigator.storage.estimate()")["usage"] > len(content))
    forms.locator(".cw-keeper[data-kept]").wait_for(state="attached")

    forms.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    forms.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
    harness.press(forms, "Restore")
    expect(forms.get_by_role("button", name="Restore")).to_be_hidden(timeout=harness.TIMEOUT_MS)
    harness.open_panel(forms, "Forms")
    assert harness.download(forms, "Back again").read_bytes() == content


def test_it_says_at_once_when_the_browser_cannot_keep_a_copy(forms):
    forms.evaluate(
        "() => { IDBObjectStore.prototype.put = () => { throw new DOMException('', 'QuotaExceededError') } }"
    )
    forms.get_by_label("Choice").select_option("a")
    expect(forms.locator(".cw-keeper")).to_contain_text("cannot keep a copy of your work (QuotaExceededError)")
