"""Noticing a chance of the nudge that changed as people were enrolled."""

import math

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import NeedsChoice
from chemwidgets.nudging.io.assignment import trend_p
from chemwidgets.nudging.io.stretches import ROW_ORDER, Enrolled, order_of
from chemwidgets.nudging.trials.designs import Design
from chemwidgets.nudging.trials.trials import Trial

_SUSPICIOUS, _BEYOND_DOUBT = 5e-3, 1e-5
_SELDOM = 0.25  # of how often it would in a random order
_MOVED = 3  # standard errors of the gap between two estimates


def require_no_drift(trial: Trial, name: str, together: Integers | None) -> None:
    """Ask if the arms' shares change along an identifier, a time or `ROW_ORDER`.

    Tables are often sorted, and numbered, afterwards. An order that may be of that kind counts only if the outcome
    follows it too.
    """
    order = order_of(trial.table, name)
    enrolled = Enrolled.of(order, trial.arm, together)
    if (p := enrolled.drift_p) > _SUSPICIOUS or _is_by_outcome(trial.y[order], trial.arm[order]):
        return
    along = "down the rows" if name == ROW_ORDER else f"along {name!r}"
    if enrolled.is_arm_by_arm:
        if name != ROW_ORDER and _outcome_trends(trial, enrolled):
            raise NeedsChoice(
                f"One arm comes wholly before the other {along}, and the outcome rises or falls along it within the "
                "arms. If people were enrolled in that order, the nudge cannot be told from that trend. Were they "
                "randomised, and numbered only afterwards?",
                "blocks",
                {"Yes, one chance for all": False},
            )
        return
    is_plain = name != ROW_ORDER and p < _BEYOND_DOUBT and not enrolled.is_in_runs
    if is_plain or _moves_the_estimate(trial, enrolled.stretches, together):
        raise NeedsChoice(
            f"The arms' shares change {along}, far beyond chance. Did the chance of the nudge change as people were "
            "enrolled? If so, only people who are near each other in that order can be compared.",
            "blocks",
            {f"Yes, compare neighbours by {name}": name, "No, one chance for all": False},
        )


def _is_by_outcome(y: Floats, arm: Integers) -> bool:
    """Whether the order ranks the outcome, if only within arms or sites: it then seldom steps one of the two ways."""
    steps = np.diff(y[np.argsort(arm, kind="stable")])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    shares = np.unique(y, return_counts=True)[1] / len(y)
    return bool(min(rises, falls) <= _SELDOM * len(y) * (1 - shares @ shares) / 2)


def _outcome_trends(trial: Trial, enrolled: Enrolled) -> bool:
    means = np.bincount(enrolled.places, trial.y) / np.bincount(enrolled.places)
    return trend_p(np.arange(len(means), dtype=float)[:, None], means, enrolled.arm) < _BEYOND_DOUBT


def _moves_the_estimate(trial: Trial, stretches: Integers, together: Integers | None) -> bool:
    """By Hausman's test, and by half a standard error at least."""
    plain, blocked = (Design(trial.treated, together, blocks).contrast(trial.y)[0] for blocks in (None, stretches))
    noise = math.sqrt(max(blocked.std_error**2 - plain.std_error**2, 0))
    return abs(blocked.value - plain.value) > max(_MOVED * noise, plain.std_error / 2)
