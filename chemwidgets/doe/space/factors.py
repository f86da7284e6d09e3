"""Factors, and the coded space that they span."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.reading import Levels
from chemwidgets.common.tables import annotate, label, numbers, row_numbers, split_unit, units_of
from chemwidgets.common.units import convert
from chemwidgets.doe.space.levels import find_level

Kind = Literal["numeric", "qualitative", "block", "component", "covariate"]
Settings = Mapping[str, float | str]

AVERAGED = -1
"""The level index that stands for the average over all levels."""


@dataclass(frozen=True)
class Factor:
    """Something that is set in each run: a number within a range, or one of some levels.

    Parameters
    ----------
    name : str
        Its column's heading, without the unit.
    low, high : float
        The ends of a numeric factor's range, in its own unit. They code to −1 and +1.
    unit : str
        Such as "°C".
    levels : tuple of str
        The levels of a qualitative factor, which then needs no range.
    kind : {"numeric", "qualitative", "block", "component", "covariate"}
        It follows from the levels, or from the keywords of `design` and `fit`. A component of a mixture codes to its
        share of the total, and a covariate codes its mean to 0.
    step : float, optional
        The finest change that the bench can dial, in the factor's unit. None leaves planned settings unrounded.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> factors = [doe.Factor("temp", 40, 80, "°C", step=1), doe.Factor("solvent", levels=("THF", "DMF"))]
    >>> doe.design(factors, "full factorial", centre_points=0).n_runs
    4
    """

    name: str
    low: float = -1.0
    high: float = 1.0
    unit: str = ""
    levels: tuple[str, ...] = ()
    kind: Kind = "numeric"
    step: float | None = None

    def __post_init__(self) -> None:
        if self.levels and self.kind == "numeric":
            object.__setattr__(self, "kind", "qualitative")
        object.__setattr__(self, "levels", tuple(map(level_name, self.levels)))
        if not self.name.strip() or self.name == "Intercept":
            raise InputError(f"A factor cannot be named {self.name!r}. Rename it.")
        if self.kind in ("qualitative", "block") and not 2 <= len(set(self.levels)) == len(self.levels):
            raise InputError(f"{self.name!r} needs two or more different levels, not {list(self.levels)}.")
        if not (np.isfinite(self.high - self.low) and self.low < self.high):
            raise InputError(f"The range of {self.name!r} must rise from low to high, not {self.low} to {self.high}.")
        if self.step is not None and not 0 < self.step <= self.high - self.low:
            raise InputError(f"The step of {self.name!r} must be above 0 and no wider than its range.")

    @property
    def label(self) -> str:
        """The name with its unit, such as 'temp (°C)'."""
        return label(self.name, self.unit)

    @property
    def short_name(self) -> str:
        """Without the unit.

        :meta private:
        """
        name, unit = split_unit(self.name)
        return name if name and unit == self.unit else self.name

    def quantity(self, value: float | str) -> str:
        """Such as '65 °C', or a level's name.

        :meta private:
        """
        return value if isinstance(value, str) else f"{figures(value, 4)} {self.unit}".strip()

    def at(self, value: float | str) -> str:
        """Such as 'temp = 65 °C'.

        :meta private:
        """
        return f"{self.short_name} = {self.quantity(value)}"

    @cached_property
    def contrasts(self) -> Floats:
        """A row for each level, then one for their average. Blocks are 0/1; other levels sum to zero.

        :meta private:
        """
        count = len(self.levels)
        rows = np.vstack([np.full(count - 1, 0.0 if self.kind == "block" else -1.0), np.eye(count - 1)])
        return np.vstack([rows, rows.mean(axis=0)])

    @property
    def column_names(self) -> list[str]:
        """:meta private:"""
        return [f"{self.name}[{level}]" for level in self.levels[1:]] if len(self.levels) > 2 else [self.name]

    def level_indices(self, table: pd.DataFrame, synonyms: Mapping[str, str]) -> Floats:
        """The index among the levels of each cell in this factor's column; NaN for a gap.

        :meta private:
        """
        typed = Levels.of(table, self.name, keep_case=True)
        indices = [find_level(synonyms.get(name, name), self.levels) for name in typed.names]
        for code, name in enumerate(typed.names):
            if indices[code] is None and code in typed.codes:
                raise InputError(
                    f"Row {row_numbers(table)[np.argmax(typed.codes == code)]} of column {self.name!r}: {name!r} is "
                    f"not one of its levels, {listing(map(repr, self.levels))}."
                )
        return np.array([*indices, np.nan], dtype=float)[typed.codes]

    def values_in(self, table: pd.DataFrame, unit: str | None) -> Floats:
        """This numeric factor's column, converted from `unit` to its own.

        :meta private:
        """
        values = number_column(table, self.name)
        return convert(values, unit, self.unit) if unit and self.unit and unit != self.unit else values


def level_name(value: object) -> str:
    """A level as text, the same for 2 and 2.0."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def number_column(table: pd.DataFrame, name: str) -> Floats:
    """A column as floats, with NaN for gaps."""
    values = numbers(table, name)
    if np.isinf(values).any():
        row = row_numbers(table)[np.isinf(values).argmax()]
        raise InputError(f"Row {row} of column {name!r} is infinite. Correct or clear it.")
    return values


@dataclass(frozen=True)
class Space:
    """Factors in order, then any covariates and blocks. A point is a row of coded values, one for each."""

    factors: tuple[Factor, ...]
    total: float = 1.0  # what a mixture's components add up to
    # By factor, each spelling that the runs had of a level that had several.
    synonyms: Mapping[str, Mapping[str, str]] = field(default_factory=dict, compare=False)
    # The factors that were only ever at their centres together, so that the runs cannot tell their squares apart.
    pooled: tuple[int, ...] = field(default=(), compare=False)

    @cached_property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [index for index, factor in enumerate(self.factors) if factor.kind in kinds]

    @cached_property
    def settable(self) -> list[int]:
        """Every factor but blocks and covariates."""
        return self.of_kind("numeric", "qualitative", "component")

    @cached_property
    def components(self) -> list[int]:
        return self.of_kind("component")

    @cached_property
    def nuisance(self) -> list[int]:
        """Blocks and covariates, which are allowed for but cannot be set."""
        return self.of_kind("block", "covariate")

    @cached_property
    def averages(self) -> list[float]:
        """The coded value at which each of the `nuisance` factors is averaged out."""
        return [float(AVERAGED) if self.factors[index].levels else 0.0 for index in self.nuisance]

    @property
    def is_mixture_process(self) -> bool:
        return 0 < len(self.components) < len(self.settable)

    def index(self, name: str) -> int:
        require_choice(name, self.names, "factor")
        return self.names.index(name)

    @property
    def coding(self) -> str:
        """How the factors are coded, in words."""
        numeric = (self.factors[index] for index in self.of_kind("numeric"))
        ranges = listing((f"{f.short_name} {figures(f.low, 4)} to {f.quantity(f.high)}" for f in numeric), 12)
        parts = {
            "numeric": f"−1 to +1 is {ranges}",
            "qualitative": "levels sum to zero, with the first at −1",
            "component": "components are shares of the total",
            "block": "blocks are against the first",
            "covariate": "covariates are centred on their means",
        }
        kinds = {factor.kind for factor in self.factors}
        return f"Coding: {'; '.join(words for kind, words in parts.items() if kind in kinds)}"

    def factor(self, name: str) -> Factor:
        return self.factors[self.index(name)]

    @cached_property
    def centres(self) -> Floats:
        return np.array([(f.low + f.high) / 2 * (f.kind in ("numeric", "covariate")) for f in self.factors])

    @cached_property
    def scales(self) -> Floats:
        """Natural value = centre + scale x coded value."""
        other = {"component": self.total, "qualitative": 1.0, "block": 1.0}
        return np.array([other.get(f.kind, (f.high - f.low) / 2) for f in self.factors])

    def encode(self, table: pd.DataFrame) -> Floats:
        """The points of a table. A block or covariate that it lacks is at its average."""
        natural = np.tile(self.centres, (len(table), 1))
        natural[:, self.nuisance] += self.averages
        units = units_of(table)
        for index, factor in enumerate(self.factors):
            if index in self.nuisance and factor.name not in table.columns:
                continue
            if factor.name not in table.columns:
                raise InputError(f"The table has no column {factor.name!r}. It needs one for every factor.")
            synonyms = self.synonyms.get(factor.name, {})
            natural[:, index] = (
                factor.level_indices(table, synonyms)
                if factor.levels
                else factor.values_in(table, units.get(factor.name))
            )
        if self.components:
            sums = natural[:, self.components].sum(axis=1)
            if (wrong := np.abs(sums / self.total - 1) > 0.02).any():
                row = row_numbers(table)[wrong.argmax()]
                raise InputError(f"Row {row}: the components add up to {sums[wrong][0]:g}, not {self.total:g}.")
        return self.code(natural)

    def code(self, natural: Floats) -> Floats:
        """Points from natural values and level indices."""
        points = (natural - self.centres) / self.scales
        if self.components:
            points[:, self.components] /= points[:, self.components].sum(axis=1, keepdims=True)  # thirds are 0.33
        return points

    def natural(self, index: int, coded: Any) -> Any:
        """One factor's coded values in its own units, or as the names of its levels."""
        if levels := self.factors[index].levels:
            return np.array([*levels, "average"], dtype=object)[np.asarray(coded, dtype=int)]
        return self.centres[index] + self.scales[index] * coded

    def decode(self, points: Floats) -> pd.DataFrame:
        """The settings at some points, in natural units."""
        table = pd.DataFrame({self.names[index]: self.natural(index, points[:, index]) for index in self.settable})
        return annotate(table, units={factor.name: factor.unit for factor in self.factors if factor.unit})

    def settings(self, point: Floats) -> dict[str, float | str]:
        """One point in natural units, by factor."""
        values = {self.names[index]: self.natural(index, point[index]) for index in self.settable}
        return {name: value if isinstance(value, str) else float(f"{value:.12g}") for name, value in values.items()}

    def coded_value(self, index: int, value: float | str) -> float:
        factor = self.factors[index]
        if factor.levels:
            if (found := find_level(level_name(value), factor.levels)) is None:
                require_choice(level_name(value), factor.levels, f"level of {factor.name!r} called")
            return float(found or 0)
        if isinstance(value, str) or not np.isfinite(value):
            raise InputError(f"The setting of {factor.name!r} must be a number, not {value!r}.")
        return float((value - self.centres[index]) / self.scales[index])

    def sweep(self, point: Floats, index: int, values: Floats) -> Floats:
        """Copies of a point with one factor varied. In a mixture the other components keep their ratios."""
        points = np.tile(point, (len(values), 1))
        if index in self.components:
            others = [other for other in self.components if other != index]
            rest = point[others] if point[others].sum() > 0 else np.ones(len(others))
            points[:, others] = np.outer(1 - values, rest / rest.sum())
        points[:, index] = values
        return points
