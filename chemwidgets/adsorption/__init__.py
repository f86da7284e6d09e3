"""Active learning of gas adsorption: map a mixture's uptakes from a few dozen well-chosen simulations.

`Campaign` is the main result. `plots`, `tables` and `findings` give what a campaign or a comparison shows, as figures,
captioned tables and sentences. The names after those in `__all__` are what an app needs to build its forms.
"""

from chemwidgets.adsorption import findings, plots, tables
from chemwidgets.adsorption.campaign.campaigns import MAX_BATCH, Campaign
from chemwidgets.adsorption.campaign.comparisons import KernelRanking, Race, compare_kernels, points_to_reach, race
from chemwidgets.adsorption.campaign.oracles import SimulationFailed
from chemwidgets.adsorption.campaign.protocols import PROTOCOLS
from chemwidgets.adsorption.campaign.raspa import RaspaOracle
from chemwidgets.adsorption.campaign.readout import TARGETS
from chemwidgets.adsorption.campaign.saving import TOOL, SavedFields, saved_choices
from chemwidgets.adsorption.code import CampaignCode
from chemwidgets.adsorption.examples.datasets import REAL_DATA
from chemwidgets.adsorption.examples.simulated import EXAMPLE_MIXTURE, Gas, SimulatedMixture, example
from chemwidgets.adsorption.io.columns import EXAMPLE_NAMES
from chemwidgets.adsorption.io.grids import grid, spaced
from chemwidgets.adsorption.io.molar_masses import molar_mass
from chemwidgets.adsorption.io.raspa_files import Template as RaspaTemplate
from chemwidgets.adsorption.io.raspa_files import is_output as is_raspa_output
from chemwidgets.adsorption.io.raspa_files import read_raspa
from chemwidgets.adsorption.io.sheets import open_table
from chemwidgets.adsorption.models.published import MOST_TERMS, kernel_sums
from chemwidgets.adsorption.points import BAR, Point
from chemwidgets.adsorption.report import describe

__all__ = [  # noqa: RUF022
    "Campaign", "Point", "SimulationFailed", "grid",
    "RaspaOracle", "RaspaTemplate", "is_raspa_output", "read_raspa",
    "KernelRanking", "Race", "compare_kernels", "points_to_reach", "race",
    "EXAMPLE_MIXTURE", "EXAMPLE_NAMES", "REAL_DATA", "Gas", "SimulatedMixture", "example",
    "CampaignCode", "describe", "findings", "plots", "tables",
    "BAR", "MAX_BATCH", "MOST_TERMS", "PROTOCOLS", "TARGETS", "TOOL", "SavedFields",
    "kernel_sums", "molar_mass", "open_table", "saved_choices", "spaced",
]  # fmt: skip
