"""Grids of candidates, and the tables in which a campaign writes its conditions and results."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.points import Measurements, mesh
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import annotate, read_quantity

MAX_CANDIDATES = 250_000
CONDITIONS = ("pressure", "composition", "temperature")
UNITS = {"pressure": "Pa", "temperature": "K"}
LIMITS = {"pressure": (1e-12, 1e11), "composition": (0.0, 1.0), "temperature": (10.0, 5000.0)}
_USUAL_COUNTS = {"pressure": 25, "composition": 13, "temperature": 7}


def grid(pressure: Any, composition: Any = None, temperature: Any = None) -> pd.DataFrame:
    """Candidates: every combination of pressure (Pa), the first gas's mole fraction, and temperature (K).

    Each is one value, a list of values, or a tuple `(low, high)` or `(low, high, count)`, which is log-spaced for
    pressure. A tuple that reads as well as three values is refused. A value may be text with a unit, such as
    "25 °C". Leave out `composition` for a pure gas.

    >>> grid(pressure=(1e3, "1 bar", 3), composition=0.15)["pressure"].round().tolist()
    [1000.0, 10000.0, 100000.0]
    """
    given = dict(zip(CONDITIONS, (pressure, composition, temperature), strict=True))
    levels = {name: _levels(name, values) for name, values in given.items() if values is not None}
    check_size(int(np.prod([float(len(values)) for values in levels.values()])))
    for name, values in levels.items():
        least, most = LIMITS[name]
        wrong = ((values < least) | (values > most)) & ((values != 0) | (name != "pressure"))
        if wrong.any():
            limits = f"from {least:g} to {most:g} {UNITS.get(name, '')}".strip()
            raise InputError(f"The {name} must be {limits}, not {values[wrong][0]:g}.")
    return conditions_table(mesh(*(levels.get(name, [np.nan]) for name in CONDITIONS)))[list(levels)]


def _levels(name: str, values: Any) -> Floats:
    cells = values if isinstance(values, list | tuple) else [values] if isinstance(values, str) else None
    unit = UNITS.get(name, "fraction")
    read = values if cells is None else [read_quantity(each, unit) if isinstance(each, str) else each for each in cells]
    try:
        numbers = np.array(read, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if numbers.ndim > 1 or not len(numbers) or not np.isfinite(numbers).all():
        raise InputError(f"The {name} must be a number, a list of numbers, or (low, high, count).")
    if not isinstance(values, tuple) or len(values) not in (2, 3):
        return np.unique(numbers)
    low, high, count = (*numbers, _USUAL_COUNTS[name])[:3]
    if len(values) == 3 and _reads_as_a_value(name, low, high, count, values[2]):
        raise InputError(
            f"The {name} {values} could be three values or (low, high, count). Give values as a list, such as "
            f"{list(values)}; for that many levels, list them with numpy.{_spacing(name).__name__}."
        )
    if count % 1 or not 1 <= count <= MAX_CANDIDATES:
        raise InputError(
            f"The {name} range {values} must be (low, high, count), with a whole count up to {MAX_CANDIDATES:,}. "
            "Give single values as a list."
        )
    return spaced(name, low, high, int(count))


def _reads_as_a_value(name: str, low: float, high: float, third: float, as_given: object) -> bool:
    """Whether the last of a triple is as likely a third value of the condition as a count."""
    if isinstance(as_given, str):
        return True
    if low == high:
        return False
    if name == "composition":
        return third <= 1
    if name == "temperature":
        return max(0.75 * low, LIMITS[name][0]) <= third <= max(2 * high, 800)
    return third > high or (third > low and third >= (10_000 if isinstance(as_given, Integral) else 1000))


def _spacing(name: str) -> Any:
    return np.geomspace if name == "pressure" else np.linspace


def spaced(name: str, low: float, high: float, count: int) -> Floats:
    """The levels of a condition from `low` to `high`."""
    if low > high:
        raise InputError(f"The lowest {name} is above the highest.")
    if name == "pressure" and low <= 0:
        raise InputError("A range of pressures is log-spaced, so it must start above 0.")
    return np.unique(_spacing(name)(low, high, count))


def check_size(n_rows: int) -> None:
    if n_rows > MAX_CANDIDATES:
        raise InputError(f"{n_rows:,} points are more than the limit of {MAX_CANDIDATES:,}. Use a coarser grid.")


def conditions_table(points: Floats) -> pd.DataFrame:
    return annotate(pd.DataFrame(points, columns=list(CONDITIONS)), units=UNITS)


def results_table(results: Measurements, species: Sequence[str], unit: str) -> pd.DataFrame:
    """Results under names that a `Sheet` reads back."""
    conditions = dict(zip(CONDITIONS, results.points.T, strict=True))
    if np.isnan(conditions["temperature"]).all():
        del conditions["temperature"]
    measured = {
        f"{name}_{kind}": column
        for kind, values in (("uptake", results.uptakes), ("error", results.errors))
        for name, column in zip(species, values.T, strict=True)
    }
    return annotate(pd.DataFrame(conditions | measured), units=UNITS | dict.fromkeys(measured, unit))
