"""From SMILES to graphs and features. Each string is parsed once."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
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
from chemwidgets.common.structures.smiles import parse
from chemwidgets.molecules.arrays import Sparse
from chemwidgets.molecules.chemistry.graphs import AROMATIC, DOUBLE, SINGLE, Graphs, graphs_of, join_graphs
from chemwidgets.molecules.chemistry.huckel import LEVELS, PiSystems, textbook_levels

T = TypeVar("T")

CHUNK_ROWS = 2_500
PRACTICAL_BITS = 256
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


@dataclass(frozen=True)
class FeatureSet:
    title: str
    compute: Callable[[Sequence[Chem.Mol], Graphs], Sparse]
    names: Sequence[str] = ()  # none for a set too wide to list
    standardised: bool = False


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
}


def feature_names(features: str | Collection[str]) -> tuple[str, ...]:
    """The names checked, and put in a fixed order."""
    chosen = [features] if isinstance(features, str) else features
    for name in chosen:
        require_choice(name, FEATURES, "set of features")
    return tuple(name for name in FEATURES if name in chosen)


@dataclass(frozen=True, eq=False)
class Molecules:
    """Readable molecules, with whichever sets of features were asked for."""

    smiles: NDArray[np.object_]
    graphs: Graphs
    features: Mapping[str, Sparse]

    def __len__(self) -> int:
        return len(self.smiles)

    def take(self, rows: Integers) -> "Molecules":
        features = {name: matrix[rows] for name, matrix in self.features.items()}
        return Molecules(self.smiles[rows], self.graphs.take(rows), features)


Problems = NDArray[np.object_]
"""For each SMILES given, why it could not be read, or '' if it could."""


def parse_chunk(smiles: Sequence[Any], features: Collection[str] = ()) -> tuple[Molecules, Problems]:
    parsed = [parse(text) for text in smiles]
    problems = np.array([result if isinstance(result, str) else "" for result in parsed], dtype=object)
    molecules = [result for result in parsed if not isinstance(result, str)]
    graphs = graphs_of(molecules)
    kept = np.array([text for text, problem in zip(smiles, problems, strict=True) if not problem], dtype=object)
    return Molecules(kept, graphs, {name: FEATURES[name].compute(molecules, graphs) for name in features}), problems


def parse_all(
    smiles: Any, features: Collection[str] = (), *, progress: Progress = silent
) -> tuple[Molecules, Problems]:
    """The readable molecules, in order, and a verdict on every string."""
    work = partial(parse_chunk, features=features)
    parts, problems = zip(*map_chunks(work, smiles, progress, "Reading molecules"), strict=True)
    joined = Molecules(
        np.concatenate([part.smiles for part in parts]),
        join_graphs([part.graphs for part in parts]),
        {name: sparse.vstack([part.features[name] for part in parts], format="csr") for name in features},
    )
    return joined, np.concatenate(problems)


def chunks(rows: Any) -> Iterator[Any]:
    """Slices of a fixed size, so that results never depend on the number of workers. There is always one."""
    return (rows[start : start + CHUNK_ROWS] for start in range(0, max(len(rows), 1), CHUNK_ROWS))


def map_chunks(work: Callable[[Any], T], smiles: Any, progress: Progress, message: str) -> Iterator[T]:
    is_small = len(smiles) <= 2 * CHUNK_ROWS
    return parallel_map(work, list(chunks(smiles)), small=is_small, progress=progress, message=message)


def featurise(smiles: Sequence[str], features: str, *, progress: Progress = silent) -> Any:
    """One set of features: a DataFrame, or for "morgan" a sparse matrix. Every SMILES must be readable.

    >>> featurise(["c1ccccc1"], "huckel").round(3).iloc[0].tolist()
    [2.0, -1.0, -1.0, 1.0, 1.0]
    """
    import pandas as pd

    require_choice(str(features), FEATURES, "set of features")
    molecules, problems = parse_all(list(smiles), [features], progress=progress)
    for row in np.flatnonzero(problems != "")[:1]:
        raise InputError(f"The SMILES in row {row + 1} cannot be read: {problems[row]}. Correct it, or leave it out.")
    matrix, columns = molecules.features[features], FEATURES[features].names
    return pd.DataFrame(matrix.toarray(), columns=list(columns)) if columns else matrix
