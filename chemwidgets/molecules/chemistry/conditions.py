"""What a molecule was measured in or at: numbers, named levels, or other molecules such as solvents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from rdkit import Chem

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.common.reading import fold
from chemwidgets.common.structures.smiles import parse
from chemwidgets.common.tables import read_quantity
from chemwidgets.common.tables.origin import spell
from chemwidgets.common.units import convert
from chemwidgets.molecules.arrays import Hashes
from chemwidgets.molecules.chemistry.graphs import mix
from chemwidgets.molecules.chemistry.solvents import solvent_descriptors

MOST_CONDITIONS, MOST_LEVELS = 6, 500
_RANGE_MARGIN = 0.1  # of a number's range, beyond which it is unfamiliar

Kind = Literal["number", "level", "SMILES"]


def canonical(smiles: object) -> str:
    """One spelling for each structure, whatever its stereochemistry; '' if it cannot be read."""
    return "" if isinstance(parsed := parse(smiles), str) else Chem.MolToSmiles(parsed, isomericSmiles=False)


@dataclass(frozen=True)
class Condition:
    """One column, as training found it. `levels` come commonest first, and a number's `limits` are its range."""

    name: str
    kind: Kind
    unit: str = ""
    levels: tuple[str, ...] = ()
    limits: tuple[float, float] = (0.0, 0.0)
    usual: float | str = ""

    @classmethod
    def of(cls, name: str, kind: Kind, unit: str, given: Any) -> "Condition":
        cells = pd.Series(cls(name, kind, unit).cleaned(given))
        counts = cells[cells != ""].value_counts()
        if counts.empty:
            raise InputError(f"The condition {name!r} has no values. Fill it in, or do not use it.")
        if kind == "number":
            return cls(name, kind, unit, limits=(float(cells.min()), float(cells.max())), usual=float(counts.index[0]))
        if len(counts) > MOST_LEVELS:
            raise InputError(f"A condition takes up to {MOST_LEVELS} levels, and {name!r} has {len(counts):,}.")
        spellings = {fold(level) if kind == "level" else level: level for level in counts.index[::-1]}
        levels = tuple(level for level in counts.index if level in set(spellings.values()))
        return cls(name, kind, unit, levels, usual=levels[0])

    def cleaned(self, given: Any) -> Any:
        """Cells as numbers, with NaN for a gap; or as text in the spelling of `levels`, with '' for one."""
        codes, distinct = pd.factorize(np.asarray(given, object))
        if self.kind == "number":
            return np.array([*map(self._number, distinct), np.nan], float)[codes]
        if self.kind == "SMILES":
            return np.array([*map(canonical, distinct), ""], object)[codes]
        known = {fold(level): level for level in self.levels}
        texts = (spell(cell).strip() for cell in distinct)
        return np.array([*(known.get(fold(text), text) for text in texts), ""], object)[codes]

    def require_readable(self, cell: object) -> None:
        """For one value that is to stand for every molecule."""
        (cleaned,) = self.cleaned([cell])
        if cleaned == "" or pd.isna(cleaned):
            kind = {"number": "a number", "level": "a name", "SMILES": "SMILES"}[self.kind]
            raise InputError(f"{self.name} must be {kind}, as in {self.in_words(self.usual)}, and {cell!r} is not.")

    def in_own_unit(self, cells: Any, unit: str) -> Any:
        """The cells of a column whose heading gives a `unit`, which may be another."""
        return (
            convert(replace(self, unit=unit).cleaned(cells), unit, self.unit) if unit not in ("", self.unit) else cells
        )

    def _number(self, cell: object) -> float:
        try:
            return read_quantity(str(cell), self.unit)
        except InputError:
            return np.nan

    def in_words(self, cell: float | str) -> str:
        return f"{self.name} {cell if isinstance(cell, str) else figures(cell, 4)} {self.unit}".strip()

    def axes(self, cells: Any) -> list[str]:
        count = self.coordinates(cells[:1]).shape[1]
        return [self.name] if count == 1 else [f"{self.name}, descriptor {at + 1}" for at in range(count)]

    def codes(self, cells: Any) -> Integers:
        """Each cell's place among the levels, or -1."""
        return np.asarray(pd.Index(self.levels, dtype=object).get_indexer(cells))

    def coordinates(self, cells: Any) -> Floats:
        """Where each cell lies, on a scale on which the training values spread by about 1. Levels lie nowhere."""
        if self.kind == "level":
            return np.zeros((len(cells), 0), np.float32)
        if self.kind == "number":
            low, high = self.limits
            return np.asarray((cells[:, None] - (low + high) / 2) / ((high - low) / 3 or 1), np.float32)
        codes, distinct = pd.factorize(cells)
        centres, widths = self._scales
        return np.asarray((_described(distinct, len(centres)) - centres) / widths, np.float32)[codes]

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        known = _described(self.levels, -1)
        spread = known.std(axis=0)
        return known.mean(axis=0), np.where(spread > 1e-6, spread, np.inf) * np.sqrt(known.shape[1])


def _described(solvents: Any, width: int) -> Floats:
    return np.array(list(map(solvent_descriptors, solvents))).reshape(len(solvents), width)


@dataclass(frozen=True, eq=False)
class Conditions:
    """The conditions of some rows: for each of the `columns`, its cleaned `cells`. Most tables have none."""

    columns: tuple[Condition, ...] = ()
    cells: tuple[Any, ...] = ()

    @classmethod
    def of(cls, columns: Sequence[Condition], given: Mapping[str, Any]) -> "Conditions":
        return cls(tuple(columns), tuple(column.cleaned(given[column.name]) for column in columns))

    def __bool__(self) -> bool:
        return bool(self.columns)

    def _pairs(self) -> list[tuple[Condition, Any]]:
        return list(zip(self.columns, self.cells, strict=True))

    def take(self, rows: Any) -> "Conditions":
        return Conditions(self.columns, tuple(cells[rows] for cells in self.cells))

    def by_name(self) -> dict[str, Any]:
        return {column.name: cells for column, cells in self._pairs()}

    def in_words(self, row: int) -> str:
        return ", ".join(column.in_words(cells[row]) for column, cells in self._pairs())

    def problems(self, count: int) -> Any:
        """For each of the `count` rows, which condition it lacks, or ''."""
        found = np.full(count, "", object)
        for column, cells in self._pairs():
            lacking = np.isnan(cells) if column.kind == "number" else cells == ""
            found[lacking] = f"no {'value' if column.kind == 'level' else column.kind} for {column.name}"
        return found

    def unfamiliar(self, count: int) -> Mask:
        """Whether each row has a level that training had not, or a number well outside its range."""
        found = np.zeros(count, bool)
        for column, cells in self._pairs():
            low, high = column.limits
            if column.kind == "number":
                found |= np.abs(cells - (low + high) / 2) > (0.5 + _RANGE_MARGIN) * (high - low)
            else:
                found |= column.codes(cells) < 0
        return found

    def joined_to(self, structures: Hashes) -> Hashes:
        """A hash of each structure with its conditions."""
        return mix(structures, *map(pd.util.hash_array, self.cells)) if self else structures

    def matrix(self, count: int) -> Floats:
        """For models that take columns: each condition's coordinates, then a 1 under its level."""
        parts = [np.zeros((count, 0), np.float32)]
        for column, cells in self._pairs():
            parts.append(column.coordinates(cells))
            if column.levels:
                parts.append(column.codes(cells)[:, None] == np.arange(len(column.levels)))
        return np.hstack(parts, dtype=np.float32)

    @property
    def headings(self) -> list[str]:
        """Of the columns of `matrix`."""
        return [
            heading
            for column, cells in self._pairs()
            for heading in column.axes(cells) + [column.in_words(level) for level in column.levels]
        ]


NO_CONDITIONS = Conditions()
