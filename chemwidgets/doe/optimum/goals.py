"""What is wanted of a response, and Derringer and Suich's desirability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.doe.columns.roles import is_unwanted
from chemwidgets.doe.regression.models import Model


@dataclass(frozen=True)
class Goal:
    """What is wanted of one response, scored as a desirability from 0 to 1.

    As a specification it is at least `low` for "max", at most `high` for "min", and between them for "target".

    Parameters
    ----------
    goal : {"max", "min", "target"}
        Desirability rises from `low` to `high` for "max", falls for "min", and peaks at `target` for "target".
    low, high : float, optional
        In the response's unit. By default, the extremes that were observed.
    target : float, optional
        The value to hit, in the response's unit.
    weight : float
        Bends the ramp. Above 1, only values near the ideal score well.
    importance : float
        The response's share in the geometric mean of several desirabilities.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.Goal("max", low=70, high=90).desirability(85).item()
    0.75
    """

    goal: Literal["max", "min", "target"] = "max"
    low: float | None = None
    high: float | None = None
    target: float | None = None
    weight: float = 1.0
    importance: float = 1.0

    def limits(self, observed: Floats) -> tuple[float, float]:
        """As given, or else the observed extremes, widened to clear the target and the other limit.

        :meta private:
        """
        margin, target = float(np.ptp(observed)) / 10, self.target if self.goal == "target" else None
        lowest = min([observed.min(), *(value - margin for value in (target, self.high) if value is not None)])
        highest = max([observed.max(), *(value + margin for value in (target, self.low) if value is not None)])
        return float(lowest if self.low is None else self.low), float(highest if self.high is None else self.high)

    def completed(self, model: Model) -> "Goal":
        """The same goal with both limits, checked.

        :meta private:
        """
        require_choice(self.goal, ("max", "min", "target"), "goal")
        if self.goal == "target" and self.target is None:
            raise InputError(f"Give {model.response!r} a target to hit.")
        low, high = self.limits(model.study.observed)
        if not (low < high and (self.goal != "target" or low < (self.target or 0) < high)):
            raise InputError(f"The limits of {model.response!r} must rise from low to high, with any target between.")
        if not (self.weight > 0 and self.importance > 0):
            raise InputError(f"The weight and importance of {model.response!r} must be above 0.")
        return replace(self, low=low, high=high)

    def describe(self, model: Model) -> str:
        """In words, such as 'yield (%) at least 70, ideally 85'.

        :meta private:
        """
        low, high = (figures(limit, 4) for limit in self.limits(model.study.observed))
        wanted = {
            "max": f"at least {low}, ideally {high}",
            "min": f"at most {high}, ideally {low}",
            "target": f"{low} to {high}, ideally {figures(self.target or 0, 4)}",
        }
        return f"{model.study.label} {wanted[self.goal]}"

    @property
    def specification(self) -> tuple[float, float]:
        """:meta private:"""
        assert self.low is not None
        assert self.high is not None
        return -np.inf if self.goal == "min" else self.low, np.inf if self.goal == "max" else self.high

    def ramps(self, values: Floats) -> Floats:
        """One row for each straight line that bounds the desirability, before it is cut to 0..1 and bent.

        :meta private:
        """
        assert self.low is not None
        assert self.high is not None
        ideal = {"max": self.high, "min": self.low, "target": self.target}[self.goal]
        assert ideal is not None
        return np.array([(values - worst) / (ideal - worst) for worst in (self.low, self.high) if worst != ideal])

    def desirability(self, values: Floats) -> Floats:
        """Score values of the response. The goal must have both limits.

        Parameters
        ----------
        values : array of float
            In the response's unit.

        Returns
        -------
        array of float
            From 0, which is unacceptable, to 1, which is ideal.
        """
        return np.asarray(self.ramps(values).min(axis=0).clip(0, 1) ** self.weight)


Models = Model | Sequence[Model] | Mapping[str, Model]
Goals = Mapping[str, Goal | str | float]
Aims = list[tuple[Model, Goal]]


def usual_goal(response: str) -> Literal["max", "min"]:
    """What is sought when nobody has said: less of anything like an impurity or a cost, and otherwise more."""
    return "min" if is_unwanted(response) else "max"


def as_goal(goal: Goal | str | float) -> Goal:
    """A goal from "max", "min" or a number to hit."""
    if isinstance(goal, Goal):
        return goal
    return Goal(goal) if isinstance(goal, str) else Goal("target", target=float(goal))  # type: ignore[arg-type]


def listed(models: Models) -> list[Model]:
    return [models] if isinstance(models, Model) else list(models.values() if isinstance(models, Mapping) else models)


def pair_goals(models: Models, goals: Goals) -> Aims:
    """Each goal, completed, with its response's model."""
    by_response = {model.response: model for model in listed(models)}
    if not goals:
        raise InputError("Give at least one response a goal.")
    for response in goals:
        require_choice(response, by_response, "model of")
    aims = [(by_response[name], as_goal(goal).completed(by_response[name])) for name, goal in goals.items()]
    first = aims[0][0]
    for model, _ in aims:
        if [(f.name, f.levels) for f in model.space.factors] != [(f.name, f.levels) for f in first.space.factors]:
            raise InputError(
                f"The models of {first.response!r} and {model.response!r} differ in their factors or levels."
            )
    return aims


def recoded(points: Floats, source: Model, target: Model) -> Floats:
    """Points from one model's coding to another's, which differs if its response has gaps."""
    ours, theirs = source.space, target.space
    return points if ours == theirs else (ours.centres + ours.scales * points - theirs.centres) / theirs.scales


def overall_desirability(aims: Aims, predictions: Sequence[Floats]) -> Floats:
    shares = np.array([goal.importance for _, goal in aims])
    each = np.array([goal.desirability(values) for (_, goal), values in zip(aims, predictions, strict=True)])
    return np.asarray((each ** (shares / shares.sum())[:, None]).prod(axis=0))
