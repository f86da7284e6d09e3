"""What each column of a table of candidates is for, and which column of another table is the same."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Integers
from chemwidgets.common.reading import NOT_USED, Clue, Column, Reading, Vocabulary, read_columns
from chemwidgets.common.tables import TableSource, as_table, split_unit, units_of
from chemwidgets.common.tables.annotations import words_of
from chemwidgets.common.tables.cells import is_number
from chemwidgets.common.tables.origin import spell
from chemwidgets.doe.columns.clues import MEASURED
from chemwidgets.doe.sequential.problem.likeness import are_smiles
from chemwidgets.doe.space.run_sheets import PLAN_COLUMN

CANDIDATE_ROLES = ("factor", "qualitative factor", "structure", "descriptor", "response", "label", NOT_USED)
FIGURES = ("prediction", "low", "high")
LABEL = r"^(?:(?:run|std|standard) order|run|order|exp|expt|experiment|trial|sample|entry|index|label|well|candidate)$"
_REMARK = r"\b(?:notes?|comments?|remarks?|date|status|stdev|sd|sem|errors?|uncertainty)\b"
_REAGENT = r"^(?:ligand|base|solvent|catalyst|additive|reagent|substrate|supplier|enzyme|acid)(?: (?:#|no|number))?$"
_INPUT = r"\b(?:feed|initial|starting|inlet|input|set|target)\b"
_FIRST_ROWS, _MOST_STEPS = 2000, 30


def find_column(table: pd.DataFrame, name: str, taken: Collection[str] = ()) -> str | None:
    """The column with this name, or else the only one that differs just in its unit, capitals or punctuation.

    Columns that are `taken` can be claimed only by their exact name.
    """
    if name in table.columns:
        return name
    free = [column for column in table.columns.tolist() if column not in taken]
    for key in (lambda heading: split_unit(heading)[0], words_of):
        if len(found := [column for column in free if key(column) == key(name) != ""]) == 1:
            return str(found[0])
    return None


def read_candidates(source: TableSource) -> pd.DataFrame:
    """As `as_table`, but columns of names are not read a cell at a time."""
    if not isinstance(source, pd.DataFrame) or not source.columns.is_unique:
        return as_table(source)
    texts = (name for name, dtype in source.dtypes.items() if dtype.kind in "OU")
    numeric = [
        str(name) for name in texts if any(is_number(str(cell)) for cell in set(source[name].iloc[:20].tolist()))
    ]
    return as_table(source, numeric)


@dataclass(frozen=True, eq=False)
class CandidateColumn(Column):
    """Its levels are told apart only as they are typed, which is quick for a million rows."""

    @cached_property
    def _factorised(self) -> tuple[Integers, Any]:
        codes, distinct = self.cells.array.factorize()
        return codes, distinct

    @cached_property
    def codes(self) -> Integers:  # type: ignore[override]
        return self._factorised[0]

    @cached_property
    def texts(self) -> list[str]:
        """The cell that each code stands for."""
        return [spell(value).strip() for value in self._factorised[1].tolist()]

    @cached_property
    def first_rows(self) -> Integers:
        """A row for each code."""
        rows = np.zeros(self.distinct + 1, dtype=int)
        rows[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return rows[:-1]

    @cached_property
    def holds_smiles(self) -> bool:
        return not self.is_numeric and are_smiles(self.name, [str(each).strip() for each in self._factorised[1][:50]])

    def determines(self, other: "CandidateColumn") -> bool:
        if other.distinct > self.distinct + 1:
            return False
        for rows in slice(_FIRST_ROWS), slice(None):
            known = np.zeros(self.distinct + 1, dtype=int)
            known[self.codes[rows]] = other.codes[rows]
            if (known[self.codes[rows]] != other.codes[rows]).any():
                return False
        return True


class CandidateColumns:
    """The reading of a table of candidates. `owners` has the factor that each structure or descriptor belongs to."""

    def __init__(
        self, table: pd.DataFrame, results: pd.DataFrame, responses: Collection[str], roles: Mapping[str, str]
    ) -> None:
        units = units_of(table)
        self.columns = {name: CandidateColumn(table, name, units.get(name, "")) for name in table.columns.tolist()}
        self._results, self._roles = results, roles
        self._matches = {name: find_column(results, name, self.columns) for name in self.columns}
        asked = filter(None, (find_column(table, name) for name in responses))
        known = dict.fromkeys(asked, ("response", "you named it; the candidates' own values play no part"))
        stated = {name: role for name, role in roles.items() if name in self.columns}
        plain = read_columns(
            table, Vocabulary(CANDIDATE_ROLES, self._plain()), stated, known=known, columns=self.columns
        )
        self.owners: dict[str, str] = {}
        self.reading = self._without_extras(self._with_owners(plain))

    def _is_in_results(self, column: Column) -> bool:
        return self._matches[column.name] is not None or not len(self._results)

    def _plain(self) -> list[Clue]:
        def never_repeats(column: Column) -> bool:
            return column.distinct == column.count and not column.unit

        def is_coded(column: Column) -> bool:
            return column.is_numeric and column.named_as_identifier

        def is_numbered(column: Column) -> bool:
            return column.is_whole and not column.unit and float(np.ptp(column.values)) < column.distinct

        return [
            Clue(NOT_USED, "it is empty", holds=lambda c: not c.count),
            Clue(NOT_USED, "suggestions have a column of that name", holds=self._is_ours),
            Clue(NOT_USED, "it is the same in every run", holds=self._is_constant),
            Clue("label", "it is named so, and never repeats", LABEL, never_repeats),
            Clue("label", "it is named as an identifier", holds=lambda c: is_coded(c) and never_repeats(c)),
            Clue(NOT_USED, "it holds remarks", _REMARK),
            Clue("response", "it is named as a result, and is not laid out like a setting", MEASURED, self._is_result),
            Clue("qualitative factor", "its numbers name reagents", _REAGENT, is_numbered),
            Clue("qualitative factor", "its numbers are identifiers", holds=is_coded),
            Clue("factor", "it holds numbers that differ", holds=lambda c: c.is_numeric),
            Clue("qualitative factor", "it holds names"),
        ]

    def _is_ours(self, column: Column) -> bool:
        """'temp high' is a factor, unless there is a 'temp prediction' beside it."""
        stem, _, last = split_unit(column.name)[0].rpartition(" ")
        if stem and last in FIGURES:
            return any(other.startswith(f"{stem} prediction") for other in self.columns)
        return split_unit(column.name)[0] in (*FIGURES, "reason", "desirability", PLAN_COLUMN)

    def _is_constant(self, column: Column) -> bool:
        if not column.distinct == 1 < column.count == len(column.cells):
            return False
        theirs = self._results[match].dropna() if (match := self._matches[column.name]) else ()
        return set(theirs) <= {column.cells.iloc[0]}

    def _is_result(self, column: Column) -> bool:
        """'feed purity' is named like one too, but it is set, or stands among the settings."""
        names = list(self.columns)
        later = (self.columns[name] for name in names[names.index(column.name) + 1 :])
        is_among_settings = any(not re.search(f"{MEASURED}|{_REMARK}", other.words) for other in later)
        is_set = re.search(_INPUT, column.words) is not None or (
            _is_stepped(column) and (is_among_settings or not self._are_told_apart_before(column))
        )
        return column.is_numeric and not (is_set or (is_among_settings and " " in column.words))

    def _are_told_apart_before(self, column: Column) -> bool:
        """Whether the settings to its left already tell the rows apart, so that it is a result, however coarse."""
        earlier = takewhile(lambda other: other is not column, self.columns.values())
        codes = {other.name: other.codes for other in earlier if _is_stepped(other)}
        return bool(codes) and not pd.DataFrame(codes).duplicated().any()

    def _with_owners(self, reading: Reading) -> Reading:
        """A column that follows from a factor's level describes that level."""
        factors = [self.columns[name] for name in reading.columns("factor", "qualitative factor")]
        names = [column for column in factors if reading.role(column.name) == "qualitative factor"]
        for column in [c for c in names if c.is_unique and not c.holds_smiles and c.name not in self._roles]:
            if any(
                other is not column and self._is_in_results(other)
                for other in factors
                if not other.is_unique or other.is_numeric or other.holds_smiles
            ):
                reading = reading.assign(column.name, "label", "its text never repeats")
                names.remove(column)
        names.sort(key=lambda c: (c.name not in self._roles, not self._is_in_results(c), c.holds_smiles))
        for name in reading.columns("factor", "qualitative factor", "structure", "descriptor"):
            column, is_stated = self.columns[name], name in self._roles
            if is_stated and "factor" in reading.role(name):
                continue
            earlier = names[: names.index(column)] if column in names else names
            able = (
                c
                for c in earlier
                if c.name not in self.owners and not (c.is_unique and column.repeats and self._matches[name])
            )
            if (owner := next((c for c in able if self._follows(column, c)), None)) is None:
                reading = reading.assign(name, NOT_USED, "it follows from no factor's level") if is_stated else reading
            elif column.is_numeric or column.holds_smiles or column.distinct == owner.distinct:
                self.owners[name] = owner.name
                role = "descriptor" if column.is_numeric else "structure" if column.holds_smiles else "label"
                reading = reading.assign(name, role, f"it follows from {owner.name}", stated=is_stated)
            elif not self._is_in_results(column):
                reading = reading.assign(name, NOT_USED, f"it follows from {owner.name}")
        return reading

    def _follows(self, column: CandidateColumn, owner: CandidateColumn) -> bool:
        if not owner.determines(column):
            return False
        pair = [self._matches[owner.name], self._matches[column.name]]
        return None in pair or not self._results[pair].dropna().drop_duplicates().iloc[:, 0].duplicated().any()

    def _without_extras(self, reading: Reading) -> Reading:
        """Beside a grid of settings that tells every row apart, numbers that seldom repeat were measured or counted."""
        factors = [self.columns[name] for name in reading.columns("factor", "qualitative factor")]
        grid = list(filter(_is_stepped, factors))
        loose = [c for c in factors if c.is_numeric and c not in grid and c.name not in self._roles]
        rows = len(factors[0].cells) if factors else 0
        if loose and len(grid) > 1 and rows <= prod(column.distinct for column in grid) <= 2 * rows:
            cells = np.ravel_multi_index([c.codes for c in grid], [c.distinct for c in grid], mode="wrap")
            for column in loose if np.bincount(cells).max() == 1 else ():
                reading = reading.assign(column.name, NOT_USED, "the other columns are a grid, and it is no part of it")
        return reading


def _is_stepped(column: Column) -> bool:
    """Whether it takes a few values again and again. In a long table, rounded results repeat too."""
    return column.repeats and (column.distinct <= _MOST_STEPS or not column.is_numeric)


def candidate_reading(
    candidates: TableSource,
    results: pd.DataFrame | None = None,
    responses: Collection[str] = (),
    roles: Mapping[str, str] | None = None,
) -> Reading:
    """How `suggest` would read a table of candidates, given the same arguments."""
    made = pd.DataFrame() if results is None else results
    return CandidateColumns(read_candidates(candidates), made, responses, roles or {}).reading
