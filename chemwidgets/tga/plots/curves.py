"""What the figures of runs share."""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.plotting import Plot
from chemwidgets.tga.captions import run_labels
from chemwidgets.tga.lab_units import celsius
from chemwidgets.tga.measured.runs import Run

Against = Literal["temperature", "time"]
Numbers = Sequence[int] | None
"""What the legend numbers the runs, which also sets their colours; by default 1, 2, 3..."""

TEMPERATURE, TIME = "Temperature (°C)", "Time (min)"


def plot_against(against: Against, title: str, y: str) -> Plot:
    require_choice(against, get_args(Against), "abscissa")
    return Plot(title, TEMPERATURE, y) if against == "temperature" else Plot(f"{title} against time", TIME, y)


def abscissa(run: Run, against: Against) -> Floats:
    values: Floats = celsius(run.temperature) if against == "temperature" else (run.time - run.time[0]) / 60
    return values


def legend(runs: Sequence[Run], numbers: Numbers) -> Iterator[tuple[str, int]]:
    """The label and the colour of each run."""
    numbers = range(1, len(runs) + 1) if numbers is None else list(numbers)
    if len(numbers) != len(runs):
        raise InputError(f"Give a number for each of the {len(runs)} runs.")
    return zip(run_labels(runs, numbers), (number - 1 for number in numbers), strict=True)


def joined(curves: Sequence[Floats]) -> Floats:
    """Curves end to end with gaps between, to be drawn as one line."""
    return np.concatenate([np.append(curve, np.nan) for curve in curves])
