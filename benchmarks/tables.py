"""Reading and writing tables at a usual size and at many times that, beside pandas, which checks nothing."""

import io
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measuring import Result, median_ms
from chemwidgets import read_table
from chemwidgets.common.tables import to_csv, to_xlsx


def peak_mb(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def run():
    rng = np.random.default_rng(0)
    for rows, repeats in ((30, 11), (10_000, 3), (100_000, 1)):
        table = (
            pd.DataFrame(rng.normal(50, 10, (rows, 9)).round(4))
            .add_prefix("x")
            .assign(solvent=rng.choice(["THF", "DMF"], rows))
        )
        european = table.to_csv(sep=";", decimal=",", index=False).encode()
        forms = {
            "CSV": (to_csv(table), pd.read_csv),
            "CSV with decimal commas": (european, partial(pd.read_csv, sep=";", decimal=",")),
        }
        if rows <= 10_000:
            forms["xlsx"] = to_xlsx(table), pd.read_excel
        for name, (content, theirs) in forms.items():
            ours = median_ms(partial(read_table, content), repeats)
            baseline = median_ms(lambda content=content, theirs=theirs: theirs(io.BytesIO(content)), repeats)
            yield Result(f"`read_table`, {name}, {rows:,} x 10", ours, baseline, "pandas")
    yield Result(
        "`read_table`, CSV, 100,000 x 10: peak memory", peak_mb(partial(read_table, forms["CSV"][0])), unit="MB"
    )
