"""Going between the mass and the amount of a gas."""

import re
from collections.abc import Mapping, Sequence

from chemwidgets.adsorption.io.gases import formula
from chemwidgets.common.errors import InputError
from chemwidgets.common.reading import fold
from chemwidgets.common.units import convert, kind_of

USUAL_UNIT = "mg/g"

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
_COUNTS = re.compile(r"(?i)m?mol|cm[3³^]|cc|ml\b|v/v")
_ATOM = re.compile(r"([A-Z][a-z]?)([1-9]\d?)?")


def molar_mass(name: str, given: Mapping[str, float]) -> float | None:
    """In g/mol: as given, or else from a common gas's name, or one that is a formula."""
    if name in given:
        return given[name]
    name = formula(name) or name
    atoms = _ATOM.findall(name)
    if "".join(map("".join, atoms)) != name or not all(element in _ATOMIC_MASSES for element, _ in atoms):
        return None
    return sum(_ATOMIC_MASSES[element] * int(count or 1) for element, count in atoms)


def needed_mass(gas: str, molar_masses: Mapping[str, float], unit: str, wanted: str) -> float:
    if (mass := molar_mass(gas, molar_masses)) is None:
        raise InputError(
            f"Going from {unit} to {wanted} needs the molar mass of {gas}.",
            f"Give molar_masses={{{gas!r}: ...}}, in g/mol.",
        )
    return mass


def _on_its_basis(unit: str) -> tuple[float, bool] | None:
    """A unit's size in mg/g or in mol/kg, and whether that is by mass. An adsorbed volume is one at STP."""
    match kind_of(unit, True):
        case "mass/mass":
            return convert(1.0, unit, "mg/g"), True
        case "amount/mass":
            return convert(1.0, unit, "mol/kg"), False
        case "volume/mass":
            return convert(convert(1.0, unit, "cm3/g"), "cm3(STP)/g", "mol/kg"), False
    return None


def uptake_factor(unit: str, wanted: str, gas: str, molar_masses: Mapping[str, float]) -> float:
    """What an uptake of `gas` in `unit` is multiplied by to be in `wanted`."""
    source, goal = _on_its_basis(unit), _on_its_basis(wanted)
    if source is None or goal is None:
        if fold(unit) == fold(wanted):
            return 1.0
        raise InputError(f"Cannot convert an uptake from {unit} to {wanted}. Give uptakes in mg/g or mol/kg.")
    if source[1] == goal[1]:
        return source[0] / goal[0]
    mass = needed_mass(gas, molar_masses, unit, wanted)
    return source[0] / (goal[0] * mass) if source[1] else source[0] * mass / goal[0]


def per_mole(unit: str, gas: str, molar_masses: Mapping[str, float]) -> float:
    """What 1 mol/kg is in `unit`. A unit that counts molecules on another basis, such as a unit cell, stands for
    mol/kg itself, since every gas has the same factor."""
    return 1.0 if counts_molecules(unit) else uptake_factor("mol/kg", unit, gas, molar_masses)


def counts_molecules(unit: str) -> bool:
    return _on_its_basis(unit) is None and bool(_COUNTS.match(unit))


def checked_masses(masses: Mapping[str, float] | Sequence[float] | None, species: Sequence[str]) -> dict[str, float]:
    named = dict(masses) if isinstance(masses, Mapping) else dict(zip(species, masses or (), strict=False))
    for name, mass in named.items():
        if not (isinstance(mass, int | float) and 1 <= mass <= 1e4):
            raise InputError(f"The molar mass of {name} must be in g/mol, from 1 to 10,000, not {mass!r}.")
    return {name: float(mass) for name, mass in named.items()}
