"""Hückel theory: the frontier orbitals of each molecule's π system.

Energies are in units of |β| from carbon's α, so benzene's HOMO is −1 and its LUMO +1.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.molecules.chemistry.eigenpairs import eigenpairs
from chemwidgets.molecules.chemistry.graphs import AROMATIC, DOUBLE, Graphs, spans, starts

LEVELS = ("HOMO-1", "HOMO", "LUMO", "LUMO+1")
_SIGMA_LEVELS = np.array([-3.0, -3.0, 3.0, 3.0])  # stand in for orbitals that a small π system lacks
_CELLS_AT_ONCE = 4_000_000

# By element: valence electrons; h and k when it gives the π system one electron; h and k when it gives a lone pair.
# B to Br have Streitwieser's values. The heavier elements follow the trend of their group.
_ELEMENTS = {
    5: (3, -1.0, 0.7, -1.0, 0.7),
    6: (4, 0.0, 1.0, 0.0, 1.0),
    7: (5, 0.5, 1.0, 1.5, 0.8),
    8: (6, 1.0, 1.0, 2.0, 0.8),
    9: (7, 3.0, 0.7, 3.0, 0.7),
    14: (4, 0.0, 0.75, 0.0, 0.75),
    15: (5, 0.2, 0.75, 0.75, 0.75),
    16: (6, 0.45, 0.8, 1.1, 0.7),
    17: (7, 2.0, 0.4, 2.0, 0.4),
    34: (6, 0.4, 0.7, 1.0, 0.6),
    35: (7, 1.5, 0.3, 1.5, 0.3),
    52: (6, 0.3, 0.6, 0.8, 0.5),
    53: (7, 1.3, 0.25, 1.3, 0.25),
}
_BY_ELEMENT = np.array([_ELEMENTS.get(element, (0,) * 5) for element in range(128)])


@dataclass(frozen=True, eq=False)
class Orbitals:
    energies: Floats  # a row a molecule, a column for each of LEVELS
    amplitudes: Floats  # a row an atom, a column for each of LEVELS; zero outside the π system

    @property
    def gap(self) -> Floats:
        return self.energies[:, 2] - self.energies[:, 1]

    @property
    def summary(self) -> Floats:
        """The five Hückel features: the gap, then the four levels."""
        return np.column_stack([self.gap, self.energies])


@dataclass(frozen=True, eq=False)
class _Stack:
    """The lower halves of the Hückel matrices of π systems of one size."""

    molecules: Integers
    atoms: Integers  # a row a molecule
    matrices: Floats
    ranks: Integers  # of each of LEVELS among a matrix's eigenvalues
    exists: Mask  # whether the system has that level


class PiSystems:
    """Which atoms are conjugated, how many electrons each gives, and the textbook `h` (atoms) and `k` (bonds)."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        element, neighbours, _, charge, _ = graphs.atoms.T
        first, second, order, _ = graphs.bonds.T
        valence, *parameters = _BY_ELEMENT[element].T
        spare = valence - charge - neighbours  # electrons outside σ bonds
        self.electrons = np.where(self._touches(order >= DOUBLE) | (spare % 2 == 1), 1, np.where(spare > 0, 2, 0))
        able = (valence > 0) & (neighbours < 4)
        unsaturated = able & (self.electrons == 1)
        conjugating = able[first] & able[second] & (unsaturated[first] | unsaturated[second] | (order == AROMATIC))
        self.members = self._touches(conjugating)
        self.h, k = np.where(self.electrons == 2, parameters[2:], parameters[:2])
        self.k = k[first] * k[second]

    def _touches(self, bonds: Mask) -> Mask:
        return np.bincount(self.graphs.bonds[bonds, :2].ravel(), minlength=len(self.graphs.atoms)) > 0

    def solve(self, h: Floats, k: Floats) -> Orbitals:
        """The frontier orbitals of every molecule."""
        energies, amplitudes = np.tile(_SIGMA_LEVELS, (len(self.graphs), 1)), np.zeros((len(h), len(LEVELS)))
        for stacks in _in_runs(self._stacks(h, k)):
            pairs = eigenpairs([stack.matrices for stack in stacks], [stack.ranks for stack in stacks])
            for stack, (values, vectors) in zip(stacks, pairs, strict=True):
                energies[stack.molecules] = np.where(stack.exists, values, _SIGMA_LEVELS)
                amplitudes[stack.atoms] = vectors * stack.exists[:, None]
        return Orbitals(energies, amplitudes)

    def textbook_energies(self) -> Floats:
        """A row a molecule, and a column for each of LEVELS."""
        energies = np.tile(_SIGMA_LEVELS, (len(self.graphs), 1))
        for stack in self._stacks(self.h, self.k):
            values = np.take_along_axis(np.linalg.eigvalsh(stack.matrices), stack.ranks, 1)
            energies[stack.molecules] = np.where(stack.exists, values, _SIGMA_LEVELS)
        return energies

    def _stacks(self, h: Floats, k: Floats) -> Iterator[_Stack]:
        """In ascending order of size."""
        graphs, members = self.graphs, self.members
        system, conjugated = graphs.with_atoms(members), np.flatnonzero(members)
        k = k[members[graphs.bonds[:, 0]] & members[graphs.bonds[:, 1]]]
        first_atom, bond_counts = starts(system.sizes), np.bincount(system.bond_owner, minlength=len(graphs))
        column, row = (system.bonds[:, :2] - first_atom[system.bond_owner, None]).T
        filled = (np.bincount(system.owner, self.electrons[members], len(graphs)).astype(int) + 1) // 2
        for batch in _batches_of_one_size(system.sizes):
            size, bonds = system.sizes[batch[0]], spans(bond_counts, batch)
            atoms, diagonal = conjugated[first_atom[batch, None] + np.arange(size)], np.arange(size)
            matrices = np.zeros((len(batch), size, size))
            matrices[:, diagonal, diagonal] = -h[atoms]
            matrices[np.repeat(np.arange(len(batch)), bond_counts[batch]), row[bonds], column[bonds]] = -k[bonds]
            ranks = filled[batch, None] + np.arange(-2, 2)
            yield _Stack(batch, atoms, matrices, ranks.clip(0, size - 1), (ranks >= 0) & (ranks < size))


def _batches_of_one_size(sizes: Integers) -> list[Integers]:
    batches: list[Integers] = []
    for size in np.unique(sizes[sizes > 0]):
        rows = np.flatnonzero(sizes == size)
        batches += np.array_split(rows, min(len(rows), 1 + len(rows) * size**2 // _CELLS_AT_ONCE))
    return batches


def _in_runs(stacks: Iterator[_Stack]) -> Iterator[list[_Stack]]:
    """As many as may be held at once."""
    run: list[_Stack] = []
    for stack in stacks:
        if run and sum(each.matrices.size for each in (*run, stack)) > _CELLS_AT_ONCE:
            yield run
            run = []
        run.append(stack)
    yield run


def textbook_levels(graphs: Graphs) -> Floats:
    """The five Hückel features, with textbook parameters."""
    return Orbitals(PiSystems(graphs).textbook_energies(), np.zeros((0, len(LEVELS)))).summary
