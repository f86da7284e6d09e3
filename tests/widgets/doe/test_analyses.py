"""The workbench on experiments that are no randomised response surface, and on work that must not be lost."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, doe, read_table
from chemwidgets.common.files import File
from chemwidgets.common.tables import to_csv
from chemwidgets.widgets import DoEWorkbench
from chemwidgets.widgets.doe.state import DoEState
from tests.widgets import driving
from tests.widgets.driving import use

CASES = Path(__file__).parents[2] / "cases" / "doe"


def same_in_python(app):
    for title in app.panel_titles[: app.panel_titles.index("Confirm") + 1]:
        app.panel = title
        assert app.error is None, f"{title}: {app.error!r}"
    found = driving.run_python(app)
    pd.testing.assert_frame_equal(found["model"].coefficients, app.state.model.coefficients)
    assert found["model"].verdict == app.state.model.verdict
    return found


def test_only_the_tabs_that_apply_are_offered():
    assert not {"Screen", "Compare"} & set(DoEWorkbench().panel_titles)


def test_a_split_plot_is_asked_about(reference_data):
    app = DoEWorkbench(reference_data / "doe/textbook/cake_split_plot.csv")
    use(app, "The whole plots")
    use(app, "Start from", "saturated")
    assert app.state.model.coefficients.loc["x1", "std_error"] == pytest.approx(0.266, abs=1e-3)
    same_in_python(app)


def test_blocks_are_asked_about_and_levels_compared(reference_data):
    app = DoEWorkbench(reference_data / "doe/textbook/golf_blocks.csv")
    use(app, "A block")
    app.panel = "Compare"
    use(app, "Compare each with", "1 (Dunnett)")
    assert "above it: 2 and 3" in driving.words(app)
    assert same_in_python(app)["comparison"].control == "1"


def test_passes_and_fails():
    app = DoEWorkbench(CASES / "pass_fail.csv")
    assert "Logistic model" in driving.words(app)
    use(app, "A success is", "fail")
    assert app.state.optimum.settings["temp"] == 40
    same_in_python(app)
    app.panel = "Confirm"
    use(app, "Result for result", "fail")
    use(app, "Add this run to the data")
    assert app.state.table["result"].iloc[-1] == "fail"


def test_a_screen_is_offered_and_its_verdict_is_nested():
    app = DoEWorkbench(CASES / "definitive_screening.csv")
    assert "Screen finds" in driving.words(app)
    app.panel = "Autotune"
    use(app, "Use the best model")
    assert "predicts well" not in app.state.model.verdict
    app.panel = "Screen"
    use(app, "Use the best model")
    assert app.state.model.terms == ["x1", "x2", "x3", "x2*x3", "x1^2"]
    use(app, "Plan runs that tell them apart")
    pd.testing.assert_frame_equal(same_in_python(app)["design"].table, app.state.design.table)


def test_curvature_is_settled_by_runs_that_are_added_once():
    app = DoEWorkbench(CASES / "centre_points.csv")
    use(app, "Terms", "curvature")
    app.panel = "Optimise"
    assert "No optimum can be promised" in driving.words(app)
    use(app, "Plan the runs that would settle it")
    same_in_python(app)
    app.panel = "Plan"
    for _ in range(2):
        use(app, "Type the results under Data")
    assert len(app.state.table) == 20
    assert "waiting for their results" in app.state.activity.question.text
    app.state.activity.answer(None)
    table = app.state.table
    truth = 75 + (table["temp"] - 60) * 0.15 - 15 * ((table["time"] - 4) / 2) ** 2
    app.state.set_table(table.fillna({"yield": truth}))
    assert app.state.model.coefficients.loc["time^2", "estimate"] == pytest.approx(-15, abs=2)


def test_a_mixture_with_process_factors(reference_data):
    app = DoEWorkbench(reference_data / "doe/textbook/mixture_process.csv")
    use(app, "Start from", "crossed")
    app.panel = "Contour"
    assert app.error is None
    app.panel = "Confirm"
    before = app.state.optimum.dialled
    use(app, "x2", 0.5)
    assert app.state.confirmed_at == before | {"x2": 0.5}
    assert "Make that 1" in driving.words(app)


def test_a_mixtures_words_and_map(reference_data):
    app = DoEWorkbench(reference_data / "doe/yarn_mixture.csv")
    use(app, "Start from", "interaction")
    app.panel = "Effects"
    assert "no interaction" not in driving.words(app)
    assert "Better settings" not in " ".join(app.state.optimum.notes)
    sheet = doe.design({"a": (40, 70), "b": (20, 50), "c": (10, 40)}, n_runs=12, mixture=True, total=100).run_sheet()
    plot = doe.fit(sheet.assign(response=np.arange(len(sheet)) ** 0.5), "response").plot.contour()[0]
    ticks = next(layer.tips for layer in plot.layers if layer.kind == "text")
    assert {"45", "65", "15"} <= set(ticks)


def test_a_filled_sheet_brings_its_plan_model_and_constraints():
    factors = {"pH": (5, 9), "temp (°C)": (20, 60), "salt": ["NaCl", "KCl"]}
    design = doe.design(factors, n_runs=20, constraints=["temp + 5*pH <= 95"], responses=["gain"], seed=3)
    sheet = design.run_sheet().assign(gain=np.arange(20) ** 0.5)
    app = DoEWorkbench()
    driving.upload(app, "Open data", File("filled.csv", to_csv(sheet[1:])))
    assert len(app.state.model.terms) == len(design.terms)
    pd.testing.assert_frame_equal(app.state.design.table, design.table)
    app.panel = "Optimise"
    assert "temp + 5*pH <= 95" in app.state.optimum.caption.text


def test_a_lone_goal_keeps_its_limit():
    app = DoEWorkbench()
    app.state.goals = {"yield": doe.Goal("max", low=95), "impurity": None}
    assert app.state.optimum.desirability == 0
    assert app.state.optimum.prediction == pytest.approx(doe.optimize(app.state.model).prediction, abs=0.1)


def test_rows_are_deleted_and_a_run_just_outside_is_confirmed():
    app = DoEWorkbench()
    app.state.toggle_run(9)
    app.panel = "Data"
    use(app, "Rows to delete", "2, 4 - 5")
    use(app, "Delete these rows")
    assert (len(app.state.table), app.state.excluded) == (15, (6,))
    use(app, "Undo")
    assert len(app.state.table) == 18
    app.panel = "Confirm"
    use(app, "time (min)", 61)
    use(app, "Measured yield (%)", 75)
    assert "outside the studied region" in driving.words(app)


def test_verifying_runs_follow_the_model_and_undo_refunds_nothing():
    app = DoEWorkbench()
    app.panel = "Virtual lab"
    for button in ("Start a new lab", "Start", "Run the planned design"):
        use(app, button)
    optima = []
    for terms in ("linear", "saturated"):
        app.state.revise(terms=terms)
        optima.append(app.state.optimum.dialled)
        use(app, "Make the verifying run")
    use(app, "Undo")
    assert optima[0] != optima[1]
    assert driving.tables(app)["Verifying runs"].frame[list(optima[0])].to_dict("records") == optima
    assert app.state.lab.used == 19
    use(app, "Reveal the truth")
    assert app.state.lab.final == optima[1]


def test_a_corrected_table_keeps_the_settings_and_results_are_recognised():
    table = read_table(to_csv(doe.example()))
    app = DoEWorkbench(table)
    app.state.revise(terms="saturated", transform="log")
    app.state.set(excluded=(2, 5), constraints="time + temp <= 110")
    corrected = table.drop(0)
    corrected.loc[5, "yield (%)"] += 3
    driving.upload(app, "Open data", File("corrected.csv", to_csv(corrected)))
    use(app, "Replace")
    assert (app.state.recipe.terms, app.state.recipe.transform) == ("saturated", "log")
    assert (app.state.excluded, app.state.constraints) == ((1,), "time + temp <= 110")

    driving.upload(app, "Open data", File("haze.csv", to_csv(pd.DataFrame({"haze": np.arange(17) ** 0.5}))))
    use(app, "Results for these runs")
    use(app, "Replace")
    assert "haze" in app.state.columns_with("response")
    assert app.state.recipe.terms == "saturated"


@pytest.mark.parametrize(
    "bad", [{"plan": {"kind": "magic"}}, {"recipes": {"yield": {"terms": "cubic"}}}, {"lab": {"used": 99}}]
)
def test_saved_work_with_a_bad_value_replaces_nothing(tmp_path, bad):
    app, path = DoEWorkbench(), tmp_path / "work.json"
    app.save_work(path)
    work = json.loads(path.read_text())
    work["settings"] |= bad
    path.write_text(json.dumps(work))
    app.state.constraints = "time <= 50"
    with pytest.raises(InputError, match="yours is unchanged"):
        app.open_work(path)
    assert app.state.constraints == "time <= 50"


def test_a_split_plot_fraction_is_planned_and_comes_back_with_its_sheet():
    app = DoEWorkbench()
    app.panel = "Plan"
    use(app, "Design", "fractional factorial")
    use(app, "Generators, one a line", "C=AB")
    use(app, "Replicates", 3)
    use(app, "Hard to change", "temp")
    design = app.state.design
    assert "whole plots" in design.summary
    pd.testing.assert_frame_equal(driving.run_python(app)["design"].table, design.table)
    sheet = read_table(driving.download(app, "Run sheet (xlsx)")).assign(**{"yield (%)": np.arange(15) ** 0.5})
    app = DoEWorkbench(sheet)
    assert app.state.model.hard_to_change == ["temp (°C)"]
    pd.testing.assert_frame_equal(app.state.design.table, design.table)


def test_questions_about_retyped_factors_successes_and_candidates():
    sheet = doe.design(dict.fromkeys(["a", "b"], (0, 1)), "full factorial", replicates=3).run_sheet()
    sheet = sheet.assign(response=np.resize(["gel", "sol"], len(sheet))).rename(columns={"a": "p", "b": "q"})
    app = DoEWorkbench()
    driving.upload(app, "Open data", File("filled.csv", to_csv(sheet)))
    use(app, "q", fails=True)
    use(app, "gel")
    assert (app.state.model.factors, app.state.study.outcome.success) == (["p", "q"], "gel")

    driving.upload(app, "Open data", File("shelf.csv", to_csv(sheet[["p", "q"]].drop_duplicates())))
    assert "Candidates for the next runs" in app.state.activity.question.answers


@pytest.mark.parametrize(("kind", "model"), [("A count", "Poisson"), ("Passes or successes", "Logistic")])
def test_counts(kind, model):
    table = doe.example()[["time", "temp"]].assign(cracks=(doe.example()["impurity"] // 2))
    app = DoEWorkbench(table)
    app.state.set_role("cracks", "response")
    use(app, "The response is", kind, fails=model == "Logistic")
    if model == "Logistic":
        use(app, "Trials in each run", 40)
    assert app.state.model.verdict.startswith(model)
    same_in_python(app)


def test_passes_in_a_planned_split_plot_and_a_plan_that_stays_out_of_sight():
    factors = {"oven": (150, 200), "time": (20, 40)}
    sheet = doe.design(factors, "full factorial", replicates=10, hard_to_change=["oven"]).run_sheet()
    noise = np.random.default_rng(0).normal(0, 10, len(sheet))
    app = DoEWorkbench(sheet.assign(response=np.where(sheet["time"] + noise > 30, "pass", "fail")))
    assert app.state.model.verdict.startswith("Split-plot of")
    same_in_python(app)
    assert "estimating equations" in app.state.model.document().method

    app.panel = "Data"
    runs = driving.tables(app)["Runs"]
    shown = runs.visible(runs.frame)
    assert set(runs.frame) - set(shown) == {doe.PLAN_COLUMN}
    runs.on_edit(shown.iloc[1:].reset_index(drop=True))
    assert app.state.sheet_plan == doe.sheet_plan(sheet)


def test_a_large_fit_is_made_as_a_job_that_can_be_cancelled(monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 3, (16_000, 10)) / 2, columns=[f"x{number}" for number in range(10)])
    table["yield"] = table["x0"] + rng.normal(size=len(table))
    state = DoEState(table=table, roles=dict.fromkeys(table.columns[:-1], "factor"))
    runners, new_runner = [], state.activity.new_runner
    monkeypatch.setattr(state.activity, "new_runner", lambda: runners.append(new_runner()) or runners[-1])
    assert (len(state.model.terms), len(runners)) == (10, 0)
    state.revise(terms="saturated")
    assert (len(state.model.terms), len(runners)) == (65, 1)
    assert state.models["yield"].q2 == state.model.q2
