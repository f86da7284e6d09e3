"""Pure isotherms and their ideal solution, against closed forms and pyIAST."""

import numpy as np
import pandas as pd
import pyiast
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chemwidgets import InputError, NeedsChoice, adsorption
from chemwidgets.common.errors import InputWarning
from chemwidgets.common.files import File
from chemwidgets.common.tables import units_of

BAR = np.geomspace(0.01, 100, 14)
AIF = b"""data_test
_exptl_adsorptive 'carbon dioxide'
_exptl_temperature 25
_units_temperature C
_units_pressure Torr
_units_loading 'ml(STP) g-1'
loop_
_adsorp_pressure
_adsorp_amount
75.006 11.207
375.03 ?
750.06 22.414
1500.12 33.621
loop_
_desorp_amount
_desorp_pressure
30 750.06
"""


def table(uptake, bar=BAR, **more):
    return pd.DataFrame({"P (bar)": bar, "Loading (mmol/g)": uptake, **more})


def langmuir(capacity, affinity, bar=BAR, **more):
    return table(capacity * affinity * bar / (1 + affinity * bar), bar, **more)


def test_an_aif_gives_its_adsorption_branch_in_its_own_units():
    read = adsorption.read_isotherm(AIF)
    assert read.columns.tolist() == ["Pressure (Torr)", "Temperature (K)", "carbon dioxide_uptake (ml(STP) g-1)"]
    assert len(read) == 3
    assert adsorption.read_isotherm(AIF, branch="desorption").iloc[0].tolist() == pytest.approx([750.06, 298.15, 30])
    mixed = adsorption.iast({"CO2": AIF}, {"P (bar)": 1}, model="linear", unit="mmol/g")
    assert mixed["CO2"].item() == pytest.approx(1, rel=1e-4)
    assert adsorption.Campaign.from_ground_truth(AIF).species == ("carbon dioxide",)
    with pytest.raises(InputError, match="of carbon dioxide, not of N2"):
        adsorption.read_isotherm(AIF, "N2")
    with pytest.raises(InputError, match="well-formed"):
        adsorption.read_isotherm(File("cut.aif", AIF[:-8]))


def relative_aif(unit, lines):
    return f"data_a\n_exptl_adsorptive N2\n_units_pressure {unit}\n_units_loading mmol/g\n{lines}".encode()


def test_relative_pressures_are_multiplied_by_the_saturation_pressure():
    rows = "loop_\n_adsorp_pressure\n_adsorp_amount\n10 1\n50 2"
    stated = adsorption.read_isotherm(relative_aif("relative%", f"_exptl_p0 '760 Torr'\n{rows}"))
    assert stated["Pressure (Torr)"].tolist() == pytest.approx([76, 380])
    with pytest.raises(InputError, match="no saturation pressure"):
        adsorption.read_isotherm(relative_aif("relative", rows))

    by_row = relative_aif("p/p0", "loop_\n_adsorp_pressure\n_adsorp_p0\n_adsorp_amount\n0.1 100 1\n0.5 102 2")
    with pytest.raises(NeedsChoice, match="saturation pressure with no unit"):
        adsorption.read_isotherm(by_row)
    assert adsorption.read_isotherm(by_row, pressure_unit="kPa")["Pressure (kPa)"].tolist() == pytest.approx([10, 51])
    with pytest.raises(InputError, match=r"N2 isotherm: .*read_isotherm\(..., pressure_unit="):
        adsorption.iast({"N2": by_row}, {"P (bar)": 0.2}, pressure_unit="bar")


def test_an_aif_with_both_gives_its_absolute_uptakes():
    both = relative_aif("bar", "loop_\n_ADSORP_PRESSURE\n_adsorp_amount_excess\n_adsorp_amount_absolute\n50 4 5")
    assert adsorption.read_isotherm(both).iloc[0].tolist() == pytest.approx([50, 5])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (AIF.replace(b"22.414", b"22,414"), "'22,414' under _adsorp_amount"),
        (AIF.replace(b"'ml(STP) g-1'", b"mmol"), "not per mass"),
        (AIF + AIF.replace(b"data_test", b"data_other"), "holds 2"),
        (b"", "holds none"),
    ],
)
def test_an_aif_that_would_be_misread_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        adsorption.read_isotherm(File("a.aif", content))


def titled(title):
    return f"{title},\n{langmuir(4, 1).to_csv(index=False)}".encode()


@pytest.mark.parametrize("title", ["40 °C CO2", "CO2 on Co-MOF-74 at 313.15 K"])
def test_a_title_gives_the_gas_and_the_temperature(title):
    read = adsorption.read_isotherm(titled(title))
    assert (read.columns[-1], read["Temperature (K)"][0]) == ("CO2_uptake (mmol/g)", pytest.approx(313.15))
    with pytest.raises(InputError, match="of CO2, not of N2"):
        adsorption.iast({"N2": titled(title)}, {"P (bar)": 1})
    with pytest.raises(InputError, match="feed at 273 K"):
        adsorption.iast({"CO2": titled(title)}, {"P (bar)": 1, "T (K)": 273})


@pytest.mark.parametrize("title", ["Degassed in N2 at 120 °C", "CO2 and N2 at 298 K", "Oven 120 °C"])
def test_other_titles_give_neither(title):
    assert adsorption.read_isotherm(titled(title), "CH4").shape[1] == 2


def test_a_bare_regeneration_pressure_beside_a_feed_in_bar_is_asked_about():
    pure, feed = {"CO2": langmuir(4, 1)}, {"Pressure (bar)": 1}
    with pytest.raises(NeedsChoice) as doubt:
        adsorption.swing(pure, feed, pressure=0.25)
    for pressure in (doubt.value.choices["0.25 bar"], 25_000):
        merits = adsorption.swing(pure, feed, pressure=pressure)
        assert merits.loc["working capacity", "value"] == pytest.approx(2 - 0.8, rel=1e-3)


def test_a_measured_aif_and_its_excess_uptake(reference_data):
    read = adsorption.read_isotherm(reference_data / "adsorption" / "pure" / "dmof_C2H6_298k.aif")
    assert read.iloc[1].tolist() == pytest.approx([1.7808, 298.15, 16.157])
    assert "excess" in adsorption.fit_isotherm(read).notes[0]


def test_a_tables_way_back_down_is_its_desorption_branch():
    loop = table([1, 2, 3, 4, 3.8, 3.5], [1, 2, 3, 4, 3, 2])
    assert adsorption.read_isotherm(loop).iloc[:, 1].tolist() == [1, 2, 3, 4]
    assert adsorption.read_isotherm(loop, branch="desorption").iloc[:, 1].tolist() == [4, 3.8, 3.5]


@pytest.mark.parametrize(
    ("model", "uptake", "expected"),
    [
        ("Henry", lambda p: 0.2 * p, {"Henry constant": 2e-6}),
        ("Langmuir", lambda p: 5 * p / (2 + p), {"capacity": 5, "affinity": 5e-6}),
        ("dual-site Langmuir", lambda p: p / (0.05 + p) + 6 * p / (9 + p), {"capacity": 1, "second capacity": 6}),
        ("Toth", lambda p: 5 * p / (1 + p**0.5) ** 2, {"capacity": 5, "exponent": 0.5}),
        ("Sips", lambda p: 5 * p**1.6 / (1 + p**1.6), {"affinity": 1e-5, "exponent": 1.6}),
        ("quadratic", lambda p: 3 * (p + 8 * p**2) / (1 + p + 4 * p**2), {"capacity": 3, "pair affinity": 2e-5}),
        ("BET", lambda p: 2 * p / (1 - p / 150) / (1 - p / 150 + p), {"capacity": 2, "affinity": 1e-5}),
    ],
)
def test_each_equation_is_recognised_and_recovered(model, uptake, expected):
    best = adsorption.fit_isotherm(table(uptake(BAR))).fits.iloc[0]
    assert (best["model"], best["in use"]) == (model, True)
    assert best[list(expected)].tolist() == pytest.approx(list(expected.values()), rel=1e-3)


def test_a_shape_that_no_equation_has_gets_a_spline():
    bar = np.geomspace(0.01, 100, 60)
    isotherm = adsorption.fit_isotherm(table(sum(bar**4 / (at**4 + bar**4) for at in (0.02, 0.6, 20)), bar))
    assert "spline" in isotherm.verdict
    assert isotherm.uptake([4e5, 1e9])[0] == pytest.approx([2, 3], rel=0.03)


@settings(max_examples=10)
@given(st.lists(st.floats(-2, 1.5), min_size=2, max_size=6), st.integers(0, 99))
def test_any_number_of_gases_of_one_capacity_follow_the_extended_langmuir_isotherm(powers, seed):
    rng, affinities = np.random.default_rng(seed), 10 ** np.array(powers)
    names = list("ABDEGJ"[: len(powers)])
    shares, bar = rng.dirichlet(np.ones(len(names)), 20), 10 ** rng.uniform(-6, 3, (20, 1))
    shares[0] = np.eye(len(names))[0]
    feed = pd.DataFrame(shares, columns=[f"{name}_mole_frac" for name in names]).assign(**{"Pressure (bar)": bar})
    found = adsorption.iast({name: langmuir(4, each) for name, each in zip(names, affinities, strict=True)}, feed)
    loads = affinities * shares * bar
    np.testing.assert_allclose(found[names], 4 * loads / (1 + loads.sum(axis=1, keepdims=True)), rtol=3e-4, atol=1e-14)
    needed = np.where(shares > 0, loads.sum(axis=1, keepdims=True) / affinities, 0).max(axis=1)
    assert (found["extrapolated"] == (needed > 100.1))[np.abs(needed - 100) > 1].all()


def test_measured_isotherms_mix_as_in_pyiast(reference_data):
    paths = {gas: reference_data / "adsorption" / "pure" / f"carbon_{gas}.csv" for gas in ("CO2", "N2", "H2O")}
    tables = [pd.read_csv(path, skiprows=1) for path in paths.values()]
    theirs = [pyiast.InterpolatorIsotherm(each, *each.columns[::-1], fill_value=each.iloc[-1, 1]) for each in tables]
    partial = np.array([0.166, 0.679, 0.02]) * np.array([[0.02], [0.05]])
    feed = {"P (bar)": partial.sum(axis=1), "y_CO2": 0.166 / 0.865, "y_H2O": 0.02 / 0.865}
    expected = [pyiast.iast(each, theirs, warningoff=True) for each in partial]
    np.testing.assert_allclose(adsorption.iast(paths, feed, model="linear")[list(paths)], expected, rtol=1e-3)


def test_units_are_the_first_tables_and_the_mixing_is_in_moles():
    pure, feed = {"CO2": langmuir(8, 1), "N2": langmuir(3, 0.2)}, {"P (bar)": 5, "CO2_mole_frac": 0.2}
    by_mass = {"CO2": pd.DataFrame({"P (kPa)": 100 * BAR, "q (mg/g)": 44.009 * pure["CO2"].iloc[:, 1]})}
    found = adsorption.iast(pure | by_mass, feed)
    assert units_of(found) == {"CO2": "mg/g", "N2": "mg/g"}
    np.testing.assert_allclose(
        found[["CO2", "N2"]], adsorption.iast(pure, feed)[["CO2", "N2"]] * [44.009, 28.014], 1e-5
    )
    with pytest.raises(NeedsChoice, match="which unit"):
        adsorption.iast(pure | {"N2": pure["N2"].set_axis(["P (bar)", "uptake"], axis=1)}, feed)


def test_molecules_in_a_unit_cell_mix_only_with_their_like():
    pure, feed = {"CO2": langmuir(8, 1), "N2": langmuir(3, 0.2)}, {"P (bar)": 5, "CO2_mole_frac": 0.2}
    counted = {gas: each.set_axis(["P (bar)", "q (molecules/uc)"], axis=1) for gas, each in pure.items()}
    np.testing.assert_allclose(adsorption.iast(counted, feed).iloc[:, :2], adsorption.iast(pure, feed).iloc[:, :2])
    with pytest.raises(InputError, match="Cannot convert"):
        adsorption.iast(pure | {"N2": counted["N2"]}, feed)


def test_another_gass_fraction_is_not_taken_for_the_rest():
    with pytest.raises(InputError, match="CH4_mole_frac"):
        adsorption.iast(
            {"CO2": langmuir(8, 1), "N2": langmuir(3, 1)}, {"P (bar)": 1, "y_CO2": 0.2, "CH4_mole_frac": 0.8}
        )


def test_three_points_and_an_offset_below_zero_give_a_curve():
    isotherm = adsorption.fit_isotherm(table([-0.001, 1, 1.5, 1.8], [0.001, 1, 2, 3]))
    assert isotherm.uptake(6e5).item() == pytest.approx(2.25, rel=1e-3)
    assert "row 1" in isotherm.notes[0]


def test_results_in_another_unit_than_the_pure_isotherms_are_flagged():
    campaign = adsorption.Campaign(adsorption.grid((1e4, 1e6, 5)), "CO2", pure={"CO2": langmuir(8, 1)})
    with pytest.warns(InputWarning, match="44 times .* mmol/g"):
        campaign.tell({"pressure": 1e5, "CO2": 176.0})


def test_temperatures_are_interpolated_or_refused():
    def at(kelvin):
        return langmuir(5, np.exp(3000 * (1 / kelvin - 1 / 300)), **{"T (K)": kelvin})

    found = adsorption.iast({"CO2": [at(280), at(320)]}, {"P (bar)": 1, "T (K)": [300, 350]})
    assert found["CO2"][0] == pytest.approx(2.5, rel=1e-3)
    assert found["extrapolated"].tolist() == [False, True]
    with pytest.raises(InputError, match="at 280 K, and the feed at 300 K"):
        adsorption.iast({"CO2": at(280)}, {"P (bar)": 1, "T (K)": 300})
    with pytest.raises(InputError, match="280 and 320 K"):
        adsorption.iast({"CO2": at(280), "N2": at(320)}, {"P (bar)": 1, "y_CO2": 0.5})
