"""A table checked and understood as a two-arm trial."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import listing
from chemwidgets.common.reading import Levels, Reading
from chemwidgets.common.tables import label, source_name
from chemwidgets.common.tables.origin import spell
from chemwidgets.nudging.io.coding import Coding
from chemwidgets.nudging.learners.intervals import Estimate, arm_contrast
from chemwidgets.nudging.trials.blocks import blocked_contrast, group_means
from chemwidgets.nudging.trials.encoding import Encoder

_FEW_CLUSTERS = 30
OTHER_ARMS = "in other arms"


@dataclass(frozen=True, eq=False)
class Sample:
    """A trial as arrays. People with the same `units` code were assigned together, or in one small block."""

    x: Floats
    y: Floats
    treated: Mask
    units: Integers
    chance: Floats  # of being nudged

    def __getitem__(self, rows: Mask) -> "Sample":
        return Sample(self.x[rows], self.y[rows], self.treated[rows], self.units[rows], self.chance[rows])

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
    """`table` holds the rows in use, out of `source`. `dropped` marks the others, by the reason."""

    source: pd.DataFrame
    dropped: Mapping[str, Mask]
    table: pd.DataFrame
    reading: Reading
    coding: Coding
    outcome: str
    treatment: str
    arms: tuple[str, str]  # treated, control
    features: list[str]
    left_out: Mapping[str, str]  # why each column that is no default feature is not
    cluster: str | None
    block: str | None
    y: Floats
    treated: Mask
    clusters: Integers | None
    blocks: Integers | None
    options: Mapping[str, Any]  # the keywords with which `source` reads as this trial

    @property
    def is_yes_no(self) -> bool:
        return bool(np.isin(self.y, (0, 1)).all())

    @cached_property
    def outcome_label(self) -> str:
        """The outcome with its unit or scale."""
        return label(self.outcome, "proportion" if self.is_yes_no else self.reading.unit(self.outcome))

    @property
    def effect_label(self) -> str:
        return f"Effect on {self.outcome_label}"

    @property
    def design(self) -> str:
        """Any blocks and clusters, as the end of a sentence."""
        blocks = f", within blocks of {self.block}" if self.block else ""
        return blocks + (f", clustered by {self.cluster}" if self.cluster else "")

    @cached_property
    def caption(self) -> Caption:
        arms = f"Nudged: {self.treatment} = {self.arms[0]}, against {self.arms[1]}{self.design}"
        return Caption(source_name(self.source) or "your table", self.outcome_label, details=(arms,))

    def contrast(
        self, values: Floats, rows: Mask | slice = slice(None), covariates: Floats | None = None
    ) -> tuple[Estimate, Floats]:
        """Treated minus control among some rows, as the design demands, and each one's contribution to its error."""
        clusters = None if self.clusters is None else self.clusters[rows]
        if self.blocks is None:
            return arm_contrast(values[rows], self.treated[rows], clusters, covariates)
        return blocked_contrast(values[rows], self.treated[rows], self.blocks[rows], clusters, covariates)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.of(self.table, self.features, self.coding)

    @cached_property
    def sample(self) -> Sample:
        x, units = self.encoder.encode(self.table), np.arange(len(self.y)) if self.clusters is None else self.clusters
        if self.blocks is None:
            return Sample(x, self.y, self.treated, units, np.full(len(x), self.treated.mean()))
        # Without each block's own level, no learner can take that for the nudge's doing.
        y = self.y - group_means(self.y - self.contrast(self.y)[0].value * self.treated, self.blocks)
        many = len(np.unique(self.blocks)) >= _FEW_CLUSTERS
        return Sample(x, y, self.treated, self.blocks if many else units, group_means(self.treated, self.blocks))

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
            elif name not in (self.block, self.cluster):  # the reading tells of those
                notes += Levels.of(self.source, name).notes(name)
        if self.clusters is not None and (count := len(np.unique(self.clusters))) < _FEW_CLUSTERS:
            notes.append(f"With only {count} clusters, the intervals tend to be too narrow.")
        return notes
