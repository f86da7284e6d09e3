"""Maps of where the goals are met."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from chemwidgets.common.arrays import Floats
from chemwidgets.doe.optimum.goals import Goal, Goals, Models, overall_desirability, pair_goals, recoded
from chemwidgets.doe.optimum.optimising import search_region
from chemwidgets.doe.regression.effects import Plane, plane
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.factors import Settings


@dataclass(frozen=True, eq=False)
class DesignSpace:
    """Each map is [row of y, column of x], and NaN outside the studied region or the constraints."""

    plane: Plane
    desirability: Floats
    specifications_met: Floats  # by the predictions: the sweet spot is where that is all of them
    probability: Floats  # that a new run meets them all, taking the responses' errors as independent


def design_space(
    models: Models, goals: Goals, x: str, y: str, settings: Settings | None = None, *, constraints: Sequence[str] = ()
) -> DesignSpace:
    """Find where over two factors the goals are met.

    Parameters
    ----------
    models : Model, or several in a list or by response
        As `fit` or `fit_each` give.
    goals : mapping
        A `Goal` by response. Its limits are the specification.
    x, y : str
        The factors across and up.
    settings : mapping, optional
        Where the other factors are held, by name and in their own units. Any that is left out is mid-range, or at its
        first level.
    constraints : list of str
        Linear limits, as for `optimize`.

    Returns
    -------
    DesignSpace
        Arrays of the `desirability`, the number of `specifications_met` by the predictions, and the `probability` that
        a new run meets them all. Each has a row for each of `plane.y` and a column for each of `plane.x`, and is NaN
        outside the studied region or the constraints.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> chances = doe.design_space(model, {"yield": doe.Goal("max", low=70)}, "time", "temp").probability
    >>> f"{(chances > 0.95).mean():.0%} of the map is safe"
    '38% of the map is safe'
    """
    aims = pair_goals(models, goals)
    first = aims[0][0]
    grid = plane(first.study, x, y, settings)
    allowed = search_region(aims, None, constraints).contains(grid.points)
    predictions, met, probability = [], np.zeros(len(allowed)), np.ones(len(allowed))
    for model, goal in aims:
        points = recoded(grid.points, first, model)
        mean, variance = model.mean_and_variance(points)
        allowed &= ~model.outside(points, variance)
        predictions.append(model.transform.inverse(mean))
        met += (goal.specification[0] <= predictions[-1]) & (predictions[-1] <= goal.specification[1])
        probability *= _chance(model, goal, points)
    maps = (overall_desirability(aims, predictions), met, probability)
    return DesignSpace(grid, *(grid.shape(np.where(allowed, values, np.nan)) for values in maps))


def _chance(model: Model, goal: Goal, points: Floats) -> Floats:
    """From the t distribution of a new run, which counts both the noise and the model's own uncertainty.

    Of terms that are confounded, the least favourable counts. For a chance or a count, it is the mean that must comply.
    """
    limits = np.array(goal.specification)
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = model.transform.forward(limits)
    # A limit that the transform cannot take lies beyond every possible value.
    beyond = np.where(limits > model.study.observed.mean(), np.inf, -np.inf)
    low, high = np.where(np.isnan(scaled) | np.isinf(limits), beyond, scaled)
    chances = []
    for rows in model.rival_rows(points):
        error, df = model.spread(rows, 1 if model.study.family == "normal" else np.inf)
        mean, error = rows @ model.estimates, np.maximum(error, 1e-100)
        chances.append(stdtr(df, (high - mean) / error) - stdtr(df, (low - mean) / error))
    return np.asarray(np.min(chances, axis=0))
