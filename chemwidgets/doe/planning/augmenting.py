"""More runs for an experiment that is already made."""

from dataclasses import replace
from typing import Literal

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, checked_seed, listing, require_choice
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import as_typed
from chemwidgets.doe.planning import classical
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.planning.optimal import optimal_points
from chemwidgets.doe.planning.splitting import split_into_plots
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.factors import Factor, Space
from chemwidgets.doe.space.regions import dialled, planned_region
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.run_sheets import Plan
from chemwidgets.doe.space.terms import Basis, TermSpec, resolve_terms, term_names
from chemwidgets.doe.space.whole_plots import WholePlots

Augmentation = Literal["fold-over", "axial", "best next"]
REASONS: dict[Augmentation, str] = {
    "fold-over": "Every run is mirrored, which frees the main effects from two-factor interactions.",
    "axial": "A pair of runs along each factor lets the model curve.",
    "best next": "These runs add the most to what is known of the model's coefficients. They do not seek the optimum.",
}
_NEW_CENTRE_POINTS = 2


def augment(
    model: Model,
    how: Augmentation = "best next",
    *,
    n_runs: int = 4,
    terms: TermSpec | None = None,
    distance: float = 1.0,
    new_block: bool | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Design:
    """Plan further runs for the table that a model was fitted to.

    They make the model more precise, and take no notice of which results were good. To seek the optimum, use `suggest`.

    Parameters
    ----------
    model : Model
        As `fit` gives.
    how : {"best next", "fold-over", "axial"}
        "best next" adds the most to what is known of the coefficients, by the D criterion. "fold-over" mirrors every
        run. "axial" adds a pair of runs along each factor, and two centre points.
    n_runs : int
        How many "best next" runs to add.
    terms : str or list of str, optional
        The model to plan for. For "best next" it is by default the model's own terms, with any that it had to leave
        out.
    distance : float
        Of the axial runs from the centre, in coded units.
    new_block : bool, optional
        Whether to allow for a shift since the first runs. By default it is on, except for "best next".
    seed : int
        Of the run order and the search.
    progress : callable
        Is told the share of the work that is done, and what is under way.

    Returns
    -------
    Design
        Its `table` has the new runs, and its run sheet holds the old and the new.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> more = doe.augment(doe.fit(doe.example(), "yield"), n_runs=4)
    >>> len(more.table), len(more.run_sheet())
    (4, 22)
    """
    require_choice(how, REASONS, "way to add runs called")
    if n_runs not in range(1, classical.MAX_RUNS + 1) or not 0 < distance <= 10:
        raise InputError(f"Add 1 to {classical.MAX_RUNS} runs, at an axial distance above 0 and at most 10.")
    study, rng = model.study, np.random.default_rng(checked_seed(seed))
    kept = [*study.space.settable, *study.space.of_kind("block")[-1:]]  # no other block or covariate can be planned
    space = replace(study.space, factors=tuple(study.space.factors[index] for index in kept), pooled=())
    made, earlier = study.points[:, kept], study.table.reset_index(drop=True)
    earlier = as_typed(earlier, study.roles.reading.columns("label", "block", "whole plot", "qualitative factor"))
    if how != "best next" and space.components:
        raise InputError(f"A mixture has no {how} points. Ask for the best next runs.")
    if new_block or (new_block is None and how != "best next"):
        space, made = _with_new_block(space, made, "block" if "block" not in earlier.columns else "added block")
        if space.names[-1] not in earlier.columns:
            earlier = earlier.assign(**{space.names[-1]: "1"})
    blocked = bool(space.of_kind("block"))
    block = float(len(space.factors[-1].levels) - 1)
    constraints = study.plan.constraints if study.plan else ()
    region = planned_region(space, constraints)
    usual = {"fold-over": "linear", "axial": "saturated", "best next": [*model.terms, *model.aliases]}[how]
    basis = Basis(space, resolve_terms(usual if terms is None else terms, space, space.settable))

    if how == "best next":
        blocks = np.full(n_runs, block) if blocked else None
        new = optimal_points(basis, region, n_runs, "D", rng, made=made, blocks=blocks, progress=progress)
    else:
        new = dialled(_mirrored(space, made) if how == "fold-over" else _axial(space, distance), space)
        if not region.meets_constraints(new).all():
            raise InputError(f"The {how} points would break a constraint. Ask for the best next runs.")
        if blocked:
            new[:, -1] = block

    new, plots = rng.permutation(new), None
    if study.plots:
        new, codes = split_into_plots(basis, new, study.plots.hard_to_change(study), None, rng)
        plots = WholePlots(study.plots.name, np.r_[study.plots.codes, codes + len(study.plots)])

    roles = replace(study.roles, closed=False).by_column
    order = next((name for name, role in roles.items() if role == "run order"), "run order")
    if order not in earlier.columns:
        earlier = earlier.assign(**{order: np.nan})
    responses = dict.fromkeys([model.response, *(name for name, role in roles.items() if role == "response")])
    factors = tuple(space.factors[index] for index in space.settable)
    measured = tuple(name for name in responses if name not in space.names)
    plan = Plan(factors, measured, constraints, space.total, order, space.names[-1] if blocked else None)
    unplanned = {study.space.names[index] for index in study.space.nuisance} - {plan.block}
    others = {name: str(role) for name, role in roles.items() if role == "trials" or name in unplanned}
    plan = replace(
        plan, whole_plots=plots.name if plots else None, others=others, terms=tuple(term_names(basis.terms, space))
    )
    plan = replace(plan, choices=study.plan.choices) if study.plan else plan
    reason = REASONS[how] + f" Fill in {listing(others)} for them too." * bool(others)
    if unset := [name for name, role in roles.items() if "factor" in role and name not in space.names]:
        reason += (
            f" Nothing is planned for {listing(unset)}, which the model lacks: set that yourself, or refit with it."
        )
    return Design(how, reason, basis, region, np.vstack([made, new]), len(new), plan, earlier, plots)


def _with_new_block(space: Space, points: Floats, name: str) -> tuple[Space, Floats]:
    if not space.of_kind("block"):
        factors = (*space.factors, Factor(name, levels=("1", "2"), kind="block"))
        return replace(space, factors=factors), np.column_stack([points, np.zeros(len(points))])
    old = space.factors[-1]
    level = next(str(number) for number in range(len(old.levels) + 1, 10**6) if str(number) not in old.levels)
    return replace(space, factors=(*space.factors[:-1], replace(old, levels=(*old.levels, level)))), points


def _mirrored(space: Space, points: Floats) -> Floats:
    if any(len(space.factors[index].levels) > 2 for index in space.settable):
        raise InputError("A factor with more than two levels has no mirror image. Ask for the best next runs.")
    mirrored = -points
    mirrored[:, space.of_kind("qualitative")] += 1
    layout = Layout(space, np.vstack([points, mirrored])[:, space.settable])
    if layout.groups.max() == layout.groups[: len(points)].max():
        raise InputError(
            "These runs are their own mirror image, so a fold-over adds nothing. Ask for the best next runs."
        )
    return mirrored


def _axial(space: Space, distance: float) -> Floats:
    steps = distance * np.eye(len(space.factors))[space.of_kind("numeric")]
    if not len(steps):
        raise InputError("Axial points need a numeric factor.")
    count = 2 * len(steps) + _NEW_CENTRE_POINTS
    points = classical.centre_points(space, np.zeros(len(space.factors)), count)
    points[: 2 * len(steps)] += np.vstack([-steps, steps])
    return points
