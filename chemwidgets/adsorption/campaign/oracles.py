"""What a source of truth must look like, and how its answers are gathered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.points import Point
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File

Oracle = Callable[[Point], Any]
"""Returns the uptakes at a point: a number for each species, or a mapping with keys such as "CO2" and "CO2_error".

None, NaN or `SimulationFailed` is a failed run. A `File` under the key "output" is the simulation's own record.
"""


class SimulationFailed(Exception):
    """Raised by an oracle for a point that gave no result. The campaign notes it and goes on.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> def oracle(point):
    ...     if point.pressure > 1e7:
    ...         raise adsorption.SimulationFailed("It did not converge.")
    ...     return 100 * point.pressure / (1e5 + point.pressure)
    """


@dataclass(frozen=True)
class Answer:
    row: int
    values: dict[str, Any]
    failure: str = ""
    output: File | None = None


def consult(oracle: Oracle, species: Sequence[str], question: tuple[int, Point]) -> Answer:
    """Ask about one candidate. It runs in a worker."""
    row, point = question
    names = [f"{name}_uptake" for name in species]
    try:
        reply = oracle(point)
    except SimulationFailed as failure:
        return Answer(row, dict.fromkeys(names, np.nan), str(failure))
    if isinstance(reply, Mapping | pd.Series):
        values = {str(key): value for key, value in reply.items()}
        output = values.pop("output", None)
        return Answer(row, values, output=output if isinstance(output, File) else None)
    numbers = [np.nan] * len(names) if reply is None else np.ravel(reply).tolist()
    if len(numbers) != len(names):
        raise InputError(f"The oracle gave {len(numbers)} values for {len(names)} species. Return an uptake for each.")
    return Answer(row, dict(zip(names, numbers, strict=True)))
