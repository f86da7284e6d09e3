"""Kinetics from measured runs: one set of parallel reactions for all of them, and how many there should be."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import whole_number
from chemwidgets.common.progress import Progress, silent
from chemwidgets.tga import checks
from chemwidgets.tga.fitting import caveats
from chemwidgets.tga.fitting.least_squares import Solution
from chemwidgets.tga.fitting.mass_curves import MAX_ORDER, MassCurves, material_of
from chemwidgets.tga.fitting.peak_search import FRACTION, LN_E, ORDER, PEAK, arrhenius_of, components_of
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.fitting.uncertainty import independent_points, jackknife_margin, linear_margin
from chemwidgets.tga.measured.runs import Run, as_runs
from chemwidgets.tga.measured.windows import WindowChoice, basis_notes, choose_window, rate_groups, stretches_of

MAX_COMPONENTS = 8
_MOST_CHOSEN = 6
_LEAST_GAIN = 0.1  # by which a further component must cut the error on left-out heating rates
_NEGLIGIBLE = 1e-4  # of the mass: an error that is not worth a component
_BALANCE_DRIFT = 1e-3  # of the mass: what a single run can be trusted to
_TRIES = 4


def fit(
    runs: Run | Iterable[Run],
    *,
    n_components: int | None = None,
    order: float | None = None,
    window: WindowChoice = None,
    progress: Progress = silent,
) -> Fit:
    """Fit parallel reactions to the mass curves of all runs at once.

    Left to itself it chooses the count by leaving out one heating rate at a time, fits each order (at most 5),
    and takes the `window` (K) from the end of drying to the end of heating.
    """
    runs = as_runs(runs)
    count = None if n_components is None else whole_number(n_components, "n_components", 1, MAX_COMPONENTS)
    order = None if order is None else checks.number(order, "order", 0, MAX_ORDER)
    chosen_window = choose_window(runs, window)
    stretches = stretches_of(runs, chosen_window)
    problem, groups = MassCurves(stretches, order), rate_groups(stretches)

    solutions = _solutions(problem, progress, count or _MOST_CHOSEN)
    if count is None:
        best, tried = _choose(problem, groups, solutions)
    else:
        *_, solution = solutions
        tried = [best := _Candidate.of(problem, groups, solution)]

    material, intervals = material_of(best.solution.x), _intervals(problem, best)
    notes = [
        *basis_notes(stretches, chosen_window),
        *caveats.head_start_notes(material, stretches),
        *caveats.design_notes(runs, groups),
        *caveats.bound_notes(problem, best.solution.x),
        *caveats.identifiability_notes(intervals),
    ]
    selection = pd.DataFrame(
        [(each.count, np.sqrt(each.solution.cost), each.held_out_rmse) for each in tried],
        columns=["n_components", "rmse", "held_out_rmse"],
    )
    return Fit(
        material,
        stretches,
        chosen_window,
        intervals,
        selection.set_index("n_components"),
        tuple(notes),
        tuple(map(material_of, best.folds)),
        tuple(map(tuple, groups)),
        {
            "n_components": count,
            "order": order,
            "window": None if window is None or all(end is None for end in window) else tuple(window),
        },
    )


@dataclass(frozen=True)
class _Candidate:
    """A fit, and its parameters when refitted without each heating rate."""

    solution: Solution
    folds: list[Floats]
    held_out_rmse: float

    @classmethod
    def of(cls, problem: MassCurves, groups: list[list[int]], solution: Solution) -> "_Candidate":
        by_peak = np.argsort(components_of(solution.x)[:, PEAK])
        solution = problem.refine(np.r_[solution.x[0], components_of(solution.x)[by_peak].ravel()], effort=3)
        if len(groups) < 2:
            return cls(solution, [], float("nan"))
        folds = [problem.without(group).refine(solution.x, effort=2).x for group in groups]
        errors = [problem.errors(x)[group].mean() for x, group in zip(folds, groups, strict=True)]
        return cls(solution, folds, float(np.sqrt(np.mean(errors))))

    @property
    def count(self) -> int:
        return len(components_of(self.solution.x))


def _solutions(problem: MassCurves, progress: Progress, most: int) -> Iterator[Solution]:
    """The best fit found with 1, 2, ... components. Each is also sought by pruning the next larger."""
    larger = problem.grown(problem.empty(), _TRIES)
    for count in range(1, most + 1):
        progress((count - 1) / most, f"Fitting {count} component{'s' * (count > 1)}")
        solution, larger = larger, problem.grown(larger, _TRIES)
        if count > 1 and (pruned := problem.pruned(larger)).cost < 0.99 * solution.cost:
            solution = pruned
            larger = min(larger, problem.grown(solution, _TRIES), key=lambda each: each.cost)
        yield solution


def _choose(
    problem: MassCurves, groups: list[list[int]], solutions: Iterable[Solution]
) -> tuple[_Candidate, list[_Candidate]]:
    """The last candidate that was a real gain, and all that were tried."""

    def is_gain(smaller: _Candidate, larger: _Candidate) -> bool:
        if len(groups) > 2:
            floored = [np.hypot(each.held_out_rmse, _NEGLIGIBLE) for each in (smaller, larger)]
            return bool(floored[1] < (1 - _LEAST_GAIN) * floored[0])
        # A fit to the one rate that would be left says little, so this is BIC on the points that are independent.
        points = max(independent_points(problem.by_run(smaller.solution.residual)), 16)
        costs = [each.solution.cost + _BALANCE_DRIFT**2 for each in (smaller, larger)]
        return bool(points * np.log(costs[0] / costs[1]) > 4 * np.log(points))

    candidates = (_Candidate.of(problem, groups, solution) for solution in solutions)
    tried = [best := next(candidates)]
    for candidate in candidates:
        tried.append(candidate)
        if is_gain(best, candidate):
            best = candidate
        elif candidate.solution.cost > best.solution.cost / 2:  # else it fits so much better that the next may gain
            break
    return best, tried


def _intervals(problem: MassCurves, candidate: _Candidate) -> pd.DataFrame:
    """The wider of the jackknife over heating rates and the linear interval, widened for correlation."""
    solution = candidate.solution
    lower, upper = problem.bounds(candidate.count)
    points = independent_points(problem.by_run(solution.residual))
    margin = linear_margin(solution, (lower < solution.x) & (solution.x < upper), points)
    if candidate.folds:
        margin = np.maximum(margin, jackknife_margin(candidate.folds))
    else:
        components_of(margin)[:, [LN_E, ORDER]] = np.nan
    margins, middle = components_of(margin), components_of(solution.x)
    ends: dict[str, dict[str, Any]] = {}
    for end, sign in (("low", -1), ("high", 1)):
        moved = np.clip(middle + sign * margins, problem.lower, problem.upper)
        # The peak is pinned far more tightly than E, so ln A follows E along the line on which the peak stays put.
        E, ln_A = arrhenius_of(np.column_stack([moved[:, LN_E], (middle - sign * np.minimum(margins, 20))[:, PEAK]]))
        ends[end] = {"E": E, "ln_A": ln_A, "order": moved[:, ORDER], "fraction": np.minimum(moved[:, FRACTION], 1)}
    table = pd.DataFrame({f"{name}_{end}": ends[end][name] for name in ends["low"] for end in ends})
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="component"))
