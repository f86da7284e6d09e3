"""The response along one factor at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.plotting import Axis, Plot, PlotGrid, figure
from chemwidgets.doe.optimum.optimising import Optimum
from chemwidgets.doe.plots.parts import held
from chemwidgets.doe.regression.effects import interaction, main_effect, profile
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.factors import Factor, Settings

_MOST_PANELS = 15
_BANDS = "Bands are 95% intervals of the mean"


def _panel(title: str, factor: Factor, y: Axis, height: int = 240) -> Plot:
    return Plot(title, Axis(factor.label, categories=factor.levels or None), y, height=height)


def _positions(curve: pd.DataFrame) -> Any:
    """Levels by their order, and numbers as they are."""
    return np.arange(len(curve)) if isinstance(curve.index[0], str) else curve.index.to_numpy()


def _add_curve(plot: Plot, curve: pd.DataFrame, name: str = "", colour: int = 0) -> Plot:
    """A slice through the model with its interval: a band, or error bars at levels."""
    x = _positions(curve)
    prediction, low, high = (curve[column].to_numpy() for column in ("prediction", "low", "high"))
    if isinstance(curve.index[0], str):
        plot.error_bars(x, low, high, colour=colour).points(x, prediction, colour=colour)
        return plot.line(x, prediction, name, colour=colour, width=1)
    return plot.band(x, low, high, colour=colour).line(x, prediction, name, colour=colour)


def _shared_axis(model: Model, curves: Iterable[pd.DataFrame]) -> Axis:
    """One response axis for several panels, so that their slopes can be compared."""
    ends = (curve[end].to_numpy() for curve in curves for end in ("low", "prediction", "high"))
    values = np.concatenate([model.study.observed, *ends])
    return Axis(model.study.label, include=(np.nanmin(values), np.nanmax(values[np.isfinite(values)])))


def _averaging(model: Model) -> Caption:
    return model.caption.adding("Other factors are mid-range, or averaged over their levels", _BANDS)


@figure
def main_effects(model: Model) -> PlotGrid:
    """Draw the response along each of the first 15 factors, with the others mid-range or averaged.

    Parameters
    ----------
    model : Model
        As `fit` gives.

    Returns
    -------
    PlotGrid
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield").plot.main_effects()
    <PlotGrid 'Main effects'>
    """
    curves = {model.space.factor(name): main_effect(model, name) for name in model.factors[:_MOST_PANELS]}
    y = _shared_axis(model, curves.values())
    panels = (_add_curve(_panel(factor.short_name, factor, y), curve) for factor, curve in curves.items())
    return PlotGrid("Main effects", panels, _averaging(model))


@figure
def interactions(model: Model) -> PlotGrid:
    """Draw each of the first 15 two-factor interactions. Lines that are not parallel show one.

    Parameters
    ----------
    model : Model
        With at least one such interaction.

    Returns
    -------
    PlotGrid
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield", terms="interaction").plot.interactions()
    <PlotGrid 'Interactions'>
    """
    if not model.interacting:
        raise InputError("The model has no interaction to draw.")
    sets = {pair: interaction(model, *pair) for pair in model.interacting[:_MOST_PANELS]}
    y = _shared_axis(model, (curve for curves in sets.values() for curve in curves.values()))
    panels = []
    for pair, curves in sets.items():
        factor, by = map(model.space.factor, pair)
        panels.append(_panel(f"{factor.short_name} × {by.short_name}", factor, y))
        for colour, (value, curve) in enumerate(curves.items()):
            _add_curve(panels[-1], curve, by.at(value), colour)
    return PlotGrid("Interactions", panels, _averaging(model))


def _profile_panels(model: Model, settings: Settings | None) -> list[Plot]:
    point = model.study.point(settings)
    at, here = model.space.settings(point), model.predict_points(point[None])["prediction"]
    curves = {name: profile(model, name, at) for name in model.factors[:_MOST_PANELS]}
    y = _shared_axis(model, curves.values())
    panels = []
    for name, curve in curves.items():
        factor, value = model.space.factor(name), at[name]
        plot = _add_curve(_panel(factor.short_name, factor, y, 280), curve)
        for mark, words, colour in (("outside", "Outside the studied region", 1), ("impossible", "Impossible", 5)):
            if mark in curve and curve[mark].any():
                marked = np.where(curve[mark], curve["prediction"], np.nan)
                plot.line(_positions(curve), marked, words, colour=colour, width=4)
        position = factor.levels.index(value) if isinstance(value, str) else value
        panels.append(plot.points([position], here, colour="ink", size=10))
    return panels


@figure
def profiles(model: Model, settings: Settings | None = None) -> PlotGrid:
    """Draw how each factor would move the prediction from some settings.

    Parameters
    ----------
    model : Model
        As `fit` gives.
    settings : mapping, optional
        By factor, in their own units. Any that is left out is mid-range, or at its first level.

    Returns
    -------
    PlotGrid
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.fit(doe.example(), "yield").plot.profiles({"temp": 70})
    <PlotGrid 'Prediction profiles'>
    """
    caption = held(model.caption, model.study, settings).adding("Each curve moves one factor from the dot", _BANDS)
    return PlotGrid("Prediction profiles", _profile_panels(model, settings), caption)


@figure
def optimum_profiles(optimum: Optimum) -> PlotGrid:
    """Draw how each factor would move each response away from the optimum.

    Parameters
    ----------
    optimum : Optimum
        As `optimize` gives.

    Returns
    -------
    PlotGrid
        It shows in a notebook, and `save` writes it to a file.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.optimize(doe.fit(doe.example(), "yield")).plot.profiles()
    <PlotGrid 'Profiles through the optimum'>
    """
    best = {str(name): value for name, value in optimum.settings.items()}
    panels = (panel for model in optimum.models for panel in _profile_panels(model, best))
    caption = held(optimum.caption, optimum.models[0].study, best).adding("The dots mark the optimum", _BANDS)
    return PlotGrid("Profiles through the optimum", panels, caption)
