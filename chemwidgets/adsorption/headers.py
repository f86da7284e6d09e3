"""What each column of an adsorption table holds, going by its name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from chemwidgets.adsorption.units import PASCALS
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.tables import split_unit, units_of

Kind = Literal["pressure", "temperature", "fraction", "error", "uptake"]

_LONGEST_NAME = 40
_GAP = r"[\s_.\-]"
_WORDS: dict[Kind, str] = {
    "fraction": rf"(?:mole?|molar)?{_GAP}?frac(?:tion)?|composition|x|y",
    "error": r"err(?:or)?s?|sd|std(?:err|ev)?|sigma|uncertainty",
    "uptake": r"uptakes?|loadings?|adsorbed|q",
}
_CONDITIONS: dict[Kind, re.Pattern[str]] = {
    "pressure": re.compile(rf"(?i)(?:(?:total|external){_GAP}?)?p(?:ress(?:ure)?)?(?:{_GAP}+({'|'.join(PASCALS)}))?"),
    "temperature": re.compile(rf"(?i)(?:external{_GAP}?)?t(?:emp(?:erature)?)?(?:{_GAP}+(K|°?C))?"),
}


@dataclass(frozen=True)
class Header:
    column: str
    kind: Kind | None
    gas: str  # empty if the name gives none
    unit: str


def _without(kind: Kind, name: str) -> str | None:
    """A name less the word for `kind` at either end, or None if it has no such word."""
    words = _WORDS[kind]
    match = re.fullmatch(rf"(?is)(?:{words})|(.+?){_GAP}+(?:{words})|(?:{words}){_GAP}+(.+)", name)
    return (match[1] or match[2] or "") if match else None


def _read(column: str, unit: str) -> Header:
    name = split_unit(column)[0].strip()[: 3 * _LONGEST_NAME]
    for kind, pattern in _CONDITIONS.items():
        if match := pattern.fullmatch(name):
            return Header(column, kind, "", unit or match[1] or "")
    if (gas := _without("error", name)) is not None:
        bare = _without("uptake", gas)
        return Header(column, "error", gas if bare is None else bare, unit)
    for kind in ("uptake", "fraction"):
        if (gas := _without(kind, name)) is not None:
            return Header(column, kind, gas, unit)
    return Header(column, None, name, unit)


def check_species(species: Sequence[str] | str) -> tuple[str, ...]:
    names = (species.strip(),) if isinstance(species, str) else tuple(str(name).strip() for name in species)
    if len(names) not in (1, 2):
        raise InputError(f"A campaign has one or two species, not {len(names)}: {listing(names) or 'none'}.")
    for name in names:
        if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
            raise InputError(f"A gas's name needs 1 to {_LONGEST_NAME} characters on one line, unlike {name[:60]!r}.")
        if name.lower() in _CONDITIONS or name.lower() == "composition" or _read(f"{name}_uptake", "").gas != name:
            raise InputError(f"{name!r} would be mistaken for another column. Give the gas another name.")
    if len({name.casefold() for name in names}) < len(names):
        raise InputError(f"Both gases are named {names[0]!r}. Name them apart.")
    return names


class Headers:
    """A table's columns by their meaning."""

    def __init__(self, table: pd.DataFrame) -> None:
        units = units_of(table)
        self.all = [_read(column, units.get(column, "")) for column in table.columns.tolist()]

    def of_kind(self, kind: Kind) -> list[Header]:
        return [header for header in self.all if header.kind == kind]

    def find(self, kind: Kind, gas: str = "") -> Header | None:
        """The one such column. A column that is just a gas's name holds its uptake."""
        kinds = (kind, None) if kind == "uptake" and gas else (kind,)
        found = [header for header in self.all if header.kind in kinds and header.gas.casefold() == gas.casefold()]
        if len(found) > 1:
            names = listing(repr(header.column) for header in found)
            raise InputError(
                f"The columns {names} all seem to hold the {gas} {kind}".replace("  ", " ") + ". Keep one."
            )
        return found[0] if found else None

    def species(self) -> tuple[str, ...]:
        """The gases that have uptakes, or failing that those that have mole fractions or error bars."""
        named = {header.gas.casefold(): header.gas for header in self.of_kind("fraction") + self.of_kind("error")}
        named.pop("", None)
        measured = [
            header.gas or next(iter(named.values()), "gas")
            for header in self.all
            if header.kind == "uptake" or (header.kind is None and header.gas.casefold() in named)
        ]
        if not (measured or named):
            columns = listing(repr(header.column) for header in self.all)
            raise InputError(f"No gas is named by the columns {columns}. Name them like CO2_mole_frac and CO2_uptake.")
        return check_species(list(dict.fromkeys(measured or named.values())))
