"""Active learning of gas adsorption: map a mixture's uptakes from a few dozen well-chosen simulations."""

from chemwidgets.adsorption.campaigns import Campaign
from chemwidgets.adsorption.comparisons import compare_kernels, points_to_reach, race
from chemwidgets.adsorption.grids import grid
from chemwidgets.adsorption.oracles import SimulationFailed
from chemwidgets.adsorption.points import Point
from chemwidgets.adsorption.raspa import RaspaOracle
from chemwidgets.adsorption.raspa_files import read_raspa
from chemwidgets.adsorption.simulated import EXAMPLE_MIXTURE, Gas, SimulatedMixture, example

__all__ = [
    "EXAMPLE_MIXTURE",
    "Campaign",
    "Gas",
    "Point",
    "RaspaOracle",
    "SimulatedMixture",
    "SimulationFailed",
    "compare_kernels",
    "example",
    "grid",
    "points_to_reach",
    "race",
    "read_raspa",
]
