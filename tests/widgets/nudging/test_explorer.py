from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from chemwidgets import nudging
from chemwidgets.common.files import File
from chemwidgets.widgets import NudgingExplorer
from tests.widgets import driving

CASES = Path(__file__).parents[2] / "cases" / "nudging"
QUICK = {"n_samples": 300, "repeats": 1, "learner": "ridge", "regressor": "linear"}
HOSTILE = "<img src=x onerror=alert(1)>'\")"


@pytest.fixture(autouse=True)
def one_worker():
    with joblib.parallel_config(n_jobs=1):
        yield


def answer(app, words):
    controls, button = driving.find_field(app, words)
    controls.use(button, lambda: None)


def reopened(app, folder):
    app.save_work(folder / "work.json")
    other = NudgingExplorer()
    other.open_work(folder / "work.json")
    return other


def three_arm_trial():
    table = nudging.generate_datasets(1, n_samples=300, n_features_uncorrelated=2, n_features_correlated=1)[0].table
    arm = np.where(table.pop("nudge"), np.where(table.index % 2, "letter", HOSTILE), "usual")
    return table.rename(columns={"age": HOSTILE}).assign(arm=arm)


def test_each_parameter_has_a_control_that_reaches_the_study():
    app = NudgingExplorer()
    wanted = [2, 4, 0.15, 500, 0.4, 0.2, 0.9, False, 0.3, 0.1, 2, 4]
    for parameter, value in zip(nudging.PARAMETERS.values(), wanted, strict=True):
        driving.use(app, parameter.label, value)
    assert list(app.state.dataset.parameters.values()) == [*wanted[:-1], [4, 4]]
    assert set(driving.plots(app)) == {"Outcomes by arm", "True effect against age", "Correlation matrix"}


def test_the_matrix_that_is_drawn_is_the_studys_own():
    state = NudgingExplorer(seed=3, avg_correlation=0.3, n_rescale=2, linear=False).state
    assert state.same_correlations.correlation.equals(state.dataset.correlation)


def test_an_unreachable_correlation_gives_the_bound():
    app = NudgingExplorer(avg_correlation=0.6)
    driving.use(app, "Independent features", 15, fails=True)
    assert "below 0.3455" in str(app.error)


@pytest.mark.parametrize(
    "settings",
    [
        {"n_features_uncorrelated": 0, "n_features_correlated": 0},
        {"control_unique": 0, "control_precision": 1, "noise_frac": 0},
    ],
)
def test_degenerate_studies_open_every_panel(settings):
    driving.open_every_panel(NudgingExplorer(**QUICK, **settings))


def test_every_stage_and_every_sweep_draws():
    app = NudgingExplorer(**QUICK | {"n_samples": 100}, linear=False, avg_correlation=0.45)
    app.panel = "Pipeline"
    for stage in driving.find_field(app, "Stage")[1].options.values():
        driving.use(app, "Stage", stage)
    pd.testing.assert_frame_equal(
        driving.tables(app)["People after this stage"].frame[app.state.dataset.table.columns], app.state.dataset.table
    )
    app.panel = "Sweep"
    for parameter in nudging.PARAMETERS.values():
        driving.use(app, "Parameter", parameter.label)
        assert len(app.state.sweep.runs) >= 2


def test_the_python_gives_the_numbers_of_a_simulated_study():
    app = NudgingExplorer(**QUICK | {"learner": "X"}, seed=4, budget=0.4, adjust=True, batch_size=2)
    variables, state = driving.run_python(app), app.state
    assert variables["effect"].std_error == state.average.std_error
    assert variables["datasets"][1].table["outcome"].tolist() == state.batch_table["outcome"][300:].tolist()
    for name, shown in {"choices": state.choices, "subgroups": state.subgroups, "comparison": state.comparison}.items():
        pd.testing.assert_frame_equal(variables[name], shown)
    pd.testing.assert_frame_equal(variables["validation"].uplift, state.validation.uplift)
    pd.testing.assert_frame_equal(variables["sweep"].runs, state.sweep.runs)
    pd.testing.assert_frame_equal(variables["plan"].curve, state.power_plan.curve)


def test_an_uploaded_trial_is_asked_about_then_analysed(tmp_path):
    app, table = NudgingExplorer(), three_arm_trial()
    app.open_files([File("trial.csv", table.to_csv(index=False, sep=";", decimal=",").encode())])
    app.state.set(**QUICK)
    assert app.panel == "Arms"
    assert not driving.plots(app)
    answer(app, "usual")
    assert "<img" not in driving.words(app)
    app.panel = "Trial"
    answer(app, HOSTILE)
    means = table.groupby("arm")["outcome"].mean()
    assert app.state.average.ate == pytest.approx(means[HOSTILE] - means["usual"])

    app.panel = "Whom to nudge"
    assert not driving.plots(app)
    driving.use(app, "Features", "category_1")
    driving.use(app, "These predate the nudge")
    driving.use(app, "A higher outcome is better", False)
    driving.upload(app, "Rank other people", File("new.csv", table[:20].to_csv(index=False).encode()))
    assert app.state.effect.features == [HOSTILE, "gender"]
    assert driving.tables(app)["People, best first"].frame["Effect on outcome"].is_monotonic_increasing

    variables = driving.run_python(app)
    pd.testing.assert_frame_equal(variables["choices"], app.state.choices)
    for panel in ("Trial", "Subgroups", "Power", "Python"):
        app.panel = panel
        assert app.error is None
        assert "<img" not in driving.words(app)
    pd.testing.assert_frame_equal(reopened(app, tmp_path).state.choices, app.state.choices)


def test_a_table_that_is_no_trial_is_refused():
    app = NudgingExplorer()
    driving.upload(app, "Open data", File("names.csv", b"name,town\nAda,Leeds\n"), fails=True)
    assert "names.csv" in str(app.error)
    assert app.state.table is None


def test_five_thousand_people_are_five_thousand():
    app = NudgingExplorer()
    driving.use(app, nudging.PARAMETERS["n_samples"].label, "5,000")
    assert len(app.state.dataset.table) == 5000


def test_a_toss_up_is_asked_about_and_the_card_changes_any_role(tmp_path):
    table = pd.read_csv(CASES / "missing_codes.csv").rename(columns={"nudge": "letter", "outcome": "paid"})
    app = NudgingExplorer(table.assign(ward=np.arange(len(table)) % 5), **QUICK)
    assert "Which column is the treatment?" in app.error.question
    for words in ("letter", "paid", "Yes, missing"):
        answer(app, words)
    means = table[table["paid"] >= 0].groupby("letter")["paid"].mean()
    assert app.state.average.ate == pytest.approx(means[1] - means[0])
    assert driving.find_field(app, "Codes for missing")[1].value == "-99"

    driving.use(app, "Codes for missing", "-99; age: 18")
    driving.use(app, "Role of ward", "block")
    driving.use(app, "Unit of age", "years")
    assert (app.state.trial.block, app.state.missing["age"]) == ("ward", (-99, 18))
    driving.use(app, "Role of ward", "category")
    assert (app.state.trial.block, app.state.trial.encoder.labels[-1]) == (None, "ward = 4")
    driving.use(app, "Role of age", "not used")
    effect = driving.run_python(app)["effect"]
    assert (effect.features, effect.ate) == (["ward"], app.state.average.ate)
    assert effect.reading[["role", "unit"]].equals(app.state.reading.frame()[["role", "unit"]])
    assert reopened(app, tmp_path).state.reading.frame().equals(app.state.reading.frame())

    driving.use(app, "Role of paid", "not used", fails=True)
    assert "No column could be the outcome" in str(app.error)
    driving.use(app, "Role of age", "outcome", fails=True)
    answer(app, "Yes, missing")
    assert app.state.average.trial.outcome == "age"


def test_people_are_listed_by_name_and_a_second_file_is_asked_about(tmp_path):
    app = NudgingExplorer(CASES / "unequal_chance.csv", **QUICK, confirmed=True)
    assert app.state.reading.role("site") == "not used"
    answer(app, "Yes, within site")
    assert app.state.reading.entries["outcome"].source == "guessed"
    app.panel = "Whom to nudge"
    assert sorted(driving.tables(app)["People, best first"].frame.index) == list(range(2, 802))
    driving.upload(app, "Rank other people", CASES / "people_to_rank.csv")
    for shown in (app, reopened(app, tmp_path)):
        shown.panel = "Whom to nudge"
        households = driving.tables(shown)["People, best first"].frame["household"].to_dict()
        assert households == {"00011": "12.1", "00012": "12.10", "1004b": "13.1", "00014": "13.2"}

    controls, button = driving.find_field(app, "Rank other people")
    controls.use(button, lambda: [File("new.csv", b"site,age\nNorth,30\n\nSouth,-99\nNorth,44\nSouth,50\nSouth,old\n")])
    answer(app, "Yes, missing")
    assert driving.tables(app)["People, best first"].frame["unknown"].to_dict() == {
        2: "",
        4: "age",
        5: "",
        6: "",
        7: "age",
    }
    assert "old" in driving.words(app)
    assert driving.run_python(app)["choices"]["effect"].tolist() == app.state.choices["effect"].tolist()


def test_a_labelled_scale_is_an_outcome_on_screen_in_saved_work_and_in_the_python(tmp_path):
    table = pd.DataFrame({"arm": np.arange(60) % 2, "rating": [1, 2, 2, 5, 1, 5] * 10})
    labels = {"arm": {0: "control", 1: "letter"}, "rating": {1: "never", 2: "seldom", 5: "always"}}
    table.to_stata(tmp_path / "survey.dta", write_index=False, value_labels=labels)
    app = NudgingExplorer(tmp_path / "survey.dta", **QUICK)
    effects = app.state.average, reopened(app, tmp_path).state.average, driving.run_python(app)["effect"]
    assert [effect.ate for effect in effects] == pytest.approx([4 - 4 / 3] * 3)
