"""Finding components: each is added from a dictionary of peaks, and then all are refined together.

The parameters are the residue, then for each component ln E, its peak temperature at 5 K/min, its order and its
fraction. Unlike ln A and E, these are nearly independent, so the solver converges in a few steps.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga.fitting.least_squares import Solution, minimise
from chemwidgets.tga.physics.kinetics import ln_A_for_peak

LN_E, PEAK, ORDER, FRACTION = range(4)
LONGEST_STEP = (0.5, 40.0, 1.0, 0.5)
_ALIKE = 0.85  # the correlation above which two peaks would lead to the same minimum


def components_of(x: Floats) -> Floats:
    """A row a component."""
    return x[1:].reshape(-1, 4)


def arrhenius_of(components: Floats) -> tuple[Any, Any]:
    """E and ln A."""
    E = np.exp(components[..., LN_E])
    return E, ln_A_for_peak(E, components[..., PEAK])


def ln_k_slopes(E: Any, peak: Any) -> tuple[Any, Any]:
    """∂ln k/∂ln E, less its term −E/RT, and ∂ln k/∂(peak temperature)."""
    return 1 + E / (R * peak), -(2 + E / (R * peak)) / peak


class Problem(ABC):
    """Curves to be matched by a sum of components."""

    lower: Floats  # bounds of one component
    upper: Floats
    max_residue: float
    weights: Floats  # of each residual
    peaks: Floats  # the dictionary: ln E, peak temperature and order in each row
    shapes: Floats  # what a unit of each does to the unweighted residual
    good_enough: float  # a cost at which the data's own precision is reached
    tolerance: float
    first_effort = 0.5  # with which each of several starts is tried
    most_dropped: int | None = None  # how many of the components that matter least are tried for dropping

    @abstractmethod
    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        """The weighted residual, model less data, and its Jacobian."""

    def bounds(self, x: Floats) -> tuple[Floats, Floats]:
        count = len(components_of(x))
        return np.concatenate([[0], *[self.lower] * count]), np.concatenate([[self.max_residue], *[self.upper] * count])

    def longest_steps(self, x: Floats) -> Floats:
        return np.array([0.5, *LONGEST_STEP * len(components_of(x))])

    def refine(self, x: Floats, *, effort: float = 1.0) -> Solution:
        return minimise(
            self.evaluate,
            x,
            *self.bounds(x),
            self.longest_steps(x),
            tolerance=self.tolerance / effort**2,
            good_enough=self.good_enough / 100,
            max_steps=int(40 * effort),
        )

    def empty(self) -> Solution:
        x = np.array([min(self.max_residue, 1.0)])
        residual, jacobian = self.evaluate(x)
        return Solution(x, residual, jacobian, float(residual @ residual))

    def proposals(self, solution: Solution, count: int) -> list[tuple[float, Floats]]:
        """Unlike starting points with one more component, each with the fall in cost that it promises.

        A peak is judged on what the present components could not match even by moving.
        """
        moves = solution.jacobian / (np.linalg.norm(solution.jacobian, axis=1, keepdims=True) + 1e-300)
        sizes, axes = np.linalg.eigh(moves @ moves.T)
        basis = (axes[:, sizes > 1e-9] / np.sqrt(sizes[sizes > 1e-9])).T @ moves
        misfit = (basis @ solution.residual) @ basis - solution.residual
        squared_weights = (self.weights**2).astype(self.shapes.dtype)
        overlaps = self.shapes @ (np.vstack([misfit, basis]) * self.weights).T.astype(self.shapes.dtype)
        norms = np.einsum("ij,ij,j->i", self.shapes, self.shapes, squared_weights) + 1e-20
        amounts = overlaps[:, 0] / (1.001 * norms - np.minimum((overlaps[:, 1:] ** 2).sum(axis=1), norms))
        gains = np.maximum(amounts, 0) * overlaps[:, 0]
        found = []
        for _ in range(count):
            best = gains.argmax()
            start = np.r_[solution.x, self.peaks[best], np.clip(amounts[best], 1e-6, 0.2 if len(moves) > 1 else 1)]
            found.append((float(gains[best]), start))
            gains[self.resembling(best, norms, squared_weights)] = -1
        return found

    def resembling(self, peak: Any, norms: Floats, squared_weights: Floats) -> Any:
        """Which entries of the dictionary are much like one of them."""
        return self.shapes @ (self.shapes[peak] * squared_weights) > _ALIKE * np.sqrt(norms) * np.sqrt(norms[peak])

    def best_from(self, starts: list[Floats]) -> Solution:
        """The best minimum that these starting points lead to."""
        trials = []
        for start in starts:
            trials.append(self.refine(start, effort=self.first_effort))
            if trials[-1].cost <= self.good_enough:
                break
        return self.refine(min(trials, key=lambda trial: trial.cost).x)

    def grown(self, solution: Solution, tries: int) -> Solution:
        """The best fit found with one component more."""
        return self.best_from([start for _, start in self.proposals(solution, tries)])

    def halved(self, solution: Solution) -> Solution:
        """The best fit from two sharper halves of one component, which may span two steps and leave neither room."""
        ((ln_E, peak, order, fraction),) = components_of(solution.x)
        halves = [[(ln_E, peak + way * shift, min(order, 1), fraction / 2) for way in (-1, 1)] for shift in (8, 20)]
        return self.best_from([np.r_[solution.x[0], np.ravel(each)] for each in halves])

    def worths(self, solution: Solution, ridge: float = 1e-6) -> Floats:
        """By how much the cost would rise without each component, if the others could make up for it linearly."""
        norms = np.linalg.norm(solution.jacobian, axis=1) + 1e-100
        scaled = solution.jacobian / norms[:, None]
        variances = np.linalg.inv(scaled @ scaled.T + ridge * np.eye(len(norms))).diagonal() / norms**2
        return components_of(solution.x**2 / variances)[:, FRACTION]

    def pruned(self, solution: Solution) -> Solution:
        """The best fit found with one component fewer."""
        components = components_of(solution.x)
        spare = np.sort(self.worths(solution).argsort()[: self.most_dropped])
        rests = [np.delete(components, position, axis=0) for position in spare]
        return self.best_from([np.r_[solution.x[0], rest.ravel()] for rest in rests])
