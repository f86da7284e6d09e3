"""Grids of candidates, and the tables in which a campaign writes its conditions and results."""

from collections.abc import Sequence
from itertools import combinations
from math import comb
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.points import BAR, Measurements, mesh, mole_fractions
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, whole_number
from chemwidgets.common.tables import annotate, read_quantity, units_of

MAX_CANDIDATES = 250_000
CONDITIONS = ("pressure", "composition", "temperature")
UNITS = {"pressure": "Pa", "temperature": "K"}
LIMITS = {"pressure": (1e-12, 1e11), "composition": (0.0, 1.0), "temperature": (10.0, 5000.0)}
_USUAL_COUNTS = {"pressure": 25, "composition": 13, "temperature": 7}


def grid(pressure: Any, composition: Any = None, temperature: Any = None) -> pd.DataFrame:
    """Candidates: every combination of pressure, composition and temperature.

    Parameters
    ----------
    pressure, composition, temperature
        In Pa, as the first gas's mole fraction, and in K. Each is one value, a list of values, or a tuple
        `(low, high)` or `(low, high, count)`, which is log-spaced for pressure. A tuple that reads as well as three
        values is refused. A value may be text with a unit, such as "25 °C". Leave out `composition` for a pure gas.
        For three gases or more it is a table with a column a gas, such as `simplex` gives.

    Returns
    -------
    DataFrame
        A row a candidate.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> adsorption.grid(pressure=(1e3, "1 bar", 3), composition=0.15)["pressure"].round().tolist()
    [1000.0, 10000.0, 100000.0]
    """
    if isinstance(composition, pd.DataFrame):
        rest = grid(pressure, None, temperature)
        check_size(len(rest) * len(composition))
        crossed = rest.merge(composition, how="cross")
        return annotate(crossed[["pressure", *composition.columns, *rest.columns[1:]]], units=units_of(rest))
    given = dict(zip(CONDITIONS, (pressure, composition, temperature), strict=True))
    levels = {name: _levels(name, values) for name, values in given.items() if values is not None}
    check_size(int(np.prod([float(len(values)) for values in levels.values()])))
    for name, values in levels.items():
        check_limits(name, values)
    return conditions_table(mesh(*(levels.get(name, [np.nan]) for name in CONDITIONS)), ())[list(levels)]


def simplex(species: Sequence[str], divisions: int = 8, least: float = 0.05) -> pd.DataFrame:
    """Compositions of a mixture, evenly spread, for `grid`.

    Parameters
    ----------
    species : sequence of str
        The gases' names.
    divisions : int
        The steps between a gas's lowest mole fraction and its highest.
    least : float
        Each gas's lowest mole fraction. With 0, the pure gases and their pairs are included.

    Returns
    -------
    DataFrame
        A column `<gas>_mole_frac` for each gas. Each row adds up to 1.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> adsorption.simplex(["CO2", "CH4", "N2"], 1, least=0.1)["N2_mole_frac"].tolist()
    [0.8, 0.1, 0.1]
    """
    count, divisions = len(species), whole_number(divisions, "The number of divisions", 1, 1000)
    if count < 2 or not 0 <= least < 1 / count:
        raise InputError(f"A mixture needs two gases or more, and a lowest fraction from 0 to below 1/{max(count, 2)}.")
    check_size(comb(divisions + count - 1, count - 1))
    walls = np.array(list(combinations(range(divisions + count - 1), count - 1)))
    steps = np.diff(walls, prepend=-1, append=divisions + count - 1) - 1
    fractions = least + (1 - count * least) * steps / divisions
    return pd.DataFrame(fractions.round(12), columns=[f"{gas}_mole_frac" for gas in species])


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
    if count == 1 and low != high:
        raise InputError(f"One {name} cannot span a range. Ask for two or more, or make the lowest and highest alike.")
    if name == "pressure" and low <= 0:
        raise InputError("A range of pressures is log-spaced, so it must start above 0.")
    return np.unique(_spacing(name)(low, high, count))


def check_limits(name: str, values: Floats) -> None:
    least, most = LIMITS[name]
    wrong = ~((values >= least) & (values <= most)) & ((values != 0) | (name != "pressure"))
    if wrong.any():
        low, high, found = (_in_words(name, value) for value in (least, most, values[wrong][0]))
        raise InputError(f"The {name} must be from {low} to {high}, not {found}.")


def _in_words(name: str, value: float) -> str:
    return f"{value / BAR:g} bar" if name == "pressure" else f"{value:g} {UNITS.get(name, '')}".strip()


def check_size(n_rows: int) -> None:
    if n_rows > MAX_CANDIDATES:
        raise InputError(f"{n_rows:,} points are more than the limit of {MAX_CANDIDATES:,}. Use a coarser grid.")


def _conditions(points: Floats, species: Sequence[str]) -> dict[str, Floats]:
    if len(species) <= 2:
        return dict(zip(CONDITIONS, points.T, strict=True))
    fractions = {f"{gas}_mole_frac": each for gas, each in zip(species, mole_fractions(points).T, strict=True)}
    return {"pressure": points[:, 0], **fractions, "temperature": points[:, 2]}


def conditions_table(points: Floats, species: Sequence[str]) -> pd.DataFrame:
    return annotate(pd.DataFrame(_conditions(points, species)), units=UNITS)


def results_table(results: Measurements, species: Sequence[str], unit: str) -> pd.DataFrame:
    """Results under names that a `Sheet` reads back."""
    conditions = _conditions(results.points, species)
    if np.isnan(conditions["temperature"]).all():
        del conditions["temperature"]
    measured = {
        f"{name}_{kind}": column
        for kind, values in (("uptake", results.uptakes), ("error", results.errors))
        for name, column in zip(species, values.T, strict=True)
    }
    return annotate(pd.DataFrame(conditions | measured), units=UNITS | dict.fromkeys(measured, unit))
