"""The forward model: drag a peak, and the curves follow at every heating rate."""

from functools import partial

import numpy as np
from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.errors import InputError
from chemwidgets.tga.fitting.fitting import MAX_COMPONENTS
from chemwidgets.widgets.kit import (
    Axis,
    Button,
    Chart,
    Chips,
    Controls,
    Field,
    Finding,
    Heading,
    Plot,
    Select,
    Table,
    TableView,
    columns,
    sidebar,
)
from chemwidgets.widgets.tga.parts import (
    METHODS,
    TEMPERATURE,
    celsius,
    component_fields,
    in_screen_units,
    joined,
    reshaped,
)
from chemwidgets.widgets.tga.state import TGAState

_RATES = (1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 40.0, 100.0)


def build(state: TGAState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        columns(Chart(lambda: _rates(state)), Chart(lambda: _masses(state))),
        TableView(lambda: Table("Components", in_screen_units(state.material.table))),
    )


def _chosen(state: TGAState) -> int:
    return min(state.component, len(state.components) - 1)


def _fields(state: TGAState) -> list[Field]:
    rates = {rate: f"{rate:g}" for rate in sorted({*_RATES, *state.heating_rates})}
    return [
        *component_fields(state.material, state.component, state.setter("component"), state.setter("components")),
        Button("Add a component", partial(_add, state), disabled=len(state.components) >= MAX_COMPONENTS),
        Button("Remove this one", partial(_remove, state), disabled=len(state.components) == 1),
        Heading("Experiment"),
        Chips("Heating rates (K/min)", state.heating_rates, partial(_toggle_rate, state), rates),
        Select("Solution", state.method, state.setter("method"), METHODS, buttons=True),
    ]


def _add(state: TGAState) -> None:
    peaks = [each.peak()[1] for each in state.components]
    clearest = max(np.arange(420.0, 760, 20), key=lambda place: min(abs(place - peak) for peak in peaks))
    count = len(state.components)
    grown = state.material.with_component(count, tga.Component.from_peak(0.003, clearest, 0.15))
    state.set(components=grown.components, component=count)


def _remove(state: TGAState) -> None:
    state.components = tuple(each for at, each in enumerate(state.components) if at != _chosen(state))


def _toggle_rate(state: TGAState, rate: float) -> None:
    if state.heating_rates == (rate,):
        raise InputError("Keep at least one heating rate.")
    state.heating_rates = tuple(sorted(set(state.heating_rates) ^ {rate}))


def _summits(state: TGAState, at_rate: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Where each component peaks, in K, and how high, in %/K."""
    curves = state.simulations[at_rate]
    return curves.temperature[curves.rates.argmax(axis=1)], 6000 * curves.rates.max(axis=1) / state.heating_rates[
        at_rate
    ]


def _finding(state: TGAState) -> str:
    position, rates = _chosen(state), state.heating_rates
    component = state.components[position]
    words = f"Component {position + 1} has E = {component.E / 1000:.0f} kJ/mol and ln A = {component.ln_A:.1f}."
    if len(rates) > 1:
        shift = component.peak(rates[-1])[1] - component.peak(rates[0])[1]
        words += f" From {rates[0]:g} to {rates[-1]:g} K/min its peak moves by {shift:.0f} K, which is what reveals E."
    return f"{words} The residue is {state.material.residue:.0%}."


def _temperature_axis(state: TGAState) -> Axis:
    low, high = state.simulated_range
    return Axis(TEMPERATURE, limits=(celsius(low), celsius(high)))


def _rates(state: TGAState) -> Plot:
    temperatures, heights = _summits(state)
    totals = [6000 * each.rate / rate for each, rate in zip(state.simulations, state.heating_rates, strict=True)]
    # The axis grows in steps, so that it stays still under a drag.
    top = 1.5 ** np.ceil(np.log(max(1.05 * np.max(totals), 0.1)) / np.log(1.5))
    y = Axis("Mass loss rate (%/K)", limits=(0, top))
    plot, slowest = Plot("Mass loss rate", _temperature_axis(state), y, height=360), state.simulations[0]
    x = celsius(slowest.temperature)
    parts = 6000 * slowest.rates / state.heating_rates[0]
    plot.line(joined([x] * len(parts)), joined(list(parts)), "Components", colour="ink", width=1, dashed=True)
    for colour, (total, rate) in enumerate(zip(totals, state.heating_rates, strict=True)):
        plot.line(x, total, f"{rate:g} K/min", colour=colour)
    tips = [f"Component {number}" for number in range(1, len(heights) + 1)]
    drag = partial(_drag, state)
    return plot.points(celsius(temperatures), heights, "Drag a peak", colour="ink", size=13, tips=tips, on_drag=drag)


def _drag(state: TGAState, position: int, x: float, y: float) -> None:
    temperatures, heights = _summits(state)
    rate, temperature = state.components[position].peak()
    moved = reshaped(
        state.material,
        position,
        temperature=float(np.clip(temperature + x - celsius(temperatures[position]), 320, 1500)),
        rate=float(np.clip(rate * y / max(heights[position], 1e-9), 2e-4, 0.02)),
    )
    state.set(components=moved, component=position)


def _masses(state: TGAState) -> Plot:
    plot = Plot("Mass", _temperature_axis(state), Axis("Mass (%)", limits=(0, 103)), height=360)
    for colour, (curves, rate) in enumerate(zip(state.simulations, state.heating_rates, strict=True)):
        plot.line(celsius(curves.temperature), 100 * curves.mass, f"{rate:g} K/min", colour=colour)
    return plot
