import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser import harness


def test_the_practical_from_its_own_files_to_a_submission(page, reference_data):
    folder = reference_data / "molecules"
    with harness.serving("molecules") as server:
        harness.open_app(page, server.url)
        harness.upload(page, "Open data", folder / "cs181_train_1000.csv.gz")
        expect(page.get_by_label("Model", exact=True)).to_have_value("Default (Hückel-based)")
        page.get_by_label("Model", exact=True).select_option("Ridge")
        expect(harness.stat(page, "Test RMSE")).to_have_text(re.compile(r"^0\.[01]\d+$"), timeout=harness.TIMEOUT_MS)
        expect(harness.stat(page, "Linear baseline")).to_have_text(re.compile(r"^0\.[23]\d\d$"))

        harness.card(page, "Predicted against true").locator(".dot").nth(5).dispatch_event("click")
        expect(page.locator(".cw-pictures figcaption")).to_have_text(re.compile(r"^Row \d+"))

        harness.open_panel(page, "Molecule")
        page.get_by_label("SMILES").fill("CCO")
        expect(page.locator(".cw-finding")).to_contain_text("unlike the training set")

        harness.open_panel(page, "Candidates")
        harness.upload(page, "Open candidates", folder / "cs181_test_500.csv.gz")
        submission = pd.read_csv(harness.download(page, "Download Id,Prediction"))
        assert submission["Id"].tolist() == list(range(1, 501))
        assert submission["Prediction"].between(0.3, 4).all()
        assert harness.layout_faults(page) == []
