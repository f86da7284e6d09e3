"""A table checked and understood as a trial."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import listing
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reading import Levels, Reading
from chemwidgets.common.tables import label, source_name
from chemwidgets.common.tables.origin import spell
from chemwidgets.nudging.io.coding import Coding
from chemwidgets.nudging.learners.doubly_robust import cross_fitted_scores, estimated_chances
from chemwidgets.nudging.learners.intervals import Estimate, mean
from chemwidgets.nudging.learners.samples import Sample, effective_weights
from chemwidgets.nudging.trials.designs import Design
from chemwidgets.nudging.trials.encoding import Encoder

OTHER_ARMS = "in other arms"
_FEW_CLUSTERS = 30


@dataclass(frozen=True, eq=False)
class Enrolment:
    """Everyone who was assigned to the arms that are compared. `y` is NaN for those who dropped out."""

    y: Floats
    arm: Integers
    design: Design


@dataclass(frozen=True, eq=False)
class Trial:
    """`table` holds the rows in use, out of `source`. `dropped` marks the others, by the reason."""

    source: pd.DataFrame
    dropped: Mapping[str, Mask]
    table: pd.DataFrame
    reading: Reading
    coding: Coding
    outcome: str
    treatment: str
    arm_names: list[str]  # the control first
    features: list[str]
    left_out: Mapping[str, str]  # why each column that is no default feature is not
    cluster: str | None
    block_columns: tuple[str, ...]
    take_up: str | None
    confounding: str  # why each person's chance is estimated from the features, if it is
    y: Floats
    arm: Integers  # each row's place in `arm_names`
    took_up: Floats | None
    design: Design
    enrolment: Enrolment | None  # if anyone has no outcome
    options: Mapping[str, Any]  # the keywords with which `source` reads as this trial
    _scores: list[Floats] = field(default_factory=list, init=False)

    @property
    def treated(self) -> Mask:
        return self.design.treated

    @property
    def arms(self) -> tuple[str, str]:
        """The nudged arm, or all of them, and the control."""
        return self.arm_names[1] if len(self.arm_names) == 2 else "each other arm", self.arm_names[0]

    @property
    def block(self) -> str | None:
        return " × ".join(self.block_columns) or None

    @cached_property
    def is_yes_no(self) -> bool:
        return bool(((self.y == 0) | (self.y == 1)).all())

    @property
    def shown_scale(self) -> int:
        """What an effect is multiplied by in words, tables and figures, which give a proportion in points."""
        return 100 if self.is_yes_no else 1

    @cached_property
    def outcome_label(self) -> str:
        """The outcome, with the unit in which it is shown."""
        return label(self.outcome, "% points" if self.is_yes_no else self.reading.unit(self.outcome))

    @property
    def effect_label(self) -> str:
        return f"Effect on {self.outcome_label}"

    @property
    def design_words(self) -> str:
        """Any blocks and clusters, as the end of a sentence."""
        blocks = f", within blocks of {self.block}" if self.block else ""
        return blocks + (f", clustered by {self.cluster}" if self.cluster else "")

    @cached_property
    def caption(self) -> Caption:
        arms = f"Nudged: {self.treatment} = {self.arms[0]}, against {self.arms[1]}{self.design_words}"
        return Caption(source_name(self.source) or "your table", self.outcome_label, details=(arms,))

    def effect_on(self, values: Floats, rows: Mask, covariates: Floats | None = None) -> Estimate:
        """The nudge's average effect on any values, among some rows. `covariates` are of those rows."""
        if self.confounding:
            sample = replace(self.sample, y=values)[rows]
            return mean(cross_fitted_scores(sample, 0), sample.units)
        return (self.design if rows.all() else self.design[rows]).contrast(values[rows], covariates)[0]

    def scores(self, progress: Progress = silent) -> Floats:
        """Each person's doubly robust score, which is worked out once."""
        if not self._scores:
            self._scores.append(cross_fitted_scores(self.sample, 0, progress))
        return self._scores[0]

    @cached_property
    def weights(self) -> Floats:
        """One over each person's chance of the arm that they were in, under which the arms are alike."""
        if not self.confounding:
            return self.design.weights
        return 1 / np.where(self.treated, self.sample.chance, 1 - self.sample.chance)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.of(self.table, self.features, self.coding)

    @cached_property
    def sample(self) -> Sample:
        x, design = self.encoder.encode(self.table), self.design
        if self.confounding:
            own = estimated_chances(x, self.treated.astype(np.intp))
            return Sample(x, self.y, self.treated, design.units, np.where(self.treated, own, 1 - own))
        weights = effective_weights(design.weights, self.treated) if np.ptp(design.chance) else None
        return Sample(x, design.without_block_levels(self.y), self.treated, design.units, design.chance, weights)

    @property
    def left_out_notes(self) -> list[str]:
        reasons = (f"{name} ({why})" for name, why in self.left_out.items())
        return [f"Not features: {listing(reasons, 30)}."] if self.left_out else []

    @cached_property
    def notes(self) -> list[str]:
        """The rows that were left out, the cells that count as gaps, and the spellings that were merged."""
        notes, names = [], self.coding.rows(self.source) if self.dropped else None
        for reason, rows in self.dropped.items():
            notes.append(f"Left out {rows.sum():,} {'row' if rows.sum() == 1 else 'rows'} {reason}.")
            if names and reason != OTHER_ARMS:
                notes.append(f"Those {reason}: {names.listing(np.flatnonzero(rows).tolist())}.")
        for name in (self.outcome, *self.features):
            if self.source[name].dtype.kind in "iuf":
                found = [code for code in self.coding.missing.get(name, ()) if (self.source[name] == code).any()]
                notes += [f"In {name!r}, {listing(map(spell, found))} counts as missing."] if found else []
            elif name not in (*self.block_columns, self.cluster):  # the reading tells of those
                notes += Levels.of(self.source, name).notes(name)
        clusters = self.design.clusters
        if (
            clusters is not None
            and self.design.se_type == "CR1"
            and (count := len(np.unique(clusters))) < _FEW_CLUSTERS
        ):
            notes.append(f"With only {count} clusters, CR1 intervals tend to be too narrow.")
        return notes
