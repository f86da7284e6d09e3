"""Mixture uptakes from pure isotherms alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.adsorption.io.columns import Choices
from chemwidgets.adsorption.io.molar_masses import checked_masses
from chemwidgets.adsorption.io.sheets import Conditions, Sheet, beside, open_table
from chemwidgets.adsorption.points import PRESSURE, TEMPERATURE, mole_fractions
from chemwidgets.adsorption.pure.isotherms import Isotherm, fit_isotherm
from chemwidgets.adsorption.pure.solution import solve
from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.tables import TableSource, annotate

Pure = Mapping[str, TableSource | Isotherm | list[TableSource]]
"""Each gas's isotherm, by the gas's name."""

NEAR = 1.5  # K; an isotherm stands for temperatures this close to its own
_JUST_BEYOND = 1e-3  # in ln pressure


def fit_each(pure: Pure, model: str | None, unit: str | None, masses: Mapping[str, float]) -> dict[str, Isotherm]:
    if not isinstance(pure, Mapping):
        raise InputError("Each pure isotherm needs its gas's name.", "Give a mapping, such as {'CO2': table}.")
    fitted = {}
    for gas, each in pure.items():
        try:
            fitted[gas] = fit_isotherm(each, model, gas=gas, unit=unit, molar_masses=masses)
        except NeedsChoice as doubt:
            if doubt.option == "unit":
                raise
            # The caller's keyword of that name is for the mixture's table, so it would not settle this.
            advice = f"Read it first, with read_isotherm(..., {doubt.option}=...), and give that table."
            raise InputError(f"The {gas} isotherm: {doubt.question}", advice) from doubt
    return fitted


def check_temperatures(isotherms: Sequence[Isotherm], temperatures: Floats) -> Floats:
    """The temperatures, filled in if there are none. Refuses what leaves an isotherm's temperature in doubt."""
    if not len(temperatures):
        return temperatures
    if np.isnan(temperatures).any():
        stated = np.concatenate([[], *(each.temperatures[np.isfinite(each.temperatures)] for each in isotherms)])
        if len(stated) and np.ptp(stated) > NEAR:
            raise InputError(
                f"The pure isotherms are at {listing(figures(each, 4) for each in np.unique(stated))} K, so the "
                "mixture's table needs a column 'Temperature (K)'."
            )
        return np.full(len(temperatures), stated.mean() if len(stated) else np.nan)
    for isotherm in isotherms:
        if np.isnan(isotherm.temperatures[0]) and np.ptp(temperatures) > NEAR:
            raise InputError(
                f"The mixture is at several temperatures, so the {isotherm.gas} isotherm needs a column "
                "'Temperature (K)'."
            )
    return temperatures


def off_temperature(isotherm: Isotherm, temperatures: Floats) -> Mask:
    return np.asarray(
        (temperatures < isotherm.temperatures[0] - NEAR) | (temperatures > isotherm.temperatures[-1] + NEAR)
    )


def mix(isotherms: Sequence[Isotherm], points: Floats) -> tuple[Floats, Mask]:
    """Loadings in mol/kg, as (gas, point), and where a gas is needed beyond the range of its isotherm."""
    partial, temperatures = (mole_fractions(points) * points[:, [PRESSURE]]).T[: len(isotherms)], points[:, TEMPERATURE]

    def pure_states(spreading: Floats) -> tuple[Floats, Floats]:
        log_pressures, loadings = np.stack([each.pure_state(spreading, temperatures) for each in isotherms], axis=1)
        return log_pressures, loadings

    solution, present = solve(pure_states, partial), partial > 0
    beyond = [
        (log_pressure > isotherm.reach(temperatures) + _JUST_BEYOND) | off_temperature(isotherm, temperatures)
        for isotherm, log_pressure in zip(isotherms, solution.log_pure_pressures, strict=True)
    ]
    return np.exp(solution.log_loadings) * present, np.asarray((np.array(beyond) & present).any(axis=0))


def iast(
    pure: Pure,
    feed: Conditions,
    *,
    model: str | None = None,
    unit: str | None = None,
    molar_masses: Mapping[str, float] | None = None,
    pressure_unit: str | None = None,
    **choices: Any,
) -> pd.DataFrame:
    """A mixture's uptakes by ideal adsorbed solution theory, for any number of gases.

    Parameters
    ----------
    pure : mapping
        Each gas's isotherm by its name: a file, a table, or what `fit_isotherm` gave.
    feed : path, DataFrame or mapping
        Pressures and mole fractions, or partial pressures, and any temperatures, headed like a campaign's table.
    model : str, optional
        One of `ISOTHERM_MODELS`, for every gas. By default each gas's points choose.
    unit : str, optional
        That of the result, and of tables that state none. By default the first table's.
    molar_masses : mapping, optional
        In g/mol, for uptakes by mass of a gas that is not a common one.
    pressure_unit, **choices
        How to read `feed`, as for `Campaign.tell`.

    Returns
    -------
    DataFrame
        A row for each row of `feed` and a column a gas. `extrapolated` marks the rows that need an isotherm beyond
        its highest pressure or outside its temperatures.

    Examples
    --------
    >>> from chemwidgets import adsorption
    >>> bar = [0.1, 0.3, 1, 3, 10, 30]
    >>> co2, n2 = ({"P (bar)": bar, "q (mmol/g)": [5 * p / (half_full + p) for p in bar]} for half_full in (1, 10))
    >>> adsorption.iast({"CO2": co2, "N2": n2}, {"p_CO2 (bar)": 0.15, "p_N2 (bar)": 0.85}).round(3)
         CO2     N2  extrapolated
    0  0.607  0.344         False
    """
    masses = checked_masses(molar_masses, ())
    fitted = fit_each(pure, model, unit, masses)
    sheet = Sheet(open_table(feed), list(fitted), masses, Choices.of(**{"only": None} | choices), pressure_unit)
    isotherms, points = list(fitted.values()), sheet.points
    temperatures = points[:, TEMPERATURE] = check_temperatures(isotherms, points[:, TEMPERATURE])
    for isotherm in isotherms:
        if len(isotherm.curves) == 1 and (off := off_temperature(isotherm, temperatures)).any():
            raise InputError(
                f"The {isotherm.gas} isotherm is at {figures(isotherm.temperatures[0], 4)} K, and the feed at "
                f"{figures(temperatures[off][0], 4)} K. Give an isotherm at that temperature, or at two others."
            )
    (loadings, extrapolated), unit = mix(isotherms, points), unit or isotherms[0].unit
    columns: dict[str, Any] = {
        gas: loading * fitted[gas].per_mole(unit, masses) for gas, loading in zip(fitted, loadings, strict=True)
    }
    columns["extrapolated"] = extrapolated
    notes = [note for isotherm in isotherms for note in (isotherm.verdict, *isotherm.notes)]
    return annotate(beside(sheet.table[sheet.labels], columns), units=dict.fromkeys(fitted, unit), notes=notes)
