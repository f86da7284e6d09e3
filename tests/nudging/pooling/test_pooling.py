import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats
from statsmodels.stats.meta_analysis import combine_effects

from chemwidgets import InputError, NeedsChoice, nudging
from chemwidgets.nudging.learners.layers import fit_layers
from chemwidgets.nudging.learners.random_effects import prediction_interval

SHAPE = {"n_features_uncorrelated": 3, "n_features_correlated": 2, "avg_correlation": 0.3, "linear": True}


def study(seed, effect=0.3, slope=0.0, rows=200):
    random = np.random.default_rng(seed)
    x, nudge = random.normal(size=rows), random.permutation(rows) % 2
    return pd.DataFrame({"x": x, "nudge": nudge, "y": nudge * (effect + slope * x) + random.normal(size=rows)})


def test_a_related_studys_matrix_is_the_weighted_mean_of_its_layers():
    def matrix(domain, kind, own):
        weights = {"nudge_domain_variation": domain, "nudge_type_variation": kind, "dataset_variation": own}
        return np.array([each.correlation for each in nudging.generate_related_datasets(10, n_samples=20, **weights)])

    base = matrix(0, 0, 0)
    domain, kind, own = (2 * matrix(*weights) - base for weights in np.eye(3))
    studies = nudging.generate_related_datasets(10, n_samples=20)
    np.testing.assert_allclose(
        [each.correlation for each in studies], (base + 0.2 * domain + 0.5 * kind + 0.5 * own) / 2.2
    )
    for layer, labels in ((domain, [each.domain for each in studies]), (kind, [each.nudge_type for each in studies])):
        assert [np.allclose(layer[0], other) for other in layer] == [label == labels[0] for label in labels]
    assert len({(each.domain, each.nudge_type) for each in studies}) == 9
    assert len({tuple(each.features) for each in studies}) == 1
    pd.testing.assert_frame_equal(studies[4].after("coarsen").table[studies[4].table.columns], studies[4].table)
    with pytest.raises(InputError, match="weights"):
        nudging.generate_related_datasets(3, dataset_variation=-1)


def test_the_average_is_paule_and_mandels():
    pooled = nudging.pool([study(seed, seed / 8) for seed in range(7)], "y")
    expected = combine_effects(pooled.table["effect"].to_numpy(), pooled.table["std_error"].to_numpy() ** 2)
    found = pooled.ate, pooled.std_error, pooled.tau**2, pooled.i_squared, pooled.q
    assert found == pytest.approx(
        (expected.mean_effect_re, expected.sd_eff_w_re, expected.tau2, expected.i2, expected.q), rel=1e-4
    )
    assert (pooled.low, pooled.high) == pytest.approx(expected.conf_int(use_t=True)[3], rel=1e-4)


def test_after_exact_studies_the_range_for_a_new_one_is_students():
    values = np.array([0.1, 0.5, 0.2, 0.9, 0.4, 0.3])
    expected = stats.t.interval(0.95, 5, values.mean(), values.std(ddof=1) * np.sqrt(1 + 1 / 6))
    assert prediction_interval(values, np.full(6, 1e-4)) == pytest.approx(expected, abs=0.02)


def test_that_range_holds_a_spread_that_the_studies_noise_often_hides():
    random, held = np.random.default_rng(0), []
    for _ in range(200):
        low, high = prediction_interval(random.normal(0, np.hypot(1, 0.5), 20), np.ones(20))
        held.append(stats.norm.cdf(high, 0, 0.5) - stats.norm.cdf(low, 0, 0.5))
    assert 0.92 < np.mean(held) < 0.97


def test_the_layers_give_the_posterior_of_the_whole_model():
    random, labels = np.random.default_rng(0), [{"domain": at % 2} for at in range(4)]
    x, y = random.normal(size=(4, 30, 3)), random.normal(size=(4, 30))
    precisions, crosses = x.transpose(0, 2, 1) @ x, np.einsum("gri,gr->gi", x, y)
    fit = fit_layers(precisions, crosses, labels, np.array([0, 1, 1]))
    same_domain = np.equal.outer(np.arange(4) % 2, np.arange(4) % 2)
    prior = np.kron(same_domain, np.diag(fit.variances["domain"])) + np.kron(np.eye(4), np.diag(fit.own_variances))
    precision = np.linalg.inv(prior) + linalg.block_diag(*precisions)
    given_base = np.linalg.solve(precision, crosses.ravel() + np.linalg.solve(prior, np.tile(fit.shared[0], 4)))
    np.testing.assert_allclose(fit.means.ravel(), given_base)


def test_a_study_borrows_most_from_its_own_domain_and_type():
    slopes = {"health": 0.5, "tax": -0.5}
    domains, kinds = [*slopes] * 6, ["default", "default", "reminder", "reminder"] * 3
    tables = [study(at, 0.6 * (kinds[at] == "default"), slopes[domains[at]], 400) for at in range(12)]
    pooled, people = nudging.pool(tables, "y", domains=domains, nudge_types=kinds), pd.DataFrame({"x": [-1, 1]})
    assert pooled.predict(people, domain="Health", nudge_type="default").tolist() == pytest.approx([0.1, 1.1], abs=0.2)
    assert pooled.predict(people, domain="tax", nudge_type="reminder").tolist() == pytest.approx([0.5, -0.5], abs=0.2)
    known, unknown = (pooled.prediction(people, domain=domain, nudge_type="default") for domain in ("tax", "energy"))
    assert (unknown["high"] - unknown["low"] > 2 * (known["high"] - known["low"])).all()
    assert pooled.validate().gain.low > 0.3
    assert nudging.pool(tables, "y").validate().gain.low < 0


def test_pooling_helps_a_small_new_study():
    ratios = []
    for seed in range(3):
        studies = nudging.generate_related_datasets(13, sizes=[300], n_samples=1000, seed=seed, **SHAPE)
        table, truth = studies[0].table, studies[0].cate(sweeps=8)
        models = nudging.pool(studies), nudging.estimate(table, learner="ridge")
        ratios.append(np.divide(*(nudging.score(model.predict(table), truth)["root_pehe"] for model in models)))
    assert stats.gmean(ratios) < 0.75


def test_files_a_mapping_and_one_stacked_table_pool_alike(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = {name: study(at).assign(Domain=name[0]) for at, name in enumerate(["Leeds", "Luton", "York"])}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    stacked = pd.concat(tables, names=["Study"]).reset_index(0)
    results = [nudging.pool(given, "y") for given in (tables, stacked, [f"{name}.csv" for name in tables])]
    for pooled in results:
        assert pooled.table["domain"].tolist() == ["L", "L", "Y"]
        assert pooled.fitted(2)["prediction"].tolist() == pytest.approx(results[0].predict(tables["York"]).tolist())
        variables = {}
        exec(pooled.document().python.partition("print(")[0], variables)
        assert variables["pooled"].verdict == results[0].verdict
    results[2].report("pooled.html")
    with pytest.raises(InputError, match="2 to 200 studies"):
        nudging.pool([tables["York"]], "y")


def test_among_many_studies_none_helps_to_predict_itself():
    tables = [study(seed, rows=40) for seed in range(23)]
    before, after = (
        nudging.pool([*tables, study(23, effect, rows=40)], "y", blocks=False).validate().table for effect in (0, 0.5)
    )
    moved = (after["predicted"] - before["predicted"]).abs()
    assert moved.iloc[-1] < 1e-3 < 1e-2 < moved.median()


def test_each_studys_doubts_are_asked_about_by_name():
    coded = study(1).assign(y=lambda table: table["y"].where(table.index % 20 > 0, -99))
    with pytest.raises(NeedsChoice, match="In B: 'y' holds -99") as asked:
        nudging.pool({"A": study(0), "B": coded}, "y")
    pooled = nudging.pool({"A": study(0), "B": coded}, "y", options=asked.value.choices["Yes, missing"])
    assert pooled.table["people"].tolist() == [200, 190]


def test_outcomes_on_other_scales_are_converted_or_asked_about():
    tables = [study(seed) for seed in range(3)]
    grams = [*tables[:2], tables[2].assign(y=1000 * tables[2]["y"])]
    with pytest.raises(NeedsChoice, match="different scales"):
        nudging.pool(grams, "y")
    assert nudging.pool(grams, "y", standardise=True).ate == pytest.approx(
        nudging.pool(tables, "y", standardise=True).ate
    )
    units = {f"study {at}": {"units": {"y": unit}} for at, unit in enumerate(["kg", "kg", "g"], start=1)}
    converted, plain = nudging.pool(grams, "y", options=units), nudging.pool(tables, "y")
    assert converted.ate == pytest.approx(plain.ate)
    assert converted.fitted(2)["prediction"].tolist() == pytest.approx(plain.fitted(2)["prediction"].tolist())


def test_features_that_only_some_have_are_named_and_none_is_no_error():
    pooled = nudging.pool([study(0), study(1).rename(columns={"x": "z"})], "y")
    assert "only some studies have them: x and z." in repr(pooled)
    assert "share no feature" in pooled.validate().verdict
    assert np.isnan(pooled.prediction_interval).all()
    assert pooled.document().figures


@pytest.mark.parametrize(("column", "slip", "cause"), [("domain", "tax.", "has just one"), ("study", "a.", "misspelt")])
def test_a_slip_in_a_study_s_name_or_domain_is_named(column, slip, cause):
    table = pd.concat(
        [study(seed).assign(study=name, domain="tax") for seed, name in enumerate("ab")], ignore_index=True
    )
    table.loc[3, column] = slip
    with pytest.raises(InputError, match=cause):
        nudging.pool(table, "y")
