"""Numbers as people write them."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd


def figures(value: float, digits: int = 3) -> str:
    """So many significant figures, or all the whole digits. Only the very small and very large get an exponent.

    >>> figures(100, 2), figures(0.012345), figures(123456.7), figures(2.5e-7)
    ('100', '0.0123', '123457', '2.5e-7')
    """
    if math.isnan(value):
        return "n/a"
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    if exponent and 0 < int(exponent) < 9:
        return f"{value:.0f}"
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def percent(fraction: float, digits: int = 3) -> str:
    """A fraction as a percentage, such as '95%' or '99.9%'."""
    return "n/a" if math.isnan(fraction) else f"{figures(100 * fraction, digits)}%"


def p_value(p: float) -> str:
    """'p = 0.031', or 'p < 0.001'."""
    return "p < 0.001" if p < 0.001 else f"p = {figures(p, 2)}"


def printable(text: str) -> str:
    """Text without the control characters that no document or drawing can hold."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def cell_text(cell: Any, digits: int = 4) -> str:
    """Any cell of a table, for the screen or a report."""
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if isinstance(cell, tuple):
        return ", ".join(cell_text(part, digits) for part in cell)
    return figures(float(cell), digits) if isinstance(cell, float | np.floating) else str(cell)
