"""Inputs of any size for the apps and the commands. They are generated, and nothing was tuned to them."""

from pathlib import Path

import numpy as np
import pandas as pd

from chemwidgets import adsorption, doe, molecules, nudging, tga
from chemwidgets.adsorption.campaign.scoring import training_layout
from chemwidgets.adsorption.points import mesh

SEED = 41


def experiments(runs=2000):
    rng = np.random.default_rng(SEED)
    table = pd.DataFrame({name: rng.permutation(np.resize([10, 15, 20, 25, 30], runs)) for name in "abcdef"})
    table["yield"] = 80 - 0.1 * (table["a"] - 22) ** 2 + 0.02 * table["b"] * table["c"] + rng.normal(0, 1, runs)
    return table


def screening_runs(factors):
    """A definitive screening design, in which three factors matter."""
    rng, names = np.random.default_rng(SEED), [f"x{number}" for number in range(factors)]
    table = doe.design(dict.fromkeys(names, (10, 30)), "definitive screening", centre_points=0).table[names]
    signal = table["x0"] - table["x1"] + 0.05 * (table["x0"] - 20) * (table["x2"] - 20)
    return table.assign(**{"yield": (50 + signal + rng.normal(size=len(table))).round(2)})


def solvent_trials(runs):
    rng, solvents = np.random.default_rng(SEED), np.array(["THF", "DMF", "water", "ethanol", "toluene", "acetone"])
    which, temperature = np.arange(runs) % len(solvents), rng.choice([40, 60, 80], runs)
    measured = 40 + 2 * which + 0.2 * temperature + rng.normal(0, 2, runs)
    return pd.DataFrame({"solvent": solvents[which], "temperature": temperature, "yield": measured.round(1)})


def split_plot(runs):
    """Four runs in each whole plot, whose temperature and humidity are hard to change."""
    rng, run = np.random.default_rng(SEED), np.arange(runs)
    plot = run // 4
    table = pd.DataFrame(
        {"whole plot": plot + 1, "temperature": 150 + plot % 2 * 30, "humidity": 20 + plot // 2 % 2 * 40}
    )
    table = table.assign(time=10 + run % 2 * 10, catalyst=1 + run // 2 % 2)
    noise = rng.normal(0, 2, runs)[plot] + rng.normal(size=runs)
    return table.assign(**{"yield": (0.2 * table["temperature"] + table["time"] + noise).round(1)})


def uptakes(candidates=100_000, temperatures=25):
    pressures = np.geomspace(1e2, 1e7, candidates // (40 * temperatures)).round(1)
    points = mesh(pressures, np.linspace(0.02, 0.98, 40).round(6), 250 + 6 * np.arange(temperatures))
    return training_layout(adsorption.EXAMPLE_MIXTURE.measure(points), ["CO2", "CH4"], "mg/g")


def isotherm(gas, points):
    """Of either gas of `uptakes` alone, at its first temperature."""
    alone = adsorption.SimulatedMixture({gas: adsorption.EXAMPLE_MIXTURE.gases[gas]})
    measured = alone.measure(mesh(pressures := np.geomspace(1e2, 2e7, points), 1.0, 250))
    return pd.DataFrame({"Pressure (Pa)": pressures, "Temperature (K)": 250, "Uptake (mg/g)": measured.uptakes[:, 0]})


def feeds(rows):
    rng = np.random.default_rng(SEED)
    return pd.DataFrame(
        {"Pressure (bar)": 10 ** rng.uniform(-1, 1, rows), "CO2_mole_frac": rng.uniform(0.05, 0.95, rows)}
    )


def mass_curves(samples=100_000):
    """Three runs, with so many samples in all."""

    def resampled(run):
        time = np.linspace(run.time[0], run.time[-1], samples // 3)
        noise = np.random.default_rng(SEED).normal(0, 1e-4, len(time))
        temperature, mass = (np.interp(time, run.time, values) for values in (run.temperature, run.mass))
        return tga.Run(time, temperature, mass + noise, run.name)

    return tga.tabulate([resampled(run) for run in tga.example((5, 10, 30), seed=SEED)]).round(6)


def trial(people=100_000):
    return nudging.generate_datasets(1, n_samples=people, avg_correlation=0.2, seed=SEED)[0].table.round(4)


def blocked_trial(people):
    """Twenty sites, each with its own chance of the nudge."""
    rng = np.random.default_rng(SEED)
    site, age = rng.integers(20, size=people), rng.integers(18, 80, people)
    nudge = (rng.random(people) < 0.3 + site / 50).astype(int)
    outcome = 0.3 * nudge + site / 10 + age / 50 + rng.normal(size=people)
    return pd.DataFrame(
        {"site": [f"S{each}" for each in site], "age": age, "nudge": nudge, "outcome": outcome.round(3)}
    )


def many_arms(people):
    rng, names = np.random.default_rng(SEED), np.array(["control", *(f"text {letter}" for letter in "ABCDEFG")])
    arm, age = rng.integers(len(names), size=people), rng.integers(18, 80, people)
    outcome = 0.05 * arm + age / 50 + rng.normal(size=people)
    return pd.DataFrame({"age": age, "nudge": names[arm], "outcome": outcome.round(3)})


def related_studies(people):
    """Ten studies in one table, with so many people in all."""
    studies = nudging.generate_related_datasets(10, sizes=[people // 10], seed=SEED)
    return pd.concat([each.table.round(4).assign(study=f"S{number}") for number, each in enumerate(studies)])


def dyes(count=10_000):
    return molecules.example(count, seed=SEED)


def dyes_in_solvents(rows):
    table = dyes(rows // 3)
    shifts = {"water": -0.2, "ethanol": -0.1, "hexane": 0}
    return pd.concat([table.assign(solvent=name, gap=table["gap"] + shift) for name, shift in shifts.items()])


def classed_dyes(count):
    table = dyes(count)
    return table[["smiles"]].assign(colour=np.where(table["gap"] > table["gap"].median(), "pale", "dark"))


def untried_dyes(count):
    return molecules.example(count, seed=SEED + 1)[["smiles"]]


LARGE = {
    "doe": ("2,000 runs of 6 factors", experiments),
    "adsorption": ("100,000 candidates", uptakes),
    "tga": ("100,000 samples", mass_curves),
    "nudging": ("100,000 people", trial),
    "molecules": ("10,000 molecules", dyes),
}


def written(table, folder, name):
    path = Path(folder, f"{name}.csv")
    table.to_csv(path, index=False)
    return path
