"""The least-squares problem for other mechanisms and linked steps, whose derivatives are taken by differences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.tga.fitting.mass_curves import MassCurves
from chemwidgets.tga.fitting.peak_search import FRACTION, LN_E, LONGEST_STEP, ORDER, PEAK, arrhenius_of
from chemwidgets.tga.physics import schemes
from chemwidgets.tga.physics.components import Component
from chemwidgets.tga.physics.kinetics import History
from chemwidgets.tga.physics.materials import Material
from chemwidgets.tga.physics.mechanisms import (
    AVRAMI,
    LEAST_INITIAL_CONVERSION,
    NTH_ORDER,
    PROUT_TOMPKINS,
    SESTAK_BERGGREN,
    Law,
)
from chemwidgets.tga.physics.schemes import FOLLOWING_ORDERS, Link

AUTOCATALYSIS, LN_INITIAL = 4, 5
LONGEST_LAG = 30.0  # s
USUAL_LAG = 3.0  # s, that calibration leaves
_WIDTH = 6
_DIFFERENCES = {LN_E: 1e-4, PEAK: 3e-3, ORDER: 3e-4, AUTOCATALYSIS: 1e-4, LN_INITIAL: 1e-3}
_INITIAL = (np.log(LEAST_INITIAL_CONVERSION), np.log(0.1), np.log(1e-4))
# The least, the most and the first guess of each parameter that shapes a mechanism.
_SHAPES = {
    AVRAMI: {ORDER: (0.3, 6.0, 1.5)},
    PROUT_TOMPKINS: {LN_INITIAL: _INITIAL},
    SESTAK_BERGGREN: {ORDER: (0.0, 5.0, 1.0), AUTOCATALYSIS: (0.0, 1.5, 0.4), LN_INITIAL: _INITIAL},
}


class Step(NamedTuple):
    """What is chosen, not fitted, of one reaction. `order` is given where it is fixed."""

    mechanism: str = NTH_ORDER
    link: Link = "parallel"
    order: float | None = None


class SchemeCurves(MassCurves):
    """The same runs as `curves`, for these steps. Each has two more parameters: m, and ln α at the start.

    The last parameter of all is the thermal lag, which is fixed at `lag`, or fitted if that is None.
    """

    tolerance = 3e-3  # each starts from a fit that was searched for thoroughly

    def __init__(self, curves: MassCurves, steps: Sequence[Step], lag: float | None = 0.0) -> None:
        vars(self).update(vars(curves))
        self.steps, self._links = tuple(steps), tuple(step.link for step in steps)
        self._lags = (-LONGEST_LAG, LONGEST_LAG) if lag is None else (lag, lag)
        self._limits = np.array([self._limits_of(step) for step in steps])
        chains = schemes.chains(self._links)
        self._plain = [at.start for at in chains if [step.mechanism for step in self.steps[at]] == [NTH_ORDER]]
        self._others = [at for at in chains if at.start not in self._plain]

    def start_from(self, residue: float, rows: Floats, fresh: Sequence[int] = ()) -> Floats:
        """Parameters from those of another problem. The `fresh` steps take the first guess of their shape."""
        start = np.zeros((len(rows), _WIDTH))
        start[:, : rows.shape[1]] = rows
        for at in fresh:
            for column, (_, _, guess) in _SHAPES.get(self.steps[at].mechanism, {}).items():
                start[at, column] = guess
        return np.concatenate([[residue], start.ravel(), [0]])

    def rows(self, x: Floats) -> Floats:
        return x[1:-1].reshape(-1, _WIDTH)

    def lag(self, x: Floats) -> float:
        return float(x[-1])

    def bounds(self, x: Floats) -> tuple[Floats, Floats]:
        lower, upper = self._limits[:, 0].ravel(), self._limits[:, 1].ravel()
        return np.concatenate([[0], lower, self._lags[:1]]), np.concatenate([[self.max_residue], upper, self._lags[1:]])

    def longest_steps(self, x: Floats) -> Floats:
        return np.array([0.5, *(*LONGEST_STEP, 0.3, 3.0) * len(self.steps), 4.0])

    def in_order(self, x: Floats) -> Floats:
        return x  # each row belongs to its step

    def material(self, x: Floats) -> Material:
        laws, energies, ln_As = self._kinetics(self.rows(x), self.steps)
        return Material(
            Component(E, ln_A, share, law.order, law.mechanism, law.autocatalysis, law.initial_conversion, link)
            for E, ln_A, share, law, link in zip(energies, ln_As, self._fractions(x), laws, self._links, strict=True)
        )

    def _limits_of(self, step: Step) -> Floats:
        limits = np.array([[*self.lower, 0, 0], [*self.upper, 0, 0]])
        if step.link == "competes" or step.mechanism != NTH_ORDER:
            limits[:, ORDER] = 1
        elif step.link == "follows":
            limits[:, ORDER] = limits[:, ORDER].clip(*FOLLOWING_ORDERS)
        for column, (low, high, _) in ({} if step.link == "competes" else _SHAPES.get(step.mechanism, {})).items():
            limits[:, column] = low, high
        if step.order is not None:
            limits[:, ORDER] = step.order
        return limits

    def _prior(self, x: Floats) -> Floats:
        prior = super()._prior(x)
        prior[-1, -1] = (self._lags[0] < self._lags[1]) / USUAL_LAG
        return prior

    def _routes(self, x: Floats) -> Floats:
        return schemes.routes(self._links)

    def _unreacted(self, x: Floats, slopes: Floats) -> Floats:
        rows, route, mass = self.rows(x), self._routes(x)[0], np.zeros(self._observed.shape)
        history = replace(self._history, mean=self._history.mean - self.lag(x) * self._cooling)
        slopes[-1] = self._artefacts.rates  # as measured, which is near enough for a step
        slopes = slopes[:-1].reshape(*rows.shape, *mass.shape)
        if self._plain:
            of_plain = slopes[self._plain]
            mass += self._of_nth_order(rows[self._plain], history, of_plain)
            slopes[self._plain] = of_plain
        for chain in self._others:
            own, extents = rows[chain], self._extents(rows[chain], self.steps[chain], history)
            slopes[chain, FRACTION] = route[chain, None, None] - extents
            fractions = own[:, FRACTION, None, None]
            mass += (fractions * slopes[chain, FRACTION]).sum(axis=0)
            for at, column in np.argwhere(self._limits[chain, 0] < self._limits[chain, 1]):
                if column != FRACTION:
                    moved = own.copy()
                    moved[at, column] += _DIFFERENCES[column]
                    change = fractions * (extents - self._extents(moved, self.steps[chain], history))
                    slopes[chain.start + at, column] = change.sum(axis=0) / _DIFFERENCES[column]
        return mass

    def _extents(self, rows: Floats, steps: Sequence[Step], history: History) -> Floats:
        laws, E, ln_A = self._kinetics(rows, steps)
        gained = history.exposures(E[:, None, None], ln_A[:, None, None])
        return schemes.react(laws, [step.link for step in steps], gained)[0][..., -self._observed.shape[1] :]

    @staticmethod
    def _kinetics(rows: Floats, steps: Sequence[Step]) -> tuple[list[Law], Floats, Floats]:
        laws: list[Law] = []
        for (_, _, order, _, m, ln_initial), step in zip(rows.tolist(), steps, strict=True):
            initial = float(np.exp(ln_initial)) if LN_INITIAL in _SHAPES.get(step.mechanism, ()) else 0.0
            laws.append(laws[-1] if step.link == "competes" else Law(step.mechanism, order, m, initial))
        E, ln_A = arrhenius_of(rows)
        return laws, E, ln_A + np.log([law.scale for law in laws])
