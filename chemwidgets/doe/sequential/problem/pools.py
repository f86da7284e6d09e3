"""The runs that could be made: the rows of a table, or any setting of some factors."""

from collections.abc import Callable
from dataclasses import dataclass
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
    """Every setting in a region that the bench can dial. Points are in the factors' own units."""

    region: Region
    constraints: tuple[str, ...]

    @property
    def _space(self) -> Space:
        return self.region.space

    def _natural(self, coded: Floats) -> Floats:
        """Those that are still allowed once they are dialled. A held factor stays as it was given."""
        region, space = self.region, self._space
        points = dialled(coded, space)
        held = region.low == region.high
        points[:, held] = region.low[held]
        if free := [index for index in space.components if not held[index]]:
            largest = np.array(free)[points[:, free].argmax(axis=1)]
            points[np.arange(len(points)), largest] += 1 - points[:, space.components].sum(axis=1)
        natural = space.centres + space.scales * points[region.contains(points)]
        decimals = 10.0 ** (10 - np.ceil(np.log10(np.maximum(np.abs(space.centres), space.scales))))
        return np.asarray(np.round(natural * decimals) / decimals + 0.0)

    @cached_property
    def _dials(self) -> list[Floats]:
        """The coded settings of each factor. A mixture's last free component follows from the rest."""
        region, space, dials = self.region, self._space, []
        rest = [index for index in space.components if index in region.free][-1:]
        for index, (factor, low, high) in enumerate(zip(space.factors, region.low, region.high, strict=True)):
            step = max((factor.step or 1) / space.scales[index], (high - low) / (2 * _MOST_ENUMERATED))
            dials.append(np.zeros(1) if index in rest else np.append(np.arange(low, high - 1e-9, step), high))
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
        return _checked(self._natural(self.region.sample(count, rng)))

    def explore(self, score: Score, starts: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Every point, or else a sample and rounds of ever smaller changes to its best points and to the `starts`."""
        if self._every_point is not None:
            return self._every_point, score(self._every_point)
        region, space = self.region, self._space
        inside = region.sample(_FIRST_SAMPLE if region.is_box else _FIRST_SAMPLE // 3, rng)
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
        moved = points + moves * reach * (region.high - region.low) * rng.standard_normal(points.shape)
        moved = moved.clip(region.low, region.high)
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


def usual_step(factor: Factor, total: float) -> float:
    """A round step of about a hundredth of the range, for a factor that has none. Nobody dials 63.4172 °C."""
    rough = (total if factor.kind == "component" else factor.high - factor.low) / 100
    rough = min(rough, (factor.high - factor.low) / 20)
    power = 10.0 ** floor(log10(rough) + 1e-9)
    return 5 * power if 5 * power <= rough * (1 + 1e-9) else power


def _checked(points: Floats) -> Floats:
    if not len(points):
        raise InputError("No setting that can be dialled meets every constraint. Loosen one, or use finer steps.")
    return points
