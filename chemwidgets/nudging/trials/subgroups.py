"""The effect at each value of a column."""

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.common.reading import Levels
from chemwidgets.nudging.learners.intervals import UNKNOWN, Estimate, mean
from chemwidgets.nudging.trials.trials import Trial

MOST_SUBGROUPS = 100
_MOST_UNBINNED_VALUES = 8


def compare_subgroups(trial: Trial, column: str, bins: int) -> pd.DataFrame:
    """A row for each subgroup, with its effect and how far that lies from the first's."""
    groups, rows, design = _subgroups(trial, column, bins), [], trial.design
    for code in range(len(groups.names)):
        inside, errors = groups.codes == code, np.zeros(len(trial.y))
        effect, errors[inside], means = _within(trial, inside)
        row = effect.row() | {"n_treated": trial.treated[inside].sum(), "n_control": (~trial.treated[inside]).sum()}
        row |= {"mean_treated": means[0], "mean_control": means[1]}
        if code == 0:
            first, first_errors = effect, errors
        else:
            error = np.hypot(effect.std_error, first.std_error)
            if design.clusters is not None and design.blocks is None:  # a cluster may reach into both
                error = np.linalg.norm(np.bincount(design.clusters, errors - first_errors))
            gap = Estimate(effect.value - first.value, float(error), min(effect.df, first.df))
            row |= {"difference": gap.value, "difference_se": gap.std_error, "difference_p": gap.p_value}
        rows.append(row)
    return pd.DataFrame(rows, pd.Index(groups.names, name=column))


def subgroup_analysis(trial: Trial) -> str:
    return "Doubly robust averages" if trial.confounding else "Differences in means"


def _within(trial: Trial, inside: Mask) -> tuple[Estimate, Floats, tuple[float, float]]:
    if not trial.confounding:
        return trial.design.subgroup(trial.y, inside)
    scores, means = trial.scores()[inside], trial.design[inside].means(trial.y[inside], trial.weights[inside])
    effect = UNKNOWN if np.isnan(means).any() else mean(scores, trial.design.units[inside])
    return effect, (scores - effect.value) / len(scores), means


def _subgroups(trial: Trial, name: str, bins: int) -> Levels:
    table, coding = trial.table, trial.coding
    if coding.is_numeric(table, name) and table[name].nunique() > max(_MOST_UNBINNED_VALUES, bins):
        values = pd.Series(coding.numbers(table, name))
        quantile = np.ceil(values.rank(pct=True) * bins)
        ends = values.groupby(quantile).agg(["min", "max"]).to_numpy()
        names = [figures(low, 4) if low == high else f"{figures(low, 4)} to {figures(high, 4)}" for low, high in ends]
        groups = Levels(names, pd.factorize(quantile, sort=True)[0], {})
    else:
        groups = coding.levels(table, name)
    if len(groups.names) > MOST_SUBGROUPS:
        raise InputError(f"{name!r} has {len(groups.names):,} values; the limit is {MOST_SUBGROUPS} subgroups.")
    if groups.codes.min() < 0:
        return Levels([*groups.names, "(missing)"], np.where(groups.codes < 0, len(groups.names), groups.codes), {})
    return groups
