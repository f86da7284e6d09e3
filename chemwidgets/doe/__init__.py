"""Design of experiments: model a table of runs, check the model, and tune its terms."""

from chemwidgets.doe.averaged import AveragedModel, averaged_model
from chemwidgets.doe.diagnostics import box_cox, drift_p_value, normal_scores
from chemwidgets.doe.effects import interaction, main_effect, profile, surface, term_effects
from chemwidgets.doe.estimators import EstimatorModel, fit_estimator
from chemwidgets.doe.factors import Factor
from chemwidgets.doe.fitting import fit, fit_each
from chemwidgets.doe.models import Model
from chemwidgets.doe.reactions import example
from chemwidgets.doe.roles import guess_roles
from chemwidgets.doe.tuning import Tuning, autotune

__all__ = [
    "AveragedModel",
    "EstimatorModel",
    "Factor",
    "Model",
    "Tuning",
    "autotune",
    "averaged_model",
    "box_cox",
    "drift_p_value",
    "example",
    "fit",
    "fit_each",
    "fit_estimator",
    "guess_roles",
    "interaction",
    "main_effect",
    "normal_scores",
    "profile",
    "surface",
    "term_effects",
]
