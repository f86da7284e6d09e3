"""What a file's columns say of the gas around the sample: whether it is inert or oxidising."""

import re

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.tga.measured.runs import PYROLYSED_BY, Atmosphere

GAS = "gas"  # the role of such a column

_OXIDISING = re.compile(r"(?i)(?<![a-z])(?:air|luft|o[2₂]|oxygen|sauerstoff|oxidi[sz]ing)(?![a-z])")
_INERT = re.compile(r"(?i)(?<![a-z])(?:n[2₂]|nitrogen|stickstoff|ar|argon|he|helium|inert)(?![a-z])")
_ABOUT_GAS = re.compile(r"(?i)gas|purge|atmosph")
_AN_AMOUNT = re.compile(r"(?i)flow|/ ?min|sccm|%")
_ELSEWHERE = re.compile(r"(?i)protective|balance|cool|temp|evolved|\bion\b")
_LINE = re.compile(r"(?i)(purge|gas) ?(\d)")
_LEAST_FLOW = 0.5  # mL/min, or % of oxygen


def names_gas(heading: str) -> bool:
    """Whether a column is headed as the gas that reaches the sample, or as an amount of air or oxygen."""
    is_of_oxygen = _OXIDISING.search(heading) and _AN_AMOUNT.search(heading)
    return bool(is_of_oxygen or _ABOUT_GAS.search(heading)) and not _ELSEWHERE.search(heading)


def oxygen_in(heading: str, cells: pd.Series, temperature: Floats, header: str) -> Floats:
    """For each row, 1 if this column says that the gas oxidises, 0 if it is inert, and NaN if it does not tell."""
    codes, spelt = pd.factorize(cells)
    texts = pd.Series(spelt, dtype=object).astype(str).str.strip()
    numbers = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").to_numpy(dtype=float)
    if np.isnan(numbers).all():
        return np.asarray(np.append([_oxidises(text) for text in texts], np.nan)[codes])

    values, unknown = np.append(numbers, np.nan)[codes], np.full(len(cells), np.nan)
    if not _AN_AMOUNT.search(heading) and np.isin(numbers[~np.isnan(numbers)], (1, 2)).all():
        first, second = (_oxidises(_gas_of("gas", line, header)) for line in "12")
        is_on, oxidises = values == 2, second
        if not np.isnan(first + second):
            return np.where(np.isnan(values), np.nan, np.where(is_on, second, first))
    else:
        line = _LINE.search(heading)
        oxidises = _oxidises(heading + " " + (_gas_of(line[1], line[2], header) if line else ""))
        is_on = values > max(_LEAST_FLOW, 0.1 * np.nanmax(numbers))
    if np.isnan(oxidises):  # a gas with no name is air only if it is let in once the sample is hot
        switches = np.flatnonzero(is_on[1:] & ~is_on[:-1] & ~np.isnan(values[:-1])) + 1
        oxidises = len(switches) > 0 and not is_on[0] and bool((temperature[switches] > PYROLYSED_BY).all())
    return np.where(np.isnan(values), np.nan, is_on) if oxidises else unknown


def atmosphere_of(time: Floats, oxygen: Floats) -> Atmosphere:
    """The changes in a run's rows of `oxygen_in`."""
    known = np.flatnonzero(~np.isnan(oxygen))
    changes = known[np.diff(oxygen[known], prepend=-1) != 0]
    return tuple((float(time[at]), "oxidising" if oxygen[at] else "inert") for at in changes)


def _oxidises(text: str) -> float:
    return 1.0 if _OXIDISING.search(text) else 0.0 if _INERT.search(text) else np.nan


def _gas_of(kind: str, line: str, header: str) -> str:
    """As in 'Gas2: Air' or '#PURGE 2 MFC: OXYGEN'."""
    found = re.search(rf"(?im)\b{kind}(?: gas)? ?{line}(?: mfc)? ?:(.*)", header)
    return found[1] if found else ""
