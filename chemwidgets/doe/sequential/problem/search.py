"""A search as it stands: the factors, the runs that could be made, and those that are made or under way."""

import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, InputWarning, listing, require_choice
from chemwidgets.common.reading import Reading, RowNames
from chemwidgets.common.tables import TableSource, as_table, numbers, source_name, split_unit, typed, units_of
from chemwidgets.common.tables.origin import spell
from chemwidgets.common.tables.reading import NoRows
from chemwidgets.common.units import convert, same_unit
from chemwidgets.doe.sequential.problem.columns import find_column
from chemwidgets.doe.sequential.problem.dimensions import Dimension
from chemwidgets.doe.sequential.problem.likeness import LevelNames
from chemwidgets.doe.sequential.problem.pools import Listed, Pool
from chemwidgets.doe.sequential.problem.responses import Response
from chemwidgets.doe.space.factors import Settings

ABSENT = "none"
"""The level of a blank cell among the names of reagents in a table of candidates."""

_RESOLUTION = 1e-6  # of a factor's range: closer settings are one


@dataclass(frozen=True, eq=False)
class Search:
    """`points` are the settings of the `rows` of `results` that count, whether measured or pending.

    `columns` has the heading in the results of each factor that they have. `components` add up to `total`.
    """

    dimensions: tuple[Dimension, ...]
    names: Mapping[str, LevelNames]
    pool: Pool
    results: pd.DataFrame
    columns: Mapping[str, str]
    rows: Integers
    points: Floats
    responses: tuple[Response, ...]
    reading: Reading
    components: tuple[int, ...] = ()
    total: float = 1.0

    @cached_property
    def values(self) -> Floats:
        """A row for each run and a column for each response."""
        return np.column_stack([response.values for response in self.responses])

    @cached_property
    def is_measured(self) -> Mask:
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @cached_property
    def has_signal(self) -> bool:
        """Whether every response has results, and some differ. Until then there is no way to tell better from worse."""
        results = [response.modelled(response.measured) for response in self.responses]
        return all(map(len, results)) and any(map(np.ptp, results))

    @cached_property
    def row_names(self) -> RowNames:
        named = (name for name in self.reading.columns("label", "run order") if name in self.results.columns)
        return RowNames.of(self.results, next((name for name in named if self.results[name].dropna().is_unique), None))

    @property
    def caption(self) -> Caption:
        sources = [self.results, *([self.pool.table] if isinstance(self.pool, Listed) else [])]
        data = next(filter(None, map(source_name, sources)), "Results")
        return Caption(data, listing(response.label for response in self.responses))

    def index(self, name: str) -> int:
        """The position of a factor, named with its unit or without."""
        by_name = {key: at for at, d in enumerate(self.dimensions) for key in (d.short_name, d.label)}
        by_name |= {dimension.name: at for at, dimension in enumerate(self.dimensions)}
        if name not in by_name:
            require_choice(name, [dimension.name for dimension in self.dimensions], "factor")
        return by_name[name]

    def setting(self, index: int, value: Any) -> float:
        dimension = self.dimensions[index]
        if dimension.levels:
            if (found := self.names[dimension.name].find(spell(value).strip())) is None:
                require_choice(spell(value), dimension.levels, f"level of {dimension.name!r} called")
            return float(found or 0)
        if isinstance(value, str) or not np.isfinite(value):
            raise InputError(f"The setting of {dimension.name!r} must be a number, not {value!r}.")
        return float(value)

    def settings(self, point: Floats) -> dict[str, float | str]:
        pairs = zip(self.dimensions, point.tolist(), strict=True)
        return {each.name: each.levels[int(value)] if each.levels else value for each, value in pairs}

    def encode(self, table: pd.DataFrame) -> Floats:
        """The points of a table that has every factor, at levels that are known."""
        names = {name: replace(each, is_closed=True) for name, each in self.names.items()}
        return read_points(table, self.dimensions, names, match_factors(table, self.dimensions, "table"))

    def keys(self, points: Floats) -> Integers:
        """A number for each point, which the same settings share."""
        multipliers = np.random.default_rng(0).integers(2**63, size=len(self.dimensions)) | 1
        keys = np.zeros(len(points), dtype=np.int64)
        for dimension, column, multiplier in zip(self.dimensions, points.T, multipliers, strict=True):
            keys += (
                np.rint(column if dimension.levels else dimension.scaled(column) / _RESOLUTION).astype(np.int64)
                * multiplier
            )
        return keys

    def matching(self, points: Floats, patterns: Iterable[Settings]) -> Mask:
        """Which points have all the settings of any one pattern."""
        found = np.zeros(len(points), dtype=bool)
        for pattern in patterns:
            same = np.full(len(points), bool(pattern))
            for name, value in pattern.items():
                dimension = self.dimensions[index := self.index(name)]
                gaps = dimension.scaled(points[:, index]) - dimension.scaled(self.setting(index, value))
                same &= np.abs(gaps) <= _RESOLUTION
            found |= same
        return found

    def varied(self, point: Floats, settings: Mapping[int, Floats]) -> Floats:
        """Copies of a point with some factors set, by position. The rest of a mixture makes room, or else is NaN."""
        points = np.tile(point, (len(next(iter(settings.values()))), 1))
        for index, values in settings.items():
            points[:, index] = values
        if rest := [index for index in self.components if index not in settings]:
            room = self.total - points[:, [index for index in self.components if index in settings]].sum(axis=1)
            shares = point[rest] if point[rest].sum() > 0 else np.ones(len(rest))
            points[:, rest] = np.outer(np.where(room > -1e-9, room, np.nan), shares / shares.sum())
        elif self.components:
            points[np.abs(points[:, self.components].sum(axis=1) / self.total - 1) > 0.02] = np.nan
        return points

    def untried_levels(self, points: Floats) -> list[tuple[Dimension, int]]:
        """The levels that these points have and no result has."""
        tried = self.points[self.is_measured]
        return [
            (dimension, int(level))
            for index, dimension in enumerate(self.dimensions)
            if dimension.levels
            for level in np.setdiff1d(pd.unique(points[:, index]), tried[:, index])
        ]


def read_results(source: TableSource | None, responses: Collection[str]) -> pd.DataFrame:
    """Words among the responses are left for `read_response`, so the reader's warning of them does not apply."""
    if isinstance(source, pd.DataFrame):
        source = as_table(source, ())
        return as_table(source, set(source.columns.tolist()) - {find_column(source, name) for name in responses})
    if source is not None:
        with suppress(NoRows), warnings.catch_warnings(action="ignore", category=InputWarning):
            return as_table(source)
    return pd.DataFrame()


def match_factors(table: pd.DataFrame, dimensions: Sequence[Dimension], kind: str) -> dict[str, str]:
    """The heading of each factor in a table. One with no rows need have none."""
    names = [dimension.name for dimension in dimensions]
    found = {name: column for name in names if (column := find_column(table, name, names)) is not None}
    if len(table) and (missing := [name for name in names if name not in found]):
        raise InputError(
            f"The {kind} {'have' if kind.endswith('s') else 'has'} no column for {listing(map(repr, missing))}. "
            "Add it, or head it as the factor is named; if it is no factor, give it the role 'not used'."
        )
    return found


def read_points(
    table: pd.DataFrame, dimensions: Sequence[Dimension], names: Mapping[str, LevelNames], columns: Mapping[str, str]
) -> Floats:
    """A row of settings for each row of a table, with NaN for a gap. New levels join the `names`."""
    points, units = np.full((len(table), len(dimensions)), np.nan), units_of(table)
    for index, dimension in enumerate(dimensions if len(table) else ()):
        column = columns[dimension.name]
        if levels := names.get(dimension.name):
            codes, cells = pd.factorize(typed(table, column))
            absent = levels.find(ABSENT)
            points[:, index] = np.array([*(levels.add(cell.strip()) for cell in cells), absent], dtype=float)[codes]
        else:
            points[:, index] = in_unit(numbers(table, column), units.get(column, ""), dimension.unit, column)
    return np.where(np.isinf(points), np.nan, points)


def in_unit(values: Floats, unit: str, wanted: str, column: str) -> Floats:
    if not unit or not wanted or same_unit(unit, wanted):
        return values
    try:
        return np.asarray(convert(values, unit, wanted))
    except InputError as error:
        name = split_unit(column)[0] or column
        raise InputError(f"{name!r} is in {unit} in one place and in {wanted} in another. Use one unit.") from error
