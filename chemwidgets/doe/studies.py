"""From a table to coded runs: which columns are factors, how they code, and which rows can be used."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.tables import TableSource, as_table, label, split_unit, units_of
from chemwidgets.doe.factors import Factor, Floats, Kind, Space, level_name, number_column
from chemwidgets.doe.layouts import Layout
from chemwidgets.doe.roles import guess_roles
from chemwidgets.doe.run_sheets import Plan, sheet_plan
from chemwidgets.doe.terms import PRESETS, TermSpec, parse_term, resolve_terms, term_name

_MIXTURE_TOLERANCE = 0.015
_MOST_LEVELS = 200


class StudyOptions(TypedDict, total=False):
    """How a table's columns and rows are used; see `fit`."""

    ranges: Mapping[str, tuple[float, float]] | None
    levels: Mapping[str, Sequence[Any]] | None
    qualitative: Collection[str]
    blocks: str | None
    mixture: bool | Sequence[str] | None
    exclude: Collection[int]


@dataclass(frozen=True, eq=False)
class Study(Layout):
    """The usable runs of one response. `rows` are their positions in the table, from 0."""

    table: pd.DataFrame
    response: str
    unit: str
    observed: Floats
    rows: NDArray[np.intp]
    left_out: Mapping[int, str]  # the reason for each other row
    plan: Plan | None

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
        return [f"{row_listing(rows)} left out: {reason}." for reason, rows in by_reason.items()]

    def term_names(self, terms: TermSpec, *, hierarchy: bool = True) -> list[str]:
        """The names of the terms that a preset or a list stands for, without blocks."""
        resolved = resolve_terms(terms, self.space, self.curved, hierarchy=hierarchy)
        return [term_name(term, self.space.names) for term in resolved if term[0] in self.space.settable]


def row_listing(positions: Sequence[int]) -> str:
    """'Rows 3 and 5', for people, who count from 1."""
    return f"{'Rows' if len(positions) > 1 else 'Row'} {listing(position + 1 for position in positions)}"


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
) -> Study:
    """Check a table and code its runs. Without `factors`, they are those in `terms`, or else are guessed.

    A run sheet's own blocks are allowed for, unless `blocks` is "".
    """
    factors = [factors] if isinstance(factors, str) else None if factors is None else list(factors)
    table = as_table(table, None if factors is None else [*factors, response, blocks or ""])
    if factors is None:
        factors, blocks = default_factors(table, response, terms, blocks)
    plan = sheet_plan(table)
    if blocks is None and plan and plan.block in table.columns and plan.block not in factors:
        blocks = plan.block
    names = [*factors, *([blocks] if blocks else [])]
    ranges, levels = dict(ranges or {}), dict(levels or {})
    _check_names(table, response, names, [*ranges, *levels, *qualitative])
    planned = plan.factors_in(table) if plan else {}

    dtypes = dict(zip(table.columns.tolist(), table.dtypes.tolist(), strict=True))
    levelled = {blocks, *levels, *qualitative, *(name for name in names if dtypes[name].kind not in "iuf")}
    levelled |= {name for name, factor in planned.items() if factor.levels}
    cells: dict[str, NDArray[Any]] = {
        name: table[name].to_numpy(dtype=object) if name in levelled else number_column(table, name) for name in names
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
    components, total = _mixture({name: cells[name] for name in factors if name not in levelled}, mixture)
    units = units_of(table)
    made = []
    for name, values in cells.items():
        if name in levelled:
            order = levels.get(name) or _level_order(table[name], values, planned.get(name))
            made.append(Factor(name, levels=tuple(order), kind="block" if name == blocks else "qualitative"))
            cells[name] = _level_indices(made[-1], table[name], rows)
        else:
            kind: Kind = "component" if name in components else "numeric"
            made.append(_numeric_factor(name, values, ranges.get(name), planned.get(name), units.get(name, ""), kind))
    space = Space(tuple(made), total)
    points = space.code(np.column_stack(list(cells.values())))
    return Study(space, points, table, response, units.get(response, ""), observed[rows], rows, left_out, plan)


def default_factors(
    table: pd.DataFrame, response: str, terms: TermSpec, blocks: str | None
) -> tuple[list[str], str | None]:
    columns = [name for name in table.columns if name not in (response, blocks)]
    if not (isinstance(terms, str) and terms in PRESETS):
        texts = [terms] if isinstance(terms, str) else [text for text in terms if text not in ("Intercept", blocks)]
        used = {index for text in texts for index in parse_term(text, columns)}
        return [columns[index] for index in sorted(used)], blocks
    roles = guess_roles(table)
    if blocks is None:
        blocks = next((name for name in columns if roles[name] == "block"), None)
    return [name for name in columns if roles[name] in ("factor", "qualitative factor")], blocks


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


def _usable_rows(columns: dict[str, NDArray[Any]], exclude: Collection[int]) -> tuple[NDArray[np.intp], dict[int, str]]:
    gaps = np.array([pd.isna(values) for values in columns.values()])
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
    extremes = float(values.min()), float(values.max())
    if extremes[0] == extremes[1]:
        raise _constant(name, f"{extremes[0]:g}")
    try:
        low, high = map(float, given if given is not None else (planned.low, planned.high) if planned else extremes)
    except (TypeError, ValueError) as error:
        raise InputError(f"The range of {name!r} must be two numbers, low and high, not {given!r}.") from error
    return Factor(name, low, high, unit, kind=kind, step=planned.step if planned and given is None else None)


def _level_order(column: pd.Series, values: NDArray[Any], planned: Factor | None) -> list[str]:
    present = {level_name(value) for value in values}
    if len(present) == 1:
        raise _constant(str(column.name), repr(present.pop()))
    if len(present) > _MOST_LEVELS:
        raise InputError(f"{column.name!r} has {len(present)} different values, too many for levels. Leave it out.")
    declared = (
        column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else planned.levels if planned else ()
    )
    known = [name for name in map(level_name, declared) if name in present]
    if len(known) == len(present):
        return known
    order = sorted(
        present, key=lambda name: [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
    )
    spellings: dict[str, str] = {}
    for name in order:
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            raise InputError(
                f"Column {column.name!r} has both {other!r} and {name!r}. Spell them alike, or, if they differ, "
                "tell them apart by more than capitals or list them in levels=."
            )
    return order


def _level_indices(factor: Factor, column: pd.Series, rows: NDArray[np.intp]) -> Floats:
    used = np.full(len(column), None, dtype=object)
    used[rows] = column.to_numpy(dtype=object)[rows]
    indices = factor.level_indices(used)[rows]
    if unused := [level for index, level in enumerate(factor.levels) if index not in indices]:
        raise InputError(f"No usable run has {factor.name!r} at {listing(map(repr, unused))}. Leave out that level.")
    return indices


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
