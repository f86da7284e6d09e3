"""Simulated molecules and gaps, for the built-in example and for tests of scale. No accuracy claim rests on them."""

from functools import lru_cache

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, checked_seed
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import annotate, notes_of
from chemwidgets.molecules.chemistry.features import parse_all
from chemwidgets.molecules.chemistry.graphs import Graphs
from chemwidgets.molecules.chemistry.huckel import PiSystems

NOTE = "These molecules are generated, and their gaps are simulated, not measured or from DFT."
MAX_MOLECULES = 200_000

# Each block is joined at its first atom and at the atom before its last bracket.
_BLOCKS = {
    "benzene": "c1ccc(cc1)",
    "pyridine": "c1ccc(nc1)",
    "pyridine, reversed": "c1ccc(cn1)",
    "pyrimidine": "c1cnc(nc1)",
    "pyrazine": "c1cnc(cn1)",
    "thiazole": "c1cnc(s1)",
    "thiazole, reversed": "c1ncc(s1)",
    "oxazole": "c1cnc(o1)",
    "pyrrole": "c1ccc([nH]1)",
    "furan": "c1ccc(o1)",
    "thiophene": "c1ccc(s1)",
    "selenophene": "c1ccc([se]1)",
    "cyclopentadiene": "C1=CC=C(C1)",
    "silole": "C1=CC=C([SiH2]1)",
    "naphthalene, 2,6": "c1ccc2cc(ccc2c1)",
    "naphthalene, 1,4": "c1ccc(c2ccccc12)",
    "quinoxaline": "c1ccc(c2nccnc12)",
    "benzothiadiazole": "c1ccc(c2nsnc12)",
    "benzoxadiazole": "c1ccc(c2nonc12)",
    "thiadiazolopyridine": "c1cnc(c2nsnc12)",
    "thienopyrazine": "c1sc(c2nccnc12)",
    "isothianaphthene": "c1sc(c2ccccc12)",
    "isobenzofuran": "c1oc(c2ccccc12)",
    "isoindole": "c1[nH]c(c2ccccc12)",
    "thieno[3,2-b]thiophene": "c1cc2sc(cc2s1)",
    "thieno[3,4-b]thiophene": "c1sc(c2sccc12)",
    "thienofuran": "c1sc(c2occc12)",
    "thienopyrrole": "c1sc(c2[nH]ccc12)",
    "selenophenothiophene": "c1sc(c2[se]ccc12)",
    "cyclopentathiophene": "c1sc(c2CC=Cc12)",
    "silolothiophene": "c1sc(c2[SiH2]C=Cc12)",
    "benzofuran": "c1cc2ccc(cc2o1)",
    "indole": "c1cc2ccc(cc2[nH]1)",
    "benzothiazole": "c1nc2ccc(cc2s1)",
    "fluorene": "c1ccc2c(c1)Cc1cc(ccc12)",
    "carbazole": "c1ccc2c(c1)[nH]c1cc(ccc12)",
    "benzodithiophene": "c1cc2cc3sc(cc3cc2s1)",
    "dithienosilole": "c1cc2[SiH2]c3cc(sc3c2s1)",
}
_FEWEST_RINGS, _MOST_RINGS = 3, 9
# By element and π electrons: h, k, and the shift that it gives to its neighbours' h.
_HETEROATOMS = {
    (7, 1): (0.62, 0.95, 0.07),
    (7, 2): (1.05, 0.72, 0.02),
    (8, 2): (1.60, 0.70, 0.12),
    (16, 2): (1.25, 0.62, 0.04),
    (34, 2): (0.85, 0.50, 0.03),
}
_SATURATED_SHIFTS = {6: -0.12, 14: 0.15}


def random_smiles(count: int, rng: np.random.Generator) -> list[str]:
    """Chains of blocks, each with 3 to 9 rings in all."""
    blocks = [(text, sum(map(text.replace("H2", "").count, "123")) // 2) for text in _BLOCKS.values()]
    fitting = {room: [block for block in blocks if block[1] <= room] for room in range(1, _MOST_RINGS + 1)}
    molecules = []
    for draws in rng.random((count, _MOST_RINGS + 1)).tolist():
        room, chain = _FEWEST_RINGS + int(draws.pop() * (_MOST_RINGS - _FEWEST_RINGS + 1)), []
        while room:
            text, rings = fitting[room][int(draws.pop() * len(fitting[room]))]
            chain.append(text)
            room -= rings
        molecules.append("-".join(chain))
    return molecules


def simulated_gaps(graphs: Graphs) -> Floats:
    """Gaps in eV from a Hückel model with parameters of its own, and three effects that the features lack.

    They are induction through two bonds, a twist at crowded links, and the exchange between HOMO and LUMO.
    """
    systems = PiSystems(graphs)
    element, neighbours, hydrogens, _, _ = graphs.atoms.T
    h, k, pull = np.zeros(len(element)), np.ones(len(element)), np.zeros(len(element))
    for (number, electrons), parameters in _HETEROATOMS.items():
        atoms = (element == number) & (systems.electrons == electrons)
        h[atoms], k[atoms], pull[atoms] = parameters
    for number, shift in _SATURATED_SHIFTS.items():
        pull[(element == number) & (neighbours == 4)] = shift
    induced = graphs.neighbour_sum(pull)
    h += induced + 0.3 * graphs.neighbour_sum(induced)

    first, second, _, rings = graphs.bonds.T
    crowding = graphs.neighbour_sum(hydrogens + 1.6 * (neighbours - hydrogens > 2)) - 1.6
    twist = np.where(rings == 0, np.radians(12 + 5 * crowding[first] * crowding[second]), 0)
    orbitals = systems.solve(h, k[first] * k[second] * np.cos(twist))
    overlap = np.bincount(graphs.owner, (orbitals.amplitudes[:, 1] * orbitals.amplitudes[:, 2]) ** 2, len(graphs))
    return np.asarray(0.25 + 2.5 * orbitals.gap + 3 * overlap)


def is_example(table: pd.DataFrame) -> bool:
    """Whether a table came from `example`, and so is simulated."""
    return NOTE in notes_of(table)


def example(count: int = 1_000, *, noise: float = 0.04, seed: int = 0, progress: Progress = silent) -> pd.DataFrame:
    """Generate conjugated molecules with simulated HOMO-LUMO gaps, for trying things out.

    Parameters
    ----------
    count : int
        How many, up to 200,000. Small molecules may come up twice.
    noise : float
        The standard deviation of the noise on each gap, in eV.
    seed : int
        Fixes every random choice.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    DataFrame
        `smiles`, and `gap` in eV.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> molecules.example(3).shape
    (3, 2)
    """
    if not 1 <= count <= MAX_MOLECULES:
        raise InputError(f"The example holds from 1 to {MAX_MOLECULES:,} molecules, not {count}.")
    rng = np.random.default_rng(checked_seed(seed))
    smiles = random_smiles(count, rng)
    gaps = simulated_gaps(parse_all(smiles, progress=progress)[0].graphs) + noise * rng.standard_normal(count)
    return annotate(pd.DataFrame({"smiles": smiles, "gap": gaps.round(3)}), units={"gap": "eV"}, notes=[NOTE])


@lru_cache(maxsize=1)
def shared_example(count: int) -> pd.DataFrame:
    """`example`, made once for the lab that opens on it and the code that recognises it. It must not be changed."""
    return example(count)
