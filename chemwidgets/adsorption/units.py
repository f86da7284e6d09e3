"""Units of pressure, temperature and uptake."""

import re
from collections.abc import Mapping

from chemwidgets.common.errors import InputError

PASCALS = {"Pa": 1.0, "hPa": 1e2, "kPa": 1e3, "MPa": 1e6, "mbar": 1e2, "bar": 1e5, "atm": 101325.0, "torr": 133.322368}
KELVIN_OFFSETS = {"k": 0.0, "kelvin": 0.0, "c": 273.15, "degc": 273.15, "celsius": 273.15, "℃": 273.15}
USUAL_UNIT = "mg/g"

_BY_MASS = {"mg/g": 1.0, "g/kg": 1.0, "g/g": 1e3}  # in mg/g
_BY_AMOUNT = {"mol/kg": 1.0, "mmol/g": 1.0, "cm3/g": 1 / 22.414, "cm³/g": 1 / 22.414}  # in mol/kg; volumes at STP
_ATOMIC_MASSES = {
    "H": 1.008,
    "C": 12.011,
    "N": 14.007,
    "O": 15.999,
    "F": 18.998,
    "S": 32.06,
    "Cl": 35.45,
    "He": 4.0026,
    "Ne": 20.180,
    "Ar": 39.95,
    "Kr": 83.798,
    "Xe": 131.29,
}
_ATOM = re.compile(r"([A-Z][a-z]?)([1-9]\d?)?")


def molar_mass(name: str, given: Mapping[str, float]) -> float | None:
    """In g/mol: as given, or else from a name that is a formula, such as CO2."""
    if name in given:
        return given[name]
    atoms = _ATOM.findall(name)
    if "".join(map("".join, atoms)) != name or not all(element in _ATOMIC_MASSES for element, _ in atoms):
        return None
    return sum(_ATOMIC_MASSES[element] * int(count or 1) for element, count in atoms)


def uptake_factor(unit: str, wanted: str, gas: str, molar_masses: Mapping[str, float]) -> float:
    """What an uptake of `gas` in `unit` is multiplied by to be in `wanted`."""
    source, goal = (each.replace(" ", "").lower() for each in (unit, wanted))
    if source == goal:
        return 1.0
    if not {source, goal} <= {*_BY_MASS, *_BY_AMOUNT}:
        raise InputError(f"Cannot convert an uptake from {unit} to {wanted}. Give uptakes in mg/g or mol/kg.")
    mass = molar_mass(gas, molar_masses) if (source in _BY_MASS) != (goal in _BY_MASS) else 1.0
    if mass is None:
        raise InputError(f"Going from {unit} to {wanted} needs the molar mass of {gas}. Give it for the campaign.")
    in_mass_units = _BY_MASS | {name: factor * mass for name, factor in _BY_AMOUNT.items()}
    return in_mass_units[source] / in_mass_units[goal]
