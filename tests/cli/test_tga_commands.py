import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from chemwidgets import InputError, tga
from chemwidgets.cli.main import app


@pytest.fixture(autouse=True)
def in_a_folder_with_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tga.tabulate(tga.example()).to_csv("runs.csv", index=False)


def command(line):
    result = CliRunner().invoke(app, ["tga", *line.split()], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_fit_and_its_outputs(tmp_path):
    assert "dry-mass basis" in command("fit runs.csv -o kinetics.json")
    found = [each["E"] for each in json.loads((tmp_path / "kinetics.json").read_text())["components"]]
    assert found == pytest.approx(tga.fit(tga.example()).components["E"].tolist(), rel=1e-4)
    with pytest.raises(InputError, match="FDS also needs"):
        command("fit runs.csv --components 1 -o wood.fds")
    properties = "--density 480 --conductivity 0.2 --specific-heat 1.4 --emissivity 0.9 --heat-of-reaction 300"
    command(f"fit runs.csv --components 1 --window 420 850 -o wood.fds --fuel CELLULOSE {properties}")
    assert "&MATL ID = 'wood_1'" in (tmp_path / "wood.fds").read_text()


def test_isoconversional_prints_csv():
    assert command("isoconversional runs.csv --method kas").startswith("conversion,E (J/mol),low (J/mol)")


def test_a_question_gives_the_flags_that_answer_it():
    table = tga.tabulate(tga.example([10])).iloc[:, 1:]
    table.columns = ["t", "T (K)", "TG (mg)"]
    table["TG (mg)"] = 8 * table["TG (mg)"] - 8
    table.to_csv("tared.csv", index=False)
    with pytest.raises(InputError, match="Seconds: --time-unit s"):
        command("fit tared.csv")
    with pytest.raises(InputError, match=r"--sample-mass tared\.csv="):
        command("fit tared.csv --unit t=s")
    assert "counted from 8 mg" in command("fit tared.csv --unit t=s --sample-mass tared.csv=8 --components 1")


def test_the_sources_pipeline():
    for count in (1, 2):
        command(f"generate db{count} --size 20 --components {count} --method euler --layout csv")
    command("train db1 db2 --classifier-trees 4 --regressor-trees 2")
    command("predict trees.npz db2")
    assert np.loadtxt("prediction.csv", delimiter=",").shape == (20, 9)
    command("invert db2 -o physics.csv")
    assert (
        tga.evaluate(tga.read_predictions("physics.csv"), tga.StoredDatabase("db2"), method="euler").nrmse.max() < 1e-5
    )
    assert "Evaluation on 20 materials" in command("evaluate physics.csv db2")
    command("features runs.csv")
    command("predict trees.npz features.csv -o mine.csv")
    assert len(tga.read_predictions("mine.csv")) == 1
    with pytest.raises(InputError, match="1 predictions for 20"):
        command("evaluate mine.csv db2")


@pytest.mark.parametrize(
    "line", ["fit runs.csv -o runs.csv", "features . -o runs.csv", "invert db -o db/labels-0000000.csv"]
)
def test_no_command_overwrites_its_input(tmp_path, line):
    tga.write_database("db", 2, layout="csv")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.csv")}
    with pytest.raises(InputError, match="would be overwritten"):
        command(line)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.csv")} == before


def test_fit_writes_a_report_that_reads_the_file_by_name(tmp_path):
    with pytest.raises(InputError, match="report"):
        command("fit runs.csv --report report.txt")
    command("fit runs.csv --components 1 --report report.html")
    assert "tga.read(&#x27;runs.csv&#x27;)" in (tmp_path / "report.html").read_text("utf-8")


def test_characterise_and_forecast(tmp_path):
    words = command("characterise runs.csv --step 420:900 --residue-at 773.15 -o table.csv --plot overlay.svg")
    table = pd.read_csv(tmp_path / "table.csv")
    assert table["step 1 loss (%)"].tolist() == pytest.approx([77] * 4, abs=1)
    assert "residue at 500 °C (%)" in words
    with pytest.raises(InputError, match="--step takes 2 numbers"):
        command("characterise runs.csv --step 420")
    assert "model-free" in command("forecast runs.csv --step 550:50:120 --loss 0.1 -o curve.csv")
    truth = tga.EXAMPLE_MATERIAL.simulate(tga.Programme(298.15).ramp(550, 50).hold(120)).mass[-1]
    assert pd.read_csv(tmp_path / "curve.csv")["dry mass left (%)"].iloc[-1] == pytest.approx(100 * truth, abs=1)


def test_a_blank_in_the_folder_is_subtracted_and_is_no_sample(tmp_path):
    (tmp_path / "day").mkdir()
    rows = "Time (s),Temperature (K),Mass (mg)\n" + "".join(f"{60 * at},{300 + 10 * at},{{}}\n" for at in range(20))
    (tmp_path / "day/a.csv").write_text(rows.format(*10 - 0.1 * np.arange(20)))
    (tmp_path / "day/b.csv").write_text(rows.format(*0.01 * np.arange(20)))
    assert "79.1% is left" in command("characterise day --blank day/b.csv")
