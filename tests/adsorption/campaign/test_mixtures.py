"""Three and four gases, pure isotherms as the trend, steps, and swings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.adsorption_mixtures import irmof, irmof_errors, ternary
from benchmarks.adsorption_simulated import ground_truth
from benchmarks.adsorption_steps import FORMS, errors, stepped
from chemwidgets import InputError, NeedsChoice, adsorption
from chemwidgets.adsorption import EXAMPLE_MIXTURE, EXAMPLE_TERNARY, Campaign, Gas, SimulatedMixture, findings
from chemwidgets.adsorption.points import mesh
from chemwidgets.common.errors import Cancelled

FEED = {"pressure": 5e5, "composition": 0.5, "temperature": 300}
PRESSURES = np.geomspace(1e2, 1e8, 20)


def test_three_non_ideal_gases_need_half_the_points_with_pure_isotherms():
    truth, pure = ternary(20)
    assert Campaign.from_ground_truth(truth, pure=pure).scores["mre"].max() > 5
    for given, points in ((None, 30), (pure, 15), ({"carbon dioxide": pure["CO2"]}, 30)):
        assert Campaign.from_ground_truth(truth, pure=given).run(points).scores["mre"].max() < 3


def test_irmof_from_its_pure_isotherms_and_with_three_mixture_points(reference_data, tmp_path):
    pure, mixture = irmof()
    campaign = Campaign.from_ground_truth(mixture, pure=pure)
    methane, ethane = irmof_errors(campaign, mixture)
    assert (methane < 1.5, ethane < 6.5) == (True, True)
    untold = mixture.drop(index=campaign.candidates.locate(campaign.run(3).measurements.points))
    assert len(untold) == 6
    assert irmof_errors(campaign, untold).max() < ethane / 2
    campaign.save(tmp_path / "saved.json")
    pd.testing.assert_frame_equal(Campaign.load(tmp_path / "saved.json").predict(), campaign.predict())
    with pytest.raises(NeedsChoice, match="no unit"):
        Campaign.from_ground_truth(mixture.rename(columns=lambda name: name.removesuffix("(mmol/g)")), pure=pure)


def test_four_gases_through_an_oracle_tables_and_saving(tmp_path):
    mixture = SimulatedMixture({**EXAMPLE_TERNARY.gases, "Ar": Gas(39.95, (9.0,), (2e-7,), (11.0,))})
    gases = list(mixture.gases)
    campaign = Campaign(adsorption.grid((1e4, 1e6, 4), adsorption.simplex(gases, 4), 300), gases, mixture).run(16)
    exact = mixture.exact(campaign.candidates.points)
    assert np.abs(campaign.predict()[gases] / exact - 1).mean().max() < 0.04
    feed = {"P (bar)": 1, "N2 (mol%)": 70, "y_Ar": 0.1, "CO2_mole_frac": 0.15}
    at = mixture.exact(mesh(1e5, [[0.15, 0.05, 0.7, 0.1]], 300))[0] / [44.009, 16.043, 28.014, 39.95]
    selectivity = campaign.selectivity(feed, of="CO2", over="N2")["selectivity"].item()
    assert selectivity == pytest.approx(at[0] / at[2] * 0.7 / 0.15, rel=0.1)
    campaign.ask(2)
    campaign.tell(adsorption.tables.pending(campaign).frame.fillna(1.0))
    campaign.save(tmp_path / "saved.json")
    pd.testing.assert_frame_equal(Campaign.load(tmp_path / "saved.json").results, campaign.results)
    assert campaign.pending.empty
    assert "Ar fraction" in campaign.plot.maps("N2", composition={"Ar": 0.25}).caption.text
    with pytest.raises(InputError, match="at most 4"):
        Campaign(adsorption.grid(1e5, adsorption.simplex("ABDEG", 2)), list("ABDEG"))
    with pytest.raises(InputError, match="1 less"):
        campaign.predict(feed | {"y_CH4": 0.3})


def test_a_triangle_has_each_gas_at_its_own_corner():
    campaign = Campaign.from_ground_truth(adsorption.example("ternary")).run(10)
    for gas, corner in (("CO2", (0.05, 0.03)), ("CH4", (0.95, 0.03)), ("N2", (0.5, 0.81))):
        assert adsorption.plots.conditions_at(campaign, *corner, pressure=1e5)[f"{gas}_mole_frac"].item() > 0.9
        labels = next(layer for layer in campaign.plot(gas, pressure=1e5).layers if layer.kind == "text")
        assert labels.tips[np.argmin(np.hypot(labels.x - corner[0], labels.y - corner[1]))] == gas


@pytest.mark.parametrize("stage", ["Fitting the trend", "Fitting the model"])
def test_a_fit_can_be_cancelled_midway(stage):
    table = adsorption.example("ternary")
    campaign = Campaign(table, initial=table.iloc[::40])

    def cancel(_, doing):
        if doing == stage:
            raise Cancelled

    with pytest.raises(Cancelled):
        campaign.work_out(cancel)
    assert not campaign.is_fitted


def test_a_trace_gas_is_magnified_on_the_triangle():
    mixtures = [[first, trace, 1 - first - trace] for first in (0.1, 0.5, 0.9) for trace in (0.001, 0.01)]
    table = pd.DataFrame(mixtures, columns=["y_CO2", "y_CH4", "y_N2"]).assign(pressure=1e5, temperature=300)
    campaign = Campaign(table, ["CO2", "CH4", "N2"], EXAMPLE_TERNARY).run(6)
    centre = adsorption.plots.conditions_at(campaign, 0.5, 0.75**0.5 / 3)
    assert centre["CH4_mole_frac"].item() == pytest.approx(1 / 201)
    assert "CH4 × 100" in next(layer for layer in campaign.plot().layers if layer.kind == "text").tips


def test_intervals_from_pure_isotherms_allow_for_a_strongly_non_ideal_mixture():
    truth, pure = ternary(22)
    scores = Campaign.from_ground_truth(truth, pure=pure).scores
    assert scores["mre"].max() > 30
    assert scores["coverage"].min() > 90


def test_results_that_the_trend_fits_closely_do_not_shrink_the_intervals_elsewhere():
    truth, pure = ternary(49)
    campaign = Campaign.from_ground_truth(truth, pure=pure, seed=49).run(15)
    assert campaign.scores["coverage"].min() > 90
    assert campaign.scores["estimate"].max() < 5


def test_a_campaign_does_not_stop_before_the_condensation_of_the_bulk_fluid_is_resolved():
    scores = Campaign.from_ground_truth(ground_truth(53, "P-X-T"), seed=53).run().scores
    assert scores["mre"].max() < 7.5
    assert scores["coverage"].min() > 85


@pytest.mark.parametrize("form", FORMS)
def test_a_step_is_found_in_25_points(form):
    assert errors(stepped(form, 11, 0.01), 25).max() < 10


def test_a_campaign_does_not_stop_before_its_step_is_resolved():
    assert errors(stepped("jump", 12)).max() < 10


def test_water_condenses_and_that_is_not_scatter(reference_data):
    water = reference_data / "adsorption" / "pure" / "carbon_H2O.csv"
    assert errors(water, 16).mean() < 3
    campaign = Campaign(water, initial=water)
    assert campaign.predict({"P (bar)": 0.05709061})["gas"].item() == pytest.approx(34.3, rel=0.02)
    assert "scatter" not in campaign.verdict
    assert "a step near 0.05" in findings.steps(campaign)[0]


def test_only_error_bars_or_repeats_can_show_scatter():
    bar = np.geomspace(0.01, 100, 160)
    rough = pd.DataFrame({"P (bar)": bar, "N2_uptake": bar / (1 + bar) * np.exp(0.3 * np.sin(2.4 * np.arange(160)))})
    assert "scatter" not in Campaign(rough, initial=rough.iloc[::3]).verdict
    assert "no error bar or repeat" in Campaign(rough, initial=rough).verdict
    stated = rough.assign(N2_error=0.5 * rough["N2_uptake"])
    assert "themselves scatter" in Campaign(stated, initial=stated.iloc[::3]).verdict


def test_the_selectivity_headline_rests_on_a_value_that_is_known(reference_data):
    campaign = Campaign.from_ground_truth(reference_data / "adsorption/P-X-T/CO2-CH4/complete.csv").run(
        40, batch_size=6
    )
    for composition in (0.02, 0.5, 0.98):
        for temperature in (300, 400):
            assert "1e-06 bar" not in findings.selectivity(campaign, composition, temperature)


@pytest.fixture(scope="module")
def learned():
    return Campaign.from_ground_truth(adsorption.example("P-X-T")).run(42, batch_size=6)


@pytest.mark.parametrize(
    ("options", "state"), [({"pressure": "1 bar"}, (1e5, 300)), ({"temperature": 370}, (5e5, 370))]
)
def test_a_swings_intervals_hold_the_exact_values(learned, options, state):
    full, empty = (EXAMPLE_MIXTURE.exact(mesh(pressure, 0.5, kelvin))[0] for pressure, kelvin in ((5e5, 300), state))
    exact = np.array([full[0], full[0] - empty[0], 100 * (1 - empty[0] / full[0]), full[0] / full[1] * 16.043 / 44.009])
    for material in (learned, EXAMPLE_MIXTURE.pure(PRESSURES, [290, 330, 380])):
        merits = adsorption.swing(material, FEED, **options)
        assert ((merits["low"] < exact) & (exact < merits["high"])).all()
        np.testing.assert_allclose(merits["value"], exact, rtol=0.06)


def test_materials_are_compared_in_one_unit_whatever_the_order_of_their_gases(learned):
    halved = {
        name: replace(gas, capacities=tuple(np.array(gas.capacities) / 2))
        for name, gas in EXAMPLE_MIXTURE.gases.items()
    }
    pure = {
        name: pd.DataFrame({"P (Pa)": PRESSURES, "q (mol/kg)": table.iloc[:, 3] / halved[gas].molar_mass})
        for name, gas in (("methane", "CH4"), ("CO2", "CO2"))
        for table in [SimulatedMixture(halved).pure(PRESSURES)[gas]]
    }
    merits = adsorption.compare_materials({"whole": learned, "half": pure}, FEED | {"composition": 0.3}, pressure=1e5)
    assert merits.loc["half", "value"].tolist() == pytest.approx(merits.loc["whole", "value"] / [2, 2, 1, 1], rel=0.06)
    assert findings.swing(merits)[0].startswith("whole has the largest")
    with pytest.raises(InputError, match="half: A temperature swing needs"):
        adsorption.compare_materials({"whole": learned, "half": pure}, FEED, temperature=350)


def test_the_isosteric_heat_of_langmuir_sites_is_each_gass_own():
    mixture = SimulatedMixture(
        {"CO2": Gas(44.009, (6.0,), (1e-5,), (30.0,)), "N2": Gas(28.014, (6.0,), (1e-6,), (15.0,))}
    )
    candidates = adsorption.grid((1e3, 1e6, 7), (0.1, 0.9, 5), (270, 330, 5))
    campaign = Campaign(candidates, ["CO2", "N2"], mixture).run(30, batch_size=6, n_jobs=1)
    # With no mixture result, the interval allows for a heat of mixing.
    for material, widest in ((campaign, 4), (mixture.pure(PRESSURES, [270, 330]), 8)):
        heats = adsorption.isosteric_heat(material, FEED | {"pressure": 5e4}).iloc[0]
        for gas, exact in (("CO2", 30), ("N2", 15)):
            assert abs(heats[gas] - exact) < 0.75 * (heats[f"{gas}_high"] - heats[f"{gas}_low"]) < widest  # three σ
            assert heats[gas] == pytest.approx(exact, abs=1)
    with pytest.raises(InputError, match="two temperatures"):
        adsorption.isosteric_heat(mixture.pure(PRESSURES), FEED)
