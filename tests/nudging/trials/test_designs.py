"""Clusters, take-up, dropouts and unequal chances, against their definitions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy import linalg, stats
from scipy.special import expit
from statsmodels.sandbox.regression.gmm import IV2SLS
from statsmodels.stats.proportion import samplesize_proportions_2indep_onetail

from chemwidgets import InputError, NeedsChoice, nudging

CASES = Path(__file__).parents[2] / "cases" / "nudging"


def question(table, **options):
    with pytest.raises(NeedsChoice) as asked:
        nudging.average_effect(table, **options)
    return asked.value


def schools(count=9, whole=True):
    random = np.random.default_rng(0)
    school = np.repeat(np.arange(count), random.integers(2, 14, count))
    nudge, age = school % 2 if whole else random.integers(2, size=len(school)), random.normal(size=len(school))
    outcome = nudge + age + random.normal(size=count)[school] + random.normal(size=len(school))
    return pd.DataFrame({"school": school, "age": age, "nudge": nudge, "outcome": outcome})


def cr2(x, y, contrast, clusters):
    """The estimate, its CR2 error and Bell and McCaffrey's degrees of freedom, from the full hat matrix."""
    solver = np.linalg.pinv(x)
    residual_maker, columns = np.eye(len(x)) - x @ solver, []
    for rows in (clusters == cluster for cluster in np.unique(clusters)):
        root = np.linalg.inv(linalg.sqrtm(residual_maker[np.ix_(rows, rows)]))
        columns.append(residual_maker[:, rows] @ root @ (contrast @ solver)[rows])
    eigenvalues = np.linalg.eigvalsh(np.inner(columns, columns))
    return contrast @ solver @ y, np.linalg.norm(columns @ y), eigenvalues.sum() ** 2 / (eigenvalues**2).sum()


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("adjust", [True, False])
def test_cr2_is_the_default(whole, adjust):
    table = schools(whole=whole)
    age, nudge = table["age"] - table["age"].mean(), table["nudge"]
    x = np.column_stack([nudge, np.ones(len(age)), age, age * nudge][: 2 + 2 * adjust])
    effect = nudging.average_effect(table, cluster="school", adjust=adjust)
    expected = cr2(x, table["outcome"].to_numpy(), np.eye(x.shape[1])[0], table["school"].to_numpy())
    assert (effect.ate, effect.std_error, effect.df) == pytest.approx(expected)
    assert "narrow" not in repr(effect)
    assert "too narrow" in repr(nudging.average_effect(table, cluster="school", se_type="CR1"))


def test_clusters_within_blocks_have_cr2_errors():
    table = schools(15).assign(town=lambda table: table["school"] // 5)
    x = pd.get_dummies(2 * table["town"] + table["nudge"]).to_numpy(float)
    contrast = np.kron(table.groupby("town").size() / len(table), [-1, 1])
    effect = nudging.average_effect(table, cluster="school", blocks="town")
    expected = cr2(x, table["outcome"].to_numpy(), contrast, table["school"].to_numpy())
    assert (effect.ate, effect.std_error, effect.df) == pytest.approx(expected)


def small_blocks(count, size, seed=0):
    """The effect is 2 for women and 0 for men. Blocks with a higher chance have higher outcomes, and more women."""
    random, block = np.random.default_rng(seed), np.repeat(np.arange(count), size)
    nudge = (np.arange(len(block)) % size < np.where(block % 2, size - 1, 1)).astype(int)
    female = (random.random(len(block)) < 0.3 + 0.4 * (block % 2)).astype(int)
    outcome = 2 * nudge * female + 2 * (block % 2) + random.normal(0, 0.5, len(block))
    return pd.DataFrame({"household_id": block, "female": female, "nudge": nudge, "outcome": outcome})


@pytest.mark.parametrize("size", [2, 4])
def test_small_blocks_neither_bias_nor_flatten_subgroups_and_learners(size):
    table, both = small_blocks(3000 // size, size), pd.DataFrame({"female": [0, 1]})
    for options in ({"learner": "ridge"}, {"learner": "T", "regressor": "linear"}, {"learner": "DR"}):
        effect = nudging.estimate(table, blocks="household_id", **options)
        assert effect.predict(both).tolist() == pytest.approx([0, 2], abs=0.25)
    groups = effect.subgroups("female")
    assert groups["effect"].tolist() == pytest.approx([0, 2], abs=0.25)
    assert groups["difference_se"].iloc[1] == pytest.approx(np.hypot(*groups["std_error"]))


def test_blocks_of_four_are_asked_about_though_their_shares_look_like_chance():
    assert question(small_blocks(200, 4)).choices["Yes, within household_id"] == "household_id"


@pytest.mark.parametrize(
    ("name", "chances"), [("b", (0.003, 0.3)), ("b", (0, 0.5)), ("b", (0.02, 0.9)), ("site", (0.5, 1))]
)
def test_very_uneven_blocks_are_not_taken_for_take_up(name, chances):
    random, block = np.random.default_rng(0), np.arange(4000) % 2
    nudge = (random.random(4000) < np.array(chances)[block]).astype(int)
    table = pd.DataFrame({name: block, "nudge": nudge, "outcome": block + random.normal(size=4000)})
    assert question(table).choices[f"Yes, within {name}"] == name


def test_rare_take_up_is_known_by_its_name():
    table = nudging.example().assign(clicked=lambda table: table["nudge"] * (table.index < 6))
    assert nudging.average_effect(table).reading.loc["clicked", "role"] == "take-up"


def test_two_columns_can_make_the_blocks():
    random = np.random.default_rng(0)
    state, close = random.integers(2, size=(2, 6000))
    chance = 0.1 + 0.3 * state + 0.3 * close
    table = pd.DataFrame({"state": state, "close": close, "nudge": (random.random(6000) < chance).astype(int)})
    table["outcome"] = 5 * chance + random.normal(size=6000)
    effect = nudging.average_effect(table, blocks=next(iter(question(table).choices.values())))
    assert effect.ate == pytest.approx(nudging.average_effect(table.assign(b=2 * state + close), blocks="b").ate)
    assert effect.low < 0 < effect.high
    assert "more than chance explains" in nudging.average_effect(table, blocks=False).balance_warning


def observational(drivers):
    random = np.random.default_rng(1)
    x = random.normal(size=(2000, 6))
    nudge = (random.random(2000) < expit(0.5 * x[:, :drivers].sum(axis=1))).astype(int)
    return pd.DataFrame(x).add_prefix("x").assign(nudge=nudge, outcome=nudge + x.sum(axis=1) + random.normal(size=2000))


def test_many_features_that_predict_the_nudge_give_a_doubly_robust_average():
    effect = nudging.average_effect(observational(5))
    assert effect.low < 1 < effect.high < 1.3
    assert "doubly robust average, since the features predict" in effect.verdict
    assert effect.subgroups("x5", bins=2)["effect"].tolist() == pytest.approx([1, 1], abs=0.25)
    assert nudging.average_effect(observational(5), blocks=False).low > 2


def test_one_measurement_that_predicts_the_nudge_is_asked_about():
    table = observational(1)
    assert list(question(table).choices.values()) == [True, False]
    assert nudging.average_effect(table, blocks=True).ate == pytest.approx(1, abs=0.1)


def test_with_no_features_nothing_is_called_adjusted():
    assert "Adjusted" not in repr(nudging.average_effect(nudging.example()[["nudge", "outcome"]], adjust=True))


def test_the_complier_effect_is_two_stage_least_squares():
    table = pd.read_csv(CASES / "take_up.csv")
    z, x = (np.column_stack([np.ones(len(table)), table[name]]) for name in ("nudge", "opened_letter"))
    fit = IV2SLS(table["outcome"].to_numpy(), x, z).fit()
    bread, meat = np.linalg.inv(z.T @ x), z * (table["outcome"].to_numpy() - x @ fit.params)[:, None]
    opened = table["opened_letter"]
    for spelt in (
        opened,
        opened.where(opened == 1),
        2 - opened,
        np.where(opened, "read", "binned"),
        opened * table["age"],
    ):
        effect = nudging.average_effect(table.assign(opened_letter=spelt), took_up="opened_letter")
        assert effect.complier_effect.ate == pytest.approx(fit.params[1])
    robust = np.sqrt((bread @ meat.T @ meat @ bread.T)[1, 1])
    assert effect.complier_effect.std_error == pytest.approx(robust, rel=0.002)
    assert effect.features == ["age"]
    assert "taking it up raises outcome by 1.27" in effect.verdict


def test_take_up_that_the_offer_hardly_moved_gives_no_number():
    table = nudging.example().assign(opened=np.arange(2000) % 2)
    assert "too little" in nudging.average_effect(table, took_up="opened").verdict
    with pytest.raises(InputError, match="nobody"):
        nudging.average_effect(table.assign(opened=0), took_up="opened")


def test_unequal_dropout_leads_the_verdict_with_bounds_that_hold_no_effect():
    effect = nudging.average_effect(CASES / "dropouts.csv")
    assert effect.verdict.startswith("Dropout differs between the arms: 31.5% of the nudged and 0% of the others")
    assert effect.dropouts.low < 0 < effect.dropouts.high
    assert "No clear effect" in effect.verdict


@pytest.mark.parametrize("yes_no", [False, True])
@pytest.mark.parametrize("leaky", [0, 1])
def test_lees_bounds_are_trimmed_means(yes_no, leaky):
    y = np.random.default_rng(0).normal(size=(2, 200))
    y = (y > 0).astype(float) if yes_no else y
    y[leaky, :50] = np.nan
    ordered, sign = np.sort(y[1 - leaky]), 1 - 2 * leaky
    expected = sorted(sign * (kept.mean() - np.nanmean(y[leaky])) for kept in (ordered[:150], ordered[50:]))
    found = nudging.average_effect(pd.DataFrame({"nudge": np.arange(400) // 200, "outcome": y.ravel()})).dropouts
    assert found.bounds == pytest.approx(expected)


def test_dropout_that_follows_a_feature_is_not_taken_for_an_unequal_chance():
    table = nudging.example()
    table.loc[(table["nudge"] == 1) & (table["age"] < 50), "outcome"] = np.nan
    effect = nudging.average_effect(table)
    assert (effect.dropouts.differ, effect.analysis) == (True, "Difference in means")


def test_even_dropout_is_a_note():
    table = nudging.example()
    effect = nudging.average_effect(table.assign(outcome=table["outcome"].where(table.index % 10 > 0)))
    assert effect.verdict.startswith("The nudge raises")
    assert any("% of the nudged and" in note for note in effect.notes)


def test_a_fall_is_worded_with_no_minus_sign():
    assert "-" not in nudging.average_effect(nudging.example().assign(outcome=lambda t: -t["outcome"])).verdict


def test_the_size_for_a_yes_no_outcome_follows_the_rates():
    pilot = nudging.average_effect(pd.DataFrame({"nudge": np.arange(400) % 2, "outcome": np.arange(400) < 20}))
    assert pilot.people_needed(0.05) == 870
    for effect in (-0.03, 0.2):
        each_arm = samplesize_proportions_2indep_onetail(effect, 0.05, 0.9)
        assert pilot.people_needed(effect, power=0.9) == 2 * np.ceil(each_arm)
    with pytest.raises(InputError, match=r"500 percentage points.*0\.05 is five points"):
        pilot.people_needed(5)
    assert pilot.plot.people_needed(-0.04).x.label.startswith("Fall")


def test_an_spss_outcome_with_value_labels(tmp_path):
    table = pd.DataFrame({"arm": np.arange(60) % 2 + 1, "rating": [1, 2, 2, 5, 9, 5] * 10, "paid": [2, 1, 1, 1] * 15})
    labels = {"arm": {1: "Control", 2: "Letter"}, "paid": {1: "Yes", 2: "No"}}
    labels["rating"] = {1: "never", 2: "seldom", 5: "always", 9: "refused"}
    pyreadstat.write_sav(
        table, path := tmp_path / "survey.sav", variable_value_labels=labels, missing_ranges={"rating": [9]}
    )
    effect = nudging.average_effect(path, "rating", "arm", features=[], blocks=False)
    arms = [table["rating"][(table["arm"] == arm) & (table["rating"] < 9)] for arm in (2, 1)]
    assert (effect.low, effect.high) == pytest.approx(stats.ttest_ind(*arms, equal_var=False).confidence_interval())
    assert effect.dropouts.control == pytest.approx(1 / 3)
    assert nudging.average_effect(path, "paid", "arm", features=[], blocks=False).ate == pytest.approx(0.5)
    effect.report(tmp_path / "report.html")
    assert "always is 5" in (tmp_path / "report.html").read_text()
