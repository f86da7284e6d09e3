"""Making a design of a given kind."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, checked_seed, listing
from chemwidgets.common.progress import Progress
from chemwidgets.doe.planning import classical
from chemwidgets.doe.planning.blocking import assign_blocks
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.planning.optimal import optimal_points
from chemwidgets.doe.planning.splitting import split_into_plots
from chemwidgets.doe.regression.least_squares import decompose
from chemwidgets.doe.space.factors import Factor, Space
from chemwidgets.doe.space.regions import Region, dialled, planned_region
from chemwidgets.doe.space.run_sheets import Plan
from chemwidgets.doe.space.terms import MAX_COEFFICIENTS, Basis, TermSpec, n_columns, resolve_terms
from chemwidgets.doe.space.whole_plots import WholePlots

SPARE_RUNS = 3  # beyond the coefficients, to estimate the noise
USUAL_CENTRE_POINTS = 3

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
"""The kinds of design, and what each is good for."""
_LINEAR_KINDS = ("Plackett-Burman", "definitive screening", "Latin hypercube")


@dataclass(frozen=True)
class Request:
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
    generators: tuple[str, ...] = ()
    hard: tuple[int, ...] = ()  # the factors that are hard to change
    whole_plots: int | None = None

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
        space = self.space
        return n_columns(resolve_terms(terms, space, space.settable), space) + (not space.components) + self.blocks - 1

    def affords(self, terms: TermSpec, spare: int = SPARE_RUNS) -> bool:
        """Whether the budget, or with none the limit on runs, can fit a model."""
        runs = classical.MAX_RUNS // self.replicates if self.distinct_runs is None else self.distinct_runs
        return self.coefficients(terms) + spare <= runs

    @property
    def distinct_runs(self) -> int | None:
        """How many different runs the budget leaves beside the centre points that were asked for."""
        return None if self.budget is None else (self.budget - (self.centre_points or 0)) // self.replicates


def too_few_runs(needed: int) -> InputError:
    return InputError(
        f"That model has {needed} coefficients, so it needs at least {needed} different runs. Raise the budget."
    )


def build(request: Request, kind: str) -> Design:
    space, rng = request.space, np.random.default_rng(checked_seed(request.seed))
    if not kind.endswith("optimal"):
        if len(request.region.limits):
            raise InputError(f"A {kind} design cannot keep to constraints. Use a D-optimal or I-optimal one.")
        if bool(space.components) != kind.startswith("simplex"):
            raise InputError("The simplex designs are for mixtures, and a mixture needs a simplex or optimal design.")
    points, terms = (_optimal if kind.endswith("optimal") else _classical)(request, kind, rng)
    _check_count(request, kind, len(points))
    basis = request.basis(terms, blocked=True)
    points = rng.permutation(points)
    if request.plan.block:
        points = points[np.argsort(points[:, -1], kind="stable")]
    region = planned_region(basis.space, request.plan.constraints)
    plots, reason = None, KINDS[kind]
    if request.plan.whole_plots:
        points, codes = split_into_plots(basis, points, request.hard, request.whole_plots, rng)
        plots = WholePlots(request.plan.whole_plots, codes)
        names = listing(space.names[index] for index in request.hard)
        if len(plots) == len(points):
            raise InputError(f"No two of these runs share their {names}. Choose a factorial or an optimal design.")
        reason += f" Set {names} afresh for each whole plot."
    plan = replace(request.plan, terms=terms if isinstance(terms, str) else tuple(terms))
    return Design(kind, reason, basis, region, points, len(points), plan, plots=plots)


def _check_count(request: Request, kind: str, count: int) -> None:
    if request.budget is not None and count > request.budget:
        raise InputError(f"That {kind} design has {count} runs, more than the budget of {request.budget}.")
    if count > classical.MAX_RUNS:
        raise classical.too_many_runs(count)


def _centres(request: Request, count: int, rng: np.random.Generator) -> Floats:
    region = request.region
    centre = region.centre if region.is_box or not count else region.corners(rng).mean(axis=0)
    points = dialled(classical.centre_points(request.space, centre, count), request.space)
    # Level by level, so that each block gets its share of every level.
    return (
        np.column_stack([points, np.arange(count) * request.blocks // max(count, 1)]) if request.plan.block else points
    )


def _classical(request: Request, kind: str, rng: np.random.Generator) -> tuple[Floats, TermSpec]:
    space = request.space
    core = dialled(_core(request, kind, rng), space)
    _check_count(request, kind, len(core) * request.replicates + (request.centre_points or 0))
    terms = request.terms or _usual_terms(request, kind, core)
    points = np.tile(core, (request.replicates, 1))
    if request.plan.block:
        if request.blocks > len(points) // 2:
            raise InputError(f"{len(points)} runs cannot fill {request.blocks} blocks. Use fewer blocks.")
        if request.replicates % request.blocks == 0:
            blocks: Integers = np.arange(len(points)) // len(core) % request.blocks
        elif kind.endswith("composite") and request.blocks == 2:
            blocks = ((np.abs(points[:, space.of_kind("numeric")]) > 0.25).sum(axis=1) == 1).astype(int)
        else:
            blocks = assign_blocks(request.basis(terms), points, request.blocks, rng, request.progress)
        points = np.column_stack([points, blocks])
    count = request.centre_points
    if count is None:
        wanted = 0 if kind == "Latin hypercube" or not space.of_kind("numeric", "component") else USUAL_CENTRE_POINTS
        count = wanted if request.blocks == 1 or not wanted else 2 * request.blocks
        count = count if request.budget is None else max(min(count, request.budget - len(points)), 0)
    return np.vstack([points, _centres(request, count, rng)]), terms


def _core(request: Request, kind: str, rng: np.random.Generator) -> Floats:
    space = request.space
    asked = request.basis(request.terms or "linear").terms
    if kind == "full factorial":
        return classical.full_factorial(space, max(term.count(term[0]) for term in asked) + 1)
    if kind == "fractional factorial":
        return classical.fractional_factorial(space, request.resolution, request.distinct_runs, request.generators)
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


def _usual_terms(request: Request, kind: str, core: Floats) -> TermSpec:
    if kind.endswith("factorial"):
        too_many = request.coefficients("interaction") - request.blocks >= min(len(core), MAX_COEFFICIENTS)
        return "linear" if too_many or decompose(request.basis("interaction"), core).aliases else "interaction"
    return "linear" if kind in _LINEAR_KINDS else "saturated"


def _optimal(request: Request, kind: str, rng: np.random.Generator) -> tuple[Floats, TermSpec]:
    richest = (terms for terms in ("saturated", "interaction") if request.affords(terms, -bool(request.centre_points)))
    terms = request.terms or next(richest, "linear")
    basis, needed = request.basis(terms, blocked=True), request.coefficients(terms)
    count = needed + SPARE_RUNS if request.distinct_runs is None else request.distinct_runs
    _check_count(request, kind, count * request.replicates + (request.centre_points or 0))
    centres = _centres(request, request.centre_points or 0, rng)
    if count < 1 or count + bool(len(centres)) < needed:
        raise too_few_runs(needed)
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
