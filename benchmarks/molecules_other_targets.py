"""The default beside a random forest on other real sets, split as in `molecules_accuracy`."""

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from sklearn.ensemble import RandomForestRegressor

from benchmarks.measuring import Result
from benchmarks.molecules_accuracy import sides
from chemwidgets import molecules

SETS = [
    ("hopv15", "electrochemical_gap", "eV"),
    ("hopv15", "optical_gap", "eV"),
    ("hopv15", "PCE", "%"),
    ("qm9_499", "gap", "hartree"),
    ("cep_pce_30k", "PCE", "%"),
]


def forest_rmse(training, test):
    """scikit-learn's default forest on RDKit's Morgan counts of radius 2, with none of our code."""
    generator = rdFingerprintGenerator.GetMorganGenerator(2)
    known, new = (
        np.array([generator.GetCountFingerprintAsNumPy(Chem.MolFromSmiles(text)) for text in data.smiles], np.float32)
        for data in (training, test)
    )
    forest = RandomForestRegressor(random_state=0, n_jobs=-1).fit(known, training.values)
    return molecules.rmse(forest.predict(new), test.values)


def run():
    for name, target, unit in SETS:
        training, test = sides(name, target)
        result = molecules.evaluate(training, test)
        what = f"{name}, {target}: RMSE (intervals cover {result.coverage:.0%} of {len(test):,})"
        yield Result(what, result.rmse, forest_rmse(training, test), "forest on Morgan counts", unit, ratio_at_least=1)
