"""What a table knows beyond its cells: `attrs["units"]` by column, and `attrs["notes"]` on its reading."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

_UNIT_WORD = (
    r"[kMGcdmµμunp]?(?:m|g|s|[Ll]|mol|M|Pa|bar|J|W|V|A|Hz|N|S|eV|cal|Da|P|Wh|Ah)"
    r"|K|h|hrs?|d|Å|Ω|(?i:min|mins|minutes?|sec|seconds?|hours?|days?|rpm|pp[mb]|psi|atm|torr|mmhg|sccm|eq|equiv"
    r"|wt|vol|mol|deg|degc|degrees?|celsius|kelvin|percent|units?|a\.u|w|v)|[°º] ?[CF]?|℃|C|%|‰"
)
_UNIT = re.compile(rf"(?:1/)?(?:(?>(?:{_UNIT_WORD})(?![^\W\d_²³¹]))\^?[-−⁻]?[\d¹²³]?[ ./·*()-]*)+")
_BRACKETED = re.compile(r"(?P<name>.*?)\s*(?:[(（](?P<round>[^()（）]+)[)）]|\[(?P<square>[^\[\]]+)\])")
_AFTER_MARK = re.compile(r"(?P<name>.+?)\s*[/,]\s*(?P<unit>.+)")
_LONGEST_NAME = 200


def is_unit(text: str) -> bool:
    """Whether text spells a unit that laboratories use, such as 'mg/mL' or 'wt %'."""
    return len(text) < 30 and _UNIT.fullmatch(text) is not None


def split_unit(name: str) -> tuple[str, str]:
    """Split 'Temp (°C)', 'Temp [°C]' or 'Temp/°C' into the quantity and its unit, which may be ''."""
    if len(name) > _LONGEST_NAME:
        return name, ""
    if match := _BRACKETED.fullmatch(name):
        return match["name"], (match["round"] or match["square"]).strip()
    if (match := _AFTER_MARK.fullmatch(name)) and is_unit(match["unit"]):
        return match["name"], match["unit"]
    return name, ""


def units_of(table: pd.DataFrame) -> dict[str, str]:
    """The unit of each column that has one, whether it was read from the file or stands in the name."""
    stated = table.attrs.get("units", {})
    return {name: unit for name in table.columns.tolist() if (unit := stated.get(name) or split_unit(str(name))[1])}


def notes_of(table: pd.DataFrame) -> tuple[str, ...]:
    """What the reader left out or assumed, in plain words."""
    return tuple(table.attrs.get("notes", ()))


def annotate(table: pd.DataFrame, *, units: Mapping[str, str] | None = None, notes: Iterable[str] = ()) -> pd.DataFrame:
    """A shallow copy of a table with these units and notes added."""
    annotated = table.copy(deep=False)
    annotated.attrs = {**table.attrs, "units": units_of(table) | dict(units or {}), "notes": (*notes_of(table), *notes)}
    return annotated


def label(name: str, unit: str | None) -> str:
    """A name for an axis or a header, with the unit exactly once."""
    return name if not unit or split_unit(name)[1] == unit else f"{name} ({unit})"
