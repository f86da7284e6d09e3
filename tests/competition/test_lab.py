import io
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from chemwidgets import InputError
from chemwidgets.common.files import File
from chemwidgets.common.tables import to_csv
from chemwidgets.molecules.competition import Competition
from chemwidgets.widgets.molecules.competition_lab import CompetitionLab
from tests.competition.classroom import answers, missing_by
from tests.widgets import driving


@pytest.fixture
def passcode(competition):
    return competition.add_teams(["<b>A</b>"])["<b>A</b>"]


@pytest.fixture
def lab(path, passcode):
    lab = CompetitionLab(path)
    driving.use(lab, "Team", "<b>a</b>")
    driving.use(lab, "Passcode", "wrong", fails=True)
    driving.use(lab, "Passcode", passcode)
    return lab


def test_the_model_on_screen_is_scored_on_the_test_file_whatever_is_open(lab, path):
    hidden, test = answers(path), pd.read_csv(io.BytesIO(driving.download(lab, "Download test file").content))
    assert lab.state.candidates["smiles"].tolist() == test["smiles"].tolist() == hidden["smiles"].tolist()
    lab.state.set(features=("descriptors",), candidates=test.head(3))
    driving.use(lab, "Submit the model on screen")
    misses = (lab.state.model.predict(hidden["smiles"])["prediction"] - hidden["value"])[hidden["is_public"] == 1]
    board = driving.tables(lab)["Public leaderboard"].frame.set_index("Team")
    assert board.loc["<b>A</b>", "Public RMSE"] == pytest.approx((misses**2).mean() ** 0.5, rel=1e-4)
    assert "<dt>Submissions left today</dt><dd>3</dd>" in driving.words(lab)

    driving.upload(lab, "Open data", File("train.csv", driving.download(lab, "Download training file").content))
    lab.state.activity.answer("Replace")
    assert (len(lab.state.candidates), lab.state.recipe.is_default) == (len(test), False)


def test_a_classifier_of_stored_codes_submits_the_expected_code(path, passcode):
    with closing(sqlite3.connect(path)) as database, database:
        for part in ("training", "test"):
            database.execute(f"UPDATE {part} SET value = 1 + (value > 1.8)")
    desk = CompetitionLab(path).desk
    desk.type_name("<b>A</b>")
    desk.type_passcode(passcode)
    desk.submit_model()
    assert desk.standing.submissions["Public RMSE"].item() < 0.65


def test_files_choices_and_the_deadline(lab, path):
    driving.upload(lab, "Submit a file", File("bad.csv", b"Id,Prediction\n1,2\n2,2\n"), fails=True)
    for public, private in [(0.01, 0.03), (0.02, 0.015)]:
        driving.upload(lab, "Submit a file", File("<i>.csv", to_csv(missing_by(path, public, private))))
    assert "&lt;i&gt;.csv scored a public RMSE of 0.02 eV." in driving.words(lab)
    driving.use(lab, "Final entry", "Submission 2")
    assert set(driving.tables(lab)) == {"Public leaderboard", "Your submissions"}

    Competition(path).set_deadline("now")
    lab.desk.refresh()
    assert driving.tables(lab)["Final ranking"].frame["Private RMSE"].iloc[0] == 0.015
    with pytest.raises(LookupError):
        driving.find_field(lab, "Submit a file")
    driving.use(lab, "Sign out")
    assert "Your submissions" not in driving.tables(lab)


def test_saved_work_and_python_hold_no_secret(lab, path, passcode, tmp_path):
    lab.save_work(tmp_path / "work.json")
    for text in (lab.python(), (tmp_path / "work.json").read_text("utf-8")):
        assert repr(float(lab.state.table["gap"].iloc[0])) in text
        assert not [secret for secret in [passcode, path.name, *map(repr, answers(path)["value"])] if secret in text]
    lab.panel = "Model"
    assert "default" not in driving.find_field(lab, "Model")[1].options


def test_a_model_of_another_table_costs_no_submission_and_there_is_a_way_back(lab):
    other = lab.state.table.rename(columns={"gap": "logS"}).assign(logS=lambda rows: -3 * rows["logS"])
    lab.open_files([File("other.csv", to_csv(other))])
    lab.state.activity.answer("Replace")
    assert driving.find_field(lab, "Submit the model on screen")[1].disabled
    with pytest.raises(InputError, match="Nothing was submitted"):
        lab.desk.submit_model()
    driving.use(lab, "Back to the competition's table")
    driving.use(lab, "Submit the model on screen")
    assert "<dt>Submissions left today</dt><dd>3</dd>" in driving.words(lab)
