"""How people were assigned to two arms, and the comparison that follows from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.nudging.learners.intervals import UNKNOWN, Estimate, SeType, arm_contrast, cluster_totals
from chemwidgets.nudging.trials.blocks import block_weights, blocked_contrast, group_means, has_both_arms

_MANY_BLOCKS = 30
_LARGE_BLOCK = 20  # people or clusters
_KEPT_BY_BLOCKING = 0.98


@dataclass(frozen=True, eq=False)
class Design:
    treated: Mask
    clusters: Integers | None = None
    blocks: Integers | None = None
    se_type: SeType = "CR2"

    def __getitem__(self, rows: Mask | Integers) -> "Design":
        clusters, blocks = (None if codes is None else codes[rows] for codes in (self.clusters, self.blocks))
        return replace(self, treated=self.treated[rows], clusters=clusters, blocks=blocks)

    @cached_property
    def chance(self) -> Floats:
        """Each person's chance of the nudge."""
        if self.blocks is None:
            return np.full(len(self.treated), self.treated.mean())
        return group_means(self.treated, self.blocks)

    @cached_property
    def weights(self) -> Floats:
        """Under which each arm mirrors the sizes of the blocks."""
        return np.ones(len(self.treated)) if self.blocks is None else block_weights(self.treated, self.blocks)

    @cached_property
    def units(self) -> Integers:
        """A code that is shared by people whose errors may go together."""
        if self.blocks is not None and np.count_nonzero(np.bincount(self.blocks)) >= _MANY_BLOCKS:
            return self.blocks
        return np.arange(len(self.treated)) if self.clusters is None else self.clusters

    def contrast(self, values: Floats, covariates: Floats | None = None) -> tuple[Estimate, Floats]:
        """Treated minus control, and each person's contribution to its error."""
        if self.blocks is None:
            return arm_contrast(values, self.treated, self.clusters, covariates, self.se_type)
        return blocked_contrast(values, self.treated, self.blocks, self.clusters, covariates, self.se_type)

    def means(self, values: Floats, weights: Floats | None = None) -> tuple[float, float]:
        """Among the treated and among the controls, with any blocks weighted alike in both."""
        weights = self.weights if weights is None else weights
        treated, control = (
            float(share @ values / share.sum()) if share.any() else np.nan
            for share in (weights * self.treated, weights * ~self.treated)
        )
        return treated, control

    def subgroup(self, values: Floats, rows: Mask) -> tuple[Estimate, Floats, tuple[float, float]]:
        """The `contrast` and the `means` among some people.

        Small blocks, such as pairs, seldom have both arms in one subgroup. People are then weighted by their chance.
        """
        part, values = self[rows], values[rows]
        if part.blocks is None or has_both_arms(part.treated, part.blocks).mean() >= _KEPT_BY_BLOCKING:
            return *part.contrast(values), part.means(values)
        weights, units = self.weights[rows], self.units[rows]
        means, errors = part.means(values, weights), np.zeros(len(values))
        df = min(len(np.unique(units[arm])) for arm in (part.treated, ~part.treated)) - 1
        if df < 1:
            return UNKNOWN, errors, means
        for sign, arm, mean in zip((1, -1), (part.treated, ~part.treated), means, strict=True):
            shares = weights[arm] / weights[arm].sum()
            errors[arm] = sign * shares * (values[arm] - mean) / np.sqrt(1 - shares)
        return Estimate(means[0] - means[1], float(np.linalg.norm(cluster_totals(errors, units))), df), errors, means

    def without_block_levels(self, y: Floats) -> Floats:
        """Outcomes less the level of each large block, which is only noise to a learner.

        A small block keeps its level, since that holds much of each member's own effect.
        """
        if self.blocks is None:
            return y
        untreated = y - np.subtract(*self.means(y)) * self.treated
        members = self.blocks if self.clusters is None else self.blocks[np.unique(self.clusters, True)[1]]
        large = np.bincount(members, minlength=self.blocks.max() + 1)[self.blocks] >= _LARGE_BLOCK
        return y - np.where(large, group_means(untreated, self.blocks), untreated.mean())
