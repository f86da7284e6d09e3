"""What a search is after: one response, the desirability of several, or their Pareto front.

Beliefs are on each response's modelled scale. Outcomes are in its own unit, with the responses along the last axis.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from chemwidgets.common.acquisition import Aim, Belief, greedy_batch, log_acquisition, merit
from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.progress import Progress
from chemwidgets.doe.optimum.goals import Goal
from chemwidgets.doe.sequential.problem.responses import Response

_DRAWS, _ROUGH_DRAWS = 128, 6
_OPTIMISM = 1.5  # standard deviations, by which candidates are first sifted
_HEADROOM, _FOOTROOM = 0.5, 0.1  # of the range of the results, where a goal has no limits
_NOTABLE_GAIN = 0.05  # in utility; it stands for a factor of e in a score
_ROWS_AT_ONCE = 2**15


@dataclass(frozen=True, eq=False)
class Objective:
    """`outcomes` has a row for each measured run, with a prediction standing in for any response that it lacks."""

    responses: Sequence[Response]
    outcomes: Floats

    @property
    def label(self) -> str:
        """Of `worth`, for an axis."""
        raise NotImplementedError

    @property
    def wish(self) -> str:
        return listing(response.wish for response in self.responses)

    def worth(self, outcomes: Floats) -> Floats:
        """One number for each outcome, where higher is better."""
        raise NotImplementedError

    def progress(self) -> Floats:
        """The best so far after each run, in the terms of `label`."""
        return np.maximum.accumulate(self.worth(self.outcomes))

    def beats(self, outcomes: Floats, margin: float) -> Mask:
        return np.asarray(self.worth(outcomes) > self.worth(self.outcomes).max() + margin)

    def beating(self, margin: float) -> str:
        """What `beats` means, after 'the chance that a run will'."""
        raise NotImplementedError

    def sift(self, means: Floats, sds: Floats) -> Floats:
        """A quick score for each candidate, on a logarithmic scale. The beliefs have a column for each response."""
        raise NotImplementedError

    def batch(
        self, beliefs: Sequence[Belief], n: int, pending: Sequence[int], rng: np.random.Generator, progress: Progress
    ) -> Integers:
        raise NotImplementedError

    def natural(self, modelled: Floats) -> Floats:
        return np.stack([response.natural(modelled[..., at]) for at, response in enumerate(self.responses)], axis=-1)

    def merits(self, outcomes: Floats) -> Floats:
        return np.stack([merit(outcomes[..., at], each.aim) for at, each in enumerate(self.responses)], axis=-1)

    @cached_property
    def on_front(self) -> Mask:
        """Which runs no other equals in every response and beats in one."""
        merits = self.merits(self.outcomes)
        return np.array([not ((merits >= own).all(axis=1) & (merits > own).any(axis=1)).any() for own in merits], bool)


class OneResponse(Objective):
    """Expected improvement."""

    @property
    def label(self) -> str:
        return self.responses[0].label

    def worth(self, outcomes: Floats) -> Floats:
        return merit(outcomes[..., 0], self.responses[0].aim)

    def progress(self) -> Floats:
        return self.responses[0].best_so_far(self.outcomes[:, 0])

    def beating(self, margin: float) -> str:
        response = self.responses[0]
        amount = f"{figures(margin)} percentage points" if response.unit == "%" else response.quantity(margin)
        return f"beat it by more than {amount}" if margin else "beat it"

    @cached_property
    def _aim_and_best(self) -> tuple[Aim, float]:
        response = self.responses[0]
        aim = response.aim if isinstance(response.aim, str) else float(response.modelled(response.aim))
        return aim, float(merit(response.modelled(response.measured), aim).max())

    def sift(self, means: Floats, sds: Floats) -> Floats:
        return log_acquisition(means[:, 0], sds[:, 0], *self._aim_and_best)

    def batch(
        self, beliefs: Sequence[Belief], n: int, pending: Sequence[int], rng: np.random.Generator, progress: Progress
    ) -> Integers:
        return greedy_batch(beliefs[0], n, *self._aim_and_best, pending=pending)


class _Several(Objective):
    """The expected gain in a utility, by Monte Carlo. Each draw may have a utility of its own."""

    def utility(self, outcomes: Floats, count: int) -> Floats:
        """As [draw, candidate], from outcomes for each of `count` draws or for all alike."""
        raise NotImplementedError

    def sift(self, means: Floats, sds: Floats) -> Floats:
        hopes = means + _OPTIMISM * sds * [-1 if response.aim == "min" else 1 for response in self.responses]
        for at, response in enumerate(self.responses):
            if not isinstance(response.aim, str):
                hopes[:, at] = np.clip(response.modelled(response.aim), 2 * means[:, at] - hopes[:, at], hopes[:, at])
        best = self.utility(self.outcomes[None], _ROUGH_DRAWS).max(axis=1, keepdims=True)
        blocks = (
            self.natural(hopes[start : start + _ROWS_AT_ONCE]) for start in range(0, len(hopes) or 1, _ROWS_AT_ONCE)
        )
        gains = np.concatenate([(self.utility(block[None], _ROUGH_DRAWS) - best).max(axis=0) for block in blocks])
        return np.asarray(gains / _NOTABLE_GAIN)

    def batch(
        self, beliefs: Sequence[Belief], n: int, pending: Sequence[int], rng: np.random.Generator, progress: Progress
    ) -> Integers:
        means = np.column_stack([belief.mean for belief in beliefs])
        strata = np.tile((np.arange(_DRAWS) + 0.5) / _DRAWS, (len(beliefs), 1))
        normal = ndtri(rng.permuted(strata, axis=1)).T[:, None]
        best = self.utility(self.outcomes[None], _DRAWS).max(axis=1, keepdims=True)
        believed = self.utility(self.natural(means)[None], _DRAWS)
        chosen: list[int] = []
        taken = list(pending)
        for step in range(min(n, len(means) - len(pending))):
            progress(step / n, "Choosing the batch")
            for position in taken:
                best = np.maximum(best, believed[:, position, None])
                for belief in beliefs:
                    belief.believe(position)
            sds = np.column_stack([belief.sd for belief in beliefs])
            gains = self.utility(self.natural(means + normal * sds), _DRAWS) - best
            # Where no draw gains, the nearest miss ranks the candidates.
            scores = np.maximum(gains, 0).mean(axis=0) + 1e-6 * gains.max(axis=0)
            scores[[*pending, *chosen]] = -np.inf
            chosen += (taken := [int(scores.argmax())])
        return np.array(chosen, dtype=int)


class Desirability(_Several):
    """Derringer and Suich's geometric mean."""

    label = "Desirability"

    @cached_property
    def goals(self) -> list[Goal]:
        """With limits. An ideal that is not given lies beyond the best result, so that there is room to improve."""
        return [_with_limits(response) for response in self.responses]

    def _combined(self, ramps: Sequence[Floats]) -> Floats:
        shares = np.array([goal.importance for goal in self.goals])
        powers = shares / shares.sum() * [goal.weight for goal in self.goals]
        return np.asarray(np.prod([ramp**power for ramp, power in zip(ramps, powers, strict=True)], axis=0))

    def _ramps(self, outcomes: Floats) -> list[Floats]:
        return [np.minimum(goal.ramps(outcomes[..., at]).min(axis=0), 1) for at, goal in enumerate(self.goals)]

    def worth(self, outcomes: Floats) -> Floats:
        return self._combined([np.maximum(ramp, 0) for ramp in self._ramps(outcomes)])

    def utility(self, outcomes: Floats, count: int) -> Floats:
        """Never quite 0, so that the search still knows which way to go when no run meets every limit."""
        return self._combined([(ramp + np.hypot(ramp, 0.02)) / 2 for ramp in self._ramps(outcomes)])

    def beating(self, margin: float) -> str:
        return f"beat its desirability by more than {figures(margin)}"


class ParetoFront(_Several):
    """The hypervolume that the front encloses, which is the mean over directions of a power of its reach."""

    label = "Share of the front's present hypervolume"

    @cached_property
    def _frame(self) -> tuple[Floats, Floats]:
        """The worst merit that is of any use, and the range of each."""
        merits = self.merits(self.outcomes)
        spans = np.where(np.ptp(merits, axis=0) > 0, np.ptp(merits, axis=0), 1.0)
        worst = merits.min(axis=0) - _FOOTROOM * spans
        for at, response in enumerate(self.responses):
            goal = response.goal
            limits = {"max": [goal.low], "min": [goal.high], "target": [goal.low, goal.high]}[goal.goal]
            if given := [limit for limit in limits if limit is not None]:
                worst[at] = merit(given, response.aim).min()
        return worst, spans

    def utility(self, outcomes: Floats, count: int) -> Floats:
        worst, spans = self._frame
        size = len(self.responses)
        directions = np.abs(np.random.default_rng(0).standard_normal((count, 1, size)))
        directions[:size] = (0.2 + np.eye(size))[:count, None]
        directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
        reach = ((self.merits(outcomes) - worst) / spans / directions).min(axis=-1)
        return np.asarray(np.where(reach > 0, np.abs(reach) ** size, reach * 1e-3))

    def worth(self, outcomes: Floats) -> Floats:
        """The volume that an outcome encloses alone, which is largest for a good compromise."""
        worst, spans = self._frame
        return np.asarray(np.maximum((self.merits(outcomes) - worst) / spans, 0).prod(axis=-1))

    def progress(self) -> Floats:
        volumes = np.maximum.accumulate(self.utility(self.outcomes[None], 8 * _DRAWS).clip(0), axis=1).mean(axis=0)
        return np.asarray(volumes / (volumes[-1] or 1))

    def beats(self, outcomes: Floats, margin: float) -> Mask:
        worst, spans = self._frame
        merits = self.merits(outcomes)
        beyond = (merits > worst).all(axis=-1)
        for run in self.merits(self.outcomes[self.on_front]):
            beyond &= (merits > run + margin * spans).any(axis=-1)
        return np.asarray(beyond)

    def beating(self, margin: float) -> str:
        return f"extend the front by more than {figures(100 * margin)}% of a response's range"


def _with_limits(response: Response) -> Goal:
    goal, results = response.goal, response.measured
    low, high = goal.limits(results)
    span = high - low or abs(high) or 1.0
    below, above = {"max": (_FOOTROOM, _HEADROOM), "min": (_HEADROOM, _FOOTROOM)}.get(goal.goal, (_FOOTROOM, _FOOTROOM))
    if goal.low is None:
        low = max(low - below * span, response.low) if goal.goal == "min" else low - below * span
    if goal.high is None:
        high = min(high + above * span, response.high) if goal.goal == "max" else high + above * span
    if not (low < high and (goal.goal != "target" or low < (goal.target or 0) < high)):
        raise InputError(f"The limits of {response.name!r} must rise from low to high, with any target between.")
    return replace(goal, low=low, high=high)
