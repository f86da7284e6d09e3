"""Choosing the kind of design that suits the factors and the budget."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from chemwidgets.common.errors import InputError
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.planning.kinds import USUAL_CENTRE_POINTS, Request, build, too_few_runs

Aim = Literal["screen", "optimise"]


def recommend(request: Request, aim: Aim | None) -> Design:
    """The first design, from the most to the least informative, that fits the budget and the model."""
    runs, budget = request.distinct_runs or 0, request.budget or 0
    if request.terms is None and aim == "optimise":
        request = replace(request, terms="saturated")
    needed = request.coefficients(request.terms or "linear")
    if runs < needed - bool(request.centre_points):
        raise too_few_runs(needed)
    quadratic = aim != "screen" and (aim == "optimise" or request.affords("saturated"))
    for kind, changes in _choices(request, quadratic):
        with suppress(InputError):
            request.progress(0.0, "Choosing a design")
            found = build(replace(request, **changes), kind)
            if not found.decomposition.aliases and (found.df_residual or budget == needed):
                spare = f" That leaves {budget - found.n_runs} runs to confirm the result." * (
                    budget - found.n_runs > 1
                )
                allows = "allows" if quadratic else "is spent on screening, not on" if aim else "is too small for"
                lead = f"A budget of {budget} runs {allows} a full quadratic model." * (request.terms is None)
                return replace(found, reason=f"{lead} {found.reason}{spare}".strip())
    richest = "interaction" if request.affords("interaction") else "linear"
    terms = request.terms or ("saturated" if quadratic else richest)
    found = build(replace(request, terms=terms), "I-optimal" if quadratic else "D-optimal")
    return replace(found, reason=f"No classical design suits these factors and this budget. {found.reason}")


def _choices(request: Request, quadratic: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    space = request.space
    if len(request.region.limits):
        return
    if space.components:
        yield from ((kind, {}) for kind in ("simplex centroid", "simplex lattice"))
    elif quadratic and space.of_kind("numeric"):
        least_centre = {
            "centre_points": request.centre_points if request.centre_points is not None else USUAL_CENTRE_POINTS
        }
        yield from ((kind, least_centre) for kind in ("face-centred composite", "Box-Behnken"))
    else:
        yield "full factorial", {}
        yield "fractional factorial", {"resolution": 5}
        if len(space.of_kind("numeric")) >= 5:
            yield "definitive screening", {}
        yield "fractional factorial", {"resolution": 4}
        yield "Plackett-Burman", {}
