"""Values that remember what they read, and are computed again only when that has changed.

Nothing is pushed. A change only advances a clock; whoever next asks for a value checks its inputs. So a hidden
panel costs nothing, and no view can see half of a change.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import numpy as np

T = TypeVar("T")

_reads: ContextVar[list[tuple[Callable[[], Any], Any]] | None] = ContextVar("reads", default=None)
_clock = 0


class Pending(Exception):
    """Raised on reading a `background` value that is still being worked out.

    A view can let it pass: its last picture stays, dimmed, until the value is ready. Catch it to show something else.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Pending
    >>> def verdict(state):
    ...     try:
    ...         return state.fit.verdict
    ...     except Pending:
    ...         return "Fitting…"
    """


def tick() -> None:
    """Note that some input has changed."""
    global _clock
    _clock += 1


def tracked(read: Callable[[], T]) -> T:
    """Call `read`, and make the value now being computed depend on its answer."""
    value = read()
    if (reads := _reads.get()) is not None:
        reads.append((read, value))
    return value


def same(first: Any, second: Any) -> bool:
    """Equality that is safe for arrays. A table, or an object that holds arrays, equals only itself."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=first.dtype.kind == second.dtype.kind == "f")
    if isinstance(first, dict):
        return same(list(first.items()), list(second.items()))
    if isinstance(first, tuple | list):
        return len(first) == len(second) and all(map(same, first, second))
    return isinstance(first, str | int | float | bytes | frozenset) and first == second


@dataclass(frozen=True, eq=False)
class Outcome(Generic[T]):
    """A value, or the error that took its place."""

    value: T | None = None
    error: Exception | None = None

    @staticmethod
    def of(compute: Callable[[], T]) -> "Outcome[T]":
        try:
            return Outcome(compute())
        except Exception as error:
            return Outcome(error=error)

    def unwrap(self) -> T:
        if self.error is not None:
            raise self.error
        return cast(T, self.value)


class Computed(Generic[T]):
    """The cached outcome of a function of tracked values."""

    def __init__(self, compute: Callable[[], T]) -> None:
        self._compute = compute
        self._inputs: list[tuple[Callable[[], Any], Any]] = []
        self._outcome: Outcome[T] | None = None
        self._checked_at = -1

    def outcome(self) -> Outcome[T]:
        """The current outcome: the same object as last time unless the value has changed."""
        now = _clock
        if self._outcome is None or (self._checked_at != now and not self._is_current()):
            self._inputs = []
            token = _reads.set(self._inputs)
            try:
                fresh = Outcome.of(self._compute)
            finally:
                _reads.reset(token)
            old = self._outcome
            unchanged = old is not None and old.error is fresh.error and same(old.value, fresh.value)
            self._outcome = old if old is not None and unchanged else fresh
        self._checked_at = now
        return self._outcome

    def _is_current(self) -> bool:
        # In the order of reading, so that a branch no longer taken is never evaluated.
        return all(read() is seen for read, seen in self._inputs)
