"""Reading the column that says who took the nudge up."""

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError, listing
from chemwidgets.nudging.io.coding import NO_WORDS, YES_WORDS, Coding


def take_up_values(table: pd.DataFrame, name: str, treated: Mask, coding: Coding) -> tuple[Floats, str]:
    """1 for those who took it up, 0 for those who did not and NaN where that is unknown, with a note on which.

    A blank is a no where no other way of saying so is used, and among controls of whom none took it up.
    """
    levels = coding.levels(table, name)
    known, names = levels.codes >= 0, levels.names
    amounts = coding.numbers(table, name) if coding.is_numeric(table, name) else None
    if amounts is not None and len(names) > 2 and np.nanmin(amounts) >= 0:
        took, yes = amounts > 0, "any amount above 0"
    elif len(names) in (1, 2):
        code = _yes(levels.among(YES_WORDS), levels.among(NO_WORDS), levels.codes, treated, len(names))
        took, yes = levels.codes == code, repr(names[code % len(names)])
    else:
        raise InputError(
            f"{name!r} must say who took the nudge up, by two values such as yes and no, or by an amount. "
            f"It holds {listing(repr(level[:40]) for level in names[:100]) or 'nothing'}."
        )
    if not took.any():
        raise InputError(f"{name!r} shows nobody who took the nudge up.")
    blank_is_no = (took == known).all() | (~treated & ~took[~treated].any())
    return np.where(known | blank_is_no, took, np.nan), f"In {name!r}, {yes} means that the nudge was taken up."


def _yes(yes: int | None, no: int | None, codes: np.ndarray, treated: Mask, count: int) -> int:
    """The level that the words mark or, failing that, the one that the nudge made commoner."""
    if no is not None:
        return 1 - no
    if count == 1:
        return 0
    gains = [(codes[treated] == code).mean() - (codes[~treated] == code).mean() for code in range(count)]
    if yes is not None and gains[yes] > 0:  # beside a 2, a 1 could mean either
        return yes
    return int(np.argmax(gains))
