"""A factor as the search sees it: how alike any two of its settings are."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.formatting import figures
from chemwidgets.common.tables import label, split_unit

_LONGEST_LEVEL = 24
_LEAST_RATIO, _MOST_STEPS = 20, 100  # of a geometric series: its last over its first, and its length


@dataclass(frozen=True, eq=False)
class Dimension:
    """A setting is a number in `unit`, or the position of one of the `levels`. A point has one for each dimension.

    `features` has a row for each level, scaled so that two levels are on average a distance of 1 apart, and NaN for
    a level of which nothing is known. `smiles` has the structure of each level that has one. `is_geometric` says that
    the settings on offer rise by ratios, as in a dilution series.
    """

    name: str
    unit: str = ""
    low: float = 0.0
    high: float = 1.0
    levels: tuple[str, ...] = ()
    features: Floats | None = None
    smiles: dict[str, str] = field(default_factory=dict)
    is_geometric: bool = False

    @property
    def label(self) -> str:
        return label(self.name, self.unit)

    @property
    def short_name(self) -> str:
        return split_unit(self.name)[0] or self.name

    @cached_property
    def short_levels(self) -> tuple[str, ...]:
        """Names that fit an axis. Long ones, as SMILES are, are numbered and cut short."""
        if max(map(len, self.levels), default=0) <= _LONGEST_LEVEL:
            return self.levels
        cut = (name if len(name) <= 12 else f"{name[:11]}…" for name in self.levels)
        return tuple(f"{number}: {name}" for number, name in enumerate(cut, start=1))

    def spanning(self, settings: Floats) -> "Dimension":
        """This numeric factor, with the range and the spacing of the settings on offer."""
        low, high, is_geometric = float(settings.min()), float(settings.max()), False
        if 0 < _LEAST_RATIO * low <= high and len(steps := np.sort(pd.unique(settings))) <= _MOST_STEPS:
            even = np.linspace(0, 1, len(steps))
            linear, logarithmic = (np.abs((x - x[0]) / np.ptp(x) - even).max() for x in (steps, np.log(steps)))
            is_geometric = bool(2 * logarithmic < linear)
        return replace(self, low=low, high=high, is_geometric=is_geometric)

    def natural(self, settings: Any) -> Any:
        """Numbers as they are, and levels by name."""
        return np.array(self.levels, dtype=object)[np.asarray(settings, dtype=int)] if self.levels else settings

    def at(self, setting: float) -> str:
        """Such as 'temp = 65 °C'."""
        value = self.short_levels[int(setting)] if self.levels else f"{figures(setting, 4)} {self.unit}".strip()
        return f"{self.short_name} = {value}"

    def scaled(self, settings: Any) -> Floats:
        """From 0 to 1 over the range. The positions of levels stay as they are."""
        if self.is_geometric:
            ratio = self.high / self.low
            return np.asarray(np.log(np.maximum(settings / self.low, 1 / ratio)) / np.log(ratio))
        return np.asarray((settings - self.low) / (self.high - self.low or 1.0))

    def separation(self, first: Floats, second: Floats) -> Floats:
        """The squared distance of each pair, with the range as 1. It is infinite between levels with no features."""
        if not self.levels:
            return (self.scaled(first)[:, None] - self.scaled(second)) ** 2
        same = first[:, None] == second
        if self.features is None:
            return np.where(same, 0.0, np.inf)
        ours, theirs = self.features[first.astype(int)], self.features[second.astype(int)]
        squares = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
        return np.where(same, 0.0, np.where(np.isnan(squares), np.inf, np.maximum(squares, 1e-6)))
