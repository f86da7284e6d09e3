"""How a sheet of results meets a campaign's record: rounded conditions, empty rows, repeats and corrections."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np

from chemwidgets.adsorption.campaign.candidates import Candidates
from chemwidgets.adsorption.campaign.record import MAX_RESULTS, Record
from chemwidgets.adsorption.io.headers import PARTIAL, POINT_ID
from chemwidgets.adsorption.io.sheets import Sheet
from chemwidgets.adsorption.points import PRESSURE, Measurements
from chemwidgets.common.arrays import Mask
from chemwidgets.common.errors import InputError, NeedsChoice, require_choice
from chemwidgets.common.tables import numbers, typed

Repeats = Literal["keep", "replace", "ask"]
Blanks = Literal["failed", "pending"]

_MOST_ROWS = 5 * MAX_RESULTS  # with the failed runs
_SAYS_IT_FAILED = re.compile(r"(?i)fail|crash|abort|killed|error|timed? ?out|diverge|segfault")


def told(
    record: Record,
    candidates: Candidates,
    sheet: Sheet,
    runs: Measurements,
    *,
    skip_known: bool,
    repeats: Repeats,
    blanks: Blanks,
) -> Record:
    """The record with a sheet's `runs` as its next round, and without the earlier runs that they outdate."""
    require_choice(repeats, ("keep", "replace", "ask"), "way to treat repeats")
    require_choice(blanks, ("failed", "pending"), "way to treat blanks")
    names = [str(name) for name in sheet.source[POINT_ID].take(sheet.rows)] if POINT_ID in sheet.source else []
    asked = [*record.pending, *record.rows]
    runs = replace(runs, points=candidates.unrounded(runs.points, _has_round_pressure(sheet), names, asked))
    reasons = np.array(_failures(sheet, runs), dtype=object)
    kept = (runs.points[:, PRESSURE] > 0) & (runs.succeeded | (reasons != "") | (blanks == "failed"))
    if skip_known:
        kept &= ~record.holds(runs)
    if kept.sum() > _MOST_ROWS:
        raise InputError(f"A campaign holds at most {MAX_RESULTS:,} results, and these are {kept.sum():,} runs.")
    kept[kept] = runs[kept].succeeded | ~record.same_points(runs.points[kept]).any(axis=1)
    runs = runs[kept]
    rows = candidates.locate(runs.points).tolist()
    remaining = record.keeping(np.flatnonzero(~_outdated(record, runs[runs.succeeded], repeats)))
    return remaining.adding(runs, rows, [record.last_round + 1] * len(runs), reasons[kept].tolist())


def _outdated(record: Record, results: Measurements, repeats: Repeats) -> Mask:
    completed = record.completed_by(results)
    repeated = record.same_points(results.points).any(axis=0) & ~completed
    if repeats == "ask" and repeated.any():
        raise NeedsChoice(
            f"The campaign has other uptakes for {repeated.sum()} of these points. What are the new ones?",
            "repeats",
            {"Corrections: replace the earlier": "replace", "Repeats: keep both": "keep"},
        )
    return np.asarray(completed | (repeated & (repeats == "replace")))


def _has_round_pressure(sheet: Sheet) -> Mask:
    """Where it is written with three figures or fewer."""
    columns = sheet.reading.columns("pressure") or sheet.reading.columns(PARTIAL)
    values = np.array([numbers(sheet.source, column)[sheet.rows] for column in columns])
    rounded = [[float(f"{value:.3g}") for value in column] for column in values]
    return np.asarray(np.isclose(values, rounded, rtol=1e-9, atol=0).all(axis=0))


def _failures(sheet: Sheet, runs: Measurements) -> list[str]:
    """For each row with no uptake, any cell that says that the run failed."""
    reasons = [""] * len(runs)
    if len(blank := np.flatnonzero(~runs.succeeded)):
        for column in sheet.source.columns.tolist():
            cells = typed(sheet.source, column)
            for position in blank:
                if _SAYS_IT_FAILED.search(cell := cells[sheet.rows[position]] or ""):
                    reasons[position] = cell[:400]
    return reasons
