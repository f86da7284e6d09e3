"""The search among mechanisms and schemes. Each starts from a fit of parallel nth-order reactions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.tga.fitting.least_squares import Solution
from chemwidgets.tga.fitting.mass_curves import MassCurves
from chemwidgets.tga.fitting.peak_search import FRACTION, LN_E, PEAK
from chemwidgets.tga.fitting.scheme_curves import SchemeCurves, Step
from chemwidgets.tga.physics.mechanisms import AVRAMI, MECHANISMS, NTH_ORDER
from chemwidgets.tga.physics.schemes import Link

_MINOR = 0.1  # of the loss: a step too small to show its mechanism
_MOST_MIXED = 3  # steps, beyond which only the main one's mechanism is sought
_PROMISING = 0.6  # of the cost: a fall that is worth following up
_UNLIKE_NTH = (Step(AVRAMI), Step("3D diffusion"))  # a step that starts late, and one that starts early
_STAGGER = 15.0  # K between the steps into which one is split


class Trial(NamedTuple):
    problem: SchemeCurves
    solution: Solution

    @property
    def rows(self) -> Floats:
        return self.problem.rows(self.solution.x)


class Search:
    """`check` is called before each refinement, so that the work can be cancelled."""

    def __init__(self, curves: MassCurves, check: Callable[[], None]) -> None:
        self._curves, self._check = curves, check

    def with_lag(self, problem: MassCurves, x: Floats, lag: float | None) -> Trial:
        """Any solution, refitted with a thermal lag in s, which is itself fitted if it is None."""
        self._check()
        rows = problem.rows(x)
        steps = problem.steps if isinstance(problem, SchemeCurves) else [Step()] * len(rows)
        lagging = SchemeCurves(self._curves, steps, lag)
        return Trial(lagging, lagging.refine(lagging.start_from(x[0], rows), effort=2))

    def with_mechanisms(self, plain: Solution, mechanisms: Sequence[str], order: float | None) -> Trial:
        """Parallel steps of these mechanisms, the coolest first."""
        steps = [Step(mechanism, order=order) for mechanism in mechanisms]
        return self._fit(steps, plain.x[0], self._curves.rows(plain.x), range(len(steps)), effort=1.5)

    def mechanisms(self, plain: Solution) -> Iterator[Trial]:
        """Each mechanism in place of the main step's. Then the other steps get their turn, and it a second one."""
        rows = self._curves.rows(plain.x)
        shares = rows[:, FRACTION] / (rows[:, FRACTION].sum() + 1e-12)
        main, *others = np.argsort(-shares)[: max(np.sum(shares > _MINOR), 1)].tolist()
        first = best = self._fit([Step()] * len(rows), plain.x[0], rows)
        for at in [main, *others] if len(rows) <= _MOST_MIXED else [main]:
            trials = [self._swapped(best, at, name) for name in MECHANISMS if name != NTH_ORDER]
            leader = _simplest(trials)
            is_gain = leader.solution.cost < _PROMISING * best.solution.cost
            yield from trials if at == main else [leader] * is_gain
            best = leader if is_gain else best
        if any(step != first.problem.steps[at] for at, step in enumerate(best.problem.steps) if at != main):
            yield _simplest([self._swapped(best, main, name) for name in MECHANISMS])
        if len(rows) == 2:
            yield from self._pairs(plain, best)

    def scheme(self, name: str, count: int, plains: dict[int, Solution], head: Step) -> Trial | None:
        """The best `count` steps in that scheme, from fits by their count. None if so many do not suit it."""
        starts = list(self._starts(name, count, plains))
        trials = []
        for links, residue, rows in starts:
            steps = [head if link == "parallel" else Step(NTH_ORDER, link, head.order or 1.0) for link in links]
            trials.append(self._fit(steps, residue, rows, range(count), effort=0.4))
        if not trials:
            return None
        best = min(trials, key=lambda trial: trial.solution.cost)
        return Trial(best.problem, best.problem.refine(best.solution.x))

    def led_by_a_mechanism(self, name: str, count: int, plains: dict[int, Solution]) -> Trial | None:
        """As `scheme`, with whichever mechanism but nth order suits its first step best."""
        trials = [self.scheme(name, count, plains, Step(each)) for each in MECHANISMS if each != NTH_ORDER]
        return _simplest(found) if (found := [each for each in trials if each]) else None

    def with_free_orders(self, trial: Trial, plains: dict[int, Solution]) -> Trial:
        """Steps that follow are first sought at first order, which is far quicker."""
        steps = [step._replace(order=None) for step in trial.problem.steps]
        trials = [self._fit(steps, trial.solution.x[0], trial.rows)]
        if len(steps) == 2 and (plain := plains.get(2)):  # since a wrong order may have led to a wrong minimum
            trials.append(self._fit(steps, plain.x[0], self._curves.rows(plain.x), [0]))
        return min(trials, key=lambda each: each.solution.cost)

    def _starts(self, name: str, count: int, plains: dict[int, Solution]) -> Iterator[tuple[list[Link], float, Floats]]:
        is_split = "competing" in name
        length = count - is_split
        if length < 1 + ("consecutive" in name):
            return
        for source in filter(plains.__contains__, (length, length - 1) if "consecutive" in name else (length,)):
            residue, rows = plains[source].x[0], self._curves.rows(plains[source].x)
            rows = rows if source == length else _staggered(rows)
            later: Link = "follows" if "consecutive" in name else "parallel"
            links: list[Link] = ["parallel", *[later] * (length - 1)]
            if not is_split:
                yield links, residue, rows
                continue
            at = {"competing": int(rows[:, FRACTION].argmax()), "competing-consecutive": 0}.get(name, length - 1)
            for ratio in (0.7, 1.4):  # the charring path is usually the one of lower E, but need not be
                spare = min(residue, 0.3 * rows[at, FRACTION])
                gas, char = rows[at] + [0, 8, 0, spare], rows[at] * [1, 1, 1, 0.6]
                char[LN_E], char[PEAK] = char[LN_E] + np.log(ratio), char[PEAK] + 20
                split = np.vstack([rows[:at], gas, char, rows[at + 1 :]])
                yield [*links[: at + 1], "competes", *links[at + 1 :]], residue - spare, split

    def _pairs(self, plain: Solution, best: Trial) -> Iterator[Trial]:
        """Where two steps overlap and both have the wrong shape, changing one at a time may gain nothing."""
        rows = self._curves.rows(plain.x)
        trials = [self._fit(steps, plain.x[0], rows, [0, 1], effort=0.5) for steps in product(_UNLIKE_NTH, repeat=2)]
        if (pair := _simplest(trials)).solution.cost < _PROMISING * best.solution.cost:
            for at in (0, 1):
                pair = _simplest([self._swapped(pair, at, name) for name in MECHANISMS])
            yield pair

    def _swapped(self, trial: Trial, at: int, mechanism: str) -> Trial:
        steps = [Step(mechanism) if position == at else step for position, step in enumerate(trial.problem.steps)]
        return self._fit(steps, trial.solution.x[0], trial.rows, [at], effort=0.7)

    def _fit(
        self, steps: Sequence[Step], residue: float, rows: Floats, fresh: Sequence[int] = (), effort: float = 1.0
    ) -> Trial:
        self._check()
        problem = SchemeCurves(self._curves, steps)
        return Trial(problem, problem.refine(problem.start_from(residue, rows, fresh), effort=effort))


def _simplest(trials: Sequence[Trial]) -> Trial:
    """The best, where each further parameter must cut the cost by a tenth, and another mechanism by half of that."""

    def penalised(trial: Trial) -> float:
        lower, upper = trial.problem.bounds(trial.solution.x)
        unusual = sum(step.mechanism != NTH_ORDER for step in trial.problem.steps)
        return float(trial.solution.cost * 1.1 ** (np.sum(lower < upper) + unusual / 2))

    return min(trials, key=penalised)


def _staggered(rows: Floats) -> Floats:
    """With the main step cut into a small early one and the rest."""
    at = int(rows[:, FRACTION].argmax())
    early, late = rows[at] * [1, 1, 1, 0.3], rows[at] * [1, 1, 1, 0.7]
    early[PEAK] -= _STAGGER
    return np.vstack([rows[:at], early, late, rows[at + 1 :]])
