"""First-order components from rows of features, by fitting the physics to each."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import require_choice
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga.fitting.least_squares import Solution
from chemwidgets.tga.fitting.peak_search import FRACTION, PEAK, Problem, arrhenius_of, components_of, ln_k_slopes
from chemwidgets.tga.inverse.features import DEFAULT_GRID, Grid
from chemwidgets.tga.inverse.parameters import MAX_COMPONENTS, map_rows, parameter_table
from chemwidgets.tga.physics import kinetics
from chemwidgets.tga.physics.kinetics import METHODS, Method

_E_RANGE = (1e4, 5e6)  # J/mol
_PRECISION = 2e-6  # of the peak; features are kept in single precision


def invert(
    features: Any,
    *,
    method: Method = "exact",
    grid: Grid = DEFAULT_GRID,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Find first-order components in each row of features, by fitting the physics.

    Their number is chosen by BIC, which suits the independent noise of a database. For measured runs, use `fit`.

    Parameters
    ----------
    features : array
        A row of loss rates for each material, in 1/s.
    method : {"exact", "euler"}
        How the curves were made: exactly, or by explicit Euler steps as in the trees study.
    grid : Grid
        The temperatures and heating rates of the features.
    n_jobs : int, optional
        Worker processes. None uses every core for a large job, and one for a small one.
    progress : callable, optional
        Gets the share done and a few words.

    Returns
    -------
    DataFrame
        A row a material: `n_components`, `ln_A1` to `ln_A3`, `E1` to `E3` (J/mol) and the fractions `Y1` to `Y3`. The
        largest fraction comes first, and an absent component is zeros.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.invert(tga.generate_database(2, n_components=2).features)["n_components"].tolist()
    [2, 2]
    """
    require_choice(method, METHODS, "method")
    work = partial(_invert_row, grid=grid, method=method)
    found = map_rows(work, grid.check(features), n_jobs=n_jobs, progress=progress, message="Fitting materials")
    return parameter_table(*found.transpose(1, 0, 2))


def _invert_row(row: Floats, grid: Grid, method: Method) -> Floats:
    """ln A, E and Y, with a column a component."""
    components = components_of(_search(RateCurves(row, grid, method)).x)
    E, ln_A = arrhenius_of(components)
    return np.pad([ln_A, E, components[:, FRACTION]], [(0, 0), (0, MAX_COMPONENTS - len(E))])


def _search(problem: "RateCurves") -> Solution:
    size = len(problem.weights)
    price = 1 - np.exp(-3 * np.log(size) / size)  # the share of the cost that three parameters must save, by BIC

    def larger(solution: Solution) -> Solution | None:
        if solution.cost <= problem.good_enough:
            return None
        starts = [start for gain, start in problem.proposals(solution, 2) if gain > price * solution.cost / 2]
        grown = problem.best_from(starts) if starts else solution
        return grown if grown.cost < (1 - price) * solution.cost else None

    fits = [problem.grown(problem.empty(), 1)]
    # One too many can lead out of a local minimum, once the least useful is dropped again.
    while len(fits) <= MAX_COMPONENTS and (grown := larger(fits[-1])):
        fits.append(grown)
    best = fits.pop()
    while fits:
        spare = len(fits) >= MAX_COMPONENTS
        if not spare and not problem.may_spare_one(best, price):
            break
        smaller = min(problem.pruned(best), fits.pop(), key=lambda fit: fit.cost)
        if not spare and best.cost < (1 - price) * smaller.cost and smaller.cost > problem.good_enough:
            break
        best = smaller
    return best


class RateCurves(Problem):
    """One row of features. Each heating rate's curve is weighted by the inverse of its peak."""

    max_residue = 0.0
    tolerance = 1e-4

    def __init__(self, row: Floats, grid: Grid, method: Method) -> None:
        self._grid, self._method = grid, method
        heights = np.abs(row).reshape(grid.shape).max(axis=1).astype(float)
        self.weights = np.repeat(1 / np.maximum(heights, 1e-3 * heights.max()), grid.shape[1])
        self._observed = row * self.weights
        self.good_enough = grid.size * _PRECISION**2
        self.lower = np.array([np.log(_E_RANGE[0]), max(grid.temperatures[0] - 50, 50), 1, 0])
        self.upper = np.array([np.log(_E_RANGE[1]), grid.temperatures[-1] + 100, 1, 2])
        self.peaks, self.shapes = _dictionary(grid, method)

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        components = components_of(x)[:, None, None]
        jacobian = np.zeros((len(x), self._grid.size))
        if not len(components):
            return -self._observed, jacobian
        E, ln_A = arrhenius_of(components)
        energy = E / (R * self._grid.temperatures)
        k = kinetics.rate_constant(E, ln_A, 1 / self._grid.temperatures)
        left, exposure, moment = (self._euler if self._method == "euler" else self._exact)(k, energy)
        unit = k * left * self.weights.reshape(self._grid.shape)
        curves = components[..., FRACTION] * unit
        by_ln_k = curves * (1 - exposure)
        by_energy, by_peak = ln_k_slopes(E, components[..., PEAK])
        rows = jacobian[1:].reshape(len(components), 4, *self._grid.shape)
        rows[:, 0] = by_energy * by_ln_k + curves * (moment - energy)
        rows[:, PEAK] = by_peak * by_ln_k
        rows[:, FRACTION] = unit
        return curves.sum(axis=0).ravel() - self._observed, jacobian

    def _exact(self, k: Floats, energy: Floats) -> tuple[Floats, Floats, Floats]:
        """What remains, −∂ln(that)/∂ln A, and the same weighted by E/RT."""
        share, scale = kinetics.scaled_e2(energy), k * self._grid.temperatures
        exposure, moment = (
            (integral - integral[..., :1]) * self._grid.seconds_per_kelvin
            for integral in (scale * share, scale * (1 - share))
        )
        return np.exp(-np.minimum(exposure, 200)), exposure, moment

    def _euler(self, k: Floats, energy: Floats) -> tuple[Floats, Floats, Floats]:
        steps = k * (self._grid.step * self._grid.seconds_per_kelvin)
        shares = np.where(steps < 1, steps / np.maximum(1 - steps, 1e-9), 0)
        exposure, moment = (np.cumsum(terms, axis=-1) - terms for terms in (shares, shares * energy))
        return kinetics.euler_remaining(steps), exposure, moment

    def may_spare_one(self, solution: Solution, price: float) -> bool:
        """Whether some fraction is so poorly fixed that the others might stand in for it."""
        return bool(self.worths(solution, 1e-12).min() < 3 * price * max(solution.cost, self.good_enough))


@lru_cache(maxsize=4)
def _dictionary(grid: Grid, method: Method) -> tuple[Floats, Floats]:
    """Peaks of five widths, the narrow ones set closer together."""
    peaks = []
    first, last = grid.temperatures[[0, -1]]
    for rate in np.geomspace(0.001, 0.01, 5):
        width = kinetics.REFERENCE_RATE / 60 / (np.e * rate)
        temperatures = np.arange(first + 10, last, max(0.7 * width, (last - first) / 250))
        E, _ = kinetics.peak_to_arrhenius(rate, temperatures)
        peaks.append(np.column_stack([np.log(E), temperatures, np.ones(len(E))]))
    table = np.vstack(peaks)
    E, ln_A = arrhenius_of(table[:, None])
    shapes = grid.curves(E, ln_A, np.ones_like(E), method)
    return table, np.where(shapes > 1e-9, shapes, 0)
