"""One way from SMILES to a molecule, so that training and prediction see the same structure."""

import re
from typing import Any

from rdkit import Chem, rdBase

MAX_SMILES_LENGTH = 1_000

_STRICT: Any = Chem.SmilesParserParams()
_STRICT.parseName = False  # else "C CO" is methane, named CO
_SYMBOLS = re.compile(r"(?=.*[^A-Za-z])(?=.*[A-Za-z].*[A-Za-z])(?:\[[^\]\s]+\]?|Cl|Br|[BCNOPSFIbcnops\d()=#@/\\.%-])+")


def is_meant_as_smiles(text: object) -> bool:
    """Whether text is SMILES, or has only its symbols, as a mistyped one has and a heading does not."""
    if not isinstance(text, str) or len(text) > MAX_SMILES_LENGTH:
        return False
    return not isinstance(parse(text), str) or _SYMBOLS.fullmatch(text) is not None


def parse(smiles: object) -> Chem.Mol | str:
    """The fully sanitised molecule, or else the reason that there is none."""
    if not isinstance(smiles, str) or not (text := smiles.strip()):
        return "no SMILES"
    if len(text) > MAX_SMILES_LENGTH:
        return f"longer than {MAX_SMILES_LENGTH:,} characters"
    if not (text.isascii() and text.isprintable()):  # RDKit would stop there, and keep what came before
        return "has a character that SMILES does not use"
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(text, _STRICT)
        return molecule if molecule is not None and molecule.GetNumAtoms() else _fault(text)


def smiles_problem(smiles: object) -> str:
    """Why a SMILES cannot be read, or '' if it can."""
    return found if isinstance(found := parse(smiles), str) else ""


def _fault(text: str) -> str:
    if " " in text:
        return "has a space in it"
    unchecked = Chem.MolFromSmiles(text, sanitize=False)
    if unchecked is None:
        return "not valid SMILES: check its symbols, brackets and ring numbers"
    problems = {problem.GetType() for problem in Chem.DetectChemistryProblems(unchecked)}
    if "AtomValenceException" in problems:
        return "an atom has too many bonds"
    return "its aromatic atoms cannot be given alternating bonds (pyrrole's N is written [nH])"
