"""Numbers such as -99 and 999, which surveys write where there is no answer."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, NeedsChoice, listing, require_choice
from chemwidgets.common.tables.origin import spell

Missing = float | Sequence[float] | Mapping[str, Sequence[float]]

_LONG_CODES = [
    *(float(digit * length) for digit in "6789" for length in range(2, 10)),
    *(float("9" * length + last) for last in "678" for length in range(1, 9)),
    *(float(f"{'9' * length}.{nines}") for nines in ("9", "99") for length in range(2, 6)),
]
_HIGH_CODES = frozenset([8, 9, *_LONG_CODES])
_LOW_CODES = frozenset(-code for code in [*range(1, 10), *_LONG_CODES])
_CODES = np.array(sorted(_HIGH_CODES | _LOW_CODES))


def codes_by_column(missing: Any, columns: Sequence[str]) -> dict[str, tuple[float, ...]]:
    """The option `missing`, checked: the codes of every column, or a mapping from some columns to theirs."""
    if not isinstance(missing, Mapping):
        return dict.fromkeys(columns, _checked(() if missing is None or missing is False else missing))
    for name in missing:
        require_choice(name, columns, "column")
    return {name: _checked(codes) for name, codes in missing.items()}


def _checked(codes: Any) -> tuple[float, ...]:
    codes = [codes] if isinstance(codes, str) or not isinstance(codes, Collection) else codes
    if not all(isinstance(code, Real) and not isinstance(code, bool) and math.isfinite(code) for code in codes):
        raise InputError(f"The codes for a missing value must be numbers, such as [-99, 999], not {codes!r}.")
    return tuple(map(float, codes))


def spelt_codes(texts: Iterable[str]) -> list[float]:
    """The customary codes among some words."""
    spelt = set(texts)
    return _plain([code for code in _CODES.tolist() if spell(code) in spelt])


def may_hold_codes(values: Floats) -> bool:
    """The quick test: whether the least or the greatest value is a customary code."""
    return np.fmin.reduce(values, initial=np.inf) in _LOW_CODES or np.fmax.reduce(values, initial=0) in _HIGH_CODES


def likely_codes(values: Floats, real: Floats) -> list[float]:
    """The customary codes that lie far outside the scale of the other values, and of those known to be `real`."""
    if not may_hold_codes(values):
        return []
    known = np.concatenate([values, real])
    distinct, counts = np.unique(known[~np.isnan(known)], return_counts=True)
    ordinary = np.flatnonzero(~np.isin(distinct, _CODES) | np.isin(distinct, real))
    if not ordinary.size:
        return []
    # The scale runs on through values that only look like codes, as 8 and 9 do in a rating from 1 to 9.
    first, last = ordinary[0], ordinary[-1]
    depth = -distinct[distinct > -7][:1].sum()  # how far the scale would run below 0, were -1, -2... part of it
    if distinct.tolist() == [-1, 0, 1] and 2 < counts[0] < counts[1:].min() / 2:
        return [-1.0]  # too rare to be the third point of a scale
    for at in range(last + 1, len(distinct)):
        if _stands_apart(distinct[at], counts[at], distinct[first:at], depth):
            break
        last = at
    for at in range(first - 1, -1, -1):
        if _stands_apart(distinct[at], counts[at], distinct[at + 1 : last + 1], depth):
            break
        first = at
    return [*distinct[:first].tolist(), *distinct[last + 1 :].tolist()]


def _stands_apart(code: float, count: int, scale: Floats, depth: float) -> bool:
    low, high = scale[0], scale[-1]
    gap, span = max(low - code, code - high), high - low
    if not span:  # 0 or 99 is a price, and -1 or 1 a contrast
        return False
    if code < 0 <= low and (code <= -7 or low >= 1 or (high >= 5 * depth and count > 2)):
        return True
    if abs(code) < 10:
        return bool(count > 2 and gap >= max(span, 3) * 0.75)
    # A pile-up on one number is evidence of its own, as with an age of 99.
    return bool(gap > span or (count > 2 and gap > span / 6 and gap > 5 * span / len(scale)))


def require_no_codes(columns: Mapping[str, Floats], real: Mapping[str, Floats]) -> None:
    """Ask about the likely codes in these columns. The answer spares a column where the same number is ordinary."""
    found = {name: likely_codes(values, real.get(name, np.empty(0))) for name, values in columns.items()}
    found = {name: codes for name, codes in found.items() if codes}
    if not found:
        return
    codes = sorted(set().union(*found.values()))
    elsewhere = any(np.isin(values, np.setdiff1d(codes, found.get(name, []))).any() for name, values in columns.items())
    places = listing(
        f"{name!r} holds {listing(map(spell, own))} in {np.isin(columns[name], own).sum():,} of its rows"
        for name, own in found.items()
    )
    answer: Missing = {name: _plain(own) for name, own in found.items()} if elsewhere else _plain(codes)
    raise NeedsChoice(
        f"{places}, far outside the other values. Does that stand for a missing value?",
        "missing",
        {"Yes, missing": answer, "No, real values": ()},
    )


def _plain(codes: Sequence[float]) -> list[float]:
    return [int(code) if code.is_integer() else code for code in codes]
