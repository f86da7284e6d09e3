"""Names for the kinds of array that this package passes about."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; scipy ships no types
