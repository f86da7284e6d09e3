"""Accuracy on real molecules. The test rows are those whose index, from 0, leaves 4 when divided by 5."""

import time

import numpy as np
import pandas as pd

from benchmarks.measuring import Result
from chemwidgets import molecules
from tests.reference_data import reference_folder


def sides(name, target):
    data = molecules.load(reference_folder() / "molecules" / f"{name}.csv.gz", target)
    return tuple(data.take(np.flatnonzero((data.rows % 5 == 4) == is_test)) for is_test in (False, True))


def scored(what, training, test, at_most=None, **options):
    """From SMILES to predictions, as a user would go."""
    start = time.perf_counter()
    found = molecules.train(pd.DataFrame({"smiles": training.smiles, "y": training.values}), **options).predict(
        test.smiles
    )
    seconds = time.perf_counter() - start
    covered = 100 * np.mean((found["low"] <= test.values) & (test.values <= found["high"]))
    yield Result(f"{what}: RMSE", molecules.rmse(found["prediction"], test.values), unit="eV", at_most=at_most)
    yield Result(f"{what}: intervals cover {covered:.1f}%, so are off by", abs(covered - 95), unit="%", at_most=2)
    yield Result(f"{what}: train and predict", seconds, unit="s", at_most=12)


def run():
    training, test = sides("cep_gap_10k", "gap")
    for result in molecules.baselines(training, test).values():
        yield Result(result.title, result.rmse, unit="eV")
    yield from scored("Default, 8,002 rows", training, test, 0.060)
    yield from scored("Default, first 1,000 rows", training.take(np.arange(1000)), test, 0.095)
    shares = [100 * molecules.evaluate(training.take(np.arange(1000) + 1000 * k), test).coverage for k in range(8)]
    what = f"Default, each of eight thousands: intervals cover {min(shares):.1f} to {max(shares):.1f}%"
    yield Result(
        f"{what}, and their mean of {np.mean(shares):.1f}% is off by", abs(np.mean(shares) - 95), unit="%", at_most=2
    )
    yield from scored("Large-data model, 8,002 rows", training, test, 0.075, large=True)
    data = molecules.load(reference_folder() / "molecules" / "cep_gap_10k.csv.gz")
    yield from scored("Default, scaffold split", *molecules.split(data, "scaffold"))
