"""The units that laboratories write, however they spell them."""

import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from chemwidgets.common.errors import InputError

Values = TypeVar("Values", bound=Any)

ZERO_CELSIUS = 273.15  # K
GAS_CONSTANT = 8.314462618  # J/(mol K)
_MOLAR_VOLUME_AT_STP = 22.414e-3  # m³/mol
_LONGEST_UNIT = 30


@dataclass(frozen=True)
class Unit:
    """A value times `scale`, plus `offset`, is in SI. Dimensions never cancel: mg/g is no mole fraction."""

    above: tuple[str, ...]
    below: tuple[str, ...] = ()
    scale: float = 1.0
    offset: float = 0.0

    @property
    def kind(self) -> str:
        """Such as 'pressure', 'amount/mass', or 'ratio' for a bare percentage."""
        return "/".join(["·".join(sorted(self.above)) or "1", *sorted(self.below)])


_PREFIXES = {"G": 1e9, "M": 1e6, "k": 1e3, "h": 1e2, "d": 0.1, "c": 0.01, "m": 1e-3, "μ": 1e-6, "n": 1e-9, "p": 1e-12}
_PREFIXES["u"] = _PREFIXES["μ"]
# Each entry is: spellings, the prefixes that are in use with them, dimensions, and the size in SI.
_KNOWN = (
    ("s", "mμunp", "time", 1.0),
    ("sec secs second seconds", "m", "time", 1.0),
    ("min mins minute minutes", "", "time", 60.0),
    ("h hr hrs hour hours", "", "time", 3600.0),
    ("d day days", "", "time", 86400.0),
    ("wk week weeks", "", "time", 604800.0),
    ("month months", "", "time", 2629800.0),
    ("yr yrs year years", "", "time", 31557600.0),
    ("K degK kelvin", "", "temperature", 1.0),
    ("g", "kmμunp", "mass", 1e-3),
    ("gram grams", "", "mass", 1e-3),
    ("milligram milligrams", "", "mass", 1e-6),
    ("mol mole moles", "kmμunp", "amount", 1.0),
    ("m", "kdcmμunp", "length", 1.0),
    ("Å", "", "length", 1e-10),
    ("L l", "dcmμun", "volume", 1e-3),
    ("cc", "", "volume", 1e-6),
    ("M", "mμunp", "amount/volume", 1e3),
    ("Pa", "GMkhm", "pressure", 1.0),
    ("bar bara", "km", "pressure", 1e5),
    ("atm", "", "pressure", 101325.0),
    ("Torr", "m", "pressure", 101325 / 760),
    ("mmHg", "", "pressure", 133.322387),
    ("psi psia", "", "pressure", 6894.757293),
    ("J", "GMkmμu", "energy", 1.0),
    ("cal", "k", "energy", 4.184),
    ("eV", "km", "energy", 1.602176634e-19),
    ("hartree", "", "energy", 4.3597447222e-18),
    ("Wh", "km", "energy", 3600.0),
    ("W", "Mkmμu", "power", 1.0),
    ("V", "kmμu", "voltage", 1.0),
    ("A", "kmμunp", "current", 1.0),
    ("Ah", "m", "charge", 3600.0),
    ("Ω ohm", "Mkm", "resistance", 1.0),
    ("S", "mμu", "conductance", 1.0),
    ("N", "km", "force", 1.0),
    ("P", "c", "viscosity", 0.1),
    ("Hz", "GMk", "/time", 1.0),
    ("rpm", "", "turns/time", 1 / 60),
    ("Da", "k", "mass/amount", 1e-3),
    ("sccm", "", "amount/time", 1e-6 / _MOLAR_VOLUME_AT_STP / 60),
    ("° deg degree degrees", "", "angle", math.pi / 180),
    ("eq Eq equiv equivalents", "", "equivalents", 1.0),
    ("unit units", "", "arbitrary", 1.0),
    *((sign, "", sign, 1.0) for sign in "$€£¥"),
    ("fraction", "", "ratio", 1.0),
    ("% percent pct", "", "ratio", 1e-2),
    ("‰", "", "ratio", 1e-3),
    ("ppm", "", "ratio", 1e-6),
    ("ppb", "", "ratio", 1e-9),
    ("wt%", "", "mass/mass", 1e-2),
    ("mol%", "", "amount/amount", 1e-2),
    ("vol%", "", "volume/volume", 1e-2),
    ("wv%", "", "mass/volume", 10.0),
)


def _symbols() -> dict[str, Unit]:
    symbols = dict.fromkeys(["C", "oC", "degC", "Cel", "celsius"], Unit(("temperature",), (), 1.0, ZERO_CELSIUS))
    symbols |= dict.fromkeys(["degF", "fahrenheit"], Unit(("temperature",), (), 5 / 9, ZERO_CELSIUS - 160 / 9))
    for spellings, prefixes, dimensions, size in _KNOWN:
        above, _, below = (tuple(part.split()) for part in dimensions.partition("/"))
        for spelling in spellings.split():
            symbols |= {
                prefix + spelling: Unit(above, below, size * _PREFIXES.get(prefix, 1)) for prefix in ("", *prefixes)
            }
    return symbols


_SYMBOLS = _symbols()
_IN_ANY_CASE: dict[str, list[str]] = defaultdict(list, f=["degF"])
for _symbol in _SYMBOLS:
    _IN_ANY_CASE[_symbol.casefold()].append(_symbol)

_SHARES = {"wt%": r"wt\.?|weight|mass|w/w|m/m", "mol%": r"mol\.?|mole|at\.?", "vol%": r"vol\.?|v/v", "wv%": "w/v"}
_PHRASES = [
    (re.compile(pattern, re.IGNORECASE), symbol)
    for pattern, symbol in (
        (r"[(){}\[\]_]", " "),
        *((rf"\b(?:{words})[ -]*%|% *(?:by )?(?:{words})(?!\w)", symbol) for symbol, words in _SHARES.items()),
        (r"(?:[°˚]|\bdeg(?:rees?)?\.?) ?(c|celsius)\b", "degC"),
        (r"(?:[°˚]|\bdeg(?:rees?)?\.?) ?f\b", "degF"),
        (r"(?:[°˚]|\bdeg(?:rees?)?\.?) ?k\b", "K"),
        (r"\bmm hg\b", "mmHg"),
        (r"\ba\.u\b", "units"),
        (r"\bw/w\b", "g/g"),
        (r"\bv/v\b", "L/L"),
        (r" per ", "/"),
        (r"[−–]", "-"),
        (r" *\^ *| +(?=-\d)", ""),
    )
]
_AT_STP = re.compile(r"(?i),? *(?:@|\bat)? *STP")
_FACTOR = re.compile(r"(?P<symbol>[^\d+-]+)(?P<power>[+-]?[1-4])?")
_ROUND_AMOUNT = re.compile(r" *(10+)(?= ?[^\W\d])")  # as in g/100 mL


def _symbol_unit(symbol: str, any_case: bool) -> Unit | None:
    if symbol in _SYMBOLS or not (any_case or len(symbol) > 2):  # Mg and Cl are elements
        return _SYMBOLS.get(symbol)
    alike = _IN_ANY_CASE.get(symbol.casefold(), [])
    if len({_SYMBOLS[each] for each in alike}) > 1:  # Mpa has a capital prefix, but mpa could be either
        alike = [each for each in alike if each[0] == symbol[0] and not (symbol.islower() or symbol.isupper())]
    return _SYMBOLS[alike[0]] if alike else None


@lru_cache(maxsize=1024)
def parse_unit(text: str, any_case: bool = False) -> Unit | None:
    """The unit that text spells, or None. With `any_case`, short symbols such as 'k' and 'MG' are read too.

    >>> parse_unit("cm^3(STP) g^-1").kind, parse_unit("mPa").scale, parse_unit("furlong")
    ('amount/mass', 0.001, None)
    """
    if not 0 < len(text) < _LONGEST_UNIT:
        return None
    text, at_stp = _AT_STP.subn(" ", unicodedata.normalize("NFKC", text.replace("º", "°").replace("˚", "°")))
    for phrase, symbol in _PHRASES:
        text = phrase.sub(symbol, text)
    factors, scale = list[tuple[Unit, int]](), 1.0
    for position, part in enumerate(text.strip().split("/")):
        if position and (amount := _ROUND_AMOUNT.match(part)):
            part, scale = part[amount.end() :], scale / int(amount[1])
        tokens = re.findall(r"[^ ·⋅*.]+", part)
        if not tokens:
            return None
        for token in [] if tokens == ["1"] and not position else tokens:
            match = _FACTOR.fullmatch(token)
            if not match or not (unit := _symbol_unit(match["symbol"], any_case)):
                return None
            power = int(match["power"] or 1) * (-1 if position else 1)
            if unit.above == ("length",) and abs(power) == 3:
                unit, power = Unit(("volume",), (), unit.scale**3), power // 3
            if at_stp and unit.kind == "volume" and power > 0:
                unit = Unit(("amount",), (), unit.scale / _MOLAR_VOLUME_AT_STP)
            factors.append((unit, power))
    return _product(factors, scale) if factors else None


def _product(factors: list[tuple[Unit, int]], scale: float) -> Unit:
    if len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0]  # only alone does °C have an offset
    above, below = list[str](), list[str]()
    for unit, power in factors:
        above += (unit.above if power > 0 else unit.below) * abs(power)
        below += (unit.below if power > 0 else unit.above) * abs(power)
        scale *= unit.scale**power
    return Unit(tuple(above), tuple(below), scale)


def is_unit(text: str) -> bool:
    """Whether text spells a unit that laboratories use, such as 'mg/mL' or 'wt %'."""
    return parse_unit(text) is not None


def kind_of(text: str, any_case: bool = False) -> str | None:
    """What a unit measures, or None if it is unknown."""
    return unit.kind if (unit := parse_unit(text, any_case)) else None


def same_unit(first: str, second: str) -> bool:
    """Whether two spellings are one unit, as 'mmol g-1' and 'mol/kg' are. Unknown ones must be spelt alike."""
    ours, theirs = parse_unit(first), parse_unit(second)
    if ours is None or theirs is None:
        return first.split() == second.split()
    return (ours.kind, ours.offset) == (theirs.kind, theirs.offset) and math.isclose(ours.scale, theirs.scale)


def convert(values: Values, unit: str, wanted: str) -> Values:
    """A number or an array in another unit of the same kind.

    >>> convert(2, "h", "min"), round(convert(600, "K", "°C"), 2)
    (120.0, 326.85)
    """
    if same_unit(unit, wanted):
        return values
    source, goal = parse_unit(unit, True), parse_unit(wanted, True)
    if source is None or goal is None or not _measure_alike(source, goal):
        raise InputError(f"{unit} cannot be converted to {wanted}.")
    converted: Values = values * (source.scale / goal.scale) + (source.offset - goal.offset) / goal.scale
    return converted


def _measure_alike(first: Unit, second: Unit) -> bool:
    """A bare % may stand for wt% or mol%, though those two differ."""
    shares = [unit for unit in (first, second) if unit.above == unit.below and unit.scale == 0.01]
    return first.kind == second.kind or (len(shares) == 1 and _SYMBOLS["%"] in (first, second))
