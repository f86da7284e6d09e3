"""Runs made by an ODE solver from the textbook rate laws, with none of the package's kinetics."""

import numpy as np
from scipy.integrate import solve_ivp

from chemwidgets import tga

R = 8.314462618
RATES = (2, 5, 10, 20)
# f(α) and the α that it starts from
LAWS = {
    "nth order": (lambda a: (1 - a) ** 1.7, 0),
    "Avrami-Erofeev": (lambda a: 2.5 * (1 - a) * (-np.log(1 - a)) ** 0.6, 1e-12),
    "contracting area": (lambda a: 2 * (1 - a) ** 0.5, 0),
    "contracting volume": (lambda a: 3 * (1 - a) ** (2 / 3), 0),
    "1D diffusion": (lambda a: 1 / (2 * a), 1e-5),
    "2D diffusion": (lambda a: -1 / np.log(1 - a), 1e-5),
    "3D diffusion": (lambda a: 1.5 * (1 - a) ** (2 / 3) / (1 - (1 - a) ** (1 / 3)), 1e-5),
    "Ginstling-Brounshtein diffusion": (lambda a: 1.5 / ((1 - a) ** (-1 / 3) - 1), 1e-5),
    "Prout-Tompkins": (lambda a: a * (1 - a), 1e-3),
    "Šesták-Berggren": (lambda a: a**0.6 * (1 - a) ** 1.4, 1e-6),
}


def arrhenius(E, peak):
    """k(T) of a reaction that, at first order and 5 K/min, peaks at this temperature."""
    return lambda T: E / (R * peak**2) * 5 / 60 * np.exp(E / R * (1 / peak - 1 / T))


def single_step(mechanism, k, loss=0.8):
    f, start = LAWS[mechanism]

    def slopes(T, y):
        # Faded out at the very end, where a rate that stops dead would stall the solver.
        return [k(T) * f(min(max(y[0], start), 1 - 1e-6)) * min((1 - y[0]) / 1e-5, 1)]

    return slopes, [start], lambda y: 1 - loss * (np.minimum(y[0], 1) - start) / (1 - start)


def side_by_side(*steps):
    """Single steps, whose losses add."""
    return (
        lambda T, y: [step[0](T, [each])[0] for step, each in zip(steps, y, strict=True)],
        [step[1][0] for step in steps],
        lambda y: 1 - sum(1 - step[2]([each]) for step, each in zip(steps, y, strict=True)),
    )


def first_order(E, peak, loss):
    k = arrhenius(E, peak)
    return lambda T, y: [k(T) * (1 - y[0])], [0], lambda y: 1 - loss * y[0]


def consecutive(k1, k2, order=1):
    """A → 0.65 B → 0.2 C."""

    def slopes(T, y):
        return [-k1(T) * y[0], k1(T) * y[0] - k2(T) * max(y[1], 0) ** order]

    return slopes, [1, 0], lambda y: y[0] + 0.65 * y[1] + 0.2 * (1 - y[0] - y[1])


def competing(k_gas, k_char):
    """A → gas, or A → 0.5 char."""
    return lambda T, y: [-(k_gas(T) + k_char(T)) * y[0], 0.5 * k_char(T) * y[0]], [1, 0], lambda y: y[0] + y[1]


def solve(system, time, temperature, rtol=1e-8):
    slopes, start, mass = system
    solution = solve_ivp(
        lambda t, y: slopes(np.interp(t, time, temperature), y),
        time[[0, -1]],
        start,
        "LSODA",
        time,
        rtol=rtol,
        atol=rtol**2 * 10,
        max_step=time[-1] / 200,
    )
    return mass(solution.y)


def measured(system, seed=None, *, rates=RATES, span=(350, 850), noise=2e-4, drift=1.5e-3, offset=0.3, lag=0):
    """A run at each rate. With a seed it has a balance's scatter, wander and drift, and a thermocouple's offset."""
    random, runs = np.random.default_rng(seed), []
    temperature = np.arange(span[0], span[1] + 0.5, 1.0)
    for rate in rates:
        time = (temperature - span[0]) * 60 / rate
        mass, read = solve(system, time, temperature - lag * rate / 60), temperature
        if seed is not None:
            wander = np.cumsum(random.normal(0, noise / 10, len(time)))
            mass = mass + random.normal(0, noise, len(time)) + wander + random.normal(0, drift) * time / time[-1]
            read = temperature + random.normal(0, offset)
        runs.append(tga.Run(time, read, 10 * mass, f"{rate} K/min", mass_unit="mg"))
    return runs


def held(system, seed, kelvins, *, minutes=240, offset=0.4):
    """A run at each temperature from its first sample on, with a balance's scatter and a thermocouple's offset."""
    random, time, runs = np.random.default_rng(seed), np.arange(0, 60 * minutes, 10.0), []
    for kelvin in kelvins:
        temperature = np.full(len(time), float(kelvin))
        mass = solve(system, time, temperature) + random.normal(0, 2e-4, len(time))
        runs.append(tga.Run(time, temperature + random.normal(0, offset), mass, f"{kelvin} K"))
    return runs
