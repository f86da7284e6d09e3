"""Simulate nudging studies, and find in a simulated or real trial who a nudge works for."""

from chemwidgets.nudging import plots
from chemwidgets.nudging.examples.datasets import REAL_DATA as REAL_DATA
from chemwidgets.nudging.examples.datasets import example, megastudy
from chemwidgets.nudging.io.columns import MOST_ARMS as MOST_ARMS
from chemwidgets.nudging.io.columns import ROLE_KEYWORDS as ROLE_KEYWORDS
from chemwidgets.nudging.io.columns import guess_columns as guess_columns
from chemwidgets.nudging.io.columns import stated_reading as stated_reading
from chemwidgets.nudging.io.people import People as People
from chemwidgets.nudging.io.reading import read_trial as read_trial
from chemwidgets.nudging.io.stretches import ROW_ORDER as ROW_ORDER
from chemwidgets.nudging.learners.best_arm import PolicyGain
from chemwidgets.nudging.learners.estimation import Effect, compare_learners, estimate
from chemwidgets.nudging.learners.estimation import fit_effect as fit_effect
from chemwidgets.nudging.learners.intervals import Estimate
from chemwidgets.nudging.learners.intervals import SeType as SeType
from chemwidgets.nudging.learners.learners import LEARNERS
from chemwidgets.nudging.learners.learners import META_LEARNERS as META_LEARNERS
from chemwidgets.nudging.learners.learners import REGRESSORS as REGRESSORS
from chemwidgets.nudging.learners.learners import Learner as Learner
from chemwidgets.nudging.learners.scores import score
from chemwidgets.nudging.learners.validation import Validation
from chemwidgets.nudging.pooling.pooled import Pooled, pool
from chemwidgets.nudging.pooling.responders import LeftOut
from chemwidgets.nudging.pooling.studies import MOST_STUDIES as MOST_STUDIES
from chemwidgets.nudging.pooling.studies import guess_study_columns as guess_study_columns
from chemwidgets.nudging.pooling.studies import read_study as read_study
from chemwidgets.nudging.pooling.studies import study_column as study_column
from chemwidgets.nudging.pooling.studies import study_labels as study_labels
from chemwidgets.nudging.pooling.studies import study_tables as study_tables
from chemwidgets.nudging.reporting import exhibits as exhibits
from chemwidgets.nudging.reporting import scripts as scripts
from chemwidgets.nudging.reporting.report import describe
from chemwidgets.nudging.reporting.report import describe_arms as describe_arms
from chemwidgets.nudging.reporting.report import describe_pooled as describe_pooled
from chemwidgets.nudging.simulator.correlations import average_correlation, correlation_bound
from chemwidgets.nudging.simulator.parameters import PARAMETERS
from chemwidgets.nudging.simulator.related import LAYERS as LAYERS
from chemwidgets.nudging.simulator.related import generate_related_datasets
from chemwidgets.nudging.simulator.simulation import Dataset, generate_datasets
from chemwidgets.nudging.simulator.stages import STAGES, Draft
from chemwidgets.nudging.simulator.sweeps import MEASURES, Sweep, sweep
from chemwidgets.nudging.trials.arms import ArmComparison, compare_arms
from chemwidgets.nudging.trials.arms import arms_of as arms_of
from chemwidgets.nudging.trials.averages import Adjustment as Adjustment
from chemwidgets.nudging.trials.averages import AverageEffect, average_effect
from chemwidgets.nudging.trials.averages import average_of as average_of
from chemwidgets.nudging.trials.compliers import ComplierEffect
from chemwidgets.nudging.trials.dropouts import Dropouts
from chemwidgets.nudging.trials.power import PowerPlan, plan_power
from chemwidgets.nudging.trials.trials import Trial as Trial

# What is imported above and not listed here serves the app and the commands.
__all__ = [
    "LEARNERS",
    "MEASURES",
    "PARAMETERS",
    "STAGES",
    "ArmComparison",
    "AverageEffect",
    "ComplierEffect",
    "Dataset",
    "Draft",
    "Dropouts",
    "Effect",
    "Estimate",
    "LeftOut",
    "PolicyGain",
    "Pooled",
    "PowerPlan",
    "Sweep",
    "Validation",
    "average_correlation",
    "average_effect",
    "compare_arms",
    "compare_learners",
    "correlation_bound",
    "describe",
    "estimate",
    "example",
    "generate_datasets",
    "generate_related_datasets",
    "megastudy",
    "plan_power",
    "plots",
    "pool",
    "score",
    "sweep",
]
