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
