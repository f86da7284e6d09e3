"""The practical at full size, through the batch commands: train on a million molecules and predict 824,230.

CHEMWIDGETS_MILLION_ROWS sets the number of training rows. CHEMWIDGETS_MILLION_FOLDER keeps the generated files,
which take about as long to make as the benchmark takes to run.
"""

import gzip
import os
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache, partial, reduce
from operator import or_
from pathlib import Path

import numpy as np
import psutil
from rdkit import Chem

from benchmarks.measuring import Result
from chemwidgets import molecules
from chemwidgets.common.files import atomic_write
from chemwidgets.common.parallel import parallel_map
from chemwidgets.molecules.chemistry.features import CHUNK_ROWS, FEATURES, parse_chunk, practical_generator
from chemwidgets.molecules.examples.simulation import random_smiles, simulated_gaps

TRAINING_ROWS = int(os.environ.get("CHEMWIDGETS_MILLION_ROWS", 1_000_000))
TEST_ROWS = round(TRAINING_ROWS * 0.82423)
FOLDER = Path(os.environ.get("CHEMWIDGETS_MILLION_FOLDER") or Path(tempfile.gettempdir(), "chemwidgets-million"))
NOISE = 0.04  # eV
_BITS = ",".join(FEATURES["bits"].names)
_HEADERS = {"train": f"smiles,{_BITS},gap\n", "test": f"Id,smiles,{_BITS}\n", "truth": "Id,gap\n"}


@cache
def _block_bits(before, block, after):
    """A block's share of the bits, as an integer. At radius 1 they depend only on the blocks next to it."""
    first = Chem.MolFromSmiles(before).GetNumAtoms()
    atoms = list(range(first, first + Chem.MolFromSmiles(block).GetNumAtoms()))
    trio = Chem.MolFromSmiles("-".join(filter(None, [before, block, after])))
    return sum(1 << bit for bit in practical_generator().GetFingerprint(trio, fromAtoms=atoms).GetOnBits())


def _bits(smiles):
    """The practical's bits without parsing each molecule, which would double the time to make the files."""
    chains = (["", *text.split("-"), ""] for text in smiles)
    packed = b"".join(reduce(or_, map(_block_bits, c, c[1:], c[2:])).to_bytes(32, "little") for c in chains)
    bits = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").reshape(len(smiles), -1)
    assert (bits[:10] == molecules.featurise(smiles[:10], "bits").to_numpy()).all()
    return [row.tobytes().decode() for row in np.where(bits, b",1.0", b",0.0")]


def _part(kind, rows, start):
    """One chunk of a file, packed. Its molecules depend only on where it starts, so a short file begins a long one."""
    rng = np.random.default_rng([int(kind != "train"), start])
    smiles, ids = random_smiles(CHUNK_ROWS, rng)[: rows - start], range(start + 1, rows + 1)
    if kind == "test":
        lines = map("{},{}{}\n".format, ids, smiles, _bits(smiles))
    else:
        gaps = simulated_gaps(parse_chunk(smiles)[0].graphs)
        if kind == "truth":
            lines = map("{},{:.5f}\n".format, ids, gaps)
        else:
            lines = map("{}{},{:.2f}\n".format, smiles, _bits(smiles), rng.normal(gaps, NOISE))
    return gzip.compress("".join(lines).encode(), 3)


def generate(kind, rows):
    """The path of a gz file in the practical's layout, made unless it is there already."""
    path = FOLDER / f"{kind}-{rows}.csv.gz"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as stream:
            stream.write(gzip.compress(_HEADERS[kind].encode()))
            stream.writelines(parallel_map(partial(_part, kind, rows), range(0, rows, CHUNK_ROWS)))
    return path


def command(*arguments):
    """Run `chemwidgets molecules ...`. Returns its minutes, and the peak GB of it and its workers together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "chemwidgets", "molecules", *map(str, arguments)], stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.2)
    if process.returncode:
        raise RuntimeError(f"chemwidgets molecules {arguments[0]} failed")
    return (time.perf_counter() - start) / 60, peak / 1e9


def run():
    train, train_tenth = generate("train", TRAINING_ROWS), generate("train", TRAINING_ROWS // 10)
    test, test_tenth = generate("test", TEST_ROWS), generate("test", TEST_ROWS // 10)
    truth = generate("truth", TEST_ROWS // 10)
    with tempfile.TemporaryDirectory() as folder:
        model, output = Path(folder, "model.npz"), Path(folder, "predictions.csv")
        train_minutes, train_memory = command("train", train, model)
        yield Result(f"Train on {TRAINING_ROWS:,}", train_minutes, unit="min")
        minutes, memory = command("predict", model, test, output)
        assert output.read_bytes().count(b"\n") == TEST_ROWS + 1
        yield Result(f"Predict {TEST_ROWS:,}", minutes, unit="min")
        yield Result("Train and predict", train_minutes + minutes, unit="min", at_most=6)
        yield Result("Peak memory, with workers", max(train_memory, memory), unit="GB", at_most=4)
        from_all = molecules.score(output, truth).rmse

        command("train", train_tenth, model)
        _, memory_of_tenth = command("predict", model, test_tenth, output)
        yield Result("Memory to predict", memory, memory_of_tenth, "a tenth of the file", "GB", ratio_at_least=0.85)
        what, fewer = f"RMSE against {TEST_ROWS // 10:,} noise-free labels", f"trained on {TRAINING_ROWS // 10:,}"
        yield Result(what, from_all, molecules.score(output, truth).rmse, fewer, "eV", ratio_at_least=1.15)
