"""Passes and fails, successes out of so many, and counts."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

from chemwidgets import InputError, NeedsChoice, doe, read_table

CASES = Path(__file__).parents[2] / "cases" / "doe"


def grid(repeats=3):
    return pd.DataFrame(list(product((-1, 0, 1), repeat=2)) * repeats, columns=["a", "b"], dtype=float)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["binary", "trials", "counts"])
def test_agrees_with_statsmodels(kind, seed):
    rng, table = np.random.default_rng(seed), grid(6)
    link, trials = 0.3 + 0.8 * table["a"] - 0.5 * table["b"], rng.integers(5, 20, len(table)) if kind == "trials" else 1
    table["y"] = rng.poisson(np.exp(link + 1)) if kind == "counts" else rng.binomial(trials, expit(link))
    options = {"binary": {}, "trials": {"trials": "n"}, "counts": {"family": "poisson"}}[kind]
    ours = doe.fit(table.assign(n=trials) if kind == "trials" else table, "y", ["a", "b"], "interaction", **options)
    matrix = sm.add_constant(table[["a", "b"]].assign(ab=table["a"] * table["b"]))
    observed = table["y"] if kind == "counts" else np.column_stack([table["y"], trials - table["y"]])
    theirs = sm.GLM(observed, matrix, sm.families.Poisson() if kind == "counts" else sm.families.Binomial()).fit(
        tol=1e-12
    )
    expected = np.column_stack([theirs.params, theirs.bse, theirs.pvalues, theirs.conf_int()])
    np.testing.assert_allclose(ours.coefficients, expected, atol=1e-5)
    assert [ours.deviance, ours.aic] == pytest.approx([theirs.deviance, theirs.aic])
    limits = theirs.get_prediction(matrix).conf_int()
    np.testing.assert_allclose(ours.predict(table, interval="mean")[["low", "high"]], limits, atol=1e-5)


@pytest.mark.parametrize("words", [("fail", "pass"), (0, 1), (False, True), ("No", "Yes"), (1, 2)])
def test_two_values_are_logistic_by_default(words):
    table = read_table(CASES / "pass_fail.csv")
    expected = doe.fit(table, "result")
    model = doe.fit(table.assign(result=[words[cell == "pass"] for cell in table["result"]]), "result")
    np.testing.assert_allclose(model.estimates, expected.estimates)
    best = doe.optimize(model)
    assert best.settings["temp"] == 80
    assert 0 < best.predictions["low"].item() < best.prediction < best.predictions["high"].item() < 1


def test_which_word_is_a_success_and_what_counts_trials_are_asked():
    table = grid().assign(y=np.resize(["gel", "liquid"], 27))
    with pytest.raises(NeedsChoice, match="success"):
        doe.fit(table, "y")
    assert doe.fit(table, "y", success="gel").fitted.mean() == pytest.approx(14 / 27)
    table = grid().assign(n=20, cracked=np.random.default_rng(0).binomial(20, 0.4, 27))
    for factors in (None, ["a", "b"]):
        with pytest.raises(NeedsChoice, match="'n'") as asked:
            doe.fit(table, "cracked", factors)
        model = doe.fit(table, "cracked", factors, roles=asked.value.choices["The number of trials"])
        assert model.fitted.mean() == pytest.approx(table["cracked"].mean() / 20)
    tallies = grid().assign(cracked=[f"{count}/20" for count in table["cracked"]])
    np.testing.assert_allclose(doe.fit(tallies, "cracked").estimates, model.estimates)
    with pytest.raises(InputError, match="more than its 3 trials"):
        doe.fit(table, "cracked", ["a", "b"], trials=3)


def test_separation_gives_firths_estimates():
    """In a saturated model those are the plain ones with a half added to each count."""
    model = doe.fit(pd.DataFrame({"a": [-1] * 5 + [1] * 7, "y": [0] * 5 + [1] * 7}), "y", ["a"])
    assert model.separated
    assert logit(model.fitted[[0, -1]]) == pytest.approx(np.log([0.5 / 5.5, 7.5 / 0.5]), abs=1e-4)
    assert model.coefficients.loc["a", "p_value"] < 0.001
    counts = doe.fit(pd.DataFrame({"a": [-1] * 3 + [1] * 3, "y": [0, 0, 0, 4, 6, 5]}), "y", ["a"], family="poisson")
    assert counts.fitted[[0, -1]] == pytest.approx([0.5 / 3, 15.5 / 3], rel=1e-4)


@pytest.mark.parametrize("seed", range(15))
def test_any_small_table_of_passes_gives_finite_answers(seed):
    rng, table = np.random.default_rng(seed), grid(1 + seed % 2)
    table["y"] = np.r_[0, 1, table["a"][2:] + rng.normal(0, 0.4, len(table) - 2) > 0].astype(int)
    model = doe.fit(table, "y", ["a", "b"], "saturated")
    assert np.abs(model.estimates).max() < 20
    assert model.predict(table)[["prediction", "low", "high"]].stack().between(0, 1).all()
    assert doe.autotune(model).best.verdict.startswith("Logistic")


def test_counts_that_scatter_widely_get_wider_errors_and_new_counts_are_covered():
    rng, table = np.random.default_rng(0), grid(8)
    mean = np.exp(2.5 + table["a"])
    wide = table.assign(y=rng.poisson(mean * rng.gamma(2, 0.5, len(table))))
    theirs = sm.GLM(wide["y"], sm.add_constant(table), sm.families.Poisson()).fit(scale="X2")
    np.testing.assert_allclose(
        doe.fit(wide, "y", ["a", "b"], family="poisson").coefficients["std_error"], theirs.bse, rtol=1e-4
    )
    limits = doe.fit(table.assign(y=rng.poisson(mean)), "y", ["a", "b"], family="poisson").predict(table)
    new = rng.poisson(mean, (200, len(table)))
    assert 0.93 < ((limits["low"].to_numpy() <= new) & (new <= limits["high"].to_numpy())).mean() < 0.995
