"""What a trial shows with no model of who responds: the average effect, subgroups and balance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, listing, require_choice, whole_number
from chemwidgets.common.formatting import p_value
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.results import Result
from chemwidgets.common.tables import TableSource, as_table
from chemwidgets.nudging.io.reading import read_trial
from chemwidgets.nudging.io.timing import require_balance
from chemwidgets.nudging.learners.intervals import LEVEL, Estimate, arm_contrast, mean, t_multiplier
from chemwidgets.nudging.trials.compliers import ComplierEffect, complier_effect_of
from chemwidgets.nudging.trials.dropouts import Dropouts, dropouts_of
from chemwidgets.nudging.trials.encoding import Encoder
from chemwidgets.nudging.trials.power import people_needed, people_needed_for_rates
from chemwidgets.nudging.trials.subgroups import MOST_SUBGROUPS, compare_subgroups
from chemwidgets.nudging.trials.trials import Trial
from chemwidgets.nudging.trials.variation import variation_p_value
from chemwidgets.nudging.trials.wording import Wording, dropout_rates

Adjustment = bool | Literal["impute"]
AVERAGE_PLOTS = ("outcomes", "average", "balance", "subgroups", "people_needed")
_NOTABLE_IMBALANCE = 0.1  # standard deviations
_BEYOND_CHANCE = 0.01  # that any feature would differ as much
_FEWEST_TO_SINGLE_OUT = 40  # among fewer, an ordinary outcome can hold half of the scatter


@dataclass(frozen=True, eq=False, repr=False)
class AverageEffect(Result):
    """What `average_effect` gives: the outcome of the nudged, minus that of the controls.

    Attributes
    ----------
    ate, std_error, low, high : float
        The average treatment effect, its standard error and its 95% interval, in the outcome's unit. For a yes/no
        outcome they are proportions.
    df, p_value : float
        The degrees of freedom and the two-sided p-value of the t test of no effect.
    rows : int
        How many people it rests on.
    adjust : bool or "impute"
        Whether, and how, the average was adjusted for the features.
    trial : Trial
        The trial as it was read. Its `table` has the rows in use.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> effect = nudging.average_effect(nudging.example())
    >>> round(effect.ate, 2), effect.rows
    (0.29, 2000)
    """

    trial: Trial
    ate: float
    std_error: float
    df: float
    low: float
    high: float
    p_value: float
    rows: int
    adjust: Adjustment

    plot = Plots("chemwidgets.nudging.plots", *AVERAGE_PLOTS)
    _describe = "chemwidgets.nudging.reporting.report:describe"

    @property
    def adjusted(self) -> bool:
        """Whether the average allows for the features, by regression or as a doubly robust average."""
        return bool(self.adjust or self.trial.confounding)

    @property
    def analysis(self) -> str:
        """The estimator, in a few words."""
        return analysis_name(self.trial, self.adjust)

    @property
    def caption(self) -> Caption:
        """The data, the outcome and the arms, as they stand under a figure's title."""
        return self.trial.caption

    def interval(self, confidence: float = LEVEL) -> tuple[float, float]:
        """The limits of the average effect, at any confidence.

        Parameters
        ----------
        confidence : float
            The confidence level, between 0 and 1.

        Returns
        -------
        tuple of float
            The low and the high limit, in the outcome's unit.
        """
        margin = t_multiplier(self.df, confidence) * self.std_error
        return self.ate - margin, self.ate + margin

    def prediction(self, new: TableSource, confidence: float = LEVEL) -> pd.DataFrame:
        """The average effect for every row, since this result has no model of who responds.

        Parameters
        ----------
        new : DataFrame or path
            A row for each person.
        confidence : float
            The confidence level, between 0 and 1.

        Returns
        -------
        DataFrame
            `prediction`, `low` and `high`, under the table's index. The limits are those of the average.
        """
        low, high = self.interval(confidence)
        return pd.DataFrame({"prediction": self.ate, "low": low, "high": high}, as_table(new).index)

    @property
    def features(self) -> list[str]:
        """The columns that are taken to describe people before the nudge."""
        return self.trial.features

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that are no default features, such as identifiers, each with the reason."""
        return dict(self.trial.left_out)

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the table: its role and unit, whether that was stated or guessed, and why."""
        return self.trial.reading.frame()

    @cached_property
    def variation_p(self) -> float:
        """The p-value of the effect's being the same whatever the features."""
        return variation_p_value(self.trial.sample)

    @cached_property
    def dropouts(self) -> Dropouts:
        """The share of each arm that has no outcome, and Lee's bounds on the effect."""
        if (everyone := self.trial.enrolment) is None:
            return Dropouts(0.0, 0.0, 1.0, (self.ate, self.ate), self.low, self.high)
        return dropouts_of(everyone.y, everyone.design)

    @cached_property
    def complier_effect(self) -> ComplierEffect | None:
        """The effect of taking the nudge up, if `took_up` named the column that shows who did."""
        trial = self.trial
        if trial.took_up is None:
            return None
        rows, covariates = adjustment(trial, self.adjust, ~np.isnan(trial.took_up))
        return complier_effect_of(trial.y, trial.took_up, lambda values: trial.effect_on(values, rows, covariates))

    @cached_property
    def _gaps(self) -> dict[str, tuple[tuple[float, float], Estimate]]:
        """Each feature's means, and their difference in standard deviations."""
        trial, gaps = self.trial, {}
        for label, values in zip(trial.encoder.labels, trial.sample.x.T, strict=True):
            if not any(label.startswith(f"{name} = ") for name in trial.block_columns):  # alike by construction
                arms = values[trial.treated], values[~trial.treated]
                spread = np.sqrt((arms[0].var() + arms[1].var()) / 2) or values.std() or 1
                gaps[label] = trial.design.means(values), trial.design.contrast(values / spread)[0]
        return gaps

    @cached_property
    def balance(self) -> pd.DataFrame:
        """Each feature's mean in each arm, and the difference in standard deviations, with its 95% interval."""
        rows = [[*means, gap.value, gap.low, gap.high] for means, gap in self._gaps.values()]
        columns = ["mean_treated", "mean_control", "difference", "low", "high"]
        return pd.DataFrame(rows, pd.Index(list(self._gaps), name="feature"), columns, dtype=float)

    @property
    def balance_warning(self) -> str | None:
        """Names the features in which the arms clearly differ, unless the average already allows for that."""
        p_values = {label: gap.p_value for label, (_, gap) in self._gaps.items() if gap.p_value < 1 - LEVEL}
        if self.trial.confounding:
            return None
        if stark := [label for label, p in p_values.items() if p * len(self._gaps) < _BEYOND_CHANCE]:
            return (
                f"The arms differ in {listing(stark)}, by more than chance explains. Either the chance of the nudge "
                "was not the same for all, or the nudge changed that feature, which must then be left out."
            )
        if uneven := [label for label in p_values if abs(self._gaps[label][1].value) > _NOTABLE_IMBALANCE]:
            return (
                f"The arms differ in {listing(uneven)}. Chance does that to one feature in twenty; so does "
                "an assignment that was not random, or a feature that the nudge changed, which must be left out."
            )
        return None

    def subgroups(self, column: str, *, bins: int = 4) -> pd.DataFrame:
        """The effect at each value of a column.

        Parameters
        ----------
        column : str
            Any column but the outcome and the treatment. It should predate the nudge.
        bins : int
            A column with over eight different numbers is cut into this many groups of equal size.

        Returns
        -------
        DataFrame
            A row for each subgroup: its `effect` with `std_error` and the 95% limits `low` and `high`, and each arm's
            size and mean. `difference` compares the effect with the first subgroup's. Its p-value, `difference_p`,
            does not allow for your having looked at many subgroups.

        Examples
        --------
        >>> from chemwidgets import nudging
        >>> nudging.average_effect(nudging.example()).subgroups("gender")["effect"].round(2).tolist()
        [0.13, 0.46]
        """
        trial = self.trial
        require_choice(column, [name for name in trial.table if name not in (trial.outcome, trial.treatment)], "column")
        key = column, whole_number(bins, "bins", 2, MOST_SUBGROUPS)
        if key not in self._subgroup_tables:
            self._subgroup_tables[key] = compare_subgroups(trial, *key)
        return self._subgroup_tables[key].copy()

    @cached_property
    def _subgroup_tables(self) -> dict[tuple[str, int], pd.DataFrame]:
        return {}

    def people_needed(self, effect: float | None = None, *, power: float = 0.8) -> int:
        """How many people with an outcome a trial like this one needs, for a two-sided test at 5%.

        Parameters
        ----------
        effect : float, optional
            To be detected, in the outcome's unit; by default the one that was found. For a yes/no outcome it is a
            proportion, which is added to the controls' rate.
        power : float
            The chance of detecting it.

        Returns
        -------
        int
            The people in both arms together.

        Examples
        --------
        >>> from chemwidgets import nudging
        >>> pilot = nudging.average_effect(nudging.example())
        >>> pilot.people_needed(0.1) > 3 * pilot.people_needed(0.2)
        True
        """
        trial, effect = self.trial, self.ate if effect is None else effect
        clusters, variance = trial.design.clusters, self.rows * self.std_error**2
        together = 1 if clusters is None else len(clusters) / len(np.unique(clusters))
        if not trial.is_yes_no:
            return people_needed(effect, variance, power, together)
        share, simple = (
            float(trial.treated.mean()),
            len(trial.y) * arm_contrast(trial.y, trial.treated)[0].std_error ** 2,
        )
        design_effect = variance / simple if variance and simple else 1
        return people_needed_for_rates(effect, trial.design.means(trial.y)[1], share, power, design_effect, together)

    @property
    def verdict(self) -> str:
        """The average effect in words. Where the arms lost different shares of their people, that comes first."""
        words = Wording.of(self.trial)
        if self.dropouts.differ:
            sentences = [words.dropouts(self.dropouts, self.ate)]
        else:
            sentences = [words.effect(self.ate, self.low, self.high)]
            sentences += [words.compliers(self.complier_effect)] if self.complier_effect else []
        if self.trial.confounding:
            sentences.append(f"This is a doubly robust average, since {self.trial.confounding}.")
        return " ".join([*sentences, *self._wild_outcome])

    @cached_property
    def _wild_outcome(self) -> list[str]:
        """A sentence on the one outcome, if there is one, that scatters more than all the others together."""
        trial = self.trial
        if trial.is_yes_no or len(trial.y) < _FEWEST_TO_SINGLE_OUT:
            return []
        squares = (
            trial.y - np.where(trial.treated, trial.y[trial.treated].mean(), trial.y[~trial.treated].mean())
        ) ** 2
        if 2 * squares[row := int(squares.argmax())] <= squares.sum():
            return []
        where = trial.coding.rows(trial.table).name(row)
        return [f"Check the {trial.y[row]:g} in {where}: it adds more scatter than all the other outcomes together."]

    @property
    def variation_verdict(self) -> str:
        """Whether the effect differs between people, in words: see `variation_p`."""
        p = self.variation_p
        if np.isnan(p):
            return "Whether the effect varies cannot be tested: that needs features, and five rows for each."
        if p < 0.05:
            return f"The effect differs between people ({p_value(p)})."
        return f"There is no clear sign that the effect differs between people ({p_value(p)})."

    @property
    def notes(self) -> list[str]:
        """What was compared, and what was left out."""
        trial = self.trial
        notes = [
            f"{self.analysis}: {trial.treatment} = {trial.arms[0]} ({trial.treated.sum():,} people) against "
            f"{trial.arms[1]} ({(~trial.treated).sum():,}){trial.design_words}.",
            *trial.notes,
        ]
        if self.dropouts.differ:
            notes.append(
                f"Without sampling error, Lee's bounds are {Wording.of(trial).span(*self.dropouts.bounds)}. They are "
                "for those who would have stayed in either arm, if the nudge moves everyone's staying one way."
            )
        elif trial.enrolment:
            notes.append(f"Dropout does not clearly differ: {dropout_rates(self.dropouts)}.")
        if trial.confounding:
            plain = Wording.of(trial).signed(trial.design.contrast(trial.y)[0].value)
            notes.append(
                "The doubly robust average is right only if the features hold all that decided who was nudged, and "
                f"the nudge changed none of them. The plain difference in means is {plain}."
            )
        if trial.took_up is not None:
            notes.append("The effect of taking the nudge up assumes that the offer acts in no other way.")
            if unknown := int(np.isnan(trial.took_up).sum()):
                notes.append(f"That effect leaves out {unknown:,} with no {trial.take_up!r}.")
        if self.rows < len(trial.y):
            names = trial.coding.rows(trial.table).listing(np.flatnonzero(~_complete_rows(trial)).tolist())
            notes.append(f"The adjustment leaves out {len(trial.y) - self.rows:,} with a missing feature: {names}.")
        return notes + trial.left_out_notes

    def _sections(self) -> Sequence[Section]:
        numbers = {name: getattr(self, name) for name in ("ate", "std_error", "low", "high", "p_value")}
        reading = self.trial.reading
        read = [*reading.notes, f"Features: {listing(self.features, 30) or 'none'}.", *reading.summary()]
        try:
            warnings = list(filter(None, [self.balance_warning]))
        except InputError as too_many_features:  # the average itself does not need them
            warnings = [str(too_many_features)]
        return [self.verdict, pd.DataFrame(numbers, [self.trial.outcome]), *self.notes, *read, *warnings]


def average_effect(
    table: TableSource,
    outcome: str = "outcome",
    treatment: str = "nudge",
    *,
    adjust: Adjustment = False,
    **options: Any,
) -> AverageEffect:
    """The average effect of a nudge in a randomised trial. It is `estimate` without the model of who responds.

    Parameters
    ----------
    table : DataFrame or path
        A row for each person.
    outcome, treatment : str
        The columns of what was measured, and of the arms.
    adjust : bool or "impute"
        Narrow the interval by Lin's regression on the features. True uses the complete rows, and "impute" fills gaps
        and uses every row.
    **options
        How the trial was run and is to be read, as for `estimate`: `blocks`, `cluster`, `missing`, `took_up`,
        `features`, `treated`, `control`, `success`, `roles`, `units` and `se_type`.

    Returns
    -------
    AverageEffect
        The effect with its interval, and the trial's subgroups, balance and dropouts.

    Raises
    ------
    NeedsChoice
        If the table suggests blocks, clusters or codes for missing values, and no keyword says whether it has them.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.average_effect(nudging.example(), "outcome", "nudge", blocks="gender").verdict
    'The nudge raises outcome by 0.277 (95% interval 0.186 to 0.368).'
    """
    trial = read_trial(table, outcome, treatment, **options)
    if adjust:
        require_balance(trial)
    return average_of(trial, adjust)


def average_of(trial: Trial, adjust: Adjustment = False, progress: Progress = silent) -> AverageEffect:
    """`average_effect` of a trial that `read_trial` has read."""
    adjust = checked_adjustment(trial, adjust)
    rows, covariates = adjustment(trial, adjust, np.ones(len(trial.y), bool))
    if trial.confounding:
        found = mean(trial.scores(progress), trial.design.units)
    else:
        found = trial.effect_on(trial.y, rows, covariates)
    if np.isnan(found.value) and not adjust:
        raise InputError(f"There are too few people, or clusters, to give an interval{trial.design_words}.")
    if np.isnan(found.value):
        raise InputError(
            f"{rows.sum():,} usable rows are too few to adjust for these features. "
            "Choose fewer features, adjust with their gaps filled, or do not adjust."
        )
    return AverageEffect(
        trial,
        found.value,
        found.std_error,
        found.df,
        found.low,
        found.high,
        found.p_value,
        int(rows.sum()),
        adjust,
    )


def checked_adjustment(trial: Trial, adjust: Adjustment) -> Adjustment:
    """False where there is nothing to adjust for, or the doubly robust average does so already."""
    require_choice(adjust, (False, True, "impute"), "value of adjust")
    return adjust if trial.features and not trial.confounding else False


def analysis_name(trial: Trial, adjust: Adjustment) -> str:
    return "Doubly robust" if trial.confounding else "Adjusted for the features" if adjust else "Difference in means"


def adjustment(trial: Trial, adjust: Adjustment, rows: Mask) -> tuple[Mask, Floats | None]:
    """Those of the rows that an analysis can use, and their covariates."""
    if not adjust:
        return rows, None
    rows = rows if adjust == "impute" else rows & _complete_rows(trial)
    kept = trial.table if rows.all() else trial.table[rows]
    return rows, Encoder.of(kept, trial.features, trial.coding).encode(kept) if rows.any() else None


def _complete_rows(trial: Trial) -> Mask:
    table, coding, complete = trial.table, trial.coding, np.ones(len(trial.y), bool)
    for name in trial.features:
        numeric = coding.is_numeric(table, name)
        complete &= ~np.isnan(coding.numbers(table, name)) if numeric else coding.levels(table, name).codes >= 0
    return complete
