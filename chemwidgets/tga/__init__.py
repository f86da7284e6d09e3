"""Pyrolysis kinetics from thermogravimetry. Times are in s, temperatures in K and heating rates in K/min."""

from chemwidgets.tga.comparison import Comparison, compare
from chemwidgets.tga.databases import Database, Recipe, generate_database
from chemwidgets.tga.datasets import example
from chemwidgets.tga.evaluation import Evaluation, evaluate, rebuild
from chemwidgets.tga.export import to_csv, to_fds, to_json
from chemwidgets.tga.features import Grid, to_features
from chemwidgets.tga.fitting import fit
from chemwidgets.tga.inversion import invert
from chemwidgets.tga.kinetics import arrhenius_to_peak, peak_to_arrhenius
from chemwidgets.tga.materials import Component, Material, Simulation
from chemwidgets.tga.model_free import isoconversional
from chemwidgets.tga.programmes import Programme, ramp
from chemwidgets.tga.reading import read
from chemwidgets.tga.results import Fit
from chemwidgets.tga.runs import Run, summarise, tabulate
from chemwidgets.tga.storage import StoredDatabase, read_database, read_predictions, write_database, write_predictions
from chemwidgets.tga.trees import Trees, load_trees, train_trees
from chemwidgets.tga.windows import choose_window

__all__ = [
    "Comparison",
    "Component",
    "Database",
    "Evaluation",
    "Fit",
    "Grid",
    "Material",
    "Programme",
    "Recipe",
    "Run",
    "Simulation",
    "StoredDatabase",
    "Trees",
    "arrhenius_to_peak",
    "choose_window",
    "compare",
    "evaluate",
    "example",
    "fit",
    "generate_database",
    "invert",
    "isoconversional",
    "load_trees",
    "peak_to_arrhenius",
    "ramp",
    "read",
    "read_database",
    "read_predictions",
    "rebuild",
    "summarise",
    "tabulate",
    "to_csv",
    "to_fds",
    "to_features",
    "to_json",
    "train_trees",
    "write_database",
    "write_predictions",
]
