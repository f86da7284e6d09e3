"""Generating and inverting databases: speed, memory and accuracy on random materials."""

import math
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import numpy as np
import psutil

from benchmarks.measuring import Result, median_ms
from chemwidgets import tga
from chemwidgets.common.units import GAS_CONSTANT

MATERIALS = 100
R2_TARGETS = {1: 0.98, 2: 0.98, 3: 0.85}


def euler_loop(labels, exp):
    """One row of features by the trees study's step, in plain Python."""
    row = []
    for seconds in (24, 12, 4, 3):
        left = labels[6:9]
        for step in range(266):
            temperature, total = 293.15 + 2 * step, 0.0
            for at in range(3):
                rate = labels[9 + at] * left[at] * exp(-labels[12 + at] / (GAS_CONSTANT * temperature))
                left[at] = max(left[at] - rate * seconds, 0)
                total += rate
            row.append(total)
    return row


def generation():
    rows = tga.generate_database(20).labels.to_numpy().tolist()
    loops = {
        name: 1000 * median_ms(lambda exp=exp: [euler_loop(row, exp) for row in rows], 5) / len(rows)
        for name, exp in (("np.exp", np.exp), ("math.exp", math.exp))
    }
    for method in ("exact", "euler"):
        ours = median_ms(lambda method=method: tga.generate_database(5000, method=method), 7) / 5
        for name, loop in loops.items():
            target = 100 if name == "np.exp" else None
            yield Result(f"Generate a row, {method}", ours, loop, f"Euler loop, {name}", "µs", ratio_at_least=target)


def command(*arguments):
    """The seconds that a batch command takes, and the most memory that it and its workers hold, in MB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "chemwidgets", "tga", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 2**20


def batch_commands():
    with tempfile.TemporaryDirectory() as folder:
        for size, layout in ((30_000, "npy"), (200_000, "npy"), (12_000, "csv")):
            seconds, peak = command("generate", f"{folder}/{size}", "--size", size, "--layout", layout, "--jobs", 2)
            yield Result(f"Write {size:,} rows as {layout}", seconds, unit="s")
            yield Result("Its peak memory, with 2 workers", peak, unit="MB", at_most=500)
        tga.write_database(f"{folder}/small", 1500, noise=0.01)
        one, two = (command("invert", f"{folder}/small", "-o", f"{folder}/out.csv", "--jobs", n)[0] for n in (1, 2))
        yield Result("Invert 1,500 rows on 2 cores", two, one, "1 core", "s", ratio_at_least=1.7)


def accuracy(size, made_by, noise, inverted_by):
    """Scores against the noise-free curves, with the milliseconds a material, for each count."""
    for count in (1, 2, 3):
        measured, clean = (tga.generate_database(size, count, method=made_by, noise=each) for each in (noise, 0))
        start = time.perf_counter()
        predicted = tga.invert(measured.features, method=inverted_by, n_jobs=1)
        milliseconds = 1000 * (time.perf_counter() - start) / size
        yield count, tga.evaluate(predicted, clean, method=inverted_by).scores.loc[count], milliseconds


def inversion():
    for method in ("exact", "euler"):
        for count, scores, _ in accuracy(MATERIALS, method, 0, method):
            yield Result(
                f"Count wrong: {count}, {method}, no noise", 100 - 100 * scores["count_right"], unit="%", at_most=1
            )
        for count, scores, milliseconds in accuracy(MATERIALS, method, 0.01, method):
            case = f"{count}, {method}, 1% noise"
            yield Result(f"Count wrong: {case}", round(100 - 100 * scores["count_right"], 6), unit="%", at_most=7)
            for name, words in (("r2_E", "a missed component as 0"), ("r2_E_count_right", "where the count is right")):
                yield Result(f"1 − R² of E, {words}: {case}", 1 - scores[name], unit="", at_most=1 - R2_TARGETS[count])
            yield Result(f"NRMSE, 95th percentile: {case}", scores["nrmse_95"], unit="", at_most=0.001)
            yield Result(f"Invert a material: {case}", milliseconds, at_most=50)


def run():
    yield from generation()
    yield from inversion()
    yield from batch_commands()


def print_accuracy(size):
    """The accuracy table of docs/tga/trees.md."""
    for case in [(made, noise, made) for made in ("exact", "euler") for noise in (0, 0.01)] + [
        ("euler", 0.01, "exact")
    ]:
        for count, scores, _ in accuracy(size, *case):
            shown = scores[["count_right", "r2_E", "r2_E_count_right", "nrmse_95"]]
            print(*case, count, *(f"{name} {value:.4g}" for name, value in shown.items()), flush=True)


if __name__ == "__main__":
    print_accuracy(int(sys.argv[1]) if sys.argv[1:] else MATERIALS)
