"""Parameters out: as CSV and as JSON."""

import json
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common import tables
from chemwidgets.common.errors import InputError
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.lab_units import celsius, in_lab_units
from chemwidgets.tga.physics.materials import Material
from chemwidgets.tga.physics.mechanisms import MECHANISMS

_PLAIN_MODEL = "parallel reactions, d(alpha)/dt = A exp(-E/RT) (1 - alpha)^order"


def to_csv(source: Fit | Material) -> str:
    """The parameters as comma-separated text.

    Parameters
    ----------
    source : Fit or Material
        A fit also gives its 95% limits.

    Returns
    -------
    str
        A row a component, with E in J/mol, A in 1/s and temperatures in K.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> len(tga.to_csv(tga.EXAMPLE_MATERIAL).splitlines())
    4
    """
    return tables.to_csv(parameters_of(source)).decode("utf-8-sig")


def to_json(source: Fit | Material, *, lab_units: bool = False) -> str:
    """The components and the residue as JSON and, for a fit, its basis, errors and notes.

    Parameters
    ----------
    source : Fit or Material
        What to write.
    lab_units : bool
        Whether to write kJ/mol, °C and %, as the app does, in place of J/mol, K and fractions.

    Returns
    -------
    str
        It states its units either way.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> '"scheme": "parallel"' in tga.to_json(tga.EXAMPLE_MATERIAL)
    True
    """
    units = {"E": "J/mol", "A": "1/s", "temperature": "K", "peak_rate": "1/s", "heating_rate": "K/min"}
    units["thermal_lag"] = "s"
    if lab_units:
        units |= {"E": "kJ/mol", "temperature": "°C"} | dict.fromkeys(("fraction", "residue", "dry_mass", "rmse"), "%")
    whole, material = 100 if lab_units else 1, material_of(source)

    def records(table: pd.DataFrame) -> Any:
        flat = (in_lab_units(table) if lab_units else table).reset_index()
        return flat.astype(object).where(flat.notna(), None).to_dict("records")

    content: dict[str, Any] = {
        "model": _PLAIN_MODEL if material.is_plain else f"{material.scheme} reactions, dα/dt = A exp(-E/RT) f(α)",
        "scheme": material.scheme,
        "f": {each.mechanism: MECHANISMS[each.mechanism] for each in material.components},
        "units": units,
        "components": records(parameters_of(source)),
        "residue": whole * material.residue,
    }
    if isinstance(source, Fit):
        held_out = whole * source.held_out_rmse if source.folds else None
        window = [celsius(end) if lab_units else end for end in source.window]
        content |= {"window": window, "rmse": whole * source.rmse, "held_out_rmse": held_out}
        content |= {"thermal_lag": source.thermal_lag, "runs": records(source.errors), "notes": source.notes}
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def material_of(source: Fit | Material) -> Material:
    if not isinstance(source, Fit | Material):
        raise InputError("Give the result of tga.fit, or a Material.")
    return source.material if isinstance(source, Fit) else source


def parameters_of(source: Fit | Material) -> pd.DataFrame:
    """A row a component, with A beside ln A."""
    table = source.components if isinstance(source, Fit) else material_of(source).table
    table.insert(2, "A", np.exp(table["ln_A"].where(table["ln_A"] < 700)))
    return tables.annotate(table, units={"A": "1/s"})
