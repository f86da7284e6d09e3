"""Levenberg-Marquardt within bounds.

A fit runs dozens of these on a few parameters, where scipy's bounded solver spends most of its time on overhead.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from chemwidgets.common.arrays import Floats


class Solution(NamedTuple):
    x: Floats
    residual: Floats
    jacobian: Floats  # a row a parameter
    cost: float  # the sum of squares


def minimise(
    evaluate: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    lower: Floats,
    upper: Floats,
    longest_step: Floats,
    *,
    tolerance: float = 1e-4,
    good_enough: float = 0.0,
    max_steps: int = 60,
) -> Solution:
    """Stop when a step gains less than `tolerance` of the cost, or the cost is below `good_enough`.

    `evaluate` returns the residual and the Jacobian. A parameter whose bounds are equal is fixed.
    """

    def solution_at(x: Floats) -> Solution:
        x = np.minimum(np.maximum(x, lower), upper)
        residual, jacobian = evaluate(x)
        return Solution(x, residual, jacobian, float(residual @ residual))

    best, damping, steps, identity = solution_at(start), 1e-3, 0, np.eye(len(start))
    while steps < max_steps and best.cost > good_enough:
        gradient = best.jacobian @ best.residual
        held = np.where(gradient > 0, best.x <= lower, best.x >= upper)
        curvature = best.jacobian @ best.jacobian.T
        # Scaled to a unit diagonal; a parameter that has next to no effect is damped as if it had a little.
        scale = ~held / np.sqrt(curvature.diagonal() + 1e-6 * best.cost / longest_step**2 + 1e-300)
        curvature *= scale * scale[:, None]
        while True:
            steps += 1
            step = scale * np.linalg.solve(curvature + damping * identity, scale * gradient)
            trial = solution_at(best.x - np.minimum(np.maximum(step, -longest_step), longest_step))
            if trial.cost < best.cost:
                break
            damping *= 6
            if damping > 1e5 or steps >= max_steps:
                return best
        settled = best.cost - trial.cost < tolerance * best.cost and damping < 0.1
        best, damping = trial, max(damping / 5, 1e-10)
        if settled:
            break
    return best
