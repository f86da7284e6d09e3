"""Which parts of a molecule move its prediction: what the model says when each is cut out or made carbon.

This needs only predictions, so it works for every model.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from rdkit import Chem, rdBase

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.structures.smiles import smiles_problem
from chemwidgets.common.tables import annotate
from chemwidgets.molecules.chemistry.salts import modelled_smiles
from chemwidgets.molecules.models import Model

_MOST_EDITS = 12  # of each kind
_RING_LINK = Chem.MolFromSmarts("[R]-!@*")


@dataclass(frozen=True)
class _Edit:
    fragment: str
    change: str
    atoms: tuple[int, ...]
    result: str


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Printable):
    """One molecule's prediction, and what it rests on.

    Attributes
    ----------
    smiles : str
        The molecule as it was modelled.
    prediction, low, high : float
        The value and its 95% interval, in the target's `unit`.
    unfamiliar : bool
        Whether it is unlike the training set.
    nearest : DataFrame
        The most similar training molecules, with their values.
    fragments : DataFrame
        Each fragment's `effect`, largest first: the prediction less that of the molecule `without` it.
    fragment_atoms : list of tuple
        RDKit's indices of each fragment's atoms.
    unit, caption : str, Caption
        What the figures say of the target and the model.
    stripped : str
        What the SMILES that was given lost to become its parent.
    outcome : str
        For yes or no, the class whose probability is predicted.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(40), model="ridge", penalty=1)
    >>> explanation = molecules.explain(model, "c1ccc(s1)-c1ccccc1")
    >>> sorted(set(explanation.fragments["compared with"]))
    ['carbon in its place', 'cut out']
    """

    smiles: str
    prediction: float
    low: float
    high: float
    unfamiliar: bool
    nearest: pd.DataFrame
    fragments: pd.DataFrame
    fragment_atoms: list[tuple[int, ...]]
    unit: str
    caption: Caption
    stripped: str = ""  # from the SMILES that was given, to leave this one
    outcome: str = ""  # the class whose probability is predicted, if any

    plot = Plots("chemwidgets.molecules.plots", "fragments", "neighbour")

    def _sections(self) -> list[Section]:
        warning = " It is unlike the training set." if self.unfamiliar else ""
        answer = f"{figures(self.prediction)} (95%: {figures(self.low)} to {figures(self.high)}).{warning}"
        answer += f" Stripped: {self.stripped}." * bool(self.stripped)
        return [self.smiles, answer, self.fragments, self.nearest]


def explain(
    model: Model, smiles: str, *, conditions: Mapping[str, Any] | None = None, neighbours: int = 3
) -> Explanation:
    """One molecule's prediction and interval, its nearest training molecules, and the fragments that move it.

    Parameters
    ----------
    model : Model
        From `train` or `load_model`.
    smiles : str
        A salt is explained as its parent, unless the model keeps salts.
    conditions : dict, optional
        A value for each of the model's conditions.
    neighbours : int
        How many similar training molecules to list.

    Returns
    -------
    Explanation
        In the target's unit, or as probabilities.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(40), model="ridge", penalty=1)
    >>> explanation = molecules.explain(model, "c1ccc(s1)-c1ccccc1")
    >>> len(explanation.nearest)
    3
    """
    if problem := smiles_problem(smiles):
        raise InputError(f"That SMILES cannot be read: {problem}.")
    given, smiles = smiles, modelled_smiles(smiles.strip(), model.predictor.salts)
    molecule = Chem.MolFromSmiles(smiles)
    with rdBase.BlockLogs():
        edits = [*islice(_cuts(molecule), _MOST_EDITS), *islice(_swaps(molecule), _MOST_EDITS)]
    settings = model.conditions_of(pd.DataFrame(index=range(1 + len(edits))), conditions)
    found = model.predictor([given, *(edit.result for edit in edits)], settings)
    if problem := found["problem"].iloc[0]:
        raise InputError(f"There is {problem}. Correct it.")
    predictions = found["prediction"].to_numpy()
    effects = predictions[0] - predictions[1:]
    order = [row for row in np.argsort(-np.abs(effects), kind="stable") if np.isfinite(effects[row])]
    columns = {
        "fragment": [edits[row].fragment for row in order],
        "compared with": [edits[row].change for row in order],
        "effect": effects[order],
        "unfamiliar": found["unfamiliar"].to_numpy()[1:][order],
        "without": [edits[row].result for row in order],
    }
    fragments = annotate(pd.DataFrame(columns), units={"effect": model.unit} if model.unit else {})
    prediction, low, high, unfamiliar, _, stripped, *_ = found.iloc[0]
    nearest, atoms = model.nearest(smiles, neighbours, conditions=conditions), [edits[row].atoms for row in order]
    answer = float(prediction), float(low), float(high), bool(unfamiliar)
    caption = model.caption.adding(f"Prediction for: {smiles}", *filter(None, [settings.in_words(0)]))
    return Explanation(
        smiles, *answer, nearest, fragments, atoms, model.unit, caption, stripped, "".join(model.classes[1:])
    )


def _cuts(molecule: Chem.Mol) -> Iterator[_Edit]:
    """Each ring system or side group that ends a chain is dropped; one within a chain has its neighbours joined."""
    links = molecule.GetSubstructMatches(_RING_LINK)
    pieces = Chem.RWMol(molecule)
    for link in links:
        pieces.RemoveBond(*link)
    blocks = Chem.GetMolFrags(pieces)
    for atoms in blocks if len(blocks) > 1 else ():
        outside = [b if a in atoms else a for a, b in links if (a in atoms) != (b in atoms)]
        if len(outside) > 2:
            continue
        edited = Chem.RWMol(molecule)
        if len(outside) == 2:
            edited.AddBond(outside[0], outside[1], Chem.BondType.SINGLE)
        elif outside:
            stump = edited.GetAtomWithIdx(outside[0])
            stump.SetNumExplicitHs(stump.GetTotalNumHs() + 1)
            stump.SetNoImplicit(True)
        for atom in sorted(atoms, reverse=True):
            edited.RemoveAtom(atom)
        yield _Edit(Chem.MolFragmentToSmiles(molecule, atoms), "cut out", atoms, Chem.MolToSmiles(edited))


def _swaps(molecule: Chem.Mol) -> Iterator[_Edit]:
    """Each heteroatom in a ring becomes carbon, with the hydrogens that carbon needs."""
    alternating, rings = Chem.RWMol(molecule), molecule.GetRingInfo().AtomRings()
    Chem.Kekulize(alternating, clearAromaticFlags=True)
    for index in range(molecule.GetNumAtoms()):
        atom = molecule.GetAtomWithIdx(index)
        if atom.GetAtomicNum() != 6 and atom.IsInRing():
            edited = Chem.RWMol(alternating)
            edited.ReplaceAtom(index, Chem.Atom(6))
            ring = Chem.MolFragmentToSmiles(molecule, min((ring for ring in rings if index in ring), key=len))
            yield _Edit(f"{atom.GetSymbol()} of {ring}", "carbon in its place", (index,), Chem.MolToSmiles(edited))
