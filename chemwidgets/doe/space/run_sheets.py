"""The plan that a run sheet carries in a cell of its own, so that the filled sheet is recognised."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.reading import Column
from chemwidgets.common.tables import label, split_unit, units_of
from chemwidgets.common.tables.annotations import words_of
from chemwidgets.common.units import same_unit
from chemwidgets.doe.space.factors import Factor
from chemwidgets.doe.space.levels import find_level

PLAN_COLUMN = "chemwidgets plan"


@dataclass(frozen=True)
class Plan:
    """What was planned: the factors with their ranges, the responses, and any constraints."""

    factors: tuple[Factor, ...]
    responses: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    total: float = 1.0
    order: str = "run"  # the columns of the run order and the block
    block: str | None = None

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
        roles |= {name: "qualitative factor" if f.levels else "factor" for name, f in self.factors_in(table).items()}
        roles |= {_column(table, *split_unit(name)) or name: "response" for name in self.responses}
        return {name: role for name, role in roles.items() if name in table.columns}


def _column(table: pd.DataFrame, name: str, unit: str) -> str | None:
    return next((column for column in (name, label(name, unit)) if column in table.columns), None)


def sheet_plan(table: pd.DataFrame) -> Plan | None:
    """The plan of a run sheet, under the headings that the sheet has now. None for any other table."""
    if PLAN_COLUMN not in table.columns:
        return None
    cell = next((cell for cell in table[PLAN_COLUMN].tolist() if isinstance(cell, str)), None)
    return None if cell is None else _follow_headings(_read_plan(cell), table)


def _follow_headings(plan: Plan, table: pd.DataFrame) -> Plan:
    """Find each planned column whose heading was retyped: the only one that holds what was planned for it."""
    if plan.has_every_factor(table) and {plan.order, plan.block or plan.order} <= set(table.columns):
        return _in_planned_units(plan, table)
    units, claimed = units_of(table), plan.roles(table)
    free = [Column(table, name, units.get(name, "")) for name in table.columns if name not in claimed]

    def find(name: str, unit: str, fits: Callable[[Column], bool]) -> str:
        if _column(table, name, unit):
            return name
        fitting = [column for column in free if fits(column)]
        fitting = [column for column in fitting if column.words == words_of(name)] or fitting
        if len(fitting) != 1:
            return name
        free.remove(fitting[0])
        return fitting[0].name

    order = find(plan.order, "", lambda column: column.numbers_rows)
    factors, constraints = [], plan.constraints
    for factor in plan.factors:
        factors.append(replace(factor, name=find(factor.name, factor.unit, partial(_holds, factor))))
        constraints = _renamed(constraints, factor.name, factors[-1].name)
    block = plan.block and find(plan.block, "", lambda c: c.repeats and c.is_whole and c.values.max() == c.distinct)
    return _in_planned_units(
        replace(plan, factors=tuple(factors), constraints=constraints, order=order, block=block), table
    )


def _holds(factor: Factor, column: Column) -> bool:
    if factor.levels:
        found = {find_level(name, factor.levels) for name in column.levels.names}
        return found == set(range(len(factor.levels)))
    ends, middle = np.array([factor.low, factor.high]), (factor.low + factor.high) / 2
    has_ends = np.isclose(column.values[:, None], ends).any(axis=0).all()
    return bool(has_ends and (np.abs(column.values - middle) <= 1.5 * np.ptp(ends)).all())


def _renamed(constraints: tuple[str, ...], old: str, new: str) -> tuple[str, ...]:
    return tuple(re.sub(rf"(?<!\w){re.escape(old)}(?!\w)", lambda _: new, text) for text in constraints)


def _in_planned_units(plan: Plan, table: pd.DataFrame) -> Plan:
    """Refuse constraints on a factor that the sheet now gives in another unit, as they would bind elsewhere."""
    units = {words_of(name): (name, unit) for name, unit in units_of(table).items()} if plan.constraints else {}
    for factor in plan.factors:
        name, unit = units.get(words_of(factor.name), ("", ""))
        constrained = _renamed(plan.constraints, factor.name, "") != plan.constraints
        if unit and factor.unit and constrained and not same_unit(unit, factor.unit):
            raise InputError(
                f"The plan's constraints take {factor.name} in {factor.unit}, but {name!r} is in {unit}. "
                f"Convert it back, or clear the cell in column {PLAN_COLUMN!r}."
            )
    return plan


@lru_cache(maxsize=16)
def _read_plan(cell: str) -> Plan:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Plan).validate_json(cell)
    except ValidationError as error:
        raise InputError(f"The cell in column {PLAN_COLUMN!r} was changed. Restore it, or clear it.") from error
