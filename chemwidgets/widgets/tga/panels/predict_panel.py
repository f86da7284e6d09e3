"""What the fitted material would do on another programme, or held at one temperature."""

from contextlib import suppress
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
_MEANINGLESS = 1000  # times from one end of an interval to the other
_SPANS = {"years": 31_557_600, "days": 86_400, "h": 3600, "min": 60, "s": 1}


def build(state: TGAState) -> Widget:
    def steps() -> Table:
        caption = tga.marked(Caption("Typed in", held=(f"start = {state.start:g} °C",)), state.steps)
        frame = pd.DataFrame(state.steps, columns=_STEP_COLUMNS)
        return Table("Programme", frame, on_edit=partial(_edit, state), caption=caption)

    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: [_lifetime(state), _outcome(state)]),
        columns(Chart(lambda: state.forecast.plot.mass()), Chart(lambda: state.forecast.plot.temperature())),
        TableView(steps),
        TableView(lambda: table_of(tga.tables.forecast(state.forecast))),
    )


def _fields(state: TGAState) -> list[Field]:
    whole = state.runs[0].wording.whole if state.runs else "dry mass"
    return [
        Heading("Time to a given loss"),
        Slider("Held at (°C)", state.storage_temperature, state.setter("storage_temperature"), 0, 1000, step=1),
        Slider(f"Loss (% of {whole})", state.loss, state.setter("loss"), 0.1, 99.9, step=0.1),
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
        if not (-200 <= to <= 3000 and 0.01 <= rate <= 1e4 and minutes <= 1e7):
            raise InputError(
                f"Step {row} must go to between −200 and 3,000 °C, at 0.01 to 10,000 K/min, "
                "and hold for at most 10 million min."
            )
    if not 1 <= len(values) <= 50:
        raise InputError("The programme needs from 1 to 50 steps.")
    state.steps = tuple(map(tuple, values.tolist()))


def _span(seconds: float) -> str:
    unit = next((unit for unit, size in _SPANS.items() if seconds >= 2 * size), "s")
    return f"{figures(seconds / _SPANS[unit])} {unit}"


def _lifetime(state: TGAState) -> str:
    fit, loss, kelvin = state.fit, state.loss / 100, state.storage_temperature + ZERO_CELSIUS
    time, low, high = lifetime = state.lifetime
    held = f"At {state.storage_temperature:g} °C, {state.loss:g}% of the {fit.wording.whole}"
    notes = lifetime.attrs["notes"]
    if np.isinf(time):
        return " ".join([f"{held} is never lost by this model, since {fit.residue:.1%} is residue.", *notes])
    limits = (
        "they set no limits" if not low and np.isinf(high)
        else f"at most {_span(high)}" if not low
        else f"at least {_span(low)}" if np.isinf(high)
        else f"{_span(low)} to {_span(high)}"
    )  # fmt: skip
    if np.isnan(low):
        words = f"{held} is lost in {_span(time)}, with no interval."
    elif high > _MEANINGLESS * low:
        words = f"{held} is lost in a time that these runs cannot fix (95% interval: {limits})."
        return " ".join([words, *notes])
    else:
        words = f"{held} is lost in {_span(time)} (95% interval: {limits})."
    with suppress(InputError):
        if fit.model_free is not None and np.isfinite(check := fit.model_free.time_to_loss(loss, kelvin)):
            words += f" With no model, it is {_span(check)}."
    return " ".join([words, *notes])


def _outcome(state: TGAState) -> str:
    time, mass, low, high = (values[-1] for values in state.forecast.arrays("time", "mass", "low", "high"))
    interval = f" ({low:.1%} to {high:.1%})" * bool(np.isfinite(low))
    return " ".join([f"The programme takes {_span(time)} and leaves {mass:.1%}{interval}.", *state.forecast.notes])
