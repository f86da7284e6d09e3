"""Predict a property of molecules, such as the HOMO-LUMO gap, from their SMILES. See docs/molecules.md."""

from chemwidgets.common.structures.smiles import smiles_problem
from chemwidgets.common.structures.svg import draw
from chemwidgets.molecules import code, exhibits, plots
from chemwidgets.molecules.analysis.evaluation import (
    ClassEvaluation,
    Evaluation,
    LearningCurve,
    PenaltyPath,
    baselines,
    cross_validate,
    cross_validation_problem,
    evaluate,
    learning_curve,
    penalty_path,
    rmse,
)
from chemwidgets.molecules.analysis.explaining import Explanation, explain
from chemwidgets.molecules.analysis.scoring import Score, score
from chemwidgets.molecules.analysis.screening import chemical_space, rank
from chemwidgets.molecules.analysis.splits import SplitKind, split
from chemwidgets.molecules.analysis.suggesting import MOST_SUGGESTED, Suggestions, suggest
from chemwidgets.molecules.chemistry.features import FEATURES, featurise
from chemwidgets.molecules.chemistry.salts import Salts
from chemwidgets.molecules.examples.datasets import REAL_DATA, described
from chemwidgets.molecules.examples.simulation import example, is_example
from chemwidgets.molecules.io.columns import (
    CONDITION,
    IDENTIFIER,
    MOLECULE,
    TARGET,
    identifiers_of,
    is_practicals,
    named_column,
    read_roles,
    read_what_is_clear,
    without_practical_bits,
)
from chemwidgets.molecules.io.labelled import Dataset, load, table_name
from chemwidgets.molecules.io.reading import beside, read_molecules
from chemwidgets.molecules.io.submissions import Written, predictions_file, write_predictions
from chemwidgets.molecules.io.writing import molecules_file, write_molecules
from chemwidgets.molecules.learners.estimators import MODELS
from chemwidgets.molecules.learners.recipes import BASELINES, DEFAULT, Recipe
from chemwidgets.molecules.models import Classifier, Model
from chemwidgets.molecules.report import describe
from chemwidgets.molecules.several import Models, load_model
from chemwidgets.molecules.training import train
from chemwidgets.molecules.wording import amount, bare, counted

__all__ = [
    "BASELINES",
    "CONDITION",
    "DEFAULT",
    "FEATURES",
    "IDENTIFIER",
    "MODELS",
    "MOLECULE",
    "MOST_SUGGESTED",
    "REAL_DATA",
    "TARGET",
    "ClassEvaluation",
    "Classifier",
    "Dataset",
    "Evaluation",
    "Explanation",
    "LearningCurve",
    "Model",
    "Models",
    "PenaltyPath",
    "Recipe",
    "Salts",
    "Score",
    "SplitKind",
    "Suggestions",
    "Written",
    "amount",
    "bare",
    "baselines",
    "beside",
    "chemical_space",
    "code",
    "counted",
    "cross_validate",
    "cross_validation_problem",
    "describe",
    "described",
    "draw",
    "evaluate",
    "example",
    "exhibits",
    "explain",
    "featurise",
    "identifiers_of",
    "is_example",
    "is_practicals",
    "learning_curve",
    "load",
    "load_model",
    "molecules_file",
    "named_column",
    "penalty_path",
    "plots",
    "predictions_file",
    "rank",
    "read_molecules",
    "read_roles",
    "read_what_is_clear",
    "rmse",
    "score",
    "smiles_problem",
    "split",
    "suggest",
    "table_name",
    "train",
    "without_practical_bits",
    "write_molecules",
    "write_predictions",
]
