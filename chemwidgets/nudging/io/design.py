"""Noticing that a trial was not randomised one by one, with one chance for all, and asking how it was."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chemwidgets.common.arrays import Integers
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.reading import NOT_USED, Column
from chemwidgets.nudging.io.assignment import Split, crossed, groups_p, trend_p
from chemwidgets.nudging.io.columns import IDENTIFIER, MOST_DEFAULT_LEVELS, TAKE_UP, is_label, is_named_as_group
from chemwidgets.nudging.io.drift import require_no_drift
from chemwidgets.nudging.io.stretches import ROW_ORDER
from chemwidgets.nudging.io.timing import require_earlier_predictors
from chemwidgets.nudging.trials.designs import Design
from chemwidgets.nudging.trials.encoding import Encoder
from chemwidgets.nudging.trials.trials import Trial

# These are p-values of one chance of the nudge for all.
_PREDICTS, _BEYOND_DOUBT = 1e-2, 1e-5  # by one column
_SUSPICIOUS, _TRENDING = 5e-3, 1e-4  # by any column's groups, and by any feature's size
_JOINTLY = 1e-3  # by all the features together
_MANY_FEATURES = 3
_FEW_VALUES = 12
_MOST_ROWS_JOINTLY = 60_000


def likely_clusters(columns: Mapping[str, Column], splits: Mapping[str, Split]) -> dict[str, Split]:
    """Decimals, as in class 1.2, count only if nothing else does: more often they measure something of a cluster."""
    suspects = {name: split for name, split in splits.items() if split.fixes_treatment}
    labels = {name: split for name, split in suspects.items() if is_label(columns[name])}
    return labels or {name: split for name, split in suspects.items() if columns[name].repeats}


def cluster_question(treatment: str, suspects: Mapping[str, Split]) -> NeedsChoice:
    names = sorted(suspects, key=lambda name: suspects[name].groups)
    groups = listing(f"{name!r} ({suspects[name].groups:,} groups)" for name in names)
    return NeedsChoice(
        f"{treatment!r} is constant within {groups}, far beyond chance. Were whole groups assigned together? "
        "If so, treating people as independent overstates the evidence.",
        "cluster",
        {f"Yes, by {name}": name for name in names} | {"No, one by one": False},
    )


@dataclass(frozen=True, eq=False)
class Chances:
    """The evidence that people's chances of the nudge differed. `splits` has the columns that could be blocks.

    People who share a code in `together` were assigned as one, and so count once.
    """

    trial: Trial
    columns: Mapping[str, Column]
    splits: Mapping[str, Split]
    together: Integers | None
    tick: Callable[[], None]  # lets the work be cancelled

    def confounding(self) -> str:
        """Why the chance must be estimated from the features, or '' if it need not be. In doubt, it asks."""
        reason = self._by_features()
        self._require_no_whole_blocks()
        if not reason:
            for name in (*self._orders, ROW_ORDER):
                self.tick()
                require_no_drift(self.trial, name, self.together)
        return reason

    def _by_features(self) -> str:
        features, everyone = self.trial.features, np.zeros(len(self._rows), np.intp)
        by_groups = {name: self._groups_p(name, everyone) for name in self._labels}
        by_trend = {name: self._trend_p(name, everyone) for name in features}
        p_values = {name: min(by_trend[name], by_groups.get(name, 1)) for name in features}
        predictors = sorted((name for name in features if p_values[name] < _PREDICTS), key=p_values.__getitem__)
        suspects = sorted(
            (name for name in by_groups if by_groups[name] * len(by_groups) < _SUSPICIOUS), key=by_groups.__getitem__
        )
        many = len(predictors) >= _MANY_FEATURES and self._joint_p(everyone) < _JOINTLY
        for name in self._labels:
            if self.splits[name].drawn_within and (suspects or many or self._moves_the_estimate(name)):
                raise self._blocks_question(list(dict.fromkeys([name, *suspects])))
        if suspects:
            best, sure = suspects[0], by_groups[suspects[0]] < _BEYOND_DOUBT
            many = many and (best in features or not sure) and self._joint_p(self._strata(best)) < _JOINTLY
            if not many and (sure or self._moves_the_estimate(best)):
                raise self._blocks_question(suspects)
        if many:
            require_earlier_predictors(self.trial, predictors)
            return f"the features predict who was nudged far beyond chance, above all {listing(predictors[:4])}"
        if strong := [name for name in predictors if by_trend[name] * len(features) < _TRENDING]:
            raise NeedsChoice(
                f"The arms differ in {listing(map(repr, strong))}, far beyond chance. Did that decide who was nudged? "
                "If so, the comparison must allow for it. If the nudge changed it, say no, and leave it out.",
                "blocks",
                {"Yes, the chance depended on it": True, "No, one chance for all": False},
            )
        return ""

    def _require_no_whole_blocks(self) -> None:
        """Take-up, and a block in which everyone was nudged, give the same numbers."""
        everyone = np.zeros(len(self._rows), np.intp)
        for name in self._take_up_or_blocks:
            if self._groups_p(name, everyone) < _BEYOND_DOUBT or self._moves_the_estimate(name):
                raise NeedsChoice(
                    f"{name!r} varies among the nudged, and hardly or not at all among the others. Does it mark a "
                    "block in which everyone was nudged? If so, that block has nobody to be compared with. Say no if "
                    "it records something that came after, such as opening the letter.",
                    "blocks",
                    {f"Yes, within {name}": name, "No, it followed the nudge": False},
                )

    @cached_property
    def _take_up_or_blocks(self) -> list[str]:
        following = (name for name in self.trial.reading.columns(TAKE_UP) if name in self.splits)
        one_sided = (name for name in following if self.splits[name].controls_are_alike)
        return [name for name in one_sided if not is_named_as_group(self.columns[name])]

    @property
    def _orders(self) -> list[str]:
        """The identifiers and times, which are no features and so have not been tested for a trend."""
        entries = self.trial.reading.entries
        return [
            name
            for name, column in self.columns.items()
            if entries[name].role == IDENTIFIER
            or (entries[name].role == NOT_USED and not column.is_numeric and column.distinct > MOST_DEFAULT_LEVELS)
        ]

    @cached_property
    def _rows(self) -> Integers:
        return np.arange(len(self.trial.y)) if self.together is None else np.unique(self.together, True)[1]

    @cached_property
    def _labels(self) -> list[str]:
        names = (name for name in self.splits if name not in self._take_up_or_blocks)
        return [name for name in names if is_label(self.columns[name]) or self.columns[name].repeats]

    def _strata(self, name: str) -> Integers:
        return self.columns[name].codes[self._rows] + 1

    def _groups_p(self, name: str, strata: Integers) -> float:
        self.tick()
        return groups_p(self._strata(name) - 1, self.trial.arm[self._rows], strata)

    def _trend_p(self, name: str, strata: Integers) -> float:
        self.tick()
        trial = self.trial
        if (
            not trial.coding.is_numeric(trial.table, name)
            or name not in self.columns
            or self.columns[name].distinct < 3
        ):
            return 1.0
        values = trial.coding.numbers(trial.table, name)[self._rows]
        known = ~np.isnan(values)
        return trend_p(values[known, None], trial.treated[self._rows][known], strata[known]) if known.any() else 1.0

    def _joint_p(self, strata: Integers) -> float:
        trial, some = self.trial, np.random.default_rng(0).permutation(len(strata))[:_MOST_ROWS_JOINTLY]
        table = trial.table.iloc[self._rows[some]]
        try:
            x = Encoder.of(table, trial.features, trial.coding).encode(table)
        except InputError:  # too many features for any model, which the result says
            return 1.0
        return trend_p(x, trial.treated[self._rows[some]], strata[some])

    def _moves_the_estimate(self, name: str) -> bool:
        y, treated = self.trial.y, self.trial.treated
        plain = Design(treated, self.together).contrast(y)[0]
        blocked = Design(treated, self.together, self.columns[name].codes + 1).contrast(y)[0]
        return abs(blocked.value - plain.value) > plain.std_error

    def _blocks_question(self, suspects: list[str]) -> NeedsChoice:
        best, chances = suspects[0], self.splits[suspects[0]].chances
        names, strata = [best], self._strata(best)
        for name in self._labels:
            if name != best and self._groups_p(name, strata) < _BEYOND_DOUBT:
                names, strata = [*names, name], crossed(strata, self._strata(name))
        choices: dict[str, object] = {f"Yes, within {' × '.join(names)}": names} if len(names) > 1 else {}
        choices |= {f"Yes, within {name}": name for name in suspects}
        if best in self.trial.features and self.columns[best].is_numeric and len(chances) > _FEW_VALUES:
            choices["No, but the chance depended on the features"] = True
        evidence = f"The share who were nudged runs from {chances.min():.0%} to {chances.max():.0%} by {best!r}"
        if len(self.trial.arm_names) > 2:
            evidence = f"The arms' shares differ by {best!r}"
        return NeedsChoice(
            f"{evidence}, far beyond chance. Was the nudge drawn separately within such blocks? If so, only people "
            "in the same block can be compared. Something that the nudge changed is no block.",
            "blocks",
            choices | {"No, one chance for all": False},
        )
