"""From the units of the calculations to those of figures, tables and the app: °C, kJ/mol and %."""

from typing import Any

import pandas as pd

from chemwidgets.common.tables import annotate, units_of
from chemwidgets.common.units import ZERO_CELSIUS, convert

PERCENT_PER_MINUTE = 6000  # in 1/s
_LAB_UNITS = {"K": "°C", "J/mol": "kJ/mol"}
_SHARES = ("fraction", "fraction_low", "fraction_high", "dry_mass", "rmse", "held_out_rmse")


def celsius(kelvin: Any) -> Any:
    return kelvin - ZERO_CELSIUS


def in_lab_units(table: pd.DataFrame) -> pd.DataFrame:
    """A result's table, converted. Shares of the mass become percentages."""
    columns, units = {}, units_of(table)
    for name in map(str, table.columns):
        values = table[name].to_numpy()
        if name in _SHARES:
            values, units[name] = 100 * values, "%"
        elif wanted := _LAB_UNITS.get(units.get(name, "")):
            values, units[name] = convert(values, units[name], wanted), wanted
        columns[name] = values
    return annotate(pd.DataFrame(columns, table.index), units=units)


def evaluation_in_lab_units(table: pd.DataFrame, *, is_spread: bool = False) -> pd.DataFrame:
    """The same for the figures of an evaluation, all of which are shares unless they have a unit."""
    lab = {"K": (1, "K") if is_spread else (1, "°C"), "s": (1 / 60, "min"), "1/s": (PERCENT_PER_MINUTE, "%/min")}
    columns, units = {}, units_of(table)
    for name, column in table.items():
        values = column.to_numpy()
        if values.dtype.kind == "f":
            unit = units.get(str(name), "")
            scale, units[str(name)] = lab.get(unit, (1, unit) if unit else (100, "%"))
            values = celsius(values) if units[str(name)] == "°C" else scale * values
        columns[name] = values
    return annotate(pd.DataFrame(columns, table.index), units=units)
