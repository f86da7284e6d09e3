"""What several panels share: tables, and the controls of the window and of a component."""

from collections.abc import Callable
from functools import partial
from typing import Any

from chemwidgets import tga
from chemwidgets.common.files import File
from chemwidgets.common.formatting import figures
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.widgets.kit import Field, Note, Number, Select, Slider, Table
from chemwidgets.widgets.tga.state import TGAState

METHODS = {"exact": "Exact", "euler": "Euler, 2 K"}


def table_of(exhibit: Exhibit, **options: Any) -> Table:
    return Table(exhibit.title, exhibit.frame, digits=exhibit.digits, caption=exhibit.caption, **options)


def csv_file(exhibit: Exhibit) -> Callable[[Progress], File]:
    return table_of(exhibit).file("csv")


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
    peak, rate = round(temperature - ZERO_CELSIUS, 1), float(figures(rate, 4))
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
