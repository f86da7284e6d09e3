import json

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, tga
from chemwidgets.common.files import File
from chemwidgets.widgets import TGAExplorer
from tests.tga.test_characterising import blank_table, burnt_on_a_ramp, run_of
from tests.widgets import driving
from tests.widgets.driving import plots, tables, upload, use, words
from tests.widgets.tga.test_explorer import FDS, files

QUICK = {"n_components": 1, "order": 1}


def file_of(run, name):
    table = pd.DataFrame({"Time (s)": run.time, "Temperature (K)": run.temperature, "Mass (mg)": 10 * run.mass})
    return File(name, table.to_csv(index=False).encode())


def losses(app):
    return tables(app)["Steps"].frame["loss (%)"].round().tolist()


def test_one_file_opens_on_its_evaluation_whose_limits_move():
    app = TGAExplorer()
    upload(app, "Open data", file_of(run_of(), "oxalate.csv"))
    assert (app.panel, losses(app)) == ("Evaluate", [12, 19, 30])
    next(layer for layer in plots(app)["Steps"].layers if layer.on_drag).on_drag(1, 600.0, 0.0)
    use(app, "Step", "2")
    use(app, "Remove this step")
    assert losses(app) == [31, 30]
    use(app, "Step to (°C)", "1000 K")
    assert losses(app) == [31, 15]
    app.state.set(**QUICK)
    pd.testing.assert_frame_equal(driving.run_python(app)["evaluation"].steps, app.state.evaluation.steps)
    use(app, "Find the steps again")
    assert losses(app) == [12, 19, 30]


def test_a_blank_is_subtracted_saved_and_recognised(tmp_path):
    app, blank = TGAExplorer(file_of(run_of(noise=0), "a.csv")), blank_table().to_csv(index=False).encode()
    upload(app, "Subtract a blank", File("fast.csv", blank_table(40).to_csv(index=False).encode()), fails=True)
    upload(app, "Open data", File("Blank 10K.csv", blank))
    use(app, "Subtract it as a blank")
    assert (app.state.runs[0].name, app.state.evaluation.residue) == ("a.csv", pytest.approx(0.39 - 0.0225, abs=1e-4))
    app.state.set(**QUICK)
    assert driving.run_python(app)["evaluation"].residue == pytest.approx(app.state.evaluation.residue)
    app.save_work(tmp_path / "work.json")
    use(app, "Remove the blank")
    assert app.state.evaluation.residue == pytest.approx(0.39, abs=1e-4)
    app.open_work(tmp_path / "work.json")
    assert app.state.evaluation.residue == pytest.approx(0.39 - 0.0225, abs=1e-4)


def test_samples_at_one_rate_open_as_one_table():
    app = TGAExplorer()
    upload(app, "Open data", *(file_of(run_of(seed=seed), f"pine_{seed}.csv") for seed in range(3)))
    assert (app.panel, len(tables(app)["Evaluation of every run"].frame)) == ("Samples", 3)
    assert set(tables(app)["Replicates"].frame["runs"]) == {3}
    app.state.set(**QUICK)
    pd.testing.assert_frame_equal(driving.run_python(app)["survey"].table, app.state.survey.table)


def test_raw_curves_show_whatever_the_window():
    app = TGAExplorer(*files([5, 10, 20]))
    use(app, "From (°C)", 900)
    assert len(plots(app)["Measured mass"].layers) == 3
    assert "runs from 900 °C down to 628 °C" in words(app)


def test_a_fraction_moved_up_and_back_leaves_the_others_as_they_were():
    app = TGAExplorer()
    before = app.state.components
    for percent in (60, 100, 80, 24):
        use(app, "Fraction (%)", percent)
    assert app.state.components == before
    high = driving.find_field(app, "Peak temperature (°C)")[1].high
    use(app, "Peak temperature (°C)", high)
    assert driving.find_field(app, "Peak temperature (°C)")[1].high == high


def test_adjustments_outlive_a_change_of_runs_and_go_with_a_word():
    app = TGAExplorer(*files([5, 10, 20]))
    app.state.set(**QUICK, adjusted=(tga.Component(1e5, 15, 0.8),))
    assert tables(app)["Runs"].on_click is None
    use(app, "Runs in use", "1: 5 K/min")
    assert app.state.adjusted
    app.panel = "Fit"
    use(app, "Number of components", "2")
    assert "Undo brings them back" in app.state.activity.remarks[0]
    assert " K (" not in words(app)


def test_a_corrected_file_keeps_the_settings_and_another_material_only_the_programme():
    app = TGAExplorer(*files([5, 10, 20]))
    settings = {"steps": ((300.0, 5.0, 9.0),), "fuel": "CELLULOSE", "left_out": (1,), "window_from": 150, **QUICK}
    app.state.set(**settings)
    upload(app, "Open data", *files(name="{}K corrected.csv"))
    use(app, "Replace")
    assert {name: getattr(app.state, name) for name in settings} == settings
    app.state.loss = 20
    upload(app, "Open data", file_of(run_of(), "oxalate.csv"))
    use(app, "Replace")
    assert (app.state.steps, app.state.fuel, app.state.left_out, app.state.order) == (settings["steps"], "", (), None)


@pytest.mark.parametrize(
    "bad",
    [{"mechanism": "magic"}, {"left_out": [7]}, {"limits": {"0": [[9, 1]]}}, {"adjusted": [{"E": 1e5, "ln_A": 9}] * 2}],
    ids=lambda bad: next(iter(bad)),
)
def test_saved_work_with_a_bad_value_changes_nothing(bad, tmp_path):
    TGAExplorer(*files([5])).save_work(tmp_path / "work.json")
    work, app = json.loads((tmp_path / "work.json").read_text()), TGAExplorer()
    work["settings"] |= bad
    with pytest.raises(InputError, match="yours is unchanged"):
        app.open_work(json.dumps(work).encode())
    assert app.shows_example


def test_downloads_of_other_settings_have_other_names():
    app, names = TGAExplorer(), []
    for components in (app.state.components, app.state.components[:2]):
        app.state.components = components
        names += [plots(app)["Mass"].file_name("png"), tables(app)["Components"].caption.file_name("a", "csv")]
    app.state.set(**QUICK)
    changes = [{}, {"left_out": (0,)}, {"left_out": (1,)}, {"window_from": 160}]
    changes += [{"steps": ((100, 5, 1), (200, 5, 1), (300, 5, minutes))} for minutes in (1, 2)]
    for change in changes:
        app.state.set(**change)
        names.append(app.state.forecast.plot().file_name("png"))
    assert len(set(names)) == len(names)


def test_the_export_gives_the_distance_of_its_first_order_reactions():
    app = TGAExplorer(*files([5, 10, 20]))
    app.state.set(mechanism="nth order", scheme="parallel")
    app.panel = "Export"
    for label, value in (FDS | {"Heat of reaction (kJ/kg)": 0, "Fuel species": "1,3-BUTADIENE"}).items():
        use(app, label, value)
    assert "first-order reactions follow the runs to 0." in words(app)
    assert b"SPEC_ID(1,1) = '1,3-BUTADIENE'" in driving.download(app, "Download FDS input").content
    app.panel = "Predict"
    use(app, "Held at (°C)", 25)
    assert "a time that these runs cannot fix" in words(app)
    assert np.isfinite(tables(app)["Predicted curve"].frame["left, model-free (%)"]).all()


def test_saved_work_keeps_the_gas(tmp_path):
    TGAExplorer(burnt_on_a_ramp({"Gas": ("N2", "Air")})).save_work(tmp_path / "work.json")
    app = TGAExplorer()
    app.open_work(tmp_path / "work.json")
    assert app.state.evaluation.proximate["fixed_carbon"] == pytest.approx(0.3, abs=1e-3)
