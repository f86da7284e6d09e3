"""Trials whose chance of the nudge differs between blocks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chemwidgets import InputError, NeedsChoice, nudging

CASES = Path(__file__).parents[2] / "cases" / "nudging"


def blocked(seed, blocks=8, size=30, together=1):
    """The effect is 1, and blocks with a higher chance have higher outcomes."""
    random, block = np.random.default_rng(seed), np.repeat(np.arange(blocks), size)
    group = np.arange(len(block)) // together
    nudge = (np.arange(len(block)) % size // together < np.where(block % 2, 0.8, 0.2) * size / together).astype(int)
    age = random.normal(size=len(block))
    outcome = nudge + 3 * (block % 2) + age + random.normal(size=len(block))[group] + random.normal(size=len(block))
    return pd.DataFrame({"site": block, "group": group, "age": age, "nudge": nudge, "outcome": outcome})


@pytest.mark.parametrize(("name", "block"), [("unequal_chance.csv", "site"), ("sixty_blocks.csv", "block_id")])
def test_unequal_chances_are_asked_about_and_then_show_no_effect(name, block):
    table = pd.read_csv(CASES / name)
    with pytest.raises(NeedsChoice) as asked:
        nudging.average_effect(table)
    assert (asked.value.option, list(asked.value.choices.values())) == ("blocks", [block, False])
    effect = nudging.estimate(table, blocks=block, learner="ridge")
    differences = table.groupby([block, "nudge"])["outcome"].mean().unstack().diff(axis=1)[1]
    assert effect.ate == pytest.approx(np.average(differences, weights=table.groupby(block).size()))
    assert effect.low < 0 < effect.high
    assert effect.predict(table).mean() == pytest.approx(effect.ate, abs=effect.std_error)
    assert effect.validate().gain(1).value == pytest.approx(effect.ate, abs=effect.std_error)
    assert nudging.average_effect(table, blocks=False).low > 0.6


def test_the_error_is_neymans_and_subgroups_are_blocked_too():
    table = blocked(0)
    cells = table.groupby(["site", "nudge"])["outcome"]
    effect = nudging.average_effect(table, blocks="site")
    assert effect.std_error == pytest.approx(np.sqrt((cells.var() / cells.size()).sum()) / 8)
    groups = effect.subgroups("age", bins=2)
    younger = nudging.average_effect(table.nsmallest(120, "age"), blocks="site")
    assert groups["effect"].iloc[0] == pytest.approx(younger.ate)
    assert groups["effect"].tolist() == pytest.approx((groups["mean_treated"] - groups["mean_control"]).tolist())


def test_pairs_give_the_paired_t_test():
    y = np.random.default_rng(0).normal(size=(25, 2))
    table = pd.DataFrame({"pair": np.arange(50) // 2, "nudge": np.arange(50) % 2, "outcome": y.ravel()})
    assert nudging.average_effect(table, blocks="pair").p_value == pytest.approx(stats.ttest_rel(*y.T).pvalue)


@pytest.mark.parametrize("options", [{"adjust": True}, {"cluster": "group"}])
def test_intervals_cover_when_adjusted_or_clustered(options):
    together = 3 if "cluster" in options else 1
    found = [nudging.average_effect(blocked(s, together=together), blocks="site", **options) for s in range(200)]
    assert 0.91 <= np.mean([effect.low < 1 < effect.high for effect in found]) <= 0.99


def test_a_block_with_one_arm_is_left_out():
    table = blocked(0).drop(columns="group")
    effect = nudging.average_effect(table.assign(nudge=table["nudge"] | (table["site"] == 0)), blocks="site")
    assert effect.ate == pytest.approx(nudging.average_effect(table[30:], blocks="site").ate)
    assert "Left out 30 rows whose 'site' has only one arm." in effect.notes
    with pytest.raises(InputError, match="it is the cluster"):
        nudging.average_effect(table.assign(nudge=table["site"] % 2), blocks="site")
