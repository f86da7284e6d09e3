"""The exceptions that users meet, and the wording that their messages share."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from math import nan
from numbers import Real
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause, the row or column, and the way out."""


class NeedsChoice(InputError):
    """Input that can be read in several ways. Passing `option` settles it; an app asks the user.

    `choices` maps the words for each way to the value of that option.
    """

    def __init__(self, message: str, option: str, choices: Mapping[str, object]) -> None:
        super().__init__(message, option, dict(choices))  # all in args, so that it survives a worker process
        self.option = option
        self.choices = choices

    def __str__(self) -> str:
        return str(self.args[0])


class InputWarning(UserWarning):
    """Part of the input could not be used. The message names the rows."""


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
