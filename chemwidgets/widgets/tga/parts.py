"""What several panels share: tables, and the controls of the window and of a component."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from chemwidgets import tga
from chemwidgets.common.files import File
from chemwidgets.common.formatting import figures
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.widgets.kit import Button, Field, Note, Number, Select, Slider, Table, Upload
from chemwidgets.widgets.tga.state import TGAState
from chemwidgets.widgets.tga.uploads import read_sources, sources_of

METHODS = {"exact": "Exact", "euler": "Euler, 2 K"}
_PEAK_CELSIUS, _PEAK_RATES = (25.0, 1000.0), (2e-4, 0.03)


def table_of(exhibit: Exhibit, **options: Any) -> Table:
    return Table(exhibit.title, exhibit.frame, digits=exhibit.digits, caption=exhibit.caption, **options)


def csv_file(exhibit: Exhibit) -> Callable[[Progress], File]:
    return table_of(exhibit).file("csv")


def in_celsius(sentences: Iterable[str]) -> list[str]:
    return [tga.in_celsius(words) for words in sentences]


def data_fields(state: TGAState) -> list[Field]:
    def read_more(files: list[File]) -> None:
        sources = sources_of(files, taken=(run.source for run in state.runs))
        state.activity.run(partial(read_sources, sources), state.add_runs)

    def read_blank(files: list[File]) -> None:
        state.activity.run(partial(read_sources, sources_of(files), is_blank=True), state.set_blank)

    return [
        Upload("Add more runs", read_more, multiple=True),
        Upload(
            "Subtract a blank", read_blank, multiple=True, help="A run of the empty crucible, for each heating rate"
        ),
        *[Button("Remove the blank", partial(state.set_blank, ((), [])))] * bool(state.blank_runs),
    ]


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


class Reshaper:
    """Changes one component in the terms of `Component.from_peak`.

    A fraction that grows squeezes the others. They are remembered as they were, so that they recover if it shrinks.
    """

    def __init__(self) -> None:
        self._last: tuple[tga.Material, int, tga.Material] | None = None  # before, position and after

    def __call__(self, material: tga.Material, position: int, **changes: float) -> tuple[tga.Component, ...]:
        component = material.components[position]
        rate, temperature = component.peak()
        if changes.keys() & {"rate", "temperature"}:
            component = component.with_peak(changes.get("rate", rate), changes.get("temperature", temperature))
        component = replace(
            component, fraction=changes.get("fraction", component.fraction), order=changes.get("order", component.order)
        )
        before = self._last[0] if self._last and self._last[1:] == (position, material) else material
        self._last = before, position, before.with_component(position, component)
        return self._last[2].components


def component_fields(
    reshaped: Reshaper,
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
    has_order = component.has_order
    orders = component.orders[0], min(component.orders[1], max(5, component.order))
    return [
        Select("Component", position, choose, numbers, buttons=True),
        Slider(
            "Peak temperature (°C)",
            peak,
            partial(set_to, "temperature", offset=ZERO_CELSIUS),
            min(_PEAK_CELSIUS[0], peak),
            max(_PEAK_CELSIUS[1], peak),
            step=0.5,
            help="Of a first-order peak at 5 K/min",
        ),
        Slider(
            "Peak rate (1/s)",
            rate,
            partial(set_to, "rate"),
            min(_PEAK_RATES[0], rate),
            max(_PEAK_RATES[1], rate),
            log=True,
        ),
        Slider("Fraction (%)", round(100 * component.fraction, 2), partial(set_to, "fraction", scale=0.01), 0, 100),
        *[Slider("Order", round(component.order, 3), partial(set_to, "order"), *orders, step=0.05)] * has_order,
    ]
