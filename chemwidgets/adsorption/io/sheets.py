"""A user's table of conditions and uptakes, read into arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io import series
from chemwidgets.adsorption.io.aif import is_aif, read_aif
from chemwidgets.adsorption.io.columns import (
    Choices,
    column_for,
    find_species,
    made_in_python,
    read_roles,
    with_pressure_unit,
    with_temperature_unit,
)
from chemwidgets.adsorption.io.gases import are_different_gases
from chemwidgets.adsorption.io.grids import CONDITIONS, LIMITS, UNITS, check_size
from chemwidgets.adsorption.io.headers import (
    CONDITION_ROLES,
    ERROR,
    FRACTION,
    IDENTIFIER,
    OUR_OWN,
    PARTIAL,
    PRESSURE,
    SERIES,
    SHARE_KINDS,
    TEMPERATURE,
    UPTAKE,
    bare_name,
    check_species,
    read_heading,
)
from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT, checked_masses, needed_mass, uptake_factor
from chemwidgets.adsorption.points import Measurements, points_at
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.files import read_file
from chemwidgets.common.reading import NOT_USED, Column, Levels, Reading, RowNames
from chemwidgets.common.tables import TableSource, annotate, as_table, as_typed, numbers, typed, units_of
from chemwidgets.common.units import convert, kind_of, parse_unit

Conditions = TableSource | Mapping[str, Any]
"""A table, or a mapping from `pressure` (Pa), `composition` and `temperature` (K) to numbers or lists."""

POOLED = "They are repeats of one sample"
_LARGEST_UPTAKE = 1e30
_ROUNDING = 0.011  # by which two mole fractions may miss a sum of 1
_MOST_LEVELS_OFFERED = 30
_LONG_TABLE = 200  # rows; it is slow to list the levels of a longer column in which few cells repeat


def open_table(source: Conditions) -> pd.DataFrame:
    """A table from a DataFrame, a mapping of columns, or a file, which may be an AIF."""
    if isinstance(source, Mapping):
        try:
            source = pd.DataFrame(
                dict(zip(source, np.broadcast_arrays(*map(np.atleast_1d, source.values())), strict=True))
            )
        except ValueError as error:
            raise InputError("Give each column as one number, or as a list as long as the others.") from error
    if not isinstance(source, pd.DataFrame):
        file = read_file(source)
        source = read_aif(file) if is_aif(file) else file
    table = as_table(source)
    check_size(len(table))
    return table


def beside(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The user's columns, and then ours. One of theirs that has a name of ours is kept as 'given <name>'."""
    theirs = {f"given {name}" if name in columns else str(name): cells.array for name, cells in table.items()}
    units = {name: unit for name, unit in units_of(table).items() if name not in columns}
    return annotate(pd.DataFrame({**theirs, **columns}, table.index), units=units)


def _tidy(values: Floats) -> Floats:
    """To twelve figures, so that 0.1 + 0.2 and 0.15 + 0.15 are one level of a grid."""
    scale = 10.0 ** (11 - np.floor(np.log10(np.maximum(values, 1e-100))))
    return np.asarray(np.round(values * scale) / scale)


class Sheet:
    """`source` is the whole table, from `open_table`, and the arrays are for the `rows` of it that are in use.

    A table that comes `after` a campaign's first takes over what was said of that one's columns.
    """

    def __init__(
        self,
        source: pd.DataFrame,
        species: Sequence[str] | None,
        molar_masses: Mapping[str, float] | Sequence[float] | None,
        choices: Choices,
        pressure_unit: str | None = None,
        after: "Sheet | None" = None,
    ) -> None:
        self.source = source
        self.choices = choices = after._handed_down(self.source, choices) if after else choices
        species = None if species is None else check_species(species)
        reading = read_roles(self.source, choices, species)
        pressures = reading.columns(PRESSURE, PARTIAL)
        if pressure_unit:  # so that saved work has it
            bare = {column: pressure_unit for column in pressures if not reading.unit(column)}
            self.choices = replace(choices, units={**choices.units, **bare})
        for column in pressures:
            reading = with_pressure_unit(self.source, reading, column, choices, pressure_unit)
        self.reading = with_temperature_unit(self.source, reading, choices, after._temperatures if after else None)
        self.species: tuple[str, ...] = species or find_species(self.source, self.reading)
        self.molar_masses = checked_masses(molar_masses, self.species)
        self.rows: Integers = np.arange(len(self.source))
        self.left_out: list[str] = []
        for column, level in choices.only.items():
            self._keep(column, level)
        self.points = points_at(*self._feed(), self._condition(TEMPERATURE))

    def _handed_down(self, table: pd.DataFrame, own: Choices) -> Choices:
        ours, before, now = self.choices, units_of(self.source), units_of(table)
        namesakes = {bare_name(column): column for column in self.source.columns.tolist()}
        roles, units, only = {}, {}, {}
        for column in table.columns.tolist():
            earlier = column if column in self.source else namesakes.get(bare_name(column))
            if earlier is None or (column in CONDITIONS and made_in_python(table)):
                continue
            if earlier in ours.roles and ours.roles[earlier] not in own.roles.values():
                roles[column] = ours.roles[earlier]
            if earlier in ours.only:
                only[column] = ours.only[earlier]
            # A bare temperature is judged by its values instead.
            is_bare_temperature = self.reading.role(earlier) == TEMPERATURE and column not in now
            if earlier in ours.units and now.get(column) == before.get(earlier) and not is_bare_temperature:
                units[column] = ours.units[earlier]
        return Choices(roles | dict(own.roles), units | dict(own.units), only | dict(own.only))

    @cached_property
    def _temperatures(self) -> tuple[Floats, str] | None:
        for column in self.reading.columns(TEMPERATURE):
            return np.unique(self.points[:, CONDITIONS.index(TEMPERATURE)]), self.reading.unit(column)
        return None

    def levels(self, column: str) -> Levels:
        """Those of a column that marks materials or branches."""
        return series.levels_of(self.source, column)

    def _keep(self, column: str, level: str | None) -> None:
        if level is None:
            self.reading = self.reading.assign(column, NOT_USED, "you said that it marks repeats", stated=True)
            return
        levels = self.levels(column)
        code = levels.find(level, f"{column} called")
        kept = levels.codes[self.rows] == code
        if not kept.any():
            raise InputError(f"None of the rows in use has {level!r} in {column!r}. Choose another.")
        self.rows = self.rows[kept]
        self.reading = self.reading.with_notes(*levels.notes(column))
        if not kept.all():
            self.left_out.append(
                f"Only the rows with {levels.names[code]!r} in {column!r} are used: {(~kept).sum()} left out."
            )

    @cached_property
    def names(self) -> RowNames:
        """For positions in `source`."""
        return RowNames.of(self.source, next(iter(self.reading.columns(IDENTIFIER)), None))

    @cached_property
    def labels(self) -> list[str]:
        """The columns by which the user knows a row, which go with it into batches and predictions."""
        return [
            column
            for column, entry in self.reading.entries.items()
            if entry.role in (IDENTIFIER, SERIES)
            or (entry.role == NOT_USED and entry.why != OUR_OWN and not kind_of(entry.unit, True))
        ]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The rows in use: their conditions with the units that they were read in, and their labels as typed."""
        units = {column: self.reading.unit(column) for column in self.reading.columns(*CONDITION_ROLES)}
        columns = [column for column in self.reading.entries if column in units or column in self.labels]
        unnamed = {column: unit for column, unit in units.items() if unit != read_heading(column).unit}
        return annotate(as_typed(self.source, self.labels)[columns].take(self.rows), units=unnamed)

    def _numbers(self, column: str) -> Floats:
        values = numbers(self.source, column)[self.rows]
        self._require(~np.isinf(values), column, "a number")
        return values

    def _require(self, holds: Any, column: str, wanted: str) -> None:
        if not holds.all():
            row = int(self.rows[np.argmin(holds)])
            found = (typed(self.source, column)[row] or "empty")[:40]
            raise InputError(
                f"{column!r} must be {wanted}, but in {self.names.name(row)} it is {found}. Correct that row."
            )

    def _condition(self, role: str) -> Floats:
        """The pressure in Pa or the temperature in K, which is NaN if the table has none."""
        for column in self.reading.columns(role):
            return self._converted(column, role)
        return np.full(len(self.rows), np.nan)

    def _converted(self, column: str, quantity: str) -> Floats:
        (least, most), unit = LIMITS[quantity], UNITS[quantity]
        with np.errstate(over="ignore"):
            values = convert(self._numbers(column), self.reading.unit(column), unit)
        low, high = convert(np.array([least, most]), unit, own := self.reading.unit(column))
        vacuum = (values == 0) & (quantity == PRESSURE)
        self._require(vacuum | ((values >= least) & (values <= most)), column, f"from {low:g} to {high:g} {own}")
        return values

    def _feed(self) -> tuple[Floats, Floats]:
        """The total pressure in Pa, and the mole fractions."""
        partials = {column: self._converted(column, PRESSURE) for column in self.reading.columns(PARTIAL)}
        has_total, has_fractions = (bool(self.reading.columns(role)) for role in (PRESSURE, FRACTION))
        if not partials or (has_total and has_fractions):
            return self._condition(PRESSURE), self._fractions()
        columns = [column_for(self.reading, PARTIAL, gas, self.species) for gas in self.species]
        if not any(columns) or (not has_fractions and columns.count(None) > has_total):
            gas = self.species[columns.index(None)]
            raise InputError(f"No column is the partial pressure of {gas}. Name one 'p_{gas} (bar)'.")
        if not has_fractions:
            return self._from_partials(partials, columns, has_total=has_total)
        fractions, (place, column) = self._fractions(), next((at, name) for at, name in enumerate(columns) if name)
        self._require(fractions[:, place] > 0, column, "of a gas that is present, to give the total pressure")
        return _tidy(partials[column] / fractions[:, place]), fractions

    def _from_partials(
        self, partials: Mapping[str, Floats], columns: Sequence[str | None], *, has_total: bool
    ) -> tuple[Floats, Floats]:
        """`columns` has each species' own. One gas, or whatever dilutes a single one, may make up a stated total."""
        summed, last = np.sum(list(partials.values()), axis=0), list(partials)[-1]
        total = self._condition(PRESSURE) if has_total else _tidy(summed)
        self._require(summed <= total * (1 + _ROUNDING), last, "within the total pressure, with the other gases")
        if len(columns) == 1:
            columns = [*columns, None]
        else:
            for column in partials:
                if column not in columns:
                    self._require(partials[column] == 0, column, f"0, as the gases are {listing(self.species)}")
        if None not in columns:
            wanted = "the sum of the partial pressures (or not used, if it counts a gas that does not adsorb)"
            for column in self.reading.columns(PRESSURE):
                self._require(summed >= total * (1 - _ROUNDING), column, wanted)
        pressures = np.column_stack([partials[column] if column else 0 * total for column in columns])
        if None in columns:
            pressures[:, columns.index(None)] = (total - pressures.sum(axis=1)).clip(0)
        pressures[total == 0, 0] = 1  # a vacuum has no composition, so any will do
        return total, _tidy(pressures / pressures.sum(axis=1, keepdims=True))

    def _share(self, column: str) -> Floats:
        unit = self.reading.unit(column)
        known = parse_unit(unit, True)
        scale = known.scale if known and known.kind in SHARE_KINDS else 0.01 if "%" in unit else 1
        values = self._numbers(column) / (1 / scale)
        self._require((values >= 0) & (values <= 1), column, "a fraction from 0 to 1 (or have the unit %)")
        return values

    def _is_by_mass(self, column: str) -> bool:
        kind = kind_of(self.reading.unit(column), True)
        return kind == "mass/mass" or (read_heading(column).by_mass and kind in (None, "ratio"))

    def _fraction_columns(self) -> list[str | None]:
        """Each species' column, or None. A pure gas gets a second place, for whatever dilutes it."""
        columns = [column_for(self.reading, FRACTION, gas, self.species) for gas in self.species]
        if len(self.species) <= 2 and not any(columns):
            columns[0] = column_for(self.reading, FRACTION, self.species[0], self.species, or_nameless=True)
        spare = [column for column in self.reading.columns(FRACTION) if column not in columns]
        if len(columns) == 2 and None in columns:  # a column with an unknown name may be the other gas's
            other = self.species[columns.index(None)]
            spare = [column for column in spare if not are_different_gases(read_heading(column).gas, other)]
        if len(columns) <= 2 and sum(map(bool, columns)) == len(spare) == 1:
            return [columns[0] or spare[0], columns[-1] if columns[0] is None else spare[0]]
        return [*columns, None] if len(columns) == 1 else columns

    def _fractions(self) -> Floats:
        """A column of mole fractions for each gas. One gas may be left to make up the rest."""
        columns, all_columns = self._fraction_columns(), self.reading.columns(FRACTION)
        if len(self.species) == 1 and not all_columns:
            return np.tile([1.0, 0.0], (len(self.rows), 1))
        if columns.count(None) > 1:
            gas = self.species[columns.index(None)]
            raise InputError(f"No column is the mole fraction of {gas}. Name one '{gas}_mole_frac'.")
        for column in all_columns:
            if column not in columns:
                self._require(self._share(column) == 0, column, f"0, as the gases are {listing(self.species)}")
        given = [column for column in columns if column]
        shares = np.column_stack([self._share(column) if column else np.zeros(len(self.rows)) for column in columns])
        total, rest = shares.sum(axis=1), f"1 less {listing(map(repr, given[:-1]))}"
        if None in columns:
            self._require(total < 1 + _ROUNDING, given[-1], f"at most {rest}")
            shares[:, columns.index(None)] = (1 - total).clip(0)
        else:
            self._require(np.abs(total - 1) < _ROUNDING * max(len(given) / 2, 1), given[-1], rest)
        if len(columns) > 2:
            shares /= shares.sum(axis=1, keepdims=True).round(12)
        by_mass = [column for column in given if self._is_by_mass(column)]
        if given[0] not in by_mass:
            return shares
        if len(self.species) == 1:
            raise InputError(f"{given[0]!r} is a share by mass. Give mole fractions, or name every gas of the mixture.")
        what = f"the share by mass in {given[0]!r}"
        moles = shares / [needed_mass(gas, self.molar_masses, what, "moles") for gas in self.species]
        self.reading = self.reading.with_notes(f"{given[0]!r} is by mass, and was converted to mole fractions.")
        return np.asarray(moles / moles.sum(axis=1, keepdims=True))

    @cached_property
    def measured(self) -> list[tuple[str | None, str | None]]:
        """For each species, its column of uptakes and its column of error bars."""
        alone = len(self.species) == 1
        return [
            (
                column_for(self.reading, UPTAKE, gas, self.species, or_nameless=alone),
                column_for(self.reading, ERROR, gas, self.species, or_nameless=alone),
            )
            for gas in self.species
        ]

    @property
    def missing(self) -> list[str]:
        """The species that have no column of uptakes."""
        return [gas for gas, (uptake, _) in zip(self.species, self.measured, strict=True) if uptake is None]

    @property
    def unit(self) -> str | None:
        """The first unit of uptake that the table states."""
        return next((unit for uptake, _ in self.measured if uptake and (unit := self.reading.unit(uptake))), None)

    def measurements(self, unit: str | None = None) -> Measurements:
        """Uptakes that state a unit are converted to `unit`, and others are taken to be in it."""
        found, unit = Measurements.unknown(self.points, len(self.species)), unit or self.unit or USUAL_UNIT
        for position, (gas, (uptake, error)) in enumerate(zip(self.species, self.measured, strict=True)):
            for column, into in ((uptake, found.uptakes), (error, found.errors)):
                if uptake is None or column is None:
                    continue
                values = self._numbers(column)
                self._require(~((values < 0) | (values > _LARGEST_UPTAKE)), column, "an absolute amount, 0 or more")
                if column == error and self.reading.unit(column) == "%":
                    into[:, position] = values / 100 * found.uptakes[:, position]
                else:
                    stated = self.reading.unit(column) or self.reading.unit(uptake) or unit
                    into[:, position] = values * uptake_factor(stated, unit, gas, self.molar_masses)
        return found

    def one_series(self, unit: str | None = None) -> Measurements:
        """`measurements`, unless some column splits them into materials or branches: then it asks which to use."""
        found = self.measurements(unit)
        for column in sorted(self._may_split(), key=lambda each: each.is_numeric):
            levels = self.levels(column.name)
            codes = levels.codes[self.rows]
            names = [levels.names[code] for code in pd.unique(codes)]
            if len(names) > 1 and (self.reading.role(column.name) == SERIES or series.splits(column, codes, found)):
                answers = {name: name for name in names[:_MOST_LEVELS_OFFERED]} | {POOLED: None}
                raise NeedsChoice(
                    f"The column {column.name!r} splits the rows into {listing(map(repr, names))}, which look like "
                    "different materials or branches. A campaign learns one. Which is it?",
                    "only",
                    {words: {**self.choices.only, column.name: level} for words, level in answers.items()},
                )
        return found

    def _may_split(self) -> Iterator[Column]:
        for name in self.reading.columns(SERIES, IDENTIFIER, NOT_USED, ERROR):
            entry, column = self.reading.entries[name], Column(self.source, name)
            if name in self.choices.only or self.choices.roles.get(name) in (NOT_USED, ERROR) or entry.why == OUR_OWN:
                continue
            if entry.role == ERROR and not (column.is_whole and column.repeats):
                continue  # else it may be a code under a misleading name
            if entry.role == SERIES or len(self.source) < _LONG_TABLE or column.cells.duplicated().mean() > 0.2:
                yield column

    def explained(self, unit: str) -> Reading:
        """The reading, with the unit that bare uptakes were taken to be in and without those of other gases."""
        reading, used = self.reading, {column: uptake for uptake, error in self.measured for column in (uptake, error)}
        for column in reading.columns(UPTAKE, ERROR):
            if (uptake := used.get(column)) is None:
                reading = reading.assign(column, NOT_USED, f"it goes with no uptake of {listing(self.species)}")
            elif not reading.unit(column) and self.reading.unit(uptake):
                reading = reading.with_unit(column, self.reading.unit(uptake))
            elif not reading.unit(column):
                reading = reading.with_unit(column, unit, "no unit is given")
        return reading
