import csv
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import to_xlsx
from chemwidgets.molecules.competition.scoring import read_predictions
from tests.competition.classroom import DEADLINE, answers, missing_by


def test_the_score_is_the_rmse_of_the_public_rows_matched_by_id_and_rounded(competition, join, path):
    public = answers(path).query("is_public == 1")
    guesses = pd.DataFrame({"Id": np.arange(competition.n_test, 0, -1)}).assign(Prediction=lambda t: t["Id"] / 20)
    exact = np.sqrt(np.mean((public["id"] / 20 - public["value"]) ** 2))
    assert competition.submit(join("A"), guesses) == float(f"{exact:.5g}")


def test_four_a_day_for_each_team_and_the_day_turns_at_midnight_utc(competition, join, path, clock):
    team, clock.now = join("A"), clock.now.replace(hour=23, minute=59, second=59)
    for used in range(4):
        assert competition.standing(team).left_today == 4 - used
        competition.submit(team, missing_by(path, used + 1))
    with pytest.raises(InputError, match="used today's 4"):
        competition.submit(team, missing_by(path, 5))
    competition.submit(join("B"), missing_by(path, 5))
    before = competition.revision()
    clock.now += timedelta(seconds=1)
    assert competition.revision() != before
    with pytest.raises(InputError, match="already submitted"):
        competition.submit(team, missing_by(path, 1))
    assert competition.standing(team).left_today == 4


def test_the_private_ranking_waits_for_the_deadline_and_scores_each_teams_entry(competition, join, path, clock):
    overfit, steady, chooser, _ = map(join, ["Overfit", "Steady", "Chooser", "Absent"])
    for team, public, private in [
        (overfit, 0.01, 0.09),
        (overfit, 0.05, 0.001),
        (steady, 0.02, 0.03),
        (chooser, 0.02, 0.08),
        (chooser, 0.07, 0.02),
    ]:
        competition.submit(team, missing_by(path, public, private))
    competition.choose(chooser, 2)
    standing = competition.standing(chooser)
    assert (standing.final_ranking, standing.chosen) == (None, 2)
    assert standing.leaderboard["Team"].head(3).tolist() == ["Overfit", "Steady", "Chooser"]
    assert standing.leaderboard.index[:3].tolist() == [1, 2, 2]
    for table in [standing.leaderboard, standing.submissions, *competition.results().values()]:
        assert "Private RMSE" not in table

    clock.now = DEADLINE
    final = competition.standing().final_ranking
    assert final["Team"].iloc[[0, 1, 2, -1]].tolist() == ["Chooser", "Steady", "Overfit", "Absent"]
    assert final["Private RMSE"].head(3).tolist() == [0.02, 0.03, 0.09]
    assert final["Beats both baselines"].tolist() == ["yes", "yes", "yes", "", "", "no"]
    for late in (lambda: competition.submit(steady, missing_by(path, 0)), lambda: competition.choose(overfit, 2)):
        with pytest.raises(InputError, match="closed at 2100-05-17 17:00 UTC"):
            late()


def test_a_deadline_moves_but_never_reveals_or_reopens_by_accident(competition):
    with pytest.raises(InputError, match="has passed"):
        competition.set_deadline("2099-05-17 17:00Z")
    competition.set_deadline("now")
    with pytest.raises(InputError, match="--reopen"):
        competition.set_deadline("2100-06-01 09:00 UTC")
    competition.set_deadline("2100-06-01 09:00 UTC", reopen=True)
    assert competition.standing().timing == "Submissions close at 2100-06-01 09:00 UTC."


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda t: t.drop(index=[2, 6]), "no row for Id 3 and 7"),
        (lambda t: t.assign(Id=t["Id"] - 1), "has no Id 0;"),
        (lambda t: t.assign(Id=t["Id"].replace(4, 4.5)), "has no Id 4.5;"),
        (lambda t: t.assign(Id=t["Id"].replace(4, np.nan)), "Id in row 5"),
        (lambda t: t.assign(Id=t["Id"].astype(str).replace("4", "4b")), "has no Id 4b;"),
        (lambda t: t.assign(Id=t["Id"].astype(str).replace("4", "004")), "has no Id 004;"),
        (lambda t: t.assign(Id=t["Id"].astype(str).replace("4", "4.10")), "has no Id 4.10;"),
        (lambda t: pd.concat([t, t.iloc[[4]]]), "more than one row for Id 5"),
        (lambda t: t.assign(Prediction=t["Prediction"].mask(t["Id"] == 9)), "number for Id 9"),
        (lambda t: t.assign(Prediction=t["Prediction"].mask(t["Id"] == 9, 1e200)), "number for Id 9"),
        (lambda t: t.assign(Prediction="high"), "number for Id 1, 2"),
        (lambda t: t.rename(columns={"Prediction": "gap"}), "has 'Id' and 'gap'"),
    ],
)
def test_a_malformed_submission_says_what_is_wrong_and_does_not_count(competition, join, path, spoil, words):
    team = join("A")
    with pytest.raises(InputError, match=words):
        competition.submit(team, spoil(missing_by(path, 1)).to_csv(index=False).encode())
    standing = competition.standing(team)
    assert (standing.left_today, len(standing.submissions)) == (4, 0)


def test_files_as_people_save_them_score_alike(competition, join, path):
    table = missing_by(path, 0.25)
    files = [
        table.to_csv().encode(),
        table[::-1].to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode("utf-8-sig"),
        ("Our best\n\n" + table.to_csv(index=False, sep="\t", header=["ID", "prediction (eV)"])).encode("utf-16"),
        to_xlsx(table),
        table.astype(float).to_csv(index=False, float_format="%.18e").encode(),
    ]
    assert [competition.submit(join(f"Team {n}"), file) for n, file in enumerate(files)] == [0.25] * 5


CELLS = st.sampled_from(["1", "2", "2.0", "1,5", "-1", "", "nan", "inf", "1e999", "9" * 30, "x", "True", '"', "Id"])


@settings(max_examples=60)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=3))
@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
def test_any_file_gives_predictions_or_an_input_error(rows):
    try:
        values = read_predictions("\n".join(map(",".join, [("Id", "Prediction"), *rows])).encode(), 2)
    except InputError:
        return
    assert np.isfinite(values).tolist() == [True, True]


def test_passcodes_are_hashed_belong_to_one_team_and_can_be_replaced(competition, path):
    codes = competition.add_teams(["Ångström's  lot", "B"])
    code = codes["Ångström's  lot"]
    assert not any(form.encode() in path.read_bytes() for form in (code, code.replace("-", "")))
    team = competition.sign_in(" ÅNGSTRÖM'S LOT", code.upper().replace("-", " "))
    for name, wrong in [("B", code), ("B", ""), ("Nobody", code), ("' OR 1 --", code), ("\ud800", "\ud800")]:
        with pytest.raises(InputError, match="do not match"):
            competition.sign_in(name, wrong)
    competition.new_passcode(team.name)
    assert competition.standing(team).team is None
    with pytest.raises(InputError, match="passcode has changed"):
        competition.submit(team, missing_by(path, 1))


def test_teams_whose_names_read_as_one_number_stay_apart(competition, join, path, tmp_path):
    names = ["007", "7", "1.1", "1.10"]
    for miss, name in enumerate(names, 1):
        competition.submit(join(name), missing_by(path, miss / 100))
    competition.export(tmp_path / "results.csv")
    assert [row[1] for row in csv.reader((tmp_path / "results.csv").read_text().splitlines())][1:5] == names


@pytest.mark.parametrize("name", ["a", " ", "x" * 61, "bell\a", "forest  BASELINE"])
def test_one_bad_name_adds_no_team(competition, name):
    with pytest.raises(InputError, match="name"):
        competition.add_teams(["A", name])
    assert len(competition.standing().leaderboard) == 2


def test_names_stay_text_in_spreadsheets_and_html(competition, join, path, tmp_path):
    name = "=1+1<img src=x>"
    competition.submit(join(name), missing_by(path, 0.01), "@SUM(1).csv")
    competition.export(tmp_path / "results.xlsx")
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "results.xlsx") for row in sheet for cell in row]
    assert [cell.data_type for cell in cells if cell.value in (name, "@SUM(1).csv")] == ["s"] * 3
    competition.export(tmp_path / "results.csv")
    assert list(csv.reader((tmp_path / "results.csv").read_text("utf-8-sig").splitlines()))[1][:2] == ["1", f"'{name}"]
    assert "=1+1&lt;img" in competition.standing()._repr_html_()
