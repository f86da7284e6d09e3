"""The runs that could be made: the rows of a table, or any setting of some factors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import floor, log10, prod

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import InputError
from chemwidgets.doe.space.factors import Factor, Space
from chemwidgets.doe.space.regions import Region, dialled

Score = Callable[[Floats], Floats]

_MOST_ENUMERATED = 30_000
_FIRST_SAMPLE, _PARENTS, _CHILDREN = 3000, 60, 12
_REACHES = (0.5, 0.25, 0.12, 0.06, 0.03)  # of a range, in each round of the search
_LEAST_RATIO, _STEPS_IN_A_DECADE = 100, 20  # of a range that is dialled by ratios


@dataclass(frozen=True, eq=False)
class Listed:
    """`points` are those of the `rows` of `table` that may be chosen."""

    table: pd.DataFrame
    rows: Integers
    points: Floats

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self.points[rng.integers(len(self.points), size=count)]

    def explore(self, score: Score, starts: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Points and their scores. The best that there is should be among them."""
        return self.points, score(self.points)


@dataclass(frozen=True, eq=False)
class Ranges:
    """Every setting in a region that the bench can dial. Points are in the factors' own units.

    A numeric factor with no step spans decades, and is dialled by ratios: see `with_usual_step`.
    """

    region: Region
    constraints: tuple[str, ...]

    @property
    def _space(self) -> Space:
        return self.region.space

    @cached_property
    def _series(self) -> dict[int, Floats]:
        """The settings of each free factor that is dialled by ratios: its ends, and two-figure numbers between."""
        series = {}
        for index in (index for index in self.region.free if not self._space.factors[index].step):
            low, high = self._space.factors[index].low, self._space.factors[index].high
            powers = np.arange(floor(log10(low)), log10(high), 1 / _STEPS_IN_A_DECADE)
            series[index] = np.unique(np.clip([low, *(float(f"{10**power:.2g}") for power in powers), high], low, high))
        return series

    def _coded(self, index: int, settings: Floats) -> Floats:
        return np.asarray((settings - self._space.centres[index]) / self._space.scales[index])

    def _places(self, index: int, coded: Floats) -> Floats:
        """Where coded settings lie in a factor's series, as positions that need not be whole."""
        return np.interp(coded, self._coded(index, self._series[index]), np.arange(len(self._series[index])))

    def _from_series(self, index: int, places: Floats) -> Floats:
        return np.asarray(self._series[index].take(np.rint(places).astype(int), mode="clip"))

    def _spread(self, count: int, rng: np.random.Generator) -> Floats:
        """Coded points, with as many in each decade of a series as the constraints allow."""
        points = self.region.sample(count, rng)
        moved = points.copy()
        for index, series in self._series.items():
            moved[:, index] = self._coded(index, rng.choice(series, count))
        return np.where(self.region.meets_constraints(moved)[:, None], moved, points)

    def _natural(self, coded: Floats) -> Floats:
        """Those that are still allowed once they are dialled. A held factor stays as it was given."""
        region, space = self.region, self._space
        points = dialled(coded, space)
        held = region.low == region.high
        points[:, held] = region.low[held]
        if free := [index for index in space.components if not held[index]]:
            largest = np.array(free)[points[:, free].argmax(axis=1)]
            points[np.arange(len(points)), largest] += 1 - points[:, space.components].sum(axis=1)
        rounded = {index: self._from_series(index, self._places(index, points[:, index])) for index in self._series}
        for index, settings in rounded.items():
            points[:, index] = self._coded(index, settings)
        decimals = 10.0 ** (10 - np.ceil(np.log10(np.maximum(np.abs(space.centres), space.scales))))
        natural = np.round((space.centres + space.scales * points) * decimals) / decimals + 0.0
        for index, settings in rounded.items():
            natural[:, index] = settings
        return np.asarray(natural[region.contains(points)])

    @cached_property
    def _dials(self) -> list[Floats]:
        """The coded settings of each factor. A mixture's last free component follows from the rest."""
        region, space, dials = self.region, self._space, []
        rest = [index for index in space.components if index in region.free][-1:]
        for index, (factor, low, high) in enumerate(zip(space.factors, region.low, region.high, strict=True)):
            step = max((factor.step or 1) / space.scales[index], (high - low) / (2 * _MOST_ENUMERATED))
            dials.append(np.zeros(1) if index in rest else np.append(np.arange(low, high - 1e-9, step), high))
        for index, series in self._series.items():
            dials[index] = self._coded(index, series)
        return dials

    @cached_property
    def _every_point(self) -> Floats | None:
        if prod(map(len, self._dials)) > _MOST_ENUMERATED:
            return None
        coded = np.stack(np.meshgrid(*self._dials, indexing="ij"), axis=-1).reshape(-1, len(self._dials))
        for index in [index for index in self._space.components if index in self.region.free][-1:]:
            coded[:, index] = 1 - coded[:, self._space.components].sum(axis=1)
        return _checked(self._natural(coded))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        if self._every_point is not None:
            return self._every_point[rng.integers(len(self._every_point), size=count)]
        return _checked(self._natural(self._spread(count, rng)))

    def explore(self, score: Score, starts: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Every point, or else a sample and rounds of ever smaller changes to its best points and to the `starts`."""
        if self._every_point is not None:
            return self._every_point, score(self._every_point)
        region, space = self.region, self._space
        inside = self._spread(_FIRST_SAMPLE if region.is_box else _FIRST_SAMPLE // 3, rng)
        near = (starts - space.centres) / space.scales
        points = _checked(self._natural(np.vstack([inside, self._changed(inside[:1000], 1.0, rng), near])))
        scores = score(points)
        for reach in _REACHES:
            best = np.argsort(-(scores + rng.gumbel(size=len(scores)) * reach))[:_PARENTS]
            parents = np.repeat((points[best] - space.centres) / space.scales, _CHILDREN, axis=0)
            children = self._natural(self._changed(parents, reach, rng))
            points, scores = np.vstack([points, children]), np.r_[scores, score(children)]
        return points, scores

    def _changed(self, points: Floats, reach: float, rng: np.random.Generator) -> Floats:
        """Each with some factors moved, but no further than the edge of the region."""
        region, space = self.region, self._space
        moves = rng.random(points.shape) < max(2 / points.shape[1], reach / 2)
        shares = moves * reach * rng.standard_normal(points.shape)
        moved = (points + shares * (region.high - region.low)).clip(region.low, region.high)
        for index, series in self._series.items():
            places = self._places(index, points[:, index]) + shares[:, index] * len(series)
            moved[:, index] = self._coded(index, self._from_series(index, places))
        if parts := space.components:
            for _ in range(3):  # share out what is over or short, sparing the components that are at an end
                between = (moved[:, parts] > region.low[parts]) & (moved[:, parts] < region.high[parts])
                between |= ~between.any(axis=1, keepdims=True) & (region.low[parts] < region.high[parts])
                moved[:, parts] += (
                    between * (1 - moved[:, parts].sum(axis=1))[:, None] / np.maximum(between.sum(axis=1), 1)[:, None]
                )
                moved = moved.clip(region.low, region.high)
        slack, speed = region.limits - points @ region.rows.T, (moved - points) @ region.rows.T
        share = np.where(speed > 1e-12, slack / np.maximum(speed, 1e-12), 1).min(axis=1, initial=1).clip(0, 1)
        moved = points + share[:, None] * (moved - points)
        levels = space.of_kind("qualitative")
        moved[:, levels] = np.where(moves, region.with_levels(points.copy(), rng), points)[:, levels]
        return np.asarray(moved)

    def allows(self, points: Floats) -> Mask:
        """Whether points meet the constraints, and a mixture's bounds."""
        region, parts = self.region, self._space.components
        coded = (points - self._space.centres) / self._space.scales
        within = (coded[:, parts] >= region.low[parts] - 1e-9) & (coded[:, parts] <= region.high[parts] + 1e-9)
        return region.meets_constraints(coded) & within.all(axis=1)


Pool = Listed | Ranges


def with_usual_step(factor: Factor, total: float) -> Factor:
    """A factor that has no step gets a round one, about a hundredth of its range. Nobody dials 63.4172 °C.

    One that spans two decades or more stays without, since no one step suits both of its ends. From 1 to 100 is not
    meant so.
    """
    is_wide = 0 < _LEAST_RATIO * factor.low <= factor.high * (1 + 1e-9) and (factor.low, factor.high) != (1, 100)
    if factor.levels or factor.step or (is_wide and factor.kind != "component"):
        return factor
    rough = (total if factor.kind == "component" else factor.high - factor.low) / 100
    rough = min(rough, (factor.high - factor.low) / 20)
    power = 10.0 ** floor(log10(rough) + 1e-9)
    return replace(factor, step=5 * power if 5 * power <= rough * (1 + 1e-9) else power)


def _checked(points: Floats) -> Floats:
    if not len(points):
        raise InputError("No setting that can be dialled meets every constraint. Loosen one, or use finer steps.")
    return points
