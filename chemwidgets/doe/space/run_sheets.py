"""The plan that a run sheet carries in a column of its own, so that the filled sheet is recognised."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, NeedsChoice, require_choice
from chemwidgets.common.reading import Column
from chemwidgets.common.tables import label, split_unit, units_of
from chemwidgets.common.tables.annotations import words_of
from chemwidgets.common.units import same_unit
from chemwidgets.doe.space.factors import Factor
from chemwidgets.doe.space.levels import find_level

PLAN_COLUMN = "chemwidgets plan"
LOST_PLAN = f"The column {PLAN_COLUMN!r} is empty, so the plan's ranges and constraints are not known."
_MOST_CHOICES = 12


@dataclass(frozen=True)
class Plan:
    """What was planned: the factors with their ranges, the responses, and any constraints."""

    factors: tuple[Factor, ...]
    responses: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    total: float = 1.0
    order: str = "run"  # the columns of the run order and the block
    block: str | None = None
    whole_plots: str | None = None
    others: dict[str, str] = field(default_factory=dict, hash=False)  # the roles of further columns
    terms: str | tuple[str, ...] | None = None  # the model that was planned for
    choices: dict[str, Any] = field(default_factory=dict, hash=False)  # the other keywords of `design`

    def to_cell(self) -> str:
        from pydantic import TypeAdapter

        return TypeAdapter(Plan).dump_json(self, exclude_defaults=True).decode()

    def factors_in(self, table: pd.DataFrame) -> dict[str, Factor]:
        """The planned factors by their columns, whose names gain a unit when the sheet is written."""
        found = {_column(table, factor.name, factor.unit): factor for factor in self.factors}
        return {column: factor for column, factor in found.items() if column is not None}

    def has_every_factor(self, table: pd.DataFrame) -> bool:
        return len(self.factors_in(table)) == len(self.factors)

    def roles(self, table: pd.DataFrame) -> dict[str, Any]:
        roles = {self.order: "run order", self.block or "": "block", PLAN_COLUMN: "not used"}
        roles |= {self.whole_plots or "": "whole plot", **self.others}
        roles |= {name: "qualitative factor" if f.levels else "factor" for name, f in self.factors_in(table).items()}
        roles |= {_column(table, *split_unit(name)) or name: "response" for name in self.responses}
        return {name: role for name, role in roles.items() if name in table.columns}


def _column(table: pd.DataFrame, name: str, unit: str) -> str | None:
    return next((column for column in (name, label(name, unit)) if column in table.columns), None)


def sheet_plan(table: pd.DataFrame) -> Plan | None:
    """The plan of a run sheet, under the headings that the sheet has now.

    Parameters
    ----------
    table : DataFrame
        Any table.

    Returns
    -------
    Plan or None
        None for a table that is no run sheet.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.sheet_plan(doe.design({"a": (0, 1), "b": (0, 1)}, "full factorial").run_sheet()).terms
    'interaction'
    """
    if PLAN_COLUMN not in table.columns:
        return None
    cells = (cell for cell in table[PLAN_COLUMN].tolist() if isinstance(cell, str))
    if plan := next(filter(None, map(_read_plan, cells)), None):  # any row's copy will do
        return _follow_headings(plan, table)
    if any(isinstance(cell, str) for cell in table[PLAN_COLUMN].tolist()):
        raise InputError(f"The column {PLAN_COLUMN!r} was changed. Restore it, or clear it.")
    return None


def with_plan(table: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Every row carries the plan, so that any may be deleted."""
    return table.assign(**{PLAN_COLUMN: plan.to_cell()})


def match_plan(
    table: pd.DataFrame, renamed: Mapping[str, str | None] | None = None, *, all_factors: bool = True
) -> pd.DataFrame:
    """Settle which column holds each planned factor that a run sheet's headings and values no longer show.

    Parameters
    ----------
    table : DataFrame
        Any table. One that is no run sheet comes back as it is.
    renamed : mapping, optional
        The column of each such factor, or None if it has none. Without it, `NeedsChoice` asks.
    all_factors : bool
        If False, only factors that a constraint names are asked about.

    Returns
    -------
    DataFrame
        The table, with its plan brought up to date.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> sheet = doe.design({"a": (0, 1), "b": (0, 1)}, "full factorial").run_sheet()
    >>> sheet = doe.match_plan(sheet.rename(columns={"a": "p", "b": "q"}), {"a": "q"})
    >>> [factor.name for factor in doe.sheet_plan(sheet).factors]
    ['q', 'p']
    """
    plan, answers = sheet_plan(table), dict(renamed or {})
    for name, heading in answers.items():
        if heading is not None:
            require_choice(heading, table.columns.tolist(), "column")
        if plan and (factor := next((each for each in plan.factors if each.name == name), None)):
            plan = sheet_plan(table := with_plan(table, _with_heading(plan, factor, heading)))
    if plan is None or plan.has_every_factor(table):
        return table
    claimed = plan.roles(table)
    free = [Column(table, name) for name in table.columns if name not in claimed]
    for factor in plan.factors:
        names = [column.name for column in free if column.distinct > 1 and (factor.levels or column.is_numeric)]
        if names and not _column(table, factor.name, factor.unit) and (all_factors or _constrains(plan, factor)):
            ways = {name: name for name in names[:_MOST_CHOICES]} | {"None of them": None}
            choices = {words: answers | {factor.name: heading} for words, heading in ways.items()}
            question = f"The plan's factor {factor.label!r} is not found. Which column is it?"
            raise NeedsChoice(question, "renamed", choices)
    return table


def _constrains(plan: Plan, factor: Factor) -> bool:
    return _renamed(plan.constraints, factor.name, "") != plan.constraints


def _with_heading(plan: Plan, factor: Factor, heading: str | None) -> Plan:
    """The plan with a factor renamed, or else without it and its constraints."""
    if heading is None:
        kept = tuple(text for text in plan.constraints if _renamed((text,), factor.name, "") == (text,))
        return replace(plan, factors=tuple(other for other in plan.factors if other != factor), constraints=kept)
    terms = _renamed(plan.terms, factor.name, heading) if isinstance(plan.terms, tuple) else plan.terms
    factors = tuple(replace(other, name=heading) if other == factor else other for other in plan.factors)
    return replace(plan, factors=factors, constraints=_renamed(plan.constraints, factor.name, heading), terms=terms)


def _follow_headings(plan: Plan, table: pd.DataFrame) -> Plan:
    """Find each planned column whose heading was retyped: the only one that holds what was planned for it."""
    if plan.has_every_factor(table) and {plan.order, plan.block, plan.whole_plots} <= {*table.columns, None}:
        return _in_planned_units(plan, table)
    units, claimed = units_of(table), plan.roles(table)
    free = [Column(table, name, units.get(name, "")) for name in table.columns if name not in claimed]

    def find(name: str, unit: str, fits: Callable[[Column], bool]) -> str:
        if _column(table, name, unit):
            return name
        fitting = [column for column in free if fits(column)]
        fitting = [column for column in free if column.words == words_of(name)] or fitting
        fitting = [column for column in fitting if unit and same_unit(column.unit or "?", unit)] or fitting
        if len(fitting) != 1:
            return name
        free.remove(fitting[0])
        return fitting[0].name

    def numbers_groups(column: Column) -> bool:
        return bool(column.repeats and column.is_whole and column.values.max() == column.distinct)

    order = find(plan.order, "", lambda column: column.numbers_rows or (column.is_whole and column.rises))
    for factor in plan.factors:
        if (heading := find(factor.name, factor.unit, partial(_holds, factor))) != factor.name:
            plan = _with_heading(plan, factor, heading)
    block, plots = (name and find(name, "", numbers_groups) for name in (plan.block, plan.whole_plots))
    return _in_planned_units(replace(plan, order=order, block=block, whole_plots=plots), table)


def _holds(factor: Factor, column: Column) -> bool:
    if factor.levels:
        found = {find_level(name, factor.levels) for name in column.levels.names}
        return found == set(range(len(factor.levels)))
    ends, middle = np.array([factor.low, factor.high]), (factor.low + factor.high) / 2
    has_ends = np.isclose(column.values[:, None], ends).any(axis=0).all()
    return bool(has_ends and (np.abs(column.values - middle) <= 1.5 * np.ptp(ends)).all())


def _renamed(constraints: tuple[str, ...], old: str, new: str) -> tuple[str, ...]:
    spellings = "|".join(map(re.escape, dict.fromkeys([old, split_unit(old)[0] or old])))
    return tuple(re.sub(rf"(?<!\w)(?:{spellings})(?!\w)", lambda _: new, text) for text in constraints)


def _in_planned_units(plan: Plan, table: pd.DataFrame) -> Plan:
    """Refuse constraints on a factor that the sheet now gives in another unit, as they would bind elsewhere."""
    units = {words_of(name): (name, unit) for name, unit in units_of(table).items()} if plan.constraints else {}
    for factor in plan.factors:
        name, unit = units.get(words_of(factor.name), ("", ""))
        if unit and factor.unit and _constrains(plan, factor) and not same_unit(unit, factor.unit):
            raise InputError(
                f"The plan's constraints take {factor.name} in {factor.unit}, but {name!r} is in {unit}. "
                f"Convert it back, or clear the column {PLAN_COLUMN!r}."
            )
    return plan


@lru_cache(maxsize=16)
def _read_plan(cell: str) -> Plan | None:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Plan).validate_json(cell)
    except ValidationError:
        return None
