"""Whether intervals cover in trials as they are really run, and how fast those are analysed.

`python -m benchmarks.nudging_designs TRIALS` repeats it with another number of trials of each kind.
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from benchmarks.measuring import HEADER, Result, median_ms
from chemwidgets import NeedsChoice, nudging
from chemwidgets.common.parallel import parallel_map

SEED = 70_000
EFFECT = 0.5


def assigned(random, block, chances):
    """Each block's share is nudged, and at least one of it in each arm."""
    sizes = np.bincount(block)
    places = pd.Series(random.random(len(block))).groupby(block).rank().to_numpy()
    return (places <= np.clip(np.round(chances * sizes), 1, sizes - 1)[block]).astype(int)


def covers(effect, truth=EFFECT):
    return effect.low <= truth <= effect.high


def unequal_blocks(random):
    block, chances = np.repeat(np.arange(10), random.integers(8, 80, 10)), random.uniform(0.1, 0.9, 10)
    nudge = assigned(random, block, chances)
    outcome = EFFECT * nudge + 3 * chances[block] + random.normal(size=len(block)) * (1 + nudge / 2)
    return covers(
        nudging.average_effect(pd.DataFrame({"site": block, "nudge": nudge, "outcome": outcome}), blocks="site")
    )


def pairs(random):
    pair = np.arange(60) // 2
    nudge = assigned(random, pair, 0.5)
    outcome = EFFECT * nudge + random.normal(0, 2, 30)[pair] + random.normal(size=60)
    return covers(
        nudging.average_effect(pd.DataFrame({"pair": pair, "nudge": nudge, "outcome": outcome}), blocks="pair")
    )


def clustered(random, nudged, levels, **options):
    school = np.repeat(np.arange(len(nudged)), random.integers(5, 100, len(nudged)))
    outcome = (EFFECT * nudged + levels + random.normal(0, 0.35, len(nudged)))[school] + random.normal(size=len(school))
    table = pd.DataFrame({"town": school // 4, "school": school, "nudge": nudged[school], "outcome": outcome})
    return covers(nudging.average_effect(table, cluster="school", features=[], **options))


def eight_uneven_clusters(random):
    return clustered(random, random.permutation(8) % 2, 0, blocks=False)


def clusters_within_blocks(random):
    town = np.arange(24) // 4
    return clustered(random, assigned(random, town, random.uniform(0.2, 0.8, 6)), town, blocks="town")


def one_sided_non_compliance(random):
    nudge, complies = random.permutation(600) % 2, random.random(600) < 0.4
    outcome = EFFECT * nudge * complies + complies + random.normal(size=600)
    table = pd.DataFrame({"nudge": nudge, "opened": nudge * complies, "outcome": outcome})
    return covers(nudging.average_effect(table, took_up="opened").complier_effect)


def twenty_arms_jointly(random):
    arm, effects = random.permutation(2100) % 21, np.append(0, random.normal(0.2, 0.2, 20))
    table = pd.DataFrame({"nudge": arm, "outcome": effects[arm] + random.normal(size=len(arm))})
    found = nudging.compare_arms(table, control=0).table
    truth = effects[found.index.astype(int)]
    return bool(((found["low"] <= truth) & (truth <= found["high"])).all())


def chances_set_by_features(random):
    x = random.normal(size=(800, 6))
    nudge = (random.random(800) < expit(0.4 * x[:, :4].sum(axis=1) - 0.5)).astype(int)
    outcome = nudge * (EFFECT + x[:, 0] / 2) + x[:, :3].sum(axis=1) + random.normal(size=800)
    return covers(nudging.average_effect(pd.DataFrame(x).assign(nudge=nudge, outcome=outcome), blocks=True))


def a_drifting_chance(random):
    """It rises steadily and jumps once, and the outcome follows it."""
    place = np.linspace(0, 1, 1000)
    chance = 0.15 + 0.4 * place + 0.3 * (place > random.random())
    nudge = (random.random(1000) < chance).astype(int)
    table = pd.DataFrame({"nudge": nudge, "outcome": EFFECT * nudge + 3 * chance + random.normal(size=1000)})
    return covers(nudging.average_effect(table, blocks="row order"))


def dropouts_at_the_bound(random):
    """The nudge drives away exactly its worst fifth, so the true effect among stayers is Lee's lower bound."""
    nudge, level = random.permutation(1000) % 2, random.normal(size=1000)
    outcome = np.where((nudge == 1) & (level < stats.norm.ppf(0.2)), np.nan, level + EFFECT * nudge)
    return covers(nudging.average_effect(pd.DataFrame({"nudge": nudge, "outcome": outcome})).dropouts)


def needless_question(random):
    rows = int(random.choice([100, 400, 2000]))
    features = {
        "age": random.integers(18, 90, rows),
        "female": random.integers(2, size=rows),
        "income": random.lognormal(10, 1, rows).round(),
        "region": random.choice(list("ABCDEFGH"), rows),
        "children": random.poisson(1.2, rows),
        "rating": random.integers(1, 8, rows),
        "smoker": random.random(rows) < 0.05,
        "score": random.normal(50, 10, rows).round(1),
        "visits": random.negative_binomial(1, 0.2, rows),
        "weight": random.normal(size=rows),
    }
    nudge = (random.random(rows) < random.uniform(0.2, 0.8)).astype(int)
    outcome = EFFECT * nudge + features["age"] / 30 + random.normal(size=rows)
    try:
        return nudging.average_effect(
            pd.DataFrame(features).assign(id=range(rows), nudge=nudge, outcome=outcome)
        ).adjusted
    except NeedsChoice:
        return True


def per_cent(trial, count):
    return 100 * np.mean(list(parallel_map(trial, np.random.default_rng(SEED).spawn(count))))


def speeds():
    random, rows = np.random.default_rng(SEED), 1_000_000
    site = random.integers(200, size=rows)
    table = pd.DataFrame({"site": site, "age": random.integers(18, 80, rows), "outcome": random.normal(size=rows)})
    table["nudge"] = (random.random(rows) < 0.2 + site / 400).astype(int)
    blocked = median_ms(lambda: nudging.average_effect(table, blocks="site").verdict, 3)
    yield Result("A blocked effect on a million rows", blocked, at_most=1000)
    named = table.assign(id=[f"P{number}" for number in range(rows)])
    blocked = median_ms(lambda: nudging.average_effect(named, blocks="site").verdict, 3)
    yield Result("The same, with a text identifier for each", blocked, at_most=1000)
    table = table[:60_000].assign(nudge=[f"arm {number}" for number in random.integers(54, size=60_000)])
    arms = median_ms(lambda: nudging.compare_arms(table, control="arm 0").verdict, 3)
    yield Result("54 arms on 60,000 people", arms, at_most=2000)
    policy = median_ms(lambda: nudging.compare_arms(table, control="arm 0").validate(), 3)
    yield Result("The same, with the out-of-fold gain of each person's best arm", policy, at_most=2000)


def run(trials=1000):
    kinds = [unequal_blocks, pairs, eight_uneven_clusters, clusters_within_blocks, one_sided_non_compliance]
    for trial in (*kinds, twenty_arms_jointly, chances_set_by_features, a_drifting_chance, dropouts_at_the_bound):
        covered = per_cent(trial, trials)
        what = f"Coverage's distance from 95%: {trial.__name__.replace('_', ' ')} ({covered:.1f}%)"
        yield Result(what, abs(covered - 95), unit="points", at_most=2)
    asked = per_cent(needless_question, trials)
    yield Result("Simple trials that get a needless question or adjustment", asked, unit="%", at_most=1)
    yield from speeds()


if __name__ == "__main__":
    print(HEADER)
    for result in run(*map(int, sys.argv[1:])):
        print(result, flush=True)
