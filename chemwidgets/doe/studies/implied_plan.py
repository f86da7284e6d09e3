"""The plan that a table implies when it is no run sheet: a start for the next design."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import label, split_unit, units_of
from chemwidgets.doe.columns.arrangement import MOST_LEVELS, RunColumn
from chemwidgets.doe.columns.clues import FACTOR_ROLES
from chemwidgets.doe.columns.mixtures import find_mixture
from chemwidgets.doe.columns.roles import Roles
from chemwidgets.doe.space.factors import Factor, number_column
from chemwidgets.doe.space.run_sheets import Plan


def implied_plan(roles: Roles) -> Plan:
    """The table's responses, and its factors over the ranges and levels that were run."""
    table, units = roles.table, units_of(roles.table)
    factors, amounts = {}, {}
    for name in roles.reading.columns(*FACTOR_ROLES):
        short, column = split_unit(name)[0] or name, RunColumn(table, name)
        with suppress(InputError):  # a column that does not vary has no range to offer
            if roles.by_column[name] == "factor" and column.holds_numbers and column.count:
                values = number_column(table, name)
                factors[name] = Factor(short, float(np.nanmin(values)), float(np.nanmax(values)), units.get(name, ""))
                amounts[name] = values
            elif 1 < len(column.levels.names) <= MOST_LEVELS:
                factors[name] = Factor(short, levels=tuple(column.levels.names))
    complete, total = np.isfinite(list(amounts.values())).all(axis=0), 1.0
    with suppress(InputError):  # a blend that does not add up is reported when it is fitted
        if len(amounts) > 1 and complete.any():
            components, total = find_mixture({name: values[complete] for name, values in amounts.items()}, None, str)
            factors |= {name: replace(factors[name], kind="component") for name in components}
    responses = tuple(label(name, units.get(name)) for name in roles.reading.columns("response"))
    return Plan(tuple(factors.values()), responses, total=total)
