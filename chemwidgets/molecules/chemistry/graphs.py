"""Many molecules as flat arrays of atoms and bonds, so that numpy can work on all of them at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.molecules.arrays import Hashes

SINGLE, AROMATIC, DOUBLE = 2, 3, 4  # twice the bond order
_ROUNDS_FOR_IDENTITY = 12


def mix(*parts: Any) -> Hashes:
    """A 64-bit hash of integer arrays, element by element. Saved models depend on it, so it must never change."""
    state = np.zeros(np.broadcast(*parts).shape, np.uint64)
    for part in parts:
        state += np.asarray(part).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        state *= np.uint64(0xBF58476D1CE4E5B9)
        state ^= state >> np.uint64(29)
        state *= np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(32)
    return state


@dataclass(frozen=True, eq=False)
class Graphs:
    """Atoms and bonds run molecule by molecule. Hydrogens are counted on their atoms, and stereochemistry is lost."""

    sizes: Integers  # atoms in each molecule
    atoms: Integers  # a row an atom: element, neighbours with hydrogens, hydrogens, charge, code for its rings
    bonds: Integers  # a row a bond: its two atoms, twice its order, code for its rings

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def owner(self) -> Integers:
        """Each atom's molecule."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def bond_owner(self) -> Integers:
        return self.owner[self.bonds[:, 0]]

    @cached_property
    def arcs(self) -> tuple[Integers, Integers]:
        """Every bond in both directions, as the atoms at its start and at its end."""
        first, second = self.bonds[:, 0], self.bonds[:, 1]
        return np.r_[first, second], np.r_[second, first]

    @cached_property
    def bond_kinds(self) -> Hashes:
        return mix(self.bonds[:, 2], self.bonds[:, 3])

    @cached_property
    def atom_kinds(self) -> Hashes:
        """A hash of each atom's element, neighbour count, hydrogens and charge, whatever rings it is in."""
        return mix(*self.atoms[:, :4].T)

    @cached_property
    def environments(self) -> list[Hashes]:
        """For radius 0, 1 and 2, a hash of each atom with all that lies within so many bonds, as Morgan has it."""
        shells = [mix(self.atom_kinds, self.atoms[:, 4])]
        for _ in range(2):
            shells.append(self._widen(shells[-1], self.bond_kinds))
        return shells

    @cached_property
    def roles(self) -> list[Hashes]:
        """Like `environments` to radius 1, but atoms that interact alike, such as two halogens, are the same."""
        element, _, hydrogens, charge, _ = self.atoms.T
        is_polar = np.isin(element, (7, 8))
        is_aromatic = np.bincount(self.bonds[self.bonds[:, 2] == AROMATIC, :2].ravel(), minlength=len(element)) > 0
        own = mix(is_polar, is_polar & (hydrogens > 0), np.isin(element, (9, 17, 35, 53)), is_aromatic, charge)
        return [own, self._widen(own, mix(self.bonds[:, 2]))]

    @cached_property
    def identities(self) -> Hashes:
        """A hash of each structure, the same however its SMILES was written."""
        return self._whole(self.environments[-1], self.bond_kinds)

    @property
    def n_structures(self) -> int:
        return len(np.unique(self.identities))

    def scaffolds(self) -> Hashes:
        """A hash of each generic Murcko scaffold: rings and linkers, whatever their elements and bond orders.

        A molecule with no ring stands alone.
        """
        kept = np.ones(len(self.atoms), bool)
        while (ends := kept & (self.neighbour_sum(kept) < 2)).any():
            kept &= ~ends
        core = self.with_atoms(kept)
        return np.where(core.sizes > 0, core._whole(mix(core.atoms[:, 4]), mix(core.bonds[:, 3])), self.identities)

    def neighbour_sum(self, values: Floats | Mask) -> Floats:
        start, end = self.arcs
        return np.bincount(start, values[end], len(self.atoms)).astype(float)

    def _widen(self, labels: Hashes, bond_labels: Hashes) -> Hashes:
        start, end = self.arcs
        around = np.zeros_like(labels)
        np.add.at(around, start, mix(labels[end] ^ np.tile(bond_labels, 2)))
        return mix(labels, around)

    def _whole(self, labels: Hashes, bond_labels: Hashes) -> Hashes:
        for _ in range(_ROUNDS_FOR_IDENTITY):
            labels = self._widen(labels, bond_labels)
        total = np.zeros(len(self), np.uint64)
        np.add.at(total, self.owner, labels)
        return total

    def with_atoms(self, kept: Mask) -> "Graphs":
        """The same molecules, with only these atoms and the bonds among them."""
        bonds = self.bonds[kept[self.bonds[:, :2]].all(axis=1)]
        bonds[:, :2] = (np.cumsum(kept) - 1)[bonds[:, :2]]
        return Graphs(np.bincount(self.owner[kept], minlength=len(self)), self.atoms[kept], bonds)

    def take(self, rows: Integers) -> "Graphs":
        """These molecules, in this order."""
        bond_counts = np.bincount(self.bond_owner, minlength=len(self))
        bonds = self.bonds[spans(bond_counts, rows)]
        bonds[:, :2] += np.repeat(starts(self.sizes[rows]) - starts(self.sizes)[rows], bond_counts[rows])[:, None]
        return Graphs(self.sizes[rows], self.atoms[spans(self.sizes, rows)], bonds)


def starts(lengths: Integers) -> Integers:
    """Where each of several runs begins, when they are laid end to end."""
    return np.asarray(np.cumsum(lengths) - lengths)


def spans(lengths: Integers, rows: Integers) -> Integers:
    """The positions of every member of the chosen runs."""
    return np.repeat(starts(lengths)[rows] - starts(lengths[rows]), lengths[rows]) + np.arange(lengths[rows].sum())


def join_graphs(parts: Sequence[Graphs]) -> Graphs:
    offsets = starts(np.array([len(part.atoms) for part in parts]))
    bonds = [part.bonds + np.array([at, at, 0, 0], np.int32) for part, at in zip(parts, offsets, strict=True)]
    return Graphs(np.concatenate([p.sizes for p in parts]), np.vstack([p.atoms for p in parts]), np.vstack(bonds))


def graphs_of(molecules: Iterable[Chem.Mol]) -> Graphs:
    """Asks RDKit three questions of each molecule; visiting each atom from Python would take ten times as long.

    No molecule is kept, so from an iterator each is freed while it is still in the processor's cache.
    """
    kinds: dict[int, tuple[int, int, int, int]] = {}
    invariants, cells, orders, rings = [], [], [], []
    for molecule in molecules:
        own = rdMolDescriptors.GetConnectivityInvariants(molecule)
        for invariant in set(own).difference(kinds):
            atom = molecule.GetAtomWithIdx(own.index(invariant))
            facts = atom.GetAtomicNum(), atom.GetTotalDegree(), atom.GetTotalNumHs(True), atom.GetFormalCharge()
            kinds[invariant] = facts
        matrix = Chem.GetAdjacencyMatrix(molecule, useBO=True).ravel()
        bonded = (matrix > 0).nonzero()[0]
        invariants.append(own)
        cells.append(bonded)
        orders.append(matrix[bonded])
        rings.append(molecule.GetRingInfo().AtomRings())
    if not invariants:
        return Graphs(np.zeros(0, int), np.zeros((0, 5), np.int16), np.zeros((0, 4), np.int32))
    sizes, known = np.fromiter(map(len, invariants), int), sorted(kinds)
    of_atoms = np.searchsorted(known, np.fromiter(chain.from_iterable(invariants), np.int64))
    ends, doubled = _bonds(cells, orders, sizes)
    atom_rings, bond_rings = _ring_codes(rings, sizes, ends)
    atoms = np.column_stack([np.array([kinds[each] for each in known])[of_atoms], atom_rings]).astype(np.int16)
    return Graphs(sizes, atoms, np.column_stack([ends, doubled, bond_rings]).astype(np.int32))


def _bonds(cells: Sequence[Integers], orders: Sequence[Floats], sizes: Integers) -> tuple[Integers, Integers]:
    """From the filled cells of each adjacency matrix: each bond's atoms, and twice its order."""
    owner = np.repeat(np.arange(len(sizes)), list(map(len, cells)))
    first, second = np.divmod(np.concatenate(cells), sizes[owner]) + starts(sizes)[owner]
    pairs, once = np.unique(_pair(first, second), return_index=True)
    return np.column_stack(np.divmod(pairs, 2**32)), (2 * np.concatenate(orders)[once]).astype(int)


def _pair(first: Integers, second: Integers) -> Integers:
    return np.asarray(np.minimum(first, second) * 2**32 + np.maximum(first, second))


def _ring_codes(by_molecule: Sequence[Any], sizes: Integers, ends: Integers) -> tuple[Floats, Floats]:
    """For each atom and bond, how many rings of 3, 4, 5, 6 and more atoms it lies in, as digits in base 4."""
    rings = list(chain.from_iterable(by_molecule))
    lengths = np.fromiter(map(len, rings), int)
    offsets = np.repeat(starts(sizes), list(map(len, by_molecule)))
    members = np.fromiter(chain.from_iterable(rings), int) + np.repeat(offsets, lengths)
    following = np.roll(members, -1)
    following[np.cumsum(lengths) - 1] = members[starts(lengths)]
    digits = np.repeat(4.0 ** (np.minimum(lengths, 7) - 3), lengths)
    pairs, ring_pairs = _pair(ends[:, 0], ends[:, 1]), _pair(members, following)
    places = np.searchsorted(pairs, ring_pairs)
    bonded = np.append(pairs, -1)[places] == ring_pairs  # a bond of order zero closes a ring, but is not among `ends`
    of_bonds = np.bincount(places[bonded], digits[bonded], len(ends))
    return np.bincount(members, digits, sizes.sum()).astype(float), of_bonds.astype(float)
