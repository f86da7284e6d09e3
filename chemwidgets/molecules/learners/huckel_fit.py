"""A Hückel model whose parameters are fitted to the training rows.

Each atom's h and each bond's k is its textbook value plus corrections for its type and its neighbours. The target
is a weighted sum of the four frontier levels plus a term for each type of atom. By the Hellmann-Feynman theorem a
level's slope in any parameter follows from its orbital, so Gauss-Newton needs one diagonalisation a step.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.molecules.arrays import Hashes, Sparse
from chemwidgets.molecules.chemistry.features import runs_of
from chemwidgets.molecules.chemistry.fragments import commonest, tally
from chemwidgets.molecules.chemistry.graphs import Graphs, mix
from chemwidgets.molecules.chemistry.huckel import LEVELS, Orbitals, PiSystems, textbook_levels
from chemwidgets.molecules.learners.linear_algebra import in_threads

ROUGH_ROWS, ROUGH_STEPS, FINE_STEPS = 1_500, 9, 3  # the first steps need only some of the rows
N_OUTER_WEIGHTS = len(LEVELS) + 1  # one for each level, and a constant
_MOST_CORRECTIONS = 1_200
# Prior standard deviations: of corrections in units of β, and of the other weights in those of the target.
_BROAD, _NARROW, _ATOM_TERM, _LEVEL_WEIGHT = 0.15, 0.06, 0.05, 10.0
_COUPLING = 0.02  # β
_TRIES_A_STEP = 4
_ROWS_AT_ONCE, _USUAL_ATOMS = 750, 50
_FIRST_DAMPING = 20.0
_CAUTION = 2.0  # residuals of the rows that were fitted understate the noise
_LEAST_NOISE = 1e-4
_BLOCKS_HELD = 4  # each one's curvature takes 12 MB
_ROUNDING = 1e-5  # of the diagonal, which keeps a curvature in single precision positive


@dataclass(frozen=True, eq=False)
class Solution:
    """What the model says of some molecules."""

    problem: "_Problem"
    orbitals: Orbitals
    outer_inputs: Floats  # what the last weights multiply
    prediction: Floats
    atom_slopes: Floats  # of the prediction, in each atom's h
    bond_slopes: Floats  # and in each bond's k

    @property
    def jacobian(self) -> Sparse:
        """The slope of each molecule's prediction in each weight."""
        problem, graphs = self.problem, self.problem.graphs
        of_corrections = (
            _summing(graphs.owner, self.atom_slopes, len(graphs)) @ problem.of_atoms
            + _summing(graphs.bond_owner, self.bond_slopes, len(graphs)) @ problem.of_bonds
            + problem.of_molecules
        )
        return sparse.hstack([of_corrections, sparse.csr_array(self.outer_inputs)], format="csr")


def _summing(owner: Integers, weights: Floats, n_molecules: int) -> Sparse:
    pointers = np.searchsorted(owner, np.arange(n_molecules + 1))
    return sparse.csr_array((weights, np.arange(len(owner)), pointers), shape=(n_molecules, len(owner)))


@dataclass(frozen=True, eq=False)
class FittedHuckel:
    """`weights` are in prior standard deviations: a correction for each key, then the levels, then a constant."""

    keys: Hashes
    weights: Floats

    @property
    def is_corrected(self) -> bool:
        return bool(self.weights[:-N_OUTER_WEIGHTS].any())

    @property
    def title(self) -> str:
        return f"a {'fitted' if self.is_corrected else 'textbook'} Hückel model"

    def solve(self, graphs: Graphs) -> Solution:
        return _Problem(graphs, self.keys).solve(self.weights)


def effort(graphs: Graphs) -> Floats:
    """Roughly what each molecule costs to solve, with 1 for one of the usual size or less."""
    return np.asarray(np.maximum(graphs.sizes / _USUAL_ATOMS, 1) ** 2.5)


def in_blocks(graphs: Graphs) -> list[tuple[slice, Graphs]]:
    """Successive molecules that are solved in a fraction of a second."""
    rows, runs = np.arange(len(graphs)), runs_of(effort(graphs), _ROWS_AT_ONCE)
    return [(run, graphs.take(rows[run]) if len(runs) > 1 else graphs) for run in runs]


def _atom_keys(graphs: Graphs) -> tuple[Integers, Hashes, Floats]:
    """Which corrections apply to each atom's h, and their prior standard deviations."""
    kind, with_neighbours, _ = graphs.environments
    plain = graphs.atom_kinds
    atoms, (start, end) = np.arange(len(kind)), graphs.arcs
    return _stacked(
        (atoms, mix(1, plain), _BROAD),
        (start, mix(2, plain[end]), _BROAD),
        (start, mix(3, kind[start], kind[end], np.tile(graphs.bond_kinds, 2)), _NARROW),
        (atoms, mix(4, with_neighbours), _NARROW),
    )


def _bond_keys(graphs: Graphs) -> tuple[Integers, Hashes, Floats]:
    kind, with_neighbours, _ = graphs.environments
    plain = graphs.atom_kinds
    bonds, (first, second), own = np.arange(len(graphs.bonds)), graphs.bonds[:, :2].T, graphs.bond_kinds
    return _stacked(
        (bonds, mix(5, own), _BROAD),
        (bonds, mix(6, plain[first] + plain[second]), _BROAD),
        (bonds, mix(7, kind[first] + kind[second], own), _NARROW),
        (np.tile(bonds, 2), mix(8, with_neighbours[graphs.arcs[0]], np.tile(own, 2)), _NARROW),
    )


def _composition_keys(graphs: Graphs) -> tuple[Integers, Hashes, Floats]:
    return _stacked((graphs.owner, mix(9, graphs.environments[0]), _ATOM_TERM))


def _stacked(*families: tuple[Integers, Hashes, float]) -> tuple[Integers, Hashes, Floats]:
    rows, keys, spreads = zip(*families, strict=True)
    return np.concatenate(rows), np.concatenate(keys), np.repeat(spreads, list(map(len, rows)))


class _Problem:
    """All about some molecules that does not depend on the weights."""

    def __init__(self, graphs: Graphs, vocabulary: Hashes) -> None:
        self.graphs, self._systems = graphs, PiSystems(graphs)
        self.of_atoms, self.of_bonds, self.of_molecules = (
            tally(rows, keys, vocabulary, n_rows, spreads)
            for (rows, keys, spreads), n_rows in (
                (_atom_keys(graphs), len(graphs.atoms)),
                (_bond_keys(graphs), len(graphs.bonds)),
                (_composition_keys(graphs), len(graphs)),
            )
        )

    def solve(self, weights: Floats) -> Solution:
        graphs, systems = self.graphs, self._systems
        corrections, of_levels = np.split(weights, [-N_OUTER_WEIGHTS])
        orbitals = systems.solve(systems.h + self.of_atoms @ corrections, systems.k + self.of_bonds @ corrections)
        smooth, slopes = _avoid_crossings(orbitals.energies, _LEVEL_WEIGHT * of_levels[:-1])
        levels = _LEVEL_WEIGHT * np.column_stack([smooth, np.ones(len(graphs))])
        amplitudes, (first, second) = orbitals.amplitudes, graphs.bonds[:, :2].T
        weighted = -amplitudes * slopes[graphs.owner]
        atom_slopes = np.einsum("ij,ij->i", weighted, amplitudes)
        bond_slopes = 2 * np.einsum("ij,ij->i", weighted[first], amplitudes[second])
        prediction = levels @ of_levels + self.of_molecules @ corrections
        return Solution(self, orbitals, levels, prediction, atom_slopes, bond_slopes)


def _avoid_crossings(energies: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Levels whose two occupied and two empty members repel, and the slope of their weighted sum in each energy.

    Where two levels cross, the higher has a kink, which would stall the fit.
    """
    lower, upper = energies[:, ::2], energies[:, 1::2]
    middle, half = (upper + lower) / 2, np.hypot((upper - lower) / 2, _COUPLING)
    shared, opposed = (weights[1::2] + weights[::2]) / 2, (weights[1::2] - weights[::2]) * (upper - lower) / half / 4
    levels, slopes = np.dstack([middle - half, middle + half]), np.dstack([shared - opposed, shared + opposed])
    return levels.reshape(energies.shape), slopes.reshape(energies.shape)


def textbook_huckel(graphs: Graphs, values: Floats, progress: Progress = silent) -> FittedHuckel:
    """The model with no corrections: only the weights of the levels are fitted, to standardised values."""
    keys = np.concatenate([family(graphs)[1] for family in (_atom_keys, _bond_keys, _composition_keys)])
    vocabulary = commonest(keys, _MOST_CORRECTIONS)
    first = [part for _, part in in_blocks(graphs)[: ROUGH_ROWS // _ROWS_AT_ONCE]]  # enough for five weights
    energies = np.vstack(in_threads(textbook_levels, first, progress, "Solving Hückel models"))[:, 1:]
    smooth, _ = _avoid_crossings(energies, np.zeros(len(LEVELS)))
    inputs = _LEVEL_WEIGHT * np.column_stack([smooth, np.ones(len(smooth))])
    outer = np.linalg.solve(inputs.T @ inputs + np.eye(N_OUTER_WEIGHTS), inputs.T @ values[: len(inputs)])
    return FittedHuckel(vocabulary, np.r_[np.zeros(len(vocabulary)), outer])


def _misfit(weights: Floats, block: tuple[_Problem, Floats]) -> tuple[Solution, Floats]:
    problem, values = block
    solution = problem.solve(weights)
    return solution, values - solution.prediction


def _normal_equations(misfit: tuple[Solution, Floats]) -> tuple[Floats, Floats]:
    """Single precision is enough for the corrections' curvature, but not for that of the levels' large weights."""
    solution, residuals = misfit
    jacobian = solution.jacobian
    dense = jacobian.astype(np.float32).toarray()
    curvature, outer = (dense.T @ dense).astype(float), jacobian.T @ solution.outer_inputs
    curvature[:, -N_OUTER_WEIGHTS:], curvature[-N_OUTER_WEIGHTS:] = outer, outer.T
    return curvature, jacobian.T @ residuals


def refine(
    start: FittedHuckel, graphs: Graphs, values: Floats, steps: int, *, progress: Progress = silent
) -> FittedHuckel:
    """Take Levenberg-Marquardt steps. The priors count for more while the residuals are large."""
    from scipy.linalg import cho_factor, cho_solve

    def each(work: Any, items: Any, step: int) -> list[Any]:
        return in_threads(work, items, stage(progress, step / steps, step / steps), "Fitting Hückel parameters")

    def squares(misfits: list[tuple[Solution, Floats]]) -> float:
        return float(sum(residuals @ residuals for _, residuals in misfits))

    blocks = each(lambda block: (_Problem(block[1], start.keys), values[block[0]]), in_blocks(graphs), 0)
    weights, damping, count = start.weights, _FIRST_DAMPING, len(start.weights)
    misfits = each(partial(_misfit, weights), blocks, 0)
    for step in range(steps):
        noise = _CAUTION * max(squares(misfits) / len(values), _LEAST_NOISE)
        curvature, gradient = np.zeros((count, count)), -noise * weights
        for first in range(0, len(misfits), _BLOCKS_HELD):
            for own_curvature, own_gradient in each(_normal_equations, misfits[first : first + _BLOCKS_HELD], step):
                curvature += own_curvature
                gradient += own_gradient
        curvature.flat[: -N_OUTER_WEIGHTS * count : count + 1] *= 1 + _ROUNDING
        cost = squares(misfits) + noise * weights @ weights
        for _ in range(_TRIES_A_STEP):
            damped = curvature.copy()
            damped.flat[:: count + 1] += noise + damping * cost / _MOST_CORRECTIONS
            tried = weights + cho_solve(cho_factor(damped.T, overwrite_a=True, check_finite=False), gradient)
            outcome = each(partial(_misfit, tried), blocks, step)
            if squares(outcome) + noise * tried @ tried < cost:
                weights, misfits, damping = tried, outcome, damping / 2
                break
            damping *= 6
        else:
            break
    return FittedHuckel(start.keys, weights)
