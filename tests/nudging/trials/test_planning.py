import joblib
import pandas as pd
import pytest
from statsmodels.stats.power import TTestIndPower

from chemwidgets import InputError, nudging

UNIT_VARIANCE = {"control_unique": 0, "control_precision": 1, "noise_frac": 0, "linear": True, "balance": 0.5}


def test_the_planner_agrees_with_the_t_test():
    with joblib.parallel_config(n_jobs=1):
        plan = nudging.plan_power(nudge_avg=0.3, avg_correlation=0.3, sizes=[100, 350], repeats=600, **UNIT_VARIANCE)
    assert plan.needed == pytest.approx(2 * TTestIndPower().solve_power(0.3, alpha=0.05, power=0.8), rel=0.02)
    assert plan.needed_adjusted < plan.needed
    for people, row in plan.curve.iterrows():
        assert row["plain"] == pytest.approx(TTestIndPower().power(0.3, people / 2, 0.05), abs=0.055)
        assert row["plain_low"] < row["plain"] < row["plain_high"]


def test_a_pilot_gives_the_same_answer():
    pilot = nudging.average_effect(nudging.generate_datasets(1, n_samples=4000, **UNIT_VARIANCE)[0].table)
    assert pilot.people_needed(0.3) == pytest.approx(351, rel=0.06)
    with pytest.raises(InputError, match="No number"):
        pilot.people_needed(0)


def test_a_sweep_does_not_depend_on_the_workers():
    results = []
    for workers in (1, 2):
        with joblib.parallel_config(n_jobs=workers):
            results.append(nudging.sweep("noise_frac", [0, 0.9], repeats=3, learner="ridge", n_samples=300))
    pd.testing.assert_frame_equal(results[0].runs, results[1].runs, check_exact=True)
    bands = results[0].bands("root_pehe")
    assert bands.loc[0.9, "low"] > bands.loc[0, "high"]
    assert results[0].runs.groupby("repeat")["true_ate"].nunique().max() == 1


@pytest.mark.parametrize("values", [[], [0.5, 1], [(0.1, 0.2)], 0.5, range(10**12)])
def test_bad_sweeps_are_refused_before_any_work(values):
    with pytest.raises(InputError):
        nudging.sweep("noise_frac", values)
