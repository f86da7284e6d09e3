"""The default learner beside EconML's, which the `bench` extra installs. Less root PEHE is better.

`python -m benchmarks.nudging_learners SEED STUDIES` repeats it on other simulated studies.
"""

import sys
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measuring import HEADER, Result
from chemwidgets import nudging
from chemwidgets.common.parallel import parallel_map
from tests.reference_data import reference_folder

HELD_OUT = 1000
TARGETS = {"T learner": 0.5, "X learner": 0.5, "CausalForestDML": 0.7, "LinearDML": 0.9}


def referee(name):
    """EconML's defaults, with scikit-learn's boosting where it asks for a model."""
    from econml.dml import CausalForestDML, LinearDML
    from econml.metalearners import TLearner, XLearner
    from sklearn.ensemble import GradientBoostingRegressor

    return {
        "T learner": lambda: TLearner(models=GradientBoostingRegressor(random_state=0)),
        "X learner": lambda: XLearner(models=GradientBoostingRegressor(random_state=0)),
        "CausalForestDML": lambda: CausalForestDML(discrete_treatment=True, random_state=0, n_jobs=1),
        "LinearDML": lambda: LinearDML(discrete_treatment=True, random_state=0),
    }[name]()


def simulated(rows, linear, seed):
    """A study with every other parameter drawn from its default range, and more people to score on."""
    study = nudging.generate_datasets(1, n_samples=rows + HELD_OUT, linear=linear, seed=seed)[0]
    return study.table[:rows], study.table.loc[rows:, study.features], study.cate(sweeps=256)[rows:]


def ihdp(number):
    """Scored on the rows that were fitted, as is usual: their true effects are never shown to the learner."""
    features = [f"x{column}" for column in range(1, 26)]
    names = ["nudge", "outcome", "counterfactual", "mu0", "mu1", *features]
    table = pd.read_csv(reference_folder() / "nudging" / "ihdp" / f"ihdp_npci_{number}.csv", names=names)
    return table[[*features, "outcome", "nudge"]], table[features], (table["mu1"] - table["mu0"]).to_numpy()


def error_and_time(name, table, people, truth):
    model = None if name == "ours" else referee(name)
    start = time.process_time()
    if model is None:
        predicted = nudging.estimate(table, "outcome", "nudge").predict(people)
    else:
        with warnings.catch_warnings(action="ignore"):
            model.fit(table["outcome"].to_numpy(), table["nudge"].to_numpy(), X=table[people.columns].to_numpy(float))
            predicted = model.effect(people.to_numpy(float))
    return np.sqrt(np.mean((predicted - truth) ** 2)), 1000 * (time.process_time() - start)


def contest(rivals, case):
    import sklearn.ensemble  # noqa: F401  (loaded before the clock starts, as the referees' libraries are)

    return pd.DataFrame({name: error_and_time(name, *case) for name in ["ours", *rivals]}, index=["error", "ms"])


def contests(cases, rivals=tuple(TARGETS)):
    results = pd.concat(parallel_map(partial(contest, rivals), cases))
    return results.loc[["error"]], results.loc[["ms"]]


def run(seed=20_000, studies=10):
    for cell, (rows, linear) in enumerate([(1000, True), (1000, False), (5000, True), (5000, False)]):
        # On linear data LinearDML is the right model, and the contest is close enough to need more studies.
        cases = [simulated(rows, linear, seed + 1000 * cell + k) for k in range(studies * (5 if linear else 1))]
        errors, times = contests(cases[:studies])
        if linear:
            errors = pd.concat([errors, contests(cases[studies:], ["LinearDML"])[0]], ignore_index=True)
        kind = f"n = {rows:,}, {'linear' if linear else 'not linear'}"
        for name, target in TARGETS.items():
            logs = np.log(errors["ours"] / errors[name]).dropna()
            what = f"Root PEHE over {name}'s, {kind} ({len(logs)} studies, standard error {logs.sem():.0%})"
            yield Result(what, np.exp(logs.mean()), unit="", at_most=target)
        if rows == 5000:
            ours, forest = times["ours"].median(), times["CausalForestDML"].median()
            yield Result(f"Fit and predict on one core, {kind}", ours, forest, "CausalForestDML", ratio_at_least=2)
    means = contests([ihdp(number) for number in range(1, 10)])[0].mean()
    best = means.drop("ours").idxmin()
    yield Result("Mean root PEHE on IHDP 1 to 9", means["ours"], means[best], best, unit="", at_most=0.9)


if __name__ == "__main__":
    print(HEADER)
    for result in run(*map(int, sys.argv[1:])):
        print(result, flush=True)
