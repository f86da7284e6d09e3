"""The Python behind the explorer."""

from contextlib import suppress

from chemwidgets import tga
from chemwidgets.common.errors import Cancelled, InputError
from chemwidgets.common.scripts import call, variable
from chemwidgets.common.units import ZERO_CELSIUS
from chemwidgets.widgets.kit import Pending
from chemwidgets.widgets.tga.state import TGAState

_NOT_ON_SCREEN = (Pending, InputError, Cancelled)


def explorer_code(state: TGAState) -> str:
    runs, origins = state.used_runs, _origins(state)
    lines = [
        "from chemwidgets import tga\n",
        f"{variable('material', state.material)} = {tga.code.material_code(state.material)}",
        f"simulations = {call('material.on_ramps', state.heating_rates, method=state.method)}\n",
        *tga.code.runs_code(runs, [origins.get(run.source, run.origin) for run in runs]),
        "",
        *tga.code.fit_code(state.fit_options, tga.Material(state.adjusted) if state.adjusted else None),
    ]
    variable("runs", runs)
    with suppress(*_NOT_ON_SCREEN):
        for method, found in state.model_free.items():
            if not isinstance(found, str):
                name = variable("energies" if method == state.isoconversional_method else method, found)
                options = {"smoothing": state.smoothing, "window": state.fit_options["window"]}
                lines.append(f"{name} = {call('tga.isoconversional', runs, method, **options)}")
    with suppress(*_NOT_ON_SCREEN):
        variable("result", state.fit)
        variable("forecast", state.forecast)
    steps = "".join(
        f".ramp({_kelvin(to)}, {rate!r})" + (f".hold({minutes!r})" if minutes else "")
        for to, rate, minutes in state.steps
    )
    lines += [
        f"\nforecast = result.forecast(tga.Programme({_kelvin(state.start)}){steps})",
        f"lifetime = result.time_to_loss({state.loss / 100!r}, {_kelvin(state.storage_temperature)})",
    ]
    properties = {key: state.properties.get(key) for key in tga.FDS_PROPERTIES}
    if state.fuel and None not in properties.values():
        given = "".join(f", {key}={value!r}" for key, value in properties.items())
        lines.append(f"fds = tga.to_fds(result, name={state.material_name!r}, fuel={state.fuel!r}{given})")
    if state.comparing:
        lines.append(f"\ncomparison = {call('tga.compare', **state.comparison_options)}")
        with suppress(*_NOT_ON_SCREEN):
            variable("comparison", state.comparison)
    return "\n".join(lines) + "\n"


def _kelvin(celsius: float) -> str:
    return repr(round(celsius + ZERO_CELSIUS, 9))


def _origins(state: TGAState) -> dict[str, tga.Origin | None]:
    """By the runs' `source`. A table has none, and nor has the second file of one name."""
    if state.origin == "example":
        return {"": tga.Origin(None, {}, tuple(run.name for run in state.runs))}
    origins: dict[str, tga.Origin | None] = {}
    for source in state.sources:
        names = tuple(run.name for run in state.runs if run.source == source.name)
        # The app sorts the runs, so their order in a file of several is not known.
        origin = tga.Origin(source.file, source.said.keywords, names if len(names) == 1 else ())
        origins[source.name] = origin if source.file and source.file.name == source.name else None
    return origins
