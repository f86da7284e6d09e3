"""Simulate nudging studies, and find in a simulated or real trial who a nudge works for."""

from chemwidgets.nudging.averages import AverageEffect, average_effect
from chemwidgets.nudging.correlations import average_correlation, correlation_bound
from chemwidgets.nudging.estimation import Effect, compare_learners, estimate
from chemwidgets.nudging.learners import LEARNERS
from chemwidgets.nudging.parameters import PARAMETERS
from chemwidgets.nudging.power import PowerPlan, plan_power
from chemwidgets.nudging.scores import score
from chemwidgets.nudging.simulation import Dataset, generate_datasets
from chemwidgets.nudging.stages import STAGES, Draft
from chemwidgets.nudging.sweeps import Sweep, sweep
from chemwidgets.nudging.validation import Validation

__all__ = [
    "LEARNERS",
    "PARAMETERS",
    "STAGES",
    "AverageEffect",
    "Dataset",
    "Draft",
    "Effect",
    "PowerPlan",
    "Sweep",
    "Validation",
    "average_correlation",
    "average_effect",
    "compare_learners",
    "correlation_bound",
    "estimate",
    "generate_datasets",
    "plan_power",
    "score",
    "sweep",
]
