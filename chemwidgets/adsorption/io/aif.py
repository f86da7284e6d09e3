"""The Adsorption Information Format, which has the syntax of a CIF."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File, decode
from chemwidgets.common.tables import annotate, label
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.common.units import kind_of

Branch = Literal["adsorption", "desorption"]

FROM_RELATIVE = "Relative pressures were multiplied by the file's saturation pressure."
_RELATIVE = re.compile(r"(?i)relative|p\s*/\s*p_?[0o°₀]")
_AMOUNTS = ("amount_absolute", "amount", "loading", "amount_excess")  # the first that a file has is used


def is_aif(file: File) -> bool:
    """Whether a file is meant as an AIF, whatever it is called."""
    return file.name.lower().endswith(".aif") or bool(
        re.search(rb"(?im)^\s*_(ad|de)sorp_pressure\b", file.content[:40_000].replace(b"\0", b""))
    )


class _Block:
    """The one block of a file."""

    def __init__(self, file: File) -> None:
        from gemmi import cif

        self.name, self._cif = file.name, cif
        try:
            document = cif.read_string(decode(file))
        except (ValueError, RuntimeError) as error:
            raise InputError(f"{file.name} is not a well-formed AIF file ({error}).") from error
        if len(document) != 1:
            raise InputError(f"{file.name} must hold one isotherm, and holds {len(document) or 'none'}.")
        self._block = document[0]

    def cells(self, tag: str) -> list[str]:
        """A value or a column, with '' for what is unknown."""
        return [self._cif.as_string(cell).strip() for cell in self._block.find_values(tag)]

    def text(self, tag: str) -> str:
        return next(iter(self.cells(tag)), "")

    def numbers(self, tag: str) -> Floats:
        cells = self.cells(tag)
        values = np.array(list(map(self._cif.as_number, cells)), dtype=float)
        for cell, value in zip(cells, values, strict=True):
            if np.isnan(value) and cell.lower() not in ("", "nan"):
                raise InputError(f"{self.name} has {cell[:40]!r} under {tag}, where a number such as 1.25 is needed.")
        return values


def read_aif(file: File, branch: Branch = "adsorption") -> pd.DataFrame:
    """One branch, as a table with the file's units in its headings."""
    block, prefix = _Block(file), f"_{branch.removesuffix('tion')}_"
    amount = next((prefix + name for name in _AMOUNTS if block.cells(prefix + name)), "")
    pressure, pressure_unit, notes = block.numbers(f"{prefix}pressure"), block.text("_units_pressure"), []
    if not amount or len(pressure) != len(block.cells(amount)):
        raise InputError(f"{file.name} has no {branch} branch, with {prefix}pressure and {prefix}amount.")
    if _RELATIVE.search(pressure_unit):
        share = pressure / (100 if "%" in pressure_unit else 1)
        saturation, pressure_unit = _saturation(block, f"{prefix}p0", len(pressure))
        pressure = share * saturation
        notes.append(FROM_RELATIVE)
    if kind_of(unit := block.text("_units_loading"), True) in ("amount", "volume", "mass"):
        raise InputError(f"{file.name} has uptakes in {unit}, not per mass of sample. Correct its _units_loading.")
    columns = {("Pressure", pressure_unit): pressure}
    if block.text("_exptl_temperature"):
        temperature = block.numbers("_exptl_temperature")[0]
        columns["Temperature", block.text("_units_temperature")] = np.full(len(pressure), temperature)
    gas = block.text("_exptl_adsorptive_name") or block.text("_exptl_adsorptive") or "gas"
    columns[f"{gas}_uptake", unit] = block.numbers(amount)
    if branch == "adsorption" and block.cells("_desorp_pressure"):
        notes.append("Only the adsorption branch is used.")
    if amount.endswith("excess") or (amount.endswith("amount") and block.text("_exptl_isotherm_type") == "excess"):
        notes.append("These are excess uptakes, which fall short of the absolute ones at high pressure.")
    table = pd.DataFrame({label(*heading): values for heading, values in columns.items()})
    table = annotate(table, units={label(name, unit): unit for name, unit in columns if unit}, notes=notes)
    return with_origin(table, file.name, None, {})


def _saturation(block: _Block, column: str, n_rows: int) -> tuple[Floats, str]:
    """Each row's saturation pressure, and its unit. The format has no place for that, so it is often ''."""
    if len(own := block.numbers(column)) == n_rows and (own > 0).all():
        return own, ""
    stated = re.fullmatch(r"(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*([^\W\d]*)", block.text("_exptl_p0"))
    if not (stated and float(stated[1])):
        raise InputError(
            f"{block.name} has relative pressures and no saturation pressure. Add a line such as _exptl_p0 '101.3 kPa'."
        )
    return np.full(n_rows, float(stated[1])), stated[2]
