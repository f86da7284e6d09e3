"""Gaussian-process algebra that both protocols share."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from scipy.linalg import blas, lapack

from chemwidgets.common.arrays import Floats

_CELLS_AT_ONCE = 20_000  # a block of the kernel that stays in the processor's cache


class Kernel(Protocol):
    """Covariances between points, a row of features each. With several outputs, all of the first come first."""

    def __call__(self, first: Floats, second: Floats, /) -> Floats: ...

    def diagonal(self, features: Floats, /) -> Floats:
        """The prior variance, as (output, point)."""


def squared_distances(first: Floats, second: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(first, second, "sqeuclidean")
    return distances


def _cholesky(covariance: Floats) -> Floats:
    """The lower factor. Every covariance here has a floor of noise on its diagonal, so duplicates do no harm."""
    factor: Floats
    factor, failed = lapack.dpotrf(covariance, lower=True, clean=True)
    if failed:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")
    return factor


def negative_log_marginal_likelihood(covariance: Floats, values: Floats) -> float:
    """Less its constant."""
    factor = _cholesky(covariance)
    whitened = blas.dtrsv(factor, values, lower=True)
    return float(whitened @ whitened / 2 + np.log(factor.diagonal()).sum())


def negative_log_marginal_likelihood_with_gradient(covariance: Floats, values: Floats) -> tuple[float, Floats]:
    """The gradient is by each element of the covariance."""
    factor = _cholesky(covariance)
    lower = lapack.dpotri(factor, lower=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    weights = inverse @ values
    return float(values @ weights / 2 + np.log(factor.diagonal()).sum()), (inverse - np.outer(weights, weights)) / 2


def minimise(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    bounds: Sequence[tuple[float, float]],
    tolerance: float,
) -> tuple[float, Floats]:
    """The least value that is found from `start`, and where. `objective` gives a value and its gradient."""
    from scipy.optimize import minimize

    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": tolerance})
    return found.fun, found.x


class Prior:
    """A process that has seen no value."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        variance = self.kernel.diagonal(features)
        return np.zeros_like(variance), variance

    def covariance(self, features: Floats) -> Floats:
        return self.kernel(features, features)


class GaussianProcess:
    """The posterior of a process with mean zero, given `values` that have the variances `noise`."""

    def __init__(self, kernel: Kernel, features: Floats, values: Floats, noise: Floats | float) -> None:
        self.kernel, self.features, self.values = kernel, features, values
        covariance = kernel(features, features)
        covariance[np.diag_indices(len(values))] += noise
        self._whitener = lapack.dtrtri(_cholesky(covariance), lower=True)[0]
        self._whitened_values = self._whitener @ values

    def _whitened(self, features: Floats) -> Floats:
        across = self.kernel(features, self.features).T
        whitened: Floats = blas.dtrmm(1.0, self._whitener, across, lower=True, overwrite_b=True)
        return whitened

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance, as (output, point)."""
        variance = self.kernel.diagonal(features)
        mean = np.empty_like(variance)
        size = max(_CELLS_AT_ONCE // len(self.features), 128)
        for start in range(0, len(features), size):
            block = slice(start, start + size)
            whitened = self._whitened(features[block])
            mean[:, block] = (self._whitened_values @ whitened).reshape(len(mean), -1)
            variance[:, block] -= np.einsum("ij,ij->j", whitened, whitened).reshape(len(mean), -1)
        return mean, np.maximum(variance, 0)

    def covariance(self, features: Floats) -> Floats:
        whitened = self._whitened(features)
        return self.kernel(features, features) - whitened.T @ whitened

    def gains_from(self, rises: Floats, size: float = 0.7) -> Floats:
        """For each row, the gain in ln evidence if the values may also hold a positive multiple of it, near `size`."""
        whitened = self._whitener @ rises.T
        information = size**2 * (whitened**2).sum(axis=0)
        pull = size * np.maximum(self._whitened_values @ whitened, 0)
        return np.asarray((pull**2 / (1 + information) - np.log1p(information)) / 2)

    def left_out(self) -> tuple[Floats, Floats]:
        """Each value's error and that error's variance when its point is left out of the fit, as (output, point)."""
        n_points = len(self.features)
        columns = self._whitener.reshape(len(self.values), -1, n_points)
        covariances = np.linalg.inv(np.einsum("kap,kbp->pab", columns, columns))
        errors = np.einsum("pab,k,kbp->ap", covariances, self._whitened_values, columns, optimize=True)
        return errors, np.einsum("paa->ap", covariances)
