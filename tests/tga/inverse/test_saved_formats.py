"""The files in `saved` were written by 0.1.0, whose gas constant was 8.3145."""

import shutil
from pathlib import Path

import pytest

from chemwidgets import tga

SAVED = Path(__file__).parent / "saved"


def test_trees_open_and_predict_as_they_did():
    database = tga.read_database(SAVED / "database-v1")
    predicted = tga.load_trees(SAVED / "trees-v1.npz").predict(database.features)
    assert predicted.to_numpy() == pytest.approx(tga.read_predictions(SAVED / "prediction-v1.csv").to_numpy(), rel=1e-6)


def test_an_interrupted_database_resumes_with_the_same_materials(tmp_path):
    old = tga.read_database(SAVED / "database-v1")
    shutil.copy(SAVED / "database-v1/database.json", tmp_path)
    tga.write_database(tmp_path, 6, 2, seed=4, grid=old.grid, peak_rate=(0.001, 0.003))
    resumed = tga.read_database(tmp_path)
    assert resumed.features == pytest.approx(old.features, rel=1e-5)
    assert resumed.labels.to_numpy() == pytest.approx(old.labels.to_numpy(), rel=5e-6)


def test_a_database_still_matches_its_labels():
    stored = tga.StoredDatabase(SAVED / "database-v1")
    evaluation = tga.evaluate(tga.read_database(SAVED / "database-v1").truth, stored)
    assert evaluation.nrmse.max() < 1e-4
    assert evaluation.plot().file_name("png") == "database-v1_predicted-against-true-e.png"
