"""From a trial's table to its average effect and an effect for each person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import checked_confidence
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import TableSource
from chemwidgets.nudging.io.missing import Missing
from chemwidgets.nudging.io.people import People
from chemwidgets.nudging.io.reading import Blocks, read_trial
from chemwidgets.nudging.io.timing import require_balance
from chemwidgets.nudging.learners.intervals import LEVEL, SeType, t_multiplier
from chemwidgets.nudging.learners.learners import LEARNERS, META_LEARNERS, EffectModel, Learner
from chemwidgets.nudging.learners.posterior import EffectPosterior
from chemwidgets.nudging.learners.scores import require_budget, score
from chemwidgets.nudging.learners.validation import Validation, cross_validate
from chemwidgets.nudging.trials.averages import AVERAGE_PLOTS, Adjustment, AverageEffect, average_of
from chemwidgets.nudging.trials.trials import Trial

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class Effect(AverageEffect):
    """What `estimate` gives: all that an `AverageEffect` has, and a model of how the effect differs between people.

    Attributes
    ----------
    ate, std_error, low, high : float
        The average treatment effect, its standard error and its 95% interval, in the outcome's unit.
    df, p_value, rows, adjust, trial
        As in `AverageEffect`.
    learner : Learner
        The `name`, `regressor` and `seed` that were asked for.
    model : callable
        The fitted learner. Use it through `predict`, which reads a table as the trial was read.
    higher_is_better : bool
        Which way the outcome should go.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> effect = nudging.estimate(nudging.example(), learner="ridge")
    >>> effect.fitted[:3].round(1).tolist()
    [1.5, 0.7, -1.2]
    """

    learner: Learner
    model: EffectModel
    higher_is_better: bool
    _validations: list[Validation] = field(default_factory=list)
    _posteriors: list[EffectPosterior] = field(default_factory=list)

    plot = Plots(
        "chemwidgets.nudging.plots",
        "effects",
        *AVERAGE_PLOTS,
        "by_feature",
        "uplift",
        "quantiles",
        "learners",
        "against_truth",
    )

    @property
    def model_caption(self) -> Caption:
        """The caption of a figure or table that depends on the learner."""
        return self.caption.adding(f"Learner: {self.learner.label}")

    @cached_property
    def fitted(self) -> pd.Series:
        """The effect for each person in the trial."""
        return self._effects_on(People.of(self.trial.table, self.trial))

    @overload
    def predict(self, table: TableSource, *, missing: Missing | None = None, confidence: None = None) -> pd.Series: ...
    @overload
    def predict(self, table: TableSource, *, missing: Missing | None = None, confidence: float) -> pd.DataFrame: ...
    def predict(
        self, table: TableSource, *, missing: Missing | None = None, confidence: float | None = None
    ) -> pd.Series | pd.DataFrame:
        """The expected effect of the nudge on each of some people.

        Parameters
        ----------
        table : DataFrame or path
            The people. It needs only the trial's features, which are converted to the trial's units.
        missing : list of float, optional
            Codes for a gap, beside the trial's. None asks about any number that looks like one.
        confidence : float, optional
            Add limits at this level, such as 0.95. They are for the mean effect among people with the row's features,
            and one person's own effect can lie far outside them. None gives no limits.

        Returns
        -------
        Series or DataFrame
            The effects in the outcome's unit, under the table's index. With a confidence, a table of `prediction`,
            `low` and `high`.
        """
        people = People.of(table, self.trial, missing)
        return self._effects_on(people) if confidence is None else self.limits_on(people, confidence)

    def limits_on(self, people: People, confidence: float = LEVEL, progress: Progress = silent) -> pd.DataFrame:
        """`prediction`, for people who have been read already.

        :meta private:
        """
        effects = self.fitted if people.in_trial else self._effects_on(people, progress)
        if not self._posteriors:
            self._posteriors.append(EffectPosterior.of(self.trial.sample, self.learner.seed, progress))
        posterior = self._posteriors[0]
        multiplier = t_multiplier(min(self.df, posterior.average.df), confidence)
        means, variances = (_in_parts(part, people, progress) for part in (posterior.mean, posterior.variance))
        margin = multiplier * np.sqrt((effects - means) ** 2 + variances)
        limits = {"low": self._possible(effects - margin), "high": self._possible(effects + margin)}
        return pd.DataFrame({"prediction": effects} | limits)

    def prediction(self, new: TableSource, confidence: float = LEVEL) -> pd.DataFrame:
        """The expected effect on each of some people, with limits for the mean among people like them.

        Parameters
        ----------
        new : DataFrame or path
            The people, with the trial's features.
        confidence : float
            The confidence level, between 0 and 1.

        Returns
        -------
        DataFrame
            `prediction`, `low` and `high` in the outcome's unit, under the table's index.
        """
        return self.predict(new, confidence=checked_confidence(confidence))

    def _effects_on(self, people: People, progress: Progress = silent) -> pd.Series:
        return self._possible(pd.Series(_in_parts(self.model, people, progress), people.table.index, name="effect"))

    def _possible(self, effects: pd.Series) -> pd.Series:
        return effects.clip(-1, 1) if self.trial.is_yes_no else effects

    def choose(self, effects: pd.Series, budget: float) -> pd.DataFrame:
        """Each `effect`, its `rank` from the best, and whether the budget reaches it and it is `chosen`.

        :meta private:
        """
        benefit = effects if self.higher_is_better else -effects
        rank = benefit.rank(method="first", ascending=False).astype(int)
        chosen = (rank <= require_budget(budget) * len(rank) + 1e-9) & (benefit > 0)
        return pd.DataFrame({"effect": effects, "rank": rank, "chosen": chosen})

    def whom_to_nudge(
        self, table: TableSource, budget: float = 0.25, *, missing: Missing | None = None
    ) -> pd.DataFrame:
        """Rank people by their predicted benefit, and choose the best.

        Parameters
        ----------
        table : DataFrame or path
            The people, with the trial's features.
        budget : float
            The most that may be chosen, as a share. Nobody is chosen whom the nudge is expected to harm.
        missing : list of float, optional
            Codes for a gap, beside the trial's. None asks about any number that looks like one.

        Returns
        -------
        DataFrame
            `effect`, `rank`, `chosen`, the effect's 95% limits `low` and `high`, and then the row's own cells as typed.
            If anyone has a gap or a level that the model never saw, the column `unknown` names the feature.

        Examples
        --------
        >>> from chemwidgets import nudging
        >>> table = nudging.example()
        >>> int(nudging.estimate(table, learner="ridge").whom_to_nudge(table, 0.1)["chosen"].sum())
        200
        """
        people = People.of(table, self.trial, missing)
        return self.ranked(people, self.limits_on(people), budget)

    def ranked(self, people: People, limits: pd.DataFrame, budget: float) -> pd.DataFrame:
        """`whom_to_nudge`, from what `limits_on` gave.

        :meta private:
        """
        return people.beside(self.choose(limits["prediction"], budget).assign(low=limits["low"], high=limits["high"]))

    def validate(self, *, progress: Progress = silent) -> Validation:
        """Check the ranking of people on the trial itself, with each ranked by a model that never saw them.

        The first call refits the learner five times.

        Parameters
        ----------
        progress : callable
            Called now and then with the fraction done and a message.

        Returns
        -------
        Validation
            The uplift curve, the gain at any budget, and the measured effect by predicted benefit.
        """
        if not self._validations:
            sign = 1 if self.higher_is_better else -1
            self._validations.append(cross_validate(self.trial, self.learner, sign, progress))
        return self._validations[0]

    def _sections(self) -> Sequence[Section]:
        return [*super()._sections(), f"{self.variation_verdict} Learner: {LEARNERS[self.learner.name]}."]


def _in_parts(model: EffectModel, people: People, progress: Progress = silent) -> Floats:
    table = people.table
    parts: list[Floats] = [np.empty(0)]
    for start in range(0, len(table), _ROWS_AT_ONCE):
        progress(start / len(table), "Predicting")
        parts.append(model(people.encoder.encode(table.iloc[start : start + _ROWS_AT_ONCE])))
    return np.concatenate(parts)


def estimate(
    table: TableSource,
    outcome: str = "outcome",
    treatment: str = "nudge",
    *,
    features: Sequence[str] | None = None,
    cluster: str | Literal[False] | None = None,
    blocks: Blocks = None,
    took_up: str | None = None,
    treated: object = None,
    control: object = None,
    success: object = None,
    missing: Missing | None = None,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    se_type: SeType = "CR2",
    adjust: Adjustment = False,
    higher_is_better: bool = True,
    learner: str = "stack",
    regressor: Any = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Effect:
    """Estimate what a nudge did in a randomised trial, on average and for each person.

    Parameters
    ----------
    table : DataFrame or path
        A row for each person.
    outcome, treatment : str
        The columns of what was measured, and of the arms. The outcome holds numbers, or two values such as yes and no.
    features : list of str, optional
        The columns that describe people before the nudge. None takes all other columns but identifiers, take-up and
        those that are named as later measurements.
    cluster : str or False, optional
        The column of the groups that were assigned together. False says that people were assigned one by one. None
        asks if the table suggests clusters.
    blocks : str, list of str or bool, optional
        The column of the groups that each had their own chance of the nudge, or several columns that cross. An
        identifier, a time or "row order" is cut into stretches of neighbours, for a chance that changed as people were
        enrolled. False says that everyone had one chance, and True that it depended on the features, which gives a
        doubly robust average. None asks if the table suggests blocks.
    took_up : str, optional
        The column that shows who took the nudge up. With it, the result has a `complier_effect`.
    treated, control : str or number, optional
        The two arms to compare. None goes by words such as "control" and "placebo", and otherwise asks.
    success : str or number, optional
        Which of an outcome's two values counts as a yes. None goes by words such as "yes", and otherwise asks.
    missing : list of float, or dict of those by column, optional
        The numbers that stand for a gap, such as `[-99]`. `()` says that there are none. None asks about any customary
        code that lies far outside its column's scale.
    roles, units : dict by column, optional
        Corrections to the result's `reading`, such as `roles={"postcode": "category"}`.
    se_type : {"CR2", "CR1"}
        The standard errors with clusters. CR2 holds with few clusters too, and CR1 is Stata's default.
    adjust : bool or "impute"
        Adjust the average for the features: on complete rows or, with "impute", on every row.
    higher_is_better : bool
        Which way the outcome should go. It decides who is ranked first.
    learner : {"stack", "ridge", "S", "T", "X", "DR"}
        The model of who responds. The stack is the most accurate, and the ridge the quickest.
    regressor : scikit-learn regressor or {"boosting", "forest", "linear"}, optional
        The model inside the S, T, X and DR learners. None is shallow gradient boosting.
    seed : int
        For the folds and the learner.
    progress : callable
        Called now and then with the fraction done and a message.

    Returns
    -------
    Effect
        The average effect with its interval, and a model that predicts the effect on anyone.

    Raises
    ------
    NeedsChoice
        If the table can be read in two ways. Call again with its `option` set to one of its `choices`.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> effect = nudging.estimate(nudging.example(), "outcome", "nudge", learner="ridge")
    >>> effect.verdict
    'The nudge raises outcome by 0.286 (95% interval 0.193 to 0.378).'
    """
    chosen = Learner(learner, regressor, seed)
    trial = read_trial(
        table,
        outcome,
        treatment,
        features=features,
        cluster=cluster,
        blocks=blocks,
        took_up=took_up,
        treated=treated,
        control=control,
        success=success,
        missing=missing,
        roles=roles,
        units=units,
        se_type=se_type,
    )
    require_balance(trial)
    return fit_effect(average_of(trial, adjust), chosen, higher_is_better, progress)


def fit_effect(average: AverageEffect, learner: Learner, higher_is_better: bool, progress: Progress) -> Effect:
    """The last step of `estimate`: add a model of who responds to an average effect."""
    shared = {part.name: getattr(average, part.name) for part in fields(AverageEffect)}
    model = learner.fit(average.trial.sample, progress)
    return Effect(**shared, learner=learner, model=model, higher_is_better=bool(higher_is_better))


def compare_learners(
    trial: Trial,
    truth: Floats | None = None,
    *,
    regressor: Any = None,
    higher_is_better: bool = True,
    seed: int = 0,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Fit all six learners to one trial, and score them.

    Parameters
    ----------
    trial : Trial
        The `trial` of a result of `estimate` or `average_effect`.
    truth : array, optional
        Each person's true conditional effect, which only a simulation has. With None, each learner is judged on people
        that it never saw, which fits it five times.
    regressor : scikit-learn regressor or {"boosting", "forest", "linear"}, optional
        The model inside the S, T, X and DR learners. None is shallow gradient boosting.
    higher_is_better : bool
        Which way the outcome should go.
    seed : int
        For the folds and the learners.
    progress : callable
        Called now and then with the fraction done and a message.

    Returns
    -------
    DataFrame
        A row for each learner. With the truth, it has what `score` gives. Without, it has `top_quarter_gain`, which
        is how far the effect in the quarter ranked best exceeds the average, with `std_error`, `low` and `high`.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> study = nudging.generate_datasets(1, n_samples=200, linear=True)[0]
    >>> trial = nudging.average_effect(study.table).trial
    >>> list(nudging.compare_learners(trial, study.cate(), regressor="linear").index)
    ['stack', 'ridge', 'S', 'T', 'X', 'DR']
    """
    rows = {}
    for position, name in enumerate(LEARNERS):
        step = stage(progress, position / len(LEARNERS), (position + 1) / len(LEARNERS))
        step(0.0, "Fitting the model")
        learner = Learner(name, regressor if name in META_LEARNERS else None, seed)
        if truth is None:
            advantage = cross_validate(trial, learner, 1 if higher_is_better else -1, step).advantage(0.25)
            rows[name] = pd.Series(advantage.row("top_quarter_gain")) / 0.25
        else:
            predicted = learner.fit(trial.sample, step)(trial.sample.x)
            rows[name] = score(predicted, truth, higher_is_better=higher_is_better)
    return pd.DataFrame(rows).T.rename_axis("learner")
