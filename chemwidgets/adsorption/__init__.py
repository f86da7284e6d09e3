"""Active learning of gas adsorption: map a mixture's uptakes from a few dozen well-chosen simulations.

`Campaign` is the main result. `iast` predicts a mixture from pure isotherms alone, and `swing` rates a material.
"""

from chemwidgets.adsorption import findings as findings
from chemwidgets.adsorption import plots, tables
from chemwidgets.adsorption.campaign.campaigns import Campaign
from chemwidgets.adsorption.campaign.comparisons import KernelRanking, Race, compare_kernels, points_to_reach, race
from chemwidgets.adsorption.campaign.facets.holdings import TARGETS as TARGETS
from chemwidgets.adsorption.campaign.facets.ledger import MAX_BATCH as MAX_BATCH
from chemwidgets.adsorption.campaign.oracles import SimulationFailed
from chemwidgets.adsorption.campaign.protocols import PROTOCOLS as PROTOCOLS
from chemwidgets.adsorption.campaign.raspa import RaspaOracle
from chemwidgets.adsorption.campaign.saving import TOOL as TOOL
from chemwidgets.adsorption.campaign.saving import SavedFields as SavedFields
from chemwidgets.adsorption.campaign.saving import saved_choices as saved_choices
from chemwidgets.adsorption.campaign.saving import saved_isotherms as saved_isotherms
from chemwidgets.adsorption.campaign.swings import Swing, compare_materials, isosteric_heat, swing
from chemwidgets.adsorption.code import CampaignCode as CampaignCode
from chemwidgets.adsorption.examples.datasets import REAL_DATA as REAL_DATA
from chemwidgets.adsorption.examples.simulated import EXAMPLE_MIXTURE, EXAMPLE_TERNARY, Gas, SimulatedMixture, example
from chemwidgets.adsorption.io import raspa_inputs, raspa_outputs
from chemwidgets.adsorption.io.aif import is_aif as is_aif
from chemwidgets.adsorption.io.columns import EXAMPLE_NAMES as EXAMPLE_NAMES
from chemwidgets.adsorption.io.gases import is_same_gas as is_same_gas
from chemwidgets.adsorption.io.grids import grid, simplex
from chemwidgets.adsorption.io.grids import spaced as spaced
from chemwidgets.adsorption.io.headers import POINT_ID as POINT_ID
from chemwidgets.adsorption.io.isotherm_files import read_isotherm
from chemwidgets.adsorption.io.molar_masses import molar_mass as molar_mass
from chemwidgets.adsorption.io.raspa_outputs import read_raspa
from chemwidgets.adsorption.io.sheets import open_table as open_table
from chemwidgets.adsorption.models.published import MOST_TERMS as MOST_TERMS
from chemwidgets.adsorption.models.published import kernel_sums as kernel_sums
from chemwidgets.adsorption.points import BAR as BAR
from chemwidgets.adsorption.points import MOST_GASES as MOST_GASES
from chemwidgets.adsorption.points import Point
from chemwidgets.adsorption.pure.curves import MODELS
from chemwidgets.adsorption.pure.isotherms import Isotherm, fit_isotherm
from chemwidgets.adsorption.pure.mixing import iast
from chemwidgets.adsorption.report import describe as describe

__all__ = [  # noqa: RUF022
    "Campaign", "Point", "SimulationFailed", "grid", "simplex",
    "ISOTHERM_MODELS", "Isotherm", "fit_isotherm", "iast", "read_isotherm",
    "Swing", "compare_materials", "isosteric_heat", "swing",
    "RaspaOracle", "read_raspa",
    "KernelRanking", "Race", "compare_kernels", "points_to_reach", "race",
    "EXAMPLE_MIXTURE", "EXAMPLE_TERNARY", "Gas", "SimulatedMixture", "example",
    "plots", "tables",
]  # fmt: skip

ISOTHERM_MODELS = MODELS
"""The names that `fit_isotherm` and `iast` take as `model`."""

RaspaTemplate = raspa_inputs.Template
is_raspa_output = raspa_outputs.is_output
