"""What a fit cannot vouch for, in words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.tga.fitting.candidates import CLEAR_GAIN
from chemwidgets.tga.fitting.mass_curves import MassCurves
from chemwidgets.tga.fitting.peak_search import FRACTION, LN_E, ORDER, PEAK
from chemwidgets.tga.lab_units import celsius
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


def lag_notes(lag: float, runs: Sequence[Run]) -> Iterator[str]:
    if lag:
        fastest = max(run.heating_rate for run in runs)
        yield (
            f"The sample is taken to {'follow' if lag > 0 else 'lead'} its thermocouple by {abs(lag):.1f} s, which is "
            f"{abs(lag) * fastest / 60:.1f} K at {figures(fastest)} K/min. The kinetics are for the sample's own "
            "temperature. Check the calibration at each heating rate."
        )


def ranking_notes(ranking: pd.DataFrame) -> Iterator[str]:
    tied = ranking[ranking["standing"] == "cannot be told apart"]
    names = [
        mechanism if scheme == "parallel" else f"{scheme} steps"
        for scheme, mechanism in zip(tied["scheme"], tied["mechanism"], strict=True)
    ]
    if names:
        errors, words = ranking["held_out_rmse"], f"These runs cannot tell the chosen model from {listing(names, 14)}."
        is_lower = tied["held_out_rmse"].min() < (1 - CLEAR_GAIN) * errors[ranking["standing"] == "chosen"].min()
        yield f"{words} The first has a lower error, which drift or scatter could explain." if is_lower else words


def bound_notes(problem: MassCurves, x: Floats) -> Iterator[str]:
    on_bounds = problem.on_bounds(x)[:, : FRACTION + 1]
    for number, (component, on_bound) in enumerate(zip(problem.rows(x), on_bounds, strict=True), start=1):
        values = {
            LN_E: ("E", f"{np.exp(component[LN_E]) / 1000:.0f} kJ/mol"),
            PEAK: ("peak temperature", f"{celsius(component[PEAK]):.0f} °C"),
            ORDER: ("order", f"{component[ORDER]:g}"),
            FRACTION: ("fraction", f"{component[FRACTION]:g}"),
        }
        for name, value in (values[int(position)] for position in np.flatnonzero(on_bound)):
            yield f"The {name} of component {number} sits on its bound of {value}: the bound set it, not the data."


def identifiability_notes(intervals: pd.DataFrame) -> Iterator[str]:
    loose_E, may_vanish = intervals["E_high"] > 2.5 * intervals["E_low"], intervals["fraction_low"] <= 0
    is_alone = len(intervals) == 1
    vanishing = "the runs do not fix {} fraction" if is_alone else "the others could take over {} fraction"
    for reason, is_so in (
        ("{} E is uncertain by more than a factor of 2.5", loose_E),
        (vanishing, may_vanish & ~loose_E),
    ):
        if numbers := [str(number) for number in intervals.index[is_so]]:
            subject, its, it = (
                ("Components {} are", "their", "them") if numbers[1:] else ("Component {} is", "its", "it")
            )
            advice = "Add runs, or widen the window" if is_alone else f"Use {it} only together with the others"
            yield f"{subject.format(listing(numbers, 8))} not identifiable: {reason.format(its)}. {advice}."
