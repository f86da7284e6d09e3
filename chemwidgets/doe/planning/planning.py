"""From factors and a budget of runs to a design."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reading import fold
from chemwidgets.common.tables import split_unit
from chemwidgets.doe.planning import classical
from chemwidgets.doe.planning.choose_kind import Aim, recommend
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.planning.kinds import KINDS, Request, build
from chemwidgets.doe.space.factors import Factor, Space
from chemwidgets.doe.space.levels import capitals_matter
from chemwidgets.doe.space.regions import planned_region
from chemwidgets.doe.space.run_sheets import PLAN_COLUMN, Plan
from chemwidgets.doe.space.terms import TermSpec

MAX_FACTORS = 30

Factors = Sequence[Factor] | Mapping[str, Sequence[Any]]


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
    request = Request(region, plan, n_runs, terms, resolution, centre_points, replicates, blocks, seed, progress)
    if kind is not None:
        return build(request, _known_kind(kind))
    if aim is not None:
        require_choice(aim, ("screen", "optimise"), "aim")
    if n_runs is None:
        raise InputError("Give a budget as n_runs, or name the kind of design.")
    return recommend(request, aim)


def make_space(factors: Factors, mixture: bool | Sequence[str] = False, total: float = 1.0) -> Space:
    made = (
        [_factor(name, values) for name, values in factors.items()] if isinstance(factors, Mapping) else list(factors)
    )
    if not 1 <= len(made) <= MAX_FACTORS:
        raise InputError(f"A design takes 1 to {MAX_FACTORS} factors, not {len(made)}.")
    for factor in made:
        for first, second in combinations(factor.levels, 2):
            if fold(first) == fold(second) and not capitals_matter(first, second):
                raise InputError(f"{factor.name!r} has one level twice, as {first!r} and {second!r}. Keep one.")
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
