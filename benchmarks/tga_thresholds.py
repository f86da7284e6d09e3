"""What the fit's settings do to long holds, on materials of several steps made by an ODE solver.

The settings are chosen here, so that the real sets remain a test of them.
"""

from itertools import pairwise
from unittest.mock import patch

import numpy as np

from benchmarks.measuring import Result
from chemwidgets import tga
from tests.tga.simulated import R, arrhenius, consecutive, first_order, measured, single_step, solve

DESIGNS = ((2, 5, 10, 20), (3, 10, 30, 60), (1, 2, 5, 10, 20, 50))
PLAIN = {"mechanism": "nth order", "scheme": "parallel"}
SETTINGS = {"mass_curves._SPREAD_OF_LN_E": (0.1, 0.2, 0.35, 100), "candidates.LEAST_GAIN": (0.05, 0.2)}


def distributed(E, peak, loss, width):
    """First-order reactions with one A, whose E has a normal distribution of this relative width."""
    z, k = np.linspace(-2.5, 2.5, 15), arrhenius(E, peak)
    shares = np.exp(-(z**2) / 2) * loss / np.exp(-(z**2) / 2).sum()
    return lambda T, y: k(T) * np.exp(-width * E * z / (R * T)) * (1 - y), np.zeros(15), lambda y: 1 - shares @ y


def together(*systems):
    ends = np.cumsum([0, *(len(system[1]) for system in systems)])
    parts = list(zip(systems, (slice(*pair) for pair in pairwise(ends)), strict=True))
    return (
        lambda T, y: np.concatenate([system[0](T, y[own]) for system, own in parts]),
        np.concatenate([system[1] for system in systems]),
        lambda y: 1 - sum(1 - system[2](y[own]) for system, own in parts),
    )


def material(number):
    uniform = np.random.default_rng(100 + number).uniform
    E, other, peak = uniform(130e3, 240e3), uniform(80e3, 280e3), uniform(590, 630)
    if number % 4 == 0:
        return together(first_order(other, peak - uniform(40, 90), 0.2), single_step("nth order", arrhenius(E, peak)))
    if number % 4 == 1:
        minor = first_order(uniform(80e3, 280e3), peak - uniform(90, 130), 0.06)
        return together(minor, first_order(other, peak - uniform(30, 60), 0.2), first_order(E, peak, 0.6))
    if number % 4 == 2:
        return together(
            distributed(other, peak - uniform(0, 40), 0.35, uniform(0.04, 0.08)), first_order(E, peak, 0.45)
        )
    return consecutive(arrhenius(other, peak - uniform(20, 50)), arrhenius(E, peak), 1.5)


def case(number, lag):
    """Runs whose temperatures are off by 0.3 to 1.5 K, and the truth of holds 40 and 70 K below half conversion."""
    system, offset = material(number), np.linspace(0.3, 1.5, 5)[number % 5]
    runs = measured(system, number, rates=DESIGNS[number % 3], offset=offset, lag=lag, drift=3e-3)
    (slow,) = measured(system, rates=(2,))
    half, holds = slow.temperature[np.argmax(slow.mass < (1 + slow.mass[-1]) / 2)], []
    for kelvin, minutes in ((half - 40, 600), (half - 70, 6000)):
        time = np.r_[0, 6 * (kelvin - 350) + np.linspace(0, 60 * minutes, 60)]
        truth = solve(system, time, np.r_[350, [kelvin] * 60])
        holds.append((tga.Programme(350).ramp(kelvin, 10).hold(minutes), time, truth))
    return runs, holds


def hold_error(cases, **options):
    errors = []
    for runs, holds in cases:
        result = tga.fit(runs, **PLAIN, **options)
        for programme, time, truth in holds:
            forecast = np.interp(time, *result.forecast(programme).arrays("time", "mass"))
            errors.append(np.sqrt(np.mean((forecast - truth) ** 2)))
    return 100 * np.mean(errors)


def run(size=24):
    cases = {lag: [case(number, lag) for number in range(size)] for lag in (0, 5)}
    for lag, every in cases.items():
        for at, rates in enumerate(DESIGNS):
            name = f"Holds from {rates[0]} to {rates[-1]} K/min, true lag {lag} s"
            yield Result(f"{name}: by default", hold_error(every[at::3]), unit="%")
            yield Result(f"{name}: with no lag fitted", hold_error(every[at::3], thermal_lag=0), unit="%")
    for name, values in SETTINGS.items():
        for value in values:
            with patch(f"chemwidgets.tga.fitting.{name}", value):
                yield Result(f"Holds with {name} = {value}", hold_error(cases[0], thermal_lag=0), unit="%")
