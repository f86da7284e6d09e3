"""Simulate nudging studies, and find in a simulated or real trial who a nudge works for."""

from chemwidgets.nudging import exhibits, plots, scripts
from chemwidgets.nudging.examples.datasets import REAL_DATA, example
from chemwidgets.nudging.io.columns import MOST_ARMS, ROLE_KEYWORDS, guess_columns, stated_reading
from chemwidgets.nudging.io.people import People
from chemwidgets.nudging.io.reading import read_trial
from chemwidgets.nudging.learners.estimation import Effect, compare_learners, estimate, fit_effect
from chemwidgets.nudging.learners.learners import LEARNERS, META_LEARNERS, REGRESSORS, Learner
from chemwidgets.nudging.learners.scores import score
from chemwidgets.nudging.learners.validation import Validation
from chemwidgets.nudging.report import describe
from chemwidgets.nudging.simulator.correlations import average_correlation, correlation_bound
from chemwidgets.nudging.simulator.parameters import PARAMETERS
from chemwidgets.nudging.simulator.simulation import Dataset, generate_datasets
from chemwidgets.nudging.simulator.stages import STAGES, Draft
from chemwidgets.nudging.simulator.sweeps import MEASURES, Sweep, sweep
from chemwidgets.nudging.trials.averages import Adjustment, AverageEffect, average_effect, average_of
from chemwidgets.nudging.trials.power import PowerPlan, plan_power
from chemwidgets.nudging.trials.trials import Trial

__all__ = [
    "LEARNERS",
    "MEASURES",
    "META_LEARNERS",
    "MOST_ARMS",
    "PARAMETERS",
    "REAL_DATA",
    "REGRESSORS",
    "ROLE_KEYWORDS",
    "STAGES",
    "Adjustment",
    "AverageEffect",
    "Dataset",
    "Draft",
    "Effect",
    "Learner",
    "People",
    "PowerPlan",
    "Sweep",
    "Trial",
    "Validation",
    "average_correlation",
    "average_effect",
    "average_of",
    "compare_learners",
    "correlation_bound",
    "describe",
    "estimate",
    "example",
    "exhibits",
    "fit_effect",
    "generate_datasets",
    "guess_columns",
    "plan_power",
    "plots",
    "read_trial",
    "score",
    "scripts",
    "stated_reading",
    "sweep",
]
