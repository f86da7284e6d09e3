"""Two responses, one of them log-transformed: each download says what it shows."""

import io
from itertools import product
from xml.etree import ElementTree

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from chemwidgets.common.files import File
from chemwidgets.common.progress import silent
from chemwidgets.widgets import DoEWorkbench
from tests.widgets import driving
from tests.widgets.driving import use


@pytest.fixture(scope="module")
def runs():
    settings = product((20, 40, 60), (55, 75), (2, 4), ("THF", "toluene"))
    table = pd.DataFrame(settings, columns=["time", "temp", "catalyst", "solvent"])
    noise, toluene = np.random.default_rng(0).normal(size=(2, len(table))), table["solvent"] == "toluene"
    table["product"] = (20 + table["time"] / 2 + table["temp"] / 4 + 6 * toluene + noise[0]).round(2)
    table["impurity"] = np.exp(table["temp"] / 30 - table["catalyst"] / 5 + toluene / 2 + noise[1] / 20).round(3)
    return table


@pytest.fixture
def app(runs):
    headings = ["time (min)", "temp (°C)", "catalyst (mol %)", "solvent", "yield (%)", "impurity (ppm)"]
    app = DoEWorkbench()
    driving.upload(app, "Open data", File("coupling.csv", runs.to_csv(index=False, header=headings).encode()))
    use(app, "Response", "impurity (ppm)")
    use(app, "Transform", "Log")
    return app


def download(app, title, kind):
    app.panel = "Tables"
    return driving.tables(app)[title].file(kind)(silent)


def test_coefficients_name_their_response_scale_coding_and_confidence(app, runs):
    logged = download(app, "Coded coefficients", "csv")
    use(app, "Response", "yield (%)")
    plain = download(app, "Coded coefficients", "csv")
    assert logged.name == "coupling_natural-log-of-impurity-ppm_coded-coefficients.csv"
    assert plain.name == "coupling_yield_coded-coefficients.csv"
    assert "coded coefficient for yield (%)" in pd.read_csv(io.BytesIO(plain.content))

    table = pd.read_csv(io.BytesIO(logged.content), index_col="term")
    formula = "np.log(impurity) ~ I((time - 40) / 20) + I((temp - 65) / 10) + I(catalyst - 3) + toluene"
    expected = smf.ols(formula, runs.assign(toluene=np.where(runs["solvent"] == "THF", -1, 1))).fit()
    np.testing.assert_allclose(table["coded coefficient for ln(impurity)"], expected.params)
    np.testing.assert_allclose(table[["95% lower limit", "95% upper limit"]], expected.conf_int())
    assert table.loc["temp (°C)", "coding"] == "−1 is 55 °C, +1 is 75 °C"
    assert table.loc["solvent", "coding"] == "−1 is THF, +1 is toluene"


def test_the_anova_workbook_has_title_rows_and_room_for_its_terms(app):
    sheet = openpyxl.load_workbook(io.BytesIO(download(app, "Analysis of variance", "xlsx").content)).active
    first = [cell.value for cell in sheet["A"]]
    assert sheet.title == "Analysis of variance"
    assert first[:3] == ["Analysis of variance", "Data: coupling.csv", "Response: natural log of impurity (ppm)"]
    assert sheet.cell(first.index("source") + 1, 2).value == "partial sum of squares of ln(impurity)"
    assert "catalyst (mol %)" in first
    assert sheet.column_dimensions["A"].width > len("catalyst (mol %)")


def test_the_contour_is_one_figure_that_names_its_solvent_and_gives_each_unit_once(app):
    app.panel = "Contour"
    use(app, "solvent", "toluene")
    [figure] = app.figures()
    assert [plot.title for plot in figure] == ["catalyst = 2 mol %", "catalyst = 3 mol %", "catalyst = 4 mol %"]
    assert figure.file_name("svg").endswith("_solvent-toluene.svg")
    texts = [text.strip() for text in ElementTree.fromstring(figure.to_bytes("svg")).itertext()]
    assert "Held at: solvent = toluene." in " ".join(filter(None, texts))
    assert all(text.count(unit) <= 1 for text in texts for unit in ("°C", "mol %", "(min)", "ppm"))
    corner = {"time (min)": 20, "temp (°C)": 55, "catalyst (mol %)": 2, "solvent": "toluene"}
    assert figure[0].layers[0].style["z"][0, 0] == pytest.approx(app.state.model.predict(corner)["prediction"].item())


def test_the_report_has_the_contour_as_it_is_on_screen(app):
    app.panel = "Contour"
    use(app, "solvent", "toluene")
    name, content = driving.report(app)
    text = " ".join(paragraph.text for paragraph in docx.Document(io.BytesIO(content)).paragraphs)
    assert name == "coupling_natural-log-of-impurity-ppm_report.docx"
    assert "Held at: solvent = toluene" in text
    assert "Held at: solvent = THF" not in text


def test_the_replicates_can_be_drawn_from_python_while_no_model_can_be_fitted(runs):
    app = DoEWorkbench(runs)
    app.state.revise(transform="logit", bounds=(0, 1))
    app.panel = "Replicates"
    assert "doe.plots.replicates(runs)" in app.python()
    assert len(driving.run_python(app)["runs"].rows) == len(runs)
