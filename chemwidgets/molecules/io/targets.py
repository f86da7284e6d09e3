"""The target's cells: numbers, bounds such as '>3', or yes and no."""

import re
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.reading import fold
from chemwidgets.common.tables import annotate, numbers, row_numbers, typed, units_of
from chemwidgets.common.tables.cells import BOUND, is_gap, is_number
from chemwidgets.common.tables.origin import spell, with_origin

Classes = tuple[str, ...]
"""The user's words for no and for yes, whose values are 0 and 1. A target of measurements has none."""

SIDES = {"<": -1, "<=": -1, "≤": -1, "＜": -1, ">": 1, ">=": 1, "≥": 1, "＞": 1, "=": 0, "~": 0}
_LARGEST_VALUE = 1e100
_CELLS_TRIED, _FEWEST_CODED = 200, 10
_ANSWERS = {
    **dict.fromkeys(["no", "n", "false", "inactive", "negative", "neg", "fail", "absent", "-", "0"], 0),
    **dict.fromkeys(["yes", "y", "true", "active", "positive", "pos", "pass", "present", "+", "1"], 1),
}


def holds_words(cells: pd.Series) -> bool:
    """Whether a column is of classes rather than of measurements."""
    if cells.dtype.kind in "iuf":
        return False
    tried = [spell(cell) for cell in cells.dropna().head(_CELLS_TRIED).tolist()]
    words = sum(not (is_number(cell) or BOUND.match(cell) or (is_gap(cell) and cell != "-")) for cell in tried)
    has_measurements = len({cell for cell in tried if is_number(cell)}) > 2
    return 2 * words > len(tried) and not has_measurements


def says_yes_or_no(cells: pd.Series) -> bool:
    if not holds_words(cells):
        return False
    words = cells.dropna().astype(object).map(lambda cell: fold(spell(cell)))
    if words.nunique() == 2:
        return evident_yes(*words.unique()) is not None
    return words.map(_ANSWERS).nunique() == 2 and words.isin(_ANSWERS).mean() > 0.8


def side_of(qualifier: object) -> int | None:
    """For a cell of a column of relations, which databases write in quotes."""
    return SIDES.get(str(qualifier).strip("'\" "))


def target_cells(table: pd.DataFrame, name: str, qualifier: str | None, *, is_words: bool) -> tuple[Any, Integers]:
    """A stretch of the target, as words or as numbers; and the side of each that is a bound."""
    return (typed(table, name), np.zeros(len(table), np.int8)) if is_words else _measurements(table, name, qualifier)


def _measurements(table: pd.DataFrame, name: str, qualifier: str | None) -> tuple[Floats, Integers]:
    """The values, with NaN for a gap, and on which side of each the truth lies: 1 above, -1 below, 0 if exact."""
    sides = np.zeros(len(table), np.int8)
    if table[name].dtype.kind not in "iuf" or table[name].hasnans:
        # A reader that had no use for bounds made gaps of them, but kept what was typed.
        cells = np.where(table[name].isna(), typed(table, name), table[name].astype(object).map(spell))
        for row, cell in enumerate(cells):
            if cell and (bound := BOUND.match(cell)):
                sides[row], cells[row] = SIDES[bound[1]], bound[2]
        if sides.any():
            plain = annotate(pd.DataFrame({name: cells}), units={name: units_of(table).get(name, "")})
            values = numbers(with_origin(plain, "", row_numbers(table), {}), name)
    if not sides.any():
        values = numbers(table, name)
    if qualifier:
        sides = np.where(sides == 0, [side_of(cell) or 0 for cell in table[qualifier].tolist()], sides).astype(np.int8)
    return np.where(np.abs(values) < _LARGEST_VALUE, values, np.nan), sides


def evident_yes(first: str, second: str) -> str | None:
    """The one of two words that says yes, if their meaning tells: as in 'active', 'BBB+', or 'toxic' by 'non-toxic'."""
    for yes, no in ((first, second), (second, first)):
        word, other = fold(yes), fold(no)
        is_denied = re.fullmatch(rf"(?:no[nt]?|in|im|un)[-_]?{re.escape(word)}", other)
        is_signed = word.endswith("+") and other in (f"{word[:-1]}-", f"{word[:-1]}−")
        if is_denied or is_signed or (_ANSWERS.get(word), _ANSWERS.get(other)) == (1, 0):
            return yes
    return None


def answers(cells: pd.Series, name: str) -> tuple[Floats, Classes]:
    """Words as 0 and 1. Of two whose meaning does not tell, the rarer is 1."""
    spelt = cells.dropna().map(spell)
    folded = spelt.map(fold)
    meaning = folded.map(_ANSWERS)
    if not (meaning.nunique() == 2 and meaning.notna().mean() > 0.8):
        counts = folded[~folded.map(is_gap).astype(bool)].value_counts()
        if len(counts) != 2:
            found = listing(map(repr, spelt.unique()), 5)
            raise InputError(f"Column {name!r} must hold numbers, or two classes such as yes and no. It has {found}.")
        yes = evident_yes(*counts.index) or counts.index[1]
        meaning = folded.map({word: int(word == yes) for word in counts.index})
    classes = tuple(str(spelt[meaning == value].value_counts().index[0]) for value in (0, 1))
    return np.asarray(meaning.reindex(cells.index), float), classes


def as_written(values: Floats, sides: Integers, classes: Classes) -> Any:
    """Cells that would be read back as these values: numbers, or the likes of '>3' and 'yes'."""
    if classes:
        return np.array(classes, object)[values.astype(int)]
    if not sides.any():
        return values
    cells = [
        f"{' ><'[side]}{spell(value)}" if side else value for value, side in zip(values.tolist(), sides, strict=True)
    ]
    return np.array(cells, object)


def with_classes_found(values: Floats, sides: Integers) -> tuple[Floats, Classes]:
    """Numbers that only ever take two whole values are codes for classes, of which the higher is yes.

    Any but 0 and 1, or -1 and 1, could be chance in a few rows.
    """
    known = values[~np.isnan(values)]
    low, high = float(known.min(initial=np.inf)), float(known.max(initial=-np.inf))
    are_codes = low < high and low.is_integer() and high.is_integer() and len(known) >= _FEWEST_CODED
    if sides.any() or not (are_codes or (low, high) in ((0, 1), (-1, 1))) or not np.isin(known, (low, high)).all():
        return values, ()
    return (values - low) / (high - low), (spell(low), spell(high))
