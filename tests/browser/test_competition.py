import numpy as np
import pandas as pd
from playwright.sync_api import expect

from chemwidgets.molecules.competition import create
from tests.browser import harness
from tests.competition.classroom import DEADLINE, answers, missing_by

TEAM = "<img src=x onerror=fail()>"


def test_a_team_competes_and_no_secret_reaches_its_browser(page, reference_data, tmp_path):
    table = pd.read_csv(reference_data / "molecules" / "cs181_train_1000.csv.gz", usecols=["smiles", "gap"], nrows=120)
    table["gap"] = (table["gap"] + np.random.default_rng(0).random(len(table)) / 1000).round(10)  # each unmistakable
    path = tmp_path / "class.sqlite"
    competition = create(path, table, DEADLINE, title="Gaps <b>2100</b>", default_model=False)
    passcodes = competition.add_teams([TEAM, "Rivals"])
    missing_by(path, 0.0125, 0.0876543).to_csv(tmp_path / "ours.csv", index=False)
    missing_by(path, 1).iloc[1:].to_csv(tmp_path / "short.csv", index=False)
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))

    with harness.serving("molecules", "--competition", path, cwd=tmp_path) as server:
        harness.open_app(page, server.url)
        expect(page.get_by_role("heading", name="Gaps <b>2100</b>")).to_be_visible()
        board = harness.card(page, "Public leaderboard")
        expect(board).to_contain_text("Forest baseline")
        assert pd.read_csv(harness.download(page, "Download test file")).columns.tolist() == ["Id", "smiles"]

        page.get_by_label("Team", exact=True).fill(TEAM)
        page.get_by_label("Passcode").fill(passcodes[TEAM])
        page.get_by_label("Passcode").press("Enter")
        left = harness.stat(page, "Submissions left today")
        expect(left).to_have_text("4")
        harness.press(page, "Submit the model on screen")
        own = harness.card(page, "Your submissions")
        expect(own).to_contain_text("Ridge on Morgan counts")
        harness.upload(page, "Submit a file", tmp_path / "short.csv")
        expect(page.get_by_text("There is no row for Id 1;")).to_be_visible()
        harness.drop(page.get_by_role("button", name="Submit a file"), "ours.csv", (tmp_path / "ours.csv").read_bytes())
        expect(harness.stat(page, "Public RMSE")).to_have_text("0.0125")
        expect(own.locator("tbody tr")).to_have_count(2)

        competition.submit(competition.sign_in("Rivals", passcodes["Rivals"]), missing_by(path, 0.01, 0.02))
        expect(harness.stat(page, "Rank")).to_have_text("2 of 2")
        expect(board).to_contain_text(TEAM)
        assert harness.layout_faults(page) == []

        harness.open_panel(page, "Python")
        received = b"".join(frame.encode() if isinstance(frame, str) else frame for frame in frames)
        secrets = [passcodes[TEAM], "0.087654", *map(repr, answers(path)["value"])]
        assert repr(competition.training_table()["gap"].tolist()[0]).encode() in received
        assert [secret for secret in secrets if secret.encode() in received] == []
        for route in ("", "files/", "voila/files/"):
            assert b"SQLite format" not in page.request.get(f"{server.url.rstrip('/')}/{route}{path.name}").body()

        harness.open_panel(page, "Competition")
        competition.set_deadline("now")
        expect(harness.card(page, "Final ranking")).to_contain_text("0.087654")
