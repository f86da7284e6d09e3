"""Counts of circular fragments as sparse matrices, and the similarity of molecules that follows from them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.molecules.arrays import Hashes, Sparse
from chemwidgets.molecules.chemistry.graphs import Graphs, mix

_FINGERPRINT_BITS = 2**20
_FEW_ROWS, _ROWS_AT_ONCE = 32, 256


def commonest(keys: Hashes, limit: int, *, at_least: int = 2) -> Hashes:
    """A vocabulary: up to `limit` of the most frequent keys, in ascending order."""
    distinct, counts = np.unique(keys, return_counts=True)
    chosen = np.argsort(-counts, kind="stable")[:limit]
    return np.sort(distinct[chosen[counts[chosen] >= at_least]])


def tally(rows: Integers, keys: Hashes, vocabulary: Hashes, n_rows: int, weights: Floats | None = None) -> Sparse:
    """Each row's count of each key, or the sum of its weights. Keys outside the vocabulary are dropped."""
    columns = np.searchsorted(vocabulary, keys)
    known = columns < len(vocabulary)
    known[known] = vocabulary[columns[known]] == keys[known]
    values = np.ones(known.sum(), np.float32) if weights is None else weights[known].astype(np.float32)
    places = rows[known].astype(np.int32), columns[known].astype(np.int32)
    return sparse.csr_array((values, places), shape=(n_rows, len(vocabulary)))


def by_owner(owner: Integers, keys: Sequence[Hashes]) -> tuple[Integers, Hashes]:
    """Several keys for each atom or bond, as one list beside their owners."""
    return np.tile(owner, len(keys)), np.concatenate(keys)


def fingerprints(graphs: Graphs) -> Sparse:
    """Fragment counts to radius 2, with a bit for the first, second, third... of each.

    Counts so spelt have a Tanimoto similarity equal to their MinMax similarity.
    """
    rows, keys = by_owner(graphs.owner, graphs.environments)
    cells = np.sort(rows * _FINGERPRINT_BITS + (keys % _FINGERPRINT_BITS).astype(np.int64))
    repeat = np.arange(len(cells)) - np.searchsorted(cells, cells)
    rows, fragment = np.divmod(cells, _FINGERPRINT_BITS)
    places = rows.astype(np.int32), (mix(fragment, repeat) % _FINGERPRINT_BITS).astype(np.int32)
    bits = sparse.csr_array((np.ones(len(cells), np.float32), places), shape=(len(graphs), _FINGERPRINT_BITS))
    bits.data[:] = 1
    return bits


class DotProducts:
    """Dot products with the rows of a wide sparse matrix. They are dense, so a sparse product would be slow."""

    def __init__(self, known: Sparse) -> None:
        self._columns, packed = np.unique(known.indices, return_inverse=True)
        shape = known.shape[0], len(self._columns)
        self._known = sparse.csr_array((known.data, packed.astype(np.int32), known.indptr), shape=shape).tocsc()

    def summed(self, weights: Floats) -> "DotProducts":
        """Dot products with one row: the weighted sum of the known ones."""
        return DotProducts(sparse.csr_array((weights @ self._known, self._columns, [0, len(self._columns)])))

    def __call__(self, queries: Sparse) -> Floats:
        """A row for each query, and a column for each known row."""
        products = np.empty((queries.shape[0], self._known.shape[0]), np.float32)
        rows = np.repeat(np.arange(len(products)), np.diff(queries.indptr))
        queries = tally(rows, queries.indices, self._columns, len(products), queries.data)
        if len(products) <= _FEW_ROWS:  # too few to repay making any known column dense
            used = np.unique(queries.indices)
            return np.asarray((self._known[:, used] @ queries[:, used].toarray().T).T)
        for start in range(0, len(products), _ROWS_AT_ONCE):
            block = queries[start : start + _ROWS_AT_ONCE]
            used, uses = np.unique(block.indices, return_counts=True)
            common = uses > block.shape[0] / 16  # worth multiplying densely
            dense, rare = used[common], used[~common]
            part = block[:, dense].toarray() @ self._known[:, dense].toarray().T
            products[start : start + _ROWS_AT_ONCE] = part + (block[:, rare] @ self._known[:, rare].T).toarray()
        return products


class Similarity:
    """MinMax similarity to a set of fingerprints: 1 for the same fragments, 0 for none in common."""

    def __init__(self, known: Sparse) -> None:
        self._shared = DotProducts(known)
        self._sizes = np.diff(known.indptr).astype(np.float32)

    def __call__(self, queries: Sparse) -> Floats:
        shared = self._shared(queries)
        return np.asarray(shared / (np.diff(queries.indptr).astype(np.float32)[:, None] + self._sizes - shared))
