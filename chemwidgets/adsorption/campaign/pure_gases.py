"""The pure isotherms that a campaign is given."""

from collections.abc import Mapping

import numpy as np

from chemwidgets.adsorption.campaign.candidates import Candidates
from chemwidgets.adsorption.io.gases import own_name
from chemwidgets.adsorption.io.molar_masses import USUAL_UNIT, per_mole
from chemwidgets.adsorption.io.sheets import Sheet
from chemwidgets.adsorption.models.surrogate import PureGases
from chemwidgets.adsorption.points import Measurements
from chemwidgets.adsorption.pure.isotherms import UPTAKE_UNITS, Isotherm
from chemwidgets.adsorption.pure.mixing import Pure, check_temperatures, fit_each, mix
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import NeedsChoice, require_choice
from chemwidgets.common.formatting import figures

_FAR_FROM_IDEAL = 3.0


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
    masses, each = sheet.molar_masses, [isotherms.get(gas) for gas in sheet.species]
    sizes = [
        isotherm.per_mole(unit, masses) if isotherm else per_mole(unit, gas, masses)
        for gas, isotherm in zip(sheet.species, each, strict=True)
    ]
    return PureGases(each, np.array(sizes), float(temperatures.mean()))


def mismatch(isotherms: Mapping[str, Isotherm], results: Measurements, sizes: Floats, unit: str) -> list[str]:
    """A sentence, if results are so far from the ideal solution, in total, that a unit or a file must be wrong."""
    if not len(results := results[np.isfinite(results.uptakes).all(axis=1)]):
        return []
    ideal = mix(list(isotherms.values()), results.points)[0].sum(axis=0)
    ratio = float(np.median((results.uptakes / sizes).sum(axis=1) / ideal))
    if 1 / _FAR_FROM_IDEAL < ratio < _FAR_FROM_IDEAL:
        return []
    return [f"The results are about {figures(ratio, 2)} times what the pure isotherms imply. Are they in {unit}?"]
