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
    lines = [
        "from chemwidgets import tga\n",
        f"{variable('material', state.material)} = {tga.code.material_code(state.material)}",
        f"simulations = {call('material.on_ramps', state.heating_rates, method=state.method)}\n",
        *_data_code(state),
        "",
        *_kinetics_code(state),
    ]
    if state.comparing:
        lines.append(f"\ncomparison = {call('tga.compare', **state.comparison_options)}")
        with suppress(*_NOT_ON_SCREEN):
            variable("comparison", state.comparison)
    return "\n".join(lines) + "\n"


def _data_code(state: TGAState) -> list[str]:
    raw, known = state.used_raw_runs, _origins(state)
    origins = [known.get(run.source, run.origin) for run in raw]
    if not state.blank_runs:
        lines = tga.code.runs_code(raw, origins)
    elif tga.code.can_call(raw, origins):
        blanks = [tga.Origin(each.file, each.said.keywords) for each in state.blanks]
        lines = [*tga.code.runs_code(raw, origins), tga.code.blank_code(blanks)]
    else:
        lines = tga.code.runs_code(state.used_runs, [None] * len(raw))
    variable("runs", state.used_runs)

    shown = f"runs[{state.positions.index(state.shown)}]"
    lines.append(f"{variable('evaluation', state.evaluation)} = {tga.code.evaluation_code(state.evaluation, shown)}")
    if len(raw) > 1:
        with suppress(*_NOT_ON_SCREEN):
            lines.append(f"{variable('survey', state.survey)} = {tga.code.survey_code(state.survey)}")
    return lines


def _kinetics_code(state: TGAState) -> list[str]:
    runs, lines = state.used_runs, []
    try:
        fit, is_final = state.fit_so_far
        variable("result" if is_final else "first", fit)
        lines += [] if is_final else [f"first = {call('tga.fit', runs, **state.first_options)}"]
        if is_final and state.adjusted:
            variable("best", state.best_fit)
    except (Pending, Cancelled):
        pass
    except InputError:  # these runs can be evaluated, but not fitted
        return []
    lines += tga.code.fit_code(state.fit_options, tga.Material(state.adjusted) if state.adjusted else None)
    with suppress(*_NOT_ON_SCREEN):
        for method, found in state.model_free.items():
            if not isinstance(found, str):
                name = variable("energies" if method == state.isoconversional_method else method, found)
                options = {"smoothing": state.smoothing, "window": state.fit_options["window"]}
                lines.append(f"{name} = {call('tga.isoconversional', runs, method, **options)}")
    with suppress(*_NOT_ON_SCREEN):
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
    with suppress(*_NOT_ON_SCREEN):
        tga.check_fds(state.fit, state.fuel, **properties)
        if not isinstance(state.equivalent, str):
            given = "".join(f", {key}={value!r}" for key, value in properties.items())
            lines.append(f"fds = tga.to_fds(result, name={state.material_name!r}, fuel={state.fuel!r}{given})")
    return lines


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
