"""The Python behind the explorer."""

from itertools import groupby

import numpy as np

from chemwidgets import tga
from chemwidgets.common.tables import table_code
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.tga.io.export import FDS_PROPERTIES
from chemwidgets.tga.io.splitting import is_mixed
from chemwidgets.widgets.tga.state import TGAState


def explorer_code(state: TGAState) -> str:
    ramp = f"tga.ramp(rate, {state.simulated_range[0]!r}, {state.simulated_range[1]!r})"
    window = f", window={state.window_choice!r}" if state.window_choice != (None, None) else ""
    options = "".join(
        f", {name}={value!r}" for name in ("n_components", "order") if (value := getattr(state, name)) is not None
    )
    lines = [
        "from chemwidgets import tga\n",
        f"material = {_material(state.components)}",
        "simulations = [",
        f"    material.simulate({ramp}, method={state.method!r}, step={state.simulation_step!r})",
        f"    for rate in {state.heating_rates!r}",
        "]\n",
        *_runs(state),
        f"\nresult = tga.fit(runs{options}{window})",
        *([f"result = result.with_material({_material(state.adjusted)})"] if state.adjusted else []),
        "print(result)",
    ]
    if not isinstance(state.isoconversional(method := state.isoconversional_method), str):
        lines.append(f"energies = tga.isoconversional(runs, {method!r}, smoothing={state.smoothing!r}{window})")
    steps = "".join(
        f".ramp({_kelvin(to)}, {rate!r})" + (f".hold({minutes!r})" if minutes else "")
        for to, rate, minutes in state.steps
    )
    lines += [
        f"\nforecast = result.forecast(tga.Programme({_kelvin(state.start)}){steps})",
        f"lifetime = result.time_to_loss({state.loss / 100!r}, {_kelvin(state.storage_temperature)})",
    ]
    properties = {key: state.properties.get(key) for key in FDS_PROPERTIES}
    if state.fuel and None not in properties.values():
        given = "".join(f", {key}={value!r}" for key, value in properties.items())
        lines.append(f"fds = tga.to_fds(result, name={state.material_name!r}, fuel={state.fuel!r}{given})")
    if state.comparing:
        given = ", ".join(f"{key}={value!r}" for key, value in state.comparison_options.items())
        lines.append(f"\ncomparison = tga.compare({given})")
    return "\n".join(lines) + "\n"


def _kelvin(celsius: float) -> str:
    return f"{celsius + ZERO_CELSIUS:.12g}"


def _material(components: tuple[tga.Component, ...]) -> str:
    return "tga.Material([\n" + "".join(f"    tga.{each!r},\n" for each in components) + "])"


def _runs(state: TGAState) -> list[str]:
    if state.origin == "example":
        lines = ["runs = tga.example()"]
    elif state.origin == "files":
        lines = ["# Run this in the folder that holds the files."]
        said = {each.name: each.said.keywords for each in state.sources}
        said = said or {name: dict(state.read_options) for name in state.files}
        for at, (keywords, names) in enumerate(groupby(said, said.__getitem__)):
            arguments = [*map(repr, names), *(f"{name}={value!r}" for name, value in keywords.items())]
            lines.append(
                f"runs {'+=' if at else '='} tga.read(\n" + "".join(f"    {each},\n" for each in arguments) + ")"
            )
        lines.append("runs.sort(key=lambda run: run.heating_rate)")
    else:
        table = tga.tabulate(state.runs)
        noisy = ", one_run=True" * any(
            is_mixed(np.column_stack([run.time, run.temperature, run.mass])) for run in state.runs
        )
        lines = ["import pandas as pd", table_code(table), f"runs = tga.read(table, roles={{'run': 'run'}}{noisy})"]
    return lines + ([f"runs = [runs[position] for position in {state.positions!r}]"] if state.left_out else [])
