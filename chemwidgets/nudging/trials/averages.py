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
from chemwidgets.common.formatting import figures, p_value
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Section
from chemwidgets.common.reading import Levels
from chemwidgets.common.results import Result
from chemwidgets.common.tables import TableSource, as_table, split_unit
from chemwidgets.nudging.io.reading import read_trial
from chemwidgets.nudging.learners.intervals import LEVEL, Estimate, cluster_totals, t_multiplier
from chemwidgets.nudging.trials.blocks import block_weights
from chemwidgets.nudging.trials.encoding import Encoder
from chemwidgets.nudging.trials.power import people_needed
from chemwidgets.nudging.trials.trials import Trial
from chemwidgets.nudging.trials.variation import variation_p_value

Adjustment = bool | Literal["impute"]
AVERAGE_PLOTS = ("outcomes", "average", "balance", "subgroups", "people_needed")
MOST_SUBGROUPS = 100
_MOST_UNBINNED_VALUES = 8
_NOTABLE_IMBALANCE = 0.1  # standard deviations


@dataclass(frozen=True, eq=False, repr=False)
class AverageEffect(Result):
    """Treated minus control, with a 95% interval from `low` to `high`. `rows` is how many it rests on."""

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
    _describe = "chemwidgets.nudging.report:describe"

    @property
    def adjusted(self) -> bool:
        return bool(self.adjust)

    @property
    def caption(self) -> Caption:
        return self.trial.caption

    def interval(self, confidence: float = LEVEL) -> tuple[float, float]:
        """The limits of the average effect."""
        margin = t_multiplier(self.df, confidence) * self.std_error
        return self.ate - margin, self.ate + margin

    def prediction(self, new: TableSource, confidence: float = LEVEL) -> pd.DataFrame:
        """With no model of who responds, every row gets the average effect and the limits of that average."""
        low, high = self.interval(confidence)
        return pd.DataFrame({"prediction": self.ate, "low": low, "high": high}, as_table(new).index)

    @property
    def features(self) -> list[str]:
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
    def balance(self) -> pd.DataFrame:
        """Each feature's mean in each arm, and the difference in standard deviations, with its 95% interval."""
        trial, rows = self.trial, {}
        for label, values in zip(trial.encoder.labels, trial.sample.x.T, strict=True):
            if trial.block and label.startswith(f"{trial.block} = "):  # alike by construction
                continue
            arms = values[trial.treated], values[~trial.treated]
            spread = np.sqrt((arms[0].var() + arms[1].var()) / 2) or values.std() or 1
            gap = trial.contrast(values / spread)[0]
            rows[label] = [*_arm_means(trial, values, slice(None)), gap.value, gap.low, gap.high]
        columns = ["mean_treated", "mean_control", "difference", "low", "high"]
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="feature"), columns, dtype=float)

    @property
    def balance_warning(self) -> str | None:
        """Names the features in which the arms clearly differ, if there are any."""
        gaps = self.balance
        uneven = ((gaps["low"] > 0) | (gaps["high"] < 0)) & (gaps["difference"].abs() > _NOTABLE_IMBALANCE)
        if not uneven.any():
            return None
        return (
            f"The arms differ in {listing(gaps.index[uneven])}. Chance does that to one feature in twenty; so does "
            "an assignment that was not random, or a feature that the nudge changed, which must be left out."
        )

    def subgroups(self, column: str, *, bins: int = 4) -> pd.DataFrame:
        """The difference in means at each value of a column, or in quantiles of one with many numbers.

        `difference` compares each effect with the first subgroup's. Its p-value does not allow for multiple looks.
        """
        trial = self.trial
        require_choice(column, [name for name in trial.table if name not in (trial.outcome, trial.treatment)], "column")
        key = column, whole_number(bins, "bins", 2, MOST_SUBGROUPS)
        if key not in self._subgroup_tables:
            self._subgroup_tables[key] = self._compare(column, _subgroups(trial, *key))
        return self._subgroup_tables[key].copy()

    @cached_property
    def _subgroup_tables(self) -> dict[tuple[str, int], pd.DataFrame]:
        return {}

    def _compare(self, column: str, groups: Levels) -> pd.DataFrame:
        trial, rows = self.trial, []
        for code in range(len(groups.names)):
            inside, errors = groups.codes == code, np.zeros(len(trial.y))
            effect, errors[inside] = trial.contrast(trial.y, inside)
            row = effect.row() | {"n_treated": trial.treated[inside].sum(), "n_control": (~trial.treated[inside]).sum()}
            row |= dict(zip(("mean_treated", "mean_control"), _arm_means(trial, trial.y, inside), strict=True))
            if code == 0:
                first, first_errors = effect, errors
            else:
                errors -= first_errors
                units = trial.clusters if trial.blocks is None else trial.sample.units
                error = np.linalg.norm(errors if units is None else cluster_totals(errors, units))
                gap = Estimate(effect.value - first.value, float(error), min(effect.df, first.df))
                row |= {"difference": gap.value, "difference_se": gap.std_error, "difference_p": gap.p_value}
            rows.append(row)
        return pd.DataFrame(rows, pd.Index(groups.names, name=column))

    def people_needed(self, effect: float | None = None, *, power: float = 0.8) -> int:
        """How many people a trial like this one needs to detect an effect, by default the one that it found."""
        return people_needed(self.ate if effect is None else effect, self.rows * self.std_error**2, power)

    @property
    def verdict(self) -> str:
        """The average effect in words."""
        scale, unit = (100, " percentage points") if self.trial.is_yes_no else (1, _unit(self.trial))
        interval = f"95% interval {figures(scale * self.low)} to {figures(scale * self.high)}"
        if self.low <= 0 <= self.high:
            signed = "+" * (self.ate >= 0) + figures(scale * self.ate)
            return f"No clear effect on {self.trial.outcome}: {signed}{unit} ({interval})."
        change = "raises" if self.ate > 0 else "lowers"
        return f"The nudge {change} {self.trial.outcome} by {figures(scale * abs(self.ate))}{unit} ({interval})."

    @property
    def variation_verdict(self) -> str:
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
        method = "Adjusted for the features" if self.adjusted else "Difference in means"
        notes = [
            f"{method}: {trial.treatment} = {trial.arms[0]} ({trial.treated.sum():,} people) against {trial.arms[1]} "
            f"({(~trial.treated).sum():,}){trial.design}.",
            *trial.notes,
        ]
        if self.rows < len(trial.y):
            names = trial.coding.rows(trial.table).listing(np.flatnonzero(~_complete_rows(trial)).tolist())
            notes.append(f"The adjustment leaves out {len(trial.y) - self.rows:,} with a missing feature: {names}.")
        if trial.left_out:
            notes.append(f"Not features: {listing((f'{k} ({why})' for k, why in trial.left_out.items()), 30)}.")
        return notes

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
    """`estimate` without the model of who responds, and so at once. It takes the same options for the trial."""
    return average_of(read_trial(table, outcome, treatment, **options), adjust)


def average_of(trial: Trial, adjust: Adjustment = False) -> AverageEffect:
    """`average_effect` of a trial that `read_trial` has read."""
    require_choice(adjust, (False, True, "impute"), "value of adjust")
    rows, covariates = np.ones(len(trial.y), bool), None
    if adjust:
        rows = rows if adjust == "impute" else _complete_rows(trial)
        kept = trial.table if rows.all() else trial.table[rows]
        covariates = Encoder.of(kept, trial.features, trial.coding).encode(kept) if rows.any() else None
    found = trial.contrast(trial.y, rows, covariates)[0]
    if np.isnan(found.value) and not adjust:
        raise InputError(f"The blocks of {trial.block!r} have too few people, or clusters, to give an interval.")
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


def _complete_rows(trial: Trial) -> Mask:
    table, coding, complete = trial.table, trial.coding, np.ones(len(trial.y), bool)
    for name in trial.features:
        numeric = coding.is_numeric(table, name)
        complete &= ~np.isnan(coding.numbers(table, name)) if numeric else coding.levels(table, name).codes >= 0
    return complete


def _arm_means(trial: Trial, values: Floats, rows: Mask | slice) -> list[float]:
    """Among the treated and among the controls, with any blocks weighted alike in both."""
    values, treated = values[rows], trial.treated[rows]
    weights = np.ones(len(values)) if trial.blocks is None else block_weights(treated, trial.blocks[rows])
    shares = weights * treated, weights * ~treated
    return [float(share @ values / share.sum()) if share.any() else np.nan for share in shares]


def _unit(trial: Trial) -> str:
    """The outcome's unit, to follow a difference, unless its name has it."""
    unit = trial.reading.unit(trial.outcome)
    if unit in ("", split_unit(trial.outcome)[1]):
        return ""
    return " percentage points" if unit == "%" else f" {unit}"


def _subgroups(trial: Trial, name: str, bins: int) -> Levels:
    table, coding = trial.table, trial.coding
    if coding.is_numeric(table, name) and table[name].nunique() > max(_MOST_UNBINNED_VALUES, bins):
        values = pd.Series(coding.numbers(table, name))
        quantile = np.ceil(values.rank(pct=True) * bins)
        ends = values.groupby(quantile).agg(["min", "max"]).to_numpy()
        names = [figures(low, 4) if low == high else f"{figures(low, 4)} to {figures(high, 4)}" for low, high in ends]
        groups = Levels(names, pd.factorize(quantile, sort=True)[0], {})
    else:
        groups = coding.levels(table, name)
    if len(groups.names) > MOST_SUBGROUPS:
        raise InputError(f"{name!r} has {len(groups.names):,} values; the limit is {MOST_SUBGROUPS} subgroups.")
    if groups.codes.min() < 0:
        return Levels([*groups.names, "(missing)"], np.where(groups.codes < 0, len(groups.names), groups.codes), {})
    return groups
