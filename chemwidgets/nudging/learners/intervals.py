"""Estimates with standard errors that allow for unequal variances and for clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import checked_confidence

LEVEL = 0.95
SE_TYPES = ("CR2", "CR1")
_BISECTIONS = 50

SeType = Literal["CR2", "CR1"]


def t_multiplier(df: float, confidence: float) -> float:
    """How many standard errors a two-sided interval reaches to each side."""
    from scipy.special import stdtrit

    return float(stdtrit(df, (1 + checked_confidence(confidence)) / 2))


def zero_of(falling: Callable[[float], float], low: float, high: float) -> float:
    """Where a falling function reaches 0, or else the nearer end. Importing scipy.optimize would outlast a command."""
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if falling(middle) > 0 else (low, middle)
    return low


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, and a two-sided test of its being 0.

    Attributes
    ----------
    value, std_error : float
        The estimate and its standard error, in the outcome's unit.
    df : float
        The degrees of freedom of its t distribution.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> round(nudging.Estimate(value=1.0, std_error=0.25, df=30).low, 2)
    0.49
    """

    value: float
    std_error: float
    df: float

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return t_multiplier(self.df, LEVEL) * self.std_error

    @property
    def low(self) -> float:
        """The low end of the 95% interval."""
        return self.value - self.margin

    @property
    def high(self) -> float:
        """The high end of the 95% interval."""
        return self.value + self.margin

    @property
    def p_value(self) -> float:
        """The chance of a value so far from 0, were the truth 0."""
        from scipy.special import stdtr

        if self.std_error == 0:
            return float(self.value == 0)
        return float(2 * stdtr(self.df, -abs(self.value / self.std_error)))

    def row(self, name: str = "effect") -> dict[str, float]:
        """The value under this name, then `std_error`, `low` and `high`.

        :meta private:
        """
        return {name: self.value, "std_error": self.std_error, "low": self.low, "high": self.high}


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def cluster_totals(contributions: Floats, clusters: Integers) -> Floats:
    """Each cluster's share of an estimate's error, scaled by G/(G − 1) so that the squares sum to its variance."""
    totals = np.bincount(clusters, contributions)[np.bincount(clusters) > 0]
    return np.asarray(totals * np.sqrt(len(totals) / max(len(totals) - 1, 1)))


def mean(values: Floats, units: Integers) -> Estimate:
    """The mean of values that are independent between units."""
    totals = cluster_totals((values - values.mean()) / len(values), units) if len(values) else values
    return (
        Estimate(float(values.mean()), float(np.linalg.norm(totals)), len(totals) - 1) if len(totals) > 1 else UNKNOWN
    )


def arm_contrast(
    y: Floats,
    treated: Mask,
    clusters: Integers | None = None,
    covariates: Floats | None = None,
    se_type: SeType = "CR2",
) -> tuple[Estimate, Floats]:
    """Treated minus control, and each row's contribution to its error. Those add up within a cluster.

    With covariates it is Lin's estimator: a line for each arm, compared at the overall mean. The standard error is
    HC2, which without covariates is √(s₁²/n₁ + s₀²/n₀), or with clusters `se_type`.
    """
    rows = len(y)
    if not 0 < treated.sum() < rows:
        return UNKNOWN, np.full(rows, np.nan)
    design = np.ones((rows, 1))
    if covariates is not None:
        design = np.column_stack([design, standardised(covariates)])
    value, parameters, contributions, arms, corrected = 0.0, 0, np.zeros(rows), [], []
    for sign, arm in ((1, treated), (-1, ~treated)):
        x, count = design[arm], int(arm.sum())
        eigenvalues, vectors = np.linalg.eigh(x.T @ x)
        kept = eigenvalues > 1e-10 * eigenvalues[-1]
        rank, whitening = int(kept.sum()), vectors[:, kept] / np.sqrt(eigenvalues[kept])
        if count <= rank or (clusters is not None and np.ptp(clusters[arm]) == 0):
            return UNKNOWN, np.full(rows, np.nan)
        basis, level = x @ whitening, y[arm].mean()
        weights = basis @ whitening[0]
        residuals = y[arm] - level - basis @ (basis.T @ (y[arm] - level))
        value += sign * (level + weights @ (y[arm] - level))
        if clusters is None:
            residuals /= np.sqrt(np.maximum(1 - (basis * basis).sum(axis=1), 1e-12))
        elif se_type == "CR2":
            weights = _cr2_weights(weights, basis, clusters[arm])
            parts = (weights**2, *(weights * column for column in basis.T))
            corrected.append(np.array([np.bincount(clusters[arm], part, clusters.max() + 1) for part in parts]))
        contributions[arm] = sign * weights * residuals
        parameters += rank
        arms.append((float(contributions[arm] @ contributions[arm]), count - rank))
    if clusters is None:
        variance = sum(part for part, _ in arms)
        welch = 1 / sum((part / variance) ** 2 / df for part, df in arms) if variance else rows - parameters
        return Estimate(float(value), float(np.sqrt(variance)), welch), contributions
    if se_type == "CR2":
        df = _bell_mccaffrey(corrected[0][0] + corrected[1][0], np.vstack([part[1:] for part in corrected]))
    else:
        df = int(np.count_nonzero(np.bincount(clusters))) - 1
        contributions *= np.sqrt((rows - 1) / (rows - parameters) * (df + 1) / df)
    if not df > 0:
        return UNKNOWN, np.full(rows, np.nan)
    return Estimate(float(value), float(np.linalg.norm(np.bincount(clusters, contributions))), df), contributions


def _cr2_weights(weights: Floats, basis: Floats, clusters: Integers) -> Floats:
    """Each cluster's weights times (I − H)^-½, where H is its block of the hat matrix of an orthonormal basis."""
    sizes = np.bincount(clusters)[clusters]
    if basis.shape[1] == 1:
        return np.asarray(weights / np.sqrt(1 - sizes / len(sizes)))
    order, corrected = np.lexsort([clusters, sizes]), weights.copy()
    for same_size in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
        members = same_size.reshape(-1, sizes[same_size[0]])
        directions, singular, _ = np.linalg.svd(basis[members], full_matrices=False)
        left = 1 - singular**2
        stretch = np.where(left > 1e-9, 1 / np.sqrt(np.maximum(left, 1e-9)), 0) - 1
        along = np.einsum("grk,gr->gk", directions, weights[members])
        corrected[members] += np.einsum("grk,gk->gr", directions, stretch * along)
    return corrected


def _bell_mccaffrey(squares: Floats, projections: Floats) -> float:
    """Satterthwaite's degrees of freedom for diag(squares) − projectionsᵀ·projections, with a column a cluster."""
    lost = (projections**2).sum(axis=0)
    spread = squares @ squares - 2 * squares @ lost + ((projections @ projections.T) ** 2).sum()
    return float((squares - lost).sum() ** 2 / spread) if spread > 1e-12 * (squares @ squares) else 0.0


def standardised(x: Floats) -> Floats:
    """Columns with mean 0 and standard deviation 1, without those that are constant."""
    varying = x[:, np.ptp(x, axis=0) > 0]
    centred = varying - varying.mean(axis=0)
    centred /= np.abs(centred).max(axis=0)  # so that squares of tiny numbers do not vanish
    return np.asarray(centred / centred.std(axis=0))
