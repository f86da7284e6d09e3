"""Design of experiments: plan runs, model them, and find and confirm the best settings."""

from chemwidgets.doe import plots
from chemwidgets.doe.columns.clues import DESIGN_ROLES, FACTOR_ROLES, SINGLE_ROLES, Role
from chemwidgets.doe.columns.roles import Roles, guess_bounds, guess_roles, is_unwanted, likely_response
from chemwidgets.doe.examples.datasets import REAL_DATA
from chemwidgets.doe.examples.reactions import EXAMPLE_FACTORS, example, is_example
from chemwidgets.doe.examples.virtual_lab import VirtualLab
from chemwidgets.doe.optimum.canonical import stationary_point, steepest_ascent
from chemwidgets.doe.optimum.design_space import design_space
from chemwidgets.doe.optimum.goals import Goal
from chemwidgets.doe.optimum.optimising import Confirmation, Optimum, confirm, optimize
from chemwidgets.doe.planning.augmenting import Augmentation, augment
from chemwidgets.doe.planning.choose_kind import Aim
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.planning.kinds import KINDS
from chemwidgets.doe.planning.planning import design
from chemwidgets.doe.regression.coded_runs import Study, data_name, study
from chemwidgets.doe.regression.diagnostics import (
    box_cox,
    drift_finding,
    drift_p_value,
    normal_scores,
    replicate_finding,
)
from chemwidgets.doe.regression.effects import effect_finding, interaction, main_effect, profile, surface, term_effects
from chemwidgets.doe.regression.fitting import fit, fit_each, fit_study, fullest_model
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.transforms import POWER_LIMIT
from chemwidgets.doe.regression.verdicts import alias_notes, prediction_finding, residual_finding
from chemwidgets.doe.reporting import exhibits
from chemwidgets.doe.reporting.code import fit_code, opening_code
from chemwidgets.doe.selection.averaged import AveragedModel, Replicates, averaged_model
from chemwidgets.doe.selection.lenth import lenth
from chemwidgets.doe.selection.sklearn_models import EstimatorModel, fit_estimator
from chemwidgets.doe.selection.tuning import Tuning, autotune
from chemwidgets.doe.space.factors import Factor
from chemwidgets.doe.space.levels import read_levels
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.terms import PRESETS

__all__ = [
    "DESIGN_ROLES",
    "EXAMPLE_FACTORS",
    "FACTOR_ROLES",
    "KINDS",
    "POWER_LIMIT",
    "PRESETS",
    "REAL_DATA",
    "SINGLE_ROLES",
    "Aim",
    "Augmentation",
    "AveragedModel",
    "Confirmation",
    "Design",
    "EstimatorModel",
    "Factor",
    "Goal",
    "Layout",
    "Model",
    "Optimum",
    "Replicates",
    "Role",
    "Roles",
    "Study",
    "Tuning",
    "VirtualLab",
    "alias_notes",
    "augment",
    "autotune",
    "averaged_model",
    "box_cox",
    "confirm",
    "data_name",
    "design",
    "design_space",
    "drift_finding",
    "drift_p_value",
    "effect_finding",
    "example",
    "exhibits",
    "fit",
    "fit_code",
    "fit_each",
    "fit_estimator",
    "fit_study",
    "fullest_model",
    "guess_bounds",
    "guess_roles",
    "interaction",
    "is_example",
    "is_unwanted",
    "lenth",
    "likely_response",
    "main_effect",
    "normal_scores",
    "opening_code",
    "optimize",
    "plots",
    "prediction_finding",
    "profile",
    "read_levels",
    "replicate_finding",
    "residual_finding",
    "stationary_point",
    "steepest_ascent",
    "study",
    "surface",
    "term_effects",
]
