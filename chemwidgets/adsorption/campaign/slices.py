"""Cuts through a campaign's model for plotting: maps and isotherms, beside the results and any truth."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chemwidgets.adsorption.campaign.readout import Readout
from chemwidgets.adsorption.campaign.scoring import relative_errors
from chemwidgets.adsorption.points import PRESSURE, TEMPERATURE, Measurements, Posterior, mesh
from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.formatting import figures

_MOST_LEVELS = 60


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
    """A campaign as it is now, seen at one of its grid's compositions and temperatures."""

    def __init__(self, campaign: Readout, composition: float | None = None, temperature: float | None = None) -> None:
        self.campaign = campaign.copy()  # the original may gain results meanwhile
        self.composition = campaign.candidates.level_near("composition", composition)
        self.temperature = campaign.candidates.level_near("temperature", temperature)

    @cached_property
    def _map_levels(self) -> list[Floats]:
        levels = [_thinned(each) for each in self.campaign.candidates.levels]
        return levels if self.campaign.candidates.maps_temperature else [*levels[:2], np.array([self.temperature])]

    @property
    def map_axes(self) -> tuple[Floats, Floats]:
        """The pressures, and the compositions or temperatures, of `plane`."""
        return self._map_levels[PRESSURE], self._map_levels[self.campaign.candidates.map_axis]

    @cached_property
    def plane(self) -> Slice:
        """The model over the map, with pressure changing slowest."""
        return self._slice("plane", lambda: mesh(*self._map_levels))

    @cached_property
    def isotherm(self) -> Slice:
        """At the grid's pressures, and finely enough between them to show any gap."""

        def points() -> Floats:
            levels = _thinned(self.campaign.candidates.levels.pressure)
            pressures = np.union1d(levels, np.geomspace(levels[0], levels[-1], 100))
            return mesh(pressures, self.composition, self.temperature)

        return self._slice(f"isotherm at {self.composition}", points)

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
        """Which points belong on this temperature's map and on no other."""
        candidates = self.campaign.candidates
        levels = candidates.levels.temperature
        if len(levels) == 1 or candidates.maps_temperature:
            return np.ones(len(points), dtype=bool)
        return np.asarray(levels[np.abs(points[:, [TEMPERATURE]] - levels).argmin(axis=1)] == self.temperature)

    @property
    def results_on_isotherm(self) -> Measurements:
        results = self.campaign.measurements
        _, composition, temperature = results.points.T
        on_line = np.isclose(composition, self.composition, atol=1e-3)
        return results[on_line & np.isclose(temperature, self.temperature, rtol=1e-3, equal_nan=True)]

    @property
    def held_temperature(self) -> list[str]:
        return [] if np.isnan(self.temperature) else [f"{figures(self.temperature, 4)} K"]

    @property
    def held_composition(self) -> list[str]:
        species = self.campaign.species
        is_pure = len(species) == 1 and self.composition == 1
        return [] if is_pure else [f"{species[0]} fraction {figures(self.composition)}"]
