"""Measured mass curves as a least-squares problem: all runs at once, each along its own measured temperature."""

from collections.abc import Sequence
from copy import copy
from itertools import product
from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga.fitting.peak_search import (
    FRACTION,
    LN_E,
    ORDER,
    PEAK,
    Problem,
    arrhenius_of,
    components_of,
    ln_k_slopes,
)
from chemwidgets.tga.measured.windows import Stretch
from chemwidgets.tga.physics import kinetics
from chemwidgets.tga.physics.kinetics import History
from chemwidgets.tga.physics.materials import Component, Material

E_RANGE = (2e4, 2e6)  # J/mol
MAX_ORDER = 5.0
_POINTS = 140  # of each run, at which model and data are compared
_LEAD_IN = 20  # intervals that carry the reactions from the start of a run to the window
_PRECISION = 2e-6  # of the mass
_DICTIONARY_E = (5e4, 1e5, 2e5, 4e5, 8e5)
_DICTIONARY_TEMPERATURES = 36


class MassCurves(Problem):
    """The cost is the mean over runs of the mean squared error in mass, as a fraction of the dry mass.

    Like the data, the model is divided by its mass at the start of the window. That frees the scale of the
    fractions and the residue, so a last residual holds their sum at 1, and plain bounds keep each above 0.
    """

    max_residue = 1.5
    tolerance = 1e-3
    good_enough = _PRECISION**2

    def __init__(self, stretches: Sequence[Stretch], order: float | None) -> None:
        chosen, spacings = zip(*map(_points, stretches), strict=True)
        knots = [
            np.r_[each.run.time[np.linspace(0, each.first, _LEAD_IN, endpoint=False).astype(int)], each.time[points]]
            for each, points in zip(stretches, chosen, strict=True)
        ]
        runs = [each.run for each in stretches]
        self._history = History.merged([run.time for run in runs], [run.temperature for run in runs], knots)
        self._observed = np.array([each.mass[points] for each, points in zip(stretches, chosen, strict=True)])
        self._spacings = np.array(spacings)
        self._weigh(np.ones(len(runs)))

        coldest = min(each.temperature.min() for each in stretches)
        hottest = max(each.temperature.max() for each in stretches)
        if any(each.hold_temperature for each in stretches):
            hottest += 100  # what reacts slowly in a hold would peak well above it on a ramp
        self.lower = np.array([np.log(E_RANGE[0]), coldest, 0 if order is None else order, 0])
        self.upper = np.array([np.log(E_RANGE[1]), hottest + 300, MAX_ORDER if order is None else order, 1.5])
        temperatures = np.linspace(coldest, hottest, _DICTIONARY_TEMPERATURES + 1)[1:]
        self.peaks = np.array(list(product(np.log(_DICTIONARY_E), temperatures, (1, 3) if order is None else [order])))
        self.shapes = np.vstack([self._shapes(peaks) for peaks in np.array_split(self.peaks, 12)])

    def without(self, runs: Sequence[int]) -> "MassCurves":
        """The same problem with these runs given no weight."""
        problem = copy(self)
        problem._weigh(np.isin(np.arange(len(self._observed)), runs, invert=True).astype(float))
        return problem

    def errors(self, x: Floats) -> Floats:
        """The mean squared error of each run, whatever its weight."""
        errors: Floats = (self._spacings * (self._model(x)[0] - self._observed) ** 2).sum(axis=1)
        return errors

    def by_run(self, residual: Floats) -> Floats:
        """A weighted residual as plain errors in mass, with a row a run."""
        return (residual / np.where(self.weights > 0, self.weights, np.inf))[:-1].reshape(self._observed.shape)

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        mass, slopes = self._model(x)
        is_share = np.arange(len(x)) % 4 == 0
        residual = self.weights * np.append(mass - self._observed, x[is_share].sum() - 1)
        return residual, self.weights * np.column_stack([slopes.reshape(len(x), -1), is_share])

    def _model(self, x: Floats) -> tuple[Floats, Floats]:
        """The mass at each point, and its derivative by each parameter."""
        components = components_of(x)[:, None, None]
        E, ln_A = arrhenius_of(components)
        gained = self._history.exposures(E, ln_A)
        exposure = self._total(gained)
        moment = self._total(gained * E / R * (self._history.mean - E / R * self._history.variance))
        order, fraction = components[..., ORDER], components[..., FRACTION]
        left = kinetics.remaining(exposure, order)

        excess = np.where(np.abs(order - 1) < 1e-6, 1e-6, order - 1)
        growth = np.maximum(excess * exposure, 1e-12 - 1)
        by_exposure = -fraction * left / (1 + growth)
        by_energy, by_peak = ln_k_slopes(E, components[..., PEAK])
        slopes = np.ones((len(x), *self._observed.shape))
        rows = slopes[1:].reshape(len(components), 4, *self._observed.shape)
        rows[:, LN_E] = by_exposure * (by_energy * exposure - moment)
        rows[:, PEAK] = by_exposure * by_peak * exposure
        rows[:, ORDER] = fraction * left * (np.log1p(growth) - growth / (1 + growth)) / excess**2
        rows[:, FRACTION] = left

        mass = x[0] + (fraction * left).sum(axis=0) + 1e-9
        dry = mass[:, :1]
        return mass / dry, (slopes - slopes[..., :1] * (mass / dry)) / dry

    def _shapes(self, peaks: Floats) -> Floats:
        peaks = peaks[:, None, None]
        left = kinetics.remaining(self._total(self._history.exposures(*arrhenius_of(peaks))), peaks[..., ORDER])
        return np.pad((left - left[..., :1]).reshape(len(left), -1), [(0, 0), (0, 1)])

    def _total(self, gained: Floats) -> Floats:
        return np.cumsum(gained, axis=-1)[..., _LEAD_IN - 1 :]

    def _weigh(self, of_runs: Floats) -> None:
        self.weights = np.append(np.sqrt(self._spacings * of_runs[:, None] / of_runs.sum()), 0.01)


def material_of(x: Floats) -> Material:
    components = components_of(x)
    fractions = components[:, FRACTION] / (x[0] + components[:, FRACTION].sum())
    return Material(map(Component, *arrhenius_of(components), fractions, components[:, ORDER]))


def _points(stretch: Stretch) -> tuple[Any, Floats]:
    """Samples that lie closer where mass falls fast, and the share of the time and temperature that each stands for."""

    def progress(values: Floats) -> Floats:
        rising = np.maximum.accumulate(values) - values[0]
        share: Floats = rising / max(rising[-1], 1e-12)
        return share

    course = progress(stretch.time) + (0 if stretch.hold_temperature else progress(stretch.temperature))
    path = progress(course) + 0.6 * progress(-stretch.mass)
    points = np.searchsorted(path, np.linspace(0, path[-1], _POINTS))
    edges = np.r_[course[0], (course[points[1:]] + course[points[:-1]]) / 2, course[-1]]
    return points, np.diff(edges) / course[-1]
