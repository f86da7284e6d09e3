"""Checks of the numbers that users pass in."""

from numbers import Real
from typing import Any

from chemwidgets.common.errors import InputError

COLDEST, HOTTEST = 50.0, 4000.0  # K


def number(value: Any, name: str, low: float, high: float, unit: str = "") -> float:
    """`value` as a float, or an `InputError` unless it lies from `low` to `high`."""
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {f'{high:g} {unit}'.strip()}, not {value!r}.")
    return float(value)


def interval(value: Any, name: str, low: float, high: float, unit: str = "") -> tuple[float, float]:
    """The same for a pair, the lower first."""
    try:
        first, second = value
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a pair (low, high), not {value!r}.") from error
    first, second = (number(end, f"Each end of {name}", low, high, unit) for end in (first, second))
    if first > second:
        raise InputError(f"{name} runs from {first:g} down to {second:g}. Give the lower end first.")
    return first, second


def kelvin(value: Any, name: str) -> float:
    return number(value, name, COLDEST, HOTTEST, "K")
