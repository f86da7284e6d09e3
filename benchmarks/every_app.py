"""Starting up, and opening each panel of each app for the first time."""

import subprocess
import sys
import time

from benchmarks.browser_timing import first_paint_ms, opening_ms, quiet, wait_for_warm_kernel, warm_first_paint_ms
from benchmarks.measuring import Result, median_ms
from chemwidgets.tools import TOOLS
from tests.browser import harness


def python_ms(*arguments):
    return median_ms(lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True), 9)


def run():
    yield Result("`import chemwidgets`", python_ms("-c", "import chemwidgets") - python_ms("-c", "pass"), at_most=50)
    yield Result("`chemwidgets --help`", python_ms("-m", "chemwidgets", "--help"), at_most=300)
    with harness.open_browser() as browser:
        for tool in TOOLS:
            start = time.perf_counter()
            with quiet(harness.serving(tool.name)) as server:
                listening = 1000 * (time.perf_counter() - start)
                cold = listening + first_paint_ms(browser, server.url)
                yield Result(f"{tool.title}: from the command to first paint", cold, at_most=6000)
                yield Result(
                    f"{tool.title}: first paint, warm server", warm_first_paint_ms(browser, server.url, 1), at_most=2500
                )
                page = harness.open_app(harness.new_page(browser), server.url)
                wait_for_warm_kernel()
                times = {title: ms for title, ms in opening_ms(page) if ms is not None}
                slowest = max(times, key=times.get)
                yield Result(
                    f"{tool.title}: slowest panel ({slowest}) to draw or show progress", times[slowest], at_most=500
                )
                page.close()
