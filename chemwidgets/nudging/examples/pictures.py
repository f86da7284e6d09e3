"""The pictures with which the practical draws each idea before it is tested."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Axis, Plot
from chemwidgets.nudging.examples.datasets import STUDY
from chemwidgets.nudging.simulator.simulation import Dataset, generate_datasets

_Z = NormalDist().inv_cdf(0.975)


def repeated_trials(count: int = 40) -> Plot:
    """The 95% intervals of many trials of one nudge, with those that miss its true effect marked."""
    truth, studies = STUDY["nudge_avg"], generate_datasets(count, seed=2, **STUDY)  # a seed with the usual two misses
    found = pd.DataFrame([study.difference_in_means.row() for study in studies], range(1, count + 1))
    holds = (found["low"] <= truth) & (truth <= found["high"])
    plot = Plot("The same trial, run again and again", Axis("Trial", whole=True), Axis("Measured effect", include=(0,)))
    for colour, (name, rows) in enumerate({"Holds the truth": found[holds], "Misses it": found[~holds]}.items()):
        plot.error_bars(rows.index, rows["low"], rows["high"], colour=colour)
        plot.points(rows.index, rows["effect"], name, colour=colour)
    return plot.rule(y=truth, name="True effect")


def two_outcomes(study: Dataset, count: int = 12) -> Plot:
    """Both potential outcomes of the first few people, and which of them the trial sees."""
    both, people = study.potential_outcomes[["control", "treated"]][:count], np.arange(1, count + 1)
    plot = Plot("Two outcomes for each person", Axis("Person", whole=True), "Outcome, without noise")
    seen = np.where(study.table["nudge"][:count], both["treated"], both["control"])
    plot.error_bars(people, both.min(axis=1), both.max(axis=1), "Individual effect", colour="muted")
    plot.points(people, seen, "The one that is seen", colour="muted", marker="square", size=14)
    plot.points(people, both["control"], "If left alone", colour=0)
    return plot.points(people, both["treated"], "If nudged", colour=1, marker="diamond")


def power_picture(effect: float, std_error: float) -> Plot:
    """What trials with this standard error measure if the nudge does nothing, and if it has this positive effect."""
    line = _Z * std_error
    x = np.union1d(np.linspace(-4 * std_error, effect + 4 * std_error, 300), [line])
    none, real = (np.exp(-(((x - centre) / std_error) ** 2) / 2) for centre in (0, effect))
    power = 1 - NormalDist(effect, std_error).cdf(line)
    plot = Plot("What many such trials would measure", "Measured effect", "How often, relative to the peak")
    plot.band(x[x >= line], 0, real[x >= line], f"Detected: {percent(power, 2)}", colour=1)
    plot.line(x, none, "If the nudge does nothing", colour=0).line(x, real, f"If its effect is {effect:g}", colour=1)
    return plot.rule(x=line, name="Significant from here")


def predictable_part(study: Dataset) -> Plot:
    """Each person's own effect against the mean effect of people with their features."""
    plot = Plot("How much of an effect the features can tell", "Conditional effect", "Individual effect")
    return plot.points(study.truth["cate"], study.truth["individual_effect"], "A person", size=3).rule(name="Equal")


def school_means(schools: pd.DataFrame) -> Plot:
    """Each school's mean outcome, with the 95% interval that its own pupils give."""
    means = schools.groupby(["nudge", "school"])["outcome"].agg(["mean", "sem"]).sort_values("mean").reset_index()
    plot = Plot("The schools differ", Axis("School, in order of its mean", whole=True), "Mean outcome")
    for arm, name in enumerate(["Control", "Nudged"]):
        rows = means[means["nudge"] == arm]
        plot.error_bars(rows.index + 1, rows["mean"] - _Z * rows["sem"], rows["mean"] + _Z * rows["sem"], colour=arm)
        plot.points(rows.index + 1, rows["mean"], name, colour=arm)
    return plot
