"""Design of experiments: plan runs, model them, and find and confirm the best settings."""

from chemwidgets.doe import plots
from chemwidgets.doe.columns.clues import DESIGN_ROLES as DESIGN_ROLES
from chemwidgets.doe.columns.clues import FACTOR_ROLES as FACTOR_ROLES
from chemwidgets.doe.columns.clues import SINGLE_ROLES as SINGLE_ROLES
from chemwidgets.doe.columns.clues import Role as Role
from chemwidgets.doe.columns.limits import check_size as check_size
from chemwidgets.doe.columns.outcomes import Family as Family
from chemwidgets.doe.columns.roles import Roles as Roles
from chemwidgets.doe.columns.roles import guess_bounds as guess_bounds
from chemwidgets.doe.columns.roles import guess_roles
from chemwidgets.doe.columns.roles import is_unwanted as is_unwanted
from chemwidgets.doe.columns.roles import likely_response as likely_response
from chemwidgets.doe.comparing.comparisons import Comparison, compare
from chemwidgets.doe.comparing.comparisons import comparable as comparable
from chemwidgets.doe.examples.datasets import REAL_DATA as REAL_DATA
from chemwidgets.doe.examples.reactions import EXAMPLE_FACTORS as EXAMPLE_FACTORS
from chemwidgets.doe.examples.reactions import example
from chemwidgets.doe.examples.reactions import is_example as is_example
from chemwidgets.doe.examples.virtual_lab import Reveal as Reveal
from chemwidgets.doe.examples.virtual_lab import VirtualLab
from chemwidgets.doe.optimum.canonical import stationary_point, steepest_ascent
from chemwidgets.doe.optimum.confirming import Confirmation, confirm
from chemwidgets.doe.optimum.design_space import design_space
from chemwidgets.doe.optimum.goals import Goal
from chemwidgets.doe.optimum.optimising import Optimum, optimize
from chemwidgets.doe.planning.augmenting import Augmentation as Augmentation
from chemwidgets.doe.planning.augmenting import augment
from chemwidgets.doe.planning.choose_kind import Aim as Aim
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.planning.kinds import KINDS
from chemwidgets.doe.planning.planning import design
from chemwidgets.doe.planning.settling import settle
from chemwidgets.doe.regression.diagnostics import box_cox, drift_p_value
from chemwidgets.doe.regression.diagnostics import drift_finding as drift_finding
from chemwidgets.doe.regression.diagnostics import normal_scores as normal_scores
from chemwidgets.doe.regression.diagnostics import replicate_finding as replicate_finding
from chemwidgets.doe.regression.effects import effect_finding as effect_finding
from chemwidgets.doe.regression.effects import interaction, main_effect, profile, surface, term_effects
from chemwidgets.doe.regression.effects import interaction_finding as interaction_finding
from chemwidgets.doe.regression.fitting import fit, fit_each
from chemwidgets.doe.regression.fitting import fit_study as fit_study
from chemwidgets.doe.regression.fitting import fullest_model as fullest_model
from chemwidgets.doe.regression.generalised import GeneralisedModel
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.split_plots import GeneralisedSplitPlotModel, SplitPlotModel
from chemwidgets.doe.regression.transforms import POWER_LIMIT as POWER_LIMIT
from chemwidgets.doe.regression.verdicts import alias_notes as alias_notes
from chemwidgets.doe.regression.verdicts import prediction_finding as prediction_finding
from chemwidgets.doe.regression.verdicts import residual_finding as residual_finding
from chemwidgets.doe.reporting import exhibits as exhibits
from chemwidgets.doe.reporting.code import fit_code as fit_code
from chemwidgets.doe.reporting.code import opening_code as opening_code
from chemwidgets.doe.reporting.code import screening_code as screening_code
from chemwidgets.doe.selection.averaged import AveragedModel, averaged_model
from chemwidgets.doe.selection.averaged import Replicates as Replicates
from chemwidgets.doe.selection.lenth import lenth
from chemwidgets.doe.selection.screening import Screening, screen
from chemwidgets.doe.selection.screening import needs_screening as needs_screening
from chemwidgets.doe.selection.sklearn_models import EstimatorModel, fit_estimator
from chemwidgets.doe.selection.tuning import Tuning, autotune
from chemwidgets.doe.sequential.examples import REAL_SCREENS as REAL_SCREENS
from chemwidgets.doe.sequential.examples import example_screen
from chemwidgets.doe.sequential.plots import map_axes as map_axes
from chemwidgets.doe.sequential.problem.columns import candidate_reading as candidate_reading
from chemwidgets.doe.sequential.problem.columns import find_column as find_column
from chemwidgets.doe.sequential.problem.responses import Meaning as Meaning
from chemwidgets.doe.sequential.problem.search import Search as Search
from chemwidgets.doe.sequential.problem.sheets import merge_results
from chemwidgets.doe.sequential.replays import Race, replay
from chemwidgets.doe.sequential.report import suggestion_code as suggestion_code
from chemwidgets.doe.sequential.suggesting import MAX_BATCH as MAX_BATCH
from chemwidgets.doe.sequential.suggesting import suggest
from chemwidgets.doe.sequential.suggestions import Suggestion
from chemwidgets.doe.space.factors import Factor
from chemwidgets.doe.space.levels import read_levels as read_levels
from chemwidgets.doe.space.run_points import Layout as Layout
from chemwidgets.doe.space.run_sheets import PLAN_COLUMN as PLAN_COLUMN
from chemwidgets.doe.space.run_sheets import Plan as Plan
from chemwidgets.doe.space.run_sheets import match_plan as match_plan
from chemwidgets.doe.space.run_sheets import sheet_plan as sheet_plan
from chemwidgets.doe.space.terms import PRESETS
from chemwidgets.doe.studies.coded_runs import Study as Study
from chemwidgets.doe.studies.coded_runs import data_name as data_name
from chemwidgets.doe.studies.implied_plan import implied_plan as implied_plan
from chemwidgets.doe.studies.studying import study

__all__ = [
    "KINDS",
    "PRESETS",
    "AveragedModel",
    "Comparison",
    "Confirmation",
    "Design",
    "EstimatorModel",
    "Factor",
    "GeneralisedModel",
    "GeneralisedSplitPlotModel",
    "Goal",
    "Model",
    "Optimum",
    "Race",
    "Screening",
    "SplitPlotModel",
    "Suggestion",
    "Tuning",
    "VirtualLab",
    "augment",
    "autotune",
    "averaged_model",
    "box_cox",
    "compare",
    "confirm",
    "design",
    "design_space",
    "drift_p_value",
    "example",
    "example_screen",
    "fit",
    "fit_each",
    "fit_estimator",
    "guess_roles",
    "interaction",
    "lenth",
    "main_effect",
    "merge_results",
    "optimize",
    "plots",
    "profile",
    "replay",
    "screen",
    "settle",
    "stationary_point",
    "steepest_ascent",
    "study",
    "suggest",
    "surface",
    "term_effects",
]
