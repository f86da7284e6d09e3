"""Figures of the molecules themselves, before any model."""

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.plotting import Axis, Colour, Plot, figure
from chemwidgets.molecules.analysis import screening
from chemwidgets.molecules.analysis.evaluation import Evaluation
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.wording import amount

_BINS = 30


@figure
def spread(data: Dataset | Model) -> Plot:
    """A histogram of the target."""
    counts, edges = np.histogram(data.values, _BINS)
    plot = Plot("Spread of the target", data.label, Axis("Molecules", include=(0,), whole=True), height=240)
    plot.bars((edges[1:] + edges[:-1]) / 2, counts, width=0.9 * (edges[1] - edges[0]))
    return plot.captioned(Caption(data.source, data.label).adding(f"{len(data.values):,} molecules"))


@figure
def bits(data: Dataset) -> Plot:
    """How many molecules have each of the practical's 256 bits."""
    shares = data.bit_shares()
    title = f"{shares.isin([0, 1]).sum()} of {len(shares)} bits never vary"
    plot = Plot(title, Axis("Bit", limits=(0, 257)), Axis("Molecules that have it (%)", include=(0, 100)), height=240)
    present = np.flatnonzero(shares > 0)
    tips = [f"{name}: {share:.1%}" for name, share in shares.iloc[present].items()]
    plot.bars(present + 1, 100 * shares.iloc[present], width=1.6, tips=tips)
    return plot.captioned(Caption(data.source).adding("Morgan bits of radius 1, with feature invariants"))


@figure
def chemical_space(
    data: Dataset,
    *,
    test: Dataset | None = None,
    evaluation: Evaluation | None = None,
    marked: int | None = None,
    space: pd.DataFrame | None = None,
) -> Plot:
    """A map coloured by the target, by which molecules are in `test`, or by the misses of an `evaluation`.

    `marked` is one of `data.rows`. `space` saves working out `molecules.chemical_space(data)` again.
    """
    space = screening.chemical_space(data) if space is None else space
    colouring, groups = _groups(data, test, evaluation)
    axes = (f"{order} principal component of the Morgan counts" for order in ("First", "Second"))
    plot = Plot(f"Chemical space, by {colouring}", next(axes), next(axes), height=480)
    for name, (members, colour) in groups.items():
        group = space[members]
        plot.cloud(group["x"], group["y"], name, colour=colour).tagged("molecules", group.index.tolist())
    chosen = space[space.index == marked]
    name = data.names.in_words().name(int(np.argmax(data.rows == marked))) if len(chosen) else ""
    plot.points(chosen["x"], chosen["y"], name, colour="ink", size=13, marker="diamond")
    return plot.captioned((evaluation or data).caption)


def _groups(
    data: Dataset, test: Dataset | None, evaluation: Evaluation | None
) -> tuple[str, dict[str, tuple[Mask, Colour]]]:
    if evaluation is not None:
        sizes, rows = np.abs(evaluation.errors), evaluation.test.rows
        is_test, is_worst = np.isin(data.rows, rows), np.isin(data.rows, rows[sizes >= np.quantile(sizes, 0.9)])
        return "misses", {
            "Training": (~is_test, "muted"),
            "Test": (is_test & ~is_worst, 0),
            "Worst tenth of the test": (is_worst, 1),
        }
    if test is not None:
        is_test = np.isin(data.rows, test.rows)
        return "split", {"Training": (~is_test, "muted"), "Test": (is_test, 0)}
    low, high = np.quantile(data.values, [1 / 3, 2 / 3])
    return "target", {
        "Middle third": ((low <= data.values) & (data.values <= high), "muted"),
        f"{data.target} below {amount(low, data.unit)}": (data.values < low, 0),
        f"{data.target} above {amount(high, data.unit)}": (data.values > high, 1),
    }
