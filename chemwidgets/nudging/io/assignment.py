"""What the pattern of who was nudged says about the other columns: are they clusters, blocks or take-up?"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.nudging.learners.intervals import standardised

_CHANCE = 1e-4
_TAKE_UP_CHANCE = 5e-3  # laxer, since losing a rare feature costs little and adjusting for take-up costs the finding
_PURE_SHARE = 0.9  # of the rows: a few mistyped ones must not hide the clusters
_OUTLIER = 3  # standard deviations
_MOST_TYPOS = 2
_SLIPS = 0.03  # take-up recorded in the wrong arm, as a share of the rate in the right one


@dataclass(frozen=True, eq=False)
class Split:
    """How many were nudged, and how many were not, at each value of a column. The first entry is for its gaps."""

    nudged: Floats
    others: Floats

    @classmethod
    def of(cls, codes: Integers, treated: Mask) -> "Split":
        nudged = np.bincount(codes + 1, treated).astype(float)
        return cls(nudged, np.bincount(codes + 1) - nudged)

    @property
    def groups(self) -> int:
        return int(np.count_nonzero((self.nudged + self.others)[1:]))

    @property
    def restates_treatment(self) -> bool:
        """One arm has a single value that the other lacks, as with a dose or the arm's name."""
        single = min(np.count_nonzero(self.nudged), np.count_nonzero(self.others)) == 1
        return single and not (self.nudged * self.others).any()

    @property
    def follows_treatment(self) -> bool:
        """One arm has a single value, or none, and the other departs from it beyond chance, as take-up does."""
        for still, moved, chance in ((self.others, self.nudged, _TAKE_UP_CHANCE), (self.nudged, self.others, _CHANCE)):
            usual = still.argmax()
            slips, departures = still.sum() - still[usual], moved.sum() - moved[usual]
            if departures and slips / still.sum() <= _SLIPS * departures / moved.sum():
                log_chance = _log_ways(moved.sum(), departures) + _log_ways(still.sum(), slips)
                if log_chance - _log_ways(moved.sum() + still.sum(), departures + slips) < math.log(chance):
                    return True
        return False

    @property
    def slips(self) -> int:
        """How many controls lack the controls' usual value."""
        return int(self.others.sum() - self.others.max())

    @property
    def controls_are_alike(self) -> bool:
        """As with take-up, and as with a block in which everyone was nudged."""
        return self.slips <= _MOST_TYPOS

    @property
    def is_gaps_in_one_arm(self) -> bool:
        return bool(self.others[1:].sum() <= _MOST_TYPOS or not self.nudged[1:].any())

    @property
    def fixes_treatment(self) -> bool:
        """The treatment is constant within the groups far more than assigning people one by one explains."""
        sizes, nudged = self._repeated()
        pure = (nudged == 0) | (nudged == sizes)
        if pure.sum() < 2 or sizes[pure].sum() < _PURE_SHARE * sizes.sum():
            return False
        share = nudged.sum() / sizes.sum()
        if share in (0, 1):
            return False
        log_chance = np.logaddexp(sizes[pure] * np.log(share), sizes[pure] * np.log1p(-share)).sum()
        return bool(log_chance + _log_ways(len(pure), pure.sum()) < math.log(_CHANCE))

    @property
    def drawn_within(self) -> bool:
        """Far too few groups have just one arm, though their shares differ. In small blocks, that is the only sign."""
        from scipy.special import pdtr

        sizes, nudged = self._repeated()
        if len(sizes) < 2 or not np.ptp(nudged / sizes):
            return False
        share, pure = nudged.sum() / sizes.sum(), ((nudged == 0) | (nudged == sizes)).sum()
        return bool(pdtr(pure, (share**sizes + (1 - share) ** sizes).sum()) < _CHANCE)

    @property
    def chances(self) -> Floats:
        """The share that was nudged in each group of two or more."""
        sizes, nudged = self._repeated()
        return nudged / sizes

    def _repeated(self) -> tuple[Floats, Floats]:
        sizes = (self.nudged + self.others)[1:]
        return sizes[sizes > 1], self.nudged[1:][sizes > 1]


def groups_p(codes: Integers, arm: Integers, strata: Integers) -> float:
    """The p-value of the arms' having the same chances in all the groups of each stratum.

    Pearson's statistic overstates the evidence where an arm is rare, and the likelihood ratio where groups are
    small, so the lesser counts.
    """
    from scipy.special import chdtrc

    groups, arms = crossed(strata, codes) if strata.any() else codes, int(arm.max()) + 1
    rows = groups >= 0
    rows[rows] = np.bincount(groups[rows])[groups[rows]] > 1
    if not rows.any():
        return 1.0
    groups, arm, strata = groups[rows], arm[rows], strata[rows]
    cell, cells = pd.factorize(groups * arms + arm)
    seen, stratum = np.bincount(cell), np.full(groups.max() + 1, -1)
    stratum[groups] = strata
    totals = np.bincount(strata * arms + arm, minlength=(strata.max() + 1) * arms).reshape(-1, arms)
    own = stratum[cells // arms]
    expected = np.bincount(groups)[cells // arms] * totals[own, cells % arms] / totals.sum(axis=1)[own]
    statistic = min((seen**2 / expected).sum() - len(arm), 2 * seen @ np.log(seen / expected))
    df = np.maximum(np.bincount(stratum[stratum >= 0]) - 1, 0) @ ((totals > 0).sum(axis=1) - 1)
    return float(chdtrc(df, max(statistic, 0))) if df else 1.0


def trend_p(x: Floats, response: Floats | Mask, strata: Integers) -> float:
    """The p-value of these columns' not predicting the nudge, or another response, within the strata, by an F test."""
    from scipy.special import fdtrc

    counts = np.maximum(np.bincount(strata), 1)

    def centred(values: Floats) -> Floats:
        return np.asarray(values - (np.bincount(strata, values) / counts)[strata])

    # Outliers are drawn in, since the test's tail is not to be trusted with them.
    x = np.clip(standardised(x), -_OUTLIER, _OUTLIER)
    if not x.shape[1]:
        return 1.0
    x, y = np.column_stack([centred(column) for column in x.T]), centred(response.astype(float))
    slopes, _, rank, _ = np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-10)
    explained, total = max(float(slopes @ (x.T @ y)), 0), float(y @ y)
    df = len(y) - int(np.count_nonzero(np.bincount(strata)) + rank)
    if df < 1 or not rank or not total:
        return 1.0
    return float(fdtrc(rank, df, explained / int(rank) / max((total - explained) / df, 1e-12 * total)))


def crossed(first: Integers, second: Integers) -> Integers:
    """A code for each pair of codes, and -1 where either is a gap."""
    known, codes = (first >= 0) & (second >= 0), np.full(len(first), -1)
    codes[known] = pd.factorize(first[known] * (second.max() + 1) + second[known])[0]
    return codes


def _log_ways(count: float, chosen: float) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
