import gzip
from pathlib import Path

import joblib
import pandas as pd
import pytest
from typer.testing import CliRunner

from chemwidgets import InputError, molecules
from chemwidgets.cli.main import app


def run(*arguments):
    with joblib.parallel_config(n_jobs=1):
        return CliRunner().invoke(app, ["molecules", *map(str, arguments)], catch_exceptions=False).stdout


def test_train_writes_a_report_and_refuses_a_bad_name_before_the_work(tmp_path):
    molecules.example(40).to_csv(tmp_path / "dyes.csv", index=False)
    arguments = ["molecules", "train", str(tmp_path / "dyes.csv"), str(tmp_path / "model.npz"), "--model", "ridge"]
    assert CliRunner().invoke(app, [*arguments, "--report", str(tmp_path / "report.txt")]).exit_code
    assert not (tmp_path / "model.npz").exists()
    assert not CliRunner().invoke(app, [*arguments, "--report", str(tmp_path / "report.html")]).exit_code
    assert "Data: dyes.csv" in (tmp_path / "report.html").read_text("utf-8")


def test_train_predict_and_score_on_the_practicals_layouts(reference_data, tmp_path):
    train, test = (reference_data / "molecules" / f"cs181_{name}.csv.gz" for name in ("train_1000", "test_500"))
    model, output = tmp_path / "model.npz", tmp_path / "out.csv"
    assert "1,000 molecules" in run("train", train, model, "--model", "linear", "--features", "bits,huckel")
    assert "Wrote 500 rows" in run("predict", model, test, output)
    found = pd.read_csv(output)
    assert (found.columns.tolist(), found["Id"].tolist()) == (["Id", "Prediction"], list(range(1, 501)))
    pd.DataFrame({"Id": found["Id"], "gap": found["Prediction"] + 0.25}).to_csv(tmp_path / "truth.csv", index=False)
    assert "RMSE 0.25 on 500" in run("score", output, tmp_path / "truth.csv")


def test_predict_returns_the_users_columns_and_asks_by_its_own_options(tmp_path):
    tests, output = Path(__file__).parents[1], tmp_path / "out.csv"
    model = tests / "molecules" / "learners" / "model-v1.npz"
    assert "Name mistyped: not valid" in run(
        "predict", model, tests / "cases/molecules/candidates.csv", output, "--identifier", "Name"
    )
    assert output.read_text().splitlines()[::3] == ["Compound ID,Name,SMILES,Prediction", "0017,mistyped,c1cc,"]
    (tmp_path / "steps.csv").write_text("reactant,product\nCCO,CC=O\n")
    with pytest.raises(InputError, match=r"\n  product: --smiles product$"):
        run("predict", model, tmp_path / "steps.csv", output)
    assert "Wrote 1 " in run("predict", model, tmp_path / "steps.csv", output, "--smiles", "product")


@pytest.mark.parametrize(
    ("output", "words"), [("train.gz", "overwritten"), ("test.csv", "like a table"), ("no/m", "folder")]
)
def test_a_mistaken_output_is_refused_before_any_work(tmp_path, output, words):
    (tmp_path / "train.gz").write_bytes(gzip.compress(b"smiles,gap\nC,1"))
    with pytest.raises(InputError, match=words):
        run("train", tmp_path / "train.gz", tmp_path / output)


def test_several_targets_a_condition_sdf_and_suggestions(tmp_path):
    table = molecules.example(30)
    both = pd.concat([table.assign(T=value, gap=table["gap"] + value / 100) for value in (20, 60)])
    both.assign(wide=both["gap"] > both["gap"].median()).to_csv(data := tmp_path / "data.csv", index=False)
    molecules.example(8, seed=1)[["smiles"]].to_csv(new := tmp_path / "new.csv", index=False)
    model, ridge = tmp_path / "model.npz", ["--model", "ridge", "--penalty", "1"]
    with pytest.raises(InputError, match="Use T: --condition T"):
        run("train", data, model, *ridge)
    said = run("train", data, model, "--target", "gap", "--target", "wide", "--condition", "T", *ridge)
    assert "holds its training structures" in said
    run("predict", model, new, tmp_path / "out.sdf", "--condition", "T=40")
    assert molecules.read_molecules(tmp_path / "out.sdf")["wide Prediction"].between(0, 1).sum() == 8
    with pytest.raises(InputError, match="wide: --target wide"):
        run("suggest", model, new, tmp_path / "next.csv", "--condition", "T=20")
    assert "highest gap" in run("suggest", model, new, tmp_path / "next.csv", "--condition", "T=20", "--target", "gap")
    with pytest.raises(InputError, match="T must be a number"):
        run("predict", model, new, tmp_path / "out.csv", "--condition", "T=warm")
    assert "allowing for T" in run("train", data, model, "--condition", "T", *ridge)
    assert "these 3 of 8" in run(
        "suggest", model, new, tmp_path / "next.smi", "-n", 3, "--goal", 2, "--condition", "T=20"
    )
    assert len(molecules.read_molecules(tmp_path / "next.smi")) == 3
