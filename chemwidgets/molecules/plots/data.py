"""Figures of the molecules themselves, before any model."""

from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Mask
from chemwidgets.common.captions import Caption
from chemwidgets.common.plotting import Axis, Colour, Plot, figure
from chemwidgets.molecules.analysis import screening
from chemwidgets.molecules.analysis.evaluation import Evaluation
from chemwidgets.molecules.analysis.suggesting import Suggestions
from chemwidgets.molecules.io.labelled import Dataset
from chemwidgets.molecules.logarithms import spans_decades
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.wording import amount, bare

_MARKERS: dict[Colour, Any] = {0: "square", 1: "triangle-up"}  # so that colour is not all that tells them apart
_BINS = 30
_MOST_LARGE_POINTS = 1_000


@figure
def spread(data: Dataset | Model) -> Plot:
    """A histogram of the target.

    Parameters
    ----------
    data : Dataset or Model
        Whose values are counted.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    caption = Caption(data.source, data.label).adding(f"{len(data.values):,} measurements")
    height = Axis("Measurements", include=(0,), whole=True)
    if data.classes:
        plot = Plot("Size of each class", Axis(data.label, categories=data.classes), height, height=240)
        return plot.bars([0, 1], np.bincount(data.values.astype(int), minlength=2)).captioned(caption)
    is_log = spans_decades(data.values)
    counts, edges = np.histogram(np.log10(data.values) if is_log else data.values, _BINS)
    plot = Plot("Spread of the target", f"log10 of {data.label}" if is_log else data.label, height, height=240)
    plot.bars((edges[1:] + edges[:-1]) / 2, counts, width=0.9 * (edges[1] - edges[0]))
    return plot.captioned(caption.adding(*["Bounds are counted at their limits"] * bool(data.sides.any())))


@figure
def suggestions(batch: Suggestions) -> Plot:
    """The prediction and interval of each suggested molecule.

    Parameters
    ----------
    batch : Suggestions
        From `suggest`.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    places = np.arange(1, len(batch) + 1)
    values = Axis(f"Predicted {batch.response}", log=spans_decades(batch[["low", "high"]].to_numpy().ravel()))
    plot = Plot("Molecules to measure next", Axis("Order of choice", whole=True), values, height=360)
    plot.error_bars(places, batch["low"], batch["high"], "95% interval", colour="muted")
    return plot.points(places, batch["prediction"], "Prediction", tips=batch.structures).captioned(batch.caption)


@figure
def bits(data: Dataset) -> Plot:
    """How many molecules have each of the practical's 256 bits.

    Parameters
    ----------
    data : Dataset
        From `load`.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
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
    """A map of the molecules, coloured by the target unless `test` or `evaluation` is given.

    Parameters
    ----------
    data : Dataset
        From `load`.
    test : Dataset, optional
        Colours the points by their side of the split.
    evaluation : Evaluation, optional
        Picks out the worst tenth of its misses.
    marked : int, optional
        The position in the table of a molecule to mark.
    space : DataFrame, optional
        What `molecules.chemical_space` gave, to save working it out again.

    Returns
    -------
    Plot
        It shows in a notebook, and `save` writes it to a file.
    """
    space = screening.chemical_space(data) if space is None else space
    colouring, groups = _groups(data, test, evaluation)
    axes = (f"{order} principal component of the Morgan counts" for order in ("First", "Second"))
    plot = Plot(f"Chemical space, by {colouring}", next(axes), next(axes), height=480)
    for name, (members, colour) in groups.items():
        group = space[members]
        size = 8 if len(space) <= _MOST_LARGE_POINTS else 6
        plot.points(group["x"], group["y"], name, colour=colour, size=size, marker=_MARKERS.get(colour, "circle"))
        plot.tagged("molecules", group.index.tolist())
    chosen = space[space.index == marked]
    name = data.names.in_words().name(int(np.argmax(data.rows == marked))) if len(chosen) else ""
    plot.points(chosen["x"], chosen["y"], name, colour="ink", size=13, marker="diamond")
    return plot.captioned((evaluation or data).caption)


def _groups(
    data: Dataset, test: Dataset | None, evaluation: Evaluation | None
) -> tuple[str, dict[str, tuple[Mask, Colour]]]:
    if evaluation is not None:
        sizes, rows = evaluation.misses, evaluation.test.rows
        is_test, is_worst = np.isin(data.rows, rows), np.isin(data.rows, rows[sizes >= np.quantile(sizes, 0.9)])
        return "misses", {
            "Training": (~is_test, "muted"),
            "Test": (is_test & ~is_worst, 0),
            "Worst tenth of the test": (is_worst, 1),
        }
    if test is not None:
        is_test = np.isin(data.rows, test.rows)
        return "split", {"Training": (~is_test, 0), "Test": (is_test, 1)}
    if data.classes:
        return "class", {f"{data.target} {name}": (data.values == at, at) for at, name in enumerate(data.classes)}
    target, (low, high) = bare(data.target, data.unit), np.quantile(data.values, [1 / 3, 2 / 3])
    return "target", {
        "Middle third": ((low <= data.values) & (data.values <= high), "muted"),
        f"{target} below {amount(low, data.unit)}": (data.values < low, 0),
        f"{target} above {amount(high, data.unit)}": (data.values > high, 1),
    }
