"""Two tables into one: side by side, or one below the other."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

import pandas as pd

from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.tables.annotations import annotate, notes_of, split_unit, units_of
from chemwidgets.common.tables.origin import (
    as_typed,
    extended_rows,
    row_numbers,
    source_name,
    spellings,
    spreadsheet_rows,
    typed,
    with_origin,
)
from chemwidgets.common.tables.reading import TableSource, as_table
from chemwidgets.common.units import same_unit

_SAME_WORDS = {"%": "percent", "percentage": "percent", "pct": "percent", "#": "number", "no": "number"}
_LEAST_SIMILARITY = 0.75


def join_rows(first: TableSource, second: TableSource) -> pd.DataFrame:
    """Put the columns of `second` beside those of `first`, row by row. Shared columns must agree."""
    left, right = (as_table(table).reset_index(drop=True) for table in (first, second))
    if len(left) != len(right):
        raise InputError(
            f"The tables have {len(left)} and {len(right)} rows, so they cannot be joined row by row. "
            "Give both one row for each run, or append the second as further runs."
        )
    shared = [name for name in right.columns if name in left.columns]
    for name in shared:
        are_numbers = left[name].dtype.kind in "iuf" and right[name].dtype.kind in "iuf"
        ours, theirs = (table[name] if are_numbers else pd.Series(typed(table, name)) for table in (left, right))
        differs = (ours != theirs) & (ours.notna() | theirs.notna())
        if differs.any():
            raise InputError(
                f"Both tables have the column {name!r}, and it differs in row {row_numbers(left)[differs.argmax()]}. "
                "Put the rows in the same order, or rename one column."
            )
    joined = pd.concat([left, right.drop(columns=shared)], axis=1)
    joined.attrs = {"codes": right.attrs.get("codes", {}) | left.attrs.get("codes", {})}
    joined = annotate(joined, units=units_of(right) | units_of(left), notes=notes_of(left) + notes_of(right))
    return with_origin(joined, source_name(left), spreadsheet_rows(left), spellings(right) | spellings(left))


def match_columns(first: pd.DataFrame, second: pd.DataFrame) -> dict[str, str | None]:
    """Propose, for each column of `second`, the column of `first` that means the same, or None."""
    our_units, their_units = units_of(first), units_of(second)
    pairs = [
        (SequenceMatcher(None, _words(theirs), _words(ours)).ratio() + (theirs == ours), theirs, ours)
        for theirs in second.columns
        for ours in first.columns
        if _same_unit(our_units.get(ours), their_units.get(theirs)) and _digits(theirs) == _digits(ours)
    ]
    match: dict[str, str | None] = dict.fromkeys(second.columns)
    for similarity, theirs, ours in sorted(pairs, key=lambda pair: -pair[0]):
        if similarity >= _LEAST_SIMILARITY and match[theirs] is None and ours not in match.values():
            match[theirs] = ours
    return match


def append_rows(first: TableSource, second: TableSource, match: Mapping[str, str | None] | None = None) -> pd.DataFrame:
    """Put the rows of `second` below those of `first`. A column that one table lacks is empty there.

    `match` maps columns of `second` to those of `first`; by default only equal names match.
    The result lists the columns that one table lacked in `attrs["partial_columns"]`.
    """
    top, bottom = as_table(first), as_table(second)
    match = {name: name for name in bottom.columns if name in top.columns} | dict(match or {})
    for theirs, ours in match.items():
        require_choice(theirs, list(bottom.columns), "column")
        if ours is not None:
            require_choice(ours, list(top.columns), "column")
    names = [match.get(name) or (f"{name} 2" if name in top.columns else name) for name in bottom.columns]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"Two columns are matched to {listing(map(repr, repeated))}. Match each only once.")
    our_units = units_of(top)
    their_units = {
        new: unit for new, old in zip(names, bottom.columns, strict=True) if (unit := units_of(bottom).get(old))
    }
    for name, unit in their_units.items():
        if not _same_unit(our_units.get(name), unit):
            raise InputError(
                f"Column {name!r} is in {our_units[name]} in one table and in {unit} in the other. "
                "Convert one of them, or spell the unit the same way in both."
            )
    # A column that is text in either table may hold identifiers, so its numbers are taken as typed.
    pairs = [(ours, theirs) for ours, theirs in zip(names, bottom.columns, strict=True) if ours in top.columns]
    mixed = [pair for pair in pairs if (top[pair[0]].dtype.kind in "iuf") != (bottom[pair[1]].dtype.kind in "iuf")]
    spelt = spellings(top)
    for old, found in spellings(bottom).items():
        new = names[bottom.columns.tolist().index(old)]
        spelt[new] = spelt.get(new, {}) | {len(top) + row: text for row, text in found.items()}
    parts = as_typed(top, [ours for ours, _ in mixed]), as_typed(bottom, [theirs for _, theirs in mixed])
    appended = pd.concat([parts[0], parts[1].set_axis(names, axis=1)], ignore_index=True)
    appended.attrs = {"partial_columns": tuple(sorted(set(top.columns) ^ set(names)))}
    appended = annotate(appended, units=their_units | our_units, notes=notes_of(top) + notes_of(bottom))
    return as_table(with_origin(appended, source_name(top), extended_rows(top, len(appended)), spelt))


def _words(name: str) -> str:
    return " ".join(_SAME_WORDS.get(word, word) for word in re.findall(r"[^\W_]+|[%#]", split_unit(name)[0].casefold()))


def _digits(name: str) -> list[str]:
    return re.findall(r"\d+", _words(name))


def _same_unit(first: str | None, second: str | None) -> bool:
    """Whether two units can be the same: '% (wt)' is 'wt %', and a missing unit fits any."""
    return not first or not second or same_unit(first, second)
