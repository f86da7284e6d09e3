"""The workbench in Chromium, beside the same three plots through `interact` and matplotlib."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.browser_timing import click_ms, quiet, slide_ms, wait_for_warm_kernel
from benchmarks.doe_analyses import split_plot
from benchmarks.measuring import Result
from tests.browser import harness

_INTERACT = """
import matplotlib.pyplot as plt
from ipywidgets import interact
from chemwidgets import doe

table = doe.example()
terms = doe.fit(table, "yield", terms="saturated").terms

@interact(square=True)
def show(square):
    model = doe.fit(table, "yield", factors=["time", "temp", "catalyst"], terms=terms if square else terms[:-1])
    bars = model.coefficients.iloc[1:]
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(10.5, 3.6), layout="constrained")
    left.barh(bars.index, bars["estimate"], xerr=bars["high"] - bars["estimate"])
    left.set(title="Coefficients", xlabel="Coded effect")
    middle.plot(model.fitted, model.study.observed, "o")
    middle.set(title="Observed against predicted", xlabel="Predicted", ylabel="Observed")
    right.barh(["R2", "Q2", "Validity", "Reproducibility"], [model.r2, model.q2, model.validity, model.reproducibility])
    right.set(title="Summary of fit", xlabel="Score")
    plt.show()
"""


def interact_ms(browser):
    with tempfile.TemporaryDirectory() as folder:
        harness.write_notebook(Path(folder, "baseline.ipynb"), _INTERACT)
        with quiet(harness.jupyterlab(folder)) as server:
            page = harness.run_in_lab(harness.new_page(browser), server, "baseline.ipynb")
            page.locator(".widget-interact img").wait_for()
            return click_ms(page.locator(".widget-interact input"), scope=".widget-interact .widget-output")


def other_models(browser, server):
    runs = split_plot(np.random.default_rng(0), 8, 1)
    tables = {
        "split-plot": runs,
        "logistic": runs.drop(columns="oven").assign(y=np.where(runs["y"] > 0, "pass", "fail")),
    }
    with tempfile.TemporaryDirectory() as folder:
        for kind, table in tables.items():
            table.to_csv(path := Path(folder, "runs.csv"), index=False)
            page = harness.open_app(harness.new_page(browser), server.url)
            wait_for_warm_kernel()
            harness.upload(page, "Open data", path)
            if kind == "split-plot":
                harness.press(page, "The whole plots")
            toggle = click_ms(page.get_by_role("button", name="c × d", exact=True))
            yield Result(f"Toggle a term of a {kind} model: refit and repaint", toggle, at_most=70)


def run():
    with harness.open_browser() as browser:
        baseline = interact_ms(browser)
        with quiet(harness.serving("doe")) as server:
            page = harness.open_app(harness.new_page(browser), server.url)
            wait_for_warm_kernel()
            toggle = click_ms(page.get_by_role("button", name="catalyst²", exact=True))
            yield Result("Toggle a term: refit and repaint", toggle, baseline, "interact", at_most=70, ratio_at_least=6)
            harness.open_panel(page, "Profiler")
            yield Result("Profiler slider to repaint", slide_ms(page, "time (min)"), at_most=70)
            harness.open_panel(page, "Optimise")
            yield Result("Desirability slider to new optimum and map", slide_ms(page, "Weight (yield)"), at_most=150)
            yield from other_models(browser, server)
