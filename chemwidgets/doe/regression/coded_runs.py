"""From a table to coded runs: which columns are factors, how they code, and which rows can be used."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.reading import Levels, RowNames
from chemwidgets.common.tables import (
    TableSource,
    annotate,
    as_table,
    as_typed,
    label,
    source_name,
    split_unit,
    units_of,
)
from chemwidgets.common.units import same_unit
from chemwidgets.doe.columns.arrangement import MOST_LEVELS, RunColumn
from chemwidgets.doe.columns.clues import FACTOR_ROLES
from chemwidgets.doe.columns.roles import Roles
from chemwidgets.doe.space.factors import Factor, Kind, Space, level_name, number_column
from chemwidgets.doe.space.levels import find_level, read_levels
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.run_sheets import Plan, sheet_plan
from chemwidgets.doe.space.terms import (
    PRESETS,
    Term,
    TermSpec,
    in_order,
    parents,
    parse_term,
    pretty,
    resolve_terms,
    term_names,
)

_MOST_CANDIDATES = 120
_MIXTURE_TOLERANCE = 0.015


class StudyOptions(TypedDict, total=False):
    """How a table's columns and rows are used; see `fit`."""

    ranges: Mapping[str, tuple[float, float]] | None
    levels: Mapping[str, Sequence[Any]] | None
    qualitative: Collection[str]
    blocks: str | None
    mixture: bool | Sequence[str] | None
    exclude: Collection[int]
    roles: Mapping[str, str] | None
    units: Mapping[str, str] | None
    match_case: Mapping[str, bool] | None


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
        names = self.roles.reading.columns("label", "run order", "block", "qualitative factor")
        return beside(as_typed(self.table, names)[names].iloc[list(rows)], figures)

    @property
    def label(self) -> str:
        return label(self.response, self.unit)

    @property
    def name(self) -> str:
        """The response's name without its unit."""
        return split_unit(self.response)[0]

    @property
    def excluded(self) -> list[int]:
        """The complete rows that were left out on request."""
        return [row for row, reason in self.left_out.items() if reason == "excluded"]

    @property
    def notes(self) -> list[str]:
        by_reason: dict[str, list[int]] = {}
        for row, reason in self.left_out.items():
            by_reason.setdefault(reason, []).append(row)
        return [*(f"{self.row_listing(rows)} left out: {why}." for why, rows in by_reason.items()), *self.merged]

    def term_names(self, terms: TermSpec, *, hierarchy: bool = True) -> list[str]:
        """The names of the terms that a preset or a list stands for, without blocks."""
        return term_names(resolve_terms(terms, self.space, self.curved, hierarchy=hierarchy), self.space)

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
        offered = resolve_terms("saturated", self.space, self.curved)
        if len(offered) > _MOST_CANDIDATES:
            offered = resolve_terms("squared", self.space, self.curved)
        return tuple(in_order(term for term in {*offered, *chosen} if term[0] in self.space.settable))

    def offered_terms(self, chosen: Iterable[str] = ()) -> list[str]:
        """`candidate_terms`, by name."""
        return term_names(self.candidate_terms(parse_term(text, self.space.names) for text in chosen), self.space)

    def toggled(self, chosen: Sequence[str], name: str, *, hierarchy: bool = True) -> tuple[str, ...]:
        """The terms with one added, or dropped. With hierarchy, those that are built on it go too."""
        term = parse_term(name, self.space.names)
        terms = {text: parse_term(text, self.space.names) for text in chosen}
        if term not in terms.values():
            return (*chosen, name)
        return tuple(t for t, other in terms.items() if other != term and not (hierarchy and term in parents(other)))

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


def study(
    table: TableSource,
    response: str,
    factors: Sequence[str] | None = None,
    terms: TermSpec = "linear",
    *,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    qualitative: Collection[str] = (),
    blocks: str | None = None,
    mixture: bool | Sequence[str] | None = None,
    exclude: Collection[int] = (),
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    match_case: Mapping[str, bool] | None = None,
) -> Study:
    """Check a table and code its runs. Without `factors`, they are those in `terms`, or else are read off the table.

    A run sheet's own blocks are allowed for, unless `blocks` is "".
    """
    options = {
        "ranges": ranges,
        "levels": levels,
        "blocks": blocks,
        "mixture": mixture,
        "roles": roles,
        "match_case": match_case,
    }
    factors = [factors] if isinstance(factors, str) else None if factors is None else list(factors)
    table = as_table(table, None if factors is None else [*factors, response, blocks or ""])
    ranges, levels, given, match_case = (
        dict(ranges or {}),
        dict(levels or {}),
        dict(roles or {}),
        dict(match_case or {}),
    )
    qualitative = [*([qualitative] if isinstance(qualitative, str) else qualitative), *levels]
    for name in (response, *given, *(units or ()), *match_case):
        require_choice(name, table.columns.tolist(), "column")
    table = annotate(table, units=units) if units else table
    plan = sheet_plan(table)
    planned = plan.factors_in(table) if plan else {}
    dtypes = dict(zip(table.columns.tolist(), table.dtypes.tolist(), strict=True))

    if blocks is None:
        blocks = next((name for name, role in given.items() if role == "block"), None)
    if factors is None:
        factors = _factors_in(terms, [name for name in dtypes if name not in (response, blocks)], blocks)
    named = [*qualitative, *ranges, *(() if isinstance(mixture, bool) else mixture or ())]
    levelled = {*qualitative, *(name for name, factor in planned.items() if factor.levels and name not in given)}
    levelled |= {name for name, role in given.items() if role == "qualitative factor"}
    levelled |= {
        name
        for name, dtype in dtypes.items()
        if dtype.kind not in "iuf" and not (given.get(name) == "factor" and RunColumn(table, name).holds_numbers)
    }
    if factors is not None:
        factors += [n for n, role in given.items() if role in FACTOR_ROLES and n not in (*factors, response, blocks)]
        if blocks is None and plan and plan.block in dtypes and plan.block not in (*factors, *given):
            blocks = plan.block
    known = {
        name: ("qualitative factor" if name in levelled else "factor", "you named it as a factor")
        for name in (named if factors is None else factors)
    }
    known |= (
        {blocks: ("block", "the run sheet says so" if plan and blocks == plan.block else "you named it")}
        if blocks
        else {}
    )
    read = Roles(
        table, given, known | {response: ("response", "you chose to model it")}, factors is not None, blocks != ""
    )
    if factors is None:
        reading = read.settled()
        factors, blocks = reading.columns(*FACTOR_ROLES), next(iter(reading.columns("block")), None)
        levelled |= set(reading.columns("qualitative factor"))
    names = [*factors, *([blocks] if blocks else [])]
    _check_names(table, response, names, [*ranges, *qualitative])

    typed: dict[str, Levels] = {}
    for name in names:
        if name in levelled or name == blocks:
            declared = [*map(level_name, levels.get(name, ()))] or (planned[name].levels if name in planned else ())
            typed[name], doubt = read_levels(table, name, match_case, declared)
            if doubt:
                raise doubt
    cells = {
        name: np.where(typed[name].codes < 0, np.nan, typed[name].codes)
        if name in typed
        else number_column(table, name)
        for name in names
    }
    observed = number_column(table, response)
    rows, left_out = _usable_rows({response: observed} | cells, exclude)
    cells = {name: values[rows] for name, values in cells.items()}
    if blocks and len(set(cells[blocks])) == 1:  # as while only the first block has been run
        del cells[blocks]
    if np.ptp(observed[rows]) == 0:
        raise InputError(f"{response!r} is {observed[rows[0]]:g} in every run, so there is nothing to model.")

    if mixture is None and planned:
        mixture = [name for name in factors if name in planned and planned[name].kind == "component"]
    components, total = _mixture({name: cells[name] for name in factors if name not in typed}, mixture)
    unit_of = units_of(table)
    made = []
    for name, values in cells.items():
        kind: Kind = "block" if name == blocks else "component" if name in components else "numeric"
        if name in typed:
            factor, cells[name] = _levelled(table[name], typed[name], values, levels.get(name), planned.get(name), kind)
        else:
            factor = _numeric_factor(name, values, ranges.get(name), planned.get(name), unit_of.get(name, ""), kind)
        made.append(factor)
    synonyms = {
        name: {way: level for level, ways in found.merged.items() for way in ways} for name, found in typed.items()
    }
    space = Space(tuple(made), total, synonyms)
    points = space.code(np.column_stack(list(cells.values())))
    merged = tuple(note for name, found in typed.items() for note in found.notes(name))
    unit = unit_of.get(response, "")
    return Study(space, points, table, response, unit, observed[rows], rows, left_out, plan, read, merged, options)


def _factors_in(terms: TermSpec, columns: list[str], blocks: str | None) -> list[str] | None:
    """The columns that a list of terms names. A preset names none."""
    if isinstance(terms, str) and terms in PRESETS:
        return None
    texts = [terms] if isinstance(terms, str) else [text for text in terms if text not in ("Intercept", blocks)]
    return [columns[index] for index in sorted({index for text in texts for index in parse_term(text, columns)})]


def _check_names(table: pd.DataFrame, response: str, factors: list[str], mentioned: list[str]) -> None:
    columns = table.columns.tolist()
    for name in [response, *factors]:
        require_choice(name, columns, "column")
    if not factors:
        raise InputError("No column is a factor. Name the columns that were varied.")
    if repeated := [name for name in factors if [response, *factors].count(name) > 1]:
        raise InputError(f"Column {repeated[0]!r} has two roles. It can be one factor, the block or the response.")
    for name in mentioned:
        require_choice(name, factors, "factor")


def _usable_rows(columns: dict[str, Floats], exclude: Collection[int]) -> tuple[Integers, dict[int, str]]:
    gaps = np.array([np.isnan(values) for values in columns.values()])
    usable = np.asarray(~gaps.any(axis=0))
    left_out = {
        int(row): f"no value for {listing(name for name, gap in zip(columns, gaps[:, row], strict=True) if gap)}"
        for row in np.flatnonzero(~usable)
    }
    for row in exclude:
        if row not in range(len(usable)):
            raise InputError(f"Cannot exclude row {row!r}: positions run from 0 to {len(usable) - 1}.")
        usable[row] = False
        left_out.setdefault(int(row), "excluded")
    if usable.sum() < 2:
        emptiest = list(columns)[gaps.sum(axis=1).argmax()]
        reason = f" Fill in column {emptiest!r}." if gaps.any() else ""
        raise InputError(f"Only {usable.sum()} of the {len(usable)} rows can be used.{reason}")
    return np.flatnonzero(usable), dict(sorted(left_out.items()))


def _constant(name: str, value: object) -> InputError:
    return InputError(f"{name!r} is {value} in every run that is used, so its effect cannot be found. Leave it out.")


def _numeric_factor(
    name: str, values: Floats, given: tuple[float, float] | None, planned: Factor | None, unit: str, kind: Kind
) -> Factor:
    if planned and (planned.levels or (unit and planned.unit and not same_unit(unit, planned.unit))):
        planned = None
    extremes = float(values.min()), float(values.max())
    if extremes[0] == extremes[1]:
        raise _constant(name, f"{extremes[0]:g}")
    try:
        low, high = map(float, given if given is not None else (planned.low, planned.high) if planned else extremes)
    except (TypeError, ValueError) as error:
        raise InputError(f"The range of {name!r} must be two numbers, low and high, not {given!r}.") from error
    return Factor(name, low, high, unit, kind=kind, step=planned.step if planned and given is None else None)


def _levelled(
    column: pd.Series, typed: Levels, codes: Floats, given: Sequence[Any] | None, planned: Factor | None, kind: Kind
) -> tuple[Factor, Floats]:
    """A factor with the levels that the runs use, and each run's index among them."""
    name = str(column.name)
    used, positions = np.unique(codes.astype(int), return_inverse=True)
    present = [typed.names[code] for code in used]
    if len(present) == 1:
        raise _constant(name, repr(present[0]))
    if len(present) > MOST_LEVELS:
        raise InputError(f"{name!r} has {len(present)} different values, too many for levels. Leave it out.")
    usual = (
        column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else planned.levels if planned else ()
    )
    order = [level_name(level) for level in given or usual]
    found = [find_level(level, order) for level in present]
    if given and None in found:
        raise InputError(f"{name!r} has the level {present[found.index(None)]!r}, which is not among those listed.")
    if given and (unused := [level for index, level in enumerate(order) if index not in found]):
        raise InputError(f"No usable run has {name!r} at {listing(map(repr, unused))}. Leave out that level.")
    if given or (None not in found and len(set(found)) == len(found)):
        present = [order[index or 0] for index in found]
        order = [level for level in order if level in present]
    else:
        order = sorted(present, key=_natural_order)
    return Factor(name, levels=tuple(order), kind=kind), np.array([*map(order.index, present)], dtype=float)[positions]


def _natural_order(level: str) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", level)]


def _mixture(numeric: dict[str, Floats], mixture: bool | Sequence[str] | None) -> tuple[list[str], float]:
    """The components and their total. Unasked, three or more factors that add up to 1 or 100 are a mixture."""
    names = list(numeric) if mixture is None or mixture is True else list(mixture or ())
    for name in names:
        require_choice(name, numeric, "numeric factor")
    if not names or (mixture is None and len(names) < 3):
        return [], 1.0
    amounts = np.array([numeric[name] for name in names])
    sums = amounts.sum(axis=0)
    for total in (1.0, 100.0) if mixture is None else (1.0, 100.0, float(np.median(sums))):
        if total > 0 and amounts.min() >= 0 and np.abs(sums / total - 1).max() <= _MIXTURE_TOLERANCE:
            return names, total
    if mixture is None:
        return [], 1.0
    raise InputError(
        f"The components of a mixture are never negative and add up to one total, but {listing(names)} add up to "
        f"anything from {sums.min():g} to {sums.max():g}."
    )
