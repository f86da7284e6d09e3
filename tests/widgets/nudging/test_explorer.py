import joblib
import numpy as np
import pandas as pd
import pytest

from chemwidgets import nudging
from chemwidgets.common.files import File
from chemwidgets.widgets import NudgingExplorer
from tests.widgets import driving

QUICK = {"n_samples": 300, "repeats": 1, "learner": "ridge", "regressor": "linear"}
HOSTILE = "<img src=x onerror=alert(1)>'\")"


@pytest.fixture(autouse=True)
def one_worker():
    with joblib.parallel_config(n_jobs=1):
        yield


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
    driving.upload(app, "Open data", File("trial.csv", table.to_csv(index=False, sep=";", decimal=",").encode()))
    app.state.set(**QUICK)
    assert app.panel == "Trial"
    assert not driving.plots(app)
    driving.use(app, HOSTILE)
    driving.use(app, "usual")
    means = table.groupby("arm")["outcome"].mean()
    assert app.state.average.ate == pytest.approx(means[HOSTILE] - means["usual"])

    app.panel = "Whom to nudge"
    assert not driving.plots(app)
    driving.use(app, "Features", "category_1")
    driving.use(app, "These predate the nudge")
    driving.use(app, "A higher outcome is better", False)
    driving.upload(app, "Rank other people", File("new.csv", table[:20].to_csv(index=False).encode()))
    assert app.state.effect.features == [HOSTILE, "gender"]
    assert driving.tables(app)["People, best first"].frame["effect"].is_monotonic_increasing

    variables = driving.run_python(app)
    pd.testing.assert_frame_equal(variables["choices"], app.state.choices)
    for panel in ("Trial", "Subgroups", "Power", "Python"):
        app.panel = panel
        assert app.error is None
        assert "<img" not in driving.words(app)
    app.save_work(tmp_path / "work.json")
    reopened = NudgingExplorer()
    reopened.open_work(tmp_path / "work.json")
    pd.testing.assert_frame_equal(reopened.state.choices, app.state.choices)


def test_a_table_that_is_no_trial_is_refused():
    app = NudgingExplorer()
    driving.upload(app, "Open data", File("names.csv", b"name,town\nAda,Leeds\n"), fails=True)
    assert "names.csv" in str(app.error)
    assert app.state.table is None
