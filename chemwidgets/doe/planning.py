"""From factors and a budget of runs to a design."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import split_unit
from chemwidgets.doe import classical
from chemwidgets.doe.blocking import assign_blocks
from chemwidgets.doe.designs import Design
from chemwidgets.doe.exchange import optimal_points
from chemwidgets.doe.factors import Factor, Floats, Space
from chemwidgets.doe.least_squares import decompose
from chemwidgets.doe.regions import Region, dialled, planned_region
from chemwidgets.doe.run_sheets import PLAN_COLUMN, Plan
from chemwidgets.doe.terms import Basis, TermSpec, resolve_terms

MAX_FACTORS = 30
_SPARE_RUNS = 3  # beyond the coefficients, to estimate the noise
_USUAL_CENTRE_POINTS = 3

Factors = Sequence[Factor] | Mapping[str, Sequence[Any]]
Aim = Literal["screen", "optimise"]

KINDS = {
    "full factorial": "Every combination of levels is run, so nothing is confounded.",
    "fractional factorial": "A balanced part of the full factorial; the alias table shows what it confounds.",
    "Plackett-Burman": "It finds main effects in the fewest runs, if interactions are small.",
    "definitive screening": "Main effects stay clear of interactions and curvature, and three levels can show a curve.",
    "face-centred composite": "Corners and face centres give each factor three levels, all within your ranges.",
    "rotatable composite": "It fits a full quadratic equally well in every direction, by going beyond your ranges.",
    "inscribed composite": "A rotatable design shrunk so that no run leaves your ranges.",
    "Box-Behnken": "It fits a full quadratic in few runs, and avoids the extreme corners.",
    "Latin hypercube": "It spreads the runs evenly, assuming no model.",
    "simplex lattice": "The pure components and evenly spaced blends fit Scheffé's model.",
    "simplex centroid": "Equal blends of every subset of the components fit Scheffé's model.",
    "D-optimal": "These runs pin down the model's coefficients best, within the budget and any constraints.",
    "I-optimal": "These runs predict best over the whole region, within the budget and any constraints.",
}
_LINEAR_KINDS = ("Plackett-Burman", "definitive screening", "Latin hypercube")


def design(
    factors: Factors,
    kind: str | None = None,
    *,
    n_runs: int | None = None,
    aim: Aim | None = None,
    terms: TermSpec | None = None,
    resolution: int | None = None,
    centre_points: int | None = None,
    replicates: int = 1,
    blocks: int = 1,
    constraints: Sequence[str] = (),
    mixture: bool | Sequence[str] = False,
    total: float = 1.0,
    responses: Sequence[str] = ("response",),
    seed: int = 0,
    progress: Progress = silent,
) -> Design:
    """Plan an experiment. Without `kind`, the design that suits the factors and the budget is chosen.

    factors: `Factor`s, or {"time (min)": (10, 60), "temp (°C)": (40, 80, 1), "solvent": ["THF", "DMF"]},
        where a third number is the finest step that the bench can dial.
    kind: one of `KINDS`.
    n_runs: the budget. Optimal designs and the Latin hypercube use all of it; the others must fit within it.
    aim: "screen" for which factors matter, or "optimise" for a full quadratic. By default, as the budget allows.
    terms: the model to plan for, as in `fit`. By default, the one that the kind of design is meant for.
    centre_points: in all, shared among the blocks. By default three, for a classical design with room for them.
    replicates: how often each other run is made.
    constraints: linear limits such as "time + 2*temp <= 200", which need an optimal design.
    mixture: True, or the names of the factors that are components adding up to `total`.

    >>> design({"time (min)": (10, 60), "temp (°C)": (40, 80), "eq": (1, 3)}, n_runs=17).summary
    'Face-centred composite: 17 runs.'
    """
    space = make_space(factors, mixture, total)
    counts = {
        "n_runs": (n_runs, 2),
        "centre_points": (centre_points, 0),
        "replicates": (replicates, 1),
        "blocks": (blocks, 1),
    }
    for name, (count, least) in counts.items():
        if count is not None and count not in range(least, classical.MAX_RUNS + 1):
            raise InputError(f"{name} must be a whole number from {least} to {classical.MAX_RUNS}, not {count!r}.")
    constraints = (constraints,) if isinstance(constraints, str) else tuple(constraints)
    region = planned_region(space, constraints)
    responses = (responses,) if isinstance(responses, str) else tuple(responses)
    plan = Plan(space.factors, responses, constraints, total, block="block" if blocks > 1 else None)
    columns = [plan.order, plan.block, PLAN_COLUMN, *space.names, *(split_unit(name)[0] for name in responses)]
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise InputError(f"The run sheet would have two columns named {repeated[0]!r}. Rename one.")
    request = _Request(region, plan, n_runs, terms, resolution, centre_points, replicates, blocks, seed, progress)
    if kind is not None:
        return _build(request, _known_kind(kind))
    if aim is not None:
        require_choice(aim, ("screen", "optimise"), "aim")
    if n_runs is None:
        raise InputError("Give a budget as n_runs, or name the kind of design.")
    return _recommend(request, aim)


def make_space(factors: Factors, mixture: bool | Sequence[str] = False, total: float = 1.0) -> Space:
    made = (
        [_factor(name, values) for name, values in factors.items()] if isinstance(factors, Mapping) else list(factors)
    )
    if not 1 <= len(made) <= MAX_FACTORS:
        raise InputError(f"A design takes 1 to {MAX_FACTORS} factors, not {len(made)}.")
    numeric = [factor.name for factor in made if not factor.levels]
    components = numeric if mixture is True else [split_unit(name)[0] for name in mixture or ()]
    for name in components:
        require_choice(name, numeric, "numeric factor")
    space = Space(tuple(replace(f, kind="component") if f.name in components else f for f in made), total)
    parts = [space.factors[index] for index in space.components]
    lows, highs = [part.low for part in parts], [part.high for part in parts]
    if parts and not (len(parts) > 1 and min(lows) >= 0 and sum(lows) < total < sum(highs) and max(highs) <= total):
        raise InputError(f"A mixture needs two or more components from 0 to {total:g} that can add up to that total.")
    return space


def _factor(name: str, values: Sequence[Any]) -> Factor:
    name, unit = split_unit(name)
    if isinstance(values, str) or len(values) < 2:
        raise InputError(f"Give {name!r} a range such as (10, 60), or two or more levels.")
    if any(isinstance(value, str) for value in values):
        return Factor(name, unit=unit, levels=tuple(values))
    if isinstance(values, tuple) and len(values) == 3 and values[2] <= values[1] - values[0]:
        return Factor(name, float(values[0]), float(values[1]), unit, step=float(values[2]))
    if len(values) > 2:
        raise InputError(f"Give {name!r} as (low, high) or (low, high, step), or write its levels as text.")
    return Factor(name, float(values[0]), float(values[1]), unit)


def _known_kind(kind: str) -> str:
    def plain(name: str) -> str:
        return "".join(filter(str.isalpha, name.casefold()))

    found = next((known for known in KINDS if plain(known) == plain(kind)), kind)
    require_choice(found, KINDS, "design called")
    return found


@dataclass(frozen=True)
class _Request:
    region: Region
    plan: Plan
    budget: int | None
    terms: TermSpec | None
    resolution: int | None
    centre_points: int | None
    replicates: int
    blocks: int
    seed: int
    progress: Progress

    @property
    def space(self) -> Space:
        return self.region.space

    def basis(self, terms: TermSpec, *, blocked: bool = False) -> Basis:
        space = self.space
        if blocked and self.plan.block:
            levels = tuple(map(str, range(1, self.blocks + 1)))
            space = replace(space, factors=(*space.factors, Factor(self.plan.block, levels=levels, kind="block")))
        return Basis(space, resolve_terms(terms, space, space.settable))

    def coefficients(self, terms: TermSpec) -> int:
        return len(self.basis(terms).columns) + self.blocks - 1

    @property
    def distinct_runs(self) -> int | None:
        """How many different runs the budget leaves beside the centre points that were asked for."""
        return None if self.budget is None else (self.budget - (self.centre_points or 0)) // self.replicates


def _recommend(request: _Request, aim: Aim | None) -> Design:
    """The first design, from the most to the least informative, that fits the budget and the model."""
    runs, budget = request.distinct_runs or 0, request.budget or 0
    if request.terms is None and aim == "optimise":
        request = replace(request, terms="saturated")
    needed = request.coefficients(request.terms or "linear")
    if runs < needed - bool(request.centre_points):
        raise InputError(
            f"That model has {needed} coefficients, so it needs at least {needed} different runs. Raise the budget."
        )
    quadratic = aim != "screen" and (aim == "optimise" or runs >= request.coefficients("saturated") + _SPARE_RUNS)
    for kind, changes in _choices(request, quadratic):
        with suppress(InputError):
            found = _build(replace(request, **changes), kind)
            if not found.decomposition.aliases and (found.df_residual or budget == needed):
                spare = f" That leaves {budget - found.n_runs} runs to confirm the result." * (
                    budget - found.n_runs > 1
                )
                allows = "allows" if quadratic else "is spent on screening, not on" if aim else "is too small for"
                lead = f"A budget of {budget} runs {allows} a full quadratic model." * (request.terms is None)
                return replace(found, reason=f"{lead} {found.reason}{spare}".strip())
    richest = "interaction" if runs >= request.coefficients("interaction") + _SPARE_RUNS else "linear"
    terms = request.terms or ("saturated" if quadratic else richest)
    found = _build(replace(request, terms=terms), "I-optimal" if quadratic else "D-optimal")
    return replace(found, reason=f"No classical design suits these factors and this budget. {found.reason}")


def _choices(request: _Request, quadratic: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    space = request.space
    if len(request.region.limits):
        return
    if space.components:
        yield from ((kind, {}) for kind in ("simplex centroid", "simplex lattice"))
    elif quadratic and space.of_kind("numeric"):
        least_centre = {
            "centre_points": request.centre_points if request.centre_points is not None else _USUAL_CENTRE_POINTS
        }
        yield from ((kind, least_centre) for kind in ("face-centred composite", "Box-Behnken"))
    else:
        yield "full factorial", {}
        yield "fractional factorial", {"resolution": 5}
        if len(space.of_kind("numeric")) >= 5:
            yield "definitive screening", {}
        yield "fractional factorial", {"resolution": 4}
        yield "Plackett-Burman", {}


def _build(request: _Request, kind: str) -> Design:
    space, rng = request.space, np.random.default_rng(request.seed)
    if not kind.endswith("optimal"):
        if len(request.region.limits):
            raise InputError(f"A {kind} design cannot keep to constraints. Use a D-optimal or I-optimal one.")
        if bool(space.components) != kind.startswith("simplex"):
            raise InputError("The simplex designs are for mixtures, and a mixture needs a simplex or optimal design.")
    points, terms = (_optimal if kind.endswith("optimal") else _classical)(request, kind, rng)
    if request.budget is not None and len(points) > request.budget:
        raise InputError(f"That {kind} design has {len(points)} runs, more than the budget of {request.budget}.")
    if len(points) > classical.MAX_RUNS:
        raise classical.too_many_runs(len(points))
    basis = request.basis(terms, blocked=True)
    points = rng.permutation(points)
    if request.plan.block:
        points = points[np.argsort(points[:, -1], kind="stable")]
    region = planned_region(basis.space, request.plan.constraints)
    return Design(kind, KINDS[kind], basis, region, points, len(points), request.plan)


def _centres(request: _Request, count: int, rng: np.random.Generator) -> Floats:
    region = request.region
    centre = region.centre if region.is_box or not count else region.corners(rng).mean(axis=0)
    points = dialled(classical.centre_points(request.space, centre, count), request.space)
    # Level by level, so that each block gets its share of every level.
    return (
        np.column_stack([points, np.arange(count) * request.blocks // max(count, 1)]) if request.plan.block else points
    )


def _classical(request: _Request, kind: str, rng: np.random.Generator) -> tuple[Floats, TermSpec]:
    space = request.space
    core = dialled(_core(request, kind, rng), space)
    terms = request.terms or _usual_terms(request, kind, core)
    points = np.tile(core, (request.replicates, 1))
    if request.plan.block:
        if request.blocks > len(points) // 2:
            raise InputError(f"{len(points)} runs cannot fill {request.blocks} blocks. Use fewer blocks.")
        if request.replicates % request.blocks == 0:
            blocks = np.arange(len(points)) // len(core) % request.blocks
        elif kind.endswith("composite") and request.blocks == 2:
            blocks = ((np.abs(points[:, space.of_kind("numeric")]) > 0.25).sum(axis=1) == 1).astype(int)
        else:
            blocks = assign_blocks(request.basis(terms), points, request.blocks, rng)
        points = np.column_stack([points, blocks])
    count = request.centre_points
    if count is None:
        wanted = 0 if kind == "Latin hypercube" or not space.of_kind("numeric", "component") else _USUAL_CENTRE_POINTS
        count = wanted if request.blocks == 1 or not wanted else 2 * request.blocks
        count = count if request.budget is None else max(min(count, request.budget - len(points)), 0)
    return np.vstack([points, _centres(request, count, rng)]), terms


def _core(request: _Request, kind: str, rng: np.random.Generator) -> Floats:
    space = request.space
    asked = request.basis(request.terms or "linear").terms
    if kind == "full factorial":
        return classical.full_factorial(space, max(term.count(term[0]) for term in asked) + 1)
    if kind == "fractional factorial":
        return classical.fractional_factorial(space, request.resolution, request.distinct_runs)
    if kind.endswith("composite"):
        return classical.central_composite(space, kind.split()[0])
    if kind == "Latin hypercube":
        return classical.latin_hypercube(space, max(request.distinct_runs or 10 * len(space.factors), 2), rng)
    if kind.startswith("simplex"):
        return classical.simplex(space, max(2, *map(len, asked)) if kind == "simplex lattice" else None)
    plain: dict[str, Callable[[Space], Floats]] = {
        "Plackett-Burman": classical.plackett_burman,
        "definitive screening": classical.definitive_screening,
        "Box-Behnken": classical.box_behnken,
    }
    return plain[kind](space)


def _usual_terms(request: _Request, kind: str, core: Floats) -> TermSpec:
    if kind.endswith("factorial"):
        return "linear" if decompose(request.basis("interaction"), core).aliases else "interaction"
    return "linear" if kind in _LINEAR_KINDS else "saturated"


def _optimal(request: _Request, kind: str, rng: np.random.Generator) -> tuple[Floats, TermSpec]:
    terms = request.terms or "saturated"
    basis, needed = request.basis(terms, blocked=True), request.coefficients(terms)
    count = needed + _SPARE_RUNS if request.distinct_runs is None else request.distinct_runs
    centres = _centres(request, request.centre_points or 0, rng)
    if count < 1 or count + bool(len(centres)) < needed:
        raise InputError(
            f"That model has {needed} coefficients, so it needs at least {needed} different runs. Raise the budget."
        )
    region = planned_region(basis.space, request.plan.constraints)
    points = optimal_points(
        basis,
        region,
        count,
        "D" if kind == "D-optimal" else "I",
        rng,
        made=centres,
        blocks=(np.arange(count) % request.blocks).astype(float) if request.plan.block else None,
        starts=_orthogonal_starts(basis, region, count),
        progress=request.progress,
    )
    return np.vstack([np.tile(points, (request.replicates, 1)), centres]), terms


def _orthogonal_starts(basis: Basis, region: Region, n_runs: int) -> list[Floats]:
    """Two-level orthogonal arrays of this size, which a search from random runs seldom finds once they are large."""
    space = basis.space
    two_level = region.is_box and not space.of_kind("block") and all(len(f.levels) <= 2 for f in space.factors)
    if not two_level or n_runs % 4 or any(len(set(term)) < len(term) for term in basis.terms):
        return []
    if max(map(len, basis.terms)) == 1:
        with suppress(ValueError):  # pydoe lacks a few sizes
            return [classical.plackett_burman(space, n_runs)]
        return []
    fraction = classical.fractional_factorial(space, most_runs=n_runs)
    return [np.tile(fraction, (n_runs // len(fraction), 1))] if n_runs % len(fraction) == 0 else []
