"""Whether the intervals and tests keep their promises. Each figure is a rate of error, in per cent."""

import numpy as np
import pandas as pd

from benchmarks.measuring import Result
from chemwidgets import nudging
from chemwidgets.common.parallel import parallel_map
from tests.reference_data import reference_folder

TRIALS = 500
SEED = 50_000


def misses(seed):
    study = nudging.generate_datasets(1, seed=seed)[0]
    found = [nudging.average_effect(study.table, adjust=adjust) for adjust in (False, True)]
    return [not each.low <= study.ate <= each.high for each in found]


def covered(seed):
    """The share of people whose true conditional effect lies within their 95% limits."""
    study = nudging.generate_datasets(1, n_samples=1000, linear=seed % 2 == 0, seed=seed)[0]
    limits = nudging.estimate(study.table, cluster=False, blocks=False, missing=()).prediction(study.table)
    return 100 * study.truth["cate"].between(limits["low"], limits["high"]).mean()


def false_alarm(seed):
    """Both arms share one outcome, so the effect is constant. A cubic leaves it so only if it is 0."""
    shape = {"linear": True} if seed % 2 else {"linear": False, "nudge_avg": 0}
    study = nudging.generate_datasets(1, control_unique=0, control_precision=1, seed=seed, **shape)[0]
    effect = nudging.estimate(study.table, learner="ridge")
    return effect.variation_p < 0.05, effect.validate().advantage(0.25).low > 0


def placebo(seed):
    """The insurance trial, with a made-up treatment given to half of the addresses."""
    table = pd.read_csv(reference_folder() / "nudging" / "insurance_default_cai2015.csv")
    codes, addresses = pd.factorize(table["address"])
    table = table[["address", "takeup_survey", "age", "agpop", "male", "risk_averse", "literacy"]]
    table = table.assign(nudge=np.random.default_rng(seed).permutation(len(addresses))[codes] % 2)
    naive, clustered = (nudging.average_effect(table, "takeup_survey", cluster=by) for by in (False, "address"))
    return naive.p_value < 0.05, clustered.p_value < 0.05, clustered.variation_p < 0.05


def sampling_error(seed):
    """Of the true conditional effect, as a share of its spread, against sixteen times as many sweeps."""
    study = nudging.generate_datasets(1, n_samples=500, linear=seed % 2 == 0, seed=seed)[0]
    closer = study.cate(sweeps=1024)
    return 100 * np.std(study.cate() - closer) / closer.std()


def per_cent(trial, first_seed):
    return 100 * np.mean(list(parallel_map(trial, range(first_seed, first_seed + TRIALS))), axis=0)


def run():
    plain, adjusted = per_cent(misses, SEED)
    yield Result("The 95% interval misses the true average", plain, unit="%", at_most=7)
    yield Result("The 95% interval covers it", 100 - plain, unit="%", at_most=97)
    yield Result("The adjusted 95% interval misses it", adjusted, unit="%", at_most=7)
    variation, targeting = per_cent(false_alarm, SEED + 10_500)
    yield Result("The test for variation fires on a constant effect", variation, unit="%", at_most=7)
    yield Result("Targeting seems to beat chance on a constant effect", targeting, unit="%", at_most=7)
    naive, clustered, variation = per_cent(placebo, SEED)
    yield Result("Placebos found significant, clustered", clustered, naive, "unclustered", unit="%", at_most=7)
    yield Result("Placebos found to vary, clustered", variation, unit="%", at_most=7)
    errors = list(parallel_map(sampling_error, range(SEED, SEED + 20)))
    for kind, part in (("linear", errors[::2]), ("not linear", errors[1::2])):
        yield Result(f"Median error of the true conditional effect, {kind}", np.median(part), unit="%")
    shares = list(parallel_map(covered, range(SEED, SEED + 60)))
    for kind, part in (("linear", shares[::2]), ("not linear", shares[1::2])):
        yield Result(f"People's 95% limits miss their conditional effect, {kind}", 100 - np.mean(part), unit="%")
