"""Features as a matrix of numbers, in the same way for the trial and for new people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, listing
from chemwidgets.nudging.arrays import Floats
from chemwidgets.nudging.coding import Levels, is_numeric, numbers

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

    def encode(self, column: pd.Series) -> list[Floats]:
        if not is_numeric(column) and column.notna().any():
            raise InputError(f"Column {self.name!r} held numbers in the trial, but holds text here.")
        values = numbers(column)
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

    def encode(self, column: pd.Series) -> list[Floats]:
        found = Levels.of(column)
        codes = {name.casefold(): code for code, name in enumerate(found.names)}
        return [(found.codes == codes.get(level.casefold(), -2)).astype(float) for level in self.levels]


@dataclass(frozen=True)
class _Pair:
    """One column for a feature that has just two values: 0 for the first, 1 for the second, and a half for a gap."""

    name: str
    levels: list[str]

    @property
    def labels(self) -> list[str]:
        return [f"{self.name} = {self.levels[1]}"]

    def encode(self, column: pd.Series) -> list[Floats]:
        first, second = _Category(self.name, self.levels).encode(column)
        if (new := (first + second == 0) & (Levels.of(column).codes >= 0)).any():
            raise InputError(
                f"Row {new.argmax() + 1} has {column.iloc[new.argmax()]!r} for {self.name!r}, where the trial has only "
                f"{listing(map(repr, self.levels))}. Spell it as one of those, or leave it empty."
            )
        return [(1 + second - first) / 2]


@dataclass(frozen=True)
class Encoder:
    parts: Sequence[_Number | _Category | _Pair]

    @classmethod
    def of(cls, features: pd.DataFrame) -> "Encoder":
        encoder = cls([_part(name, features[name]) for name in features.columns])
        width = len(encoder.labels)
        if width > MOST_COLUMNS or width * len(features) > MOST_CELLS:
            raise InputError(
                f"The features make {width:,} columns of {len(features):,} rows, counting one for each category. "
                f"The limits are {MOST_COLUMNS} columns and {MOST_CELLS:,} cells. Choose fewer features."
            )
        return encoder

    @property
    def labels(self) -> list[str]:
        return [label for part in self.parts for label in part.labels]

    def encode(self, table: pd.DataFrame) -> Floats:
        if absent := [part.name for part in self.parts if part.name not in table.columns]:
            raise InputError(f"The table lacks {listing(map(repr, absent))}, which the model uses.")
        columns = [values for part in self.parts for values in part.encode(table[part.name])]
        return np.column_stack(columns) if columns else np.empty((len(table), 0))


def _part(name: str, column: pd.Series) -> _Number | _Category | _Pair:
    if is_numeric(column):
        values = numbers(column)
        known = values[~np.isnan(values)]
        return _Number(name, float(np.median(known)) if known.size else 0.0, known.size < values.size)
    levels = Levels.of(column)
    if len(levels.names) == 2 and levels.codes.min() >= 0:
        return _Pair(name, levels.names)
    commonest = np.argsort(-np.bincount(levels.codes[levels.codes >= 0]), kind="stable")[:_MOST_LEVELS]
    return _Category(name, [levels.names[code] for code in sorted(commonest)])
