"""Large matrices a block at a time, so that the work shares the cores and can be cancelled."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.threads import one_thread

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress = silent, message: str = "Working"
) -> list[Result]:
    """For work that is spent inside numpy. `joblib.parallel_config` limits these threads as it does workers."""
    from joblib import effective_n_jobs
    from joblib.parallel import get_active_backend

    tasks, results = list(items), []
    progress(0.0, message)
    if len(tasks) == 1:
        return [work(tasks[0])]
    pool = ThreadPoolExecutor(min(effective_n_jobs(get_active_backend()[1] or -1), _MOST_THREADS))
    try:
        with one_thread():
            for result in pool.map(work, tasks):
                results.append(result)
                progress(len(results) / len(tasks), message)
    finally:
        pool.shutdown(cancel_futures=True)
    return results


class Cholesky:
    """The factor L of a covariance, in single precision.

    `strips` are the covariance's rows at each of `blocks`, as far as the diagonal. They are overwritten.
    It raises `LinAlgError` if rounding has left the matrix without a factor.
    """

    def __init__(self, strips: list[Floats], blocks: Sequence[slice], progress: Progress = silent) -> None:
        from scipy.linalg import lapack

        self._strips, self._blocks, self._inverses = strips, blocks, list[Floats]()
        for at, (strip, block) in enumerate(zip(strips, blocks, strict=True)):
            left = strip[:, : block.start]
            corner = np.linalg.cholesky((strip[:, block] - left @ left.T).astype(float))
            self._inverses.append(lapack.dtrtri(corner, lower=True)[0])
            share = stage(progress, at / len(blocks), (at + 1) / len(blocks))
            in_threads(partial(self._eliminate, at), strips[at + 1 :], share, "Fitting the Gaussian process")

    def _eliminate(self, at: int, strip: Floats) -> None:
        block = self._blocks[at]
        rest = strip[:, block] - strip[:, : block.start] @ self._strips[at][:, : block.start].T
        strip[:, block] = rest @ self._inverses[at].T

    def forward(self, right: Floats, first: int = 0) -> Floats:
        """L⁻¹ times columns that are zero above block `first`, and are given and returned without those zeros."""
        solved, top = right.astype(np.float32), self._blocks[first].start
        for strip, block, inverse in list(zip(self._strips, self._blocks, self._inverses, strict=True))[first:]:
            rows = slice(block.start - top, block.stop - top)
            solved[rows] = inverse @ (solved[rows] - strip[:, top : block.start] @ solved[: rows.start])
        return solved

    def solve(self, right: Floats) -> Floats:
        """The covariance's inverse times a vector."""
        solved = self.forward(right).astype(float)
        for strip, block, inverse in list(zip(self._strips, self._blocks, self._inverses, strict=True))[::-1]:
            solved[block] = solved[block] @ inverse
            solved[: block.start] -= solved[block].astype(np.float32) @ strip[:, : block.start]
        return solved

    def precision(self, at: int) -> Floats:
        """One diagonal block of the covariance's inverse. The later the block, the less it costs."""
        block = self._blocks[at]
        columns = self.forward(np.eye(self._blocks[-1].stop - block.start, block.stop - block.start), at)
        return np.asarray(columns.T @ columns, float)
