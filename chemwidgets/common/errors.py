"""The exceptions that users meet, and the wording that their messages share."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from math import nan
from numbers import Real
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause, the row or column, and the way out.

    Parameters
    ----------
    plain : str
        The message that an app shows.
    python : str
        Advice that names an argument, which only programmers see.

    Examples
    --------
    >>> from chemwidgets import InputError, read_table
    >>> try:
    ...     read_table(b"temp,yield")
    ... except InputError as error:
    ...     print("no rows" in error.plain)
    True
    """

    def __init__(self, plain: str, python: str = "") -> None:
        super().__init__(plain)
        self.plain, self.python = plain, python

    def __str__(self) -> str:
        return f"{self.plain} {self.python}".strip()


class NeedsChoice(InputError):
    """Input that can be read in several ways. An app asks; in Python, call again with the keyword `option`.

    Parameters
    ----------
    question : str
        What is unclear.
    option : str
        The keyword that settles it.
    choices : mapping, optional
        From the words for each way to the value of that keyword. With none, the answer is a number.
    unit : str
        That number's unit.

    Examples
    --------
    >>> from chemwidgets import NeedsChoice, read_table
    >>> try:
    ...     read_table(b"run\\tmass\\n1\\t1,250")
    ... except NeedsChoice as error:
    ...     print(error.option, sorted(error.choices.values()))
    decimal [',', '.']
    """

    def __init__(self, question: str, option: str, choices: Mapping[str, object] | None = None, unit: str = "") -> None:
        self.question, self.option, self.choices, self.unit = question, option, dict(choices or {}), unit
        ways = [f"{option}={value!r}" for value in self.choices.values()] or [f"{option}={unit and f', in {unit}'}"]
        super().__init__(question, f"In Python, pass {' or '.join(ways[:4])}{', or the like' * (len(ways) > 4)}.")
        self.args = (question, option, self.choices, unit)  # so that it survives a worker process


class InputWarning(UserWarning):
    """Part of the input could not be used. The message names the rows."""


_remarks: ContextVar[list[str] | None] = ContextVar("remarks", default=None)


@contextmanager
def collect_remarks() -> Iterator[list[str]]:
    """Gather what readers say within the block, in this thread alone, for an app to show."""
    remarks: list[str] = []
    token = _remarks.set(remarks)
    try:
        yield remarks
    finally:
        _remarks.reset(token)


def remark(*messages: str) -> None:
    """Tell whoever is collecting remarks."""
    if (remarks := _remarks.get()) is not None:
        remarks += [message for message in dict.fromkeys(messages) if message not in remarks]


def warn(message: str, stacklevel: int = 2) -> None:
    """Give an `InputWarning`, which also reaches the screen of an app that is reading a file."""
    remark(message)
    warnings.warn(message, InputWarning, stacklevel=stacklevel + 1)


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that calls it."""


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Join items as prose: 'a, b and c', or 'a, b and 5 more' past the limit."""
    words = [str(item) for item in items]
    if len(words) > limit:
        words[limit - 1 :] = [f"{len(words) - limit + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def require_choice(value: object, choices: Collection[object], kind: str) -> None:
    """Raise `InputError` unless `value` is one of `choices`; `kind` is a noun such as 'column'."""
    if value in choices:
        return
    by_folded_name = {str(choice).casefold(): choice for choice in choices}
    close = get_close_matches(str(value).casefold(), by_folded_name, n=1)
    guess = f" Did you mean {by_folded_name[close[0]]!r}?" if close else ""
    raise InputError(f"There is no {kind} {value!r}.{guess} Choose from {listing(map(repr, choices), 20)}.")


def whole_number(value: Any, name: str, low: int, high: int) -> int:
    """`value` as an int, or an `InputError` unless it is a whole number from `low` to `high`."""
    number: Any = value if isinstance(value, Real) and not isinstance(value, bool) else nan
    if not low <= number <= high or number % 1:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(number)


def checked_seed(seed: object) -> int:
    return whole_number(seed, "The seed", 0, 2**128)


def checked_confidence(confidence: Any) -> float:
    if not (isinstance(confidence, Real) and 0 < float(confidence) < 1):
        raise InputError(f"The confidence must lie between 0 and 1, such as 0.95, not {confidence!r}.")
    return float(confidence)
