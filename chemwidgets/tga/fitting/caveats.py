"""What a fit cannot vouch for, in words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.tga.fitting.mass_curves import MassCurves
from chemwidgets.tga.fitting.peak_search import FRACTION, LN_E, ORDER, PEAK, components_of
from chemwidgets.tga.measured.runs import Run
from chemwidgets.tga.measured.windows import Stretch
from chemwidgets.tga.physics.materials import Material


def head_start_notes(material: Material, stretches: Sequence[Stretch]) -> Iterator[str]:
    reacted = np.mean([1 - material.mass_along(each.run)[each.first] for each in stretches])
    if reacted > 0.002:
        yield f"By the model, {reacted:.1%} has already reacted where the window begins. The fractions include it."


def design_notes(runs: Sequence[Run], groups: list[list[int]]) -> Iterator[str]:
    if len(groups) == 1:
        yield (
            "One heating rate cannot fix E: other values of E, ln A and order fit the same curve, so they get no "
            "interval. Add runs at two more rates before predicting from this."
        )
    elif len(groups) == 2:
        yield "With two heating rates nothing is left to check E against, so the intervals are wide. Add a third."
    for group in groups:
        if len(group) > 1:
            rate = figures(float(np.mean([runs[position].heating_rate for position in group])))
            yield f"{listing(runs[position].name for position in group)} are replicates, at {rate} K/min."


def bound_notes(problem: MassCurves, x: Floats) -> Iterator[str]:
    for number, component in enumerate(components_of(x), start=1):
        on_bound = (problem.lower < problem.upper) & ((component <= problem.lower) | (component >= problem.upper))
        values = {
            LN_E: ("E", f"{np.exp(component[LN_E]) / 1000:.0f} kJ/mol"),
            PEAK: ("peak temperature", f"{component[PEAK]:.0f} K"),
            ORDER: ("order", f"{component[ORDER]:g}"),
            FRACTION: ("fraction", f"{component[FRACTION]:g}"),
        }
        for name, value in (values[int(position)] for position in np.flatnonzero(on_bound)):
            yield f"The {name} of component {number} sits on its bound of {value}: the bound set it, not the data."


def identifiability_notes(intervals: pd.DataFrame) -> Iterator[str]:
    loose_E, may_vanish = intervals["E_high"] > 2.5 * intervals["E_low"], intervals["fraction_low"] <= 0
    for number in intervals.index[loose_E | may_vanish]:
        reason = (
            "its E is uncertain by more than a factor of 2.5"
            if loose_E[number]
            else "the others could take over its fraction"
        )
        yield f"Component {number} is not identifiable: {reason}. Use it only together with the others."
