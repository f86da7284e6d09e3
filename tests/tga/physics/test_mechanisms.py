import numpy as np
import pytest

from chemwidgets import InputError, tga
from tests.tga import simulated
from tests.tga.simulated import R, arrhenius

SHAPES = {
    "nth order": {"order": 1.7},
    "Avrami-Erofeev": {"order": 2.5},
    "Prout-Tompkins": {"initial_conversion": 1e-3},
    "Šesták-Berggren": {"order": 1.4, "autocatalysis": 0.6, "initial_conversion": 1e-6},
}
PROGRAMME = tga.Programme(400).ramp(560, 20).hold(60).ramp(800, 5)


def component(E, peak, fraction, **more):
    return tga.Component(E, np.log(arrhenius(E, peak)(peak)) + E / (R * peak), fraction, **more)


def assert_follows(material, system):
    curves = material.simulate(PROGRAMME)
    assert curves.mass == pytest.approx(simulated.solve(system, curves.time, curves.temperature), abs=2e-4)
    lost = np.trapezoid(curves.rate, curves.time)
    assert lost == pytest.approx(1 - curves.mass[-1], rel=0.01)
    time = material.time_to_loss(0.4, 570)
    held = simulated.solve(system, np.linspace(0, time, 50), np.full(50, 570))
    assert held[-1] == pytest.approx(0.6, abs=1e-3)


@pytest.mark.parametrize("mechanism", tga.MECHANISMS)
def test_each_mechanism_against_an_ode_solver(mechanism):
    material = tga.Material([component(140e3, 590, 0.8, mechanism=mechanism, **SHAPES.get(mechanism, {}))])
    assert_follows(material, simulated.single_step(mechanism, arrhenius(140e3, 590)))


@pytest.mark.parametrize("order", [0.6, 1, 2.5])
@pytest.mark.parametrize("peak", [520, 600])
def test_consecutive_steps_against_an_ode_solver(order, peak):
    material = tga.Material([component(150e3, 570, 0.35), component(110e3, peak, 0.45, order=order, link="follows")])
    assert_follows(material, simulated.consecutive(arrhenius(150e3, 570), arrhenius(110e3, peak), order))


def test_competing_steps_leave_more_char_when_heated_slowly():
    material = tga.Material([component(200e3, 600, 1), component(120e3, 610, 0.5, link="competes")])
    assert_follows(material, simulated.competing(arrhenius(200e3, 600), arrhenius(120e3, 610)))
    slow, fast = (material.simulate(tga.ramp(rate)).mass[-1] for rate in (1, 50))
    assert slow > material.residue > fast


def test_names_and_refusals():
    names = [tga.Component(1e5, 20, mechanism=text).mechanism for text in ("D3", "sestak berggren", "Avrami–Erofeev")]
    assert names == ["3D diffusion", "Šesták-Berggren", "Avrami-Erofeev"]
    with pytest.raises(InputError, match="no mechanism"):
        tga.Component(1e5, 20, mechanism="magic")
    with pytest.raises(InputError, match="none before it"):
        tga.Material([tga.Component(1e5, 20, link="follows")])
    with pytest.raises(InputError, match="at most 1"):
        tga.Material([tga.Component(1e5, 20, 0.6), tga.Component(1e5, 18, 0.6, link="follows")])
