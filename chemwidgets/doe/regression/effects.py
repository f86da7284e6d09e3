"""Slices through a model: effects, profiles and surfaces, in natural units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.factors import Settings, Space
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.terms import Basis, Curvature

TRIANGLE_HEIGHT = 3**0.5 / 2


def coded_steps(study: Layout, index: int, count: int) -> Floats:
    """Every level of a factor, or `count` values across its studied range."""
    if levels := study.space.factors[index].levels:
        return np.arange(len(levels), dtype=float)
    return np.linspace(study.box[0][index], study.box[1][index], count)


def profile(
    model: Model, factor: str, settings: Settings | None = None, *, average: bool = False, n_points: int = 41
) -> pd.DataFrame:
    """Predict the response along one factor, with the others held.

    Parameters
    ----------
    model : Model
        As `fit` gives.
    factor : str
        The one to vary, over its studied range or its levels.
    settings : mapping, optional
        Where the other factors are held, by name and in their own units. Any that is left out is mid-range, or at its
        first level.
    average : bool
        Whether a qualitative factor that is not set is averaged over its levels instead.
    n_points : int
        How many values a numeric factor takes.

    Returns
    -------
    DataFrame
        Indexed by the factor's setting, with the columns of `Model.predict`. The 95% limits are for the mean.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> doe.profile(model, "time", {"temp": 75}, n_points=3)["prediction"].round().to_dict()
    {20.0: 67.0, 40.0: 71.0, 60.0: 61.0}
    """
    index = model.space.index(factor)
    steps = coded_steps(model.study, index, n_points)
    points = model.space.sweep(model.study.point(settings, average=average), index, steps)
    positions = pd.Index(model.space.natural(index, steps), name=factor)
    return pd.DataFrame(model.predict_points(points, interval="mean"), index=positions)


def main_effect(model: Model, factor: str) -> pd.DataFrame:
    """Predict the response along one factor, with the others mid-range or averaged over their levels.

    Parameters
    ----------
    model : Model
        As `fit` gives.
    factor : str
        The one to vary.

    Returns
    -------
    DataFrame
        As `profile` gives.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> float(doe.main_effect(model, "temp")["prediction"].idxmax())
    65.0
    """
    return profile(model, factor, average=True)


def effect_finding(model: Model) -> str:
    """Which factor moves the response most."""
    swings = {name: float(np.ptp(main_effect(model, name)["prediction"].to_numpy())) for name in model.factors}
    largest = max(swings, key=swings.__getitem__)
    return f"{largest} moves {model.study.name} most: by {figures(swings[largest])} {model.study.unit}".strip() + "."


def interaction_finding(model: Model) -> str:
    """What a model's products mean.

    Parameters
    ----------
    model : Model

    Returns
    -------
    str
        How its components blend, and whether its factors interact.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.interaction_finding(doe.fit(doe.example(), "yield"))
    'The model has no interaction.'
    """
    space, sentences = model.space, []
    blends = {t: span for t, span in model.basis.spans.items() if len(t) == 2 and set(t) <= set(space.components)}
    for side, sign in (("above", 1), ("below", -1)):
        found = [model.basis.name(term) for term, span in blends.items() if sign * model.estimates[span.start] > 0]
        if found:
            names = listing(map(model.study.pretty, found))
            sentences.append(f"Blends lie {side} the straight line between their components for {names}.")
    if model.interacting:
        sentences.append("Lines that are not parallel show an interaction.")
    elif not blends and any(len(set(term)) > 1 and not isinstance(term, Curvature) for term in model.basis.terms):
        sentences.append("The model's interactions are of three or more factors.")
    return " ".join(sentences) or "The model has no interaction."


def interaction(model: Model, factor: str, by: str) -> dict[float | str, pd.DataFrame]:
    """Predict the effect of one factor at each end, or each level, of another.

    Parameters
    ----------
    model : Model
        As `fit` gives.
    factor : str
        The one to vary along each curve.
    by : str
        The one that differs between the curves.

    Returns
    -------
    dict of DataFrame
        For each setting of `by`, a table as `profile` gives.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> {temp: float(curve["prediction"].idxmax()) for temp, curve in doe.interaction(model, "time", "temp").items()}
    {55.0: 60.0, 75.0: 36.0}
    """
    if factor == by:
        raise InputError("An interaction needs two different factors.")
    index = model.space.index(by)
    values = model.space.natural(index, coded_steps(model.study, index, 2)).tolist()
    return {value: profile(model, factor, {by: value}, average=True) for value in values}


@dataclass(frozen=True, eq=False)
class Plane:
    """A grid over two factors. In a mixture, points that no blend can reach are NaN.

    Over two components of three or more it is a ternary diagram. Its `corners` are then the x component at (0, 0),
    the y component at (1, 0) and the rest at the top, and x and y are positions on the page. The triangle covers
    only the blends that have at least the shares in `floors` of those three.
    """

    x: NDArray[Any]
    y: NDArray[Any]
    points: Floats
    axes: tuple[int, int]  # the factors' positions
    corners: tuple[str, ...] = ()
    floors: tuple[float, ...] = (0.0, 0.0, 0.0)

    def shape(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values at the points, as [row of y, column of x]."""
        return values.reshape(len(self.y), len(self.x))

    def locate(self, space: Space, points: Floats) -> tuple[Floats, Floats]:
        """Where coded points lie on the grid."""
        first, second = points[:, self.axes].T
        if self.corners:
            first, second = (points[:, self.axes] - self.floors[:2]).T / (1 - sum(self.floors))
            return (1 - first + second) / 2, (1 - first - second) * TRIANGLE_HEIGHT
        return space.natural(self.axes[0], first), space.natural(self.axes[1], second)


def plane(study: Layout, x: str, y: str, settings: Settings | None = None, *, n_points: int = 41) -> Plane:
    space = study.space
    across, up = space.index(x), space.index(y)
    if across == up:
        raise InputError("Choose two different factors for the axes.")
    ternary = len(space.components) > 2 and {across, up} <= set(space.components)
    ternary = ternary and not (study.is_minor(across) or study.is_minor(up))
    (low, high), floors = study.box, np.zeros(3)
    if ternary:  # finer, since the triangle's sides cut across the grid
        rest_low = low[space.components].sum() - low[across] - low[up]
        floors = np.array([low[across], low[up], max(rest_low, 1 - high[across] - high[up])])
        on_page = np.linspace(0, 1, 2 * n_points - 1), np.linspace(0, TRIANGLE_HEIGHT, 2 * n_points - 1)
        right, top = np.meshgrid(on_page[0], on_page[1] / TRIANGLE_HEIGHT)
        grids: list[Floats] = [
            floor + (1 - floors.sum()) * share
            for floor, share in zip(floors, (1 - right - top / 2, right - top / 2), strict=False)
        ]
    else:
        steps = coded_steps(study, across, n_points), coded_steps(study, up, n_points)
        on_page, grids = (space.natural(across, steps[0]), space.natural(up, steps[1])), list(np.meshgrid(*steps))
    points = np.tile(study.point(settings), (grids[0].size, 1))
    points[:, across], points[:, up] = (grid.ravel() for grid in grids)
    if varied := [index for index in (across, up) if index in space.components]:
        others = [index for index in space.components if index not in varied]
        rest, ratios = 1 - points[:, varied].sum(axis=1), points[0, others] + 1e-12
        points[:, others] = np.outer(rest, ratios / ratios.sum())
        points[(points[:, space.components] < -1e-9).any(axis=1) | ((np.abs(rest) > 1e-9) & (not others))] = np.nan
    top_corner = " + ".join(space.names[index] for index in space.components if index not in (across, up))
    return Plane(*on_page, points, (across, up), (x, y, top_corner) if ternary else (), tuple(floors))


@dataclass(frozen=True, eq=False)
class Surface:
    """Predictions as [row of y, column of x], with marks as `Model.predict` gives them."""

    plane: Plane
    prediction: Floats
    outside: Mask
    impossible: Mask


def surface(model: Model, x: str, y: str, settings: Settings | None = None, *, n_points: int = 41) -> Surface:
    """Predict the response on a grid over two factors.

    Parameters
    ----------
    model : Model
        As `fit` gives.
    x, y : str
        The factors across and up. Two components of a mixture give a ternary grid.
    settings : mapping, optional
        Where the other factors are held, by name and in their own units. Any that is left out is mid-range, or at its
        first level.
    n_points : int
        How many values each of the two takes.

    Returns
    -------
    Surface
        `prediction`, and the marks `outside` and `impossible`, as arrays with a row for each of `plane.y` and a column
        for each of `plane.x`.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> doe.surface(model, "time", "temp", {"catalyst": 3}).prediction.shape
    (41, 41)
    """
    grid = plane(model.study, x, y, settings, n_points=n_points)
    columns = model.predict_points(grid.points)
    impossible = columns.get("impossible", np.zeros(len(grid.points), dtype=bool))
    return Surface(grid, *map(grid.shape, (columns["prediction"], columns["outside"], impossible)))


def term_effects(model: Model) -> pd.DataFrame:
    """List a model's coefficients, and what each other second-order term would get if it alone were added.

    Parameters
    ----------
    model : Model
        As `fit` gives.

    Returns
    -------
    DataFrame
        The columns of `Model.coefficients`, the `term` that each row belongs to, and whether that is `in_model`. A
        qualitative factor has a row for every level.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> effects = doe.term_effects(doe.fit(doe.example(), "yield"))
    >>> effects.loc[~effects["in_model"], "estimate"].abs().idxmax()
    'time^2'
    """
    offered = Basis(model.space, model.study.candidate_terms(model.basis.terms))
    unexplained = model.whitened.residuals(model.whiten(offered.matrix(model.study.points)))
    unit_rows, residuals = np.eye(len(model.estimates)), model.whitened_residuals
    names, owners, rows, if_added = [], [], [], []
    for term, span in offered.spans.items():
        factor = model.space.factors[term[0]]
        by_level = len(term) == 1 and len(factor.levels) > 2
        mapping = factor.contrasts[:-1] if by_level else np.eye(len(span))
        labels = (
            [f"{factor.name}[{level}]" for level in factor.levels]
            if by_level
            else offered.column_names[span.start : span.stop]
        )
        if term in model.basis.spans:
            rows.append(mapping @ unit_rows[model.basis.spans[term]])
            if_added.append(np.full(len(labels), np.nan))
        else:
            block = unexplained[:, span]
            free = np.abs(block).max() > 1e-8
            rows.append(np.full((len(labels), len(unit_rows)), np.nan))
            if_added.append(mapping @ np.linalg.lstsq(block, residuals)[0] if free else np.zeros(len(labels)))
        names += labels
        owners += [offered.name(term)] * len(labels)
    table, added = model.combinations(np.vstack(rows), names), np.concatenate(if_added)
    in_model = np.isnan(added)
    table["estimate"] = np.where(in_model, table["estimate"].to_numpy(), added)
    if not model.is_ordinary:  # a coefficient's own test need not be Wald's
        table["p_value"] = model.coefficients["p_value"].reindex(table.index).fillna(table["p_value"])
    return table.assign(term=owners, in_model=in_model).rename_axis("coefficient")
