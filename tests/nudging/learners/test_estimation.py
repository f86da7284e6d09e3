import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from chemwidgets import InputError, nudging
from chemwidgets.common.errors import Cancelled

CLEAR = {"avg_correlation": 0.3, "control_unique": 1, "control_precision": 1, "noise_frac": 0.3, "linear": True}
FEW = {"n_features_uncorrelated": 2, "n_features_correlated": 2, "n_rescale": 0}


@pytest.fixture(scope="module")
def study():
    return nudging.generate_datasets(1, n_samples=1000, **CLEAR, **FEW)[0]


def test_the_average_is_welchs(study):
    effect, arms = nudging.average_effect(study.table), study.table.groupby("nudge")["outcome"]
    welch = stats.ttest_ind(arms.get_group(1), arms.get_group(0), equal_var=False)
    assert (effect.low, effect.high, effect.p_value) == pytest.approx((*welch.confidence_interval(), welch.pvalue))


@pytest.mark.parametrize("cluster", [None, "site"])
def test_adjusted_and_subgroup_errors_match_statsmodels(study, cluster):
    table = study.table.assign(site=np.arange(1000) % 40)
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": table["site"]}} if cluster else {"cov_type": "HC2"}
    theirs = smf.ols("outcome ~ nudge * (center(age) + center(x1))", table).fit(**errors)
    ours = nudging.average_effect(table, features=["age", "x1"], adjust=True, cluster=cluster, se_type="CR1")
    assert (ours.ate, ours.std_error) == pytest.approx((theirs.params["nudge"], theirs.bse["nudge"]))
    theirs, gap = smf.ols("outcome ~ nudge * gender", table).fit(**errors), ours.subgroups("gender").iloc[1]
    assert gap["difference"] == pytest.approx(theirs.params["nudge:gender"])
    assert gap["difference_se"] == pytest.approx(theirs.bse["nudge:gender"], rel=1e-3)


def test_intervals_cover_and_the_test_for_variation_keeps_its_level():
    constant = nudging.generate_datasets(200, n_samples=400, control_unique=0, control_precision=1, linear=True, **FEW)
    found = [nudging.average_effect(study.table) for study in constant]
    assert 0.91 <= np.mean([each.low < study.ate < each.high for each, study in zip(found, constant, strict=True)]) < 1
    assert 0 < np.mean([each.variation_p < 0.05 for each in found]) <= 0.08


def test_the_test_for_variation_sees_lines_and_curves(study):
    assert nudging.average_effect(study.table).variation_p < 1e-6
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=600), "nudge": [0, 1] * 300})
    table["outcome"] = table["nudge"] * table["x"].abs() + random.normal(size=600)
    assert nudging.average_effect(table).variation_p < 1e-3


def test_every_learner_learns_and_the_default_beats_the_trees(study):
    scores = nudging.compare_learners(nudging.average_effect(study.table).trial, study.cate())
    assert (scores["root_pehe"] < 0.7 * study.cate().std()).all()
    assert scores.loc["stack", "root_pehe"] < 0.7 * scores.loc[["S", "T", "X", "DR"], "root_pehe"].min()


@pytest.mark.parametrize("learner", ["T", "X"])
def test_linear_meta_learners_equal_one_regression_with_interactions(study, learner):
    fit = smf.ols("outcome ~ nudge * (age + gender + x1 + x2)", study.table).fit()
    expected = fit.predict(study.table.assign(nudge=1)) - fit.predict(study.table.assign(nudge=0))
    ours = nudging.estimate(study.table, learner=learner, regressor=LinearRegression())
    np.testing.assert_allclose(ours.predict(study.table), expected, atol=1e-8)


def test_the_default_finds_an_interaction_that_no_ridge_can():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1500, 2)), columns=["a", "b"]).assign(nudge=[0, 1] * 750)
    true = 3.0 * ((table["a"] > 0) & (table["b"] > 0))
    table["outcome"] = table["nudge"] * true + 0.3 * random.normal(size=1500)
    stack, ridge = (nudging.score(nudging.estimate(table, learner=n).predict(table), true) for n in ("stack", "ridge"))
    assert stack["root_pehe"] < 0.7 * ridge["root_pehe"]


@pytest.mark.parametrize("options", [{}, {"learner": "DR", "regressor": make_pipeline(ExtraTreesRegressor(3))}])
def test_the_seed_decides(study, options):
    first, again, other = (nudging.estimate(study.table, seed=s, **options).predict(study.table) for s in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_units_do_not_matter(study):
    rescaled = study.table.assign(outcome=1e6 * study.table["outcome"] + 1e9, x1=1e-9 * study.table["x1"])
    first, second = (nudging.estimate(table, learner="ridge") for table in (study.table, rescaled))
    np.testing.assert_allclose(second.predict(rescaled) / 1e6, first.predict(study.table), atol=1e-6)
    assert second.variation_p == pytest.approx(first.variation_p, rel=1e-3)


def test_scores():
    true = np.arange(8.0)
    assert nudging.score(true + 2, true).tolist() == pytest.approx([2, 1, 3, 3])
    assert nudging.score(-true, true, higher_is_better=False).tolist()[1:] == pytest.approx([-1, -3, 3])
    assert nudging.score(np.zeros(8), true)["top_quarter_gain"] == pytest.approx(0)


@pytest.mark.parametrize("sign", [1, -1])
def test_out_of_fold_gains_agree_with_the_truth(study, sign):
    effect = nudging.estimate(study.table, learner="ridge", higher_is_better=sign > 0)
    validation = effect.validate()
    gain, true = validation.gain(0.25), np.mean(sign * study.cate() * (validation.priority < 0.25))
    assert abs(gain.value - true) < 3 * gain.std_error
    assert validation.advantage(0.25).low > 0
    assert (sign * validation.quantiles()["effect"]).is_monotonic_decreasing
    assert effect.whom_to_nudge(study.table, 0.1)["chosen"].sum() == 100
    everyone = effect.whom_to_nudge(study.table, 1)
    assert everyone["chosen"].equals(sign * everyone["effect"] > 0)


def test_a_learner_that_memorises_noise_earns_nothing_out_of_fold():
    noise = nudging.generate_datasets(1, n_samples=600, avg_correlation=0, **FEW)[0].table
    effect = nudging.estimate(noise, learner="T", regressor=ExtraTreesRegressor(5))
    assert effect.validate().advantage(0.25).p_value > 0.01


def test_bad_options_and_cancelling(study):
    def cancel(fraction, message):
        raise Cancelled

    with pytest.raises(Cancelled):
        nudging.estimate(study.table, progress=cancel)
    with pytest.raises(InputError, match="no regressor"):
        nudging.estimate(study.table, regressor=LinearRegression())
    with pytest.raises(InputError, match="is the outcome"):
        nudging.estimate(study.table, features=["outcome"])


def test_working_in_blocks_of_rows_changes_no_prediction(monkeypatch):
    trial = nudging.example()[:500]
    whole = nudging.estimate(trial, "outcome", "nudge").predict(trial).to_numpy()
    monkeypatch.setattr("chemwidgets.nudging.learners.samples._ROWS_AT_ONCE", 70)
    assert nudging.estimate(trial, "outcome", "nudge").predict(trial).to_numpy() == pytest.approx(whole)
