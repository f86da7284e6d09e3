"""Telling the isotherms of different materials or branches from repeats of one."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from chemwidgets.adsorption.points import PRESSURE, TEMPERATURE, Measurements, mole_fractions
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.reading import Column, Levels

BLANK = "(blank)"
_NAMED = re.compile(r"\b(material|mof|cof|zeolite|solid|(ad)?sorbent|framework|branch|gas|adsorbate|adsorptive)\b")
_MOST_COMPARISONS = 200
_NEGLIGIBLE, _BEYOND_SCATTER = 0.02, 0.15  # in ln uptake


def levels_of(table: pd.DataFrame, column: str) -> Levels:
    """Every row's level. A name that is written once, at the top of its block, stands for the whole block."""
    levels = Levels.of(table, column)
    codes, blank = levels.codes, levels.codes < 0
    if not blank.any():
        return levels
    if not blank[0] and (~blank).sum() == len(levels.names) > 1:
        above = np.maximum.accumulate(np.where(blank, 0, np.arange(len(codes))))
        return Levels(levels.names, codes[above], levels.merged)
    return Levels([*levels.names, BLANK], np.where(blank, len(levels.names), codes), levels.merged)


def splits(column: Column, codes: Integers, found: Measurements) -> bool:
    """Whether a column's levels, given as `codes`, mark isotherms that must not be taken for one."""
    conditions, is_named = pd.DataFrame(found.points), bool(_NAMED.search(column.words))
    repeated = conditions.duplicated().sum() > conditions.assign(level=codes).duplicated().sum()
    if 2 * (np.bincount(codes)[codes] > 1).sum() <= len(codes):  # a label for each row
        return bool(repeated and is_named)
    if gaps := list(_gaps(codes, found)):
        return any(map(_is_systematic, gaps))
    return bool(repeated and not found.succeeded.any()) or is_named or "sample" in column.words.split()


def _gaps(codes: Integers, found: Measurements) -> Iterator[Floats]:
    """Along each isotherm that two levels share, how far the one's ln uptake is from the other's."""
    points, usable = found.points, np.flatnonzero(found.succeeded & (found.points[:, PRESSURE] > 0))
    isotherms = {  # measured conditions wobble
        "composition": np.unique(mole_fractions(points[usable]).round(2), axis=0, return_inverse=True)[1].ravel(),
        "temperature": np.nan_to_num(points[usable, TEMPERATURE] / 2).round(),
    }
    comparisons = 0
    for places in pd.DataFrame(isotherms).groupby(list(isotherms)).indices.values():
        rows = usable[places]
        levels, counts = np.unique(codes[rows], return_counts=True)
        commonest, *others = levels[np.argsort(-counts, kind="stable")]
        for level in others:
            if (comparisons := comparisons + 1) > _MOST_COMPARISONS:
                return
            for gas in range(found.uptakes.shape[1]):
                curves = (_curve(found[rows[codes[rows] == each]], gas) for each in (commonest, level))
                if len(gap := _gap(*curves)):
                    yield gap


def _curve(found: Measurements, gas: int) -> tuple[Floats, Floats]:
    """ln pressure, and the mean uptake at each."""
    known = found[np.isfinite(found.uptakes[:, gas])]
    pressures, at = np.unique(np.log(known.points[:, PRESSURE]), return_inverse=True)
    return pressures, np.bincount(at, known.uptakes[:, gas]) / np.bincount(at)


def _gap(reference: tuple[Floats, Floats], other: tuple[Floats, Floats]) -> Floats:
    (knots, heights), (pressures, uptakes) = reference, other
    if not len(knots):
        return np.empty(0)
    shared = (pressures >= knots[0]) & (pressures <= knots[-1]) if len(knots) > 2 else np.isin(pressures, knots)
    floor = 0.02 * heights.max() + 1e-300  # traces scatter widely, and tell little
    heights, pressures = np.log(heights + floor), pressures[shared]
    gap = np.log(uptakes[shared] + floor) - np.interp(pressures, knots, heights)
    # Between two knots the true curve may bow away from the straight line by a share of its rise.
    left, along = np.divmod(np.interp(pressures, knots, np.arange(len(knots))), 1)
    bow = 1.2 * along * (1 - along) * np.abs(np.diff(heights, append=heights[-1]))[left.astype(int)]
    return np.asarray(np.sign(gap) * np.maximum(np.abs(gap) - bow, 0))


def _is_systematic(gap: Floats) -> bool:
    """Scatter is small, and changes its sign from one pressure to the next."""
    largest = np.abs(gap).max()
    smooth = len(gap) > 3 and np.mean(gap**2) > np.mean(np.diff(gap) ** 2)
    return bool(largest > _BEYOND_SCATTER or (largest > _NEGLIGIBLE and smooth))
