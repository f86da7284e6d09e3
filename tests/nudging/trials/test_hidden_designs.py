"""Trials whose numbers alone would mislead: a drifting chance, a block nudged whole, and other outcomes."""

import numpy as np
import pandas as pd
import pytest

from chemwidgets import NeedsChoice, nudging
from tests.nudging.trials.test_designs import observational, question

ROWS = 1500
STEADY = np.linspace(0.15, 0.85, ROWS)
ORDERS = {
    "ref": np.arange(ROWS) + 1000,
    "participant_id": [f"P{number}" for number in range(ROWS)],
    "seen_at": pd.date_range("2024-01-01", periods=ROWS, freq="37min"),
}


def drifting(chance=STEADY):
    """The nudge does nothing, and the outcome follows its chance."""
    random = np.random.default_rng(1)
    nudge = (random.random(ROWS) < chance).astype(int)
    return pd.DataFrame({"nudge": nudge, "outcome": 3 * chance + random.normal(size=ROWS)})


@pytest.mark.parametrize("name", ORDERS)
@pytest.mark.parametrize("chance", [STEADY, np.where(STEADY < 0.4, 0.1, 0.5), 0.5 + 0.3 * np.cos(36 * STEADY)])
def test_a_chance_that_drifts_along_an_identifier_is_asked_about(name, chance):
    table = drifting(chance).assign(**{name: ORDERS[name]}).sample(frac=1, random_state=0)
    assert list(question(table).choices.values()) == [name, False]
    effect = nudging.average_effect(table, blocks=name)
    assert effect.low < 0 < effect.high < nudging.average_effect(table, blocks=False).low


def test_so_is_one_that_drifts_down_the_rows():
    assert list(question(drifting()).choices.values()) == ["row order", False]
    by_rows = nudging.estimate(drifting().assign(age=np.arange(ROWS) % 7), blocks="row order", learner="ridge")
    assert by_rows.ate == nudging.average_effect(drifting().assign(ref=ORDERS["ref"]), blocks="ref").ate


def test_stretches_keep_clusters_whole():
    table = drifting().iloc[np.arange(3 * ROWS) // 3].reset_index(names="home")
    by_homes = nudging.average_effect(table, cluster="home", blocks="row order")
    assert by_homes.ate == pytest.approx(nudging.average_effect(drifting(), blocks="row order").ate)


@pytest.mark.parametrize("by", ["nudge", "outcome", ["nudge", "outcome"], ["site", "nudge"], ["site", "outcome"]])
def test_a_table_that_was_sorted_and_then_numbered_is_not_asked_about(by):
    table = drifting(np.full(ROWS, 0.5)).assign(site=np.arange(ROWS) % 10)
    table["outcome"] += table["nudge"]
    effect = nudging.average_effect(table.sort_values(by).assign(id=ORDERS["participant_id"]))
    assert effect.low < 1 < effect.high


def test_one_arm_before_the_other_is_asked_about_if_the_outcome_trends():
    table = drifting().assign(nudge=(STEADY > 0.5).astype(int), id=ORDERS["participant_id"])
    assert "cannot be told from that trend" in question(table).question


@pytest.mark.parametrize("values", [(0, 1), (2, 1), ("York", "Hull")])
def test_a_block_that_was_nudged_whole_is_asked_about_under_any_name(values):
    whole = np.arange(ROWS) % 4 == 0
    table = drifting(np.where(whole, 1, 0.4)).assign(office=np.array(values)[whole.astype(int)])
    assert list(question(table).choices.values()) == ["office", False]
    assert nudging.average_effect(table, blocks="office").ate == pytest.approx(
        nudging.average_effect(table[~whole]).ate
    )
    assert nudging.average_effect(table, blocks=False).features == []


def test_take_up_that_is_plain_from_its_name_or_its_values_is_not():
    table = drifting(np.full(ROWS, 0.5))
    took = table["nudge"] * (np.arange(ROWS) % 2)
    table = table.assign(used_app=took, minutes=took * (np.arange(ROWS) % 40), d=took.where(table["nudge"] == 1))
    assert nudging.average_effect(table).features == []


def with_other_outcomes(table, names=("trust", "intent", "mood")):
    noise = np.random.default_rng(2).normal(size=(len(names), len(table)))
    return table.assign(
        **{name: table["outcome"] + table["nudge"] + own for name, own in zip(names, noise, strict=True)}
    )


@pytest.mark.parametrize("drivers", [0, 5])
def test_other_outcomes_are_not_adjusted_for_unasked(drivers):
    table = with_other_outcomes(observational(drivers)).round({"trust": 0, "intent": 1})
    asked = question(table)
    effect = nudging.average_effect(table, **{asked.option: asked.choices["Yes, leave out"]})
    assert effect.ate == nudging.average_effect(observational(drivers)).ate


def test_a_later_measurement_is_no_default_feature_though_the_arms_hardly_differ_in_it():
    later, earlier = ["post_score", "Mood after", "FollowUp"], ["months after diagnosis", "pre_follow_up", "Post code"]
    table = drifting(np.full(ROWS, 0.5))
    table[later + earlier] = np.random.default_rng(3).normal(size=(ROWS, 6))
    assert nudging.average_effect(table).features == earlier
    assert nudging.average_effect(table, features=later).features == later


def test_blocks_that_are_only_named_like_a_later_measurement_are_still_asked_about():
    table = drifting().assign(health_post=np.arange(ROWS) // 300).sample(frac=1, random_state=0)
    assert "health_post" in question(table).choices.values()


def test_features_are_adjusted_for_if_their_names_or_the_user_put_them_before_the_nudge():
    expected = nudging.average_effect(observational(4)).ate

    def named(*names):
        return observational(4).rename(columns={f"x{number}": name for number, name in enumerate(names)})

    assert nudging.average_effect(named("Age", "income", "prior_visits", "Education")).ate == expected
    table = named(*"abcdef")
    assert nudging.average_effect(table, features=list("abcdef")).ate == expected
    assert nudging.average_effect(table, roles=question(table).choices["No, fixed before the nudge"]).ate == expected


def test_other_outcomes_reach_no_model_of_a_blocked_trial_unasked():
    table = with_other_outcomes(observational(0).assign(site=np.arange(2000) % 8, size=np.arange(2000) % 8 / 3))
    assert nudging.average_effect(table, blocks="site").ate == pytest.approx(1, abs=0.3)
    assert list(question(table, blocks="site", adjust=True).choices["Yes, leave out"]) == ["trust", "intent", "mood"]
    for analyse, data in ((nudging.estimate, table), (nudging.pool, [table, table])):
        with pytest.raises(NeedsChoice, match="Even within the blocks"):
            analyse(data, blocks="site")


def test_a_long_table_s_text_identifiers_are_told_from_its_pairs():
    rows = np.arange(120_000)
    table = pd.DataFrame({"id": rows, "home": rows // 2}).astype(str).radd("P")
    table = table.assign(nudge=rows // 2 % 2, outcome=np.sin(rows))
    assert list(question(table).choices.values()) == ["home", False]
