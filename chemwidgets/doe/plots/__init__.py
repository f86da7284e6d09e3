"""Every figure of the workbench. Most are reached from a result, as `model.plot.contour()`."""

from chemwidgets.doe.plots.checks import box_cox, half_normal, left_out, normal, replicates, residuals, run_order
from chemwidgets.doe.plots.findings import active_terms, level_differences, level_means
from chemwidgets.doe.plots.fit import coefficients, observed, summary, tuning_path
from chemwidgets.doe.plots.maps import MAP_KINDS, contour, optimum_map, variance
from chemwidgets.doe.plots.runs_to_make import confirmation, lab_progress, power, true_surfaces
from chemwidgets.doe.plots.slices import interactions, main_effects, optimum_profiles, profiles

__all__ = [
    "MAP_KINDS",
    "active_terms",
    "box_cox",
    "coefficients",
    "confirmation",
    "contour",
    "half_normal",
    "interactions",
    "lab_progress",
    "left_out",
    "level_differences",
    "level_means",
    "main_effects",
    "normal",
    "observed",
    "optimum_map",
    "optimum_profiles",
    "power",
    "profiles",
    "replicates",
    "residuals",
    "run_order",
    "summary",
    "true_surfaces",
    "tuning_path",
    "variance",
]
