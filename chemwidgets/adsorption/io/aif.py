"""The Adsorption Information Format, which has the syntax of a CIF."""

import re
from typing import Literal

import pandas as pd

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File, decode
from chemwidgets.common.tables import annotate, label
from chemwidgets.common.tables.origin import with_origin

Branch = Literal["adsorption", "desorption"]


def is_aif(file: File) -> bool:
    """Whether a file is meant as an AIF, whatever it is called."""
    return file.name.lower().endswith(".aif") or bool(
        re.search(rb"(?m)^\s*_(ad|de)sorp_pressure\b", file.content[:40_000].replace(b"\0", b""))
    )


def read_aif(file: File, branch: Branch = "adsorption") -> pd.DataFrame:
    """One branch, as a table with the file's units in its headings."""
    from gemmi import cif

    try:
        block = cif.read_string(decode(file)).sole_block()
    except (ValueError, RuntimeError, IndexError) as error:
        raise InputError(f"{file.name} is not a well-formed AIF file with one isotherm ({error}).") from error

    def text(tag: str) -> str:
        return cif.as_string(block.find_value(tag) or "?").strip()

    rows = block.find(f"_{branch.removesuffix('tion')}_", ["pressure", "amount"])
    if not len(rows):
        raise InputError(f"{file.name} has no {branch} branch.")
    if "relative" in text("_units_pressure").lower():
        raise InputError(f"{file.name} has relative pressures. Export it with absolute ones.")
    pressure, amount = ([cif.as_number(cif.as_string(cell)) for cell in rows.column(place)] for place in range(2))
    columns = {("Pressure", text("_units_pressure")): pressure}
    if text("_exptl_temperature"):
        columns["Temperature", text("_units_temperature")] = [cif.as_number(text("_exptl_temperature"))] * len(rows)
    gas = text("_exptl_adsorptive_name") or text("_exptl_adsorptive") or "gas"
    columns[f"{gas}_uptake", text("_units_loading")] = amount
    table = pd.DataFrame({label(*heading): values for heading, values in columns.items()})
    has_both = branch == "adsorption" and len(block.find_values("_desorp_pressure"))
    notes = ["Only the adsorption branch is used."] if has_both else []
    table = annotate(table, units={label(name, unit): unit for name, unit in columns if unit}, notes=notes)
    return with_origin(table, file.name, None, {})
