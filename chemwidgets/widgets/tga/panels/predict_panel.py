"""What the fitted material would do on another programme, or held at one temperature."""

from functools import partial

import numpy as np
import pandas as pd
from ipywidgets import Widget

from chemwidgets import tga
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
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


def build(state: TGAState) -> Widget:
    def steps() -> Table:
        caption = tga.marked(Caption("Typed in", held=(f"start = {state.start:g} °C",)), state.steps)
        frame = pd.DataFrame(state.steps, columns=_STEP_COLUMNS)
        return Table("Programme", frame, on_edit=partial(_edit, state), caption=caption)

    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: [state.lifetime, tga.describe_outcome(state.forecast)]),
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
