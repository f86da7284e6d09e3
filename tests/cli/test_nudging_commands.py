import joblib
import pytest
from typer.testing import CliRunner

from chemwidgets import InputError, nudging, read_table
from chemwidgets.cli.nudging import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_simulate_then_estimate(tmp_path):
    folder = tmp_path / "studies"
    run("simulate", folder, "--n", 2, "--set", "n_samples=100,200", "--set", "linear=False")
    study = nudging.generate_datasets(2, n_samples=(100, 200), linear=False)[1]
    assert read_table(folder / "truth-2.csv")["cate"].to_numpy() == pytest.approx(study.cate())
    effect = nudging.estimate(study.table)
    assert effect.verdict in run("estimate", folder / "study-2.csv", "--output", tmp_path / "effects.csv")
    assert read_table(tmp_path / "effects.csv")["effect"].tolist() == pytest.approx(
        effect.predict(study.table).tolist()
    )
    with pytest.raises(InputError, match="not an empty folder"):
        run("simulate", folder)


def test_sweep(tmp_path):
    options = ["--repeats", 2, "--learner", "ridge", "--set", "n_samples=100", "--output", tmp_path / "sweep.csv"]
    with joblib.parallel_config(n_jobs=1):
        run("sweep", "balance", "0.3,0.5", *options)
    assert read_table(tmp_path / "sweep.csv")["balance"].tolist() == [0.3, 0.3, 0.5, 0.5]
    with pytest.raises(InputError, match="separated by commas"):
        run("sweep", "balance", "half", *options)
