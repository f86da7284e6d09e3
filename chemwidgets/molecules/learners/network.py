"""A wide network on sparse inputs, trained a chunk at a time with Adam.

scikit-learn's network cannot anneal its learning rate under Adam, and that is where the last digits are won.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.molecules.arrays import Sparse
from chemwidgets.molecules.learners.bounds import shortfalls
from chemwidgets.molecules.learners.linear_algebra import in_threads

_HIDDEN = (192, 96)
_MOMENTUM, _MEMORY, _TINY = 0.9, 0.995, 1e-6
_WEIGHT_DECAY = 0.1
_WORTH_HALVING = 600  # rows of a batch
_ROWS_IN_CACHE = 250  # of a layer


@dataclass(frozen=True, eq=False)
class Network:
    """Each layer's last row is its bias."""

    first: Floats
    second: Floats
    output: Floats

    @classmethod
    def untrained(cls, n_inputs: int, rng: np.random.Generator) -> "Network":
        """It starts by predicting zero."""
        shapes = [(rows + 1, columns) for rows, columns in pairwise((n_inputs, *_HIDDEN, 1))]
        spreads = (0.02, np.sqrt(2 / _HIDDEN[0]), 0.0)
        return cls(*(rng.normal(0, sd, shape).astype(np.float32) for sd, shape in zip(spreads, shapes, strict=True)))

    @property
    def layers(self) -> tuple[Floats, Floats, Floats]:
        return self.first, self.second, self.output

    @property
    def parameters(self) -> list[Floats]:
        """Views of each layer's weights, and then its bias."""
        return [part for layer in self.layers for part in (layer[:-1], layer[-1:])]

    def _activations(self, inputs: Sparse) -> list[Floats]:
        values = [inputs]
        for layer in self.layers:
            values.append(values[-1] @ layer[:-1] + layer[-1])
            if layer is not self.output:
                np.maximum(values[-1], 0, out=values[-1])
        return values

    def predict(self, inputs: Sparse) -> Floats:
        return self._activations(inputs)[-1][:, 0]

    def gradients(self, inputs: Sparse, targets: Floats, sides: Integers) -> list[Floats]:
        """Of half the sum of squared errors, for each of `parameters`. The right side of a bound has no error."""
        *activations, predictions = self._activations(inputs)
        slope, gradients = shortfalls(predictions[:, 0], targets, sides)[:, None], []
        for layer, below in zip(self.layers[::-1], activations[::-1], strict=True):
            gradients += [slope.sum(axis=0, keepdims=True), below.T @ slope]
            if layer is not self.first:
                slope = (slope @ layer[:-1].T) * (below > 0)
        return gradients[::-1]


class Adam:
    """Trains a network in place."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._means = [np.zeros_like(each) for each in network.parameters]
        self._squares = [np.zeros_like(each) for each in network.parameters]
        self._blocks = [
            (at, slice(first, first + _ROWS_IN_CACHE))
            for at, each in enumerate(network.parameters)
            for first in range(0, len(each), _ROWS_IN_CACHE)
        ]
        self._steps = 0

    def step(self, inputs: Sparse, targets: Floats, sides: Integers, rate: float) -> None:
        """A large batch is halved between two threads, and so is its update."""
        self._steps += 1
        size = rate * (1 - _MEMORY**self._steps) ** 0.5 * (1 - _MOMENTUM) / (1 - _MOMENTUM**self._steps)
        count, parameters = len(targets), self._network.parameters
        shares = [slice(count)] if count < _WORTH_HALVING else [slice(count // 2), slice(count // 2, count)]
        first, *others = in_threads(lambda at: self._network.gradients(inputs[at], targets[at], sides[at]), shares)

        def update(thread: int) -> None:
            for at, rows in self._blocks[thread :: len(shares)]:
                weights, gradient, mean, square = (
                    each[at][rows] for each in (parameters, first, self._means, self._squares)
                )
                for other in others:
                    gradient += other[at][rows]
                gradient /= count
                gradient += 1e-15  # a mean that decayed to a subnormal number would slow every step
                mean *= _MOMENTUM
                mean += gradient
                square *= _MEMORY
                square += np.square(gradient, out=gradient)
                np.sqrt(square, out=gradient)
                gradient += _TINY
                np.divide(mean, gradient, out=gradient)
                gradient *= size / (1 - _MEMORY) ** 0.5
                weights *= 1 - rate * _WEIGHT_DECAY
                weights -= gradient

        in_threads(update, range(len(shares)))
