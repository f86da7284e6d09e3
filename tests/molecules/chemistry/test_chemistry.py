"""Graphs, Hückel theory and similarity, against textbooks and RDKit."""

from collections import Counter

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.Scaffolds import MurckoScaffold

from chemwidgets import InputError, molecules
from chemwidgets.molecules.chemistry.features import chunks, parse_chunk
from chemwidgets.molecules.chemistry.fragments import Similarity, fingerprints
from chemwidgets.molecules.chemistry.huckel import PiSystems
from chemwidgets.molecules.learners.huckel_fit import FittedHuckel, refine, textbook_huckel


def graphs(*smiles):
    return parse_chunk(smiles)[0].graphs


def same_partition(first, second):
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


@pytest.mark.parametrize(
    ("smiles", "homo", "lumo"),
    [
        ("C=C", -1, 1),
        ("C=CC=C", -0.618, 0.618),
        ("C=CC=CC=C", -0.445, 0.445),
        ("c1ccc2ccccc2c1", -0.618, 0.618),
        ("c1ccc2cc3ccccc3cc2c1", -0.414, 0.414),
        ("c1ccc2cccc2cc1", -0.477, 0.400),  # azulene
        ("C=C[CH2+]", -1.414, 0),
        ("C=C[CH2-]", 0, 1.414),
        ("[cH-]1cccc1", -0.618, 1.618),
        ("C=O", -1.618, 0.618),
        ("C1=CC=C[SiH2]1", -0.618, 0.618),  # butadiene, since the silicon is saturated
        ("CC=CC.[Na+].[Cl-]", -1, 1),
        ("CCO", -3, 3),  # no π system
    ],
)
def test_frontier_levels_are_the_textbooks(smiles, homo, lumo):
    levels = molecules.featurise(["c1ccccc1", smiles, "C"], "huckel").iloc[1]
    assert levels[["HOMO", "LUMO", "Hückel gap"]].tolist() == pytest.approx([homo, lumo, lumo - homo], abs=1e-3)


@pytest.mark.parametrize(
    ("smiles", "atoms", "electrons"),
    [
        ("c1ccncc1", 6, 6),
        ("c1cc[nH]c1", 5, 6),
        ("c1cc[se]c1", 5, 6),
        ("Nc1ccccc1", 7, 8),
        ("N#Cc1ccccc1", 8, 8),
        ("[O-][N+](=O)c1ccccc1", 9, 10),
        ("CS(=O)(=O)c1ccccc1", 6, 6),
        ("C[n+]1ccccc1", 6, 6),
    ],
)
def test_pi_electrons_are_counted(smiles, atoms, electrons):
    system = PiSystems(graphs(smiles))
    assert (system.members.sum(), system.electrons[system.members].sum()) == (atoms, electrons)


def test_orbitals_found_together_are_those_found_one_at_a_time(table):
    odd = ["c1ccccc1", "C=C", "CCO", "C=CCC=C", "c1ccccc1Cc1ccccc1", "C=C[CH2+]", "C=C" * 60, "c1ccc2cc3ccccc3cc2c1"]
    smiles = [*odd, *table["smiles"][:60]] * 3

    def orbitals(*some):
        systems = PiSystems(graphs(*some))
        return systems.solve(systems.h, systems.k)

    together, alone = orbitals(*smiles), [orbitals(text) for text in smiles]
    assert together.energies == pytest.approx(np.vstack([each.energies for each in alone]), abs=1e-9)
    assert together.amplitudes**2 == pytest.approx(np.vstack([each.amplitudes for each in alone]) ** 2, abs=1e-6)


def test_the_jacobian_matches_finite_differences(data):
    sample = data.molecules.graphs.take(np.arange(30))
    values = (data.values[:30] - 2) / 0.6
    model = refine(textbook_huckel(sample, values), sample, values, 2)
    direction = np.random.default_rng(0).standard_normal(len(model.weights))
    up, down = (FittedHuckel(model.keys, model.weights + h * direction).solve(sample).prediction for h in (1e-6, -1e-6))
    assert (up - down) / 2e-6 == pytest.approx(model.solve(sample).jacobian @ direction, rel=1e-3, abs=1e-3)


def test_identity_and_scaffold_agree_with_rdkit(table):
    original = [*table["smiles"], "Cc1ccccc1", "Oc1ccncc1", "C1CCC2CCCCC2C1", "C1CCC(C1)C1CCCC1", "O=C1CCCCC1"]
    mols = [Chem.MolFromSmiles(text) for text in original]
    rewritten = [Chem.MolToRandomSmilesVect(mol, 1, randomSeed=1)[0] for mol in mols]
    ours = graphs(*original, *rewritten)
    assert same_partition(ours.identities, 2 * [Chem.MolToSmiles(mol) for mol in mols])
    skeletons = [MurckoScaffold.GetScaffoldForMol(MurckoScaffold.MakeScaffoldGeneric(mol)) for mol in mols]
    assert same_partition(ours.scaffolds(), 2 * [Chem.MolToSmiles(mol) for mol in skeletons])


def test_taking_rows_equals_parsing_them(table):
    rows = np.array([7, 2, 2, 90])
    taken, parsed = graphs(*table["smiles"]).take(rows), graphs(*table["smiles"].iloc[rows])
    assert np.array_equal(taken.atoms, parsed.atoms)
    assert np.array_equal(taken.bonds, parsed.bonds)


def test_similarity_is_minmax_of_the_counts(data):
    sample = data.molecules.graphs.take(np.arange(40))
    counts = [
        Counter(np.concatenate([shell[sample.owner == row] for shell in sample.environments])) for row in range(40)
    ]
    expected = [[(a & b).total() / (a | b).total() for b in counts] for a in counts]
    assert Similarity(fingerprints(sample))(fingerprints(sample)) == pytest.approx(np.array(expected), abs=0.01)


def test_descriptors_and_counts_of_bithiophene():
    found = molecules.featurise(["c1ccc(s1)-c1cccs1"], "descriptors").iloc[0]
    assert found[["C", "S", "H", "rings", "π atoms", "chain bonds"]].tolist() == [8, 2, 6, 2, 10, 1]
    assert found["mass"] == pytest.approx(165.99, abs=0.01)
    assert sorted(molecules.featurise(["c1ccccc1"], "morgan").data) == [6, 6, 6]
    with pytest.raises(InputError, match="row 2"):
        molecules.featurise(["C", "C("], "bits")


def test_the_example_is_as_described(table):
    assert set(molecules.featurise(table["smiles"], "descriptors")["rings"]) == set(range(3, 10))
    assert "simulated" in table.attrs["notes"][0]
    noise = table["gap"] - molecules.example(150, noise=0)["gap"]
    assert noise.std() == pytest.approx(0.04, rel=0.2)


def test_long_smiles_are_parsed_a_few_at_a_time():
    """Each one's adjacency matrix takes 6 MB, and 800 at once took gigabytes."""
    assert max(rows.stop - rows.start for rows in chunks(["C" * 900] * 800)) < 15
    assert chunks(["CCO"] * 2_501) == [slice(0, 2_500), slice(2_500, 2_501)]
