"""Pyrolysis kinetics from thermogravimetry. Times are in s, temperatures in K and heating rates in K/min.

`plots` and `tables` show results in min, °C, kJ/mol and %, and `code` writes the Python that gives them again.
"""

from chemwidgets.tga import code, plots, tables
from chemwidgets.tga.captions import run_labels
from chemwidgets.tga.examples.datasets import EXAMPLE_MATERIAL, REAL_DATA, example
from chemwidgets.tga.fitting.fitting import MAX_COMPONENTS, fit
from chemwidgets.tga.fitting.model_free import METHODS as ISOCONVERSIONAL_METHODS
from chemwidgets.tga.fitting.model_free import Energies, isoconversional
from chemwidgets.tga.fitting.results import Fit, Forecast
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
from chemwidgets.tga.io.export import FDS_PROPERTIES, to_csv, to_fds, to_json
from chemwidgets.tga.io.extraction import NeedsSampleMass
from chemwidgets.tga.io.headings import QUANTITIES
from chemwidgets.tga.io.reading import list_sources, read, read_source
from chemwidgets.tga.measured.origins import Origin
from chemwidgets.tga.measured.runs import MAX_RUNS, SMOOTHING, Run, as_runs, notes_on, summarise, tabulate
from chemwidgets.tga.measured.windows import choose_window, describe_basis
from chemwidgets.tga.physics.kinetics import arrhenius_to_peak, peak_to_arrhenius
from chemwidgets.tga.physics.materials import Component, Material, Simulation
from chemwidgets.tga.physics.programmes import Programme, ramp

__all__ = [
    "EXAMPLE_MATERIAL",
    "FDS_PROPERTIES",
    "ISOCONVERSIONAL_METHODS",
    "MAX_COMPONENTS",
    "MAX_RUNS",
    "QUANTITIES",
    "REAL_DATA",
    "SMOOTHING",
    "Comparison",
    "Component",
    "Database",
    "Energies",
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
    "Trees",
    "arrhenius_to_peak",
    "as_runs",
    "choose_window",
    "code",
    "compare",
    "describe_basis",
    "evaluate",
    "example",
    "fit",
    "generate_database",
    "invert",
    "isoconversional",
    "list_sources",
    "load_trees",
    "notes_on",
    "peak_to_arrhenius",
    "plots",
    "ramp",
    "read",
    "read_database",
    "read_predictions",
    "read_source",
    "rebuild",
    "run_labels",
    "summarise",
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
