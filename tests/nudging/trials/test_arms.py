import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chemwidgets import InputError, NeedsChoice, nudging


def arms(count, size, spread=0.0, seed=0):
    random, arm = np.random.default_rng(seed), np.arange((count + 1) * size) % (count + 1)
    truth = np.append(0, random.normal(0.2, spread, count))
    return pd.DataFrame({"nudge": arm, "outcome": truth[arm] + random.normal(size=len(arm))}), truth


@pytest.mark.parametrize("options", [{}, {"adjust": True}, {"blocks": "visits"}])
def test_each_arm_is_its_own_two_arm_comparison(options):
    table = nudging.megastudy().assign(visits=lambda table: table["visits"].clip(1, 4))
    row = nudging.compare_arms(table, **options).table.loc["text 5"]
    alone = nudging.average_effect(table, treated="text 5", **options)
    assert (row["effect"], row["std_error"]) == pytest.approx((alone.ate, alone.std_error))
    assert row["low"] < alone.low < alone.high < row["high"]


def test_the_intervals_and_p_values_are_dunnetts():
    table = arms(5, 300)[0]
    by_arm = table.groupby("nudge")["outcome"]
    table["outcome"] = by_arm.transform("mean") + by_arm.transform(stats.zscore)  # one variance, as scipy assumes
    control, *others = (part for _, part in table.groupby("nudge")["outcome"])
    expected = stats.dunnett(*others, control=control, rng=0)
    found = nudging.compare_arms(table)
    assert found.table["p_value"].sort_index().tolist() == pytest.approx(expected.pvalue, abs=0.003)
    np.testing.assert_allclose(found.intervals(0.9).sort_index().T, expected.confidence_interval(0.9), atol=0.002)


def test_shrinking_removes_the_winners_curse():
    excess = []
    for table, truth in (arms(20, 50, 0.1, seed) for seed in range(40)):
        found = nudging.compare_arms(table)
        shift = found.table["effect"].mean() - truth[1:].mean()
        excess.append(found.table.loc[found.best, ["effect", "shrunk"]] - truth[int(found.best)] - shift)
    raw, shrunk = np.mean(excess, axis=0)
    assert raw > 0.15
    assert abs(shrunk) < 0.05


def test_each_person_gets_their_best_arm_and_the_gain_is_out_of_fold():
    table = pd.concat([nudging.megastudy(seed) for seed in range(3)], ignore_index=True)
    people = pd.DataFrame({"who": ["007", "08"], "age": [18, 79], "visits": 3})
    found = nudging.compare_arms(table)
    assert found.best_arm(people)[["best_arm", "who"]].to_numpy().tolist() == [["text 3", "007"], ["text 8", "08"]]
    assert 0 < found.validate().over_best_arm.low < 0.2
    assert nudging.compare_arms(table, higher_is_better=False).best_arm(people)["best_arm"].tolist() == [
        "text 8",
        "text 3",
    ]
    noise = nudging.compare_arms(table.assign(outcome=np.random.default_rng(0).normal(size=len(table))))
    assert noise.validate().over_control.low < 0 < noise.validate().over_control.high
    assert "none clearly changes" in noise.verdict


def test_fifty_four_arms_a_mistyped_one_and_a_question_about_the_control():
    table = arms(53, 10)[0].assign(nudge=lambda table: "arm " + table["nudge"].astype(str))
    table.loc[5, "nudge"] = "amr 5"
    with pytest.raises(NeedsChoice, match="is the comparison"):
        nudging.compare_arms(table)
    found = nudging.compare_arms(table, control="arm 0")
    assert found.table["effect"].count() == 53
    assert "Too few people or clusters for an interval: amr 5." in found.notes
    assert found.prediction(pd.DataFrame({"nudge": ["ARM 7", "arm 0"]}))["prediction"].tolist() == [
        found.table["effect"]["arm 7"],
        0,
    ]
    with pytest.raises(InputError, match="2 to 200"):
        nudging.compare_arms(arms(200, 3)[0])


def test_sites_that_favour_different_arms_are_asked_about():
    random, site = np.random.default_rng(0), np.arange(1200) % 2
    arm = np.where(random.random(1200) < 1 / 3, 0, 1 + (random.random(1200) < 0.2 + 0.6 * site))
    table = pd.DataFrame({"site": site, "nudge": arm, "outcome": 2 * site + random.normal(size=1200)})
    with pytest.raises(NeedsChoice, match="differ by 'site'"):
        nudging.compare_arms(table)
    assert "none clearly changes" in nudging.compare_arms(table, blocks="site").verdict
    assert "none clearly changes" in nudging.compare_arms(table, blocks=True).verdict


def test_an_arm_that_loses_people_leads_the_verdict_and_the_report_repeats_it(tmp_path):
    table = arms(4, 200)[0]
    table.loc[(table["nudge"] == 3) & (table["outcome"] < 0), "outcome"] = np.nan
    found, variables = nudging.compare_arms(table), {}
    assert found.verdict.startswith("Dropout differs between the arms. The control lost 0%, and 3 lost 4")
    exec(found.document().python.partition("print(")[0], variables)
    assert variables["arms"].verdict == found.verdict
    found.report(tmp_path / "arms.docx")
