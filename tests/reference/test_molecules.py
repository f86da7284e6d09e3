"""The practical's own files. `benchmarks/molecules_accuracy.py` has the fits that take longer."""

import joblib
import numpy as np
import pandas as pd
import pytest

from chemwidgets import molecules


@pytest.fixture(scope="module")
def folder(reference_data):
    return reference_data / "molecules"


def sides(path, target, **options):
    with joblib.parallel_config(n_jobs=1):
        data = molecules.load(path, target, **options)
    return [data.take(np.flatnonzero((data.rows % 5 == 4) == is_test)) for is_test in (False, True)]


@pytest.fixture(scope="module")
def cep(folder):
    return sides(folder / "cep_gap_10k.csv.gz", "gap", features="bits")


@pytest.mark.parametrize("name", ["cs181_train_1000", "cs181_test_500"])
def test_the_bits_are_the_practicals(folder, name):
    original = pd.read_csv(folder / f"{name}.csv.gz")
    bits = molecules.featurise(original["smiles"], "bits")
    assert bits.shape[1] == 256
    assert (bits == original[bits.columns]).all(axis=None)


def test_the_baselines_and_the_constant_bits(cep):
    found = molecules.baselines(*cep)
    assert found["linear"].rmse == pytest.approx(0.306, abs=5e-4)
    assert found["random forest"].rmse == pytest.approx(0.293, abs=2e-3)
    shares = (len(cep[0]) * cep[0].bit_shares() + len(cep[1]) * cep[1].bit_shares()) / 10_002
    assert shares.round(9).isin([0, 1]).sum() == 226


def test_the_default_from_a_thousand_rows(cep):
    result = molecules.evaluate(cep[0].take(np.arange(1000)), cep[1])
    assert "fitted Hückel" in result.title
    assert result.rmse < 0.095


def test_intervals_from_a_thousand_rows_cover_95_percent_on_average(cep):
    """One training set's coverage scatters by about a point, so the mean of the first three is judged."""
    results = [molecules.evaluate(cep[0].take(np.arange(start, start + 1000)), cep[1]) for start in (0, 1000, 2000)]
    assert 0.93 <= np.mean([result.coverage for result in results]) <= 0.97


def test_the_large_data_model_from_a_thousand_rows(cep):
    model = molecules.train(cep[0].take(np.arange(1000)), large=True)
    assert molecules.rmse(model.predict(cep[1].smiles)["prediction"], cep[1].values) < 0.075


def test_the_default_beats_a_forest_on_small_molecules(folder):
    training, test = sides(folder / "qm9_499.csv.gz", "gap")
    forest = molecules.evaluate(training, test, model="random forest", features="morgan")
    assert molecules.evaluate(training, test).rmse < forest.rmse


def test_a_candidate_whose_interval_cannot_reach_the_leaders_is_not_suggested(folder):
    table = pd.read_csv(folder / "lipophilicity.csv.gz").sample(260, random_state=3)
    model = molecules.train(table[:200][["smiles", "exp"]])
    batch = molecules.suggest(model, [*table["smiles"][200:], "CCN"], n=12)
    assert "CCN" not in batch["smiles"].tolist()
