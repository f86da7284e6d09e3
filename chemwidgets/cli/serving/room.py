"""The visitors' kernels: how many there may be, and when each is ended."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import tornado.web

from chemwidgets.cli.serving.options import Options

_ABANDONED_SECONDS = 90  # long enough for a slow page to load, or for wifi to come back


@dataclass
class _Visit:
    began: float = field(default_factory=time.time)
    last_connected: float = field(default_factory=time.time)


class Room:
    """Preheated kernels are not in it until a visitor takes one."""

    def __init__(self, kernels: Any, options: Options) -> None:
        self._kernels = kernels
        self._options = options
        self._visits: dict[str, _Visit] = {}
        self._arriving = 0

    @property
    def is_full(self) -> bool:
        return (
            self._arriving + sum(kernel_id in self._kernels for kernel_id in self._visits) >= self._options.max_kernels
        )

    @contextmanager
    def arrival(self) -> Iterator[None]:
        """Hold a place while a kernel starts."""
        self._arriving += 1
        try:
            yield
        finally:
            self._arriving -= 1

    def admit(self, kernel_id: str) -> None:
        self._visits[kernel_id] = _Visit()

    async def sweep(self) -> None:
        """End each kernel whose page has gone, even in mid-job, or that has been silent for too long."""
        for kernel_id, visit in list(self._visits.items()):
            if kernel_id not in self._kernels:
                del self._visits[kernel_id]
                continue
            now = time.time()
            if self._kernels.kernel_model(kernel_id)["connections"]:
                visit.last_connected = now
            last_heard = max(self._kernels.get_kernel(kernel_id).last_activity.timestamp(), visit.began)
            patience = self._options.idle_seconds
            if now - visit.last_connected > min(_ABANDONED_SECONDS, patience) or now - last_heard > patience:
                with suppress(tornado.web.HTTPError):  # its page ended it meanwhile
                    await self._kernels.shutdown_kernel(kernel_id, now=True)
