"""Pyrolysis kinetics from thermogravimetry. Times are in s, temperatures in K and heating rates in K/min."""

from chemwidgets.tga.examples.datasets import example
from chemwidgets.tga.fitting.fitting import fit
from chemwidgets.tga.fitting.model_free import isoconversional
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
from chemwidgets.tga.io.export import to_csv, to_fds, to_json
from chemwidgets.tga.io.reading import read
from chemwidgets.tga.measured.runs import Run, summarise, tabulate
from chemwidgets.tga.measured.windows import choose_window
from chemwidgets.tga.physics.kinetics import arrhenius_to_peak, peak_to_arrhenius
from chemwidgets.tga.physics.materials import Component, Material, Simulation
from chemwidgets.tga.physics.programmes import Programme, ramp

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
