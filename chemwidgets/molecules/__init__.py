"""Predict a property of molecules, such as the HOMO-LUMO gap, from their SMILES. See docs/molecules.md."""

from chemwidgets.molecules.analysis.evaluation import (
    Evaluation,
    PenaltyPath,
    baselines,
    cross_validate,
    evaluate,
    learning_curve,
    penalty_path,
    rmse,
)
from chemwidgets.molecules.analysis.explaining import Explanation, explain
from chemwidgets.molecules.analysis.screening import chemical_space, rank
from chemwidgets.molecules.analysis.splits import split
from chemwidgets.molecules.chemistry.drawing import draw
from chemwidgets.molecules.chemistry.features import FEATURES, featurise
from chemwidgets.molecules.examples.simulation import example
from chemwidgets.molecules.io.labelled import Dataset, load
from chemwidgets.molecules.io.model_files import load_model
from chemwidgets.molecules.io.submissions import Written, write_predictions
from chemwidgets.molecules.learners.estimators import MODELS
from chemwidgets.molecules.learners.recipes import BASELINES
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.scoring import Score, score
from chemwidgets.molecules.training import train

__all__ = [
    "BASELINES",
    "FEATURES",
    "MODELS",
    "Dataset",
    "Evaluation",
    "Explanation",
    "Model",
    "PenaltyPath",
    "Score",
    "Written",
    "baselines",
    "chemical_space",
    "cross_validate",
    "draw",
    "evaluate",
    "example",
    "explain",
    "featurise",
    "learning_curve",
    "load",
    "load_model",
    "penalty_path",
    "rank",
    "rmse",
    "score",
    "split",
    "train",
    "write_predictions",
]
