"""Figures of a trial with many arms."""

import numpy as np

from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.nudging.learners.intervals import LEVEL
from chemwidgets.nudging.plots.forms import forest, shortened
from chemwidgets.nudging.trials.arms import ArmComparison

_MOST_BARS = 15


@figure
def arms(comparison: ArmComparison, confidence: float = LEVEL) -> Plot:
    """Every arm's effect, best first, with limits that hold for all arms at once and the shrunk estimates.

    Parameters
    ----------
    comparison : ArmComparison
        From `compare_arms`.
    confidence : float
        The chance that all the intervals hold together, between 0 and 1.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.compare_arms(nudging.megastudy()).plot.arms(confidence=0.9)
    <Plot 'Every arm against the control'>
    """
    rows = comparison.table[["effect", "shrunk"]].join(comparison.intervals(confidence)).dropna()
    rows *= comparison.trial.shown_scale
    limits, trial = f"Simultaneous {percent(confidence)} interval", comparison.trial
    plot = forest("Every arm against the control", trial.effect_label, rows, "effect", limits=limits, name="Measured")
    plot.points(rows["shrunk"], np.arange(len(rows))[::-1], "Shrunk", colour=1, marker="diamond", size=6)
    return plot.captioned(comparison.caption.adding(comparison.analysis))


@figure
def best_arms(comparison: ArmComparison) -> Plot:
    """The share of the trial's people for whom each arm is expected to be the best.

    Parameters
    ----------
    comparison : ArmComparison
        From `compare_arms`.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.compare_arms(nudging.megastudy()).plot.best_arms()
    <Plot 'The best arm for each person'>
    """
    shares = 100 * comparison.fitted["best_arm"].value_counts(normalize=True)[:_MOST_BARS]
    names = Axis(categories=shortened(shares.index)[::-1])
    plot = Plot("The best arm for each person", "People (%)", names, height=max(200, 80 + 24 * len(shares)))
    return plot.bars(np.arange(len(shares))[::-1], shares, horizontal=True).captioned(comparison.caption)
