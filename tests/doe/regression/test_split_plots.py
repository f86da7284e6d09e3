"""Split-plots: when they are asked about, and their REML fit against independent answers."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

from chemwidgets import NeedsChoice, doe


def split_plot(seed, n_plots=8, plot_sd=1.5, lose=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(list(product(range(1, n_plots + 1), (-1, 1), (-1, 1))), columns=["oven", "b", "c"])
    table["a"] = np.where(table["oven"] % 2, -1, 1)
    table["y"] = table["b"] + plot_sd * rng.normal(size=n_plots)[table["oven"] - 1] + rng.normal(size=len(table))
    return table.drop(rng.choice(len(table), lose, replace=False)).reset_index(drop=True)


def test_the_cake(reference_data):
    path = reference_data / "doe/textbook/cake_split_plot.csv"
    for factors in (None, ["x1", "x2"]):
        with pytest.raises(NeedsChoice, match="Ovenrun") as asked:
            doe.fit(path, "y", factors, "saturated")
        model = doe.fit(path, "y", factors, "saturated", roles=asked.value.choices["The whole plots"])
        found = model.coefficients.loc[["x1", "x2", "x2^2"]]
        assert found["estimate"].tolist() == pytest.approx([-0.250, -0.433, -0.0965], abs=5e-4)
        assert found["std_error"].tolist() == pytest.approx([0.266, 0.020, 0.0435], abs=5e-4)
        assert model.variances.tolist() == pytest.approx([0.1402, 0.0025], abs=5e-5)
    assert doe.fit(path, "y", terms="saturated", whole_plots="").coefficients.loc["x1", "std_error"] < 0.2
    assert "x1*x2" in doe.autotune(model).best.terms


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_statsmodels_on_unbalanced_plots(seed):
    table = split_plot(seed, n_plots=6 + seed, lose=seed)
    ours = doe.fit(table, "y", ["a", "b", "c"], ["a*b", "c"], whole_plots="oven")
    with warnings.catch_warnings(action="ignore"):
        theirs = smf.mixedlm("y ~ a + b + c + a:b", table, groups="oven").fit(method="nm", xtol=1e-9, ftol=1e-12)
    np.testing.assert_allclose(ours.estimates, theirs.fe_params, atol=1e-4)
    np.testing.assert_allclose(ours.variances, [theirs.cov_re.iloc[0, 0], theirs.scale], rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(ours.coefficients["std_error"], theirs.bse_fe, rtol=0.02)


def test_balanced_tests_are_those_of_the_two_strata():
    table = split_plot(1, n_plots=9).assign(a=lambda t: (t["oven"] % 3).map("PQR".__getitem__))
    model = doe.fit(table, "y", ["a", "b", "c"], whole_plots="oven")
    means = table.groupby(["a", "oven"])["y"].mean()
    assert model.anova.loc["a", "p_value"] == pytest.approx(stats.f_oneway(*(means[a] for a in "PQR")).pvalue, rel=1e-4)
    within = smf.ols("y ~ C(oven) + b + c", table).fit()
    assert model.anova.loc["b", "p_value"] == pytest.approx(within.pvalues["b"], rel=1e-3)
    pairs = doe.compare(model, "a").differences["p_value"]
    expected = stats.tukey_hsd(*(means[a] for a in "PQR")).pvalue[np.triu_indices(3, 1)]
    np.testing.assert_allclose(pairs, expected, atol=1e-4)


def test_q2_leaves_out_whole_plots_and_a_new_run_has_both_errors():
    table = split_plot(2, lose=3)
    model = doe.fit(table, "y", ["a", "b", "c"], whole_plots="oven")
    matrix, y = np.column_stack([np.ones(len(table)), table[["a", "b", "c"]]]), table["y"].to_numpy()
    same = table["oven"].to_numpy()[:, None] == table["oven"].to_numpy()
    covariance = model.variances["whole plot"] * same + model.variances["residual"] * np.eye(len(y))
    for out in np.unique(same, axis=0):
        weighted = np.linalg.solve(covariance[np.ix_(~out, ~out)], matrix[~out]).T
        estimates = np.linalg.solve(weighted @ matrix[~out], weighted @ y[~out])
        np.testing.assert_allclose(model.left_out_errors[out], y[out] - matrix[out] @ estimates)
    best = doe.optimize(model).predictions.iloc[0]
    assert best["high"] - best["low"] > 2 * 1.96 * model.variances.sum() ** 0.5


@pytest.mark.parametrize("label", [lambda n: f"K{n}", lambda n: 1000 + n**2, lambda n: f"2024-03-0{n}"])
@pytest.mark.parametrize("name", ["kiln", "day", "sample id"])
def test_whole_plots_are_asked_about_however_they_are_labelled(name, label):
    table = split_plot(0, lose=2)
    table = table.assign(oven=table["oven"].map(label)).rename(columns={"oven": name})
    with pytest.raises(NeedsChoice, match="whole plots"):
        doe.fit(table, "y")


def test_whole_plots_within_blocks():
    table = split_plot(3, plot_sd=3).assign(day=lambda t: (t["oven"] + 1) // 2).drop(columns="oven")
    model = doe.fit(table, "y", ["a", "b", "c"], blocks="day", whole_plots=["day", "a"])
    means = table.groupby(["a", "day"])["y"].mean()
    assert model.anova.loc["a", "p_value"] == pytest.approx(stats.ttest_rel(means[1], means[-1]).pvalue, rel=1e-3)


def test_a_factor_with_no_repeated_plot_is_not_tested():
    model = doe.fit(split_plot(0, n_plots=2), "y", ["a", "b", "c"], whole_plots="oven")
    assert model.coefficients["p_value"].isna().tolist() == [True, True, False, False]
    assert "cannot be tested" in model.notes[0]


@pytest.mark.parametrize(
    "options", [{"kind": "full factorial", "replicates": 2}, {"n_runs": 24}, {"generators": "D=ABC"}]
)
def test_a_planned_split_plot_is_fitted_as_one_and_augmented(options):
    design = doe.design(dict.fromkeys(["oven", "b", "c", "d"], (0, 1)), hard_to_change=["oven"], **options)
    sheet = design.run_sheet()
    assert (sheet.groupby("whole plot")["oven"].nunique() == 1).all()
    assert sheet["whole plot"].is_monotonic_increasing
    assert design.power(2)["oven"] < design.power(2)["b"]
    sheet["response"] = np.random.default_rng(0).normal(size=len(sheet))
    model = doe.fit(sheet, "response")
    assert model.hard_to_change == ["oven"]
    assert model.df_whole_plots >= 2
    more = doe.augment(model, n_runs=6).run_sheet()
    assert (more.groupby("whole plot")["oven"].nunique() == 1).all()
    assert more["whole plot"].iloc[-6:].min() > sheet["whole plot"].max()


def passes_in_plots(rng, n_plots=12, effect=0.0):
    table = pd.DataFrame(list(product(range(n_plots), (-1, 1) * 4)), columns=["oven", "b"])
    table["a"] = np.where(table["oven"] % 2, -1, 1)
    link = effect * table["b"] + rng.normal(0, 1.5, n_plots)[table["oven"]]
    return table.assign(y=rng.binomial(1, 1 / (1 + np.exp(-link))))


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_passes_and_counts_in_whole_plots_agree_with_estimating_equations(family):
    rng = np.random.default_rng(3)
    table = passes_in_plots(rng, 30, effect=0.7)
    if family == "poisson":
        table["y"] = rng.poisson(np.exp(1 + 0.3 * table["b"] + rng.normal(0, 0.5, 30)[table["oven"]]))
    table = table.drop(rng.choice(len(table), 30, replace=False))
    ours = doe.fit(table, "y", ["a", "b"], whole_plots="oven", family=family)
    link = sm.families.Binomial() if family == "binomial" else sm.families.Poisson()
    theirs = smf.gee("y ~ a + b", "oven", table, family=link, cov_struct=sm.cov_struct.Exchangeable()).fit(scale="X2")
    np.testing.assert_allclose(ours.estimates, theirs.params, atol=0.01)
    np.testing.assert_allclose(ours.coefficients["std_error"], theirs.standard_errors("naive"), rtol=0.1)


def test_whole_plot_tests_of_passes_seldom_fire_on_nothing():
    rng = np.random.default_rng(0)
    tables = [passes_in_plots(rng) for _ in range(150)]
    fired = [
        np.mean([doe.fit(t, "y", ["a", "b"], whole_plots=plots).term_tests[(0,)][2] < 0.05 for t in tables])
        for plots in ("oven", "")
    ]
    assert fired[0] < 0.09
    assert fired[1] > 0.18


def test_passes_in_whole_plots_survive_separation():
    table = passes_in_plots(np.random.default_rng(0)).assign(y=lambda t: np.where(t["b"] > 0, "pass", "fail"))
    model = doe.autotune(doe.fit(table, "y", ["a", "b"], whole_plots="oven")).best
    assert model.separated
    assert model.terms == ["b"]
    best = doe.optimize(model).predictions.iloc[0]
    assert 0.5 < best["low"] < best["prediction"] < best["high"] < 1
