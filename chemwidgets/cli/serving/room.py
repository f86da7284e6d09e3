"""The visitors' kernels: how many there may be, what each page is told, and when each is ended."""

import asyncio
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import tornado.web

from chemwidgets.cli.serving.limits import restrain
from chemwidgets.cli.serving.options import Options

START_SECONDS = 600  # for a kernel to start and its page to load, however busy the machine
_ABANDONED_SECONDS = 90  # long enough for wifi to come back

Ending = Literal["closed", "idle", "died", "failed"]
# How long the place then waits for a reload of the same tab.
_SECONDS_HELD: dict[Ending, float] = {"closed": 3, "idle": 0, "died": 90, "failed": 0}


@dataclass
class Visit:
    """One load of an app's page."""

    name: str = field(default_factory=lambda: secrets.token_hex(16))
    kernel_id: str | None = None
    is_sending_page: bool = True
    began: float = field(default_factory=time.time)
    last_seen: float = field(default_factory=time.time)
    first_connected: float | None = None
    ending: Ending | None = None
    held_until: float = float("inf")

    def end(self, ending: Ending) -> None:
        if self.ending is None:
            self.ending, self.held_until = ending, time.time() + _SECONDS_HELD[ending]


class Room:
    """Preheated kernels are not in it until a visitor takes one."""

    def __init__(self, kernels: Any, options: Options) -> None:
        self._kernels = kernels
        self._options = options
        self._visits: dict[str, Visit] = {}

    def enter(self, earlier: str) -> Visit | None:
        """A place, or None if the room is full. A tab that names its `earlier` visit takes over that one's place."""
        if left := self._visits.get(earlier):
            left.end("closed")
            left.held_until = 0
        if sum(visit.held_until > time.time() for visit in self._visits.values()) >= self._options.max_kernels:
            return None
        visit = Visit()
        self._visits[visit.name] = visit
        return visit

    async def hear_from(self, name: str) -> str:
        """What to tell a page that asks how its kernel is. The kernel is not asked, so being busy is no fault."""
        visit = self._visits.get(name)
        if visit is None:
            return "closed"
        await self._observe(visit)
        if visit.ending:
            return visit.ending
        if visit.first_connected is None:
            visit.last_seen = time.time()
            return "starting"
        return "running" if self._is_connected(visit) else "unreachable"

    async def sweep(self) -> None:
        """End each kernel whose page has gone, even in mid-job, that has long been silent, or that is too large."""
        await self._restrain()
        for visit in list(self._visits.values()):
            await self._observe(visit)
            if not visit.ending:
                self._end_if_overdue(visit)
            if not visit.ending or visit.is_sending_page:
                continue
            if self._kernel(visit):
                with suppress(tornado.web.HTTPError):  # its page ended it meanwhile
                    await self._kernels.shutdown_kernel(visit.kernel_id, now=True)
            if time.time() > max(visit.held_until, visit.last_seen + _ABANDONED_SECONDS):
                del self._visits[visit.name]

    def _kernel(self, visit: Visit) -> Any:
        """Its manager, or None before it starts and once it is being ended."""
        kernel = self._kernels.get_kernel(visit.kernel_id) if visit.kernel_id in self._kernels else None
        return None if kernel is None or kernel.shutting_down else kernel

    def _is_connected(self, visit: Visit) -> bool:
        return bool(self._kernel(visit) and self._kernels.kernel_model(visit.kernel_id)["connections"])

    async def _observe(self, visit: Visit) -> None:
        if visit.ending or not visit.kernel_id:
            return
        if not (kernel := self._kernel(visit)):
            visit.end("closed")
        elif not await kernel.is_alive():
            visit.end("died")
        elif self._is_connected(visit):
            visit.last_seen = time.time()
            visit.first_connected = visit.first_connected or visit.last_seen

    def _end_if_overdue(self, visit: Visit) -> None:
        now = time.time()
        if visit.is_sending_page:
            visit.last_seen = now
        if now - visit.last_seen > _ABANDONED_SECONDS:
            visit.end("closed")
        elif visit.first_connected is None:
            if now - visit.began > START_SECONDS:
                visit.end("failed")
        elif kernel := self._kernel(visit):
            last_heard = max(kernel.last_activity.timestamp(), visit.first_connected)
            if now - last_heard > self._options.idle_seconds:
                visit.end("idle")

    async def _restrain(self) -> None:
        visits = {kernel.provisioner.pid: visit for visit in self._visits.values() if (kernel := self._kernel(visit))}
        if visits:
            for pid in await asyncio.to_thread(restrain, visits, self._options.memory_bytes):
                visits[pid].end("died")
