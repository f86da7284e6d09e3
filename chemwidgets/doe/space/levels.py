"""The levels of a qualitative factor, where capitals may be a slip (THF, thf) or chemistry (Co, CO)."""

import re
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from chemwidgets.common.errors import NeedsChoice
from chemwidgets.common.reading import Levels, fold

_ELEMENT = (
    "A[cglrstu]|B[aeir]?|C[adelorsu]?|Dy|E[ru]|F[er]?|G[ade]|H[efgo]?|I[nr]?|Kr?|L[aiu]|M[gno]|N[abdeip]?|Os?"
    "|P[abdmortu]?|R[abehnu]|S[bceimnr]?|T[abcehilm]|U|V|W|Xe|Yb?|Z[nr]"
)
# A formula, a ring in SMILES, or a single letter.
_NOTATION = re.compile(rf"(?:{_ELEMENT}|[\d\W])+|\S*[A-Za-z\]]1\S{{2,}}1\S*|[A-Za-z]")


def capitals_matter(first: str, second: str) -> bool:
    """Whether two spellings that fold to one could name two substances."""
    first, second = (fold(text, keep_case=True) for text in (first, second))
    return first != second and all(map(_NOTATION.fullmatch, (first, second)))


def find_level(text: str, levels: Sequence[str]) -> int | None:
    """The level that is spelt so; or else the one that differs only in how it was typed, or is the same number."""
    if text in levels:
        return levels.index(text)
    for key in (lambda name: fold(name, keep_case=True), fold, _number):
        found = [index for index, level in enumerate(levels) if key(level) == key(text)]
        if len(found) == 1 and not (key is fold and capitals_matter(text, levels[found[0]])):
            return found[0]
    return None


def _number(text: str) -> str:
    try:
        return f"{float(text):.12g}"
    except ValueError:
        return text


def read_levels(
    table: pd.DataFrame, name: str, match_case: dict[str, bool], declared: Collection[str] = ()
) -> tuple[Levels, NeedsChoice | None]:
    """A column's levels, and the question to put if its capitals could be meant. Until then they count."""
    if name in match_case:
        return Levels.of(table, name, keep_case=match_case[name]), None
    merged = Levels.of(table, name)
    if not merged.merged:
        return merged, None
    apart = Levels.of(table, name, keep_case=True)
    if len(set(map(fold, declared))) < len(declared):
        return apart, None
    counts = np.bincount(apart.codes[apart.codes >= 0])
    # Slips are rare. A spelling that has its equal share of the runs, where merging would double one, looks planned.
    planned = np.ptp(counts) == 0 and len(merged.merged) < len(merged.names)
    for ways in merged.merged.values():
        for first, second in combinations([way for way in ways if way in apart.names], 2):
            if planned or capitals_matter(first, second):
                choices = {"Two levels": match_case | {name: True}, "One level": match_case | {name: False}}
                question = f"Column {name!r} has both {first!r} and {second!r}. Are they two levels or one?"
                return apart, NeedsChoice(question, "match_case", choices)
    return merged, None
