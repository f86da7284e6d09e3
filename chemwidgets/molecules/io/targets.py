"""The target's cells: numbers, bounds such as '>3', or yes and no."""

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
_CELLS_TRIED = 200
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
    answers = cells.dropna().map(lambda cell: _ANSWERS.get(fold(spell(cell))))
    return answers.nunique() == 2 and answers.notna().mean() > 0.8


def side_of(qualifier: object) -> int | None:
    """For a cell of a column of relations, which databases write in quotes."""
    return SIDES.get(str(qualifier).strip("'\" "))


def measurements(table: pd.DataFrame, name: str, qualifier: str | None) -> tuple[Floats, Integers]:
    """The values, with NaN for a gap, and on which side of each the truth lies: 1 above, -1 below, 0 if exact."""
    sides = np.zeros(len(table), np.int8)
    if table[name].dtype.kind not in "iuf" or table[name].hasnans:
        cells = typed(table, name)
        for row, cell in enumerate(cells):
            if cell and (bound := BOUND.match(cell)):
                sides[row], cells[row] = SIDES[bound[1]], bound[2]
        if sides.any():
            plain = annotate(pd.DataFrame({name: cells}), units={name: units_of(table).get(name, "")})
            if table[name].dtype.kind in "iuf":  # its numbers are read already, by the table's decimal mark
                plain[name] = np.where(table[name].isna(), cells, table[name].map(spell))
            values = numbers(with_origin(plain, "", row_numbers(table), {}), name)
    if not sides.any():
        values = numbers(table, name)
    if qualifier:
        sides = np.where(sides == 0, [side_of(cell) or 0 for cell in table[qualifier].tolist()], sides).astype(np.int8)
    return np.where(np.abs(values) < _LARGEST_VALUE, values, np.nan), sides


def answers(cells: pd.Series, name: str) -> tuple[Floats, Classes]:
    """Words as 0 and 1. Of two that are not known for yes and no, the rarer is 1."""
    spelt = cells.dropna().map(spell)
    folded = spelt.map(fold)
    meaning = folded.map(_ANSWERS)
    if not (meaning.nunique() == 2 and meaning.notna().mean() > 0.8):
        counts = folded[~folded.map(is_gap).astype(bool)].value_counts()
        if len(counts) != 2:
            found = listing(map(repr, spelt.unique()), 5)
            raise InputError(f"Column {name!r} must hold numbers, or two classes such as yes and no. It has {found}.")
        meaning = folded.map({counts.index[0]: 0, counts.index[1]: 1})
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
    """Numbers that are only ever 0 and 1, or -1 and 1, are no and yes."""
    known = values[~np.isnan(values)]
    low = known.min(initial=1)
    if sides.any() or low not in (0, -1) or known.max() != 1 or not np.isin(known, (low, 1)).all():
        return values, ()
    return np.where(values < 0, 0.0, values), (spell(float(low)), "1")
