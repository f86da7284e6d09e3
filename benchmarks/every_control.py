"""Each control of each panel, used once in Chromium, on the example and on a large upload.

`python -m benchmarks.every_control TOOL [large]` lists them all, the slowest first.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.browser_timing import opening_ms, quiet, wait_for_warm_kernel
from benchmarks.large_inputs import LARGE, written
from benchmarks.measuring import Result
from chemwidgets.tools import TOOLS
from tests.browser import harness

_ANSWER = Path(__file__).with_name("answer.js").read_text()
_CONTROLS = """() => [...document.querySelectorAll(".cw-body :is(.cw-field, .cw-table)")]
    .filter((field) => field.checkVisibility())
    .map((field) => field.querySelector(
        "[type=range], [type=checkbox], select, [aria-pressed=false], .cw-button, input:not([type]), textarea, "
        + "[aria-label$=XLSX]") ?? field.querySelector("[aria-pressed]"))
    .filter((control) => control && !control.disabled && !control.closest(".cw-field-upload, .cw-field-paste"))"""
_NAME = """(control) => control.ariaLabel ?? control.parentElement.ariaLabel
    ?? (control.labels[0]?.firstChild.textContent || control.textContent)"""
# Another value for a control and the one that it has now, or null for one that is clicked.
_VALUES = """(control) => {
    if (control.matches("button, [type=checkbox]")) return [null, null];
    const { value, min, max, options, selectedIndex } = control;
    if (options) return [options[(selectedIndex + 1) % options.length].value, value];
    if (control.type === "range") return [+min + (max - min) * (value - min > 0.4 * (max - min) ? 0.3 : 0.5), value];
    if (control.inputMode !== "decimal") return [`${value}C`, value];
    return [Number.isInteger(Number(value)) ? Number(value) + 1 : 1.01 * value, value];
}"""
# These lead to other work, whose controls the next panels would then show.
_STARTS_AFRESH = ("Start the campaign", "Pressure and composition", "With temperature too")
_LONG_JOBS = ("Download", "Play", "Run the race", "Compare the kernels", "Train and compare")  # these are cancelled
_PATIENCE_MS = 300_000


def rest(page):
    page.wait_for_function(
        "!document.querySelector('.cw-progress progress, .cw-app [aria-busy]')", timeout=_PATIENCE_MS
    )


def cancel(page, notice):
    for button in page.query_selector_all(f".cw-{notice} button:text-is('Cancel')"):
        button.evaluate("(button) => button.click()")


def use(page, control, name):
    """Time a control, and put back a value that it had, so that each is tried on the same work."""
    new, old = control.evaluate(_VALUES)
    answer = control.evaluate(_ANSWER, new)
    if new is not None:
        control.evaluate(_ANSWER, old)
    elif answer["progress"] and name.startswith(_LONG_JOBS):
        cancel(page, "progress")
    cancel(page, "question")
    rest(page)
    return answer


def tour(page):
    """By panel and control: the milliseconds, and whether they were to a job's progress."""
    panels, controls = {}, {}
    for panel, elapsed in opening_ms(page, _PATIENCE_MS):
        if elapsed is not None:
            panels[panel] = elapsed
        for control in page.evaluate_handle(_CONTROLS).get_properties().values():
            if not control.evaluate("(control) => control.isConnected && !control.disabled"):
                continue  # an earlier one has changed the form
            name = control.evaluate(_NAME)
            # A control that several panels share is slow to put back, if it starts a job, and as quick in each.
            seen_as_job = any(answer["progress"] for (_, other), answer in controls.items() if other == name)
            if not (seen_as_job or name in _STARTS_AFRESH):
                controls[panel, name] = use(page, control, name)
    return panels, controls


def open_large(page, tool, folder):
    """The seconds from choosing the file until the app is at rest."""
    path = written(LARGE[tool][1](), folder, tool)
    start = time.perf_counter()
    harness.upload(page, "Open data", path)
    page.locator(".cw-progress progress").wait_for(state="attached")
    rest(page)
    elapsed = time.perf_counter() - start
    harness.settle(page, _PATIENCE_MS)
    if tool == "nudging":
        harness.press(page, "These predate the nudge")
    if tool == "molecules":  # the default's learning curve takes minutes; `molecules_speed` times a typed SMILES on it
        page.get_by_label("Model", exact=True).select_option("Ridge")
    harness.settle(page, _PATIENCE_MS)
    return elapsed


def measured(browser, tool, large):
    with tempfile.TemporaryDirectory() as folder, quiet(harness.serving(tool)) as server:
        page = harness.open_app(harness.new_page(browser), server.url)
        wait_for_warm_kernel()
        upload = open_large(page, tool, folder) if large else None
        start = time.perf_counter()
        harness.download(page, "Save work")
        saving = 1000 * (time.perf_counter() - start)
        found = tour(page)
        page.close()
    return upload, saving, *found


def run():
    with harness.open_browser() as browser:
        for tool in TOOLS:
            for large in (False, True):
                upload, saving, panels, controls = measured(browser, tool.name, large)
                case = f"{tool.title}, {LARGE[tool.name][0] if large else 'the example'}"
                times = {key: answer["ms"] for key, answer in controls.items()}
                slowest, panel = max(times, key=times.get), max(panels, key=panels.get)
                late = sum(ms > 100 for ms in times.values())
                if large:
                    yield Result(f"{case}: upload, until all is computed", upload, unit="s")
                yield Result(f"{case}: Save work", saving)
                yield Result(f"{case}: slowest panel to open ({panel})", panels[panel], at_most=500)
                yield Result(f"{case}: median of {len(times)} controls", statistics.median(times.values()), at_most=100)
                yield Result(
                    f"{case}: slowest control ({': '.join(slowest)}), with {late} over 100 ms",
                    times[slowest],
                    at_most=500,
                )


if __name__ == "__main__":
    with harness.open_browser() as browser:
        upload, saving, panels, controls = measured(browser, sys.argv[1], "large" in sys.argv)
    print(f"Upload: {upload} s. Save work: {saving:.0f} ms.", *(f"{name}: {ms:.0f} ms." for name, ms in panels.items()))
    for (panel, name), answer in sorted(controls.items(), key=lambda item: -item[1]["ms"]):
        print(f"{answer['ms']:5.0f} ms{' to progress' * answer['progress']}, {panel}: {name}")
