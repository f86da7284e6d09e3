"""The figures, in min, °C, kJ/mol and %. Most are also reached from a result, as `result.plot.residuals()`."""

from chemwidgets.tga.plots.evaluated import overlaid_masses as overlaid_masses
from chemwidgets.tga.plots.evaluated import overlaid_rates as overlaid_rates
from chemwidgets.tga.plots.evaluated import step_rates as step_rates
from chemwidgets.tga.plots.evaluated import step_tangents as step_tangents
from chemwidgets.tga.plots.fitted import components as components
from chemwidgets.tga.plots.fitted import forecast_mass as forecast_mass
from chemwidgets.tga.plots.fitted import forecast_temperature as forecast_temperature
from chemwidgets.tga.plots.fitted import masses as masses
from chemwidgets.tga.plots.fitted import residuals as residuals
from chemwidgets.tga.plots.fitted import selection as selection
from chemwidgets.tga.plots.measured import measured_masses, measured_rates, measured_temperatures
from chemwidgets.tga.plots.mechanisms import master as master
from chemwidgets.tga.plots.mechanisms import ranking as ranking
from chemwidgets.tga.plots.model_free import energies as energies
from chemwidgets.tga.plots.scores import errors as errors
from chemwidgets.tga.plots.scores import parity as parity
from chemwidgets.tga.plots.simulated import simulated_masses as simulated_masses
from chemwidgets.tga.plots.simulated import simulated_rates as simulated_rates

__all__ = [
    "measured_masses",
    "measured_rates",
    "measured_temperatures",
]
