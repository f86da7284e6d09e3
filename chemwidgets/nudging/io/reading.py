"""From a table to a trial: its arms, its rows, its design and its features, with a question where in doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Integers, Mask
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.reading import NOT_USED, Column, Levels, Reading
from chemwidgets.common.tables import TableSource, annotate, as_table, units_of
from chemwidgets.common.tables.origin import spellings, spreadsheet_rows, with_origin
from chemwidgets.nudging.io.assignment import Split
from chemwidgets.nudging.io.coding import Coding, choose_arms, outcome_values
from chemwidgets.nudging.io.columns import (
    BLOCK,
    CATEGORY,
    CLUSTER,
    FEATURE,
    IDENTIFIER,
    MOST_DEFAULT_LEVELS,
    OUTCOME,
    TAKE_UP,
    TREATMENT,
    require_plain_identifiers,
    survey_columns,
)
from chemwidgets.nudging.io.design import cluster_question, likely_clusters, require_equal_chance
from chemwidgets.nudging.io.missing import Missing, codes_by_column, require_no_codes
from chemwidgets.nudging.trials.blocks import has_both_arms
from chemwidgets.nudging.trials.trials import OTHER_ARMS, Trial

MOST_ROWS = 2_000_000


def read_trial(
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
) -> Trial:
    """Check a table and pick out two arms. `estimate` describes the options."""
    if not all(isinstance(stated or {}, Mapping) for stated in (roles, units)):
        raise InputError("Give roles and units by column, as roles={'postcode': 'category'}.")
    options: dict[str, Any] = {"cluster": cluster, "blocks": blocks, "treated": treated, "control": control}
    options |= {"success": success, "missing": missing, "roles": roles, "units": units}
    source, roles = annotate(as_table(table), units=units) if units else as_table(table), dict(roles or {})
    holder = {role: name for name, role in reversed(roles.items())}
    outcome = holder.get(OUTCOME, outcome) if outcome == "outcome" else outcome
    treatment = holder.get(TREATMENT, treatment) if treatment == "nudge" else treatment
    cluster, blocks = cluster or holder.get(CLUSTER, cluster), blocks or holder.get(BLOCK, blocks)
    named = None if features is None else [features] if isinstance(features, str) else list(dict.fromkeys(features))
    design = _design(source, {OUTCOME: outcome, TREATMENT: treatment, CLUSTER: cluster, BLOCK: blocks}, named or [])
    if clash := [name for name, role in design.items() if roles.get(name, role) != role]:
        raise InputError(f"{clash[0]!r} cannot be both the {design[clash[0]]} and {roles[clash[0]]!r}.")
    codes = codes_by_column(missing, source.columns.tolist())
    coding = Coding(codes, (), units_of(source), holder.get(IDENTIFIER), [outcome])

    y, outcome_note = outcome_values(source, outcome, success, coding)
    levels = {name: coding.levels(source, name) for name in design if name != outcome}
    nudged, base = choose_arms(levels[treatment], treatment, treated, control)
    arms, arm = (levels[treatment].names[nudged], levels[treatment].names[base]), levels[treatment].codes
    reasons = {f"with no {name!r}": found.codes < 0 for name, found in levels.items()}
    reasons |= {OTHER_ARMS: (arm != nudged) & (arm != base), f"with no {outcome!r}": np.isnan(y)}
    if blocks:
        reasons[f"whose {blocks!r} has only one arm"] = _in_one_arm_blocks(reasons, arm == nudged, levels[blocks])
    used, dropped = _rows_in_use(reasons)
    table, y, is_treated = _kept(source, used), y[used], arm[used] == nudged
    clusters, block_codes = (levels[name].codes[used] if name else None for name in (cluster, blocks))
    _check_arms(arms, is_treated, clusters, cluster)

    columns = {name: Column(table, name, coding.units.get(name, "")) for name in table.columns if name not in design}
    known = {name: (role, "you said so") for name, role in design.items()}
    reading, splits = survey_columns(table, columns, is_treated, roles, units, known)
    splits = {name: split for name, split in splits.items() if _could_be_design(name, split, reading)}
    suspects = likely_clusters(columns, splits)
    if suspects and cluster is None:
        raise cluster_question(treatment, suspects)
    if named is None:
        require_plain_identifiers(reading, columns, y, is_treated)
    if blocks is None:
        # Even if the user declines them, groups that were nudged whole are not so many draws as they have people.
        groups = clusters if cluster or not suspects else columns[next(iter(suspects))].codes + 1
        require_equal_chance([columns[name] for name in splits if name not in suspects], splits, y, is_treated, groups)

    left_out = {name: entry.why for name, entry in reading.entries.items() if entry.role not in (FEATURE, CATEGORY)}
    left_out |= {name: f"it names the {design[name]}s" for name in (cluster, blocks) if name}
    if blocks and len(levels[blocks].names) <= MOST_DEFAULT_LEVELS:
        del left_out[blocks]
    if named is None:
        named = [name for name in table.columns if name not in left_out]
    else:
        reading, named = _with_features(reading, named, table)
    coding = replace(coding, categories=reading.columns(CATEGORY, BLOCK), measured=[outcome, *named])
    if missing is None:
        measured = {name: columns[name].values for name in named if name in columns and name not in coding.categories}
        require_no_codes(({} if success is not None else {outcome: y}) | measured, {})
    merged = (note for name, found in levels.items() for note in found.notes(name))
    return Trial(
        source=source,
        dropped=dropped,
        table=table,
        reading=reading.with_notes(*filter(None, [outcome_note]), *merged),
        coding=coding,
        outcome=outcome,
        treatment=treatment,
        arms=arms,
        features=named,
        left_out={name: why for name, why in left_out.items() if name not in (outcome, treatment, *named)},
        cluster=cluster or None,
        block=blocks or None,
        y=y,
        treated=is_treated,
        clusters=clusters,
        blocks=block_codes,
        options=options | ({} if features is None else {"features": named}),
    )


def _design(table: pd.DataFrame, holders: Mapping[str, Any], features: list[str]) -> dict[str, str]:
    """The role of the outcome, the treatment and any clusters and blocks, by column, once they are checked."""
    if len(table) > MOST_ROWS:
        raise InputError(f"The table has {len(table):,} rows, and the limit is {MOST_ROWS:,}. Take a random sample.")
    design: dict[str, str] = {}
    for role, name in holders.items():
        if role in (OUTCOME, TREATMENT) or not (name is None or name is False):
            require_choice(name, table.columns.tolist(), "column")
            if design.setdefault(name, role) != role:
                raise InputError(f"{name!r} cannot be both the {design[name]} and the {role}.")
    for name in features:
        require_choice(name, table.columns.tolist(), "column")
        if design.get(name) in (OUTCOME, TREATMENT):
            raise InputError(f"{name!r} is the {design[name]}, so it cannot be a feature too.")
    return design


def _rows_in_use(reasons: Mapping[str, Mask]) -> tuple[Mask, dict[str, Mask]]:
    used, dropped = np.ones_like(next(iter(reasons.values()))), {}
    for reason, unusable in reasons.items():
        if (used & unusable).any():
            dropped[reason] = used & unusable
        used &= ~unusable
    return used, dropped


def _in_one_arm_blocks(reasons: Mapping[str, Mask], treated: Mask, blocks: Levels) -> Mask:
    used = _rows_in_use(reasons)[0]
    lone = used.copy()
    lone[used] = ~has_both_arms(treated[used], blocks.codes[used])
    if used.any() and (lone == used).all():
        raise InputError("No block has people in both arms. If each was assigned whole, it is the cluster.")
    return lone


def _kept(table: pd.DataFrame, used: Mask) -> pd.DataFrame:
    """The rows in use, which keep the numbers that they had among all."""
    if used.all():
        return table.copy(deep=False)
    if spreadsheet_rows(table) is None:
        table = with_origin(table, "", np.arange(len(table)) + 1, spellings(table))
    return table[used]


def _check_arms(arms: tuple[str, str], treated: Mask, clusters: Integers | None, cluster: object) -> None:
    for arm, rows in zip(arms, (treated, ~treated), strict=True):
        if rows.sum() < 2:
            raise InputError(f"The arm {arm!r} has {rows.sum()} usable rows, and an interval needs 2 in each arm.")
        if clusters is not None and len(np.unique(clusters[rows])) < 2:
            raise InputError(f"The arm {arm!r} lies in one {cluster!r}, so its effect cannot be told from the nudge's.")


def _could_be_design(name: str, split: Split, reading: Reading) -> bool:
    """Whether a column may yet prove to hold the clusters or the blocks."""
    return reading.role(name) != TAKE_UP and not split.restates_treatment


def _with_features(reading: Reading, named: list[str], table: pd.DataFrame) -> tuple[Reading, list[str]]:
    """The reading and the features, given the user's list of those. A role that is stated for a column wins."""
    for name, entry in reading.entries.items():
        if not entry.stated and name in named:
            role = FEATURE if table[name].dtype.kind in "iufb" and entry.role != CATEGORY else CATEGORY
            reading = reading.assign(name, role, "it is among the features that you chose", stated=True)
        elif not entry.stated and entry.role in (FEATURE, CATEGORY):
            reading = reading.assign(name, NOT_USED, "it is not among the features that you chose", stated=True)
    kept = [name for name in named if reading.role(name) in (FEATURE, CATEGORY, CLUSTER, BLOCK)]
    return reading, list(dict.fromkeys([*kept, *reading.columns(FEATURE, CATEGORY)]))
