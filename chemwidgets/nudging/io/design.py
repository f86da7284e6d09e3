"""Noticing that a trial was not randomised one by one, with one chance for all, and asking how it was."""

from collections.abc import Collection, Mapping

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import NeedsChoice, listing
from chemwidgets.common.reading import Column
from chemwidgets.nudging.io.assignment import Split
from chemwidgets.nudging.io.columns import is_label
from chemwidgets.nudging.learners.intervals import arm_contrast
from chemwidgets.nudging.trials.blocks import blocked_contrast

_SUSPICIOUS, _BEYOND_DOUBT = 3e-4, 1e-6  # p-values of one chance of the nudge for all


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


def require_equal_chance(
    columns: Collection[Column], splits: Mapping[str, Split], y: Floats, treated: Mask, clusters: Integers | None
) -> None:
    """Ask about blocks if one of these columns predicts who was nudged. With clusters, each of those counts once.

    Short of proof, the column must be the only such one, and must move the estimate by a standard error.
    """
    columns = [column for column in columns if is_label(column) or column.repeats]
    if clusters is not None:
        first = np.unique(clusters, return_index=True)[1]
        splits = {column.name: Split.of(column.codes[first], treated[first]) for column in columns}
    p_values = {column: splits[column.name].equal_chance_p for column in columns}
    suspects = sorted((column for column, p in p_values.items() if p < _SUSPICIOUS), key=p_values.__getitem__)
    if not suspects:
        return
    if p_values[suspects[0]] > _BEYOND_DOUBT:
        plain = arm_contrast(y, treated, clusters)[0]
        blocked = blocked_contrast(y, treated, suspects[0].codes + 1, clusters)[0]
        if len(suspects) > 1 or not abs(blocked.value - plain.value) > plain.std_error:
            return
    name, chances = suspects[0].name, splits[suspects[0].name].chances
    raise NeedsChoice(
        f"The share who were nudged runs from {chances.min():.0%} to {chances.max():.0%} by {name!r}, far beyond "
        "chance. Was the nudge drawn separately within such blocks? If so, only people in the same block can be "
        "compared. Something that the nudge changed is no block.",
        "blocks",
        {f"Yes, within {column.name}": column.name for column in suspects} | {"No, one chance for all": False},
    )
