"""Photograph every panel: `python -m tests.browser.screenshots TOOL FOLDER [WIDTH] [light|dark] [FILE ...]`."""

import sys
from pathlib import Path

from tests.browser import harness


def main(tool, folder, width="1366", theme="light", *files):
    with harness.serving(tool) as server, harness.open_browser() as browser:
        page = harness.new_page(browser, int(width), color_scheme=theme)
        page.on("pageerror", lambda error: print("Script error:", error.stack))
        harness.open_app(page, server.url)
        if files:
            harness.upload(page, "Open data", *files)
            harness.settle(page)
        for title in harness.panel_titles(page):
            harness.open_panel(page, title)
            page.screenshot(path=Path(folder, f"{tool}-{title.lower().replace(' ', '-')}.png"), full_page=True)
            print(title, *harness.layout_faults(page), sep="; ")


if __name__ == "__main__":
    main(*sys.argv[1:])
