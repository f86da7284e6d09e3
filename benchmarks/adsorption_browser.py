"""The dashboard in Chromium."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.browser_timing import click_ms, quiet, slide_ms, wait_for_warm_kernel
from benchmarks.measuring import Result
from chemwidgets import adsorption
from tests.browser import harness


def run():
    with tempfile.TemporaryDirectory() as folder, harness.open_browser() as browser:
        saved = Path(folder, "campaign.json")
        adsorption.Campaign.from_ground_truth(adsorption.example("P-X-T")).run(169, batch_size=8).save(saved)
        with quiet(harness.serving("adsorption")) as server:
            page = harness.open_app(harness.new_page(browser), server.url)
            wait_for_warm_kernel()
            step = page.get_by_role("button", name="Step", exact=True)
            yield Result("Step to repaint, at about 14 points", click_ms(step), at_most=150)
            yield Result("Slider through the acquisitions to repaint", slide_ms(page, "Points shown"), at_most=100)
            harness.upload(page, "Open work", saved)
            harness.press(page, "Replace")
            expect(harness.stat(page, "Points")).to_have_text("169")
            harness.settle(page)
            page.wait_for_timeout(1000)  # a glance at the maps
            yield Result("First Step to repaint, at 169 points", click_ms(step, 1), at_most=150)
            yield Result("Step to repaint, at about 170 points", click_ms(step), at_most=150)
