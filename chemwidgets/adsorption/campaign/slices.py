"""Cuts through a campaign's model for plotting: maps and isotherms, beside the results and any truth."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from chemwidgets.adsorption.campaign.candidates import Composition
from chemwidgets.adsorption.campaign.facets.readout import Readout
from chemwidgets.adsorption.campaign.scoring import relative_errors
from chemwidgets.adsorption.io.grids import conditions_table
from chemwidgets.adsorption.points import BAR, PRESSURE, TEMPERATURE, Measurements, Posterior, mesh, mole_fractions
from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.formatting import figures

_MOST_LEVELS = 60
TRIANGLE_CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])  # of the first three gases
TRIANGLE_AXES = np.linspace(0, 1, 71), np.linspace(0, 0.75**0.5, 61)
_HALF_A_CELL = 0.005
_TRACE = 0.1  # a gas whose fraction stays below this would be a sliver along one side
_BEYOND_THE_GRID = 0.02  # in mole fraction: how far a triangle is coloured past the candidates


@dataclass(frozen=True, eq=False)
class Slice:
    """Arrays have a row a point and a column a species."""

    points: Floats
    posterior: Posterior
    in_gap: Mask
    truth: Floats  # NaN where the table has none

    @property
    def uncertainty(self) -> Floats:
        """The model's standard deviation, in % of the uptake."""
        return 100 * self.posterior.spread

    @property
    def true_error(self) -> Floats:
        return relative_errors(self.posterior.uptake, self.truth)


def _thinned(levels: Floats) -> Floats:
    return np.unique(levels[np.linspace(0, len(levels) - 1, _MOST_LEVELS).round().astype(int)])


class Section:
    """A campaign as it is now, seen at one of its grid's compositions, temperatures and, on a triangle, pressures."""

    def __init__(
        self,
        campaign: Readout,
        composition: Composition = None,
        temperature: float | None = None,
        pressure: float | None = None,
    ) -> None:
        self.campaign = campaign.copy()  # the original may gain results meanwhile
        self.mixture = campaign.candidates.mixture_near(composition)
        self.temperature = campaign.candidates.level_near("temperature", temperature)
        self.pressure = campaign.candidates.level_near("pressure", pressure)

    @cached_property
    def magnification(self) -> Floats:
        """For each gas, the power of ten by which a triangle multiplies its fraction, so that a trace gas has room."""
        largest = self.campaign.candidates.mixtures.max(axis=0)
        is_trace = (largest > 0) & (largest < _TRACE) & (np.arange(len(largest)) < 3)
        return np.asarray(10 ** np.floor(1e-9 - np.log10(np.where(is_trace, largest, 1))))

    def _mixtures_at(self, across: Floats, up: Floats) -> Floats:
        """At places on the triangle, with any fourth gas held."""
        third = up / TRIANGLE_CORNERS[2, 1]
        three = np.stack([1 - across - third / 2, across - third / 2, third], axis=-1) / self.magnification[:3]
        three *= (1 - self.mixture[3:].sum()) / three.sum(axis=-1, keepdims=True).clip(1e-12)
        return np.concatenate(
            [three, np.broadcast_to(self.mixture[3:], (*third.shape, len(self.mixture) - 3))], axis=-1
        )

    @cached_property
    def in_triangle(self) -> Mask:
        """Which cells of the triangle's picture have a composition within the candidates' ranges."""
        cells, known = self._mixtures_at(*np.meshgrid(*TRIANGLE_AXES)), self.campaign.candidates.mixtures
        low, high = (
            np.maximum(known.min(axis=0) - _BEYOND_THE_GRID / self.magnification, 0)
            - _HALF_A_CELL / self.magnification,
            known.max(axis=0) + _BEYOND_THE_GRID / self.magnification,
        )
        return np.asarray(((cells >= low) & (cells <= high)).all(axis=-1))

    def conditions_at(self, across: float, up: float) -> pd.DataFrame:
        """Those at a place on the map."""
        candidates = self.campaign.candidates
        if not candidates.maps_triangle:
            return candidates.on_map(across, up, self.temperature)
        mixture = self._mixtures_at(np.array([across]), np.array([up])).clip(1e-9)
        point = mesh(self.pressure, mixture / mixture.sum(), self.temperature)
        return conditions_table(point, self.campaign.species).dropna(axis=1)

    @cached_property
    def _map_levels(self) -> list[Floats]:
        levels = [_thinned(each) for each in self.campaign.candidates.levels]
        if self.campaign.candidates.maps_temperature:
            return [levels[0], self.mixture[None], levels[2]]
        return [*levels[:2], np.array([self.temperature])]

    @property
    def map_axes(self) -> tuple[Floats, Floats]:
        """The pressures, and the compositions or temperatures, of `plane`."""
        return self._map_levels[PRESSURE], self._map_levels[self.campaign.candidates.map_axis]

    @cached_property
    def plane(self) -> Slice:
        """The model over the map, with pressure changing slowest; or over the cells that are `in_triangle`."""
        if not self.campaign.candidates.maps_triangle:
            return self._slice("plane", lambda: mesh(*self._map_levels))
        cells = self._mixtures_at(*np.meshgrid(*TRIANGLE_AXES))[self.in_triangle].clip(
            _HALF_A_CELL / 4 / self.magnification
        )
        cells /= cells.sum(axis=1, keepdims=True)
        name = f"triangle at {self.pressure} {self.mixture[3:]}"
        return self._slice(name, lambda: mesh(self.pressure, cells, self.temperature))

    @property
    def true_error(self) -> Floats:
        """Over the `plane`. A cell of a triangle shows that of the nearest candidate."""
        from scipy.spatial import KDTree

        mixtures = self.campaign.candidates.mixtures
        if not self.campaign.candidates.maps_triangle:
            return self.plane.true_error
        known = self._slice(f"candidates at {self.pressure}", lambda: mesh(self.pressure, mixtures, self.temperature))
        return np.asarray(known.true_error[KDTree(mixtures).query(mole_fractions(self.plane.points))[1]])

    @cached_property
    def isotherm(self) -> Slice:
        """At the grid's pressures, and finely enough between them to show any gap."""

        def points() -> Floats:
            levels = _thinned(self.campaign.candidates.levels.pressure)
            pressures = np.union1d(levels, np.geomspace(levels[0], levels[-1], 100))
            return mesh(pressures, self.mixture[None], self.temperature)

        return self._slice(f"isotherm at {self.mixture}", points)

    def _slice(self, name: str, make_points: Callable[[], Floats]) -> Slice:
        """Cached, since a finding and its figures read the same one."""
        campaign = self.campaign

        def compute() -> Slice:
            points = make_points()
            rows = campaign.candidates.locate(points)
            truth = np.where(rows[:, None] >= 0, campaign.candidates.truth.uptakes[rows], np.nan)
            return Slice(points, *campaign.posterior(points), truth)

        found: Slice = campaign.slices.get((campaign.measurements.to_bytes(), name, str(self.temperature)), compute)
        return found

    def in_plane(self, points: Floats) -> Mask:
        """Which points belong on this map, and on none for another temperature, or pressure or fourth fraction."""
        candidates, belongs = self.campaign.candidates, np.ones(len(points), dtype=bool)
        held = [(points[:, TEMPERATURE], candidates.levels.temperature, self.temperature)]
        if candidates.maps_triangle:
            held.append((np.log(points[:, PRESSURE]), np.log(candidates.levels.pressure), np.log(self.pressure)))
            if len(self.mixture) > 3:
                held.append(
                    (mole_fractions(points)[:, 3], np.unique(candidates.mixtures[:, 3].round(9)), self.mixture[3])
                )
        for values, levels, shown in held:
            if len(levels) > 1 and not candidates.maps_temperature:
                belongs &= np.abs(values[:, None] - levels).argmin(axis=1) == np.abs(shown - levels).argmin()
        return belongs

    @property
    def results_on_isotherm(self) -> Measurements:
        results = self.campaign.measurements
        on_line = np.isclose(mole_fractions(results.points), self.mixture, atol=1e-3).all(axis=1)
        return results[
            on_line & np.isclose(results.points[:, TEMPERATURE], self.temperature, rtol=1e-3, equal_nan=True)
        ]

    @property
    def held_on_map(self) -> list[str]:
        candidates = self.campaign.candidates
        if candidates.maps_triangle:
            return [f"{figures(self.pressure / BAR)} bar", *self.held_temperature, *self.held_composition[3:]]
        return self.held_composition if candidates.maps_temperature else self.held_temperature

    @property
    def held_temperature(self) -> list[str]:
        return [] if np.isnan(self.temperature) else [f"{figures(self.temperature, 4)} K"]

    @property
    def held_composition(self) -> list[str]:
        species = self.campaign.species
        if len(species) == 1 and self.mixture[0] == 1:
            return []
        named = species if len(species) > 2 else species[:1]
        return [f"{gas} fraction {figures(fraction)}" for gas, fraction in zip(named, self.mixture, strict=False)]
