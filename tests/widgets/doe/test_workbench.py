import numpy as np
import pandas as pd
import pytest

from chemwidgets import doe, read_table
from chemwidgets.common.files import File
from chemwidgets.common.tables import to_csv
from chemwidgets.widgets import DoEWorkbench
from tests.widgets import driving
from tests.widgets.driving import use


@pytest.fixture
def app():
    return DoEWorkbench()


def test_toggling_a_factor_takes_its_products_along_and_undo_brings_them_back(app):
    use(app, "Terms", "catalyst")
    assert app.state.model.terms == ["time", "temp", "time*temp", "time^2", "temp^2"]
    use(app, "Terms", "time × catalyst")
    assert {"catalyst", "time*catalyst"} <= set(app.state.model.terms)
    use(app, "Undo")
    use(app, "Undo")
    assert len(app.state.model.terms) == 9


def test_a_model_that_cannot_be_fitted_leaves_the_last_one_and_a_way_back():
    app = DoEWorkbench(doe.example().iloc[[0, 3, 5, 6, 8, 10, 12, 14]])
    for factor in ("time", "temp", "catalyst"):
        app.state.set_role(factor, "factor")
    shown = driving.words(app)
    use(app, "Start from", "saturated", fails=True)
    assert "more terms than runs" in str(app.error)
    assert driving.words(app) == shown
    use(app, "Start from", "linear")


def test_the_python_gives_the_numbers_on_screen(app, capsys):
    use(app, "Terms", "catalyst²")
    use(app, "Transform", "Box-Cox")
    app.state.toggle_run(3)
    app.state.move("temp", 58)
    app.state.set(fixed={"catalyst": 3.5}, constraints="time + temp <= 110", confirmation={"yield": 75})
    state, found = app.state, driving.run_python(app)
    pd.testing.assert_frame_equal(found["model"].coefficients, state.model.coefficients)
    pd.testing.assert_frame_equal(found["tuning"].path, state.tuning.path)
    pd.testing.assert_series_equal(found["optimum"].settings, state.optimum.settings)
    pd.testing.assert_frame_equal(found["design"].table, state.design.table)
    app.panel = "Profiler"
    assert f"Predicted yield: {found['prediction']['prediction'].item():.4g} %" in driving.words(app)
    app.panel = "Confirm"
    assert next(line for line in capsys.readouterr().out.splitlines() if "onfirmed:" in line) in driving.words(app)


def test_units_reach_the_axes_and_names_stay_text():
    name = "<i>t</i>'\")#"
    app = DoEWorkbench(doe.example().rename(columns={"catalyst": name}))
    app.panel = "Contour"
    assert [(plot.x.label, plot.y.label) for plot in driving.plots(app).values()] == [("time (min)", "temp (°C)")] * 3
    app.panel = "Tables"
    assert "<i>" not in driving.words(app)
    assert driving.run_python(app)["model"].factors == ["time", "temp", name]


def test_responses_keep_their_own_terms_and_autotune_respects_a_pin(app):
    app.panel = "Autotune"
    use(app, "Pin the terms that must stay", "catalyst²")
    driving.tables(app)["Autotune steps"].on_click(7)
    assert app.state.model.terms == ["catalyst", "catalyst^2"]
    use(app, "Response", "impurity")
    assert len(app.state.model.terms) == 9


def test_inputs_and_responses_join_by_row(app, reference_data):
    app.panel = "Data"
    driving.upload(app, "Open data", reference_data / "doe/doenut/inputs.csv")
    driving.upload(app, "Add a second file", reference_data / "doe/doenut/responses.csv")
    use(app, "Join as more columns")
    assert (app.state.model.response, len(app.state.model.factors), app.state.model.n_runs) == ("Yield", 5, 17)


def test_a_column_that_an_appended_file_lacks_costs_no_run(app):
    app.state.append(pd.DataFrame({"time": [30], "temp": [60], "yield": [66]}))
    assert (app.state.model.n_runs, app.state.model.factors) == (19, ["time", "temp"])


@pytest.mark.parametrize("name", ["ceramic_factorial", "chemreact_ccd", "yarn_mixture", "longley", "tyre_tread_ccd"])
def test_every_panel_takes_real_data(reference_data, name):
    app = DoEWorkbench(reference_data / "doe" / f"{name}.csv")
    app.state.revise(terms=tuple(app.state.tuning.best.terms))
    driving.open_every_panel(app)
    assert driving.run_python(app)["optimum"].prediction == pytest.approx(app.state.optimum.prediction)


def test_a_plan_with_levels_is_typed_filled_and_augmented(app):
    app.panel = "Plan"
    factors = app.state.plan_factors
    app.state.plan_factors = pd.concat(
        [factors[:2], pd.DataFrame({"factor": ["base"], "levels": ["2,6-lutidine; DBU"]})], ignore_index=True
    )
    use(app, "Design", "full factorial")
    sheet = read_table(driving.download(app, "Run sheet (CSV)"))
    assert set(sheet["base"]) == {"2,6-lutidine", "DBU"}
    sheet["yield (%)"] = 50 + sheet["time (min)"] / 4 + np.random.default_rng(0).normal(size=len(sheet))
    driving.upload(app, "Open data", File("filled.csv", to_csv(sheet)))
    use(app, "Replace")
    use(app, "What to plan", "More runs")
    use(app, "Add", "axial")
    use(app, "Type the results under Data")
    assert len(app.state.table) == len(sheet) + 6
    assert app.state.columns_with("block") == ["block"]


def test_the_virtual_lab_from_start_to_reveal(app, tmp_path):
    app.panel = "Virtual lab"
    use(app, "Start a new lab")
    use(app, "Start")
    use(app, "Run the planned design")
    app.state.revise(terms="saturated")
    use(app, "Run the planned design")
    assert app.state.table["run"].tolist() == list(range(1, 22))
    assert app.state.model.n_runs == 21
    use(app, "Make the verifying run")
    assert "True yield" not in str(list(driving.plots(app)))
    use(app, "Reveal the truth")
    ends = driving.tables(app)["Where each approach ended"].frame
    assert ends.loc["Yours", "runs"] == 22
    assert app.state.confirmation["yield"] == pytest.approx(ends.loc["Yours", "true yield"], abs=5)

    app.save_work(tmp_path / "lab.json")
    reopened = DoEWorkbench()
    reopened.open_work(tmp_path / "lab.json")
    assert reopened.state.lab == app.state.lab
    driving.open_every_panel(reopened)


def test_the_manuals_prediction_above_100_percent_is_marked_and_the_logit_mends_it(reference_data):
    app = DoEWorkbench(reference_data / "doe/doenut/manual_snar.csv")
    use(app, "Response", "ortho")
    assert "physically impossible" in " ".join(doe.optimize(app.state.model).notes)
    app.panel = "Contour"
    assert [key[0] for key in driving.plots(app)["eq = 10"].keys] == ["Impossible value"]
    app.state.revise(transform="logit")
    assert doe.optimize(app.state.model).predictions["high"].item() < 100
