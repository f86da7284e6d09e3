"""Simulate nudging studies, and find in a simulated or real trial who a nudge works for."""

from chemwidgets.nudging import plots
from chemwidgets.nudging.examples.datasets import REAL_DATA, example, megastudy
from chemwidgets.nudging.io.columns import MOST_ARMS, ROLE_KEYWORDS, guess_columns, stated_reading
from chemwidgets.nudging.io.people import People
from chemwidgets.nudging.io.reading import read_trial
from chemwidgets.nudging.io.stretches import ROW_ORDER
from chemwidgets.nudging.learners.best_arm import PolicyGain
from chemwidgets.nudging.learners.estimation import Effect, compare_learners, estimate, fit_effect
from chemwidgets.nudging.learners.intervals import SeType
from chemwidgets.nudging.learners.learners import LEARNERS, META_LEARNERS, REGRESSORS, Learner
from chemwidgets.nudging.learners.scores import score
from chemwidgets.nudging.learners.validation import Validation
from chemwidgets.nudging.pooling.pooled import Pooled, pool
from chemwidgets.nudging.pooling.responders import LeftOut
from chemwidgets.nudging.pooling.studies import (
    MOST_STUDIES,
    guess_study_columns,
    read_study,
    study_column,
    study_labels,
    study_tables,
)
from chemwidgets.nudging.reporting import exhibits, scripts
from chemwidgets.nudging.reporting.report import describe, describe_arms, describe_pooled
from chemwidgets.nudging.simulator.correlations import average_correlation, correlation_bound
from chemwidgets.nudging.simulator.parameters import PARAMETERS
from chemwidgets.nudging.simulator.related import LAYERS, generate_related_datasets
from chemwidgets.nudging.simulator.simulation import Dataset, generate_datasets
from chemwidgets.nudging.simulator.stages import STAGES, Draft
from chemwidgets.nudging.simulator.sweeps import MEASURES, Sweep, sweep
from chemwidgets.nudging.trials.arms import ArmComparison, arms_of, compare_arms
from chemwidgets.nudging.trials.averages import Adjustment, AverageEffect, average_effect, average_of
from chemwidgets.nudging.trials.compliers import ComplierEffect
from chemwidgets.nudging.trials.dropouts import Dropouts
from chemwidgets.nudging.trials.power import PowerPlan, plan_power
from chemwidgets.nudging.trials.trials import Trial

__all__ = [
    "LAYERS",
    "LEARNERS",
    "MEASURES",
    "META_LEARNERS",
    "MOST_ARMS",
    "MOST_STUDIES",
    "PARAMETERS",
    "REAL_DATA",
    "REGRESSORS",
    "ROLE_KEYWORDS",
    "ROW_ORDER",
    "STAGES",
    "Adjustment",
    "ArmComparison",
    "AverageEffect",
    "ComplierEffect",
    "Dataset",
    "Draft",
    "Dropouts",
    "Effect",
    "Learner",
    "LeftOut",
    "People",
    "PolicyGain",
    "Pooled",
    "PowerPlan",
    "SeType",
    "Sweep",
    "Trial",
    "Validation",
    "arms_of",
    "average_correlation",
    "average_effect",
    "average_of",
    "compare_arms",
    "compare_learners",
    "correlation_bound",
    "describe",
    "describe_arms",
    "describe_pooled",
    "estimate",
    "example",
    "exhibits",
    "fit_effect",
    "generate_datasets",
    "generate_related_datasets",
    "guess_columns",
    "guess_study_columns",
    "megastudy",
    "plan_power",
    "plots",
    "pool",
    "read_study",
    "read_trial",
    "score",
    "scripts",
    "stated_reading",
    "study_column",
    "study_labels",
    "study_tables",
    "sweep",
]
