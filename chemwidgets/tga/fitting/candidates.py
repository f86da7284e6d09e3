"""Fitted models, each tested on heating rates that it has not seen, and the one rule by which they are compared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.tga.fitting.least_squares import Solution
from chemwidgets.tga.fitting.mass_curves import MassCurves
from chemwidgets.tga.fitting.peak_search import FRACTION, LN_E, PEAK
from chemwidgets.tga.fitting.uncertainty import independent_points
from chemwidgets.tga.physics.materials import Material
from chemwidgets.tga.physics.mechanisms import NTH_ORDER

LEAST_GAIN = 0.1  # by which a further component must cut the error on left-out heating rates
CLEAR_GAIN = 0.2  # by which another mechanism or scheme must
NEGLIGIBLE = 3e-4  # of the mass: an error that is not worth a component
_CLOSE_MATCH = 0.002  # of the mass
_OTHER_SHAPE = 3.0  # times more that is unexplained, which no luck in predicting makes up for
_TRACE = 0.015  # of the mass
_BALANCE_DRIFT = 1e-3  # of the mass: what a single run can be trusted to


@dataclass(frozen=True, eq=False)
class Candidate:
    """A solution of a problem. `groups` are the runs that are left out together, and `effort` that of each refit."""

    problem: MassCurves
    solution: Solution
    groups: Sequence[Sequence[int]]
    effort: float = 2.0

    @cached_property
    def material(self) -> Material:
        return self.problem.material(self.solution.x)

    @property
    def count(self) -> int:
        return len(self.problem.rows(self.solution.x))

    @property
    def lag(self) -> float:
        return self.problem.lag(self.solution.x)

    @property
    def n_parameters(self) -> int:
        lower, upper = self.problem.bounds(self.solution.x)
        return int(np.sum(lower < upper)) - 1

    @property
    def name(self) -> tuple[str, str]:
        """Its scheme, and its mechanisms other than nth order."""
        others = dict.fromkeys(each.mechanism for each in self.material.components if each.mechanism != NTH_ORDER)
        return self.material.scheme, " + ".join(sorted(others)) or NTH_ORDER

    @cached_property
    def folds(self) -> list[Floats]:
        """Its parameters when refitted without each group."""
        groups = self.groups if len(self.groups) > 1 else []
        return [self.problem.without(group).refine(self.solution.x, effort=self.effort).x for group in groups]

    @cached_property
    def misfit(self) -> Floats:
        return self.problem.misfit(self.solution.x)

    @property
    def rmse(self) -> float:
        return self.problem.rmse(self.misfit)

    @property
    def held_out_rmse(self) -> float:
        return self.problem.rmse(self._held_out_misfit) if self.folds else float("nan")

    def beats(self, other: "Candidate", gain: float) -> bool:
        """Whether it is better by more than drift or a thermocouple's offset could explain."""
        # On a close fit, a further step may be following drift. It has more to prove, unless it predicts far better.
        is_suspect = self.count > other.count and not _OTHER_SHAPE * self.held_out_rmse < other.held_out_rmse
        least = other.is_adequate * (gain if is_suspect else gain / 2)
        is_real = self.unexplained < (1 - least) * other.unexplained
        is_real &= other.has_phantom or not self.has_phantom
        # On a sharp step, the left-out error is mostly the runs' offsets, and a wrong shape may be lucky with them.
        has_the_shape = self.count <= other.count and _OTHER_SHAPE * self.unexplained < other.unexplained
        return is_real and (has_the_shape or self.predicts_better(other, gain))

    def improves_on(self, smaller: "Candidate") -> bool:
        """Whether its further components are worth having.

        Where runs scatter, the scatter is most of the left-out error, and a real component can hardly cut that by a
        tenth. It then shows by mending a misfit that the instrument cannot explain, and by predicting no worse.
        """
        if self.beats(smaller, LEAST_GAIN):
            return True
        if len(self.groups) < 3 or smaller.is_adequate or self.has_phantom > smaller.has_phantom:
            return False
        return self.unexplained < (1 - CLEAR_GAIN) * smaller.unexplained and self.held_out_rmse < smaller.held_out_rmse

    def predicts_better(self, other: "Candidate", gain: float) -> bool:
        if len(self.groups) > 2:
            plain, beyond = self.held_out_rmse / other.held_out_rmse, self.error / other.error
            return plain < 1 - gain or (beyond < 1 - gain and plain < 1 - gain / 2) or beyond < 0.5
        # A fit to the one rate that would be left says little, so this is BIC on the points that are independent.
        points = max(independent_points(other.misfit), 16)
        added = max(self.n_parameters - other.n_parameters, 2)
        return bool(2 * points * np.log(other.error / self.error) > added * np.log(points))

    @cached_property
    def unexplained(self) -> float:
        """The fitted error that neither the model nor the instrument can account for."""
        return float(np.hypot(self.problem.rmse(self.problem.unexplained(self.solution.x)), NEGLIGIBLE))

    @property
    def is_adequate(self) -> bool:
        """Whether it matches the runs about as well as a balance can be trusted."""
        return self.unexplained**2 < _BALANCE_DRIFT**2 + 2 * self.problem.noise_variance

    @property
    def has_phantom(self) -> bool:
        """Whether a trace of a component has its E or its peak on a bound, as one that follows drift or drying has."""
        is_stopped = self.problem.on_bounds(self.solution.x)[:, [LN_E, PEAK]].any(axis=1)
        return any(is_stopped & (self.problem.rows(self.solution.x)[:, FRACTION] < _TRACE))

    def polished(self) -> "Candidate":
        """Fully refined. If it is adequate, and its errors are mostly drift and offsets, those are discounted."""
        problem, rest = self.problem, self.problem.unexplained(self.solution.x)
        if self.is_adequate and len(self.groups) > 1 and self.rmse > 2 * problem.rmse(rest):
            problem = problem.discounting_artefacts(
                self.unexplained / np.sqrt(min(independent_points(rest) / len(rest), 10))
            )
        elif self.effort >= 2:
            return self
        return Candidate(problem, problem.refine(self.solution.x, effort=3), self.groups)

    @cached_property
    def error(self) -> float:
        """What the instrument cannot explain of the left-out error or, with under three rates, of the fitted one."""
        misfit, floor = (self._held_out_misfit, NEGLIGIBLE) if len(self.groups) > 2 else (self.misfit, _BALANCE_DRIFT)
        return float(np.hypot(self.problem.rmse(self.problem.beyond_the_instrument(misfit)), floor))

    @cached_property
    def _held_out_misfit(self) -> Floats:
        misfit = np.empty_like(self.misfit)
        for x, group in zip(self.folds, self.groups, strict=True):
            misfit[group] = self.problem.misfit(x)[group]
        return misfit


def by_count(candidates: Iterable[Candidate]) -> tuple[Candidate, list[Candidate]]:
    """Of ever larger candidates, the last that was a real gain, and all that were tried."""
    candidates = iter(candidates)
    tried = [best := next(candidates)]
    for candidate in candidates:
        tried.append(candidate)
        if candidate.improves_on(best):
            best = candidate
        elif candidate.solution.cost > best.solution.cost / 2:  # else it fits so much better that the next may gain
            break
    return best, tried


def simplest_adequate(candidates: Iterable[Candidate]) -> Candidate:
    """From the simplest up, each takes over if it is clearly better, or is as simple and better at all."""

    def complexity(each: Candidate) -> tuple[int, int, int]:
        unusual = sum(step.mechanism != NTH_ORDER for step in each.material.components)
        return each.count, unusual + (each.material.scheme != "parallel"), each.n_parameters

    best, *others = sorted(candidates, key=lambda each: (complexity(each), each.error))
    for candidate in others:
        if candidate.beats(best, CLEAR_GAIN):
            best = candidate
    return best


def choose(usual: Candidate, others: Sequence[Candidate]) -> Candidate:
    """The usual model, unless another is clearly better, or does as well with half the steps.

    To name a mechanism is to say that it has the shape of the curves. On a rough fit, one may predict a little better
    only by standing in for reactions that the model lacks. So it must match closely, or halve what is unexplained.
    """

    def is_rival(other: Candidate) -> bool:
        if len(other.groups) < 3 and not other.is_adequate:
            return False  # with no rate to spare for a test, only a match to the noise is evidence
        if not other.is_adequate and other.unexplained > max(_CLOSE_MATCH, usual.unexplained / 2):
            return False
        is_as_good = 2 * other.count <= usual.count and not usual.beats(other, LEAST_GAIN)
        is_as_good &= other.is_adequate or other.error < usual.error
        return is_as_good or other.beats(usual, CLEAR_GAIN)

    return simplest_adequate([*filter(is_rival, others)] or [usual])


def ranking(chosen: Candidate, unlagged: Candidate, candidates: Iterable[Candidate]) -> pd.DataFrame:
    """A row for the best of each scheme and mechanism, with the least left-out error first.

    The candidates have no thermal lag, so they are judged against the best model that has none either.
    """
    by_name: dict[tuple[str, str], list[Candidate]] = {}
    for each in candidates:
        by_name.setdefault(each.name, []).append(each)
    best = {name: simplest_adequate(alike) for name, alike in by_name.items()} | {unlagged.name: unlagged}

    def standing(other: Candidate) -> str:
        if other is chosen:
            return "chosen"
        if other is unlagged or unlagged.beats(other, CLEAR_GAIN):
            return "worse"
        return "needs more steps" if other.count > unlagged.count else "cannot be told apart"

    shown = dict.fromkeys([chosen, *best.values()] if by_name else [chosen])
    table = pd.DataFrame(
        [(*each.name, each.count, each.lag, each.rmse, each.held_out_rmse, standing(each)) for each in shown],
        columns=["scheme", "mechanism", "n_components", "thermal_lag", "rmse", "held_out_rmse", "standing"],
    )
    table = table.sort_values("held_out_rmse" if len(chosen.groups) > 2 else "rmse", kind="stable")
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))
