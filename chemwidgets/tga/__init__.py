"""Pyrolysis kinetics from thermogravimetry. Times are in s, temperatures in K and heating rates in K/min.

`plots` and `tables` show results in min, °C, kJ/mol and %.
"""

from chemwidgets.tga import code as code
from chemwidgets.tga import plots, tables
from chemwidgets.tga.captions import marked as marked
from chemwidgets.tga.captions import run_labels as run_labels
from chemwidgets.tga.everyday import characterise, survey
from chemwidgets.tga.examples.datasets import EXAMPLE_MATERIAL, example
from chemwidgets.tga.examples.datasets import REAL_DATA as REAL_DATA
from chemwidgets.tga.fitting.equivalents import Equivalent, first_order_equivalent
from chemwidgets.tga.fitting.fitting import MAX_COMPONENTS as MAX_COMPONENTS
from chemwidgets.tga.fitting.fitting import fit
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
from chemwidgets.tga.io.extraction import NeedsSampleMass as NeedsSampleMass
from chemwidgets.tga.io.fds import FDS_PROPERTIES as FDS_PROPERTIES
from chemwidgets.tga.io.fds import check_fds as check_fds
from chemwidgets.tga.io.fds import to_fds
from chemwidgets.tga.io.headings import QUANTITIES as QUANTITIES
from chemwidgets.tga.io.reading import list_sources as list_sources
from chemwidgets.tga.io.reading import read
from chemwidgets.tga.io.reading import read_source as read_source
from chemwidgets.tga.measured.characterising import Characterisation
from chemwidgets.tga.measured.origins import Origin as Origin
from chemwidgets.tga.measured.runs import MAX_RUNS as MAX_RUNS
from chemwidgets.tga.measured.runs import SMOOTHING as SMOOTHING
from chemwidgets.tga.measured.runs import Run, summarise, tabulate
from chemwidgets.tga.measured.runs import as_runs as as_runs
from chemwidgets.tga.measured.runs import notes_on as notes_on
from chemwidgets.tga.measured.surveys import Survey
from chemwidgets.tga.measured.windows import choose_window
from chemwidgets.tga.measured.windows import describe_basis as describe_basis
from chemwidgets.tga.measured.windows import in_celsius as in_celsius
from chemwidgets.tga.model_free.energies import ISOCONVERSIONAL_METHODS as ISOCONVERSIONAL_METHODS
from chemwidgets.tga.model_free.energies import Energies, isoconversional
from chemwidgets.tga.outlooks import describe_lifetime as describe_lifetime
from chemwidgets.tga.outlooks import describe_outcome as describe_outcome
from chemwidgets.tga.physics.components import Component
from chemwidgets.tga.physics.kinetics import arrhenius_to_peak, peak_to_arrhenius
from chemwidgets.tga.physics.materials import Material, Simulation
from chemwidgets.tga.physics.mechanisms import MECHANISMS
from chemwidgets.tga.physics.programmes import Programme, ramp
from chemwidgets.tga.physics.schemes import SCHEMES

__all__ = [
    "EXAMPLE_MATERIAL",
    "MECHANISMS",
    "SCHEMES",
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
    "Programme",
    "Recipe",
    "Run",
    "Simulation",
    "StoredDatabase",
    "Survey",
    "Trees",
    "arrhenius_to_peak",
    "characterise",
    "choose_window",
    "compare",
    "evaluate",
    "example",
    "first_order_equivalent",
    "fit",
    "generate_database",
    "invert",
    "isoconversional",
    "load_trees",
    "peak_to_arrhenius",
    "plots",
    "ramp",
    "read",
    "read_blank",
    "read_database",
    "read_predictions",
    "rebuild",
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
