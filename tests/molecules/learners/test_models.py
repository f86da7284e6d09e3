import io
import json
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from scipy import sparse
from sklearn.neighbors import KNeighborsRegressor

from chemwidgets import InputError, molecules
from chemwidgets.common.errors import Cancelled
from chemwidgets.molecules.analysis.splits import folds_of
from chemwidgets.molecules.chemistry import features
from chemwidgets.molecules.learners import huckel_network as large_data
from chemwidgets.molecules.learners.network import Network

AWKWARD = ["[Na+].[O-]c1ccccc1", "C[N+](C)(C)C", "CCCC", "[Fe]", "[H][H]", "*c1ccc(*)s1", "[CH3]", "N->[Pt]", "[2H]C#N"]
UNREADABLE = {
    "not a molecule": "space",
    "c1ccc": "not valid",
    "C(C)(C)(C)(C)C": "too many bonds",
    "c1ccnc1": "aromatic",
    "": "no SMILES",
    None: "no SMILES",
    "CC°O": "character",
    "C" * 1001: "longer than",
}


@pytest.fixture(scope="module")
def network(table):
    return molecules.train(table, large=True)


@pytest.fixture(params=["default", "network", "ridge"])
def model(request):
    return request.getfixturevalue(request.param)


def test_an_unreadable_smiles_gets_a_reason_and_shifts_no_row(model, table):
    good = table["smiles"].iloc[:2].tolist()
    found = model.predict([good[0], *UNREADABLE, good[1]])
    assert found["prediction"].iloc[[0, -1]].tolist() == pytest.approx(model.predict(good)["prediction"], abs=1e-4)
    assert found[["prediction", "low", "high"]].iloc[1:-1].isna().all(axis=None)
    assert all(words in problem for words, problem in zip(UNREADABLE.values(), found["problem"].iloc[1:], strict=False))
    assert model.predict([]).empty
    assert model.predict(pd.DataFrame({"SMILES": ["?"]}))["prediction"].isna().all()


def test_strange_molecules_get_a_number_a_flag_and_a_wide_interval(model, table):
    strange, usual = model.predict(AWKWARD), model.predict(table)
    assert np.isfinite(strange["prediction"]).all()
    assert strange["unfamiliar"].all()
    assert not usual["unfamiliar"].any()
    assert (strange["high"] - strange["low"]).min() > (usual["high"] - usual["low"]).max()


def test_the_spelling_of_a_smiles_does_not_matter(model, table):
    original = [*table["smiles"].iloc[:10], "c1ccccc1", "c1ccc(cc1)-c1ccccc1"]
    respelt = [Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(text), 1, randomSeed=3)[0] for text in original]
    assert model.predict(respelt)["prediction"].tolist() == pytest.approx(
        model.predict(original)["prediction"], abs=2e-3
    )


def test_a_saved_model_predicts_the_same_and_unpickles_nothing(model, table, tmp_path, monkeypatch):
    model.save(tmp_path / "model")
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, None)
    loaded = molecules.load_model(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.predict(table), model.predict(table))
    assert repr(loaded) == repr(model)
    assert loaded.nearest("c1ccsc1").equals(model.nearest("c1ccsc1"))


def test_a_model_saved_in_the_first_format_still_predicts_the_same():
    saved = Path(__file__).with_name("model-v1.npz")
    expected = pd.read_csv(saved.with_suffix(".csv"))
    found = molecules.load_model(saved).predict(expected)
    assert found[["prediction", "high"]].to_numpy() == pytest.approx(expected[["prediction", "high"]], abs=1e-3)


def test_faulty_model_files_are_refused(default, tmp_path):
    default.save(tmp_path / "model.npz")
    whole, arrays = (tmp_path / "model.npz").read_bytes(), dict(np.load(tmp_path / "model.npz"))

    def changed(**replacements):
        np.savez(stream := io.BytesIO(), **arrays | replacements)
        return stream.getvalue()

    for content in (b"", whole[:5000], pickle.dumps({}), changed(values=np.array([{}])), changed(header=np.zeros(3))):
        with pytest.raises(InputError, match="damaged"):
            molecules.load_model(content)
    newer = json.dumps({"format": "chemwidgets molecule model", "version": 3}).encode()
    with pytest.raises(InputError, match="newer"):
        molecules.load_model(changed(header=np.frombuffer(newer, np.uint8)))


@settings(max_examples=60)
@given(st.text("CcNnOSs[]()=#-+.123@/H*se% ", max_size=14) | st.text(max_size=5))
def test_any_text_gives_a_number_or_a_reason(ridge, text):
    found = ridge.predict([text]).iloc[0]
    assert np.isfinite(found["prediction"]) != bool(found["problem"])
    if not found["problem"]:
        assert molecules.explain(ridge, text).prediction == pytest.approx(found["prediction"])


def test_the_default_beats_ridge_and_its_intervals_hold_on_new_molecules(default, ridge):
    fresh = molecules.example(400, seed=5)
    found = default.predict(fresh)
    assert molecules.rmse(found["prediction"], fresh["gap"]) < molecules.rmse(
        ridge.predict(fresh)["prediction"], fresh["gap"]
    )
    assert 0.88 < fresh["gap"].between(found["low"], found["high"]).mean() < 0.995


def test_the_networks_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    network = Network(*(rng.standard_normal(shape) for shape in [(6, 4), (5, 3), (4, 1)]))
    inputs, targets = sparse.csr_array(rng.standard_normal((8, 5))), rng.standard_normal(8)
    steps = [1e-6 * rng.standard_normal(layer.shape) for layer in network.layers]
    moved = Network(*map(np.add, network.layers, steps))
    before, after = (np.sum((each.predict(inputs) - targets) ** 2) / 2 for each in (network, moved))
    assert after - before == pytest.approx(
        sum(map(np.vdot, network.gradients(inputs, targets, np.zeros(8)), Network(*steps).parameters)), rel=1e-3
    )


@pytest.mark.parametrize("options", [{}, {"large": True}, {"model": "linear", "features": "huckel"}])
def test_rows_that_cannot_be_used_are_named_and_the_rest_stay_aligned(table, options):
    faulty = table.iloc[:60].copy()
    faulty.loc[[3, 10], "smiles"], faulty.loc[20, "gap"] = ["oops", None], np.nan
    model = molecules.train(faulty, **options)
    assert (model.left_out.index.tolist(), model.n_molecules) == ([4, 11, 21], 57)
    assert set(zip(model.smiles, model.values, strict=True)) <= set(table.itertuples(index=False, name=None))
    assert model.rmse < 0.6 * table["gap"].std()


@pytest.mark.parametrize("options", [{}, {"large": True}, {"model": "lasso"}])
def test_a_constant_target_is_predicted(table, options):
    model = molecules.train(table.iloc[:30].assign(gap=2.0), **options)
    assert model.predict(table.iloc[30:35])["prediction"].tolist() == pytest.approx([2.0] * 5)


def test_repeated_molecules_do_not_narrow_the_intervals(table):
    once = table.iloc[:50]
    assert molecules.train(pd.concat([once] * 3)).rmse == pytest.approx(molecules.train(once).rmse, rel=0.01)


@pytest.mark.parametrize("name", molecules.MODELS)
def test_every_model_in_the_table_learns(sides, name):
    assert molecules.evaluate(*sides, model=name, features=["descriptors", "huckel"]).r2 > 0.6


def test_the_users_estimator_is_used_and_left_unfitted(data, tmp_path):
    own = KNeighborsRegressor(1)
    model = molecules.train(data, model=own, features="morgan")
    assert model.predict(data.smiles[:3])["prediction"].tolist() == pytest.approx(data.values[:3], abs=0.2)
    assert not hasattr(own, "n_features_in_")
    with pytest.raises(InputError, match="own estimator"):
        model.save(tmp_path / "model.npz")


@pytest.mark.parametrize("name", ["ridge", "lasso", "elastic net"])
@pytest.mark.parametrize("chosen", ["morgan", "descriptors"])
def test_the_path_agrees_with_scikit_learn_at_one_penalty(sides, name, chosen):
    path = molecules.penalty_path(*sides, model=name, features=chosen)
    penalty = path.nearest(10 if name == "ridge" else 0.03)
    alone = molecules.evaluate(*sides, model=name, features=chosen, penalty=penalty)
    assert path.at(penalty).predictions == pytest.approx(alone.predictions, abs=1e-8 if name == "ridge" else 0.03)


def test_the_test_molecules_have_no_say_in_the_penalty(sides, data):
    training, test = sides
    assert molecules.penalty_path(training, test).best_penalty == molecules.penalty_path(training, data).best_penalty


@pytest.mark.parametrize("by", ["random", "scaffold"])
def test_no_structure_is_on_both_sides(table, by):
    respelt = table.assign(smiles=table["smiles"].map(Chem.CanonSmiles))
    data = molecules.load(pd.concat([table, respelt]))
    folds = folds_of(data.molecules, 3, by)
    training, test = molecules.split(data, by)
    assert len(test) == 60
    assert sorted(np.concatenate([tested for _, tested in folds])) == list(range(300))
    for first, second in [(training, test), *((data.take(a), data.take(b)) for a, b in folds)]:
        assert not set(map(Chem.CanonSmiles, first.smiles)) & set(map(Chem.CanonSmiles, second.smiles))
        assert by == "random" or not set(first.molecules.graphs.scaffolds()) & set(second.molecules.graphs.scaffolds())


def test_cross_validation_is_not_fooled_by_memory(table):
    shuffled = molecules.load(table.assign(gap=np.random.default_rng(0).permutation(table["gap"])))
    assert molecules.cross_validate(shuffled, model=KNeighborsRegressor(1), features="huckel").r2 < 0


def test_the_learning_curve_ends_at_the_full_fit(sides):
    options = {"model": "ridge", "features": "morgan", "penalty": 10}
    errors = molecules.learning_curve(*sides, **options)["rmse"]
    assert errors[120] == molecules.evaluate(*sides, **options).rmse < errors.iloc[0]


def test_an_explanation_compares_real_molecules(ridge, table):
    answer = molecules.explain(ridge, "c1ccc(s1)-c1ccc(nc1)-n1cccc1")
    without = dict(zip(answer.fragments["without"].map(Chem.CanonSmiles), answer.fragments["effect"], strict=True))
    edits = ["c1ccc(nc1)-n1cccc1", "c1ccc(s1)-n1cccc1", "c1ccc(s1)-c1cccnc1", "c1ccc(s1)-c1ccc(cc1)-n1cccc1"]
    expected = answer.prediction - ridge.predict(edits)["prediction"]
    assert [without[Chem.CanonSmiles(text)] for text in edits] == pytest.approx(expected)
    assert ridge.nearest(table["smiles"][4]).iloc[0].tolist() == [*table.iloc[4], 1]


def test_ranking_weighs_distance_and_doubt():
    middle, reach = np.array([np.nan, 1.5, 1.5, 1.0, 1.55]), np.array([np.nan, 1.0, 0.1, 0.1, 0.1])
    found = pd.DataFrame({"prediction": middle, "low": middle - reach, "high": middle + reach})
    ranked = molecules.rank(found, 1.5, tolerance=0.1)
    assert ranked.index.tolist() == [2, 4, 1, 3, 0]
    assert ranked["chance"].iloc[0] == pytest.approx(0.95)


def test_the_map_is_the_first_two_principal_components(data):
    counts = data.molecules.features["morgan"]
    roots = np.sqrt(counts[:, np.unique(counts.indices)].toarray())
    left, lengths, _ = np.linalg.svd(roots - roots.mean(axis=0), full_matrices=False)
    assert molecules.chemical_space(data)[["x", "y"]].abs().to_numpy() == pytest.approx(
        abs(left * lengths)[:, :2], abs=0.05
    )


def test_results_do_not_depend_on_the_workers(table, monkeypatch):
    monkeypatch.setattr(features, "CHUNK_ROWS", 30)
    alone = molecules.train(table.iloc[:60], large=True).predict(table)
    with joblib.parallel_config(n_jobs=2):
        pd.testing.assert_frame_equal(molecules.train(table.iloc[:60], large=True).predict(table), alone)


def test_a_chunk_with_nothing_readable_does_not_stop_training(table, monkeypatch):
    monkeypatch.setattr(features, "CHUNK_ROWS", 5)
    monkeypatch.setattr(large_data, "_MOST_EPOCHS", 6)
    faulty = pd.concat([table.iloc[:25], table.assign(smiles="?")])
    assert len(molecules.train(faulty, large=True).left_out) == 150


def test_training_can_be_cancelled(table):
    def cancel(fraction, message):
        if fraction > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        molecules.train(table.iloc[:40], progress=cancel)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "gpa"}, "Did you mean 'gap'"),
        ({"target": "smiles"}, "both"),
        ({"model": "rigde"}, "Did you mean 'ridge'"),
        ({"model": KNeighborsRegressor}, "an object with fit"),
        ({"model": "linear", "penalty": 1}, "only ridge"),
        ({"model": "ridge", "features": []}, "at least one"),
        ({"features": "bits"}, "its own features"),
        ({"seed": -1}, "seed"),
        ({}, "at least 20"),
    ],
)
def test_bad_requests_are_explained(table, options, words):
    with pytest.raises(InputError, match=words):
        molecules.train(table.iloc[:10], **options)
