"""Terms that are not in a model but would fit its runs just as well as one that is.

They are found from the runs, not from what was asked for, so no later step can forget them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.doe.regression.least_squares import Decomposition
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.terms import Basis, Curvature, Term, is_absorbed, n_columns

_MOST_CANDIDATES = 500
_ALIKE = 0.99  # a correlation
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Rivals:
    """On the runs, each term of `basis` equals the model's columns times its column of `weights`.

    `partners` has the model's column that each would replace: the one that it has most in common with.
    """

    basis: Basis
    weights: Floats
    partners: Integers

    def __bool__(self) -> bool:
        return bool(self.basis.terms)

    def extreme_rows(self, points: Floats, matrix: Floats, estimates: Floats) -> tuple[Floats, Floats]:
        """The model matrix with the partners swapped for those rivals that give the lowest, and the highest, mean."""
        own = self.basis.matrix(points)[:, int(self.basis.has_intercept) :]
        changes = (own - matrix @ self.weights) / self.weights[self.partners, np.arange(len(self.partners))]
        low, high = matrix.copy(), matrix.copy()
        for partner in np.unique(self.partners):
            swaps = changes[:, self.partners == partner]
            ends = swaps.min(axis=1, initial=0), swaps.max(axis=1, initial=0)
            down, up = ends if estimates[partner] >= 0 else ends[::-1]
            low[:, partner] += down
            high[:, partner] += up
        return low, high


def find_rivals(fit: Decomposition, runs: Layout, asked: Iterable[Term]) -> Rivals:
    """Among the terms up to second order, and any others that were `asked` for."""
    space, basis = runs.space, fit.basis
    process = [index for index in space.settable if index not in space.components]
    squares = [(index, index) for index in runs.curved if space.factors[index].kind == "numeric"]
    every = dict.fromkeys([*asked, *combinations(process, 1), *squares, *combinations(process, 2)])
    terms = [t for t in every if t not in basis.spans and not isinstance(t, Curvature) and n_columns([t], space) == 1]
    terms = [term for term in terms if not is_absorbed(term, basis.spans, space)]
    candidates = Basis(space, tuple(terms[:_MOST_CANDIDATES]))
    found = _repeated(fit, candidates, runs.points)
    found += [term for term in _nearly_repeated(fit, candidates, runs.points) if term not in found]
    if basis.curvature_column is not None:
        found += [(index, index) for index in space.pooled if (index, index) not in (*found, *basis.terms)]

    columns = Basis(space, tuple(found)).matrix(runs.points)[:, int(basis.has_intercept) :]
    weights = fit.solve(columns)
    free = np.zeros(len(weights))
    for term, span in basis.spans.items():
        free[span] = not basis.is_fixed(term)
    shares = np.abs(weights) * (free * fit.matrix.std(axis=0))[:, None]
    kept = shares.max(axis=0, initial=0) > 1e-6
    terms = [term for term, keep in zip(found, kept, strict=True) if keep]
    return Rivals(Basis(space, tuple(terms)), weights[:, kept], shares[:, kept].argmax(axis=0))


def _nearly_repeated(fit: Decomposition, candidates: Basis, points: Floats) -> list[Term]:
    """Settings that were recorded as they came out, such as 40.2 for 40, blur a confounding and do not undo it."""
    if len(points) * len(candidates.terms) > _CELLS_AT_ONCE:
        return []
    own, others = fit.matrix, candidates.matrix(points)[:, int(candidates.has_intercept) :]
    own, others = (columns - columns.mean(axis=0) for columns in (own, others))
    lengths = np.outer(np.linalg.norm(own, axis=0), np.linalg.norm(others, axis=0))
    alike = ((np.abs(own.T @ others) > _ALIKE * lengths) & (lengths > 1e-9)).any(axis=0)
    return [term for term, repeats in zip(candidates.terms, alike, strict=True) if repeats and len(term) > 1]


def _repeated(fit: Decomposition, candidates: Basis, points: Floats) -> list[Term]:
    """The candidates that the model's columns span: those that are orthogonal to an arbitrary residual."""
    probe, step = fit.residuals(np.random.default_rng(0).normal(size=len(points))), _CELLS_AT_ONCE // _MOST_CANDIDATES
    overlap = sum(
        probe[at : at + step] @ candidates.matrix(points[at : at + step]) for at in range(0, len(probe), step)
    )
    exact = np.abs(overlap)[int(candidates.has_intercept) :] < 1e-8
    return [term for term, repeats in zip(candidates.terms, exact, strict=True) if repeats]
