"""Features as a matrix of numbers, in the same way for the trial and for new people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.reading import fold
from chemwidgets.common.tables import typed
from chemwidgets.nudging.io.coding import Coding

MOST_COLUMNS = 300
MOST_CELLS = 20_000_000
_MOST_LEVELS = 100


@dataclass(frozen=True)
class _Number:
    """A gap is filled with the median and, if the trial had gaps, flagged in a column of its own."""

    name: str
    median: float
    has_gaps: bool

    @property
    def labels(self) -> list[str]:
        return [self.name, f"{self.name} is missing"][: 1 + self.has_gaps]

    def unknown(self, table: pd.DataFrame, coding: Coding) -> Mask:
        return np.isnan(coding.numbers(table, self.name))

    def encode(self, table: pd.DataFrame, coding: Coding) -> list[Floats]:
        values = coding.numbers(table, self.name)
        gaps = np.isnan(values)
        return [np.where(gaps, self.median, values), gaps.astype(float)][: len(self.labels)]


@dataclass(frozen=True)
class _Category:
    """A 0/1 column for each level. A gap, or a level that is rare or new, has none of them."""

    name: str
    levels: list[str]

    @property
    def labels(self) -> list[str]:
        return [f"{self.name} = {level}" for level in self.levels]

    def codes(self, table: pd.DataFrame, coding: Coding) -> Integers:
        """Each row's place among the trial's levels: -1 for a gap, and -2 for another level."""
        found, places = coding.levels(table, self.name), {fold(level): at for at, level in enumerate(self.levels)}
        return np.asarray(np.array([*(places.get(fold(level), -2) for level in found.names), -1])[found.codes])

    def unknown(self, table: pd.DataFrame, coding: Coding) -> Mask:
        return self.codes(table, coding) < 0

    def encode(self, table: pd.DataFrame, coding: Coding) -> list[Floats]:
        codes = self.codes(table, coding)
        return [(codes == code).astype(float) for code in range(len(self.levels))]


class _Pair(_Category):
    """One column for a feature that has just two values: 0 for the first, 1 for the second, and a half for a gap."""

    @property
    def labels(self) -> list[str]:
        return super().labels[1:]

    def encode(self, table: pd.DataFrame, coding: Coding) -> list[Floats]:
        codes = self.codes(table, coding)
        if (codes == -2).any():
            first = int(codes.argmin())
            row = coding.rows(table).name(first)
            raise InputError(
                f"{row[0].upper()}{row[1:]} has {typed(table, self.name)[first]!r} for {self.name!r}, where the trial "
                f"has only {listing(map(repr, self.levels))}. Spell it as one of those, or leave it empty."
            )
        return [np.where(codes < 0, 0.5, codes)]


@dataclass(frozen=True)
class Encoder:
    parts: Sequence[_Number | _Category]
    coding: Coding

    @classmethod
    def of(cls, table: pd.DataFrame, features: Sequence[str], coding: Coding) -> "Encoder":
        encoder = cls([_part(table, name, coding) for name in features], coding)
        width = len(encoder.labels)
        if width > MOST_COLUMNS or width * len(table) > MOST_CELLS:
            raise InputError(
                f"The features make {width:,} columns of {len(table):,} rows, counting one for each category. "
                f"The limits are {MOST_COLUMNS} columns and {MOST_CELLS:,} cells. Choose fewer features."
            )
        return encoder

    @property
    def labels(self) -> list[str]:
        return [label for part in self.parts for label in part.labels]

    def encode(self, table: pd.DataFrame) -> Floats:
        columns = [values for part in self.parts for values in part.encode(table, self.coding)]
        return np.column_stack(columns) if columns else np.empty((len(table), 0))

    def unknown(self, table: pd.DataFrame) -> dict[str, Mask]:
        """For each feature, the rows with a gap or with a level that the model does not know."""
        return {part.name: part.unknown(table, self.coding) for part in self.parts}


def _part(table: pd.DataFrame, name: str, coding: Coding) -> _Number | _Category:
    if coding.is_numeric(table, name):
        values = coding.numbers(table, name)
        known = values[~np.isnan(values)]
        return _Number(name, float(np.median(known)) if known.size else 0.0, known.size < values.size)
    levels = coding.levels(table, name)
    if len(levels.names) == 2 and levels.codes.min() >= 0:
        return _Pair(name, levels.names)
    commonest = np.argsort(-np.bincount(levels.codes[levels.codes >= 0]), kind="stable")[:_MOST_LEVELS]
    return _Category(name, [levels.names[code] for code in sorted(commonest)])
