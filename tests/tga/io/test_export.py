import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

from chemwidgets import InputError, tga
from chemwidgets.tga.examples.datasets import EXAMPLE_MATERIAL

PROPERTIES = {"density": 480, "conductivity": 0.2, "specific_heat": 1.4, "emissivity": 0.9, "heat_of_reaction": 300}


@pytest.mark.parametrize(("first_order", "tolerance"), [(False, 1e-5), (True, 0.006)])
def test_integrating_the_fds_form_gives_our_curve(first_order, tolerance):
    text = tga.to_fds(EXAMPLE_MATERIAL, fuel="CELLULOSE", first_order=first_order, **PROPERTIES)
    A, E, order, density = (
        np.array(re.findall(rf"\b{re.escape(key)} = ([^,]+),", text), dtype=float)
        for key in ("A(1)", "E(1)", "N_S(1)", "DENSITY")
    )
    shares = np.array(re.search(r"MATL_MASS_FRACTION\S+ = (.*)", text)[1].split(","), dtype=float)
    assert (text.count("&MATL"), shares.sum()) == (len(A) + 1, pytest.approx(1, abs=1e-5))
    assert all(order == 1) == first_order != ("ALLOW_SHRINKING" in text)

    def slope(time, densities):
        return -A * np.maximum(densities, 0) ** order * np.exp(-E / (8.314462618 * (293.15 + time / 6)))

    curves, start = EXAMPLE_MATERIAL.simulate(tga.ramp(10)), density * shares
    solution = solve_ivp(slope, curves.time[[0, -1]], start[:-1], "LSODA", curves.time, rtol=1e-8, atol=1e-8)
    assert (solution.y.sum(axis=0) + start[-1]) / 480 == pytest.approx(curves.mass, abs=tolerance)


def test_fds_properties_are_asked_for_and_never_invented():
    with pytest.raises(InputError, match="conductivity, specific heat, emissivity, heat of reaction and fuel"):
        tga.to_fds(EXAMPLE_MATERIAL, density=480)
    with pytest.raises(InputError, match="kJ"):
        tga.to_fds(EXAMPLE_MATERIAL, fuel="X", **PROPERTIES | {"specific_heat": 1400})


def test_a_model_that_first_order_cannot_follow_is_refused():
    sharp = tga.Material([tga.Component(120e3, 20.7, 0.8, 3, "avrami")])
    with pytest.raises(InputError, match="No first-order reactions follow"):
        tga.to_fds(sharp, fuel="X", **PROPERTIES)


def test_a_fuel_keeps_its_name():
    text = tga.to_fds(tga.Material([tga.Component(180e3, 30)]), fuel="1,3-BUTADIENE", **PROPERTIES)
    assert "SPEC_ID(1,1) = '1,3-BUTADIENE'" in text
    assert "REAC line with FUEL = '1,3-BUTADIENE'" in text


def test_names_stay_text_in_fds():
    text = tga.to_fds(EXAMPLE_MATERIAL, name="a' /\n&MISC", fuel="b'/ &TAIL /", **PROPERTIES)
    assert set(re.findall(r"&\w+", text)) == {"&MATL"}
    assert text.count("/") == text.count("&MATL")


def test_csv_and_json_hold_the_parameters():
    result = tga.fit(tga.example([10]), n_components=2)
    table, content = pd.read_csv(io.StringIO(tga.to_csv(result))), json.loads(tga.to_json(result))
    assert table["E (J/mol)"].tolist() == pytest.approx(result.components["E"].tolist())
    assert np.log(table["A (1/s)"]).tolist() == pytest.approx([each["ln_A"] for each in content["components"]])
    assert (content["held_out_rmse"], content["components"][0]["E_low"]) == (None, None)
    assert "dry-mass basis" in content["notes"][0]
