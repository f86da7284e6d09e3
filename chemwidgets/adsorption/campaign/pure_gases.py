"""The pure isotherms that a campaign is given."""

from collections.abc import Mapping

import numpy as np

from chemwidgets.adsorption.campaign.candidates import Candidates
from chemwidgets.adsorption.io.gases import own_name
from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT, uptake_factor
from chemwidgets.adsorption.io.sheets import Sheet
from chemwidgets.adsorption.models.surrogate import PureGases
from chemwidgets.adsorption.pure.isotherms import UPTAKE_UNITS, Isotherm
from chemwidgets.adsorption.pure.mixing import Pure, check_temperatures, fit_each
from chemwidgets.common.errors import NeedsChoice, require_choice


def fitted(pure: Pure | None, sheet: Sheet, unit: str | None) -> tuple[dict[str, Isotherm], str | None]:
    """The isotherms by the campaign's own names and in its order, and the unit that it has with them."""
    if isinstance(pure, Mapping):
        pure = {own_name(name, sheet.species): isotherm for name, isotherm in pure.items()}
        for gas in pure:
            require_choice(gas, sheet.species, "gas")
    found = fit_each({} if pure is None else pure, None, unit or sheet.unit or USUAL_UNIT, sheet.molar_masses)
    isotherms = {gas: found[gas] for gas in sheet.species if gas in found}
    if isotherms and not (unit or sheet.unit):
        unit = next(iter(isotherms.values())).unit
        if unit != USUAL_UNIT and sheet.measurements(unit).succeeded.any():
            question = f"The table's uptakes have no unit, and the pure isotherms are in {unit}. Which is theirs?"
            raise NeedsChoice(question, "unit", {each: each for each in (unit, *UPTAKE_UNITS)})
    return isotherms, unit


def for_the_model(isotherms: Mapping[str, Isotherm], candidates: Candidates, unit: str) -> PureGases | None:
    if not isotherms:
        return None
    sheet, temperatures = candidates.sheet, check_temperatures(list(isotherms.values()), candidates.levels.temperature)
    per_mole = [uptake_factor("mol/kg", unit, gas, sheet.molar_masses) for gas in sheet.species]
    return PureGases([isotherms.get(gas) for gas in sheet.species], np.array(per_mole), float(temperatures.mean()))
