"""Sharing runs among blocks so that a shift between blocks disturbs the model's terms as little as it can."""

from collections.abc import Iterator

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.progress import Progress, silent
from chemwidgets.doe.space.terms import MAX_COEFFICIENTS, Basis, n_columns, resolve_terms

_STARTS = 30
_SIGN_TRIALS = 200
_WEIGHTS = {1: 100.0, 2: 1.0}  # a main effect matters far more than an interaction


def assign_blocks(
    basis: Basis, points: Floats, n_blocks: int, rng: np.random.Generator, progress: Progress = silent
) -> Integers:
    """A block for each run, in equal shares, by swapping pairs of runs from several random starts."""
    space = basis.space
    terms = tuple(dict.fromkeys([*basis.terms, *resolve_terms("interaction", space, ())]))
    guarded = Basis(space, terms) if n_columns(terms, space) <= MAX_COEFFICIENTS else basis
    columns = guarded.matrix(points)
    columns = columns - columns.mean(axis=0)
    in_model = np.array([column in basis.columns for column in guarded.columns])
    weights = np.array([_WEIGHTS.get(len(column), 1.0) for column in guarded.columns]) * np.where(in_model, 1, 0.01)
    overlap = columns * weights / np.maximum((columns**2).sum(axis=0), 1e-12) @ columns.T
    distance = overlap.diagonal()[:, None] + overlap.diagonal() - 2 * overlap

    best: Integers = np.arange(len(points)) % n_blocks
    least = np.inf
    starts = [rng.permutation(len(points)) % n_blocks for _ in range(_STARTS if len(points) <= 200 else 2)]
    by_signs = sorted(_by_signs(points, n_blocks, rng), key=lambda blocks: overlap[blocks[:, None] == blocks].sum())
    for blocks in by_signs[:1] + starts:
        while True:
            progress(0.5, "Sharing the runs among blocks")
            pull = (overlap @ np.eye(n_blocks)[blocks])[:, blocks]  # of each run, to the block of each other run
            moved = pull - pull.diagonal()[:, None]
            change = np.where(blocks[:, None] == blocks, 0, moved + moved.T + distance)
            first, second = np.unravel_index(change.argmin(), change.shape)
            if change[first, second] > -1e-9:
                break
            blocks[[first, second]] = blocks[[second, first]]
        if (imbalance := pull.trace()) < least - 1e-9:
            best, least = blocks, imbalance
        if least < 1e-9:
            break
    return best


def _by_signs(points: Floats, n_blocks: int, rng: np.random.Generator) -> Iterator[Integers]:
    """The textbook way for two levels, which swaps seldom find: split by the signs of some interactions."""
    n_words = n_blocks.bit_length() - 1
    for _ in range(_SIGN_TRIALS if 2**n_words == n_blocks else 0):
        words = rng.random((points.shape[1], n_words)) < 0.6
        blocks = ((points > 0).astype(int) @ words % 2) @ 2 ** np.arange(n_words)
        if np.ptp(np.bincount(blocks, minlength=n_blocks)) == 0:
            yield blocks
