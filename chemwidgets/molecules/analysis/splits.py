"""Dividing molecules for testing. The salts and stereoisomers of one structure always fall on the same side."""

from typing import Literal, get_args

import numpy as np

from chemwidgets.common.arrays import Integers
from chemwidgets.common.errors import InputError, checked_seed, require_choice
from chemwidgets.molecules.chemistry.features import Molecules
from chemwidgets.molecules.chemistry.graphs import mix
from chemwidgets.molecules.io.labelled import Dataset

SplitKind = Literal["random", "scaffold"]


def _shuffled_groups(molecules: Molecules, by: SplitKind, seed: int) -> tuple[Integers, Integers]:
    """Each molecule's group and each group's size. The groups' order depends on the seed, not on that of the rows."""
    require_choice(by, get_args(SplitKind), "split")
    keys = molecules.parents if by == "random" else molecules.scaffolds()
    _, groups, sizes = np.unique(mix(keys, checked_seed(seed) % 2**63), return_inverse=True, return_counts=True)
    return groups, sizes


def _too_few(found: int, needed: int, by: SplitKind) -> InputError:
    kind = "structures" if by == "random" else "scaffolds"
    return InputError(f"This split needs at least {needed} different {kind}, and there are {found}. Add molecules.")


def split(
    data: Dataset, by: SplitKind = "random", *, test_share: float = 0.2, seed: int = 0
) -> tuple[Dataset, Dataset]:
    """Set molecules aside for testing. All the salts, stereoisomers and repeats of a structure stay on one side.

    Parameters
    ----------
    data : Dataset
        From `load`.
    by : {'random', 'scaffold'}
        With 'scaffold', no skeleton of rings and linkers is on both sides, whatever its elements.
    test_share : float
        The share of rows to test on, between 0 and 1.
    seed : int
        Fixes every random choice.

    Returns
    -------
    training, test : Dataset
        The two sides.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> training, test = molecules.split(molecules.load(molecules.example(40)))
    >>> len(training), len(test)
    (32, 8)
    """
    if not 0 < test_share < 1:
        raise InputError(f"The test share must lie between 0 and 1, not {test_share}.")
    groups, sizes = _shuffled_groups(data.molecules, by, seed)
    if len(sizes) < 2:
        raise _too_few(len(sizes), 2, by)
    room, is_test = min(round(test_share * len(data)), len(data) - 1), np.zeros(len(sizes), bool)
    for group, size in enumerate(sizes.tolist()):
        if size <= room:
            is_test[group], room = True, room - size
    if not is_test.any():
        is_test[sizes.argmin()] = True
    return data.take(np.flatnonzero(~is_test[groups])), data.take(np.flatnonzero(is_test[groups]))


def folds_of(
    molecules: Molecules, count: int, by: SplitKind = "random", seed: int = 0
) -> list[tuple[Integers, Integers]]:
    """For each fold of cross-validation, the rows to fit and the rows to test."""
    groups, sizes = _shuffled_groups(molecules, by, seed)
    if count < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {count}.")
    if len(sizes) < count:
        raise _too_few(len(sizes), count, by)
    fold_of, totals = np.zeros(len(sizes), int), [0] * count
    for group in np.argsort(-sizes, kind="stable").tolist():
        fold = fold_of[group] = totals.index(min(totals))
        totals[fold] += sizes[group]
    return [(np.flatnonzero(fold_of[groups] != k), np.flatnonzero(fold_of[groups] == k)) for k in range(count)]
