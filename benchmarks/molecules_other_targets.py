"""The default beside a random forest on other real sets, by five-fold cross-validation or on a random split."""

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from sklearn.ensemble import RandomForestRegressor

from benchmarks.measuring import Result
from benchmarks.molecules_properties import read
from chemwidgets import molecules
from chemwidgets.molecules.analysis.splits import folds_of

# The file, the target, its unit, how many random rows, and how many of the five folds are tested.
SETS = [
    ("hopv15", "electrochemical_gap", "eV", None, 5),
    ("hopv15", "optical_gap", "eV", None, 5),
    ("hopv15", "PCE", "%", None, 5),
    ("qm9_499", "gap", "hartree", None, 5),
    ("qm9_499", "mu", "D", None, 5),
    ("cep_pce_30k", "PCE", "%", 3_000, 1),
]


def forest_errors(training, test):
    """scikit-learn's default forest on RDKit's Morgan counts of radius 2, with none of our code."""
    generator = rdFingerprintGenerator.GetMorganGenerator(2)
    known, new = (
        np.array([generator.GetCountFingerprintAsNumPy(Chem.MolFromSmiles(text)) for text in data.smiles], np.float32)
        for data in (training, test)
    )
    forest = RandomForestRegressor(random_state=0, n_jobs=-1).fit(known, training.values)
    return forest.predict(new) - test.values


def run():
    for name, target, unit, rows, n_folds in SETS:
        data = molecules.load(read(name, rows)[["smiles", target]], target)
        sides = [tuple(map(data.take, fold)) for fold in folds_of(data.molecules, 5)[:n_folds]]
        results = [molecules.evaluate(*each) for each in sides]
        ours, theirs = np.concatenate([r.errors for r in results]), np.concatenate([forest_errors(*s) for s in sides])
        covered = np.mean([result.coverage for result in results])
        what = f"{name}, {target}: RMSE (intervals cover {covered:.0%} of {len(ours):,})"
        goal = None if target == "mu" else 1  # a dipole depends on geometry, and is here to show that limit
        errors = molecules.rmse(ours, 0), molecules.rmse(theirs, 0)
        yield Result(what, *errors, "forest on Morgan counts", unit, ratio_at_least=goal)
