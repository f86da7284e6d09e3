import zipfile

import pandas as pd
import pytest
from typer.testing import CliRunner

from chemwidgets import InputError, adsorption
from chemwidgets.adsorption import Campaign
from chemwidgets.cli.main import app
from chemwidgets.common.tables import to_csv
from tests.adsorption.io.test_questions import CASES
from tests.adsorption.raspa_samples import TEMPLATE, program, simulate


def invoke(*arguments):
    return CliRunner().invoke(app, ["adsorption", *map(str, arguments)])


def succeed(*arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.exception
    return result.output


def test_a_campaign_by_hand_and_by_raspa(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "simulation.input").write_text(TEMPLATE)
    new = ("new", "c.json", "--gas", "methane", "--gas", "ethane", "--pressure", 1e5, 1e7, 5)
    succeed(*new)
    assert isinstance(invoke(*new).exception, InputError)

    succeed("ask", "c.json", "batch.csv", "--points", 2)
    pd.read_csv("batch.csv").fillna(5.0).to_csv("batch.csv", index=False)
    succeed("ask", "c.json", "batch.zip", "--points", 1, "--template", "simulation.input")
    zipfile.ZipFile("batch.zip").extractall("runs")
    simulate(next((tmp_path / "runs").iterdir()))
    for _ in range(2):
        assert "3 of 65 points" in succeed("tell", "c.json", "batch.csv", "runs")

    succeed("run", "c.json", ".", "--max-points", 4, "--program", program())
    campaign = Campaign.load("c.json")
    assert (campaign.n_points, len(campaign.pending)) == (4, 0)
    succeed("predict", "c.json", "out.csv")
    pd.testing.assert_series_equal(
        pd.read_csv("out.csv")["ethane (mg/g)"], campaign.predict()["ethane"], check_names=False
    )


def test_replay_and_kernels(tmp_path):
    adsorption.example().iloc[::8].to_csv(table := tmp_path / "truth.csv", index=False)
    succeed("replay", table, "--max-points", 8, "--export", tmp_path, "--report", tmp_path / "report.html")
    assert "8 of 313 points" in (tmp_path / "report.html").read_text("utf-8")
    assert len(pd.read_csv(tmp_path / "training.csv")) == 8
    assert "matern" in succeed("kernels", table, "--steps", 0, "--most-terms", 1, "--jobs", 1)


def test_a_question_names_the_option_that_answers_it():
    table = CASES / "two_materials.csv"
    assert "--only MOF=B" in str(invoke("replay", table).exception)
    assert "rows with 'B'" in succeed("replay", table, "--only", "MOF=B", "--max-points", 6)


def test_predictions_for_a_table_carry_its_identifiers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Campaign.from_ground_truth(CASES / "analyser_units.csv").run(6).save("c.json")
    (tmp_path / "feeds.csv").write_text("vial,pressure\n1.10,1\n\n0012,2\n")
    succeed("predict", "c.json", "out.csv", "--conditions", "feeds.csv", "--pressure-unit", "bar")
    written = pd.read_csv("out.csv", dtype=str)
    assert written[["vial", "pressure (bar)"]].to_numpy().tolist() == [["1.10", "1"], ["0012", "2"]]


def test_three_gases_from_pure_isotherms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pure, options = adsorption.EXAMPLE_TERNARY.pure([1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8], [298]), []
    for gas, table in pure.items():
        (tmp_path / f"{gas}.csv").write_bytes(to_csv(table))
        options += ["--pure", f"{gas}={gas}.csv"]
    succeed("new", "c.json", "--gas", "CO2", "--gas", "CH4", "--gas", "N2", "--pressure", 1e4, 1e6, 3, *options)
    succeed("predict", "c.json", "campaign.csv")
    (tmp_path / "feed.csv").write_text("P (bar),y_CO2,y_CH4\n0.1,0.05,0.05\n")
    succeed("iast", "feed.csv", "ideal.csv", *options)
    by_campaign, alone = (pd.read_csv(name)["CO2 (mg/g)"][0] for name in ("campaign.csv", "ideal.csv"))
    assert by_campaign == pytest.approx(alone)
