"""Measured mass curves as a least-squares problem: all runs at once, each along its own measured temperature."""

from collections.abc import Sequence
from copy import copy
from functools import cache
from itertools import product
from typing import Any, Self

import numpy as np

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga.fitting.artefacts import Artefacts
from chemwidgets.tga.fitting.least_squares import Solution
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
from chemwidgets.tga.physics.components import Component
from chemwidgets.tga.physics.kinetics import History
from chemwidgets.tga.physics.materials import Material

E_RANGE = (2e4, 2e6)  # J/mol
MAX_ORDER = 5.0
_POINTS = 140  # of each run, at which model and data are compared
_LEAD_IN = 20  # intervals that carry the reactions from the start of a run to the window
_PRECISION = 2e-6  # of the mass
_DICTIONARY_E = (5e4, 1e5, 2e5, 4e5, 8e5)
_DICTIONARY_TEMPERATURES = 36
_SPREAD_OF_LN_E = 0.35  # expected among one material's reactions: that of an E anywhere from 80 to 280 kJ/mol
_POINTS_WORTH = 4  # independent points in a run whose misfit is smooth
_LIKELY_OFFSET, _MOST_OFFSET = 1.0, 2.5  # K
_PENALTIES = 12  # residuals after the data: two on the fractions, one on each component's E, and one on the lag


class MassCurves(Problem):
    """The cost is the mean over runs of the mean squared error in mass, as a fraction of the dry mass.

    Like the data, the model is divided by its mass at the start of the window. That frees the scale of the
    fractions and the residue, so a last residual holds their sum at 1, and plain bounds keep each above 0.

    A small component could buy a little fit with an absurd E, which would ruin every forecast. So each ln E is drawn
    towards their mean, by a penalty in proportion to the misfit: runs that are matched to their noise feel none.
    """

    max_residue = 1.5
    tolerance = 1e-3
    tries = 4  # starts from which each further component is sought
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
        self._spacings, self._cooling = np.array(spacings), self._history.mean_slope()
        self.noise_variance = float(np.mean([each.run.noise**2 for each in stretches])) + _PRECISION**2
        self.ramp_rates = np.array([0 if each.hold_temperature else each.run.heating_rate for each in stretches])
        self._artefacts = Artefacts(stretches, chosen, self._spacings)
        self._discounts: Floats | None = None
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

    def rows(self, x: Floats) -> Floats:
        """A row of parameters for each component, as a view of `x`."""
        return components_of(x)

    def material(self, x: Floats) -> Material:
        rows = self.rows(x)
        return Material(map(Component, *arrhenius_of(rows), self._fractions(x), rows[:, ORDER]))

    def lag(self, x: Floats) -> float:
        """The seconds by which the sample follows its thermocouple."""
        return 0.0

    def on_bounds(self, x: Floats) -> Mask:
        """Which of `rows` are free, but were stopped by a bound."""
        lower, upper, rows = (self.rows(each) for each in (*self.bounds(x), x))
        return (lower < upper) & ((rows <= lower) | (rows >= upper))

    def in_order(self, x: Floats) -> Floats:
        """The same parameters, with the coolest peak first."""
        return np.append(x[0], self.rows(x)[np.argsort(self.rows(x)[:, PEAK])])

    def hasty(self) -> Self:
        """The same problem with a search that takes half the time, and now and then stops in a worse minimum."""
        problem = copy(self)
        problem.tolerance, problem.first_effort, problem.most_dropped, problem.tries = 3e-3, 0.2, 2, 3
        return problem

    def without(self, runs: Sequence[int]) -> Self:
        """The same problem with these runs given no weight."""
        problem = copy(self)
        problem._weigh(np.isin(np.arange(len(self._observed)), runs, invert=True).astype(float))
        return problem

    def by_run(self, residual: Floats) -> Floats:
        """A weighted residual as errors in mass, with a row a run."""
        errors: Floats = residual / np.where(self.weights > 0, self.weights, np.inf)
        return errors[:-_PENALTIES].reshape(self._observed.shape)

    def misfit(self, x: Floats) -> Floats:
        """Model less data, with a row a run, whatever its weight."""
        misfit: Floats = self._model(x)[0] - self._observed
        return misfit

    def rmse(self, misfit: Floats) -> float:
        return float(np.sqrt((self._spacings * misfit**2).sum(axis=1).mean()))

    def beyond_the_instrument(self, misfit: Floats) -> Floats:
        """What is left of any misfit once each run is allowed its artefacts.

        Drift that all runs share has shifted the fitted fractions, so one factor on the loss is allowed too.
        """
        return self._artefacts.beyond(misfit, 0.05 * (1 - self._observed)[None], _LIKELY_OFFSET)

    def unexplained(self, x: Floats) -> Floats:
        """The misfit that would be left if the artefacts were fitted together with the parameters."""
        (mass, slopes), (lower, upper) = self._model(x), self.bounds(x)
        free = (lower < x) & (x < upper)
        return self._artefacts.beyond(
            mass - self._observed, (slopes * self.longest_steps(x)[:, None, None])[free], _MOST_OFFSET
        )

    def discounting_artefacts(self, scatter: float) -> Self:
        """The same problem by generalised least squares: see `Artefacts.discounts`."""
        problem = copy(self)
        problem._discounts = self._artefacts.discounts(scatter)
        return problem

    def with_firm_total(self, solution: Solution) -> Solution:
        """For intervals. The search holds the sum of the fractions only lightly, but that is no doubt about them."""
        jacobian = solution.jacobian.copy()
        jacobian[:, -_PENALTIES] /= self.weights[-_PENALTIES]
        return solution._replace(jacobian=jacobian)

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        mass, slopes = self._model(x)
        size, rows = mass.size, self.rows(x)
        residual, jacobian = np.zeros(size + _PENALTIES), np.zeros((len(x), size + _PENALTIES))
        residual[:size] = self.weights[:size] * (mass - self._observed).ravel()
        np.multiply(slopes.reshape(len(x), -1), self.weights[:size], out=jacobian[:, :size])
        if self._discounts is not None:
            every = np.vstack([residual, jacobian])[:, :size].reshape(-1, *mass.shape).transpose(1, 0, 2)
            every = (every @ self._discounts).transpose(1, 0, 2).reshape(-1, size)
            residual[:size], jacobian[:, :size] = every[0], every[1:]

        routes, shares = self._routes(x), 1 + FRACTION + rows.shape[1] * np.arange(len(rows))
        losses = routes @ rows[:, FRACTION]
        residual[size] = self.weights[size] * (x[0] + losses[0] - 1)
        jacobian[0, size], jacobian[shares, size] = self.weights[size], self.weights[size] * routes[0]
        if (excess := losses.max() - losses[0] - x[0]) > 0:  # no other route may lose more than there is
            residual[size + 1], jacobian[0, size + 1] = excess, -1
            jacobian[shares, size + 1] = routes[losses.argmax()] - routes[0]

        prior = self._pull * self._prior(x)
        departures, cost = prior @ x, residual[:size] @ residual[:size]
        blurred = cost + 9 * self.noise_variance
        strength, by_cost = cost / np.sqrt(blurred), (1 - cost / (2 * blurred)) / np.sqrt(blurred)
        residual[size + 2 :] = strength * departures
        by_misfit = 2 * by_cost * (jacobian[:, :size] @ residual[:size])
        jacobian[:, size + 2 :] = by_misfit[:, None] * departures + strength * prior.T
        return residual, jacobian

    def _prior(self, x: Floats) -> Floats:
        """The matrix that gives, from the parameters, each departure from what is expected, in standard deviations."""
        return _from_mean_ln_E(*self.rows(x).shape, len(x)) / _SPREAD_OF_LN_E

    def _routes(self, x: Floats) -> Floats:
        """As `schemes.routes` gives them. The residue among the parameters is that of the first."""
        return np.ones((1, len(self.rows(x))))

    def _fractions(self, x: Floats) -> Floats:
        fractions = self.rows(x)[:, FRACTION]
        losses = self._routes(x) @ fractions
        return np.asarray(np.minimum(fractions / max(x[0] + losses[0], losses.max(), 1e-300), 1))

    def _model(self, x: Floats) -> tuple[Floats, Floats]:
        """The mass at each point, and its derivative by each parameter."""
        slopes = np.zeros((len(x), *self._observed.shape))
        slopes[0] = 1
        mass = x[0] + self._unreacted(x, slopes[1:]) + 1e-9
        dry = mass[:, :1]
        return mass / dry, (slopes - slopes[..., :1] * (mass / dry)) / dry

    def _unreacted(self, x: Floats, slopes: Floats) -> Floats:
        """The mass above the residue. Its derivatives go into `slopes`, which has a row a parameter."""
        rows = self.rows(x)
        return self._of_nth_order(rows, self._history, slopes.reshape(*rows.shape, *self._observed.shape))

    def _of_nth_order(self, rows: Floats, history: History, slopes: Floats) -> Floats:
        components = rows[:, None, None]
        E, ln_A = arrhenius_of(components)
        gained = history.exposures(E, ln_A)
        exposure = self._total(gained)
        moment = self._total(gained * E / R * (history.mean - E / R * history.variance))
        order, fraction = components[..., ORDER], components[..., FRACTION]
        excess = np.where(np.abs(order - 1) < 1e-6, 1e-6, order - 1)
        growth = np.maximum(excess * exposure, 1e-12 - 1)
        ln_growth = np.log1p(growth)
        left = np.exp(np.maximum(ln_growth * (-1 / excess), -200))  # `kinetics.remaining`, whose parts the slopes need
        mass = fraction * left
        by_exposure = mass / (-1 - growth)
        by_energy, by_peak = ln_k_slopes(E, components[..., PEAK])
        slopes[:, LN_E] = by_exposure * (by_energy * exposure - moment)
        slopes[:, PEAK] = by_exposure * by_peak * exposure
        slopes[:, ORDER] = (mass * ln_growth + by_exposure * growth) / excess**2
        slopes[:, FRACTION] = left
        return np.asarray(mass.sum(axis=0))

    def _shapes(self, peaks: Floats) -> Floats:
        peaks = peaks[:, None, None]
        left = kinetics.remaining(self._total(self._history.exposures(*arrhenius_of(peaks))), peaks[..., ORDER])
        return np.pad((left - left[..., :1]).reshape(len(left), -1), [(0, 0), (0, _PENALTIES)])

    def _total(self, gained: Floats) -> Floats:
        return gained.cumsum(axis=-1)[..., _LEAD_IN - 1 :]

    def _weigh(self, of_runs: Floats) -> None:
        self.weights = np.append(np.sqrt(self._spacings * of_runs[:, None] / of_runs.sum()), [0.01] * _PENALTIES)
        self._pull = 1 / np.sqrt(_POINTS_WORTH * of_runs.sum())


@cache
def _from_mean_ln_E(count: int, width: int, size: int) -> Floats:
    matrix = np.zeros((_PENALTIES - 2, size))
    matrix[:count, 1 + LN_E : 1 + count * width : width] = np.eye(count) - 1 / max(count, 1)
    return matrix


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
