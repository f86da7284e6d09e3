"""Trials as they come: with a second outcome, a slip of the pen, rare kinds of people, and an outcome of yes or no."""

import numpy as np
import pandas as pd
import pytest

from chemwidgets import NeedsChoice, nudging


def trial(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"nudge": rng.integers(0, 2, rows), "mark": rng.normal(size=rows)})
    return table.assign(outcome=table["nudge"] * (1 + table["mark"] / 2) + rng.normal(size=rows))


@pytest.mark.parametrize("absent", ["No reminder", "without_reminder", "not sent"])
def test_an_arm_that_is_named_as_an_absence_is_the_control(absent):
    table = trial()
    named = table.assign(nudge=np.where(table["nudge"], "Reminder", absent))
    assert nudging.average_effect(named).ate == pytest.approx(nudging.average_effect(table).ate)


def test_a_second_outcome_is_asked_about_before_it_becomes_a_feature():
    table = trial()
    table["waste"] = table["outcome"] + np.random.default_rng(1).normal(size=len(table))
    with pytest.raises(NeedsChoice, match="changed 'waste'") as asked:
        nudging.estimate(table, blocks=False)
    roles = asked.value.choices["Yes, leave out"]
    assert nudging.estimate(table, blocks=False, roles=roles, learner="ridge").features == ["mark"]


def test_a_rare_flag_that_a_small_arm_lacks_is_not_asked_about():
    table = trial().assign(nudge=np.arange(600) % 20 == 0, flag=np.arange(600) % 20 == 1)
    assert nudging.estimate(table, blocks=False, learner="ridge").features == ["mark", "flag"]


def test_the_verdict_names_a_wild_outcome():
    table = trial()
    assert "Check" not in nudging.average_effect(table).verdict
    table.loc[7, "outcome"] = 2340
    assert "Check the 2340 in row 8" in nudging.average_effect(table).verdict


def test_rare_levels_that_do_nothing_add_little_error():
    errors = []
    for seed in range(4):
        rng, table = np.random.default_rng(seed), trial(seed=seed)
        table["outcome"] -= 0.3 * table["nudge"] * table["mark"]
        table["lab"] = [f"lab {number}" for number in rng.choice(25, len(table), p=[0.76] + [0.01] * 24)]
        fitted = nudging.estimate(table, learner="ridge", blocks=False).fitted
        errors.append((fitted - 1 - 0.2 * table["mark"])[table["lab"] != "lab 0"].std())
    assert np.mean(errors) < 0.115  # 0.13 if each level were scaled by its own spread


def test_tables_and_figures_give_a_yes_or_no_in_points_as_the_verdict_does():
    table = trial()
    table["outcome"] = (table["outcome"] > 0.5).astype(int)
    points = 100 * table.groupby("nudge")["outcome"].mean().diff()[1]
    effect, heading = nudging.estimate(table, learner="ridge"), "Effect on outcome (% points)"
    assert 100 * effect.ate == pytest.approx(points)
    assert nudging.exhibits.average(effect).frame[heading].item() == pytest.approx(points)
    assert nudging.exhibits.subgroups(effect, "mark").frame[heading].mean() == pytest.approx(points, abs=3)
    assert effect.plot.effects().rules[0][1] == pytest.approx(points)
    pooled = nudging.pool([table, table.copy()])
    assert nudging.exhibits.studies(pooled).frame[heading].tolist() == pytest.approx([points, points])
