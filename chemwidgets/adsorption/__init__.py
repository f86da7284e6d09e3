"""Active learning of gas adsorption: map a mixture's uptakes from a few dozen well-chosen simulations."""

from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.comparisons import compare_kernels, points_to_reach, race
from chemwidgets.adsorption.campaign.oracles import SimulationFailed
from chemwidgets.adsorption.campaign.raspa import RaspaOracle
from chemwidgets.adsorption.examples.simulated import EXAMPLE_MIXTURE, Gas, SimulatedMixture, example
from chemwidgets.adsorption.io.grids import grid
from chemwidgets.adsorption.io.raspa_files import read_raspa
from chemwidgets.adsorption.points import Point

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
