"""Which settings outlive the opening of other data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chemwidgets import tga
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.tga.state import TGAState

_OF_NO_DATA = (
    *("components", "heating_rates", "method", "component"),
    *("start", "steps", "storage_temperature", "loss", "isoconversional_method", "smoothing", "residue_at"),
    *("training", "tested", "noise", "database_method", "seed"),
)
_FOR_FDS = ("material_name", "fuel", "properties")
_OF_THE_MATERIAL = ("n_components", "order", "mechanism", "scheme", "thermal_lag", "adjusted", "one_sample", "against")
_SAME_CURVE = 0.03  # root mean square, of the first mass


def carried_over(state: TGAState, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The simulator and the programme always stay. What was said of a material stays only with that material."""
    old = state.snapshot()
    if "runs" not in settings:  # a blank alone
        tga.subtract_blank(state.used_raw_runs, settings["blank_runs"])
        return old | dict(settings)
    runs, kept = settings["runs"], {name: old[name] for name in _OF_NO_DATA}
    twins = {at: twin for at, run in enumerate(runs) if (twin := _twin(run, state.runs)) is not None}
    if state.origin == "example":
        kept |= {name: old[name] for name in _FOR_FDS}
    elif 2 * len(twins) >= len(runs):
        kept |= {name: old[name] for name in (*_FOR_FDS, *_OF_THE_MATERIAL)}
        left_out = [at for at, twin in twins.items() if twin in state.left_out]
        kept["left_out"] = left_out if len(left_out) < len(runs) else []
        kept["limits"] = {
            at: state.limits[twin]
            for at, twin in twins.items()
            if twin in state.limits and np.allclose(runs[at].time[[0, -1]], state.runs[twin].time[[0, -1]], rtol=0.01)
        }
        if _works(tga.describe_basis, runs, state.window_choice):
            kept |= {name: old[name] for name in ("window_from", "window_to")}
        if state.blank_runs and _works(tga.subtract_blank, runs, state.blank_runs):
            kept |= {name: old[name] for name in ("blanks", "blank_runs")}
    return kept | dict(settings)


def _twin(run: tga.Run, earlier: Sequence[tga.Run]) -> int | None:
    """The position of the run of which this is another version: by its name, or else by its rate and its curve."""
    named = [at for at, other in enumerate(earlier) if (other.source, other.name) == (run.source, run.name)]
    gaps = {at: _gap(run, other) for at, other in enumerate(earlier) if not named}
    return named[0] if named else min((at for at in gaps if gaps[at] < _SAME_CURVE), key=gaps.__getitem__, default=None)


def _gap(run: tga.Run, other: tga.Run) -> float:
    if abs(run.heating_rate - other.heating_rate) > 0.05 * run.heating_rate:
        return np.inf
    grid = np.linspace(run.temperature[0], run.temperature.max(), 100)
    ours, theirs = (np.interp(grid, np.maximum.accumulate(each.temperature), each.mass) for each in (run, other))
    return float(np.sqrt(np.mean((ours - theirs) ** 2)))


def _works(function: Any, *arguments: Any) -> bool:
    try:
        function(*arguments)
    except InputError:
        return False
    return True
