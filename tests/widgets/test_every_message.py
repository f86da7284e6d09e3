"""Whatever is typed or uploaded, an app answers in its own words and units, and never in Python."""

import inspect
import json
import re

import pytest

import chemwidgets
from chemwidgets import widgets
from chemwidgets.common.files import File
from chemwidgets.tools import TOOLS
from chemwidgets.widgets import kit
from tests.widgets import live

PATIENCE = 0.25  # s; limits are checked before the work, so a job that lasts longer has accepted its input
PYTHON = re.compile(
    r"\w=(?!=)|In Python|Bad value|Something went wrong|[a-z]Error\b"
    r"|\b(None|True|False|nan|inf|DataFrame|dtype|tuple)\b|\w\(\)|[\[{]['\"]|\bnp\.|\s--[a-z]|\b[a-z_]+\.\d+\b"
)
OTHER_UNITS = {"(°C)": r"\d K\b|kelvin", "(bar)": r"\d Pa\b|pascal"}
BAD_FILES = [
    File("empty.csv", b""),
    File("picture.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256))),
    File("words.csv", b"name,colour\nash,grey\noak,brown\nelm,green\n"),
    File("numbers.csv", b"a,b\n1,2\n3,5\n4,4\n"),
    File("headings.csv", b"Time (min),Temperature,Pressure,SMILES,yield\n"),
    File("odd.csv", b"Time (min),Temperature,Mass,Pressure,SMILES\n1,20,-1,0,C(\n1,lost,2,-5,Xx\n0,25,,1,\n"),
    File("cut-work.json", b'{"format": "chemwidgets", "version": 1, "tool": 3}'),
]


def bad_values(field):
    if isinstance(field, kit.Upload):
        return BAD_FILES
    if isinstance(field, kit.TextBox):
        return ["?! (", "-1; 1e999"]
    if isinstance(field, kit.Slider):
        return ["many"]
    below, above = (-1e6 if field.low is None else field.low), (1e12 if field.high is None else field.high)
    return [below, above, *([0] if below < 0 else [])]


def python_names(app):
    """The settings and arguments whose names are no words."""
    science, names = getattr(chemwidgets, app.tool), set(app.state.declared)
    for function in (getattr(science, name) for name in science.__all__):
        if inspect.isfunction(function):
            names |= set(inspect.signature(function).parameters)
    return re.compile(rf"(?<!['\w])({'|'.join(name for name in names if '_' in name)})\b")


class Reader:
    def __init__(self, visit):
        self.visit, self.names, self.start = visit, python_names(visit.app), visit.app.state.snapshot()
        self.tried, self.heard, self.faults = set(), set(), {}

    async def try_(self, label, action):
        visit, activity, panel = self.visit, self.visit.activity, self.visit.app.panel
        action()
        await visit.rest(PATIENCE if activity.running else PATIENCE / 5)
        units = [pattern for unit, pattern in OTHER_UNITS.items() if unit in label]
        for message in visit.messages():
            self.heard.add(message)
            if any(re.search(pattern, message) for pattern in (PYTHON, self.names, *units)):
                self.faults[message] = f"{panel}, {label}"
        with visit.app.state.batch():
            while activity.question:
                activity.answer(None)
            activity.dismiss_remarks()
            activity.attempt(lambda: visit.app.state.set(**self.start))
            visit.app.panel = panel

    async def try_field(self, control, values):
        for value in values:
            await self.try_(control[2].label, lambda value=value: self.visit.use(control, value))

    async def try_panel(self, title):
        self.visit.app.panel = title
        await self.visit.rest(PATIENCE)
        controls = self.visit.fields(kit.Number, kit.TextBox, kit.Upload)
        units = [control for control in controls if control[2].label.startswith("Unit of")]
        for control in controls:
            if control[2].label not in self.tried and control not in units[3:]:
                self.tried.add(control[2].label)
                await self.try_field(control, ["furlongs", "kg"] if control in units else bad_values(control[2]))
        for view in self.visit.tables():
            if view.page["editable"]:
                await self.try_table(view)

    async def try_table(self, view):
        for column in range(min(len(view.page["columns"]), 4)):
            edit = {"type": "edit", "row": 0, "column": column, "block": [["?! ("]]}
            await self.try_(view.table.title, lambda edit=edit: self.visit.send(view, **edit))


def bad_work(app):
    for name in [*list(app.state.declared)[:3], "no_such_setting"]:
        work = {"format": "chemwidgets", "version": 1, "tool": app.tool, "settings": {name: [[{"a": 1}]]}}
        yield File("work.json", json.dumps(work).encode())


@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_no_message_speaks_python(tool):
    async def scenario(visit):
        app, reader = visit.app, Reader(visit)
        await reader.try_field(visit.shell_field("Open data"), [*BAD_FILES, *bad_work(app)])
        for title in app.panel_titles:
            await reader.try_panel(title)
        await visit.open(live.own_file(app.tool))
        reader.start = app.state.snapshot()
        for title in app.panel_titles:
            await reader.try_panel(title)
        await visit.rest(0)
        return reader

    reader = live.play(getattr(widgets, tool.widget)(), scenario)
    assert len(reader.heard) > 10
    assert not reader.faults, "\n".join(f"{where}: {message}" for message, where in reader.faults.items())
