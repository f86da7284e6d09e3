"""Simulate nudging studies, and find in a simulated or real trial who a nudge works for."""

from chemwidgets.nudging.learners.estimation import Effect, compare_learners, estimate
from chemwidgets.nudging.learners.learners import LEARNERS
from chemwidgets.nudging.learners.scores import score
from chemwidgets.nudging.learners.validation import Validation
from chemwidgets.nudging.simulator.correlations import average_correlation, correlation_bound
from chemwidgets.nudging.simulator.parameters import PARAMETERS
from chemwidgets.nudging.simulator.simulation import Dataset, generate_datasets
from chemwidgets.nudging.simulator.stages import STAGES, Draft
from chemwidgets.nudging.simulator.sweeps import Sweep, sweep
from chemwidgets.nudging.trials.averages import AverageEffect, average_effect
from chemwidgets.nudging.trials.power import PowerPlan, plan_power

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
