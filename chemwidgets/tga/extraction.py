"""From the blocks of one file to its runs: which columns, in which units, and where one run ends."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import numpy as np

from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.tables.numbers import proven_marks, read_column, read_number
from chemwidgets.tga.blocks import Block, Export
from chemwidgets.tga.kinetics import Floats
from chemwidgets.tga.runs import MAX_RUNS, Run
from chemwidgets.tga.signals import (
    KELVIN,
    MILLIGRAMS,
    QUANTITIES,
    SECONDS,
    WHOLE,
    Quantity,
    Signal,
    find_unit,
    quantity_of,
    read_heading,
)

OFFERED_UNITS: dict[Quantity, dict[str, str]] = {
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
_SAME_TEMPERATURE = 15.0  # K


@dataclass(frozen=True)
class Options:
    """What the user says of files that do not say it themselves."""

    units: dict[Quantity, str]
    columns: Sequence[int] | None
    sample_mass: float | None
    decimal: str | None


class Extractor:
    """Turns one file's blocks into runs."""

    def __init__(self, name: str, export: Export, options: Options) -> None:
        self.name, self.export, self.options = name, export, options
        self.instrument = next((maker for maker, sign in _INSTRUMENTS.items() if re.search(sign, export.text)), "table")
        stated = _SAMPLE_MASS.search(export.text)
        reading = read_number(next(filter(None, stated.groups())).rstrip(",.").replace(",", ".")) if stated else None
        self.sample_mass = (reading.with_point if reading else None) or options.sample_mass
        rates = _STATED_RATE.findall(_PROGRAMME_SUMMARY.sub("", export.text))
        self.stated_rates = tuple(dict.fromkeys(filter(None, (float(rate.replace(",", ".")) for rate in rates))))
        self.notes: list[str] = []

    def runs(self) -> list[Run]:
        curves = [self._curve(block, columns) for block, columns in self._tables()]
        pieces = [(piece, signal) for curve, signal in curves for piece in self._in_order(curve)]
        joined = pieces[:1]
        for piece, signal in pieces[1:]:
            if signal == joined[-1][1] and _continues(joined[-1][0], piece):
                joined[-1] = (_join(joined[-1][0], piece), signal)
            else:
                joined.append((piece, signal))
        if len(joined) > MAX_RUNS:
            raise InputError(f"Time starts again {len(joined) - 1} times in {self.name}. Check its time column.")
        runs = [self._run(*each) for each in joined]
        return runs if len(runs) == 1 else [replace(run, name=f"{run.name} ({n})") for n, run in enumerate(runs, 1)]

    def _tables(self) -> list[tuple[Block, Sequence[int]]]:
        """The blocks that hold a mass curve, each with its columns of time, temperature and mass."""
        blocks = [block for block in self.export.blocks if len(block.rows) > 1]
        if not blocks:
            raise InputError(f"{self.name} has no rows of time, temperature and mass. Export the run as text or CSV.")
        tables = [(block, columns) for block in blocks for columns in self._named_columns(block)]
        if tables:
            for block in blocks:
                if not block.headings and len(block.rows) > _STRAY_ROWS:
                    self.notes.append(f"Left out for want of headings: lines {block.lines[0]} to {block.lines[-1]}.")
            # A curve may be exported twice, as mg and as %.
            units = [self._signal(block, columns[2], "mass").unit for block, columns in tables]
            return [table for table, unit in zip(tables, units, strict=True) if unit == units[0]]
        block = max(blocks, key=lambda each: len(each.rows))
        filled = [at for at, cell in enumerate(block.rows[0]) if read_number(cell)]
        named = {signal.quantity for signal in map(read_heading, block.headings) if signal}
        if self.options.columns is not None:
            return [(block, self.options.columns)]
        if len(filled) == 3 and len(named) < 2:
            choices = {
                ", ".join(order).capitalize(): tuple(filled[order.index(quantity)] for quantity in QUANTITIES)
                for order in permutations(QUANTITIES)
            }
            raise NeedsChoice(f"{self.name} does not name its columns. Which order are they in?", "columns", choices)
        missing = listing(quantity for quantity in QUANTITIES if quantity not in named)
        raise InputError(
            f"{self.name} has no column of {missing}"
            + (f" among {listing(repr(name[:40]) for name in block.headings if name)}" if block.headings else "")
            + ". Export all three, headed as in 'Time (min)', 'Temperature (°C)' and 'Mass (mg)', or give columns=."
        )

    def _named_columns(self, block: Block) -> list[Sequence[int]]:
        ranked: dict[Quantity, list[tuple[int, int]]] = {quantity: [] for quantity in QUANTITIES}
        for at, signal in enumerate(map(read_heading, block.headings)):
            if signal:
                ranked[signal.quantity].append((signal.rank, at))
        if not all(ranked.values()):
            return []
        times, temperatures, masses = ([at for rank, at in each if rank == min(each)[0]] for each in ranked.values())
        several = len(times) > 1 or len({block.headings[at] for at in masses}) == 1
        if len(masses) == 1 or several:  # runs side by side may share their time or their temperature
            times, temperatures = (
                each if len(each) == len(masses) else each[:1] * len(masses) for each in (times, temperatures)
            )
            return list(zip(times, temperatures, masses, strict=True))
        if self.options.columns is not None:
            return [self.options.columns]
        choices = {block.headings[at]: (times[0], temperatures[0], at) for at in masses}
        raise NeedsChoice(f"Which column of {self.name} holds the sample's mass?", "columns", choices)

    def _signal(self, block: Block, column: int, quantity: Quantity) -> Signal:
        signal = read_heading(block.headings[column]) if column < len(block.headings) else None
        return signal._replace(rank=0) if signal and signal.quantity == quantity else Signal(quantity, None, 0)

    def _curve(self, block: Block, columns: Sequence[int]) -> tuple[Floats, Signal]:
        """Rows of time (s), temperature (K) and mass, and what that mass is."""
        sampled = (cell for row in block.rows[:: len(block.rows) // 50 + 1] for cell in row)
        marks = {self.options.decimal} if self.options.decimal else proven_marks(sampled)
        values, signals = [], []
        for quantity, at in zip(QUANTITIES, columns, strict=True):
            cells = [row[at].strip() if at < len(row) else "" for row in block.rows]
            mark = next(iter(marks)) if len(marks) == 1 else None
            column = read_column(quantity, cells, mark, point_is_usual=True)
            if not column.is_numeric:
                raise InputError(f"The {quantity} in column {at + 1} of {self.name} is not plain numbers.")
            signal = self._signal(block, at, quantity)
            signals.append(signal._replace(unit=signal.unit or self._unit(quantity, column.unit)))
            values.append(column.values.astype(float))
        curve = np.column_stack(values)
        complete = (np.abs(curve) < 1e12).all(axis=1)
        complete[-1] &= len(block.rows[-1]) >= len(block.rows[-2])  # a row cut short may end in half a number
        if gaps := [block.lines[row] for row in np.flatnonzero(~complete & ~np.isnan(curve).all(axis=1))]:
            self.notes.append(f"Left out for a missing value: line {listing(gaps)}.")
        if self.instrument == "TA Q series":
            complete &= curve[:, 0] >= 0  # a negative time marks an event
        if complete.sum() < 2:
            raise InputError(f"{self.name} has no complete rows of time, temperature and mass. Check its columns.")
        scale, offset = KELVIN[str(signals[1].unit)]
        return curve[complete] * [SECONDS[str(signals[0].unit)], scale, 1] + [0, offset, 0], signals[2]

    def _unit(self, quantity: Quantity, in_cells: str) -> str:
        """The unit of a column whose heading has none."""
        spelt = [in_cells]
        if self.instrument == "PerkinElmer":
            spelt += [match[1] for sign in _PERKINELMER_UNITS if (match := re.search(sign, self.export.text))]
        stated = [unit for unit in map(find_unit, spelt) if unit and quantity_of(unit) == quantity]
        if unit := next(iter(stated), self.options.units.get(quantity)):
            return unit
        raise NeedsChoice(
            f"{self.name} does not state its unit of {quantity} ({quantity}_unit). "
            "Which is it, here and in any other of these files that does not say?",
            f"{quantity}_unit",
            OFFERED_UNITS[quantity],
        )

    def _in_order(self, curve: Floats) -> list[Floats]:
        """Cut where the clock starts again. Rows that are merely out of order are sorted."""
        time = curve[:, 0]
        backwards = np.flatnonzero(np.diff(time) < 0) + 1
        restarts = backwards[time[backwards] - time.min() < 0.5 * (time[backwards - 1] - time.min())]
        if len(backwards) > len(time) / 10:
            restarts = restarts[:0]
        if len(backwards) > len(restarts):
            self.notes.append("The rows were sorted by time.")
        pieces = [curve[first:stop] for first, stop in pairwise([0, *restarts, len(curve)])]
        return [piece[np.argsort(piece[:, 0], kind="stable")] for piece in pieces]

    def _run(self, curve: Floats, signal: Signal) -> Run:
        time, temperature, mass = curve.T
        unit, notes = str(signal.unit), list(dict.fromkeys(self.notes))
        if abs(mass[0]) < 0.1 * np.ptp(mass):  # the balance was tared with the sample on it
            if unit in MILLIGRAMS and self.sample_mass is None:
                raise InputError(
                    f"{self.name} holds the change in mass, but not the sample's mass. "
                    "Export the mass in %, or give sample_mass in mg."
                )
            whole = WHOLE.get(unit) or float(self.sample_mass or 0) / MILLIGRAMS[unit]
            mass = whole - mass if signal.is_loss and mass.mean() > 0 else whole + mass
            notes.append(f"The file holds the change in mass, so it was counted from {whole:g} {unit}.")
        return Run(
            time,
            temperature,
            mass,
            self.name,
            mass_unit=unit,
            sample_mass=self.sample_mass,
            stated_rates=self.stated_rates,
            instrument=self.instrument,
            notes=tuple(notes),
        )


def _continues(before: Floats, after: Floats) -> bool:
    """Whether a piece is the next step of the same run, as opposed to a new sample."""
    jump = np.abs(after[0] - before[-1])
    same_sample = jump[2] <= 0.02 * np.abs(before[:, 2]).max() + np.ptp(before[-3:, 2])
    return bool(after[0, 0] >= before[-1, 0] or (same_sample and jump[1] < _SAME_TEMPERATURE))


def _join(before: Floats, after: Floats) -> Floats:
    restarted = after[0, 0] < before[-1, 0]
    return np.vstack([before, after + np.array([before[-1, 0] - min(after[0, 0], 0) if restarted else 0, 0, 0])])
