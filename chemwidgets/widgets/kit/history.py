"""Undo and redo, and whether there is unsaved work."""

import math
import time
from typing import Any, NamedTuple

from chemwidgets.widgets.kit.reactive import same
from chemwidgets.widgets.kit.state import State

_MOST_STEPS = 100
_DRAG_SECONDS = 0.8


class _Step(NamedTuple):
    before: dict[str, Any]
    after: dict[str, Any]


class History:
    """Each step holds only the settings that changed together, so undoing it touches no other."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._saved = self._recorded = state.snapshot()
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._changed_at = -math.inf
        self._is_new_work = False

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @property
    def unsaved(self) -> bool:
        return self._matter(self._changes_since(self._saved))

    def mark_saved(self, settings: dict[str, Any] | None = None) -> None:
        self._saved = self._state.snapshot() if settings is None else settings

    def mark_new_work(self) -> None:
        """The coming step replaces the work, so undoing it brings back every setting, views too."""
        self._is_new_work = True

    def record(self) -> None:
        """Note the state as it is now. One drag of a slider is one step."""
        now, before, after = time.monotonic(), self._recorded, self._state.snapshot()
        changed = self._changes_since(before)
        if self._matter(changed):
            names = list(after) if self._is_new_work else changed
            step = _Step({name: before[name] for name in names}, {name: after[name] for name in names})
            dragging = now - self._changed_at < _DRAG_SECONDS and list(self._done[-1].after) == changed
            if dragging and _slid(step.before, step.after):
                step = step._replace(before=self._done.pop().before)
            elif self._state.activity.carries_on and self._done and self._done[-1].after.keys() & changed:
                last = self._done.pop()
                step = _Step(step.before | last.before, last.after | step.after)
            self._done, self._undone, self._changed_at = [*self._done, step][-_MOST_STEPS:], [], now
        elif changed:
            self._changed_at = -math.inf
        self._recorded, self._is_new_work, self._state.activity.carries_on = after, False, False

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._done.pop())
            self._restore(self._undone[-1].before)

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
            self._restore(self._done[-1].after)

    def _restore(self, settings: dict[str, Any]) -> None:
        with self._state.batch():
            self._state.set(**self._state.undoing(settings))
            self._recorded, self._changed_at = self._state.snapshot(), -math.inf

    def _changes_since(self, snapshot: dict[str, Any]) -> list[str]:
        return [name for name, value in self._state.snapshot().items() if not same(value, snapshot[name])]

    def _matter(self, names: list[str]) -> bool:
        return not all(self._state.declared[name].is_view for name in names)


def _slid(old: Any, new: Any) -> bool:
    """Whether two values differ in nothing but their numbers."""
    if isinstance(old, dict) and isinstance(new, dict):
        return _slid(tuple(old.items()), tuple(new.items()))
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) == len(new) and all(map(_slid, old, new))
    if hasattr(old, "__dataclass_fields__") and type(old) is type(new):
        return old is new or _slid(vars(old), vars(new))
    return same(old, new) or {type(old), type(new)} <= {int, float}
