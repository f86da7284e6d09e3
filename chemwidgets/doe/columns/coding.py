"""From a column's cells to a factor, and which rows are complete."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.reading import Levels
from chemwidgets.common.units import same_unit
from chemwidgets.doe.columns.arrangement import MOST_LEVELS
from chemwidgets.doe.space.factors import Factor, Kind, level_name
from chemwidgets.doe.space.levels import find_level


def usable_rows(columns: dict[str, Floats], exclude: Collection[int]) -> tuple[Integers, dict[int, str]]:
    gaps = np.array([np.isnan(values) for values in columns.values()])
    usable = np.asarray(~gaps.any(axis=0))
    left_out = {
        int(row): f"no value for {listing(name for name, gap in zip(columns, gaps[:, row], strict=True) if gap)}"
        for row in np.flatnonzero(~usable)
    }
    for row in exclude:
        if row not in range(len(usable)):
            raise InputError(f"Cannot exclude row {row!r}: positions run from 0 to {len(usable) - 1}.")
        usable[row] = False
        left_out.setdefault(int(row), "excluded")
    if usable.sum() < 2:
        emptiest = list(columns)[gaps.sum(axis=1).argmax()]
        reason = f" Fill in column {emptiest!r}." if gaps.any() else ""
        raise InputError(f"Only {usable.sum()} of the {len(usable)} rows can be used.{reason}")
    return np.flatnonzero(usable), dict(sorted(left_out.items()))


def _constant(name: str, value: object) -> InputError:
    return InputError(f"{name!r} is {value} in every run that is used, so its effect cannot be found. Leave it out.")


def numeric_factor(
    name: str, values: Floats, given: tuple[float, float] | None, planned: Factor | None, unit: str, kind: Kind
) -> Factor:
    if planned and (planned.levels or (unit and planned.unit and not same_unit(unit, planned.unit))):
        planned = None
    extremes = float(values.min()), float(values.max())
    if extremes[0] == extremes[1]:
        raise _constant(name, f"{extremes[0]:g}")
    try:
        low, high = map(float, given if given is not None else (planned.low, planned.high) if planned else extremes)
    except (TypeError, ValueError) as error:
        raise InputError(f"The range of {name!r} must be two numbers, low and high, not {given!r}.") from error
    return Factor(name, low, high, unit, kind=kind, step=planned.step if planned and given is None else None)


def levelled_factor(
    column: pd.Series, typed: Levels, codes: Floats, given: Sequence[Any] | None, planned: Factor | None, kind: Kind
) -> tuple[Factor, Floats]:
    """A factor with the levels that the runs use, and each run's index among them."""
    name = str(column.name)
    used, positions = np.unique(codes.astype(int), return_inverse=True)
    present = [typed.names[code] for code in used]
    if len(present) == 1:
        raise _constant(name, repr(present[0]))
    if len(present) > MOST_LEVELS:
        raise InputError(f"{name!r} has {len(present)} different values, too many for levels. Leave it out.")
    usual = (
        column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else planned.levels if planned else ()
    )
    order = [level_name(level) for level in given or usual]
    found = [find_level(level, order) for level in present]
    if given and None in found:
        raise InputError(f"{name!r} has the level {present[found.index(None)]!r}, which is not among those listed.")
    if given and (unused := [level for index, level in enumerate(order) if index not in found]):
        raise InputError(f"No usable run has {name!r} at {listing(map(repr, unused))}. Leave out that level.")
    if given or (None not in found and len(set(found)) == len(found)):
        present = [order[index or 0] for index in found]
        order = [level for level in order if level in present]
    else:
        order = sorted(present, key=_natural_order)
    return Factor(name, levels=tuple(order), kind=kind), np.array([*map(order.index, present)], dtype=float)[positions]


def _natural_order(level: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", level)]
