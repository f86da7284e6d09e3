"""Tables that can be read in more than one way, and the names that must come back from them."""

import codecs
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, NeedsChoice, adsorption, read_table
from chemwidgets.adsorption import Campaign
from chemwidgets.common.errors import InputWarning
from chemwidgets.common.tables import to_csv

CASES = Path(__file__).parents[2] / "cases" / "adsorption"
SAVED = Path(__file__).parent / "saved"
BARS = np.geomspace(0.01, 10, 12)
replay = Campaign.from_ground_truth


def langmuir(bars, capacity=8.0):
    return capacity * bars / (1 + bars)


def isotherm(bars=BARS, uptakes=None, **labels):
    return pd.DataFrame({**labels, "P (bar)": bars, "CO2 (mmol/g)": langmuir(bars) if uptakes is None else uptakes})


def answered(call, *answers):
    choices = {}
    for words in answers:
        with pytest.raises(NeedsChoice) as asked:
            call(**choices)
        choices[asked.value.option] = asked.value.choices[words]
    return call(**choices)


def replay_answering(table, *answers, **options):
    return answered(lambda **choices: replay(table, **options, **choices), *answers)


def reopened(campaign, tmp_path):
    campaign.save(tmp_path / "campaign.json")
    return Campaign.load(codecs.BOM_UTF8 + (tmp_path / "campaign.json").read_bytes())


def test_a_temperature_with_no_unit_is_asked_about_and_the_answer_is_saved(tmp_path):
    campaign = replay_answering(CASES / "temperature_no_unit.csv", "°C").run(6)
    again = reopened(campaign, tmp_path)
    assert again.candidates.levels[2].tolist() == [298.15, 323.15]
    assert again.reading.loc["Temperature", "unit"] == "°C"
    pd.testing.assert_frame_equal(again.reading, campaign.reading)
    in_kelvin = again.predict({"pressure": 1e5, "temperature": 298.15})
    pd.testing.assert_frame_equal(again.predict(b"P (bar),Temperature\n1,25"), in_kelvin)


@pytest.mark.parametrize("values", [[25], [0, 40], [77, 87], [-78], [200, 250, 300], [400, 450]])
def test_temperatures_that_could_be_celsius(values):
    table = pd.concat([isotherm(T=value) for value in values])
    np.testing.assert_allclose(replay_answering(table, "°C").candidates.levels[2], np.add(values, 273.15))


@pytest.mark.parametrize("values", [[298], [300], [273.15, 323.15], [280, 300, 320], [423, 473]])
def test_temperatures_that_are_plainly_kelvin_are_shown_as_guessed(values):
    campaign = replay(pd.concat([isotherm(T=value) for value in values]))
    assert campaign.candidates.levels[2].tolist() == values
    assert "T (in K) as temperature" in repr(campaign)


def test_a_bare_temperature_in_later_results_is_judged_against_the_candidates(candidates):
    cold = Campaign(adsorption.grid((1, 1e5, 5), temperature=[77, 87]), "N2")
    cold.tell({"pressure": 1, "temperature": 77, "N2": 3})
    assert cold.results["temperature"].tolist() == [77]
    with pytest.raises(NeedsChoice, match="°C"):
        Campaign(candidates, ["A", "B"]).tell({"pressure": 1, "composition": 0.5, "temperature": 27, "A": 1, "B": 1})


def test_an_analysers_units():
    campaign = replay(CASES / "analyser_units.csv", unit="mmol/g")
    mmhg, volumes = read_table(CASES / "analyser_units.csv").to_numpy().T
    np.testing.assert_allclose(campaign.candidates.points[:, 0], mmhg / 750.06 * 1e5, rtol=1e-4)
    np.testing.assert_allclose(campaign.candidates.truth.uptakes[:, 0], volumes / 22.414)


@pytest.mark.parametrize(
    ("headings", "pascals", "millimoles"),
    [
        ("P (mPa),CO2 uptake (mmol g-1)", 1e-3, 1),
        ("P (MPa),CO2 uptake (cm^3(STP) g^-1)", 1e6, 1 / 22.414),
        ("P / psi,CO2 (µmol/g)", 6894.757, 1e-3),
        ("pressure_torr,Quantity Adsorbed (cm³/g STP)", 133.3224, 1 / 22.414),
        ("pressure_bar,CO2_uptake_mmol_g", 1e5, 1),
        ("Pressure bar,CO2 uptake mmol/g", 1e5, 1),
        ("Equilibrium (kPa),CO2 loading (wt%)", 1e3, 10 / 44.009),
    ],
)
def test_units(headings, pascals, millimoles):
    truth = replay(f"{headings}\n1,1\n2,2".encode(), species="CO2", unit="mmol/g").candidates.truth
    assert (truth.points[0, 0], truth.uptakes[0, 0]) == pytest.approx((pascals, millimoles), rel=1e-5)


def test_a_pressure_named_after_one_gas_of_a_mixture_is_asked_about():
    with pytest.raises(NeedsChoice, match="partial pressure"):
        replay(b"CO2 pressure (bar),y_CO2,CO2_uptake,N2_uptake\n1,0.15,3,1")


def test_mpa_in_lower_case_is_asked_about():
    assert replay_answering(b"P (mpa),uptake\n1,2", "MPa").candidates.points[0, 0] == 1e6


@pytest.mark.parametrize("column", ["x_CO2 (wt%),50", "CO2 mass fraction,0.5", "N2 (wt%),50"])
def test_a_share_by_mass_is_no_mole_fraction(column):
    heading, cell = column.split(",")
    campaign = replay(f"P (bar),{heading},CO2_uptake,N2_uptake\n1,{cell},3,1".encode())
    assert campaign.candidates.points[0, 1] == pytest.approx(28.014 / (28.014 + 44.009))


def test_two_materials(tmp_path):
    campaign = reopened(replay_answering(CASES / "two_materials.csv", "B").run(6), tmp_path)
    assert campaign.candidates.truth.uptakes.max() == 2.909
    assert campaign.reading.loc["MOF", "role"] == "material or branch"
    with pytest.warns(InputWarning, match="8 left out"):
        assert campaign.validate(CASES / "two_materials.csv")["mre"].item() < 3


def two_series(kind, name):
    bars = BARS[1:-1] * 1.3 if kind == "other pressures" else BARS
    uptakes = langmuir(bars, 6.0)
    if kind == "hysteresis":
        uptakes = langmuir(bars) * (1 + 0.12 * np.exp(-(np.log(bars) ** 2)))
    first, second = {"numbers": (1, 2), "written once": (["A"] + [None] * 11, ["B"] + [None] * 11)}.get(kind, "AB")
    return pd.concat([isotherm(**{name: first}), isotherm(bars, uptakes, **{name: second})], ignore_index=True)


@pytest.mark.parametrize("name", ["notes", "replicate", "Sample ID", "k"])
@pytest.mark.parametrize("kind", ["same pressures", "other pressures", "hysteresis", "numbers", "written once"])
def test_any_column_that_splits_the_rows_is_asked_about(kind, name):
    table, first = two_series(kind, name), "1" if kind == "numbers" else "A"
    np.testing.assert_allclose(replay_answering(table, first).candidates.truth.uptakes[:, 0], langmuir(BARS))
    campaign = Campaign(adsorption.grid(BARS * 1e5), "CO2")
    with pytest.raises(NeedsChoice, match=name):
        campaign.tell(table)
    campaign.tell(table, only={name: None})
    assert campaign.n_points == len(table)


def test_materials_and_branches_are_asked_about_in_turn_and_spellings_are_one_level():
    parts = [
        isotherm(uptakes=langmuir(BARS, capacity * lag), MOF=[name, name.lower()] * 6, leg=leg)
        for name, capacity in (("ZIF-8", 4), ("UiO-66", 8))
        for leg, lag in (("up", 1), ("down", 1.1))
    ]
    campaign = replay_answering(pd.concat(parts), "UiO-66", "up")
    np.testing.assert_allclose(campaign.candidates.truth.uptakes[:, 0], langmuir(BARS))


def test_repeats_and_bookkeeping_are_not_asked_about():
    noise = np.random.default_rng(0).normal(1, 0.02, (3, 12))
    repeats = pd.concat([isotherm(uptakes=langmuir(BARS) * each, repeat=at) for at, each in enumerate(noise)])
    assert "Not used: repeat." in repr(replay(repeats))
    assert len(replay(isotherm(operator=["Ann", "Bo"] * 6, day=np.arange(12) // 3)).candidates) == 12


def test_our_own_exports_are_not_asked_about(truth):
    campaign = replay(truth).run(10)
    campaign.tell(campaign.results.assign(CO2_uptake=lambda table: 1.5 * table["CO2_uptake"]))
    for table in (campaign.results, campaign.prediction_table()):
        assert replay(to_csv(table)).species == ("CO2", "CH4")


def test_a_unit_outweighs_a_name_and_other_pressures_are_left_alone():
    table = isotherm(**{"t (min)": np.arange(12) * 7.0, "P0 (bar)": 64.0, "q (kJ/mol)": 30 - BARS})
    assert replay(table).reading["role"].tolist() == [*["not used"] * 3, "pressure", "uptake"]


def test_columns_with_no_telling_names_are_asked_about():
    campaign = replay_answering(b"a,b\n1,5\n2,7", "a", "kPa", "b")
    assert campaign.candidates.truth.points[:, 0].tolist() == [1e3, 2e3]
    assert campaign.reading["source"].tolist() == ["stated", "guessed"]  # the uptake's unit


def test_what_was_said_holds_for_the_worksheet_and_for_a_start_with_other_headings():
    table = b"vial,dose,Temperature\n01,1,25\n02,2,25\n03,4,25"
    said = {"roles": {"dose": "pressure"}, "units": {"dose": "bar", "Temperature": "°C"}}
    start = b"P (bar),T,CO2\n1,60,2"
    campaign = answered(lambda **more: Campaign(table, "CO2", initial=start, **said | more), "°C")
    campaign.ask(2)
    assert campaign.worksheet["vial"].tolist() == ["01", "02"]
    campaign.tell(to_csv(campaign.worksheet.fillna(3.0)))
    assert campaign.results.iloc[:, [0, 2]].to_numpy().tolist() == [[1e5, 333.15], [1e5, 298.15], [2e5, 298.15]]


@pytest.mark.parametrize(
    "triple",
    [
        {"temperature": (280, 300, 320)},
        {"temperature": (298, 323, 273)},
        {"temperature": (77, 87, 298)},
        {"pressure": (1e3, 1e4, 1e5)},
        {"pressure": (1, 10, 100)},
        {"composition": (0, 0.5, 1)},
    ],
)
def test_a_triple_that_reads_as_three_values_is_refused(triple):
    with pytest.raises(InputError, match="three values"):
        adsorption.grid(**{"pressure": 1e5} | triple)
    ((name, values),) = triple.items()
    assert adsorption.grid(**{"pressure": 1e5, name: list(values)})[name].tolist() == sorted(values)


def test_ranges_and_values_with_units():
    assert len(adsorption.grid((10, 1e7, 100), (0, 1, 3), (250, 400, 25))) == 7500
    assert adsorption.grid("2 bar", temperature=["25 °C", 300]).to_numpy().tolist() == [[2e5, 298.15], [2e5, 300]]


@pytest.mark.parametrize(
    ("name", "column", "levels"),
    [("temperature_no_unit", 2, [25, 50]), ("loose_units", 0, [1e5, 2e5, 1e6]), ("loose_units", 1, [0.1, 0.5, 0.9])],
)
def test_a_campaign_saved_by_0_1_0_means_what_it_did(name, column, levels, tmp_path):
    campaign = reopened(Campaign.load(SAVED / f"{name}-v1.json"), tmp_path)
    assert campaign.candidates.levels[column].tolist() == pytest.approx(levels)
    assert campaign.n_points > 1


def test_materials_that_0_1_0_pooled_stay_so():
    assert Campaign.load(SAVED / "two_materials-v1.json").reading.loc["MOF", "role"] == "not used"


@pytest.fixture(scope="module")
def fitted():
    return replay(isotherm()).run(8)


@pytest.mark.filterwarnings("ignore::chemwidgets.common.errors.InputWarning")
@settings(max_examples=30)
@given(
    names=st.lists(
        st.from_regex(r"0{0,3}[1-9][0-9]?(\.[0-9]0?|b|e3)?", fullmatch=True), min_size=2, max_size=6, unique=True
    ),
    heading=st.sampled_from(["Sample ID", "vial", "run", "low"]),
    blanks=st.lists(st.booleans(), min_size=6, max_size=6),
)
def test_identifiers_come_back_as_typed_beside_their_rows(fitted, names, heading, blanks):
    lines = ["\n" * blank + f"{name},{bar}" for name, bar, blank in zip(names, BARS, blanks, strict=False)]
    text = "\n".join([f"{heading},P (bar)", *lines]).encode()
    for predicted in (fitted.predict(text), fitted.prediction_table(text)):
        assert list(map(str, predicted[heading])) == names
        np.testing.assert_allclose(predicted["CO2"], fitted.predict()["CO2"][: len(names)])


@settings(max_examples=30)
@given(
    name=st.sampled_from(
        ["id", "T", "x", "error", "q", "Pressure", "notes", "round", "P0", "CO2", "in_gap", "CO2_low"]
    ),
    rows=st.permutations(range(24)),
    columns=st.permutations(range(3)),
    labels=st.sampled_from([("A", "B"), (1, 2)]),
)
def test_a_misleading_name_or_order_never_pools_two_materials(name, rows, columns, labels):
    table = two_series("same pressures", name).replace(dict(zip("AB", map(str, labels), strict=True)))
    with pytest.raises(InputError):
        replay(to_csv(table.iloc[rows, columns]))


@settings(max_examples=15)
@given(seed=st.integers(0, 99), name=st.sampled_from(["notes", "id", "batch", "time (s)", "material"]))
def test_shuffled_rows_and_columns_read_alike(truth, seed, name):
    mixed = truth.assign(**{name: np.arange(len(truth))}).sample(frac=1, random_state=seed)
    campaign = replay(mixed.sample(frac=1, axis=1, random_state=seed), species=["CO2", "CH4"])
    assert campaign.candidates.truth[np.argsort(mixed.index)].to_bytes() == replay(truth).candidates.truth.to_bytes()
