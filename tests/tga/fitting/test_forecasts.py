import re

import numpy as np
import pytest

from chemwidgets import tga
from tests.tga.simulated import arrhenius, first_order, measured, side_by_side, single_step, solve

PLAIN = {"mechanism": "nth order", "scheme": "parallel"}
SYSTEM = side_by_side(first_order(120e3, 520, 0.3), first_order(190e3, 620, 0.5))
HOLD = tga.Programme(350).ramp(540, 20).hold(6000)


@pytest.fixture(scope="module")
def result():
    return tga.fit(measured(SYSTEM, 3), **PLAIN)


def test_a_long_hold_by_the_model_and_without_one(result):
    forecast = result.forecast(HOLD)
    truth = solve(SYSTEM, forecast["time"].to_numpy(), forecast["temperature"].to_numpy())
    assert forecast["mass"].to_numpy() == pytest.approx(truth, abs=0.01)
    assert forecast["model_free"].to_numpy() == pytest.approx(truth, abs=0.03)
    assert np.all((forecast["low"] <= truth) & (truth <= forecast["high"] + 1e-6))
    assert (forecast["high"] - forecast["low"]).max() < 0.2


@pytest.mark.parametrize("method", ["friedman", "vyazovkin"])
def test_model_free_forecasts_need_no_mechanism(method):
    k = arrhenius(140e3, 580)
    energies = tga.isoconversional(measured(system := single_step("Avrami-Erofeev", k)), method, smoothing=3)
    forecast = energies.forecast(HOLD)
    truth = solve(system, forecast["time"].to_numpy(), forecast["temperature"].to_numpy())
    assert forecast["mass"].to_numpy() == pytest.approx(truth, abs=0.02)
    assert energies.time_to_loss(0.4, 540) == pytest.approx(np.log(2) ** 0.4 / k(540), rel=0.03)
    rate = np.exp(energies.loc[0.5, "ln_A"] - energies.loc[0.5, "E"] / (8.314462618 * 580))
    assert rate == pytest.approx(k(580) * 1.25 * np.log(2) ** 0.6, rel=0.02)


def test_a_fitted_runs_programme_gives_the_fitted_curve():
    result = tga.fit(measured(SYSTEM, 3), window=(500, None), thermal_lag=2, **PLAIN)  # with a head start
    stretch = result.stretches[1]
    fitted = (result.predict(stretch.run) / stretch.dry_mass)[stretch.samples]
    assert result.forecast(stretch.run)["mass"].to_numpy()[stretch.samples] == pytest.approx(fitted, abs=1e-9)
    ramp = result.forecast(tga.Programme(350).ramp(850, 5))
    assert np.interp(stretch.temperature, ramp["temperature"], ramp["mass"]) == pytest.approx(fitted, abs=4e-3)


def test_intervals_say_how_far_the_runs_are(result):
    near, far = result.time_to_loss(0.1, 490), result.time_to_loss(0.1, 298)
    assert near["high"] < 1.5 * near["low"]
    assert far["high"] > 1000 * far["low"]
    assert (near.attrs["notes"], "outside the temperatures" in far.attrs["notes"][0]) == ((), True)
    assert result.time_to_loss(1e-4, 450)["low"] == 0
    hotter = result.forecast(tga.ramp(10, stop=1200))
    assert (hotter["low"].iloc[-1], "past where the runs ended" in hotter.notes[0]) == (0, True)


def test_one_rate_gives_an_interval_that_holds_another_mechanisms_truth():
    k = arrhenius(140e3, 580)
    _, low, high = tga.fit(measured(single_step("Avrami-Erofeev", k), 1, rates=[10])).time_to_loss(0.4, 520)
    assert low < np.log(2) ** 0.4 / k(520) < high


def test_a_lifetime_is_never_worded_in_millions_of_years(result):
    assert re.search(r"\(95% interval: at least [\d.]+ \w+\)", tga.describe_lifetime(result, 0.1, 298))


def test_an_energy_that_the_runs_do_not_fix_stays_out_of_the_verdict():
    runs = measured(first_order(160e3, 600, 0.7), 1, drift=0, offset=0)
    for at, share in enumerate([0.09, 0.15, 0.07, 0.13]):  # a slow tail, of another size in each run
        run = runs[at]
        runs[at] = tga.Run(run.time, run.temperature, run.mass - share * ((run.temperature - 650) / 200).clip(0))
    energies = tga.isoconversional(runs)
    assert energies.loc[0.9, "E"] > 190e3
    least, most = map(int, re.findall(r"between (\d+) and (\d+)", energies.verdict)[0])
    assert 140 < least <= most < 190
    assert "no Arrhenius line at" in energies.notes[-1]
