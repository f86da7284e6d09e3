"""The figures and the exercises of the practical. Each answer is worked out from the student's data, never stored."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from types import SimpleNamespace

import numpy as np

from chemwidgets import tga
from chemwidgets.common.arrays import Floats
from chemwidgets.common.exercises import Exercise, near
from chemwidgets.common.plotting import Axis, Plot
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga.lab_units import celsius
from chemwidgets.tga.plots.curves import TEMPERATURE


def peak_plot(material: tga.Material) -> Plot:
    """The two factors of a first-order reaction's rate at 5 K/min, and their product."""
    (component,) = material.components
    height, peak = component.peak()
    curves = material.simulate(tga.ramp(5, peak - 40, peak + 25))
    x, k = celsius(curves.temperature), np.exp(component.ln_A - component.E / (R * curves.temperature))
    plot = Plot("Why a reaction makes a peak", TEMPERATURE, Axis("Relative size", limits=(0, 1.2)))
    k_at_peak = math.e * height  # where 1/e of the reactant is left
    plot.line(x, k / k_at_peak, "Rate constant", dashed=True).line(x, curves.mass, "Reactant left", colour=1)
    return plot.line(x, curves.rate / k_at_peak, "Their product, the rate", colour="ink", width=3)


def mass_plot(materials: Mapping[str, tga.Material], heating_rates: Sequence[float]) -> Plot:
    """The mass of each material at each heating rate, in K/min."""
    plot = Plot("Materials compared", TEMPERATURE, "Mass (%)")
    for colour, rate in enumerate(heating_rates):
        for at, (name, material) in enumerate(materials.items()):
            curves, label = material.simulate(tga.ramp(rate, 500, 720)), f"{name}, {rate:g} K/min"
            plot.line(celsius(curves.temperature), 100 * curves.mass, label, colour=colour, dashed=at > 0)
    return plot


def kissinger_plot(rates: Floats, peaks: Floats) -> Plot:
    """A point for each heating rate (K/min) and peak temperature (K), and their straight line."""
    x, y = 1000 / peaks, np.log(rates / peaks**2)
    plot = Plot("Kissinger's line", "1000 / peak temperature (1/K)", "ln(β / peak temperature²)")
    return plot.line(x, np.polyval(np.polyfit(x, y, 1), x), "Slope −E/R", colour="muted").points(x, y, "Runs")


def lifetime_plot(fit: tga.Fit, loss: float) -> Plot:
    """The hours to lose a fraction of the dry mass from 100 to 260 °C, with their interval."""
    x = np.arange(100.0, 261, 10)
    time, low, high = np.transpose([fit.time_to_loss(loss, each + ZERO_CELSIUS) / 3600 for each in x])
    plot = Plot(f"Time to lose {loss:.0%}", "Held at (°C)", Axis("Time (h)", log=True))
    return plot.band(x, low, high, "95% interval").line(x, time, "Best estimate")


@cache
def _fit() -> tga.Fit:
    return tga.fit(tga.example())


def _shift() -> float:
    material = tga.Material([tga.Component.from_peak(0.005, 573.15)])
    slow, fast = (material.simulate(tga.ramp(rate)).as_run().peak_temperature() for rate in (5, 40))
    return fast - slow


def _is_impostor(material: tga.Material) -> bool:
    original = tga.Material([tga.Component.from_peak(0.002, 600)])
    masses = [each.simulate(tga.ramp(5)).mass for each in (original, material)]
    other_energy = material.components[0].E > 1.25 * original.components[0].E
    return len(material.components) == 1 and other_energy and abs(masses[0] - masses[1]).max() < 0.035


def _energy_at(temperatures: Sequence[float]) -> float:
    """In kJ/mol, from a temperature in each run of the example."""
    kelvin, rates = np.array(temperatures), [run.heating_rate for run in tga.example()]
    return float(-R * np.polyfit(1 / kelvin, np.log(rates / kelvin**2), 1)[0] / 1000)


def _is_promised(answer: float) -> bool:
    cooler, hotter = (_fit().time_to_loss(0.05, float(answer) + ZERO_CELSIUS + shift)["low"] for shift in (-2, 2))
    return bool(hotter < 4 * 3600 < cooler)


kinetics = SimpleNamespace(
    shift=Exercise(
        lambda answer: abs(float(answer) - _shift()) < 1,
        "Simulate tga.ramp(5) and tga.ramp(40), and subtract the temperatures at which .rate is highest.",
        "Faster heating leaves less time at each temperature. The higher E is, the smaller the shift.",
    ),
    impostor=Exercise(
        _is_impostor,
        "A rate of 0.0026 raises E by 30% and narrows the peak. Widen it with an order near 1.4, and move it 3 K down.",
        "One curve cannot tell these two apart. Another heating rate can, since E sets how far a peak moves.",
    ),
    moisture=Exercise(
        lambda answer: abs(float(answer) - 100 * (1 - _fit().errors["dry_mass"].mean())) < 0.4,
        "Take the mass of any run where the curves are level, near 410 K, from 1, and give it in %.",
        "Water is no part of the pyrolysis, so fractions are stated on the dry mass.",
    ),
    kissinger=Exercise(
        lambda answer: near(answer, _energy_at([run.peak_temperature() for run in tga.example()])),
        "np.polyfit(1 / peaks, np.log(rates / peaks**2), 1)[0] is −E/R, with R = 8.314. Give kJ/mol.",
        "That is the E of the tallest peak alone. It says nothing of the shoulder or the tail.",
    ),
    early_energy=Exercise(
        lambda answer: near(
            answer, _energy_at([tga.characterise(run).temperature_at(0.15) for run in tga.example()]), 0.05
        ),
        "In place of the peaks, take the first temperature at which each run's .mass is below 0.85. Give kJ/mol.",
        "It is far lower than at the peak, so another reaction is at work here. This one decides a lifetime.",
    ),
    count=Exercise(
        lambda answer: answer == _fit().n_components,
        "Go by held_out_rmse, not rmse: after which count does it stop falling by a tenth?",
        "The error on the fitted runs always falls with more components. Only a left-out run can say when to stop.",
    ),
    lifetime=Exercise(
        lambda answer: near(answer, _fit().time_to_loss(0.05, 473.15)["time"] / 3600, 0.05),
        "result.time_to_loss takes a fraction and a temperature in K, and gives seconds.",
        "Look at low and high too. The further below the measured range, the wider they get.",
    ),
    promise=Exercise(
        _is_promised,
        'Half of the plausible lifetimes are shorter than the best estimate. Find where "low" is 4 h, and give °C.',
        "A promise rests on the lower limit. The best estimate alone would have allowed over 30 K more.",
    ),
)
