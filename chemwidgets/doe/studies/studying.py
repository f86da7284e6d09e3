"""From a table to coded runs: which columns are what, how they code, and which rows can be used."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.reading import Levels
from chemwidgets.common.tables import (
    TableSource,
    annotate,
    as_table,
    units_of,
)
from chemwidgets.doe.columns.arrangement import RunColumn
from chemwidgets.doe.columns.clues import FACTOR_ROLES, Role
from chemwidgets.doe.columns.coding import levelled_factor, numeric_factor, usable_rows
from chemwidgets.doe.columns.limits import check_size
from chemwidgets.doe.columns.mixtures import find_mixture
from chemwidgets.doe.columns.outcomes import Family, read_outcome
from chemwidgets.doe.columns.roles import Roles
from chemwidgets.doe.space.factors import Factor, Kind, Space, level_name, number_column
from chemwidgets.doe.space.levels import read_levels
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.run_sheets import match_plan, sheet_plan
from chemwidgets.doe.space.terms import (
    CURVATURE,
    PRESETS,
    TermSpec,
    parse_term,
)
from chemwidgets.doe.space.whole_plots import WholePlots
from chemwidgets.doe.studies.coded_runs import Study

_MOST_WHOLE_PLOTS = 1000


class StudyOptions(TypedDict, total=False):
    """How a table's columns and rows are used; see `fit`."""

    ranges: Mapping[str, tuple[float, float]] | None
    levels: Mapping[str, Sequence[Any]] | None
    qualitative: Collection[str]
    blocks: str | Sequence[str] | None
    covariates: str | Sequence[str]
    whole_plots: str | Sequence[str] | None
    family: Family | None
    trials: str | int | None
    success: object
    renamed: Mapping[str, str | None] | None
    mixture: bool | Sequence[str] | None
    exclude: Collection[int]
    roles: Mapping[str, str] | None
    units: Mapping[str, str] | None
    match_case: Mapping[str, bool] | None


def study(
    table: TableSource,
    response: str,
    factors: Sequence[str] | None = None,
    terms: TermSpec = "linear",
    *,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    levels: Mapping[str, Sequence[Any]] | None = None,
    qualitative: Collection[str] = (),
    blocks: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] = (),
    whole_plots: str | Sequence[str] | None = None,
    family: Family | None = None,
    trials: str | int | None = None,
    success: object = None,
    mixture: bool | Sequence[str] | None = None,
    exclude: Collection[int] = (),
    roles: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    match_case: Mapping[str, bool] | None = None,
    renamed: Mapping[str, str | None] | None = None,
) -> Study:
    """Check a table and code its runs, without fitting a model to them.

    Use it to look at runs that cannot be fitted yet, as in ``doe.plots.replicates(runs)``.

    Parameters
    ----------
    table, response, factors, terms
        As for `fit`. Without `factors`, they are those in `terms`, or else are read off the table.
    ranges, levels, qualitative, mixture
        How the factors are coded, as for `fit`.
    blocks, covariates, whole_plots
        How the runs were grouped and what else was measured, as for `fit`.
    family, trials, success
        What kind of response it is, as for `fit`.
    exclude, roles, units, match_case, renamed
        How the table is read, as for `fit`.

    Returns
    -------
    Study
        The usable runs. `observed` is their response, `rows` their positions in the table, and `notes` says what was
        left out.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> len(doe.study(doe.example(), "yield", exclude=[0]).rows)
    17
    """
    if len(parts := _listed(whole_plots)) > 1:
        table, whole_plots = _with_combinations(as_table(table), parts), " × ".join(parts)
    options: dict[str, Any] = {
        "ranges": ranges,
        "levels": levels,
        "blocks": blocks,
        "whole_plots": whole_plots,
        "mixture": mixture,
    }
    options |= {"roles": roles, "match_case": match_case, "family": family, "trials": trials, "success": success}
    factors = None if factors is None else _listed(factors)
    by_keyword: dict[Role, str | Sequence[str] | None] = {
        "block": blocks,
        "covariate": covariates or None,
        "whole plot": whole_plots,
        "trials": trials
        if isinstance(trials, str)
        else None
        if trials is None and family in (None, "binomial")
        else "",
    }
    others = [name for names in by_keyword.values() for name in _listed(names)]
    table = as_table(table, None if factors is None else [*factors, response, *others])
    check_size(table, columns=factors is None and isinstance(terms, str) and terms in PRESETS)
    ranges, levels, given, match_case = (
        dict(ranges or {}),
        dict(levels or {}),
        dict(roles or {}),
        dict(match_case or {}),
    )
    qualitative = [*_listed(qualitative), *levels]
    for name in (response, *others, *given, *(units or ()), *match_case):
        require_choice(name, table.columns.tolist(), "column")
    table = match_plan(annotate(table, units=units) if units else table, renamed, all_factors=factors is None)
    plan = sheet_plan(table)
    planned = plan.factors_in(table) if plan else {}
    dtypes = dict(zip(table.columns.tolist(), table.dtypes.tolist(), strict=True))

    aside = _set_aside(by_keyword, given, plan.roles(table) if plan else {}, [response, *(factors or ())])
    if factors is None:
        factors = _factors_in(terms, [name for name in dtypes if name not in (response, *aside)], aside)
    named = [*qualitative, *ranges, *(() if isinstance(mixture, bool) else mixture or ())]
    levelled = {*qualitative, *(name for name, factor in planned.items() if factor.levels and name not in given)}
    levelled |= {name for name, role in given.items() if role == "qualitative factor"}
    levelled |= {
        name
        for name, dtype in dtypes.items()
        if dtype.kind not in "iuf" and not (given.get(name) == "factor" and RunColumn(table, name).holds_numbers)
    }
    if factors is not None:
        factors += [n for n, role in given.items() if role in FACTOR_ROLES and n not in (*factors, response, *aside)]
    known = {
        name: ("qualitative factor" if name in levelled else "factor", "you named it as a factor")
        for name in (named if factors is None else factors)
    }
    ruled_out = [role for role, names in by_keyword.items() if names is not None and not names]
    read = Roles(
        table, given, known | aside | {response: ("response", "you chose to model it")}, bool(factors), ruled_out
    )
    if factors is not None:
        _check_names(table, response, factors, [*aside], [*ranges, *qualitative])
    if read.doubt:
        raise read.doubt
    apart = {name: role for name, (role, _) in aside.items()}
    if factors is None:
        factors = read.reading.columns(*FACTOR_ROLES)
        apart |= {name: role for name, role in read.by_column.items() if role in by_keyword}
        levelled |= set(read.reading.columns("qualitative factor"))
        _check_names(table, response, factors, [*apart], [*ranges, *qualitative])
    block_names = [
        name for name, role in apart.items() if role == "block" or (role == "covariate" and name in levelled)
    ]
    measured = [name for name, role in apart.items() if role == "covariate" and name not in block_names]
    plot_name = next((name for name, role in apart.items() if role == "whole plot"), None)
    names = [*factors, *measured, *block_names, *_listed(plot_name)]

    typed: dict[str, Levels] = {}
    for name in names:
        if name in levelled or name in block_names or (name == plot_name and dtypes[name].kind not in "iu"):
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
    if trials is None and family in (None, "binomial"):
        trials = next((name for name, role in apart.items() if role == "trials" and _counts(table, response)), None)
    outcome = read_outcome(table, response, family, trials or None, success)
    rows, left_out = usable_rows({response: outcome.values} | cells, exclude)
    cells, observed = {name: values[rows] for name, values in cells.items()}, outcome.values[rows]
    for name in (*block_names, *measured):
        if np.ptp(cells[name]) == 0:  # as while only the first block has been run
            del cells[name]
    if (observed == observed[0]).all():
        raise InputError(f"{response!r} is {observed[0]:g} in every run, so there is nothing to model.")
    plots = _whole_plots(plot_name, cells.pop(plot_name)) if plot_name else None

    if mixture is None and planned:
        mixture = [name for name in factors if name in planned and planned[name].kind == "component"]
    numeric = {name: cells[name] for name in factors if name not in typed}
    components, total = find_mixture(numeric, mixture, lambda run: read.row_names.name(rows[run]))
    unit_of = units_of(table)
    made = []
    for name, values in cells.items():
        kind: Kind = "block" if name in block_names else "component" if name in components else "numeric"
        if name in typed:
            factor, cells[name] = levelled_factor(
                table[name], typed[name], values, levels.get(name), planned.get(name), kind
            )
        elif name in measured:
            mean, half = float(values.mean()), float(np.ptp(values)) / 2
            factor = Factor(name, mean - half, mean + half, unit_of.get(name, ""), kind="covariate")
        else:
            factor = numeric_factor(name, values, ranges.get(name), planned.get(name), unit_of.get(name, ""), kind)
        made.append(factor)
    synonyms = {
        name: {way: level for level, ways in found.merged.items() for way in ways} for name, found in typed.items()
    }
    space = Space(tuple(made), total, synonyms)
    points = space.code(np.array(list(cells.values())).T)
    if pooled := Layout(space, points).centred_together:
        space = replace(space, pooled=pooled)
    merged = tuple(note for name, found in typed.items() for note in found.notes(name))
    unit = "" if outcome.family == "binomial" else unit_of.get(response, "")
    return Study(
        space, points, table, response, unit, observed, rows, left_out, plan, read, merged, options, outcome, plots
    )


def _listed(names: str | Iterable[str] | None) -> list[str]:
    return [names] * bool(names) if isinstance(names, str) else [] if names is None else list(names)


def _with_combinations(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """With a further column that numbers each combination of some others."""
    for name in names:
        require_choice(name, table.columns.tolist(), "column")
    codes = np.column_stack([read_levels(table, name, {})[0].codes for name in names])
    numbers = np.unique(codes, axis=0, return_inverse=True)[1].ravel() + 1
    return table.assign(**{" × ".join(names): np.where((codes < 0).any(axis=1), np.nan, numbers)})


def _counts(table: pd.DataFrame, response: str) -> bool:
    """Whether a column of trials can be this response's. The table may hold measurements too."""
    return RunColumn(table, response).is_whole


def _set_aside(
    by_keyword: Mapping[Role, str | Sequence[str] | None],
    given: Mapping[str, str],
    planned: Mapping[str, str],
    taken: Collection[str],
) -> dict[str, tuple[str, str]]:
    """The blocks, covariates, whole plots and trials, each with its reason. A keyword overrules the run sheet."""
    found: dict[str, tuple[str, str]] = {}
    for role, names in by_keyword.items():
        stated = [name for name, own in given.items() if own == role and name not in taken]
        if names is None and not (stated and role != "block"):
            free = (name for name, own in planned.items() if own == role and name not in (*given, *taken))
            found |= {name: (role, "the run sheet says so") for name in free if name not in found}
        found |= dict.fromkeys([*_listed(names), *(stated if names != "" else ())], (role, "you named it"))
    return found


def _whole_plots(name: str, labels: Floats) -> WholePlots | None:
    plots = WholePlots.of(name, labels)
    if len(plots) in (1, len(labels)):  # then they have no error apart from the runs'
        return None
    if len(plots) > _MOST_WHOLE_PLOTS:
        raise InputError(f"{name!r} has {len(plots):,} whole plots; the limit is {_MOST_WHOLE_PLOTS:,}.")
    return plots


def _factors_in(terms: TermSpec, columns: list[str], aside: Collection[str]) -> list[str] | None:
    """The columns that a list of terms names. A preset names none."""
    if isinstance(terms, str) and terms in PRESETS:
        return None
    texts = [text for text in _listed(terms) if text in columns or text not in ("Intercept", CURVATURE, *aside)]
    return [columns[index] for index in sorted({index for text in texts for index in parse_term(text, columns)})]


def _check_names(
    table: pd.DataFrame, response: str, factors: list[str], aside: list[str], mentioned: list[str]
) -> None:
    columns, used = table.columns.tolist(), [response, *factors, *aside]
    for name in used:
        require_choice(name, columns, "column")
    if not factors:
        raise InputError("No column is a factor. Give that role to the columns that were varied.")
    if repeated := [name for name in used if used.count(name) > 1]:
        raise InputError(f"Column {repeated[0]!r} has two roles. It can be one factor, a block or the response.")
    for name in mentioned:
        require_choice(name, used[1:], "factor")
