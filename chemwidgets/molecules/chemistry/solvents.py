"""What a solvent does to a solute, estimated from its structure, so that a solvent never seen in training has a place.

The tables here are rough, since only the order of solvents matters: each model weighs the scales by its own data.
"""

from functools import cache, lru_cache

import numpy as np
from rdkit import Chem

from chemwidgets.molecules.chemistry.descriptors import descriptor_names, descriptors_of

N_SCALES = 4  # the first descriptors: polarisability, polarity, and the giving and taking of hydrogen bonds

# McGowan's volumes of atoms, and what each bond takes off, in cm³/mol. The free volume packs small molecules loosely.
_VOLUMES = {1: 8.71, 6: 16.35, 7: 14.39, 8: 12.43, 9: 10.48, 15: 24.87, 16: 22.91, 17: 20.95, 35: 26.21, 53: 34.53}
_OTHER_VOLUME, _BOND_VOLUME, _FREE_VOLUME = 26.0, 6.56, 12.0
_AMINE = "NX3;!$(N[C,S,P]=O);!$(N=O)"
_HALOGEN = "[F,Cl,Br,I]"
_DIPOLES = {  # in debye, of the group at each first atom
    "[SX4](=O)=O": 4.6,
    "[SX3,PX4]=O": 4.0,
    "[CX2]#N": 3.9,
    "[CX3](=O)[NX3]": 3.8,
    "[NX3+](=O)[O-]": 3.6,
    "[CX3;!$(C[N,O])]=O": 2.8,
    "[nX2]": 2.2,
    "[OX2H2]": 1.85,
    "[CX3;!$(CN)](=O)O": 1.8,
    "[OX2H][#6;!$(C=O)]": 1.7,
    f"[#6;!$(C({_HALOGEN})({_HALOGEN})({_HALOGEN}){_HALOGEN})]{_HALOGEN}": 1.6,
    "[OX2H0;!$(OC=O)]": 1.3,
    f"[{_AMINE}]": 1.0,
}
_DONORS = {  # of hydrogen bonds; the strongest group stands for the solvent
    "[OH2,$([OH]CC(F)F),$([OH]C=O),$([OH]c)]": 1.2,
    "[OH]": 0.8,
    "[NH,NH2]C=O": 0.6,
    "[CH](Cl)Cl": 0.2,
    "[CH3][$(C#N),$([N+])]": 0.15,
    "[CH2](Cl)Cl": 0.1,
}
_ACCEPTORS = {
    f"[$([{_AMINE};!$(Nc)]),$(O=[SX3,PX4])]": 1.0,
    "O=CN": 0.9,
    "[nX2,$([OX2H][CX4;!$(CCF)])]": 0.8,
    "[OX2H0]([CX4])[CX4]": 0.6,
    "O=[#6,SX4]": 0.5,
    "[OH2,$(N#C)]": 0.4,
    "c": 0.1,
}
_HALF_POLAR = 1 / 12  # the squared dipole for each cm³/mol at which polarity is half way to its limit


@cache
def _pattern(smarts: str) -> Chem.Mol:
    return Chem.MolFromSmarts(smarts)


def _scales(molecule: Chem.Mol, refractivity: float) -> list[float]:
    """Polarisability is Lorentz and Lorenz's refractivity for each volume. Polarity saturates, as Onsager's does."""
    whole = Chem.AddHs(molecule)
    volume = sum(_VOLUMES.get(atom.GetAtomicNum(), _OTHER_VOLUME) for atom in whole.GetAtoms())
    volume = max(volume - _BOND_VOLUME * whole.GetNumBonds(), 1.0)
    giving, taking = (
        max(
            (strength for smarts, strength in groups.items() if molecule.HasSubstructMatch(_pattern(smarts))), default=0
        )
        for groups in (_DONORS, _ACCEPTORS)
    )
    squared_dipole = sum(
        dipole**2 * len({match[0] for match in molecule.GetSubstructMatches(_pattern(smarts))})
        for smarts, dipole in _DIPOLES.items()
    )
    density = squared_dipole / volume * (1 + 2 * giving)  # hydrogen bonds line the dipoles up
    return [refractivity / (volume + _FREE_VOLUME), density / (density + _HALF_POLAR), giving, taking]


@lru_cache(maxsize=2_000)
def solvent_descriptors(smiles: str) -> tuple[float, ...]:
    """The `N_SCALES` scales, and then general descriptors, mostly for each atom: a liquid acts by their density."""
    molecule = Chem.MolFromSmiles(smiles)
    value = dict(zip(descriptor_names(), descriptors_of(molecule).tolist(), strict=True))
    size = max(molecule.GetNumHeavyAtoms(), 1)
    halogens = sum(atom.GetAtomicNum() in (9, 17, 35, 53) for atom in molecule.GetAtoms())
    aromatic = sum(atom.GetIsAromatic() for atom in molecule.GetAtoms())
    hetero_multiple = sum(
        bond.GetBondTypeAsDouble() >= 2 and bond.GetBeginAtom().GetAtomicNum() != bond.GetEndAtom().GetAtomicNum()
        for bond in molecule.GetBonds()
    )
    amounts = value["TPSA"], value["NumHDonors"], value["NumHeteroatoms"], halogens, aromatic, hetero_multiple
    general = value["MolLogP"], value["MinPartialCharge"], value["MolMR"] / size, *(np.sqrt(n / size) for n in amounts)
    return *_scales(molecule, value["MolMR"]), *general
