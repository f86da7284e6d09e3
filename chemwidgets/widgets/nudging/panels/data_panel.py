"""The tables, to look at and to download."""

from dataclasses import replace

import pandas as pd
from ipywidgets import Widget

from chemwidgets.common.captions import Caption
from chemwidgets.common.tables import notes_of, source_name
from chemwidgets.widgets.kit import Controls, Field, Finding, Number, Table, TableView, sidebar
from chemwidgets.widgets.nudging.parts import source_fields
from chemwidgets.widgets.nudging.simulator_state import MOST_REPEATS
from chemwidgets.widgets.nudging.state import NudgingState


def build(state: NudgingState) -> Widget:
    return sidebar(
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        TableView(lambda: _simulated(state, "Studies", state.batch_table) if state.is_simulated else _trial(state)),
        TableView(lambda: _simulated(state, "Truth", state.batch_truth) if state.is_simulated else None),
    )


def _simulated(state: NudgingState, title: str, frame: pd.DataFrame) -> Table:
    caption = state.dataset.caption
    if state.batch_size > 1:
        caption = replace(caption, data=f"{state.batch_size} simulated studies of seed {state.seed}")
    return Table(title, frame, caption=caption)


def _trial(state: NudgingState) -> Table:
    return Table(
        "Trial", state.analysed, labels=state.labels, caption=Caption(source_name(state.analysed) or "your table")
    )


def _fields(state: NudgingState) -> list[Field]:
    if not state.is_simulated:
        return source_fields(state)
    return [
        *source_fields(state),
        Number("Studies", state.batch_size, state.setter("batch_size"), 1, MOST_REPEATS, whole=True),
        Number("Seed", state.seed, state.setter("seed"), 0, whole=True),
    ]


def _finding(state: NudgingState) -> list[str]:
    if not state.is_simulated:
        return [f"{len(state.analysed):,} rows and {state.analysed.shape[1]} columns.", *notes_of(state.analysed)]
    return [
        "Download the studies for a class to analyse, and keep the truth, which matches them row for row. "
        "Its cate is the mean effect among people with the same features."
    ]
