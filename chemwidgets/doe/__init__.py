"""Design of experiments: plan runs, model them, and find and confirm the best settings."""

from chemwidgets.doe import plots
from chemwidgets.doe.columns.clues import DESIGN_ROLES, FACTOR_ROLES, SINGLE_ROLES, Role
from chemwidgets.doe.columns.limits import check_size
from chemwidgets.doe.columns.outcomes import Family
from chemwidgets.doe.columns.roles import Roles, guess_bounds, guess_roles, is_unwanted, likely_response
from chemwidgets.doe.comparing.comparisons import Comparison, comparable, compare
from chemwidgets.doe.examples.datasets import REAL_DATA
from chemwidgets.doe.examples.reactions import EXAMPLE_FACTORS, example, is_example
from chemwidgets.doe.examples.virtual_lab import VirtualLab
from chemwidgets.doe.optimum.canonical import stationary_point, steepest_ascent
from chemwidgets.doe.optimum.confirming import Confirmation, confirm
from chemwidgets.doe.optimum.design_space import design_space
from chemwidgets.doe.optimum.goals import Goal
from chemwidgets.doe.optimum.optimising import Optimum, optimize
from chemwidgets.doe.planning.augmenting import Augmentation, augment
from chemwidgets.doe.planning.choose_kind import Aim
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.planning.kinds import KINDS
from chemwidgets.doe.planning.planning import design
from chemwidgets.doe.planning.settling import settle
from chemwidgets.doe.regression.coded_runs import Study, data_name
from chemwidgets.doe.regression.diagnostics import (
    box_cox,
    drift_finding,
    drift_p_value,
    normal_scores,
    replicate_finding,
)
from chemwidgets.doe.regression.effects import (
    effect_finding,
    interaction,
    interaction_finding,
    main_effect,
    profile,
    surface,
    term_effects,
)
from chemwidgets.doe.regression.fitting import fit, fit_each, fit_study, fullest_model
from chemwidgets.doe.regression.generalised import GeneralisedModel
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.split_plots import GeneralisedSplitPlotModel, SplitPlotModel
from chemwidgets.doe.regression.studying import study
from chemwidgets.doe.regression.transforms import POWER_LIMIT
from chemwidgets.doe.regression.verdicts import alias_notes, prediction_finding, residual_finding
from chemwidgets.doe.reporting import exhibits
from chemwidgets.doe.reporting.code import fit_code, opening_code, screening_code
from chemwidgets.doe.selection.averaged import AveragedModel, Replicates, averaged_model
from chemwidgets.doe.selection.lenth import lenth
from chemwidgets.doe.selection.screening import Screening, needs_screening, screen
from chemwidgets.doe.selection.sklearn_models import EstimatorModel, fit_estimator
from chemwidgets.doe.selection.tuning import Tuning, autotune
from chemwidgets.doe.sequential.examples import REAL_SCREENS, example_screen
from chemwidgets.doe.sequential.plots import map_axes
from chemwidgets.doe.sequential.problem.columns import candidate_reading, find_column
from chemwidgets.doe.sequential.problem.responses import Meaning
from chemwidgets.doe.sequential.problem.search import Search
from chemwidgets.doe.sequential.problem.sheets import merge_results
from chemwidgets.doe.sequential.replays import Race, replay
from chemwidgets.doe.sequential.report import suggestion_code
from chemwidgets.doe.sequential.suggesting import MAX_BATCH, suggest
from chemwidgets.doe.sequential.suggestions import Suggestion
from chemwidgets.doe.space.factors import Factor
from chemwidgets.doe.space.levels import read_levels
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.run_sheets import PLAN_COLUMN, Plan, match_plan, sheet_plan
from chemwidgets.doe.space.terms import PRESETS

__all__ = [
    "DESIGN_ROLES",
    "EXAMPLE_FACTORS",
    "FACTOR_ROLES",
    "KINDS",
    "MAX_BATCH",
    "PLAN_COLUMN",
    "POWER_LIMIT",
    "PRESETS",
    "REAL_DATA",
    "REAL_SCREENS",
    "SINGLE_ROLES",
    "Aim",
    "Augmentation",
    "AveragedModel",
    "Comparison",
    "Confirmation",
    "Design",
    "EstimatorModel",
    "Factor",
    "Family",
    "GeneralisedModel",
    "GeneralisedSplitPlotModel",
    "Goal",
    "Layout",
    "Meaning",
    "Model",
    "Optimum",
    "Plan",
    "Race",
    "Replicates",
    "Role",
    "Roles",
    "Screening",
    "Search",
    "SplitPlotModel",
    "Study",
    "Suggestion",
    "Tuning",
    "VirtualLab",
    "alias_notes",
    "augment",
    "autotune",
    "averaged_model",
    "box_cox",
    "candidate_reading",
    "check_size",
    "comparable",
    "compare",
    "confirm",
    "data_name",
    "design",
    "design_space",
    "drift_finding",
    "drift_p_value",
    "effect_finding",
    "example",
    "example_screen",
    "exhibits",
    "find_column",
    "fit",
    "fit_code",
    "fit_each",
    "fit_estimator",
    "fit_study",
    "fullest_model",
    "guess_bounds",
    "guess_roles",
    "interaction",
    "interaction_finding",
    "is_example",
    "is_unwanted",
    "lenth",
    "likely_response",
    "main_effect",
    "map_axes",
    "match_plan",
    "merge_results",
    "needs_screening",
    "normal_scores",
    "opening_code",
    "optimize",
    "plots",
    "prediction_finding",
    "profile",
    "read_levels",
    "replay",
    "replicate_finding",
    "residual_finding",
    "screen",
    "screening_code",
    "settle",
    "sheet_plan",
    "stationary_point",
    "steepest_ascent",
    "study",
    "suggest",
    "suggestion_code",
    "surface",
    "term_effects",
]
