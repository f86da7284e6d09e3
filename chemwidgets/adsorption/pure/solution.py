"""Ideal adsorbed solution theory (Myers and Prausnitz), solved for all feeds at once.

The spreading pressure is the reduced one, the integral of loading over ln pressure, so it is in mol/kg.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats

PureStates = Callable[[Floats], tuple[Floats, Floats]]
"""From each feed's spreading pressure to each pure gas's ln pressure (Pa) and loading there, as (gas, feed)."""

ABSENT = 1e-30  # Pa; the partial pressure that stands for a gas that is absent
_MOST_ITERATIONS = 80
_TOLERANCE = 1e-9
_LONGEST_STEPS = (-30.0, 1.5)  # in ln spreading pressure; in full pores the equation steepens exponentially


@dataclass(frozen=True, eq=False)
class Solution:
    """Arrays are (gas, feed), but for `spreading`."""

    spreading: Floats
    log_fractions: Floats  # of the adsorbed phase
    log_pure_pressures: Floats
    pure_loadings: Floats

    @property
    def log_loadings(self) -> Floats:
        return np.asarray(self.log_fractions - np.log((np.exp(self.log_fractions) / self.pure_loadings).sum(axis=0)))


def solve(pure_states: PureStates, partial: Floats) -> Solution:
    """The adsorbed phase at partial pressures in Pa, (gas, feed), by Newton's method within a shrinking bracket."""
    log_partial, count = np.log(np.maximum(partial, ABSENT)), partial.shape[1]
    place, low, high = np.zeros(count), np.full(count, -np.inf), np.full(count, np.inf)
    last_move = np.full(count, np.inf)
    for _ in range(_MOST_ITERATIONS):
        spreading = np.exp(place)
        log_pure, loadings = pure_states(spreading)
        logs = log_partial - log_pure
        shares = np.exp(logs - (largest := logs.max(axis=0)))
        excess = largest + np.log(total := shares.sum(axis=0))  # ln of the sum of the adsorbed fractions
        step = np.clip(excess * total / (spreading * (shares / loadings).sum(axis=0)), *_LONGEST_STEPS)
        moving = np.abs(step) > _TOLERANCE
        if not moving.any():
            break
        low, high = np.where(excess > 0, place, low), np.where(excess > 0, high, place)
        # Across a step of an isotherm, Newton's method can leave the bracket or swing from side to side.
        astray = (place + step < low) | (place + step > high) | (np.abs(step) > 0.7 * last_move)
        halving = moving & astray & np.isfinite(high - low)
        step[halving] = (low[halving] + high[halving]) / 2 - place[halving]
        place, last_move = place + step, np.abs(step)
    return Solution(spreading, logs - excess, log_pure, loadings)
