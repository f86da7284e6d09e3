"""What the default models see of a molecule: its fragments, each weighted by what the frontier orbitals do there."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.molecules.arrays import Hashes
from chemwidgets.molecules.chemistry.graphs import Graphs, mix
from chemwidgets.molecules.learners.huckel_fit import Solution


@dataclass(frozen=True, eq=False)
class Entries:
    """A sparse matrix whose columns are still named by hashes. Entries in the same cell add up."""

    rows: Integers
    keys: Hashes
    weights: Floats


def joined(*parts: Entries) -> Entries:
    return Entries(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("rows", "keys", "weights")))


def composition(graphs: Graphs) -> Entries:
    """How many atoms there are of each kind."""
    return Entries(graphs.owner, graphs.atom_kinds, np.ones(len(graphs.owner)))


def counts(graphs: Graphs) -> Entries:
    """How often each fragment occurs."""
    ones = np.ones(len(graphs.owner))
    return joined(*(Entries(graphs.owner, shell, ones) for shell in graphs.environments))


def perturbations(graphs: Graphs, solution: Solution) -> Entries:
    """How the prediction would move, to first order, if h or k were shifted wherever a fragment occurs."""
    _, near, wide = graphs.environments
    first, second = graphs.bonds[:, :2].T
    return joined(
        Entries(graphs.owner, mix(1, wide), solution.atom_slopes),
        Entries(graphs.bond_owner, mix(2, near[first] + near[second]), solution.bond_slopes),
    )


def densities(graphs: Graphs, solution: Solution, radius: int) -> Entries:
    """How much of the HOMO, and of the LUMO, lies on each fragment, up to this radius."""
    return joined(
        *(
            Entries(graphs.owner, mix(3, level, shell), solution.orbitals.amplitudes[:, level] ** 2)
            for level in (1, 2)
            for shell in graphs.environments[: radius + 1]
        )
    )


def levels(solution: Solution) -> Floats:
    """The fitted model's five Hückel features."""
    return solution.orbitals.summary
