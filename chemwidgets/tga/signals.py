"""What a column's heading means: which quantity it holds, in which unit, and how good a choice it is."""

import re
from typing import Literal, NamedTuple

from chemwidgets.tga.kinetics import ZERO_CELSIUS

Quantity = Literal["time", "temperature", "mass"]
QUANTITIES: tuple[Quantity, ...] = ("time", "temperature", "mass")

SECONDS = {"s": 1.0, "min": 60.0, "h": 3600.0, "ms": 0.001}
KELVIN = {"°C": (1.0, ZERO_CELSIUS), "K": (1.0, 0.0), "°F": (5 / 9, ZERO_CELSIUS - 160 / 9)}  # scale and offset
MILLIGRAMS = {"mg": 1.0, "g": 1000.0, "µg": 0.001, "kg": 1e6}
WHOLE = {"%": 100.0, "fraction": 1.0}

_SPELLINGS = {
    "s": "s sec secs second seconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "ms": "ms",
    "°C": "c oc degc cel celsius",
    "K": "k degk kelvin",
    "°F": "f degf fahrenheit",
    "mg": "mg milligrams",
    "g": "g grams",
    "µg": "ug µg μg",
    "kg": "kg",
    "%": "% percent pct",
    "fraction": "fraction",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_NAMES: dict[Quantity, re.Pattern[str]] = {
    "time": re.compile(r"time|t|zeit|temps|tiempo|tempo|elapsed|时间"),
    "temperature": re.compile(r"temp|temp[eé]rat\w*|t|t[srp]|tsample|tref|温度"),
    "mass": re.compile(r"mass[ea]?|masa|weight|wt|m|w|tga?|gewicht|poids|peso|质量|重量"),
}
_OTHER_SIGNAL = re.compile(
    r"deriv\w*|d+tga?|d[mwt]|rate|flow|heat|hf|diff\w*|baseline|diagnostic|crucible|pan|s?dta|dsc|date|std|sd|uncertainty|error"
)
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
    return "time" if unit in SECONDS else "temperature" if unit in KELVIN else "mass"


def find_unit(text: str) -> str | None:
    """The unit that text such as 'degC' or '[min]' spells."""
    words = [word for word in _words(text) if word not in ("deg", "wt")]
    return _UNITS.get(words[0]) if len(words) == 1 else None


def read_heading(heading: str) -> Signal | None:
    """None for a column that holds anything but time, temperature or mass.

    >>> read_heading("##Temp./›C"), read_heading("DTG/(%/min)")
    (Signal(quantity='temperature', unit='°C', rank=2, is_loss=False), None)
    """
    words = _words(heading)
    units = {_UNITS[word] for word in words if word in _UNITS}
    if "%" in units:
        units.discard("fraction")
    names = [word for word in words if word not in _UNITS]
    if len(units) > 1 or any(map(_OTHER_SIGNAL.fullmatch, names)):
        return None
    unit = units.pop() if units else None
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
