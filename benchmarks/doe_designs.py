"""Optimal designs beside pydoe's, on the same full quadratic model and three-level grid."""

import time

import numpy as np
import pydoe

from benchmarks.measuring import Result, median_ms
from chemwidgets import doe


def d_efficiency(points):
    """Worked out the same way for both, from the settings alone."""
    matrix = pydoe.build_design_matrix(points, 2)
    return np.exp(np.linalg.slogdet(matrix.T @ matrix)[1] / matrix.shape[1]) / len(points)


def timed(function):
    start = time.perf_counter()
    result = function()
    return result, 1000 * (time.perf_counter() - start)


def ours(n_factors, n_runs, kind="D-optimal"):
    factors = {f"x{index}": (-1, 1) for index in range(n_factors)}
    return doe.design(factors, kind, n_runs=n_runs).table[list(factors)].to_numpy()


def theirs(n_factors, n_runs, method):
    candidates = pydoe.generate_candidate_set(n_factors, n_levels=3)
    return pydoe.optimal_design(candidates, n_runs, 2, "D", method)[0]


def run():
    ours(2, 8)
    for n_factors, n_runs in ((3, 15), (5, 30), (6, 40)):
        points, elapsed = timed(lambda size=(n_factors, n_runs): ours(*size))
        for method in ("sequential", "modified_fedorov") if n_factors < 6 else ("sequential",):
            rival, rival_elapsed = timed(lambda size=(n_factors, n_runs, method): theirs(*size))
            what = f"D-optimal, {n_factors} factors, {n_runs} runs"
            yield Result(what, elapsed, rival_elapsed, f"pydoe {method}", ratio_at_least=2)
            costs = 1 / d_efficiency(points), 1 / d_efficiency(rival)
            yield Result("The same: 1 / D-efficiency", *costs, f"pydoe {method}", unit="", ratio_at_least=1 - 1e-9)
    for kind in ("D-optimal", "I-optimal"):
        yield Result(f"{kind}, 8 factors, 60 runs", timed(lambda kind=kind: ours(8, 60, kind))[1], at_most=3000)

    models = doe.fit_each(doe.example(), ["yield", "impurity"], terms="saturated")
    yield Result(
        "`doe.optimize`, two responses", median_ms(lambda: doe.optimize(models, {"yield": "max", "impurity": "min"}))
    )
