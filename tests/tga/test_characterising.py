import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq, isotonic_regression
from scipy.signal import find_peaks, lfilter
from scipy.special import expit

from chemwidgets import InputError, tga
from chemwidgets.tga.measured.peaks import peaks_of
from chemwidgets.tga.measured.scatter import never_rising
from tests.tga.simulated import LAWS, arrhenius, first_order, measured, side_by_side, single_step

# The middle (K), width (K) and loss of logistic steps, whose tangent meets the levels two widths to either side.
STEPS = [(450, 6, 0.12), (760, 3, 0.19), (1000, 15, 0.3)]


def logistic(kelvin, steps=STEPS):
    return 1 - sum(loss * expit((kelvin - middle) / width) for middle, width, loss in steps)


def run_of(steps=STEPS, noise=1e-4, seed=0, name="run", size=1801):
    kelvin = np.linspace(300, 1200, size)
    mass = logistic(kelvin, steps) + np.random.default_rng(seed).normal(0, noise, size)
    return tga.Run(6 * (kelvin - 300), kelvin, 10 * mass, name, mass_unit="mg")


@pytest.mark.parametrize(("noise", "size"), [(0, 901), (1e-4, 1801), (2e-4, 50_000)])
def test_steps_against_their_formulas(noise, size):
    found = tga.characterise(run_of(noise=noise, size=size))
    middle, width, loss = np.transpose(STEPS)
    for name, truth in {"onset": middle - 2 * width, "peak_temperature": middle, "end": middle + 2 * width}.items():
        assert found.steps[name].to_numpy() == pytest.approx(truth, abs=0.7)
    assert found.steps["loss"].to_numpy() == pytest.approx(loss, abs=5e-4)
    assert found.steps["peak_rate"].to_numpy() == pytest.approx(loss / (4 * width) / 6, rel=0.02)
    for share in (0.01, 0.05, 0.1, 0.5):
        truth = brentq(lambda kelvin, share=share: 1 - logistic(kelvin) - share, 300, 1200)
        assert found.temperature_at(share) == pytest.approx(truth, abs=0.5)
    assert [found.residue, found.residue_at(600)] == pytest.approx([0.39, 0.88], abs=5e-4)
    assert np.isnan([found.temperature_at(0.9), found.residue_at(1500), *found.proximate]).all()


def test_the_onset_of_a_first_order_step():
    (run,) = measured(first_order(160e3, 600, 0.8), 5, rates=[5], drift=0, offset=0)
    left = (np.interp(600, run.temperature, run.mass) - 0.2) / 0.8
    per_kelvin = 12 * arrhenius(160e3, 600)(600) * left
    (step,) = tga.characterise(run).steps.itertuples()
    assert [step.onset, step.end] == pytest.approx([600 - (1 - left) / per_kelvin, 600 + left / per_kelvin], abs=0.7)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_step_under_the_filtered_noise_of_a_real_balance(seed):
    clean = run_of([(700, 12, 0.1)], noise=0, size=3601)
    noise = lfilter([0.6], [1, -0.8], np.random.default_rng(seed).normal(0, 2e-4, 3601))
    (step,) = tga.characterise(tga.Run(clean.time, clean.temperature, clean.mass + noise)).steps.itertuples()
    assert [step.onset, step.end] == pytest.approx([676, 724], abs=1)
    assert step.loss == pytest.approx(0.1, abs=6e-4)


def test_the_filtered_noise_of_a_fast_run_makes_no_shoulder():
    clean = run_of([(700, 30, 0.3)], noise=0, size=451)
    noises = lfilter([0.66], [1, -0.75], np.random.default_rng(0).normal(0, 3e-4, (10, 451)))
    runs = [tga.Run(clean.time / 4, clean.temperature, clean.mass + noise) for noise in noises]
    assert [len(tga.characterise(run).steps) for run in runs] == [1] * 10


def test_the_falling_curve_is_scipys_isotonic_regression():
    mass = run_of(noise=3e-3).mass + 0.02 * np.sin(np.arange(1801) / 100)
    assert never_rising(mass) == pytest.approx(isotonic_regression(mass, increasing=False).x, abs=1e-12)


def test_evaporation_is_steepest_as_it_ends():
    kelvin = np.arange(300.0, 700, 0.5)
    mass = 1 - 0.6 * np.minimum(np.exp((kelvin - 520.2) / 18), 1) + np.random.default_rng(0).normal(0, 1e-4, 800)
    (step,) = tga.characterise(tga.Run(6 * (kelvin - 300), kelvin, mass)).steps.itertuples()
    assert [step.onset, step.peak_temperature, step.end] == pytest.approx([502.2, 520.2, 520.2], abs=0.4)
    assert step.peak_rate == pytest.approx(0.6 / 18 / 6, rel=0.02)


def test_noise_and_drift_are_no_steps_and_a_small_step_is_one():
    assert len(tga.characterise(run_of([(700, 10, 0.5)], noise=2e-3)).steps) == 1
    assert tga.characterise(run_of([])).steps.empty
    assert len(tga.characterise(run_of([(400, 8, 0.005), (700, 10, 0.9)])).steps) == 2


def test_limits_by_hand():
    found = tga.characterise(run_of(), limits=[(350, 880)])
    assert found.steps["loss"].tolist() == pytest.approx([0.31], abs=1e-3)
    assert found.with_limit(0, 1, 6 * 300).steps["loss"].tolist() == pytest.approx([0.12], abs=1e-3)
    with pytest.raises(InputError, match="take in part of"):
        tga.characterise(run_of(), limits=[(1300, 1400)])


def test_proximate_analysis():
    programme = tga.Programme(300).ramp(383, 30).hold(10).ramp(1173, 50).hold(7).ramp(1023, 50).hold(30)
    time, kelvin = programme.sample()
    air = programme.corners[-2][0] + 120
    lost = 0.06 * expit((time - 200) / 30) + 0.35 * expit((time - 1200) / 40) + 0.48 * np.clip((time - air) / 900, 0, 1)
    found = tga.characterise(tga.Run(time, kelvin, 1 - lost))
    assert found.proximate.to_dict() == pytest.approx(
        {"moisture": 0.06, "volatiles": 0.35, "fixed_carbon": 0.48, "ash": 0.11}, abs=1e-3
    )


def test_a_folder_gives_one_table_with_the_spread_of_replicates(tmp_path):
    losses = {"pine_1": 0.70, "pine_2": 0.71, "pine_3": 0.72, "lot_1": 0.3, "lot_2": 0.6}
    for name, loss in losses.items():
        tga.tabulate(run_of([(600, 10, loss)], noise=0)).iloc[:, 1:].to_csv(tmp_path / f"{name}.csv", index=False)
    survey = tga.characterise(tmp_path, residue_at=[900])
    assert survey.samples == ("lot_1", "lot_2", "pine", "pine", "pine")
    assert [each.loc["pine", "step 1 loss"] for each in (survey.means, survey.spreads)] == pytest.approx(
        [0.71, 0.01], abs=1e-5
    )
    shown = tga.tables.replicates(survey).frame.set_index("figure")
    assert shown.loc["step 1 onset (°C)", ["mean", "standard deviation"]].tolist() == pytest.approx(
        [306.85, 0], abs=0.1
    )
    assert shown.loc["residue at 626.85 °C (%)", "mean"] == pytest.approx(29)
    assert [layer.name for layer in survey.plot().layers] == ["lot_1", "lot_2", "pine"]


def test_replicates_are_averaged_though_a_faint_step_shows_in_only_one():
    steps = ([(400, 8, 0.006), (600, 10, 0.70)], [(602, 10, 0.71)], [(604, 10, 0.72)])
    survey = tga.characterise([run_of(each, name=f"pine_{at}") for at, each in enumerate(steps)])
    assert [len(each.steps) for each in survey.results] == [2, 1, 1]
    assert survey.means.loc["pine", ["step 1 onset", "step 1 loss"]].tolist() == pytest.approx([582, 0.71], rel=1e-3)
    assert survey.spreads.loc["pine", "step 1 onset"] == pytest.approx(2, abs=0.1)
    assert "the peaks that all show" in survey.notes[0]


@pytest.mark.parametrize("count", [1, 2])
def test_the_reports_code_gives_the_same(count, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result, variables = tga.characterise(tga.example([5, 10][:count]), limits=[(450, 800)]), {}
    exec(result.document().python.partition("result.plot")[0], variables)
    assert str(variables["result"]) == str(result)


def blank_table(rate=10, start=300, unit="mg"):
    kelvin = np.linspace(start, 1200, 500)
    columns = {"Time (s)": (kelvin - start) * 60 / rate, "Temperature (K)": kelvin}
    return pd.DataFrame(
        columns | {f"Mass ({unit})": (-0.02 + 0.3 * (1 - 300 / kelvin)) * (1000 if unit == "µg" else 1)}
    )


@pytest.mark.parametrize("blank", [blank_table(), blank_table(start=270), blank_table(unit="µg")], ids=range(3))
def test_a_blank_takes_the_buoyancy_off(blank):
    clean = run_of(noise=0)
    buoyed = tga.Run(
        clean.time, clean.temperature, 10 * clean.mass + 0.3 * (1 - 300 / clean.temperature), mass_unit="mg"
    )
    assert "subtract a blank" in tga.characterise(buoyed).notes[0]
    assert tga.subtract_blank(buoyed, [blank_table(40), blank]).mass == pytest.approx(clean.mass, abs=1e-5)


def test_an_unsuitable_blank_is_refused():
    with pytest.raises(InputError, match="a blank for each"):
        tga.subtract_blank(run_of(), blank_table(40))
    with pytest.raises(InputError, match="no empty crucible"):
        tga.subtract_blank(run_of(), run_of())
    with pytest.raises(InputError, match="only shares"):
        tga.subtract_blank(tga.read(tga.tabulate(run_of())), blank_table())


@pytest.mark.parametrize(("shift", "shoulder"), [(-48, 1), (30, 2)])
def test_a_shoulder_is_a_step(shift, shoulder):
    system = side_by_side(first_order(140e3, 600 + shift, 0.22), first_order(200e3, 600, 0.55))
    found = tga.characterise(measured(system, 1, rates=[5], drift=0))
    assert len(found.steps) == 2
    assert found.steps.loc[shoulder, "peak_temperature"] == pytest.approx(600 + shift, abs=15)
    assert found.steps["loss"].sum() == pytest.approx(0.77, abs=2e-3)
    assert found.notes[0].startswith(f"Step {shoulder} is a shoulder")
    by_hand = found.with_limits([(step.from_time, step.to_time) for step in found.found_steps])
    assert by_hand.steps.equals(found.steps)


@pytest.mark.parametrize("mechanism", LAWS)
def test_one_reaction_has_no_shoulder(mechanism):
    assert len(tga.characterise(measured(single_step(mechanism, arrhenius(110e3, 560)), 2, rates=[10])).steps) == 1


def test_a_change_of_heating_rate_is_no_shoulder():
    material = tga.Material([tga.Component.from_peak(0.001, 620)])
    run = material.simulate(tga.Programme(350).ramp(570, 10).ramp(590, 7).ramp(800, 10)).as_run()
    found = tga.characterise(run)
    assert not any(map(found.curve.is_shoulder, found.found_steps))


def test_peaks_against_scipy():
    values = np.cumsum(np.random.default_rng(0).normal(size=500)).round()  # rounded, so that some tops are level
    places, shape = find_peaks(values, prominence=2, width=0)
    expected = np.column_stack([places, shape["prominences"], shape["left_ips"], shape["right_ips"]])
    assert np.array(peaks_of(values, 2)) == pytest.approx(expected)


def burnt_on_a_ramp(gas):
    """Air comes at 873 K with no hold, while volatiles are still leaving, and the char burns only later."""
    kelvin = np.arange(300.0, 1200)
    mass = logistic(kelvin, [(650, 15, 0.5), (1000, 12, 0.3)]) - 1e-4 * (kelvin.clip(700, 873) - 700)
    table = pd.DataFrame({"Time (min)": (kelvin - 300) / 20, "Temperature (K)": kelvin, "Mass (mg)": 10 * mass})
    return table.assign(**{name: np.where(kelvin > 873, after, before) for name, (before, after) in gas.items()})


@pytest.mark.parametrize(
    ("header", "gas"),
    [
        ("", {"Gas": ("N2", "Air")}),
        ("", {"Atmosphere": ("Argon", "N2/O2")}),
        ("", {"N2 flow (ml/min)": (50, 0), "O2 flow (ml/min)": (0.1, 20)}),
        ("", {"Gas": (1, 2)}),
        ("Gas1: Air\nGas2: Nitrogen\n", {"Gas": (2, 1)}),
        ("#PURGE 2 MFC: OXYGEN\n", {"Gas Flow(purge1)/(ml/min)": (50, 40), "Gas Flow(purge2)/(ml/min)": (0, 10)}),
    ],
)
def test_a_column_of_the_gas_says_where_the_burn_off_begins(header, gas):
    (run,) = tga.read((header + burnt_on_a_ramp(gas).to_csv(index=False)).encode())
    for each in (run, *tga.read(tga.tables.samples([run]).frame)):
        assert tga.characterise(each).proximate.to_dict() == pytest.approx(
            {"moisture": 0, "volatiles": 0.5173, "fixed_carbon": 0.3, "ash": 0.1827}, abs=1e-3
        )
    assert run.reading["role"].tolist().count("gas") == 1


def test_the_burn_off_is_not_fitted_as_pyrolysis():
    result = tga.fit(tga.read(burnt_on_a_ramp({"Gas": ("N2", "Air")})), n_components=1)
    assert result.stretches[0].temperature[-1] == 873
    assert any("burn-off in air is left out" in note for note in result.notes)


def test_a_late_step_in_nitrogen_is_no_burn_off():
    time, kelvin = tga.Programme(300).ramp(800, 20).hold(10).ramp(1200, 20).sample()
    table = pd.DataFrame({"Time (s)": time, "Temperature (K)": kelvin})
    table["Mass (%)"] = 100 * logistic(kelvin, [(650, 15, 0.5), (1000, 12, 0.3)])
    assert tga.characterise(table).proximate.notna().all()
    assert tga.characterise(table.assign(Gas="N2")).proximate.isna().all()
    with pytest.raises(InputError, match="does not say which gas"):
        tga.read(table.assign(Line=7), roles={"Line": "gas"})
