"""What each column of a table of runs is for: as stated, as its run sheet planned, or else as the clues suggest."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import pandas as pd

from chemwidgets.common.errors import NeedsChoice
from chemwidgets.common.reading import NOT_USED, Reading, RowNames, Vocabulary, read_columns
from chemwidgets.common.tables import TableSource, as_table, units_of
from chemwidgets.common.tables.annotations import words_of
from chemwidgets.doe.columns import clues
from chemwidgets.doe.columns.arrangement import Arrangement, RunColumn
from chemwidgets.doe.columns.clues import DESIGN_ROLES, DOUBTS, MEASURED, ROLES, SINGLE_ROLES, Role
from chemwidgets.doe.columns.limits import MAX_COLUMNS, check_size
from chemwidgets.doe.space.run_sheets import sheet_plan

_UNWANTED = (
    r"\b(?:impurity|impurities|cost|waste|by ?products?|side products?|defects?|emissions?|failures?|rejects?)\b"
)
_SHARE = r"\b(?:yield|conversion|purity|recovery)$"
_ANSWERS: dict[Role, str] = {
    "factor": "A factor",
    "qualitative factor": "A qualitative factor",
    "block": "A block",
    "whole plot": "The whole plots",
    "covariate": "A covariate, measured but not set",
    "trials": "The number of trials",
    "response": "A measured response",
    "label": "A label",
    "not used": "Leave it out",
}


@dataclass(frozen=True, eq=False)
class Roles:
    """The reading of a table, worked out when first needed. A column in doubt has its likeliest role.

    `given` are the user's `roles=`, and `known` has the role and the reason for columns that other keywords settle.
    If `closed`, those name every factor, so nothing else is one, and only groups of runs and trials are in doubt.
    """

    table: pd.DataFrame
    given: Mapping[str, str] = field(default_factory=dict)
    known: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    closed: bool = False
    ruled_out: Collection[Role] = ()  # the roles that the user said no column has

    @cached_property
    def reading(self) -> Reading:
        table, units, plan = self.table, units_of(self.table), sheet_plan(self.table)
        stated = {**self.given, **{name: role for name, (role, _) in self.known.items()}}
        planned = {
            name: role
            for name, role in (plan.roles(table) if plan else {}).items()
            if name not in stated and not (role in SINGLE_ROLES and role in stated.values())
        }
        columns = {name: RunColumn(table, name, units.get(name, "")) for name in table.columns}
        free = [column for name, column in columns.items() if name not in stated and name not in planned]
        runs = clues.arrange(columns, stated | planned) if free and len(columns) <= MAX_COLUMNS else None
        vocabulary = clues.Guesser(free, runs).vocabulary() if runs else Vocabulary(ROLES, [], SINGLE_ROLES)
        known = {name: (role, "the run sheet says so") for name, role in planned.items()} | dict(self.known)
        reading = read_columns(table, vocabulary, self.given, known=known, columns=columns)
        for name, entry in reading.entries.items():
            if name in stated or not (entry.role in DESIGN_ROLES or entry.why in DOUBTS):
                continue
            if entry.role in self.ruled_out or (entry.why == clues.GROUPS and "block" in self.ruled_out):
                reading = reading.assign(name, NOT_USED, "you ruled out its use", stated=True)
            elif self.closed:
                reading = reading.assign(name, NOT_USED, "it is not among the factors that you named", stated=True)
            elif runs and plan and name not in planned and plan.has_every_factor(table) and entry.why != clues.TRIALS:
                matters = columns[name].count == len(table) and runs.moves_response(columns[name])
                role = NOT_USED if entry.role in DESIGN_ROLES else entry.role
                reading = reading.assign(name, role, clues.UNPLANNED if matters else "the run sheet did not plan it")
        return reading

    @property
    def by_column(self) -> dict[str, Role]:
        return {name: cast(Role, entry.role) for name, entry in self.reading.entries.items()}

    @cached_property
    def doubt(self) -> NeedsChoice | None:
        """The question about the first column that can be read in two ways."""
        if self.closed:
            return self._overlooked()
        check_size(self.table)
        doubts = ((name, entry) for name, entry in self.reading.entries.items() if entry.why in DOUBTS)
        return next((self._question(name, entry.role, entry.why) for name, entry in doubts), None)

    def _overlooked(self) -> NeedsChoice | None:
        """Naming the factors does not say that the other columns are beside the point."""
        stated = {**self.given, **{name: role for name, (role, _) in self.known.items()}}
        names = [name for name in self.table.columns.tolist()[:MAX_COLUMNS] if name not in stated]
        if not names or sheet_plan(self.table):
            return None
        units = units_of(self.table)
        columns = {name: RunColumn(self.table, name, units.get(name, "")) for name in (*stated, *names)}
        runs = Arrangement(
            [columns[name] for name, role in stated.items() if role in DESIGN_ROLES],
            [columns[name] for name, (role, _) in self.known.items() if role == "response"],
        )
        guesser = clues.Guesser([columns[name] for name in names], runs)
        for name in names:
            role, why = guesser.overlooked(columns[name]) or (NOT_USED, "")
            if why and role not in self.ruled_out and not (role in SINGLE_ROLES and role in stated.values()):
                return self._question(name, role, why)
        return None

    def _question(self, name: str, likeliest: str, why: str) -> NeedsChoice:
        column, grouping = RunColumn(self.table, name), why in (clues.GROUPS, clues.PLOTS)
        possible = {
            "factor": column.holds_numbers,
            "qualitative factor": column.recurs or why in (clues.TWO_SPELLINGS, clues.FEW_REPEATS),
            "block": column.recurs and why != clues.TRIALS,
            "whole plot": why == clues.PLOTS,
            "covariate": column.is_numeric and not (grouping or why in (clues.TWO_SPELLINGS, clues.TRIALS)),
            "trials": why == clues.TRIALS,
            "label": likeliest == "label",
            "response": column.is_numeric and why not in (clues.PLOTS, clues.TWO_SPELLINGS, clues.TRIALS),
        }
        first = "block" if why == clues.GROUPS else likeliest if why in (clues.PLOTS, clues.TRIALS) else None
        roles = sorted((role for role in _ANSWERS if possible.get(role, True)), key=lambda role: role != first)
        choices = {_ANSWERS[role]: {**self.given, name: role} for role in roles}
        return NeedsChoice(f"What is the column {name!r}? {why.capitalize()}.", "roles", choices)

    def settled(self) -> Reading:
        """The reading, unless there is a question to answer first."""
        if self.doubt:
            raise self.doubt.with_traceback(None)
        return self.reading

    @cached_property
    def row_names(self) -> RowNames:
        """By a column that is named as an identifier, or else the run order, or else any other label."""
        labels = self.reading.columns("label")
        named = [name for name in labels if name in self.given or clues.is_label(RunColumn(self.table, name))]
        choices = [*named, *self.reading.columns("run order"), *labels]
        choices = [name for name in choices if not name.startswith("Unnamed")]  # an index that pandas saved
        unique = [name for name in choices if self.table[name].dropna().is_unique]
        return RowNames.of(self.table, next(iter(unique or choices), None))


def guess_roles(table: TableSource) -> dict[str, Role]:
    """Find what each column of a table is for, without asking.

    Parameters
    ----------
    table : DataFrame or path
        A row for each run.

    Returns
    -------
    dict of str
        For each column, a run sheet's own role or else the likeliest: "factor", "qualitative factor", "response",
        "block", "whole plot", "covariate", "trials", "run order", "label" or "not used". Where that is in doubt, `fit`
        asks.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.guess_roles(doe.example())["catalyst"]
    'factor'
    """
    check_size(table := as_table(table))
    return Roles(table).by_column


def likely_response(roles: Mapping[str, Role]) -> str | None:
    """The response to look at first."""
    responses = [name for name, role in roles.items() if role == "response"]
    return next((name for name in responses if re.search(MEASURED, words_of(name))), next(iter(responses), None))


def is_unwanted(response: str) -> bool:
    """Whether a response's name says that less is better."""
    return re.search(_UNWANTED, words_of(response)) is not None


def guess_bounds(table: pd.DataFrame, response: str, responses: list[str]) -> tuple[float | None, float | None]:
    """0 and 100 for a response that lies between them and is a percentage.

    It is one by its unit; or, with no unit, if it is named as a yield or the `responses` add up to 100.
    """
    column, unit = table[response], units_of(table).get(response)
    if column.dtype.kind not in "iuf" or not column.dropna().between(0, 100).all():
        return None, None
    if unit is None:
        balanced = table[responses].dropna().sum(axis=1, numeric_only=True).between(98, 102).all()
        unit = "%" if balanced or re.search(_SHARE, words_of(response)) else None
    return (0.0, 100.0) if unit == "%" else (None, None)
