import re
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

from chemwidgets import molecules
from tests.browser import harness


def test_the_practical_from_its_own_files_to_a_submission(page, reference_data):
    folder = reference_data / "molecules"
    with harness.serving("molecules") as server:
        harness.open_app(page, server.url)
        harness.upload(page, "Open data", folder / "cs181_train_1000.csv.gz")
        expect(page.get_by_label("Model", exact=True)).to_have_value("Default (Hückel-based)")
        page.get_by_label("Model", exact=True).select_option("Ridge")
        expect(harness.stat(page, "Test RMSE")).to_have_text(re.compile(r"^0\.[01]\d+$"), timeout=harness.TIMEOUT_MS)
        expect(harness.stat(page, "Linear baseline")).to_have_text(re.compile(r"^0\.[23]\d*$"))

        harness.card(page, "Predicted against true").locator(".dot").nth(5).dispatch_event("click")
        expect(page.locator(".cw-pictures figcaption")).to_have_text(re.compile(r"^Row \d+"))

        with page.expect_download() as drawing:
            page.locator(".cw-pictures figcaption").get_by_text("PDF").click()
        assert drawing.value.suggested_filename.startswith("cs181-train-1000_gap_row-")
        assert Path(drawing.value.path()).read_bytes().startswith(b"%PDF")
        harness.press(page, "Report")
        assert "Forest baseline" in harness.download(page, "Web page").read_text("utf-8")

        harness.open_panel(page, "Molecule")
        page.get_by_label("SMILES").fill("CCO")
        expect(page.locator(".cw-finding")).to_contain_text("unlike the training set")

        harness.open_panel(page, "Candidates")
        harness.upload(page, "Open candidates", folder / "cs181_test_500.csv.gz")
        submission = pd.read_csv(harness.download(page, "Download Id,Prediction"))
        assert submission["Id"].tolist() == list(range(1, 501))
        assert submission["Prediction"].between(0.3, 4).all()
        assert harness.layout_faults(page) == []


def test_a_question_the_card_and_candidates_by_name(page, tmp_path):
    own = molecules.example(40).set_axis(["Dye", "Eg"], axis=1).assign(Solvent=["CCO", "CC#N"] * 20)
    own.insert(0, "Lot no", [f"{row:04}" for row in range(40)])
    own.loc[2, "Dye"] = "c1cc"
    own.to_csv(tmp_path / "dyes.csv", index=False, sep=";", decimal=",")
    with harness.serving("molecules") as server:
        harness.open_app(page, server.url)
        harness.open_panel(page, "Data")
        harness.upload(page, "Open data", tmp_path / "dyes.csv")
        expect(page.locator(".cw-controls.cw-question")).to_contain_text("Which column is the molecule?")
        harness.press(page, "Dye")
        expect(page.locator(".cw-finding")).to_contain_text("Lot no 0002: not valid", timeout=harness.TIMEOUT_MS)
        harness.enter(page, "Unit of Eg", "eV")
        expect(page.locator(".cw-finding")).to_contain_text("Eg (eV)")
        page.get_by_label("Role of Lot no").select_option("not used")
        expect(page.locator(".cw-finding")).to_contain_text("row 4: not valid")
        assert harness.layout_faults(page) == []

        harness.open_panel(page, "Candidates")
        harness.upload(page, "Open candidates", Path(__file__).parents[1] / "cases" / "molecules" / "candidates.csv")
        expect(harness.card(page, "Ranked candidates")).to_contain_text("0017", timeout=harness.TIMEOUT_MS)
        saved = pd.read_csv(harness.download(page, "Download predictions"), dtype=str)
        assert saved["Compound ID"].tolist() == ["0003", "0010", "0017", "0024"]
        assert harness.layout_faults(page) == []


def test_own_data_survives_wrong_files_and_a_correction(page, tmp_path):
    dyes = molecules.example(40).assign(name=[f"dye {row}" for row in range(40)])
    own = pd.concat([dyes.assign(Solvent=name, gap=dyes["gap"] + at / 2) for at, name in enumerate(["water", "oil"])])
    own = own.reset_index(drop=True).astype({"gap": object})
    own.loc[3, "smiles"], own.loc[5, "gap"] = own.loc[3, "smiles"] + ".Cl", ">1.2"
    own.to_csv(tmp_path / "dyes.csv", index=False)
    own.iloc[2:].to_csv(tmp_path / "corrected.csv", index=False)
    molecules.example(30, seed=3)[["smiles"]].to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "ours.csv").write_text("Id,Prediction\n1,2.5\n2,1.5\n")
    finding, banner = page.locator(".cw-finding"), page.locator(".cw-controls.cw-banner")
    with harness.serving("molecules") as server:
        harness.open_app(page, server.url)
        harness.upload(page, "Open data", tmp_path / "dyes.csv")
        harness.press(page, "Use Solvent")
        expect(finding).to_contain_text("Stripped: Cl from 1", timeout=harness.TIMEOUT_MS)
        expect(finding).to_contain_text("1 value is a bound")

        for name, words in (("ours.csv", "file of predictions"), ("new.csv", "use Open candidates")):
            harness.upload(page, "Open data", tmp_path / name)
            expect(banner).to_contain_text(words)
        harness.open_panel(page, "Measure next")
        harness.drop(page.get_by_role("button", name="Open candidates"), "new.csv", (tmp_path / "new.csv").read_bytes())
        harness.enter(page, "How many", "4")
        expect(finding).to_contain_text("Measure these 4 of 30", timeout=harness.TIMEOUT_MS)
        assert harness.download(page, "Download as SDF").read_text().count("$$$$") == 4
        assert harness.layout_faults(page) == []

        harness.upload(page, "Open data", tmp_path / "corrected.csv")
        harness.press(page, "Replace")
        harness.open_panel(page, "Data")
        expect(finding).to_contain_text("78 measurements of", timeout=harness.TIMEOUT_MS)
        expect(page.get_by_label("Role of Solvent")).to_have_value("condition")
        harness.open_panel(page, "Measure next")
        expect(finding).to_contain_text("Measure these 4 of 30", timeout=harness.TIMEOUT_MS)
