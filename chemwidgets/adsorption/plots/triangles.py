"""Maps over the compositions of three gases, at one pressure and temperature."""

from typing import Any

import numpy as np

from chemwidgets.adsorption.campaign.slices import TRIANGLE_AXES, TRIANGLE_CORNERS, Section
from chemwidgets.adsorption.points import mole_fractions
from chemwidgets.common.arrays import Floats
from chemwidgets.common.plotting import Axis, Plot

_GRID_LINES = (0.2, 0.4, 0.6, 0.8)
_HALF_A_LETTER = 0.017  # in sides of the triangle


def triangle_places(section: Section, points: Floats) -> tuple[Floats, Floats]:
    """Where points lie, by the proportions of their first three gases."""
    three = (mole_fractions(points) * section.magnification)[:, :3] + 1e-12
    across, up = (three / three.sum(axis=1, keepdims=True) @ TRIANGLE_CORNERS).T
    return across, up


def triangle(section: Section, title: str, values: Floats, name: str, **style: Any) -> Plot:
    """`values` are at the points of the section's plane. A corner is a pure gas, and lines are 0.2 apart."""
    across, up = Axis(limits=(-0.12, 1.12), visible=False), Axis(limits=(-0.11, 0.98), visible=False)
    plot = Plot(title, across, up, height=300, equal_scales=True)
    picture = np.full(section.in_triangle.shape, np.nan)
    picture[section.in_triangle] = values
    plot.map(*TRIANGLE_AXES, picture, name, **style)
    ends = [
        np.roll(fractions, turn) @ TRIANGLE_CORNERS
        for turn in range(3)
        for level in _GRID_LINES
        for fractions in ([level, 1 - level, 0], [level, 0, 1 - level], [np.nan] * 3)
    ]
    plot.line(*np.transpose(ends), colour="muted", width=0.5)
    plot.line(*TRIANGLE_CORNERS[[0, 1, 2, 0]].T, colour="ink", width=1)
    corners = zip(section.campaign.species[:3], section.magnification, strict=False)
    names = [gas if factor == 1 else f"{gas} × {factor:,.0f}" for gas, factor in corners]
    left, right = (max(_HALF_A_LETTER * len(name) - 0.1, 0) for name in names[:2])  # inwards, to stay on the plot
    return plot.text([left, 1 - right, 0.5], [-0.06, -0.06, 0.93], names)
