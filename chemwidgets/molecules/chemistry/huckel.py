"""Hückel theory: the frontier orbitals of each molecule's π system.

Energies are in units of |β| from carbon's α, so benzene's HOMO is −1 and its LUMO +1.
"""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.molecules.chemistry.graphs import AROMATIC, DOUBLE, Graphs, starts

LEVELS = ("HOMO-1", "HOMO", "LUMO", "LUMO+1")
_SIGMA_LEVELS = np.array([-3.0, -3.0, 3.0, 3.0])  # stand in for orbitals that a small π system lacks
_CELLS_AT_ONCE = 2_000_000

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

    def solve(self, h: Floats, k: Floats, *, energies_only: bool = False) -> Orbitals:
        """Diagonalise every molecule's matrix, those of one size together. The amplitudes take most of the time."""
        graphs, members = self.graphs, self.members
        system = graphs.with_atoms(members)
        h, k = h[members], k[members[graphs.bonds[:, :2]].all(axis=1)]
        first_atom = starts(system.sizes)
        bond_owner = system.bond_owner
        column, row = (system.bonds[:, :2] - first_atom[bond_owner, None]).T
        filled = (np.bincount(system.owner, self.electrons[members], len(graphs)).astype(int) + 1) // 2
        energies, amplitudes = np.tile(_SIGMA_LEVELS, (len(graphs), 1)), np.zeros((len(h), len(LEVELS)))

        for batch in _batches_of_one_size(system.sizes):
            size = system.sizes[batch[0]]
            atoms, diagonal = first_atom[batch, None] + np.arange(size), np.arange(size)
            place = np.full(len(graphs), -1)
            place[batch] = np.arange(len(batch))
            bonds = np.flatnonzero(place[bond_owner] >= 0)
            matrices = np.zeros((len(batch), size, size))
            matrices[:, diagonal, diagonal] = -h[atoms]
            matrices[place[bond_owner[bonds]], row[bonds], column[bonds]] = -k[bonds]  # eigh reads the lower half
            values, vectors = (np.linalg.eigvalsh(matrices), None) if energies_only else np.linalg.eigh(matrices)
            wanted = filled[batch, None] + np.arange(-2, 2)
            exists, wanted = (wanted >= 0) & (wanted < size), wanted.clip(0, size - 1)
            energies[batch] = np.where(exists, np.take_along_axis(values, wanted, 1), _SIGMA_LEVELS)
            if vectors is not None:
                amplitudes[atoms] = np.take_along_axis(vectors, wanted[:, None], 2) * exists[:, None]

        on_every_atom = np.zeros((len(members), len(LEVELS)))
        on_every_atom[members] = amplitudes
        return Orbitals(energies, on_every_atom)


def _batches_of_one_size(sizes: Integers) -> list[Integers]:
    batches: list[Integers] = []
    for size in np.unique(sizes[sizes > 0]):
        rows = np.flatnonzero(sizes == size)
        batches += np.array_split(rows, min(len(rows), 1 + len(rows) * size**2 // _CELLS_AT_ONCE))
    return batches


def textbook_levels(graphs: Graphs) -> Floats:
    """The five Hückel features, with textbook parameters."""
    systems = PiSystems(graphs)
    return systems.solve(systems.h, systems.k, energies_only=True).summary
