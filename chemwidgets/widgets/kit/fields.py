"""Descriptions of controls. Each shows a value, and checks what the browser sends before passing it on."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import read_quantity, split_unit

MAX_UPLOAD_BYTES = 50 * 2**20
_LONGEST_TEXT = 100_000

Options = Sequence[Any] | Mapping[Any, str]
"""Values to choose from, or a mapping from each to its words."""

Downloadable = File | Callable[[Progress], File]
"""A file, or the slow work of making one, which runs in the background and must not read the state."""


@dataclass(frozen=True)
class Field:
    label: str
    _: KW_ONLY
    help: str = ""
    disabled: bool = False

    def spec(self) -> dict[str, Any]:
        """What the browser needs to draw it."""
        plain = {field.name: value for field in fields(self) if not callable(value := getattr(self, field.name))}
        return {"kind": type(self).__name__, **plain}

    def receive(self, value: Any) -> Downloadable | None:
        """Act on what the user did. A file that is returned is downloaded."""
        return None


@dataclass(frozen=True)
class Heading(Field):
    """Starts a group of controls."""


@dataclass(frozen=True)
class Note(Field):
    """A line of explanation."""


@dataclass(frozen=True)
class ProgressBar(Field):
    fraction: float


@dataclass(frozen=True)
class Button(Field):
    on_click: Callable[[], object]
    primary: bool = False

    def receive(self, value: Any) -> None:
        self.on_click()


@dataclass(frozen=True)
class Checkbox(Field):
    value: bool
    on_change: Callable[[bool], object]

    def receive(self, value: Any) -> None:
        self.on_change(value is True)


@dataclass(frozen=True)
class TextBox(Field):
    value: str
    on_change: Callable[[str], object]
    placeholder: str = ""
    lines: int = 1
    live: bool = False  # report every keystroke
    secret: bool = False

    def receive(self, value: Any) -> None:
        if not isinstance(value, str) or len(value) > _LONGEST_TEXT:
            raise InputError(f"{self.label} takes text of at most {_LONGEST_TEXT:,} characters.")
        self.on_change(value)


@dataclass(frozen=True)
class Number(Field):
    """A typed number, converted to the unit in brackets in the label. If `optional`, an empty box gives None."""

    value: float | None
    on_change: Callable[[Any], object]
    low: float | None = None
    high: float | None = None
    whole: bool = False
    optional: bool = False

    def spec(self) -> dict[str, Any]:
        known = self.value is not None and math.isfinite(self.value)
        return super().spec() | {"value": self.value if known else None}

    def receive(self, value: Any) -> None:
        if value is None and self.optional:
            self.on_change(None)
            return
        if isinstance(value, str):
            try:
                value = read_quantity(value, split_unit(self.label)[1], self._is_plausible)
            except InputError as error:
                raise InputError(f"{self.label} needs a number. {error}") from error
        if not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(f"{self.label} needs a number.")
        if limit := self._passed_limit(value):
            raise InputError(f"{self.label} must be {limit}.")
        self.on_change(round(value) if self.whole else float(value))

    def _passed_limit(self, value: float) -> str | None:
        if self.low is not None and value < self.low - 1e-9 * abs(self.low):
            return f"at least {self.low:g}"
        return f"at most {self.high:g}" if self.high is not None and value > self.high + 1e-9 * abs(self.high) else None

    def _is_plausible(self, value: float) -> bool:
        """Nobody writes a count with three decimals, so in a box for one, 5,000 is five thousand."""
        return abs(value) >= 1000 if self.whole else self._passed_limit(value) is None


@dataclass(frozen=True)
class Slider(Number):
    """A slider from `low` to `high`, with a box for an exact value."""

    low: float = 0.0
    high: float = 1.0
    step: float | None = None
    log: bool = False


def _by_words(options: Options) -> dict[str, Any]:
    if isinstance(options, Mapping):
        return {words: value for value, words in options.items()}
    return {str(value): value for value in options}


@dataclass(frozen=True)
class Select(Field):
    """One of several options, as a drop-down list or, with `buttons`, side by side, with `tips` on hovering."""

    value: Any
    on_change: Callable[[Any], object]
    options: Options
    buttons: bool = False
    tips: Sequence[str] = ()

    def spec(self) -> dict[str, Any]:
        options = _by_words(self.options)
        chosen = next((words for words, value in options.items() if value == self.value), None)
        kind = "Segments" if self.buttons else "Select"
        return super().spec() | {"kind": kind, "options": list(options), "value": chosen}

    def receive(self, value: Any) -> None:
        options = _by_words(self.options)
        require_choice(str(value), options, "option")
        self.on_change(options[str(value)])


@dataclass(frozen=True)
class Chips(Field):
    """Any number of several options. `on_toggle` gets the one that was clicked."""

    value: Collection[Any]
    on_toggle: Callable[[Any], object]
    options: Options

    def spec(self) -> dict[str, Any]:
        options = _by_words(self.options)
        chosen = [words for words, value in options.items() if value in self.value]
        return super().spec() | {"options": list(options), "value": chosen}

    def receive(self, value: Any) -> None:
        Select(self.label, None, self.on_toggle, self.options).receive(value)


@dataclass(frozen=True)
class Upload(Field):
    """A button that takes files, or with `paste` a box that takes cells copied from a spreadsheet."""

    on_files: Callable[[list[File]], object]
    multiple: bool = False
    paste: bool = False
    primary: bool = False
    max_bytes: int = MAX_UPLOAD_BYTES

    def spec(self) -> dict[str, Any]:
        return super().spec() | {"kind": "Paste" if self.paste else "Upload"}

    def receive(self, value: Any) -> None:
        if not (isinstance(value, list) and value and all(isinstance(file, File) for file in value)):
            raise InputError("No file arrived. Try again.")
        if len(value) > 1 and not self.multiple:
            raise InputError("Give one file at a time here.")
        self.on_files(value)


@dataclass(frozen=True)
class Download(Field):
    """A button that makes a file when clicked."""

    make: Callable[[], Downloadable]
    primary: bool = False

    def receive(self, value: Any) -> Downloadable:
        return self.make()
