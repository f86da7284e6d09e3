"""Slow work off the kernel's thread: one job running, one waiting, and the latest wins."""

import asyncio
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from chemwidgets.common.errors import Cancelled
from chemwidgets.common.progress import Progress, silent
from chemwidgets.widgets.kit.reactive import Outcome

_SECONDS_BETWEEN_REPORTS = 0.15
_SECONDS_BEFORE_GIVING_WAY = 1
_NICENESS = 10


def running_loop() -> asyncio.AbstractEventLoop | None:
    """The kernel's event loop, or None in a script or a test."""
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def call_later(seconds: float, action: Callable[[], object]) -> None:
    """Call a function after a delay, on the kernel's event loop, where it may change the state.

    Parameters
    ----------
    seconds : float
        The delay. Where no loop runs, as in a script or a test, there is none.
    action : callable
        Takes no arguments.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import call_later
    >>> call_later(0.5, lambda: print("next frame"))
    next frame
    """
    if loop := running_loop():
        loop.call_later(seconds, action)
    else:
        action()


def release_memory(error: BaseException | None) -> None:
    """Free what failed work had made. Its error is kept for the banner, and would keep all of that alive."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _give_way(thread: threading.Thread) -> None:
    """Put a long job behind everyone's controls and short jobs. Only on Linux has a thread a niceness of its own."""
    if sys.platform == "linux" and thread.is_alive() and thread.native_id:
        with suppress(OSError):  # it has just ended, or is nicer already
            os.setpriority(os.PRIO_PROCESS, thread.native_id, _NICENESS)


@dataclass
class _Job:
    work: Callable[[Progress], Any]
    publish: Callable[[Outcome[Any]], None]
    loop: asyncio.AbstractEventLoop
    dropped: threading.Event = field(default_factory=threading.Event)

    def post(self, action: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # the kernel has shut down
            self.loop.call_soon_threadsafe(action, *arguments)


class Runner:
    """Runs jobs in a thread and publishes their outcomes on the event loop; with no loop, runs them inline."""

    def __init__(self, on_progress: Callable[[], None]) -> None:
        self.progress: tuple[float, str] | None = None  # None while idle
        self._on_progress = on_progress
        self._running: _Job | None = None
        self._wanted: _Job | None = None

    def submit(self, work: Callable[[Progress], Any], publish: Callable[[Outcome[Any]], None]) -> None:
        """Start `work`, dropping any earlier job. It must not read the state, which may change meanwhile."""
        loop = running_loop()
        if loop is None:
            publish(Outcome.of(lambda: work(silent)))
            return
        self._drop()
        self._wanted = _Job(work, publish, loop)
        self.progress = (0.0, "Working")
        loop.call_soon(self._start_next)  # after the redraw that shows its progress, which it would slow

    def cancel(self) -> None:
        """Stop the job in hand, whose outcome becomes `Cancelled`."""
        if job := self._drop():
            job.publish(Outcome(error=Cancelled()))

    def _drop(self) -> _Job | None:
        job, self._wanted, self.progress = self._wanted, None, None
        if job:
            job.dropped.set()
        return job

    def _start_next(self) -> None:
        if self._running is None and self._wanted is not None:
            job = self._running = self._wanted
            thread = threading.Thread(target=self._run, args=(job,), daemon=True)
            try:
                thread.start()
            except (RuntimeError, MemoryError):  # no room for its stack
                job.post(self._finish, job, Outcome(error=MemoryError()))
            job.loop.call_later(_SECONDS_BEFORE_GIVING_WAY, _give_way, thread)

    def _run(self, job: _Job) -> None:
        last_report = time.monotonic()

        def progress(fraction: float, message: str) -> None:
            nonlocal last_report
            if job.dropped.is_set():
                raise Cancelled
            if time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS:
                last_report = time.monotonic()
                job.post(self._report, job, (float(fraction), message))

        outcome = Outcome.of(lambda: job.work(progress))
        release_memory(outcome.error)
        job.post(self._finish, job, outcome)

    def _report(self, job: _Job, progress: tuple[float, str]) -> None:
        if job is self._wanted:
            self.progress = progress
            self._on_progress()

    def _finish(self, job: _Job, outcome: Outcome[Any]) -> None:
        self._running = None
        if job is self._wanted:
            self._drop()
            job.publish(outcome)
        self._start_next()
