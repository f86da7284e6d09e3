"""The forward model: drag a peak, and the curves follow at every heating rate."""

from dataclasses import replace
from functools import partial

import numpy as np
from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Chips,
    Controls,
    Field,
    Finding,
    Heading,
    Plot,
    Select,
    TableView,
    columns,
    sidebar,
)
from chemwidgets.widgets.tga.parts import METHODS, Reshaper, component_fields, table_of
from chemwidgets.widgets.tga.state import TGAState

_RATES = (1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 40.0, 100.0)


def build(state: TGAState) -> Widget:
    reshaped = Reshaper()
    return sidebar(
        Controls(lambda: _fields(state, reshaped)),
        Finding(lambda: _finding(state)),
        columns(Chart(lambda: _rates(state)), Chart(lambda: _masses(state))),
        TableView(lambda: table_of(tga.tables.components(state.material))),
    )


def _chosen(state: TGAState) -> int:
    return min(state.component, len(state.components) - 1)


def _fields(state: TGAState, reshaped: Reshaper) -> list[Field]:
    rates = {rate: f"{rate:g}" for rate in sorted({*_RATES, *state.heating_rates})}
    return [
        *component_fields(
            reshaped, state.material, state.component, state.setter("component"), state.setter("components")
        ),
        Button("Add a component", partial(_add, state), disabled=len(state.components) >= tga.MAX_COMPONENTS),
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
    at = _chosen(state)
    freed = [replace(each, link="parallel") for each in state.components[at + 1 : at + 2]]  # it has lost its partner
    state.components = (*state.components[:at], *freed, *state.components[at + 2 :])


def _toggle_rate(state: TGAState, rate: float) -> None:
    if state.heating_rates == (rate,):
        raise InputError("Keep at least one heating rate.")
    state.heating_rates = tuple(sorted(set(state.heating_rates) ^ {rate}))


def _finding(state: TGAState) -> str:
    position, rates = _chosen(state), state.heating_rates
    component = state.components[position]
    words = f"Component {position + 1} has E = {component.E / 1000:.0f} kJ/mol and ln A = {component.ln_A:.1f}."
    if len(rates) > 1:
        shift = component.peak(rates[-1])[1] - component.peak(rates[0])[1]
        words += f" From {rates[0]:g} to {rates[-1]:g} K/min its peak moves by {shift:.0f} K, which is what reveals E."
    return f"{words} The residue is {state.material.residue:.0%}."


def _rates(state: TGAState) -> Plot:
    plot = tga.plots.simulated_rates(state.material, state.heating_rates, method=state.method)
    return plot.draggable("peaks", partial(_drag, state))


def _drag(state: TGAState, position: int, x: float, y: float) -> None:
    peaks = next(layer for layer in _rates(state).layers if layer.tag == "peaks")
    rate, temperature = state.components[position].peak()
    moved = Reshaper()(
        state.material,
        position,
        temperature=float(np.clip(temperature + x - peaks.x[position], 320, 1500)),
        rate=float(np.clip(rate * y / max(peaks.y[position], 1e-9), 2e-4, 0.02)),
    )
    state.set(components=moved, component=position)


def _masses(state: TGAState) -> Plot:
    return tga.plots.simulated_masses(state.material, state.heating_rates, method=state.method)
