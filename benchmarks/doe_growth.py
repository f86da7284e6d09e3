"""Each analysis at a usual size and at ten times that, which should take no more than 20 times as long."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measuring import Result, median_ms
from chemwidgets import doe

FACTORS = list("abcd")
USUAL_RUNS = 48


def runs(count):
    rng = np.random.default_rng(count)
    table = pd.DataFrame(rng.choice([10.0, 20.0, 30.0], (count, 4)), columns=FACTORS)
    table["plot"], table["solvent"] = np.arange(count) // 4, [f"s{row % (count // 10)}" for row in range(count)]
    table["a"] = 10.0 * (table["plot"] % 3)
    table["y"] = table.eval("a / 5 + b * c / 200") + rng.normal(size=count)[table["plot"]] + rng.normal(size=count)
    return table.assign(result=np.where(table["y"] > table["y"].median(), "pass", "fail"))


def fitted(table, response="y", whole_plots=""):
    return doe.fit(table[[*FACTORS, "plot", response]], response, FACTORS, "saturated", whole_plots=whole_plots)


def compared(table, control=None):
    return doe.compare(doe.fit(table[["solvent", "b", "y"]], "y", ["solvent", "b"]), "solvent", control).verdict


ANALYSES = {
    "Guessing the roles": doe.guess_roles,
    "A split-plot's verdict": lambda table: fitted(table, whole_plots="plot").verdict,
    "A logistic model's verdict": lambda table: fitted(table, "result").verdict,
    "Autotune with its nested verdict": lambda table: doe.autotune(fitted(table)).best.verdict,
    "The same for a split-plot": lambda table: doe.autotune(fitted(table, whole_plots="plot")).best.verdict,
    "`screen` with its nested verdict": lambda table: doe.screen(fitted(table).study).best.verdict,
    "Tukey's test, a level for each 10 runs": compared,
    "Dunnett's test, likewise": partial(compared, control="s0"),
}


def run():
    for what, analyse in ANALYSES.items():
        usual, large = (median_ms(partial(analyse, runs(count)), 3) for count in (USUAL_RUNS, 10 * USUAL_RUNS))
        yield Result(f"{what}, {10 * USUAL_RUNS} runs", large, usual, f"{USUAL_RUNS} runs", ratio_at_least=0.05)
