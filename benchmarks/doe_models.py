"""Fitting and tuning, beside statsmodels."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from benchmarks.measuring import Result, median_ms
from chemwidgets import doe


def random_runs(n_runs, n_factors, seed=0):
    rng = np.random.default_rng(seed)
    settings = rng.choice([10.0, 20.0, 30.0], size=(n_runs, n_factors)) + rng.normal(0, 1, (n_runs, n_factors))
    table = pd.DataFrame(settings, columns=[f"x{index}" for index in range(n_factors)])
    return table.assign(y=settings @ rng.normal(size=n_factors) + settings[:, 0] ** 2 / 20 + rng.normal(size=n_runs))


def our_fit(table):
    model = doe.fit(table, "y", factors=list(table.columns[:-1]), terms="saturated")
    return model, model.q2, model.coefficients


def their_fit(table, terms):
    formula = " + ".join(f"I({term[:-2]}**2)" if "^" in term else term.replace("*", ":") for term in terms)
    fitted = smf.ols(f"y ~ {formula}", table).fit()
    return fitted, 1 - fitted.get_influence().ess_press / fitted.centered_tss, fitted.conf_int()


def their_path(table, terms):
    """Backward elimination with hierarchy, by refitting."""
    terms = list(terms)
    while len(terms) > 1:
        p_values = their_fit(table, terms)[0].pvalues
        by_term = {name.replace(":", "*").replace("I(", "").replace(" ** 2)", "^2"): p for name, p in p_values.items()}
        needed = {part for term in terms if not term.isalnum() for part in term.removesuffix("^2").split("*")}
        terms.remove(max((term for term in terms if term not in needed), key=by_term.get))


def run():
    for n_runs, n_factors in ((17, 3), (54, 6), (200, 10), (20_000, 10)):
        table = random_runs(n_runs, n_factors)
        model = our_fit(table)[0]
        yield Result(
            f"`doe.fit` with Q² and intervals, {n_runs:,} runs x {len(model.terms)} terms",
            median_ms(lambda table=table: our_fit(table), 51),
            median_ms(lambda table=table, model=model: their_fit(table, model.terms)),
            "statsmodels",
            ratio_at_least=10 if n_runs <= 200 else 2,
        )
    for n_runs, n_factors in ((54, 6), (27, 4), (200, 10)):
        table = random_runs(n_runs, n_factors)
        model = our_fit(table)[0]
        yield Result(
            f"`doe.autotune`, path and best model, {n_runs} x {len(model.terms)}",
            median_ms(lambda model=model: ((tuning := doe.autotune(model)).path, tuning.best.q2)),
            median_ms(lambda table=table, model=model: their_path(table, model.terms), 3),
            "statsmodels, path only",
            at_most=50 if n_runs == 54 else None,
        )
