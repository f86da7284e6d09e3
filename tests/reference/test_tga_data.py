"""Real instrument files and MaCFP's runs, against the answers that come with them."""

import hashlib
import json

import numpy as np
import pytest

from chemwidgets import InputError, tga
from chemwidgets.tga.examples.datasets import REAL_DATA

# Half the error of the best published parameter set, in % of the mass at 400 K. Aalto's runs disagree by more.
LIMITS = {
    "PMMA/UMET": 0.91,
    "PMMA/LCPP": 1.35,
    "PMMA/FSRI": 0.69,
    "Wood/Aalto": 0.92,
    "Wood/TUBS": 0.87,
    "Wood/IMT": 1.6,
}


@pytest.fixture(scope="module")
def folder(reference_data):
    return reference_data / "tga"


def expected(folder, name):
    return json.loads((folder / name / "expected.json").read_text())


def window_of(name):
    return (400, 770 if name.startswith("PMMA") else 900)


def error_in_window(result, runs, window):
    errors = []
    for run in runs:
        inside = (run.temperature >= window[0]) & (run.temperature <= window[1])
        errors.append((result.predict(run) - run.mass)[inside] / run.mass[inside][0])
    return 100 * np.sqrt(np.mean(np.concatenate(errors) ** 2))


def test_instrument_files(folder):
    files = expected(folder, "instruments")["files"]
    assert len(files) == 8
    for name, want in files.items():
        (run,) = tga.read(folder / "instruments" / name)
        celsius = run.temperature - 273.15
        assert (len(run.time), run.mass_unit, run.sample_mass) == (
            want["rows"],
            want["mass_unit"],
            want["header_sample_mass_mg"],
        )
        assert [run.first_mass, run.first_mass * run.mass[-1]] == pytest.approx([want["first_mass"], want["last_mass"]])
        assert [celsius[0], celsius[-1], celsius.max()] == pytest.approx(
            [want[f"{key}_T_C"] for key in ("start", "end", "max")]
        )
        assert np.ptp(run.time) == pytest.approx(want["duration_s"], abs=0.006)
        assert run.mass[-1] == pytest.approx(want["residue_fraction"], abs=6e-5)
        assert len(run.segments) == want.get("segments", len(run.segments)), name
        if run.instrument != "table":
            assert run.stated_rates == tuple(np.atleast_1d(want["nominal_heating_rate_K_min"]))
        if "window_C" in want:
            window = np.add(want["window_C"], 273.15)
            assert run.heating_rate_in(window) == pytest.approx(want["measured_heating_rate_K_min"], abs=0.006)
            assert run.heating_rate == pytest.approx(want["measured_heating_rate_K_min"], rel=0.005)
            if want["T_peak_rate_C"]:
                assert run.peak_temperature(window) - 273.15 == pytest.approx(want["T_peak_rate_C"], abs=5), name


def test_the_excerpt_is_too_short_to_analyse(folder):
    with pytest.raises(InputError, match="too short"):
        tga.fit(tga.read(folder / "instruments" / "netzsch_decimal_comma_excerpt.csv"))


def test_macfp_files(folder):
    files = expected(folder, "macfp")["files"]
    assert len(files) == 29
    for name, want in files.items():
        (run,) = tga.read(folder / "macfp" / name)
        assert (len(run.time), run.first_mass) == (want["rows"], want["first_mass_mg"])
        assert run.temperature[[0, -1]] == pytest.approx([want["start_T_K"], want["end_T_K"]])
        assert run.mass[-1] == pytest.approx(want["residue_fraction"], abs=6e-5)
        assert run.heating_rate_in(want["window_K"]) == pytest.approx(want["measured_heating_rate_K_min"], abs=0.006)
        assert run.heating_rate == pytest.approx(want["measured_heating_rate_K_min"], rel=0.02)
        assert run.peak_temperature(want["window_K"]) == pytest.approx(want["T_peak_rate_K"], abs=5)


@pytest.mark.parametrize("name", LIMITS)
def test_each_set(folder, name):
    want, window = expected(folder, "macfp")["sets"][name], window_of(name)
    runs = tga.read([folder / "macfp" / name / file for file in want["files"]])
    for method in ("friedman", "kas"):
        for chosen in (window, None):
            E = tga.isoconversional(runs, method, window=chosen).loc[0.5, "E"]
            assert pytest.approx(want[f"{method}_E_kJ_mol"], rel=0.03) == E / 1000
    result = tga.fit(runs, n_components=3, window=window, mechanism="nth order", scheme="parallel", thermal_lag=0)
    assert error_in_window(result, runs, window) <= LIMITS[name]
    assert result.rmse < result.held_out_rmse < 2.5 * result.rmse


@pytest.mark.parametrize("name", LIMITS)
def test_each_whole_folder_with_no_options(folder, name):
    runs = tga.read(folder / "macfp" / name)
    result = tga.fit(runs)
    assert max(100 * result.rmse, error_in_window(result, runs, window_of(name))) <= 1.25 * LIMITS[name]
    assert "dry-mass basis" in result.notes[0]
    assert result.material.is_plain
    assert result.time_to_loss(0.01, 298.15)["time"] > 3e9  # a century
    slow = min(result.stretches, key=lambda each: each.run.heating_rate)
    forecast = result.forecast(tga.Programme(300).ramp(473.15, slow.run.heating_rate))["mass"].iloc[-1]
    assert forecast == pytest.approx(np.interp(473.15, slow.temperature, slow.mass), abs=0.008)
    assert tga.first_order_equivalent(result).from_runs < result.rmse + 0.004
    if name in ("Wood/Aalto", "Wood/TUBS"):  # the others were dry
        assert 380 < result.window[0] < 430
    if name == "PMMA/LCPP":  # the run named 10K heats at 20 K/min
        assert sorted(map(len, result.groups)) == [1, 1, 1, 2]


def test_two_rates_do_not_make_scatter_in_the_yield_a_competing_step(folder):
    runs = [run for run in tga.read(folder / "macfp/Wood/Aalto") if run.heating_rate < 15]
    assert tga.fit(runs, window=(400, 900)).material.is_plain


def test_files_that_are_not_plain_pyrolysis(folder):
    (run,) = tga.read(folder / "macfp/PMMA/TIFP")
    assert (run.mass_unit, run.first_mass) == ("mg", 5.1046)
    (run,) = tga.read(folder / "instruments/ta_q500_utf16.txt")
    assert tga.choose_window(run)[0] < 310
    assert tga.characterise(run).steps["loss"].sum() == pytest.approx(1 - run.mass.min(), abs=0.003)
    result = tga.fit(tga.read(folder / "macfp/Wood/FZJ_MCC"), n_components=2, order=1)
    assert (result.rmse < 0.04, "of the heat released" in result.verdict) == (True, True)
    forecast, tables = result.forecast(tga.ramp(10)), tga.tables
    shown = [tables.summary(result.runs), tables.forecast(forecast), tables.intervals(result), tables.errors(result)]
    assert not [name for table in shown for name in table.frame if "mass" in name]
    assert "mass" not in result.plot().title + forecast.plot().title
    for each in (result, tga.characterise(result.runs[0]), tga.characterise(result.runs)):
        assert "mass" not in " ".join([each.verdict, each.document().method, *each.notes]).lower()


def test_runs_that_disagree_name_no_mechanism(folder):
    assert tga.fit(tga.read(folder / "macfp/Wood/FZJ_MCC")).material.is_plain


def test_the_ends_of_real_runs(folder):
    assert len(tga.characterise(folder / "instruments/ta_trios_steps.txt").steps) == 3  # it starts with a jolt of 1%
    faint = tga.characterise(folder / "instruments/plain_three_column_utf16.csv").steps.iloc[[0, -1]]
    assert (faint["peak_rate"] < 3 * faint["loss"] / (faint["to_time"] - faint["from_time"])).all()
    assert "nan" not in str(tga.characterise(folder / "instruments/perkinelmer_tga4000.txt"))


def test_the_curve_that_fds_predicts(folder):
    published = folder / "macfp" / "published"
    kinetics = json.loads((published / "MaCFP_PMMA_NIST.json").read_text())["Kinetics"]
    material = tga.Material([tga.Component(kinetics["Activation Energy"], np.log(kinetics["Pre-exponential"]))])
    (run,) = tga.read(published / "MaCFP_PMMA_NIST_dynamic_tga_10K_FDS.csv")
    there = run.mass > 0.01  # FDS drops the last 1% of the layer at once, and stops heating it
    assert run.mass[there].min() < 0.012
    assert np.abs(material.simulate(run).mass - run.mass)[there].max() < 0.001


def test_wood_resamples_to_the_features(folder):
    features = tga.to_features(tga.read(folder / "macfp" / "Wood" / "TUBS"))
    assert features.reshape(4, 266).sum(axis=1) * [24, 12, 4, 3] == pytest.approx(1, abs=0.01)
    assert tga.invert(features).loc[0, "E1"] == pytest.approx(168e3, rel=0.1)


def test_downloads_are_pinned_to_these_files(folder):
    for remote in (remote for files in REAL_DATA.values() for remote in files):
        (path,) = folder.rglob(remote.name)
        assert hashlib.sha256(path.read_bytes()).hexdigest() == remote.sha256
