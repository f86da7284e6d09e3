"""From the blocks of one file to its runs: their numbers, their units and their names."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.reading import NOT_USED, Entry, Reading
from chemwidgets.common.tables import split_unit
from chemwidgets.common.tables.cells import proven_marks, read_column, read_number
from chemwidgets.common.units import convert
from chemwidgets.tga.io import columns, gases, splitting
from chemwidgets.tga.io.headings import (
    HEAT_RATE_UNITS,
    HEAT_RELEASE,
    QUANTITIES,
    WHOLE,
    Quantity,
    find_unit,
    quantity_of,
)
from chemwidgets.tga.io.heat_release import heat_to_come
from chemwidgets.tga.io.instrument_text import Block, Export
from chemwidgets.tga.io.labels import Labeller
from chemwidgets.tga.io.options import ROLES, Options, checked_unit
from chemwidgets.tga.measured.runs import HEAT_UNIT, MAX_RUNS, Run

_OFFERED_UNITS: dict[Quantity, dict[str, str]] = {
    "time": {"Seconds": "s", "Minutes": "min", "Hours": "h"},
    "temperature": {"°C": "°C", "Kelvin": "K"},
    "mass": {"mg": "mg", "%": "%", "A fraction": "fraction"},
}
_INSTRUMENTS = {
    "NETZSCH": r"(?m)^#(?:FORMAT|INSTRUMENT):\W*NETZSCH|^##Temp",
    "TA Q series": r"(?im)^Sig1\b",
    "TRIOS": r"(?m)^\[step\]|^proceduresegments",
    "Mettler": r"STARe|\bTs\sTr\s",
    "PerkinElmer": r"(?i)Unsubtracted",
}
_SAMPLE_MASS = re.compile(
    r"(?im)^#?sample\s(?:mass|weight|size)\s?[/(]mg\)?\W+(\d[\d.,]*)"
    r"|^(?:size|(?:sample|initial)\s(?:mass|weight|size))\W+(\d[\d.,]*)\smg"
    r"|^sample(?:id)?:\n.*,\s(\d[\d.,]*)\smg$"
)
_STATED_RATE = re.compile(r"(?<![\d.,])(\d{1,4}(?:[.,]\d{1,4})?)\s?(?:\(K/min\)|[^\s\d]{0,3}[CK](?:/min|min\^-1))")
_PROGRAMME_SUMMARY = re.compile(r"(?m)^#RANGE:.*")
# PerkinElmer's columns have no units; its header and its method state them.
_PERKINELMER_UNITS = (r"Weight:\s[\d.,]+\s(\S+)", r"Temperature:\s[-\d.,]+\s?(\S+)", r"\d\s?\S{0,3}[CK]/(min)")
_STRAY_ROWS = 10  # more numbers than metadata or a calibration would hold
_NOMINAL_BLANK = 100.0  # mg, from which an empty crucible's change is counted
_MOST_LOST = 1.1  # of the sample, since a balance drifts


class NeedsSampleMass(NeedsChoice):
    """Each sample has a mass of its own, so the question says which `run` it is about."""

    run = ""

    def __str__(self) -> str:
        return f"{self.question} In Python, pass sample_mass=, in mg: a number, or a mapping with the key {self.run!r}."


class _Curve(NamedTuple):
    """Rows of time (s), temperature (K) and mass, with `gases.oxygen_in` each. `is_loss` if mass counts the loss."""

    values: Floats
    oxygen: Floats
    label: str
    mass_unit: str
    is_loss: bool
    first_row: int

    def is_continued_by(self, after: "_Curve") -> bool:
        alike = (self.label, self.mass_unit, self.is_loss) == (after.label, after.mass_unit, after.is_loss)
        return alike and splitting.continues(self.values, after.values)


class Extractor:
    """Turns one file's blocks into runs."""

    def __init__(self, export: Export, options: Options) -> None:
        self.name, self.export, self.options = export.name, export, options
        self.instrument = next((maker for maker, sign in _INSTRUMENTS.items() if re.search(sign, export.text)), "table")
        stated = _SAMPLE_MASS.search(export.text)
        number = read_number(next(filter(None, stated.groups())).rstrip(",.").replace(",", ".")) if stated else None
        self.sample_mass = number.with_point if number else None
        rates = _STATED_RATE.findall(_PROGRAMME_SUMMARY.sub("", export.text))
        self.stated_rates = tuple(dict.fromkeys(filter(None, (float(rate.replace(",", ".")) for rate in rates))))
        self.notes: list[str] = []
        self.readings = {block: columns.read_signals(self.name, block, options) for block in export.blocks}

    def runs(self) -> list[Run]:
        tables, curves = self._tables(), list[_Curve]()
        for block in tables:
            first, *others = self._curves(block)
            if curves and curves[-1].is_continued_by(first):
                last = curves.pop()
                joined = splitting.join(last.values, first.values)
                first = last._replace(values=joined, oxygen=np.r_[last.oxygen, first.oxygen])
            curves += [first, *others]
        if len(curves) > MAX_RUNS:
            raise InputError(
                f"{self.name} splits into {len(curves)} runs, past the limit of {MAX_RUNS}. Check its time column."
            )
        reading = self._reading(tables)
        sheets = [self.export.sheet_of(curve.first_row) for curve in curves]
        defaults = sheets if len(set(sheets)) == len(curves) > 1 else [self.name] * len(curves)
        names = _numbered([curve.label or default for curve, default in zip(curves, defaults, strict=True)])
        return [self._run(curve, name, reading) for curve, name in zip(curves, names, strict=True)]

    def _tables(self) -> list[Block]:
        """The blocks that hold a mass curve."""
        if not self.readings:
            raise InputError(f"{self.name} has no rows of time, temperature and mass. Export the run as text or CSV.")
        tables = [block for block, reading in self.readings.items() if columns.is_complete(reading)]
        if not tables:
            block = max(self.readings, key=lambda each: len(each.table))
            self.readings[block] = columns.complete(self.name, block, self.readings[block], self.options)
            tables = [block]
        for block in self.readings:
            if block not in tables and not block.headings and len(rows := block.row_numbers) > _STRAY_ROWS:
                first, last = map(self.export.place, rows[[0, -1]])
                self.notes.append(f"Left out for want of headings: rows {first} to {last}.")
        # A curve may be exported twice, as mg and as %.
        units = [columns.signal_of(columns.measures(self.readings[block])[0], "mass").unit for block in tables]
        return [block for block, unit in zip(tables, units, strict=True) if unit == units[0]]

    def _reading(self, tables: list[Block]) -> Reading:
        """Of the whole file: the columns that were read, then those of its other tables."""
        entries = dict[str, Entry]()
        for block in (*tables, *(block for block in self.readings if block.headings)):
            for name, entry in self.readings[block].entries.items():
                unread = replace(entry, role=NOT_USED, why="the mass curve is in another table of the file")
                entries.setdefault(name, entry if block in tables else unread)
        return Reading(entries, ROLES)

    def _curves(self, block: Block) -> list[_Curve]:
        marks = {self.options.decimal} if self.options.decimal else proven_marks(_some_cells(block))
        mark = next(iter(marks)) if len(marks) == 1 else None
        curves, triples = [], columns.curves_of(self.readings[block])
        for names in triples:
            time, temperature = (self._values(block, *each, mark) for each in zip(names, QUANTITIES[:2], strict=False))
            is_heat = self.readings[block].role(names[2]) == HEAT_RELEASE
            mass = self._heat_rates(block, names[2], mark) if is_heat else self._values(block, names[2], "mass", mark)
            time_unit, temperature_unit, mass_unit = map(self.readings[block].unit, names)
            values = np.column_stack([convert(time, time_unit, "s"), convert(temperature, temperature_unit, "K"), mass])
            complete = self._complete_rows(block, values, is_shared=len(triples) > 1)
            # Runs are told apart by jumps in mass, which a noisy rate would feign.
            shape = values[complete] * [1, 1, 0] + [0, 0, 1] if is_heat else values[complete]
            labeller = Labeller(self.name, block, self.readings[block], shape, complete, self.options)
            runs = labeller.runs()
            if not runs:
                raise InputError(f"The column that names the runs of {self.name} is empty.")
            self.readings[block] = labeller.reading
            self.notes += labeller.reading.notes
            # A microcalorimeter's oxygen is in its combustor, and runs side by side have no one gas.
            oxygen = self._oxygen(block, values[:, 1], is_wanted=not is_heat and len(triples) == 1)
            unlabelled, is_loss = np.ones(len(complete), bool), columns.signal_of(names[2], "mass").is_loss
            for label, piece in runs:
                unlabelled[piece.rows] = False
                if (np.diff(piece.rows) < 0).any():
                    self.notes.append("The rows were sorted by time.")
                if len({block.headings.get(each[2]) for each in triples}) > 1:
                    label = ", ".join(filter(None, (label, names[2])))
                first_row = block.row_numbers[complete[piece.rows.min()]]
                curve = np.column_stack([piece.curve[:, :2], values[complete[piece.rows], 2]])
                unit = HEAT_UNIT if is_heat else mass_unit
                curves.append(_Curve(curve, oxygen[complete[piece.rows]], label, unit, is_loss, first_row))
            self._leave_out("want of a run's name", block.row_numbers[complete[unlabelled]])
        return curves

    def _oxygen(self, block: Block, temperature: Floats, *, is_wanted: bool) -> Floats:
        """Whether any column says that a row's gas oxidises. Those that tell get their role in the block's reading."""
        reading, oxygen = self.readings[block], np.full(len(temperature), np.nan)
        stated = reading.columns(gases.GAS)
        headed = [name for name in reading.columns(NOT_USED) if name not in reading.given and gases.names_gas(name)]
        for name in (stated or headed) if is_wanted else ():
            said = gases.oxygen_in(name, block.table[name], temperature, self.export.text)
            if not np.isnan(said).all():
                oxygen = np.fmax(oxygen, said)
                reading = reading if stated else reading.assign(name, gases.GAS, "it says when the gas oxidises")
            elif stated:
                raise InputError(
                    f"The column {name!r} of {self.name} does not say which gas flows. "
                    "It should hold names such as N2 and air, or be headed as a flow of air or oxygen."
                )
        self.readings[block] = reading
        return oxygen

    def _heat_rates(self, block: Block, name: str, mark: str | None) -> Floats:
        """In W/g. Only the shape of the curve counts, so one in any other unit is taken as it stands."""
        spelt = [each for each in HEAT_RATE_UNITS if each in name.split()]  # as a row of units leaves it
        unit = self.options.units.get(name) or next(iter(spelt), split_unit(name)[1])
        self.readings[block] = self.readings[block].with_unit(name, unit)
        return self._numbers(block, name, HEAT_RELEASE, mark, "")[0] * HEAT_RATE_UNITS.get(unit, 1.0)

    def _numbers(self, block: Block, name: str, holds: str, mark: str | None, unit: str) -> tuple[Floats, str]:
        """A column's numbers, and the unit that its cells state."""
        if (values := _plain_numbers(block.table[name], mark)) is not None:
            return values, ""
        texts = list(map(str, block.table[name].to_numpy(dtype=object, na_value="")))
        column = read_column(
            name, texts, mark, point_is_usual=True, unit=unit, is_measured=True, rows=block.row_numbers
        )
        if not column.is_numeric:
            raise InputError(f"The {holds} in column {name!r} of {self.name} is not plain numbers.")
        self.notes += column.notes
        return column.values.astype(float), column.unit

    def _values(self, block: Block, name: str, quantity: Quantity, mark: str | None) -> Floats:
        """A column's numbers. Its unit goes into the block's reading."""
        said = self.options.units.get(name)
        unit = checked_unit(quantity, said) if said else columns.signal_of(name, quantity).unit
        values, in_cells = self._numbers(block, name, quantity, mark, unit or "")
        reading = self.readings[block]
        if said and not (entry := reading.entries[name]).stated:
            reading = reading.assign(name, quantity, f"{entry.why}, and you gave its unit")
        self.readings[block] = (
            reading.with_unit(name, unit) if unit else self._with_unit(reading, name, quantity, in_cells)
        )
        return values

    def _with_unit(self, reading: Reading, name: str, quantity: Quantity, in_cells: str) -> Reading:
        """For a column whose heading has no unit."""
        if in_cells:
            return reading.with_unit(name, checked_unit(quantity, in_cells))
        if self.instrument == "PerkinElmer":
            spelt = [match[1] for sign in _PERKINELMER_UNITS if (match := re.search(sign, self.export.text))]
            for unit in filter(None, map(find_unit, spelt)):
                if quantity_of(unit) == quantity:
                    return reading.with_unit(name, unit, "the file's header is")
        if given := self.options.unit_of(quantity):
            return reading.with_unit(name, given)
        raise NeedsChoice(
            f"{self.name} does not state its unit of {quantity}. "
            "Which is it, here and in any other of these files that does not say?",
            f"{quantity}_unit",
            _OFFERED_UNITS[quantity],
        )

    def _complete_rows(self, block: Block, values: Floats, *, is_shared: bool) -> Integers:
        complete = np.asarray((np.abs(values) < 1e12).all(axis=1))
        blank = np.isnan(values[:, 2]) if is_shared else np.isnan(values).all(axis=1)  # beside a longer run
        self._leave_out("a missing value", block.row_numbers[~complete & ~blank])
        complete[block.summary_rows] = False
        self._leave_out("being a summary", block.row_numbers[block.summary_rows])
        if self.instrument == "TA Q series":
            complete &= values[:, 0] >= 0  # a negative time marks an event
        if empty := [each for each, column in zip(QUANTITIES, values.T, strict=True) if np.isnan(column).all()]:
            raise InputError(f"The column of {listing(empty)} in {self.name} is empty. Export the run again.")
        if complete.sum() < 2:
            raise InputError(f"{self.name} has no complete rows of time, temperature and mass. Check its columns.")
        return np.flatnonzero(complete)

    def _leave_out(self, reason: str, rows: Integers) -> None:
        if len(rows):
            self.notes.append(
                f"Left out for {reason}: row{'s' * (len(rows) > 1)} {listing(map(self.export.place, rows))}."
            )

    def _run(self, curve: _Curve, name: str, reading: Reading) -> Run:
        time, temperature, mass = curve.values.T
        unit, notes = curve.mass_unit, list(dict.fromkeys(self.notes))
        sample_mass = self.sample_mass or self.options.sample_mass_of(name)
        if unit == HEAT_UNIT:
            mass, note = heat_to_come(name, time, mass)
            notes.append(note)
        elif self.options.is_blank:
            if unit in WHOLE and not sample_mass:
                raise InputError(f"The blank {name} gives only shares of a mass. Export it in mg.")
            mass = mass - mass[0] + (WHOLE.get(unit) or convert(_NOMINAL_BLANK, "mg", unit))
        elif abs(mass[0]) < 0.1 * np.ptp(mass):  # the balance was tared with the sample on it
            change = -mass if curve.is_loss and mass.mean() > 0 else mass
            whole = WHOLE.get(unit) or self._first_mass(name, sample_mass, unit, -change.min())
            mass = whole + change
            notes.append(f"The file holds the change in mass, so it was counted from {whole:g} {unit}.")
        return Run(
            time,
            temperature,
            mass,
            name,
            mass_unit=unit,
            sample_mass=sample_mass,
            stated_rates=self.stated_rates,
            instrument=self.instrument,
            atmosphere=gases.atmosphere_of(time, curve.oxygen),
            notes=tuple(notes),
            source=self.name,
            understood=reading,
        )

    def _first_mass(self, run: str, sample_mass: float | None, unit: str, loss: float) -> float:
        """The sample's mass in the column's unit. What the user gave must be enough for what was lost."""
        loss = convert(loss, unit, "mg")
        if sample_mass and (self.sample_mass or loss < _MOST_LOST * sample_mass):
            return convert(float(sample_mass), "mg", unit)
        subject = run if run.startswith(self.name) else f"Run {run} of {self.name}"
        fault = (
            f"loses {figures(loss, 4)} mg, more than {sample_mass:g} mg"
            if sample_mass
            else "holds only the change in mass"
        )
        question = NeedsSampleMass(f"{subject} {fault}. What did the sample weigh?", "sample_mass", unit="mg")
        question.run = run
        raise question


def _plain_numbers(cells: pd.Series, mark: str | None) -> Floats | None:
    """The quick way, for a column that is numbers already or has nothing but numbers with a decimal point."""
    if cells.dtype.kind in "iuf" or (cells.dtype.kind == "O" and mark == "."):
        with suppress(ValueError, TypeError):
            return cells.to_numpy(dtype=float, na_value=np.nan)
    return None


def _some_cells(block: Block) -> Iterable[str]:
    return (
        cell for name, cells in block.sample.items() if block.table[name].dtype.kind not in "iuf" for cell in cells[::3]
    )


def _numbered(names: list[str]) -> list[str]:
    """With (1), (2) and so on after any that recur."""
    return [
        f"{name} ({names[:at].count(name) + 1})" if names.count(name) > 1 else name for at, name in enumerate(names)
    ]
