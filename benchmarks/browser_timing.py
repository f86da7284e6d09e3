"""Times taken in a real browser."""

import contextlib
import io
import statistics
import time
from pathlib import Path

from tests.browser import harness

_REPAINT = Path(__file__).with_name("repaint.js").read_text()
_OPENING = Path(__file__).with_name("opening.js").read_text()
POOL_REFILL_SECONDS = 5  # until the server has warmed a kernel for the next visitor


@contextlib.contextmanager
def quiet(server):
    """A server whose log does not land in the table."""
    with contextlib.ExitStack() as stack:
        running = stack.enter_context(server)
        try:
            yield running
        finally:
            with contextlib.redirect_stdout(io.StringIO()):
                stack.close()


def wait_for_warm_kernel():
    time.sleep(POOL_REFILL_SECONDS)


def click_ms(control, repeats=14, scope=".cw-body"):
    """The median time from a click to the last repaint that it causes."""
    return statistics.median(control.evaluate(_REPAINT, {"fraction": None, "scope": scope}) for _ in range(repeats))


def opening_ms(page, title, patience_ms=harness.TIMEOUT_MS):
    """Open a tab, through its stage. The time is to the frame that shows its charts, or progress; 0 if it was open."""
    elapsed = 0
    for button in (harness.find_stage(page, title), harness.tab_button(page, title)):
        if button and harness.open_panel_title(page) != title and button.get_attribute("aria-pressed") == "false":
            elapsed = button.evaluate(_OPENING)
            harness.settle(page, patience_ms)
    return elapsed


def slide_ms(page, label, fractions=(0.2, 0.35, 0.5, 0.65, 0.8, 0.7, 0.55, 0.4, 0.25, 0.45, 0.6)):
    """The same for a slider, moved to each fraction of its range in turn."""
    slider = page.get_by_label(f"{label} slider")
    return statistics.median(slider.evaluate(_REPAINT, {"fraction": at, "scope": ".cw-body"}) for at in fractions)


def type_ms(box, texts):
    """The same for a text box, given each text in turn."""
    return statistics.median(box.evaluate(_REPAINT, {"fraction": None, "text": t, "scope": ".cw-body"}) for t in texts)


def first_paint_ms(browser, url):
    """From asking for the page, with an empty cache, to a drawn chart."""
    page = harness.new_page(browser)
    page.goto(url, wait_until="commit")
    drawn = "document.querySelector('.cw-chart .line[d], .cw-chart .dot')?.checkVisibility() && performance.now()"
    elapsed = page.wait_for_function(drawn).json_value()
    page.goto("about:blank")
    page.context.close()
    return elapsed


def warm_first_paint_ms(browser, url, repeats=3):
    times = []
    for _ in range(repeats):
        wait_for_warm_kernel()
        times.append(first_paint_ms(browser, url))
    return statistics.median(times)
