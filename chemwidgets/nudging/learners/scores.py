"""Scores of predicted effects against true ones, which only a simulation has."""

from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError

_QUARTER = 0.25


def require_budget(budget: float) -> float:
    if not isinstance(budget, Real) or not 0 <= budget <= 1:
        raise InputError(f"budget is the share of people to nudge, from 0 to 1, not {budget!r}.")
    return budget


def score(predicted: ArrayLike, true: ArrayLike, *, higher_is_better: bool = True) -> pd.Series:
    """Score predicted effects against the true ones, which only a simulation has.

    Parameters
    ----------
    predicted, true : array
        One effect for each person, in the same order and unit. For `true`, give the conditional effect, `cate`.
    higher_is_better : bool
        Which way the outcome should go.

    Returns
    -------
    Series
        `root_pehe` is the root mean square error. `rank_correlation` is Spearman's, or NaN if either is constant.
        `top_quarter_gain` is how far the true effect in the quarter ranked best exceeds the average effect, and
        `best_possible_gain` is that for a perfect ranking.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.score([1, 2, 3, 4], [0, 1, 2, 3]).round(2).to_dict()
    {'root_pehe': 1.0, 'rank_correlation': 1.0, 'top_quarter_gain': 1.5, 'best_possible_gain': 1.5}
    """
    guess, truth = np.asarray(predicted, dtype=float), np.asarray(true, dtype=float)
    if guess.ndim != 1 or guess.shape != truth.shape or not guess.size or not np.isfinite(guess + truth).all():
        raise InputError("Give one predicted and one true effect for each person, with none missing.")
    sign, ranks = 1 if higher_is_better else -1, [_ranks(guess), _ranks(truth)]
    return pd.Series(
        {
            "root_pehe": float(np.sqrt(np.mean((guess - truth) ** 2))),
            "rank_correlation": float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if all(map(np.ptp, ranks)) else np.nan,
            "top_quarter_gain": _top_quarter_gain(_ranks(sign * guess), sign * truth),
            "best_possible_gain": _top_quarter_gain(_ranks(sign * truth), sign * truth),
        }
    )


def true_uplift(priority: ArrayLike, benefit: ArrayLike, budgets: ArrayLike) -> Floats:
    """The true gain for each person in the trial from nudging each share of them, lowest `priority` first."""
    ordered = np.asarray(benefit, dtype=float)[np.argsort(np.asarray(priority), kind="stable")]
    gains = np.append(0, np.cumsum(ordered)) / len(ordered)
    return np.asarray(np.interp(np.asarray(budgets, dtype=float), np.linspace(0, 1, len(gains)), gains))


def _ranks(values: Floats) -> Floats:
    """Differences that are only rounding error count as ties."""
    return np.asarray(pd.Series(np.round(values / (np.abs(values).max() or 1), 10)).rank(), dtype=float)


def _top_quarter_gain(ranks: Floats, benefit: Floats) -> float:
    among_ties = pd.Series(benefit).groupby(ranks).transform("mean")
    return float(true_uplift(-ranks, among_ties, _QUARTER) / _QUARTER - benefit.mean())
