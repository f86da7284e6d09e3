"""Structures as SVG."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rdkit import Chem

from chemwidgets.common.errors import InputError
from chemwidgets.common.structures.smiles import parse

_RAISES, _LOWERS = (1.0, 0.72, 0.45), (0.6, 0.8, 0.95)
_CROWDED = 0.9  # between two atoms, where a bond is 1.5
_MOST_ATOMS_TO_UNTANGLE = 80
_STROKE = re.compile(r"<path (?:class='[^']*' )?d='([^']*)' style='(fill:none;[^']*)' />\n")


@lru_cache(maxsize=256)
def draw(
    smiles: str, raising: Sequence[int] = (), lowering: Sequence[int] = (), size: tuple[int, int] = (320, 200)
) -> str:
    """Draw a molecule as SVG text.

    Parameters
    ----------
    smiles : str
        The structure.
    raising, lowering : tuple of int
        RDKit's indices of the atoms to colour orange, and blue.
    size : tuple of int
        The width and the height, in pixels.

    Returns
    -------
    str
        The picture, for a page or a file.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> "<svg" in molecules.draw("c1ccsc1", raising=(3,))
    True
    """
    from rdkit.Chem.Draw import rdMolDraw2D  # needs X libraries on Linux, which batch jobs can do without

    molecule = parse(smiles)
    if isinstance(molecule, str):
        raise InputError(f"That SMILES cannot be drawn: {molecule}.")
    _lay_out(molecule)
    colours = dict.fromkeys(raising, _RAISES) | dict.fromkeys(lowering, _LOWERS)
    canvas = rdMolDraw2D.MolDraw2DSVG(*size, -1, -1, True)  # letters as text, which is quicker than as outlines
    canvas.drawOptions().updateAtomPalette({16: (0.65, 0.5, 0.0), 34: (0.75, 0.35, 0.0)})  # yellow is lost on white
    canvas.DrawMolecule(molecule, list(colours), [], colours)
    canvas.FinishDrawing()
    return _with_bonds_joined(canvas.GetDrawingText())


def _lay_out(molecule: Chem.Mol) -> None:
    """RDKit's own layout lays the rings of a bulky ligand over each other. CoordGen does not, but is much slower."""
    from rdkit.Chem import rdCoordGen, rdDepictor

    rdDepictor.Compute2DCoords(molecule)
    count = molecule.GetNumAtoms()
    if count <= _MOST_ATOMS_TO_UNTANGLE and np.count_nonzero(Chem.Get3DDistanceMatrix(molecule) < _CROWDED) > count:
        rdCoordGen.AddCoords(molecule)


def _with_bonds_joined(svg: str) -> str:
    """One path for all the strokes of a style. RDKit writes one for each, which a browser is slow to read."""
    strokes: dict[str, str] = {}
    for path, style in _STROKE.findall(svg):
        strokes[style] = f"{strokes.get(style, '')}{path} "
    joined = iter(["".join(f"<path d='{path}' style='{style}'/>\n" for style, path in strokes.items())])
    return _STROKE.sub(lambda _: next(joined, ""), svg)
