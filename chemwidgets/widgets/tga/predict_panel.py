"""What the fitted material would do on another programme, or held at one temperature."""

from functools import partial

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Controls,
    Field,
    Finding,
    Heading,
    Note,
    Number,
    Slider,
    Table,
    TableView,
    columns,
    sidebar,
)
from chemwidgets.widgets.tga.parts import table_of
from chemwidgets.widgets.tga.state import TGAState

_STEP_COLUMNS = ["Ramp to (°C)", "At (K/min)", "Then hold (min)"]
_SPANS = {"years": 31_557_600, "days": 86_400, "h": 3600, "min": 60, "s": 1}


def build(state: TGAState) -> Widget:
    def steps() -> Table:
        caption = Caption("Typed in", held=(f"start = {state.start:g} °C",))
        frame = pd.DataFrame(state.steps, columns=_STEP_COLUMNS)
        return Table("Programme", frame, on_edit=partial(_edit, state), caption=caption)

    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        columns(Chart(lambda: state.forecast.plot.mass()), Chart(lambda: state.forecast.plot.temperature())),
        TableView(steps),
        TableView(lambda: table_of(tga.tables.forecast(state.forecast))),
    )


def _fields(state: TGAState) -> list[Field]:
    return [
        Heading("Time to a given loss"),
        Slider("Held at (°C)", state.storage_temperature, state.setter("storage_temperature"), 0, 1000, step=1),
        Slider("Loss (% of dry mass)", state.loss, state.setter("loss"), 0.1, 99.9, step=0.1),
        Heading("Programme"),
        Number("Start (°C)", state.start, state.setter("start"), -200, 3000),
        Button("Remove the last step", lambda: state.set(steps=state.steps[:-1]), disabled=len(state.steps) == 1),
        Note("Type into the Programme table to change a step, or add a row to it."),
    ]


def _edit(state: TGAState, table: pd.DataFrame) -> None:
    values = table.iloc[:, :3].apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float, copy=True)
    values[np.isnan(values).all(axis=1)] = (state.steps[-1][0] + 50, 10, 0)  # a row just added
    values[:, 2] = np.nan_to_num(values[:, 2])
    for row, (to, rate, minutes) in enumerate(values, start=1):
        if not (np.isfinite(to) and rate > 0 and minutes >= 0):
            raise InputError(f"Step {row} needs a temperature, a rate above 0 (also to cool) and a hold of 0 or more.")
    state.steps = tuple(map(tuple, values.tolist()))


def _span(seconds: float) -> str:
    unit = next((unit for unit, size in _SPANS.items() if seconds >= 2 * size), "s")
    return f"{figures(seconds / _SPANS[unit])} {unit}"


def _finding(state: TGAState) -> list[str]:
    fit, kelvin = state.fit, state.storage_temperature + ZERO_CELSIUS
    time, low, high = fit.time_to_loss(state.loss / 100, kelvin)
    held = f"At {state.storage_temperature:g} °C, {state.loss:g}% of the dry mass"
    if np.isinf(time):
        words = [f"{held} is never lost, since {fit.residue:.1%} is residue."]
    else:
        interval = f" (95% interval: {_span(low)} to {_span(high)})" if np.isfinite(low) else ", with no interval"
        words = [f"{held} is lost in {_span(time)}{interval}."]
        if time > 10 * max(np.ptp(run.time) for run in fit.runs):
            words[0] += " That is far longer than any run, so another mechanism may take over first."
    end = state.forecast.iloc[-1]
    words.append(f"The programme takes {_span(end['time'])} and leaves {end['mass']:.1%}.")
    if len(fit.groups) == 1:
        words.append("One heating rate cannot fix E, so do not rely on these. Add runs at other rates.")
    return words
