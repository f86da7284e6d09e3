"""The forms that several figures share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.errors import InputError, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Axis, Plot
from chemwidgets.nudging.trials.summaries import histograms

_LONGEST_LABEL = 24


def chosen_feature(name: str | None, features: Sequence[str]) -> str:
    """The feature that was named, or else the first."""
    if not features:
        raise InputError("There is no feature to draw this against.")
    require_choice(name := features[0] if name is None else name, features, "feature")
    return name


def distribution(title: str, x: str, groups: Mapping[str, Any], weights: Mapping[str, Any] | None = None) -> Plot:
    """Histograms laid over each other."""
    shares = histograms(groups, weights)
    centres = shares.index.to_numpy()
    half = (centres[1] - centres[0]) / 2 if len(centres) > 1 else 0.5
    steps = np.column_stack([centres - half, centres + half]).ravel()
    plot = Plot(title, Axis(x, whole=half == 0.5), Axis("People (%)", include=(0,)), height=280)
    for colour, name in enumerate(shares):
        legend = str(name) if len(groups) > 1 else ""
        plot.band(steps, 0, np.repeat(shares[name], 2), legend, colour=colour, opacity=0.5)
    return plot


def forest(
    title: str, x: str, rows: pd.DataFrame, column: str, *, y: str = "", limits: str = "95% interval", name: str = ""
) -> Plot:
    """Each row's value and its interval from `low` to `high`, the first at the top."""
    names = list(map(str, rows.index))
    labels = shortened(names)
    places = np.arange(len(rows))[::-1]
    plot = Plot(title, Axis(x, include=(0,)), Axis(y, categories=labels[::-1]), height=max(280, 80 + 20 * len(rows)))
    tips = [
        f"{row}: {figures(value)} ({figures(low)} to {figures(high)})"
        for row, value, low, high in zip(names, rows[column], rows["low"], rows["high"], strict=True)
    ]
    plot.error_bars(places, rows["low"], rows["high"], limits, horizontal=True)
    return plot.points(rows[column], places, name, tips=tips).tagged("rows", names).rule(x=0)


def shortened(names: Iterable[str]) -> list[str]:
    return [text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…" for text in names]
