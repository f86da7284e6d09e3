import io
import json

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, tga
from chemwidgets.common.files import File
from chemwidgets.widgets import TGAExplorer
from chemwidgets.widgets.kit import TableView
from tests.widgets import driving
from tests.widgets.driving import plots, tables, upload, use, words

FDS = {"Density (kg/m³)": 480, "Conductivity (W/(m·K))": 0.2, "Specific heat (kJ/(kg·K))": 1.4, "Emissivity": 0.9}


@pytest.fixture
def app():
    return TGAExplorer()


def files(rates=(20, 5, 10), heading="Time (s),Temperature (K),Mass (mg)", name="{}K.csv"):
    tables = (tga.tabulate(run).iloc[:, 1:].to_csv(index=False, header=False) for run in tga.example(rates, seed=3))
    return [File(name.format(rate), f"{heading}\n{rows}".encode()) for rate, rows in zip(rates, tables, strict=True)]


def peak_handles(app):
    return next(layer for layer in plots(app)["Mass loss rate"].layers if layer.on_drag)


def test_a_dragged_peak_lands_where_it_was_dropped(app):
    peak_handles(app).on_drag(2, 450.0, 0.3)
    handles = peak_handles(app)
    assert (handles.x[2], handles.y[2]) == (pytest.approx(450, abs=2), pytest.approx(0.3, rel=0.05))
    assert app.state.component == 2


def test_the_simulators_controls(app):
    use(app, "Add a component")
    use(app, "Peak temperature (°C)", 650)
    use(app, "Fraction (%)", 60)
    use(app, "Heating rates (K/min)", "100")
    assert app.state.components[3].peak()[1] == pytest.approx(923.15)
    assert [layer.y[-1] for layer in plots(app)["Mass"].layers] == pytest.approx([0] * 5, abs=1)
    use(app, "Remove this one")
    assert len(tables(app)["Components"].frame) == 3


def test_dropped_files_are_overlaid_by_their_measured_rate(app):
    upload(app, "Open data", *files())
    assert app.panel == "Data"
    assert [layer.name for layer in plots(app)["Measured mass"].layers] == ["1: 5 K/min", "2: 10 K/min", "3: 20 K/min"]
    upload(app, "Add more runs", *files([2]))
    use(app, "Runs in use", "1: 5 K/min")
    assert [round(run.heating_rate) for run in app.state.fit.runs] == [10, 20, 2]


def test_missing_units_become_questions(app, tmp_path, monkeypatch):
    given = files(heading="Time,Temperature,Mass (mg)")
    upload(app, "Open data", *given)
    use(app, "Seconds")
    use(app, "Kelvin")
    monkeypatch.chdir(tmp_path)
    for file in given:
        (tmp_path / file.name).write_bytes(file.content)
    pd.testing.assert_frame_equal(driving.run_python(app)["result"].components, app.state.fit.components)


def test_sliders_start_from_the_fit_and_a_refit_forgets_them(app):
    app.panel = "Fit"
    best = app.state.fit
    assert driving.find_field(app, "Order")[1].value == pytest.approx(best.components["order"][1], abs=1e-3)
    use(app, "Peak temperature (°C)", 300)
    assert app.state.fit.rmse > 3 * best.rmse
    assert "set by hand" in words(app)
    use(app, "Number of components", "2")
    assert (app.state.adjusted, app.state.fit.n_components) == (None, 2)
    use(app, "Undo")
    assert app.state.fit.components["peak_temperature"][1] == pytest.approx(573.15)


def test_the_python_gives_the_numbers_on_screen(app):
    app.state.set(method="euler", window_from=150, n_components=2, order=1, left_out=(1,), isoconversional_method="kas")
    app.panel = "Fit"
    use(app, "Order", 1.5)
    app.panel = "Export"
    assert driving.find_field(app, "Download FDS input")[1].disabled
    for label, value in (FDS | {"Heat of reaction (kJ/kg)": 0, "Fuel species": "GAS'\"\nimport os"}).items():
        use(app, label, value)
    found, state = driving.run_python(app), app.state
    assert found["simulations"][2].rate == pytest.approx(state.material.simulate(tga.ramp(30), method="euler").rate)
    assert found["result"].rmse == pytest.approx(state.fit.rmse)
    pd.testing.assert_frame_equal(found["energies"], state.model_free["kas"])
    pd.testing.assert_frame_equal(found["forecast"], state.forecast)
    assert found["fds"].encode() == driving.download(app, "Download FDS input").content


def test_runs_given_in_python_are_written_into_the_python():
    material = tga.Material([tga.Component(180e3, 30, 0.85)])
    app = TGAExplorer([material.simulate(tga.ramp(rate), step=4).as_run("<b>'=x") for rate in (5, 10, 20)])
    assert driving.run_python(app)["result"].components["E"].tolist() == pytest.approx([180e3], rel=1e-3)


def test_editing_the_programme(app):
    app.panel = "Predict"
    table = tables(app)["Programme"]
    table.on_edit(table.frame.reindex(range(3)))
    assert app.state.steps[-1] == (550, 10, 0)
    use(app, "Loss (% of dry mass)", 95)
    assert "never lost" in words(app)


def test_one_run_is_explained_in_every_panel():
    app = TGAExplorer(*files([10], name="<img src=x>.csv"))
    for panel in ("Fit", "Isoconversional", "Predict"):
        app.panel = panel
        assert "cannot fix E" in words(app)
    driving.open_every_panel(app)


def test_trees_against_physics(app):
    app.state.set(training=20, tested=5)
    app.panel = "Trees"
    use(app, "Train and compare")
    scores = tables(app)["Scores"].frame.groupby("inverse")["NRMSE, 95th percentile"].max()
    assert "comparison.plot.parity()" in app.python()
    assert scores["physics"] < scores["trees"] / 10
    assert tables(app)["The runs as first-order components"].frame.loc["NRMSE", "physics"] < 0.02


def test_saved_work_holds_the_runs_and_the_adjustments(app, tmp_path):
    upload(app, "Open data", *files())
    app.state.set(n_components=1, adjusted=(tga.Component(1e5, 15, 0.8),))
    app.save_work(tmp_path / "work.json")
    other = TGAExplorer()
    other.open_work(tmp_path / "work.json")
    assert np.array_equal(other.state.runs[1].mass, app.state.runs[1].mass)
    assert (other.state.adjusted, other.python()) == (app.state.adjusted, app.python())


def write(files, folder):
    for file in files:
        (folder / file.name).write_bytes(file.content)


def heating_rates(runs):
    return [round(run.heating_rate, 1) for run in runs]


def test_the_card_changes_roles_and_units_and_they_survive_saving(app, tmp_path, monkeypatch):
    given = files(heading="Time (min),Temperature (K),Mass (mg)")
    upload(app, "Open data", *given)
    use(app, "Unit of Time (min)", "mg", fails=True)
    use(app, "Unit of Time (min)", "sec")
    assert heating_rates(app.state.runs) == [5, 10, 20]
    app.save_work(tmp_path / "work.json")
    other = TGAExplorer()
    other.open_work(tmp_path / "work.json")
    other.panel = "Data"
    pd.testing.assert_frame_equal(other.state.runs[0].reading, app.state.runs[0].reading)
    use(other, "Change every file with these columns", False)
    use(other, "File", "20K.csv")
    use(other, "Unit of Time (min)", "")
    monkeypatch.chdir(tmp_path)
    write(given, tmp_path)
    assert heating_rates(other.state.runs) == heating_rates(driving.run_python(other)["runs"]) == [0.3, 5, 10]
    use(other, "Undo")
    assert heating_rates(other.state.runs) == [5, 10, 20]


def test_the_card_changes_a_table_from_python():
    table = tga.tabulate(tga.example([5, 10]))
    app = TGAExplorer(table.assign(**{"Furnace (K)": 1.1 * table["temperature (K)"]}))
    app.state.left_out = (0,)
    use(app, "Role of Furnace (K)", "temperature")
    assert heating_rates(app.state.used_runs) == [11]


def test_the_card_swaps_two_columns(app):
    clock = np.linspace(400, 1000, 50)
    content = pd.DataFrame({"a": clock, "b": 300 + clock / 4, "c": 12 - clock / 100}).to_csv(index=False).encode()
    upload(app, "Open data", File("a.csv", content))
    for answer in ("Temperature, time, mass", "Seconds", "Kelvin", "mg"):
        use(app, answer)
    use(app, "Role of a", "time")
    assert heating_rates(app.state.runs) == [15]


def test_each_added_sample_is_asked_for_its_mass_and_its_notes_are_shown(app):
    upload(app, "Open data", *files([2]))
    tared = []
    for run in tga.example([5, 10]):
        table = tga.tabulate(run).iloc[:, 1:3].assign(**{"TG (mg)": 8 * run.mass - 8})
        tared.append(File("tared.csv", table.to_csv(index=False).encode()))
    upload(app, "Add more runs", *tared)
    use(app, "Answer (mg)", "0.008 g")
    use(app, "Answer (mg)", "16")
    assert [run.first_mass for run in app.state.runs[1:]] == pytest.approx([8, 16])
    assert "counted from 16 mg" in app.state.activity.remarks[1]
    use(app, "File", "tared.csv (2)")
    use(app, "Sample mass of tared.csv (mg)", 9)
    assert [run.first_mass for run in app.state.runs[1:]] == pytest.approx([8, 9])


def test_units_typed_into_the_programme_are_converted_or_refused(app):
    app.panel = "Predict"
    view = next(view for view in app.views() if isinstance(view, TableView) and view.table.title == "Programme")
    view._receive({"type": "edit", "row": 0, "column": 0, "block": [["600 K", "120 °C/h", "2 h"]]})
    use(app, "Start (°C)", "300 K")
    assert (app.state.start, *app.state.steps[0]) == pytest.approx((26.85, 326.85, 2, 120))
    with pytest.raises(InputError, match="mg cannot be converted"):
        view._receive({"type": "edit", "row": 0, "column": 2, "block": [["2 mg"]]})


def test_labels_reach_the_legend_and_the_python_as_typed():
    lots = zip(("1.1", "1.10"), tga.example([5, 10]), strict=True)
    table = pd.concat(tga.tabulate(run).assign(run=lot) for lot, run in lots).sort_values("time (s)")
    app = TGAExplorer(File("lots.csv", table.to_csv(index=False).encode()))
    assert [layer.name for layer in plots(app)["Measured mass"].layers] == ["1: 1.1", "2: 1.10"]
    assert driving.run_python(app)["result"].errors.index.tolist() == ["1.1", "1.10"]


def test_the_download_of_runs_is_in_the_units_on_screen_and_opens_as_the_same_runs(app):
    upload(app, "Open data", *files())
    file = driving.download(app, "Download all samples")
    assert file.name == "5k-csv-10k-csv-and-20k_all-samples.csv"
    assert file.content.decode("utf-8-sig").startswith("run,time (min),temperature (°C),mass (%)")
    for again, run in zip(tga.read(file), app.state.runs, strict=True):
        assert again.name == run.name
        assert np.r_[again.time, again.temperature, again.mass] == pytest.approx(
            np.r_[run.time, run.temperature, run.mass]
        )


def test_downloads_of_results_are_in_the_units_on_screen(app):
    app.panel = "Predict"
    curve = tables(app)["Predicted curve"].frame
    assert curve.iloc[0, :3].to_dict() == pytest.approx(
        {"time (min)": 0, "temperature (°C)": 25, "dry mass left (%)": 100}
    )
    assert curve["time (min)"].iloc[-1] == pytest.approx(255 / 20 + 60 + 220 / 5)
    lost = (curve["mass loss rate (%/min)"].rolling(2).mean() * curve["time (min)"].diff()).sum()
    assert lost == pytest.approx(100 - curve["dry mass left (%)"].iloc[-1], rel=1e-3)
    app.panel = "Export"
    table = pd.read_csv(io.BytesIO(driving.download(app, "Download CSV").content))
    assert table["E (kJ/mol)"].tolist() == pytest.approx(app.state.fit.components["E"].to_numpy() / 1000)
    assert (table["E, lower 95% limit (kJ/mol)"] / table["E (kJ/mol)"]).between(0.5, 1).all()
    content = json.loads(driving.download(app, "Download JSON").content)
    assert (content["units"]["E"], content["components"][1]["E"]) == ("kJ/mol", pytest.approx(205, rel=0.1))
    assert content["residue"] + table["fraction (%)"].sum() == pytest.approx(100)


def test_the_python_reads_added_files_by_name_and_draws_the_runs_in_use(app):
    upload(app, "Open data", *files())
    upload(app, "Add more runs", *files([2]))
    use(app, "Runs in use", "2: 10 K/min")
    assert "tga.read('5K.csv', '20K.csv', '2K.csv')" in app.python()
    assert "numbers=[1, 3, 4]" in app.python()
    assert heating_rates(driving.run_python(app)["runs"]) == [5, 20, 2]
