"""The table of up to three first-order components a material, which the physics, the trees and the labels share."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.progress import Progress

MAX_COMPONENTS = 3
_ROWS_IN_TASK = 20
_FEWEST_ROWS_FOR_WORKERS = 400  # fewer are done before worker processes have started


def columns(name: str) -> list[str]:
    return [f"{name}{number}" for number in range(1, MAX_COMPONENTS + 1)]


PREDICTION_COLUMNS = [*columns("ln_A"), *columns("E"), *columns("Y")]


def parameter_table(ln_A: Floats, E: Floats, Y: Floats) -> pd.DataFrame:
    """n_components, ln_A1..3, E1..3 and Y1..3, the largest Y first. An absent component is all zeros."""
    order = np.argsort(-Y, axis=1, kind="stable")
    values = np.hstack([np.take_along_axis(np.where(Y > 0, each, 0.0), order, axis=1) for each in (ln_A, E, Y)])
    table = pd.DataFrame(values, columns=PREDICTION_COLUMNS)
    table.insert(0, "n_components", (Y > 0).sum(axis=1))
    return table


def map_rows(
    work: Callable[[Floats], Floats], rows: Floats, *, n_jobs: int | None, progress: Progress, message: str
) -> Floats:
    """`work` done on each row, in worker processes if there are enough to repay starting them."""
    blocks = [rows[first : first + _ROWS_IN_TASK] for first in range(0, len(rows), _ROWS_IN_TASK)]
    small = len(rows) < _FEWEST_ROWS_FOR_WORKERS
    done = parallel_map(
        partial(_each_row, work), blocks, n_jobs=n_jobs, small=small, progress=progress, message=message
    )
    return np.concatenate(list(done))


def _each_row(work: Callable[[Floats], Floats], rows: Floats) -> Floats:
    return np.array([work(row) for row in rows])
