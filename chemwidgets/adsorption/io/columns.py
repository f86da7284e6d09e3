"""The reading of an adsorption table: a role, a unit and a gas for each column, or a question."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.aif import FROM_RELATIVE
from chemwidgets.adsorption.io.gases import is_same_gas
from chemwidgets.adsorption.io.grids import LIMITS, UNITS
from chemwidgets.adsorption.io.headers import (
    CONDITION_ROLES,
    ERROR,
    FRACTION,
    HEADED,
    OUR_OWN,
    PARTIAL,
    PRESSURE,
    RELATIVE,
    SERIES,
    TEMPERATURE,
    UPTAKE,
    UPTAKE_KINDS,
    VOCABULARY,
    Heading,
    bare_name,
    check_species,
    read_heading,
)
from chemwidgets.adsorption.io.molar_masses import molar_mass
from chemwidgets.adsorption.io.partial_pressures import partial_columns, read_partial, with_one_feed
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, NeedsChoice, listing, require_choice
from chemwidgets.common.reading import NOT_USED, Column, Reading, fold, read_columns
from chemwidgets.common.tables import notes_of, numbers, source_name, units_of
from chemwidgets.common.tables.origin import spreadsheet_rows
from chemwidgets.common.units import ZERO_CELSIUS, convert, kind_of

EXAMPLE_NAMES = {space: f"Simulated example {space}" for space in ("P-X", "P-X-T", "ternary")}
_PRESSURE_UNITS = ("Pa", "kPa", "MPa", "mbar", "bar", "mmHg")
_WARMEST_USUAL_CELSIUS = 200
_NEAR = 15.0  # K


@dataclass(frozen=True)
class Choices:
    """What the user has said of a table, by column. `only` has the level whose rows to use, or None for all."""

    roles: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    only: Mapping[str, str | None] = field(default_factory=dict)

    @classmethod
    def of(cls, **given: Any) -> "Choices":
        for keyword, value in given.items():
            if not isinstance(value, Mapping | None):
                raise InputError(f"{keyword} must be a mapping by column, such as {{'name': ...}}, not {value!r}.")
        said: dict[str, Any] = {keyword: dict(value or {}) for keyword, value in given.items()}
        # A level may be named by a number.
        said["only"] = {name: level if level is None else str(level) for name, level in said["only"].items()}
        return cls(**said)

    def shared(self, table: pd.DataFrame, start: pd.DataFrame | None) -> tuple["Choices", "Choices"]:
        """For a campaign's candidates and for its first results, where one call speaks of the columns of both."""
        later = set() if start is None else set(start.columns)
        return self._about(lambda name: name in table or name not in later), self._about(later.__contains__)

    def _about(self, wanted: Callable[[str], bool]) -> "Choices":
        return Choices(*({name: said[name] for name in filter(wanted, said)} for said in vars(self).values()))

    def with_role(self, reading: Reading, column: str, role: str) -> dict[str, Any]:
        """The keywords of a `Campaign` that change if a column is given this role."""
        roles = {name: held for name, held in self.roles.items() if held != role or role not in VOCABULARY.single}
        touched = {role, reading.role(column)}
        renames_gases = UPTAKE in touched or bool(touched & {FRACTION, PARTIAL} and reading.columns(UPTAKE))
        only = {name: level for name, level in self.only.items() if name != column}
        return {"roles": roles | {column: role}, "only": only} | ({"species": None} if renames_gases else {})

    def with_unit(self, reading: Reading, column: str, unit: str) -> dict[str, Any]:
        """The same for a unit. The column keeps its role, so that a unit of the wrong kind is refused."""
        role, units = reading.role(column), {**self.units, column: unit}
        roles = {**self.roles, column: role} if role in CONDITION_ROLES else self.roles
        return {"roles": roles, "units": {name: said for name, said in units.items() if said}}

    @contextmanager
    def kept_in_answers(self) -> Iterator[None]:
        """So that the answer to a question about one table does not undo what was said of the other."""
        try:
            yield
        except NeedsChoice as doubt:
            if not (said := vars(self).get(doubt.option)):
                raise
            answers = {words: said | value for words, value in doubt.choices.items()}
            raise NeedsChoice(doubt.question, doubt.option, answers) from None


def made_in_python(table: pd.DataFrame) -> bool:
    return source_name(table) in ("", *EXAMPLE_NAMES.values()) and spreadsheet_rows(table) is None


def read_roles(table: pd.DataFrame, choices: Choices, species: Sequence[str] | None) -> Reading:
    for column in choices.only:
        require_choice(column, table.columns.tolist(), "column")
    chosen = {column: (SERIES, "you said so") for column in choices.only if column not in choices.roles}
    in_names = {column: read_heading(column).unit for column in table.columns.tolist()}
    units = {
        column: unit for said in (in_names, units_of(table), choices.units) for column, unit in said.items() if unit
    }
    partials = partial_columns(table, units, species or ())
    known = {column: (PARTIAL, HEADED) for column in partials if column not in choices.roles} | chosen
    reading = read_columns(table, VOCABULARY, choices.roles, partials | units, known=known)
    for column, entry in reading.entries.items():
        if entry.why == HEADED and len(bare_name(column)) > 1:
            reading = reading.assign(column, entry.role, HEADED, stated=True)
    if not reading.columns(PRESSURE, PARTIAL):
        raise _no_pressure(table, reading)
    reading = with_one_feed(_with_bare_gases(reading, species), species or ())
    gases = {read_heading(column).gas.casefold() for column in reading.columns(FRACTION)}
    for pressure in reading.columns(PRESSURE):
        if not reading.entries[pressure].stated and gases & set(Column(table, pressure).words.split()):
            question = f"{pressure!r} could be one gas's partial pressure. If so, head it like 'p_CO2 (bar)'."
            raise reading.ask(question, {"It is the total pressure": {pressure: PRESSURE}})
    return reading


def _heading(reading: Reading, column: str) -> Heading:
    return (read_partial if reading.role(column) == PARTIAL else read_heading)(column)


def _unassigned(reading: Reading) -> list[str]:
    return [name for name in reading.columns(NOT_USED) if not reading.entries[name].stated]


def _spare(table: pd.DataFrame, reading: Reading) -> list[Column]:
    """The columns of numbers that have no use yet."""
    return [column for name in _unassigned(reading) if (column := Column(table, name, reading.unit(name))).is_numeric]


def _no_pressure(table: pd.DataFrame, reading: Reading) -> InputError:
    spare = _spare(table, reading)
    for column in spare:
        if reading.entries[column.name].why == RELATIVE:
            return InputError(
                f"{column.name!r} is a relative pressure. Multiply it by the saturation pressure, and head it like "
                "'Pressure (bar)'."
            )
    if names := [column.name for column in spare if column.kind in (None, PRESSURE)]:
        return reading.ask("Which column is the pressure of the whole gas?", {name: {name: PRESSURE} for name in names})
    return InputError(f"No column of {listing(map(repr, table.columns))} is the pressure. Name one 'Pressure (Pa)'.")


def _with_bare_gases(reading: Reading, species: Sequence[str] | None) -> Reading:
    """Give a role to the columns that are headed only by a gas or by a unit of uptake."""
    free = [name for name in _unassigned(reading) if reading.entries[name].why != OUR_OWN]
    kinds = {name: kind_of(reading.unit(name), True) for name in free}
    if not any(read_heading(name).role == UPTAKE for name in reading.columns(UPTAKE)):
        by_unit = [name for name in free if kinds[name] in UPTAKE_KINDS]
        surest = [name for name in by_unit if "%" not in reading.unit(name)]  # wt% may be of the feed
        for name in surest if surest or reading.columns(UPTAKE) else by_unit:
            reading = reading.assign(name, UPTAKE, "its unit is one of uptake")
    named = [_heading(reading, column).gas for column in reading.columns(FRACTION, PARTIAL, ERROR, UPTAKE)]
    gases, measured = [gas for gas in (*(species or ()), *named) if gas], reading.columns(UPTAKE)
    for name in [name for name in free if name not in measured]:
        heading, kind = read_heading(name), kinds[name]
        is_gas = any(map(heading.means, gases))
        has_uptake = any(read_heading(other).names(heading.gas) for other in measured)
        is_share = kind in ("amount/amount", "volume/volume") or (has_uptake and "%" in reading.unit(name))
        if is_share and (is_gas or not heading.gas or molar_mass(heading.gas, {})):
            reading = reading.assign(name, FRACTION, "its unit is a share of a gas")
        elif is_gas and (kind in (None, "ratio", *UPTAKE_KINDS) or not has_uptake) and kind != PRESSURE:
            reading = reading.assign(name, UPTAKE, "it is named after a gas")
    return reading


def find_species(table: pd.DataFrame, reading: Reading) -> tuple[str, ...]:
    """The gases that have uptakes, or failing that those that are in the feed or have error bars."""
    feed, uptakes = reading.columns(FRACTION, PARTIAL), reading.columns(UPTAKE)
    named = {
        fold(gas): gas for column in reading.columns(FRACTION, PARTIAL, ERROR) if (gas := _heading(reading, column).gas)
    }
    measured = {
        fold(gas): gas for column in uptakes if (gas := read_heading(column).gas or next(iter(named.values()), "gas"))
    }
    spare = _spare(table, reading)
    if len(measured) > 1 and not feed:
        first = next(iter(measured.values()))
        shares = [each.name for each in spare if each.count and each.values.min() >= 0 and each.values.max() <= 1]
        raise reading.ask(
            f"{listing(map(repr, uptakes))} look like uptakes, but no column is named as the mole fraction of {first}.",
            {f"{name} is that fraction": {name: FRACTION} for name in shares if len(measured) == 2}
            | {f"Use only {name}": _keeping(name, uptakes, UPTAKE) for name in uptakes},
        )
    if len(measured) == 2 and len(feed) > 2:  # a third gas, whose uptake is yet to come
        measured |= {key: gas for key, gas in named.items() if not any(is_same_gas(gas, each) for each in measured)}
    if measured or named:
        return check_species(list((measured or named).values()))
    advice = f"No gas is named by the columns {listing(map(repr, table.columns))}."
    if spare:
        raise reading.ask(f"{advice} Which is the uptake?", {each.name: {each.name: UPTAKE} for each in spare})
    raise InputError(f"{advice} Name them like CO2_mole_frac and CO2_uptake.")


def _keeping(name: str, rivals: Sequence[str], role: str) -> dict[str, str]:
    return dict.fromkeys(rivals, NOT_USED) | {name: role}


def column_for(
    reading: Reading, role: str, gas: str, species: Sequence[str], *, or_nameless: bool = False
) -> str | None:
    """The one column that has this role for a gas, among a campaign's species."""
    columns = reading.columns(role)
    headings = {column: _heading(reading, column) for column in columns}
    found = [column for column, heading in headings.items() if heading.names(gas)]
    if not found:
        found = [name for name, each in headings.items() if each.means(gas) and not any(map(each.names, species))]
    if or_nameless and not found:
        found = [column for column in columns if _is_nameless(reading, column)]
    if len(found) > 1:
        question = f"The columns {listing(map(repr, found))} all seem to hold the {gas} {role}. Which is to be used?"
        raise reading.ask(question, {column: _keeping(column, found, role) for column in found})
    return found[0] if found else None


def _is_nameless(reading: Reading, column: str) -> bool:
    """Whether a column names no gas. One whose role did not come from its words names a gas only by a formula."""
    heading = read_heading(column)
    return heading.gas in ("", "1") or (heading.role != reading.role(column) and not molar_mass(heading.gas, {}))


def with_pressure_unit(
    table: pd.DataFrame, reading: Reading, column: str, choices: Choices, pressure_unit: str | None
) -> Reading:
    """Only in a table made in Python does a bare `pressure` mean Pa."""
    unit = reading.unit(column) or pressure_unit
    if not unit and column == PRESSURE and made_in_python(table):
        return reading.with_unit(column, UNITS[PRESSURE], "that is the unit of a table made in Python")
    if not unit:
        question = f"The column {column!r} has no unit. Which is it? To say so in the file, write '{column} (bar)'."
        if FROM_RELATIVE in notes_of(table):
            question = "The file has relative pressures, and gives its saturation pressure with no unit. Which is it?"
        raise NeedsChoice(question, "pressure_unit", {unit: unit for unit in _PRESSURE_UNITS})
    if unit in ("mpa", "MPA"):
        raise _ask_unit(f"Is the {unit!r} of {column!r} MPa or mPa?", column, ["MPa", "mPa"], choices)
    if kind_of(unit, True) != PRESSURE:
        raise InputError(
            f"The unit {unit!r} of {column!r} is not one of absolute pressure, such as {listing(_PRESSURE_UNITS)}."
        )
    return reading.with_unit(column, unit)


def with_temperature_unit(
    table: pd.DataFrame, reading: Reading, choices: Choices, campaign: tuple[Floats, str] | None
) -> Reading:
    """`campaign` has the candidates' temperatures in K, and the unit that they were given in."""
    for column in reading.columns(TEMPERATURE):
        if unit := reading.unit(column):
            if kind_of(unit, True) != TEMPERATURE:
                raise InputError(f"The unit {unit!r} of {column!r} is neither K nor °C.")
            return reading
        values = numbers(table, column)
        values = np.unique(values[np.isfinite(values)])
        usual = campaign[1] if campaign else "K"
        for unit in (usual, "K"):
            if campaign and _is_near(convert(values, unit, "K"), campaign[0]):
                return reading.with_unit(column, unit, "that matches the candidates")
        documented = column == TEMPERATURE and made_in_python(table)
        if not len(values) or (convert(0.0, usual, "K") == 0 and _looks_like_kelvin(values, documented)):
            return reading.with_unit(column, "K", "its values are usual in K, and not in °C")
        span = " to ".join(dict.fromkeys(f"{value:g}" for value in values[[0, -1]]))
        units = ["°C", "K"] if values[0] >= LIMITS[TEMPERATURE][0] else ["°C"]
        question = f"The column {column!r} ({span}) has no unit. Is it in {' or '.join(units)}?"
        raise _ask_unit(question, column, units, choices)
    return reading


def _is_near(kelvin: Floats, levels: Floats) -> bool:
    return bool(((kelvin >= levels[0] - _NEAR) & (kelvin <= levels[-1] + _NEAR)).all())


def _looks_like_kelvin(values: Floats, documented: bool) -> bool:
    """298 and 423 are round in °C, and 280 to 320 is about room temperature. 200, 250 and 300 could be either."""
    if values[0] < _WARMEST_USUAL_CELSIUS:
        return False
    round_in_celsius = (np.round(values - ZERO_CELSIUS) % 5 == 0).all()
    near_room = ((values >= 270) & (values <= 330)).any() and (len(values) == 1 or (values % 50).any())
    return bool(documented or round_in_celsius or near_room)


def _ask_unit(question: str, column: str, units: Sequence[str], choices: Choices) -> NeedsChoice:
    return NeedsChoice(question, "units", {unit: {**choices.units, column: unit} for unit in units})
