"""Counts of circular fragments as sparse matrices, and the similarity of molecules that follows from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.molecules.arrays import Hashes, Sparse
from chemwidgets.molecules.chemistry.graphs import Graphs, mix

_FINGERPRINT_BITS = 2**20
_DENSE_SHARE = 1 / 16  # of the rows; a column that more of them have is quicker to multiply densely


def commonest(keys: Hashes, limit: int, *, at_least: int = 2) -> Hashes:
    """A vocabulary: up to `limit` of the most frequent keys, in ascending order."""
    distinct, counts = np.unique(keys, return_counts=True)
    chosen = np.argsort(-counts, kind="stable")[:limit]
    return np.sort(distinct[chosen[counts[chosen] >= at_least]])


def tally(rows: Integers, keys: Hashes, vocabulary: Hashes, n_rows: int, weights: Floats | None = None) -> Sparse:
    """Each row's count of each key, or the sum of its weights. Keys outside the vocabulary are dropped."""
    columns = pd.Index(vocabulary).get_indexer(pd.Index(keys, copy=False))  # quicker than bisecting
    known = columns >= 0
    values = np.ones(known.sum(), np.float32) if weights is None else weights[known].astype(np.float32)
    places = rows[known].astype(np.int32), columns[known].astype(np.int32)
    return sparse.csr_array((values, places), shape=(n_rows, len(vocabulary)))


def by_owner(owner: Integers, keys: Sequence[Hashes]) -> tuple[Integers, Hashes]:
    """Several keys for each atom or bond, as one list beside their owners."""
    return np.tile(owner, len(keys)), np.concatenate(keys)


def fingerprints(graphs: Graphs, shells: Sequence[Hashes] = ()) -> Sparse:
    """Counts of fragments, by default to radius 2, with a bit for the first, second, third... of each.

    Counts so spelt have a Tanimoto similarity equal to their MinMax similarity.
    """
    rows, keys = by_owner(graphs.owner, shells or graphs.environments)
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
        columns, uses = np.unique(known.indices, return_counts=True)
        is_common = uses > _DENSE_SHARE * known.shape[0]
        self._common, self._rare = columns[is_common], columns[~is_common]
        self._dense, self._sparse = _only(known, self._common).toarray(), _only(known, self._rare).T.tocsr()

    def __call__(self, queries: Sparse, count: int | None = None) -> Floats:
        """A row for each query, and a column for each known row, or for the first `count` of them."""
        products: Floats = _only(queries, self._common).toarray() @ self._dense[:count].T
        products += (_only(queries, self._rare) @ (self._sparse[:, :count] if count else self._sparse)).toarray()
        return products


def _only(matrix: Sparse, columns: Any) -> Sparse:
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return tally(rows, matrix.indices, columns, matrix.shape[0], matrix.data)


class Similarity:
    """MinMax similarity to a set of fingerprints: 1 for the same fragments, 0 for none in common."""

    def __init__(self, known: Sparse) -> None:
        self._shared = DotProducts(known)
        self._sizes = np.diff(known.indptr).astype(np.float32)

    def __call__(self, queries: Sparse, count: int | None = None) -> Floats:
        shared = self._shared(queries, count)
        either = np.diff(queries.indptr).astype(np.float32)[:, None] + self._sizes[:count]
        either -= shared
        shared /= either
        return shared
