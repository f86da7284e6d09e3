"""Knowing a gas by its name or its formula."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import permutations

from chemwidgets.common.errors import InputError, NeedsChoice, listing

# A formula, then the names of one gas. Isomers share a formula.
_GASES = """\
H2 hydrogen; He helium; Ne neon; Ar argon; Kr krypton; Xe xenon; N2 nitrogen; O2 oxygen; CO carbonmonoxide;
CO2 carbondioxide; H2O water watervapour watervapor tip3p tip4p tip5p spce; H2S hydrogensulfide hydrogensulphide;
SO2 sulfurdioxide sulphurdioxide; SF6 sulfurhexafluoride sulphurhexafluoride; NH3 ammonia; N2O nitrousoxide;
NO nitricoxide; NO2 nitrogendioxide; CF4 tetrafluoromethane; CH4 methane; C2H2 acetylene ethyne; C2H4 ethylene ethene;
C2H6 ethane; C3H4 propyne; C3H6 propylene propene; C3H8 propane; C4H8 1butene; C4H8 isobutene isobutylene;
C4H10 butane nbutane; C4H10 isobutane ibutane 2methylpropane; C5H12 pentane npentane; C5H12 isopentane 2methylbutane;
C6H14 hexane nhexane; C6H14 2methylpentane; C6H14 3methylpentane; C7H16 heptane nheptane; C8H18 octane noctane;
C6H6 benzene; C6H12 cyclohexane; C7H8 toluene; C8H10 oxylene; C8H10 mxylene; C8H10 pxylene; C8H10 ethylbenzene;
CH4O methanol ch3oh meoh; C2H6O ethanol c2h5oh etoh"""
_ENTRIES = [entry.split() for entry in _GASES.split(";")]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def _entries(name: str) -> set[int]:
    return {place for place, entry in enumerate(_ENTRIES) if _plain(name) in map(str.casefold, entry)}


def formula(name: str) -> str | None:
    """That of a common gas, however its name is written."""
    return next((_ENTRIES[place][0] for place in _entries(name)), None)


def is_same_gas(one: str, other: str) -> bool:
    return _plain(one) == _plain(other) != "" or bool(_entries(one) & _entries(other))


def own_name(gas: str, species: Sequence[str]) -> str:
    """What a gas is called among some species; or its name as it is, if it is none of them."""
    return gas if gas in species else next((each for each in species if is_same_gas(each, gas)), gas)


def without_tag(name: str) -> str:
    """A name less the force field that follows it, as in CO2_epm2."""
    return name if formula(name) else re.sub(r"[_-][^_-]+$", "", name)


def are_different_gases(one: str, other: str) -> bool:
    """Whether both are known, and differ. An unknown name could be anything."""
    one, other = without_tag(one), without_tag(other)
    return bool(formula(one) and formula(other)) and not is_same_gas(one, other)


def match_gases(found: Sequence[str], species: Sequence[str], said: Mapping[str, str], where: str) -> list[int]:
    """For each gas that a file has, its place among the species. `said` has the file's name for some species."""
    ways = [
        way
        for way in permutations(range(len(species)), len(found))
        if all(
            said[species[place]] == name if species[place] in said else not are_different_gases(name, species[place])
            for name, place in zip(found, way, strict=True)
        )
    ]
    if not ways:
        raise InputError(f"{where} is for {listing(found)}, and the campaign is for {listing(species)}.")

    def likeness(way: Sequence[int]) -> tuple[int, int]:
        pairs = [(name, species[place]) for name, place in zip(found, way, strict=True)]
        alike = sum(gas in said or is_same_gas(without_tag(name), without_tag(gas)) for name, gas in pairs)
        return alike, sum(_plain(name) == _plain(gas) for name, gas in pairs)

    best = max(map(likeness, ways))
    ways = [way for way in ways if likeness(way) == best]
    if len(ways) == 1 and best[0] == len(found):
        return list(ways[0])
    answers = [{species[place]: name for name, place in zip(found, way, strict=True)} for way in ways]
    raise NeedsChoice(
        f"{where} is for {listing(found)}, and the campaign is for {listing(species)}. Which is which?",
        "components",
        {listing(f"{gas} is {name}" for gas, name in answer.items()): {**said, **answer} for answer in answers},
    )
