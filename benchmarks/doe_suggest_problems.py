"""`doe.suggest` on simulated searches: its runs to the top, its intervals, and the chance in its verdict."""

import numpy as np
import pandas as pd

from benchmarks.doe_suggest import BUDGET, plain_runs_to_top, runs_to_top
from benchmarks.doe_suggest_simulators import FAMILIES
from benchmarks.measuring import Result
from chemwidgets import doe


def _search(table, seed, descriptors):
    """The runs to the top; the share of unseen rows within the 95% intervals after 20 runs; and for the verdicts after
    10 and 20, the chance given, whether 30 more runs beat the best by the margin, and whether any row does."""
    response, values, order, said = table.columns[-1], table.iloc[:, -1].to_numpy(), [], []
    while len(order) < BUDGET:
        step = doe.suggest(table.loc[order], response, candidates=table, descriptors=descriptors, seed=seed)
        if len(order) in (10, 20) and step.search.has_signal:
            said.append((len(order), step.chance, values[order].max() + step.margin))
        if len(order) == 20:
            unseen = step.prediction(table.drop(order))
            held = unseen[response].between(unseen["low"], unseen["high"]).mean()
        order += step.table.index.tolist()
    verdicts = [(chance, values[order[: at + 30]].max() > bar, values.max() > bar) for at, chance, bar in said]
    return runs_to_top(values, order), held, verdicts


def run(problems=20):
    verdicts, rows = [], []
    for name, family in FAMILIES.items():
        for seed in range(problems):
            table, descriptors = family(np.random.default_rng([1, seed]))
            ours, held, said = _search(table, seed, descriptors or None)
            rows.append((ours, plain_runs_to_top(table, seed, descriptors=descriptors or None), held))
            verdicts += said
        ours, plain, held = np.mean(rows[-problems:], axis=0)
        yield Result(f"{name} (intervals hold {held:.0%}): runs to the top 1%", ours, plain, "a plain process", "runs")
    ours, plain, held = np.transpose(rows)
    error = np.std(ours - plain) / np.sqrt(len(rows))
    what = f"All (intervals hold {held.mean():.0%}): runs to the top 1%; the gap's standard error is {error:.1f}"
    yield Result(what, ours.mean(), plain.mean(), "a plain process", "runs", ratio_at_least=1)
    frame = pd.DataFrame(verdicts, columns=["chance", "found", "exists"])
    for _, group in frame.groupby(pd.cut(frame["chance"], [-1, 0.1, 0.5, 1]), observed=True):
        said, found, exists = group.mean()
        what = f"{len(group)} verdicts of {said:.0%} on average ({exists:.0%} had a better row): beaten within 30 runs"
        yield Result(what, 100 * found, unit="%")
