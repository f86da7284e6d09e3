"""A researcher's own campaign in the dashboard: its form, its files, and its mistakes."""

import json

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, adsorption, read_table
from chemwidgets.adsorption import EXAMPLE_MIXTURE, EXAMPLE_TERNARY, Campaign
from chemwidgets.common.files import File
from chemwidgets.common.tables import to_csv
from chemwidgets.widgets import ActiveLearningDashboard
from tests.adsorption.pure.test_iast import AIF
from tests.adsorption.raspa_samples import TEMPLATE
from tests.widgets.adsorption.test_dashboard import assert_python_agrees, new_campaign
from tests.widgets.driving import download, open_every_panel, plots, report, run_python, tables, upload, use, words


@pytest.fixture
def app():
    return ActiveLearningDashboard()


def filled_sheet(app):
    sheet = read_table(download(app, "Download as a table"))
    sheet[sheet.columns[4:6]] = EXAMPLE_MIXTURE.exact(sheet.iloc[:, 1:4].to_numpy(dtype=float) * [1e5, 1, 1])
    return sheet


def test_the_form_keeps_no_mass_of_a_renamed_gas_and_spans_its_temperatures(app):
    app.panel = "Setup"
    use(app, "First molar mass (g/mol)", 44.01)
    new_campaign(app, First_gas="Xe", **{"Lowest temperature (K)": 273, "Highest temperature (K)": 323})
    assert adsorption.molar_mass("Xe", app.state.molar_masses) == 131.29
    assert app.state.levels[2].tolist() == [273, 283, 293, 303, 313, 323]
    assert "Race" not in app.panel_titles


def test_two_batches_a_half_filled_sheet_and_corrections(app):
    new_campaign(app, Second_gas="CH4")
    use(app, "Ask for a batch")
    first = filled_sheet(app)
    use(app, "Ask for a batch")
    assert len(set(filled_sheet(app)["point_id"]) - set(first["point_id"])) == len(filled_sheet(app)) == 8

    wrong = first.copy()
    wrong.iloc[5:, 4:] = np.nan
    wrong.iloc[0, 4] *= 10
    upload(app, "Open data", File("half.csv", to_csv(wrong)))
    use(app, "Add the results")
    assert "Results added: 5. Still pending: 11." in words(app)
    upload(app, "Upload results", File("full.csv", to_csv(first)))
    use(app, "Corrections: replace the earlier")
    assert sorted(app.state.results["CO2_uptake"]) == pytest.approx(sorted(first.iloc[:, 4]))

    results = tables(app)["Results"]
    results.on_edit(results.frame.assign(**{"CH4 uptake": results.frame["CH4 uptake"] * 2}))
    assert app.state.results["CH4_uptake"].sum() == pytest.approx(2 * first.iloc[:, 5].sum())
    use(app, "Remove the result in row", 2)
    assert (app.state.campaign.n_points, len(app.state.pending)) == (7, 8)


def test_three_gases_from_pure_isotherms_to_a_swing(app, tmp_path):
    new_campaign(app, Second_gas="CH4", Third_gas="N2", Steps_up_to_the_highest=4, Number_of_pressures=5)
    app.panel = "Pure gases"
    upload(app, "Open an isotherm of N2", File("co2.aif", AIF), fails=True)
    use(app, "Dismiss")
    for gas, table in EXAMPLE_TERNARY.pure(np.geomspace(1e2, 1e8, 12), [280, 320]).items():
        files = [File(f"{gas}_{kelvin}.csv", to_csv(rows)) for kelvin, rows in table.groupby("temperature")]
        upload(app, f"Open an isotherm of {gas}", *files)
    use(app, "Model for N2", "Toth")
    assert "N2 (24 points) follows the Toth" in words(app)
    open_every_panel(app)
    assert_python_agrees(app)

    app.panel = "Maps"
    plots(app)["CO2 uptake"].on_click(0.5, 0.8)
    assert app.state.campaign.pending["N2_mole_frac"].item() == 0.9
    app.save_work(tmp_path / "twin.json")
    app.panel = "Swing"
    use(app, "N2 mole fraction", 0.7)
    use(app, "Regeneration temperature (K)", "45 °C")
    upload(app, "Add saved campaigns", tmp_path / "twin.json")
    assert "may hold as much" in words(app)
    assert "Heat of adsorption" in plots(app)
    pd.testing.assert_frame_equal(run_python(app)["merits"], app.state.swing)
    assert b"Its regenerability is" in report(app, "Web page")[1]


def test_a_template_with_other_names_is_asked_about(app):
    new_campaign(app, First_gas="heavy", Second_gas="light")
    use(app, "Ask for a batch")
    upload(app, "Open data", File("simulation.input", TEMPLATE.encode()))
    use(app, "light is methane and heavy is ethane")
    assert download(app, "Download RASPA folders").content.startswith(b"PK")


def test_a_corrected_table_keeps_settings_results_and_pending_points(app):
    plan = adsorption.grid((1e3, 1e6, 6), (0.1, 0.9, 3), 300).rename(columns={"composition": "y_CO2"})
    plan["y_CH4"] = 1 - plan["y_CO2"]
    upload(app, "Open data", File("plan.csv", to_csv(plan)))
    app.state.set(target=2.0, batch_size=3)
    app.panel = "Batches"
    use(app, "Ask for a batch")
    upload(app, "Upload results", File("done.csv", to_csv(filled_sheet(app).head(2))))
    more = pd.concat([plan.head(1).assign(pressure=50.0), plan], ignore_index=True)
    pending = app.state.campaign.pending.to_numpy()
    for name, kept in (("plan v2.csv", 2), ("another solid.csv", 0)):
        upload(app, "Open data", File(name, to_csv(more)))
        use(app, "Open as new data" if "Open as new data" in app.state.activity.question.answers else "Replace")
        assert (len(app.state.table), app.state.target, app.state.campaign.n_points) == (19, 2.0, kept)
        assert app.state.campaign.pending.to_numpy().tolist() == pending[:kept].tolist()


@pytest.mark.parametrize(
    ("name", "value"),
    [("kernel", "rq"), ("target", 0), ("pending", [[10**6, 1]]), ("species", ["Xe"]), ("batch_size", 0), ("seed", -1)],
)
def test_saved_work_with_a_bad_value_replaces_nothing(app, name, value, tmp_path):
    app.save_work(path := tmp_path / "work.json")
    work = json.loads(path.read_text())
    work["settings"][name] = value
    use(app, "Step")
    with pytest.raises(InputError, match="unchanged"):
        app.open_work(json.dumps(work).encode())
    assert app.state.campaign.n_points == 8


def test_a_finished_replay_says_no_next_point_and_is_not_dropped_unasked():
    app = ActiveLearningDashboard(Campaign.from_ground_truth(adsorption.example().iloc[::9]).run())
    finished = app.state.campaign.n_points
    assert ("Done." in words(app), "next point" in words(app)) == (True, False)
    app.state.kernel_trial = (0, 1)
    app.panel = "Kernels"
    plots(app)["Kernels by error"].layers[0].on_click(0)
    assert app.state.campaign.n_points == finished
    use(app, "Start again")
    use(app, "Undo")
    assert (app.state.protocol, app.state.campaign.n_points) == ("default", finished)


def test_the_races_headline_is_its_winner():
    errors = {"default": [9, 8], "published": [9, 4], "random": [4, 3]}
    rows = [(name, 6 + step, error, error) for name, each in errors.items() for step, error in enumerate(each)]
    race = adsorption.Race(rows, columns=["protocol", "n_points", "mre_a", "worst_mre"])
    assert [line.split(":")[0] for line in adsorption.findings.race(race)] == ["Random", "Published", "Default"]
