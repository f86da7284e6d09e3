"""The explorer on trials with many arms, take-up or dropouts, on several studies, and on a second file."""

import json

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, nudging
from chemwidgets.common.files import File
from chemwidgets.widgets import NudgingExplorer
from tests.nudging.pooling.test_pooling import study
from tests.nudging.trials.test_designs import observational
from tests.nudging.trials.test_hidden_designs import drifting
from tests.widgets import driving
from tests.widgets.nudging.test_explorer import CASES, QUICK, answer, reopened


def csv(table, name="trial.csv"):
    return File(name, table.to_csv(index=False).encode())


def offer(app, label, *files):
    controls, button = driving.find_field(app, label)
    controls.use(button, lambda: list(files))


def test_many_arms_open_on_their_own_tab(tmp_path):
    app = NudgingExplorer(**QUICK)
    offer(app, "Open data", csv(nudging.megastudy()))
    assert app.panel == "Arms"
    assert "Sweep" not in app.panel_titles
    driving.use(app, "These predate the nudge")
    assert set(driving.tables(app)) == {"Arms, best first", "Each person's best arm"}
    variables = driving.run_python(app)
    pd.testing.assert_frame_equal(variables["arms"].table, app.state.arms.table)
    assert reopened(app, tmp_path).state.arms.verdict == app.state.arms.verdict
    assert b"Dunnett" in driving.report(app, "Web page")[1]


def test_take_up_and_a_size_in_percentage_points():
    table = pd.read_csv(CASES / "take_up.csv")
    app = NudgingExplorer(table.assign(outcome=table["outcome"] > 1), **QUICK)
    driving.use(app, "Who took it up", "opened_letter")
    assert "Effect among compliers" in driving.tables(app)
    assert driving.run_python(app)["effect"].complier_effect == app.state.average.complier_effect
    app.panel = "Power"
    driving.use(app, "Percentage points to detect", 5)
    assert (
        f"5 percentage points in 80% of trials like yours, you need about {app.state.average.people_needed(0.05):,}"
        in driving.words(app)
    )


def test_a_doubly_robust_average_waits_until_the_features_are_confirmed():
    app = NudgingExplorer(observational(5), **QUICK)
    assert not driving.plots(app)
    driving.use(app, "These predate the nudge")
    assert "doubly robust" in driving.words(app)


def test_people_given_to_open_data_are_ranked_and_do_not_upset_the_simulated_study():
    app = NudgingExplorer(CASES / "unequal_chance.csv", **QUICK, blocks="site", confirmed=True)
    driving.upload(app, "Open data", CASES / "people_to_rank.csv")
    answer(app, "Rank them")
    assert (app.panel, len(app.state.table)) == ("Whom to nudge", 800)
    assert "people_to_rank.csv" in driving.tables(app)["People, best first"].caption.data
    driving.upload(app, "Rank other people", File("towns.csv", b"town,age\nLeeds,3\n"), fails=True)
    assert "towns.csv lacks 'site'" in str(app.error)
    driving.use(app, "Data", "Simulated")
    assert (len(app.state.choices), len(app.state.candidates)) == (300, 4)


def test_a_corrected_table_keeps_what_was_said_and_another_trial_does_not():
    table = pd.read_csv(CASES / "unequal_chance.csv")
    app = NudgingExplorer(table, **QUICK, blocks=False, confirmed=True, adjust=True, candidates=table[:5], budget=0.4)
    for corrected in (
        table[3:].sample(frac=1, random_state=0),
        table[3:].sample(frac=1, random_state=0).assign(age=lambda t: t["age"] + 1),
    ):
        app.history.mark_saved()
        driving.upload(app, "Open data", csv(corrected))
        assert (app.state.blocks, app.state.adjustment, app.state.budget, len(app.state.candidates)) == (
            False,
            True,
            0.4,
            5,
        )
    app.history.mark_saved()
    offer(app, "Open data", csv(table.assign(outcome=table["outcome"].round(1) + 0.001, age=np.roll(table["age"], 1))))
    assert (app.error.option, app.state.confirmed, app.state.n_samples) == ("blocks", False, 300)


@pytest.mark.parametrize(
    "bad",
    [
        {"learner": "oracle"},
        {"swept": "x"},
        {"balance": 2},
        {"cluster": "nowhere"},
        {"roles": {"age": "boss"}},
        {"study_options": {"a": {}}},
    ],
)
def test_saved_work_with_a_bad_value_is_refused(bad, tmp_path):
    app = NudgingExplorer(nudging.example()[:50])
    app.save_work(path := tmp_path / "work.json")
    work = json.loads(path.read_text())
    path.write_text(json.dumps(work | {"settings": work["settings"] | bad | {"seed": 9}}))
    with pytest.raises(InputError, match="yours is unchanged"):
        app.open_work(path)
    assert app.state.seed == 0


def test_the_sliders_reach_the_related_studies():
    app = NudgingExplorer(n_studies=4, study_size=100)
    app.panel = "Pool studies"
    for layer, value in zip(nudging.LAYERS.values(), (2, 1, 0, 0, 0), strict=True):
        driving.use(app, layer.label, value)
    assert len({each.correlation.to_numpy().tobytes() for each in app.state.related}) == 1
    assert app.state.pooled.table["domain"].nunique() == 2
    assert driving.run_python(app)["pooled"].verdict == app.state.pooled.verdict


def test_uploaded_studies_are_asked_about_labelled_saved_and_reported(tmp_path):
    app = NudgingExplorer(n_studies=2, study_size=50)
    app.panel = "Pool studies"
    driving.upload(app, "Add studies", csv(study(0), "a.csv"))
    assert "at least two" in driving.words(app)
    coded = study(1).assign(y=lambda table: table["y"].where(table.index % 20 > 0, -99))
    offer(app, "Add studies", csv(coded, "b.csv"), csv(study(2), "c.csv"))
    answer(app, "Yes, missing")
    driving.use(app, "Domain", "health")
    assert len(driving.plots(app)) == 1  # the forest, which needs no features
    driving.use(app, "These predate the nudge")
    table = app.state.pooled.table
    assert (table["people"].tolist(), table["domain"]["a.csv"]) == ([200, 190, 200], "health")
    pd.testing.assert_frame_equal(reopened(app, tmp_path).state.pooled.table, table)
    pd.testing.assert_frame_equal(driving.run_python(app)["effects"], app.state.study_limits)
    assert b"Paule and Mandel" in driving.report(app, "Web page")[1]
    driving.use(app, "Shared features", "x")
    driving.use(app, "Remove this study")
    assert (list(app.state.pooled.effects), app.state.pooled.features) == (["b.csv", "c.csv"], [])


def test_an_open_trial_joins_the_pool_with_its_design_and_hides_the_simulated_studies():
    app = NudgingExplorer(CASES / "unequal_chance.csv", blocks="site")
    app.panel = "Pool studies"
    assert not driving.plots(app)
    driving.use(app, "Add the open trial")
    driving.upload(app, "Add studies", CASES / "take_up.csv")
    assert app.state.pooled.table["effect"]["unequal_chance.csv"] == app.state.average.ate


def test_each_uploaded_study_shows_its_reading_which_can_be_corrected(tmp_path):
    app = NudgingExplorer(n_studies=2, study_size=50)
    app.panel = "Pool studies"
    driving.upload(app, "Add studies", csv(study(0).assign(ward=np.arange(200) % 4, spent=study(5, 3)["x"]), "a.csv"))
    assert app.state.study_reading.columns("feature") == ["x", "ward", "spent"]
    driving.upload(app, "Add studies", csv(study(1), "b.csv"))
    driving.use(app, "Role of ward", "block")
    driving.use(app, "Role of spent", "outcome")
    driving.use(app, "Unit of x", "kg")
    first, second = (study.trial for study in app.state.pooled.studies)
    assert (first.block, first.outcome, first.reading.unit("x"), second.outcome) == ("ward", "spent", "kg", "y")
    pd.testing.assert_frame_equal(reopened(app, tmp_path).state.pooled.table, app.state.pooled.table)
    driving.use(app, "Role of ward", "category")
    assert app.state.pooled.studies[0].trial.block is None
    driving.use(app, "Read this study afresh")
    assert app.state.pooled.studies[0].trial.outcome == "y"
    driving.use(app, "Role of y", "other outcome", fails=True)
    assert app.error.question.startswith("In a.csv:")


def test_features_that_were_switched_off_stay_off_in_the_pool():
    app = NudgingExplorer(study(0), features=())
    app.panel = "Pool studies"
    driving.use(app, "Add the open trial")
    driving.upload(app, "Add studies", csv(study(1), "b.csv"))
    assert app.state.pooled.features == []


def test_a_chance_that_changed_down_the_rows_is_settled_and_saved(tmp_path):
    app = NudgingExplorer(drifting(), **QUICK)
    answer(app, "Yes, compare neighbours by row order")
    assert "No clear effect" in driving.words(app)
    assert reopened(app, tmp_path).state.average.ate == app.state.average.ate


def test_a_trial_with_no_features_has_none_to_confirm():
    app = NudgingExplorer(nudging.example()[["nudge", "outcome"]], **QUICK)
    for app.panel in ("Trial", "Subgroups", "Whom to nudge"):
        assert "fixed before the nudge" not in driving.words(app)
    assert "cannot be tested" in driving.words(app)
    assert app.report()
