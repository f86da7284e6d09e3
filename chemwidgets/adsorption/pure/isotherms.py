"""A pure gas's isotherms, fitted."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.columns import Choices
from chemwidgets.adsorption.io.isotherm_files import by_temperature, joined, read_isotherm
from chemwidgets.adsorption.io.molar_masses import per_mole, uptake_factor
from chemwidgets.adsorption.io.sheets import Sheet
from chemwidgets.adsorption.points import GAS_CONSTANT_KJ, PRESSURE, TEMPERATURE
from chemwidgets.adsorption.pure.curves import LINEAR, MODELS, SPLINE, Curve
from chemwidgets.adsorption.pure.equations import EQUATIONS
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, NeedsChoice, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plots
from chemwidgets.common.tables import TableSource, notes_of, source_name

UPTAKE_UNITS = ("mg/g", "mol/kg", "cm3(STP)/g")
_FEWEST_PRESSURES = 3
_MOST_POINTS, _MOST_TEMPERATURES = 5000, 30
_FALLS_BY = 0.98  # from its peak, for an isotherm to look like one of excess uptake


class Isotherm:
    """A pure gas's fitted isotherms, as `fit_isotherm` gives them.

    Attributes
    ----------
    gas : str
        Its name.
    table : DataFrame
        The points, as `read_isotherm` gives them.
    model : str or None
        The model that was asked for. None means that the points chose; `fits` shows which is in use.
    unit : str
        That of the uptakes.
    temperatures : ndarray
        Of each isotherm, in K. It is NaN if the table states none.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> table = {"P (bar)": [1, 2, 6, 18], "CO2 (mmol/g)": [2, 3, 4.5, 5.4]}
    >>> adsorption.fit_isotherm(table, "Langmuir").uptake(4e5).round(2)
    array([[4.]])
    """

    plot = Plots("chemwidgets.adsorption.plots", "pure_isotherm")

    def __init__(
        self, table: pd.DataFrame, model: str | None, unit: str | None, molar_masses: Mapping[str, float]
    ) -> None:
        if model is not None:
            require_choice(model, MODELS, "isotherm model")
        if len(table) > _MOST_POINTS:
            raise InputError(f"A pure isotherm may have {_MOST_POINTS:,} points, not {len(table):,}. Thin it out.")
        sheet = Sheet(table, None, None, Choices())
        self.table, self.model, self.gas = table, model, sheet.species[0]
        if not (unit := sheet.unit or unit):
            question = f"The {self.gas} isotherm does not say in which unit its uptake is. Which is it?"
            raise NeedsChoice(question, "unit", {unit: unit for unit in UPTAKE_UNITS})
        self.unit: str = unit
        self._to_moles = 1 / per_mole(unit, self.gas, molar_masses)
        found = sheet.measurements(unit)
        self.measured = found = found[(found.points[:, PRESSURE] > 0) & (found.uptakes[:, 0] > 0)]
        self.rows = by_temperature(found.points[:, TEMPERATURE])
        if len(self.rows) > _MOST_TEMPERATURES:
            raise InputError(
                f"The {self.gas} table has {len(self.rows)} temperatures; the limit is {_MOST_TEMPERATURES}."
            )
        needed = max(_FEWEST_PRESSURES, len(EQUATIONS[model].parameters) if model and model in EQUATIONS else 0)
        if min(len(np.unique(found.points[rows, PRESSURE])) for rows in self.rows) < needed:
            raise InputError(
                f"The {self.gas} isotherm needs uptakes at {needed} pressures or more, at each temperature."
            )
        self.temperatures = np.array([found.points[rows, TEMPERATURE].mean() for rows in self.rows])  # NaN if unstated
        self.curves = [
            Curve(found.points[rows, PRESSURE], found.uptakes[rows, 0] * self._to_moles, model) for rows in self.rows
        ]

    @property
    def name(self) -> str:
        """That of its file, or else of its gas.

        :meta private:
        """
        return source_name(self.table) or f"{self.gas} isotherm"

    @cached_property
    def coldness(self) -> Floats:
        """1/RT of each curve, in mol/kJ.

        :meta private:
        """
        return np.asarray(1 / (GAS_CONSTANT_KJ * self.temperatures))

    def _weights(self, temperature: Floats) -> Floats:
        """Each curve's part at each temperature, (curve, point), for a straight line in 1/T through the nearest two."""
        if len(self.curves) == 1:
            return np.ones((1, len(temperature)))
        after = np.searchsorted(self.temperatures, temperature).clip(1, len(self.curves) - 1)
        colder, warmer = self.coldness[after - 1], self.coldness[after]
        along = (colder - 1 / (GAS_CONSTANT_KJ * temperature)) / (colder - warmer)
        places = np.arange(len(self.curves))[:, None]
        return np.asarray((places == after) * along + (places == after - 1) * (1 - along))

    def pure_state(self, spreading: Floats, temperature: Floats) -> tuple[Floats, Floats]:
        """ln pressure (Pa) and loading (mol/kg). At a fixed spreading pressure, ln pressure is linear in 1/T.

        :meta private:
        """
        if len(self.curves) == 1:
            return self.curves[0].pure_state(spreading)
        log_pressures, loadings = np.stack([curve.pure_state(spreading) for curve in self.curves], axis=1)
        weights = self._weights(temperature)
        slope = np.maximum((weights / loadings).sum(axis=0), 0.2 * (weights.clip(0, 1) / loadings).sum(axis=0))
        return (weights * log_pressures).sum(axis=0), 1 / slope

    def reach(self, temperature: Floats) -> Floats:
        """ln of the highest pressure that the points speak for, at each temperature.

        :meta private:
        """
        return np.asarray([curve.reach for curve in self.curves] @ self._weights(temperature))

    def per_mole(self, unit: str, molar_masses: Mapping[str, float]) -> float:
        """What a loading of 1, as `pure_state` gives it, is in `unit`.

        :meta private:
        """
        return uptake_factor(self.unit, unit, self.gas, molar_masses) / self._to_moles

    def uptake(self, pressure: Any) -> Floats:
        """Evaluate the fitted curves.

        Parameters
        ----------
        pressure : float or array of float
            In Pa.

        Returns
        -------
        ndarray
            Uptakes in `unit`, with a row for each of `temperatures` and a column for each pressure.
        """
        places = np.log(np.maximum(np.array(pressure, dtype=float, ndmin=1), 1e-300))
        return np.array([curve.loading(places) for curve in self.curves]) / self._to_moles

    @property
    def fits(self) -> pd.DataFrame:
        """Each equation at each temperature, best first, with its error (%) and parameters (mol/kg and 1/Pa)."""
        rows = []
        for temperature, curve in zip(self.temperatures, self.curves, strict=True):
            tried = [
                (fit.name, fit.error, zip(EQUATIONS[fit.name].parameters, fit.values, strict=True))
                for fit in curve.fits
            ]
            rows += [
                {"temperature": temperature, "model": name, "in use": name == curve.model, "error": 100 * error}
                | dict(values)
                for name, error, values in [*tried, (SPLINE, curve.spline_error, ())]
                if np.isfinite(error)
            ]
        return pd.DataFrame(rows).dropna(axis=1, how="all")

    @property
    def verdict(self) -> str:
        """Which model is in use, and how well it predicts."""
        parts = []
        for temperature, curve in zip(self.temperatures, self.curves, strict=True):
            at = "" if np.isnan(temperature) else f" at {figures(temperature, 4)} K"
            how = {SPLINE: "a spline", LINEAR: "straight lines"}.get(curve.model, f"the {curve.model} equation")
            error = f", good to about {figures(max(100 * curve.error, 0.01), 2)}%" if np.isfinite(curve.error) else ""
            parts.append(f"{how}{at}{error}")
        return f"{self.gas} ({len(self.measured)} points) follows {'; '.join(parts)}."

    @property
    def notes(self) -> list[str]:
        """What to bear in mind."""
        notes = [f"{self.name}: {note}" for note in notes_of(self.table)]
        for rows in self.rows:
            uptakes = self.measured.uptakes[rows[np.argsort(self.measured.points[rows, PRESSURE])], 0]
            if len(rows) > 5 and uptakes[-3:].max() < _FALLS_BY * uptakes.max() and (np.diff(uptakes[-4:]) < 0).all():
                return [
                    *notes,
                    f"The {self.gas} uptake falls at high pressure, as an excess does. Mixing needs absolute uptakes.",
                ]
        return notes

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *self.notes])


def fit_isotherm(
    source: TableSource | Isotherm | list[TableSource],
    model: str | None = None,
    *,
    gas: str | None = None,
    unit: str | None = None,
    molar_masses: Mapping[str, float] | None = None,
    **choices: Any,
) -> Isotherm:
    """Fit a pure gas's isotherm, at each of its temperatures.

    Parameters
    ----------
    source : path, bytes, DataFrame, or a list of them
        What `read_isotherm` takes or gives. A list has one for each temperature.
    model : str, optional
        One of `ISOTHERM_MODELS`. By default the best equation, or a spline if that predicts clearly better.
    gas : str, optional
        The gas's name, if the table has none.
    unit : str, optional
        That of uptakes whose heading states none.
    molar_masses : mapping, optional
        In g/mol, for uptakes by mass of a gas that is not a common one.
    **choices
        As for `read_isotherm`.

    Returns
    -------
    Isotherm
        With `verdict`, `fits`, `uptake(pressure)` and `plot()`. `iast` and `Campaign` take it in place of a table.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> bar = [0.1, 0.3, 1, 3, 10, 30]
    >>> best = adsorption.fit_isotherm({"P (bar)": bar, "CO2 (mmol/g)": [5 * p / (2 + p) for p in bar]}).fits.iloc[0]
    >>> print(best["model"], round(best["capacity"], 3))
    Langmuir 5.0
    """
    if isinstance(source, Isotherm):
        if model in (None, source.model) and gas in (None, source.gas) and source.gas not in (molar_masses or {}):
            return source
        known: Isotherm = source
        source, model, unit = known.table, model or known.model, known.unit
    tables = [read_isotherm(each, gas, **choices) for each in (source if isinstance(source, list) else [source])]
    return Isotherm(joined(tables, molar_masses or {}), model, unit, molar_masses or {})
