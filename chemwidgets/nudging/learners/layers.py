"""A regression for each of several groups, whose coefficients are sums of layers that some of the groups share.

Every layer has a Gaussian prior, with a variance for its intercept, its lines and its curves. Those are set by the
marginal likelihood, so groups borrow from each other as far as they prove alike.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError
from chemwidgets.common.threads import one_thread
from chemwidgets.nudging.learners.basis import Basis

_ITERATIONS = 12
# What a layer's intercept, lines and curves usually add, in standard deviations of the outcome. This counts as one
# observation, and keeps a variance from collapsing to 0.
_USUAL_SPREADS = np.array([0.03, 0.03, 0.02])
_FLAT = 1e4
_MOST_SHARED = 1500  # coefficients
_MOST_CELLS = 5_000_000  # in the groups' sums of products

Labels = Mapping[str, Hashable]
"""A group's place in each layer, such as {'domain': 'health'}. It has no part in a layer that it does not name."""


@dataclass(frozen=True, eq=False)
class Terms:
    """An intercept, then the centred lines and curves of the features. `kinds` tells them apart, as 0, 1 and 2."""

    basis: Basis
    centre: Floats
    kinds: Integers

    @classmethod
    def of(cls, x: Floats, labels: Sequence[Labels]) -> "Terms":
        """The curves are left out if there would be too many coefficients with them."""
        basis, shared = Basis.of(x), 1 + len(_places(labels))
        most = min(_MOST_SHARED // shared, int(np.sqrt(_MOST_CELLS / len(labels)))) - 1
        if x.shape[1] > most:
            raise InputError(
                f"The features make {x.shape[1]} columns, and this model has room for {most}. Choose fewer features."
            )
        count = len(basis.is_curve) if len(basis.is_curve) <= most else x.shape[1]
        some = x[:: 1 + len(x) // 20_000]
        return cls(basis, basis.terms(some)[:, :count].mean(axis=0), np.append(0, 1 + basis.is_curve[:count]))

    def __call__(self, x: Floats) -> Floats:
        return np.column_stack([np.ones(len(x)), self.basis.terms(x)[:, : len(self.centre)] - self.centre])


@dataclass(frozen=True, eq=False)
class Layers:
    """`means` and `covariances` are of each group's coefficients. The rest serves a group that was not seen."""

    means: Floats
    covariances: Floats
    places: list[tuple[str, Hashable]]
    shared: Floats  # a row for the base, and then for each place
    shared_covariance: Floats
    variances: Mapping[str, Floats]  # of each term, by layer
    own_variances: Floats

    def unseen(self, labels: Labels) -> tuple[Floats, Floats]:
        """The mean and the covariance of the coefficients of a new group."""
        member = _membership([labels], self.places)[0]
        unknown = [variance for name, variance in self.variances.items() if (name, labels.get(name)) not in self.places]
        covariance = np.einsum("a,aibj,b->ij", member, self.shared_covariance, member)
        return member @ self.shared, covariance + np.diag(sum(unknown, self.own_variances))


@one_thread()
def fit_layers(precisions: Floats, crosses: Floats, labels: Sequence[Labels], kinds: Integers) -> Layers:
    """For each group, `precisions` is XᵀX and `crosses` is Xᵀy, over the noise variance. y has a variance near 1."""
    places, size = _places(labels), len(kinds)
    member, names = _membership(labels, places), list(dict.fromkeys(name for name, _ in places))
    layer_of, count = np.array([0, *(1 + names.index(name) for name, _ in places)]), len(places) + 1
    usual: Floats = _USUAL_SPREADS[kinds] ** 2 / np.bincount(kinds)[kinds]
    variances, own = np.tile(usual, (1 + len(names), 1)), np.asarray(usual)
    pairs = np.einsum("ga,gb->abg", member, member).reshape(count**2, -1)

    def updated(prior: Floats, means: Floats, posterior: Floats) -> Floats:
        """MacKay's update: the squares that were seen, over the number of coefficients that the data determine."""
        seen, determined = (np.bincount(kinds, each.sum(axis=0))[kinds] for each in (means**2, 1 - posterior / prior))
        return np.asarray((seen + usual) / (np.maximum(determined, 0) + 1))

    for iteration in range(_ITERATIONS):
        variances[0, 0] = _FLAT
        # Each group's own layer is integrated out, which leaves a small system for those that are shared.
        alone = np.linalg.inv(precisions + np.diag(1 / own))
        kept = alone @ precisions
        left, own_fit = precisions - precisions @ kept, np.einsum("gij,gj->gi", alone, crosses)
        system = (pairs @ left.reshape(len(labels), -1)).reshape(count, count, size, size).transpose(0, 2, 1, 3)
        covariance = np.linalg.inv(system.reshape(count * size, -1) + np.diag(1 / variances[layer_of].ravel()))
        shared = (covariance @ (member.T @ (own_fit / own)).ravel()).reshape(count, size)
        blocks = covariance.reshape(count, size, count, size)
        borrowed = member @ shared
        doubt = (pairs.T @ blocks.transpose(0, 2, 1, 3).reshape(count**2, -1)).reshape(-1, size, size)
        own_means = own_fit - np.einsum("gij,gj->gi", kept, borrowed)
        if iteration < _ITERATIONS - 1:
            own = updated(own, own_means, np.einsum("gii->gi", alone) + (kept @ doubt * kept).sum(axis=2))
            posterior = np.diag(covariance).reshape(count, size)
            for layer, prior in enumerate(variances):
                variances[layer] = updated(prior, shared[layer_of == layer], posterior[layer_of == layer])
    lent = np.eye(size) - kept
    covariances = alone + lent @ doubt @ lent.transpose(0, 2, 1)
    by_layer = dict(zip(names, variances[1:], strict=True))
    return Layers(borrowed + own_means, covariances, places, shared, blocks, by_layer, own)


def _places(labels: Sequence[Labels]) -> list[tuple[str, Hashable]]:
    return list(dict.fromkeys(place for group in labels for place in group.items()))


def _membership(labels: Sequence[Labels], places: list[tuple[str, Hashable]]) -> Floats:
    return np.array([[1, *(place in group.items() for place in places)] for group in labels], dtype=float)
