"""Parameters out: as CSV, as JSON, and as input for the Fire Dynamics Simulator."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common import tables
from chemwidgets.common.errors import InputError, listing
from chemwidgets.tga import checks
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.lab_units import celsius, in_lab_units
from chemwidgets.tga.physics.materials import Component, Material

FDS_PROPERTIES = {
    "density": ("Density", "kg/m³", 0.1, 3e4),
    "conductivity": ("Conductivity", "W/(m·K)", 1e-4, 3e3),
    "specific_heat": ("Specific heat", "kJ/(kg·K)", 0.01, 30.0),
    "emissivity": ("Emissivity", "", 0.0, 1.0),
    "heat_of_reaction": ("Heat of reaction", "kJ/kg", -1e5, 1e5),
}
"""What FDS needs and TGA does not measure: words, unit, and the least and most that make sense."""

_SMALLEST_FRACTION = 5e-7  # anything less is written as 0
_LONGEST_ID = 40


def to_csv(source: Fit | Material) -> str:
    """A row a component."""
    return tables.to_csv(parameters_of(source)).decode("utf-8-sig")


def to_json(source: Fit | Material, *, lab_units: bool = False) -> str:
    """The components and the residue and, for a fit, its basis, errors and notes.

    With `lab_units` it is in kJ/mol, °C and %, as the app is. It states its units either way.
    """
    units = {"E": "J/mol", "A": "1/s", "temperature": "K", "peak_rate": "1/s", "heating_rate": "K/min"}
    if lab_units:
        units |= {"E": "kJ/mol", "temperature": "°C"} | dict.fromkeys(("fraction", "residue", "dry_mass", "rmse"), "%")
    whole = 100 if lab_units else 1

    def records(table: pd.DataFrame) -> Any:
        flat = (in_lab_units(table) if lab_units else table).reset_index()
        return flat.astype(object).where(flat.notna(), None).to_dict("records")

    content: dict[str, Any] = {
        "model": "parallel reactions, d(alpha)/dt = A exp(-E/RT) (1 - alpha)^order",
        "units": units,
        "components": records(parameters_of(source)),
        "residue": whole * _material(source).residue,
    }
    if isinstance(source, Fit):
        held_out = whole * source.held_out_rmse if source.folds else None
        window = [celsius(end) if lab_units else end for end in source.window]
        content |= {"window": window, "rmse": whole * source.rmse, "held_out_rmse": held_out}
        content |= {"runs": records(source.errors), "notes": source.notes}
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def to_fds(source: Fit | Material, *, name: str = "SAMPLE", fuel: str | None = None, **properties: float | None) -> str:
    """A `&MATL` for each component and for the residue, for FDS 6.7.8 or later.

    It needs `density` (kg/m³), `conductivity` (W/(m·K)), `specific_heat` (kJ/(kg·K)), `emissivity`,
    `heat_of_reaction` (kJ/kg of gas, positive if absorbed), and the `fuel`: the ID of the gas species released.
    """
    if unknown := properties.keys() - FDS_PROPERTIES.keys():
        raise InputError(f"There is no property {listing(sorted(unknown))}. Choose from {listing(FDS_PROPERTIES)}.")
    missing = [key for key in FDS_PROPERTIES if properties.get(key) is None] + ([] if fuel else ["fuel"])
    if missing:
        words = listing(key.replace("_", " ") for key in missing)
        raise InputError(f"FDS also needs the {words}, which TGA does not measure. Give your material's values.")
    known = {
        key: checks.number(properties[key], words, low, high, unit)
        for key, (words, unit, low, high) in FDS_PROPERTIES.items()
    }
    material, name = _material(source), _identifier(name)
    shared = [f"{key.upper()} = {known[key]:.8g}" for key in ("density", "conductivity", "specific_heat", "emissivity")]
    if any(each.order != 1 for each in material.components):  # then the rate holds only at the initial volume
        shared.append("ALLOW_SHRINKING = .FALSE.")
    parts = {
        f"{name}_{number}": (each.fraction, _reaction(each, known, _identifier(str(fuel))))
        for number, each in enumerate(material.components, start=1)
        if each.fraction > _SMALLEST_FRACTION
    }
    if material.residue > _SMALLEST_FRACTION:
        parts[f"{name}_RESIDUE"] = (material.residue, [])
    blocks = [",\n      ".join([f"&MATL ID = '{part}'", *shared, *lines]) + " /" for part, (_, lines) in parts.items()]
    usage = [
        "! Every part has the properties of the whole material. Put them in one layer of your SURF line, with",
        f"!   MATL_ID(1,1:{len(parts)}) = " + ", ".join(f"'{part}'" for part in parts),
        f"!   MATL_MASS_FRACTION(1,1:{len(parts)}) = " + ", ".join(f"{share:.6f}" for share, _ in parts.values()),
        "! Where N_S is not 1, A is scaled to this density and these fractions, for FDS 6.7.8 or later.",
    ]
    return "\n\n".join(["\n".join(usage), *blocks]) + "\n"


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
    """Without the quotes, slashes and ampersands that would end a name or start a namelist."""
    return re.sub(r"[^A-Za-z0-9 _.+-]", "_", text.strip())[:_LONGEST_ID] or "SAMPLE"


def _material(source: Fit | Material) -> Material:
    if not isinstance(source, Fit | Material):
        raise InputError("Give the result of tga.fit, or a Material.")
    return source.material if isinstance(source, Fit) else source


def parameters_of(source: Fit | Material) -> pd.DataFrame:
    """A row a component, with A beside ln A."""
    table = source.components if isinstance(source, Fit) else _material(source).table
    table.insert(2, "A", np.exp(table["ln_A"].where(table["ln_A"] < 700)))
    return tables.annotate(table, units={"A": "1/s"})
