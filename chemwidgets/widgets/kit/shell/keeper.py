"""A copy of the work in the person's own browser, offered back after a reload or a dead kernel."""

import secrets
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import anywidget
import traitlets

from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.saved_work import MAX_BYTES
from chemwidgets.widgets.kit.activity import Activity
from chemwidgets.widgets.kit.reactive import Outcome
from chemwidgets.widgets.kit.runner import Runner, call_later
from chemwidgets.widgets.kit.shell.status import log_fault
from chemwidgets.widgets.kit.transfer import Inbox
from chemwidgets.widgets.kit.views import static_text

_DELAY_SECONDS = 0.25


class Keeper(anywidget.AnyWidget):
    """Sends the browser whichever pieces of the saved-work file have changed.

    `work` gives what the work is called, and the job of writing it, which runs unseen in the background.
    """

    _esm = static_text("dom.js", "transfer.js", "vault.js", "keeper.js")
    tool = traitlets.Unicode().tag(sync=True)
    instance = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        tool: str,
        activity: Activity,
        work: Callable[[], tuple[str, Callable[[Progress], list[bytes]]]],
        restore: Callable[[File, Callable[[], None]], None],
    ) -> None:
        super().__init__(tool=tool, instance=secrets.token_hex(8), _dom_classes=("cw-keeper",))
        self._activity = activity
        self._work, self._runner = work, Runner(lambda: None)
        self._restored_copies: list[object] = []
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
        if self._has_work and self._has_page:
            name, write = self._work()
            # Never stopped, or someone who kept working would keep a large table from ever being written.
            self._runner.submit(lambda progress: write(silent), partial(self._send_pieces, name))

    def _send_pieces(self, name: str, written: Outcome[list[bytes]]) -> None:
        try:
            pieces = dict(enumerate(written.unwrap()))
            if changed := {index: piece for index, piece in pieces.items() if piece != self._sent.get(index)}:
                about = {"name": name, "size": sum(map(len, pieces.values()))}
                self.send({"type": "keep", "indices": list(changed), "about": about}, list(changed.values()))
            self._sent = pieces
        except Exception as error:
            log_fault(error)
            self._sent = {}
            self.send({"type": "unkept"})
            return
        while self._restored_copies:  # only now may the browser let go of them
            self.send({"type": "restored", "copy": self._restored_copies.pop()})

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
        self._restored_copies.append(copy)
        self._has_work = True
        self._send_changes()
