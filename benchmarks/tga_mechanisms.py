"""Mechanisms, schemes and long holds on runs made by an ODE solver. Give a number of cases for each mechanism."""

import sys

import numpy as np

from benchmarks.measuring import HEADER, Result
from chemwidgets import tga
from tests.tga.simulated import LAWS, arrhenius, competing, consecutive, measured, single_step, solve


def single_steps(size):
    """Scatter of 0.02% of the mass, a wander, a drift of 0.15% and an offset of 0.5 K, each run's own."""
    random, wrong, missed, hold_errors, outside = np.random.default_rng(7), [], [], [], []
    for mechanism in list(LAWS) * size:
        E, peak = random.uniform(80e3, 250e3), random.uniform(520, 620)
        system = single_step(mechanism, arrhenius(E, peak), random.uniform(0.3, 1))
        result = tga.fit(measured(system, random.integers(2**31), offset=0.5))
        main = result.components.loc[result.components["fraction"].idxmax()]
        wrong.append(result.n_components != 1 or abs(main["E"] / E - 1) > 0.03)
        missed.append(not main["E_low"] < E < main["E_high"])
        # A hold where the rate constant is a thirtieth of that at the peak, for as long as the reaction takes.
        kelvin = 1 / (1 / peak + np.log(30) * 8.314 / E)
        minutes = result.time_to_loss(0.5 * main["fraction"], kelvin)["time"] / 60
        time, temperature, mass, low, high = result.forecast(tga.Programme(350).ramp(kelvin, 20).hold(minutes)).arrays(
            "time", "temperature", "mass", "low", "high"
        )
        truth = solve(system, time, temperature)[-1]
        hold_errors.append(abs(mass[-1] - truth))
        outside.append(not low[-1] <= truth <= high[-1])
    yield Result(
        f"{len(wrong)} single steps: not one step with E within 3%", 100 * np.mean(wrong), unit="%", at_most=10
    )
    yield Result("95% intervals that miss the true E", 100 * np.mean(missed), unit="%", at_most=8)
    yield Result("A long hold to half conversion: median error in mass", 100 * np.median(hold_errors), unit="%")
    yield Result("95% intervals that miss the end of that hold", 100 * np.mean(outside), unit="%", at_most=8)


def schemes(size):
    """Scatter and wander alone, beside the true model's own error."""
    random = np.random.default_rng(8)
    for name, make in {"consecutive": consecutive, "competing": competing}.items():
        ratios, wrong = [], []
        for _ in range(size):
            first = random.uniform(140e3, 220e3)
            system = make(arrhenius(first, 580), arrhenius(first * random.uniform(0.55, 0.8), random.uniform(585, 605)))
            runs, clean = measured(system, random.integers(2**31), drift=0, offset=0), measured(system)
            noise = np.sqrt(np.mean([(run.mass - true.mass) ** 2 for run, true in zip(runs, clean, strict=True)]))
            result = tga.fit(runs)
            ratios.append(result.rmse / noise)
            wrong.append(result.scheme != name)
        yield Result(f"{size} {name} schemes: worst RMSE over the noise", max(ratios), unit="x", at_most=1.5)
        yield Result(f"{size} {name} schemes: another was chosen", 100 * np.mean(wrong), unit="%")


def run(size=10):
    yield from single_steps(size)
    yield from schemes(size)


if __name__ == "__main__":
    print(HEADER, *run(int(sys.argv[1]) if sys.argv[1:] else 10), sep="\n")
