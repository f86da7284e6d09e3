"""What the instrument adds to each run: a smooth drift of the balance, and an offset of the thermocouple.

Both differ from run to run and are no property of the material, so no reaction may be added to explain them.
"""

from collections.abc import Sequence

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.units import GAS_CONSTANT as R
from chemwidgets.tga.measured.windows import Stretch
from chemwidgets.tga.physics.schemes import running_total

USUAL_OFFSET = 0.5  # K, from run to run
_MOST_DRIFT = 0.015  # of the mass, along a run
_USUAL = np.array([0.005, 0.003, USUAL_OFFSET])  # standard deviations of a straight drift, a curved one, an offset
_PARTS = np.array([1, 0.7, 0.4, 0.2, 0.1, 0])
_USUAL_E = 1.5e5  # J/mol
_NUDGE = 1.5  # K
_LONGEST_COST = 1e-3  # of the mass: what it costs to move a parameter by its longest step


class Artefacts:
    """At these `points` of each stretch, which stand for these `spacings`. Curves have a row a run."""

    def __init__(self, stretches: Sequence[Stretch], points: Sequence[Integers], spacings: Floats) -> None:
        pairs = list(zip(stretches, points, strict=True))
        self.rates = np.array([each.run.loss_rate()[each.samples][at] / each.dry_mass for each, at in pairs])
        elapsed = np.array([(each.time[at] - each.time[0]) / np.ptp(each.time) for each, at in pairs])
        by_offset = np.array([_loss_a_kelvin(each, at) for each, at in pairs])
        self._root = np.sqrt(spacings)
        self._shapes = np.stack([elapsed, elapsed**2, by_offset], axis=-1)
        self._amounts = np.linalg.pinv(self._root[..., None] * self._shapes, 1e-8) * self._root[:, None]

    def beyond(self, misfit: Floats, slopes: Floats, most_offset: float) -> Floats:
        """What drift and an offset in K leave of a misfit, if the model may also move by any of these `slopes`."""
        curves = np.concatenate([misfit[None], slopes]).transpose(1, 2, 0)
        rest = (self._root[..., None] * (curves - self._shapes @ (self._amounts @ curves))).reshape(misfit.size, -1)
        products = rest.T @ rest / len(misfit)
        moves = np.linalg.solve(products[1:, 1:] + _LONGEST_COST**2 * np.eye(len(slopes)), products[1:, 0])
        # The whole move may count on more drift or offset than is allowed, and then a part of it does better.
        moved = misfit - _PARTS[:, None, None] * np.tensordot(moves, slopes, 1)
        amounts = self._amounts @ moved[..., None]
        drift = (self._shapes[..., :2] @ amounts[..., :2, :])[..., 0]
        drift *= _MOST_DRIFT / np.maximum(np.ptp(drift, axis=-1, keepdims=True), _MOST_DRIFT)
        left = moved - drift - self._shapes[..., 2] * amounts[..., 2, :].clip(-most_offset, most_offset)
        return np.asarray(left[((self._root * left) ** 2).sum(axis=(1, 2)).argmin()])

    def discounts(self, scatter: float) -> Floats:
        """For each run, the matrix by which generalised least squares multiplies its weighted errors.

        `scatter` is the standard error of the mean of a run's other errors.
        """
        axes, sizes, _ = np.linalg.svd(self._root[..., None] * self._shapes * _USUAL, full_matrices=False)
        removed = axes * (1 - scatter / np.hypot(scatter, sizes))[:, None]
        return np.asarray(np.eye(axes.shape[1]) - removed @ axes.transpose(0, 2, 1))


def _loss_a_kelvin(stretch: Stretch, points: Integers) -> Floats:
    """How much more a run would have lost at each point if it had been 1 K hotter throughout.

    That is read from its own curve, where it had as much exposure. On a ramp the curve simply shifts, whatever E is.
    In a hold its clock runs faster, and E sets only by how much.
    """
    time, temperature = stretch.run.time[: stretch.stop], stretch.run.temperature[: stretch.stop]
    k = np.exp(-_USUAL_E / R / (temperature + np.array([[-_NUDGE], [0], [_NUDGE]])))
    cooler, actual, hotter = running_total(np.diff(time) * (k[:, 1:] + k[:, :-1]) / 2)[:, stretch.samples]
    cooler, hotter = cooler[points], hotter[points]
    lost = np.interp(cooler, actual, stretch.mass) - np.interp(hotter, actual, stretch.mass)
    within = ((actual[-1] - cooler) / np.maximum(hotter - cooler, 1e-300)).clip(0.5, 1)  # since the curve ends
    return np.asarray(lost / (2 * _NUDGE * within))
