"""The results with more runs below them, in the user's own headings and units."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Integers
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.reading import NOT_USED, Column, fold
from chemwidgets.common.tables import annotate, append_rows, as_typed, source_name, units_of
from chemwidgets.common.tables.origin import extended_rows, spell, spellings, with_origin
from chemwidgets.doe.sequential.problem.columns import LABEL, find_column
from chemwidgets.doe.sequential.problem.pools import Ranges
from chemwidgets.doe.sequential.problem.search import Search, in_unit
from chemwidgets.doe.space.run_sheets import PLAN_COLUMN, Plan, sheet_plan, with_plan


def extended(search: Search, runs: pd.DataFrame, *, with_factors: bool = False) -> pd.DataFrame:
    """`runs` has a column for each factor. `with_factors` makes the sheet carry their ranges, if it has no plan yet."""
    results = search.results
    below = _as_results(search, runs)
    units = units_of(below) | units_of(results)
    if len(results):
        sheet = pd.concat([results, below.assign(**_counters(search, below))], ignore_index=True)
    else:
        sheet = below.reindex(columns=list(dict.fromkeys([*below.columns, *results.columns])))
        if not set(search.reading.columns("label")) & set(below.columns) and not find_column(sheet, "run"):
            sheet.insert(0, "run", np.arange(1, len(sheet) + 1))
    sheet.attrs = {}
    if sheet_plan(results):
        sheet[PLAN_COLUMN] = next(cell for cell in results[PLAN_COLUMN].tolist() if isinstance(cell, str))
    elif with_factors and isinstance(pool := search.pool, Ranges):
        space, labels = pool.region.space, tuple(response.label for response in search.responses)
        sheet = with_plan(sheet, Plan(space.factors, labels, pool.constraints, space.total))
    rows = extended_rows(results, len(sheet))
    sheet = with_origin(annotate(sheet, units=units), source_name(results), rows, spellings(results))
    worded = [response.name for response in search.responses if response.has_words]
    return as_typed(sheet, [*worded, *search.reading.columns("label", "qualitative factor")])


def _as_results(search: Search, runs: pd.DataFrame) -> pd.DataFrame:
    """The factors and responses, and whatever else the results have too. A first sheet also gets any labels."""
    results, entries = search.results, search.reading.entries
    ours, theirs = units_of(results), units_of(runs)
    columns, units = {}, {}
    for name in runs.columns.tolist():
        role = entries[name].role if name in entries else NOT_USED
        heading = search.columns.get(name, name)
        if (
            "factor" in role
            or (role != NOT_USED and heading in results.columns)
            or (role == "label" and not len(results))
        ):
            cells = (runs if role in ("factor", "response") else as_typed(runs, [name]))[name].to_numpy()
            columns[heading] = in_unit(cells, theirs.get(name, ""), ours.get(heading, ""), name)
            units[heading] = theirs.get(name, "")
    for response in search.responses:
        known = find_column(runs, response.name)
        columns[response.name] = runs[known].to_numpy() if known else np.full(len(runs), np.nan)
        units[response.name] = response.unit
    return annotate(pd.DataFrame(columns), units=units)


def _counters(search: Search, below: pd.DataFrame) -> dict[str, Integers]:
    """The next run numbers, and a new block, for the columns of the results that count those."""
    counters = {}
    for name, entry in search.reading.entries.items():
        if (
            name in search.results.columns
            and name not in below.columns
            and (column := Column(search.results, name)).is_whole
        ):
            following = int(column.values.max(initial=0)) + 1
            if entry.role == "block":
                counters[name] = np.full(len(below), following)
            elif entry.role == "run order" or (re.fullmatch(LABEL, column.words) and column.is_unique):
                counters[name] = following + np.arange(len(below))
    return counters


def merge_results(
    old: pd.DataFrame, new: pd.DataFrame, responses: Collection[str], *, is_whole: bool | None = None
) -> pd.DataFrame:
    """Bring the results up to date from a filled sheet, whether it holds every run or only the latest.

    Parameters
    ----------
    old, new : DataFrame
        The results so far, and the sheet.
    responses : collection of str
        The columns of `old` that hold results.
    is_whole : bool, optional
        Whether the sheet takes the place of the old results. By default it does if it has all their runs, and is
        added to them if it has none. In between, `NeedsChoice` asks.

    Returns
    -------
    DataFrame
        Every run once. A pending row gives way to the sheet's row for the same settings.

    Examples
    --------
    >>> import pandas as pd
    >>> from chemwidgets import doe
    >>> old = pd.DataFrame({"temp": [40, 60], "yield": [31, None]})
    >>> doe.merge_results(old, pd.DataFrame({"temp": [60], "yield": [55]}), ["yield"])["yield"].tolist()
    [31.0, 55.0]
    """
    match = {heading: name for name in old.columns.tolist() if (heading := find_column(new, name, old.columns))}
    if missing := [name for name in responses if name not in match.values()]:
        raise InputError(f"That file has no column for {listing(map(repr, missing))}, so it holds no results.")
    shared = {theirs: ours for theirs, ours in match.items() if ours not in (*responses, PLAN_COLUMN)}
    shared = {theirs: ours for theirs, ours in shared.items() if old[ours].notna().all()}
    ours, theirs = _settings(old, shared.values()), Counter(_settings(new, shared))
    is_made = old[list(responses)].notna().any(axis=1).to_numpy(copy=True)
    is_made[[row for name in responses for row in spellings(old, [name]).get(name, ())]] = True
    made = Counter(settings for settings, kept in zip(ours, is_made, strict=True) if kept)
    if is_whole is None and 0 < (repeated := (made & theirs).total()) < made.total():
        question = f"That file has {repeated} of the {made.total()} runs that have results. What should become of it?"
        raise NeedsChoice(question, "is_whole", {"Replace the results": True, "Add it as more runs": False})
    if is_whole or (is_whole is None and made and made <= theirs):
        return new
    kept = is_made | np.array([settings not in theirs for settings in ours], dtype=bool)
    return append_rows(old[kept], new, match) if kept.any() else new


def _settings(table: pd.DataFrame, columns: Collection[str]) -> list[tuple[str, ...]]:
    rows = table[list(columns)].round(9).to_numpy(object)
    return [tuple(fold(spell(cell)) for cell in row) for row in rows]
