"""Which model a set of runs supports: how many steps, by which mechanisms, in which scheme."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress, stage
from chemwidgets.tga.fitting.alternatives import Search, Trial
from chemwidgets.tga.fitting.artefacts import USUAL_OFFSET
from chemwidgets.tga.fitting.candidates import LEAST_GAIN, NEGLIGIBLE, Candidate, by_count, choose, simplest_adequate
from chemwidgets.tga.fitting.least_squares import Solution
from chemwidgets.tga.fitting.mass_curves import MassCurves
from chemwidgets.tga.fitting.scheme_curves import USUAL_LAG, Step
from chemwidgets.tga.physics.mechanisms import NTH_ORDER
from chemwidgets.tga.physics.schemes import SCHEMES

MOST_CHOSEN = 6
_LONGEST_CHAIN = 3
_RATES_FOR_LAG = 4  # a lag and E both shift the curves, so it takes three rates to tell them apart, and one to test
_CLOSE = 0.0015  # of the mass: runs that scatter more cannot show the order of a step that follows
_LAG_GAIN = LEAST_GAIN / 2  # since it is one parameter, where a component is four
_ROUGH, _FAIR = 0.3, 1.0  # efforts of refitting


class Wanted(NamedTuple):
    """What the user has fixed. One mechanism holds for every step."""

    n_components: int | None
    order: float | None
    mechanisms: tuple[str, ...]
    scheme: str | None
    lag: float | None


class Choice(NamedTuple):
    """`counts` are the candidates among which the number of steps was chosen."""

    best: Candidate
    counts: list[Candidate]
    others: list[Candidate]


def plain_fits(problem: MassCurves, most: int, progress: Progress) -> Iterator[Solution]:
    """The best fit found with 1, 2, ... parallel steps of nth order. Each is also sought by pruning the next larger."""
    larger = problem.grown(problem.empty(), problem.tries)
    for count in range(1, most + 1):
        progress((count - 1) / most, f"Fitting {count} component{'s' * (count > 1)}")
        solution, larger = larger, problem.grown(larger, problem.tries)
        if count == 1 and larger.cost > 0.9 * solution.cost:
            larger = min(larger, problem.halved(solution), key=lambda each: each.cost)
        if count > 1 and (pruned := problem.pruned(larger)).cost < 0.99 * solution.cost:
            solution = pruned
            larger = min(larger, problem.grown(solution, problem.tries), key=lambda each: each.cost)
        yield problem.refine(problem.in_order(solution.x), effort=3)


def can_show_lag(rates: Sequence[float]) -> bool:
    """Whether usual offsets of the runs' temperatures would leave a usual lag in sight, at these rates in K/min.

    E shifts the curves nearly as ln β does, and a lag as β. So only the part of β that ln β cannot mimic tells of it.

    >>> can_show_lag([2, 5, 10, 20]), can_show_lag([3, 10, 30, 60])
    (False, True)
    """
    ramps = np.array([rate for rate in rates if rate > 0]) / 60
    if len(ramps) < _RATES_FOR_LAG:
        return False
    rest = ramps - np.polyval(np.polyfit(np.log(ramps), ramps, 1), np.log(ramps))
    return bool(USUAL_LAG * np.linalg.norm(rest) > USUAL_OFFSET)


def _viable(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that could take the place of parallel steps of nth order."""
    return [each for each in candidates if each.effort > _ROUGH and not each.material.is_plain]


class Chooser:
    """Runs the search that `wanted` leaves open. Competing steps show only in the yield, so they need `has_yields`."""

    def __init__(
        self,
        problem: MassCurves,
        groups: Sequence[Sequence[int]],
        wanted: Wanted,
        progress: Progress,
        *,
        has_yields: bool,
    ) -> None:
        self._problem, self._groups, self._wanted, self._progress = problem, groups, wanted, progress
        self._rates = [problem.ramp_rates[list(group)].mean() for group in groups]
        self._schemes_tried = [name for name in list(SCHEMES)[1:] if has_yields or "competing" not in name]
        self._doing = (0.3, "Trying other mechanisms")
        self._search = Search(problem, lambda: progress(*self._doing))

    def choice(self) -> Choice:
        """The best model with no thermal lag."""
        count, order, mechanisms, scheme, _ = self._wanted
        found = plain_fits(self._problem, count or MOST_CHOSEN, stage(self._progress, 0, 0.3))
        plain = (Candidate(self._problem, each, self._groups) for each in found)
        tried = list(plain) if count else []
        usual, tried = (tried[-1], tried) if count else by_count(plain)
        fits = {each.count: each.solution for each in tried}

        if scheme not in (None, "parallel"):
            return self._fixed_scheme(str(scheme), fits, usual)
        if set(mechanisms) - {NTH_ORDER}:
            trials = (
                self._search.with_mechanisms(fits[size], mechanisms * (size // len(mechanisms)), order)
                for size in ([count] if count else fits)
            )
            return Choice(*by_count(map(self._candidate, trials)), [])

        others: list[Candidate] = []
        if len(self._groups) > 1 and order is None:  # at one rate, any mechanism fits with some E
            others += [] if mechanisms else self._mechanisms(fits, usual)
            others += [] if scheme else self._schemes(fits, usual)
            others += [] if mechanisms or scheme else self._both(fits, usual, others)
        for done, each in enumerate(others):
            self._progress(0.7 + 0.3 * done / len(others), "Leaving out each heating rate")
            _ = each.folds
        best = choose(usual, _viable(others))
        return Choice(best, [usual] if count else tried, [usual, *others])

    def with_lag(self, choice: Choice) -> Choice:
        """The same, unless a thermal lag is given, or predicts left-out rates better."""
        lag, best = self._wanted.lag, choice.best
        is_sought = can_show_lag(self._rates) and not (best.is_adequate and best.count == 1)
        if lag == 0 or (lag is None and not is_sought):
            return choice
        self._doing = (0.95, "Trying a thermal lag")

        def lagged(each: Candidate) -> Candidate:
            return Candidate(*self._search.with_lag(each.problem, each.solution.x, lag), self._groups)

        first = lagged(best)
        if lag is None and not first.predicts_better(best, _LAG_GAIN / 2):
            return choice
        counts = [first if each is best else lagged(each) for each in choice.counts]
        winner = reduce(lambda old, new: new if new.improves_on(old) else old, counts)
        # The lag may have been what a scheme, or a further step beside a mechanism, was standing in for.
        rivals = [each for each in _viable(choice.others) if each.count < best.count]
        simplest = sorted(rivals, key=lambda each: (each.count, each.error))[:2]
        winner = choose(winner, [*map(lagged, simplest), *[first] * (first not in counts)])
        is_gain = winner.predicts_better(best, _LAG_GAIN)
        is_simpler = winner.count < best.count and not best.beats(winner, LEAST_GAIN)
        return Choice(winner, counts, choice.others) if lag is not None or is_gain or is_simpler else choice

    def _mechanisms(self, fits: dict[int, Solution], usual: Candidate) -> list[Candidate]:
        """With as many steps as usual, and before that with so few that they would be a gain in themselves.

        Two are tried even if one is usual, since a second step of the wrong shape may have gained nothing.
        """
        few = range(1, min(usual.count // 2 + (usual.count < 5), 3) + 1)
        found: list[Candidate] = []
        for size in (
            [usual.count] if self._wanted.n_components else sorted({*few, usual.count, 1 if usual.is_adequate else 2})
        ):
            tried = [self._candidate(trial, usual) for trial in self._search.mechanisms(fits[size])]
            viable = _viable(tried)
            is_settled = choose(usual, viable) is not usual
            found += tried if is_settled or size == usual.count else viable
            if is_settled and any(each.is_adequate for each in viable):
                break
        return found

    def _schemes(self, fits: dict[int, Solution], usual: Candidate) -> list[Candidate]:
        found = []
        for done, name in enumerate(self._schemes_tried):
            self._doing = (0.5 + 0.05 * done, f"Trying {name} steps")
            found += self._in_scheme(name, fits, usual, Step())
        return found

    def _both(self, fits: dict[int, Solution], usual: Candidate, others: list[Candidate]) -> list[Candidate]:
        """Two linked steps whose first has another mechanism, where a misfit or many steps hint at them."""
        leader = choose(usual, _viable(others))
        has_misfit = leader is not usual and leader.unexplained > 1.5 * NEGLIGIBLE
        if not (has_misfit or (leader.is_adequate and leader.count > 2)):
            return []
        self._doing = (0.7, "Trying mechanisms in linked steps")
        names = [name for name in self._schemes_tried if "-" not in name and self._wanted.n_components in (None, 2)]
        trials = (self._search.led_by_a_mechanism(name, 2, fits) for name in names)
        return [self._candidate(trial, usual) for trial in trials if trial]

    def _fixed_scheme(self, name: str, fits: dict[int, Solution], usual: Candidate) -> Choice:
        self._doing = (0.5, f"Fitting {name} steps")
        head = Step(next(iter(self._wanted.mechanisms), NTH_ORDER), order=self._wanted.order)
        if not (found := self._in_scheme(name, fits, usual, head, is_fixed=True)):
            raise InputError(f"A {name} scheme needs at least {2 + ('-' in name)} components.")
        best = simplest_adequate(found)
        return Choice(best, list(({each.count: each for each in found} | {best.count: best}).values()), [])

    def _in_scheme(
        self, name: str, fits: dict[int, Solution], usual: Candidate, head: Step, *, is_fixed: bool = False
    ) -> list[Candidate]:
        split = min(usual.count + 1, MOST_CHOSEN)  # or it could win by a step that the parallel fit may not have
        sizes = {"consecutive": range(2, _LONGEST_CHAIN + 1), "competing": sorted({2, 3, split})}
        found, rival = [], None if is_fixed else usual
        for size in [self._wanted.n_components] if self._wanted.n_components else sizes.get(name, [3]):
            if trial := self._search.scheme(name, size, fits, head):
                found.append(self._candidate(trial, rival))
                is_close = is_fixed or (size <= usual.count + 1 and usual.unexplained < _CLOSE)
                if (
                    "consecutive" in name
                    and head.order is None
                    and is_close
                    and not any(each.unexplained < 1.5 * NEGLIGIBLE for each in found)
                ):
                    freed = self._search.with_free_orders(trial, fits)
                    found += [self._candidate(freed, rival)] * (freed.solution.cost < 0.7 * trial.solution.cost)
        viable = [each for each in found if each.effort > _ROUGH]
        return viable or sorted(found, key=lambda each: each.rmse)[:1]

    def _candidate(self, trial: Trial, usual: Candidate | None = None) -> Candidate:
        """One that cannot beat `usual` is refitted only roughly."""
        candidate = Candidate(*trial, self._groups)
        if usual is None:
            return candidate
        is_hopeless = candidate.unexplained > (1.5 if candidate.count < usual.count else 1) * usual.unexplained
        return replace(candidate, effort=_ROUGH if is_hopeless else _FAIR)
