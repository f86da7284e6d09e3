"""A material on constant ramps."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from chemwidgets.common.captions import Caption
from chemwidgets.common.plotting import Axis, Plot, figure
from chemwidgets.tga.captions import SIMULATED_MATERIAL, marked
from chemwidgets.tga.lab_units import PERCENT_PER_MINUTE, celsius
from chemwidgets.tga.physics.kinetics import Method
from chemwidgets.tga.physics.materials import Material, Simulation
from chemwidgets.tga.plots.curves import TEMPERATURE, joined

_RATES = (5.0, 10.0, 30.0, 40.0)
_on_ramps = lru_cache(maxsize=1)(Material.on_ramps)  # the two figures are usually drawn together


@figure
def simulated_rates(material: Material, heating_rates: Sequence[float] = _RATES, *, method: Method = "exact") -> Plot:
    """The loss rate on constant ramps, with each component's on the first.

    Parameters
    ----------
    material : Material
        What is heated.
    heating_rates : list of float
        In K/min.
    method : {"exact", "euler"}
        As for `Material.simulate`.

    Returns
    -------
    Plot
        In %/K, so that the heating rates share a scale.
    """
    simulations = _on_ramps(material, tuple(heating_rates), method=method)
    totals = [PERCENT_PER_MINUTE * each.rate / rate for each, rate in zip(simulations, heating_rates, strict=True)]
    # The axis grows in steps, so that it stays still while a peak is moved.
    top = 1.5 ** np.ceil(np.log(max(1.05 * np.max(totals), 0.1)) / np.log(1.5))
    first = simulations[0]
    plot = Plot("Mass loss rate", _temperature_axis(first), Axis("Mass loss rate (%/K)", limits=(0, top)), height=360)
    x, parts = celsius(first.temperature), PERCENT_PER_MINUTE * first.rates / heating_rates[0]
    plot.line(joined([x] * len(parts)), joined(list(parts)), "Components", colour="ink", width=1, dashed=True)
    for colour, (total, rate) in enumerate(zip(totals, heating_rates, strict=True)):
        plot.line(x, total, f"{rate:g} K/min", colour=colour)
    tips = [f"Component {number}" for number in range(1, len(parts) + 1)]
    plot.points(x[parts.argmax(axis=1)], parts.max(axis=1), "Peaks", colour="ink", size=11, tips=tips).tagged("peaks")
    return plot.captioned(
        _caption(material, heating_rates, method).adding(f"Components are drawn at {heating_rates[0]:g} K/min")
    )


@figure
def simulated_masses(material: Material, heating_rates: Sequence[float] = _RATES, *, method: Method = "exact") -> Plot:
    """The mass on constant ramps.

    Parameters
    ----------
    material : Material
        What is heated.
    heating_rates : list of float
        In K/min.
    method : {"exact", "euler"}
        As for `Material.simulate`.

    Returns
    -------
    Plot
        In % of the first mass.
    """
    simulations = _on_ramps(material, tuple(heating_rates), method=method)
    plot = Plot("Mass", _temperature_axis(simulations[0]), Axis("Mass (%)", limits=(0, 103)), height=360)
    for colour, (curves, rate) in enumerate(zip(simulations, heating_rates, strict=True)):
        plot.line(celsius(curves.temperature), 100 * curves.mass, f"{rate:g} K/min", colour=colour)
    return plot.captioned(_caption(material, heating_rates, method))


def _temperature_axis(curves: Simulation) -> Axis:
    return Axis(TEMPERATURE, limits=(celsius(curves.temperature[0]), celsius(curves.temperature[-1])))


def _caption(material: Material, heating_rates: Sequence[float], method: Method) -> Caption:
    energies = ", ".join(f"{each.E / 1000:.0f}" for each in material.components)
    caption = SIMULATED_MATERIAL.holding(*["Euler steps of 2 K"] * (method == "euler")).adding(f"E = {energies} kJ/mol")
    return marked(caption, material.components, [float(rate) for rate in heating_rates])
