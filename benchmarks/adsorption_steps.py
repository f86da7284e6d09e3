"""Isotherms with steps: the measured one of water on carbon, and simulated ones of five forms."""

import numpy as np
import pandas as pd
from scipy.special import erf, expit

from benchmarks.measuring import Result
from chemwidgets import adsorption
from tests.reference_data import reference_folder

SEEDS = range(8)
FORMS = ("Hill", "gate", "condensation", "two steps", "jump")


def stepped(form, seed, scatter=0.0):
    """A hundred pressures. Only the first form is the trend's own."""
    rng = np.random.default_rng([seed, FORMS.index(form)])
    bar = np.linspace(0.01, 1, 100) if form == "condensation" else np.geomspace(1e-3, 10, 100)
    at, steepness, low = 10 ** rng.uniform(-1.7, 0.4), rng.uniform(6, 40), rng.uniform(0.1, 0.5)

    def langmuir(half_full):
        return bar / (half_full + bar)

    opened = expit(steepness * (bar / at - 1))
    uptake = {
        "Hill": low * langmuir(at / 5) + expit(steepness * np.log(bar / at)),
        "gate": (1 - opened) * low * langmuir(at / 3) + opened * 1.5 * langmuir(at / 2) * (1 - np.exp(-9 * bar / at)),
        "condensation": low * bar**0.7 + bar**0.3 * (1 + erf((bar - rng.uniform(0.25, 0.8)) * steepness)) / 2,
        "two steps": low * langmuir(at / 40)
        + 0.5 * expit(steepness * np.log(8 * bar / at))
        + expit(12 * np.log(bar / at)),
        "jump": np.where(bar < at, low * langmuir(at / 2), langmuir(at / 4)),
    }[form]
    noisy = 10 * uptake * np.exp(scatter * rng.standard_normal(len(bar)))
    return pd.DataFrame({"Pressure (bar)": bar, "CO2_uptake (mmol/g)": noisy})


def errors(table, points=None, seed=0):
    """In %, at each row."""
    campaign = adsorption.Campaign.from_ground_truth(table, seed=seed).run(points)
    return 100 * np.abs(campaign.predict().iloc[:, 0].to_numpy() / campaign.candidates.truth.uptakes[:, 0] - 1)


def run():
    water = reference_folder() / "adsorption" / "pure" / "carbon_H2O.csv"
    means = [errors(water, 16, seed).mean() for seed in range(3)]
    yield Result("Water from 16 points: mean error", max(means), unit="%", at_most=3)
    yield Result("Water from all 31: worst error", errors(water, 31).max(), unit="%", at_most=3)
    for scatter in (0.0, 0.01):
        for form in FORMS:
            worst = [errors(stepped(form, seed, scatter), 25, seed).max() for seed in SEEDS]
            name = f"{form.capitalize()}, {scatter:.0%} scatter, 25 points: worst error of {len(SEEDS)} isotherms"
            yield Result(name, max(worst), unit="%", at_most=10)
