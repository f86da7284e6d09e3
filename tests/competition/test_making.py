import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from sklearn.ensemble import RandomForestRegressor
from typer.testing import CliRunner

from chemwidgets import molecules
from chemwidgets.cli.competition import app
from chemwidgets.common.errors import InputError, InputWarning
from chemwidgets.common.tables import to_csv
from chemwidgets.molecules.competition import Competition, create, secret_example
from chemwidgets.molecules.examples.datasets import REAL_DATA
from tests.competition.classroom import DEADLINE, answers


def test_every_row_lands_on_one_side_with_its_value_and_the_order_tells_nothing(competition, labelled):
    training, hidden = competition.training_table(), answers(competition.path)
    both = pd.concat([training, hidden.rename(columns={"value": "gap"})]).sort_values("gap")
    assert both[["smiles", "gap"]].to_numpy().tolist() == labelled.to_numpy().tolist()
    assert len(hidden) == round(0.4 * len(labelled))
    assert hidden["is_public"].sum() == round(len(hidden) / 2)
    assert abs(hidden["id"].corr(hidden["value"])) < 0.8
    assert np.count_nonzero(np.diff(hidden["is_public"])) > 3
    assert competition.test_table().columns.tolist() == ["Id", "smiles"]


def test_the_forest_baseline_is_scikit_learns_on_the_public_rows(competition):
    training, public = competition.training_table(), answers(competition.path).query("is_public == 1")
    bits, public_bits = (molecules.featurise(table["smiles"], "bits") for table in (training, public))
    varying = bits.columns[bits.nunique() > 1]
    forest = RandomForestRegressor(random_state=0).fit(bits[varying], training["gap"])
    expected = np.sqrt(np.mean((forest.predict(public_bits[varying]) - public["value"]) ** 2))
    board = competition.standing().leaderboard.set_index("Team")["Public RMSE"]
    assert set(board.index) == {"Linear baseline", "Forest baseline"}
    assert board["Forest baseline"] == pytest.approx(expected, rel=1e-4)


def test_the_split_is_new_each_time_keeps_twins_together_and_drops_other_columns(labelled, made, tmp_path):
    twins = labelled.assign(smiles=[Chem.CanonSmiles(smiles) for smiles in labelled["smiles"]])
    unreadable = pd.DataFrame({"smiles": ["not a molecule"], "gap": [1.0]})
    table = pd.concat([labelled, twins, unreadable]).assign(lumo=lambda table: table["gap"] - 5)
    with pytest.warns(InputWarning, match=f"row {len(table)}:"):
        again = create(tmp_path / "again.sqlite", table, DEADLINE)
    training, hidden = again.training_table(), answers(again.path)
    assert training.columns.tolist() == ["smiles", "gap"]
    assert not set(training["gap"]) & set(hidden["value"])
    assert (hidden.groupby("value")["is_public"].nunique() == 1).all()
    assert set(hidden["value"]) != set(answers(made)["value"])


def test_the_built_in_example_is_refused_even_as_a_file_in_another_unit(tmp_path):
    example = molecules.example(100, seed=77)
    for table in (molecules.example(100, noise=2), to_csv(example.assign(gap=example["gap"] * 96.485))):
        with pytest.raises(InputError, match="simulation behind the built-in example"):
            create(tmp_path / "class.sqlite", table, DEADLINE)
    assert not list(tmp_path.glob("*class*"))


def test_a_download_is_refused_and_so_is_a_part_of_it_saved_again(reference_data, tmp_path):
    file = reference_data / "molecules" / "cep_pce_30k.csv.gz"
    with pytest.raises(InputError, match="30,000 efficiencies"):
        create(tmp_path / "class.sqlite", file, DEADLINE, rows=100)

    part, copy = pd.read_csv(file, nrows=100), REAL_DATA["CEP, 30,000 efficiencies"].path
    copy.parent.mkdir(parents=True)
    part.to_csv(copy, index=False)
    with pytest.raises(InputError, match="30,000 efficiencies"):
        create(tmp_path / "class.sqlite", part.round(2).set_axis(["molecule", "y"], axis=1)[::-1], DEADLINE)


def test_the_secret_example_is_never_the_same():
    first, second = secret_example(30), secret_example(30)
    assert first["smiles"].tolist() != second["smiles"].tolist()
    assert (first["gap"] > 0).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"deadline": "2100-05-17"}, "a date and a time"),
        ({"deadline": "05/06/2100 17:00"}, "a date and a time"),
        ({"deadline": "2001-01-01 10:00Z"}, "has passed"),
        ({"public_share": 1}, "between 0 and 1"),
        ({"public_share": 0.02}, "10 public"),
        ({"rows": 30}, "at least 40 training"),
        ({"rows": -5}, "--rows"),
        ({"per_day": 0}, "submissions a day"),
    ],
)
def test_bad_options_are_refused(labelled, tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        create(tmp_path / "class.sqlite", labelled, **{"deadline": DEADLINE} | options)


def test_no_file_is_overwritten_or_mistaken_for_a_competition(labelled, path, tmp_path):
    with pytest.raises(InputError, match="never overwritten"):
        create(path, labelled, DEADLINE)
    with pytest.raises(InputError, match="no competition file"):
        Competition(tmp_path / "absent.sqlite")
    for content, words in [(b"", "not a competition"), (to_csv(labelled), "cannot be used")]:
        (tmp_path / "other").write_bytes(content)
        with pytest.raises(InputError, match=words):
            Competition(tmp_path / "other")
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="newer chemwidgets"):
        Competition(path)


def test_a_file_of_the_first_format_opens_whole(tmp_path):
    old = Competition(shutil.copy(Path(__file__).with_name("class-v1.sqlite"), tmp_path))
    standing = old.standing(old.sign_in("Curie", "j54r-gsax-hyau"))
    assert (len(old.training_table()), len(old.test_table()), standing.chosen) == (48, 32, 2)
    assert standing.submissions["Public RMSE"].tolist() == [0.01, 0.02]
    assert standing.final_ranking.loc[1, ["Team", "Private RMSE"]].tolist() == ["Curie", 0.03]


def test_bounds_are_trained_on_and_scored_as_bounds(labelled, tmp_path):
    limit = round(labelled["gap"].quantile(0.8), 2)
    table = labelled.assign(gap=labelled["gap"].where(labelled["gap"] < limit, f">{limit}"))
    contest = create(tmp_path / "class.sqlite", table, DEADLINE, test_share=0.6, allow_known_labels=True)
    training, test = contest.training_table(), contest.test_table()
    assert len(training) + len(test) == len(table)
    assert training["gap"].tolist() == table.set_index("smiles")["gap"][training["smiles"]].tolist()
    team, truth = contest.sign_in("A", contest.add_teams("A")["A"]), labelled.set_index("smiles")["gap"][test["smiles"]]
    far_past = np.where(truth < limit, truth + 0.01, 1e9)
    contest.submit(team, test.assign(Prediction=far_past))
    contest.submit(team, test.assign(Prediction=np.where(truth < limit, truth, 0)))
    contest.set_deadline("now")
    scores = contest.results()["Submissions"][["Public RMSE", "Private RMSE"]].to_numpy()
    assert scores[0] == pytest.approx(0.01, rel=1e-3)
    assert scores[1].max() > 0.3


def test_a_teacher_runs_it_all_from_the_command_line(tmp_path, monkeypatch):
    def run(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    monkeypatch.chdir(tmp_path)
    options = ["--deadline", "2100-05-17 17:00-05:00", "--rows", "150", "--no-default-model"]
    assert "close at 2100-05-17 22:00 UTC" in run("create", "class.sqlite", "--simulated", *options)
    assert pd.read_csv("class-train.csv").shape == (90, 2)
    (tmp_path / "teams.txt").write_text("Équipe 2\r\n\r\nCurie\r\n", "utf-8-sig")
    lines = run("add-teams", "class.sqlite", "Kekulé", "--from", "teams.txt").splitlines()
    assert [line.split("  ")[1] for line in lines] == ["Kekulé", "Équipe 2", "Curie"]

    competition = Competition("class.sqlite")
    team = competition.sign_in("Curie", run("passcode", "class.sqlite", "curie").split()[0])
    score = competition.submit(team, pd.read_csv("class-test.csv").assign(Prediction=2))
    assert not competition.standing().rules.offers_default
    assert "Private" not in run("show", "class.sqlite")
    assert "closed" in run("deadline", "class.sqlite", "now")
    run("export", "class.sqlite", "results.csv")
    row = pd.read_csv("results.csv").set_index("Team").loc["Curie"]
    assert (row["Rank"], row["Public RMSE (eV)"]) == (1, score)
    assert row["Private RMSE (eV)"] > 0
