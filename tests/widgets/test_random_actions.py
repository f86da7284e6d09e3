"""Random actions on each app while its jobs overlap: no accepted input vanishes, and no download is stale.

The actions come in bursts, during which no job can end. Nothing here knows a tool's fields.
"""

import json
import random
from collections import Counter
from dataclasses import replace
from functools import partial
from unittest import mock

import pytest

from chemwidgets import InputError, widgets
from chemwidgets.common.errors import Cancelled
from chemwidgets.common.progress import silent
from chemwidgets.tools import TOOLS
from chemwidgets.widgets import kit
from chemwidgets.widgets.kit import history
from chemwidgets.widgets.kit.reactive import same
from tests.widgets import live

PATIENCE = 0.6  # s; a longer job is cancelled, which excuses what it was doing
EDITS = (kit.Number, kit.Select, kit.Chips, kit.Checkbox)


def another_value(field, rng):
    spec = field.spec()
    if isinstance(field, kit.Number):
        low, high = (-1e9 if field.low is None else field.low), (1e9 if field.high is None else field.high)
        value = field.value or max(low, 1)
        return min(max(value + rng.choice([-1, 1]) * (1 if field.whole else 0.05 * value), low), high)
    return not field.value if isinstance(field, kit.Checkbox) else rng.choice(spec["options"] or [""])


class Player:
    def __init__(self, visit, seed):
        self.visit, self.app, self.activity, self.rng = visit, visit.app, visit.activity, random.Random(seed)
        self.own_file, self.saved = live.own_file(self.app.tool), None
        self.log, self.faults, self.checked = [], [], Counter()
        self.begin_burst()
        self.app.state.subscribe(self.look)
        self.run, self.activity.run = self.activity.run, self.watched_run

    def begin_burst(self):
        self.uploads, self.downloads, self.names_shown, self.visit.files = [], [], set(), []
        self.refusals, self.cancels = set(), 0

    def look(self):
        """Note what the screen says."""
        error = self.app.error
        if not isinstance(error, InputError | Cancelled | kit.Pending | None):
            self.faults.append(f"unexpected {error!r}")
        self.names_shown.add(self.app.data_name)
        self.refusals |= {self.activity.error, *self.activity.remarks} - self.old_remarks - {None}

    old_remarks = frozenset()

    def settings(self):
        state = self.app.state
        return {name: value for name, value in state.snapshot().items() if not state.declared[name].is_view}

    def watched_run(self, work, then):
        """A job that overlaps an edit must neither drop its own result nor take the edit back."""
        at_start = self.settings()

        def land(result):
            before, said = self.settings(), (self.activity.question, self.activity.remarks)
            with mock.patch.object(self.activity, "leave_work", wraps=self.activity.leave_work) as replaced:
                then(result)
            after = self.settings()
            edited = [name for name in before if not same(before[name], at_start[name])]
            if edited and not replaced.called:
                self.checked["overlap"] += 1
                self.faults += [f"a job took back {name}" for name in edited if same(after[name], at_start[name])]
                is_silent = said == (self.activity.question, self.activity.remarks) and not self.activity.running
                if is_silent and all(after[name] is before[name] for name in after):
                    self.faults.append(f"a job was dropped in silence after an edit of {edited}")

        self.run(work, land)

    def use(self, control, value=None):
        self.log.append((self.app.panel, control if isinstance(control, str) else control[2].label, value))
        self.visit.use(control, value)

    def pick(self, *kinds):
        return self.rng.choice(self.visit.fields(*kinds) or [None])

    def edit(self):
        if control := self.pick(*EDITS):
            self.use(control, another_value(control[2], self.rng))

    def edit_a_cell(self):
        if editable := [view for view in self.visit.tables() if view.page["editable"] and view.page["cells"]]:
            view = self.rng.choice(editable)
            cells = view.page["cells"]
            row, column = self.rng.randrange(len(cells)), self.rng.randrange(len(cells[0]))
            self.log.append((self.app.panel, view.table.title, row, column))
            self.visit.send(view, type="edit", row=row, column=column, block=[[self.rng.choice(cells)[column]]])

    def press(self):
        if control := self.pick(kit.Button):
            self.use(control)

    def upload(self):
        self.uploads.append(name := f"upload-{len(self.log)}")
        self.use("Open data", replace(self.own_file, name=f"{name}.csv"))

    def upload_in_panel(self):
        if control := self.pick(kit.Upload):
            self.use(control, self.own_file)

    def undo(self):
        self.use(self.rng.choice(["Undo", "Undo", "Redo"]))

    def save(self):
        self.downloads.append((partial(self.visit.use, "Save work"), self.app.state.snapshot()))
        self.use("Save work")

    def reopen(self):
        if self.saved:
            self.use("Open work", self.saved)

    def cancel(self):
        if self.activity.progress:
            self.log.append("Cancel")
            self.cancels += 1
            self.activity.cancel()

    def download(self):
        ways = [partial(self.visit.send, view, type="csv") for view in self.visit.tables()]
        ways += [partial(self.visit.use, control) for control in self.visit.fields(kit.Download)]
        if ways:
            self.downloads.append((ask := self.rng.choice(ways), self.app.state.snapshot()))
            self.log.append((self.app.panel, "download", ways.index(ask)))
            ask()

    async def come_to_rest(self):
        """Answer each question, but never agree to fetch anything."""
        while True:
            self.cancels += 100 * (not await self.visit.rest(PATIENCE))
            if not (question := self.activity.question):
                return
            answers = [words for words in question.answers if words != "Download"]
            answer = answers[0] if answers and self.rng.random() < 0.85 else None
            self.cancels += answer is None
            self.log.append((question.text, answer))
            self.activity.attempt(partial(self.activity.answer, answer))

    async def burst(self):
        self.begin_burst()
        self.old_remarks = set(self.activity.remarks)
        self.app.panel = self.rng.choice(self.app.panel_titles)
        if self.rng.random() < 0.8:
            await self.visit.rest(PATIENCE)
        actions = [self.upload, self.upload_in_panel, self.edit_a_cell, self.undo, self.save, self.reopen, self.cancel]
        for _ in range(self.rng.randint(2, 4)):
            self.rng.choice([*actions, *[self.edit] * 4, *[self.press] * 2])()
        self.download()
        await self.come_to_rest()
        self.check_arrivals()
        await self.check_freshness()
        await self.check_undo()

    def check_arrivals(self):
        lost = [name for name in self.uploads if not any(name in shown for shown in self.names_shown)]
        missing = len(self.downloads) - len(self.visit.files)
        self.checked["arrival"] += len(self.uploads) - len(lost) + len(self.visit.files)
        is_dimmed = isinstance(self.app.error, Cancelled)
        if len(lost) + missing > len(self.refusals) + self.cancels + is_dimmed:
            self.faults.append(f"{lost} and {missing} downloads vanished")

    async def check_freshness(self):
        """The last download, if nothing has changed since it was asked for, equals one that is asked for at rest."""
        files, now = self.visit.files[:], self.app.state.snapshot()
        self.saved = next((file for file in files if file.name.endswith("-work.json")), self.saved)
        if not files or len(files) < len(self.downloads):
            return
        ask, then = self.downloads[-1]
        if all(then[name] is now[name] for name in now):
            ask()
            await self.visit.rest(PATIENCE)
            for fresh in self.visit.files[len(files) :]:
                self.checked["freshness"] += 1
                is_dated = fresh.content.startswith(b"PK")
                if not any(file == fresh or (is_dated and file.name == fresh.name) for file in files):
                    self.faults.append(f"{fresh.name} was stale")

    async def check_undo(self):
        before, self.cancels = self.settings(), 0
        self.edit()
        await self.come_to_rest()
        after = self.settings()
        if not self.cancels and not same(before, after):
            self.checked["undo"] += 1
            for button, expected in (("Undo", before), ("Redo", after)):
                self.use(button)
                wrong = [name for name, value in self.settings().items() if not self.is_as(name, value, expected)]
                self.faults += [f"{button} left {wrong} wrong"] if wrong else []

    def is_as(self, name, value, expected):
        dump = self.app.state.declared[name].dump
        return dump(value) == dump(expected[name])

    def check_reopening(self):
        write = self.visit.shell_field("Save work")[2].make
        saved = write()(silent).content
        self.app.open_work(saved)
        assert json.loads(write()(silent).content) == json.loads(saved)


def played(tool, seed, bursts):
    async def scenario(visit):
        player = Player(visit, seed)
        for _ in range(bursts):
            await player.burst()
            assert not player.faults, "\n".join(map(str, [*player.faults, "after", *player.log[-12:]]))
        player.check_reopening()
        await visit.rest(0)
        return player.checked

    with mock.patch.object(history, "_DRAG_SECONDS", 0):  # no hand is this quick
        return live.play(getattr(widgets, tool.widget)(), scenario)


@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_no_input_vanishes_and_no_download_is_stale(tool):
    assert played(tool, seed=0, bursts=12).total() >= 3
