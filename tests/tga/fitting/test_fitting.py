from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from chemwidgets import InputError, tga
from chemwidgets.common.errors import Cancelled
from chemwidgets.tga.examples.datasets import EXAMPLE_MATERIAL
from chemwidgets.tga.fitting.mass_curves import MassCurves
from chemwidgets.tga.measured.windows import stretches_of
from chemwidgets.tga.physics.kinetics import R

SINGLE = tga.Material([tga.Component(180e3, 30, 0.85, 1.0)])
TRUTH = EXAMPLE_MATERIAL.table


def ramps(material, rates=(5, 10, 20), stop=900):
    return [material.simulate(tga.ramp(rate, 300, stop), step=1).as_run(f"{rate} K") for rate in rates]


@pytest.fixture(scope="module")
def result():
    return tga.fit(tga.example())


def test_exact_curves_give_back_their_material():
    found = tga.fit(ramps(EXAMPLE_MATERIAL))
    for name in ("E", "ln_A", "order", "fraction"):
        assert found.components[name].tolist() == pytest.approx(TRUTH[name].tolist(), rel=1e-3)
    assert "no drying step" in found.notes[0]


def test_drying_is_left_out_and_the_intervals_hold_the_truth(result):
    assert result.n_components == 3
    assert 390 < result.window[0] < 440
    assert result.errors["dry_mass"].tolist() == pytest.approx([0.95] * 4, abs=0.002)
    assert f"mass at {result.window[0]:.0f} K" in result.notes[0]
    for name in ("E", "ln_A", "order", "fraction"):
        assert TRUTH[name].between(result.components[f"{name}_low"], result.components[f"{name}_high"]).all()


def test_predictions_are_on_the_basis_of_the_run(result):
    (unseen,) = tga.example([2], seed=5)
    inside = unseen.temperature > result.window[0]
    assert result.predict(unseen)[inside] == pytest.approx(unseen.mass[inside], abs=0.008)


def test_forecasts_hold_the_truth(result):
    programme = tga.Programme(300).ramp(550, 50).hold(120)
    end = result.forecast(programme).iloc[-1]
    assert end["low"] < EXAMPLE_MATERIAL.simulate(programme).mass[-1] < end["high"] < end["low"] + 0.05
    _, low, high = result.time_to_loss(0.1, 500)
    assert low < EXAMPLE_MATERIAL.time_to_loss(0.1, 500) < high < 2 * low


def test_the_held_out_error_is_that_of_a_fit_without_the_run():
    runs = tga.example()
    result = tga.fit(runs, n_components=2, order=1.5)  # too rough for drift to be discounted, which takes all runs
    others = tga.fit(runs[1:], n_components=2, order=1.5, window=result.window)
    stretch = result.stretches[0]
    errors = (others.predict(runs[0]) - runs[0].mass)[stretch.samples] / stretch.dry_mass
    assert result.errors["held_out_rmse"].iloc[0] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.02)


def test_the_jacobian_matches_finite_differences():
    problem = MassCurves(stretches_of(tga.example(), (420, 900)), None)
    x = np.array([0.2, 11.5, 540, 0.6, 0.3, 12.2, 620, 1.0, 0.3, 12, 680, 3.0, 0.2])
    for row, step in zip(problem.evaluate(x)[1], 1e-5 * np.eye(len(x)), strict=True):
        numeric = (problem.evaluate(x + step)[0] - problem.evaluate(x - step)[0]) / 2e-5
        assert row == pytest.approx(numeric, abs=2e-3 * np.abs(numeric).max())


def test_a_window_that_starts_amid_the_reaction():
    found = tga.fit(ramps(SINGLE), window=(590, 800))
    assert found.components[["E", "fraction"]].to_numpy().ravel() == pytest.approx([180e3, 0.85], rel=1e-3)
    assert any("already reacted" in note for note in found.notes)


def test_a_drying_hold_a_burn_off_and_cooling_are_left_out():
    runs = []
    for rate in (5, 10, 20):
        curves = SINGLE.simulate(tga.Programme(300).ramp(415, 30).hold(15).ramp(800, rate).hold(20).ramp(350, 40))
        water = 0.1 * np.exp(-((curves.time / 220) ** 2))
        burnt = 0.1 * np.clip((curves.time - curves.time[curves.temperature.argmax()]) / 600, 0, 1)
        runs.append(tga.Run(curves.time, curves.temperature, curves.mass + water - burnt))
    found = tga.fit(runs)
    assert found.components[["E", "fraction"]].to_numpy().ravel() == pytest.approx([180e3, 0.85], rel=1e-3)


def test_isothermal_runs():
    runs = [SINGLE.simulate(tga.Programme(300).ramp(hold, 50).hold(90)).as_run() for hold in (555, 570, 585)]
    found = tga.fit(runs)
    assert len(found.groups) == 3
    assert found.components["E"].tolist() == pytest.approx([180e3], rel=1e-3)
    for method in ("friedman", "vyazovkin"):
        assert tga.isoconversional(runs, method).loc[0.7, "E"] == pytest.approx(180e3, rel=0.02)
    with pytest.raises(InputError, match="constant heating rate"):
        tga.isoconversional(runs, "kas")


def test_replicates_are_one_heating_rate():
    found = tga.fit(ramps(SINGLE, (10, 10.3)))
    assert found.groups == ((0, 1),)
    assert found.components["E_low"].isna().all()
    assert np.isnan(found.held_out_rmse)
    assert any("cannot fix E" in note for note in found.notes)
    with pytest.raises(InputError, match="cannot fix E"):
        tga.isoconversional(found.runs)


def test_bounds_and_spare_components_are_reported():
    steep = tga.Material([tga.Component(180e3, 30, 0.85, 7)])
    assert any("order of component 1 sits on its bound of 5" in n for n in tga.fit(ramps(steep), n_components=1).notes)
    assert any("not identifiable" in note for note in tga.fit(tga.example(), n_components=5).notes)


def test_a_fixed_order_stays_fixed():
    found = tga.fit(tga.example(), n_components=2, order=1)
    assert found.components["order"].tolist() == [1, 1]
    assert not any("order" in note for note in found.notes)


def test_progress_cancels():
    def cancel(fraction, message):
        raise Cancelled

    with pytest.raises(Cancelled):
        tga.fit(tga.example(), progress=cancel)


@pytest.mark.parametrize("method", ["friedman", "kas", "ofw", "vyazovkin", "kissinger"])
def test_isoconversional_methods_find_a_single_step(method):
    table = tga.isoconversional(ramps(SINGLE, (2, 5, 10, 20)), method)
    assert table["E"].to_numpy() == pytest.approx(180e3, rel=0.015)
    assert table["E"].between(table["low"], table["high"]).all()


def test_a_window_that_cuts_the_reaction_short_does_not_bias_e():
    table = tga.isoconversional(ramps(SINGLE), "kas", window=(400, 620))
    assert table["E"].to_numpy() == pytest.approx(180e3, rel=0.015)


def test_kissinger_interval_against_scipy():
    runs = tga.example()
    peaks = np.array([run.peak_temperature() for run in runs])
    line = stats.linregress(-1 / (R * peaks), np.log([run.heating_rate for run in runs] / peaks**2))
    row = tga.isoconversional(runs, "kissinger").iloc[0]
    assert [row["E"], row["high"] - row["E"]] == pytest.approx([line.slope, line.stderr * stats.t.ppf(0.975, 2)])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"window": (900, 400)}, "lower end first"),
        ({"window": 400}, "pair"),
        ({"window": (1000, 1200)}, "too short"),
        ({"window": (300, 400)}, "loses no mass"),
        ({"n_components": 0}, "n_components"),
        ({"order": 9}, "order"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(InputError, match=words):
        tga.fit(ramps(SINGLE), **options)


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.integers(12, 200), st.integers(1, 3))
def test_any_runs_give_a_result_or_an_input_error(seed, size, count):
    random = np.random.default_rng(seed)

    def walk(drift):
        return np.cumsum(random.normal(drift * random.random(), random.random(), size)) / size

    runs = [
        tga.Run(np.cumsum(random.integers(0, 30, size)), np.abs(300 + 600 * walk(1)) + 60, 2 - walk(1))
        for _ in range(count)
    ]
    with suppress(InputError):
        assert np.isfinite(tga.fit(runs, n_components=2).rmse)
    for method in ("friedman", "kas", "vyazovkin", "kissinger"):
        with suppress(InputError):
            assert len(tga.isoconversional(runs, method))
