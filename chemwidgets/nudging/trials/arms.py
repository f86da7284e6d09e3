"""Many arms against one control, as in a megastudy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_confidence, checked_seed, listing
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.results import Result
from chemwidgets.common.tables import TableSource, as_table
from chemwidgets.nudging.io.missing import Missing
from chemwidgets.nudging.io.people import People
from chemwidgets.nudging.io.reading import read_trial
from chemwidgets.nudging.io.timing import require_balance
from chemwidgets.nudging.learners.best_arm import ArmModel, PolicyGain
from chemwidgets.nudging.learners.intervals import LEVEL, Estimate, mean
from chemwidgets.nudging.learners.random_effects import shrunk
from chemwidgets.nudging.trials.averages import Adjustment, adjustment, analysis_name, checked_adjustment
from chemwidgets.nudging.trials.dropouts import dropouts_of
from chemwidgets.nudging.trials.dunnett import Dunnett
from chemwidgets.nudging.trials.trials import Trial
from chemwidgets.nudging.trials.wording import Wording

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class ArmComparison(Result):
    """What `compare_arms` gives.

    Attributes
    ----------
    table : DataFrame
        A row for each arm but the control, best first. It has the arm's `people` and their `mean`, its `effect` and
        `std_error` in the outcome's unit, the limits `low` and `high` that hold for all arms at once, a `p_value` that
        allows for all arms, and the effect once it is `shrunk` against the winner's curse.
    adjust : bool or "impute"
        Whether, and how, the effects were adjusted for the features.
    trial : Trial
        The trial as it was read. Its `table` has the rows in use.
    estimates : dict of Estimate
        Each arm's effect, with an interval that allows for no other arm.
    dunnett, model : object
        The distribution behind the limits, and the model behind `best_arm`.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.compare_arms(nudging.megastudy(), control="none").best
    'text 11'
    """

    trial: Trial
    adjust: Adjustment
    table: pd.DataFrame
    estimates: dict[str, Estimate]
    dunnett: Dunnett
    model: ArmModel
    _gains: list[PolicyGain] = field(default_factory=list)

    plot = Plots("chemwidgets.nudging.plots", "arms", "best_arms")
    _describe = "chemwidgets.nudging.reporting.report:describe_arms"

    @property
    def caption(self) -> Caption:
        """The data, the outcome and the arms, as they stand under a figure's title."""
        return self.trial.caption

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the table: its role and unit, whether that was stated or guessed, and why."""
        return self.trial.reading.frame()

    @property
    def analysis(self) -> str:
        """The estimator, in a few words."""
        return analysis_name(self.trial, self.adjust)

    @property
    def higher_is_better(self) -> bool:
        """Whether the best arm is the one that raises the outcome most, rather than lowers it."""
        return self.model.sign > 0

    @property
    def best(self) -> str:
        """The arm whose shrunk effect is the best."""
        return str(self.table.index[0])

    def intervals(self, confidence: float = LEVEL) -> pd.DataFrame:
        """Every arm's limits, at any confidence.

        Parameters
        ----------
        confidence : float
            The chance that all the intervals hold together, between 0 and 1.

        Returns
        -------
        DataFrame
            Each arm's `low` and `high`, in the outcome's unit.
        """
        return _intervals(self.estimates, self.dunnett, checked_confidence(confidence)).reindex(self.table.index)

    def prediction(self, new: TableSource, confidence: float = LEVEL) -> pd.DataFrame:
        """For each row, the average effect of the arm that it names.

        Parameters
        ----------
        new : DataFrame or path
            A table with the trial's treatment column.
        confidence : float
            The chance that all the arms' intervals hold together, between 0 and 1.

        Returns
        -------
        DataFrame
            `prediction`, `low` and `high`, under the table's index. They are 0 for the control.
        """
        table, name = as_table(new), self.trial.treatment
        if name not in table.columns:
            raise InputError(f"The table lacks {name!r}, which says each row's arm.")
        known = self.intervals(confidence).assign(prediction=self.table["effect"])[["prediction", "low", "high"]]
        known.loc[self.trial.arm_names[0]] = 0.0
        levels, arms = self.trial.coding.levels(table, name), self.trial.coding.levels(self.trial.table, name)
        names = [arms.names[arms.find(level, "arm called")] for level in levels.names]
        return known.reindex(np.array([*names, None])[levels.codes]).set_axis(table.index)

    @cached_property
    def dropouts(self) -> pd.DataFrame:
        """For each arm, the share with no outcome beside the controls', and Lee's bounds with their 95% interval.

        The `p_value` of the shares' being the same allows for all arms, by Bonferroni's rule.
        """
        everyone, rows = self.trial.enrolment, {}
        for code, name in enumerate(self.trial.arm_names):
            if everyone and name in self.estimates:
                pair = (everyone.arm == code) | (everyone.arm == 0)
                found = dropouts_of(everyone.y[pair], everyone.design[pair])
                p_value = min(found.p_value * len(self.estimates), 1)
                rows[name] = [found.treated, found.control, p_value, *found.bounds, found.low, found.high]
        columns = ["dropout", "control_dropout", "p_value", "lower_bound", "upper_bound", "low", "high"]
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=self.trial.treatment), columns, dtype=float)

    def best_arm(self, table: TableSource, *, missing: Missing | None = None) -> pd.DataFrame:
        """The arm that is expected to do most for each person. It may be the control.

        Parameters
        ----------
        table : DataFrame or path
            The people, with the trial's features.
        missing : list of float, optional
            Codes for a gap, beside the trial's. None asks about any number that looks like one.

        Returns
        -------
        DataFrame
            The `best_arm`, its `effect` over the control in the outcome's unit, and the row's own cells as typed.

        Examples
        --------
        >>> from chemwidgets import nudging
        >>> table = nudging.megastudy()
        >>> nudging.compare_arms(table, control="none").best_arm(table)["best_arm"].nunique() > 1
        True
        """
        return self.best_arm_of(People.of(table, self.trial, missing))

    @cached_property
    def fitted(self) -> pd.DataFrame:
        """`best_arm` of the people in the trial."""
        return self.best_arm_of(People.of(self.trial.table, self.trial))

    def best_arm_of(self, people: People) -> pd.DataFrame:
        """`best_arm`, for people who have been read already.

        :meta private:
        """
        table, names = people.table, np.array(self.trial.arm_names, dtype=object)
        parts = (table.iloc[start : start + _ROWS_AT_ONCE] for start in range(0, len(table) or 1, _ROWS_AT_ONCE))
        found = [self.model.best(people.encoder.encode(part)) for part in parts]
        arm, effect = (np.concatenate(each) for each in zip(*found, strict=True))
        return people.beside(pd.DataFrame({"best_arm": names[arm], "effect": effect}))

    def validate(self, *, progress: Progress = silent) -> PolicyGain:
        """Measure what giving everyone their `best_arm` gains, on people whom the model never saw.

        The first call refits the model five times.

        Parameters
        ----------
        progress : callable
            Called now and then with the fraction done and a message.

        Returns
        -------
        PolicyGain
            The gain over the control, and over the one best arm for all.
        """
        if not self._gains:
            self._gains.append(self.model.gain(progress))
        return self._gains[0]

    def gain_verdict(self, *, progress: Progress = silent) -> str:
        """`validate` in words.

        Parameters
        ----------
        progress : callable
            Called now and then with the fraction done and a message.

        Returns
        -------
        str
            Both gains with their intervals, and whether choosing for each person beats one arm for all.
        """
        gain, words = self.validate(progress=progress), Wording.of(self.trial)
        first, second = (
            f"{words.signed(each.value)} (95% interval {words.span(each.low, each.high)})"
            for each in (gain.over_control, gain.over_best_arm)
        )
        opening = f"On people the model never saw, giving each their best arm gains {first} over the control"
        if not self.trial.features:
            return f"{opening}. With no features, that is one arm for all."
        verdict = "beats" if gain.over_best_arm.low > 0 else "is not clearly better than"
        return f"{opening}. It {verdict} one arm for all: {second}."

    @property
    def verdict(self) -> str:
        """How many arms clearly help, and what to expect of the best."""
        table, words, sentences = self.table.dropna(subset="effect"), Wording.of(self.trial), []
        if len(uneven := self.dropouts[self.dropouts["p_value"] < 1 - LEVEL]):
            arms = (
                f"{name} lost {percent(row['dropout'])} (Lee's bounds on its effect reach from "
                f"{words.span(row['low'], row['high'])})"
                for name, row in uneven.iterrows()
            )
            control = percent(uneven["control_dropout"].iloc[0])
            sentences.append(f"Dropout differs between the arms. The control lost {control}, and {listing(arms, 4)}.")
        counts = {"raise": int((table["low"] > 0).sum()), "lower": int((table["high"] < 0).sum())}
        clear = [f"{count} clearly {verb}{'s' * (count == 1)}" for verb, count in counts.items() if count]
        opening = f"Of {len(table)} arms" if len(table) > 1 else "Of 1 arm"
        sentences.append(
            f"{opening} against {self.trial.arm_names[0]}, {' and '.join(clear) or 'none clearly changes'} "
            f"{words.outcome}{' among those who stayed' * bool(len(uneven))}."
        )
        best = table.iloc[0]
        expected = f"; expect {words.signed(best['shrunk'])} of it next time" * bool(best["shrunk"] != best["effect"])
        sentences.append(
            f"The best is {self.best}, at {words.signed(best['effect'])} "
            f"(simultaneous 95% interval {words.span(best['low'], best['high'])}){expected}."
        )
        if self.trial.confounding:
            sentences.append(f"These are doubly robust averages, since {self.trial.confounding}.")
        return " ".join(sentences)

    @property
    def notes(self) -> list[str]:
        """What was compared, and what was left out."""
        trial = self.trial
        notes = [
            f"{self.analysis}: each arm of {trial.treatment} against {trial.arm_names[0]} "
            f"({(trial.arm == 0).sum():,} people){trial.design_words}. The intervals hold for all arms at once.",
            *trial.notes,
        ]
        if few := [name for name in trial.arm_names[1:] if name not in self.estimates]:
            notes.append(f"Too few people or clusters for an interval: {listing(few)}.")
        if len(self.dropouts):
            shares = self.dropouts["dropout"]
            notes.append(
                f"From {percent(shares.min())} to {percent(shares.max())} of each arm, and "
                f"{percent(self.dropouts['control_dropout'].iloc[0])} of the controls, have no outcome."
            )
        if trial.take_up:
            notes.append("These are the effects of the offers. Study one arm for the effect of taking it up.")
        if trial.design.blocks is not None:
            notes.append("Each arm's effect is for the blocks that have both it and the control.")
        return notes + trial.left_out_notes

    def _sections(self) -> Sequence[Section]:
        return [self.verdict, self.table, *self.notes, *self.trial.reading.notes, *self.trial.reading.summary()]


def compare_arms(
    table: TableSource,
    outcome: str = "outcome",
    treatment: str = "nudge",
    *,
    control: object = None,
    adjust: Adjustment = False,
    higher_is_better: bool = True,
    seed: int = 0,
    **options: Any,
) -> ArmComparison:
    """Compare every arm of a trial with its control.

    Parameters
    ----------
    table : DataFrame or path
        A row for each person.
    outcome, treatment : str
        The columns of what was measured, and of the arms. There may be 200 arms.
    control : str or number, optional
        The arm with which the others are compared. None looks for a word such as "control", and otherwise asks.
    adjust : bool or "impute"
        Adjust for the features: on complete rows or, with "impute", on every row.
    higher_is_better : bool
        Which way the outcome should go.
    seed : int
        For the folds of `validate`.
    **options
        How the trial was run and is to be read, as for `estimate`: `blocks`, `cluster`, `missing` and so on.

    Returns
    -------
    ArmComparison
        Each arm's effect, with limits that hold for all arms at once, and the best arm for each person.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> arms = nudging.compare_arms(nudging.megastudy(), "outcome", "nudge", control="none")
    >>> arms.table.loc[arms.best, ["effect", "shrunk"]].round(2).tolist()
    [0.29, 0.26]
    """
    if options.get("treated") is not None:
        raise InputError("Every arm is compared, so none is singled out.", "For one arm, call average_effect.")
    trial = read_trial(table, outcome, treatment, control=control, every_arm=True, **options)
    require_balance(trial)
    return arms_of(trial, adjust, higher_is_better, seed)


def arms_of(
    trial: Trial, adjust: Adjustment = False, higher_is_better: bool = True, seed: int = 0, progress: Progress = silent
) -> ArmComparison:
    """`compare_arms` of a trial that `read_trial` has read with `every_arm=True`."""
    adjust, model = (
        checked_adjustment(trial, adjust),
        ArmModel(trial, 1 if higher_is_better else -1, checked_seed(seed)),
    )
    usable, covariates = adjustment(trial, adjust, np.ones(len(trial.y), bool))
    controls, estimates, shared = trial.arm == 0, {}, []
    units = np.arange(len(trial.y)) if trial.design.clusters is None else trial.design.clusters
    directions = np.zeros(units[controls].max() + 1)
    for code, name in enumerate(trial.arm_names[1:], start=1):
        progress(code / len(trial.arm_names), "Comparing the arms")
        found, errors = _against_control(model, code, usable, covariates)
        if not np.isnan(found.value):
            estimates[name], from_controls = found, np.bincount(units[controls], errors[controls])
            size = float(np.linalg.norm(from_controls))
            shared.append(min(size / found.std_error, 1) if found.std_error else 0)
            directions += from_controls / (size or 1)
    if not estimates:
        raise InputError("No arm has enough people, or clusters, for this analysis.")
    # Arms share less of the controls' error where blocks or features make them use different controls.
    count = len(estimates)
    alike = np.clip((np.sum(np.square(directions)) - count) / max(count * (count - 1), 1), 0, 1)
    loadings = np.array(shared) * np.sqrt(alike)
    dunnett = Dunnett.of(loadings)
    return ArmComparison(trial, adjust, _table(model, estimates, loadings, dunnett), estimates, dunnett, model)


def _against_control(model: ArmModel, code: int, usable: Mask, covariates: Floats | None) -> tuple[Estimate, Floats]:
    """One arm's effect, and each person's contribution to its error."""
    trial = model.trial
    if trial.confounding and (trial.arm == code).sum() > 1:
        scores = model.outcomes_under(code) - model.outcomes_under(0)
        return mean(scores, trial.design.units), (scores - scores.mean()) / len(scores)
    pair, errors = usable & ((trial.arm == code) | (trial.arm == 0)), np.zeros(len(trial.y))
    found, errors[pair] = trial.design[pair].contrast(
        trial.y[pair], None if covariates is None else covariates[pair[usable]]
    )
    return found, errors


def _table(model: ArmModel, estimates: dict[str, Estimate], loadings: Floats, dunnett: Dunnett) -> pd.DataFrame:
    trial, names = model.trial, model.trial.arm_names
    effects, errors = np.array([(found.value, found.std_error) for found in estimates.values()]).T
    table = pd.DataFrame({"effect": effects, "std_error": errors}, list(estimates)).join(
        _intervals(estimates, dunnett, LEVEL)
    )
    table["p_value"] = [
        dunnett.p_value(found.value / found.std_error, found.df) if found.std_error else found.p_value
        for found in estimates.values()
    ]
    # The controls' error moves all arms alike, and so makes no false winner.
    table["shrunk"] = shrunk(effects, errors**2 * (1 - loadings**2))
    arms = pd.Series(trial.y).groupby(trial.arm).agg(people="size", mean="mean").reindex(range(1, len(names)))
    arms = arms.assign(people=arms["people"].fillna(0).astype(int)).set_axis(pd.Index(names[1:], name=trial.treatment))
    return pd.DataFrame(arms).join(table).sort_values("shrunk", ascending=model.sign < 0, kind="stable")


def _intervals(estimates: dict[str, Estimate], dunnett: Dunnett, confidence: float) -> pd.DataFrame:
    """Each arm has its own degrees of freedom, as in Welch's test."""
    margins = [dunnett.multiplier(found.df, confidence) * found.std_error for found in estimates.values()]
    effects = pd.Series({name: found.value for name, found in estimates.items()})
    return pd.DataFrame({"low": effects - margins, "high": effects + margins})
