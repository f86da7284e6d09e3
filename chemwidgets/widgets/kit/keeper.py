"""A copy of the work in the person's own browser, offered back after a reload or a dead kernel."""

import secrets
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import anywidget
import traitlets

from chemwidgets.common.files import File
from chemwidgets.common.saved_work import MAX_BYTES
from chemwidgets.widgets.kit.activity import Activity
from chemwidgets.widgets.kit.runner import call_later
from chemwidgets.widgets.kit.transfer import Inbox
from chemwidgets.widgets.kit.views import static_text

_DELAY_SECONDS = 0.25


class Keeper(anywidget.AnyWidget):
    """Sends the browser whichever pieces of the saved-work file have changed."""

    _esm = static_text("dom.js", "transfer.js", "vault.js", "keeper.js")
    tool = traitlets.Unicode().tag(sync=True)
    instance = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        tool: str,
        activity: Activity,
        pieces: Callable[[], list[bytes]],
        name: Callable[[], str],
        restore: Callable[[File, Callable[[], None]], None],
    ) -> None:
        super().__init__(tool=tool, instance=secrets.token_hex(8), _dom_classes=("cw-keeper",))
        self._activity = activity
        self._pieces, self._name = pieces, name
        self._restore = restore
        self._inbox = Inbox()
        self._sent: dict[int, bytes] = {}
        self._has_work = self._has_page = False
        self._changes = 0
        self.on_msg(self._receive)

    def keep(self) -> None:
        """From now on there is work to keep."""
        self._has_work = True
        self.refresh()

    def refresh(self) -> None:
        """Update any copy once the user pauses, so that it never slows a repaint."""
        self._changes += 1
        change = self._changes
        call_later(_DELAY_SECONDS, lambda: self._send_changes() if change == self._changes else None)

    def _send_changes(self) -> None:
        if not (self._has_work and self._has_page):
            return
        try:
            self._send_pieces()
        except MemoryError:
            self._sent = {}
            self.send({"type": "unkept"})

    def _send_pieces(self) -> None:
        pieces = dict(enumerate(self._pieces()))
        changed = {index: piece for index, piece in pieces.items() if piece != self._sent.get(index)}
        self._sent = pieces
        if changed:
            about = {"name": self._name(), "size": sum(map(len, pieces.values()))}
            self.send({"type": "keep", "indices": list(changed), "about": about}, list(changed.values()))

    def _receive(self, _: object, message: Any, buffers: Sequence[memoryview]) -> None:
        if not isinstance(message, dict):
            return
        if message.get("type") == "hello":
            self._has_page, self._sent = True, {}
            self._send_changes()
        elif "offset" in message:
            self._inbox.add(message["offset"], buffers, MAX_BYTES)
        elif "value" in message:
            file = cache(lambda: self._inbox.files(message["value"], MAX_BYTES)[0])
            self._activity.attempt(lambda: self._restore(file(), partial(self._restored, message.get("copy"))))
        self.send({"type": "alive"})

    def _restored(self, copy: object) -> None:
        """Tell the browser that the copy that it offered is now the current work."""
        self.keep()
        self._send_changes()
        self.send({"type": "restored", "copy": copy})
