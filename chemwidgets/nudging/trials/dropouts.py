"""People with no outcome: how many in each arm, and how far they could have moved the effect."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.nudging.learners.intervals import LEVEL, Estimate, t_multiplier, zero_of
from chemwidgets.nudging.trials.designs import Design


@dataclass(frozen=True)
class Dropouts:
    """The share of each arm that has no outcome, and Lee's bounds on the effect.

    The bounds are for the people who would have stayed in either arm. They assume that the nudge moves everyone's
    staying in one direction.

    Attributes
    ----------
    treated, control : float
        The shares, from 0 to 1, with any blocks weighted by size.
    p_value : float
        Of the two shares' being the same.
    bounds : tuple of float
        The least and the greatest effect that the data allow, in the outcome's unit.
    low, high : float
        Imbens and Manski's 95% interval around the bounds.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> table = nudging.example()
    >>> table.loc[(table["nudge"] == 1) & (table["outcome"] < 0), "outcome"] = None
    >>> nudging.average_effect(table).dropouts.differ
    True
    """

    treated: float
    control: float
    p_value: float
    bounds: tuple[float, float]
    low: float
    high: float

    @property
    def differ(self) -> bool:
        """Whether the shares differ beyond chance, at the 5% level."""
        return self.p_value < 1 - LEVEL


def dropouts_of(y: Floats, design: Design) -> Dropouts:
    """`y` has everyone who was assigned, with NaN for those who dropped out."""
    gone = np.isnan(y).astype(float)
    treated, control = design.means(gone)
    p_value = design.contrast(gone)[0].p_value
    if not max(treated, control) < 1 or np.isnan(treated + control):
        return Dropouts(treated, control, p_value, (np.nan, np.nan), np.nan, np.nan)
    ends = (_bound(y, design, 1 - treated, 1 - control, side) for side in (-1, 1))
    lower, upper = sorted(ends, key=lambda end: end.value)
    reach = _imbens_manski(lower, upper)
    low, high = lower.value - reach * lower.std_error, upper.value + reach * upper.std_error
    return Dropouts(treated, control, p_value, (lower.value, upper.value), low, high)


def _bound(y: Floats, design: Design, stayed_treated: float, stayed_control: float, side: int) -> Estimate:
    """The effect if the fuller arm's surplus were its lowest outcomes (side 1) or its highest (side -1).

    A trimmed mean is the cut plus the mean excess over it, which holds for tied outcomes too. So the bound is a
    ratio of two plain contrasts, and has the design's own standard error.
    """
    stayed, y = ~np.isnan(y), side * np.nan_to_num(y)
    fuller = design.treated == (stayed_treated >= stayed_control)
    fewer, more = sorted((stayed_treated, stayed_control))
    rows = fuller & stayed & (design.weights > 0)
    cut = np.quantile(y[rows], 1 - fewer / more, weights=design.weights[rows], method="inverted_cdf")
    excess = stayed * np.where(fuller, np.maximum(y - cut, 0), y - cut)
    effect = float(np.subtract(*design.means(excess))) / fewer
    error = design.contrast(excess + effect * (stayed & ~fuller) * np.where(design.treated, -1, 1))[0]
    return Estimate(side * effect, error.std_error / fewer, error.df)


def _imbens_manski(lower: Estimate, upper: Estimate) -> float:
    """The standard errors to add at each end: the truth can lie beyond only one of two bounds that are far apart."""
    from scipy.special import stdtr

    df, error = min(lower.df, upper.df), max(lower.std_error, upper.std_error)
    if not error > 0:
        return 0.0
    width = (upper.value - lower.value) / error
    return zero_of(lambda c: LEVEL - stdtr(df, c + width) + stdtr(df, -c), 0.0, t_multiplier(df, LEVEL))
