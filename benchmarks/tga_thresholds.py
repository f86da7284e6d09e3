"""New heating rates and long holds, on rough runs of simulated materials; and what the fit's settings do to them.

Settings are chosen on the first 60 materials, so that later ones and the real sets remain a test of them.
"""

from unittest.mock import patch

import numpy as np

from benchmarks.measuring import Result
from benchmarks.tga_materials import DESIGNS, holds, material, rough_runs
from chemwidgets import tga
from tests.reference.test_tga_data import error_in_window

WINDOW = (400, 900)
PLAIN = {"mechanism": "nth order", "scheme": "parallel"}
SETTINGS = {
    "mass_curves._SPREAD_OF_LN_E": (0.15, 0.35, 0.7),
    "mass_curves.MAX_ORDER": (15.0,),
    "candidates.LEAST_GAIN": (0.03,),
}


def case(number):
    """The runs to fit, one at another rate to predict, and the truth of two holds."""
    system, rates = material(number), DESIGNS[number % len(DESIGNS)]
    *runs, unseen = rough_runs(system, number, (*rates, (4, 15, 25)[number % 3]))
    return runs, unseen, holds(system)


def scores(cases, **options):
    """In %: the error on the unseen run, that along the holds, and the holds that end outside their intervals."""
    new, held, outside = [], [], []
    for runs, unseen, truths in cases:
        result = tga.fit(runs, window=WINDOW, **options)
        new.append(error_in_window(result, [unseen], WINDOW))
        for programme, time, truth in truths:
            times, mass, low, high = result.forecast(programme).arrays("time", "mass", "low", "high")
            held.append(100 * np.sqrt(np.mean((np.interp(time, times, mass) - truth) ** 2)))
            outside.append(100 * (not low[-1] <= truth[-1] <= high[-1]))
    return np.mean(new), np.mean(held), np.mean(outside)


def run(size=30):
    new, held, outside = scores(map(case, range(60, 60 + size)))
    yield Result(f"{size} rough materials: error at a new heating rate", new, unit="%")
    yield Result("Error along holds of 10 and 100 h", held, unit="%")
    yield Result("95% intervals that miss the end of a hold", outside, unit="%", at_most=8)
    cases = [case(number) for number in range(size)]
    for name, values in SETTINGS.items():
        for value in values:
            with patch(f"chemwidgets.tga.fitting.{name}", value):
                yield Result(f"Holds with {name} = {value}", scores(cases, **PLAIN)[1], unit="%")
