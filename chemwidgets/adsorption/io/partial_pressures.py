"""Which columns give a feed as partial pressures, in place of a total pressure and mole fractions."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import pandas as pd

from chemwidgets.adsorption.io.gases import formula
from chemwidgets.adsorption.io.headers import FRACTION, PARTIAL, PRESSURE, UPTAKE, Heading, bare_name, read_heading
from chemwidgets.common.reading import NOT_USED, Reading
from chemwidgets.common.tables import split_unit
from chemwidgets.common.units import kind_of

_GAP = r"[\s_.]"
_WORDS = rf"(?i:(?:part(?:ial)?{_GAP}*)?p(?:ress(?:ure)?)?|partial|pp)"
_AROUND_A_GAS = re.compile(rf"{_WORDS}\s*\((.+)\)|{_WORDS}{_GAP}+(?:of\s+)?(.+)|(.+?){_GAP}+{_WORDS}|[pP]([A-Z].*)")


@lru_cache(maxsize=1024)
def read_partial(column: str) -> Heading:
    """The gas of a heading such as `p_CO2`, `pCO2_bar` or `CO2 partial pressure`. A bare name has no role."""
    name = split_unit(column)[0].strip()[:120]
    if kind_of(split_unit(name)[1]) == PRESSURE:  # a unit that was overruled; the N2 of 'P(N2)' reads as a unit too
        name = bare_name(column)
    head, _, tail = name.rpartition("_")
    name, unit = (head, tail) if head and kind_of(tail) == PRESSURE else (name, "")
    if formula(name) or not (match := _AROUND_A_GAS.fullmatch(name)):
        return Heading(None, name, unit)
    return Heading(PARTIAL, next(filter(None, match.groups())), unit)


def partial_columns(table: pd.DataFrame, units: Mapping[str, str], species: Sequence[str]) -> dict[str, str]:
    """The columns that are headed as the pressure of one gas, each with its unit or ''."""
    headings = {column: read_heading(column) for column in table.columns.tolist()}
    gases = [*species, *(each.gas for each in headings.values() if each.role in (UPTAKE, FRACTION) and each.gas)]
    found = {}
    for column in headings:
        heading = read_partial(column)
        unit = units.get(column) or heading.unit
        is_pressure = kind_of(unit, True) == PRESSURE if unit else heading.role == PARTIAL
        is_named = formula(heading.gas) or any(map(heading.means, gases))
        if is_pressure and is_named:
            found[column] = unit
    return found


def with_one_feed(reading: Reading, species: Sequence[str]) -> Reading:
    """Settle which columns give the feed, where there are partial pressures. The user's own roles stand."""
    partials, fractions, uptakes = map(reading.columns, (PARTIAL, FRACTION, UPTAKE))
    guessed = [column for column in partials if column not in reading.given]
    gases = {gas for gas in species or (read_heading(column).gas for column in uptakes) if gas}
    if reading.columns(PRESSURE):
        is_adsorbed = any(read_partial(column).means(gas) for column in partials for gas in gases)
        if fractions or ((gases or uptakes) and not is_adsorbed):
            return _unused(reading, guessed, "the other columns give the feed")
    elif len(partials) > 1:
        spare = [column for column in fractions if column not in reading.given]
        return _unused(reading, spare, "the partial pressures give the feed")
    elif guessed and not fractions and len(gases) < 2:
        return reading.assign(guessed[0], PRESSURE, "it is the pressure of the only gas")
    elif guessed and fractions and "partial" not in guessed[0].lower():
        (column,), gas = guessed, read_partial(guessed[0]).gas
        raise reading.ask(
            f"Is {column!r} the pressure of the whole gas, or the partial pressure of {gas}?",
            {"It is the total pressure": {column: PRESSURE}, "It is the partial pressure": {column: PARTIAL}},
        )
    return reading


def _unused(reading: Reading, columns: Sequence[str], why: str) -> Reading:
    for column in columns:
        reading = reading.assign(column, NOT_USED, why)
    return reading
