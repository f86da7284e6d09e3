"""Trials in which each block, such as a site or a pair, had its own chance of the nudge."""

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.nudging.learners.intervals import UNKNOWN, Estimate, SeType, standardised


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
    return ((chance > 0) & (chance < 1)) / np.where(treated, chance, 1 - chance)


def blocked_contrast(
    y: Floats,
    treated: Mask,
    blocks: Integers,
    clusters: Integers | None = None,
    covariates: Floats | None = None,
    se_type: SeType = "CR2",
) -> tuple[Estimate, Floats]:
    """The blocks' differences in means, weighted by their sizes, and each row's contribution to the error.

    A block's variance is Neyman's, or with clusters `se_type`. Where an arm has only one person or cluster, as in a
    pair, the block is thin, and its variance is taken from how such blocks differ from each other.
    """
    contributions, used = np.zeros(len(y)), has_both_arms(treated, blocks)
    if not used.any():
        return UNKNOWN, contributions + np.nan
    y, treated, blocks = y[used], treated[used], blocks[used]
    blocks = (np.cumsum(np.bincount(blocks) > 0) - 1)[blocks]
    cells, sizes, slopes = 2 * blocks + treated, np.bincount(blocks), 0
    if covariates is not None:
        y, slopes = _adjusted(y, treated, blocks, standardised(covariates[used]))
    people, shares = np.bincount(cells), sizes / len(y)
    means = np.bincount(cells, y) / people
    effects = means[1::2] - means[::2]
    value = float(shares @ effects)

    # A member is a person, or the part of a cluster that lies in one arm of one block.
    units: Integers = np.arange(len(y))
    members = units
    if clusters is not None:
        units = clusters[used]
        members = pd.factorize(units * len(people) + cells)[0]
    cell_of = np.empty(members.max() + 1, np.intp)
    cell_of[members] = cells
    counts = np.bincount(cell_of)
    thin = np.minimum(counts[::2], counts[1::2]) < 2
    spare = int((counts[::2] + counts[1::2] - 2)[~thin].sum() + max(thin.sum() - 1, 0))
    if spare <= slopes:
        return UNKNOWN, contributions + np.nan
    leverages = np.bincount(members) / people[cell_of] if se_type == "CR2" else 1 / counts[cell_of]
    leverages[thin[cell_of // 2]] = 0
    within = (y - means[cells]) / people[cells] / np.sqrt(1 - leverages[members])
    errors = np.where(treated, 1, -1) * shares[blocks] * within
    if thin.any():
        between = np.zeros(len(sizes))
        between[thin] = _between_blocks(effects[thin], shares[thin], value)
        errors = np.where(thin[blocks], (between / sizes)[blocks], errors)
        units = np.where(thin[blocks], units.max() + 1 + blocks, units)
    errors *= np.sqrt(spare / (spare - slopes))
    contributions[used] = errors
    df = _degrees_of_freedom(shares.repeat(2) ** 2 / people, leverages, cell_of, thin) if se_type == "CR2" else spare
    return Estimate(value, float(np.linalg.norm(np.bincount(units, errors))), min(df, spare - slopes)), contributions


def _between_blocks(effects: Floats, shares: Floats, overall: float) -> Floats:
    """Thin blocks' contributions to the error: Pashley and Miratrix's, unless one block is half of them all."""
    count, total = len(effects), shares.sum()
    if count == 1:
        return shares * (effects - overall)
    gaps = effects - shares @ effects / total
    if 2 * shares.max() >= total * (1 - 1e-9):
        return np.asarray(shares * gaps * np.sqrt(count / (count - 1)))
    scales = shares**2 / (total - 2 * shares)
    return np.asarray(total * gaps * np.sqrt(scales / (total + scales.sum())))


def _degrees_of_freedom(variances: Floats, leverages: Floats, cell_of: Integers, thin: Mask) -> float:
    """Bell and McCaffrey's. `variances` are what each arm of each block adds, were people alike and independent."""
    squares = variances[cell_of] * leverages / (1 - leverages)
    spread = squares**2 @ (1 - 2 * leverages) + (np.bincount(cell_of, squares * leverages) ** 2).sum()
    of_thin = (variances[::2] + variances[1::2])[thin]
    spread += of_thin @ of_thin * len(of_thin) / max(len(of_thin) - 1, 1)
    return float(variances.sum() ** 2 / spread)


def _adjusted(y: Floats, treated: Mask, blocks: Integers, x: Floats) -> tuple[Floats, int]:
    """The outcomes at their block's mean features, by one slope for each feature, and how many slopes that took."""
    if not x.shape[1]:
        return y, 0
    centred = np.column_stack([values - group_means(values, blocks) for values in (treated.astype(float), *x.T)])
    slopes, _, rank, _ = np.linalg.lstsq(centred, y - group_means(y, blocks), rcond=1e-8)
    return y - centred[:, 1:] @ slopes[1:], int(rank) - 1
