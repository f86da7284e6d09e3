"""Figures of a trial that need no learner."""

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.common.tables import label
from chemwidgets.nudging.learners.intervals import LEVEL
from chemwidgets.nudging.plots.forms import chosen_feature, distribution, forest
from chemwidgets.nudging.trials.averages import AverageEffect
from chemwidgets.nudging.trials.subgroups import subgroup_analysis
from chemwidgets.nudging.trials.wording import scaled

_MOST_FEATURES_DRAWN = 25
_FEWEST_DRAWN = 5  # in each arm; the interval of a smaller subgroup would dwarf the rest


@figure
def outcomes(effect: AverageEffect) -> Plot:
    """The outcome in each arm: a histogram or, for a yes/no outcome, the share of yeses.

    Parameters
    ----------
    effect : AverageEffect
        From `average_effect` or `estimate`.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.average_effect(nudging.example()).plot.outcomes()
    <Plot 'Outcomes by arm'>
    """
    trial = effect.trial
    names = f"Comparison ({trial.arms[1]})", f"Nudged ({trial.arms[0]})"
    weights, arms = trial.weights, dict(zip(names, (~trial.treated, trial.treated), strict=True))
    caption = effect.caption.adding(*["Weighted by the chance of each arm"] * bool(np.ptp(weights[trial.treated])))
    if not trial.is_yes_no:
        values, shares = ({name: each[rows] for name, rows in arms.items()} for each in (trial.y, weights))
        return distribution("Outcomes by arm", trial.outcome_label, values, shares).captioned(caption)
    plot = Plot("Outcomes by arm", Axis(categories=list(arms)), f"{trial.outcome} (% yes)", height=280)
    plot.bars([0, 1], [100 * mean for mean in trial.design.means(trial.y, weights)[::-1]], colour=[0, 1], width=0.5)
    return plot.captioned(caption)


@figure
def average(effect: AverageEffect, confidence: float = LEVEL) -> Plot:
    """The average effect with its interval.

    Parameters
    ----------
    effect : AverageEffect
        From `average_effect` or `estimate`.
    confidence : float
        The confidence level, between 0 and 1.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.average_effect(nudging.example()).plot.average(confidence=0.9)
    <Plot 'Average effect'>
    """
    row = pd.DataFrame([[effect.ate, *effect.interval(confidence)]], [effect.analysis], ["effect", "low", "high"])
    row *= effect.trial.shown_scale
    plot = forest("Average effect", effect.trial.effect_label, row, "effect", limits=f"{percent(confidence)} interval")
    plot.height = 160
    return plot.captioned(effect.caption)


@figure
def balance(effect: AverageEffect) -> Plot:
    """How far the arms differ in each feature, in standard deviations, the widest gaps first.

    Parameters
    ----------
    effect : AverageEffect
        From `average_effect` or `estimate`.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.average_effect(nudging.example()).plot.balance()
    <Plot 'Balance of the arms'>
    """
    gaps, caption = effect.balance.sort_values("difference", key=abs, ascending=False), effect.caption
    if gaps.empty:
        raise InputError("The trial has no features in which to compare the arms.")
    if len(gaps) > _MOST_FEATURES_DRAWN:
        caption = caption.adding(f"The {_MOST_FEATURES_DRAWN} widest gaps of {len(gaps)}")
    x = "Nudged − comparison (standard deviations)"
    return forest("Balance of the arms", x, gaps[:_MOST_FEATURES_DRAWN], "difference").captioned(caption)


@figure
def subgroups(effect: AverageEffect, column: str | None = None, *, bins: int = 4) -> Plot:
    """The effect in each subgroup of a column, with its 95% interval.

    Parameters
    ----------
    effect : AverageEffect
        From `average_effect` or `estimate`.
    column : str, optional
        None takes the first feature.
    bins : int
        A column with over eight different numbers is cut into this many groups of equal size.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.average_effect(nudging.example()).plot.subgroups("age", bins=3)
    <Plot 'Effect by age'>
    """
    column = chosen_feature(None, effect.features) if column is None else column
    trial = effect.trial
    groups = scaled(effect.subgroups(column, bins=bins), trial.shown_scale, "effect")
    large = groups[["n_treated", "n_control"]].min(axis=1) >= _FEWEST_DRAWN
    caption = effect.caption.adding(subgroup_analysis(trial))
    if large.any() and not large.all():
        groups, caption = groups[large], caption.adding(f"Subgroups with under {_FEWEST_DRAWN} in an arm are left out")
    plot = forest(
        f"Effect by {column}", trial.effect_label, groups, "effect", y=label(column, trial.reading.unit(column))
    )
    return plot.rule(x=trial.shown_scale * effect.ate, name="Everyone", colour=1).captioned(caption)


@figure
def people_needed(effect: AverageEffect, sought: float | None = None, *, power: float = 0.8) -> Plot:
    """The size that a trial like this one needs, against the effect to detect.

    Parameters
    ----------
    effect : AverageEffect
        From `average_effect` or `estimate`.
    sought : float, optional
        The effect to mark, in the outcome's unit, or as a proportion for a yes/no outcome. None marks the one found.
    power : float
        The wanted chance of detecting it.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.average_effect(nudging.example()).plot.people_needed(0.1)
    <Plot 'People needed'>
    """
    if not effect.std_error:
        raise InputError("The outcome does not vary within the arms, so any trial would detect the effect.")
    sought = (effect.ate if sought is None else sought) or effect.std_error
    needed, sign, largest = effect.people_needed(sought, power=power), np.sign(sought), 10 * effect.std_error
    if effect.trial.is_yes_no:
        rate = effect.trial.design.means(effect.trial.y)[1]
        largest = min(largest, 1 - rate if sign > 0 else rate)
    sizes = np.geomspace(min(effect.std_error / 2, abs(sought)), max(largest, abs(sought)), 30)
    plot = Plot(
        "People needed",
        Axis(f"{'Rise' if sign > 0 else 'Fall'} in {effect.trial.outcome_label}", log=True),
        Axis("People", log=True),
        height=380,
    )
    scale = effect.trial.shown_scale
    plot.line(scale * sizes, [effect.people_needed(sign * size, power=power) for size in sizes], "Needed to detect it")
    plot.points([scale * abs(sought)], [needed], "Effect sought", colour=1, size=11)
    caption = effect.caption.holding(f"power = {percent(power)}").adding("Two-sided test at 5%")
    return plot.rule(y=effect.rows, name="This trial").captioned(caption)
