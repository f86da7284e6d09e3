"""Grouping runs into whole plots, within which the factors that are hard to change stay as they are."""

from collections.abc import Sequence

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError
from chemwidgets.doe.planning.blocking import assign_blocks
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.terms import Basis, n_columns

_SPARE_PLOTS = 3  # beyond the coefficients that only whole plots can give, to estimate their error


def split_into_plots(
    basis: Basis, points: Floats, hard: Sequence[int], n_plots: int | None, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """The runs in a random order of their plots, block by block, and the plot of each.

    Runs that share their hard settings are divided so that the plots differ in the model's terms as little as they can.
    """
    space = basis.space
    held = [*hard, *space.of_kind("block")]
    settings = Layout(space, points[:, held]).groups
    sizes = np.bincount(settings)
    if n_plots is None:
        needed = 1 + n_columns((term for term in basis.terms if set(term) <= set(held)), space)
        shares = _even_shares(sizes, needed + _SPARE_PLOTS)
    else:
        shares = _shares(sizes, n_plots)
    plots = np.empty(len(points), dtype=np.intp)
    for setting, (first, count) in enumerate(zip(np.cumsum(shares) - shares, shares, strict=True)):
        runs = np.flatnonzero(settings == setting)
        plots[runs] = first + (assign_blocks(basis, points[runs], int(count), rng) if count > 1 else 0)
    turns = rng.permutation(shares.sum())[plots]
    order = np.lexsort([turns, *points[:, space.of_kind("block")].T])
    return points[order], np.r_[0, np.cumsum(np.diff(turns[order]) != 0)]


def _even_shares(sizes: Integers, wanted: int) -> Integers:
    """How many plots each setting gets: the largest plots that are enough, and never plots of one."""
    for largest in range(int(sizes.max()), 1, -1):
        if (shares := np.minimum(-(-sizes // largest), np.maximum(sizes // 2, 1))).sum() >= wanted:
            return shares
    return np.maximum(sizes // 2, 1)


def _shares(sizes: Integers, n_plots: int) -> Integers:
    if not len(sizes) <= n_plots < sizes.sum():
        raise InputError(f"These runs need from {len(sizes)} to {sizes.sum() - 1} whole plots, not {n_plots}.")
    shares = np.ones_like(sizes)
    for _ in range(n_plots - len(sizes)):
        shares[(sizes / shares).argmax()] += 1
    return shares
