from pathlib import Path

import pandas as pd
import pytest

from chemwidgets import InputError, doe
from chemwidgets.common.files import File
from chemwidgets.common.tables import edit_cells
from chemwidgets.widgets import DoEWorkbench
from tests.widgets import driving
from tests.widgets.driving import use

CASES = Path(__file__).parents[2] / "cases" / "doe"
MESSY = File(
    "runs.csv",
    b"""vial no,day,metal,temp,yield
001,1,Co,20,40.2
002,1,CO,20,50.9
003,1,Co,60,48.1

004,1,CO,60,57.7
5.10,2,Co,20,45.3
5.1,2,CO,20,54.6
007,2,Co,60,
008,2,CO,60,63.2
009,3,Co,20,36.9
010,3,CO,20,47.4
011,3,Co,60,44.6
012,3,CO,60,55.1
""",
)


@pytest.fixture
def answered():
    app = DoEWorkbench()
    driving.upload(app, "Open data", MESSY, fails=True)
    use(app, "A block", fails=True)
    use(app, "Two levels")
    return app


def test_answers_are_saved_and_reproduced(answered, tmp_path):
    assert answered.state.model.space.names == ["metal", "temp", "day"]
    answered.save_work(tmp_path / "work.json")
    reopened = DoEWorkbench()
    reopened.open_work(tmp_path / "work.json")
    assert reopened.error is None
    pd.testing.assert_frame_equal(driving.run_python(reopened)["model"].runs, answered.state.model.runs)


def test_runs_go_by_their_own_names(answered):
    answered.state.toggle_run(4)
    answered.panel = "Residuals"
    runs = driving.tables(answered)["Residuals by run"].frame
    assert runs.index[3:7].tolist() == ["004", "5.10", "5.1", "008"]
    assert runs.filter(like="observed").iloc[4].item() == 45.3
    answered.panel = "Data"
    assert "Vial no 007 left out" in driving.words(answered)


def test_the_card_changes_roles_units_and_capitals(answered):
    answered.panel = "Data"
    use(answered, "Unit of temp", "°C")
    use(answered, "Role of day", "not used")
    use(answered, "Capitals tell levels of metal apart", False)
    use(answered, "Role of metal", "label")
    model = driving.run_python(answered)["model"]
    assert [factor.label for factor in model.space.factors] == ["temp (°C)"]


def test_an_edit_changes_no_role():
    app = DoEWorkbench(CASES / "factor_named_purity.csv")
    app.panel = "Data"
    driving.tables(app)["Runs"].on_edit(edit_cells(app.state.table, 0, 2, [["96"], ["97"], ["91"], ["98"]]))
    assert app.state.model.factors == ["temp", "time", "feed purity"]
    assert app.state.reading.entries["feed purity"].source == "guessed"


def test_a_plan_is_typed_with_units_and_numbered_levels():
    app = DoEWorkbench()
    app.panel = "Plan"

    def type_in(row, column, *cells):
        table = next(table for title, table in driving.tables(app).items() if title.startswith("Factors"))
        table.on_edit(edit_cells(table.frame, row, column, [cells]))

    type_in(0, 2, "2 h")
    type_in(1, 1, "313.15 K", "80 °C", "°C", "2 K")
    type_in(2, 0, "lot", "", "", "", "", "1.1, 1.10")
    assert app.state.design.space.factors == (
        doe.Factor("time", 20, 120, "min", step=1),
        doe.Factor("temp", 40, 80, "°C", step=2),
        doe.Factor("lot", levels=("1.1", "1.10")),
    )
    with pytest.raises(InputError, match="row of time"):
        type_in(0, 2, "5 bar")


def planned(app):
    return (
        app.state.plan_factors.set_index("factor")[["low", "high", "levels"]].astype(object).fillna("").to_dict("split")
    )


def test_the_plan_starts_from_a_table_and_follows_its_reading_until_it_is_edited():
    table = pd.DataFrame({"rate (K/min)": [2, 8] * 6, "flux": [*"AABB"] * 3, "kiln": sorted([1, 2, 3] * 4)})
    table["gloss (GU)"] = table["rate (K/min)"] + table["kiln"].map({1: 0, 2: 9, 3: -7}) + table.index % 5 / 9
    app = DoEWorkbench()
    driving.upload(app, "Open data", File("glaze.csv", table.to_csv(index=False).encode()), fails=True)
    use(app, "A block")
    assert planned(app)["data"] == [[2, 8, ""], ["", "", "A; B"]]
    assert app.state.design.run_sheet().columns.tolist()[:4] == ["run", "rate", "flux", "gloss"]

    wider = table.replace({"rate (K/min)": {8: 10}})
    driving.upload(app, "Open data", File("glaze.csv", wider.to_csv(index=False).encode()))
    use(app, "Replace")
    assert planned(app)["data"] == [[2, 10, ""], ["", "", "A; B"]]
    app.state.plan_factors = app.state.plan_factors.assign(high=[20, None])
    app.state.set_role("flux", "not used")
    driving.upload(app, "Open data", File("glaze.csv", table.to_csv(index=False).encode()))
    use(app, "Replace")
    assert planned(app)["data"] == [[2, 20, ""], ["", "", "A; B"]]


def test_the_plan_for_a_table_of_blends_is_a_mixture():
    blends = doe.design(dict.fromkeys("abc", (0, 250)), "simplex centroid", mixture=True, total=250).table
    app = DoEWorkbench(blends.drop(columns="run").assign(y=blends.index**0.5))
    assert app.state.design.table[list("abc")].sum(axis=1).tolist() == pytest.approx([250] * app.state.design.n_runs)
