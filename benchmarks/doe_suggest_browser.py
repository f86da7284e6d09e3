"""From new results to repainted suggestions, in Chromium."""

from benchmarks.browser_timing import click_ms, quiet, wait_for_warm_kernel
from benchmarks.measuring import Result
from tests.browser import harness


def run():
    with harness.open_browser() as browser, quiet(harness.serving("doe")) as server:
        page = harness.open_app(harness.new_page(browser), server.url)
        wait_for_warm_kernel()
        harness.open_panel(page, "Suggest")
        harness.press(page, "Try a simulated screen")
        harness.press(page, "Open")
        look_up = page.get_by_role("button", name="Look up the results")
        for _ in range(14):  # from 10 results to 80, so that the timed batches are those of 85 to 115
            harness.settle(page)
            look_up.click()
        harness.settle(page)
        yield Result("New results to repainted suggestions, at 100 results", click_ms(look_up, repeats=7), at_most=150)
