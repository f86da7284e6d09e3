"""Where the settings may lie: a box, cut by linear constraints, with a mixture's components adding up to 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError
from chemwidgets.doe.space.constraints import parse_constraints
from chemwidgets.doe.space.factors import Space

TOLERANCE = 1e-7
_WALK_STEPS = 40
_MOST_CORNER_TRIALS = 20_000


@dataclass(frozen=True, eq=False)
class Region:
    """Coded points from `low` to `high` with `rows`·point ≤ `limits`. A factor whose ends are equal is held."""

    space: Space
    low: Floats
    high: Floats
    rows: Floats
    limits: Floats

    @cached_property
    def free(self) -> list[int]:
        """The continuous factors that may move."""
        return [index for index in self.space.of_kind("numeric", "component") if self.low[index] < self.high[index]]

    @property
    def is_box(self) -> bool:
        return not (len(self.limits) or self.space.components)

    def meets_constraints(self, points: Floats) -> Mask:
        return np.asarray((points @ self.rows.T <= self.limits + TOLERANCE).all(axis=1))

    def contains(self, points: Floats) -> Mask:
        inside = ((points >= self.low - TOLERANCE) & (points <= self.high + TOLERANCE)).all(axis=1)
        inside &= self.meets_constraints(points)
        if self.space.components:
            inside &= np.abs(points[:, self.space.components].sum(axis=1) - 1) <= TOLERANCE
        return np.asarray(inside)

    @cached_property
    def _directions(self) -> Floats:
        """Orthonormal rows that span the allowed moves."""
        moves = np.eye(len(self.low))[self.free]
        in_mixture = np.isin(self.free, self.space.components).astype(float)
        return np.asarray(np.linalg.svd(in_mixture[None])[2][1:] @ moves) if in_mixture.any() else moves

    @cached_property
    def _walls(self) -> tuple[Floats, Floats]:
        sides = np.eye(len(self.low))[self.free]
        return np.vstack([sides, -sides, self.rows]), np.r_[self.high[self.free], -self.low[self.free], self.limits]

    @cached_property
    def centre(self) -> Floats:
        """The centre of the largest ball that fits inside."""
        if self.is_box:
            return (self.low + self.high) / 2
        from scipy.optimize import linprog

        walls, limits = self._walls
        reach = np.linalg.norm(walls @ self._directions.T, axis=1)
        total = np.isin(np.arange(len(self.low) + 1), self.space.components)[None]
        result = linprog(
            np.r_[np.zeros(len(self.low)), -1],
            np.column_stack([walls, reach]),
            limits,
            *((total, [1]) if self.space.components else (None, None)),
            bounds=[*zip(self.low, self.high, strict=True), (0, 1)],
        )
        if not result.success:
            raise InputError("No setting within the factors' ranges meets every constraint. Loosen one.")
        return np.asarray(result.x[:-1])

    def with_levels(self, points: Floats, rng: np.random.Generator) -> Floats:
        """The same points, each with its qualitative factors at random allowed levels."""
        for index in self.space.of_kind("qualitative", "block"):
            points[:, index] = rng.integers(int(self.low[index]), int(self.high[index]) + 1, len(points))
        return points

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Points spread evenly through the region; where it is no box, by hit-and-run walks from its centre."""
        if self.is_box:
            return self.with_levels(rng.uniform(self.low, self.high, (count, len(self.low))), rng)
        points, (walls, limits) = np.tile(self.centre, (count, 1)), self._walls
        for _ in range(_WALK_STEPS if len(self._directions) else 0):
            headings = rng.normal(size=(count, len(self._directions))) @ self._directions
            slack, speed = np.maximum(limits - points @ walls.T, 0), headings @ walls.T
            forward, back = ((slack / np.maximum(sign * speed, 1e-300)).min(axis=1) for sign in (1, -1))
            points += rng.uniform(-back, forward)[:, None] * headings
        return self.with_levels(points, rng)

    def corners(self, rng: np.random.Generator) -> Floats:
        """The vertices; a random choice of them where there are very many."""
        (walls, limits), size = self._walls, len(self._directions)
        if comb(len(walls), size) <= _MOST_CORNER_TRIALS:
            meeting = np.array(list(combinations(range(len(walls)), size)), dtype=int)
        else:  # one end of most factors, and a few constraints
            order = rng.random((_MOST_CORNER_TRIALS, len(self.free) + len(self.limits))).argsort(axis=1)[:, :size]
            far_side = rng.random(order.shape) < (0.8 if self.space.components else 0.5)
            meeting = order + len(self.free) * (far_side | (order >= len(self.free)))
        systems, gaps = (walls @ self._directions.T)[meeting], (limits - walls @ self.centre)[meeting]
        solvable = np.abs(np.linalg.det(systems)) > 1e-9
        points = self.centre + np.linalg.solve(systems[solvable], gaps[solvable, :, None])[..., 0] @ self._directions
        return np.unique(points[self.contains(points)].round(10), axis=0)


def planned_box(space: Space) -> tuple[Floats, Floats]:
    """The coded ends of each factor's own range or levels."""
    ends = [(0, len(f.levels) - 1) if f.levels else (f.low, f.high) for f in space.factors]
    low, high = (np.array(ends, dtype=float).T - space.centres) / space.scales
    low[space.nuisance] = high[space.nuisance] = space.averages
    return low, high


def planned_region(space: Space, constraints: Sequence[str]) -> Region:
    """The factors' own ranges, less what the constraints forbid."""
    return Region(space, *planned_box(space), *parse_constraints(constraints, space))


def dialled(points: Floats, space: Space) -> Floats:
    """Points rounded to each factor's step. A mixture keeps its total: its largest component takes up the rest."""
    natural = space.centres + space.scales * points
    for index, factor in enumerate(space.factors):
        if factor.step:
            # Count from 0, unless the range's own ends are not multiples of the step.
            origin = factor.low if abs(factor.low / factor.step - round(factor.low / factor.step)) > 1e-6 else 0
            rounded = origin + factor.step * np.round((natural[:, index] - origin) / factor.step)
            at_end = np.isclose(natural[:, index], factor.high)
            within = natural[:, index] <= factor.high
            natural[:, index] = np.where(
                at_end, factor.high, np.where(within, np.minimum(rounded, factor.high), rounded)
            )
    if components := space.components:
        largest = np.array(components)[natural[:, components].argmax(axis=1)]
        natural[np.arange(len(natural)), largest] += space.total - natural[:, components].sum(axis=1)
    return (natural - space.centres) / space.scales
