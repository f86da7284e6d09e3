"""Dunnett's distribution: the largest of several t statistics that share a control."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.nudging.learners.intervals import zero_of

_REACHES = np.linspace(0, 9, 181)  # in standard deviations
_CONTROL_ERRORS = np.linspace(-7, 7, 141)
_SCORES = np.linspace(-7, 7, 113)


@dataclass(frozen=True, eq=False)
class Dunnett:
    """`log_tail` is the log of the chance that some statistic passes each reach, were the variances known."""

    log_tail: Floats
    count: int

    @classmethod
    def of(cls, loadings: Floats) -> "Dunnett":
        """Two statistics correlate by the product of their `loadings` on the control's error."""
        from scipy.special import ndtr

        inside = np.zeros((len(_REACHES), len(_CONTROL_ERRORS)))
        for loading in np.clip(loadings, 0, 0.995):
            shift, rest = loading * _CONTROL_ERRORS, np.sqrt(1 - loading**2)
            above = ndtr((shift - _REACHES[:, None]) / rest)
            inside += np.log1p(-np.minimum(above + above[:, ::-1], 1 - 1e-16))
        return cls(np.log(-np.expm1(inside) @ _normal_weights(_CONTROL_ERRORS)), len(loadings))

    def p_value(self, t: float, df: float) -> float:
        """The chance that any of the statistics is as large, if no arm has an effect."""
        from scipy.special import stdtr

        single = 2 * stdtr(df, -abs(t))
        return float(np.clip(self._tail(abs(t), _error_ratios(df)), single, min(self.count * single, 1)))

    def multiplier(self, df: float, confidence: float) -> float:
        """How many standard errors to each side make all the intervals hold at once."""
        from scipy.special import stdtrit

        least, most = (float(stdtrit(df, 1 - (1 - confidence) / (2 * count))) for count in (1, self.count))
        ratios = _error_ratios(df)
        return zero_of(lambda reach: self._tail(reach, ratios) - (1 - confidence), least, most)

    def _tail(self, reach: float, ratios: Floats) -> float:
        return float(
            np.exp(np.interp(reach * ratios, _REACHES, self.log_tail, right=-np.inf)) @ _normal_weights(_SCORES)
        )


def _error_ratios(df: float) -> Floats:
    """An estimated standard error over the true one, at each of the normal scores."""
    from scipy.special import chdtri, ndtr

    return np.asarray(np.sqrt(chdtri(df, ndtr(_SCORES)) / df))


def _normal_weights(scores: Floats) -> Floats:
    density = np.exp(-(scores**2) / 2)
    return np.asarray(density / density.sum())
