"""Timing, and one row of results."""

import statistics
import time
from dataclasses import dataclass

HEADER = "| What | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Result:
    """A figure where less is better. `at_most` limits ours; `ratio_at_least` limits the baseline's over ours."""

    what: str
    ours: float
    baseline: float | None = None
    baseline_name: str = ""
    unit: str = "ms"
    at_most: float | None = None
    ratio_at_least: float | None = None

    @property
    def met(self):
        small_enough = self.at_most is None or self.ours <= self.at_most
        return small_enough and (self.ratio_at_least is None or self.baseline / self.ours >= self.ratio_at_least)

    def __str__(self):
        targets = [f"≤ {self.at_most:g} {self.unit}"] if self.at_most is not None else []
        targets += [f"≥ {self.ratio_at_least:g}x"] if self.ratio_at_least is not None else []
        cells = [self.what, self._figure(self.ours), "", "", ", ".join(targets) + ("" if self.met else " **missed**")]
        if self.baseline is not None:
            ratio = self.baseline / self.ours
            cells[2:4] = f"{self._figure(self.baseline)} ({self.baseline_name})", f"{ratio:.{1 + (ratio < 1)}f}x"
        return f"| {' | '.join(cells)} |"

    def _figure(self, value):
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


@dataclass(frozen=True)
class Figure:
    """A cell of a `Row`. It is bold if its value is over `at_most`."""

    value: float
    pattern: str = "{:,.0f} ms"
    at_most: float = float("inf")

    @property
    def met(self):
        return self.value <= self.at_most

    def __str__(self):
        text = self.pattern.format(self.value)
        return text if self.met else f"**{text}**"


class Row:
    """Several figures in one line of a table, for a module that has a `HEADER` of its own."""

    def __init__(self, *cells):
        self.cells = cells
        self.met = all(cell.met for cell in cells if isinstance(cell, Figure))

    def __str__(self):
        return f"| {' | '.join(map(str, self.cells))} |"


def header(*titles):
    return f"{Row(*titles)}\n{'|---' * len(titles)}|"


def print_table(heading, rows):
    """Print each row as it comes, and return how many missed a target."""
    print(heading)
    missed = 0
    for row in rows:
        print(row, flush=True)
        missed += not row.met
    return missed


def median_ms(function, repeats=21):
    """The median time of a call, after one to warm up."""
    function()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)
