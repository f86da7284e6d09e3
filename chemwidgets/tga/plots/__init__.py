"""The figures, in min, °C, kJ/mol and %. Most are also reached from a result, as `result.plot.residuals()`."""

from chemwidgets.tga.plots.evaluated import overlaid_masses, overlaid_rates, step_rates, step_tangents
from chemwidgets.tga.plots.fitted import components, forecast_mass, forecast_temperature, masses, residuals, selection
from chemwidgets.tga.plots.measured import measured_masses, measured_rates, measured_temperatures
from chemwidgets.tga.plots.mechanisms import master, ranking
from chemwidgets.tga.plots.model_free import energies
from chemwidgets.tga.plots.scores import errors, parity
from chemwidgets.tga.plots.simulated import simulated_masses, simulated_rates

__all__ = [
    "components",
    "energies",
    "errors",
    "forecast_mass",
    "forecast_temperature",
    "masses",
    "master",
    "measured_masses",
    "measured_rates",
    "measured_temperatures",
    "overlaid_masses",
    "overlaid_rates",
    "parity",
    "ranking",
    "residuals",
    "selection",
    "simulated_masses",
    "simulated_rates",
    "step_rates",
    "step_tangents",
]
