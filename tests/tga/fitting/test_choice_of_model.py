from pathlib import Path

import numpy as np
import pytest

from chemwidgets import InputError, tga
from chemwidgets.common.progress import silent
from chemwidgets.tga.fitting.choosing import plain_fits
from chemwidgets.tga.fitting.mass_curves import MassCurves
from chemwidgets.tga.measured.windows import stretches_of
from tests.tga.simulated import (
    LAWS,
    arrhenius,
    competing,
    consecutive,
    first_order,
    held,
    measured,
    side_by_side,
    single_step,
)

PLAIN = {"mechanism": "nth order", "scheme": "parallel"}


@pytest.fixture(scope="module")
def avrami():
    return tga.fit(tga.read(sorted((Path(__file__).parents[2] / "cases/tga").glob("avrami_*"))))


def test_the_avrami_case(avrami):
    (row,) = avrami.components.itertuples()
    assert row.mechanism == "Avrami-Erofeev"
    assert [row.E, row.ln_A, row.order] == pytest.approx([120e3, np.log(1e9), 3], rel=0.005)
    standing = avrami.ranking.set_index(["scheme", "mechanism"])["standing"]["parallel"]
    assert (standing["Avrami-Erofeev"], standing["nth order"], standing["3D diffusion"]) == ("chosen", "worse", "worse")
    assert avrami.ranking["held_out_rmse"].is_monotonic_increasing
    assert "Avrami-Erofeev" in avrami.document().method


@pytest.mark.parametrize("kind", "yz")
def test_master_plots_against_the_formula(avrami, kind):
    points = next(layer for layer in avrami.plot.master(kind).layers if layer.name == "Runs")

    def formula(a):
        return (1 - a) * (-np.log(1 - a)) ** (2 / 3 if kind == "y" else 1)

    assert points.y == pytest.approx(formula(points.x) / formula(0.5), abs=0.04)


@pytest.mark.parametrize("mechanism", ["2D diffusion", "Prout-Tompkins"])
def test_one_step_is_found_with_its_energy(mechanism):
    (row,) = tga.fit(measured(single_step(mechanism, arrhenius(150e3, 560)), 4)).components.itertuples()
    assert (row.mechanism, row.E) == (mechanism, pytest.approx(150e3, rel=0.03))
    assert row.E_low < 150e3 < row.E_high


def test_nth_order_stays_where_another_is_no_better_and_the_tie_is_named():
    result = tga.fit(measured(single_step("contracting volume", arrhenius(150e3, 560)), 1))
    assert result.components[["mechanism", "order"]].values.tolist() == [["nth order", pytest.approx(2 / 3, abs=0.03)]]
    assert "cannot tell the chosen model from" in result.choice
    assert "contracting volume" in result.choice


@pytest.mark.parametrize(
    ("scheme", "system", "energies"),
    [
        ("consecutive", consecutive(arrhenius(150e3, 570), arrhenius(110e3, 590)), [110e3, 150e3]),
        ("competing", competing(arrhenius(200e3, 600), arrhenius(120e3, 610)), [120e3, 200e3]),
    ],
    ids=["consecutive", "competing"],
)
def test_schemes_are_chosen_and_fitted_to_the_noise(scheme, system, energies):
    result = tga.fit(measured(system, 2, drift=0, offset=0))
    assert (result.scheme, sorted(result.components["E"])) == (scheme, pytest.approx(energies, rel=0.05))
    assert result.rmse < 5e-4


def test_a_sharp_step_keeps_its_mechanism_when_the_thermocouple_is_off():
    runs = measured(single_step("Avrami-Erofeev", arrhenius(220e3, 590)), 1, offset=0)
    off = [tga.Run(run.time, run.temperature + by, run.mass) for run, by in zip(runs, (1.5, -1.5, -1, 1), strict=True)]
    (row,) = tga.fit(off).components.itertuples()
    assert (row.mechanism, row.E) == ("Avrami-Erofeev", pytest.approx(220e3, rel=0.04))


def test_what_the_instrument_leaves_unexplained_is_never_more_than_the_misfit():
    runs = measured(side_by_side(first_order(150e3, 560, 0.2), first_order(150e3, 600, 0.6)), 1, offset=4, drift=0.02)
    problem = MassCurves(stretches_of(runs, (350, 850)), None)
    for solution in plain_fits(problem, 4, silent):
        assert problem.rmse(problem.unexplained(solution.x)) <= problem.rmse(problem.misfit(solution.x))


def test_a_mechanism_and_a_scheme_can_be_fixed():
    runs = measured(first_order(150e3, 560, 0.8), 1, rates=(5, 10, 20))
    assert tga.fit(runs, mechanism="avrami").components["order"].tolist() == pytest.approx([1], abs=0.02)
    assert tga.fit(runs, scheme="competing", n_components=2).components["link"].tolist() == ["parallel", "competes"]
    assert tga.fit(runs, mechanism=["D3", "R2"]).components["mechanism"].tolist() == [
        "3D diffusion",
        "contracting area",
    ]
    with pytest.raises(InputError, match="at least 2"):
        tga.fit(runs, scheme="consecutive", n_components=1)
    with pytest.raises(InputError, match="no order"):
        tga.fit(runs, mechanism="D3", order=1)


def test_a_thermal_lag_is_found_and_does_not_bias_e():
    result = tga.fit(measured(first_order(180e3, 600, 0.8), 1, rates=(2, 10, 30, 60), lag=6), **PLAIN)
    assert result.components["E"].tolist() == pytest.approx([180e3], rel=0.01)
    assert result.thermal_lag == pytest.approx(6, abs=1)


def test_a_rough_fit_still_knows_how_much_is_lost():
    system = side_by_side(first_order(150e3, 560, 0.2), first_order(150e3, 600, 0.6))
    (row,) = tga.fit(measured(system, 1), n_components=1, **PLAIN).components.itertuples()
    assert 0.76 < row.fraction_low < 0.8 < row.fraction_high < 0.84


def test_slow_rates_do_not_make_a_lag_of_one_run_that_reads_high():
    *slower, run = measured(first_order(180e3, 600, 0.8), 1, offset=0)
    result = tga.fit([*slower, tga.Run(run.time, run.temperature + 6, run.mass)], n_components=1, **PLAIN)
    assert result.thermal_lag == 0


def test_a_lag_that_offsets_could_explain_is_still_found_at_fast_rates():
    system = side_by_side(first_order(120e3, 530, 0.2), first_order(200e3, 610, 0.6))
    result = tga.fit(measured(system, 1, rates=(1, 2, 5, 10, 20, 50), offset=0.1, lag=4), **PLAIN)
    assert result.components["E"].tolist() == pytest.approx([120e3, 200e3], rel=0.015)


@pytest.mark.parametrize("drift", [lambda run: 5e-7 * run.time, lambda run: 0.01 * run.time / run.time[-1]])
def test_drift_does_not_become_a_reaction(drift):
    runs = measured(first_order(180e3, 600, 0.8), 1, drift=0, offset=0)
    result = tga.fit([tga.Run(run.time, run.temperature, run.mass - drift(run)) for run in runs], **PLAIN)
    assert result.components["E"].tolist() == pytest.approx([180e3], rel=0.01)


def test_kissinger_follows_each_peak():
    steps = first_order(80e3, 480, 0.24), first_order(110e3, 570, 0.27), first_order(170e3, 660, 0.24)
    runs = measured(side_by_side(*steps), 1, offset=0)
    assert len({round(run.peak_temperature(), -2) for run in runs}) > 1  # the tallest peak changes
    assert tga.isoconversional(runs, "kissinger")["E"].tolist() == pytest.approx([80e3, 110e3, 170e3], rel=0.04)
    assert all("several steps" in tga.isoconversional(runs, method).verdict for method in tga.ISOCONVERSIONAL_METHODS)


@pytest.mark.parametrize("mechanism", ["nth order", "3D diffusion"])
def test_holds_whose_thermocouples_differ_are_one_step(mechanism):
    system = single_step(mechanism, arrhenius(160e3, 600 + 25 * ("diffusion" in mechanism)))
    (row,) = tga.fit(held(system, 3, [545, 555, 565, 575])).components.itertuples()
    assert (row.mechanism, row.E) == (mechanism, pytest.approx(160e3, rel=0.04))
    assert row.E_low < 160e3 < row.E_high


def test_a_nucleating_step_whose_product_reacts_on():
    (f, start), first, second = LAWS["Avrami-Erofeev"], arrhenius(200e3, 590), arrhenius(120e3, 595)

    def slopes(T, y):
        return [first(T) * f(min(max(y[0], start), 1 - 1e-9)) * (y[0] < 1), second(T) * (y[0] - y[1])]

    result = tga.fit(measured((slopes, [start, 0], lambda y: 1 - 0.4 * y[0] - 0.4 * y[1]), 2, drift=0, offset=0))
    assert (result.scheme, *result.components["mechanism"]) == ("consecutive", "Avrami-Erofeev", "nth order")
    assert result.components["E"].tolist() == pytest.approx([200e3, 120e3], rel=0.02)


def test_two_overlapping_steps_of_which_neither_is_of_nth_order():
    nucleating = single_step("Avrami-Erofeev", arrhenius(197e3, 490), 0.39)
    system = side_by_side(nucleating, single_step("3D diffusion", arrhenius(149e3, 550), 0.23))
    found = tga.fit(measured(system, 0, rates=(3, 10, 30), drift=0, offset=0)).components.sort_values("E")
    assert found["mechanism"].tolist() == ["3D diffusion", "Avrami-Erofeev"]
    assert found["E"].tolist() == pytest.approx([149e3, 197e3], rel=0.02)


def test_a_sharp_step_beside_another_is_found_though_nth_order_gains_nothing_from_two():
    system = side_by_side(single_step("Prout-Tompkins", arrhenius(183e3, 587), 0.23), first_order(209e3, 651, 0.46))
    result = tga.fit(measured(system, 0, rates=(1, 2.5, 5, 10, 20, 40), drift=0, offset=0))
    assert sorted(result.components["E"]) == pytest.approx([183e3, 209e3], rel=0.03)
