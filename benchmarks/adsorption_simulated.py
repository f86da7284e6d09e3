"""The default protocol on random simulated systems, the family on which its priors were set.

None is of the model's own form: each has three kinds of site, a cooperative filling, a non-ideal adsorbed phase, and
a Peng-Robinson bulk fluid that can condense.
"""

import numpy as np
import pandas as pd

from benchmarks.measuring import Result
from chemwidgets import adsorption
from chemwidgets.adsorption.examples.simulated import ideal_adsorbed_solution, with_noise
from chemwidgets.adsorption.io.grids import results_table
from chemwidgets.adsorption.points import Measurements, mesh, mole_fractions
from chemwidgets.common.parallel import parallel_map

SYSTEMS = range(40, 60)  # no prior or rule was set on these
GRIDS = {
    "P-X": lambda top: mesh(np.linspace(0.1, top, 51), np.linspace(0.02, 0.98, 49), 300),
    "P-X-T": lambda top: mesh(np.linspace(0.1, top, 21), np.linspace(0.02, 0.98, 11), np.linspace(200, 400, 11)),
    "log P-X-T": lambda top: mesh(np.geomspace(10, top, 21), np.linspace(0.02, 0.98, 11), np.linspace(240, 400, 11)),
}
_MOLAR_MASSES = np.array([44.0, 20.0])
_QUANTA = np.array([9e-5, 4e-5])  # mg/g


def fugacities(points, critical_temperatures, critical_pressures, *, stable):
    """By Peng and Robinson. Unless `stable`, a vapour lasts for as long as its root exists."""
    pressure, temperature, fractions = points[:, :1], points[:, 2:], mole_fractions(points)
    reduced, scale = temperature / critical_temperatures, pressure / critical_pressures
    root_a = np.sqrt(0.45724 * scale) * (1 + 0.526 * (1 - np.sqrt(reduced))) / reduced
    each_b = 0.0778 * scale / reduced
    a, b = (fractions * root_a).sum(axis=1, keepdims=True) ** 2, (fractions * each_b).sum(axis=1, keepdims=True)
    companion = np.tile(np.eye(3, k=-1), (len(points), 1, 1))
    companion[:, 0] = np.hstack([1 - b, 3 * b**2 + 2 * b - a, a * b - b**2 - b**3])
    roots = np.linalg.eigvals(companion)
    roots = np.where((np.abs(roots.imag) < 1e-9) & (roots.real > b), roots.real, np.nan)

    def log_coefficients(z):
        attraction = a / b / 8**0.5 * (2 * root_a / np.sqrt(a) - each_b / b)
        return each_b / b * (z - 1) - np.log(z - b) - attraction * np.log((z + 2.41421 * b) / (z - 0.41421 * b))

    vapour, liquid = (log_coefficients(pick(roots, axis=1, keepdims=True)) for pick in (np.nanmax, np.nanmin))
    condensed = stable & ((fractions * (liquid - vapour)).sum(axis=1, keepdims=True) < -1e-6)
    return fractions * pressure * np.exp(np.where(condensed, liquid, vapour))


def ground_truth(seed, grid):
    rng = np.random.default_rng(seed)
    affinity, heat, capacity = 1e-6 * 20 ** rng.random(), rng.uniform(15, 26), rng.uniform(8, 16)
    pocket, depth, weaker = rng.uniform(0.03, 0.2), rng.uniform(1, 4), rng.uniform(0.5, 2.3)
    gases = tuple(
        adsorption.Gas(
            mass,
            tuple(capacity * rng.uniform(0.92, 1.08) * np.array([pocket, 1, rng.uniform(0.15, 0.4)])),
            tuple(affinity * np.exp(np.array([rng.normal(depth, 0.5), 0, -rng.uniform(3, 5)]) - step)),
            tuple((heat - 3 * step) * np.array([rng.uniform(1.15, 1.45), 1, 0.7])),
        )
        for mass, step in zip(_MOLAR_MASSES, (0, weaker), strict=True)
    )
    points = GRIDS[grid](rng.choice([1e7, 2e7, 3e7]))
    temperature, critical = points[:, 2], rng.uniform(270, 380) * np.array([1, rng.uniform(0.6, 0.85)])
    fugacity = fugacities(points, critical, rng.uniform(4.5e6, 9e6, 2), stable=seed % 2 == 1)
    ideal = ideal_adsorbed_solution(gases, fugacity, temperature)
    total = ideal.sum(axis=1, keepdims=True)
    interaction = rng.uniform(0, 1.5) * 300 / temperature[:, None] + rng.uniform(-0.6, 0.6) * (1 - ideal / total) ** 2
    exact = ideal_adsorbed_solution(gases, fugacity * np.exp(interaction * total / (1.4 * capacity)), temperature)
    noisy = with_noise(exact * _MOLAR_MASSES, _QUANTA, rng.uniform(0.004, 0.012), rng)
    return results_table(Measurements(points, *noisy), ["A", "B"], "mg/g")


def replay(task):
    campaign = adsorption.Campaign.from_ground_truth(ground_truth(*task), seed=task[0]).run()
    return campaign.scores.assign(points=campaign.n_points)


def run():
    worst = []
    for grid in GRIDS:
        scores = list(parallel_map(replay, [(seed, grid) for seed in SYSTEMS]))
        runs = pd.concat(scores)
        worst += [each["mre"].max() for each in scores]
        yield Result(f"Simulated {grid}: points at the stop, median", runs["points"].median(), unit="points")
        yield Result(f"Simulated {grid}: MRE at the stop, worst", runs["mre"].max(), unit="%")
        outside = 100 - runs["coverage"]
        yield Result(f"Simulated {grid}: outside the 95% intervals, median", outside.median(), unit="%", at_most=10)
        yield Result(f"Simulated {grid}: outside them, worst", outside.max(), unit="%")
    early = 100 * np.mean(np.array(worst) > 7.5)
    yield Result(f"Of {len(worst)} runs, those that stop above 1.5 times the target", early, unit="%", at_most=5)
