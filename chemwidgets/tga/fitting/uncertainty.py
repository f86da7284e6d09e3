"""Intervals that survive correlated residuals."""

from typing import Any

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.tga.fitting.least_squares import Solution


def t_quantile(degrees_of_freedom: int, confidence: float = 0.95) -> float:
    """For a two-sided interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, (1 + confidence) / 2)) if degrees_of_freedom > 0 else float("nan")


def jackknife_margin(estimates: Any, confidence: float = 0.95) -> Floats:
    """Half the interval of a figure, from its estimates (along the first axis) with each group left out."""
    count = len(estimates)
    margin: Floats = t_quantile(count - 1, confidence) * np.sqrt(count - 1) * np.std(estimates, axis=0)
    return margin


def independent_points(errors: Floats) -> float:
    """How many independent points these curves of residuals are worth, from their lag-one correlation."""
    correlation = np.clip(np.sum(errors[:, 1:] * errors[:, :-1]) / (np.sum(errors**2) + 1e-300), 0, 1)
    return float(max(errors.size * (1 - correlation) / (1 + correlation), 4 * len(errors)))


def linear_margin(solution: Solution, free: Any, points: float) -> Floats:
    """Half the 95% interval of each free parameter, from the Jacobian and that many independent points."""
    norms = np.linalg.norm(solution.jacobian[free], axis=1) + 1e-100
    scaled = solution.jacobian[free] / norms[:, None]
    variances = np.linalg.inv(scaled @ scaled.T + 1e-13 * np.eye(len(norms))).diagonal()
    margins = np.zeros(len(solution.x))
    margins[free] = t_quantile(int(points) - 1) * np.sqrt(np.abs(variances) * solution.cost / points) / norms
    return margins
