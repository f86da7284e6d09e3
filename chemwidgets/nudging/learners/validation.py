"""Judging a learner with no truth to hand: each person is ranked by a model that never saw them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, whole_number
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, stage
from chemwidgets.nudging.learners.doubly_robust import doubly_robust_scores
from chemwidgets.nudging.learners.intervals import Estimate, mean, standardised
from chemwidgets.nudging.learners.learners import Learner
from chemwidgets.nudging.learners.scores import require_budget
from chemwidgets.nudging.learners.stack import fit_stack
from chemwidgets.nudging.trials.trials import Trial

_FOLDS = 5
_CURVE_POINTS = 21
_PROBE_ROWS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Printable):
    """What `Effect.validate` gives: how well the learner ranks people whom it never saw.

    A gain is in the outcome's unit, and is positive when it is wanted. It is averaged over everyone in the trial,
    nudged or not, so divide it by the budget for the gain of each person who is nudged.

    Attributes
    ----------
    predicted : array
        Each person's effect, from a model that was fitted without them.
    priority : array
        Their place in the ranking, from 0 for the first to nudge to 1 for the last.
    scores : array
        Their doubly robust scores: noisy but unbiased readings of their effects.
    units : array
        A code that people share if they were assigned together.
    sign : int
        1 if a higher outcome is better, and -1 if a lower one is.
    instability : float
        The share of the ranking that is noise, from 0 to 1. It widens the intervals.
    caption : Caption
        The data and the learner, as they stand under a figure's title.
    shown_scale : float
        What figures and reports multiply a gain by: 100 for a yes/no outcome, which they give in points, or else 1.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.estimate(nudging.example(), learner="ridge").validate().verdict(0.25)
    'Choosing the best 25% beats choosing at random, on people the model never saw.'
    """

    predicted: Floats
    priority: Floats
    scores: Floats
    units: Integers
    sign: int
    instability: float  # the share of the ranking that is noise
    caption: Caption
    shown_scale: float

    plot = Plots("chemwidgets.nudging.plots", "uplift", "quantiles")

    def gain(self, budget: float) -> Estimate:
        """The gain from nudging a share of people, best first, against nudging nobody.

        Parameters
        ----------
        budget : float
            The share to nudge, from 0 to 1.

        Returns
        -------
        Estimate
            The gain, averaged over everyone, with its 95% interval.
        """
        chosen = self.priority < require_budget(budget)
        return self._widened(mean(self.sign * self.scores * chosen, self.units), self._contrast(chosen).std_error)

    def advantage(self, budget: float) -> Estimate:
        """How far that gain exceeds the one from nudging as many people at random.

        Parameters
        ----------
        budget : float
            The share to nudge, from 0 to 1.

        Returns
        -------
        Estimate
            The advantage, averaged over everyone, with its 95% interval.
        """
        contrast = self._contrast(self.priority < require_budget(budget))
        return self._widened(contrast, contrast.std_error)

    def verdict(self, budget: float = 0.25) -> str:
        """Whether choosing by the model beats choosing at random.

        Parameters
        ----------
        budget : float
            The share to nudge, from 0 to 1.

        Returns
        -------
        str
            One sentence.
        """
        if budget == 1:
            return "A budget for everyone leaves nothing to choose."
        if self.advantage(budget).low > 0:
            return f"Choosing the best {percent(budget)} beats choosing at random, on people the model never saw."
        return f"Choosing the best {percent(budget)} is not clearly better than choosing at random."

    def _contrast(self, chosen: Mask) -> Estimate:
        return mean(self.sign * (self.scores - self.scores.mean()) * (chosen - chosen.mean()), self.units)

    def _widened(self, found: Estimate, from_ranking: float) -> Estimate:
        """Folds rank each other, so a fluke that two of them share counts twice, and can double that variance."""
        return replace(found, std_error=math.sqrt(found.std_error**2 + self.instability * from_ranking**2))

    @cached_property
    def uplift(self) -> pd.DataFrame:
        """The gain at each budget with its 95% interval, beside that from choosing at random."""
        budgets = pd.Index(np.linspace(0, 1, _CURVE_POINTS), name="budget")
        curve = pd.DataFrame([self.gain(budget).row("gain") for budget in budgets], budgets)
        return curve.assign(random=self.sign * self.scores.mean() * budgets.to_numpy())

    def quantiles(self, count: int = 5) -> pd.DataFrame:
        """The measured effect in groups of equal size, from the first to nudge to the last.

        Parameters
        ----------
        count : int
            How many groups, from 2 to 100.

        Returns
        -------
        DataFrame
            Each group's `people`, its mean `predicted` effect, and its measured `effect` with `std_error` and the 95%
            limits `low` and `high`.
        """
        groups, rows = (self.priority * whole_number(count, "count", 2, 100)).astype(int), {}
        for group in np.unique(groups):
            inside = groups == group
            measured = mean(self.scores[inside], self.units[inside])
            measured = self._widened(measured, self._contrast(inside).std_error / inside.mean())
            rows[group + 1] = {"people": inside.sum(), "predicted": self.predicted[inside].mean(), **measured.row()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("group")

    def _sections(self) -> Sequence[Section]:
        return ["Effects by predicted benefit, out of fold (group 1 is the first to nudge)", self.quantiles()]


def cross_validate(trial: Trial, learner: Learner, sign: int, progress: Progress) -> Validation:
    sample = trial.sample
    if sample.units_in_smaller_arm < _FOLDS:
        raise InputError(f"Checking a model needs at least {_FOLDS} people, or clusters, in each arm.")
    folds, rows = sample.folds(_FOLDS, learner.seed), len(sample.y)
    predicted, priority, outcomes = np.empty(rows), np.empty(rows), np.empty((rows, 2))
    tie_breaks = np.random.default_rng(learner.seed).random(rows)
    probe, opinions = sample.x[np.argsort(tie_breaks)[:_PROBE_ROWS]], []
    for fold in range(_FOLDS):
        held, step = folds == fold, stage(progress, fold / _FOLDS, (fold + 1) / _FOLDS)
        step(0.0, "Fitting the model")
        model = learner.fit(sample[~held], step)
        step(1.0, "Fitting the model")
        predicted[held] = model(sample.x[held])
        opinions.append(model(probe))
        # The same baseline for every learner, so that their curves differ only in the ranking.
        baseline = fit_stack(sample[~held], learner.seed, stage(step, 1, 1), ridge_only=True)
        outcomes[held] = baseline.outcomes(sample.x[held])
        # Ranked within the fold: between folds, a lucky fold lowers its own predictions by being left out.
        order = np.lexsort([tie_breaks[held], -sign * predicted[held]])
        priority[held] = (np.argsort(order) + 0.5) / len(order)
    scores = doubly_robust_scores(sample.y, sample.treated, outcomes, sample.chance)
    caption = trial.caption.adding(f"Learner: {learner.label}", f"{'Higher' if sign > 0 else 'Lower'} is better")
    instability = _instability(np.column_stack(opinions))
    return Validation(predicted, priority, scores, sample.units, sign, instability, caption, trial.shown_scale)


def _instability(opinions: Floats) -> float:
    """0 if the folds' models agree about people; 1 if they agree only as far as their shared rows would make them."""
    varying = standardised(opinions)
    if varying.shape[1] < _FOLDS:
        return 1.0
    agreement = (varying.T @ varying / len(varying))[np.triu_indices(_FOLDS, 1)].mean()
    return float(np.clip((1 - agreement) * (_FOLDS - 1), 0, 1))
