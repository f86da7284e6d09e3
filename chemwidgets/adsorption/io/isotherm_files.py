"""A pure gas's isotherm, from an Adsorption Information File (AIF) or a plain table."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.aif import Branch, is_aif, read_aif
from chemwidgets.adsorption.io.columns import Choices
from chemwidgets.adsorption.io.gases import are_different_gases, formula
from chemwidgets.adsorption.io.headers import PARTIAL, read_heading
from chemwidgets.adsorption.io.sheets import Sheet, open_table
from chemwidgets.adsorption.io.titles import read_title
from chemwidgets.adsorption.points import COMPOSITION, PRESSURE, TEMPERATURE, Measurements
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.files import read_file
from chemwidgets.common.tables import TableSource, annotate, label, notes_of, numbers, source_name
from chemwidgets.common.tables.layout import titles_in
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.common.units import convert

_OFFSET = 0.01  # of the largest uptake
_SAME_TEMPERATURE = 1.0  # K; a thermostat wobbles


def read_isotherm(
    source: TableSource,
    gas: str | None = None,
    *,
    branch: Literal["adsorption", "desorption"] = "adsorption",
    pressure_unit: str | None = None,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    only: Mapping[str, str | None] | None = None,
) -> pd.DataFrame:
    """Read a pure gas's isotherm, at one temperature or several.

    Parameters
    ----------
    source : path, bytes, DataFrame or mapping of columns
        An AIF file, or a table of pressure and uptake, headed as for a `Campaign`.
    gas : str, optional
        The gas that it should be. A file that names another is refused.
    branch : {"adsorption", "desorption"}
        In a plain table, rows whose pressure falls again after its peak are the desorption branch.
    pressure_unit, roles, units, only
        How to read a table, as for a `Campaign`.

    Returns
    -------
    DataFrame
        Pressure, any temperature in K, and uptake, with the file's own units in the headings.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = {"P (kPa)": [10, 50, 100], "Loading (mmol/g)": [0.5, 1.9, 2.8]}
    >>> adsorption.read_isotherm(table, "CO2").columns.tolist()
    ['Pressure (kPa)', 'CO2_uptake (mmol/g)']
    """
    require_choice(branch, ("adsorption", "desorption"), "branch")
    wanted: Branch = branch
    if not isinstance(source, pd.DataFrame | Mapping):
        file = read_file(source)
        source, wanted = (read_aif(file, branch), "adsorption") if is_aif(file) else (file, branch)
    sheet = _sheet(open_table(source), gas, Choices.of(roles=roles, units=units, only=only), pressure_unit)
    if len(below := _just_below_zero(sheet)):
        note = f"Uptakes just below zero are left out: {sheet.names.listing(below)}."
        rest = annotate(sheet.source.take(np.delete(np.arange(len(sheet.source)), below)), notes=[note])
        sheet = _sheet(rest, gas, sheet.choices, pressure_unit)
    found = sheet.one_series()
    found = found[found.succeeded]
    kept = _branch(found.points, wanted)
    if not len(kept):
        raise InputError(f"{source_name(sheet.source) or 'The table'} has no {branch} branch with uptakes.")
    notes = [*notes_of(sheet.source), *sheet.left_out]
    if len(kept) < len(found):
        notes.append(f"Only the {branch} branch is used: {len(found) - len(kept)} rows are left out.")
    pressure, temperature = found.points[kept][:, [PRESSURE, TEMPERATURE]].T
    if (title := read_title(sheet.source)) and np.isnan(temperature).all():
        temperature = np.full(len(kept), title.temperature)
        notes = [note for note in notes if len(titles_in([note])) != 1]  # the one line above is not left out
        notes.append(f"Its title gives the temperature, {title.temperature:g} K.")
    unit = sheet.reading.unit(sheet.reading.columns("pressure", PARTIAL)[0])
    as_given = [float(f"{each:.14g}") for each in convert(pressure, "Pa", unit)]  # the way through Pa leaves a last bit
    columns: dict[tuple[str, str | None], Any] = {("Pressure", unit): as_given}
    if not np.isnan(temperature).all():
        columns["Temperature", "K"] = temperature
    columns[f"{gas or _own_gas(sheet)}_uptake", sheet.unit] = found.uptakes[kept, 0]
    table = pd.DataFrame({label(*heading): values for heading, values in columns.items()})
    table = annotate(table, units={label(name, unit): unit for name, unit in columns if unit}, notes=notes)
    return with_origin(table, source_name(sheet.source), None, {})


def joined(tables: Sequence[pd.DataFrame], molar_masses: Mapping[str, float]) -> pd.DataFrame:
    """One gas's isotherms at several temperatures, from `read_isotherm`, as one table in the first's unit."""
    if len(tables) == 1:
        return tables[0]
    sheets = [Sheet(table, None, molar_masses, Choices()) for table in tables]
    if not sheets or not all(sheet.unit and np.isfinite(sheet.points).all() for sheet in sheets):
        raise InputError("To be taken together, each of a gas's isotherms must state its temperature and its units.")
    gas, unit = sheets[0].species[0], str(sheets[0].unit)
    if others := [sheet.species[0] for sheet in sheets if are_different_gases(sheet.species[0], gas)]:
        raise InputError(f"These isotherms are of different gases: {gas} and {others[0]}.")
    found = sum((sheet.measurements(unit) for sheet in sheets), Measurements.none(1))
    columns = {"Pressure (Pa)": found.points[:, PRESSURE], "Temperature (K)": found.points[:, TEMPERATURE]}
    table = pd.DataFrame(columns | {label(f"{gas}_uptake", unit): found.uptakes[:, 0]})
    return with_origin(table, listing(filter(None, map(source_name, tables))), None, {})


def _sheet(table: pd.DataFrame, gas: str | None, choices: Choices, pressure_unit: str | None) -> Sheet:
    name = source_name(table) or "The table"
    sheet = Sheet(table, None if gas is None else [gas], None, choices, pressure_unit)
    if sheet.missing:
        sheet = Sheet(table, None, None, choices, pressure_unit)
    if len(sheet.species) > 1 or (sheet.points[:, COMPOSITION] != 1).any():
        raise InputError(f"{name} is of a mixture, and a pure gas's isotherm is needed.")
    if gas is not None and are_different_gases(own := _own_gas(sheet), gas):
        raise InputError(f"{name} is an isotherm of {own}, not of {gas}.")
    return sheet


def _own_gas(sheet: Sheet) -> str:
    """The gas that the heading of the uptakes names, or else the title."""
    title, column = read_title(sheet.source), sheet.measured[0][0]
    return title.gas if title and not (column and formula(read_heading(column).gas)) else sheet.species[0]


def _just_below_zero(sheet: Sheet) -> Integers:
    """The rows where an instrument's offset outweighs a trace of uptake."""
    if sheet.missing:
        return np.empty(0, dtype=np.intp)
    uptakes = np.nan_to_num(numbers(sheet.source, str(sheet.measured[0][0])))
    return np.flatnonzero((uptakes < 0) & (uptakes > -_OFFSET * uptakes.max(initial=0)))


def by_temperature(temperatures: Floats) -> list[Integers]:
    """The positions of each isotherm's rows, from the coldest."""
    order = np.argsort(temperatures, kind="stable")
    breaks = np.flatnonzero(np.diff(temperatures[order]) > _SAME_TEMPERATURE) + 1
    return [np.sort(rows) for rows in np.split(order, breaks)]


def _branch(points: Floats, branch: Branch) -> Integers:
    kept: list[Integers] = [np.empty(0, dtype=np.intp)]
    for rows in filter(len, by_temperature(points[:, TEMPERATURE])):
        pressure = points[rows, PRESSURE]
        peak = int(np.argmax(pressure))
        steps = np.diff(pressure)
        is_loop = 1 < peak < len(rows) - 2 and (steps[:peak] >= 0).all() and (steps[peak:] <= 0).all()
        if branch == "adsorption":
            kept.append(rows[: peak + 1] if is_loop else rows)
        elif is_loop:
            kept.append(rows[peak:])
    return np.concatenate(kept)
