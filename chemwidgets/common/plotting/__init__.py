"""Figures as plain descriptions. An app draws them with bqplot, and files and notebooks get them from matplotlib."""

from chemwidgets.common.plotting.accessors import Plots, figure, figure_code
from chemwidgets.common.plotting.figures import FIGURE_FORMATS, Figure
from chemwidgets.common.plotting.layers import Axis, Colour
from chemwidgets.common.plotting.plots import Plot, PlotGrid

__all__ = ["FIGURE_FORMATS", "Axis", "Colour", "Figure", "Plot", "PlotGrid", "Plots", "figure", "figure_code"]
