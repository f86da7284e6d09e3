"""Active learning of gas adsorption: map a mixture's uptakes from a few dozen well-chosen simulations.

`Campaign` is the main result. `plots`, `tables` and `findings` give what a campaign or a comparison shows, as figures,
captioned tables and sentences. The names after those in `__all__` are what an app needs to build its forms.
"""

from chemwidgets.adsorption import findings, plots, tables
from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.comparisons import KernelRanking, Race, compare_kernels, points_to_reach, race
from chemwidgets.adsorption.campaign.facets.holdings import TARGETS
from chemwidgets.adsorption.campaign.facets.ledger import MAX_BATCH
from chemwidgets.adsorption.campaign.oracles import SimulationFailed
from chemwidgets.adsorption.campaign.protocols import PROTOCOLS
from chemwidgets.adsorption.campaign.raspa import RaspaOracle
from chemwidgets.adsorption.campaign.saving import TOOL, SavedFields, saved_choices, saved_isotherms
from chemwidgets.adsorption.campaign.swings import Swing, compare_materials, isosteric_heat, swing
from chemwidgets.adsorption.code import CampaignCode
from chemwidgets.adsorption.examples.datasets import REAL_DATA
from chemwidgets.adsorption.examples.simulated import EXAMPLE_MIXTURE, EXAMPLE_TERNARY, Gas, SimulatedMixture, example
from chemwidgets.adsorption.io.aif import is_aif
from chemwidgets.adsorption.io.columns import EXAMPLE_NAMES
from chemwidgets.adsorption.io.gases import is_same_gas
from chemwidgets.adsorption.io.grids import grid, simplex, spaced
from chemwidgets.adsorption.io.headers import POINT_ID
from chemwidgets.adsorption.io.isotherm_files import read_isotherm
from chemwidgets.adsorption.io.molar_masses import molar_mass
from chemwidgets.adsorption.io.raspa_inputs import Template as RaspaTemplate
from chemwidgets.adsorption.io.raspa_outputs import is_output as is_raspa_output
from chemwidgets.adsorption.io.raspa_outputs import read_raspa
from chemwidgets.adsorption.io.sheets import open_table
from chemwidgets.adsorption.models.published import MOST_TERMS, kernel_sums
from chemwidgets.adsorption.points import BAR, MOST_GASES, Point
from chemwidgets.adsorption.pure.curves import MODELS as ISOTHERM_MODELS
from chemwidgets.adsorption.pure.isotherms import Isotherm, fit_isotherm
from chemwidgets.adsorption.pure.mixing import iast
from chemwidgets.adsorption.report import describe

__all__ = [  # noqa: RUF022
    "Campaign", "Point", "SimulationFailed", "grid", "simplex",
    "ISOTHERM_MODELS", "Isotherm", "fit_isotherm", "iast", "read_isotherm",
    "Swing", "compare_materials", "isosteric_heat", "swing",
    "RaspaOracle", "RaspaTemplate", "is_raspa_output", "read_raspa",
    "KernelRanking", "Race", "compare_kernels", "points_to_reach", "race",
    "EXAMPLE_MIXTURE", "EXAMPLE_NAMES", "EXAMPLE_TERNARY", "REAL_DATA", "Gas", "SimulatedMixture", "example",
    "CampaignCode", "describe", "findings", "plots", "tables",
    "BAR", "MAX_BATCH", "MOST_GASES", "MOST_TERMS", "POINT_ID", "PROTOCOLS", "TARGETS", "TOOL", "SavedFields",
    "is_aif", "is_same_gas", "kernel_sums", "molar_mass", "open_table", "saved_choices", "saved_isotherms", "spaced",
]  # fmt: skip
