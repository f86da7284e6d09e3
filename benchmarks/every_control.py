"""Each control of each panel, used once in Chromium: fields, buttons, clicks and drags on charts, and typing in tables.

`python -m benchmarks.every_control [TOOL ...] [--large] [--list]` takes some tools only, a large upload in place of
the examples, or also lists every control with the messages that it drew, the slowest first.
"""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks import large_inputs
from benchmarks.browser_timing import POOL_REFILL_SECONDS, opening_ms, quiet
from benchmarks.measuring import Figure, Row, header, print_table
from chemwidgets import widgets
from chemwidgets.tools import TOOLS
from tests.browser import harness

HEADER = header("App", "Panels", "Controls", "Start a job", "Median", "Over 70 ms", "Slowest repaint", "Slowest panel")
REPAINT_MS, MEDIAN_MS, PANEL_MS = 70, 30, 500
_ANSWER, _CONTROLS, _TRAFFIC = (
    Path(__file__).with_name(f"{name}.js").read_text() for name in ("answer", "controls", "traffic")
)
# These lead to other work, whose controls the next panels would then show.
_STARTS_AFRESH = ["Start the campaign", "Pressure and composition", "With temperature too", "Three gases"]
_STARTS_AFRESH += ["Real data", "Data"]
_ENDLESS = ("Play", "Download")  # no other control needs the result of their jobs
_SWELLING_MS, _SHORT_JOB_MS, _PATIENCE_MS = 300, 500, 300_000
_PRESS = """([selector, words]) => {
    const button = [...document.querySelectorAll(selector)].find((each) => each.textContent === words);
    button?.click();
    return Boolean(button);
}"""
_REST = """async (patience) => {
    const end = performance.now() + patience;
    const hasJob = () => document.querySelector(".cw-progress progress") !== null;
    const isBusy = () => traffic.unanswered || (hasJob() && performance.now() < end);
    while (isBusy()) await new Promise((resolve) => setTimeout(resolve, 20));
    await new Promise(requestAnimationFrame);
    return !hasJob();
}"""


@dataclass(frozen=True)
class Scene:
    """Work to try controls on: an upload if there is a `table`, then each of `steps`, a panel or a button."""

    name: str = ""
    panels: tuple[str, ...] = ()  # by default, all that apply
    steps: tuple[str, ...] = ()
    table: object = None


# Beside the opening example, those that bring out the panels and controls which it lacks.
SCENES = {
    "doe": [
        Scene("search", ("Search map", "Candidates", "Race", "Suggest"), ("Suggest", "Try a simulated screen", "Open")),
        Scene("lab", ("Virtual lab",), ("Virtual lab", "Start a new lab", "Start")),
        Scene("screening", ("Screen",), table=lambda: large_inputs.screening_runs(7)),
        Scene("solvents", ("Compare",), table=lambda: large_inputs.solvent_trials(24)),
    ],
    "adsorption": [Scene("three gases", ("Maps", "Selectivity"), ("Setup", "Three gases"))],
    "nudging": [Scene("arms", ("Arms", "Trial", "Data"), table=lambda: large_inputs.many_arms(2000))],
}
_LARGE_STEPS = {"nudging": ("These predate the nudge",)}


def rest(page, patience_ms=_PATIENCE_MS):
    """Wait for any job, and say whether it has ended."""
    return page.evaluate(_REST, patience_ms)


def press(page, notice, words):
    """Press a button of a notice if it is shown, and say whether it was."""
    return page.evaluate(_PRESS, [f".cw-{notice} button", words])


def resume(page):
    """Run again any job that `use` has cancelled, and say whether there was one."""
    return press(page, "banner", "Run again") and rest(page)


def use(page, control, name, can_put_back):
    """Time a control, and put back a value that it had, so that each is tried on much the same work."""
    answer = control.evaluate(_ANSWER, "use")
    if name.startswith("Drag"):
        page.wait_for_timeout(_SWELLING_MS)  # or its end would be timed as the next control's repaint
    press(page, "question", "Cancel")
    if can_put_back:
        control.evaluate("(control) => control.putBack()")
    if not rest(page, _SHORT_JOB_MS if can_put_back or name.startswith(_ENDLESS) else _PATIENCE_MS):
        press(page, "progress", "Cancel")  # the next control may well start it again
        rest(page)
    press(page, "question", "Cancel")
    return answer


def try_controls(page, scope, tried):
    """Yield the name and the answer of each control, until no untried one is left."""
    while True:
        control = page.evaluate_handle(_CONTROLS, {"scope": scope, "tried": tried})
        name, can_put_back, may_do_nothing = control.evaluate("(it) => [it.name, Boolean(it.putBack), it.mayDoNothing]")
        if name is None:
            return
        if not can_put_back and resume(page):
            continue
        tried.append(name)
        was_cancelled = page.evaluate("document.querySelector('.cw-stale') !== null")
        answer = use(page, control, name, can_put_back)
        if was_cancelled and not answer["progress"] and resume(page):
            tried.remove(name)  # it had nothing to redraw
        elif answer["ms"] or not may_do_nothing:
            yield name, answer


def stage(page, scene):
    with tempfile.TemporaryDirectory() as folder:
        if scene.table:
            harness.upload(page, "Open data", large_inputs.written(scene.table(), folder, "upload"))
            page.get_by_text("Drop another file here").wait_for(timeout=_PATIENCE_MS)
            harness.settle(page, _PATIENCE_MS)
    for step in scene.steps:
        if step in harness.panel_titles(page):
            opening_ms(page, step, _PATIENCE_MS)
        else:
            harness.press(page, step)
            harness.settle(page, _PATIENCE_MS)


def tour(browser, url, scenes):
    """The time to open each panel, and each control's answer by its panel and name."""
    panels, answers = {}, {}
    for scene in scenes:
        page = harness.new_page(browser)
        page.add_init_script(_TRAFFIC)
        opened = time.monotonic()
        harness.open_app(page, url)
        stage(page, scene)
        time.sleep(max(opened + POOL_REFILL_SECONDS - time.monotonic(), 0))
        for title in scene.panels or harness.panel_titles(page):
            if title not in harness.panel_titles(page):
                continue  # it has stopped applying
            place = f"{title} ({scene.name})" if scene.name else title
            panels[title] = max(opening_ms(page, title, _PATIENCE_MS), panels.get(title, 0))
            resume(page)
            # A control that several panels share is slow to put back if it starts a job, so two of them will do.
            jobs = Counter(name for (_, name), each in answers.items() if each["progress"] and " chart " not in name)
            skipped = _STARTS_AFRESH + [name for name, count in jobs.items() if count > 1]
            answers |= {(place, name): each for name, each in try_controls(page, ".cw-body", skipped)}
            if len(panels) == 1:
                toolbar = try_controls(page, ".cw-toolbar", [*_STARTS_AFRESH])
                answers |= {("Toolbar", name): each for name, each in toolbar}
        page.goto("about:blank")
        page.context.close()
    return panels, answers


def summary(tool, panels, answers, every_panel):
    repaints = {": ".join(key): answer["ms"] for key, answer in answers.items() if not answer["progress"]}
    slowest, slowest_panel = max(repaints, key=repaints.get), max(panels, key=panels.get)
    unseen = {panel.title for panel in getattr(widgets, tool.widget).panels} - set(panels) if every_panel else ()
    return Row(
        tool.title,
        Figure(len(unseen), f"{len(panels)}, but not {', '.join(unseen)}", 0) if unseen else len(panels),
        len(answers),
        len(answers) - len(repaints),
        Figure(statistics.median(answer["ms"] for answer in answers.values()), at_most=MEDIAN_MS),
        Figure(sum(ms > REPAINT_MS for ms in repaints.values()), "{}", 0),
        Figure(repaints[slowest], f"{{:.0f}} ms ({slowest})", REPAINT_MS),
        Figure(panels[slowest_panel], f"{{:.0f}} ms ({slowest_panel})", PANEL_MS),
    )


def listed(tool, answers):
    for key, each in sorted(answers.items(), key=lambda item: -item[1]["ms"]):
        cost = f"{each['ms']:4.0f} ms, {each['messages']:3} messages, {each['bytes'] / 1e3:4.0f} kB"
        yield (
            each["ms"] > REPAINT_MS and not each["progress"],
            (f"{cost}  {tool.name}, {': '.join(key)}{' (to its progress bar)' * each['progress']}"),
        )


def run(names=(), *, large=False, lists_all=False):
    lines = []
    with harness.open_browser() as browser:
        for tool in (tool for tool in TOOLS if tool.name in names or not names):
            scenes = [Scene(), *SCENES.get(tool.name, [])]
            if large:
                scenes = [Scene(steps=_LARGE_STEPS.get(tool.name, ()), table=large_inputs.LARGE[tool.name][1])]
            with quiet(harness.serving(tool.name)) as server:
                panels, answers = tour(browser, server.url, scenes)
            yield summary(tool, panels, answers, every_panel=not large)
            lines += [line for is_late, line in listed(tool, answers) if is_late or lists_all]
    print("", *lines, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("tools", nargs="*")
    for flag in ("--large", "--list"):
        parser.add_argument(flag, action="store_true")
    given = parser.parse_args()
    print_table(HEADER, run(given.tools, large=given.large, lists_all=given.list))
