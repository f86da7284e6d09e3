"""The figures of trials, of models of who responds, and of simulations. Results reach them as `result.plot`."""

from chemwidgets.nudging.plots.models import against_truth, by_feature, effects, learners, quantiles, uplift
from chemwidgets.nudging.plots.studies import (
    correlations,
    power_curves,
    stage,
    study_outcomes,
    sweep_bands,
    true_effect,
)
from chemwidgets.nudging.plots.trials import average, balance, outcomes, people_needed, subgroups

__all__ = [
    "against_truth",
    "average",
    "balance",
    "by_feature",
    "correlations",
    "effects",
    "learners",
    "outcomes",
    "people_needed",
    "power_curves",
    "quantiles",
    "stage",
    "study_outcomes",
    "subgroups",
    "sweep_bands",
    "true_effect",
    "uplift",
]
