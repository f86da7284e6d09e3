"""Every app in one JupyterLab kernel. `make test-oldest` runs this on the oldest kernel and JupyterLab allowed."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from chemwidgets.tools import TOOLS
from tests.browser import harness
from tests.widgets.live import own_file

pytestmark = pytest.mark.slow

RUN_CELL = """(code) => {
    jupyterapp.shell.currentWidget.model.cells.get(0).sharedModel.setSource(code);
    jupyterapp.commands.execute("notebook:run-all-cells");
}"""


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    harness.write_notebook(folder / "app.ipynb", "1 + 1")
    with harness.jupyterlab(folder, env={"PYTHONPATH": str(Path(__file__).parents[2])}) as server:
        page = harness.run_in_lab(harness.new_page(browser, 1500, 1400), server, "app.ipynb")
        expect(page.locator(".jp-OutputArea-output")).to_have_text("2")
        yield page
        page.context.close()


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_it_draws_writes_a_report_and_opens_a_file(lab, tool):
    lab.evaluate(RUN_CELL, f"from chemwidgets.widgets import {tool.widget}\n{tool.widget}()")
    heading = lab.locator(".cw-heading")
    expect(heading).to_contain_text(tool.title, timeout=harness.TIMEOUT_MS)
    lab.locator(".cw-chart .axis .tick").first.wait_for(state="attached")
    harness.press(lab, "Report")
    assert "<table" in harness.download(lab, "Web page").read_text("utf-8")
    harness.drop(heading, "own.csv", own_file(tool.name).content)
    expect(heading).not_to_contain_text("simulated", timeout=harness.TIMEOUT_MS)
    harness.settle(lab)
    assert harness.layout_faults(lab) == []


def test_a_job_runs_beside_the_kernel(lab):
    lab.evaluate(RUN_CELL, "from tests.widgets.kit.sample_app import SampleApp\nSampleApp()")
    harness.tab_button(lab, "Forms").click()
    harness.enter(lab, "Seconds", "600")
    expect(lab.locator(".cw-progress")).to_contain_text("Sleeping")
    harness.press(lab, "Cancel")
    expect(lab.locator(".cw-notices .cw-banner")).to_contain_text("Cancelled")
    harness.enter(lab, "Seconds", "0.2")
    expect(lab.locator(".cw-finding:not(.cw-stale)")).to_have_text("Slept 0.2 s")
