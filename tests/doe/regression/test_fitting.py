from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from statsmodels.stats.outliers_influence import variance_inflation_factor

from chemwidgets import InputError, doe
from chemwidgets.common.errors import InputWarning
from chemwidgets.doe.space.terms import parse_term, term_name

FACTORS = ["time", "temp", "catalyst"]


@pytest.fixture
def runs():
    return doe.example()


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(2, 4), st.integers(30, 50))
def test_agrees_with_statsmodels_on_random_designs(seed, n_levels, n_runs):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"a": rng.uniform(-1, 1, n_runs), "b": rng.uniform(-1, 1, n_runs), "y": rng.normal(size=n_runs)}
    )
    table["q"] = rng.permutation(np.resize(list("KLMN")[:n_levels], n_runs))
    table["day"] = rng.permutation(np.resize([1, 2, 3], n_runs))
    natural = table.assign(a=300 + 20 * table["a"])
    ranges = {"a": (280, 320), "b": (-1, 1)}
    ours = doe.fit(natural, "y", terms=["a*b", "a^2", "a*q"], blocks="day", ranges=ranges)
    theirs = smf.ols("y ~ C(day) + a*b + I(a**2) + a*C(q, Sum)", table).fit()
    influence = theirs.get_influence()

    assert [ours.r2, ours.r2_adjusted, ours.aic] == pytest.approx([theirs.rsquared, theirs.rsquared_adj, theirs.aic])
    assert ours.aicc == pytest.approx(sm.tools.eval_measures.aicc(theirs.llf, n_runs, len(theirs.params)))
    assert ours.q2 == pytest.approx(1 - influence.ess_press / theirs.centered_tss)
    np.testing.assert_allclose(ours.runs["leverage"], influence.hat_matrix_diag)
    np.testing.assert_allclose(ours.runs["studentised"], influence.resid_studentized_external)
    names = {"Intercept": "Intercept", "a*b": "a:b", "a^2": "I(a ** 2)", "a": "a", "day[3]": "C(day)[T.3]"}
    expected = pd.concat([theirs.params, theirs.bse, theirs.pvalues, theirs.conf_int()], axis=1)
    np.testing.assert_allclose(ours.coefficients.loc[list(names)], expected.loc[list(names.values())])
    anova = sm.stats.anova_lm(theirs, typ=3).loc[["C(q, Sum)", "a:C(q, Sum)"], ["sum_sq", "df", "F", "PR(>F)"]]
    np.testing.assert_allclose(ours.anova.loc[["q", "a*q"], ["sum_of_squares", "df", "F", "p_value"]], anova)
    position = theirs.model.exog_names.index("a:b")
    assert ours.vif["a*b"] == pytest.approx(variance_inflation_factor(theirs.model.exog, position))
    frame = theirs.get_prediction(table).summary_frame()[["mean", "obs_ci_lower", "obs_ci_upper"]]
    np.testing.assert_allclose(ours.predict(natural)[["prediction", "low", "high"]], frame)
    over_blocks = np.mean([theirs.predict(table.assign(day=day)) for day in (1, 2, 3)], axis=0)
    np.testing.assert_allclose(ours.predict(natural.drop(columns="day"))["prediction"], over_blocks)


def test_the_natural_equation_gives_the_predictions(runs):
    model = doe.fit(runs, "yield", terms=["time*temp*catalyst", "temp^2"], hierarchy=False)
    right_side = model.equation.partition("= ")[2].translate(str.maketrans({"·": "*", "−": "-", "^": "**"}))
    np.testing.assert_allclose(runs.eval(right_side), model.fitted, rtol=1e-5)


def test_hierarchy_is_kept_unless_declined(runs):
    assert doe.fit(runs, "yield", terms=["temp*time"]).terms == ["time", "temp", "time*temp"]
    assert doe.fit(runs, "yield", terms=["time^2"], hierarchy=False).terms == ["time^2"]


def test_the_four_bars(runs):
    model = doe.fit(runs, "yield", terms="saturated")
    centre = runs.query("time == 40 and temp == 65 and catalyst == 3")["yield"]
    assert model.reproducibility == pytest.approx(1 - centre.var() / runs["yield"].var())
    assert model.validity == pytest.approx(1 + 0.75 * np.log(model.lack_of_fit_p) / np.log(20), abs=1e-5)


@pytest.mark.parametrize(
    ("transform", "forward", "back"),
    [("log", np.log, np.exp), (0.5, np.sqrt, np.square), (-1, np.reciprocal, np.reciprocal)],
)
def test_transformed_models_predict_in_the_original_units(runs, transform, forward, back):
    ours = doe.fit(runs, "yield", terms="saturated", transform=transform).predict(runs)
    by_hand = doe.fit(runs.assign(z=forward(runs["yield"])), "z", FACTORS, "saturated").predict(runs)
    columns = ["low", "prediction", "high"]
    np.testing.assert_allclose(ours[columns], np.sort(back(by_hand[columns].to_numpy())))


def test_the_logit_keeps_predictions_possible_and_otherwise_they_are_marked():
    table = pd.DataFrame({"x": [0, 1, 2, 3, 4], "y": [40, 75, 92, 98, 99.5]})
    assert doe.fit(table, "y", ["x"], bounds=(0, 100)).predict(table)["impossible"].tolist() == [False] * 4 + [True]
    assert doe.fit(table, "y", ["x"], bounds=(0, 100), transform="logit").predict({"x": 9})["high"].item() < 100


def test_on_pure_noise_one_term_in_twenty_is_significant(runs):
    rng = np.random.default_rng(0)
    fits = (doe.fit(runs.assign(y=rng.normal(size=18)), "y", FACTORS, "saturated") for _ in range(300))
    assert 0.035 < np.mean([model.coefficients["p_value"].iloc[1:] < 0.05 for model in fits]) < 0.065


def half_fraction():
    table = pd.DataFrame(list(product((-1, 1), repeat=3)), columns=list("abc"))
    return table.assign(d=table.prod(axis=1), y=np.random.default_rng(0).normal(size=8))


def test_aliased_terms_are_named_with_their_partners():
    with pytest.warns(InputWarning, match=r"c\*d is confounded with a\*b"):
        model = doe.fit(half_fraction(), "y", terms=["a*b", "c*d", "a^2"])
    assert model.aliases == {"c*d": ("a*b",), "a^2": ("Intercept",)}
    assert model.r2 == pytest.approx(doe.fit(half_fraction(), "y", terms=["a*b", "c", "d"]).r2)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda t: t.iloc[[0, 3, 5, 6, 14]], {"terms": "saturated"}, "more terms than runs"),
        (lambda t: t.assign(temp=60), {}, "'temp' is 60 in every run"),
        (lambda t: t.assign(**{"yield": 5}), {}, "nothing to model"),
        (lambda t: t.assign(**{"yield": np.nan}), {}, "Fill in column 'yield'"),
        (lambda t: t.assign(**{"yield": t["yield"] - 50}), {"transform": "log"}, "above 0.*run order 5"),
        (lambda t: t.assign(temp=np.inf), {}, "Row 1 of column 'temp' is infinite"),
        (lambda t: t.assign(temp=["hot", "Hot", "cold"] * 6), {}, "both 'Hot' and 'hot'"),
        (lambda t: t.rename(columns={"temp": "Temp"}), {}, "Did you mean 'Temp'"),
        (lambda t: t, {"terms": ["time*pressure"]}, "Cannot read the term"),
        (lambda t: t, {"ranges": {"time": (60, 20)}}, "must rise"),
        (lambda t: t, {"blocks": "time"}, "two roles"),
    ],
)
def test_nonsense_is_refused_with_its_cause(runs, change, options, cause):
    with pytest.raises(InputError, match=cause):
        doe.fit(change(runs), "yield", FACTORS, **options)


def test_what_cannot_be_told_is_nan_with_a_reason():
    table = pd.DataFrame({"x": [0, 0, 1, 1, 2], "y": [1, 1, 3, 3, 4]})
    pivotal = doe.fit(table, "y", ["x"], "squared")
    assert np.isnan(pivotal.q2)
    assert "Row 5: leverage 1" in str(pivotal.notes)
    exact_replicates = doe.fit(table, "y", ["x"])
    assert np.isnan(exact_replicates.lack_of_fit_p)
    assert "agree exactly" in str(exact_replicates.notes)
    no_freedom = doe.fit(table.iloc[[0, 2, 4]], "y", ["x"], "squared")
    assert no_freedom.coefficients["p_value"].isna().all()
    assert "as many coefficients as runs" in repr(no_freedom)


def test_rows_with_gaps_are_left_out_by_name_and_predictions_keep_their_rows(runs):
    runs.loc[2, "yield"] = runs.loc[5, "temp"] = np.nan
    model = doe.fit(runs, "yield", FACTORS, exclude=[7])
    assert model.notes[:3] == [
        "Run order 10 left out: no value for yield.",
        "Run order 13 left out: no value for temp.",
        "Run order 8 left out: excluded.",
    ]
    assert model.q2 == pytest.approx(doe.fit(runs.drop([2, 5, 7]), "yield", FACTORS).q2)
    assert model.predict(runs)["prediction"].isna().tolist() == [row == 5 for row in range(18)]


def test_extrapolation_is_marked_even_within_each_factors_range():
    along = np.linspace(0, 1, 12)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": along, "b": along + rng.normal(0, 0.05, 12), "y": rng.normal(size=12)})
    model = doe.fit(table, "y", ["a", "b"])
    assert not model.predict(table)["outside"].any()
    assert model.predict({"a": [0.5, 0.1, 1.2], "b": [0.5, 0.9, 1.2]})["outside"].tolist() == [False, True, True]


def test_awkward_names_work_and_stay_text(runs):
    names = ["a*b", "T^2 (°C)", "<b>é x</b>"]
    model = doe.fit(runs.rename(columns=dict(zip(FACTORS, names, strict=True))), "yield", names, "saturated")
    assert model.with_terms(model.terms).q2 == pytest.approx(doe.fit(runs, "yield", FACTORS, "saturated").q2)
    assert "<b>" not in model._repr_html_()


NAMES = st.lists(
    st.text("ab*^2 :", min_size=1, max_size=4).map(str.strip).filter(bool), min_size=1, max_size=4, unique=True
)


@given(NAMES, st.data())
def test_a_terms_name_reads_back_as_that_term(names, data):
    term = tuple(sorted(data.draw(st.lists(st.integers(0, len(names) - 1), min_size=1, max_size=3))))
    assert parse_term(term_name(term, names), names) == term


@given(NAMES, st.text("ab*^29 :`²", max_size=30))
def test_any_text_is_a_term_or_an_input_error(names, text):
    try:
        term = parse_term(text, names)
    except InputError:
        return
    assert 1 <= len(term) <= 10


def test_a_regressor_is_scored_by_the_same_leave_one_out(runs):
    model = doe.fit(runs, "yield", terms="saturated")
    linear = doe.fit_estimator(runs, "yield", LinearRegression(), terms="saturated")
    assert [linear.r2, linear.q2] == pytest.approx([model.r2, model.q2])
    np.testing.assert_allclose(linear.predict(runs)["prediction"], model.fitted)
    first, second = (doe.fit_estimator(runs, "yield", RandomForestRegressor(3)) for _ in range(2))
    assert first.q2 == second.q2 < first.r2


@pytest.mark.parametrize("replicates", ["keep", "average"])
def test_the_averaged_model_equals_refitting_without_each_run(runs, replicates):
    averaged = doe.averaged_model(doe.fit(runs, "yield", FACTORS), replicates=replicates)
    table = runs if replicates == "keep" else runs.groupby(FACTORS, as_index=False, sort=False).mean()
    refits = [doe.fit(table.drop(row), "yield", FACTORS) for row in table.index]
    np.testing.assert_allclose(averaged.left_out["r2"], [refit.r2 for refit in refits])
    np.testing.assert_allclose(
        averaged.predict(runs)["prediction"], np.mean([r.predict(runs)["prediction"] for r in refits], axis=0)
    )


def test_slices_agree_with_predict_and_a_term_left_out_shows_its_would_be_estimate(runs):
    model = doe.fit(runs, "yield", terms="interaction")
    surface = doe.surface(model, "catalyst", "time", {"temp": 60})
    point = {"catalyst": surface.plane.x[3], "time": surface.plane.y[30], "temp": 60}
    assert surface.prediction[30, 3] == pytest.approx(model.predict(point)["prediction"].item())
    assert doe.profile(model, "time", point)["prediction"].iloc[30] == pytest.approx(surface.prediction[30, 3])
    added = model.with_terms([*model.terms, "time^2"]).coefficients
    assert doe.term_effects(model).loc["time^2", "estimate"] == pytest.approx(added.loc["time^2", "estimate"])


def test_drift_is_the_test_of_run_order_as_one_more_term(runs):
    model = doe.fit(runs, "yield", terms="saturated")
    with_order = doe.fit(runs, "yield", terms=[*model.terms, "run order"])
    assert doe.drift_p_value(model, runs["run order"].to_numpy()) == pytest.approx(
        with_order.coefficients.loc["run order", "p_value"]
    )


@pytest.mark.parametrize("tie", [0, 1e4])
def test_many_runs_fit_as_exactly_as_few(tie):
    settings = np.random.default_rng(0).uniform(size=(4000, 3))
    table = pd.DataFrame(settings + tie * settings[:, :1] * [0, 1, 0], columns=list("abc"))
    exact = table.assign(y=table.eval("a - 2*c + 3*a*c + c**2"))
    assert doe.fit(exact, "y", list("abc"), "interaction").with_terms(["a*c", "b", "c^2", "a^2"]).rss == 0
    noisy = exact.assign(y=exact["y"] + np.random.default_rng(1).normal(size=4000))
    theirs = smf.ols("y ~ a*c + b + I(c**2) + I(a**2)", noisy).fit()
    model = doe.fit(noisy, "y", terms=["a*c", "b", "c^2", "a^2"])
    assert model.press == pytest.approx(theirs.get_influence().ess_press, rel=1e-9)
