"""Design of experiments: plan runs, model them, and find and confirm the best settings."""

from chemwidgets.doe.augmenting import augment
from chemwidgets.doe.averaged import AveragedModel, averaged_model
from chemwidgets.doe.building import KINDS
from chemwidgets.doe.canonical import stationary_point, steepest_ascent
from chemwidgets.doe.designs import Design
from chemwidgets.doe.diagnostics import box_cox, drift_p_value, normal_scores
from chemwidgets.doe.effects import interaction, main_effect, profile, surface, term_effects
from chemwidgets.doe.estimators import EstimatorModel, fit_estimator
from chemwidgets.doe.factors import Factor
from chemwidgets.doe.fitting import fit, fit_each
from chemwidgets.doe.goals import Goal
from chemwidgets.doe.models import Model
from chemwidgets.doe.optimising import Optimum, confirm, optimize
from chemwidgets.doe.planning import design
from chemwidgets.doe.reactions import example
from chemwidgets.doe.roles import guess_roles
from chemwidgets.doe.screening import lenth
from chemwidgets.doe.sweet_spots import design_space
from chemwidgets.doe.tuning import Tuning, autotune
from chemwidgets.doe.virtual_lab import VirtualLab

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
