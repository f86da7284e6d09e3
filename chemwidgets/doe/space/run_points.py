"""Where a set of runs lies, whether they are made or only planned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.doe.space.factors import AVERAGED, Settings, Space

_MINOR_SHARE = 0.15
_NEAR_MIDDLE, _NEAR_END = 0.7, 0.85  # in half ranges: a middle may be off centre, and any setting a little off


@dataclass(frozen=True, eq=False)
class Layout:
    """Coded runs, a row each, in the space of their factors."""

    space: Space
    points: Floats

    def studied_range(self, index: int) -> tuple[float, float]:
        """A numeric factor's extremes, in its own units."""
        low, high = (float(f"{self.space.natural(index, end[index]):.12g}") for end in self.box)
        return low, high

    @cached_property
    def curved(self) -> list[int]:
        """The factors that were set to three or more values, and so can show a curve."""
        return np.flatnonzero((np.diff(np.sort(self.points, axis=0), axis=0) > 0).sum(axis=0) >= 2).tolist()

    @cached_property
    def centred_together(self) -> tuple[int, ...]:
        """The most factors that are at their ends in some runs, and all at their middles in the rest."""
        low, high = self.box
        distances = np.abs(2 * self.points - low - high) / np.where(high > low, high - low, np.inf)
        inside = distances < _NEAR_MIDDLE
        three_levels = np.asarray(inside.any(axis=0) & (inside | (distances > _NEAR_END)).all(axis=0))
        sets: dict[bytes, list[int]] = {}
        for index in self.space.of_kind("numeric"):
            if three_levels[index]:
                sets.setdefault(inside[:, index].tobytes(), []).append(index)
        most = max(sets.values(), key=len, default=[])
        return tuple(most) if len(most) > 1 else ()

    @cached_property
    def groups(self) -> Integers:
        """A number for each run, shared by replicates within a block and counted by first appearance."""
        numbers: dict[bytes, int] = {}
        return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in self.points.round(10) + 0.0])

    def replicate_means(self, values: Floats) -> Floats:
        """The mean of one value a run within each of the `groups`."""
        return np.asarray(np.bincount(self.groups, values) / np.bincount(self.groups))

    def pure_error(self, values: Floats) -> tuple[float, int]:
        """The sum of squares of one value a run among replicates, and its degrees of freedom."""
        deviations = values - self.replicate_means(values)[self.groups]
        return float(deviations @ deviations), int(len(values) - self.groups.max() - 1)

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """The lowest and highest coded value of each factor."""
        return self.points.min(axis=0), self.points.max(axis=0)

    def beyond_box(self, points: Floats) -> Mask:
        low, high = self.box
        beyond = (points < low - 1e-9) | (points > high + 1e-9)
        return np.asarray(beyond[:, self.space.of_kind("numeric", "component")].any(axis=1))

    def point(self, settings: Settings | None = None, *, average: bool = False) -> Floats:
        """A coded point. Unset factors are mid-range, and at their first level or with `average` over all."""
        space = self.space
        point = (self.box[0] + self.box[1]) / 2
        point[space.of_kind("qualitative")] = AVERAGED if average else 0
        point[space.nuisance] = space.averages
        point[space.components] = self.points[:, space.components].mean(axis=0)
        given = {space.index(name): value for name, value in dict({} if settings is None else settings).items()}
        for index, value in given.items():
            point[index] = space.coded_value(index, value)
        if free := [index for index in space.components if index not in given]:
            rest = 1 - sum(point[index] for index in space.components if index in given)
            point[free] *= max(rest, 0) / point[free].sum()
        if space.components and point[space.components].sum() > 0:
            point[space.components] /= point[space.components].sum()
        return point

    @property
    def axis_factors(self) -> list[str]:
        """Those that can lie along the axis of a map."""
        components = sorted(self.space.components, key=lambda index: not self.is_minor(index))
        return [self.space.names[index] for index in components + self.space.of_kind("numeric")]

    def is_minor(self, index: int) -> bool:
        """Whether a component varies so little beside the others that a triangle would show only a sliver."""
        ranges = self.box[1] - self.box[0]
        return bool(ranges[index] < _MINOR_SHARE * ranges[self.space.components].max())

    @property
    def panel_factors(self) -> list[str]:
        """Those that can change from one map to the next."""
        return [self.space.names[index] for index in self.space.of_kind("numeric", "qualitative")]

    def map_axes(self, x: str | None = None, y: str | None = None) -> tuple[str, str]:
        """The factors across and up a map: as given, or else the first that are free."""
        if len(self.axis_factors) < 2:
            raise InputError("A map needs two numeric factors. See the main effects and the profiles instead.")
        free = (name for name in self.axis_factors if name not in (x, y))
        axes = x or next(free), y or next(free)
        for name in axes:
            require_choice(name, self.axis_factors, "numeric factor")
        return axes

    def moved(self, settings: Settings, factor: str, value: float | str) -> dict[str, float | str]:
        """The settings with one factor changed. The rest of a mixture makes room."""
        index = self.space.index(factor)
        coded = np.array([self.space.coded_value(index, value)])
        return self.space.settings(self.space.sweep(self.point(settings), index, coded)[0])
