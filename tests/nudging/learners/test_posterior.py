import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chemwidgets import nudging
from chemwidgets.nudging.practicals import school_trial


@pytest.mark.parametrize("confidence", [0.5, 0.9, 0.999])
def test_the_average_has_welchs_limits_at_any_confidence(confidence):
    table = nudging.example()[:60]
    arms = (table["outcome"][table["nudge"] == arm] for arm in (1, 0))
    welch = stats.ttest_ind(*arms, equal_var=False).confidence_interval(confidence)
    effect = nudging.average_effect(table)
    assert effect.interval(confidence) == pytest.approx(welch)
    np.testing.assert_allclose(effect.prediction(table[:2], confidence)[["low", "high"]], [welch] * 2)


@pytest.mark.parametrize("options", [{"learner": "ridge"}, {"learner": "S", "regressor": "linear"}])
def test_the_limits_cover_true_effects_even_for_a_learner_that_is_biased(options):
    covered = []
    for study in nudging.generate_datasets(12, n_samples=800, linear=True, noise_frac=0.4, seed=5):
        limits = nudging.estimate(study.table, **options).prediction(study.table, 0.9)
        covered.append(study.truth["cate"].between(limits["low"], limits["high"]).mean())
    assert 0.85 < np.mean(covered) < 0.995


def test_predict_is_unchanged_without_a_confidence_and_proportions_stay_possible():
    table = nudging.example()[:12].assign(outcome=lambda table: table["outcome"] > 0)
    effect = nudging.estimate(table, features=["x1", "age"])
    limits = effect.predict(table, confidence=0.9999)
    pd.testing.assert_series_equal(limits["prediction"], effect.predict(table), check_names=False)
    assert limits.abs().to_numpy().max() == 1


def test_clusters_widen_the_limits():
    table = school_trial()
    apart, together = (nudging.estimate(table, cluster=c, features=[]).prediction(table[:1]) for c in (False, "school"))
    assert (together["high"] - together["low"]).item() > 2 * (apart["high"] - apart["low"]).item()
