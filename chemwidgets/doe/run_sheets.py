"""The plan that a run sheet carries in a cell of its own, so that the filled sheet is recognised."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import label, split_unit
from chemwidgets.doe.factors import Factor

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

    def roles(self, table: pd.DataFrame) -> dict[str, Any]:
        roles = {self.order: "run order", self.block or "": "block", PLAN_COLUMN: "not used"}
        roles |= {name: "qualitative factor" if f.levels else "factor" for name, f in self.factors_in(table).items()}
        roles |= {_column(table, *split_unit(name)) or name: "response" for name in self.responses}
        return {name: role for name, role in roles.items() if name in table.columns}


def _column(table: pd.DataFrame, name: str, unit: str) -> str | None:
    return next((column for column in (name, label(name, unit)) if column in table.columns), None)


def sheet_plan(table: pd.DataFrame) -> Plan | None:
    """The plan of a run sheet, or None for any other table."""
    if PLAN_COLUMN not in table.columns:
        return None
    cell = next((cell for cell in table[PLAN_COLUMN].tolist() if isinstance(cell, str)), None)
    return None if cell is None else _read_plan(cell)


@lru_cache(maxsize=16)
def _read_plan(cell: str) -> Plan:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Plan).validate_json(cell)
    except ValidationError as error:
        raise InputError(f"The cell in column {PLAN_COLUMN!r} was changed. Restore it, or clear it.") from error
