"""What the pattern of who was nudged says about the other columns: are they clusters, blocks or take-up?"""

import math
from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask

_CHANCE = 1e-4
_TAKE_UP_CHANCE = 5e-3  # laxer, since losing a rare feature costs little and adjusting for take-up costs the finding
_PURE_SHARE = 0.9  # of the rows: a few mistyped ones must not hide the clusters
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
    def equal_chance_p(self) -> float:
        """The p-value of one chance of the nudge for all groups.

        Pearson's statistic overstates the evidence where an arm is rare, and the likelihood ratio where groups are
        small, so the lesser counts.
        """
        from scipy.special import chdtrc, rel_entr

        sizes, nudged = self._repeated()
        if len(sizes) < 2 or nudged.sum() in (0, sizes.sum()):
            return 1.0
        seen, share = np.array([nudged, sizes - nudged]), nudged.sum() / sizes.sum()
        expected = np.outer([share, 1 - share], sizes)
        statistic = min(((seen - expected) ** 2 / expected).sum(), 2 * rel_entr(seen, expected).sum())
        return float(chdtrc(len(sizes) - 1, statistic))

    @property
    def chances(self) -> Floats:
        """The share that was nudged in each group of two or more."""
        sizes, nudged = self._repeated()
        return nudged / sizes

    def _repeated(self) -> tuple[Floats, Floats]:
        sizes = (self.nudged + self.others)[1:]
        return sizes[sizes > 1], self.nudged[1:][sizes > 1]


def _log_ways(count: float, chosen: float) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
