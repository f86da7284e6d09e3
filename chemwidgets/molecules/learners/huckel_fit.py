"""A Hückel model whose parameters are fitted to the training rows.

Each atom's h and each bond's k is its textbook value plus corrections for its type and its neighbours. The target
is a weighted sum of the four frontier levels plus a term for each type of atom. By the Hellmann-Feynman theorem a
level's slope in any parameter follows from its orbital, so Gauss-Newton needs one diagonalisation a step.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.progress import Progress, silent
from chemwidgets.molecules.arrays import Hashes, Sparse
from chemwidgets.molecules.chemistry.fragments import commonest, tally
from chemwidgets.molecules.chemistry.graphs import Graphs, mix
from chemwidgets.molecules.chemistry.huckel import LEVELS, Orbitals, PiSystems

ROUGH_ROWS, ROUGH_STEPS, FINE_STEPS = 1_500, 9, 6  # the first steps need only some of the rows
N_OUTER_WEIGHTS = len(LEVELS) + 1  # one for each level, and a constant
_MOST_CORRECTIONS = 1_200
# Prior standard deviations: of corrections in units of β, and of the other weights in those of the target.
_BROAD, _NARROW, _ATOM_TERM, _LEVEL_WEIGHT = 0.15, 0.06, 0.05, 10.0
_COUPLING = 0.02  # β
_TRIES_A_STEP = 4
_ROWS_AT_ONCE = 1_500
_FIRST_DAMPING = 20.0
_CAUTION = 2.0  # residuals of the rows that were fitted understate the noise
_LEAST_NOISE = 1e-4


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


def textbook_huckel(graphs: Graphs, values: Floats) -> FittedHuckel:
    """The model with no corrections: only the weights of the levels are fitted, to standardised values."""
    keys = np.concatenate([family(graphs)[1] for family in (_atom_keys, _bond_keys, _composition_keys)])
    vocabulary = commonest(keys, _MOST_CORRECTIONS)
    weights = np.zeros(len(vocabulary) + N_OUTER_WEIGHTS)
    inputs = _Problem(graphs, vocabulary).solve(weights).outer_inputs
    weights[-N_OUTER_WEIGHTS:] = np.linalg.solve(inputs.T @ inputs + np.eye(N_OUTER_WEIGHTS), inputs.T @ values)
    return FittedHuckel(vocabulary, weights)


def refine(
    start: FittedHuckel, graphs: Graphs, values: Floats, steps: int, *, progress: Progress = silent
) -> FittedHuckel:
    """Take Levenberg-Marquardt steps. The priors count for more while the residuals are large."""
    from scipy.linalg import cho_factor, cho_solve

    problem, weights = _Problem(graphs, start.keys), start.weights
    solution, damping = problem.solve(weights), _FIRST_DAMPING
    for step in range(steps):
        progress(step / steps, "Fitting Hückel parameters")
        residuals, jacobian = values - solution.prediction, solution.jacobian
        noise = _CAUTION * max(float(np.mean(residuals**2)), _LEAST_NOISE)
        blocks = (jacobian[start : start + _ROWS_AT_ONCE].toarray() for start in range(0, len(values), _ROWS_AT_ONCE))
        curvature, gradient = sum(block.T @ block for block in blocks), jacobian.T @ residuals - noise * weights
        cost = residuals @ residuals + noise * weights @ weights
        for _ in range(_TRIES_A_STEP):
            ridge = (noise + damping * cost / _MOST_CORRECTIONS) * np.eye(len(weights))
            tried = weights + cho_solve(cho_factor(curvature + ridge), gradient)
            outcome = problem.solve(tried)
            if np.sum((values - outcome.prediction) ** 2) + noise * tried @ tried < cost:
                weights, solution, damping = tried, outcome, damping / 2
                break
            damping *= 6
        else:
            break
    return FittedHuckel(start.keys, weights)
