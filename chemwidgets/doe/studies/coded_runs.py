"""The coded runs of one response, and the terms that they offer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.reading import RowNames
from chemwidgets.common.tables import (
    as_typed,
    label,
    source_name,
    split_unit,
    units_of,
)
from chemwidgets.doe.columns.outcomes import Family, Outcome
from chemwidgets.doe.columns.roles import Roles
from chemwidgets.doe.space.factors import number_column
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.run_sheets import LOST_PLAN, PLAN_COLUMN, Plan
from chemwidgets.doe.space.terms import (
    MAX_COEFFICIENTS,
    PRESETS,
    Term,
    TermSpec,
    in_order,
    n_columns,
    parents,
    pretty,
    read_term,
    resolve_terms,
    term_names,
)
from chemwidgets.doe.space.whole_plots import WholePlots

_MOST_CANDIDATES = 120


@dataclass(frozen=True, eq=False)
class Study(Layout):
    """The usable runs of one response. `rows` are their positions in the table, from 0."""

    table: pd.DataFrame
    response: str
    unit: str
    observed: Floats
    rows: Integers
    left_out: Mapping[int, str]  # the reason for each other row
    plan: Plan | None
    roles: Roles
    merged: tuple[str, ...]  # a sentence for each level that was spelt in several ways
    options: Mapping[str, Any]  # the keywords that it was made with
    outcome: Outcome  # the response in every row of the table
    plots: WholePlots | None

    @property
    def family(self) -> Family:
        return self.outcome.family

    @property
    def trials(self) -> Floats:
        """How many each run's share of successes is out of; otherwise 1."""
        return self.outcome.trials[self.rows]

    def subset(self, kept: Mask) -> "Study":
        """Some of the runs, coded as all are."""
        plots = self.plots and WholePlots.of(self.plots.name, self.plots.codes[kept])
        return replace(self, points=self.points[kept], observed=self.observed[kept], rows=self.rows[kept], plots=plots)

    @property
    def presets(self) -> list[str]:
        """Those that apply to these factors, from the simplest to the richest."""
        return [name for name in PRESETS if name != "crossed" or self.space.is_mixture_process]

    @property
    def caption(self) -> Caption:
        left_out = (f"{self.row_listing(self.excluded)} excluded",) if self.excluded else ()
        return Caption(data_name(self.table), self.label, details=left_out)

    @property
    def row_names(self) -> RowNames:
        return self.roles.row_names

    def row_listing(self, rows: Sequence[int]) -> str:
        """To open a sentence: 'Run 3 and 5', or 'Rows 4 and 9'."""
        text = self.row_names.listing(rows)
        return text[0].upper() + text[1:]

    def beside_runs(self, rows: Sequence[int] | Integers, figures: Mapping[str, Any]) -> pd.DataFrame:
        """Figures for some rows of the table, after the columns that name those runs and their levels."""
        names = self.roles.reading.columns("label", "run order", "block", "whole plot", "qualitative factor")
        return beside(as_typed(self.table, names)[names].iloc[list(rows)], figures)

    @property
    def label(self) -> str:
        return self.name if self.family == "binomial" else label(self.response, self.unit)

    @property
    def name(self) -> str:
        """The response's name without its unit."""
        name, success = split_unit(self.response)[0], self.outcome.success
        if self.family == "binomial":
            return f"chance that {name} is {success}" if success else f"share of {name}"
        return name

    @property
    def excluded(self) -> list[int]:
        """The complete rows that were left out on request."""
        return [row for row, reason in self.left_out.items() if reason == "excluded"]

    @cached_property
    def excluded_points(self) -> Floats:
        """Their coded settings. NaN for a run that has a level which no other has."""
        points = np.full((len(self.excluded), len(self.space.factors)), np.nan)
        for at, row in enumerate(self.excluded):
            with suppress(InputError):
                points[at] = self.space.encode(self.table.iloc[[row]])[0]
        return points

    @property
    def notes(self) -> list[str]:
        by_reason: dict[str, list[int]] = {}
        for row, reason in self.left_out.items():
            by_reason.setdefault(reason, []).append(row)
        left_out = [f"{self.row_listing(rows)} left out: {why}." for why, rows in by_reason.items()]
        return [*left_out, *self.merged, *self._unplanned_levels(), *[LOST_PLAN] * self.lost_its_plan]

    def _unplanned_levels(self) -> Iterator[str]:
        planned = self.plan.factors_in(self.table) if self.plan else {}
        for factor in self.space.factors:
            levels = planned[factor.name].levels if factor.name in planned else ()
            if levels and (others := [repr(level) for level in factor.levels if level not in levels]):
                yield f"{factor.name} has {listing(others)}, which the plan does not. Correct any typing slip."

    @property
    def lost_its_plan(self) -> bool:
        return self.plan is None and PLAN_COLUMN in self.table.columns

    def term_names(self, terms: TermSpec, *, hierarchy: bool = True) -> list[str]:
        """The names of the terms that a preset or a list stands for, without blocks."""
        return term_names(resolve_terms(terms, self.space, self.curved, hierarchy=hierarchy), self.space)

    def n_coefficients(self, terms: TermSpec) -> int:
        """How many a preset or a list of terms has, with the intercept and blocks."""
        return n_columns(resolve_terms(terms, self.space, self.curved), self.space)

    def readable_terms(self, terms: TermSpec) -> TermSpec:
        """Those that still make sense after the factors have changed."""

        def is_readable(text: str) -> bool:
            try:
                resolve_terms([text], self.space, (), hierarchy=False)
            except InputError:
                return False
            return True

        return terms if isinstance(terms, str) else [text for text in terms if is_readable(text)]

    def candidate_terms(self, chosen: Iterable[Term] = ()) -> tuple[Term, ...]:
        """Those chosen, and all up to second order unless that is very many."""
        return tuple(in_order(term for term in {*self._usual_terms, *chosen} if term[0] in self.space.settable))

    @cached_property
    def _usual_terms(self) -> set[Term]:
        space, both = self.space, ["saturated", "crossed"] * self.space.is_mixture_process
        for presets in filter(None, (both, ["saturated"], ["squared"])):
            terms = {term for preset in presets for term in resolve_terms(preset, space, self.curved)}
            if len(terms) <= _MOST_CANDIDATES and n_columns(terms, space) <= MAX_COEFFICIENTS // 2:
                break
        return terms

    def offered_terms(self, chosen: Iterable[str] = ()) -> list[str]:
        """`candidate_terms`, by name."""
        return term_names(self.candidate_terms(read_term(text, self.space) for text in chosen), self.space)

    def toggled(self, chosen: Sequence[str], name: str, *, hierarchy: bool = True) -> tuple[str, ...]:
        """The terms with one added, or dropped. With hierarchy, those that are built on it go too."""
        term, components = read_term(name, self.space), self.space.components
        terms = {text: read_term(text, self.space) for text in chosen}
        if term not in terms.values():
            return (*chosen, name)
        gone = [other for other in terms.values() if hierarchy and term in parents(other, components)]
        return tuple(text for text, other in terms.items() if other not in (term, *gone))

    def pretty(self, term: str) -> str:
        """A term's name for people, such as 'time × temp²'."""
        return pretty(term, self.space)

    @property
    def run_order(self) -> tuple[str, Floats] | None:
        """The column that gives it, if one does, and its value in every row of the table."""
        return next(((name, number_column(self.table, name)) for name in self.roles.reading.columns("run order")), None)

    def by_run(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table of runs, indexed by what the user calls them in place of their positions."""
        names = self.row_names.index(frame.index.to_numpy())
        return frame.drop(columns=[names.name], errors="ignore").set_axis(names)


def data_name(table: pd.DataFrame) -> str:
    """What a caption calls a table of runs."""
    return source_name(table) or "Unnamed table"


def beside(own: pd.DataFrame, figures: Mapping[str, Any]) -> pd.DataFrame:
    """The user's columns, then ours. One of theirs that has the name of one of ours is marked as given."""
    names = {name: f"{name} given" if name in figures else name for name in own.columns.tolist()}
    units, theirs = units_of(own), pd.DataFrame(own)  # without its attrs, which pandas would copy at each step
    if not figures.keys().isdisjoint(names):
        theirs.columns = pd.Index(list(names.values()))
    table = pd.concat([theirs, pd.DataFrame(figures, index=own.index)], axis=1)
    table.attrs = {"units": {names[name]: unit for name, unit in units.items()}}
    return table
