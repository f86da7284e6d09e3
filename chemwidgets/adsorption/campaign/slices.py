"""Cuts through a campaign's model for plotting: maps and isotherms, beside the results and any truth."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.adsorption.campaign.readout import Learner
from chemwidgets.adsorption.campaign.scoring import relative_errors
from chemwidgets.adsorption.points import COMPOSITION, PRESSURE, TEMPERATURE, Belief, Floats, Measurements, mesh

_MOST_LEVELS = 60


@dataclass(frozen=True, eq=False)
class Slice:
    """Arrays have a row a point and a column a species."""

    points: Floats
    belief: Belief
    in_gap: np.ndarray
    truth: Floats  # NaN where the table has none

    @property
    def uncertainty(self) -> Floats:
        """The model's standard deviation, in % of the uptake."""
        return 100 * self.belief.spread

    @property
    def true_error(self) -> Floats:
        return relative_errors(self.belief.uptake, self.truth)


def cut(campaign: Learner, points: Floats) -> Slice:
    rows = campaign.candidates.locate(points)
    truth = np.where(rows[:, None] >= 0, campaign.candidates.truth.uptakes[rows], np.nan)
    return Slice(points, *campaign.believe(points), truth)


def _thinned(levels: Floats) -> Floats:
    return np.unique(levels[np.linspace(0, len(levels) - 1, _MOST_LEVELS).round().astype(int)])


def second_axis(campaign: Learner) -> int:
    """What a map shows against pressure: composition, or temperature if only that varies."""
    levels = campaign.candidates.levels
    return TEMPERATURE if len(levels[COMPOSITION]) == 1 < len(levels[TEMPERATURE]) else COMPOSITION


def plane(campaign: Learner, temperature: float) -> tuple[Floats, Floats, Slice]:
    """The grid's pressures, its values on the second axis, and the model there with pressure changing slowest."""
    levels, axis = [_thinned(each) for each in campaign.candidates.levels], second_axis(campaign)
    if axis == COMPOSITION:
        levels[TEMPERATURE] = np.array([temperature])
    return levels[PRESSURE], levels[axis], cut(campaign, mesh(*levels))


def isotherm(campaign: Learner, composition: float, temperature: float) -> Slice:
    """At the grid's pressures, and finely enough between them to show any gap."""
    pressures = _thinned(campaign.candidates.levels[PRESSURE])
    return cut(
        campaign, mesh(np.union1d(pressures, np.geomspace(pressures[0], pressures[-1], 100)), composition, temperature)
    )


def near_level(campaign: Learner, points: Floats, column: int, level: float) -> np.ndarray:
    """Which points are nearer to `level` than to any other of the grid's values in that column."""
    levels = campaign.candidates.levels[column]
    if len(levels) == 1:
        return np.ones(len(points), dtype=bool)
    return np.asarray(levels[np.abs(points[:, [column]] - levels).argmin(axis=1)] == level)


def results_on_isotherm(campaign: Learner, composition: float, temperature: float) -> Measurements:
    results = campaign.measurements
    on_line = np.isclose(results.points[:, COMPOSITION], composition, atol=1e-3)
    return results[on_line & np.isclose(results.points[:, TEMPERATURE], temperature, rtol=1e-3, equal_nan=True)]
