"""From what the user gave to a `Search`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import NOT_USED, Entry, Reading, RowNames
from chemwidgets.common.tables import TableSource, annotate, notes_of, split_unit, typed, units_of
from chemwidgets.doe.optimum.goals import Goal
from chemwidgets.doe.planning.planning import MAX_FACTORS, Factors, make_space
from chemwidgets.doe.sequential.problem.columns import (
    CANDIDATE_ROLES,
    CandidateColumn,
    CandidateColumns,
    find_column,
    read_candidates,
)
from chemwidgets.doe.sequential.problem.dimensions import Dimension
from chemwidgets.doe.sequential.problem.likeness import Known, LevelNames, LevelTables, take_tables, with_likeness
from chemwidgets.doe.sequential.problem.pools import Listed, Pool, Ranges, with_usual_step
from chemwidgets.doe.sequential.problem.responses import Bounds, Meaning, Response, read_response
from chemwidgets.doe.sequential.problem.search import ABSENT, Search, match_factors, read_points, read_results
from chemwidgets.doe.space.constraints import parse_constraints
from chemwidgets.doe.space.factors import Factor, Settings, Space
from chemwidgets.doe.space.regions import TOLERANCE, planned_region
from chemwidgets.doe.space.run_sheets import sheet_plan
from chemwidgets.doe.studies.studying import study

MAX_RESULTS, MAX_CANDIDATES, MAX_LEVELS = 5_000, 3_000_000, 20_000


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments of `suggest` that say what is searched."""

    goals: Mapping[str, Goal]
    bounds: Mapping[str, Bounds]
    candidates: TableSource | None
    factors: Factors | None
    constraints: tuple[str, ...]
    mixture: bool | Sequence[str]
    total: float
    fixed: Settings
    structures: LevelTables | bool | None
    descriptors: LevelTables | None
    roles: Mapping[str, str]
    words: Mapping[str, Meaning]
    exclude: Collection[int]


@dataclass(eq=False)
class _Offer:
    """The factors and the pool, before the results have added their levels and widened their ranges."""

    dimensions: list[Dimension]
    names: dict[str, LevelNames]
    pool: Pool
    entries: dict[str, Entry]
    known: dict[str, Known] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    components: Sequence[int] = ()
    total: float = 1.0


def assemble(source: TableSource | None, request: Request, progress: Progress) -> Search:
    results = read_results(source, request.goals)
    if len(results) > MAX_RESULTS:
        raise InputError(f"The results have {len(results):,} rows, and a search takes at most {MAX_RESULTS:,}.")
    headings = {name: find_column(results, name, request.goals) for name in request.goals}
    for name in (name for name, heading in headings.items() if heading is None and len(results)):
        require_choice(name, results.columns.tolist(), "column")
    if request.candidates is not None and request.factors is not None:
        raise InputError("Give either candidates or factors. With candidates, the factors are their columns.")
    offer = _ranges(results, request) if request.candidates is None else _listed(results, request, progress)
    columns = match_factors(results, offer.dimensions, "results")
    if both := set(columns.values()) & set(headings.values()):
        raise InputError(f"{both.pop()!r} cannot be both a factor and a response.")
    offered = {name: len(levels.names) for name, levels in offer.names.items()}
    points = read_points(results, offer.dimensions, offer.names, columns)
    counted = ~np.isin(np.arange(len(results)), list(request.exclude))
    responses, notes = _responses(results, request, headings, counted, offer)
    has_gap, has_result = np.isnan(points).any(axis=1), np.any([~np.isnan(r.values) for r in responses], axis=0)
    if (lost := np.flatnonzero(has_gap & has_result)).size:
        notes.append(f"Left out, for want of a setting: {RowNames.of(results).listing(lost)}.")
    for name, count in offered.items():
        if new := offer.names[name].names[count:]:
            notes.append(f"The results have {listing(map(repr, new))} for {name!r}, which is not on offer. They count.")
    rows = np.flatnonzero(counted & ~has_gap)
    dimensions = _completed(offer, points[rows], request, notes, progress)
    reading = _reading(results, offer, columns, [r.name for r in responses], request.roles, notes)
    for order in (name for name in reading.columns("run order") if results[name].dtype.kind in "iuf"):
        rows = rows[np.argsort(results[order].to_numpy(float)[rows], kind="stable")]
    kept = tuple(response.of_runs(rows) for response in responses)
    search = Search(
        dimensions,
        offer.names,
        offer.pool,
        results,
        columns,
        rows,
        points[rows],
        kept,
        reading,
        tuple(offer.components),
        offer.total,
    )
    return replace(search, pool=_narrowed(search, request)) if request.fixed or request.constraints else search


def _responses(
    results: pd.DataFrame, request: Request, headings: Mapping[str, str | None], counted: np.ndarray, offer: _Offer
) -> tuple[list[Response], list[str]]:
    responses, notes = [], []
    for name, goal in request.goals.items():
        heading = headings[name] or name
        table = results if headings[name] else pd.DataFrame({name: np.empty(0)})
        if heading not in units_of(table):
            table = annotate(
                table, units={heading: offer.entries[name].unit if name in offer.entries else split_unit(name)[1]}
            )
        response, said = read_response(table, heading, goal, request.bounds.get(name), request.words, counted)
        responses.append(response)
        notes += said
    return responses, notes


def _listed(results: pd.DataFrame, request: Request, progress: Progress) -> _Offer:
    assert request.candidates is not None
    table = read_candidates(request.candidates)
    if not 0 < len(table) <= MAX_CANDIDATES:
        raise InputError(f"Give 1 to {MAX_CANDIDATES:,} candidates, not {len(table):,}. For more, give factors.")
    read = CandidateColumns(table, results, request.goals, request.roles)
    factors = [read.columns[name] for name in read.reading.columns("factor", "qualitative factor")]
    if not 1 <= len(factors) <= MAX_FACTORS:
        raise InputError(f"The candidates must differ in 1 to {MAX_FACTORS} factors, not {len(factors)}.")
    dimensions, names, known, points = [], {}, {}, np.empty((len(factors), len(table))).T
    for index, column in enumerate(factors):
        progress(index / len(factors), "Reading the candidates")
        dimensions.append(Dimension(column.name, column.unit))
        if read.reading.role(column.name) == "factor":
            points[:, index] = read_points(table, dimensions[-1:], {}, {column.name: column.name})[:, 0]
            continue
        if column.distinct > MAX_LEVELS:
            raise InputError(f"{column.name!r} has {column.distinct:,} levels, and at most {MAX_LEVELS:,} are taken.")
        levels = names[column.name] = LevelNames(column.name, column.holds_smiles)
        positions = [levels.add(text or ABSENT) for text in column.texts]
        points[:, index] = np.array([*positions, levels.add(ABSENT) if column.count < len(table) else 0])[column.codes]
        known[column.name] = Known()
        if own := [
            name for name, owner in read.owners.items() if owner == column.name and read.reading.role(name) != "label"
        ]:
            known[column.name].take(table[own].iloc[column.first_rows], positions)
    notes = [note for note in notes_of(table) if note not in notes_of(results) and "holds numbers, but" not in note]
    rows = np.arange(len(table))
    if (has_gap := np.isnan(points).any(axis=1)).any():
        notes.append(f"Candidates that lack a setting are left out: {RowNames.of(table).listing(rows[has_gap][:100])}.")
        rows, points = rows[~has_gap], points[~has_gap]
    if not len(rows):
        raise InputError("Every candidate lacks a setting. Fill the gaps, or give that column the role 'not used'.")
    dimensions = [each if each.name in names else each.spanning(points[:, at]) for at, each in enumerate(dimensions)]
    numeric = [index for index, each in enumerate(dimensions) if each.name not in names]
    sums = points[:1000, numeric].sum(axis=1)
    is_blend = (
        len(numeric) > 1
        and len(sums) > 2
        and np.ptp(sums) < 0.03 * sums.min()
        and min(abs(np.median(sums) / total - 1) for total in (1, 100)) < 0.02
    )
    blend = (numeric, float(np.median(sums))) if is_blend else ((), 1.0)
    return _Offer(dimensions, names, Listed(table, rows, points), dict(read.reading.entries), known, notes, *blend)


def _ranges(results: pd.DataFrame, request: Request) -> _Offer:
    constraints, entries, notes = request.constraints, {}, []
    structures = _structures_beside_names(results)
    if request.factors is not None:
        space, why = make_space(request.factors, request.mixture, request.total), "you gave it as a factor"
    elif plan := sheet_plan(results):
        space, why = Space(plan.factors, plan.total), "the run sheet says so"
        constraints = tuple(dict.fromkeys((*plan.constraints, *constraints)))
    elif not len(results):
        raise InputError("With no results yet, give a table of candidates or the factors to choose from.")
    else:
        response = find_column(results, next(iter(request.goals))) or ""
        roles = {**request.roles, **dict.fromkeys(structures, NOT_USED)}
        runs = study(results, response, mixture=request.mixture or None, exclude=request.exclude, roles=roles)
        space, why = Space(tuple(runs.space.factors[index] for index in runs.space.settable), runs.space.total), ""
        entries = dict(runs.roles.reading.entries)
        notes.append("No candidates or factors were given, so the search keeps to the ranges and levels of the runs.")
    stepped = tuple(with_usual_step(factor, space.total) for factor in space.factors)
    names = {f.name: LevelNames.of(f.name, f.levels) for f in space.factors if f.levels}
    for factor in space.factors:
        if factor.levels and len(names[factor.name].names) < len(factor.levels):
            raise InputError(f"{factor.name!r} has one level twice, in two spellings. Keep one.")
        role = "qualitative factor" if factor.levels else "factor"
        entries.setdefault(factor.name, Entry(role, why, factor.unit, stated=True))
    dimensions = [
        Dimension(f.name, f.unit) if f.levels else Dimension(f.name, f.unit, f.low, f.high, is_geometric=not f.step)
        for f in stepped
    ]
    pool = Ranges(planned_region(Space(stepped, space.total), constraints), constraints)
    known = {name: Known() for name in names}
    for column, owner in structures.items():
        if owner in names and column not in names:
            known[owner].take(results[[column]], [names[owner].find(cell or "") for cell in typed(results, owner)])
            entries[column] = Entry("structure", f"it follows from {owner}")
    return _Offer(dimensions, names, pool, entries, known, notes, space.components, space.total)


def _structures_beside_names(results: pd.DataFrame) -> dict[str, str]:
    """Each column of SMILES that goes one to one with a column of names, and so is no factor of its own."""
    texts = [CandidateColumn(results, name) for name in results.columns.tolist() if results[name].dtype.kind == "O"]
    return {
        smiles.name: names.name
        for smiles, names in permutations(texts, 2)
        if smiles.distinct == names.distinct < names.count
        and names.determines(smiles)
        and smiles.holds_smiles
        and not names.holds_smiles
    }


def _completed(
    offer: _Offer, points: Floats, request: Request, notes: list[str], progress: Progress
) -> tuple[Dimension, ...]:
    """The dimensions with every level and what is known of it, and with ranges that take in the results."""
    for name, levels in offer.names.items():
        offer.known[name].smiles |= dict(enumerate(levels.names)) if levels.as_smiles else {}
    for tables in request.structures, request.descriptors:
        if tables is not None and not isinstance(tables, bool):
            take_tables(tables, offer.names, offer.known)
    dimensions = []
    for dimension, column in zip(offer.dimensions, points.T, strict=True):
        if dimension.name in offer.names:
            known = offer.known[dimension.name]
            known = Known({}, known.descriptors) if request.structures is False else known
            levelled = replace(dimension, levels=tuple(offer.names[dimension.name].names))
            dimension, said = with_likeness(levelled, known, progress)
            notes += said
        else:
            made = column[column > 0] if dimension.is_geometric else column  # a blank has no place among ratios
            dimension = replace(dimension, low=made.min(initial=dimension.low), high=made.max(initial=dimension.high))
        dimensions.append(dimension)
    return tuple(dimensions)


def _reading(
    results: pd.DataFrame,
    offer: _Offer,
    columns: Mapping[str, str],
    responses: Sequence[str],
    roles: Mapping[str, str],
    notes: Sequence[str],
) -> Reading:
    """The columns of the candidates or the factors, and then any others of the results."""
    units, entries, plan = units_of(results), dict(offer.entries), sheet_plan(results)
    planned = plan.roles(results) if plan else {}
    for name in results.columns.tolist():
        if name in responses:
            entries[name] = Entry("response", "you named it", units.get(name, ""), stated=True)
        elif name not in entries and name not in columns.values():
            role = planned.get(name, roles.get(name))
            role = role if role in ("label", "run order", "block") else NOT_USED
            entries[name] = Entry(role, "it is no factor of the search", units.get(name, ""))
    for name in roles:
        require_choice(name, [*entries, *columns.values()], "column")
    blocks = [name for name, entry in entries.items() if entry.role in ("block", "whole plot", "covariate")]
    blocked = [f"Any shift that is due to {listing(blocks)} is taken for noise."] if blocks else []
    read = (
        note for note in notes_of(results) if not any(note.startswith(f"Column {name!r} holds") for name in responses)
    )
    return Reading(entries, CANDIDATE_ROLES, (*read, *offer.notes, *notes, *blocked), roles)


def _narrowed(search: Search, request: Request) -> Pool:
    """The pool, less what held factors and constraints rule out."""
    pool = search.pool
    if isinstance(pool, Ranges):
        space, low, high = pool.region.space, pool.region.low.copy(), pool.region.high.copy()
        for name, value in request.fixed.items():
            index = search.index(name)
            low[index] = high[index] = (search.setting(index, value) - space.centres[index]) / space.scales[index]
        return replace(pool, region=replace(pool.region, low=low, high=high))
    allowed = search.matching(pool.points, [request.fixed]) | (not request.fixed)
    if request.constraints:
        numeric = [index for index, each in enumerate(search.dimensions) if each.low < each.high and not each.levels]
        space = Space(tuple(Factor(d.name, d.low, d.high, d.unit) for d in (search.dimensions[at] for at in numeric)))
        rows, limits = parse_constraints(request.constraints, space)
        allowed &= ((pool.points[:, numeric] - space.centres) / space.scales @ rows.T <= limits + TOLERANCE).all(axis=1)
    if not allowed.any():
        raise InputError("No candidate has the held settings and meets every constraint. Loosen one.")
    return Listed(pool.table, pool.rows[allowed], pool.points[allowed])
