"""The explorer in Chromium."""

from benchmarks.browser_timing import quiet, slide_ms, wait_for_warm_kernel
from benchmarks.measuring import Result
from tests.browser import harness
from tests.reference_data import reference_folder


def run():
    with harness.open_browser() as browser, quiet(harness.serving("tga")) as server:
        page = harness.open_app(harness.new_page(browser), server.url)
        wait_for_warm_kernel()
        yield Result("Simulator: slider to repaint", slide_ms(page, "Peak temperature (°C)"), at_most=70)
        harness.upload(page, "Open data", *sorted((reference_folder() / "tga/macfp/Wood/TUBS").iterdir()))
        harness.press(page, "Replace")
        smoothing = "Smoothing of rates (K)"
        for panel, slider in (
            ("Data", smoothing),
            ("Evaluate", smoothing),
            ("Fit", "Order"),
            ("Predict", "Held at (°C)"),
        ):
            harness.open_panel(page, panel)
            yield Result(f"{panel}, six real runs: slider to repaint", slide_ms(page, slider), at_most=70)
