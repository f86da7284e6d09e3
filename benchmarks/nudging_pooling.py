"""A new study of 300 people among thirty related ones: pooled, alone, and with all the studies lumped together.

`python -m benchmarks.nudging_pooling SEED FAMILIES` repeats it on other simulated studies.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.measuring import HEADER, Result
from chemwidgets import nudging
from chemwidgets.common.parallel import parallel_map
from chemwidgets.nudging.learners.random_effects import prediction_interval

NO_DOUBTS = {"cluster": False, "blocks": False, "missing": ()}


def contest(seed):
    """Root PEHE on the new study's people, and the share of their true effects that the pooled limits hold."""
    studies = nudging.generate_related_datasets(31, sizes=[300], linear=seed % 2 == 0, seed=seed)
    new, truth = studies[0].table, studies[0].cate(sweeps=256)
    limits = nudging.pool(studies).prediction(new)
    lumped = pd.concat([study.table for study in studies], ignore_index=True)
    predictions = {
        "pooled": limits["prediction"],
        "alone": nudging.estimate(new, features=studies[0].features, **NO_DOUBTS).predict(new, missing=()),
        "lumped": nudging.estimate(lumped, features=studies[0].features, **NO_DOUBTS).predict(new, missing=()),
    }
    errors = {name: nudging.score(predicted, truth)["root_pehe"] for name, predicted in predictions.items()}
    return errors | {"covered": 100 * np.mean((limits["low"] <= truth) & (truth <= limits["high"]))}


def new_study_is_held(count, spread, draws=1000):
    """The share of new studies whose true effect is in the predicted range. `spread` is in usual standard errors."""
    random, held = np.random.default_rng([count, 7]), []
    for _ in range(draws):
        variances = random.uniform(0.3, 1.7, count)
        low, high = prediction_interval(random.normal(0, np.sqrt(variances + spread**2)), variances)
        held.append(low < spread * random.standard_normal() < high)
    return 100 * np.mean(held)


def run(seed=80_000, families=40):
    found = pd.DataFrame(parallel_map(contest, range(seed, seed + families)))
    for kind, part in (("all", found), ("linear", found[::2]), ("not linear", found[1::2])):
        for rival, target in (("alone", 0.75), ("lumped", 1)):
            logs = np.log(part["pooled"] / part[rival])
            what = f"Root PEHE, pooled over {rival}, {kind} ({len(logs)} families, standard error {logs.sem():.0%})"
            yield Result(what, np.exp(logs.mean()), unit="", at_most=target)
    yield Result("People's pooled 95% limits miss their effect", 100 - found["covered"].mean(), unit="%", at_most=10)
    for count in (3, 5, 12, 30):
        worst = min(new_study_is_held(count, spread) for spread in (0.5, 1, 2))
        yield Result(f"The range for a new study misses it, at worst, after {count}", 100 - worst, unit="%", at_most=10)


if __name__ == "__main__":
    print(HEADER)
    for result in run(*map(int, sys.argv[1:])):
        print(result, flush=True)
