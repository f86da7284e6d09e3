import asyncio
import threading
from collections import Counter
from functools import partial
from typing import Annotated

import numpy as np
import pytest

from chemwidgets import InputError, NeedsChoice
from chemwidgets.common.errors import Cancelled
from chemwidgets.common.saved_work import SavedArray
from chemwidgets.widgets.kit import VIEW, Pending, State, background, derived
from chemwidgets.widgets.kit.history import History


class Sums(State):
    a: float = 1.0
    b: float = 2.0
    names: tuple[str, ...] = ()
    values: SavedArray = np.zeros(3)

    def __init__(self):
        super().__init__()
        self.calls, self.started, self.gate = Counter(), [], threading.Event()

    @derived
    def positive(self):
        self.calls["positive"] += 1
        return self.a > 0

    @derived
    def total(self):
        self.calls["total"] += 1
        return self.b + self.values.sum() if self.positive else 0

    @background
    def slow(self):
        a = self.a

        def work(progress):
            self.started.append(a)
            self.gate.wait(30)
            progress(1, "")
            return a, threading.current_thread()

        return work


def test_a_value_is_computed_again_only_when_what_it_read_has_changed():
    state = Sums()
    assert state.total == 2
    state.set(a=5, names=["unread"], values=np.zeros(3))
    assert state.total == 2
    assert state.calls == {"positive": 2, "total": 1}
    state.b = 3
    assert state.total == 3


def test_several_changes_redraw_once_and_observers_see_each():
    state, redraws, changes = Sums(), [], []
    state.subscribe(lambda: redraws.append((state.a, state.b)))
    state.observe(lambda change: changes.append(change["name"]))
    state.set(a=3, b=4, values=np.zeros(3))
    assert redraws == [(3, 4)]
    assert changes == ["a", "b"]


def test_a_bad_value_undoes_the_whole_change():
    state = Sums()
    with pytest.raises(InputError, match="Bad value for b"):
        state.set(a=7, b="many")
    assert state.a == 1


def test_a_drag_is_one_step_to_undo_and_each_toggle_is_its_own():
    state = Sums()
    history = History(state)
    state.subscribe(history.record)
    for change in ({"a": 2}, {"a": 3}, {"names": ["x"]}, {"names": ["x", "y"]}):
        state.set(**change)
    seen = []
    while history.can_undo:
        history.undo()
        seen.append((state.a, state.names))
    assert seen == [(3, ("x",)), (3, ()), (1, ())]
    assert not history.unsaved
    history.redo()
    assert (state.a, history.unsaved) == (3, True)


def test_slow_work_is_inline_without_a_loop():
    state = Sums()
    state.gate.set()
    assert state.slow == (1, threading.current_thread())


async def finished(state):
    while state.activity.progress:
        await asyncio.sleep(0.01)


def test_the_latest_job_wins_and_is_published_on_the_loop():
    async def scenario():
        state, publishers = Sums(), set()
        state.subscribe(lambda: publishers.add(threading.current_thread()))
        for state.a in (1, 2, 3):
            with pytest.raises(Pending):
                _ = state.slow
            await asyncio.sleep(0)  # a job starts once the loop is free
        state.gate.set()
        await finished(state)
        assert state.slow[0] == 3
        assert state.started == [1, 3]
        assert publishers == {threading.current_thread()} != {state.slow[1]}

    asyncio.run(scenario())


def test_a_cancelled_job_can_be_run_again():
    async def scenario():
        state = Sums()
        with pytest.raises(Pending):
            _ = state.slow
        state.activity.cancel()
        with pytest.raises(Cancelled):
            _ = state.slow
        state.gate.set()
        state.retry()
        with pytest.raises(Pending):
            _ = state.slow
        await finished(state)
        assert state.slow[0] == 1

    asyncio.run(scenario())


class Shelf(State):
    items: tuple[str, ...] = ()
    zoom: Annotated[int, VIEW] = 1

    def add_slowly(self, item, gate):
        items = self.items

        def work(progress, spelling=None):
            gate.wait(5)
            if item == "?" and spelling is None:
                raise NeedsChoice("Which?", "spelling", {"This": "q"})
            if item == "!":
                raise InputError("Not that.")
            return (*items, spelling or item)

        self.activity.run(work, self.setter("items"))


def test_actions_queue_and_each_sees_what_came_before():
    async def scenario():
        state, gate = Shelf(), threading.Event()
        for item in "a?!b":
            state.activity.attempt(partial(state.add_slowly, item, gate))
        gate.set()
        await finished(state)
        assert (state.items, state.activity.question.text) == (("a",), "Which?")
        state.activity.answer("This")
        await finished(state)
        assert (state.items, str(state.activity.error)) == (("a", "q", "b"), "Not that.")

    asyncio.run(scenario())


def test_every_download_arrives():
    async def scenario():
        state, gate, sent = Shelf(), threading.Event(), []
        for name in "abc":
            state.activity.download(lambda progress, name=name: gate.wait(5) and name, sent.append)
        gate.set()
        await finished(state)
        assert sent == ["a", "b", "c"]

    asyncio.run(scenario())


def test_undo_leaves_alone_what_did_not_change_in_its_step():
    state = Shelf()
    history = History(state)
    state.subscribe(history.record)
    for change in ({"zoom": 2}, {"items": ["a"]}, {"zoom": 3}):
        state.set(**change)
    history.undo()
    assert (state.items, state.zoom) == ((), 3)
