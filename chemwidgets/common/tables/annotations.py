"""What a table knows beyond its cells: `attrs["units"]` by column, and `attrs["notes"]` on its reading."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

import pandas as pd

from chemwidgets.common.units import is_unit

_BRACKETED = re.compile(r"(?P<name>.*?)\s*(?:[(（](?P<round>(?:[^()（）]|\([^()]*\))+)[)）]|\[(?P<square>[^\[\]]+)\])")
_MARK = re.compile(r"\s*[/,]\s*|\s+in\s+")
# 'uptake mmol/g' is not in g, though 'mass m/g' is.
_SPACED_RATIO = re.compile(r"(?P<name>.*?[^\s,/])(?<! in) (?P<unit>(?!min/)\w{2,}/\w+)")
_LONGEST_NAME = 200


def words_of(name: str) -> str:
    """A heading as lower-case words with no unit: 'FeedPurity_2 (%)' gives 'feed purity 2'."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|ID\b)", " ", (split_unit(name)[0] or name)[:_LONGEST_NAME])
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


@lru_cache(maxsize=4096)
def split_unit(name: str) -> tuple[str, str]:
    """Split 'Temp (°C)', 'Temp [°C]' or 'Temp/°C' into the quantity and its unit, which may be ''."""
    if len(name) > _LONGEST_NAME:
        return name, ""
    bracketed = _BRACKETED.fullmatch(name)
    unit = (bracketed["round"] or bracketed["square"]).strip() if bracketed else ""
    if bracketed and is_unit(unit):
        return bracketed["name"].rstrip(" /,"), unit
    if (spaced := _SPACED_RATIO.fullmatch(name)) and is_unit(spaced["unit"]):
        return spaced["name"], spaced["unit"]
    for mark in _MARK.finditer(name, 1):
        if is_unit(name[mark.end() :]):
            return name[: mark.start()], name[mark.end() :]
    return (bracketed["name"], unit) if bracketed else (name, "")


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
