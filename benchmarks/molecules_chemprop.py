"""The default beside chemprop, with its own defaults, on the splits of `molecules_properties`.

chemprop needs torch, so install it apart and set CHEMWIDGETS_CHEMPROP to its `chemprop` command. Without that, this
benchmark does nothing. CHEMWIDGETS_CHEMPROP_TASKS keeps the tasks whose names start with it.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import Result
from benchmarks.molecules_properties import TASKS, splits
from chemwidgets import molecules


def chemprop_error(command, training, test):
    """A tenth of the training rows choose its best epoch."""
    is_validation = np.random.default_rng(0).permutation(len(training)) < len(training) // 10
    parts = [training.table.assign(side=np.where(is_validation, "val", "train")), test.table.assign(side="test")]
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(parts).set_axis(["smiles", "y", "side"], axis=1).to_csv(Path(folder, "data.csv"), index=False)
        options = "-i data.csv -o out --target-columns y --splits-column side --pytorch-seed 0 --accelerator cpu"
        done = subprocess.run([command, "train", *options.split()], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"chemprop failed: {done.stderr[-2000:]}")
        found = pd.read_csv(Path(folder, "out", "model_0", "test_predictions.csv"))
    return molecules.rmse(found["y"], test.values)


def timed(work, sides):
    start = time.perf_counter()
    return np.mean([work(*each) for each in sides]), (time.perf_counter() - start) / len(sides)


def run():
    if not (command := os.environ.get("CHEMWIDGETS_CHEMPROP")):
        print("Set CHEMWIDGETS_CHEMPROP to compare with chemprop.", file=sys.stderr)
        return
    for what, *task, _ in TASKS:
        if what.startswith(os.environ.get("CHEMWIDGETS_CHEMPROP_TASKS", "")):
            sides = splits(*task)
            error, seconds = timed(lambda *each: molecules.evaluate(*each).rmse, sides)
            their_error, their_seconds = timed(lambda *each: chemprop_error(command, *each), sides)
            yield Result(f"{what}: RMSE", error, their_error, "chemprop", "")
            yield Result(f"{what}: train and predict", seconds, their_seconds, "chemprop", "s", ratio_at_least=2)
