"""The contract that the main result of every tool keeps."""

from html import escape

import docx
import pandas as pd
import pytest

import chemwidgets
from chemwidgets import InputError, adsorption, doe, molecules, nudging, tga
from chemwidgets.common.plotting import Figure, Plot
from chemwidgets.common.results import Result
from chemwidgets.tools import TOOLS


def replayed(table):
    return adsorption.Campaign.from_ground_truth(table).run()


# For each tool: from its example to its main result, and from its example to something to predict.
CALLS = {
    "doe": (lambda table: doe.fit(table, "yield", terms="saturated"), lambda table: table[:3]),
    "adsorption": (replayed, lambda table: table[::50]),
    "tga": (tga.fit, lambda runs: runs[0]),
    "nudging": (nudging.estimate, lambda table: table[:3]),
    "molecules": (lambda table: molecules.train(table[:150]), lambda table: ["c1ccsc1", "c1ccccc1C#N"]),
}


@pytest.fixture(scope="module", params=TOOLS, ids=lambda tool: tool.name)
def example(request):
    data = getattr(chemwidgets, request.param.name).example()
    analyse, choose_new = CALLS[request.param.name]
    return analyse(data), choose_new(data)


def test_it_says_its_finding_and_how_it_read_the_table(example):
    result, _ = example
    assert isinstance(result, Result)
    assert result.verdict.endswith(".")
    assert all(isinstance(note, str) for note in result.notes)
    assert {"role", "unit", "source", "why"} <= set(result.reading.columns)
    assert len(result.reading)


def test_it_predicts_with_limits_at_any_confidence(example):
    result, new = example
    narrow, wide = result.prediction(new, confidence=0.5), result.prediction(new, confidence=0.99)
    pd.testing.assert_series_equal(narrow["prediction"], wide["prediction"])
    assert ((wide["low"] <= narrow["low"]) & (narrow["low"] <= narrow["high"]) & (narrow["high"] <= wide["high"])).all()
    assert (wide["high"] - wide["low"]).sum() > 2 * (narrow["high"] - narrow["low"]).sum()
    with pytest.raises(InputError, match="between 0 and 1"):
        result.prediction(new, confidence=95)


def test_it_draws_itself(example, tmp_path):
    result, _ = example
    assert isinstance(result.plot(), Plot)
    result.plot().save(tmp_path / "figure.svg")
    assert escape(result.caption.data, quote=False) in (tmp_path / "figure.svg").read_text("utf-8")
    assert len(dir(result.plot)) > 1


def test_it_reports_itself_with_code_that_runs(example, tmp_path, monkeypatch):
    result, _ = example
    monkeypatch.chdir(tmp_path)
    result.report("report.html")
    result.report("report.docx")
    assert escape(result.verdict) in (tmp_path / "report.html").read_text("utf-8")
    assert len(docx.Document("report.docx").tables) > 1
    document, variables = result.document(), {}
    assert len(document.method.split()) > 40
    assert all(isinstance(figure, Figure) and figure.caption.data for figure in document.figures)
    exec(document.python, variables)
    assert result.verdict in [value.verdict for value in variables.values() if isinstance(value, type(result))]
