"""Figures of a model of who responds. A `truth` is the true conditional effect of each person in the trial."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.plotting import Axis, Colour, Plot, figure
from chemwidgets.common.tables import label
from chemwidgets.nudging.learners.estimation import Effect, compare_learners
from chemwidgets.nudging.learners.learners import LEARNERS
from chemwidgets.nudging.learners.scores import require_budget, true_uplift
from chemwidgets.nudging.learners.validation import Validation
from chemwidgets.nudging.plots.forms import chosen_feature, distribution, forest
from chemwidgets.nudging.trials.summaries import effect_by_feature
from chemwidgets.nudging.trials.wording import scaled


@figure
def effects(effect: Effect) -> Plot:
    """A histogram of the estimated effects of the people in the trial, with a line at the average effect.

    Parameters
    ----------
    effect : Effect
        From `estimate`.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.estimate(nudging.example(), learner="ridge").plot.effects()
    <Plot 'Estimated effects'>
    """
    scale = effect.trial.shown_scale
    plot = distribution("Estimated effects", effect.trial.effect_label, {"effect": scale * effect.fitted})
    plot.rule(x=scale * effect.ate, name="Average effect", colour=1)
    return plot.captioned(effect.model_caption.adding(effect.variation_verdict))


@figure
def by_feature(effect: Effect, feature: str | None = None, truth: ArrayLike | None = None) -> Plot:
    """The estimated effect against one numeric feature.

    Parameters
    ----------
    effect : Effect
        From `estimate`.
    feature : str, optional
        None takes the first numeric feature.
    truth : array, optional
        Each person's true conditional effect, to draw beside the estimate. Only a simulation has it.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.estimate(nudging.example(), learner="ridge").plot.by_feature("age")
    <Plot 'Effect against age'>
    """
    trial = effect.trial
    name = chosen_feature(feature, [name for name in trial.features if trial.coding.is_numeric(trial.table, name)])
    values = trial.coding.numbers(trial.table, name)
    known = ~np.isnan(values)
    x = Axis(label(name, trial.reading.unit(name)), whole=not (values[known] % 1).any())
    plot = Plot(f"Effect against {name}", x, trial.effect_label, height=260)
    found = trial.shown_scale * effect_by_feature(values[known], effect.fitted.to_numpy()[known])
    if truth is None:
        plot.band(found.index, found["low"], found["high"], "Estimated, 80% of people", colour=1)
    else:
        true = trial.shown_scale * effect_by_feature(values[known], _checked(truth, len(values))[known])
        plot.band(true.index, true["low"], true["high"], "True, 80% of people", colour=2)
        plot.line(true.index, true["mean"], "True mean", colour=2)
    plot.line(found.index, found["mean"], "Estimated mean", colour=1, dashed=truth is not None)
    return plot.captioned(effect.model_caption)


@figure
def against_truth(effect: Effect, truth: ArrayLike) -> Plot:
    """Each person's estimated effect against the true one, which only a simulation has.

    Parameters
    ----------
    effect : Effect
        From `estimate`.
    truth : array
        Each person's true conditional effect, as `Dataset.cate` gives it.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> study = nudging.generate_datasets(1, n_samples=200)[0]
    >>> nudging.estimate(study.table, learner="ridge").plot.against_truth(study.cate())
    <Plot 'Estimated against true'>
    """
    plot = Plot("Estimated against true", "True conditional effect", "Estimated effect", height=280)
    true, found = (effect.trial.shown_scale * each for each in (_checked(truth, len(effect.fitted)), effect.fitted))
    plot.points(true, found, LEARNERS[effect.learner.name], size=4)
    return plot.rule(name="Perfect").captioned(effect.model_caption)


@figure
def learners(effect: Effect, comparison: pd.DataFrame | None = None) -> Plot:
    """The six learners side by side: their errors against the truth, or else their gains out of fold.

    Parameters
    ----------
    effect : Effect
        From `estimate`.
    comparison : DataFrame, optional
        What `compare_learners` gave. None compares them now, out of fold, which fits each five times.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> study = nudging.generate_datasets(1, n_samples=200, linear=True)[0]
    >>> effect = nudging.estimate(study.table, learner="ridge")
    >>> effect.plot.learners(nudging.compare_learners(effect.trial, study.cate(), regressor="linear"))
    <Plot 'Learners compared'>
    """
    if comparison is None:
        learner, upward = effect.learner, effect.higher_is_better
        comparison = compare_learners(
            effect.trial, regressor=learner.regressor, higher_is_better=upward, seed=learner.seed
        )
    comparison = scaled(comparison, effect.trial.shown_scale, "root_pehe", "top_quarter_gain")
    keys, named = comparison.index.tolist(), comparison.rename(index=LEARNERS)
    if "root_pehe" not in comparison:
        plot = forest("Learners compared", "Top quarter's gain over the average", named, "top_quarter_gain")
        return plot.captioned(effect.caption.adding("Out of fold"))
    plot = Plot("Learners compared", "Error (root PEHE)", Axis(categories=named.index.tolist()[::-1]), height=280)
    colours: list[Colour] = [0 if key == effect.learner.name else "muted" for key in keys]
    plot.bars(np.arange(len(keys))[::-1], comparison["root_pehe"], colour=colours, horizontal=True)
    return (
        plot.tagged("learners", keys)
        .key("In use", 0, "fill")
        .captioned(effect.caption.adding("Against the true effects"))
    )


@figure
def uplift(model: Effect | Validation, budget: float | None = None, truth: ArrayLike | None = None) -> Plot:
    """The gain from nudging each share of people, best first, beside that from choosing them at random.

    Parameters
    ----------
    model : Effect or Validation
        From `estimate`, or from its `validate`.
    budget : float, optional
        A share from 0 to 1, at which to draw a line. None draws none.
    truth : array, optional
        Each person's true conditional effect, to draw the true curve too. Only a simulation has it.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.estimate(nudging.example(), learner="ridge").plot.uplift(budget=0.25)
    <Plot 'Uplift, out of fold'>
    """
    validation = _validation(model)
    curve, shares = validation.shown_scale * validation.uplift, 100 * validation.uplift.index.to_numpy()
    x = Axis("People nudged, best first (%)", limits=(0, 100))
    plot = Plot("Uplift, out of fold", x, f"Gain in {validation.caption.response}")
    plot.band(shares, curve["low"], curve["high"], "95% interval").line(shares, curve["gain"], "Measured")
    plot.line(shares, curve["random"], "At random", colour="muted")
    if truth is not None:
        benefit = validation.shown_scale * validation.sign * _checked(truth, len(validation.priority))
        plot.line(shares, true_uplift(validation.priority, benefit, curve.index), "True", colour=2)
    if budget is not None:
        plot.rule(x=100 * require_budget(budget), name="Budget", colour=1)
    return plot.captioned(validation.caption.adding("The gain is averaged over everyone, nudged or not"))


@figure
def quantiles(model: Effect | Validation, count: int = 5) -> Plot:
    """The measured and the predicted effect in groups from the first to nudge to the last, out of fold.

    Parameters
    ----------
    model : Effect or Validation
        From `estimate`, or from its `validate`.
    count : int
        How many groups of equal size, from 2 to 100.

    Returns
    -------
    Plot
        The figure, which shows in a notebook and can be saved.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.estimate(nudging.example(), learner="ridge").plot.quantiles(4)
    <Plot 'Effect by predicted benefit'>
    """
    validation = _validation(model)
    groups = scaled(validation.quantiles(count), validation.shown_scale, "effect", "predicted")
    x = Axis("Group (1 is nudged first)", whole=True)
    plot = Plot("Effect by predicted benefit", x, f"Effect on {validation.caption.response}")
    plot.bars(groups.index, groups["effect"], "Measured", opacity=0.6)
    plot.error_bars(groups.index, groups["low"], groups["high"], "95% interval")
    plot.points(groups.index, groups["predicted"], "Predicted", colour=1, marker="diamond")
    return plot.captioned(validation.caption.adding(f"{len(groups)} groups of equal size, out of fold"))


def _validation(model: Effect | Validation) -> Validation:
    return model.validate() if isinstance(model, Effect) else model


def _checked(truth: ArrayLike, people: int) -> Floats:
    values = np.asarray(truth, dtype=float)
    if values.shape != (people,):
        raise InputError(f"Give one true effect for each of the trial's {people:,} people.")
    return values
