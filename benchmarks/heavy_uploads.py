"""For each app, a file with as many rows as it allows in the job that makes it work hardest."""

import numpy as np
import pandas as pd

from chemwidgets import molecules
from chemwidgets.adsorption.io.grids import MAX_CANDIDATES
from chemwidgets.doe.columns.limits import MAX_ROWS
from chemwidgets.molecules.training import MOST_ROWS_FOR_PROCESS
from chemwidgets.nudging.io.reading import MOST_ROWS
from chemwidgets.tga.measured.runs import MAX_SAMPLES


def _doe(rng, rows):
    table = pd.DataFrame(rng.uniform(-1, 1, (rows, 30)).round(3)).add_prefix("x")
    return table.assign(**{"yield": table.x0 + table.x1 * table.x2 + rng.normal(size=rows)})


def _adsorption(rng, rows):
    pressure, share = 10 ** rng.uniform(-2, 2, rows), rng.uniform(0.01, 0.99, rows)
    load = pressure * share / (1 + pressure * share)
    columns = {"Pressure (bar)": pressure, "Temperature (K)": rng.uniform(250, 400, rows), "CO2_mole_frac": share}
    return pd.DataFrame(columns | {"CO2 uptake (mg/g)": 100 * load, "CH4 uptake (mg/g)": 20 * (1 - load)}).round(5)


def _tga(rng, rows):
    celsius = np.linspace(30, 800, rows)
    mass = 2 + sum(2 / (1 + np.exp((celsius - step) / 12)) for step in (220, 330, 450, 600))
    columns = {"Time (min)": (celsius - 30) / 10, "Temperature (°C)": celsius}
    return pd.DataFrame(columns | {"Mass (mg)": mass + rng.normal(0, 0.002, rows)}).round(6)


def _nudging(rng, rows):
    table = pd.DataFrame(rng.integers(0, 10, (rows, 9))).add_prefix("x").assign(nudge=rng.integers(0, 2, rows))
    return table.assign(outcome=(table.x0 + table.nudge * table.x1 + rng.normal(0, 5, rows)).round().astype(int))


def _molecules(rng, rows):
    """The most that the Gaussian process takes. More go to a network, whose peak of memory is much the same."""
    return molecules.example(rows, seed=0)


_TABLES = {
    "doe": (_doe, MAX_ROWS),
    "adsorption": (_adsorption, MAX_CANDIDATES),
    "tga": (_tga, MAX_SAMPLES),
    "nudging": (_nudging, MOST_ROWS),
    "molecules": (_molecules, MOST_ROWS_FOR_PROCESS),
}


def heavy_upload(tool, percent=100):
    make, rows = _TABLES[tool]
    return make(np.random.default_rng(0), rows * percent // 100).to_csv(index=False).encode()
