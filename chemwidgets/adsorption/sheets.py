"""Tables of conditions and uptakes: read into arrays, and written back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.headers import Header, Headers
from chemwidgets.adsorption.points import Floats, Measurements, mesh
from chemwidgets.adsorption.units import KELVIN_OFFSETS, PASCALS, USUAL_UNIT, uptake_factor
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.tables import TableSource, annotate, as_table

MAX_CANDIDATES = 250_000
CONDITIONS = ("pressure", "composition", "temperature")
_PRESSURES = (1e-12, 1e11)  # Pa
_TEMPERATURES = (10.0, 5000.0)  # K
_LARGEST_UPTAKE = 1e30
_USUAL_COUNTS = {"pressure": 25, "composition": 13, "temperature": 7}


def grid(pressure: Any, composition: Any = None, temperature: Any = None) -> pd.DataFrame:
    """Candidates: every combination of pressure (Pa), the first gas's mole fraction, and temperature (K).

    Each is one value, a list of values, or a tuple `(low, high)` or `(low, high, count)`, which is log-spaced for
    pressure. Leave out `composition` for a pure gas.

    >>> grid(pressure=(1e3, 1e5, 3), composition=0.15)["pressure"].round().tolist()
    [1000.0, 10000.0, 100000.0]
    """
    given = dict(zip(CONDITIONS, (pressure, composition, temperature), strict=True))
    levels = {name: _levels(name, values) for name, values in given.items() if values is not None}
    check_size(int(np.prod([float(len(values)) for values in levels.values()])))
    table = conditions_table(mesh(*(levels.get(name, [np.nan]) for name in CONDITIONS)))[list(levels)]
    read_points(table, Headers(table), ["gas"])
    return table


def _levels(name: str, values: Any) -> Floats:
    try:
        numbers = np.array(values, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if numbers.ndim > 1 or not len(numbers) or not np.isfinite(numbers).all():
        raise InputError(f"The {name} must be a number, a list of numbers, or (low, high, count).")
    if not isinstance(values, tuple) or len(values) not in (2, 3):
        return np.unique(numbers)
    low, high, count = (*numbers, _USUAL_COUNTS[name])[:3]
    if count % 1 or not 1 <= count <= MAX_CANDIDATES or low > high or (name == "pressure" and low <= 0):
        raise InputError(
            f"The {name} range {values} must be (low, high, count), with a whole count up to {MAX_CANDIDATES:,} and "
            "pressures above 0. Give single values as a list."
        )
    return np.unique((np.geomspace if name == "pressure" else np.linspace)(low, high, int(count)))


def check_size(n_rows: int) -> None:
    if n_rows > MAX_CANDIDATES:
        raise InputError(f"{n_rows:,} points are more than the limit of {MAX_CANDIDATES:,}. Use a coarser grid.")


def conditions_table(points: Floats) -> pd.DataFrame:
    return annotate(pd.DataFrame(points, columns=list(CONDITIONS)), units={"pressure": "Pa", "temperature": "K"})


def results_table(results: Measurements, species: Sequence[str], unit: str) -> pd.DataFrame:
    """Results under the names that `read_sheet` reads back."""
    conditions = dict(zip(CONDITIONS, results.points.T, strict=True))
    if np.isnan(conditions["temperature"]).all():
        del conditions["temperature"]
    measured = {
        f"{name}_{kind}": column
        for kind, values in (("uptake", results.uptakes), ("error", results.errors))
        for name, column in zip(species, values.T, strict=True)
    }
    units = {"pressure": "Pa", "temperature": "K"} | dict.fromkeys(measured, unit)
    return annotate(pd.DataFrame(conditions | measured), units=units)


def open_table(source: TableSource | Mapping[str, Any], pressure_unit: str | None = None) -> pd.DataFrame:
    """A table whose pressure has a unit. Only in a table made in Python does a bare `pressure` mean Pa."""
    if isinstance(source, Mapping):
        try:
            source = pd.DataFrame(
                dict(zip(source, np.broadcast_arrays(*map(np.atleast_1d, source.values())), strict=True))
            )
        except ValueError as error:
            raise InputError("Give each column as one number, or as a list as long as the others.") from error
    table = as_table(source)
    check_size(len(table))
    pressure = Headers(table).find("pressure")
    if pressure is None:
        raise InputError(f"No column of {listing(map(repr, table.columns))} is the pressure. Name one 'Pressure (Pa)'.")
    if pressure.unit:
        return table
    if pressure_unit is None and not (isinstance(source, pd.DataFrame) and pressure.column == "pressure"):
        raise ask_pressure_unit(pressure.column)
    return annotate(table, units={pressure.column: pressure_unit or "Pa"})


def ask_pressure_unit(column: str) -> NeedsChoice:
    message = f"The column {column!r} has no unit. Which is it? To say so in the file, write '{column} (bar)'."
    return NeedsChoice(message, "pressure_unit", {unit: unit for unit in ("Pa", "kPa", "bar")})


def _numbers(table: pd.DataFrame, header: Header) -> Floats:
    column = table[header.column]
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    _require(np.isfinite(numbers) | column.isna().to_numpy(), table, header, "a number")
    return numbers


def _require(holds: Any, table: pd.DataFrame, header: Header, wanted: str) -> None:
    if not holds.all():
        row = int(np.argmin(holds))
        cell = table[header.column].iloc[row]
        found = "empty" if pd.isna(cell) else str(cell)[:40]
        raise InputError(f"{header.column!r} must be {wanted}, but in row {row + 1} it is {found}. Correct that row.")


def read_points(table: pd.DataFrame, headers: Headers, species: Sequence[str]) -> Floats:
    """The conditions of each row. The temperature is NaN if the table has none."""
    return np.column_stack([_pressure(table, headers), _composition(table, headers, species), _kelvin(table, headers)])


def _pressure(table: pd.DataFrame, headers: Headers) -> Floats:
    header = headers.of_kind("pressure")[0]
    factor = {unit.lower(): factor for unit, factor in PASCALS.items()}.get(header.unit.lower())
    if factor is None:
        raise InputError(f"The unit {header.unit!r} of {header.column!r} is not one of {listing(PASCALS)}.")
    numbers, (least, most) = _numbers(table, header), _PRESSURES
    in_range = (numbers >= least / factor) & (numbers <= most / factor)
    _require(in_range | (numbers == 0), table, header, f"from {least:g} to {most:g} Pa")
    return numbers * factor


def _kelvin(table: pd.DataFrame, headers: Headers) -> Floats:
    header = headers.find("temperature")
    if header is None:
        return np.full(len(table), np.nan)
    offset = KELVIN_OFFSETS.get(header.unit.lower().strip("°º ") or "k")
    if offset is None:
        raise InputError(f"The unit {header.unit!r} of {header.column!r} is neither K nor °C.")
    kelvin, (least, most) = _numbers(table, header) + offset, _TEMPERATURES
    _require((kelvin >= least) & (kelvin <= most), table, header, f"from {least:g} to {most:g} K")
    return kelvin


def _composition(table: pd.DataFrame, headers: Headers, species: Sequence[str]) -> Floats:
    fractions = {}
    for header in headers.of_kind("fraction"):
        values = fractions[header] = _numbers(table, header) / (100 if "%" in header.unit else 1)
        _require((values >= 0) & (values <= 1), table, header, "a mole fraction from 0 to 1 (or have the unit %)")
    if len(fractions) > 2:
        raise InputError(f"There are {len(fractions)} columns of mole fractions, and a mixture may have two gases.")
    if len(fractions) == 2:
        (one, ones), (other, others) = fractions.items()
        _require(np.abs(ones + others - 1) < 0.011, table, other, f"1 less {one.column!r}")
    if first := headers.find("fraction", species[0]) or headers.find("fraction") or headers.find("fraction", "1"):
        return fractions[first]
    if second := headers.find("fraction", species[-1]):
        return 1 - fractions[second]
    if fractions or len(species) > 1:
        raise InputError(f"No column is the mole fraction of {species[0]}. Name one '{species[0]}_mole_frac'.")
    return np.ones(len(table))


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table as it was understood."""

    measurements: Measurements
    condition_columns: list[str]
    unit: str | None  # of the uptakes, if it was stated or asked for
    missing: list[str]  # the species that have no column of uptakes


def read_sheet(
    table: pd.DataFrame,
    species: Sequence[str],
    unit: str | None = None,
    molar_masses: Mapping[str, float] | None = None,
) -> Sheet:
    """Read a table from `open_table`. Uptakes that state a unit are converted to `unit`."""
    headers = Headers(table)
    measurements = Measurements.unknown(read_points(table, headers, species), len(species))
    missing = []
    for position, gas in enumerate(species):
        uptake, error = (
            headers.find(kind, gas) or (headers.find(kind) if len(species) == 1 else None)
            for kind in ("uptake", "error")
        )
        if uptake is None:
            missing.append(gas)
            continue
        unit = unit or uptake.unit or None
        for header, into in ((uptake, measurements.uptakes), (error, measurements.errors)):
            if header is None:
                continue
            values = _numbers(table, header)
            _require(~((values < 0) | (values > _LARGEST_UPTAKE)), table, header, "an absolute amount, 0 or more")
            if header is error and header.unit == "%":
                into[:, position] = values / 100 * measurements.uptakes[:, position]
            else:
                stated = header.unit or uptake.unit or unit or USUAL_UNIT
                into[:, position] = values * uptake_factor(stated, unit or stated, gas, molar_masses or {})
    conditions = [header.column for header in headers.all if header.kind in ("pressure", "temperature", "fraction")]
    return Sheet(measurements, conditions, unit, missing)
