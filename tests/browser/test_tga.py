import json
from pathlib import Path

import docx
import pytest
from playwright.sync_api import expect

from chemwidgets import tga
from tests.browser import harness


def test_drag_a_peak_then_fit_real_files(page, reference_data):
    with harness.serving("tga") as server:
        harness.open_app(page, server.url)
        finding = page.locator(".cw-finding")
        handle = harness.card(page, "Mass loss rate").locator(".dot").nth(1).bounding_box()
        x, y = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 30, y + 40, steps=5)
        page.mouse.up()
        expect(finding).to_contain_text("Component 2 has")
        harness.settle(page)
        assert 355 < float(page.get_by_label("Peak temperature (°C)", exact=True).input_value()) < 450

        harness.upload(page, "Open data", *sorted((reference_data / "tga/macfp/PMMA/FSRI").iterdir()))
        harness.press(page, "Replace")
        expect(finding).to_contain_text("4 runs, with the main ramp measured at 3.05, 10.3, 21.2 and 32.5 K/min")
        harness.open_panel(page, "Fit")
        expect(finding).to_contain_text("components match 4 runs to 0.4")
        harness.open_panel(page, "Mechanism")
        expect(finding).to_contain_text("parallel steps: nth order")
        harness.open_panel(page, "Fit")
        assert harness.layout_faults(page) == []
        assert harness.download(page, "Download Residuals as PNG").read_bytes().startswith(b"\x89PNG")
        table = harness.download(page, "Download Components, with 95% intervals as CSV")
        assert "E, 95% CI (kJ/mol)" in table.read_text("utf-8-sig")
        harness.press(page, "Report")
        assert "'FSRI_TGA_N2_3K_1.csv'" in docx.Document(harness.download(page, "Word document")).paragraphs[-1].text
        harness.open_panel(page, "Export")
        components = json.loads(harness.download(page, "Download JSON").read_text())["components"]
        assert max(components, key=lambda each: each["fraction"])["E"] == pytest.approx(223, rel=0.1)


def test_answer_a_question_then_correct_the_reading(page, tmp_path):
    table = tga.tabulate(tga.example([10])).iloc[:, 1:].set_axis(["Time (min)", "Temperature (K)", "TG (mg)"], axis=1)
    table.assign(**{"TG (mg)": 8 * table["TG (mg)"] - 8, "Gas": 20}).to_csv(tmp_path / "tared.csv", index=False)
    with harness.serving("tga") as server:
        harness.open_app(page, server.url)
        finding = page.locator(".cw-finding")
        harness.upload(page, "Open data", Path(__file__).parents[1] / "cases/tga/four_runs_sorted_by_time.csv")
        expect(finding).to_contain_text("4 runs, with the main ramp measured at 2, 5, 10 and 20 K/min")
        expect(page.locator(".cw-reading")).to_contain_text("it parts the rows into smooth curves")

        harness.upload(page, "Add more runs", tmp_path / "tared.csv")
        expect(page.locator(".cw-notices")).to_contain_text("What did the sample weigh?")
        harness.enter(page, "Answer (mg)", "8")
        expect(finding).to_contain_text("20 and 0.167 K/min")
        page.get_by_label("File", exact=True).select_option(label="tared.csv")
        harness.enter(page, "Unit of Time (min)", "s")
        expect(finding).to_contain_text("5 runs, with the main ramp measured at 2, 5, 10, 10 and 20 K/min")
        harness.settle(page)
        assert harness.layout_faults(page) == []


def test_evaluate_one_file_then_open_its_corrected_version(page, reference_data, tmp_path):
    original = reference_data / "tga/instruments/perkinelmer_tga4000.txt"
    (tmp_path / "corrected.txt").write_bytes(original.read_bytes())
    with harness.serving("tga") as server:
        harness.open_app(page, server.url)
        finding = page.locator(".cw-finding")
        harness.upload(page, "Open data", original)
        expect(finding).to_contain_text("The largest of 2 steps loses 31.7%")
        harness.settle(page)
        handle = harness.card(page, "Steps").first.locator(".dot").last.bounding_box()
        x, y = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x - 100, y, steps=5)
        page.mouse.up()
        expect(finding).not_to_contain_text("31.7%")
        assert harness.layout_faults(page) == []

        harness.open_panel(page, "Export")
        harness.enter(page, "Density (kg/m³)", "480")
        harness.open_panel(page, "Predict")
        harness.enter(page, "Start (°C)", "40")
        harness.upload(page, "Open data", tmp_path / "corrected.txt")
        harness.press(page, "Replace")
        expect(finding).to_contain_text("The largest of 2 steps")
        expect(finding).not_to_contain_text("31.7%")
        for panel, label, value in (("Predict", "Start (°C)", "40"), ("Export", "Density (kg/m³)", "480")):
            harness.open_panel(page, panel)
            expect(page.get_by_label(label, exact=True)).to_have_value(value)
