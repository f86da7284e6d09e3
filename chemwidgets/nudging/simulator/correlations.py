"""Random correlation matrices with an exact average correlation."""

import math

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures

_REACHABLE = 0.9999  # of the bound, at which the matrix is singular
_OVERSHOOT = 1.02  # so that the last step, toward the identity, keeps every eigenvalue clear of 0
_JITTER = 1e-7
_LOG_POWER_BRACKET = (-7.0, 25.0)
_BISECTIONS = 13


def correlation_bound(n_uncorrelated: int, n_correlated: int) -> float:
    """The `avg_correlation` that no simulated study with these features can reach.

    Parameters
    ----------
    n_uncorrelated, n_correlated : int
        How many features of each kind, u and c.

    Returns
    -------
    float
        (√u + (c+1)/2) / (u + (c+1)/2).

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.correlation_bound(9, 1)
    0.4
    """
    half = (n_correlated + 1) / 2
    return (math.sqrt(n_uncorrelated) + half) / (n_uncorrelated + half)


def require_reachable(target: float, n_uncorrelated: int, n_correlated: int) -> None:
    bound = correlation_bound(n_uncorrelated, n_correlated)
    if target > _REACHABLE * bound:
        raise InputError(
            f"An average correlation of {target:g} is out of reach: with {n_uncorrelated} uncorrelated and "
            f"{n_correlated} correlated features it must stay below {figures(bound, 4)} ({bound:.0%}). "
            "Lower it, or have fewer uncorrelated features or more correlated ones.",
            "It is the keyword avg_correlation.",
        )


def average_correlation(matrix: Floats, n_uncorrelated: int) -> float:
    """The average correlation of a matrix, in the sense of the simulator's `avg_correlation`.

    Parameters
    ----------
    matrix : array or DataFrame
        A square matrix of correlations, with the uncorrelated features first.
    n_uncorrelated : int
        How many of those there are.

    Returns
    -------
    float
        The mean absolute entry outside the diagonal and the block of uncorrelated features.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> study = nudging.generate_datasets(1, n_features_uncorrelated=3, avg_correlation=0.2)[0]
    >>> round(nudging.average_correlation(study.correlation, 3), 6)
    0.2
    """
    size, u = len(matrix), n_uncorrelated
    return float((np.abs(np.asarray(matrix)).sum() - size) / (size * (size - 1) - u * (u - 1)))


def random_correlation(n_uncorrelated: int, n_correlated: int, target: float, random: np.random.Generator) -> Floats:
    """A matrix over the uncorrelated features, the correlated ones and the two latent outcomes, in that order."""
    require_reachable(target, n_uncorrelated, n_correlated)
    size = n_uncorrelated + n_correlated + 2
    basis = np.linalg.qr(random.standard_normal((size, size)))[0]
    uniforms = random.random(size)
    uniforms /= uniforms.max()
    aim = min(_OVERSHOOT * target, (target + correlation_bound(n_uncorrelated, n_correlated)) / 2)

    # A power of 0 gives the identity and a huge one gives the bound, so every target lies between.
    low, high = _LOG_POWER_BRACKET
    matrix = _with_identity_block(basis, uniforms ** math.exp(high), n_uncorrelated)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        trial = _with_identity_block(basis, uniforms ** math.exp(middle), n_uncorrelated)
        if average_correlation(trial, n_uncorrelated) >= aim:
            high, matrix = middle, trial
        else:
            low = middle
    matrix = (matrix + matrix.T) / 2 * (target / average_correlation(matrix, n_uncorrelated))
    np.fill_diagonal(matrix, 1)
    return matrix


def _with_identity_block(basis: Floats, eigenvalues: Floats, u: int) -> Floats:
    factor = basis * np.sqrt(eigenvalues)
    factor *= np.sqrt((1 - _JITTER) / (factor * factor).sum(axis=1, keepdims=True))
    matrix: Floats = factor @ factor.T
    matrix[:u, :u] = 0
    matrix.flat[:: len(matrix) + 1] = 1
    if u:
        # Positive definite while the Schur complement is: while no eigenvalue of this product passes 1.
        cross = matrix[:u, u:]
        largest = np.linalg.eigvalsh(cross @ np.linalg.solve(matrix[u:, u:], cross.T))[-1]
        if largest > 1:
            cross /= math.sqrt(largest)
            matrix[u:, :u] = cross.T
    return matrix
