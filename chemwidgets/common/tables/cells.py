"""A column of typed cells to numbers: decimal commas, units, uncertainties, gaps and stray words."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.arrays import Integers
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.tables.identifiers import LONGEST_EXACT_DIGITS, are_identifiers, names_identifier
from chemwidgets.common.tables.origin import spell
from chemwidgets.common.units import convert, is_unit, kind_of, parse_unit, same_unit

_TYPOGRAPHY = str.maketrans("−–－．，％\u00a0\u202f\u2009’", "---.,%   '")
_CELL = re.compile(
    r"(?P<digits>[+-]?(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+))"
    r"(?P<in_brackets> ?\([\d.,]+\))?(?P<exponent>[eE][+-]?\d+)?"
    r"(?P<plus_minus> ?%? ?(?:±|\+/-|\+-) ?[\d.,]+(?:[eE][+-]?\d+)?)?(?P<unit>.*)"
)
# As accounts write it. It needs decimals, since "(1)" and "2-" are more often a label and a charge.
_LEDGER_NEGATIVE = re.compile(r"\((\d[\d.,]*[.,]\d+)\)|(\d[\d.,]*[.,]\d+)-")
_MONEY = re.compile(r"(-?)([$€£¥]) ?(-?[\d.,]+)")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+") for mark in ".,"}
_PLAIN = {
    mark: re.compile(
        rf" *[+-]?(?:\d{{1,{LONGEST_EXACT_DIGITS}}}(?:\{mark}\d{{0,40}})?|\{mark}\d{{1,40}})(?:[eE][+-]?\d\d?)? *"
    )
    for mark in ".,"
}
_ALL_PLAIN = {mark: re.compile(rf"(?:(?>{plain.pattern})(?:\0(?!$)|$))++") for mark, plain in _PLAIN.items()}
_UNIT_WITHOUT_SPACE = re.compile(r"(?<=\d)[^\W\d_]$")
_MEASUREMENT = re.compile(r"-?\d+[.,](?:\d{3,}|[03-9]\d)|-?0[.,]\d+")  # no identifier looks so
_OTHER_MARK = {".": ",", ",": "."}
_LONGEST_NUMBER = 80
_EXACT_INTEGERS = 2**53
_FORMULA_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
# "Na" and "None" can be levels of a factor, so a text column has fewer ways to spell a gap.
TEXT_GAPS = frozenset({"", "n/a", "N/A", "NA", "NaN", "nan", "NULL", *_FORMULA_ERRORS})
_NUMBER_GAPS = frozenset({"", "n/a", "#n/a", "na", "n.a.", "nan", "null", "-", "--", "–", "—", "?", "."})
# What people write in place of a result, by what it means.
OUTCOME_WORDS = {
    "failed": r"fail(?:ed|ure)?(?: run)?|n\.? ?r\.?|no (?:reaction|rxn|product|conversion)|decomp(?:\.|osed|osition)?",
    "zero": r"traces?|not detected",
    "pending": r"pending|running|in progress|planned|queued|to ?do|tb[acd]",
}
_ESCAPED_FORMULAS = ("'=", "'+", "'-", "'@")
_mark_in_doubt: ContextVar[str | None] = ContextVar("mark_in_doubt", default=None)


BOUND = re.compile(r"\s*([<>]=?|[≤≥＜＞])\s*([-+−]?[.,]?\d.*)")
_keeps_bounds: ContextVar[bool] = ContextVar("keeps_bounds", default=False)


@contextmanager
def bounds_as_text() -> Iterator[None]:
    """Within the block, a column with the likes of '>3' stays text, for a tool that has a use for bounds."""
    token = _keeps_bounds.set(True)
    try:
        yield
    finally:
        _keeps_bounds.reset(token)


class Number(NamedTuple):
    """A cell as a number under each decimal mark; the two differ only in the likes of '1,500'."""

    with_point: float
    with_comma: float
    mark: str  # the decimal mark that the cell proves, or else the one that it shows
    unit: str
    has_uncertainty: bool

    @property
    def ambiguous(self) -> bool:
        return self.with_point != self.with_comma


def read_number(cell: str) -> Number | None:
    """Read one cell, or return None if it is not a finite number."""
    text = cell.translate(_TYPOGRAPHY).strip() if len(cell) < _LONGEST_NUMBER else ""
    if negative := _LEDGER_NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if money := _MONEY.fullmatch(text):
        text = f"{money[1]}{money[3]} {money[2]}"
    match = _CELL.fullmatch(text)
    if match is None:
        return None
    unit = match["unit"].strip()
    is_label = match["unit"].isalpha() and len(unit) == 1  # compound 3g, sieve 4A
    if unit and (is_label or not is_unit(unit)):
        return None
    digits = match["digits"].replace(" ", "").replace("'", "")
    point, comma = (_value(digits, match["exponent"] or "", mark) for mark in ".,")
    uncertain = bool(match["in_brackets"] or match["plus_minus"])
    if point is not None and comma is not None:
        return Number(point, comma, "" if point == comma else "," if "," in digits else ".", unit, uncertain)
    value = comma if point is None else point
    return None if value is None else Number(value, value, "," if point is None else ".", unit, uncertain)


def _value(digits: str, exponent: str, mark: str) -> float | None:
    whole, _, fraction = digits.partition(mark)
    grouping = _OTHER_MARK[mark]
    if grouping in whole and (exponent or not _GROUPED[grouping].fullmatch(whole)):
        return None
    try:
        value = float(f"{whole.replace(grouping, '')}.{fraction}{exponent}")
    except ValueError:
        return None
    return value if abs(value) < float("inf") else None


def is_number(cell: str) -> bool:
    return _PLAIN["."].fullmatch(cell) is not None or read_number(cell) is not None


def is_gap(cell: str) -> bool:
    return cell.strip().casefold() in _NUMBER_GAPS


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    listed = list(cells)
    text = listed if "".join(listed).isascii() else [cell.translate(_TYPOGRAPHY) for cell in listed]
    shown = [mark for mark in ".," if mark in "".join(text)]
    return {mark for mark in shown if any(mark in _proven([read_number(cell)]) for cell in text if mark in cell)}


def _proven(readings: Iterable[Number | None]) -> set[str]:
    return {reading.mark for reading in readings if reading and reading.mark and not reading.ambiguous}


def clean_text(cell: str) -> str:
    """A cell without padding, and without the apostrophe that kept it from being a formula."""
    text = cell.strip()
    return text[1:] if text.startswith(_ESCAPED_FORMULAS) else text


def read_quantity(text: str, unit: str = "", plausible: Callable[[float], bool] = math.isfinite) -> float:
    """A number that someone typed, in `unit`. A unit after it is converted or refused.

    '5,000' is taken if just one of 5 and 5000 is `plausible`.

    >>> read_quantity("2 h", "min"), read_quantity("5,000", plausible=lambda people: people > 20)
    (120.0, 5000.0)
    """
    number = read_number(_UNIT_WITHOUT_SPACE.sub(r" \g<0>", text.strip()))
    if number is None:
        raise InputError(f"{text[:40]!r} is not a number{f' in {unit}' if unit else ''}.")
    if number.unit and not unit:
        raise InputError(f"{text[:40]!r} has a unit, and a plain number is needed.")
    ways = [number.with_point, number.with_comma] if number.ambiguous and number.mark == "," else [number.with_point]
    values = [float(convert(value, number.unit or unit, unit)) for value in ways]
    likely = [value for value in values if plausible(value)] or values[:1]
    if len(likely) > 1:
        raise InputError(f"{text!r} could be {ways[0]:g} or {ways[1]:g}. Type it as one of those.")
    return likely[0]


@dataclass(frozen=True)
class Column:
    """Numbers, or else text with None for gaps. `strays` are the words among numbers, by position."""

    values: NDArray[Any]
    unit: str = ""
    strays: dict[int, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype != object


@contextmanager
def decimal_in_doubt(mark: str) -> Iterator[None]:
    """Within the block, a table that would ask for its decimal mark has this one. No other table changes."""
    token = _mark_in_doubt.set(mark)
    try:
        yield
    finally:
        _mark_in_doubt.reset(token)


def read_column(
    name: str,
    cells: Sequence[str] | NDArray[Any],
    decimal: str | None,
    *,
    point_is_usual: bool,
    unit: str = "",
    is_measured: bool = False,
    rows: Integers | None = None,
) -> Column:
    """Read a column. `decimal` is the table's mark, if known; the column's own cells overrule it.

    Where nothing tells, '1.500' is one and a half if `point_is_usual`, and '1,500' is refused. Cells are converted
    to the heading's `unit`. Identifiers such as 00011 stay text, unless the column `is_measured` or has a unit.
    `rows` are the numbers that messages call the cells by.
    """
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
        return Column(narrowed(cells))
    codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
    if len(distinct) > 50 and not any(map(is_number, distinct[:50])):
        return _text_column(distinct, codes)
    if not (is_measured or is_unit(unit)) and holds_identifiers(name, distinct, len(codes)):
        return _text_column(distinct, codes)
    plain = _plain_numbers(distinct, decimal or ("." if point_is_usual else None))
    readings = [read_number(cell) for cell in distinct] if plain is None else []
    numeric = np.array(list(map(bool, readings)), bool) if plain is None else ~np.isnan(plain)
    words = ~numeric
    words[words] = [not is_gap(cell) for cell in distinct[words]]
    counts = np.bincount(codes)
    if _keeps_bounds.get() and any(map(BOUND.match, distinct[words])):
        read = partial(read_column, name, decimal=decimal, point_is_usual=point_is_usual, unit=unit, rows=rows)
        return _bounded_column(distinct, codes, read)
    if _is_text(distinct, counts, numeric, words):
        return _text_column(distinct, codes)

    strays = {int(row): distinct[codes[row]].strip() for row in np.flatnonzero(words[codes])}
    if plain is not None:
        return Column(narrowed(plain[codes]), strays=strays)

    def place(code: int) -> str:
        row = int(np.argmax(codes == code))
        return f"Row {row + 1 if rows is None else rows[row]} of column {name!r}: {distinct[code].strip()!r}"

    numbers = {code: reading for code, reading in enumerate(readings) if reading}
    own_marks = _proven(numbers.values())
    mark = own_marks.pop() if len(own_marks) == 1 else None if own_marks else decimal
    for code, number in numbers.items():
        if mark is None and number.ambiguous and not (point_is_usual and number.mark == "."):
            if mark := _mark_in_doubt.get():
                break
            raise NeedsChoice(
                f"{place(code)} could be {number.with_point:g} or {number.with_comma:g}. Which is the decimal mark?",
                "decimal",
                {"Decimal point": ".", "Decimal comma": ","},
            )
    values = np.array([np.nan if r is None else r.with_comma if mark == "," else r.with_point for r in readings])
    notes = ["the values were kept and their stated uncertainties were not"] * any(
        r.has_uncertainty for r in numbers.values()
    )
    own_units = {code: number.unit for code, number in numbers.items() if number.unit}
    if not is_unit(unit):
        unit = _unit_of_cells(name, own_units, counts * numeric, place)
    elif others := {code: own for code, own in own_units.items() if not same_unit(own, unit)}:
        for code, own in others.items():
            try:
                values[code] = convert(values[code], own, unit)
            except InputError as error:
                raise InputError(f"{place(code)} is not in {unit}. {error} Correct it or the heading.") from error
        notes.append(f"values in {listing(sorted(set(others.values())))} were converted to {unit}")
    return Column(narrowed(values[codes]), unit, strays, tuple(f"Column {name!r}: {note}." for note in notes))


def holds_identifiers(name: str, distinct: Collection[str], n_cells: int) -> bool:
    """Whether a column of `n_cells`, with these distinct cells, must stay text though it looks like numbers."""
    if _MEASUREMENT.fullmatch(next(iter(distinct), "")) and not names_identifier(name):
        return False
    cells = [cell.strip() for cell in distinct]
    filled = [cell for cell in cells if cell.casefold() not in _NUMBER_GAPS]
    return bool(filled) and are_identifiers(name, filled, len(filled) == len(cells) < n_cells)


def _unit_of_cells(name: str, units: dict[int, str], counts: NDArray[np.intp], place: Callable[[int], str]) -> str:
    """The one unit that cells give under a heading with none. A lone '2 h' among bare numbers marks an exception."""
    require_one_unit(name, set(units.values()))
    code, unit = next(iter(units.items()), (0, ""))
    is_first, is_rare = not counts[:code].any(), 2 * counts[list(units)].sum() < counts.sum()
    is_an_age = (known := parse_unit(unit)) and known.kind == "time" and known.scale > 1e7
    if unit and is_rare and not (is_first or is_an_age or kind_of(unit) == "ratio"):
        raise InputError(f"{place(code)} has a unit, and most cells have none. Write their unit in the heading.")
    return unit


def require_one_unit(name: str, units: Collection[str]) -> None:
    if not all(same_unit(unit, min(units)) for unit in units):
        raise InputError(
            f"Column {name!r} mixes the units {listing(sorted(units))}. Write the one that you want in its heading."
        )


def _text_column(distinct: NDArray[Any], codes: NDArray[np.intp]) -> Column:
    text = [None if (word := clean_text(cell)) in TEXT_GAPS else word for cell in distinct]
    return Column(np.array(text, dtype=object)[codes])


def _bounded_column(distinct: NDArray[Any], codes: NDArray[np.intp], read: Callable[..., Column]) -> Column:
    """Text whose numbers were read as any others are, and then written with a point and in the column's unit."""
    bounds = [BOUND.match(cell) for cell in distinct]
    bare = np.array([bound[2] if bound else cell for bound, cell in zip(bounds, distinct, strict=True)], object)
    column = read(bare[codes], is_measured=True)
    if not column.is_numeric:
        return _text_column(distinct, codes)
    values = column.values[np.unique(codes, return_index=True)[1]].tolist()
    plain = [
        cell if math.isnan(value) else f"{bound[1] if bound else ''}{spell(value)}"
        for cell, bound, value in zip(distinct, bounds, values, strict=True)
    ]
    return Column(_text_column(np.array(plain, object), codes).values, column.unit, notes=column.notes)


def _plain_numbers(distinct: NDArray[Any], mark: str | None) -> NDArray[np.float64] | None:
    """The quick way through a column whose numbers are all written plainly, with NaN for the other cells."""
    if mark is None:
        return None
    if _ALL_PLAIN[mark].fullmatch(text := "\0".join(distinct)) and text.count("\0") < len(distinct):
        return np.array(text.replace(",", ".").split("\0"), float)
    is_plain = np.fromiter(map(bool, map(_PLAIN[mark].fullmatch, distinct)), bool, len(distinct))
    if any(map(is_number, distinct[~is_plain])):
        return None
    values = np.full(len(distinct), np.nan)
    values[is_plain] = [float(cell.replace(",", ".")) for cell in distinct[is_plain]]
    return values


def _is_text(
    distinct: NDArray[Any], counts: NDArray[np.intp], numeric: NDArray[np.bool_], words: NDArray[np.bool_]
) -> bool:
    n_numbers, n_words = counts[numeric].sum(), counts[words].sum()
    if n_words == 0:
        return not (n_numbers or all(cell.strip() in TEXT_GAPS for cell in distinct))
    # Doses "1, 2, control", each repeated, are levels; a few words among measurements are strays.
    varied = 2 * numeric.sum() > n_numbers
    are_strays = n_words == 1 or 5 * n_words <= n_numbers or varied
    return not (n_numbers >= n_words and are_strays)


def narrowed(values: NDArray[np.float64]) -> NDArray[Any]:
    whole = (np.abs(values) < _EXACT_INTEGERS).all() and (values == np.round(values)).all()
    return values.astype(np.int64) if whole else values
