"""The stage Next runs, used as a chemist would."""

import io
import warnings

import docx
import pandas as pd
import pytest

from chemwidgets import doe, read_table
from chemwidgets.common.files import File
from chemwidgets.common.tables import to_csv
from chemwidgets.widgets import DoEWorkbench
from chemwidgets.widgets.kit import TableView
from tests.widgets import driving

SCREEN = doe.example_screen()
SHELF = SCREEN[["ligand", "base", "solvent", "temp"]]


def csv(table, name="table.csv"):
    return File(name, to_csv(table))


def send(app, title, **message):
    [view] = [
        view
        for view in app.views()
        if isinstance(view, TableView) and "cw-hidden" not in view._dom_classes and view.table.title.startswith(title)
    ]
    view._answer(None, message, None)


def filled(app):
    sheet = read_table(driving.download(app, "Run sheet (xlsx)"))
    truth = SCREEN.set_index(list(SHELF))["yield"]
    settings = sheet[["ligand", "base", "solvent", "temp (°C)"]].itertuples(index=False, name=None)
    return sheet.assign(**{"yield (%)": truth[list(settings)].to_numpy()})


@pytest.fixture
def app():
    app = DoEWorkbench()
    app.panel = "Suggest"
    return app


@pytest.fixture
def playing(app):
    driving.use(app, "Try a simulated screen")
    driving.use(app, "Open")
    return app


def test_it_continues_from_the_example_design(app):
    assert app.error is None
    assert app.state.suggestion.table.equals(doe.suggest(doe.example(), "yield").table)
    assert {"Best so far", "Which factors matter"} <= set(driving.plots(app))


def test_from_a_shelf_through_run_sheets_however_they_come_back(app, tmp_path):
    driving.upload(app, "Upload candidates", csv(SHELF))
    assert "no results yet" in driving.words(app)
    driving.upload(app, "Upload structures or descriptors", csv(SHELF[["base"]].head(1)), fails=True)
    driving.upload(app, "Upload structures or descriptors", csv(SCREEN[["ligand", "ligand SMILES"]].drop_duplicates()))
    driving.upload(app, "Upload results", csv(filled(app)))
    driving.upload(app, "Upload results", csv(filled(app)))
    driving.upload(app, "Upload results", csv(filled(app).tail(5)))
    driving.upload(app, "Open data", csv(filled(app)))
    driving.use(app, "Replace")
    assert "best of 20 results" in driving.words(app)
    assert app.state.table["run"].tolist() == list(range(1, 21))
    assert "trust in likeness" in app.state.suggestion.importance

    before = app.state.suggestion.settings
    app.save_work(tmp_path / "work.json")
    other = DoEWorkbench()
    other.open_work(tmp_path / "work.json")
    assert other.state.suggestion.settings == before


def test_typed_results_a_failure_and_a_slip(playing):
    app, state = playing, playing.state
    driving.use(app, "Type the results below")
    assert state.table[["yield", "impurity"]].isna().sum().tolist() == [5, 5]
    send(app, "Results", type="edit", row=10, column=4, block=[["55"], ["failed"], ["7o"]])
    assert "'7o'" in str(app.error)
    send(app, "Results", type="edit", row=12, column=4, block=[["70 %"]])
    assert app.error is None
    assert state.suggestion.results_so_far["yield (%)"][10:13].tolist() == [55, 0, 70]
    assert b"failed" in driving.download(app, "Run sheet (CSV)").content
    send(app, "Results", type="edit", row=13, column=4, block=[["spilt"]])
    driving.use(app, "No result yet")
    assert "best of 13 results" in driving.words(app)


def test_veto_hold_and_own_run(playing):
    app, state = playing, playing.state
    first = state.suggestion.settings[0]
    send(app, "Next runs", type="click", row=0)
    assert first not in state.suggestion.settings
    send(app, "Vetoed", type="click", row=0)
    assert state.suggestion.settings[0] == first
    driving.use(app, "solvent", "DMF")
    driving.use(app, "Hold at these settings", "solvent")
    assert set(state.suggestion.table["solvent"]) == {"DMF"}
    driving.use(app, "Add as my own run")
    assert state.table["solvent"].iloc[-1] == "DMF"
    assert "Pending" in driving.words(app)
    driving.use(app, "Undo")
    assert len(state.table) == 10


def test_two_goals_the_map_the_code_and_the_report(playing):
    app = playing
    driving.use(app, "Look up the results")
    assert app.state.table["impurity"].count() == 15
    driving.use(app, "Goal for impurity", "Minimise")
    driving.use(app, "Weigh them by", "Pareto front")
    assert "Pareto front" in driving.plots(app)
    assert "Pareto" in docx.Document(io.BytesIO(driving.report(app)[1])).paragraphs[0].text + driving.words(app)
    app.panel = "Search map"
    driving.use(app, "Up", "ligand")
    assert driving.words(app).count("<figure>") == 12
    app.panel = "Candidates"
    assert "yield" not in driving.tables(app)["Candidates"].frame
    app.panel = "Race"
    variables = driving.run_python(app)
    assert variables["suggestion"].settings == app.state.suggestion.settings
    assert variables["race"].verdict == app.state.race.verdict


def test_a_complete_table_is_raced_against_the_students_picks(app):
    assert "Race" not in app.panel_titles
    driving.upload(app, "Open data", csv(SCREEN[::7]))
    app.panel = "Race"
    driving.use(app, "Next batch")
    driving.use(app, "ligand", "XPhos")
    driving.use(app, "Make this run")
    driving.use(app, "Make this run", fails=True)
    assert driving.tables(app)["Standings"].frame["runs"].tolist() == [10, 10, 1, 10]
    assert driving.tables(app)["Your picks"].frame["ligand"].tolist() == ["XPhos"]


def test_the_virtual_lab_is_played_to_the_end_of_its_budget(app):
    app.panel = "Virtual lab"
    driving.use(app, "Budget of runs", 18)
    driving.use(app, "Start a new lab")
    driving.use(app, "Start")
    app.panel = "Suggest"
    for _ in range(4):
        driving.use(app, "Run the batch in the lab")
    assert len(app.state.table) == app.state.lab.used == 18
    truth = app.state.open_lab.reveal(app.state.suggestion.best_settings).table["true yield"]
    assert truth["Yours"] > truth["Best possible"] - 4
    app.panel = "Virtual lab"
    driving.use(app, "Reveal the truth")


def test_other_candidates_do_not_drop_results_unasked(playing):
    driving.upload(playing, "Upload candidates", csv(pd.DataFrame({"pH": [5, 6, 7], "salt": [1, 3, 2]})))
    assert len(playing.state.table) == 10
    driving.use(playing, "Drop the runs")
    assert playing.state.table.empty


def test_a_new_search_over_the_factors_under_plan(app):
    driving.use(app, "Start a new search")
    driving.use(app, "Start")
    driving.use(app, "Responses, one a line", "cost (EUR)")
    driving.use(app, "Type the results below")
    send(app, "Results", type="edit", row=0, column=4, block=[["5"], ["3"], ["8"], ["9"], ["4"]])
    assert "lowest cost, the best of 5 results is 3 EUR" in driving.words(app)


@pytest.mark.parametrize("results_first", [True, False])
def test_a_chemists_results_and_shelf_open_in_either_order(app, results_first):
    made = SCREEN.sample(8, random_state=3)[[*SHELF, "yield"]].astype({"yield": object})
    made.iloc[0, -1] = "failed"
    uploads = [("Open data", csv(made)), ("Upload candidates", csv(SHELF))]
    with warnings.catch_warnings(action="ignore"):
        for label, file in uploads if results_first else uploads[::-1]:
            controls, field = driving.find_field(app, label)
            controls.use(field, lambda file=file: [file])
            if app.state.activity.question:
                driving.use(app, "Replace")
    assert app.error is None
    assert app.state.suggestion.table.index.equals(doe.suggest(made, "yield", candidates=SHELF).table.index)


def test_the_sheet_of_a_batch_being_typed_holds_no_other_batch(playing):
    def sheet():
        return read_table(driving.download(playing, "Run sheet (xlsx)"))

    batch = playing.state.suggestion.runs["ligand"].tolist()
    driving.use(playing, "Type the results below")
    assert sheet()["ligand"][10:].tolist() == batch
    driving.use(playing, "Add this batch too")
    assert len(sheet()) == 20
    send(playing, "Results", type="edit", row=10, column=4, block=[["5"]] * 10)
    assert len(sheet()) == 25


def test_opening_a_failed_run_says_that_the_search_counts_it(app):
    made = SCREEN.sample(12, random_state=3)[[*SHELF, "yield"]].astype({"yield": object})
    made.iloc[0, -1] = "failed"
    with warnings.catch_warnings(action="ignore"):
        driving.upload(app, "Open data", csv(made))
    [remark] = app.state.activity.remarks
    assert "A search for the next runs reads such words" in remark
    assert "Failed, and counted as 0%" in driving.words(app)


def test_bounds_can_be_changed_when_a_result_passes_them(playing):
    send(playing, "Results", type="edit", row=0, column=4, block=[["850"]])
    assert "far outside its bounds" in str(playing.error)
    driving.use(playing, "Highest possible yield (%)", 1000)
    assert "best of 10 results is 850%" in driving.words(playing)
