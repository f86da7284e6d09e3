"""A step of the learner beside scikit-learn's regressor, and a very large grid."""

import subprocess
import sys
import time
import warnings

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from benchmarks.measuring import Result, median_ms
from chemwidgets import adsorption

_STEPS = 14  # one whole cycle, so that the mean includes a refit of the kernel's settings
_LARGE_GRID = """
import resource, time
from chemwidgets import adsorption
candidates = adsorption.grid((1e2, 1e7, 100), (0.02, 0.98, 40), (250, 400, 25))
campaign = adsorption.Campaign(candidates, ["CO2", "CH4"], adsorption.EXAMPLE_MIXTURE)
campaign.run(169, batch_size=163, n_jobs=1)
start = time.perf_counter()
campaign.step()
elapsed = time.perf_counter() - start
campaign.predict()
print(1000 * elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def scikit_learn_step(campaign):
    """One fit with no restarts, and the mean and σ on the grid, for each species. It chooses no point."""

    def inputs(points):
        pressure, fraction, temperature = points.T
        return np.column_stack([np.log(pressure) / 3, np.log(fraction / (1 - fraction)) / 2, 1500 / temperature])

    seen, grid = campaign.measurements, inputs(campaign.candidates.points)
    for uptakes in seen.uptakes.T:
        kernel = ConstantKernel() * Matern(np.ones(3), nu=2.5) + WhiteKernel(1e-3)
        with warnings.catch_warnings(action="ignore"):
            model = GaussianProcessRegressor(kernel, normalize_y=True).fit(inputs(seen.points), np.log(uptakes + 1e-4))
        model.predict(grid, return_std=True)


def run():
    campaign = adsorption.Campaign.from_ground_truth(adsorption.example("P-X-T"))
    for points, goal in ((20, None), (90, None), (170, 3)):
        campaign.run(points - _STEPS // 2, batch_size=8)
        start = time.perf_counter()
        for _ in range(_STEPS):
            campaign.step()
        ours = 1000 * (time.perf_counter() - start) / _STEPS
        baseline = median_ms(lambda points=points: scikit_learn_step(campaign.rewound(points)), 3)
        yield Result(
            f"Mean step at {points} points on 2,541 candidates", ours, baseline, "scikit-learn", ratio_at_least=goal
        )
    printed = subprocess.run([sys.executable, "-c", _LARGE_GRID], capture_output=True, check=True).stdout
    step, memory = map(float, printed.split())
    yield Result("Step at 170 points on 100,000 candidates", step)
    yield Result("Peak memory there", memory, unit="MB", at_most=1000)
