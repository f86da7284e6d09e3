"""Feeds that are given as partial pressures."""

import numpy as np
import pandas as pd
import pytest

from chemwidgets import InputError, NeedsChoice, adsorption
from chemwidgets.adsorption import Campaign

CO2, N2 = np.array([0.1, 0.15, 1.0, 0.0]), np.array([0.2, 0.15, 3.0, 2.0])  # bar
EXPECTED = np.column_stack([[3e4, 3e4, 4e5, 2e5], [1 / 3, 0.5, 0.25, 0]])
UPTAKES = {"CO2 (mmol/g)": [1.0, 1.2, 3.0, 0.0], "N2 (mmol/g)": [0.1, 0.1, 0.2, 0.5]}


def feed_of(columns, species=None, **options):
    return Campaign(pd.DataFrame(columns).to_csv(index=False).encode(), species, **options).candidates.points[:, :2]


@pytest.mark.parametrize(
    "heading",
    ["p_{} (bar)", "P {} [bar]", "p{}_bar", "P({}) (bar)", "{} partial pressure (bar)", "Partial pressure of {} / bar",
     "{} (bar)", "{}_pressure_bar", "pp {} (bar)"],
)  # fmt: skip
def test_partial_pressures_add_up_to_the_feed(heading):
    table = {heading.format("CO2"): CO2, heading.format("N2"): N2}
    for columns in (table, table | UPTAKES):
        np.testing.assert_allclose(feed_of(columns), EXPECTED)


@pytest.mark.parametrize(
    "columns",
    [
        {"p_nitrogen (kPa)": 100 * N2, "p_CO2 (mbar)": 1000 * CO2},
        {"Total pressure (bar)": CO2 + N2, "p_CO2 (bar)": CO2},
        {"Total pressure (bar)": CO2 + N2, "p_N2 (bar)": N2},
        {"P (bar)": CO2 + N2, "p_CO2 (bar)": CO2, "p_N2 (bar)": N2},
        {"P (bar)": CO2 + N2, "y_CO2": CO2 / (CO2 + N2), "p_CO2 (bar)": 9.0},
        {"N2 partial pressure (bar)": N2, "y_CO2": CO2 / (CO2 + N2)},
        {"p_CO2 (bar)": CO2, "p_N2 (bar)": N2, "x_CO2": 0.9},  # of the adsorbed phase
        {"p_CO2 (bar)": CO2, "p_N2 (bar)": N2, "p_He (bar)": 0},
    ],
    ids=", ".join,
)
def test_every_way_to_state_one_feed_agrees(columns):
    np.testing.assert_allclose(feed_of(columns, ["CO2", "N2"]), EXPECTED, atol=1e-12)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"p_CO2 (bar)": CO2}, "partial pressure of N2"),
        ({"P (bar)": 1.0, "p_CO2 (bar)": 2 * CO2}, "within the total pressure.*row 4"),
        ({"P (bar)": 5.0, "p_CO2 (bar)": CO2, "p_N2 (bar)": N2}, "sum of the partial pressures"),
        ({"p_CO2 (bar)": CO2, "p_N2 (bar)": N2, "p_H2O (bar)": 0.02}, "must be 0, as the gases are"),
        ({"p_CO2 (bar)": -CO2, "p_N2 (bar)": N2}, "'p_CO2 .bar.' must be from"),
        ({"CO2 partial pressure (bar)": CO2, "y_CO2": CO2 / (CO2 + N2)}, "a gas that is present"),
    ],
)
def test_partial_pressures_that_do_not_fit_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        feed_of(columns, ["CO2", "N2"])


def test_a_lone_pressure_of_one_gas_is_asked_about_only_in_a_mixture():
    columns = {"N2 pressure (bar)": N2, "y_N2": N2 / (CO2 + N2)}
    with pytest.raises(NeedsChoice) as doubt:
        feed_of(columns, ["CO2", "N2"])
    roles = doubt.value.choices["It is the partial pressure"]
    np.testing.assert_allclose(feed_of(columns, ["CO2", "N2"], roles=roles), EXPECTED, atol=1e-12)
    alone = adsorption.read_isotherm(pd.DataFrame({"CO2 partial pressure (kPa)": [1, 2, 3], "q (mg/g)": [2, 3, 4]}))
    assert alone["Pressure (kPa)"].tolist() == [1, 2, 3]


def test_a_campaign_on_partial_pressures_asks_tells_and_saves(tmp_path):
    first, second = np.meshgrid([0.1, 0.2, 0.456789], [0.1, 0.2, 1.23456])
    campaign = Campaign(pd.DataFrame({"p_CO2": first.ravel(), "p_CH4": second.ravel()}), pressure_unit="bar")
    assert len(campaign.candidates.levels.pressure) == 8
    rounded = campaign.ask(9).map(lambda value: float(f"{value:.3g}"))
    campaign.save(tmp_path / "saved.json")
    campaign = Campaign.load(tmp_path / "saved.json")
    campaign.tell(rounded.assign(CO2=50.0, CH4=5.0))
    assert campaign.pending.empty
    assert campaign.reading["role"].tolist() == ["partial pressure"] * 2


def test_iast_takes_partial_pressures_of_three_gases():
    bar, halves = np.geomspace(0.01, 100, 9), {"CO2": 1, "CH4": 4, "N2": 10}
    pure = {gas: pd.DataFrame({"P (bar)": bar, "q (mmol/g)": 5 * bar / (half + bar)}) for gas, half in halves.items()}
    found = adsorption.iast(pure, {"p_N2 (bar)": 5, "p_CO2 (bar)": 0.5, "p_CH4 (bar)": 4}, model="Langmuir")
    np.testing.assert_allclose(found[list(halves)].iloc[0], 5 * np.array([0.5, 1, 0.5]) / 3, rtol=1e-3)
