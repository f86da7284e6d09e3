"""Trials in which each block, such as a site or a pair, had its own chance of the nudge."""

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.nudging.learners.intervals import UNKNOWN, Estimate, standardised


def group_means(values: Floats | Mask, groups: Integers) -> Floats:
    """For each row, the mean of its group."""
    return np.asarray(np.bincount(groups, values)[groups] / np.bincount(groups)[groups])


def has_both_arms(treated: Mask, blocks: Integers) -> Mask:
    """The rows whose block allows a comparison."""
    chance = group_means(treated, blocks)
    return (chance > 0) & (chance < 1)


def block_weights(treated: Mask, blocks: Integers) -> Floats:
    """Weights under which each arm mirrors the sizes of the blocks. A block with one arm has none."""
    chance = group_means(treated, blocks)
    return has_both_arms(treated, blocks) / np.where(treated, chance, 1 - chance)


def blocked_contrast(
    y: Floats, treated: Mask, blocks: Integers, clusters: Integers | None = None, covariates: Floats | None = None
) -> tuple[Estimate, Floats]:
    """The blocks' differences in means, weighted by their sizes, and each row's contribution to the error.

    A block's variance is Neyman's, from the people or clusters in each arm. Where an arm has only one, as in a
    pair, it is taken from how such blocks differ from each other.
    """
    contributions, used = np.zeros(len(y)), has_both_arms(treated, blocks)
    if not used.any():
        return UNKNOWN, contributions + np.nan
    y, treated, blocks = y[used], treated[used], np.unique(blocks[used], return_inverse=True)[1]
    units = np.arange(len(y)) if clusters is None else clusters[used]
    cells, sizes, slopes = 2 * blocks + treated, np.bincount(blocks), 0
    if covariates is not None:
        y, slopes = _adjusted(y, treated, blocks, standardised(covariates[used]))
    people, shares = np.bincount(cells), sizes / len(y)
    means = np.bincount(cells, y) / people
    effects = means[1::2] - means[::2]
    value = float(shares @ effects)

    counts = people if clusters is None else np.bincount(np.unique(np.column_stack([cells, units]), axis=0)[:, 0])
    thin = np.minimum(counts[::2], counts[1::2]) < 2
    df = int((counts[::2] + counts[1::2] - 2)[~thin].sum() + max(thin.sum() - 1, 0))
    if df <= slopes:
        return UNKNOWN, contributions + np.nan
    within = (y - means[cells]) / people[cells] * np.sqrt(counts / np.maximum(counts - 1, 1))[cells]
    errors = np.where(treated, 1, -1) * shares[blocks] * within
    if thin.any():
        count = int(thin.sum())
        centre = np.average(effects[thin], weights=shares[thin]) if count > 1 else value
        between = shares * (effects - centre) * np.sqrt(count / max(count - 1, 1))
        alone = thin[blocks]
        errors = np.where(alone, (between / sizes)[blocks], errors)
        units = np.where(alone, units.max() + 1 + blocks, units)
    errors *= np.sqrt(df / (df - slopes))
    contributions[used] = errors
    return Estimate(value, float(np.linalg.norm(np.bincount(units, errors))), df - slopes), contributions


def _adjusted(y: Floats, treated: Mask, blocks: Integers, x: Floats) -> tuple[Floats, int]:
    """The outcomes at their block's mean features, by one slope for each feature, and how many slopes that took."""
    if not x.shape[1]:
        return y, 0
    centred = np.column_stack([values - group_means(values, blocks) for values in (treated.astype(float), *x.T)])
    slopes, _, rank, _ = np.linalg.lstsq(centred, y - group_means(y, blocks), rcond=1e-8)
    return y - centred[:, 1:] @ slopes[1:], int(rank) - 1
