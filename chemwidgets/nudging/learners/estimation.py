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
from chemwidgets.nudging.io.reading import read_trial
from chemwidgets.nudging.learners.intervals import LEVEL, t_multiplier
from chemwidgets.nudging.learners.learners import LEARNERS, META_LEARNERS, EffectModel, Learner
from chemwidgets.nudging.learners.posterior import EffectPosterior
from chemwidgets.nudging.learners.scores import require_budget, score
from chemwidgets.nudging.learners.validation import Validation, cross_validate
from chemwidgets.nudging.trials.averages import AVERAGE_PLOTS, Adjustment, AverageEffect, average_of
from chemwidgets.nudging.trials.trials import Trial

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class Effect(AverageEffect):
    """The average effect, and a model of how it differs between people."""

    learner: Learner
    model: EffectModel
    higher_is_better: bool
    _validations: list[Validation] = field(default_factory=list)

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
        """For whatever depends on the learner."""
        return self.caption.adding(f"Learner: {self.learner.label}")

    @cached_property
    def fitted(self) -> pd.Series:
        """The effect for each person in the trial."""
        return self.effects_on(People.of(self.trial.table, self.trial))

    @overload
    def predict(self, table: TableSource, *, missing: Missing | None = None, confidence: None = None) -> pd.Series: ...
    @overload
    def predict(self, table: TableSource, *, missing: Missing | None = None, confidence: float) -> pd.DataFrame: ...
    def predict(
        self, table: TableSource, *, missing: Missing | None = None, confidence: float | None = None
    ) -> pd.Series | pd.DataFrame:
        """Treated minus control, for each row, under the table's index. The table needs only the features.

        The trial's codes for missing values hold here too, and `missing` names any others.
        With a `confidence` it is a table of `prediction`, `low` and `high`. Those limits are for the mean effect
        among people with the row's features; one person's own effect can lie far outside them.
        """
        people = People.of(table, self.trial, missing)
        effects = self.effects_on(people)
        if confidence is None:
            return effects
        multiplier = t_multiplier(min(self.df, self._posterior.average.df), confidence)
        means, variances = (_in_parts(part, people) for part in (self._posterior.mean, self._posterior.variance))
        margin = multiplier * np.sqrt((effects - means) ** 2 + variances)
        limits = {"low": self._possible(effects - margin), "high": self._possible(effects + margin)}
        return pd.DataFrame({"prediction": effects} | limits)

    def prediction(self, new: TableSource, confidence: float = LEVEL) -> pd.DataFrame:
        """Each row's effect with its limits: see `predict`. `interval` gives those of the average."""
        return self.predict(new, confidence=checked_confidence(confidence))

    @cached_property
    def _posterior(self) -> EffectPosterior:
        return EffectPosterior.of(self.trial.sample, self.learner.seed)

    def effects_on(self, people: People) -> pd.Series:
        return self._possible(pd.Series(_in_parts(self.model, people), people.table.index, name="effect"))

    def _possible(self, effects: pd.Series) -> pd.Series:
        return effects.clip(-1, 1) if self.trial.is_yes_no else effects

    def choose(self, effects: pd.Series, budget: float) -> pd.DataFrame:
        """Each `effect`, its `rank` from the best, and whether the budget reaches it and it is `chosen`."""
        benefit = effects if self.higher_is_better else -effects
        rank = benefit.rank(method="first", ascending=False).astype(int)
        chosen = (rank <= require_budget(budget) * len(rank) + 1e-9) & (benefit > 0)
        return pd.DataFrame({"effect": effects, "rank": rank, "chosen": chosen})

    def whom_to_nudge(
        self, table: TableSource, budget: float = 0.25, *, missing: Missing | None = None
    ) -> pd.DataFrame:
        """For each row its `effect`, its `rank` from the best and whether it is `chosen`, then its own cells as typed.

        At most the budget's share is chosen, and nobody whom the nudge is expected to harm.
        If anyone has a gap or a level that the model never saw, the column `unknown` names the feature.
        """
        people = People.of(table, self.trial, missing)
        return people.beside(self.choose(self.effects_on(people), budget))

    def validate(self, *, progress: Progress = silent) -> Validation:
        """The uplift curve and effects by quantile, out of fold. It refits the learner five times, once."""
        if not self._validations:
            sign = 1 if self.higher_is_better else -1
            self._validations.append(cross_validate(self.trial, self.learner, sign, progress))
        return self._validations[0]

    def _sections(self) -> Sequence[Section]:
        return [*super()._sections(), f"{self.variation_verdict} Learner: {LEARNERS[self.learner.name]}."]


def _in_parts(model: EffectModel, people: People) -> Floats:
    table = people.table
    parts = (table.iloc[start : start + _ROWS_AT_ONCE] for start in range(0, len(table), _ROWS_AT_ONCE))
    return np.concatenate([[], *(model(people.encoder.encode(part)) for part in parts)])


def estimate(
    table: TableSource,
    outcome: str = "outcome",
    treatment: str = "nudge",
    *,
    features: Sequence[str] | None = None,
    cluster: str | Literal[False] | None = None,
    blocks: str | Literal[False] | None = None,
    treated: object = None,
    control: object = None,
    success: object = None,
    missing: Missing | None = None,
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    adjust: Adjustment = False,
    higher_is_better: bool = True,
    learner: str = "stack",
    regressor: Any = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Effect:
    """Estimate what a nudge did in a randomised trial, on average and for each person.

    `features` must predate the treatment; by default they are all other columns but identifiers and take-up.
    `cluster` names the groups that were assigned together, or is False if the data only look that way.
    `blocks` names the groups that each had their own chance of the nudge, or is False likewise.
    `missing` lists the numbers that stand for a gap, in every column or by column; `()` says that there are none.
    `roles` and `units` correct the result's `.reading`, by column.
    `treated` and `control` name two arms, and `success` the value that counts as a yes, where the words do not.
    `adjust=True` adjusts the average for the features, on complete rows; `"impute"` keeps every row.
    `learner` is one of `LEARNERS`. The S, T, X and DR learners take any scikit-learn `regressor`.

    >>> from chemwidgets.nudging import generate_datasets
    >>> study = generate_datasets(1, nudge_avg=0.5, noise_frac=0.3, linear=True)[0]
    >>> effect = estimate(study.table, outcome="outcome", treatment="nudge")
    >>> effect.low < study.ate < effect.high
    True
    """
    chosen = Learner(learner, regressor, seed)
    trial = read_trial(
        table,
        outcome,
        treatment,
        features=features,
        cluster=cluster,
        blocks=blocks,
        treated=treated,
        control=control,
        success=success,
        missing=missing,
        roles=roles,
        units=units,
    )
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
    """A row for each learner: its `score` against the true effects, if those are given.

    Without them, the out-of-fold `top_quarter_gain` with its 95% interval. `trial` is a result's `.trial`.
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
