"""Design of experiments: plan runs, model them, and find and confirm the best settings."""

from chemwidgets.doe.columns.roles import guess_roles
from chemwidgets.doe.examples.reactions import example
from chemwidgets.doe.examples.virtual_lab import VirtualLab
from chemwidgets.doe.optimum.canonical import stationary_point, steepest_ascent
from chemwidgets.doe.optimum.design_space import design_space
from chemwidgets.doe.optimum.goals import Goal
from chemwidgets.doe.optimum.optimising import Optimum, confirm, optimize
from chemwidgets.doe.planning.augmenting import augment
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.planning.kinds import KINDS
from chemwidgets.doe.planning.planning import design
from chemwidgets.doe.regression.diagnostics import box_cox, drift_p_value, normal_scores
from chemwidgets.doe.regression.effects import interaction, main_effect, profile, surface, term_effects
from chemwidgets.doe.regression.fitting import fit, fit_each
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.selection.averaged import AveragedModel, averaged_model
from chemwidgets.doe.selection.lenth import lenth
from chemwidgets.doe.selection.sklearn_models import EstimatorModel, fit_estimator
from chemwidgets.doe.selection.tuning import Tuning, autotune
from chemwidgets.doe.space.factors import Factor

__all__ = [
    "KINDS",
    "AveragedModel",
    "Design",
    "EstimatorModel",
    "Factor",
    "Goal",
    "Model",
    "Optimum",
    "Tuning",
    "VirtualLab",
    "augment",
    "autotune",
    "averaged_model",
    "box_cox",
    "confirm",
    "design",
    "design_space",
    "drift_p_value",
    "example",
    "fit",
    "fit_each",
    "fit_estimator",
    "guess_roles",
    "interaction",
    "lenth",
    "main_effect",
    "normal_scores",
    "optimize",
    "profile",
    "stationary_point",
    "steepest_ascent",
    "surface",
    "term_effects",
]
