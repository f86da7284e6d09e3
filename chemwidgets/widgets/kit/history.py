"""Undo and redo, and whether there is unsaved work."""

import time
from typing import Any

from chemwidgets.widgets.kit.reactive import same
from chemwidgets.widgets.kit.state import State

_MOST_STEPS = 100
_DRAG_SECONDS = 0.8


class History:
    """Snapshots of a state. They share their values, so a step costs only what changed."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._steps = [state.snapshot()]
        self._position = 0
        self._saved = self._steps[0]
        self._last_change: tuple[list[str], float] = ([], 0.0)

    @property
    def can_undo(self) -> bool:
        return self._position > 0

    @property
    def can_redo(self) -> bool:
        return self._position < len(self._steps) - 1

    @property
    def unsaved(self) -> bool:
        return bool(self._changes_since(self._saved))

    def mark_saved(self) -> None:
        self._saved = self._state.snapshot()

    def record(self) -> None:
        """Note the state as it is now. One drag of a slider is one step."""
        now, snapshot = time.monotonic(), self._state.snapshot()
        if changed := self._changes_since(self._steps[self._position]):
            names, when = self._last_change
            dragging = changed == names and now - when < _DRAG_SECONDS
            if not (dragging and all(_slid(self._steps[self._position][name], snapshot[name]) for name in changed)):
                self._position += 1
            self._steps = [*self._steps[: self._position], snapshot][-_MOST_STEPS:]
            self._position, self._last_change = len(self._steps) - 1, (changed, now)
        self._steps[self._position] = snapshot

    def undo(self) -> None:
        self._move(-self.can_undo)

    def redo(self) -> None:
        self._move(self.can_redo)

    def _move(self, steps: int) -> None:
        self._position, self._last_change = self._position + steps, ([], 0.0)
        self._state.set(**self._steps[self._position])

    def _changes_since(self, snapshot: dict[str, Any]) -> list[str]:
        settings = self._state.declared
        now = self._state.snapshot()
        return [name for name in now if not settings[name].is_view and not same(now[name], snapshot[name])]


def _slid(old: Any, new: Any) -> bool:
    """Whether two values differ in nothing but their numbers."""
    if isinstance(old, dict) and isinstance(new, dict):
        return _slid(tuple(old.items()), tuple(new.items()))
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) == len(new) and all(map(_slid, old, new))
    if hasattr(old, "__dataclass_fields__") and type(old) is type(new):
        return old is new or _slid(vars(old), vars(new))
    return same(old, new) or {type(old), type(new)} <= {int, float}
