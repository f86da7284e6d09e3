"""From factors and a budget of runs to a design."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from chemwidgets.common.errors import InputError, checked_seed, require_choice, whole_number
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
_FRACTION = "fractional factorial"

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
    generators: Sequence[str] = (),
    hard_to_change: Sequence[str] = (),
    whole_plots: int | None = None,
    responses: Sequence[str] = ("response",),
    seed: int = 0,
    progress: Progress = silent,
) -> Design:
    """Plan an experiment. Without `kind`, the design that suits the factors and the budget is chosen.

    Parameters
    ----------
    factors : list of Factor, or mapping
        Such as ``{"time (min)": (10, 60), "temp (°C)": (40, 80, 1), "solvent": ["THF", "DMF"]}``, where a third number
        is the finest step that the bench can dial.
    kind : str, optional
        One of `KINDS`.
    n_runs : int, optional
        The budget. Optimal designs and the Latin hypercube use all of it, and a fraction the largest power of two
        within it. The others must fit within it.
    aim : {"screen", "optimise"}, optional
        Whether to find which factors matter, or to fit a full quadratic. By default, as the budget allows.
    terms : str or list of str, optional
        The model to plan for, as in `fit`. By default, the one that the kind of design is meant for.
    resolution : int, optional
        The least that a fraction may have.
    centre_points : int, optional
        In all, shared among the blocks. By default three, for a classical design with room for them.
    replicates : int
        How often each other run is made.
    blocks : int
        How many blocks to share the runs among.
    constraints : list of str
        Linear limits in the factors' own units, such as ``"time + 2*temp <= 200"``. They need an optimal design.
    mixture : bool or list of str
        True, or the names of the factors that are components.
    total : float
        What the components add up to, in their unit.
    generators : list of str
        Of a fraction, such as ``"D=ABC"`` or ``"E=-BC"``. Letters go by the order of the factors and skip I, unless a
        generator uses it. Names work too, as in ``"time = temp*dose"``.
    hard_to_change : list of str
        The factors that stay the same throughout each whole plot of a split-plot.
    whole_plots : int, optional
        How many there are. By default, enough to leave three over for their error.
    responses : list of str
        The headings of the run sheet's empty columns.
    seed : int
        Of the run order, and of any search.
    progress : callable
        Is told the share of the work that is done, and what is under way.

    Returns
    -------
    Design
        Its `table` has the runs, and `save` writes the run sheet.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.design({"time (min)": (10, 60), "temp (°C)": (40, 80), "eq": (1, 3)}, n_runs=17).summary
    'Face-centred composite: 17 runs.'
    """
    space = make_space(factors, mixture, total)
    counts = {
        "The budget of runs": (n_runs, 2),
        "The number of centre points": (centre_points, 0),
        "The number of replicates": (replicates, 1),
        "The number of blocks": (blocks, 1),
        "The number of whole plots": (whole_plots, 2),
    }
    for name, (count, least) in counts.items():
        if count is not None:
            whole_number(count, name, least, classical.MAX_RUNS)
    generators = (generators,) if isinstance(generators, str) else tuple(generators)
    names = [hard_to_change] if isinstance(hard_to_change, str) else hard_to_change
    hard = tuple(space.index(name if name in space.names else split_unit(name)[0]) for name in names)
    if whole_plots and not hard:
        raise InputError("Whole plots need a factor that is hard to change.", "Name it in hard_to_change=.")
    if generators and (kind := _known_kind(kind or _FRACTION)) != _FRACTION:
        raise InputError(f"Generators make a {_FRACTION} design, not a {kind} one. Clear them, or choose that.")
    if aim is not None:
        require_choice(aim, ("screen", "optimise"), "aim")
    constraints = (constraints,) if isinstance(constraints, str) else tuple(constraints)
    region = planned_region(space, constraints)
    responses = (responses,) if isinstance(responses, str) else tuple(responses)
    choices: dict[str, Any] = {
        "kind": kind,
        "n_runs": n_runs,
        "aim": aim,
        "centre_points": centre_points,
        "seed": checked_seed(seed),
    }
    choices |= {"replicates": replicates, "blocks": blocks, "whole_plots": whole_plots, "generators": generators}
    choices |= {
        "terms": terms if isinstance(terms, str) else None,
        "hard_to_change": tuple(space.names[index] for index in hard),
    }
    choices = {name: _plain(value) for name, value in choices.items() if value or value == 0}
    block, plots = "block" if blocks > 1 else None, "whole plot" if hard else None
    plan = Plan(space.factors, responses, constraints, total, block=block, whole_plots=plots, choices=choices)
    own = filter(None, [plan.order, block, plots, PLAN_COLUMN])
    columns = [*own, *space.names, *(split_unit(name)[0] for name in responses)]
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise InputError(f"The run sheet would have two columns named {repeated[0]!r}. Rename one.")
    request = Request(region, plan, n_runs, terms, resolution, centre_points, replicates, blocks, seed, progress)
    request = replace(request, generators=generators, hard=hard, whole_plots=whole_plots)
    if kind is None and n_runs is not None:
        return recommend(request, aim)
    if kind is None and not hard:
        raise InputError("Give a budget of runs, or choose a design.", "Those are n_runs= and kind=.")
    kind = _known_kind(kind or "full factorial")
    return build(replace(request, terms=terms or "linear") if aim == "screen" else request, kind)


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value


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
    shares = [factor.name for factor in made if not factor.levels and factor.low >= 0 and factor.high <= total]
    components = (
        (shares if len(shares) > 1 else numeric) if mixture is True else [split_unit(name)[0] for name in mixture or ()]
    )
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
        if values[2] > max(values[1], (values[1] - values[0]) / 4):  # as in (-1, 0, 1) or (-78, 0, 25)
            raise InputError(
                f"{name!r} has {values}, which may be three levels, or a range and a coarse step. For the range that "
                f"they span, give ({values[0]:g}, {values[2]:g}). For a step, use doe.Factor(..., step={values[2]:g})."
            )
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
