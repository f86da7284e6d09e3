"""Ridge regression of both arms at once, with penalties chosen by the marginal likelihood.

Each term has a coefficient in each arm. Their prior is a sum of parts: one that the arms share, and one for each arm
alone. Where the arms turn out to agree, the unshared parts shrink away, and with them the noise in the effect.
"""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.nudging.learners.samples import row_blocks

# How much of each part reaches control and treated. In the last two, one arm is a weaker copy of the other.
_PARTS = np.array([[1, 1], [1, 0], [0, 1], [0.4, 1], [1, 0.4]])
_ITERATIONS = 10  # stopping short of convergence keeps a weak part from being dropped for good
_LEAST_NOISE = 1e-4


@dataclass(frozen=True, eq=False)
class Moments:
    """All that a ridge needs of the data: sums of products of [1, terms, y], for control and treated."""

    products: Floats

    @classmethod
    def of(cls, terms: Floats, y: Floats, treated: Mask, weights: Floats | None = None) -> "Moments":
        products = np.zeros((2, terms.shape[1] + 2, terms.shape[1] + 2))
        for rows in row_blocks(len(y)):
            columns = np.column_stack([np.ones_like(y[rows]), terms[rows], y[rows]])
            if weights is not None:
                columns *= np.sqrt(weights[rows])[:, None]
            products += [arm.T @ arm for arm in (columns[~treated[rows]], columns[treated[rows]])]
        return cls(products)

    def without(self, part: "Moments") -> "Moments":
        return Moments(self.products - part.products)


@dataclass(frozen=True, eq=False)
class Ridge:
    """Rows are control, then treated."""

    intercepts: Floats
    coefficients: Floats

    def predict(self, terms: Floats) -> Floats:
        """A row for each person, and a column for each arm."""
        return terms @ self.coefficients.T + self.intercepts


def fit_ridge(moments: Moments, groups: Integers, caution: Floats) -> Ridge:
    """Terms in one group share their penalties. With a group for each feature, this is ARD regression.

    For the arms to differ in a term, the signal must be `caution` times what noise would give.
    The outcome should have a variance near 1.
    """
    counts, sums = moments.products[:, 0, 0], moments.products[:, 0, 1:]
    means = sums / counts[:, None]
    centred = moments.products[:, 1:, 1:] - sums[:, :, None] * means[:, None, :]
    gram, cross, squares = centred[:, :-1, :-1], centred[:, :-1, -1], centred[:, -1, -1]
    size, each = len(groups), np.arange(len(groups))
    members = np.equal.outer(np.unique(groups), groups).astype(float)
    spread = np.maximum(squares / counts, _LEAST_NOISE)
    noise = spread.copy()
    variances = np.full((len(members), len(_PARTS)), 0.1 / max(size, 1))
    coefficients = np.zeros((2, size))
    for _ in range(_ITERATIONS if size else 0):
        prior = np.einsum("gt,gp,pa,pb->tab", members, variances, _PARTS, _PARTS)
        prior_precision = np.linalg.inv(prior)
        precision = np.zeros((2, size, 2, size))
        precision[:, each, :, each] = prior_precision
        for arm in (0, 1):
            precision[arm, :, arm, :] += gram[arm] / noise[arm]
        covariance = np.linalg.inv(precision.reshape(2 * size, -1))
        coefficients = (covariance @ (cross / noise[:, None]).ravel()).reshape(2, size)
        blocks = covariance.reshape(2, size, 2, size)

        # MacKay's update: each variance grows by the ratio of the signal seen along its part to that expected.
        along = prior_precision @ _PARTS.T
        seen = np.einsum("at,tap->tp", coefficients, along) ** 2
        expected = np.einsum("tap,tab,tbp->tp", along, prior - blocks[:, each, :, each], along)
        expected[:, 1:] *= caution[:, None]
        variances *= (members @ seen + 1e-9) / (members @ np.maximum(expected, 0) + 1e-9)
        variances = np.clip(variances, 1e-8, 10)
        for arm, beta in enumerate(coefficients):
            residual = squares[arm] - beta @ (2 * cross[arm] - gram[arm] @ beta)
            spent = np.sum(blocks[arm, :, arm, :] * gram[arm]) / noise[arm]
            noise[arm] = (max(residual, 0) + spread[arm]) / max(counts[arm] - spent, 1)  # never quite 0
    return Ridge(means[:, -1] - (means[:, :-1] * coefficients).sum(axis=1), coefficients)
