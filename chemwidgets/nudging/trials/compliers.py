"""The effect of taking a nudge up, among those who do so because it was offered."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.nudging.learners.intervals import Estimate

_WEAK_INSTRUMENT = 10  # the first stage's F


@dataclass(frozen=True)
class ComplierEffect:
    """The instrumental-variable estimate: the offer's effect on the outcome over its effect on take-up.

    It assumes that the offer acts only through take-up, and puts nobody off.

    Attributes
    ----------
    ate, std_error, low, high : float
        The effect among compliers and its 95% interval, in the outcome's unit.
    df, p_value : float
        Of the t test of no effect.
    share : float
        The share of people who are compliers: how far the offer raised take-up.
    first_stage_f : float
        The squared t statistic of that share. Below 10, the interval cannot be trusted.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> table = nudging.example().assign(opened=lambda table: table["nudge"] * (table.index % 2))
    >>> round(nudging.average_effect(table, took_up="opened").complier_effect.share, 1)
    0.5
    """

    ate: float
    std_error: float
    df: float
    low: float
    high: float
    p_value: float
    share: float
    first_stage_f: float

    @property
    def is_weak(self) -> bool:
        """Whether the offer moved take-up too little for the interval to hold."""
        return not self.first_stage_f >= _WEAK_INSTRUMENT


def complier_effect_of(y: Floats, took_up: Floats, effect_on: Callable[[Floats], Estimate]) -> ComplierEffect:
    """`effect_on` gives the offer's effect on any values, so blocks, clusters and adjustment all carry over."""
    first = effect_on(took_up)
    if not abs(first.value) > 1e-12:
        return ComplierEffect(np.nan, np.nan, np.nan, np.nan, np.nan, np.nan, first.value, 0.0)
    ratio = effect_on(y).value / first.value
    residual = effect_on(y - ratio * took_up)
    found = Estimate(ratio, residual.std_error / abs(first.value), residual.df)
    strength = (first.value / first.std_error) ** 2 if first.std_error else np.inf
    return ComplierEffect(ratio, found.std_error, found.df, found.low, found.high, found.p_value, first.value, strength)
