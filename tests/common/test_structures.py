import re

import numpy as np

from chemwidgets.common.structures.svg import draw


def crossings(svg):
    """How many pairs of drawn strokes cross each other, well inside both."""
    strokes = np.array(re.findall(r"M ([\d.]+),([\d.]+) L ([\d.]+),([\d.]+)", svg), dtype=float).view(complex)
    start, along = strokes[:, 0], strokes[:, 1] - strokes[:, 0]
    slant = (along[:, None].conj() * along).imag
    at = ((start - start[:, None]).conj() * along).imag / np.where(abs(slant) < 1e-6, np.inf, slant)
    inside = abs(at - 0.5) < 0.4
    return (inside & inside.T).sum() // 2


def test_a_bulky_ligand_is_drawn_with_no_ring_over_another():
    sphos, ruphos = (
        f"{tail}Oc1cccc(O{head})c1-c1ccccc1P(C1CCCCC1)C1CCCCC1" for tail, head in [("C", "C"), ("CC(C)", "C(C)C")]
    )
    assert [crossings(draw(smiles)) for smiles in (sphos, ruphos)] == [0, 0]
