"""Telling identifiers that are made of digits from measurements."""

import re
from collections.abc import Sequence

from chemwidgets.common.tables.annotations import words_of

LONGEST_EXACT_DIGITS = 15  # a longer whole number is an identifier, which a float would round

_NAME = re.compile(
    r"(?:.* )?(?:id|ids|uu?id|identifier|#|nr|code)|id .*|no|row|name|unnamed \d+"
    r"|(?:run|exp|expt|experiment|trial|sample|entry|test|row|lot|batch|case|serial|compound|cas|subject|participant"
    r"|student|patient|employee|respondent) (?:no|n|number|name)"
)
_NOT_A_COUNT = re.compile(rf"(?m)^(?:0\d+|\d{{{LONGEST_EXACT_DIGITS + 1},}})$")
_DECIMALS = re.compile(r"\d[.,]\d")
_PRINTS_BACK = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d*[1-9]|\.0)?")
_DOTTED_COUNTER = re.compile(r"[1-9]\d*[.,][12]?\d")
_LETTERED = re.compile(r"\d+[^\W\d_]{1,2}|[^\W\d_]{1,3}-?\d+")


def names_identifier(name: str) -> bool:
    """Whether a heading is one that people give to identifiers, such as 'Sample ID' or 'lot no'."""
    return name != "NO" and _NAME.fullmatch(words_of(name)) is not None


def are_identifiers(name: str, distinct: Sequence[str], repeat: bool) -> bool:
    """Whether a column's distinct, filled cells would lose their identity as numbers. `repeat` if any occurs twice."""
    text = "\n".join(distinct)
    if _NOT_A_COUNT.search(text) and not _DECIMALS.search(text):
        return True
    if names_identifier(name):
        return not all(map(_PRINTS_BACK.fullmatch, distinct))
    dotted = {cell for cell in distinct if _DECIMALS.search(cell)}
    if dotted and all(map(_DOTTED_COUNTER.fullmatch, dotted)):  # as sections are numbered: 1.9, 1.10
        return not dotted.isdisjoint(f"{cell}0" for cell in dotted)
    if repeat or not all(cell.isdecimal() or _LETTERED.fullmatch(cell) for cell in distinct):
        return False
    whole = [cell for cell in distinct if cell.isdecimal()]  # 1003, 1004, 1004b
    in_order = len(whole) > 2 and whole == sorted(whole, key=int) and int(whole[-1]) - int(whole[0]) < 2 * len(whole)
    return len(whole) < len(distinct) and (in_order or min(map(len, whole), default=0) > 3)
