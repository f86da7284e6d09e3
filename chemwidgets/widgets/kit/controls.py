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
    """A form. Its fields may come and go with the data.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns a list of fields such as `Slider` and `Select`.
        None hides the view.
    inline : bool
        Whether the fields stand side by side, rather than one below another.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Controls, Slider, State
    >>> class Decay(State):
    ...     rate: float = 0.1
    >>> state = Decay()
    >>> form = Controls(lambda: [Slider("Rate", state.rate, state.setter("rate"))])
    """

    _esm = static_text("dom.js", "transfer.js", "controls.js")
    specs: Any = traitlets.List().tag(sync=True)

    def __init__(self, describe: Callable[[], Sequence[Field] | None], *, inline: bool = False) -> None:
        super().__init__(_dom_classes=("cw-controls", "cw-inline" if inline else "cw-form"))
        self.watch(describe)
        self.fields: dict[str, Field] = {}
        self._inbox = Inbox()
        self.on_msg(self._receive)

    def draw(self, description: Sequence[Field]) -> None:
        self.fields = _by_key(description)
        self.specs = [field.spec() | {"key": key} for key, field in self.fields.items()]

    def use(self, field: Field, read_value: Callable[[], Any]) -> None:
        """Act as if the user had given a field this value.

        :meta private:
        """
        value = cache(read_value)
        key = next((key for key, each in self.fields.items() if each is field), "")

        def act() -> None:
            try:
                file = self._as_it_is_now(key, field).receive(value())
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
        (self.activity.when_ready if isinstance(field, Download) else self.activity.attempt)(act)

    def _as_it_is_now(self, key: str, field: Field) -> Field:
        """An action may have had to wait, and a form that is out of date must not give its old file."""
        outcome = self._description.outcome()
        if isinstance(field, Download):
            outcome.unwrap()
        if outcome.error or self._shown is None or (outcome is self._shown and self.fields.get(key) is field):
            return field
        now = _by_key(outcome.value or ()).get(key, None if isinstance(field, Download) else field)
        if now is None or now.disabled:
            raise InputError(f"{field.label} no longer applies, so it was not done.")
        return now

    def _receive(self, _: object, message: Any, buffers: Sequence[memoryview]) -> None:
        message = message if isinstance(message, dict) else {}
        try:
            field = self.fields.get(str(message.get("key")))
            if field is None or field.disabled:
                if str(message.get("key")).startswith("Upload:") and "value" in message:
                    self.activity.attempt(_refuse_late_file)
            elif not isinstance(field, Upload):
                self.use(field, lambda: message.get("value"))
            elif "offset" in message:
                self._inbox.add(message["offset"], buffers, field.max_bytes)
            else:
                self.use(field, lambda: self._inbox.files(message["value"], field.max_bytes))
        finally:
            self.send({"type": "done"})  # the browser holds back the next value until now


def _by_key(fields: Sequence[Field]) -> dict[str, Field]:
    """By kind, label and count. Those that only show words keep their key when the words change."""
    seen: Counter[str] = Counter()
    keyed = {}
    for field in fields:
        name = f"{type(field).__name__}:{field.label if type(field).receive is not Field.receive else ''}"
        seen[name] += 1
        keyed[f"{name}:{seen[name]}"] = field
    return keyed


def _refuse_late_file() -> None:
    raise InputError("The file was not taken, because that control cannot be used just now.")
