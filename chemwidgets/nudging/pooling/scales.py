"""Putting several studies' outcomes on one scale."""

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.units import convert
from chemwidgets.nudging.pooling.studies import Study
from chemwidgets.nudging.trials.blocks import group_means

_OTHER_SCALE = 8  # times another study's standard deviation


def scale_factors(studies: list[Study], standardise: bool | None) -> Floats:
    """What each study's effects are multiplied by, to be on one scale."""
    trials = [study.trial for study in studies]
    within = [trial.y - group_means(trial.y, trial.arm) for trial in trials]
    spreads = np.array([np.sqrt(each @ each / (len(each) - 2)) for each in within])
    if standardise:
        return np.asarray(1 / spreads)
    units, doubt = [trial.reading.unit(trial.outcome) for trial in trials], ""
    factors = np.ones(len(trials))
    for position, unit in enumerate(units):
        if unit and units[0] and unit != units[0]:
            try:
                factors[position] = np.diff(convert(np.array([0.0, 1.0]), unit, units[0]))[0]
            except InputError:
                doubt = f"The outcome is in {units[0]} in {studies[0].name}, and in {unit} in {studies[position].name}."
    kinds, spreads = [trial.is_yes_no for trial in trials], spreads * factors
    if any(kinds) and not all(kinds):
        one, other = (studies[kinds.index(kind)].name for kind in (True, False))
        doubt = f"The outcome is yes or no in {one}, but not in {other}."
    elif not any(kinds) and spreads.max() > _OTHER_SCALE * spreads.min():
        doubt = (
            f"The outcome spreads {spreads.max() / spreads.min():.0f} times as widely in "
            f"{studies[spreads.argmax()].name} as in {studies[spreads.argmin()].name}."
        )
    if doubt and standardise is None:
        choices = {"Pool in standard deviations": True, "They are on one scale": False}
        raise NeedsChoice(f"{doubt} Were the studies measured on different scales?", "standardise", choices)
    return factors
