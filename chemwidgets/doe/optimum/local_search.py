"""The search for the best settings: a sample of the region, then SLSQP from its best and most distant points."""

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.progress import Progress
from chemwidgets.doe.optimum.goals import Aims, recoded
from chemwidgets.doe.space.regions import Region

_SAMPLES = 1500
_LEVELS_POLISHED = 6
_MOST_ROUNDS = 5
_STEP = 1e-6
_FLOOR = 0.01  # below this the log of a desirability goes on as a straight line, which leads out of a region of 0
_CERTAINTY = 1e-4  # among equally good settings, prefer those that the model knows best


class Objective:
    """To maximise: the weighted log of each response's lowest ramp, or for a lone goal that ramp itself.

    Ramps have corners, so SLSQP gets one extra variable a response, held below each of its ramps.
    """

    def __init__(self, aims: Aims, *, lone: bool, cautious: bool) -> None:
        self._aims, self._lone, self._cautious = aims, lone, cautious
        shares = np.array([goal.importance for _, goal in aims])
        self._weights = shares / shares.sum() * [goal.weight for _, goal in aims]
        self._owners = np.array([i for i, (_, goal) in enumerate(aims) for _ in range(1 + (goal.goal == "target"))])
        self._certainty = 0.0 if lone and aims[0][1].goal != "target" else _CERTAINTY
        self._ceiling = np.inf if lone else 1.0

    def _evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        """The ramps, and each model's variance as a share of the most that counts as studied."""
        ramps, doubts = [], []
        for model, goal in self._aims:
            mean, variance = model.mean_and_variance(recoded(points, self._aims[0][0], model))
            ramps.append(goal.ramps(model.transform.inverse(mean)).clip(-1e9, 1e9))
            doubts.append(variance / model.leverage_limit)
        return np.vstack(ramps), np.array(doubts)

    def _lowest(self, ramps: Floats) -> Floats:
        return np.minimum([ramps[self._owners == owner].min(axis=0) for owner in range(len(self._aims))], self._ceiling)

    def _worth(self, heights: Floats) -> Floats:
        if self._lone:
            return heights
        return np.asarray(np.log(np.maximum(heights, _FLOOR)) + np.minimum(heights - _FLOOR, 0) / _FLOOR)

    def score(self, points: Floats) -> Floats:
        ramps, doubts = self._evaluate(points)
        scores = self._weights @ self._worth(self._lowest(ramps)) - self._certainty * doubts[0]
        return np.where(self._cautious & (doubts.max(axis=0) > 1 + 1e-6), -np.inf, scores)

    def polish(self, start: Floats, region: Region) -> Floats:
        from scipy.optimize import minimize

        free, n_aims = region.free, len(self._aims)
        nudges = _STEP * np.vstack([np.zeros(len(start)), np.eye(len(start))[free]])
        held = np.eye(n_aims)[self._owners]
        walls = np.hstack([-region.rows[:, free], np.zeros((len(region.limits), n_aims))])
        remembered: dict[bytes, tuple[Floats, Floats]] = {}

        def point(x: Floats) -> Floats:
            moved = start.copy()
            moved[free] = x[: len(free)]
            return moved

        def local(x: Floats) -> tuple[Floats, Floats]:
            """The ramps and then the doubts, with their slopes."""
            if (key := x.tobytes()) not in remembered:
                values = np.vstack(self._evaluate(point(x) + nudges))
                remembered[key] = values[:, 0], (values[:, 1:] - values[:, :1]) / _STEP
            return remembered[key]

        def loss(x: Floats) -> tuple[float, Floats]:
            (values, slopes), heights = local(x), x[len(free) :]
            rise = self._weights / (1 if self._lone else np.maximum(heights, _FLOOR))
            value = self._certainty * values[len(held)] - self._weights @ self._worth(heights)
            return float(value), np.r_[self._certainty * slopes[len(held)], -rise]

        def slack(x: Floats) -> Floats:
            ramps, doubts = np.split(local(x)[0], [len(held)])
            slacks: Floats = np.r_[
                ramps - held @ x[len(free) :], 1 - self._cautious * doubts, region.limits - region.rows @ point(x)
            ]
            return slacks

        def slack_slopes(x: Floats) -> Floats:
            ramps, doubts = np.split(local(x)[1], [len(held)])
            return np.vstack(
                [np.hstack([ramps, -held]), np.hstack([-doubts * self._cautious, np.zeros((n_aims, n_aims))]), walls]
            )

        constraints = [{"type": "ineq", "fun": slack, "jac": slack_slopes}]
        if (in_mixture := np.r_[np.isin(free, region.space.components), np.zeros(n_aims)]).any():
            constraints.append(
                {
                    "type": "eq",
                    "fun": lambda x: point(x)[region.space.components].sum() - 1,
                    "jac": lambda x: in_mixture,
                }
            )
        first = np.r_[start[free], self._lowest(self._evaluate(start[None])[0])[:, 0]]
        bounds = [*zip(region.low[free], region.high[free], strict=True), *[(-np.inf, self._ceiling)] * n_aims]
        result = minimize(
            loss,
            first,
            jac=True,
            bounds=bounds,
            constraints=constraints,
            method="SLSQP",
            options={"ftol": 1e-10, "maxiter": 60},
        )
        return np.clip(point(result.x), region.low, region.high)


def best_point(
    objective: Objective, region: Region, runs: Floats, rng: np.random.Generator, progress: Progress
) -> Floats:
    """`runs` are the experiment's own points, which are always worth starting from."""
    points = region.sample(_SAMPLES, rng)
    # A quadratic's best is often on an edge or corner, where an even sample never falls.
    stretched = np.clip(region.centre + 2 * (points - region.centre), region.low, region.high)
    stretched[:, region.space.of_kind("qualitative")] = points[:, region.space.of_kind("qualitative")]
    points = np.vstack([points, stretched, np.clip(runs, region.low, region.high)])
    points = points[region.contains(points)]
    scores = np.concatenate([objective.score(part) for part in np.array_split(points, len(points) // _SAMPLES + 1)])
    if not np.isfinite(scores).any():
        raise InputError("The constraints and held factors leave nothing of the studied region. Loosen one.")

    def best_of(starts: list[Floats]) -> Floats:
        polished = []
        for at, start in enumerate(starts if region.free else ()):
            progress(at / len(starts), "Searching for the best settings")
            polished.append(objective.polish(start, region))
        found = np.array(polished + starts)
        return np.asarray(found[np.where(region.contains(found), objective.score(found), -np.inf).argmax()])

    starts: list[Floats] = []
    while len(starts) < 1 + min(len(region.free), 8) and np.isfinite(scores).any():
        starts.append(points[scores.argmax()])
        scores[np.abs(points - starts[-1]).max(axis=1) < (0.3 if region.space.components else 0.9)] = -np.inf
    best = best_of(starts)
    for _ in range(_MOST_ROUNDS):
        before = best
        for index in region.space.of_kind("qualitative"):
            others = region.space.sweep(best, index, np.arange(region.low[index], region.high[index] + 1))
            best = best_of([best, *others[np.argsort(-objective.score(others), kind="stable")[:_LEVELS_POLISHED]]])
        if np.allclose(best, before, atol=1e-4):
            break
    return best
