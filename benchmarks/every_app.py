"""Starting each app, as the median of three, with an empty browser cache.

`python -m benchmarks.every_app TOOL ...` takes some tools only.
"""

import statistics
import sys
import time

from benchmarks.browser_timing import first_paint_ms, quiet, warm_first_paint_ms
from benchmarks.measuring import Figure, Row, header, print_table
from chemwidgets.tools import TOOLS
from tests.browser import harness

HEADER = header("App", "First paint, warm server", "From the command to first paint")
WARM_SECONDS, COLD_SECONDS = 1.5, 4
_STARTS = 3


def seconds_to_paint(browser, tool):
    cold = []
    for attempt in range(1, _STARTS + 1):
        start = time.perf_counter()
        with quiet(harness.serving(tool)) as server:
            cold.append(time.perf_counter() - start + first_paint_ms(browser, server.url) / 1000)
            if attempt == _STARTS:
                warm = warm_first_paint_ms(browser, server.url) / 1000
    return warm, statistics.median(cold)


def run(names=()):
    with harness.open_browser() as browser:
        for tool in (tool for tool in TOOLS if tool.name in names or not names):
            warm, cold = seconds_to_paint(browser, tool.name)
            yield Row(tool.title, Figure(warm, "{:.2f} s", WARM_SECONDS), Figure(cold, "{:.1f} s", COLD_SECONDS))


if __name__ == "__main__":
    print_table(HEADER, run(sys.argv[1:]))
