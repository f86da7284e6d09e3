"""One run's everyday figures, with limits that can be dragged; and the table of all samples."""

from functools import partial

import numpy as np
from ipywidgets import Widget

from chemwidgets import tga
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
    Plot,
    Select,
    Stats,
    Table,
    TableView,
    Text,
    columns,
    sidebar,
    stack,
)
from chemwidgets.widgets.tga import parts
from chemwidgets.widgets.tga.panels import reading_view
from chemwidgets.widgets.tga.state import TGAState

_LOSSES = (0.01, 0.05, 0.1, 0.5)


def build(state: TGAState) -> Widget:
    evaluation = sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: state.evaluation.verdict),
        Stats(lambda: _stats(state)),
        columns(Chart(lambda: _steps(state)), Chart(lambda: state.evaluation.plot.rates(against=state.against))),
        TableView(lambda: parts.table_of(tga.tables.steps(state.evaluation))),
        Text(lambda: state.evaluation.notes or None),
    )
    return stack(evaluation, reading_view.build(state))


def build_samples(state: TGAState) -> Widget:
    def fields() -> list[Field]:
        ways = {False: "Told by their names", True: "All runs are one sample"}
        return [
            Select("Replicates", state.one_sample, state.setter("one_sample"), ways),
            _residue_field(state),
            parts.smoothing_field(state),
            parts.against_field(state),
        ]

    def replicates() -> Table | None:
        exhibit = tga.tables.replicates(state.survey)
        return parts.table_of(exhibit) if len(exhibit.frame) else None

    overlays = sidebar(
        Controls(fields),
        Finding(lambda: state.survey.verdict),
        columns(
            Chart(lambda: state.survey.plot.masses(against=state.against)),
            Chart(lambda: state.survey.plot.rates(against=state.against)),
        ),
    )
    every = TableView(lambda: parts.table_of(tga.tables.evaluations(state.survey)))
    return stack(overlays, every, TableView(replicates), Text(lambda: state.survey.notes or None))


def _fields(state: TGAState) -> list[Field]:
    labels = tga.run_labels(state.runs)
    runs = {at: labels[at] for at in state.positions}
    return [
        *[Select("Run", state.shown, state.setter("shown_run"), runs)] * (len(runs) > 1),
        _residue_field(state),
        parts.smoothing_field(state),
        parts.against_field(state),
        *_step_fields(state),
        Heading("Data"),
        *parts.data_fields(state),
    ]


def _residue_field(state: TGAState) -> Field:
    return Number("Residue at (°C)", state.residue_at, state.setter("residue_at"), -200, 3000, optional=True)


def _step_fields(state: TGAState) -> list[Field]:
    if not state.positions:
        return []
    steps, fields = state.evaluation.found_steps, list[Field]([Heading("Limits of a step")])
    at, start = min(state.shown_step, len(steps) - 1), state.evaluation.run.time[0]
    if steps:
        step, unit = steps[at], "min" if state.against == "time" else "°C"
        ends = (
            [(step.from_time - start) / 60, (step.to_time - start) / 60]
            if state.against == "time"
            else [step.from_temperature - ZERO_CELSIUS, step.to_temperature - ZERO_CELSIUS]
        )
        fields.append(Select("Step", at, state.setter("shown_step"), {n: str(n + 1) for n in range(len(steps))}))
        for side, words in enumerate(("Step from", "Step to")):
            fields.append(Number(f"{words} ({unit})", round(ends[side], 2), partial(_move, state, 2 * at + side)))
    return [
        *fields,
        Note("Or drag the round points. For a step in a hold, plot against time."),
        Button("Split this step" if steps else "Add a step", partial(_split, state, at), disabled=len(steps) >= 30),
        Button("Remove this step", partial(_remove, state, at), disabled=not steps),
        Button("Find the steps again", lambda: state.set_limits(None), disabled=state.shown not in state.limits),
    ]


def _limits(state: TGAState) -> list[tuple[float, float]]:
    return [(step.from_time, step.to_time) for step in state.evaluation.found_steps]


def _split(state: TGAState, at: int) -> None:
    limits, time = _limits(state), state.evaluation.run.time
    if limits:
        (start, stop), peak = limits[at], state.evaluation.found_steps[at].peak_time
        middle = float(np.clip(peak, 0.9 * start + 0.1 * stop, 0.1 * start + 0.9 * stop))
        limits[at : at + 1] = [(start, middle), (middle, stop)]
    state.set_limits(limits or [(time[0], time[-1])])


def _remove(state: TGAState, at: int) -> None:
    state.set_limits([each for position, each in enumerate(_limits(state)) if position != at])


def _move(state: TGAState, handle: int, x: float, y: float = 0.0) -> None:
    found, (step, side) = state.evaluation, divmod(handle, 2)
    time = found.run.time[0] + 60 * x if state.against == "time" else found.curve.time_at(x + ZERO_CELSIUS)
    with state.batch():
        state.set_limits(found.with_limit(step, side, time).time_limits)
        state.shown_step = step


def _steps(state: TGAState) -> Plot:
    plot: Plot = state.evaluation.plot.steps(against=state.against)
    return plot.draggable("limits", partial(_move, state))


def _stats(state: TGAState) -> dict[str, str]:
    found, stats = state.evaluation, {}
    gone = "released" if found.run.is_calorimetric else "lost"
    for loss in _LOSSES:
        kelvin = found.temperature_at(loss)
        stats[f"{loss:.0%} {gone} at"] = f"{kelvin - ZERO_CELSIUS:.1f} °C" if np.isfinite(kelvin) else "Never"
    shares = {} if found.run.is_calorimetric else {"Residue": found.residue}
    if state.residue_at is not None:
        shares[f"Residue at {state.residue_at:g} °C"] = found.residue_at(state.residue_at + ZERO_CELSIUS)
    shares |= {str(name).replace("_", " ").capitalize(): share for name, share in found.proximate.dropna().items()}
    return stats | {name: f"{share:.2%}" if np.isfinite(share) else "Outside the run" for name, share in shares.items()}
