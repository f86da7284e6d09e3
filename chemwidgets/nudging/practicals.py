"""The studies and exercises of the practical. Each answer is worked out from the student's data, never stored."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets import nudging
from chemwidgets.common.exercises import Exercise, near
from chemwidgets.nudging.examples.datasets import STUDY


def school_trial() -> pd.DataFrame:
    """A simulated trial that assigned 40 whole schools of 30 pupils, and whose nudge does nothing.

    The seed is one for which a test that ignores the schools is fooled, as it is about half of the time.
    """
    random, school = np.random.default_rng(11), np.repeat(np.arange(40), 30)
    return pd.DataFrame(
        {
            "school": [f"school {number + 1}" for number in school],
            "nudge": school % 2,
            "outcome": 0.6 * random.standard_normal(40)[school] + random.standard_normal(len(school)),
        }
    )


@cache
def _study() -> nudging.Dataset:
    return nudging.generate_datasets(1, **STUDY)[0]


@cache
def _effect() -> nudging.Effect:
    return nudging.estimate(_study().table)


@cache
def _best_arm() -> pd.Series:
    return nudging.compare_arms(nudging.megastudy(), control="none").table.iloc[0]


def _school_error(cluster: Any) -> float:
    return nudging.average_effect(school_trial(), cluster=cluster).std_error


who_responds = SimpleNamespace(
    difference=Exercise(
        lambda answer: near(answer, _effect().ate, 0.02),
        "Group the table by nudge, take the mean outcome of each arm, and subtract the control's.",
        "It is not the true average, but chance alone decided the arms, so it is right on average.",
    ),
    harmed=Exercise(
        lambda answer: near(answer, (_study().truth["individual_effect"] < 0).mean()),
        "Compare study.truth['individual_effect'] with 0, and take the mean. Give a fraction, not a percentage.",
        "A nudge that helps on average can still harm many.",
    ),
    people=Exercise(
        lambda answer: near(answer, _effect().people_needed(0.1)),
        "The standard error must fall to 0.1 / 2.8. It falls with the square root of the people, who were 2,000.",
        "Half the effect takes four times the people.",
    ),
    ceiling=Exercise(
        lambda answer: near(answer, np.corrcoef(_study().cate(), _study().truth["individual_effect"])[0, 1] ** 2),
        "The best possible model predicts cate. Square its correlation with individual_effect, in study.truth.",
        "The rest depends on what was never measured. No learner, however good, can reach it.",
    ),
    error=Exercise(
        lambda answer: near(
            answer, nudging.score(_effect().predict(_study().table), _study().cate())["root_pehe"], 0.06
        ),
        "Subtract study.truth['cate'], not the individual effects. Then square, take the mean, and take the root.",
        "Against the individual effects, the error would mostly measure what no model can know.",
    ),
    budget=Exercise(
        lambda answer: near(answer, _study().truth["individual_effect"][_chosen(0.25)].mean()),
        "Use the column chosen of effect.whom_to_nudge(study.table, 0.25) to pick rows of study.truth.",
        "The same budget spent at random would gain only the average effect.",
    ),
    net_gain=Exercise(
        lambda answer: near(answer, _net_gain(0.5), 0.02),
        "Nudge those whose predicted effect exceeds the cost. Each gains their individual effect less 0.5, and "
        "everyone else gains 0. Take the mean over all.",
        "A nudge that makes a loss when it goes to everyone can pay when it goes to the right people.",
    ),
    winner=Exercise(
        lambda answer: near(answer, _best_arm()["shrunk"], 0.03),
        "The measured effect includes the winner's luck. Take the first row of arms.table, and its column shrunk.",
        "An arm comes first partly by merit and partly by luck, and only the merit comes back.",
    ),
    clusters=Exercise(
        lambda answer: near(answer, _school_error("school") / _school_error(False)),
        "Call nudging.average_effect twice, with cluster='school' and cluster=False, and divide the std_errors.",
        "The honest interval includes 0. The trial drew lots for 40 schools, not for 1,200 pupils.",
    ),
    worth=Exercise(
        lambda answer: near(answer, len(school_trial()) * (_school_error(False) / _school_error("school")) ** 2),
        "A standard error that is twice as large is what a quarter of the people would give.",
        "Each school is worth only about four strangers, so recruit more schools rather than more pupils in each.",
    ),
)


def _net_gain(cost: float) -> float:
    return float(((_study().truth["individual_effect"] - cost) * (_effect().fitted > cost)).mean())


def _chosen(budget: float) -> pd.Series:
    return _effect().whom_to_nudge(_study().table, budget)["chosen"]
