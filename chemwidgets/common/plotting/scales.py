"""Limits and ticks, worked out here because bqplot's own fail on zeros, constant data and narrow plots.

A log axis is a linear one of log10 values with its own tick labels.
"""

import math
from collections.abc import Iterable

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.plotting.layers import Axis

_PADDING = 0.05
_LEAST_FILL = 0.6
_LONGEST_LABEL = 42

Limits = tuple[float, float]


def to_screen(values: Floats, log: bool) -> Floats:
    """Positions along an axis. On a log axis, values of 0 or less are left out."""
    return np.log10(np.where(values > 0, values, np.nan)) if log else values


def from_screen(position: float, log: bool) -> float:
    return float(10 ** min(position, 300.0) if log else position)


def extent(arrays: Iterable[Floats]) -> Limits:
    """The least and greatest finite value, moved apart if they are equal."""
    values = np.concatenate([np.empty(0), *(array.ravel() for array in arrays)])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        margin = abs(low) * 0.1 or 1.0
        return low - margin, high + margin
    return low, high


def choose_limits(axis: Axis, arrays: Iterable[Floats], previous: Limits | None, *, padded: bool) -> Limits:
    """Limits that hold the data. The previous ones stay while they fit, so a live plot does not jitter."""
    if axis.limits is not None:
        return extent([to_screen(np.array(axis.limits, dtype=float), axis.log)])
    if axis.categories is not None:
        return -0.6, len(axis.categories) - 0.4
    low, high = extent([*arrays, to_screen(np.array(axis.include, dtype=float), axis.log)])
    margin = _PADDING * (high - low) if padded else 0.0
    if padded and previous:
        fits = previous[0] <= low - margin / 4 and high + margin / 4 <= previous[1]
        if fits and high - low >= _LEAST_FILL * (previous[1] - previous[0]):
            return previous
    return low - margin, high + margin


def round_values(low: float, high: float, count: int = 5, least_step: float = 0.0) -> Floats:
    """About `count` multiples of 1, 2 or 5 times a power of ten."""
    rough = max((high - low) / count, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = min((power * factor for factor in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / rough)))
    return np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step + 0.0


def number_text(value: float) -> str:
    mantissa, _, exponent = f"{value:.7g}".partition("e")
    return (f"{mantissa}e{int(exponent)}" if exponent else mantissa).replace("-", "−")


def choose_ticks(axis: Axis, limits: Limits, count: int = 5) -> dict[float, str]:
    """Labels by position."""
    if axis.categories is not None:
        return {float(position): _shortened(name) for position, name in enumerate(axis.categories)}
    low, high = limits
    if not axis.log:
        return {float(value): number_text(value) for value in round_values(low, high, count, float(axis.whole))}
    if high - low >= count / 2.5:
        values = 10.0 ** round_values(low, high, count, 1.0)
    elif high - low >= 1:
        values = np.outer(10.0 ** np.arange(math.floor(low), math.ceil(high) + 1), [1, 2, 5]).ravel()
    else:
        values = round_values(10**low, 10**high, count)
    inside = [value for value in values if value > 0 and low - 1e-9 <= math.log10(value) <= high + 1e-9]
    return {math.log10(value): _log_text(value) for value in inside}


def ticks_within(axis: Axis, limits: Limits, characters: float) -> dict[float, str]:
    """As many ticks as fit side by side in this many characters."""
    ticks = choose_ticks(axis, limits)
    for count in (4, 3, 2) if axis.categories is None else ():
        crowded = len(ticks) * (1 + max(map(len, ticks.values()), default=0)) > characters
        if crowded and len(fewer := choose_ticks(axis, limits, count)) > 1:
            ticks = fewer
    return ticks


def _log_text(value: float) -> str:
    power = round(math.log10(value))
    is_long_power = not -3 < power < 4 and math.isclose(value, 10.0**power)
    return f"1e{power}".replace("-", "−") if is_long_power else number_text(value)


def _shortened(name: str) -> str:
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}"
