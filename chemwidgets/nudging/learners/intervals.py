"""Estimates with standard errors that allow for unequal variances and for clusters."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.errors import checked_confidence

LEVEL = 0.95


def t_multiplier(df: float, confidence: float) -> float:
    """How many standard errors a two-sided interval reaches to each side."""
    from scipy.special import stdtrit

    return float(stdtrit(df, (1 + checked_confidence(confidence)) / 2))


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, and a two-sided test of its being 0."""

    value: float
    std_error: float
    df: float

    @property
    def margin(self) -> float:
        return t_multiplier(self.df, LEVEL) * self.std_error

    @property
    def low(self) -> float:
        return self.value - self.margin

    @property
    def high(self) -> float:
        return self.value + self.margin

    @property
    def p_value(self) -> float:
        from scipy.special import stdtr

        if self.std_error == 0:
            return float(self.value == 0)
        return float(2 * stdtr(self.df, -abs(self.value / self.std_error)))

    def row(self, name: str = "effect") -> dict[str, float]:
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
    y: Floats, treated: Mask, clusters: Integers | None = None, covariates: Floats | None = None
) -> tuple[Estimate, Floats]:
    """Treated minus control, and each row's contribution to its error.

    With covariates it is Lin's estimator: a line for each arm, compared at the overall mean. The standard error is
    HC2, which without covariates is √(s₁²/n₁ + s₀²/n₀), or with clusters CR1.
    """
    rows = len(y)
    if not 0 < treated.sum() < rows:
        return UNKNOWN, np.full(rows, np.nan)
    design = np.ones((rows, 1))
    if covariates is not None:
        design = np.column_stack([design, standardised(covariates)])
    value, parameters, contributions, arms = 0.0, 0, np.zeros(rows), []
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
        if clusters is None:
            residuals /= np.sqrt(np.maximum(1 - (basis * basis).sum(axis=1), 1e-12))
        value += sign * (level + weights @ (y[arm] - level))
        contributions[arm] = sign * weights * residuals
        parameters += rank
        arms.append((float(contributions[arm] @ contributions[arm]), count - rank))
    if clusters is None:
        variance = sum(part for part, _ in arms)
        welch = 1 / sum((part / variance) ** 2 / df for part, df in arms) if variance else rows - parameters
        return Estimate(float(value), float(np.sqrt(variance)), welch), contributions
    contributions *= np.sqrt((rows - 1) / (rows - parameters))
    totals = cluster_totals(contributions, clusters)
    return Estimate(float(value), float(np.linalg.norm(totals)), len(totals) - 1), contributions


def standardised(x: Floats) -> Floats:
    """Columns with mean 0 and standard deviation 1, without those that are constant."""
    varying = x[:, np.ptp(x, axis=0) > 0]
    centred = varying - varying.mean(axis=0)
    centred /= np.abs(centred).max(axis=0)  # so that squares of tiny numbers do not vanish
    return np.asarray(centred / centred.std(axis=0))
