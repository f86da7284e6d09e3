"""Real trials against independently computed effects."""

import json

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, nudging, read_table
from chemwidgets.nudging.io.columns import guess_columns

INSURANCE, LEGISLATORS = "insurance_default_cai2015.csv", "legislator_email_broockman2013.csv"
EFFORT = "effort_dellavigna_pope2018.dta"


@pytest.fixture(scope="module")
def folder(reference_data):
    return reference_data / "nudging"


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def close(*values):
    return pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize("name", [INSURANCE, LEGISLATORS])
def test_average_effects(folder, expected, name):
    known = expected[name]
    columns = folder / name, known["outcome"], known["treatment"]
    plain = nudging.estimate(*columns, cluster=False)
    assert (plain.ate, plain.std_error, plain.rows) == close(known["ate"], known["se"], known["rows"])
    assert plain.predict(folder / name).mean() == pytest.approx(plain.ate, abs=3 * plain.std_error)
    adjusted = nudging.average_effect(*columns, cluster=False, features=known["covariates"], adjust=True)
    assert (adjusted.rows, adjusted.ate, adjusted.std_error) == close(*known["covariate_adjusted"].values())


def test_the_insurance_trial_is_clustered(folder, expected):
    columns = folder / INSURANCE, "takeup_survey", "default"
    with pytest.raises(InputError, match="'address'"):
        nudging.estimate(*columns)
    for cluster, error in expected[INSURANCE]["cluster_se"].items():
        effect = nudging.average_effect(*columns, cluster=cluster, se_type="CR1")
        assert (effect.std_error, effect.df + 1) == close(error, expected[INSURANCE]["clusters"][cluster])
        assert set(effect.left_out) == {"address", "village"}
    assert "pre_takeup_rate" in effect.balance_warning
    assert nudging.average_effect(*columns, cluster="address", adjust="impute").rows == 1410


def test_the_legislators_subgroups(folder, expected):
    known = expected[LEGISLATORS]
    groups = nudging.average_effect(folder / LEGISLATORS, "responded", "treat_out").subgroups("leg_black")
    columns = ["n_treated", "n_control", "mean_treated", "mean_control", "effect", "std_error"]
    for level in "01":
        assert tuple(groups.loc[level, columns]) == close(*known["subgroups"][f"leg_black={level}"].values())
    assert tuple(groups.loc["1", ["difference", "difference_se"]]) == close(*known["subgroup_difference"].values())


def test_ihdp(folder, expected):
    features, errors = [f"x{column}" for column in range(1, 26)], []
    for name in (f"ihdp/ihdp_npci_{number}.csv" for number in range(1, 10)):
        table = pd.read_csv(folder / name, names=["nudge", "outcome", "other", "mu0", "mu1", *features])
        effect, known = nudging.estimate(table, features=features), expected[name]
        plain = nudging.average_effect(table, features=features, blocks=False)
        assert (plain.ate, plain.std_error) == close(known["unadjusted_difference"], known["unadjusted_se"])
        assert "doubly robust" in effect.verdict
        assert effect.low < known["true_ate"] < effect.high
        errors.append(nudging.score(effect.predict(table), table["mu1"] - table["mu0"])["root_pehe"])
    assert np.mean(errors) <= 0.9


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        (INSURANCE, ("takeup_survey", "default")),
        (LEGISLATORS, ("responded", "treat_out")),
        (EFFORT, ("buttonpresses", "treatment")),
    ],
)
def test_the_columns_are_guessed_with_no_question(folder, name, columns):
    reading = guess_columns(read_table(folder / name))
    assert (*reading.columns("outcome"), *reading.columns("treatment")) == columns


def test_two_arms_of_the_stata_file(folder):
    effect = nudging.average_effect(folder / EFFORT, "buttonpresses", "treatment", treated="1.1", control="1.3")
    assert (effect.ate, effect.rows) == pytest.approx((2029.4 - 1520.7, 540 + 558), abs=0.1)


def test_all_its_arms_at_once(folder):
    arms = nudging.compare_arms(folder / EFFORT, "buttonpresses", "treatment", control="1.3")
    assert (len(arms.table), arms.best) == (17, "5.3")
    assert arms.table["effect"][["5.3", "1.1"]].tolist() == pytest.approx([2187.9 - 1520.7, 2029.4 - 1520.7], abs=0.1)


def test_the_few_with_a_gap_do_not_top_the_insurance_ranking(folder):
    effect = nudging.estimate(folder / INSURANCE, "takeup_survey", "default", cluster="address", blocks=False)
    assert effect.trial.table["literacy"][effect.fitted.nlargest(20).index].isna().sum() <= 4
