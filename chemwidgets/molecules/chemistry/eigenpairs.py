"""A few eigenvalues and eigenvectors of each of many small symmetric matrices, in half the time of finding them all.

LAPACK makes each matrix tridiagonal. Bisection and inverse iteration then work on all of them at once. A matrix whose
answer cannot be vouched for, as when two eigenvalues coincide, is diagonalised in full.
"""

from collections.abc import Sequence

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.molecules.chemistry.graphs import starts

_FEWEST_TOGETHER = 150  # fewer matrices do not repay the passes over their rows
_HALVINGS, _ITERATIONS = 21, 3
_LEAST_SPACING, _MOST_RESIDUAL = 1e-3, 1e-10  # their ratio bounds a vector's error


def eigenpairs(stacks: Sequence[Floats], wanted: Sequence[Integers]) -> list[tuple[Floats, Floats]]:
    """For each stack of matrices of one size, the eigenvalues at the `wanted` ranks, and their vectors as columns.

    The stacks are in ascending order of size. Only lower halves are read, and entries should be of order one.
    """
    counts = [len(stack) for stack in stacks]
    if sum(counts) < _FEWEST_TOGETHER:
        return list(map(_in_full, stacks, wanted))
    from scipy.linalg.lapack import dormqr, dsytrd

    reduced = [[dsytrd(matrix, 1) for matrix in stack] for stack in stacks]
    sizes = np.repeat([stack.shape[1] for stack in stacks], counts)
    diagonal = np.concatenate([each[1] for stack in reduced for each in stack])
    above = np.zeros_like(diagonal)
    above[np.delete(np.arange(len(above)), starts(sizes))] = np.concatenate([e[2] for stack in reduced for e in stack])
    values, vectors, is_sure = _Tridiagonals(sizes, diagonal, above).solve(np.vstack(wanted).T)

    found, first, top = [], 0, 0
    for stack, ranks, reflections in zip(stacks, wanted, reduced, strict=True):
        count, size, _ = stack.shape
        own_values, doubtful = values.T[first : first + count], ~is_sure[first : first + count]
        own_vectors = vectors.T[top : top + count * size].reshape(count, size, -1)
        for rows, (packed, _, _, scales, _) in zip(own_vectors[:, 1:], reflections, strict=True):
            rows[:] = dormqr("L", "N", packed[1:, :-1], scales, rows, len(values))[0]
        if doubtful.any():
            own_values[doubtful], own_vectors[doubtful] = _in_full(stack[doubtful], ranks[doubtful])
        found.append((own_values, own_vectors))
        first, top = first + count, top + count * size
    return found


def _in_full(stack: Floats, ranks: Integers) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(stack)
    return np.take_along_axis(values, ranks, 1), np.take_along_axis(vectors, ranks[:, None], 2)


class _Tridiagonals:
    """Matrices in ascending order of size, laid end to end as one. `above` couples each row to the one before it.

    Trial values have a row for each wanted rank and a column for each matrix.
    """

    def __init__(self, sizes: Integers, diagonal: Floats, above: Floats) -> None:
        self._sizes, self._starts, self._diagonal, self._above = sizes, starts(sizes), diagonal, above
        squares = (above**2 + 1e-30).astype(np.float32)  # never zero, so that a zero pivot gives no NaN
        by_depth = (self._starts[sizes > depth] + depth for depth in range(sizes[-1]))
        self._rows = [(diagonal[at].astype(np.float32), squares[at]) for at in by_depth]

    def _count_below(self, trials: Floats) -> Integers:
        """By Sylvester's law, as many eigenvalues lie below a trial as there are negative pivots."""
        trials = trials.astype(np.float32)
        pivots, is_negative = np.full_like(trials, np.inf), np.zeros((len(self._rows), *trials.shape), bool)
        with np.errstate(divide="ignore", over="ignore"):
            for (diagonal, squares), signs in zip(self._rows, is_negative, strict=True):
                count = len(diagonal)
                pivots = diagonal - trials[:, -count:] - squares / pivots[:, -count:]
                np.signbit(pivots, out=signs[:, -count:])
        return np.asarray(is_negative.sum(axis=0, dtype=np.int16))

    def _bisected(self, ranks: Integers) -> Floats:
        reach = np.abs(self._diagonal) + np.abs(self._above) + np.abs(np.roll(self._above, -1))  # Gershgorin's
        step = np.maximum.reduceat(reach, self._starts) + 1
        trials = np.full(ranks.shape, np.pi / 10)  # off centre, so as never to land on a round eigenvalue
        for _ in range(_HALVINGS):
            step /= 2
            trials += np.where(self._count_below(trials) > ranks, -step, step)
        return trials

    def _sums(self, of_rows: Floats) -> Floats:
        return np.add.reduceat(of_rows, self._starts, axis=-1)

    def _pair_near(self, shifts: Floats, start: Floats) -> tuple[Floats, Floats, Floats]:
        """By inverse iteration: each matrix's eigenvalue nearest its shift, the vector, and the squared residual."""
        from scipy.linalg.lapack import dgttrf, dgttrs

        beside = self._above[1:]
        *factors, _ = dgttrf(beside, self._diagonal - np.repeat(shifts, self._sizes), beside)
        before = vector = start
        for _ in range(_ITERATIONS):
            before, vector = vector, dgttrs(*factors, vector)[0]
        squares = self._sums(vector**2)
        offsets = self._sums(vector * before) / squares
        residuals = self._sums((before - np.repeat(offsets, self._sizes) * vector) ** 2) / squares
        return shifts + offsets, vector / np.repeat(np.sqrt(squares), self._sizes), residuals

    def solve(self, ranks: Integers) -> tuple[Floats, Floats, Mask]:
        """The eigenvalues, their vectors end to end, and whether each matrix's are converged and stand alone."""
        start = np.cos((np.arange(len(self._diagonal)) - np.repeat(self._starts, self._sizes)) ** 2.0)  # no symmetry
        with np.errstate(all="ignore"):  # a singular shift gives NaN, which is not sure
            pairs = [self._pair_near(shifts, start) for shifts in self._bisected(ranks)]
            values, vectors, residuals = map(np.array, zip(*pairs, strict=True))
            below, up_to = (self._count_below(values + side * _LEAST_SPACING) for side in (-1, 1))
        return values, vectors, ((below == ranks) & (up_to == ranks + 1) & (residuals < _MOST_RESIDUAL**2)).all(axis=0)
