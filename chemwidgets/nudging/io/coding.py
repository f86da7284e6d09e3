"""Reading a trial's arms, outcome and features, however they were written down."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.reading import Levels, RowNames
from chemwidgets.common.tables import numbers, units_of
from chemwidgets.common.tables.origin import spell
from chemwidgets.common.units import convert
from chemwidgets.nudging.io.columns import MOST_ARMS, MOST_DEFAULT_LEVELS, row_names
from chemwidgets.nudging.io.missing import spelt_codes

LARGEST_NUMBER = 1e100  # whose square is still a number

NO_WORDS = {"0", "no", "n", "false", "f"}
YES_WORDS = {"1", "yes", "y", "true", "t"}
_CONTROL = NO_WORDS | {"control", "controls", "ctrl", "placebo", "untreated", "baseline", "none", "holdout", "off"}
_TREATED = YES_WORDS | {"treated", "treatment", "treat", "nudge", "nudged", "intervention", "on"}
_ABSENCE = re.compile(r"(no|not|without)[ _-]\w", re.IGNORECASE)


@dataclass(frozen=True)
class Coding:
    """How a trial's cells are read, and so those of any other people. Each mapping is by column."""

    missing: Mapping[str, Collection[float]]
    categories: Collection[str]  # columns whose numbers are only labels
    units: Mapping[str, str]
    identifier: str | None
    measured: Collection[str]  # columns that are known to be no identifiers

    def rows(self, table: pd.DataFrame) -> RowNames:
        return row_names(table, self.identifier, self.measured)

    def is_numeric(self, table: pd.DataFrame, name: str) -> bool:
        return table[name].dtype.kind in "iufb" and name not in self.categories

    def numbers(self, table: pd.DataFrame, name: str) -> Floats:
        """A column in the trial's unit, with NaN for a gap or a code for one."""
        values = numbers(table, name)
        if codes := self.missing.get(name):
            values = np.where(np.isin(values, list(codes)), np.nan, values)
        if (wild := np.flatnonzero(np.abs(values) > LARGEST_NUMBER)).size:
            row = self.rows(table).name(int(wild[0]))
            raise InputError(f"Column {name!r} holds {values[wild[0]]:g} in {row}. Correct or clear it.")
        if (wanted := self.units.get(name)) and (unit := units_of(table).get(name)):
            try:
                return convert(values, unit, wanted)
            except InputError as error:
                raise InputError(f"{name!r} is in {unit} here and in {wanted} in the trial. Use one unit.") from error
        return values

    def levels(self, table: pd.DataFrame, name: str) -> Levels:
        """A column's levels, without those that are codes for a gap."""
        levels = Levels.of(table, name)
        if not (codes := self.missing.get(name)):
            return levels
        labelled = table.attrs.get("codes", {}).get(name, {})
        gaps = set(map(spell, codes))
        kept = np.array([spell(labelled.get(level, level)) not in gaps for level in levels.names], bool)
        renumbered = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)
        return Levels([levels.names[code] for code in np.flatnonzero(kept)], renumbered[levels.codes], levels.merged)


def choose_arms(levels: Levels, column: str, treated: object, control: object) -> tuple[int, int]:
    """The codes of the treated and the control arm: those named, or those that the words leave no doubt of."""
    count, kind = _count_arms(levels, column), f"arm in {column!r} called"
    nudged = None if treated is None else levels.find(treated, kind)
    base = None if control is None else levels.find(control, kind)
    if nudged is not None and nudged == base:
        raise InputError(
            f"The nudged arm and the comparison are both {levels.names[nudged]!r}. Choose two different arms."
        )
    # N and F mean no only beside a yes: beside C, they may be Nudge and Framing.
    words = _CONTROL if levels.among(_TREATED) is not None else _CONTROL - {"n", "f"}
    if base is None and (usual := levels.among(words)) != nudged:
        base = usual
    if count == 2 and nudged is None:
        nudged = _lone_treated(levels) if base is None else 1 - base
    if nudged is None:
        raise _which("treated", f"Which value of {column!r} is the nudge?", levels, but=base)
    if base is None and count > 2:
        raise _which("control", f"Which value of {column!r} is the comparison?", levels, but=nudged)
    return nudged, 1 - nudged if base is None else base


def choose_control(levels: Levels, column: str, control: object) -> int:
    """The code of the arm with which every other is compared."""
    _count_arms(levels, column)
    if control is not None:
        return levels.find(control, f"arm in {column!r} called")
    if len(levels.names) == 2 and (nudged := _lone_treated(levels)) is not None:
        return 1 - nudged
    if (usual := levels.among(_CONTROL - {"n", "f"})) is None:
        raise _which("control", f"Which value of {column!r} is the comparison?", levels)
    return usual


def _count_arms(levels: Levels, column: str) -> int:
    if not 2 <= len(levels.names) <= MOST_ARMS:
        raise InputError(
            f"{column!r} has {len(levels.names):,} different values, and a treatment needs 2 to {MOST_ARMS}. "
            "Choose the column that says which arm each person was in."
        )
    return len(levels.names)


def _lone_treated(levels: Levels) -> int | None:
    """The nudged one of two arms, if it is named so, or if the other is named as its absence, as 'no letter' is."""
    named = levels.among(_TREATED - {"1"})  # beside 2 rather than 0, a 1 could mean either
    present = [code for code, name in enumerate(levels.names) if not _ABSENCE.match(name)]
    return present[0] if named is None and len(present) == 1 else named


def _which(option: str, question: str, levels: Levels, but: int | None = None) -> NeedsChoice:
    names = [name for code, name in enumerate(levels.names) if code != but]
    return NeedsChoice(f"{question} Choose from {listing(map(repr, names))}.", option, {name: name for name in names})


def outcome_values(table: pd.DataFrame, name: str, success: object, coding: Coding) -> tuple[Floats, str]:
    """Numbers as they are, a labelled scale as its codes, and yes and no as 1 and 0; with a note on which."""
    if coding.is_numeric(table, name) and success is None:
        return coding.numbers(table, name), ""
    levels, scale = coding.levels(table, name), table.attrs.get("codes", {}).get(name)
    if success is not None:
        yes = levels.find(success, f"value in {name!r} called")
    elif 2 < len(levels.names) <= MOST_DEFAULT_LEVELS and None not in (levels.among(YES_WORDS), levels.among(NO_WORDS)):
        if codes := spelt_codes(spell((scale or {}).get(level, level)) for level in levels.names):
            question = f"Beside yes and no, {name!r} holds {listing(codes)}. Does that stand for a missing value?"
            raise NeedsChoice(question, "missing", {"Yes, missing": codes})
        raise _which("success", f"Which value of {name!r} counts as a yes? All others will count as a no.", levels)
    elif scale and len(levels.names) > 2:
        steps = listing((f"{level} is {spell(scale.get(level, level))}" for level in levels.names), 12)
        return coding.numbers(table, name), f"The labels of {name!r} count as their codes: {steps}."
    elif len(levels.names) != 2:
        raise InputError(
            f"The outcome {name!r} must hold numbers or two values such as yes and no, "
            f"but it holds {listing(repr(level[:40]) for level in levels.names[:100]) or 'nothing'}."
        )
    elif (word := levels.among(YES_WORDS)) is not None and levels.among(NO_WORDS) is not None:
        yes = word
    else:
        raise _which("success", f"Which value of {name!r} counts as a yes?", levels)
    return np.where(levels.codes < 0, np.nan, levels.codes == yes), f"In {name!r}, {levels.names[yes]!r} is a yes."
