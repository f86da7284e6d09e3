import asyncio
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from chemwidgets import adsorption, read_table
from chemwidgets.adsorption import EXAMPLE_MIXTURE, Campaign
from chemwidgets.common.files import File
from chemwidgets.common.progress import silent
from chemwidgets.common.tables import to_csv
from chemwidgets.widgets import ActiveLearningDashboard
from tests.adsorption.io.test_questions import CASES
from tests.adsorption.raspa_samples import TEMPLATE, simulate
from tests.widgets.driving import download, open_every_panel, plots, run_python, tables, upload, use, words


@pytest.fixture
def app():
    return ActiveLearningDashboard()


def new_campaign(app, **form):
    app.panel = "Setup"
    for label, value in form.items():
        use(app, label.replace("_", " "), value)
    use(app, "Start the campaign")
    app.panel = "Batches"


def assert_python_agrees(app):
    pd.testing.assert_frame_equal(run_python(app)["predictions"], app.state.shown.predict(), check_exact=True)


def test_step_play_undo_and_look_back(app):
    upcoming = plots(app)["True error"].layers[-1]
    use(app, "Step")
    last = app.state.campaign.results.iloc[-1]
    assert (last["pressure"] / 1e5, last["composition"]) == (upcoming.x[0], upcoming.y[0])
    use(app, "Undo")
    assert app.state.campaign.n_points == 7

    use(app, "Play")
    script = Campaign.from_ground_truth(adsorption.example()).run()
    pd.testing.assert_frame_equal(app.state.scored.history, script.history)
    assert "Done." in words(app)

    use(app, "Points shown", 8)
    assert f"{script.history['mre_CO2'][2]:.2f}%" in words(app)
    assert_python_agrees(app)
    open_every_panel(app)


def test_a_click_acquires_the_nearest_point_at_the_shown_temperature(app):
    app.panel = "Setup"
    use(app, "With temperature too")
    app.panel = "Maps"
    use(app, "Temperature (K)", 268)
    plots(app)["Uncertainty (1 σ)"].on_click(1.1, 0.49)
    assert app.state.campaign.results.iloc[-1, :3].tolist() == [1e5, 0.5, 265]


def test_a_real_campaign_through_tables(app, tmp_path):
    new_campaign(app, Second_gas="CH4")
    open_every_panel(app)
    app.panel = "Batches"
    use(app, "Ask for a batch")
    assert len(run_python(app)["campaign"].pending) == 8
    sheet = read_table(download(app, "Download as a table"))
    measured = EXAMPLE_MIXTURE.measure(sheet.iloc[:, 1:4].to_numpy(dtype=float) * [1e5, 1, 1])
    sheet[sheet.columns[4:]] = np.hstack([measured.uptakes, measured.errors])
    sheet.iloc[0, 4:] = np.nan
    sheet.insert(0, "notes", ["RASPA crashed", *[""] * 7])
    upload(app, "Upload results", File("done.csv", to_csv(sheet)))
    assert "Results added: 7. Failed runs: 1." in words(app)
    upload(app, "Upload results", File("done.csv", to_csv(sheet)), fails=True)
    use(app, "Dismiss")
    assert_python_agrees(app)

    app.panel = "Maps"
    assert "True error" not in plots(app)
    plots(app)["CO2 uptake"].on_click(1, 0.5)
    assert len(app.state.campaign.pending) == 1
    open_every_panel(app)

    app.save_work(tmp_path / "work.json")
    Campaign.load(tmp_path / "work.json").save(tmp_path / "campaign.json")
    other = ActiveLearningDashboard()
    other.open_work(tmp_path / "campaign.json")
    assert other.state.campaign.suggest(3).equals(app.state.campaign.suggest(3))

    new_campaign(app)
    assert app.state.activity.question
    assert app.state.campaign.n_points == 7


def test_a_real_campaign_through_raspa(app, tmp_path):
    new_campaign(app, First_gas="methane", Second_gas="ethane")
    use(app, "Points in a batch", 2)
    use(app, "Ask for a batch")
    upload(app, "Give a RASPA template", File("simulation.input", TEMPLATE.encode()))
    zipfile.ZipFile(io.BytesIO(download(app, "Download RASPA folders").content)).extractall(tmp_path)
    upload(app, "Upload results", simulate(max(tmp_path.iterdir())))
    assert (app.state.campaign.n_points, len(app.state.pending)) == (1, 1)
    app.panel = "Selectivity"
    assert "not yet known" in words(app)


def test_a_pure_gas_whose_pressure_has_no_unit_and_whose_name_is_markup(app):
    rows = "".join(f"{pressure},{5 * pressure / (2 + pressure)}\n" for pressure in range(12))
    upload(app, "Open data", File("isotherm.csv", f"pressure,<b>'_uptake\n{rows}".encode()))
    use(app, "bar")
    assert app.state.levels[0][-1] == 11e5
    assert list(plots(app)) == ["<b>' isotherm"]
    assert "<b>" not in words(app)
    assert_python_agrees(app)
    open_every_panel(app)


def test_the_studys_files_replay_its_protocol_and_show_their_gap(app, reference_data):
    folder = reference_data / "adsorption" / "P-X" / "H2S-CO2"
    upload(app, "Open data", folder / "training.csv", folder / "complete.csv")
    app.panel = "Isotherms"
    assert "In a gap" in [layer.name for layer in plots(app)["H2S isotherm at 300 K"].layers]
    app.panel = "Setup"
    use(app, "Protocol", "Published")
    use(app, "Kernel", "rq")
    app.panel = "Convergence"
    use(app, "Play")
    assert read_table(download(app, "mean.csv")).iloc[-1, 6:8].tolist() == [7.149, 7.594]


def test_race_and_kernels():
    app = ActiveLearningDashboard(adsorption.example().iloc[::9])
    app.state.set(race_points=12, kernel_trial=(0, 1))
    app.panel = "Race"
    assert [key[0] for key in plots(app)["Race of the protocols"].keys] == ["Default", "Published", "Random", "Target"]
    app.panel = "Kernels"
    variables, ranking = run_python(app), tables(app)["Kernel ranking"].frame
    pd.testing.assert_frame_equal(variables["race"], app.state.race)
    pd.testing.assert_frame_equal(variables["ranking"], app.state.kernel_ranking)
    plots(app)["Kernels by error"].layers[0].on_click(2)
    assert (app.state.protocol, app.state.kernel) == ("published", ranking.index[0])


def test_quick_and_slow_steps_acquire_what_a_script_does():
    async def step_through():
        app = ActiveLearningDashboard()
        for pause in (0, 0.16, 0.6, 0):  # before, during and after the fit that looks ahead
            app.state.step()
            while app.state.activity.running:
                await asyncio.sleep(0.005)
            await asyncio.sleep(pause)
        return app.state.campaign

    with ThreadPoolExecutor() as own_loop:  # this thread may be running playwright's
        campaign = own_loop.submit(asyncio.run, step_through()).result()
    expected = adsorption.Campaign.from_ground_truth(adsorption.example()).run(11)
    assert campaign.results.equals(expected.results)


def test_undo_takes_back_a_whole_play_and_no_more():
    async def play_and_undo():
        app = ActiveLearningDashboard()
        for action in (app.state.step, lambda: app.state.play(11)):
            action()
            while app.state.activity.running:
                await asyncio.sleep(0.01)
        sizes = [app.state.campaign.n_points]
        for action in (app.history.undo, app.history.undo, app.history.redo, app.history.redo):
            action()
            sizes.append(app.state.campaign.n_points)
        return sizes

    with ThreadPoolExecutor() as own_loop:
        assert own_loop.submit(asyncio.run, play_and_undo()).result() == [11, 8, 7, 8, 11]


def test_questions_are_answered_changed_on_the_card_and_saved(app, tmp_path):
    upload(app, "Open data", CASES / "two_materials.csv")
    use(app, "B")
    app.panel = "Setup"
    assert app.state.campaign.candidates.truth.uptakes.max() == 2.909
    use(app, "MOF in use", "A")
    use(app, "Unit of Pressure (bar)", "kPa")
    use(app, "Unit of Pressure (bar)", "K", fails=True)
    use(app, "Dismiss")
    app.state.set(race_points=7)
    app.save_work(tmp_path / "work.json")
    other = ActiveLearningDashboard()
    other.open_work(tmp_path / "work.json")
    assert other.state.campaign.candidates.truth.uptakes.max() == 7.273
    assert other.state.levels[0][-1] == 1e4
    assert_python_agrees(other)
    open_every_panel(other)


@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
def test_each_file_of_an_upload_has_its_own_answers_and_notes(app):
    start = File("start.csv", b"pressure,Temperature,CO2\n100,298.15,4\n200,298.15,lost\n300,298.15,6\n")
    upload(app, "Open data", start, CASES / "temperature_no_unit.csv")
    use(app, "°C")
    assert "start.csv" in app.state.activity.question.text
    use(app, "kPa")
    assert "'lost' in row 3" in " ".join(app.state.activity.remarks)
    assert app.state.initial.iloc[0, :3].tolist() == [1e5, 1, 298.15]
    assert_python_agrees(app)


def test_the_card_asks_before_told_results_are_dropped(app):
    upload(app, "Open data", File("plan.csv", b"vial,P (bar),CO2 uptake\n1.10,1,2\n1.20,2,\n1.30,4,\n1.40,8,"))
    app.panel = "Batches"
    upload(app, "Upload results", File("new.csv", b"pressure,CO2 uptake\n2,3"))
    use(app, "bar")
    app.panel = "Setup"
    use(app, "Role of vial", "identifier")
    assert app.state.activity.question is None
    use(app, "Unit of P (bar)", "kPa")
    use(app, "Keep the results as they are")
    assert app.state.results["pressure"].tolist() == [1e3, 2e5]
    assert run_python(app)["predictions"]["vial"].tolist() == ["1.10", "1.20", "1.30", "1.40"]
    assert_python_agrees(app)


def test_units_typed_into_the_form_are_converted_or_refused(app):
    app.panel = "Setup"
    use(app, "Highest pressure (bar)", "3 h", fails=True)
    use(app, "Dismiss")
    typed = {"Highest pressure (bar)": "200 kPa", "Lowest temperature (K)": "25 °C", "Highest temperature (K)": "50 C"}
    new_campaign(app, **typed, Highest_CO2_fraction="0,8", Number_of_temperatures=301, Number_of_pressures=2)
    assert [levels[-1] for levels in app.state.levels] == pytest.approx([2e5, 0.8, 323.15])
    assert len(app.state.levels[2]) == 301


def test_work_that_0_1_0_saved_opens_with_no_question(app):
    app.open_work(CASES.parents[1] / "adsorption" / "io" / "saved" / "temperature_no_unit-v1.json")
    open_every_panel(app)
    assert_python_agrees(app)
    app.panel = "Setup"
    use(app, "Unit of Temperature", "°C")
    assert app.state.levels[2].tolist() == [298.15, 323.15]


@pytest.mark.parametrize(
    ("headings", "units"),
    [
        ("P (kPa),Temperature (°C),x_CO2 (%)", {}),
        (
            "pressure (bar),temperature (K),CO2_mole_frac",
            {"pressure (bar)": "kPa", "temperature (K)": "°C", "CO2_mole_frac": "%"},
        ),
    ],
)
def test_downloads_are_in_the_units_of_the_figures_and_read_back(headings, units):
    rows = "".join(
        f"0{place},{kpa},25,{share}\n" for place, (kpa, share) in enumerate([(3.3, 10), (70, 50), (110, 90)])
    )
    table = read_table(File("plan.csv", f"ID,{headings}\n{rows}".encode()))
    app = ActiveLearningDashboard(table, species=["CO2", "N2"], units=units, unit="mol/kg")
    app.panel = "Batches"
    use(app, "Ask for a batch")
    file = download(app, "Download as a table")
    sheet = pd.read_csv(io.BytesIO(file.content), dtype={"ID": str})
    assert file.name.startswith("plan_co2-and-n2-uptake-mol-kg_3-pending-points")
    assert sheet["ID"].tolist() == ["00", "01", "02"]
    assert sheet.filter(like="(bar)").squeeze().tolist() == pytest.approx([0.033, 0.7, 1.1])
    assert sheet.filter(like="(K)").squeeze().tolist() == [298.15] * 3

    sheet[["CO2_uptake (mol/kg)", "N2_uptake (mol/kg)"]] = [[0.1, 0.05], [1.0, 0.04], [2.0, 0.01]]
    upload(app, "Upload results", File("done.csv", to_csv(sheet)))
    expected = [[3300, 0.1, 298.15], [70_000, 0.5, 298.15], [110_000, 0.9, 298.15]]
    np.testing.assert_allclose(app.state.campaign.measurements.points, expected)
    assert not app.state.pending

    again = app.state.campaign.copy()
    again.tell(read_table(tables(app)["Results"].file("xlsx")(silent)), skip_known=True)
    assert again.n_points == 3
    app.panel = "Isotherms"
    predicted = again.predict(read_table(download(app, "Download all predictions")))
    np.testing.assert_allclose(predicted["CO2"], again.predict()["CO2"])


def test_the_python_tab_offers_the_large_table_that_its_code_reads():
    table = read_table(File("big.csv", to_csv(adsorption.example())))
    app = ActiveLearningDashboard(table)
    app.panel = "Python"
    assert "read_table('table.csv')" in app.python()
    assert download(app, "Download table.csv").name == "table.csv"
    assert run_python(app)["campaign"].caption == app.state.campaign.caption
