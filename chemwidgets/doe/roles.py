"""Guessing what each column of a table is for."""

import re
from typing import Literal, get_args

import numpy as np
import pandas as pd

from chemwidgets.common.tables import TableSource, as_table, split_unit, units_of
from chemwidgets.doe.run_sheets import sheet_plan

Role = Literal["factor", "qualitative factor", "response", "block", "run order", "label", "not used"]
ROLES: tuple[Role, ...] = get_args(Role)

_ORDER = re.compile(r"(?:run |random(?:i[sz]ed)? )?(?:order|sequence)")
_LABEL = re.compile(
    r"(?:(?:run|exp|expt|experiment|trial|sample|entry|test|row)(?: (?:#|no|nr|n|id|number|name|code))?"
    r"|#|no|nr|id|index|label|name|std|std order|standard order|unnamed 0)"
)
_BLOCK = re.compile(r"blocks?|blk|day")
_ASIDE = re.compile(
    r"\b(?:std|stdev|sd|sem|rsd|errors?|uncertainty|deviation|variance|notes?|comments?|remarks?|date|replicates?"
    r"|number of (?:devices|samples|measurements|repeats)|(?:pt|point) type|center pt)\b"
)
_MEASURED = re.compile(
    r"\b(?:yield|conversion|selectivity|purity|ee|recovery|response|result|efficiency|impurity|profit|y\d?)\b"
)
_UNWANTED = re.compile(r"\b(?:impurity|impurities|cost|waste|by ?products?|side products?|defects?|emissions?)\b")
_SHARE = re.compile(r"\b(?:yield|conversion|purity|recovery)$")
_DIALLED = re.compile(
    r"\b(?:temp|temperature|time|pressure|conc|concentration|ph|speed|loading|eq|equiv|flow|dose|ratio|x\d+)\b"
)


def guess_roles(table: TableSource) -> dict[str, Role]:
    """A role for each column: a run sheet's own, or else a guess from its name and how its values repeat."""
    table = as_table(table)
    roles = {name: _guess(name, column) for name, column in table.items() if isinstance(name, str)}
    if plan := sheet_plan(table):
        added = {name: "not used" if "factor" in role else role for name, role in roles.items()}
        return added | plan.roles(table)
    numeric = [name for name, role in roles.items() if role in ("factor", "response")]
    named = [name for name in numeric if _MEASURED.search(_words(name))]
    variety = [table[name].nunique() for name in numeric]
    if numeric and "response" not in roles.values() and variety[-1] > max(variety[:-1], default=0):
        roles[numeric[-1]] = "response"
    if not {"factor", "qualitative factor"} & set(roles.values()):  # settings that never repeat
        roles |= {name: "factor" for name in numeric if name not in (named or numeric[-1:])}
    _keep_every_run(table, roles)
    for single in ("block", "run order"):
        roles |= dict.fromkeys([name for name, role in roles.items() if role == single][1:], "not used")
    return roles


def likely_response(roles: dict[str, Role]) -> str | None:
    """The response to look at first."""
    responses = [name for name, role in roles.items() if role == "response"]
    return next((name for name in responses if _MEASURED.search(_words(name))), responses[0] if responses else None)


def is_unwanted(response: str) -> bool:
    """Whether a response's name says that less is better."""
    return _UNWANTED.search(_words(response)) is not None


def guess_bounds(table: pd.DataFrame, response: str) -> tuple[float | None, float | None]:
    """0 and 100 for a response that lies between them and is a percentage.

    It is one by its unit; or, with no unit, if it is named as a yield or is part of a balance that adds up to 100.
    """
    column, unit = table[response], units_of(table).get(response)
    if column.dtype.kind not in "iuf" or not column.dropna().between(0, 100).all():
        return None, None
    if unit is None:
        measured = [name for name, role in guess_roles(table).items() if role == "response"]
        balanced = response in measured and table[measured].dropna().sum(axis=1).between(98, 102).all()
        unit = "%" if balanced or _SHARE.search(_words(response)) else None
    return (0.0, 100.0) if unit == "%" else (None, None)


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", split_unit(name)[0] or name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.casefold()))


def _guess(name: str, column: pd.Series) -> Role:
    words, values = _words(name), column.dropna()
    counts = values.value_counts()
    counts = counts[counts > 0]
    numeric = column.dtype.kind in "iuf"
    if _ORDER.fullmatch(words) and numeric and len(counts) == len(values):
        return "run order"
    if _LABEL.fullmatch(words):
        return "label"
    if _ASIDE.search(words) or name == "n" or len(counts) == 1:  # n counts samples, and N is nitrogen
        return "not used"
    if _BLOCK.fullmatch(words) and 2 * len(counts) <= len(values):
        return "block"
    if not numeric:
        return "qualitative factor" if 0 < 3 * len(counts) <= 2 * len(values) else "label"
    if _MEASURED.search(words) or values.empty:
        return "response"
    if _DIALLED.search(words) and (3 * len(counts) <= 2 * len(values) or len(words.split()) == 1):
        return "factor"
    if (
        len(values) > 5
        and np.array_equal(np.sort(values), np.arange(len(values)) + values.min())
        and values.min() in (0, 1)
    ):
        return "label"
    # Settings repeat. So does a by-product that is mostly 0, but its other values do not.
    mostly_none = counts.index[0] == values.min() and 2 * counts.iloc[0] > len(values) and len(counts) > 2
    repeats = 2 * len(counts) <= len(values) + 1 and 2 * (counts == 1).sum() <= len(counts) + 1
    return "factor" if repeats and not (mostly_none and (counts == 1).any()) else "response"


def _keep_every_run(table: pd.DataFrame, roles: dict[str, Role]) -> None:
    """Leave out a factor that an appended file lacks, or that many measured runs have no value for."""
    measured = table[[name for name, role in roles.items() if role == "response"]].notna().any(axis=1)
    for name, role in roles.items():
        lacking = name in table.attrs.get("partial_columns", ()) or table[name][measured].isna().mean() > 0.2
        if lacking and role in ("factor", "qualitative factor", "block"):
            roles[name] = "not used"
