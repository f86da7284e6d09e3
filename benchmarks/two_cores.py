"""The long jobs on two cores beside one, with the workers already started."""

import tempfile
import time

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from benchmarks.measuring import Result
from chemwidgets import adsorption, molecules, nudging, tga


def write_database():
    with tempfile.TemporaryDirectory() as folder:
        tga.write_database(folder, 12_000, 3, layout="csv")


def seconds(job, workers):
    with parallel_config(n_jobs=workers), threadpool_limits(1):
        start = time.perf_counter()
        job()
        return time.perf_counter() - start


def run():
    features = tga.generate_database(600, n_components=3, seed=5).features
    smiles = molecules.example(2000, seed=5)["smiles"].tolist() * 10
    jobs = {
        "TGA database, 12,000 rows as CSV": write_database,
        "TGA inversion, 600 materials": lambda: tga.invert(features),
        "Molecule features, 20,000": lambda: molecules.featurise(smiles, "morgan"),
        "Nudging sweep, 24 studies": lambda: nudging.sweep("noise_frac", [0.1, 0.5], repeats=12, n_samples=1000),
        "Kernel comparison, 19 sums": lambda: adsorption.compare_kernels(adsorption.example(), 3),
    }
    for name, job in jobs.items():
        seconds(job, 2)
        yield Result(name, seconds(job, 2), seconds(job, 1), "one core", unit="s", ratio_at_least=1.7)
