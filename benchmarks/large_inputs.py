"""A large input for each app and batch command. They are generated, and nothing was tuned to them."""

from pathlib import Path

import numpy as np
import pandas as pd

from chemwidgets import adsorption, molecules, nudging, tga
from chemwidgets.adsorption.campaign.scoring import training_layout
from chemwidgets.adsorption.points import mesh

SEED = 41


def experiments(runs=2000):
    rng = np.random.default_rng(SEED)
    table = pd.DataFrame(rng.choice([10, 15, 20, 25, 30], (runs, 6)), columns=list("abcdef"))
    table["yield"] = 80 - 0.1 * (table["a"] - 22) ** 2 + 0.02 * table["b"] * table["c"] + rng.normal(0, 1, runs)
    return table


def uptakes():
    points = mesh(np.geomspace(1e2, 1e7, 100).round(1), np.linspace(0.02, 0.98, 40).round(6), range(250, 400, 6))
    return training_layout(adsorption.EXAMPLE_MIXTURE.measure(points), ["CO2", "CH4"], "mg/g")


def mass_curves(samples=33_334):
    def resampled(run):
        time = np.linspace(run.time[0], run.time[-1], samples)
        noise = np.random.default_rng(SEED).normal(0, 1e-4, samples)
        temperature, mass = (np.interp(time, run.time, values) for values in (run.temperature, run.mass))
        return tga.Run(time, temperature, mass + noise, run.name)

    return tga.tabulate([resampled(run) for run in tga.example((5, 10, 30), seed=SEED)]).round(6)


def trial(people=100_000):
    return nudging.generate_datasets(1, n_samples=people, avg_correlation=0.2, seed=SEED)[0].table.round(4)


LARGE = {
    "doe": ("2,000 runs of 6 factors", experiments),
    "adsorption": ("100,000 candidates", uptakes),
    "tga": ("100,000 samples", mass_curves),
    "nudging": ("100,000 people", trial),
    "molecules": ("10,000 molecules", lambda: molecules.example(10_000, seed=SEED)),
}


def written(table, folder, name):
    path = Path(folder, f"{name}.csv")
    table.to_csv(path, index=False)
    return path
