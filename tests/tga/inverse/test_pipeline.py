"""Databases, their files, the two inverses and their evaluation."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import r2_score

from chemwidgets import InputError, tga
from chemwidgets.common.errors import Cancelled
from chemwidgets.common.forests import Forest
from chemwidgets.tga.inverse.databases import combine
from chemwidgets.tga.inverse.gaussians import gaussian_fractions
from chemwidgets.tga.inverse.inversion import RateCurves


def materials(size, **recipe):
    return combine(tga.generate_database(size, count, **recipe) for count in (1, 2, 3))


def material_of(row):
    return tga.Material(tga.Component(row[f"E{n}"], row[f"ln_A{n}"], row[f"Y{n}"]) for n in (1, 2, 3) if row[f"Y{n}"])


@pytest.fixture(scope="module")
def trees():
    return tga.train_trees(materials(150), classifier_trees=20, regressor_trees=4)


def test_materials_are_drawn_as_the_source_draws_them():
    labels = tga.generate_database(2000).labels
    uniform = [
        (labels["r_p2"] - 0.001) / 0.009,
        (labels["T_p3"] - 100) / 400,
        labels["Y1"],
        labels["Y2"] / (1 - labels["Y1"]),
    ]
    assert min(stats.kstest(values, "uniform").pvalue for values in uniform) > 0.01
    assert np.abs(np.corrcoef(uniform) - np.eye(4)).max() < 0.07
    assert labels.iloc[:, 6:9].sum(axis=1).to_numpy() == pytest.approx(1)
    assert (labels.iloc[:, 6:9].to_numpy() == labels.iloc[:, 15:].to_numpy()).all()


def test_euler_features_match_a_plain_loop():
    database = tga.generate_database(5, method="euler")
    for features, labels in zip(database.features, database.labels.to_numpy(), strict=True):
        expected = np.zeros((4, 266))
        for row, seconds in enumerate((24, 12, 4, 3)):
            for Y, A, E in zip(labels[6:9], labels[9:12], labels[12:15], strict=True):
                for at in range(266):
                    rate = A * Y * math.exp(-E / (8.314462618 * (293.15 + 2 * at)))
                    expected[row, at] += rate
                    Y = max(Y - rate * seconds, 0)
        assert features == pytest.approx(expected.ravel(), abs=1e-5 * expected.max())


def test_exact_features_match_the_forward_model():
    database = materials(4)
    for features, (_, row) in zip(database.features, database.truth.iterrows(), strict=True):
        expected = np.concatenate([material_of(row).simulate(tga.ramp(rate), step=2).rate for rate in (5, 10, 30, 40)])
        assert features == pytest.approx(expected, abs=1e-5 * expected.max())


def test_noise_is_a_share_of_each_curves_own_peak():
    clean, noisy = (tga.generate_database(50, noise=noise).features.reshape(50, 4, 266) for noise in (0, 0.01))
    assert ((noisy - clean) / clean.max(axis=2, keepdims=True)).std(axis=(0, 2)) == pytest.approx(0.01, rel=0.03)


@pytest.mark.parametrize(("layout", "size"), [("npy", 2500), ("csv", 30)])
def test_a_stored_database_is_the_one_in_memory(tmp_path, layout, size):
    with parallel_config(backend="threading"):
        tga.write_database(tmp_path, size, 2, layout=layout, noise=0.01, seed=4, n_jobs=2)
    stored, made = tga.read_database(tmp_path), tga.generate_database(size, 2, noise=0.01, seed=4)
    assert (stored.features == made.features).all()
    pd.testing.assert_frame_equal(stored.labels, made.labels)
    assert len(tga.read_database(tmp_path, rows=7)) == 7


def test_an_interrupted_database_is_finished_and_never_mixed(tmp_path):
    def stop_midway(fraction, message):
        if fraction > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        tga.write_database(tmp_path, 2500, progress=stop_midway)
    with pytest.raises(InputError, match="unfinished"):
        tga.read_database(tmp_path)
    with pytest.raises(InputError, match="another database"):
        tga.write_database(tmp_path, 2500, seed=1)
    written = {path: path.stat().st_ino for path in tmp_path.glob("*.npy")}
    tga.write_database(tmp_path, 2500)
    assert len(written) == 4
    assert all(path.stat().st_ino == inode for path, inode in written.items())
    assert (tga.read_database(tmp_path).features == tga.generate_database(2500).features).all()


def test_the_sources_own_files_are_read(tmp_path):
    made = tga.generate_database(6, method="euler")
    for core, rows in ((2, slice(3)), (10, slice(3, None))):
        np.savetxt(tmp_path / f"features6k_51030403_2_{core}.csv", made.features[rows], delimiter=",")
        np.savetxt(tmp_path / f"labels6k_51030403_2_{core}.csv", made.labels[rows], delimiter=",")
    pd.testing.assert_frame_equal(tga.read_database(tmp_path).truth, made.truth)
    (tmp_path / "features6k_51030403_2_2.csv").write_text("1,2,3\n")
    with pytest.raises(InputError, match=r"2_2.csv: Expected a row of 1,064"):
        tga.read_database(tmp_path)


@pytest.mark.parametrize("method", ["exact", "euler"])
def test_inversion_gives_back_the_labels(method):
    database = materials(15, method=method, seed=7)
    pd.testing.assert_frame_equal(tga.invert(database.features, method=method), database.truth, rtol=5e-3)


@pytest.mark.parametrize("method", ["exact", "euler"])
def test_the_jacobian_matches_finite_differences(method):
    problem = RateCurves(tga.generate_database(1).features[0], tga.Grid(), method)
    x = np.array([0, 11.5, 500, 1, 0.4, 12.2, 620, 1, 0.6])
    for at in (1, 2, 4, 5, 6, 8):
        step = 1e-6 * np.eye(9)[at]
        numeric = (problem.evaluate(x + step)[0] - problem.evaluate(x - step)[0]) / 2e-6
        assert problem.evaluate(x)[1][at] == pytest.approx(numeric, abs=1e-5 * np.abs(numeric).max())


def test_inversion_under_noise_and_its_scores(tmp_path):
    clean, predicted = materials(20), tga.invert(materials(20, noise=0.01).features)
    tga.write_predictions(predicted, tmp_path / "prediction.csv")
    assert np.loadtxt(tmp_path / "prediction.csv", delimiter=",") == pytest.approx(predicted.to_numpy()[:, 1:])
    result = tga.evaluate(tga.read_predictions(tmp_path / "prediction.csv"), clean)
    assert result.scores["count_right"].min() >= 0.8
    assert result.scores["nrmse_95"].max() < 0.0011
    pairs = [table.loc[20:39, ["E1", "E2"]].to_numpy().ravel() for table in (clean.truth, predicted)]
    assert result.scores.loc[2, "r2_E"] == pytest.approx(r2_score(*pairs))


def test_another_grid_and_other_ranges():
    grid = tga.Grid(100, 900, 4, (2, 20))
    database = tga.generate_database(5, 2, grid=grid, peak_celsius=(300, 800), peak_rate=(0.0005, 0.003))
    pd.testing.assert_frame_equal(tga.invert(database.features, grid=grid), database.truth, rtol=5e-3)
    with pytest.raises(InputError, match="1,064"):
        tga.invert(database.features)


def test_runs_resample_to_the_features():
    material = tga.Material([tga.Component.from_peak(0.002, 520, 0.3), tga.Component.from_peak(0.003, 640, 0.5)])
    runs = [material.simulate(tga.ramp(rate, 305, 900)).as_run() for rate in (40, 5, 20, 10, 30)]
    E, ln_A = material.table[["E", "ln_A"]].to_numpy().T[:, None]
    expected = tga.Grid().curves(E, ln_A, np.array([[3 / 8, 5 / 8]]))
    assert tga.to_features(runs) == pytest.approx(expected, abs=0.01 * float(expected.max()))
    with pytest.raises(InputError, match="none heats at 30 K/min"):
        tga.to_features(runs[:4])


def test_gaussian_areas_give_the_fractions_of_separate_peaks():
    E, ln_A = tga.peak_to_arrhenius(np.array([[0.003, 0.006, 0.004]]), np.array([[450, 580, 720]]))
    row = tga.Grid().curves(E, ln_A, np.array([[0.2, 0.5, 0.3]]))[0]
    assert gaussian_fractions(row, 3, tga.Grid()) == pytest.approx([0.5, 0.3, 0.2], abs=0.01)


def test_our_arrays_predict_as_scikit_learn_does():
    database, unseen = tga.generate_database(60), tga.generate_database(20, seed=1).features
    model = ExtraTreesRegressor(3, random_state=0).fit(database.features, database.truth[["E1", "E2"]])
    forest = Forest.of_trees([estimator.tree_ for estimator in model.estimators_])
    assert forest.predict(unseen) == pytest.approx(model.predict(unseen), rel=1e-6)


def test_trees_learn_and_survive_saving(trees, tmp_path):
    unseen = materials(20, seed=1)
    trees.save(tmp_path / "model")
    predicted = tga.load_trees(tmp_path / "model").predict(unseen.features)
    pd.testing.assert_frame_equal(predicted, trees.predict(unseen.features))
    assert (predicted["n_components"] == unseen.truth["n_components"]).mean() > 0.5
    assert predicted[["Y1", "Y2", "Y3"]].sum(axis=1).to_numpy() == pytest.approx(1)


def test_trees_do_not_depend_on_the_workers():
    with parallel_config(backend="threading"):
        one, two = (tga.train_trees(materials(20), classifier_trees=6, regressor_trees=4, n_jobs=n) for n in (1, 2))
    assert (one.regressors[3].threshold == two.regressors[3].threshold).all()
    assert (one.classifier.threshold == two.classifier.threshold).all()


def test_pickles_and_damaged_models_are_refused(trees, tmp_path):
    (tmp_path / "sm1.pickle").write_bytes(pickle.dumps({"a": 1}))
    trees.save(tmp_path / "good.npz")
    with np.load(tmp_path / "good.npz") as saved:
        np.savez(tmp_path / "loop.npz", **dict(saved) | {"children0": 0 * saved["children0"]})
        np.savez(tmp_path / "object.npz", **dict(saved) | {"value1": np.array([{}])})
    for name in ("sm1.pickle", "loop.npz", "object.npz", "absent.npz"):
        with pytest.raises(InputError, match=name):
            tga.load_trees(tmp_path / name)
