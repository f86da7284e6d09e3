"""From SMILES to graphs and features. Each string is parsed once."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from operator import call
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors
from scipy import sparse

from chemwidgets.common.arrays import Integers
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.structures.smiles import MAX_SMILES_LENGTH, parse
from chemwidgets.molecules.arrays import Hashes, Sparse
from chemwidgets.molecules.chemistry.conditions import NO_CONDITIONS, Conditions
from chemwidgets.molecules.chemistry.descriptors import descriptor_names, descriptors_of
from chemwidgets.molecules.chemistry.graphs import AROMATIC, DOUBLE, SINGLE, Graphs, graphs_of, join_graphs
from chemwidgets.molecules.chemistry.huckel import LEVELS, PiSystems, textbook_levels
from chemwidgets.molecules.chemistry.salts import Salts, may_have_a_parent, parent_of

T = TypeVar("T")

CHUNK_ROWS = 2_500
PRACTICAL_BITS = 256
GENERAL = "rdkit"
_USUAL_LENGTH = 100  # of a SMILES. Matrices grow as its square, so chunks of longer ones have fewer rows.
_MORGAN_COLUMNS = 2**20  # so wide that fragments rarely share one
_COUNTED_ELEMENTS = {"C": 6, "N": 7, "O": 8, "F": 9, "Si": 14, "S": 16, "Cl": 17, "Se": 34}
_FROM_RDKIT: dict[str, Callable[[Chem.Mol], float]] = {
    "mass": rdMolDescriptors.CalcExactMolWt,
    "rings": rdMolDescriptors.CalcNumRings,
    "aromatic rings": rdMolDescriptors.CalcNumAromaticRings,
    "polar surface area": rdMolDescriptors.CalcTPSA,
    "sp3 fraction": rdMolDescriptors.CalcFractionCSP3,
}


def practical_generator() -> Any:
    """RDKit's maker of the practical's bits: Morgan, radius 1, with feature invariants."""
    invariants = rdFingerprintGenerator.GetMorganFeatureAtomInvGen()
    return rdFingerprintGenerator.GetMorganGenerator(1, fpSize=PRACTICAL_BITS, atomInvariantsGenerator=invariants)


def _practical_bits(molecules: Sequence[Chem.Mol], graphs: Graphs) -> Sparse:
    generator = practical_generator()
    bits = np.array([generator.GetFingerprintAsNumPy(molecule) for molecule in molecules])
    return sparse.csr_array(bits.reshape(len(molecules), PRACTICAL_BITS), dtype=np.float32)


def _morgan_counts(molecules: Sequence[Chem.Mol], graphs: Graphs) -> Sparse:
    generator = rdFingerprintGenerator.GetMorganGenerator(2, fpSize=_MORGAN_COLUMNS)
    rows = [generator.GetCountFingerprint(molecule).GetNonzeroElements() for molecule in molecules]
    counts = np.fromiter(chain.from_iterable(row.values() for row in rows), np.float32)
    columns, pointers = (
        np.fromiter(chain.from_iterable(rows), np.int32),
        np.cumsum([0, *map(len, rows)], dtype=np.int32),
    )
    return sparse.csr_array((counts, columns, pointers), shape=(len(rows), _MORGAN_COLUMNS))


def morgan_fragment(smiles: str, column: int) -> tuple[tuple[int, ...], str]:
    """The atoms, and the SMILES, of a molecule's first fragment that is counted in this column of the Morgan counts."""
    molecule = Chem.MolFromSmiles(smiles)
    found = rdFingerprintGenerator.AdditionalOutput()
    found.AllocateBitInfoMap()
    generator = rdFingerprintGenerator.GetMorganGenerator(2, fpSize=_MORGAN_COLUMNS)
    generator.GetCountFingerprint(molecule, additionalOutput=found)
    centre, radius = found.GetBitInfoMap()[column][0]
    atoms = np.flatnonzero(Chem.GetDistanceMatrix(molecule)[centre] <= radius).tolist()
    return tuple(atoms), Chem.MolFragmentToSmiles(molecule, atoms, rootedAtAtom=centre, allHsExplicit=not radius)


def _descriptors(molecules: Sequence[Chem.Mol], graphs: Graphs) -> Sparse:
    element, _, hydrogens, charge, _ = graphs.atoms.T
    _, _, order, rings = graphs.bonds.T
    of_atoms = [*(element == z for z in _COUNTED_ELEMENTS.values()), hydrogens, charge, PiSystems(graphs).members]
    of_bonds = [(order == SINGLE) & (rings == 0), order == AROMATIC, order >= DOUBLE]
    columns: list[Any] = [
        *([compute(molecule) for molecule in molecules] for compute in _FROM_RDKIT.values()),
        *(np.bincount(graphs.owner, values, len(graphs)) for values in of_atoms),
        *(np.bincount(graphs.bond_owner, values, len(graphs)) for values in of_bonds),
    ]
    return sparse.csr_array(np.column_stack(columns))


def _huckel_levels(molecules: Sequence[Chem.Mol], graphs: Graphs) -> Sparse:
    return sparse.csr_array(textbook_levels(graphs))


def _general(molecules: Sequence[Chem.Mol], graphs: Graphs) -> Sparse:
    rows = np.array([descriptors_of(molecule) for molecule in molecules], np.float32)
    return sparse.csr_array(rows.reshape(len(molecules), len(descriptor_names())))


@dataclass(frozen=True)
class FeatureSet:
    title: str
    compute: Callable[[Sequence[Chem.Mol], Graphs], Sparse]
    listed: Sequence[str] | Callable[[], Sequence[str]] = ()
    standardised: bool = False

    @property
    def names(self) -> Sequence[str]:
        """Of its columns; none for a set too wide to list."""
        return self.listed() if callable(self.listed) else self.listed


FEATURES = {
    "bits": FeatureSet("The 256 bits", _practical_bits, [f"feat_{bit + 1:03}" for bit in range(PRACTICAL_BITS)]),
    "morgan": FeatureSet("Morgan counts", _morgan_counts),
    "descriptors": FeatureSet(
        "Descriptors",
        _descriptors,
        [*_FROM_RDKIT, *_COUNTED_ELEMENTS, "H", "charge", "π atoms", "chain bonds", "aromatic bonds", "multiple bonds"],
        standardised=True,
    ),
    "huckel": FeatureSet("Hückel levels", _huckel_levels, ["Hückel gap", *LEVELS], standardised=True),
    GENERAL: FeatureSet("RDKit's descriptors", _general, descriptor_names, standardised=True),
}
"""The sets of features for scikit-learn's models, by name: 'bits', 'morgan', 'descriptors', 'huckel' and 'rdkit'."""


def feature_names(features: str | Collection[str]) -> tuple[str, ...]:
    """The names checked, and put in a fixed order."""
    chosen = [features] if isinstance(features, str) else features
    for name in chosen:
        require_choice(name, FEATURES, "set of features")
    return tuple(name for name in FEATURES if name in chosen)


@dataclass(frozen=True, eq=False)
class Molecules:
    """Readable molecules, with whichever sets of features were asked for, and the conditions of each.

    `stripped` is what parts each from its parent, and `salts` whether `graphs` and `features` are without it.
    """

    smiles: NDArray[np.object_]
    graphs: Graphs
    features: Mapping[str, Sparse]
    stripped: NDArray[np.object_]
    salts: Salts
    conditions: Conditions = NO_CONDITIONS

    def __len__(self) -> int:
        return len(self.smiles)

    def take(self, rows: Integers) -> "Molecules":
        features = {name: matrix[rows] for name, matrix in self.features.items()}
        facts = self.stripped[rows], self.salts, self.conditions.take(rows)
        return Molecules(self.smiles[rows], self.graphs.take(rows), features, *facts)

    def with_features(self, features: Collection[str], progress: Progress = silent) -> "Molecules":
        """The same molecules, with any of these features that they lack."""
        if not (missing := [name for name in features if name not in self.features]):
            return self
        found = parse_all(self.smiles, missing, self.salts, progress=progress)[0]
        return replace(self, features={**self.features, **found.features})

    def _of_parents(self, hashes: Callable[[Graphs], Hashes]) -> Hashes:
        found = hashes(self.graphs).copy()
        if self.salts == "keep" and len(forms := np.flatnonzero(self.stripped != "")):
            found[forms] = hashes(parse_all(self.smiles[forms])[0].graphs)
        return found

    @cached_property
    def parents(self) -> Hashes:
        """A hash that every salt and stereoisomer of one structure shares."""
        return self._of_parents(lambda graphs: graphs.identities)

    def scaffolds(self) -> Hashes:
        return self._of_parents(Graphs.scaffolds)

    def experiments(self) -> Hashes:
        """A hash that rows share if no model could tell them apart."""
        return self.conditions.joined_to(self.graphs.identities)


Problems = NDArray[np.object_]
"""For each SMILES given, why it could not be read or what condition it lacks, or ''."""


def parse_chunk(
    smiles: Any, features: Collection[str] = (), salts: Salts = "strip", conditions: Conditions = NO_CONDITIONS
) -> tuple[Molecules, Problems]:
    problems, stripped = conditions.problems(len(smiles)), np.full(len(smiles), "", object)

    def readable() -> Iterator[Chem.Mol]:
        for row, text in enumerate(smiles):
            molecule = parse(text)
            if isinstance(molecule, str):
                problems[row] = molecule
            elif not problems[row]:
                parent, stripped[row] = parent_of(molecule) if may_have_a_parent(text) else (molecule, "")
                yield parent if salts == "strip" else molecule

    molecules = list(readable()) if features else []
    graphs = graphs_of(molecules if features else readable())
    computed, kept = {name: FEATURES[name].compute(molecules, graphs) for name in features}, problems == ""
    given = np.fromiter(smiles, object, len(smiles))
    return Molecules(given[kept], graphs, computed, stripped[kept], salts, conditions.take(kept)), problems


def parse_all(
    smiles: Any,
    features: Collection[str] = (),
    salts: Salts = "strip",
    conditions: Conditions = NO_CONDITIONS,
    *,
    progress: Progress = silent,
) -> tuple[Molecules, Problems]:
    """The readable molecules, in order, and a verdict on every string."""
    work = partial(parse_chunk, features=features, salts=salts)
    parts, found = zip(*map_chunks(work, smiles, conditions, features, progress, "Reading molecules"), strict=True)
    problems = np.concatenate(found)
    joined = Molecules(
        np.concatenate([part.smiles for part in parts]),
        join_graphs([part.graphs for part in parts]),
        {name: sparse.vstack([part.features[name] for part in parts], format="csr") for name in features},
        np.concatenate([part.stripped for part in parts]),
        salts,
        conditions.take(problems == ""),
    )
    return joined, problems


def runs_of(costs: Any, limit: float) -> list[slice]:
    """Successive rows whose costs add up to about `limit`. There is always one run, if empty."""
    ends = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // limit)) + 1
    return [slice(*edges) for edges in pairwise([0, *ends.tolist(), len(costs)])]


def chunks(smiles: Any, features: Collection[str] = ()) -> list[slice]:
    """Rows that take under a second or so. They never depend on the number of workers, and so neither do results."""
    lengths = np.fromiter((len(text) if isinstance(text, str) else 0 for text in smiles), float, len(smiles))
    costs = np.maximum(np.where(lengths > MAX_SMILES_LENGTH, 0, lengths) / _USUAL_LENGTH, 1) ** 2.5
    return runs_of(costs, CHUNK_ROWS / 10 if GENERAL in features else CHUNK_ROWS)


def map_chunks(
    work: Callable[..., T],
    smiles: Any,
    conditions: Conditions,
    features: Collection[str],
    progress: Progress,
    message: str,
) -> Iterator[T]:
    """`work(smiles, conditions=...)` on each chunk; in other processes, if that repays starting them."""
    tasks = [partial(work, smiles[rows], conditions=conditions.take(rows)) for rows in chunks(smiles, features)]
    is_small = len(tasks) <= (12 if GENERAL in features else 6)
    return parallel_map(call, tasks, small=is_small, progress=progress, message=message)


def featurise(smiles: Sequence[str], features: str, *, progress: Progress = silent) -> Any:
    """Work out one set of features, to look at or to use in a model of your own.

    Parameters
    ----------
    smiles : list of str
        Every one must be readable. Salts are kept whole.
    features : str
        A name in `FEATURES`.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    DataFrame or sparse matrix
        A row for each molecule. It is a sparse matrix for 'morgan'. Hückel levels are in units of β.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> molecules.featurise(["c1ccccc1"], "huckel").round(3).iloc[0].tolist()
    [2.0, -1.0, -1.0, 1.0, 1.0]
    """
    import pandas as pd

    require_choice(str(features), FEATURES, "set of features")
    molecules, problems = parse_all(list(smiles), [features], "keep", progress=progress)
    for row in np.flatnonzero(problems != "")[:1]:
        raise InputError(f"The SMILES in row {row + 1} cannot be read: {problems[row]}. Correct it, or leave it out.")
    matrix, columns = molecules.features[features], FEATURES[features].names
    return pd.DataFrame(matrix.toarray(), columns=list(columns)) if columns else matrix
