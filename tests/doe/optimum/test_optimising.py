from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from chemwidgets import InputError, doe
from chemwidgets.common.errors import Cancelled

NAMES = ["a", "b", "c"]


def random_surface(seed, **options):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(list(product((0, 5, 10), (0, 5, 10), (0, 5, 10), "KLM")), columns=[*NAMES, "q"])
    return doe.fit(table.assign(y=rng.normal(size=len(table))), "y", [*NAMES, "q"], "saturated", **options)


GRID = pd.DataFrame(list(product(*[np.linspace(0, 10, 21)] * 3, "KLM")), columns=[*NAMES, "q"])


@pytest.mark.parametrize("seed", range(8))
def test_no_point_of_a_grid_beats_the_optimum(seed):
    model = random_surface(seed)
    values = model.predict(GRID)["prediction"]
    assert doe.optimize(model, "max").prediction >= values.max() - 1e-7
    assert doe.optimize(model, "min").prediction <= values.min() + 1e-7
    best = doe.optimize(model, "max", fixed={"c": 2.5, "q": "L"}, constraints=["3 <= a + b/2 <= 8"])
    assert best.prediction >= values[GRID.eval("c == 2.5 and q == 'L' and 3 <= a + b/2 <= 8")].max() - 1e-7
    assert best.settings[["c", "q"]].tolist() == [2.5, "L"]
    assert 3 - 1e-6 <= best.settings["a"] + best.settings["b"] / 2 <= 8 + 1e-6
    assert model.predict(best.settings)["prediction"].item() == pytest.approx(best.prediction)


@pytest.mark.parametrize("seed", range(6))
def test_desirability_beats_a_grid(seed):
    first, second = random_surface(seed), random_surface(seed + 100)
    second = doe.fit(
        second.study.table.rename(columns={"y": "z"}).iloc[3:], "z", [*NAMES, "q"], "saturated", ranges={"a": (2, 4)}
    )
    goals = {"y": doe.Goal("max", -0.5, 1.5, weight=2), "z": doe.Goal("target", -0.6, 0.3, 0.1, importance=3)}
    y, z = (model.predict(GRID)["prediction"] for model in (first, second))
    by_hand = (np.interp(y, [-0.5, 1.5], [0, 1]) ** 2 * np.interp(z, [-0.6, 0.1, 0.3], [0, 1, 0]) ** 3) ** 0.25
    best = doe.optimize([first, second], goals)
    assert by_hand.max() - 1e-3 <= best.desirability <= by_hand.max() + 0.05


def test_a_target_is_hit_or_said_to_be_out_of_reach():
    model = doe.fit(doe.example(), "yield", terms="saturated", transform="log")
    assert doe.optimize(model, 70).prediction == pytest.approx(70, abs=1e-4)
    assert "out of reach" in str(doe.optimize(model, goal="target", target=99).notes)
    assert "No setting meets every limit" in str(doe.optimize(model, doe.Goal("max", 95, 99)).notes)
    with pytest.raises(InputError, match="outside the studied range"):
        doe.optimize(model, fixed={"time": 500})


def test_the_optimum_stays_out_of_corners_that_no_run_was_near():
    sheet = doe.design(dict.fromkeys(NAMES, (-1, 1)), "rotatable composite").run_sheet()
    sheet["response"] = sheet[NAMES].sum(axis=1) + np.random.default_rng(0).normal(0, 0.1, len(sheet))
    model = doe.fit(sheet, "response", terms="saturated")
    assert not model.predict(doe.optimize(model).settings)["outside"].item()
    assert doe.optimize(model, region="box").settings.tolist() == pytest.approx([8**0.25] * 3)


def test_a_run_sheets_constraints_hold_for_its_optimum():
    sheet = doe.design({"a": (0, 1), "b": (0, 1)}, n_runs=12, constraints=["a + b <= 1.5"]).run_sheet()
    sheet["response"] = sheet["a"] + sheet["b"] + np.random.default_rng(0).normal(0, 0.01, 12)
    assert doe.optimize(doe.fit(sheet, "response")).settings.sum() == pytest.approx(1.5)


def test_the_probability_map_and_confirmation_agree_with_statsmodels():
    table = doe.example().rename(columns={"yield": "y"})
    model = doe.fit(table, "y", ["time", "temp"], "interaction")
    maps = doe.design_space(model, {"y": doe.Goal("target", 60, 75, 70)}, "time", "temp")
    point = {"time": maps.plane.x[30], "temp": maps.plane.y[10]}
    theirs = smf.ols("y ~ time*temp", table).fit().get_prediction(pd.DataFrame([point]))
    new_run = stats.t(model.df_residual, theirs.predicted_mean[0], theirs.se_obs[0])
    assert maps.probability[10, 30] == pytest.approx(new_run.cdf(75) - new_run.cdf(60))
    assert maps.specifications_met[10, 30] == (60 <= theirs.predicted_mean[0] <= 75)

    low, high = theirs.conf_int(obs=True)[0]
    assert [doe.confirm(model, point, value).within for value in (low - 0.01, low + 0.01, high + 0.01)] == [
        False,
        True,
        False,
    ]
    assert not doe.confirm(model, point, [low + 0.01] * 3).confirmed


@pytest.mark.parametrize("goal", ["max", "min"])
def test_each_step_of_the_ascent_is_the_best_at_its_distance(goal):
    model = random_surface(1)
    path = doe.steepest_ascent(model, goal, distances=[0.5, 2], fixed={"q": "M"}).path
    directions = stats.uniform_direction(3).rvs(3000, random_state=0)
    for distance, step in path.iterrows():
        assert np.linalg.norm(step[NAMES].astype(float) / 5 - 1) == pytest.approx(distance)
        sphere = model.predict(pd.DataFrame(5 + 5 * distance * directions, columns=NAMES).assign(q="M"))["prediction"]
        assert step["prediction"] == pytest.approx(sphere.agg(goal), abs=0.01)


def test_lenth_finds_the_planted_effects_by_his_formula():
    table = pd.DataFrame(list(product((-1, 1), repeat=4)), columns=list("abcd"))
    table["y"] = table.eval("4*a - 3*c + 2*a*c") + np.random.default_rng(1).normal(0, 0.5, 16)
    found = doe.lenth(doe.fit(table, "y", list("abcd")))
    effects = 2 * smf.ols("y ~ a*b*c*d", table).fit().params.iloc[1:].rename(lambda name: name.replace(":", "*"))
    assert found.effects["effect"].to_dict() == pytest.approx(effects.to_dict())
    small = effects.abs()[effects.abs() < 2.5 * 1.5 * effects.abs().median()]
    assert [found.margin, found.simultaneous_margin] == pytest.approx(
        1.5 * small.median() * np.array([2.57, 5.22]), rel=1e-3
    )
    assert found.active == ["a", "c", "a*c"]


def test_a_ternary_surface_has_the_pure_components_at_its_corners():
    sheet = doe.design(dict.fromkeys(NAMES, (0, 1)), "simplex centroid", mixture=True).run_sheet()
    sheet["response"] = sheet[NAMES] @ [1, 2, 3]
    surface = doe.surface(doe.fit(sheet, "response"), "a", "b")
    assert surface.plane.corners == ("a", "b", "c")
    assert surface.prediction[[0, 0, -1], [0, -1, 40]] == pytest.approx([1, 2, 3])
    assert np.isnan(surface.prediction[-1, 0])


@pytest.mark.parametrize("calls_before", [0, 5])
def test_the_search_stops_when_it_is_cancelled(calls_before):
    calls = []

    def cancel(fraction, message):
        calls.append(fraction)
        if len(calls) > calls_before:
            raise Cancelled

    with pytest.raises(Cancelled):
        doe.optimize(random_surface(0), progress=cancel)
    assert len(calls) == calls_before + 1


def test_a_path_that_breaks_the_plans_constraint_is_marked_as_outside():
    sheet = doe.design({"a": (0, 10), "b": (0, 10)}, n_runs=12, constraints=["a + b <= 14"]).run_sheet()
    sheet["response"] = sheet["a"] + sheet["b"] + np.random.default_rng(0).normal(0, 0.1, len(sheet))
    path = doe.steepest_ascent(doe.fit(sheet, "response"), distances=np.linspace(0, 1, 21)).path
    assert path["outside"].tolist() == (path["a"] + path["b"] > 14).tolist()


def test_with_no_goal_an_impurity_is_minimised_and_a_yield_maximised():
    for response, goal in {"impurity": "min", "yield": "max"}.items():
        model = doe.fit(doe.example(), response, terms="saturated")
        best = doe.optimize(model)
        assert best.dialled == doe.optimize(model, goal).dialled
        assert f"{response} was {goal}imised" in str(best)
        assert doe.steepest_ascent(model).path.equals(doe.steepest_ascent(model, goal).path)


def test_an_optimum_warns_of_a_model_that_misses_a_curve():
    dose = np.repeat([1.0, 2, 3, 4, 5], 3)
    runs = pd.DataFrame({"dose": dose, "y": 10 * dose - dose**2 + np.tile([-0.3, 0, 0.3], 5)})
    straight, curved = (doe.fit(runs, "y", factors=["dose"], terms=terms) for terms in ("linear", "squared"))
    assert straight.usable
    assert "lack of fit" in doe.optimize(straight, "max").notes[0]
    assert not any("lack of fit" in note for note in doe.optimize(curved, "max").notes)
