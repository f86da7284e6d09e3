"""A chemist's session with real workbooks, under Voila and under JupyterLab."""

import json
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from chemwidgets import doe, read_table
from tests.browser import harness


@pytest.fixture(params=["voila", "jupyterlab"])
def workbench(request, page, tmp_path):
    """The page with a new workbench on it, and a way to reload it with a new kernel."""
    if request.param == "voila":
        harness.open_app(page, f"{request.getfixturevalue('site')}/doe")
        yield page, page.reload
        return
    harness.write_notebook(tmp_path / "app.ipynb", "from chemwidgets.widgets import DoEWorkbench\nDoEWorkbench()")
    page.set_viewport_size({"width": 1600, "height": 1300})
    page.on("dialog", lambda dialog: dialog.accept())

    def reload():
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        harness.run_in_lab(page, server, "app.ipynb")

    with harness.jupyterlab(tmp_path) as server:
        harness.run_in_lab(page, server, "app.ipynb")
        yield page, reload
        page.close()


def test_upload_toggle_download_save_reload_restore_append(workbench, reference_data):
    page, reload = workbench
    folder = reference_data / "doe" / "doenut"
    expected = json.loads((reference_data / "doe" / "expected.json").read_text())
    q2 = {name: f"{case['computed with statsmodels']['q2']:.3f}" for name, case in expected.items() if "solar" in name}

    harness.upload(page, "Open data", folder / "solar_cells_1.xlsx")
    expect(harness.stat(page, "Q²")).to_have_text(q2["solar1_linear"])
    harness.press(page, "squared")
    expect(harness.stat(page, "Q²")).to_have_text(q2["solar1_squares"])
    harness.press(page, "additive")
    expect(harness.stat(page, "Q²")).to_have_text(q2["solar1_reduced"])

    harness.open_panel(page, "Tables")
    coefficients = read_table(harness.download(page, "Download Coded coefficients as CSV"))
    reduced = expected["solar1_reduced"]["computed with statsmodels"]
    assert coefficients.filter(like="coded coefficient for").squeeze().tolist() == pytest.approx(
        list(reduced["coef"].values())
    )
    saved = harness.download(page, "Save work")
    page.locator(".cw-keeper[data-kept]").wait_for(state="attached")

    reload()
    harness.press(page, "Restore")
    harness.card(page, "Coded coefficients").wait_for()  # on the tab that was open
    harness.open_panel(page, "Model")
    expect(harness.stat(page, "Q²")).to_have_text(q2["solar1_reduced"])

    harness.open_panel(page, "Data")
    harness.upload(page, "Add a second file", folder / "solar_cells_2.xlsx")
    expect(page.get_by_label("donor % (wt %) is")).to_have_value("donor % (wt %)")
    harness.press(page, "Append as more runs")
    harness.open_panel(page, "Model")
    expect(harness.stat(page, "Runs")).to_have_text("28")
    expect(harness.stat(page, "Q²")).to_have_text(q2["solar_combined_28"])

    harness.upload(page, "Open work", saved)
    harness.press(page, "Replace")
    harness.card(page, "Coded coefficients").wait_for()
    harness.open_panel(page, "Model")
    expect(harness.stat(page, "Q²")).to_have_text(q2["solar1_reduced"])


def test_clicks_on_bars_points_and_steps(page, site):
    harness.open_app(page, f"{site}/doe")
    full = doe.fit(doe.example(), "yield", terms="saturated")
    bars = harness.card(page, "Coefficients").locator(".curve").filter(has=page.locator(".line[style*='fill: var']"))
    bars.nth(5).locator(".line").click(position={"x": 25, "y": 3})
    without = full.with_terms([term for term in full.terms if term != "time*temp"])
    expect(harness.stat(page, "Q²")).to_have_text(f"{without.q2:.3f}")
    harness.settle(page)
    ticks = harness.card(page, "Coefficients").locator(".tick text").all_text_contents()
    assert "−20" in ticks  # a new tick has our label, not bqplot's own with a hyphen
    harness.press(page, "Undo")
    expect(harness.stat(page, "Q²")).to_have_text(f"{full.q2:.3f}")

    harness.settle(page)
    dots = harness.card(page, "Observed against predicted").locator(".dot")
    dots.first.click()
    expect(harness.stat(page, "Runs")).to_have_text("17")
    harness.settle(page)
    dots.last.click()
    expect(harness.stat(page, "Runs")).to_have_text("18")

    harness.open_panel(page, "Autotune")
    expect(page.get_by_role("button", name="Use the best model")).to_be_visible()
    harness.card(page, "Autotune path").locator(".dot").nth(-6).click()
    harness.open_panel(page, "Model")
    expect(harness.stat(page, "Q²")).to_have_text(f"{doe.autotune(full).path['q2'].iloc[-6]:.3f}")


def test_a_dropped_file_opens_and_another_tab_is_not_offered_it(page, site):
    harness.open_app(page, f"{site}/doe")
    page.evaluate(
        """() => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["dose;yield\\n1;2,1\\n1;2,3\\n2;3,9\\n2;4,2\\n3;6,2"], "runs.csv"));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }"""
    )
    expect(harness.stat(page, "Runs")).to_have_text("5")
    page.locator(".cw-keeper[data-kept]").wait_for(state="attached")
    other = harness.open_app(page.context.new_page(), f"{site}/doe")
    expect(harness.stat(other, "Runs")).to_have_text("18")
    expect(other.get_by_role("button", name="Restore")).to_have_count(0)


def test_from_an_empty_bench_to_a_confirmed_optimum(page, site, tmp_path):
    enter = partial(harness.enter, page)

    def bench(ph, temp):
        return 90 - 4 * (ph - 7.5) ** 2 - 0.02 * (temp - 62) ** 2

    harness.open_app(page, f"{site}/doe")
    harness.open_panel(page, "Plan")
    for label, text in {
        "factor, row 1": "pH",
        "low, row 1": "5",
        "high, row 1": "9",
        "unit, row 1": "",
        "step, row 1": "0.1",
        "factor, row 3": "",
    }.items():
        enter(label, text)
    enter("Budget of runs", "12")
    expect(page.locator(".cw-finding:not(.cw-stale)")).to_contain_text("Face-centred composite: 11 runs")

    sheet = pd.read_excel(harness.download(page, "Run sheet (xlsx)"))
    sheet["yield (%)"] = bench(sheet["pH"], sheet["temp (°C)"]) + np.random.default_rng(0).normal(0, 0.1, 11)
    sheet.to_excel(tmp_path / "filled.xlsx", index=False)
    harness.upload(page, "Open data", tmp_path / "filled.xlsx")
    harness.press(page, "Replace")

    harness.open_panel(page, "Autotune")
    harness.press(page, "Use the best model")
    harness.open_panel(page, "Optimise")
    expect(page.locator(".cw-finding")).to_contain_text(re.compile(r"pH 7\.(49|5).* temp \(°C\) 6[12]\."))
    harness.open_panel(page, "Confirm")
    expect(page.get_by_label("pH", exact=True)).to_have_value("7.5")
    enter("Measured yield (%)", "90")
    expect(page.locator(".cw-finding")).to_contain_text("Confirmed: yield (%) 90 is within")
    enter("Measured yield (%)", "85")
    expect(page.locator(".cw-finding")).to_contain_text("Not confirmed")


def test_a_question_is_answered_and_the_card_corrects_it(page, site, tmp_path):
    runs = doe.example().assign(day=[1, 2, 3] * 6).rename(columns={"catalyst": "feed purity"})
    runs.to_csv(tmp_path / "runs.csv", index=False)
    harness.open_app(page, f"{site}/doe")
    harness.upload(page, "Open data", tmp_path / "runs.csv")
    expect(page.get_by_text("What is the column 'day'?")).to_be_visible()
    harness.press(page, "A block")
    expect(harness.stat(page, "Q²")).to_have_text(f"{doe.fit(runs, 'yield', blocks='day').q2:.3f}")

    harness.open_panel(page, "Data")
    expect(page.get_by_label("Role of feed purity")).to_have_value("factor")
    page.get_by_label("Role of day").select_option(label="not used")
    harness.open_panel(page, "Model")
    expect(harness.stat(page, "Q²")).to_have_text(f"{doe.fit(doe.example(), 'yield').q2:.3f}")


def test_a_corrected_table_keeps_the_model_and_a_dropped_second_file_joins_it(page, site, tmp_path):
    runs = pd.DataFrame(doe.example().to_dict())
    runs.to_csv(tmp_path / "runs.csv", index=False)
    harness.open_app(page, f"{site}/doe")
    harness.upload(page, "Open data", tmp_path / "runs.csv")
    expect(harness.stat(page, "Q²")).to_have_text(f"{doe.fit(runs, 'yield').q2:.3f}")
    harness.press(page, "saturated")
    runs.loc[3, "yield"] += 4
    runs.to_csv(tmp_path / "corrected.csv", index=False)
    harness.upload(page, "Open data", tmp_path / "corrected.csv")
    harness.press(page, "Replace")
    expect(harness.stat(page, "Q²")).to_have_text(f"{doe.fit(runs, 'yield', terms='saturated').q2:.3f}")

    haze = pd.DataFrame({"haze": np.arange(18) ** 0.5}).to_csv(index=False).encode()
    (tmp_path / "haze.csv").write_bytes(haze)
    harness.upload(page, "Open data", tmp_path / "haze.csv")
    expect(page.get_by_role("button", name="Results for these runs")).to_be_visible()
    harness.press(page, "Cancel")
    harness.open_panel(page, "Data")
    harness.drop(page.get_by_role("button", name="Add a second file"), "haze.csv", haze)
    harness.press(page, "Join as more columns")
    expect(page.locator(".cw-finding")).to_contain_text("Responses: yield, impurity and haze")


def test_a_plan_past_the_limit_is_refused_until_it_is_corrected(page, site):
    harness.open_app(page, f"{site}/doe")
    harness.open_panel(page, "Plan")
    page.get_by_label("Design", exact=True).select_option(label="full factorial")
    for label, text in {"Budget of runs": "", "Blocks": "3", "Replicates": "1000"}.items():
        harness.enter(page, label, text)
    expect(page.get_by_text("8,000 runs; the limit is 1,000")).to_be_visible()
    harness.enter(page, "Replicates", "3")
    expect(page.locator(".cw-finding:not(.cw-stale)")).to_contain_text("Full factorial: 30 runs")
