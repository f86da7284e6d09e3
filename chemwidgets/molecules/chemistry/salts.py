"""The parent of a salt, solvate or ion, by RDKit's standardiser."""

import re
from functools import cache, reduce
from typing import Any, Literal

from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize import rdMolStandardize

Salts = Literal["strip", "keep"]
CHARGE = "charge"  # what is stripped from a lone ion

_MAY_HAVE_A_PARENT = re.compile(r"[.+]|-[-\d:]*\]|\[(?:Li|Na|K|Ca)\]")
_IONIC_BOND = "[Li,Na,K,Ca]~[#7,#8,#9,#16]"
_NOTHING = "[#0]~[#0]~[#118]"
# Common in medicines, missing from RDKit's list, and large enough to be taken for the parent.
_COUNTER_IONS = (
    "OS(=O)(=O)c1ccccc1 OS(=O)(=O)c1ccc2ccccc2c1 OS(=O)(=O)c1cccc2c1cccc2S(=O)(=O)O CC1(C)C2CCC1(CS(=O)(=O)O)C(=O)C2 "
    "OS(=O)(=O)CCS(=O)(=O)O OCCS(=O)(=O)O OS(=O)(=O)C(F)(F)F OCC(O)C(O)C(O)C(O)C(=O)O OC(=O)CC(O)C(=O)O "
    "OC(=O)CCC(=O)O OC(=O)CCCCC(=O)O OC(=O)CC(O)(CC(=O)O)C(=O)O OC(=O)C(O)C(O)C(=O)O OC(=O)C=CC(=O)O "
    "OC(=O)c1ccc2ccccc2c1O OC(=O)c1cc2ccccc2c(Cc2c(O)c(cc3ccccc23)C(=O)O)c1O CNCC(O)C(O)C(O)C(O)CO NC(CO)(CO)CO "
    "Cc1ccc(cc1)S(=O)(=O)O CS(=O)(=O)O OC(=O)C(F)(F)F OC(=O)C(=O)O "
    "OC(=O)c1ccccc1O OC(=O)C(O)c1ccccc1 CC(O)C(=O)O NC(CCC(=O)O)C(=O)O NC(CC(=O)O)C(=O)O NCCCCC(N)C(=O)O "
    "NC(=N)NCCCC(N)C(=O)O OC(=O)CNC(=O)c1ccccc1 O=C1NS(=O)(=O)c2ccccc12 "
    "C[N+](C)(C)CCO CCCC[N+](CCCC)(CCCC)CCCC C1CCC(CC1)NC1CCCCC1 CCN(CC)CC c1ccccc1[B-](c1ccccc1)(c1ccccc1)c1ccccc1"
)


def may_have_a_parent(smiles: str) -> bool:
    """False for most molecules, which are their own parents. It takes no parsing."""
    return _MAY_HAVE_A_PARENT.search(smiles) is not None


@cache
def _tools() -> tuple[Any, Any, Any, Any]:
    metals = rdMolStandardize.MetalDisconnector()
    metals.SetMetalNof(Chem.MolFromSmarts(_IONIC_BOND))
    metals.SetMetalNon(Chem.MolFromSmarts(_NOTHING))
    options: Any = rdMolStandardize.CleanupParameters()
    options.largestFragmentChooserCountHeavyAtomsOnly = True
    largest = rdMolStandardize.LargestFragmentChooser(options)
    return metals, rdMolStandardize.Uncharger(), rdMolStandardize.FragmentRemover(), largest


@cache
def _counter_ions() -> frozenset[str]:
    return frozenset(_flat(Chem.MolFromSmiles(text)) for text in _COUNTER_IONS.split())


def _flat(molecule: Chem.Mol) -> str:
    return Chem.MolToSmiles(molecule, isomericSmiles=False)


def _is_organic(piece: Chem.Mol) -> bool:
    return any(atom.GetAtomicNum() == 6 for atom in piece.GetAtoms())


def _is_a_complexed_metal(piece: Chem.Mol) -> bool:
    """A lone ion of the d or f block, as in ferrocene, is no mere counter-ion."""
    element = piece.GetAtomWithIdx(0).GetAtomicNum()
    return piece.GetNumAtoms() == 1 and (21 <= element <= 29 or 39 <= element <= 46 or 57 <= element <= 80)


def parent_of(molecule: Chem.Mol) -> tuple[Chem.Mol, str]:
    """The neutral parent, and what was stripped to get it: SMILES, `CHARGE`, or '' for nothing."""
    with rdBase.BlockLogs():
        metals, uncharger, known, largest = _tools()
        try:
            pieces = Chem.GetMolFrags(metals.Disconnect(molecule), asMols=True)
            if not any(map(_is_organic, pieces)) or any(map(_is_a_complexed_metal, pieces)):
                return molecule, ""
            neutral = [uncharger.uncharge(piece) for piece in pieces]
            organic = list(filter(_is_organic, neutral))
            likely = reduce(Chem.CombineMols, [p for p in organic if _flat(p) not in _counter_ions()] or organic)
            rest = known.remove(likely) if len(organic) > 1 else likely
            parent = largest.choose(rest if rest.GetNumAtoms() else likely)
            Chem.SanitizeMol(parent)
        except Chem.MolSanitizeException:
            return molecule, ""
    own = _flat(parent)
    if own == _flat(molecule):
        return molecule, ""
    others = sorted({_flat(piece) for piece, plain in zip(pieces, neutral, strict=True) if _flat(plain) != own})
    return parent, ".".join(others) or (CHARGE if len(pieces) == 1 else own)


def modelled_smiles(smiles: str, salts: Salts) -> str:
    """A readable SMILES as a model sees it: as typed, unless something is stripped."""
    if salts == "keep" or not may_have_a_parent(smiles):
        return smiles
    parent, stripped = parent_of(Chem.MolFromSmiles(smiles))
    return Chem.MolToSmiles(parent) if stripped else smiles
