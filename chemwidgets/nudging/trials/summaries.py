"""Small tables that describe many people, for plots."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.nudging.trials.trials import Trial

_BINS = 40
_GROUPS = 12
_TAIL = 0.002


def histograms(groups: Mapping[str, ArrayLike], weights: Mapping[str, Floats] | None = None) -> pd.DataFrame:
    """The percentage of each group in shared bins, indexed by their centres. The farthest outliers are left out."""
    pooled = np.concatenate([np.asarray(values, dtype=float) for values in groups.values()])
    low, high = pooled.min(), pooled.max()
    if high - low <= 2 * _BINS and (pooled == pooled.round()).all():
        edges = np.arange(low - 0.5, high + 1)
    else:
        low, high = np.quantile(pooled, [_TAIL, 1 - _TAIL])
        pad = 0 if high - low > 1e-9 * abs(high) else abs(high) / 10 or 1
        edges = np.linspace(low - pad, high + pad, _BINS + 1)
    shares = {}
    for name, values in groups.items():
        own = weights[name] if weights else None
        shares[name] = (
            100 * np.histogram(values, edges, weights=own)[0] / (np.size(values) if own is None else own.sum())
        )
    return pd.DataFrame(shares, (edges[1:] + edges[:-1]) / 2)


def effect_by_feature(feature: ArrayLike, effects: ArrayLike) -> pd.DataFrame:
    """At each value or quantile of a feature: the `mean` effect, and `low` and `high` around 80% of people."""
    order = np.argsort(np.asarray(feature), kind="stable")
    x, y = np.asarray(feature, dtype=float)[order], np.asarray(effects, dtype=float)[order]
    starts = np.unique(x)
    if len(starts) > _GROUPS:
        starts = np.unique(x[np.arange(_GROUPS) * len(x) // _GROUPS])
    cuts = np.searchsorted(x, starts[1:])
    rows = [(part.mean(), *np.quantile(part, [0.1, 0.9])) for part in np.split(y, cuts)]
    return pd.DataFrame(rows, [part.mean() for part in np.split(x, cuts)], ["mean", "low", "high"])


def who_is_chosen(trial: Trial, chosen: Mask) -> pd.DataFrame:
    """Each feature's mean among the chosen and the rest, and the `gap` in standard deviations, widest first."""
    x = trial.sample.x
    means = [x[rows].mean(axis=0) if rows.any() else np.full(x.shape[1], np.nan) for rows in (chosen, ~chosen)]
    gap = (means[0] - means[1]) / np.where(x.std(axis=0) > 0, x.std(axis=0), np.inf)
    table = pd.DataFrame(
        {"chosen": means[0], "others": means[1], "gap": gap}, pd.Index(trial.encoder.labels, name="feature")
    )
    return table.sort_values("gap", key=abs, ascending=False)
