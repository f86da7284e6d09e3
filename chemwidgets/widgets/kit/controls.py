"""One widget for a whole form, whose fields may come and go with the data without making new widgets."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import anywidget
import traitlets

from chemwidgets.common.errors import InputError
from chemwidgets.widgets.kit.fields import Button, Download, Field, Upload
from chemwidgets.widgets.kit.state import BadSetting
from chemwidgets.widgets.kit.transfer import Inbox, send_file
from chemwidgets.widgets.kit.views import View, static_text


class Controls(View[Sequence[Field]], anywidget.AnyWidget):
    """Shows the fields that a function returns, one below another or `inline`."""

    _esm = static_text("dom.js", "transfer.js", "controls.js")
    specs: Any = traitlets.List().tag(sync=True)

    def __init__(self, describe: Callable[[], Sequence[Field] | None], *, inline: bool = False) -> None:
        super().__init__(_dom_classes=("cw-controls", "cw-inline" if inline else "cw-form"))
        self.watch(describe)
        self.fields: dict[str, Field] = {}
        self._inbox = Inbox()
        self.on_msg(self._receive)

    def draw(self, description: Sequence[Field]) -> None:
        seen: Counter[str] = Counter()
        self.fields = {}
        for field in description:
            name = f"{type(field).__name__}:{field.label if type(field).receive is not Field.receive else ''}"
            seen[name] += 1
            self.fields[f"{name}:{seen[name]}"] = field
        self.specs = [field.spec() | {"key": key} for key, field in self.fields.items()]

    def use(self, field: Field, read_value: Callable[[], Any]) -> None:
        """Act as if the user had given a field this value."""

        value = cache(read_value)
        key = next((key for key, each in self.fields.items() if each is field), "")

        def act() -> None:
            if isinstance(field, Download):
                self.current()  # a form that is out of date must not give its old file
            try:
                file = self.fields.get(key, field).receive(value())  # as it is now, if the action has had to wait
            except BadSetting as error:
                if isinstance(field, Upload | Button):
                    raise
                raise InputError(f"{field.label}: {error.plain}", error.python) from error
            if callable(file):
                self.activity.download(file, partial(send_file, self))
            elif file:
                send_file(self, file)

        if isinstance(field, Upload) and not self.activity.running:
            self.activity.remarks = []
        self.activity.attempt(act)

    def _receive(self, _: object, message: Any, buffers: Sequence[memoryview]) -> None:
        try:
            field = self.fields.get(str(message.get("key"))) if isinstance(message, dict) else None
            if field is None or field.disabled:
                return
            if not isinstance(field, Upload):
                self.use(field, lambda: message.get("value"))
            elif "offset" in message:
                self._inbox.add(message["offset"], buffers, field.max_bytes)
            else:
                self.use(field, lambda: self._inbox.files(message["value"], field.max_bytes))
        finally:
            self.send({"type": "done"})  # the browser holds back the next value until now
