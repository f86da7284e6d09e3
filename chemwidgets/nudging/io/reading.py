"""From a table to a trial: its arms, its rows, its design and its features, with a question where in doubt."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Integers, Mask
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reading import NOT_USED, Column, Levels, Reading
from chemwidgets.common.tables import TableSource, annotate, as_table, units_of
from chemwidgets.common.tables.origin import spellings, spreadsheet_rows, with_origin
from chemwidgets.nudging.io.assignment import Split, crossed
from chemwidgets.nudging.io.coding import Coding, choose_arms, choose_control, outcome_values
from chemwidgets.nudging.io.columns import (
    BLOCK,
    CATEGORY,
    CLUSTER,
    FEATURE,
    IDENTIFIER,
    MOST_DEFAULT_LEVELS,
    OTHER_OUTCOME,
    OUTCOME,
    TAKE_UP,
    TREATMENT,
    TrialColumn,
    is_named_as_group,
    is_named_as_take_up,
    require_plain_identifiers,
    survey_columns,
)
from chemwidgets.nudging.io.design import Chances, cluster_question, likely_clusters
from chemwidgets.nudging.io.missing import Missing, codes_by_column, require_no_codes
from chemwidgets.nudging.io.stretches import ROW_ORDER, Enrolled, hardly_repeats, order_of
from chemwidgets.nudging.io.take_up import take_up_values
from chemwidgets.nudging.learners.intervals import SE_TYPES, SeType
from chemwidgets.nudging.trials.blocks import has_both_arms
from chemwidgets.nudging.trials.designs import Design
from chemwidgets.nudging.trials.trials import OTHER_ARMS, Enrolment, Trial

MOST_ROWS = 2_000_000
_MOST_WHOLE_BLOCKS = 5  # more numbers than this, among the nudged alone, are an amount
_READING = "Reading the trial"
_WHY_NO_FEATURE = {CLUSTER: "it names the clusters", BLOCK: "it names the blocks", TAKE_UP: "it follows the nudge"}

Blocks = str | Sequence[str] | bool | None


def read_trial(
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
    every_arm: bool = False,
    progress: Progress = silent,
) -> Trial:
    """Check a table and understand it as a trial, or raise `NeedsChoice` where that takes the user's word.

    The keywords are those of `estimate`. `every_arm` keeps all the arms, as `compare_arms` does, rather than two.
    """
    if not all(isinstance(stated or {}, Mapping) for stated in (roles, units)):
        raise InputError("Give roles and units by column.", "Write roles={'postcode': 'category'}.")
    require_choice(se_type, SE_TYPES, "kind of standard error")
    options: dict[str, Any] = {"cluster": cluster, "blocks": blocks, "took_up": took_up, "treated": treated}
    options |= {"control": control, "success": success, "missing": missing, "roles": roles, "units": units}
    options |= {} if se_type == "CR2" else {"se_type": se_type}
    source, roles = annotate(as_table(table), units=units) if units else as_table(table), dict(roles or {})
    holder = {role: name for name, role in reversed(roles.items())}
    outcome = holder.get(OUTCOME, outcome) if outcome == "outcome" else outcome
    treatment = holder.get(TREATMENT, treatment) if treatment == "nudge" else treatment
    cluster = cluster or holder.get(CLUSTER, cluster)
    block_columns = _names(None if isinstance(blocks, bool) else blocks) or [n for n in roles if roles[n] == BLOCK]
    named = None if features is None else _names(features)
    holders = [(OUTCOME, outcome), (TREATMENT, treatment)]
    holders += [(BLOCK, name) for name in block_columns if name != ROW_ORDER or name in source.columns]
    holders += [(role, name) for role, name in ((CLUSTER, cluster), (TAKE_UP, took_up)) if name]
    stated = _stated_roles(source, holders, named or [], roles)
    coding = Coding(
        codes_by_column(missing, source.columns.tolist()), (), units_of(source), holder.get(IDENTIFIER), [outcome]
    )

    progress(0.0, _READING)
    y, outcome_note = outcome_values(source, outcome, success, coding)
    levels = {name: coding.levels(source, name) for name in stated if name not in (outcome, took_up)}
    arm_names, arm = _arms(levels[treatment], treatment, treated, control, every_arm)
    reasons = {f"with no {name!r}": found.codes < 0 for name, found in levels.items()} | {OTHER_ARMS: arm < 0}
    assigned, clusters = _rows_in_use(reasons)[0], levels[cluster].codes if cluster else None
    stretched = [name for name in block_columns if name not in levels or hardly_repeats(levels[name])]
    each_block: list[Integers] = [levels[name].codes for name in block_columns if name not in stretched]
    each_block += [_stretches(source, name, assigned, arm, clusters) for name in stretched]
    block_codes = reduce(crossed, each_block) if each_block else None
    everyone = Design(arm > 0, clusters, block_codes, se_type)
    enrolment = Enrolment(y[assigned], arm[assigned], everyone[assigned]) if np.isnan(y[assigned]).any() else None
    reasons[f"with no {outcome!r}"] = np.isnan(y)
    if block_codes is not None:
        lone = _in_one_arm_blocks(reasons, everyone.treated, block_codes)
        reasons[f"whose {'stretch of ' * bool(stretched)}{' × '.join(block_columns)!r} has only one arm"] = lone
    used, dropped = _rows_in_use(reasons)
    table, y, design = _kept(source, used), y[used], everyone[used]
    _check_arms((arm_names[-1], arm_names[0]), design.treated, design.clusters, cluster)

    progress(0.2, _READING)
    columns: dict[str, Column] = {
        name: TrialColumn(table, name, coding.units.get(name, "")) for name in table.columns if name not in stated
    }
    known = {name: (role, "you said so") for name, role in stated.items()}
    reading, splits = survey_columns(table, columns, design.treated, roles, units, known)
    splits = {name: split for name, split in splits.items() if _could_be_design(columns[name], split, reading)}
    suspects = likely_clusters(columns, splits)
    if suspects and cluster is None:
        raise cluster_question(treatment, suspects)
    if named is None:
        require_plain_identifiers(reading, columns, y, design.treated)

    progress(0.5, _READING)
    left_out = {name: entry.why for name, entry in reading.entries.items() if entry.role not in (FEATURE, CATEGORY)}
    left_out |= {name: _WHY_NO_FEATURE[role] for name, role in stated.items() if role in _WHY_NO_FEATURE}
    for name in block_columns:
        if name not in stretched and len(levels[name].names) <= MOST_DEFAULT_LEVELS:
            del left_out[name]
    if named is None:
        named = [name for name in table.columns if name not in left_out]
    else:
        reading, named = _with_features(reading, named, table)
    coding = replace(coding, categories=reading.columns(CATEGORY, BLOCK), measured=[outcome, *named])
    if missing is None:
        measured = {name: columns[name].values for name in named if name in columns and name not in coding.categories}
        measured |= {took_up: Column(table, took_up).values} if took_up else {}
        require_no_codes(({} if success is not None else {outcome: y}) | measured, {})
    taken, take_up_note = take_up_values(table, took_up, design.treated, coding) if took_up else (None, "")
    merged = (note for name, found in levels.items() for note in found.notes(name))
    cut = (f"The blocks are stretches of people who are next to each other by {name}." for name in stretched)
    trial = Trial(
        source=source,
        dropped=dropped,
        table=table,
        reading=reading.with_notes(*filter(None, [outcome_note, take_up_note]), *merged, *cut),
        coding=coding,
        outcome=outcome,
        treatment=treatment,
        arm_names=arm_names,
        features=named,
        left_out={name: why for name, why in left_out.items() if name not in (outcome, treatment, *named)},
        cluster=cluster or None,
        block_columns=tuple(block_columns),
        take_up=took_up,
        confounding="you said that the chance depended on the features" if blocks is True else "",
        y=y,
        arm=arm[used],
        took_up=taken,
        design=design,
        enrolment=enrolment,
        options=options | ({} if features is None else {"features": named}),
    )
    if blocks is True and (block_columns or not named):
        raise InputError("To estimate the chance of the nudge, the trial needs features, and no blocks.")
    if blocks is not None or block_columns:
        return trial
    judged = trial
    if enrolment:  # among those who stayed, the arms may differ for that reason alone
        judged = _with_dropouts(trial, enrolment, source[assigned])
        columns = {name: TrialColumn(judged.table, name, column.unit) for name, column in columns.items()}
        splits = {name: Split.of(columns[name].codes, judged.treated) for name in splits}
    # Even if the user declines them, groups that were nudged whole are not so many draws as they have people.
    together = columns[next(iter(suspects))].codes + 1 if suspects and not cluster else judged.design.clusters
    others = {name: split for name, split in splits.items() if name not in suspects}
    chances = Chances(judged, columns, others, together, partial(progress, 0.7, _READING))
    return replace(trial, confounding=chances.confounding())


def _stretches(source: pd.DataFrame, name: str, rows: Mask, arm: Integers, clusters: Integers | None) -> Integers:
    codes = np.full(len(source), -1)
    if rows.any():
        together = None if clusters is None else clusters[rows]
        codes[rows] = Enrolled.of(order_of(source[rows], name), arm[rows], together).stretches
    return codes


def _with_dropouts(trial: Trial, everyone: Enrolment, table: pd.DataFrame) -> Trial:
    """The trial as it was assigned, with each missing outcome at its arm's mean."""
    y = np.where(np.isnan(everyone.y), np.where(everyone.design.treated, *trial.design.means(trial.y)), everyone.y)
    return replace(trial, table=table, y=y, arm=everyone.arm, design=everyone.design)


def _names(names: Any) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(dict.fromkeys(names))


def _stated_roles(
    table: pd.DataFrame, holders: list[tuple[str, str]], features: list[str], roles: Mapping[str, str]
) -> dict[str, str]:
    """The role of each column that a keyword names, once those are checked."""
    if len(table) > MOST_ROWS:
        raise InputError(f"The table has {len(table):,} rows, and the limit is {MOST_ROWS:,}. Take a random sample.")
    stated: dict[str, str] = {}
    for role, name in holders:
        require_choice(name, table.columns.tolist(), "column")
        if stated.setdefault(name, role) != role:
            raise InputError(f"{name!r} cannot be both the {stated[name]} and the {role}.")
        if roles.get(name, role) != role:
            raise InputError(f"{name!r} cannot be both the {role} and {roles[name]!r}.")
    for name in features:
        require_choice(name, table.columns.tolist(), "column")
        if stated.get(name) in (OUTCOME, TREATMENT, TAKE_UP):
            raise InputError(f"{name!r} is the {stated[name]}, so it cannot be a feature too.")
    return stated


def _arms(levels: Levels, column: str, treated: object, control: object, every: bool) -> tuple[list[str], Integers]:
    """The names of the arms in use with the control first, and each row's place among them, or -1."""
    if every:
        base = choose_control(levels, column, control)
        codes = [base, *(code for code in range(len(levels.names)) if code != base)]
    else:
        codes = list(choose_arms(levels, column, treated, control)[::-1])
    places = np.full(len(levels.names) + 1, -1)
    places[codes] = range(len(codes))
    return [levels.names[code] for code in codes], places[levels.codes]


def _rows_in_use(reasons: Mapping[str, Mask]) -> tuple[Mask, dict[str, Mask]]:
    used, dropped = np.ones_like(next(iter(reasons.values()))), {}
    for reason, unusable in reasons.items():
        if (used & unusable).any():
            dropped[reason] = used & unusable
        used &= ~unusable
    return used, dropped


def _in_one_arm_blocks(reasons: Mapping[str, Mask], treated: Mask, blocks: Integers) -> Mask:
    used = _rows_in_use(reasons)[0]
    lone = used.copy()
    lone[used] = ~has_both_arms(treated[used], blocks[used])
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


def _could_be_design(column: Column, split: Split, reading: Reading) -> bool:
    """Whether a column may yet prove to hold the clusters or the blocks. Very uneven blocks look like take-up."""
    entry = reading.entries[column.name]
    if entry.role == TAKE_UP:
        is_amount = column.is_numeric and split.controls_are_alike and split.groups > _MOST_WHOLE_BLOCKS
        is_plain = is_named_as_take_up(column) or is_amount or split.is_gaps_in_one_arm
        if entry.stated or (is_plain and not is_named_as_group(column)):
            return False
    return not (entry.role == OTHER_OUTCOME and entry.stated) and not split.restates_treatment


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
