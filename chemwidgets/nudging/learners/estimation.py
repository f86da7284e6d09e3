"""From a trial's table to its average effect and an effect for each person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
import pandas as pd

from chemwidgets.common.printing import Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import TableSource
from chemwidgets.nudging.arrays import Floats
from chemwidgets.nudging.io.missing import Missing
from chemwidgets.nudging.io.people import People, choose
from chemwidgets.nudging.io.reading import read_trial
from chemwidgets.nudging.learners.learners import LEARNERS, META_LEARNERS, EffectModel, Learner
from chemwidgets.nudging.learners.scores import score
from chemwidgets.nudging.learners.validation import Validation, cross_validate
from chemwidgets.nudging.trials.averages import Adjustment, AverageEffect, average_of
from chemwidgets.nudging.trials.trials import Trial

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False, repr=False)
class Effect(AverageEffect):
    """The average effect, and a model of how it differs between people."""

    learner: Learner
    model: EffectModel
    higher_is_better: bool
    _validations: list[Validation] = field(default_factory=list)

    def predict(self, table: TableSource, *, missing: Missing | None = None) -> pd.Series:
        """Treated minus control, for each row, under the table's index. The table needs only the features.

        The trial's codes for missing values hold here too, and `missing` names any others.
        """
        return self.effects_on(People.of(table, self.trial, missing))

    def effects_on(self, people: People) -> pd.Series:
        table = people.table
        parts = (table.iloc[start : start + _ROWS_AT_ONCE] for start in range(0, len(table), _ROWS_AT_ONCE))
        effects = np.concatenate([[], *(self.model(people.encoder.encode(part)) for part in parts)])
        return pd.Series(np.clip(effects, -1, 1) if self.trial.is_yes_no else effects, table.index, name="effect")

    def whom_to_nudge(
        self, table: TableSource, budget: float = 0.25, *, missing: Missing | None = None
    ) -> pd.DataFrame:
        """For each row its `effect`, its `rank` from the best and whether it is `chosen`, then its own cells as typed.

        At most the budget's share is chosen, and nobody whom the nudge is expected to harm.
        If anyone has a gap or a level that the model never saw, the column `unknown` names the feature.
        """
        people = People.of(table, self.trial, missing)
        return people.beside(choose(self.effects_on(people), budget, higher_is_better=self.higher_is_better))

    def validate(self, *, progress: Progress = silent) -> Validation:
        """The uplift curve and effects by quantile, out of fold. It refits the learner five times, once."""
        if not self._validations:
            sign = 1 if self.higher_is_better else -1
            self._validations.append(cross_validate(self.trial.sample, self.learner, sign, progress))
        return self._validations[0]

    def _sections(self) -> Sequence[Section]:
        return [*super()._sections(), f"{self.variation_verdict} Learner: {LEARNERS[self.learner.name]}."]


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
            advantage = cross_validate(trial.sample, learner, 1 if higher_is_better else -1, step).advantage(0.25)
            rows[name] = pd.Series(advantage.row("top_quarter_gain")) / 0.25
        else:
            predicted = learner.fit(trial.sample, step)(trial.sample.x)
            rows[name] = score(predicted, truth, higher_is_better=higher_is_better)
    return pd.DataFrame(rows).T.rename_axis("learner")
