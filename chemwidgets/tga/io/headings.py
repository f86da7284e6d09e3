"""What a column's heading means: which quantity it holds, in which unit, and how good a choice it is."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from chemwidgets.common.tables import split_unit
from chemwidgets.common.units import parse_unit

Quantity = Literal["time", "temperature", "mass"]
QUANTITIES: tuple[Quantity, ...] = ("time", "temperature", "mass")

UNITS: dict[Quantity, tuple[str, ...]] = {
    "time": ("s", "min", "h", "ms"),
    "temperature": ("°C", "K", "°F"),
    "mass": ("mg", "%", "fraction", "µg", "g", "kg"),
}
HEAT_RELEASE = "heat release"  # the role that stands in for mass in a microcalorimeter's file
HEAT_RATE_UNITS = {"W/g": 1.0, "kW/kg": 1.0, "mW/mg": 1.0, "W/kg": 1e-3, "kW/g": 1e3}
WHOLE = {"%": 100.0, "fraction": 1.0}

_SPELT = {parse_unit(unit): unit for units in UNITS.values() for unit in units}
_NAMES: dict[Quantity, re.Pattern[str]] = {
    "time": re.compile(r"time|t|zeit|temps|tiempo|tempo|elapsed|时间"),
    "temperature": re.compile(r"temp|temp[eé]rat\w*|t|t[srp]|tsample|tref|温度"),
    "mass": re.compile(r"mass[ea]?|masa|weight|wt|tga?|gewicht|poids|peso|质量|重量"),
}
_MASS_SYMBOL = re.compile(r"(?:sample |delta )?[mw]\b")  # later in a heading, these are metres and watts
_OTHER_SIGNAL = re.compile(
    r"deriv\w*|d+tga?|d[mwt]|rate|per|flow|heat|hf|diff\w*|baseline|diagnostic|crucible|pan|s?dta|dsc|date|std|sd"
    r"|uncertainty|error"
)
_HEAT_RELEASE = re.compile(r"\b(?:s?hrr|heat release rate|specific heat release)\b")
_HEAT_FLOW = re.compile(r"\b(?:dsc|heat ?flow|hf)\b")
_PREFERRED = re.compile(r"sample|ts|tsample|subtr|subtracted|corr\w*")
_LAST_RESORT = re.compile(r"delta|program\w*|furnace|oven|ref\w*|tr|tp|tref|set\w*|step|segment|loss|lost|change")
# Exports spell the degree sign in many code pages, and some have lost it.
_DEGREE = re.compile(r"(?:[^\x00-\x7f]|[>?]){1,3} ?(?=[CF]\b)")
_DIMENSIONLESS = re.compile(r"[(\[] ?(?:-|1|([mk]?g)/\1) ?[)\]]|\bm ?/ ?m_?0\b")
_LONGEST_HEADING = 200


class Signal(NamedTuple):
    """Of several columns of one quantity, the lowest `rank` is read. `is_loss` if it counts mass lost."""

    quantity: Quantity
    unit: str | None
    rank: int
    is_loss: bool = False


def quantity_of(unit: str) -> Quantity:
    return next(quantity for quantity, units in UNITS.items() if unit in units)


def find_unit(text: str) -> str | None:
    """The unit that text such as 'degC' or '[min]' spells."""
    words = [word for word in _words(text) if word not in ("deg", "degrees", "wt")]
    return _unit_in(words[0]) if len(words) == 1 else None


def _unit_in(word: str) -> str | None:
    return _SPELT.get(parse_unit(word, any_case=True))


def has_other_unit(heading: str) -> bool:
    """Whether a heading ends in the unit of some other signal, such as mW or W/g."""
    spelt = split_unit(heading)[1]
    unit = parse_unit(spelt) if len(spelt) > 1 and not find_unit(spelt) else None  # (A) is more often a label
    return unit is not None and unit.kind != "mass/mass"


def names_heat_release(heading: str) -> bool:
    return bool(_HEAT_RELEASE.search(" ".join(_words(heading))))


def names_heat_flow(heading: str) -> bool:
    """Whether it is the signal of a differential scanning calorimeter."""
    return bool(_HEAT_FLOW.search(" ".join(_words(heading)))) or split_unit(heading)[1] in ("mW", "mW/mg", "W/g")


def names_other_signal(heading: str) -> bool:
    return has_other_unit(heading) or any(map(_OTHER_SIGNAL.fullmatch, _words(heading)))


@lru_cache(maxsize=1024)
def read_heading(heading: str) -> Signal | None:
    """None for a column that holds anything but time, temperature or mass.

    >>> read_heading("##Temp./›C"), read_heading("DTG/(%/min)")
    (Signal(quantity='temperature', unit='°C', rank=2, is_loss=False), None)
    """
    words = _words(heading)
    last = find_unit(split_unit(heading)[1])
    units = {last} if last else set(filter(None, map(_unit_in, words)))
    if len(units) > 1:
        units.discard("fraction")
    if len(units) > 1 or names_other_signal(heading):
        return None
    unit = units.pop() if units else None
    names = [word for word in words if not (_unit_in(word) or word.isdecimal())]
    if _MASS_SYMBOL.match(" ".join(names)):
        names.append("mass")
    named = [quantity for quantity in QUANTITIES if any(map(_NAMES[quantity].fullmatch, names))]
    if unit:
        quantity = quantity_of(unit)
        # Mettler heads every curve "Value", and a column in degrees may be named only for its sensor.
        if quantity not in named and (named or (quantity != "temperature" and names not in ([], ["value"]))):
            return None
    elif names == ["t"]:
        quantity = "temperature" if "T" in heading else "time"
    elif len(named) == 1:
        quantity = named[0]
    else:
        return None
    rank = 2 - 2 * any(map(_PREFERRED.fullmatch, names)) + 4 * any(map(_LAST_RESORT.fullmatch, names))
    rank += 3 * (quantity not in named) + (unit in WHOLE) + 10 * (unit is None)
    return Signal(quantity, unit, rank, not {"loss", "lost"}.isdisjoint(names))


def _words(text: str) -> list[str]:
    text = _DIMENSIONLESS.sub(" mass fraction ", _DEGREE.sub(" ", text[:_LONGEST_HEADING].replace("℃", " C")))
    return re.findall(r"[^\W_]+|%", re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", text).lower())
