"""Materials that no model of ours describes exactly, made by an ODE solver and measured with a laboratory's faults."""

from itertools import pairwise

import numpy as np

from chemwidgets import tga
from tests.tga.simulated import R, arrhenius, competing, consecutive, first_order, single_step, solve

DESIGNS = ((5, 10, 20), (2, 5, 10, 20), (3, 10, 20, 30), (5, 10, 20, 30, 40, 50), (1, 2, 5, 10, 20, 50, 100))
TEMPERATURES = np.arange(300.0, 901)


def distributed(E, peak, loss, width):
    """First-order reactions with one A, whose E has a normal distribution of this relative width."""
    z, k = np.linspace(-2.5, 2.5, 31 if width > 0.08 else 15), arrhenius(E, peak)
    shares = np.exp(-(z**2) / 2) * loss / np.exp(-(z**2) / 2).sum()

    def slopes(T, y):  # capped, since a reaction that is long over would only make the system stiff
        return np.minimum(k(T) * np.exp(-width * E * z / (R * T)), 2) * (1 - y)

    return slopes, np.zeros(len(z)), lambda y: 1 - shares @ y


def scaled(system, share):
    return system[0], system[1], lambda y: 1 - share * (1 - system[2](y))


def together(*systems):
    ends = np.cumsum([0, *(len(system[1]) for system in systems)])
    parts = list(zip(systems, (slice(*pair) for pair in pairwise(ends)), strict=True))
    return (
        lambda T, y: np.concatenate([system[0](T, y[own]) for system, own in parts]),
        np.concatenate([system[1] for system in systems]),
        lambda y: 1 - sum(1 - system[2](y[own]) for system, own in parts),
    )


def material(number):
    """In turn: a wood, a polymer with weak links, a wood whose char depends on the rate, and a polymer in stages."""
    uniform = np.random.default_rng(100 + number).uniform
    E, peak = uniform(150e3, 240e3), uniform(605, 635)
    if number % 2 == 0:
        charring = competing(arrhenius(E, peak), arrhenius(E * uniform(0.6, 0.85), peak + uniform(35, 60)))
        return together(
            distributed(uniform(110e3, 200e3), peak - uniform(40, 60), uniform(0.18, 0.28), uniform(0.02, 0.05)),
            scaled(charring, 0.45) if number % 4 else distributed(E, peak, 0.42, uniform(0.002, 0.012)),
            distributed(uniform(120e3, 260e3), peak + uniform(0, 50), uniform(0.12, 0.2), uniform(0.1, 0.18)),
        )
    early = distributed(uniform(80e3, 200e3), peak - uniform(130, 170), uniform(0.01, 0.04), 0.03)
    if number % 4 == 3:
        stages = consecutive(arrhenius(uniform(100e3, 220e3), peak - uniform(20, 50)), arrhenius(E, peak), 1.5)
        return together(early, scaled(stages, 1.1))
    share = uniform(0.03, 0.3)
    main = first_order(E, peak, 0.95 - share) if number % 8 == 1 else distributed(E, peak, 0.95 - share, 0.015)
    return together(
        early, single_step("nth order", arrhenius(uniform(100e3, 220e3), peak - uniform(45, 80)), share), main
    )


def rough_runs(system, seed, rates):
    """Damp runs. Each has its own moisture, yield, drift and offset in temperature, and all share a thermal lag."""
    random, runs = np.random.default_rng(seed), []
    offset, scatter, lag = random.uniform(0.3, 1.5), random.uniform(0.001, 0.01), random.uniform(-2, 6)
    moisture, drying, drift = random.uniform(0, 0.06), first_order(60e3, 335, 1), random.uniform(0.001, 0.005)
    along = np.linspace(0, 1, len(TEMPERATURES))
    for rate in rates:
        time, sample = (TEMPERATURES - TEMPERATURES[0]) * 60 / rate, TEMPERATURES - lag * rate / 60
        water = moisture * random.uniform(0.8, 1.2)
        dry = 1 - (1 - solve(system, time, sample, rtol=1e-5)) * (1 + random.normal(0, scatter))
        mass = (1 - water) * dry + water * np.r_[solve(drying, time[:150], sample[:150], rtol=1e-5), np.zeros(451)]
        mass += random.normal(0, 1e-4, len(time)) + np.cumsum(random.normal(0, 3e-5, len(time)))
        mass += random.normal(0, drift) * along + random.normal(0, drift / 2) * along**2
        runs.append(tga.Run(time, TEMPERATURES + random.normal(0, offset), mass, f"{rate:g} K/min"))
    return runs


def holds(system):
    """The programme, the times and the true masses of 10 h at 40 K, and 100 h at 70 K, below half conversion."""
    slow = solve(system, 30 * (TEMPERATURES - TEMPERATURES[0]), TEMPERATURES, rtol=1e-5)
    half, found = TEMPERATURES[np.argmax(slow < (1 + slow[-1]) / 2)], []
    for kelvin, minutes in ((half - 40, 600), (half - 70, 6000)):
        time = np.r_[0, 6 * (kelvin - 350) + np.linspace(0, 60 * minutes, 60)]
        truth = solve(system, time, np.r_[350, [kelvin] * 60], rtol=1e-5)
        found.append((tga.Programme(350).ramp(kelvin, 10).hold(minutes), time, truth))
    return found
