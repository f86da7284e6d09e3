"""`doe.suggest` on four real tables, in batches of five from no results; and its speed and memory."""

import subprocess
import sys
import time

import numpy as np

from benchmarks.doe_suggest_plain import plain_batch
from benchmarks.measuring import Result, median_ms
from chemwidgets import doe, read_table
from tests.reference_data import reference_folder

SEEDS, BATCH, BUDGET = 40, 5, 50
TARGETS = {"direct_arylation.csv": 14, "suzuki.csv.gz": 19, "crossed_barrel.csv": 22, "p3ht.csv": 8}
_JUDGED_AFTER = 20
_MILLION = """
import resource, time, numpy as np, pandas as pd
from chemwidgets import doe
levels = {name: [f"{name} {number}" for number in range(10)] for name in ("ligand", "base", "solvent")}
levels |= dict.fromkeys(["temp", "time", "loading"], range(10, 110, 10))
table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
results = table.sample(100, random_state=0)
results["y"] = np.sin(results.temp / 30) * results.time / 50 + results.ligand.str[-1].astype(int) / 5
start = time.perf_counter()
doe.suggest(results, "y", candidates=table).verdict
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def screen_path(name):
    return reference_folder() / "doe" / "screens" / name


def runs_to_top(values, order):
    """The count until a result lies in the table's best 1%, or one more than the budget."""
    hits = np.flatnonzero(values[order] >= np.quantile(values, 0.99))
    return hits[0] + 1 if len(hits) else BUDGET + 1


def search(table, seed, **options):
    """The rows chosen, until one is at the top and 20 are made; the share of unseen rows within the 95% intervals
    after 20; and the seconds that each batch took."""
    response, candidates = table.columns[-1], table.iloc[:, :-1]
    values, order, times = table[response].to_numpy(), [], []
    while len(order) <= _JUDGED_AFTER or (len(order) < BUDGET and runs_to_top(values, order) > BUDGET):
        results, start = table.loc[order], time.process_time()
        suggestion = doe.suggest(results, response, candidates=candidates, n=BATCH, seed=seed, **options)
        batch = suggestion.table.index.tolist()
        times.append(time.process_time() - start)
        if len(order) == _JUDGED_AFTER:
            unseen = suggestion.prediction(table.drop(order))
            held = unseen[response].between(unseen["low"], unseen["high"]).mean()
        order += batch
    return order, held, times


def plain_runs_to_top(table, seed, **options):
    values, order, rng = table.iloc[:, -1].to_numpy(), [], np.random.default_rng(seed)
    space = doe.suggest(None, table.columns[-1], candidates=table, n=1, **options).search
    while len(order) < BUDGET and runs_to_top(values, order) > BUDGET:
        order += plain_batch(space, order, values[order], BATCH, rng)
    return runs_to_top(values, order)


def run(seeds=SEEDS):
    for name, target in TARGETS.items():
        table = read_table(screen_path(name))
        values, rng = table.iloc[:, -1].to_numpy(), np.random.default_rng(0)
        orders, held, _ = zip(*(search(table, seed) for seed in range(seeds)), strict=True)
        counts = [runs_to_top(values, order) for order in orders]
        ours, error = np.mean(counts), np.std(counts, ddof=1) / np.sqrt(seeds)
        plain = np.mean([plain_runs_to_top(table, seed) for seed in range(seeds)])
        random = np.mean([runs_to_top(values, rng.permutation(len(values))[:BUDGET]) for _ in range(2000)])
        yield Result(f"{name}: runs to the top 1%", ours, random, "random", "runs", at_most=target)
        yield Result(f"{name}: the same, whose standard error is {error:.1f}", ours, plain, "a plain process", "runs")
        distance = abs(100 * np.mean(held) - 93)
        yield Result(f"{name}: 95% intervals hold {np.mean(held):.1%}; off 93% by", distance, unit="points", at_most=5)
        if name.startswith("direct"):
            best = np.mean([values[order[:_JUDGED_AFTER]].max() for order in orders])
            yield Result(f"{name}: best yield after 20 runs, short of 100", 100 - best, unit="points", at_most=4)

    screen = doe.example_screen()
    results = screen.sample(100, random_state=0)
    yield Result(
        "A batch and its verdict at 100 results",
        median_ms(lambda: repr(doe.suggest(results, "yield", candidates=screen))),
    )
    seconds, megabytes = map(float, subprocess.check_output([sys.executable, "-c", _MILLION]).split())
    yield Result("A million candidates at 100 results", seconds, unit="s", at_most=3)
    yield Result("A million candidates: the whole process at its peak", megabytes, unit="MB", at_most=1000)
