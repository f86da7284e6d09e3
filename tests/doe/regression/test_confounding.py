"""No later step forgets what the runs confound."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, doe, read_table
from chemwidgets.common.errors import InputWarning

CASES = Path(__file__).parents[2] / "cases" / "doe"


def quietly(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return doe.fit(*arguments, **options)


def test_curvature_is_its_own_term_whatever_the_order_of_the_columns():
    table = read_table(CASES / "centre_points.csv")
    centre = table["temp"] == 60
    with pytest.warns(InputWarning, match="curvature with"):
        model = doe.fit(table, "yield", terms="saturated")
    assert model.coefficients.loc["curvature", "estimate"] == pytest.approx(
        table["yield"][~centre].mean() - table["yield"][centre].mean()
    )
    assert doe.fit(table, "yield").curvature["estimate"] == pytest.approx(model.curvature["estimate"])
    assert "can go" not in doe.fit(table, "yield").verdict
    turned = quietly(table[["time", "base", "temp", "yield"]], "yield", terms="saturated")
    pd.testing.assert_frame_equal(
        turned.predict({"temp": 60, "base": 3, "time": 6}), model.predict({"temp": 60, "base": 3, "time": 6})
    )
    with pytest.raises(InputError, match="Axial runs"):
        doe.stationary_point(model)


@pytest.mark.parametrize("curved", ["a", "b", "c"])
@pytest.mark.parametrize("terms", ["saturated", ["a^2", "b", "c"]])
def test_an_optimum_covers_whichever_factor_curves_and_axial_runs_settle_it(curved, terms):
    def bench(table, noise=0.3):
        truth = 75 + (table[list("abc")] - 10) / 5 @ [3, 2, 1] - 15 * ((table[curved] - 10) / 5) ** 2
        return truth + np.random.default_rng(1).normal(0, noise, len(table))

    sheet = doe.design(dict.fromkeys("abc", (5, 15, 2)), "full factorial", centre_points=4).run_sheet()
    model = doe.autotune(quietly(sheet.assign(response=bench(sheet)), "response", terms=terms)).best
    best = doe.optimize(model)
    assert "No optimum can be promised" in best.summary
    assert "Axial runs" in best.summary
    assert "predicts well" not in model.verdict
    assert (
        best.predictions["low"].item() < bench(best.settings.to_frame().T, 0).item() < best.predictions["high"].item()
    )

    more = doe.settle(model).run_sheet()
    settled = doe.autotune(doe.fit(more.assign(response=bench(more)), "response", terms="saturated")).best
    assert f"{curved}^2" in settled.terms
    assert not settled.unsettled


def test_limits_span_the_fits_with_each_partner():
    sheet = doe.design(dict.fromkeys("abcd", (-1, 1)), generators=["D=ABC"], replicates=2, centre_points=0).run_sheet()
    sheet["response"] = sheet.eval("a + 5*c*d") + np.random.default_rng(0).normal(0, 0.3, 16)
    tuned = doe.autotune(quietly(sheet, "response", terms="interaction")).best
    assert tuned.unsettled["a*b"] == ["c*d"]
    assert "c*d" in tuned.aliases
    assert "c*d" in " ".join(tuned.notes)
    model, unrun = doe.fit(sheet, "response", terms=["a*b", "c", "d"]), {"a": 1, "b": 1, "c": 1, "d": -1}
    limits = model.predict(unrun).iloc[0]
    assert limits["low"] < -4 < 6 < limits["high"]
    made = model.predict(sheet)
    assert (made["high"] - made["low"]).max() < 2
    more = doe.settle(model).run_sheet()
    assert not doe.fit(more.assign(response=np.arange(len(more)) ** 0.5), "response", terms=["a*b", "c*d"]).aliases


def test_a_searched_model_is_judged_by_the_nested_figure():
    tuning = doe.autotune(doe.fit(CASES / "definitive_screening.csv", "y", terms="squared"))
    assert tuning.best.q2 > 0.95
    assert tuning.best.verdict.startswith(f"Nested Q² {tuning.nested_q2:.2f}")
    assert "predicts well" not in tuning.best.verdict
    assert "predicts poorly" in doe.optimize(tuning.best).notes[0]


def test_a_poor_model_confirms_nothing():
    model, middle = doe.fit(doe.example(), "yield"), {"time": 40, "temp": 65, "catalyst": 3}
    found = doe.confirm(model, middle, model.predict(middle)["prediction"].item())
    assert (found.within, found.confirmed) == (True, False)
    assert repr(found).startswith("Inconclusive")
    good = doe.fit(doe.example(), "yield", terms="saturated")
    assert doe.confirm(good, middle, good.predict(middle)["prediction"].item()).confirmed


def test_settings_that_were_recorded_as_they_came_out_hide_no_confounding():
    rng, table = np.random.default_rng(0), read_table(CASES / "centre_points.csv")
    table = table.assign(**{name: table[name] * rng.normal(1, 0.005, 12) for name in ("temp", "base", "time")})
    for terms in ("squared", ["temp^2", "base", "time"]):
        best = doe.optimize(doe.autotune(quietly(table, "yield", ["temp", "base", "time"], terms)).best)
        assert "Axial runs" in best.summary


def test_a_crossed_mixture_model_has_no_rival():
    factors = {"a": (0, 1), "b": (0, 1), "c": (0, 1), "temp": (40, 80)}
    sheet = doe.design(factors, n_runs=20, mixture=True, terms="crossed").run_sheet()
    assert not doe.fit(sheet.assign(response=np.arange(20) ** 0.5), "response", terms="crossed").rivals


def test_limits_cover_a_curvature_that_the_model_leaves_out():
    runs = doe.design(dict.fromkeys("abcde", (-1, 1)), "full factorial", centre_points=2).table
    runs["y"] = runs.eval("3*a - 12*c**2") + np.random.default_rng(0).normal(0, 0.3, len(runs))
    model = doe.fit(runs, "y", list("abcde"))
    found = model.predict({"a": 1, "b": 1, "c": 0, "d": 1, "e": 1}).iloc[0]
    assert found["low"] < 3 - 12 < 3 < found["high"]  # whether or not it is c that curves
