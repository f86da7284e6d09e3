"""Finding the components of a mixture among the factors."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress

import numpy as np

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError, listing, require_choice

_USUAL_TOTALS = (1.0, 100.0)
_ROUNDING = 0.015  # of the total: thirds are typed as 0.33
_MOST_SLIPS = 0.15  # of the runs
_STEADY = 0.2  # the least eigenvalue of the correlations
_MOST_FACTORS = 60


def find_mixture(
    numeric: Mapping[str, Floats], mixture: bool | Sequence[str] | None, name_run: Callable[[int], str]
) -> tuple[list[str], float]:
    """The components and their total: as named, or else the factors that add up to the same in every run."""
    if mixture is not None and not mixture:
        return [], 1.0
    named = None if mixture is None or mixture is True else list(mixture)
    for name in named or ():
        require_choice(name, numeric, "numeric factor")
    likely = named or _likely_components(numeric)
    if mixture is None and not likely:
        return [], 1.0
    trials = [named] if named else [list(numeric), likely]
    for names in (names for names in trials if len(names) > 1):
        amounts = np.array([numeric[name] for name in names])
        total, off = _total(amounts, asked=mixture is not None)
        if not off.any():
            return names, total
        if total in _USUAL_TOTALS and len(names) > 2 and off.mean() <= _MOST_SLIPS:
            run = int(off.argmax())
            raise InputError(
                f"{listing(names)} add up to {total:g} in most runs, as a mixture does, but to "
                f"{amounts[:, run].sum():g} in {name_run(run)}. Correct or remove that run.",
                "If they are no mixture, pass mixture=False.",
            )
    if mixture is None:
        return [], 1.0
    sums = np.sum([numeric[name] for name in trials[0]], axis=0)
    raise InputError(
        f"The components of a mixture are never negative and add up to one total, but {listing(trials[0])} add up to "
        f"anything from {sums.min():g} to {sums.max():g}."
    )


def _total(amounts: Floats, *, asked: bool) -> tuple[float, Mask]:
    """What some amounts add up to, and the runs in which they do not."""
    sums = amounts.sum(axis=0)
    middle = float(np.median(sums))
    total = next((usual for usual in _USUAL_TOTALS if abs(middle / usual - 1) <= _ROUNDING), middle)
    # A sum is also steady where every amount is, so it must be far steadier than they are.
    slack = _ROUNDING * total if asked else min(_ROUNDING * total, 0.1 * np.ptp(amounts, axis=1).max())
    possible = total > 0 and amounts.min() >= 0 and (asked or len(amounts) > 2 or total in _USUAL_TOTALS)
    return total, (np.abs(sums - total) > slack) | (not possible)


def _likely_components(numeric: Mapping[str, Floats]) -> list[str]:
    """The columns that have equal weights in the combination that varies least, if that hardly varies."""
    names = list(numeric)[:_MOST_FACTORS]
    amounts = np.array([numeric[name] for name in names], ndmin=2)
    lows = amounts.min(axis=1, initial=np.inf)
    possible = (lows >= 0) & (lows < amounts.max(axis=1, initial=-np.inf))
    if len(names := list(compress(names, possible))) < 2:
        return []
    amounts = amounts[possible]
    centred = amounts - amounts.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.vecdot(centred, centred))
    correlations = centred @ centred.T / lengths / lengths[:, None]
    if 2 - np.abs(correlations).sum(axis=1).max() > _STEADY:  # Gershgorin's bound settles most designs
        return []
    variances, directions = np.linalg.eigh(correlations)
    if variances[0] > _STEADY:
        return []
    direction = directions[:, 0]
    weights = direction / lengths
    shares = weights / weights[np.abs(direction).argmax()]
    return [name for name, share in zip(names, shares, strict=True) if 0.6 < share < 1.5]
