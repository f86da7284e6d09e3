"""RDKit's general descriptors, with counts of the groups that ionise in water."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from rdkit import Chem, rdBase

from chemwidgets.common.arrays import Floats

# These take half of the time, and added nothing in cross-validation.
_LEFT_OUT = ("qed", "SPS", "Ipc", "AvgIpc", "Bertz", "Chi2", "Chi3", "Chi4", "Kappa2", "Kappa3", "Phi", "FpDensity")
_CUBIC = ("EState", "BCUT", "Balaban")  # in the number of atoms
_MOST_ATOMS_FOR_CUBIC = 200
_AMINE = "!$(N[!C]);!$(NC=,#*)"
_ACIDS = {
    "carboxylic acids": "[CX3](=O)[OH,O-]",
    "other acids": "[$([OH,O-][SX4,PX4]=O),$([nH]1nnnc1),$([nH]1nncn1),$([NH](C=O)[SX4](=O)=O),$([NH]1C(=O)SCC1=O)]",
}
_BASES = {
    "primary amines": f"[NX3;H2;{_AMINE}]",
    "secondary amines": f"[NX3;H1;{_AMINE}]",
    "tertiary amines": f"[NX3;H0;{_AMINE}]",
    "amidines": "[NX2;!$(N[!#6]);!$(NC=O)]=C[NX3]",
}
_WEAK_OR_FIXED = {"cations": "[+;!$(*~[-])]", "phenols": "[OH]c", "pyridine nitrogens": "[nX2]"}
IONISING = (*_ACIDS, *_BASES, *_WEAK_OR_FIXED, "is acidic", "is basic")
BULK = (
    *("MolLogP", "MolMR", "TPSA", "MolWt", "NumHDonors", "NumHAcceptors", "NumRotatableBonds", "NumAromaticRings"),
    *("FractionCSP3", "HeavyAtomCount", "MaxPartialCharge", "MinPartialCharge"),
)


@cache
def _functions() -> dict[str, Callable[[Chem.Mol], float]]:
    from rdkit.Chem import Descriptors

    listed: Any = Descriptors.descList
    return {name: compute for name, compute in listed if not name.startswith(_LEFT_OUT)}


@cache
def _patterns() -> list[Chem.Mol]:
    return [Chem.MolFromSmarts(pattern) for pattern in (_ACIDS | _BASES | _WEAK_OR_FIXED).values()]


def descriptor_names() -> list[str]:
    """They depend on RDKit's version, so a saved model keeps the names of its own."""
    return [*_functions(), *IONISING]


def descriptors_of(molecule: Chem.Mol) -> Floats:
    """One value for each of `descriptor_names`, and 0 for any that RDKit cannot work out."""
    return _remembered(Chem.MolToSmiles(molecule, isomericSmiles=False))


@lru_cache(maxsize=20_000)  # folds, learning curves and screening loops meet the same molecules again
def _remembered(smiles: str) -> Floats:
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
        if molecule is None:  # RDKit cannot read back a few strange aromatic rings
            return np.zeros(len(descriptor_names()), np.float32)
        is_huge = molecule.GetNumAtoms() > _MOST_ATOMS_FOR_CUBIC
        values = [
            0.0 if is_huge and any(word in name for word in _CUBIC) else _tried(compute, molecule)
            for name, compute in _functions().items()
        ]
    groups = [len(molecule.GetSubstructMatches(pattern)) for pattern in _patterns()]
    is_acidic, is_basic = any(groups[: len(_ACIDS)]), any(groups[len(_ACIDS) : len(_ACIDS) + len(_BASES)])
    row = np.array([*values, *groups, is_acidic, is_basic], float)
    return np.where(np.abs(row) < 1e9, row, 0).astype(np.float32)


def _tried(compute: Callable[[Chem.Mol], float], molecule: Chem.Mol) -> float:
    try:
        return compute(molecule)
    except (ValueError, RuntimeError, ArithmeticError):
        return 0.0
