"""Checks on the runs themselves, and on whether the residuals look like noise."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtri, stdtr

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures, p_value
from chemwidgets.doe.regression.linear_model import SIGNIFICANCE
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.transforms import POWER_LIMIT, best_power, log_likelihoods, require_positive
from chemwidgets.doe.studies.coded_runs import Study


def normal_scores(values: Floats) -> Floats:
    """Where each value would lie, by its rank, in a standard normal sample (Blom's positions)."""
    known = ~np.isnan(values)
    scores = np.full(len(values), np.nan)
    scores[known] = ndtri((values[known].argsort().argsort() + 0.625) / (known.sum() + 0.25))
    return scores


def replicate_finding(study: Study) -> str:
    """How the scatter of repeated runs compares with the spread of all."""
    squares, df = study.pure_error(study.observed)
    if df == 0:
        return "No run is repeated, so the noise cannot be seen directly. Repeat a centre point three times."
    noise, spread = np.sqrt(squares / df), study.observed.std(ddof=1)
    meaning = (
        "the factors' effects stand clear of the noise" if 2 * noise**2 < spread**2 else "noise may hide the effects"
    )
    scatter = f"Replicates scatter by {figures(noise, 2)}, and all runs by {figures(spread, 2)}"
    return f"{scatter} (standard deviations): {meaning}."


def drift_p_value(model: Model, order: Floats) -> float:
    """Test whether the response drifts with the order of the runs, beyond what the model explains.

    Parameters
    ----------
    model : Model
        As `fit` gives.
    order : array of float
        When each of the model's runs was made, in any unit.

    Returns
    -------
    float
        The p-value of a straight-line trend that is added to the model. NaN if the runs leave nothing to test it with.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> round(doe.drift_p_value(model, doe.example()["run order"].to_numpy()), 2)
    0.3
    """
    if np.isnan(order).any() or model.df_residual < 2 or not model.rss:
        return np.nan
    residuals, order = model.whitened_residuals, model.whiten(order - order.mean())
    trend = model.whitened.residuals(order)
    if trend @ trend <= 1e-12 * (order @ order):
        return np.nan
    explained, rss = float((trend @ residuals) ** 2 / (trend @ trend)), float(residuals @ residuals)
    noise = max(rss - explained, 1e-15 * rss) / (model.df_residual - 1)
    noise = noise if model.study.family == "normal" else model.noise**2
    return float(2 * stdtr(model.df_residual - 1, -np.sqrt(explained / noise)))


def drift_finding(model: Model) -> str | None:
    """Whether the response drifts with the run order, if a column gives that."""
    if model.study.run_order is None:
        return None
    p = drift_p_value(model, model.study.run_order[1][model.study.rows])
    if np.isnan(p):
        return "These runs and terms leave nothing to test a drift with."
    if p < SIGNIFICANCE:
        return f"The response drifts with the run order ({p_value(p)}). Make the order a covariate, to allow for it."
    return f"Beyond what the model explains, there is no sign of drift with the run order ({p_value(p)})."


@dataclass(frozen=True, eq=False)
class BoxCox:
    """The log-likelihood of each power, relative to the `best`, whose 95% interval is `low` to `high`."""

    powers: Floats
    log_likelihood: Floats
    best: float
    low: float
    high: float
    threshold: float

    @property
    def advice(self) -> str:
        found = f"The best power is {self.best:.2f} (95%: {self.low:.2f} to {self.high:.2f})"
        if self.low <= 1 <= self.high:
            return f"{found}: no transform is needed."
        return f"{found}: try {'the log' if self.low <= 0 <= self.high else 'Box-Cox'}."


def box_cox(model: Model) -> BoxCox:
    """Find which power of the response suits a model's terms.

    Parameters
    ----------
    model : Model
        Of a measured response whose values are all above 0.

    Returns
    -------
    BoxCox
        `best` is the likeliest power, with a 95% interval from `low` to `high`. A power of 1 is no transform, and 0 is
        the log. `advice` says that in words, and `log_likelihood` is the curve over `powers`.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.box_cox(doe.fit(doe.example(), "impurity", terms="saturated")).advice
    'The best power is 0.67 (95%: -0.52 to 0.98): try the log.'
    """
    if model.study.family != "normal":
        raise InputError("A logistic or Poisson model has its own scale, and takes no transform.")
    require_positive(model.study)
    observed, q = model.study.observed, model.decomposition.q
    best = best_power(observed, q)
    powers = np.sort(np.r_[np.linspace(-POWER_LIMIT, POWER_LIMIT, 601), best])
    likelihood = log_likelihoods(observed, q, powers)
    likelihood -= likelihood.max()
    threshold = float(-chdtri(1, SIGNIFICANCE) / 2)
    plausible = powers[likelihood >= threshold]
    return BoxCox(powers, likelihood, best, float(plausible[0]), float(plausible[-1]), threshold)
