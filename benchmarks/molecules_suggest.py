"""Finding the lowest 1% of the practical's 10,002 gaps, from 50 random rows, in batches of 25, with 200 in all."""

import numpy as np
import pandas as pd

from benchmarks.measuring import Result
from chemwidgets import molecules
from tests.reference_data import reference_folder

FIRST, BATCH, BUDGET, SEEDS = 50, 25, 200, 3


def by_suggest(model, rest):
    return molecules.suggest(model, rest[["Smile"]], n=BATCH, goal="min").index


def greedily(model, rest):
    return model.predict(rest["Smile"])["prediction"].nsmallest(BATCH).index


def missed(table, choose, seed):
    """The percentage of the lowest 1% that is never measured. Gaps have two decimals, so ties count too."""
    measured = table.sample(FIRST, random_state=seed).index
    while len(measured) < BUDGET:
        measured = measured.append(choose(molecules.train(table.loc[measured]), table.drop(measured)))
    lowest = table.index[table["Gap"].round(2) <= table["Gap"].quantile(0.01).round(2)]
    return 100 * np.mean(~lowest.isin(measured))


def run():
    table = pd.read_csv(reference_folder() / "molecules" / "cep_gap_10k.csv.gz", usecols=["Smile", "Gap"])
    ours, greedy = (np.mean([missed(table, how, seed) for seed in range(SEEDS)]) for how in (by_suggest, greedily))
    yield Result("Of the lowest 1%, not found", ours, greedy, "the lowest predictions", "%", at_most=30)
