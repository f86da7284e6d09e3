import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from chemwidgets import InputError, adsorption
from chemwidgets.adsorption import EXAMPLE_MIXTURE, Campaign, Point
from chemwidgets.common.errors import Cancelled, InputWarning

GASES = ["CO2", "CH4"]


def simulate(batch):
    return batch.join(pd.DataFrame([EXAMPLE_MIXTURE(Point(*row)) for row in batch.to_numpy()], batch.index))


@pytest.mark.parametrize("space", ["P-X", "P-X-T"])
def test_the_default_meets_its_target_on_the_example(space):
    campaign = Campaign.from_ground_truth(adsorption.example(space)).run()
    assert campaign.n_points < 40
    assert (campaign.scores["mre"] < 5).all()


def test_history_follows_the_sources_definitions(truth):
    campaign = Campaign.from_ground_truth(truth).run(max_points=9)
    true, predicted, last = truth["CH4_uptake"], campaign.predict(truth)["CH4"], campaign.history.iloc[-1]
    assert campaign.history["n_points"].tolist() == [6, 7, 8, 9]
    assert last["mre_CH4"] == pytest.approx(100 * ((predicted - true).abs() / (true + 1e-3)).mean())
    assert last["r2_CH4"] == pytest.approx(1 - ((predicted - true) ** 2).mean() / true.var(ddof=0))
    assert last["data_requirement"] == pytest.approx(900 / len(truth))


def test_the_learner_sees_only_what_it_acquired(truth):
    first = Campaign.from_ground_truth(truth).run(12)
    unseen = np.setdiff1d(truth.index, first.candidates.locate(first.measurements.points))
    spoilt = truth.copy()
    spoilt.iloc[unseen, 4:] *= 1000
    pd.testing.assert_frame_equal(Campaign.from_ground_truth(spoilt).run(12).predict(), first.predict())


def test_the_unit_of_uptake_changes_no_acquisition_and_no_selectivity(truth):
    molar = truth.copy()
    molar.iloc[:, 4:] /= [44.009, 16.043] * 2
    molar = molar.rename(columns=lambda name: f"{name} (mol/kg)" if name.endswith(("uptake", "Error")) else name)
    by_mass, by_amount = (Campaign.from_ground_truth(table).run() for table in (truth, molar))
    assert by_amount.unit == "mol/kg"
    np.testing.assert_array_equal(by_mass.measurements.points, by_amount.measurements.points)
    np.testing.assert_allclose(by_mass.selectivity()["selectivity"], by_amount.selectivity()["selectivity"])


def test_selectivity_at_low_pressure_is_the_ratio_of_henry_constants(truth):
    henry = [np.dot(gas.capacities, gas.affinities) for gas in EXAMPLE_MIXTURE.gases.values()]
    found = Campaign.from_ground_truth(truth).run(20).selectivity({"pressure": 100, "composition": 0.3})
    assert found["selectivity"].item() == pytest.approx(henry[0] / henry[1], rel=0.1)


@pytest.mark.parametrize("protocol", ["default", "published", "random"])
def test_pending_points_are_never_asked_twice_until_the_grid_runs_out(protocol, candidates):
    campaign = Campaign(candidates, GASES, protocol=protocol)
    asked = [campaign.ask(4), campaign.ask(56)]
    campaign.tell(simulate(asked[1]))
    asked += [campaign.ask(20), campaign.ask(20)]
    assert sorted(pd.concat(asked).index) == list(candidates.index)
    assert campaign.ask().empty
    campaign.release()
    assert len(campaign.ask(50)) == len(candidates) - 56


def test_a_batch_spreads_out_and_allows_for_pending_points(truth):
    campaign = Campaign.from_ground_truth(truth).run(8)
    batch = campaign.suggest(6)
    places = np.column_stack([np.log10(batch["Pressure(Pa)"]) / 5, batch["CO2_mole_frac"]])
    assert np.median(pdist(places)) > 0.4
    assert pdist(places).min() > 0.05
    first, second = campaign.ask(), campaign.ask()
    assert abs(first.index[0] - second.index[0]) > 2


def test_failures_replicates_and_points_off_the_grid(candidates):
    campaign = Campaign(candidates, GASES)
    results = simulate(campaign.ask(8))
    results.iloc[0, 3:] = np.nan
    results.loc[results.index[1], "CH4_uptake"] = np.nan
    elsewhere = simulate(pd.DataFrame({"pressure": [12345.0], "composition": [0.123], "temperature": [300.0]}))
    campaign.tell(pd.concat([results, results.tail(1), elsewhere]))
    assert (campaign.n_points, len(campaign.pending)) == (9, 0)
    assert campaign.predict(elsewhere)["CO2"].item() == pytest.approx(elsewhere["CO2_uptake"].item(), rel=0.05)
    assert results.index[0] not in campaign.suggest(100).index
    campaign.retry_failed()
    assert results.index[0] in campaign.suggest(100).index


def test_rounded_conditions_in_other_units_still_answer_their_questions(candidates):
    campaign = Campaign(candidates, GASES, unit="mg/g")
    results = simulate(campaign.ask(6))
    campaign.tell(
        {
            "P (bar)": [float(f"{value:.4g}") for value in results["pressure"] / 1e5],
            "y_CH4": 1 - results["composition"],
            "CO2 (mol/kg)": results["CO2_uptake"] / 44.009,
            "CH4": results["CH4_uptake"],
        }
    )
    assert campaign.pending.empty
    np.testing.assert_allclose(campaign.results["CO2_uptake"], results["CO2_uptake"])


def test_refused_results_change_nothing(candidates):
    campaign = Campaign(candidates, GASES)
    results = simulate(campaign.ask(3))
    results.loc[results.index[2], "CH4_uptake"] = -1
    with pytest.raises(InputError, match=r"CH4_uptake.*row 3"):
        campaign.tell(results)
    assert (campaign.n_points, len(campaign.pending)) == (0, 3)


@pytest.mark.parametrize("batch_size", [1, 4])
def test_an_interrupted_run_keeps_every_point_and_resumes_exactly(batch_size, candidates, tmp_path):
    calls = []

    def flaky(point):
        calls.append(point)
        if len(calls) == 9:
            raise KeyboardInterrupt
        return EXAMPLE_MIXTURE(point)

    with pytest.raises(KeyboardInterrupt):
        Campaign(candidates, GASES, flaky).run(14, batch_size=batch_size, n_jobs=1, checkpoint=tmp_path / "c.json")
    resumed = Campaign.load(tmp_path / "c.json", flaky)
    assert resumed.n_points == 8
    resumed.run(14, batch_size=batch_size, n_jobs=1)
    straight = Campaign(candidates, GASES, EXAMPLE_MIXTURE).run(14, batch_size=batch_size, n_jobs=1)
    assert len(calls) == 15
    pd.testing.assert_frame_equal(resumed.history, straight.history, check_exact=True)
    pd.testing.assert_frame_equal(resumed.results, straight.results, check_exact=True)


def test_workers_change_nothing(candidates):
    one, two = (Campaign(candidates, GASES, EXAMPLE_MIXTURE).run(11, batch_size=3, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.results, two.results, check_exact=True)


def test_cancelling_keeps_the_points_and_a_campaign_can_be_pickled(truth):
    campaign = Campaign.from_ground_truth(truth)

    def progress(fraction, message):
        if campaign.n_points == 8:
            raise Cancelled

    with pytest.raises(Cancelled):
        campaign.run(20, progress=progress)
    assert pickle.loads(pickle.dumps(campaign)).run(9).rewound(8).predict().equals(campaign.predict())


def test_an_oracle_may_fail_at_some_points(candidates):
    def oracle(point):
        if point.pressure > 9e6:
            raise adsorption.SimulationFailed("Too dense.")
        return None if point.pressure < 2e3 else EXAMPLE_MIXTURE.exact(np.array([point]))[0]

    with pytest.warns(InputWarning, match="Too dense"):
        campaign = Campaign(candidates, GASES, oracle).run(8)
    assert campaign.n_points == 8
    assert "Too dense." in campaign.results["failure"].tolist()


def test_a_pure_gas_without_temperature_or_errors():
    def langmuir(point):
        return 8 * point.pressure / (3e5 + point.pressure)

    campaign = Campaign(adsorption.grid((10, 1e7, 60)), "N2", langmuir).run()
    assert campaign.n_points < 15
    assert campaign.predict({"pressure": [0, 3e5]})["N2"].tolist() == pytest.approx([0, 4], rel=0.02)


def test_a_target_below_the_scatter_stops_with_the_reason(truth):
    campaign = Campaign.from_ground_truth(truth, target=0.3).run()
    assert "out of reach" in campaign.reason_to_stop


def test_a_gap_is_marked_and_its_bands_hold_the_truth():
    gapped = adsorption.grid([1.0, *np.linspace(1e6, 1e7, 10)], (0.05, 0.95, 7), 300)
    campaign = Campaign(gapped, GASES, EXAMPLE_MIXTURE).run()
    inside = simulate(adsorption.grid((1e2, 1e5, 4), (0.1, 0.9, 3), 300))
    predicted = campaign.predict(inside)
    assert predicted["in_gap"].all()
    assert not campaign.predict()["in_gap"].any()
    assert (predicted["CO2_high"] > 2 * predicted["CO2"]).all()
    assert (campaign.validate(inside)["coverage"] >= 90).all()


@pytest.mark.parametrize("protocol", ["default", "published"])
@pytest.mark.parametrize("kind", ["duplicates", "zeros", "one pressure", "one point", "pure ends", "constant"])
def test_degenerate_results_give_finite_predictions(kind, protocol):
    candidates = adsorption.grid(
        1e5 if kind.startswith("one") else (1e3, 1e6, 4),
        {"one point": 0.5, "pure ends": (0, 1, 3)}.get(kind, (0.1, 0.9, 4)),
        300,
    )
    results = simulate(candidates)
    if kind == "duplicates":
        results = pd.concat([results.head(2).assign(CO2_error=0.0, CH4_error=0.0)] * 20)
    elif kind in ("zeros", "constant"):
        results.iloc[:, 3:] = float(kind == "constant")
    campaign = Campaign(candidates, GASES, protocol=protocol, initial=results)
    assert np.isfinite(campaign.predict().to_numpy(dtype=float)).all()
    assert campaign.verdict
    assert len(campaign.ask(2)) == (2 if kind == "duplicates" else 0)


def test_all_zero_uptakes_stop_and_predict_zero(candidates):
    campaign = Campaign(candidates, GASES, lambda point: (0, 0)).run()
    assert campaign.n_points < 30
    assert not campaign.predict()["CO2"].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": 0.05}, "write 5 for 5%"),
        ({"kernel": "rq"}, "published"),
        ({"protocol": "published", "kernel": "rbf+linear"}, "no kernel 'linear'"),
        ({"species": ["a", "b", "c"]}, "mole fraction of a"),
        ({"species": ["CO2", "co2"]}, "apart"),
        ({"seed": -1}, "seed"),
        ({"molar_masses": [0.044, 0.016]}, "g/mol"),
    ],
)
def test_bad_options(options, message, candidates):
    with pytest.raises(InputError, match=message):
        Campaign(candidates, **{"species": GASES} | options)


def test_race_and_kernel_comparison_agree_with_single_replays(truth):
    race = adsorption.race(truth, 56)
    ranking = adsorption.compare_kernels(truth, 2, most_terms=1, n_jobs=1)
    alone = Campaign.from_ground_truth(truth, protocol="published").run(56).scores["mre"]
    assert race[race["protocol"] == "published"]["worst_mre"].iloc[-1] == alone.max()
    assert ranking.loc["rbf", "mean_mre"] == alone.mean()
    assert sorted(ranking.index) == ["matern", "rbf", "rq"]
    assert ranking["mean_mre"].is_monotonic_increasing


def test_points_to_reach_counts_from_the_last_lapse():
    history = pd.DataFrame({"n_points": [6, 7, 8, 9], "mre_a": [4, 6, 4, 4], "mre_b": [1, 1, 1, 2]})
    assert adsorption.points_to_reach(history, 5) == 8
    assert np.isnan(adsorption.points_to_reach(history, (5, 1)))
