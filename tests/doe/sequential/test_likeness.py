import numpy as np
import pandas as pd
import pytest

from chemwidgets import doe

SCREEN = doe.example_screen()
NAMED = SCREEN.drop(columns="ligand SMILES")
SMILES = SCREEN[["ligand", "ligand SMILES"]].drop_duplicates()
MADE = NAMED[NAMED["ligand"] != "RuPhos"].sample(60, random_state=0)
UNTRIED = NAMED[NAMED["ligand"] == "RuPhos"]


def predicted(results=MADE, new=UNTRIED, **options):
    return doe.suggest(results, "yield", **{"candidates": NAMED} | options).prediction(new)["prediction"].to_numpy()


def test_a_structure_tells_of_a_ligand_that_was_never_tried():
    errors = [np.abs(predicted(**options) - UNTRIED["yield"]).mean() for options in ({"structures": SMILES}, {})]
    assert errors[0] < 0.8 * errors[1]


def test_every_way_to_give_structures_is_the_same(tmp_path):
    SMILES.to_csv(tmp_path / "ligands.csv", index=False)
    by_name = dict(SMILES.to_numpy())
    expected = predicted(candidates=SCREEN)
    for structures in (SMILES, tmp_path / "ligands.csv", by_name, {"ligand": by_name}, SMILES.set_index("ligand")):
        assert predicted(structures=structures) == pytest.approx(expected)
    results, new, candidates = (table.replace(by_name) for table in (MADE, UNTRIED, NAMED))
    assert predicted(results, new, candidates=candidates) == pytest.approx(expected)
    assert predicted(candidates=SCREEN, structures=False) == pytest.approx(predicted())


def test_two_smiles_of_one_structure_are_one_level_and_capitals_count():
    candidates = pd.DataFrame({"solvent": ["CCO", "c1ccccc1", "C1CCCCC1", "CC#N"]})
    results = pd.DataFrame({"solvent": ["OCC", "C1=CC=CC=C1"], "yield": [10, 50]})
    assert sorted(doe.suggest(results, "yield", candidates=candidates).table.index) == [2, 3]


def test_a_bad_smiles_is_named_and_costs_no_level():
    broken = dict(SMILES.to_numpy()) | {"XPhos": "c1ccc"}
    suggestion = doe.suggest(MADE, "yield", candidates=NAMED, structures=broken, fixed={"ligand": "XPhos"})
    assert any("SMILES of ligand = XPhos cannot be read" in note for note in suggestion.notes)
    assert suggestion.table["prediction"].notna().all()


def test_the_results_decide_how_far_descriptors_are_trusted():
    rng = np.random.default_rng(0)
    size = pd.DataFrame({"size": np.linspace(0, 1, 24)}, [f"L{number}" for number in range(24)])
    results = pd.DataFrame({"ligand": np.repeat(size.index, 2), "temp": [20, 60] * 24})
    factors = {"ligand": list(size.index), "temp": (20, 60)}

    def trust(effects):
        made = results.assign(y=np.repeat(effects, 2) + rng.normal(0, 0.05, 48))
        return doe.suggest(made, "y", factors=factors, descriptors={"ligand": size}).importance.loc["ligand"].iloc[-1]

    assert trust(np.sin(3 * size["size"].to_numpy())) > 0.9
    assert trust(rng.normal(size=24)) < 0.4
