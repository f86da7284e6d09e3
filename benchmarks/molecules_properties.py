"""The default on solubility, logD and solvent shifts, beside what a chemist would otherwise use.

Random splits are `molecules.split` with seeds 0 to 2, and the scaffold split has seed 0. The baselines use none of
our features: they are scikit-learn's, on all of RDKit's descriptors.
"""

from functools import cache

import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import Descriptors
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from benchmarks.measuring import Result
from chemwidgets import molecules
from tests.reference_data import reference_folder

SOLUBILITY = "measured log solubility in mols per litre"
# The name, the file, the target, how many random rows, the split, and the RMSE to reach.
TASKS = [
    ("ESOL, random", "esol", SOLUBILITY, None, "random", 0.56),
    ("ESOL, scaffold", "esol", SOLUBILITY, None, "scaffold", 0.63),
    ("Lipophilicity, 1,500 rows", "lipophilicity", "exp", 1_500, "random", 0.70),
    ("Lipophilicity, all", "lipophilicity", "exp", None, "random", 0.58),
]


def read(name, rows=None):
    table = pd.read_csv(reference_folder() / "molecules" / f"{name}.csv.gz")
    return table.sample(rows, random_state=0) if rows else table


def splits(name, target, rows, by):
    data = molecules.load(read(name, rows)[["smiles", target]], target)
    return [molecules.split(data, by, seed=seed) for seed in range(3 if by == "random" else 1)]


@cache
def _descriptors(smiles):
    values = np.array(list(Descriptors.CalcMolDescriptors(Chem.MolFromSmiles(smiles)).values()), float)
    return np.nan_to_num(values).clip(-1e6, 1e6)


def baseline_errors(training, test):
    known, new = (np.array([_descriptors(text) for text in data.smiles]) for data in (training, test))
    scaler = StandardScaler().fit(known)
    known, new = (scaler.transform(each).clip(-5, 5) for each in (known, new))  # a few descriptors have wild tails
    vectors = TransformedTargetRegressor(SVR(C=10, gamma=0.3 / known.shape[1]), transformer=StandardScaler())
    trees = HistGradientBoostingRegressor(max_iter=300, random_state=0)
    return [molecules.rmse(each.fit(known, training.values).predict(new), test.values) for each in (vectors, trees)]


def shift_errors(target, seed):
    """The RMS error of each unseen dye's shifts from its own mean, and the RMS of those shifts."""
    data = molecules.load(read("chromophores_3k"), target, conditions=["Solvent"])
    training, test = molecules.split(data, seed=seed)
    rows = pd.DataFrame({"error": molecules.evaluate(training, test).errors, "true": test.values})
    return np.sqrt(((rows - rows.groupby(test.smiles).transform("mean")) ** 2).mean()).to_numpy()


def run():
    for what, *task, goal in TASKS:
        sides = splits(*task)
        ours = [molecules.evaluate(*each) for each in sides]
        error, covered = np.mean([each.rmse for each in ours]), 100 * np.mean([each.coverage for each in ours])
        vectors, trees = np.mean([baseline_errors(*each) for each in sides], axis=0)
        yield Result(f"{what}: RMSE", error, vectors, "support vectors", "", at_most=goal, ratio_at_least=1)
        yield Result(f"{what}: RMSE", error, trees, "gradient boosting", "", ratio_at_least=1)
        yield Result(f"{what}: outside the 95% intervals", 100 - covered, unit="%", at_most=10)
    for target, ratio in (("Emission max (nm)", 1 / 0.7), ("Absorption max (nm)", 1)):
        ours, ignored = np.mean([shift_errors(target, seed) for seed in range(3)], axis=0)
        yield Result(f"{target}: shift between solvents", ours, ignored, "ignoring it", "nm", ratio_at_least=ratio)
