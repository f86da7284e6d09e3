"""The shape of a quadratic surface: its stationary point, and the way uphill."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.printing import Printable, Section
from chemwidgets.doe.optimum.goals import usual_goal
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.verdicts import settling_advice
from chemwidgets.doe.space.constraints import parse_constraints
from chemwidgets.doe.space.factors import Settings

_RIDGE_RATIO = 0.05  # of the weakest curvature to the strongest


@dataclass(frozen=True, eq=False)
class _Quadratic:
    """slope·x + x·curvature·x in the `moving` factors, about the coded origin."""

    origin: Floats
    moving: list[int]
    slope: Floats
    curvature: Floats

    def points(self, offsets: Floats) -> Floats:
        points = np.tile(self.origin, (len(offsets), 1))
        points[:, self.moving] = offsets
        return points


def _quadratic(model: Model, fixed: Settings | None) -> _Quadratic:
    space, fixed = model.space, {} if fixed is None else fixed
    if model.basis.curvature_column is not None or any(len(term) > 1 for term in model.rival_terms):
        raise InputError(f"These runs confound terms that the surface's shape depends on. {settling_advice(model)}")
    used = {index for term in model.basis.terms for index in term}
    moving = [index for index in space.of_kind("numeric") if index in used and space.names[index] not in fixed]
    if space.components or not moving or any(sum(index in moving for index in term) > 2 for term in model.basis.terms):
        raise InputError("This needs a model of at most second order in numeric factors that are no mixture.")
    origin = model.study.point(fixed)
    origin[moving] = 0
    steps = np.eye(len(origin))[moving]

    def rise(offsets: Floats) -> Floats:
        return (model.basis.matrix(origin + offsets) - model.basis.matrix(origin[None])) @ model.estimates

    # Differences are exact for a quadratic.
    pairs = rise((steps[:, None] + steps).reshape(-1, len(origin))).reshape(len(moving), -1)
    curvature = (pairs - rise(steps)[:, None] - rise(steps)) / 2
    return _Quadratic(origin, moving, (rise(steps) - rise(-steps)) / 2, curvature)


@dataclass(frozen=True, eq=False, repr=False)
class StationaryPoint(Printable):
    """Where every slope is 0. `eigenvalues` are the curvatures in coded units, from the largest down."""

    kind: Literal["maximum", "minimum", "saddle", "ridge"]
    settings: pd.Series
    coded: pd.Series
    prediction: float
    eigenvalues: Floats
    directions: pd.DataFrame  # a column for each eigenvalue
    outside: bool

    @property
    def summary(self) -> str:
        place = listing((f"{name} {figures(self.settings[str(name)], 4)}" for name in self.coded.index), 30)
        shape = "a ridge, nearly flat in one direction" if self.kind == "ridge" else f"a {self.kind}"
        side = "outside" if self.outside else "inside"
        return f"The surface is {shape}. It is level at {place}, {side} the studied region."

    def _sections(self) -> list[Section]:
        return [self.summary, f"Eigenvalues: {', '.join(figures(value, 4) for value in self.eigenvalues)}"]


def stationary_point(model: Model, fixed: Settings | None = None) -> StationaryPoint:
    """Find where a quadratic model is level, and whether that is a maximum, a minimum, a saddle or a ridge.

    Parameters
    ----------
    model : Model
        Of at most second order, with no mixture and no confounded product or square.
    fixed : mapping, optional
        Factors to hold, in their own units. A qualitative factor is otherwise at its first level.

    Returns
    -------
    StationaryPoint
        Its `kind`, `settings`, `coded` settings and `prediction`, and whether it is `outside` the studied region.
        `eigenvalues` are the curvatures in coded units, along the columns of `directions`.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> doe.stationary_point(model, {"catalyst": 3}).kind
    'maximum'
    """
    surface = _quadratic(model, fixed)
    eigenvalues, vectors = (part[..., ::-1] for part in np.linalg.eigh(surface.curvature))
    sizes = np.abs(eigenvalues)
    if sizes.max() <= 1e-9 * np.sqrt(model.total_ss):
        raise InputError("This model has no curvature, so it is level nowhere. Follow the path of steepest ascent.")
    coded = -np.linalg.pinv(surface.curvature, rcond=1e-9) @ surface.slope / 2
    if np.abs(surface.slope + 2 * surface.curvature @ coded).max() > 1e-6 * np.sqrt(model.total_ss):
        raise InputError(
            "This surface keeps rising one way, so it is level nowhere. Follow the path of steepest ascent."
        )
    point = surface.points(coded[None])
    result = model.predict_points(point)
    names = [model.space.names[index] for index in surface.moving]
    one_sign: Literal["maximum", "minimum", "saddle"] = (
        "maximum" if eigenvalues[0] < 0 else "minimum" if eigenvalues[-1] > 0 else "saddle"
    )
    return StationaryPoint(
        "ridge" if sizes.min() < _RIDGE_RATIO * sizes.max() else one_sign,
        pd.Series(model.space.settings(point[0])),
        pd.Series(coded, index=names),
        float(result["prediction"][0]),
        eigenvalues,
        pd.DataFrame(vectors, index=names),
        bool(result["outside"][0]),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Ascent(Printable):
    """`direction` is the unit step from the centre in coded units; `path` has settings and predictions by distance."""

    direction: pd.Series
    path: pd.DataFrame

    def _sections(self) -> list[Section]:
        return ["Path of steepest ascent, by coded distance from the centre", self.path]


def steepest_ascent(
    model: Model,
    goal: Literal["max", "min"] | None = None,
    *,
    distances: Sequence[float] = (0, 0.5, 1, 1.5, 2, 2.5, 3),
    fixed: Settings | None = None,
) -> Ascent:
    """Find the best settings at each distance from the centre, as a path to follow beyond the studied region.

    The path is a line for a plane, and Hoerl's ridge for a curved surface.

    Parameters
    ----------
    model : Model
        Of at most second order, with no mixture and no confounded product or square.
    goal : {"max", "min"}, optional
        Whether to climb or descend. None descends only for a response that is named like an impurity or a cost.
    distances : list of float
        From the centre, in coded units.
    fixed : mapping, optional
        Factors to hold, in their own units.

    Returns
    -------
    Ascent
        `path` has the settings and the prediction at each distance, and `direction` is the first step in coded units.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> ascent = doe.steepest_ascent(doe.fit(doe.example(), "yield"), distances=[0, 1, 2])
    >>> ascent.path["time"].round().tolist()
    [40.0, 58.0, 76.0]
    """
    require_choice(goal := goal or usual_goal(model.response), ("max", "min"), "goal")
    surface, sign = _quadratic(model, fixed), 1 if goal == "max" else -1
    if not surface.slope.any() or min(distances) < 0:
        raise InputError("The path needs a slope at the centre, and distances of 0 or more.")
    eigenvalues, vectors = np.linalg.eigh(sign * surface.curvature)
    pulls, radii = sign * surface.slope @ vectors / 2, np.array(distances, dtype=float)[:, None]
    # The best point on a sphere is pull / (μ − λ), for the one μ above every λ that gives it that radius.
    low, high = np.full_like(radii, -200.0), np.full_like(radii, 200.0)
    for _ in range(70):
        middle = (low + high) / 2
        offsets = pulls / (np.exp(middle) + (eigenvalues[-1] - eigenvalues))
        too_far = np.linalg.norm(offsets, axis=1, keepdims=True) > radii
        low, high = np.where(too_far, middle, low), np.where(too_far, high, middle)
    shortfall = radii[:, 0] ** 2 - (offsets[:, :-1] ** 2).sum(axis=1)  # all of it, where that direction has no pull
    offsets[:, -1] = np.copysign(np.sqrt(np.maximum(shortfall, 0)), pulls[-1])
    points = surface.points((offsets @ vectors.T).round(12))
    path = (
        model.space.decode(points).assign(**model.predict_points(points)).set_axis(pd.Index(distances, name="distance"))
    )
    with suppress(InputError):  # a constraint on a factor that the model lacks
        rows, limits = parse_constraints(model.study.plan.constraints if model.study.plan else (), model.space)
        path["outside"] |= np.asarray((points @ rows.T > limits + 1e-9).any(axis=1))
    names = [model.space.names[index] for index in surface.moving]
    return Ascent(pd.Series(sign * surface.slope / np.linalg.norm(surface.slope), index=names), path)
