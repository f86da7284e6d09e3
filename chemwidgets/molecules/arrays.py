"""The kinds of array that only this package passes about."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; scipy ships no types
