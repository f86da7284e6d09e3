"""What several panels share: units on screen, names of runs, and the controls of a component."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets import tga
from chemwidgets.common.tables import annotate, units_of
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga.physics.kinetics import Floats
from chemwidgets.widgets.kit import Field, Note, Number, Select, Slider
from chemwidgets.widgets.tga.state import TGAState

TEMPERATURE = "Temperature (°C)"
METHODS = {"exact": "Exact", "euler": "Euler, 2 K"}
_ON_SCREEN = {"K": ("°C", 1.0, -ZERO_CELSIUS), "J/mol": ("kJ/mol", 0.001, 0.0)}
_LONGEST_LABEL = 22


def celsius(kelvin: Any) -> Any:
    return kelvin - ZERO_CELSIUS


def in_screen_units(table: pd.DataFrame) -> pd.DataFrame:
    """A result's table with kelvin as °C and joules as kilojoules, and with plain words for names."""
    shown, units = table.copy(), units_of(table)
    for name, unit in units_of(table).items():
        if unit in _ON_SCREEN:
            units[name], scale, offset = _ON_SCREEN[unit]
            shown[name] = table[name] * scale + offset
    shown = shown.rename(columns=lambda name: name.replace("_", " "))
    return annotate(shown, units={name.replace("_", " "): unit for name, unit in units.items()})


def joined(curves: Sequence[Floats]) -> Floats:
    """Curves end to end with gaps between, to be drawn as one line."""
    return np.concatenate([np.append(curve, np.nan) for curve in curves])


def run_labels(runs: Sequence[tga.Run]) -> list[str]:
    """Each run by its number and measured rate, since a file's name may be long, or wrong; or by its own label."""

    def label(run: tga.Run) -> str:
        is_labelled = bool(run.source) and not run.name.startswith(run.source.partition(" (")[0])
        return run.name[:_LONGEST_LABEL] if is_labelled or not run.heating_rate else f"{run.heating_rate:.3g} K/min"

    return [f"{number}: {label(run)}" for number, run in enumerate(runs, start=1)]


def abscissa(state: TGAState, run: tga.Run) -> Floats:
    values: Floats = celsius(run.temperature) if state.against == "temperature" else (run.time - run.time[0]) / 60
    return values


def abscissa_label(state: TGAState) -> str:
    return TEMPERATURE if state.against == "temperature" else "Time (min)"


def against_field(state: TGAState) -> Field:
    options = {"temperature": "Temperature", "time": "Time"}
    return Select("Plot against", state.against, state.setter("against"), options, buttons=True)


def window_fields(state: TGAState) -> list[Field]:
    return [
        Number("From (°C)", state.window_from, state.setter("window_from"), -200, 3000, optional=True),
        Number("To (°C)", state.window_to, state.setter("window_to"), -200, 3000, optional=True),
        Note("An empty end is chosen from the data."),
    ]


def smoothing_field(state: TGAState) -> Field:
    return Slider("Smoothing of rates (K)", state.smoothing, state.setter("smoothing"), 0, 50, step=1)


def reshaped(material: tga.Material, position: int, **changes: float) -> tuple[tga.Component, ...]:
    """The components, with one changed in the terms of `Component.from_peak`."""
    component = material.components[position]
    rate, temperature = component.peak()
    values = {"rate": rate, "temperature": temperature, "fraction": component.fraction, "order": component.order}
    return material.with_component(position, tga.Component.from_peak(**values | changes)).components


def component_fields(
    material: tga.Material,
    position: int,
    choose: Callable[[int], object],
    change: Callable[[tuple[tga.Component, ...]], object],
) -> list[Field]:
    """A choice of component, and sliders for it."""
    position = min(position, len(material.components) - 1)
    component = material.components[position]
    rate, temperature = component.peak()

    def set_to(name: str, value: float, scale: float = 1, offset: float = 0) -> None:
        change(reshaped(material, position, **{name: value * scale + offset}))

    numbers = {at: str(at + 1) for at in range(len(material.components))}
    peak, rate = round(celsius(temperature), 1), float(f"{rate:.4g}")
    return [
        Select("Component", position, choose, numbers, buttons=True),
        Slider(
            "Peak temperature (°C)",
            peak,
            partial(set_to, "temperature", offset=ZERO_CELSIUS),
            min(50, 50 * (peak // 50)),
            max(700, 100 * (peak // 100 + 1)),
            step=0.5,
            help="Of a first-order peak at 5 K/min",
        ),
        Slider("Peak rate (1/s)", rate, partial(set_to, "rate"), min(2e-4, rate), max(0.02, rate), log=True),
        Slider("Fraction (%)", round(100 * component.fraction, 2), partial(set_to, "fraction", scale=0.01), 0, 100),
        Slider("Order", round(component.order, 3), partial(set_to, "order"), 0, 5, step=0.05),
    ]
