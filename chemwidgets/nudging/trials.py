"""A table checked and understood as a two-arm trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, NeedsChoice, listing, require_choice
from chemwidgets.common.tables import TableSource, as_table
from chemwidgets.nudging.arrays import Floats, Integers, Mask
from chemwidgets.nudging.coding import Levels, choose_arms, outcome_values
from chemwidgets.nudging.columns import fixes_treatment, is_label, restates_treatment, why_not_a_feature
from chemwidgets.nudging.encoding import Encoder

MOST_ROWS = 2_000_000
_FEW_CLUSTERS = 30


@dataclass(frozen=True, eq=False)
class Sample:
    """A trial as arrays. People with the same `units` code were assigned together."""

    x: Floats
    y: Floats
    treated: Mask
    units: Integers

    def __getitem__(self, rows: Mask) -> "Sample":
        return Sample(self.x[rows], self.y[rows], self.treated[rows], self.units[rows])

    @property
    def units_in_smaller_arm(self) -> int:
        return min(len(np.unique(self.units[arm])) for arm in (self.treated, ~self.treated))

    def folds(self, count: int, seed: int) -> Integers:
        """Each row's fold. Clusters stay whole, and each arm is spread evenly."""
        _, unit = np.unique(self.units, return_inverse=True)
        share = np.bincount(unit, self.treated) / np.bincount(unit)
        order = np.lexsort([np.random.default_rng(seed).random(len(share)), share])
        return np.asarray(np.argsort(order) % min(count, len(share)))[unit]


@dataclass(frozen=True, eq=False)
class Trial:
    """`table` holds the rows in use. `left_out` gives the reason for each column that is not a default feature."""

    table: pd.DataFrame
    outcome: str
    treatment: str
    arms: tuple[str, str]  # treated, control
    features: list[str]
    left_out: Mapping[str, str]
    cluster: str | None
    notes: Sequence[str]
    y: Floats
    treated: Mask
    clusters: Integers | None

    @property
    def is_yes_no(self) -> bool:
        return bool(np.isin(self.y, (0, 1)).all())

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.of(self.table[self.features])

    @cached_property
    def sample(self) -> Sample:
        units = np.arange(len(self.y)) if self.clusters is None else self.clusters
        return Sample(self.encoder.encode(self.table), self.y, self.treated, units)


def read_trial(
    table: TableSource,
    outcome: str = "outcome",
    treatment: str = "nudge",
    *,
    features: Sequence[str] | None = None,
    cluster: str | Literal[False] | None = None,
    treated: object = None,
    control: object = None,
    success: object = None,
) -> Trial:
    """Check a table and pick out two arms. `estimate` describes the options."""
    table = as_table(table)
    named = None if features is None else [features] if isinstance(features, str) else list(dict.fromkeys(features))
    _check_columns(table, outcome, treatment, named or [], cluster)
    levels = Levels.of(table[treatment])
    nudged, base = choose_arms(levels, treatment, treated, control)
    y = outcome_values(table[outcome], success)
    clusters = Levels.of(table[cluster]).codes if cluster else np.zeros(len(y), np.int64)
    used, notes = _rows_in_use(
        {
            f"with no {treatment!r}": levels.codes < 0,
            "in other arms": ~np.isin(levels.codes, (nudged, base)),
            f"with no {outcome!r}": np.isnan(y),
            f"with no {cluster!r}": clusters < 0,
        }
    )
    table, is_treated, arms = table[used], levels.codes[used] == nudged, (levels.names[nudged], levels.names[base])
    _check_arms(arms, is_treated, clusters[used] if cluster else None, cluster)
    if cluster and (count := len(np.unique(clusters[used]))) < _FEW_CLUSTERS:
        notes.append(f"With only {count} clusters, the intervals tend to be too narrow.")

    others = [name for name in table.columns if name not in (outcome, treatment)]
    left_out, suspects = _survey(table[others], is_treated, cluster)
    if suspects and cluster is None:
        raise _cluster_question(treatment, suspects)
    return Trial(
        table=table,
        outcome=outcome,
        treatment=treatment,
        arms=arms,
        features=[name for name in others if name not in left_out] if named is None else named,
        left_out={name: why for name, why in left_out.items() if name not in (named or ())},
        cluster=cluster or None,
        notes=notes,
        y=y[used],
        treated=is_treated,
        clusters=clusters[used] if cluster else None,
    )


def _check_columns(table: pd.DataFrame, outcome: str, treatment: str, features: list[str], cluster: object) -> None:
    if len(table) > MOST_ROWS:
        raise InputError(f"The table has {len(table):,} rows, and the limit is {MOST_ROWS:,}. Take a random sample.")
    for name in [outcome, treatment, *features, *([] if cluster is None or cluster is False else [cluster])]:
        require_choice(name, table.columns.tolist(), "column")
    if outcome == treatment:
        raise InputError(f"{outcome!r} cannot be both the outcome and the treatment.")
    for role, name in (("outcome", outcome), ("treatment", treatment)):
        if name in features or name == cluster:
            raise InputError(f"{name!r} is the {role}, so it cannot be a feature or the cluster too.")


def _rows_in_use(reasons: Mapping[str, Mask]) -> tuple[Mask, list[str]]:
    used, notes = np.ones_like(next(iter(reasons.values()))), []
    for reason, unusable in reasons.items():
        if count := int((used & unusable).sum()):
            notes.append(f"Left out {count:,} {'row' if count == 1 else 'rows'} {reason}.")
        used &= ~unusable
    return used, notes


def _check_arms(arms: tuple[str, str], treated: Mask, clusters: Integers | None, cluster: object) -> None:
    for arm, rows in zip(arms, (treated, ~treated), strict=True):
        if rows.sum() < 2:
            raise InputError(f"The arm {arm!r} has {rows.sum()} usable rows, and an interval needs 2 in each arm.")
        if clusters is not None and len(np.unique(clusters[rows])) < 2:
            raise InputError(f"The arm {arm!r} lies in one {cluster!r}, so its effect cannot be told from the nudge's.")


def _survey(columns: pd.DataFrame, treated: Mask, cluster: object) -> tuple[dict[str, str], dict[str, int]]:
    """Why each column that is no default feature is not, and how many groups each likely cluster column has."""
    left_out, suspects = {}, {}
    for name in columns.columns:
        reason = why_not_a_feature(columns[name])
        if is_label(columns[name]):
            codes = (
                pd.factorize(columns[name])[0] if columns[name].dtype.kind in "iuf" else Levels.of(columns[name]).codes
            )
            if restates_treatment(codes, treated):
                reason = "it restates the treatment"
            elif fixes_treatment(codes, treated):
                reason, suspects[name] = "the treatment is constant within it", int(codes.max()) + 1
        if name == cluster:
            reason = "it names the clusters"
        if reason:
            left_out[name] = reason
    return left_out, suspects


def _cluster_question(treatment: str, suspects: Mapping[str, int]) -> NeedsChoice:
    names = sorted(suspects, key=lambda name: suspects[name])
    groups = listing(f"{name!r} ({suspects[name]:,} groups)" for name in names)
    return NeedsChoice(
        f"{treatment!r} is constant within {groups}, far beyond chance. Were whole groups assigned together? "
        f"If so, treating people as independent overstates the evidence. In Python, pass cluster={names[0]!r}, "
        "or cluster=False if they were assigned one by one.",
        "cluster",
        {f"Yes, by {name}": name for name in names} | {"No, one by one": False},
    )
