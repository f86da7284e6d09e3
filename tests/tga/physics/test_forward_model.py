import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import expn

from chemwidgets import InputError, tga
from chemwidgets.tga.physics.kinetics import R, scaled_e2

components = st.builds(
    tga.Component.from_peak,
    st.floats(0.001, 0.01),
    st.floats(373, 773),
    st.floats(0.05, 0.33),
    st.one_of(st.just(1.0), st.floats(0.3, 5)),
)
steps = st.tuples(st.floats(320, 850), st.floats(1, 100), st.sampled_from([0, 5, 60]))


def solve(material, time, temperature):
    """The mass by scipy's solver, one straight piece of the programme at a time."""
    E, ln_A, order, fraction = material.table[["E", "ln_A", "order", "fraction"]].to_numpy().T

    def exposure_rate(t, _):
        return np.exp(np.minimum(ln_A - E / (R * np.interp(t, time, temperature)), 25))

    def slope(t, left):
        return -exposure_rate(t, None) * np.maximum(left, 0) ** order

    # A spent component makes the equations stiff, so each is solved alone and stopped once it is gone.
    mass = np.full(len(time), material.residue)
    for at in range(len(E)):

        def spent(t, left):
            return left[0] - 1e-9

        spent.terminal = True
        solution = solve_ivp(
            lambda t, left, at=at: slope(t, left)[at : at + 1],
            time[[0, -1]],
            [1.0],
            "LSODA",
            time,
            events=spent,
            rtol=1e-9,
            atol=1e-12,
            max_step=np.diff(time).min() * 20,
        )
        mass[: len(solution.t)] += fraction[at] * solution.y[0]
    return mass


def test_the_worked_example():
    component = tga.Component.from_peak(0.005, 573.15)
    assert (round(component.E, -1), round(component.ln_A, 4)) == (445_470, 89.1807)
    material = tga.Material([component])
    assert material.simulate(tga.ramp(5), step=2).rate.max() == pytest.approx(0.0051048, abs=1e-7)
    assert material.simulate(tga.ramp(5), method="euler").rate.max() == pytest.approx(0.0055807, abs=1e-7)


@given(st.floats(1e-4, 0.02), st.floats(320, 1500), st.floats(0.5, 100))
def test_peak_parameters_convert_both_ways(rate, temperature, heating):
    back = tga.arrhenius_to_peak(*tga.peak_to_arrhenius(rate, temperature, heating), heating)
    assert back == pytest.approx((rate, temperature), rel=1e-9)


@settings(max_examples=20)
@given(st.lists(components, min_size=1, max_size=3), st.lists(steps, min_size=1, max_size=3))
def test_the_exact_model_matches_an_ode_solver(parts, programme_steps):
    material, programme = tga.Material(parts), tga.Programme(300)
    for to, rate, minutes in programme_steps:
        programme = programme.ramp(round(to, -1), rate).hold(minutes)
    curves = material.simulate(programme, step=5)
    assert curves.mass == pytest.approx(solve(material, curves.time, curves.temperature), abs=5e-6)


def test_a_measured_temperature_is_followed_between_coarse_samples():
    time = np.arange(0, 3000, 30.0)
    temperature = 400 + time / 10 + 25 * np.sin(time / 150)
    material = tga.Material([tga.Component.from_peak(0.004, 600, 0.8, 1.7)])
    curves = material.simulate(tga.Run(time, temperature, np.ones(len(time))))
    assert curves.mass == pytest.approx(solve(material, time, temperature), abs=5e-6)


def test_the_temperature_integral():
    for x in (1.0, 2.0, 5.0, 20.0, 300.0):
        assert scaled_e2(np.array([x]))[0] == pytest.approx(math.exp(x) * expn(2, x), rel=1e-7)


def test_the_hottest_sharpest_peak_does_not_overflow():
    curves = tga.Material([tga.Component.from_peak(0.01, 773.15)]).simulate(tga.ramp(5, 100, 3000))
    assert np.trapezoid(curves.rate, curves.time) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("order", [0, 0.5, 1, 2])
def test_time_to_loss_against_the_textbook_forms(order):
    material = tga.Material([tga.Component(150e3, 25, 0.8, order)])
    k = math.exp(25 - 150e3 / (R * 550))
    expected = math.log(2) / k if order == 1 else (0.5 ** (1 - order) - 1) / ((order - 1) * k)
    assert material.time_to_loss(0.4, 550) == pytest.approx(expected, rel=1e-7)
    assert material.time_to_loss(0.81, 550) == math.inf


def test_euler_steps_of_another_order_approach_the_exact_curve():
    material = tga.Material([tga.Component.from_peak(0.002, 600, 0.9, 2)])
    errors = [
        np.abs(np.diff([material.simulate(tga.ramp(10), method=m, step=step).mass for m in ("exact", "euler")], axis=0))
        for step in (2, 0.5)
    ]
    assert errors[0].max() / errors[1].max() == pytest.approx(4, rel=0.05)


def test_a_larger_fraction_shrinks_the_others():
    material = tga.Material([tga.Component(1e5, 20, 0.2), tga.Component(2e5, 30, 0.6)])
    assert material.with_component(0, tga.Component(1e5, 20, 0.7)).table["fraction"].tolist() == pytest.approx(
        [0.7, 0.3]
    )


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: tga.Component(150, 20), "J/mol"),
        (lambda: tga.Material([tga.Component(1e5, 20, 0.7)] * 2), "add up to 1.4"),
        (lambda: tga.ramp(0), "heating rate"),
        (lambda: tga.Programme(25), "starting temperature"),
        (lambda: tga.Programme(300).sample(), "no steps"),
        (lambda: tga.Run([0, 1], [20, 30], [1, 1]), "kelvin"),
        (lambda: tga.Run([0, 2, 1], [300] * 3, [1] * 3), "backwards at sample 3"),
        (lambda: tga.Run([0, 1], [300, 301], [1, np.nan]), "sample 2"),
        (lambda: tga.Run([0, 1], [300, 301], [1, 1, 1]), "differ in length"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(InputError, match=words):
        make()
