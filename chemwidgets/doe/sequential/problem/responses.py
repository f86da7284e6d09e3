"""A response: what is wanted of it, what its cells say, and the scale on which it is modelled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, cast, get_args

import numpy as np
import pandas as pd

from chemwidgets.common.acquisition import Aim, merit
from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError, NeedsChoice, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.reading import RowNames
from chemwidgets.common.tables import annotate, as_table, label, read_quantity, split_unit, typed, units_of
from chemwidgets.common.tables.cells import OUTCOME_WORDS, is_gap, is_number
from chemwidgets.doe.columns.roles import guess_bounds
from chemwidgets.doe.optimum.goals import Goal

Bounds = tuple[float | None, float | None]
Meaning = Literal["failed", "zero", "pending"]

_ANSWERS = {"The run failed": "failed", "None was found": "zero", "No result yet": "pending"}
_MAGNITUDE = (
    r"\b(?:[eil][cd] ?50|mic|k[id]|costs?|price|time|size|diameter|viscosity|resist(?:ance|ivity)|roughness|pdi|pmi"
    r"|concentration|impurit(?:y|ies)|waste)\b"
)
_SIGNED = r"\b(?:log\w*|ln|change|difference|delta|shift|error)\b|[δ∆]"
_SHARE = r"\b(?:yield|conversion|selectivity|purity|ee)\b"
_NEAR_ZERO, _DECADES = 0.25, 100  # a share of the greatest result; the greatest over the least
_FEWEST_FOR_A_PILE = 5
_IMPOSSIBLE_SHARE = 200  # %; a wet solid may weigh in at 120
_OVERSHOOT = 0.1  # of the span of the bounds: how far the error of an assay may take a result past them


@dataclass(frozen=True, eq=False)
class Response:
    """`values` has one for each run, in `unit`, with NaN where there is none yet. A bound may be infinite."""

    name: str
    unit: str
    goal: Goal
    values: Floats
    has_words: bool  # whether any cell says such as 'failed' or '<5'
    low: float = -np.inf
    high: float = np.inf

    @property
    def label(self) -> str:
        return label(self.name, self.unit)

    @property
    def short_name(self) -> str:
        return split_unit(self.name)[0] or self.name

    @property
    def aim(self) -> Aim:
        return float(self.goal.target or 0) if self.goal.goal == "target" else self.goal.goal

    @property
    def ideal(self) -> float:
        """The target, or the bound that is aimed at."""
        if isinstance(aim := self.aim, str):
            return self.high if aim == "max" else self.low
        return aim

    @property
    def wish(self) -> str:
        """Such as 'the highest yield'."""
        if isinstance(aim := self.aim, str):
            return f"the {'highest' if aim == 'max' else 'lowest'} {self.short_name}"
        return f"{self.short_name} at {self.quantity(aim)}"

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite([self.low, self.high]).any())

    @property
    def measured(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def is_logarithmic(self) -> bool:
        """Whether it is minimised over decades, as an IC50 is, so that only ratios tell the best results apart."""
        least, most = self.measured.min(initial=np.inf), self.measured.max(initial=0)
        return bool((self.aim, self.low, self.high) == ("min", 0, np.inf) and 0 < _DECADES * least <= most)

    def quantity(self, value: float) -> str:
        return f"{figures(value, 4)}{' ' * (self.unit not in ('', '%'))}{self.unit}"

    def modelled(self, values: Any) -> Floats:
        """Between two bounds the arcsine of the root, and beside one the root, which spread out what piles up there."""
        values = np.clip(values, self.low, self.high)
        if self.is_logarithmic:
            return np.asarray(np.log(values))
        match bool(np.isfinite(self.low)), bool(np.isfinite(self.high)):
            case True, True:
                return np.asarray(np.arcsin(np.sqrt((values - self.low) / (self.high - self.low))))
            case True, False:
                return np.asarray(np.sqrt(values - self.low))
            case False, True:
                return np.asarray(-np.sqrt(self.high - values))
        return np.asarray(values)

    def natural(self, modelled: Floats) -> Floats:
        if self.is_logarithmic:
            return np.asarray(np.exp(np.minimum(modelled, 700)))
        match bool(np.isfinite(self.low)), bool(np.isfinite(self.high)):
            case True, True:
                return np.asarray(self.low + (self.high - self.low) * np.sin(modelled.clip(0, np.pi / 2)) ** 2)
            case True, False:
                return np.asarray(self.low + np.maximum(modelled, 0) ** 2)
            case False, True:
                return np.asarray(self.high - np.minimum(modelled, 0) ** 2)
        return modelled

    @property
    def usual_scale(self) -> float:
        """How far results might differ on the modelled scale, until some do."""
        if np.isfinite(self.high - self.low):
            return np.pi / 8
        return float(np.abs(self.modelled(self.measured)).max(initial=0)) or 1.0

    def best_so_far(self, values: Floats) -> Floats:
        merits = merit(values, self.aim)
        is_record = merits == np.maximum.accumulate(merits)
        return values.take(np.maximum.accumulate(np.arange(len(values)) * is_record))

    def of_runs(self, kept: Any) -> "Response":
        return replace(self, values=self.values[kept])


def read_response(
    table: pd.DataFrame, name: str, goal: Goal, bounds: Bounds | None, words: Mapping[str, Meaning], counted: Mask
) -> tuple[Response, list[str]]:
    """A column as a response, and notes on it. A failed run is the worst result. Only `counted` rows are read."""
    values, failed, unit, notes = _read_cells(table, name, words, counted)
    rows = RowNames.of(table)
    if np.isinf(values).any():
        raise InputError(f"{name!r} is infinite in {rows.listing(np.flatnonzero(np.isinf(values)))}. Correct it.")
    low, high = _guessed_bounds(name, unit, values, goal) if bounds is None else _checked(name, bounds)
    response = Response(name, unit, goal, values, bool(notes or failed.any()), low, high)
    if bounds is None and high == 1:
        notes.append(f"{name!r} is read as a fraction of 1. If it is a percentage, add (%) to its heading.")
    slack = _OVERSHOOT * (high - low if np.isfinite(high - low) else np.abs(response.measured).max(initial=0))
    if (beyond := np.flatnonzero((values < low - slack) | (values > high + slack))).size:
        raise InputError(f"{name!r} lies far outside its bounds in {rows.listing(beyond)}. Correct it, or the bounds.")
    if (beyond := np.flatnonzero((values < low) | (values > high))).size:
        notes.append(f"{name!r} is just outside its bounds in {rows.listing(beyond)}, and is modelled at the bound.")
    if not isinstance(aim := response.aim, str) and not low <= aim <= high:
        raise InputError(f"The target for {name!r} lies outside its bounds, {figures(low)} to {figures(high)}.")
    if failed.any():
        known = [*response.measured, *([low] if aim == "max" and np.isfinite(low) else [])] or [min(max(0, low), high)]
        values[failed] = worst = known[merit(known, aim).argmin()]
        notes.append(f"Failed, and counted as {response.quantity(worst)}: {rows.listing(np.flatnonzero(failed))}.")
    return response, notes


def _read_cells(
    table: pd.DataFrame, name: str, words: Mapping[str, Meaning], counted: Mask
) -> tuple[Floats, Mask, str, list[str]]:
    """Words are read as they were typed, since the reader of tables takes them for gaps."""
    failed, unit, notes = np.zeros(len(table), dtype=bool), units_of(table).get(name, ""), list[str]()
    column = table[name]
    if column.dtype.kind in "iufb" and not column.isna().any():
        return np.where(counted, column.to_numpy(float), np.nan), failed, unit, notes
    cells = [(cell or "").strip() if counts else "" for cell, counts in zip(typed(table, name), counted, strict=True)]
    if column.dtype.kind not in "iufb":
        plain = pd.DataFrame({"value": [cell if is_number(cell) else None for cell in cells]}, dtype=object)
        plain = as_table(annotate(plain, units={"value": unit}))
        column, unit = plain["value"], unit or units_of(plain).get("value", "")
    values = np.where(counted, column.to_numpy(float, na_value=np.nan), np.nan)
    for row in np.flatnonzero(np.isnan(values)):
        if is_gap(cell := cells[row]):
            continue
        if cell[0] in "<>≤≥~≈" and is_number(cell[1:]):
            values[row] = read_quantity(cell[1:].strip(), unit)
            notes.append(f"In {name!r}, {cell!r} counts as {figures(values[row], 4)}.")
        elif (meaning := _meaning(cell, name, words)) == "zero":
            values[row] = 0
            notes.append(f"In {name!r}, {cell!r} counts as 0.")
        else:
            failed[row] = meaning == "failed"
    return values, failed, unit, notes


def _meaning(cell: str, name: str, words: Mapping[str, Meaning]) -> Meaning:
    if cell in words:
        require_choice(words[cell], get_args(Meaning), "meaning")
        return words[cell]
    for meaning in get_args(Meaning):
        if re.fullmatch(OUTCOME_WORDS[meaning], cell.casefold()):
            return cast("Meaning", meaning)
    choices = {answer: {**words, cell: meaning} for answer, meaning in _ANSWERS.items()}
    raise NeedsChoice(f"What does {cell[:40]!r} mean in the column {name!r}?", "words", choices)


def _guessed_bounds(name: str, unit: str, values: Floats, goal: Goal) -> tuple[float, float]:
    if _is_percentage(name, unit, values):
        return 0.0, 1.0 if not unit and _are_fractions(values[~np.isnan(values)]) else 100.0
    return (0.0 if _is_magnitude(name, values[~np.isnan(values)], goal) else -np.inf), np.inf


def _are_fractions(results: Floats) -> bool:
    """Whether a yield with no unit is out of 1. The first yields of a hard reaction may all be under 1%, but those are
    mostly 0, and are given to one decimal."""
    has_hundredths = np.abs(results - results.round(1)) > 1e-9
    return bool(has_hundredths.sum() > 1 and results.max() <= 1 + _OVERSHOOT and np.median(results) > 0)


def _is_magnitude(name: str, results: Floats, goal: Goal) -> bool:
    """Whether results that pile up near 0 cannot pass it. A false floor could stop a search downwards, so that needs a
    name such as 'cost', or results that crowd towards 0 over decades."""
    if len(results) < 3 or not 0 <= results.min() < _NEAR_ZERO * results.max() or re.search(_SIGNED, name.casefold()):
        return False
    if goal.goal == "max":
        return bool(len(results) >= _FEWEST_FOR_A_PILE and np.quantile(results, 0.25) < _NEAR_ZERO * results.max())
    is_crowded = _DECADES * np.sort(results)[2] <= results.max()
    return (goal.target or 0) >= 0 and bool(is_crowded or re.search(_MAGNITUDE, name.casefold().replace("_", " ")))


def _is_percentage(name: str, unit: str, values: Floats) -> bool:
    """Even if the error of an assay has taken some results past 0 or 100, or a slip has made 850 of 85.0."""
    if unit == "%" and re.search(_SHARE, name.casefold()) and 4 * (values > 100).sum() < (values <= 100).sum():
        values = np.where(values > _IMPOSSIBLE_SHARE, np.nan, values)
    near = np.where(np.abs(values - 50) <= 50 + 100 * _OVERSHOOT, values.clip(0, 100), values)
    alone = annotate(pd.DataFrame({name: np.append(near, 0)}), units={name: unit})
    is_mostly_negative = (values < 0).sum() > (values > 0).sum()  # a change or an excess, which has no floor at 0
    return guess_bounds(alone, name, []) == (0, 100) and not is_mostly_negative


def _checked(name: str, bounds: Any) -> tuple[float, float]:
    try:
        low, high = (
            default if end is None else float(end) for end, default in zip(bounds, (-np.inf, np.inf), strict=True)
        )
    except (TypeError, ValueError):
        low = high = np.nan
    if not low < high:
        raise InputError(f"The bounds of {name!r} must be a lower number and a higher one, such as 0 and 100.")
    return low, high
