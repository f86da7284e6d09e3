from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from chemwidgets import InputError, nudging
from chemwidgets.nudging.simulator.stages import cubic


def one(**parameters):
    return nudging.generate_datasets(1, **parameters)[0]


@settings(max_examples=200)
@given(st.integers(0, 25), st.integers(0, 25), st.floats(0, 0.95), st.integers(0, 2**32))
def test_the_correlation_is_hit_exactly(u, c, share, seed):
    target = share * (np.sqrt(u) + (c + 1) / 2) / (u + (c + 1) / 2)
    study = one(n_features_uncorrelated=u, n_features_correlated=c, avg_correlation=target, n_samples=10, seed=seed)
    matrix = study.correlation.to_numpy()
    counted = ~np.eye(u + c + 2, dtype=bool)
    counted[:u, :u] = False
    assert np.abs(matrix[counted]).mean() == pytest.approx(target, abs=1e-9)
    assert np.array_equal(matrix[:u, :u], np.eye(u))
    assert np.array_equal(matrix, matrix.T)
    assert np.linalg.eigvalsh(matrix)[0] > 0


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"noise_frac": 1}, "noise_frac"),
        ({"balance": 5}, "balance"),
        ({"balance": 0}, "balance"),
        ({"balance": float("nan")}, "balance"),
        ({"n_samples": 10.5}, "n_samples"),
        ({"n_samples": (200, 100)}, "n_samples"),
        ({"n_samples": 10**7, "n_features_correlated": 50}, "limit"),
        ({"n_layers": 1}, "n_layers"),
        ({"linear": "no"}, "linear"),
        ({"n_sample": 5}, "n_samples"),
        ({"seed": -1}, "seed"),
        ({"avg_correlation": 0.6, "n_features_uncorrelated": 4, "n_features_correlated": 0}, "0.5556.*avg_correlation"),
    ],
)
def test_impossible_values_are_refused_by_name(parameters, words):
    with pytest.raises(InputError, match=words):
        one(**parameters)


_VALUES = st.none() | st.booleans() | st.integers(-3, 12) | st.floats(-2, 2) | st.sampled_from([np.inf, np.nan, "1"])


@given(st.dictionaries(st.sampled_from(list(nudging.PARAMETERS)), _VALUES | st.lists(_VALUES, max_size=3), max_size=2))
def test_any_setting_gives_a_study_or_an_input_error(parameters):
    try:
        study = one(**{"n_samples": 30} | parameters)
    except InputError:
        return
    assert np.isfinite(study.table.to_numpy()).all()
    assert np.isfinite(study.cate(sweeps=2)).all()


def test_ranges_leave_out_their_upper_end_and_equal_ends_fix():
    drawn = pd.DataFrame(
        study.parameters for study in nudging.generate_datasets(150, n_samples=[100, 100], n_features_correlated=(0, 2))
    )
    assert set(drawn["n_samples"]) == {100}
    assert set(drawn["n_features_correlated"]) == {0, 1}
    assert set(drawn["n_features_uncorrelated"]) == set(range(2, 10))
    assert set(drawn["n_layers"].sum()) == {2, 3, 4}
    assert 0.35 < drawn["linear"].mean() < 0.65


@pytest.mark.parametrize("correlated", [0, 1, 3])
def test_few_features(correlated):
    study = one(n_features_uncorrelated=0, n_features_correlated=correlated, n_rescale=3, n_samples=101, balance=0.3)
    assert list(study.table) == [*["age", "gender", "category_1"][:correlated], "outcome", "nudge"]
    assert study.table["nudge"].sum() == 30
    assert list(study.truth) == ["control", "treated", "individual_effect", "cate"]
    assert np.isfinite(nudging.estimate(study.table).predict(study.table)).all()


def test_the_draw_is_kept_while_one_parameter_moves():
    quiet, loud = (one(noise_frac=fraction, linear=True, seed=3) for fraction in (0.5, 0.75))
    pd.testing.assert_frame_equal(quiet.table.drop(columns="outcome"), loud.table.drop(columns="outcome"))
    clean = quiet.after("assign").outcome
    np.testing.assert_allclose(loud.table["outcome"] - clean, 3 * (quiet.table["outcome"] - clean))
    few, many = (one(balance=share).table["nudge"] for share in (0.3, 0.6))
    assert (many >= few).all()
    small, large = (one(n_samples=rows).truth["treated"] for rows in (100, 200))
    np.testing.assert_allclose(small, large[:100])


def test_both_arms_share_one_cubic():
    study = one(linear=False, nudge_avg=0, control_unique=0, control_precision=1)
    np.testing.assert_allclose(study.truth[["individual_effect", "cate"]], 0, atol=1e-12)


def test_stages_can_be_inspected_and_replaced():
    def oldest_only(draft):
        nudge = (draft.features["age"] > 0).astype(int)
        return replace(draft, nudge=nudge, outcome=np.where(nudge, draft.treated, draft.control))

    study = one(stages={"assign": oldest_only}, linear=True, n_samples=200)
    assert study.table.groupby("nudge")["age"].mean().diff().iloc[1] > 10
    assert "outcome" not in study.after("draw").table
    assert np.isfinite(study.truth["cate"]).all()

    unknown = one(stages={"bend": lambda draft: replace(draft, treated=np.exp(draft.treated))})
    assert unknown.truth["cate"].isna().all()
    with pytest.raises(InputError, match="bend"):
        unknown.cate()


@pytest.mark.parametrize(("linear", "seed"), [(True, 0), (False, 1), (False, 2)])
def test_the_conditional_effect_is_the_mean_among_people_who_look_alike(linear, seed):
    shape = {"n_features_uncorrelated": 1, "n_features_correlated": 2, "n_rescale": 1, "avg_correlation": 0.4}
    study = one(n_samples=30_000, linear=linear, seed=seed, **shape)
    cells = study.truth.groupby([study.table[name] for name in study.features])
    effects = cells["individual_effect"].agg(["mean", "sem", "size"]).assign(cate=cells["cate"].mean())
    z = effects.query("size > 50").eval("(mean - cate) / sem")
    assert len(z) > 20
    assert 0.7 < np.sqrt((z**2).mean()) < 1.3
    assert (cells["cate"].nunique() == 1).all()


def test_the_conditional_effect_of_a_folded_feature_matches_brute_force():
    """Weights every point of a fine grid by its density and by how well it reproduces what was recorded."""
    shape = {"n_features_uncorrelated": 3, "n_features_correlated": 0, "n_rescale": 0, "avg_correlation": 0.4}
    study = one(n_samples=300, linear=False, control_unique=1, control_precision=1, seed=4, **shape)
    draft, grid, random = study.draft, np.linspace(-5, 5, 400_001), np.random.default_rng(0)
    bent = {name: cubic(draft.cubics[name], grid) for name in study.features}
    assert np.ptp(np.sign(np.diff(bent["x1"][120_000:280_000]))) == 2  # it does fold, within two sd
    cross = draft.correlation[3:, :3]
    rest = np.linalg.cholesky(draft.correlation[3:, 3:] - cross @ cross.T)
    expected, density = [], norm.pdf(grid)
    for row in study.table[:12].itertuples():
        ends = {
            "age": draft.edges["age"][row.age - 18 : row.age - 16],
            "gender": draft.edges["gender"][row.gender : row.gender + 2],
            "x1": (row.x1 - 2e-4, row.x1 + 2e-4),
        }
        weights = [density * (bent[name] >= low) * (bent[name] <= high) for name, (low, high) in ends.items()]
        latent = np.array([random.choice(grid, 50_000, p=weight / weight.sum()) for weight in weights])
        n, c = cross @ latent + rest @ random.standard_normal((2, 50_000))
        outcome = draft.cubics["outcome"]
        expected.append(np.mean(cubic(outcome, n + study.parameters["nudge_avg"]) - cubic(outcome, c)))
    assert np.std(study.cate(sweeps=256)[:12] - expected) < 0.05 * np.std(expected)
