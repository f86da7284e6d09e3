"""Split-plots, screening and large problems: error rates by simulation, and times."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from benchmarks.measuring import Result, median_ms
from chemwidgets import doe


def split_plot(rng, n_plots, plot_sd, lost=0):
    """Two factors are hard to change, and neither has an effect."""
    table = pd.DataFrame(list(product(range(n_plots), (-1, 1), (-1, 1))), columns=["oven", "c", "d"])
    table = table.assign(a=table["oven"] % 2 * 2 - 1, b=table["oven"] // 2 % 2 * 2 - 1)
    table["y"] = table["c"] + rng.normal(0, plot_sd, n_plots)[table["oven"]] + rng.normal(size=len(table))
    return table.drop(rng.choice(len(table), lost, replace=False))


def our_reml(table):
    return doe.fit(table, "y", list("abcd"), whole_plots="oven").coefficients


def their_reml(table):
    with warnings.catch_warnings(action="ignore"):
        fitted = smf.mixedlm("y ~ a + b + c + d", table, groups="oven").fit()
        return fitted.pvalues, fitted.conf_int()


def false_alarms(n_plots, plot_sd, lost, n_trials):
    """In %, of the tests of the two hard factors."""
    rng = np.random.default_rng([n_plots, lost])
    tests = [our_reml(split_plot(rng, n_plots, plot_sd, lost))["p_value"][["a", "b"]] for _ in range(n_trials)]
    return 100 * float(np.mean(np.array(tests) < 0.05))


def screens(n_factors, n_trials, *, active=True):
    """Definitive screens, each with its true terms: three factors, a product and a square, at 4 to 6 σ."""
    rng, names = np.random.default_rng(n_factors), [f"x{index}" for index in range(n_factors)]
    runs = doe.design(dict.fromkeys(names, (-1, 1)), "definitive screening", centre_points=0).table[names]
    for _ in range(n_trials):
        mains = [names[index] for index in sorted(rng.choice(n_factors, 3, replace=False))]
        pair, squared = sorted(rng.choice(mains, 2, replace=False)), rng.choice(mains)
        terms = [*mains, "*".join(pair), f"{squared}^2"]
        columns = np.column_stack([runs[mains], runs[pair].prod(axis=1), runs[squared] ** 2])
        signal = columns @ (rng.uniform(4, 6, 5) * rng.choice([-1, 1], 5)) * active
        yield runs.assign(y=signal + rng.normal(size=len(runs))), names, set(terms)


def missed(n_factors, n_trials):
    """In %, of the screens: a true term is missing, or there are two false ones."""
    found = [(set(doe.screen(t, "y", names).best.terms), true) for t, names, true in screens(n_factors, n_trials)]
    return 100 * float(np.mean([not true <= terms or len(terms - true) > 1 for terms, true in found]))


def fooled(n_factors, n_trials):
    """In %, of the screens of pure noise."""
    best = (doe.screen(table, "y", names).best for table, names, _ in screens(n_factors, n_trials, active=False))
    return 100 * float(np.mean([model.q2 > 0.5 and "predicts well" in model.verdict for model in best]))


def many_levels():
    rng = np.random.default_rng(0)
    codes = {name: rng.permutation(np.arange(2000) % 200) for name in "abcd"}
    table = pd.DataFrame({name: [f"{name}{code}" for code in values] for name, values in codes.items()})
    table["t"] = rng.choice([20, 40, 60], 2000)
    return table.assign(y=sum(rng.normal(size=200)[values] for values in codes.values()) + rng.normal(size=2000))


def run(n_trials=1000):
    rng = np.random.default_rng(0)
    for n_plots in (8, 100):
        table = split_plot(rng, n_plots, 1, lost=2)
        times = median_ms(lambda t=table: our_reml(t), 31), median_ms(lambda t=table: their_reml(t))
        yield Result(f"REML fit with intervals, {n_plots} whole plots", *times, "statsmodels", ratio_at_least=10)
    for n_plots, plot_sd, lost in ((8, 1, 0), (8, 0.3, 0), (6, 2, 0), (12, 1, 6)):
        rate = false_alarms(n_plots, plot_sd, lost, 4 * n_trials)
        what = f"Whole-plot tests at 5%, {n_plots} plots of SD {plot_sd}, {lost} runs lost: points from 5%"
        yield Result(what, abs(rate - 5), unit="", at_most=2)
    for n_factors in range(6, 11):
        yield Result(
            f"`doe.screen` misses, {n_factors} factors", missed(n_factors, n_trials // 5), unit="%", at_most=15
        )
    for n_factors in (6, 8, 10):
        rate = fooled(n_factors, n_trials // 10)
        yield Result(f"`doe.screen` says that noise predicts well, {n_factors} factors", rate, unit="%", at_most=5)
    table, names, _ = next(screens(10, 1))
    elapsed = median_ms(lambda: doe.screen(table, "y", names).best.verdict, 3)
    yield Result("`doe.screen` with its nested verdict, 10 factors", elapsed, at_most=1000)

    factors, table = {f"x{index}": (0, 1) for index in range(20)}, many_levels()
    for kind in ("D-optimal", "I-optimal"):
        elapsed = median_ms(lambda kind=kind: doe.design(factors, kind, n_runs=300), 1)
        yield Result(f"{kind}, 20 factors, 300 runs", elapsed, at_most=20_000)
    elapsed = median_ms(lambda: doe.optimize(doe.fit(table, "y", [*"abcdt"])), 1)
    yield Result("Fit and optimum over four factors of 200 levels", elapsed, at_most=20_000)
