"""The figures of trials, of models of who responds, and of simulations. Results reach them as `result.plot`."""

from chemwidgets.nudging.plots.many_arms import arms, best_arms
from chemwidgets.nudging.plots.models import against_truth, by_feature, effects, learners, quantiles, uplift
from chemwidgets.nudging.plots.pooling import each_study, left_out, responders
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
    "arms",
    "average",
    "balance",
    "best_arms",
    "by_feature",
    "correlations",
    "each_study",
    "effects",
    "learners",
    "left_out",
    "outcomes",
    "people_needed",
    "power_curves",
    "quantiles",
    "responders",
    "stage",
    "study_outcomes",
    "subgroups",
    "sweep_bands",
    "true_effect",
    "uplift",
]
