"""A served kernel sends all the widget messages of one redraw as one parcel, which `parcels.js` opens in the page.

Each message costs the kernel, the server and the browser about a millisecond, and the browser paints between them.
"""

import asyncio
import struct
import sys
import threading
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

PARCEL = "parcel"
_WIDGET_MESSAGES = ("comm_open", "comm_msg", "comm_close")
_MOST_BYTES = 2**20  # a larger message, such as a download, goes alone and is not copied
_SECONDS_A_TURN = 0.0005


def _frame(parts: Sequence[bytes | memoryview]) -> bytes:
    """A message on iopub in version 1 of Jupyter's websocket protocol: a count, the offsets, and then the parts."""
    parts = [b"iopub", *parts]
    offsets = list(accumulate((memoryview(part).nbytes for part in parts), initial=8 * (len(parts) + 2)))
    return b"".join([struct.pack(f"<{len(offsets) + 1}Q", len(offsets), *offsets), *parts])


class Outbox:
    """Stands in for a session's `send`. A parcel leaves before any other message, or when the event loop is free."""

    def __init__(self, session: Any) -> None:
        self._session, self._send = session, session.send
        self._frames: list[bytes] = []
        self._has_page = False

    def send(self, stream: Any, kind: Any, content: Any = None, parent: Any = None, *more: Any, **options: Any) -> Any:
        is_news, is_on_loop = kind in _WIDGET_MESSAGES, threading.current_thread() is threading.main_thread()
        if is_news and not self._has_page:
            # The answer to a page's first request holds every widget. Earlier news would name parts that it lacks.
            if (parent or {}).get("msg_type") != "comm_msg":
                return None
            self._has_page = True
        buffers = options.get("buffers") or []
        if is_news and is_on_loop and sum(memoryview(buffer).nbytes for buffer in buffers) <= _MOST_BYTES:
            return self._hold(
                stream, self._session.msg(kind, content, parent, metadata=options.get("metadata")), buffers
            )
        if is_on_loop:
            self._flush()
        return self._send(stream, kind, content, parent, *more, **options)

    def _hold(self, stream: Any, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        if not self._frames:
            self._stream = stream
            asyncio.get_running_loop().call_soon(self._flush)
        parts = [self._session.pack(message[part]) for part in ("header", "parent_header", "metadata", "content")]
        self._frames.append(_frame([*parts, *buffers]))

    def _flush(self) -> None:
        frames, self._frames = self._frames, []
        if frames:
            sizes = list(map(len, frames))
            self._send(self._stream, PARCEL, {"sizes": sizes}, buffers=[b"".join(frames)])


def load_ipython_extension(shell: Any) -> None:
    session = shell.kernel.session
    session.send = Outbox(session).send
    # Sending a message gives up the interpreter some twenty times, and by default a job then keeps it for 5 ms.
    sys.setswitchinterval(_SECONDS_A_TURN)
