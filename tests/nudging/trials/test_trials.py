"""Reading a trial as people really write one down."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, nudging
from chemwidgets.common.errors import NeedsChoice


@pytest.fixture(scope="module")
def table():
    return nudging.generate_datasets(1, n_samples=400, nudge_avg=0.5, noise_frac=0.3, linear=True)[0].table


@pytest.mark.parametrize(
    "words",
    [("no", "yes"), (False, True), ("Control", "letter"), ("usual care", "Treatment"), ("N", "Y"), ("none", "sms")],
)
def test_arms_by_name(table, words, tmp_path):
    table.assign(nudge=np.array(words)[table["nudge"]]).to_csv(tmp_path / "trial.csv", index=False)
    assert nudging.average_effect(tmp_path / "trial.csv").ate == pytest.approx(nudging.average_effect(table).ate)


def test_case_and_padding_make_no_new_arm(table):
    spelt = np.array([["no", "No "], [" YES", "yes"]])[table["nudge"], np.arange(len(table)) % 2]
    assert nudging.average_effect(table.assign(nudge=spelt)).ate == nudging.average_effect(table).ate


@pytest.mark.parametrize("words", [("A", "B"), (1, 2)])
def test_arms_that_could_be_either_way_round_are_asked_about(table, words):
    coded = table.assign(nudge=np.array(words)[table["nudge"]])
    with pytest.raises(NeedsChoice, match="treated="):
        nudging.average_effect(coded)
    assert nudging.average_effect(coded, treated=words[0]).ate == pytest.approx(-nudging.average_effect(table).ate)


def test_two_arms_among_several(table):
    arms = table.assign(nudge=np.array(["control", "sms", "call", None])[np.arange(len(table)) % 4])
    means = arms.groupby("nudge")["outcome"].mean()
    assert nudging.average_effect(arms, treated="sms").ate == pytest.approx(means["sms"] - means["control"])
    effect = nudging.average_effect(arms, treated="SMS", control="call")
    assert effect.ate == pytest.approx(means["sms"] - means["call"])
    assert {"Left out 100 rows with no 'nudge'.", "Left out 100 rows in other arms."} <= set(effect.notes)


def test_yes_no_outcomes(table):
    yes = table["outcome"] > 0
    expected = yes.groupby(table["nudge"]).mean().diff().iloc[1]
    effect = nudging.estimate(table.assign(outcome=np.where(yes, "Yes", "no")))
    assert effect.ate == pytest.approx(expected)
    assert effect.predict(table).between(-1, 1).all()
    worded = table.assign(outcome=np.where(yes, "paid", "late"))
    with pytest.raises(NeedsChoice, match="success="):
        nudging.average_effect(worded)
    assert nudging.average_effect(worded, success="paid").ate == pytest.approx(expected)


def test_identifiers_are_left_out_and_listed(table):
    rows = np.arange(len(table))
    extras = {
        "userID": rows % 350,
        "number": rows + 1000,
        "email": [f"person{row}@example.org" for row in rows],
        "arm name": np.where(table["nudge"], "B", "A"),
        "dose": table["nudge"] * (1 + rows % 3),
        "site": "Leeds",
    }
    effect = nudging.average_effect(table.assign(**extras, paid=rows % 2, region=np.array(list("NSE"))[rows % 3]))
    assert list(effect.left_out) == list(extras)
    assert effect.features == [*table.columns[:-2], "paid", "region"]
    assert "email" in repr(effect)


@pytest.mark.parametrize("spell", [int, "school {}".format])
def test_clusters_are_noticed_despite_a_typo_and_kept_whole(table, spell):
    school = np.arange(len(table)) // 10
    nudge = school % 2
    nudge[0] = 1
    grouped = table.assign(school=[spell(code) for code in school], nudge=nudge)
    with pytest.raises(InputError, match="'school'"):
        nudging.estimate(grouped, features=["age"])
    assert "school" not in nudging.average_effect(grouped, cluster=False).features
    folds = nudging.average_effect(grouped, cluster="school").trial.sample.folds(5, seed=0)
    assert pd.Series(folds).groupby(school).nunique().max() == 1
    assert set(folds) == set(range(5))


@given(st.integers(2, 200), st.floats(0.05, 0.5), st.integers(0, 1000))
def test_labels_that_only_chance_ties_to_the_treatment_pass(levels, share, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"label": random.integers(levels, size=100), "outcome": random.normal(size=100)})
    assert nudging.average_effect(table.assign(nudge=random.permutation(100) < 100 * share)).trial.cluster is None


def test_text_categories_and_gaps_are_learnt_from():
    random = np.random.default_rng(0)
    region, income = random.choice(["north", "south", "east"], 900), random.normal(size=900)
    income[::3] = np.nan
    nudge = random.integers(2, size=900)
    outcome = nudge * (2 * (region == "south") - np.isnan(income)) + 0.2 * random.normal(size=900)
    effect = nudging.estimate(pd.DataFrame({"region": region, "income": income, "outcome": outcome, "nudge": nudge}))
    people = pd.DataFrame({"income": [0, 0, None], "region": ["South ", "north", "east"]}, index=list("abc"))
    assert effect.predict(people).to_dict() == pytest.approx({"a": 2, "b": 0, "c": -1}, abs=0.12)
    assert np.isfinite(effect.predict(people.assign(region="west"))).all()
    assert effect.subgroups("income").index[-1] == "(missing)"
    with pytest.raises(InputError, match="'region'"):
        effect.predict(people[["income"]])


def test_too_many_features_are_refused():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 301))).assign(outcome=range(20), nudge=[0, 1] * 10)
    with pytest.raises(InputError, match="300 columns"):
        nudging.estimate(wide)


_NUMBERS = st.sampled_from([0, 1, 2.5, -1e9, 1e-300, np.nan])
_CELLS = [st.sampled_from([0, 1]), _NUMBERS, st.sampled_from(["yes", "no", " ", None]), _NUMBERS | st.just(np.inf)]


@st.composite
def tables(draw):
    rows = draw(st.sampled_from([0, 3, 6, 14, 24]))
    kinds = {"outcome": _CELLS, "nudge": _CELLS[:1] * 4 + _CELLS, "a": _CELLS, "b": [*_CELLS, st.text(max_size=2)]}
    cells = {name: draw(st.sampled_from(options)) for name, options in kinds.items()}
    return pd.DataFrame({name: draw(st.lists(cell, min_size=rows, max_size=rows)) for name, cell in cells.items()})


@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
@settings(max_examples=250)
@given(tables(), st.sampled_from([None, None, False, "a"]), st.sampled_from([False, False, True, "impute"]))
def test_any_table_gives_a_result_or_an_input_error(table, cluster, adjust):
    try:
        effect = nudging.estimate(table, cluster=cluster, adjust=adjust, learner="ridge")
        assert np.isfinite([effect.ate, effect.std_error, *effect.predict(effect.trial.table)]).all()
        assert effect._repr_html_()
        assert len(effect.subgroups("b"))
        assert len(effect.validate().quantiles())
    except InputError:
        pass


@pytest.fixture
def shop():
    rng = np.random.default_rng(0)
    nudge = np.arange(200) % 2
    people = {"income": rng.choice(10**6, 200, replace=False), "sex": rng.choice(["F", "M"], 200)}
    return pd.DataFrame(people | {"nudge": nudge, "outcome": 5000 * nudge + rng.normal(0, 900, 200)})


def test_arms_called_n_and_c_are_asked_about(shop):
    with pytest.raises(NeedsChoice, match="Which value of 'nudge' is the nudge"):
        nudging.average_effect(shop.assign(nudge=np.where(shop["nudge"], "N", "C")))
    assert nudging.average_effect(shop.assign(nudge=np.where(shop["nudge"], "Y", "N"))).ate > 0


def test_sorting_keeps_a_feature_and_money_is_spelt_out(shop):
    average = nudging.average_effect(shop.sort_values("income"))
    assert "income" in average.trial.features
    assert f"by {average.ate:.0f} (" in average.verdict


def test_a_third_value_of_a_two_valued_feature_is_refused_and_a_gap_lies_between(shop):
    effect = nudging.estimate(shop, learner="ridge")
    women, men, unknown = effect.predict(pd.DataFrame({"income": 1000, "sex": ["f", "M", None]}))
    assert unknown == pytest.approx((women + men) / 2)
    with pytest.raises(InputError, match="Row 1 has 'male' for 'sex'"):
        effect.predict(pd.DataFrame({"income": [1000], "sex": ["male"]}))
