"""Which candidates to measure next: scores of a normal belief, and batches that do not repeat themselves.

Scores are logarithms, so that candidates still rank where the plain value would underflow to 0.
"""

from collections.abc import Callable, Iterable
from math import log, pi, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import require_choice

Aim = str | float
"""'max', 'min', 'informative', or a number to hit."""

AIMS = ("max", "min", "informative")
_LOG_ROOT_TWO_PI = log(2 * pi) / 2
_SMALLEST_SD = 1e-100
_FAR_TAIL = 1e3  # in standard deviations; beyond it the first term of the asymptotic series is exact enough
_NARROW = 1e-3  # in standard deviations; a narrower triangle sees a flat density


def log_expected_improvement(mean: ArrayLike, sd: ArrayLike, best: ArrayLike) -> Floats:
    """The logarithm of how far a normal value is expected to exceed `best`.

    Parameters
    ----------
    mean, sd, best : array_like
        The belief and the value to beat, in one unit. They broadcast.

    Returns
    -------
    ndarray
        log E[max(value − best, 0)], accurate however far `best` lies above the mean.

    Examples
    --------
    >>> import numpy as np
    >>> from chemwidgets.common.acquisition import log_expected_improvement
    >>> np.exp(log_expected_improvement([0.0, 1.0], 1.0, 0.0)).round(3)
    array([0.399, 1.083])
    """
    spread = np.maximum(sd, _SMALLEST_SD)
    z = np.subtract(mean, best) / spread
    depth = np.abs(z)
    near = np.minimum(depth, _FAR_TAIL)
    tail = np.where(depth < _FAR_TAIL, 1 - near * sqrt(pi / 2) * erfcx(near / sqrt(2)), np.maximum(depth, 1) ** -2.0)
    below = np.log(tail) - depth**2 / 2 - _LOG_ROOT_TWO_PI
    above = np.log(np.maximum(z, 0) + np.exp(below), out=np.array(below), where=z > 0)
    return np.asarray(above + np.log(spread))


def log_expected_approach(mean: ArrayLike, sd: ArrayLike, target: float, miss: float) -> Floats:
    """The logarithm of how much nearer to a target a normal value is expected to come than the best so far.

    Parameters
    ----------
    mean, sd : array_like
        The belief, in the target's unit.
    target : float
        The value to hit.
    miss : float
        The distance from the target of the best so far. At 0, candidates rank by their density at the target.

    Returns
    -------
    ndarray
        log E[max(miss − |value − target|, 0)].

    Examples
    --------
    >>> from chemwidgets.common.acquisition import log_expected_approach
    >>> int(log_expected_approach([2.0, 4.9, 9.0], 0.5, target=5, miss=1).argmax())
    1
    """
    spread = np.maximum(sd, _SMALLEST_SD)
    offset, miss = -np.abs(np.subtract(mean, target)), max(miss, _SMALLEST_SD)
    # The gain is a triangle, which is the second difference of three ramps.
    outer, middle, inner = (log_expected_improvement(offset, spread, edge) for edge in (-miss, 0, miss))
    share = 1 - 2 * np.exp(middle - outer) + np.exp(inner - outer)
    flat = 2 * log(miss) - (offset / spread) ** 2 / 2 - np.log(spread) - _LOG_ROOT_TWO_PI
    return np.where(miss < _NARROW * spread, flat, outer + np.log(np.maximum(share, _SMALLEST_SD)))


def merit(values: ArrayLike, aim: Aim) -> Floats:
    """Values turned so that higher is better: themselves, their negatives, or minus their distance from a target.

    Examples
    --------
    >>> from chemwidgets.common.acquisition import merit
    >>> merit([1.0, 4.0], 3)
    array([-2., -1.])
    """
    numbers = np.asarray(values, dtype=float)
    if not isinstance(aim, str):
        return np.asarray(-np.abs(numbers - aim))
    require_choice(aim, AIMS, "goal")
    return -numbers if aim == "min" else numbers


def log_acquisition(mean: Floats, sd: Floats, aim: Aim, best: float) -> Floats:
    """How much each candidate is worth measuring, as a logarithm.

    Parameters
    ----------
    mean, sd : ndarray
        The belief about each candidate's true value.
    aim : {'max', 'min', 'informative'} or float
        What is sought. A number is a target.
    best : float
        The highest `merit` so far. 'informative' ignores it, and ranks by `sd`.

    Returns
    -------
    ndarray
        The logarithm of the expected gain in merit.

    Examples
    --------
    >>> import numpy as np
    >>> from chemwidgets.common.acquisition import log_acquisition
    >>> int(log_acquisition(np.array([1.0, 3.0]), np.ones(2), "min", best=-2.0).argmax())
    0
    """
    if aim == "informative":
        return np.log(np.maximum(sd, _SMALLEST_SD))
    if isinstance(aim, str):
        return log_expected_improvement(merit(mean, aim), sd, best)
    return log_expected_approach(mean, sd, aim, -best)


class Belief:
    """A joint normal belief about candidates, which narrows as some are taken to be measured at their means.

    Parameters
    ----------
    mean, variance : ndarray
        Of each candidate's true value, without the noise of measuring it.
    covariance : callable
        Given a candidate's position, returns its covariance with every candidate, as `variance` has it. It is called
        once for each believed candidate, so the whole matrix is never held.
    noise : float
        The variance of one measurement.

    Examples
    --------
    >>> import numpy as np
    >>> from chemwidgets.common.acquisition import Belief
    >>> joint = np.array([[1.0, 0.8], [0.8, 1.0]])
    >>> belief = Belief(np.zeros(2), joint.diagonal(), lambda position: joint[position])
    >>> belief.believe(0).round(2)
    array([1. , 0.8])
    >>> belief.sd.round(2)
    array([0. , 0.6])
    """

    def __init__(self, mean: Floats, variance: Floats, covariance: Callable[[int], Floats], noise: float = 0.0) -> None:
        self.mean, self.variance, self.noise = mean, np.maximum(variance, 0), noise
        self._covariance = covariance
        self._floor = max(1e-9 * float(self.variance.max(initial=0)), _SMALLEST_SD)
        self._explained: list[Floats] = []  # columns of a Cholesky factor

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.variance)

    def believe(self, position: int) -> Floats:
        """Take this candidate as measured. No mean moves, and the doubt about it and its like falls.

        The covariance of any two candidates falls by the product of their entries in what is returned.
        """
        column = self._covariance(position) - sum(earlier * earlier[position] for earlier in self._explained)
        column = column / sqrt(max(column[position], 0) + self.noise + self._floor)
        self._explained.append(column)
        self.variance = np.maximum(self.variance - column**2, 0)
        return np.asarray(column)


def greedy_batch(
    belief: Belief, n: int, aim: Aim, best: float, *, pending: Iterable[int] = (), allowed: Mask | None = None
) -> Integers:
    """Choose a batch one by one, each as if those before it had been measured at their predictions.

    Parameters
    ----------
    belief : Belief
        About the candidates. It is narrowed in place.
    n : int
        The size of the batch. It is smaller if the candidates run out.
    aim : {'max', 'min', 'informative'} or float
        What is sought. A number is a target.
    best : float
        The highest `merit` so far, such as `merit(measured, aim).max()`.
    pending : iterable of int
        Positions of candidates that are being measured already. They are believed first, and not chosen.
    allowed : ndarray of bool, optional
        Which candidates may be chosen.

    Returns
    -------
    ndarray of int
        Positions among the candidates, in the order of choice.

    Examples
    --------
    The second candidate is nearly a copy of the first, so the third is taken in its place.

    >>> import numpy as np
    >>> from chemwidgets.common.acquisition import Belief, greedy_batch
    >>> joint = np.array([[1, 0.99, 0], [0.99, 1, 0], [0, 0, 1]])
    >>> belief = Belief(np.array([1.0, 0.9, 0.5]), joint.diagonal(), lambda position: joint[position])
    >>> greedy_batch(belief, 2, "max", best=1.0)
    array([0, 2])
    """
    merits = merit(belief.mean, aim)
    free = np.ones(len(merits), dtype=bool) if allowed is None else allowed.copy()
    chosen: list[int] = []
    taken = list(pending)
    free[taken] = False
    while len(chosen) < n and free.any():
        for position in taken:
            belief.believe(position)
            best = max(best, float(merits[position]))
        places = np.flatnonzero(free)
        taken = [int(places[log_acquisition(belief.mean[places], belief.sd[places], aim, best).argmax()])]
        free[taken] = False
        chosen += taken
    return np.array(chosen, dtype=int)
