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
    """The base of the descriptions of controls, which `Controls` draws.

    Parameters
    ----------
    label : str
        The words that name the control.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Field, Heading
    >>> isinstance(Heading("Model"), Field)
    True
    """

    label: str
    _: KW_ONLY
    help: str = ""
    disabled: bool = False

    def spec(self) -> dict[str, Any]:
        """What the browser needs to draw it.

        :meta private:
        """
        plain = {field.name: value for field in fields(self) if not callable(value := getattr(self, field.name))}
        return {"kind": type(self).__name__, **plain}

    def receive(self, value: Any) -> Downloadable | None:
        """Act on what the user did. A file that is returned is downloaded.

        :meta private:
        """
        return None


@dataclass(frozen=True)
class Heading(Field):
    """A heading that starts a group of controls.

    Parameters
    ----------
    label : str
        The heading.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Controls, Heading
    >>> form = Controls(lambda: [Heading("Model")])
    """


@dataclass(frozen=True)
class Note(Field):
    """A line of explanation among controls.

    Parameters
    ----------
    label : str
        The sentence.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Controls, Note
    >>> form = Controls(lambda: [Note("Rates are per minute.")])
    """


@dataclass(frozen=True)
class ProgressBar(Field):
    fraction: float


@dataclass(frozen=True)
class Button(Field):
    """A button that does something.

    Parameters
    ----------
    label : str
        The words that name the control.
    on_click : callable
        Called with no arguments.
    primary : bool
        Whether it is drawn as the main thing to press.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Button
    >>> button = Button("Refit", lambda: print("pressed"))
    >>> button.on_click()
    pressed
    """

    on_click: Callable[[], object]
    primary: bool = False

    def receive(self, value: Any) -> None:
        self.on_click()


@dataclass(frozen=True)
class Checkbox(Field):
    """A box to tick.

    Parameters
    ----------
    label : str
        The words that name the control.
    value : bool
        Whether it is ticked.
    on_change : callable
        Gets True or False.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Checkbox
    >>> field = Checkbox("Logarithmic axis", False, print)
    """

    value: bool
    on_change: Callable[[bool], object]

    def receive(self, value: Any) -> None:
        self.on_change(value is True)


@dataclass(frozen=True)
class TextBox(Field):
    """A box for up to 100,000 characters of text.

    Parameters
    ----------
    label : str
        The words that name the control.
    value : str
        The text shown.
    on_change : callable
        Gets the new text.
    placeholder : str
        Grey text for when it is empty.
    lines : int
        Its height.
    live : bool
        Whether to report every keystroke, rather than the finished text.
    secret : bool
        Whether to hide what is typed.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import TextBox
    >>> field = TextBox("SMILES", "", print, placeholder="c1ccccc1O", live=True)
    """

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
    """A box for a number.

    Parameters
    ----------
    label : str
        Its name, with any unit in brackets. A value typed in another unit is converted to that one.
    value : float or None
        The number shown.
    on_change : callable
        Gets the new number, in the label's unit.
    low, high : float, optional
        The limits. A number beyond them is refused with a message.
    whole : bool
        Whether the value is rounded to an int.
    optional : bool
        Whether the box may be left empty, which gives None.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Number
    >>> field = Number("Temperature (K)", 298.15, print, low=0)
    """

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
    """A slider, with a box for an exact value.

    Parameters
    ----------
    label : str
        Its name, with any unit in brackets. A value typed in another unit is converted to that one.
    value : float
        Where it stands.
    on_change : callable
        Gets each new value while it is dragged, in the label's unit.
    low, high : float
        Its ends.
    whole : bool
        Whether the value is rounded to an int.
    optional : bool
        Whether the box may be left empty, which gives None.
    step : float, optional
        The distance between its stops. By default it moves smoothly.
    log : bool
        Whether equal moves are equal ratios.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Slider
    >>> field = Slider("Rate (1/min)", 0.1, print, 0.02, 1, log=True)
    """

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
    """A choice of one among several options.

    Parameters
    ----------
    label : str
        The words that name the control.
    value : object
        The chosen option.
    on_change : callable
        Gets the option that is chosen next.
    options : sequence or mapping
        The values to choose from, or a mapping from each to its words.
    buttons : bool
        Whether to show the options side by side, rather than as a drop-down list.
    tips : sequence of str
        A tooltip for each of those buttons.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Select
    >>> field = Select("Goal", "max", print, {"max": "Highest", "min": "Lowest"}, buttons=True)
    """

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
    """A choice of any number among several options.

    Parameters
    ----------
    label : str
        The words that name the control.
    value : collection
        The chosen options.
    on_toggle : callable
        Gets the option that was clicked.
    options : sequence or mapping
        The values to choose from, or a mapping from each to its words.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Chips
    >>> field = Chips("Terms", {"temp"}, print, ["temp", "time", "temp*time"])
    """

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
    """A button that takes files. They can be dropped on it too.

    Parameters
    ----------
    label : str
        The words that name the control.
    on_files : callable
        Gets a list of files, each with a `name` and its `content` as bytes.
    multiple : bool
        Whether several files may be given at once.
    paste : bool
        Whether it is instead a box that takes cells copied from a spreadsheet.
    primary : bool
        Whether it is drawn as the main thing to press.
    max_bytes : int
        The most that it takes, in all. The default is 50 MB.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Upload, read_upload
    >>> field = Upload("Blank run", lambda files: print(read_upload(files[0])))
    """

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
    """A button that makes a file when it is clicked.

    Parameters
    ----------
    label : str
        The words that name the control.
    make : callable
        Returns a `File`, or `lambda progress: File(...)` to have it made in the background, as `table_file` does.
    primary : bool
        Whether it is drawn as the main thing to press.
    help : str
        A tooltip.
    disabled : bool
        Whether it is greyed out, and takes no input.

    Examples
    --------
    >>> import pandas as pd
    >>> from chemwidgets.widgets.kit import Download, table_file
    >>> field = Download("Yields", lambda: table_file("yields.xlsx", pd.DataFrame({"yield": [61, 74]})))
    """

    make: Callable[[], Downloadable]
    primary: bool = False

    def receive(self, value: Any) -> Downloadable:
        return self.make()
