"""Cancel, pressed in Chromium five seconds into each app's longest job on its largest file.

`python -m benchmarks.cancelling [TOOL ...]` takes some tools only.
"""

import sys
import time
from contextlib import suppress

import psutil

from benchmarks.browser_timing import quiet
from benchmarks.classroom_heavy import JOBS
from benchmarks.heavy_uploads import heavy_upload
from benchmarks.measuring import Figure, Row, header, print_table
from tests.browser import harness

HEADER = header("App", "Job", "Until its progress bar has gone", "Until its work has stopped")
MOST_SECONDS = 2
_HEAD_START_SECONDS, _WINDOW_SECONDS, _IDLE_SHARE = 5, 0.25, 0.1


def start_job(page, tool, percent):
    file = {"name": "large.csv", "mimeType": "text/csv", "buffer": heavy_upload(tool, percent)}
    harness.upload(page, "Open data", file)
    page.get_by_text("Drop another file here").wait_for()
    for label, value in JOBS[tool]:
        if label == "Panel":
            if stage := harness.find_stage(page, value):
                stage.click()
            harness.tab_button(page, value).click()
        elif value is None:
            harness.press(page, label)
        else:
            harness.enter(page, label, str(value))


def is_working(server):
    """Whether the kernels and their workers keep a core busy for the next moment."""

    def seconds_used():
        used = {}
        for process in server.process.children(recursive=True):
            with suppress(psutil.Error):
                used[process] = sum(process.cpu_times()[:2])
        return used

    before = seconds_used()
    time.sleep(_WINDOW_SECONDS)
    return sum(used - before.get(each, 0) for each, used in seconds_used().items()) > _IDLE_SHARE * _WINDOW_SECONDS


def cancelled(page, server):
    """The seconds until the page shows it, and until the work stops."""
    start = time.perf_counter()
    page.locator(".cw-progress").get_by_role("button", name="Cancel").click()
    page.wait_for_function("!document.querySelector('.cw-progress progress')")
    shown = stopped = time.perf_counter() - start
    while is_working(server):
        stopped = time.perf_counter() - start
    return [Figure(seconds, "{:.1f} s", MOST_SECONDS) for seconds in (shown, stopped)]


def run(tools=(), percent=100):
    with harness.open_browser() as browser:
        for tool in tools or JOBS:
            with quiet(harness.serving(tool)) as server:
                page = harness.open_app(harness.new_page(browser), server.url)
                start_job(page, tool, percent)
                page.wait_for_timeout(1000 * _HEAD_START_SECONDS)
                job = page.locator(".cw-progress .cw-label").all_inner_texts()
                yield Row(tool, job[0], *cancelled(page, server)) if job else Row(tool, "It had ended", "", "")
                page.context.close()


if __name__ == "__main__":
    print_table(HEADER, run(sys.argv[1:]))
