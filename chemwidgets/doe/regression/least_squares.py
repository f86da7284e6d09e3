"""Least squares by QR, and the terms that a design cannot tell apart."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.doe.space.terms import Basis, Term

_RANK_TOLERANCE = 1e-9
LEVERAGE_TOLERANCE = 1e-8
_MOST_CELLS = 10_000_000
_FEWEST_CELLS_FOR_CHOLESKY = 20_000
_WORST_CONDITION = 30  # Q is then orthonormal to 1e-13


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The model matrix of the terms that can be estimated, as Q·R."""

    basis: Basis
    matrix: Floats
    q: Floats
    r: Floats
    aliases: Mapping[str, tuple[str, ...]]  # each term that was left out, and the kept ones that it repeats

    @cached_property
    def r_inverse(self) -> Floats:
        return np.asarray(np.linalg.inv(self.r))

    @cached_property
    def covariance(self) -> Floats:
        """(XᵀX)⁻¹: the covariance of the coefficients for a noise variance of 1."""
        return self.r_inverse @ self.r_inverse.T

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self.q, self.q))

    def with_rows(self, matrix: Floats) -> "Decomposition":
        """The same terms, for the model matrix after its rows have been weighted."""
        q, r = np.linalg.qr(matrix)
        return replace(self, matrix=matrix, q=q, r=r)

    def solve(self, values: Floats) -> Floats:
        return self.r_inverse @ (self.q.T @ values)

    def residuals(self, values: Floats) -> Floats:
        return values - self.q @ (self.q.T @ values)

    def variance_at(self, matrix: Floats) -> Floats:
        """The variance of the fitted mean at some rows of a model matrix, for a noise variance of 1."""
        whitened = matrix @ self.r_inverse
        return np.asarray(np.einsum("ij,ij->i", whitened, whitened))


def decompose(basis: Basis, points: Floats) -> Decomposition:
    """Decompose the model matrix, leaving out each term that earlier ones already account for."""
    if len(points) * len(basis.columns) > _MOST_CELLS:
        raise InputError(
            f"{len(points):,} runs can have at most {_MOST_CELLS // len(points)} coefficients, not "
            f"{len(basis.columns)}. Use fewer terms."
        )
    matrix = basis.matrix(points)
    if matrix.size > _FEWEST_CELLS_FOR_CHOLESKY and (factors := _cholesky_qr(matrix)):
        return Decomposition(basis, matrix, *factors, {})
    if matrix.shape[0] >= matrix.shape[1]:
        q, r = np.linalg.qr(matrix)
        if _independent(r, matrix):
            return Decomposition(basis, matrix, q, r, {})
    kept, aliases = _estimable(basis, matrix)
    basis = Basis(basis.space, kept)
    matrix = basis.matrix(points)
    q, r = np.linalg.qr(matrix)
    return Decomposition(basis, matrix, q, r, aliases)


def _cholesky_qr(matrix: Floats) -> tuple[Floats, Floats] | None:
    """Q and R from XᵀX, several times quicker than by reflections. That squares the condition, so it must be small."""
    products = matrix.T @ matrix
    eigenvalues = np.linalg.eigvalsh(products)
    if not eigenvalues[-1] < _WORST_CONDITION**2 * eigenvalues[0]:
        return None
    r = np.linalg.cholesky(products).T
    return (np.linalg.inv(r).T @ matrix.T).T, r


def _independent(r: Floats, columns: Floats) -> bool:
    sizes = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    return r.shape[0] == r.shape[1] and bool((np.abs(r.diagonal()) > _RANK_TOLERANCE * np.maximum(sizes, 1e-3)).all())


def _estimable(basis: Basis, matrix: Floats) -> tuple[tuple[Term, ...], dict[str, tuple[str, ...]]]:
    kept: list[Term] = []
    columns, owners = ([0], ["Intercept"]) if basis.has_intercept else ([], [])
    q = np.linalg.qr(matrix[:, columns])[0]
    aliases = {}
    for term, span in basis.spans.items():
        block = matrix[:, span]
        rest = block - q @ (q.T @ block)
        rest -= q @ (q.T @ rest)  # a second pass restores the digits that the first loses
        new_q, r = np.linalg.qr(rest)
        if _independent(r, block):
            kept.append(term)
            columns, owners, q = columns + list(span), owners + [basis.name(term)] * len(span), np.hstack([q, new_q])
        else:
            repeated = block @ np.linalg.svd(rest)[2][-1] if len(span) > 1 else block[:, 0]
            shares = np.abs(np.linalg.lstsq(matrix[:, columns], repeated)[0]) * np.linalg.norm(
                matrix[:, columns], axis=0
            )
            partners = np.flatnonzero(shares > 1e-6 * max(shares.max(initial=0), 1e-3))
            aliases[basis.name(term)] = tuple(dict.fromkeys(owners[index] for index in partners))
    return tuple(kept), aliases


def partial_ss(estimates: Floats, covariance: Floats, span: range) -> float:
    """How much the residual sum of squares would grow without these columns."""
    if len(span) == 1:
        return float(estimates[span.start] ** 2 / covariance[span.start, span.start])
    part = slice(span.start, span.stop)
    return float(estimates[part] @ np.linalg.solve(covariance[part, part], estimates[part]))


def left_out_errors(residuals: Floats, leverage: Floats) -> Floats:
    """Each run less its prediction from the others. NaN where no other run can predict it."""
    return residuals / np.where(leverage < 1 - LEVERAGE_TOLERANCE, 1 - leverage, np.nan)


def ratio(numerator: float, denominator: float) -> float:
    """A quotient that is NaN where it is undefined."""
    return float(numerator / denominator) if denominator > 0 else np.nan
