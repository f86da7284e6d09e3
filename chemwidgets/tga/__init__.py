"""Pyrolysis kinetics from thermogravimetry. Times are in s, temperatures in K and heating rates in K/min.

`plots` and `tables` show results in min, °C, kJ/mol and %, and `code` writes the Python that gives them again.
"""

from chemwidgets.tga import code, plots, tables
from chemwidgets.tga.captions import marked, run_labels
from chemwidgets.tga.everyday import characterise, survey
from chemwidgets.tga.examples.datasets import EXAMPLE_MATERIAL, REAL_DATA, example
from chemwidgets.tga.fitting.equivalents import Equivalent, first_order_equivalent
from chemwidgets.tga.fitting.fitting import MAX_COMPONENTS, fit
from chemwidgets.tga.fitting.forecasts import Forecast
from chemwidgets.tga.fitting.results import Fit
from chemwidgets.tga.inverse.comparison import Comparison, compare
from chemwidgets.tga.inverse.databases import Database, Recipe, generate_database
from chemwidgets.tga.inverse.evaluation import Evaluation, evaluate, rebuild
from chemwidgets.tga.inverse.features import Grid, to_features
from chemwidgets.tga.inverse.inversion import invert
from chemwidgets.tga.inverse.storage import (
    StoredDatabase,
    read_database,
    read_predictions,
    write_database,
    write_predictions,
)
from chemwidgets.tga.inverse.trees import Trees, load_trees, train_trees
from chemwidgets.tga.io.blanks import read_blank, subtract_blank
from chemwidgets.tga.io.export import to_csv, to_json
from chemwidgets.tga.io.extraction import NeedsSampleMass
from chemwidgets.tga.io.fds import FDS_PROPERTIES, check_fds, to_fds
from chemwidgets.tga.io.headings import QUANTITIES
from chemwidgets.tga.io.reading import list_sources, read, read_source
from chemwidgets.tga.measured.characterising import Characterisation
from chemwidgets.tga.measured.origins import Origin
from chemwidgets.tga.measured.runs import MAX_RUNS, SMOOTHING, Run, as_runs, notes_on, summarise, tabulate
from chemwidgets.tga.measured.surveys import Survey
from chemwidgets.tga.measured.windows import choose_window, describe_basis, in_celsius
from chemwidgets.tga.model_free.energies import METHODS as ISOCONVERSIONAL_METHODS
from chemwidgets.tga.model_free.energies import Energies, isoconversional
from chemwidgets.tga.physics.components import Component
from chemwidgets.tga.physics.kinetics import arrhenius_to_peak, peak_to_arrhenius
from chemwidgets.tga.physics.materials import Material, Simulation
from chemwidgets.tga.physics.mechanisms import MECHANISMS
from chemwidgets.tga.physics.programmes import Programme, ramp
from chemwidgets.tga.physics.schemes import SCHEMES

__all__ = [
    "EXAMPLE_MATERIAL",
    "FDS_PROPERTIES",
    "ISOCONVERSIONAL_METHODS",
    "MAX_COMPONENTS",
    "MAX_RUNS",
    "MECHANISMS",
    "QUANTITIES",
    "REAL_DATA",
    "SCHEMES",
    "SMOOTHING",
    "Characterisation",
    "Comparison",
    "Component",
    "Database",
    "Energies",
    "Equivalent",
    "Evaluation",
    "Fit",
    "Forecast",
    "Grid",
    "Material",
    "NeedsSampleMass",
    "Origin",
    "Programme",
    "Recipe",
    "Run",
    "Simulation",
    "StoredDatabase",
    "Survey",
    "Trees",
    "arrhenius_to_peak",
    "as_runs",
    "characterise",
    "check_fds",
    "choose_window",
    "code",
    "compare",
    "describe_basis",
    "evaluate",
    "example",
    "first_order_equivalent",
    "fit",
    "generate_database",
    "in_celsius",
    "invert",
    "isoconversional",
    "list_sources",
    "load_trees",
    "marked",
    "notes_on",
    "peak_to_arrhenius",
    "plots",
    "ramp",
    "read",
    "read_blank",
    "read_database",
    "read_predictions",
    "read_source",
    "rebuild",
    "run_labels",
    "subtract_blank",
    "summarise",
    "survey",
    "tables",
    "tabulate",
    "to_csv",
    "to_fds",
    "to_features",
    "to_json",
    "train_trees",
    "write_database",
    "write_predictions",
]
