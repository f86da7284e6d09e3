"""Predict a property of molecules, such as the HOMO-LUMO gap, from their SMILES."""

from chemwidgets.common.structures.smiles import smiles_problem as smiles_problem
from chemwidgets.common.structures.svg import draw
from chemwidgets.molecules import code as code
from chemwidgets.molecules import competition, plots
from chemwidgets.molecules import exhibits as exhibits
from chemwidgets.molecules.analysis.evaluation import (
    ClassEvaluation,
    Evaluation,
    LearningCurve,
    PenaltyPath,
    baselines,
    cross_validate,
    evaluate,
    learning_curve,
    penalty_path,
    rmse,
)
from chemwidgets.molecules.analysis.evaluation import cross_validation_problem as cross_validation_problem
from chemwidgets.molecules.analysis.explaining import Explanation, explain
from chemwidgets.molecules.analysis.scoring import Score, score
from chemwidgets.molecules.analysis.screening import chemical_space, rank
from chemwidgets.molecules.analysis.splits import SplitKind as SplitKind
from chemwidgets.molecules.analysis.splits import split
from chemwidgets.molecules.analysis.suggesting import MOST_SUGGESTED as MOST_SUGGESTED
from chemwidgets.molecules.analysis.suggesting import Suggestions, suggest
from chemwidgets.molecules.chemistry.features import FEATURES, featurise
from chemwidgets.molecules.chemistry.salts import Salts as Salts
from chemwidgets.molecules.examples.datasets import REAL_DATA as REAL_DATA
from chemwidgets.molecules.examples.datasets import described as described
from chemwidgets.molecules.examples.simulation import example
from chemwidgets.molecules.examples.simulation import is_example as is_example
from chemwidgets.molecules.examples.simulation import shared_example as shared_example
from chemwidgets.molecules.io.columns import CONDITION as CONDITION
from chemwidgets.molecules.io.columns import IDENTIFIER as IDENTIFIER
from chemwidgets.molecules.io.columns import MOLECULE as MOLECULE
from chemwidgets.molecules.io.columns import TARGET as TARGET
from chemwidgets.molecules.io.columns import identifiers_of as identifiers_of
from chemwidgets.molecules.io.columns import is_practicals as is_practicals
from chemwidgets.molecules.io.columns import named_column as named_column
from chemwidgets.molecules.io.columns import read_roles as read_roles
from chemwidgets.molecules.io.columns import read_what_is_clear as read_what_is_clear
from chemwidgets.molecules.io.columns import without_practical_bits as without_practical_bits
from chemwidgets.molecules.io.labelled import Dataset, load
from chemwidgets.molecules.io.labelled import Labels as Labels
from chemwidgets.molecules.io.labelled import read_labels as read_labels
from chemwidgets.molecules.io.labelled import table_name as table_name
from chemwidgets.molecules.io.reading import beside as beside
from chemwidgets.molecules.io.reading import read_molecules
from chemwidgets.molecules.io.submissions import Written, write_predictions
from chemwidgets.molecules.io.submissions import predictions_file as predictions_file
from chemwidgets.molecules.io.writing import molecules_file as molecules_file
from chemwidgets.molecules.io.writing import write_molecules
from chemwidgets.molecules.learners.estimators import MODELS
from chemwidgets.molecules.learners.recipes import BASELINES
from chemwidgets.molecules.learners.recipes import DEFAULT as DEFAULT
from chemwidgets.molecules.learners.recipes import Recipe as Recipe
from chemwidgets.molecules.logarithms import spans_decades as spans_decades
from chemwidgets.molecules.models import Classifier, Model
from chemwidgets.molecules.report import describe as describe
from chemwidgets.molecules.several import Models, load_model
from chemwidgets.molecules.several import model_for as model_for
from chemwidgets.molecules.training import train
from chemwidgets.molecules.wording import amount as amount
from chemwidgets.molecules.wording import bare as bare
from chemwidgets.molecules.wording import counted as counted

__all__ = [
    "BASELINES",
    "FEATURES",
    "MODELS",
    "ClassEvaluation",
    "Classifier",
    "Dataset",
    "Evaluation",
    "Explanation",
    "LearningCurve",
    "Model",
    "Models",
    "PenaltyPath",
    "Score",
    "Suggestions",
    "Written",
    "baselines",
    "chemical_space",
    "competition",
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
    "plots",
    "rank",
    "read_molecules",
    "rmse",
    "score",
    "split",
    "suggest",
    "train",
    "write_molecules",
    "write_predictions",
]
