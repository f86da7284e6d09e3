"""Input for the Fire Dynamics Simulator."""

import re

import numpy as np

from chemwidgets.common.errors import InputError, listing
from chemwidgets.tga import checks
from chemwidgets.tga.fitting.equivalents import Equivalent, first_order_equivalent
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.io.export import material_of
from chemwidgets.tga.physics.components import Component
from chemwidgets.tga.physics.materials import Material

FDS_PROPERTIES = {
    "density": ("Density", "kg/m³", 0.1, 3e4),
    "conductivity": ("Conductivity", "W/(m·K)", 1e-4, 3e3),
    "specific_heat": ("Specific heat", "kJ/(kg·K)", 0.01, 30.0),
    "emissivity": ("Emissivity", "", 0.0, 1.0),
    "heat_of_reaction": ("Heat of reaction", "kJ/kg", -1e5, 1e5),
}
"""What FDS needs and TGA does not measure: words, unit, and the least and most that make sense."""

_SMALLEST_FRACTION = 5e-7  # anything less is written as 0
_LONGEST_NAME, _LONGEST_FUEL = 40, 60


def check_fds(source: Fit | Material | None, fuel: str | None, **properties: float | None) -> dict[str, float]:
    """The properties as `to_fds` needs them, or the `InputError` that it would raise, without its slow part."""
    if isinstance(source, Fit) and source.runs[0].is_calorimetric:
        raise InputError("FDS needs the loss of mass and the residue, which a microcalorimeter does not measure.")
    if unknown := properties.keys() - FDS_PROPERTIES.keys():
        raise InputError(f"There is no property {listing(sorted(unknown))}. Choose from {listing(FDS_PROPERTIES)}.")
    missing = [key for key in FDS_PROPERTIES if properties.get(key) is None] + ["fuel"] * (not str(fuel or "").strip())
    if missing:
        words = listing(key.replace("_", " ") for key in missing)
        raise InputError(f"FDS also needs the {words}, which TGA does not measure. Give your material's values.")
    return {
        key: checks.number(properties[key], words, low, high, unit)
        for key, (words, unit, low, high) in FDS_PROPERTIES.items()
    }


def to_fds(
    source: Fit | Material | Equivalent,
    *,
    name: str = "SAMPLE",
    fuel: str | None = None,
    first_order: bool = True,
    **properties: float | None,
) -> str:
    """A `&MATL` for each reaction and for the residue, for FDS 6.7.8 or later.

    Only at first order may a layer shrink as it burns, so by default the model's first-order equivalent is written.

    Parameters
    ----------
    source : Fit, Material or Equivalent
        The kinetics to write.
    name : str
        With which the ID of each material begins.
    fuel : str
        The ID of the gas released, as on your `&REAC` or `&SPEC` line.
    first_order : bool
        If False, parallel reactions keep their orders and the layer keeps its thickness. That suits only a
        material that chars without shrinking.
    **properties : float
        `density` (kg/m³), `conductivity` (W/(m·K)), `specific_heat` (kJ/(kg·K)), `emissivity`, and
        `heat_of_reaction` (kJ/kg of gas, positive if absorbed).

    Returns
    -------
    str
        Its opening comment gives the distance from the runs, and says how to use the materials.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> properties = dict(density=1190, conductivity=0.2, specific_heat=1.5, emissivity=0.9, heat_of_reaction=800)
    >>> tga.to_fds(tga.Material([tga.Component(180e3, 30)]), fuel="METHANE", **properties).count("&MATL")
    1
    """
    known = check_fds(None if isinstance(source, Equivalent) else source, fuel, **properties)
    shared = [f"{key.upper()} = {known[key]:.8g}" for key in ("density", "conductivity", "specific_heat", "emissivity")]
    if first_order or isinstance(source, Equivalent):
        equivalent = source if isinstance(source, Equivalent) else first_order_equivalent(source)
        material, remarks = equivalent.material, [f"{equivalent.verdict} The layer shrinks as it burns."]
    else:
        material, remarks = material_of(source), []
        if not material.is_plain:
            raise InputError("As fitted, only parallel reactions of nth order can be written for FDS.")
        if any(each.order != 1 for each in material.components):  # then the rate holds only at the initial volume
            shared.append("ALLOW_SHRINKING = .FALSE.")
            remarks = [
                "The layer keeps its thickness, so a material that burns away will burn far too slowly.",
                "Where N_S is not 1, A is scaled to this density and these fractions, for FDS 6.7.8 or later.",
            ]
    name, species = _identifier(name)[:_LONGEST_NAME], _identifier(str(fuel))[:_LONGEST_FUEL]
    parts = {
        f"{name}_{number}": (each.fraction, _reaction(each, known, species))
        for number, each in enumerate(material.components, start=1)
        if each.fraction > _SMALLEST_FRACTION
    }
    if material.residue > _SMALLEST_FRACTION:
        parts[f"{name}_RESIDUE"] = (material.residue, [])
    blocks = [",\n      ".join([f"&MATL ID = '{part}'", *shared, *lines]) + " /" for part, (_, lines) in parts.items()]
    remarks += [
        f"Your input needs a REAC line with FUEL = '{species}', or a SPEC line with that ID.",
        *["That name was changed, since FDS could not read it as given."] * (species != str(fuel).strip()),
        "Every part has the properties of the whole material. Put them in one layer of your SURF line, with",
        f"  MATL_ID(1,1:{len(parts)}) = " + ", ".join(f"'{part}'" for part in parts),
        f"  MATL_MASS_FRACTION(1,1:{len(parts)}) = " + ", ".join(f"{share:.6f}" for share, _ in parts.values()),
    ]
    return "\n\n".join(["\n".join(f"! {line}" for line in remarks), *blocks]) + "\n"


def _reaction(component: Component, properties: dict[str, float], fuel: str) -> list[str]:
    # FDS has dρ/dt = −A·ρ^n·exp(−E/RT) in the component's own density ρ = ρ₀(1 − α).
    ln_A = component.ln_A - (component.order - 1) * np.log(properties["density"] * component.fraction)
    if ln_A > 700:
        raise InputError(f"A is exp({ln_A:.0f}) per second, which is too large a number for FDS.")
    return [
        "N_REACTIONS = 1",
        f"A(1) = {np.exp(ln_A):.8E}",
        f"E(1) = {component.E:.8E}",
        f"N_S(1) = {component.order:.8f}",
        f"SPEC_ID(1,1) = '{fuel}'",
        "NU_SPEC(1,1) = 1.0",
        f"HEAT_OF_REACTION(1) = {properties['heat_of_reaction']:.8g}",
    ]


def _identifier(text: str) -> str:
    """As typed, but for the quotes, slashes and ampersands that would end a name or start a namelist."""
    return re.sub(r"""[^ -~]|['"/&\\!]""", "_", text.strip()) or "SAMPLE"
