"""`doe.suggest` beside BayBE with its defaults, on the four real tables.

BayBE comes with the `bench` extra. It needs PyTorch, so it may instead live in an environment of its own: name that
one's Python in PEER_PYTHON. It takes about a minute for each seed. PEER_SEEDS sets how many; ours runs the same ones.
"""

import json
import os
import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd

BATCH, BUDGET = 5, 50
_IS_INSTALLED = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('baybe'))"


def baybe_search(table, seed):
    """The rows chosen until one is in the best 1%, in at least two batches, and the seconds that each batch took."""
    from baybe import Campaign
    from baybe.parameters import NumericalDiscreteParameter, SubstanceParameter
    from baybe.searchspace import SearchSpace
    from baybe.targets import NumericalTarget
    from baybe.utils.random import set_random_seed

    response, candidates = table.columns[-1], table.iloc[:, :-1].drop(columns="entry", errors="ignore")
    parameters = [
        SubstanceParameter(name, {smiles: smiles for smiles in cells.unique()})
        if name.endswith("SMILES")
        else NumericalDiscreteParameter(name, sorted(cells.unique()))
        for name, cells in candidates.items()
    ]
    set_random_seed(seed)
    campaign = Campaign(SearchSpace.from_dataframe(candidates, parameters), NumericalTarget(response).to_objective())
    order, times, top = [], [], table[response].quantile(0.99)
    while len(order) < 2 * BATCH or (len(order) < BUDGET and table[response][order].max() < top):
        start = time.process_time()
        batch = campaign.recommend(BATCH)
        times.append(time.process_time() - start)
        rows = batch.merge(candidates.drop_duplicates().reset_index(), how="left")["index"].tolist()
        campaign.add_measurements(batch.assign(**{response: table[response][rows].to_numpy()}))
        order += rows
    return order, times


def run():
    from benchmarks.doe_suggest import TARGETS, runs_to_top, screen_path, search
    from benchmarks.measuring import Result
    from chemwidgets import read_table

    seeds, python = int(os.environ.get("PEER_SEEDS", 3)), os.environ.get("PEER_PYTHON", sys.executable)
    if subprocess.run([python, "-c", _IS_INSTALLED], check=False).returncode:
        print(f"Not run: BayBE is not installed for {python}. Install the `bench` extra, or set PEER_PYTHON.")
        return
    totals = np.zeros(2)
    for name in TARGETS:
        table = read_table(screen_path(name))
        answer = subprocess.check_output([python, "-P", __file__, screen_path(name), str(seeds)])
        theirs, ours = json.loads(answer.splitlines()[-1]), [search(table, seed) for seed in range(seeds)]
        values = table.iloc[:, -1].to_numpy()
        counts = [np.mean([runs_to_top(values, each[0]) for each in searches]) for searches in (ours, theirs)]
        # The first batch needs no model, so it is not timed.
        times = [1000 * np.median([t for each in searches for t in each[-1][1:]]) for searches in (ours, theirs)]
        totals += counts
        yield Result(f"{name}: runs to the top 1%, over {seeds} seeds", *counts, "BayBE", "runs")
        is_reaction = "entry" in table.columns
        yield Result(f"{name}: processor time for a batch", *times, "BayBE", ratio_at_least=30 if is_reaction else None)
    yield Result("Runs to the top, summed over the tables", *totals, "BayBE", "runs", ratio_at_least=1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps([baybe_search(pd.read_csv(sys.argv[1]), seed) for seed in range(int(sys.argv[2]))]))
