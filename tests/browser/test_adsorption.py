"""A replay of a real table, steered by hand, and a table that needs a question."""

import pandas as pd
from playwright.sync_api import expect

from chemwidgets.adsorption import EXAMPLE_MIXTURE, Campaign, example
from tests.adsorption.io.test_questions import CASES
from tests.browser import harness


def test_upload_step_click_play_pause_undo_and_export(page, reference_data):
    table = reference_data / "adsorption" / "P-X" / "CO2-CH4" / "complete.csv"
    script = Campaign.from_ground_truth(table).run(7)
    points = harness.stat(page, "Points")
    with harness.serving("adsorption") as server:
        harness.open_app(page, server.url)
        harness.upload(page, "Open data", table)
        expect(points).to_have_text("6")
        harness.settle(page)
        image = harness.card(page, "True error").locator("image").first
        before = image.evaluate("(image) => image.href.baseVal")
        harness.press(page, "Step")
        expect(harness.stat(page, "True error (MRE)")).to_have_text(f"{script.scores.loc['CO2', 'mre']:.2f}%")

        harness.settle(page)
        assert image.evaluate("(image) => image.href.baseVal") != before
        picture = image.bounding_box()
        page.mouse.click(picture["x"] + 0.5 * picture["width"], picture["y"] + 0.75 * picture["height"])
        expect(points).to_have_text("8")

        harness.press(page, "Play")
        expect(page.locator(".cw-finding")).to_contain_text("Done.")
        harness.settle(page)
        done_at = points.inner_text()
        harness.press(page, "Play")
        expect(points).not_to_have_text(done_at)
        harness.press(page, "Pause")
        harness.settle(page)
        for earlier in (done_at, "8"):
            harness.press(page, "Undo")
            expect(points).to_have_text(earlier)

        assert harness.download(page, "Download Maps as PNG").read_bytes().startswith(b"\x89PNG")
        harness.press(page, "Report")
        assert "Data: complete.csv" in harness.download(page, "Web page").read_text("utf-8")

        harness.open_panel(page, "Convergence")
        clicked = pd.read_csv(harness.download(page, "training.csv")).iloc[7]
    assert abs(clicked["Pressure(Pa)"] - 15e6) < 1.3e6
    assert abs(clicked["CO2_mole_frac"] - 0.26) < 0.05


def test_a_question_and_the_reading_card(page):
    finding = page.locator(".cw-finding")
    with harness.serving("adsorption") as server:
        harness.open_app(page, server.url)
        harness.open_panel(page, "Setup")
        harness.upload(page, "Open data", CASES / "temperature_no_unit.csv")
        harness.press(page, "°C")
        expect(finding).to_contain_text("298.1 to 323.1 K")
        harness.enter(page, "Unit of Temperature", "K")
        expect(finding).to_contain_text("25 to 50 K")
        assert not harness.layout_faults(page)


def test_a_batch_with_an_upload_that_is_overtaken_dropped_and_corrected(page, tmp_path):
    note = page.locator(".cw-body")
    with harness.serving("adsorption") as server:
        harness.open_app(page, server.url)
        harness.open_panel(page, "Setup")
        harness.press(page, "Start the campaign")
        expect(page.locator(".cw-finding")).to_contain_text("A real campaign")
        harness.open_panel(page, "Batches")
        harness.enter(page, "Points in a batch", "40")
        harness.press(page, "Ask for a batch")
        expect(note).to_contain_text("40 pending.")
        sheet = pd.read_csv(harness.download(page, "Download as a table"))
        sheet.iloc[:, 4:6] = EXAMPLE_MIXTURE.exact(sheet.iloc[:, 1:4].to_numpy() * [1e5, 1, 1])
        sheet.head(38).to_csv(tmp_path / "most.csv", index=False)

        harness.upload(page, "Upload results", tmp_path / "most.csv")
        harness.press(page, "Ask for a batch")
        expect(note).to_contain_text("38 of 325 points")
        expect(note).to_contain_text("42 pending.")

        button = page.get_by_role("button", name="Upload results", exact=True)
        harness.drop(button, "one more.csv", sheet.head(39).to_csv(index=False).encode())
        expect(note).to_contain_text("39 of 325 points")
        sheet.iloc[0, 4] *= 1.1
        sheet.to_csv(tmp_path / "all.csv", index=False)
        harness.upload(page, "Open data", tmp_path / "all.csv")
        harness.press(page, "Add the results")
        harness.press(page, "Corrections: replace the earlier")
        expect(note).to_contain_text("40 of 325 points")
        assert not harness.layout_faults(page)


def test_a_corrected_table_keeps_the_target_and_undo_skips_no_state(page, tmp_path):
    table, points = example().iloc[::7], harness.stat(page, "Points")
    table.to_csv(tmp_path / "truth.csv", index=False)
    table.iloc[1:].to_csv(tmp_path / "fixed.csv", index=False)
    with harness.serving("adsorption") as server:
        harness.open_app(page, server.url)
        harness.upload(page, "Open data", tmp_path / "truth.csv")
        expect(points).to_have_text("6")
        harness.press(page, "Step")
        expect(points).to_have_text("7")
        harness.press(page, "Restart")
        expect(points).to_have_text("6")
        harness.settle(page)
        harness.press(page, "Undo")
        expect(points).to_have_text("7")

        harness.open_panel(page, "Setup")
        harness.enter(page, "Target error (%)", "2")
        harness.upload(page, "Open data", tmp_path / "fixed.csv")
        harness.press(page, "Replace")
        expect(page.locator(".cw-finding")).to_contain_text("356 candidates")
        expect(page.get_by_label("Target error (%)", exact=True)).to_have_value("2")
