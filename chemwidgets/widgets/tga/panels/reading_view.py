"""How each file was read, and reading it again another way."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ipywidgets import Widget

from chemwidgets.common.errors import InputError
from chemwidgets.common.reading import Reading
from chemwidgets.widgets.kit import Checkbox, Controls, Field, Number, Select, reading_card, stack
from chemwidgets.widgets.tga.state import TGAState
from chemwidgets.widgets.tga.uploads import Said, read_sources


def build(state: TGAState) -> Widget:
    def on_role(column: str, role: str) -> None:
        _change_columns(state, lambda said, reading: said.with_role(reading, column, role))

    def on_unit(column: str, unit: str) -> None:
        _change_columns(state, lambda said, reading: said.with_unit(column, unit))

    card = reading_card(lambda: _readings(state).get(_shown(state)), on_role, on_unit, "How the file was read")
    return stack(Controls(lambda: _fields(state) or None, inline=True), card)


def _readings(state: TGAState) -> dict[str, Reading]:
    return {run.source: run.understood for run in state.runs if run.understood}


def _shown(state: TGAState) -> str:
    names = _readings(state)
    return state.shown_source if state.shown_source in names else next(iter(names), "")


def _alike(state: TGAState) -> list[str]:
    """The files that have the same columns as the one shown, itself included."""
    readings = _readings(state)
    return [name for name, each in readings.items() if each.entries.keys() == readings[_shown(state)].entries.keys()]


def _fields(state: TGAState) -> list[Field]:
    names, shown, fields = list(_readings(state)), _shown(state), list[Field]()
    if len(names) > 1:
        fields.append(Select("File", shown, state.setter("shown_source"), names))
    if len(_alike(state)) > 1:
        fields.append(
            Checkbox("Change every file with these columns", state.change_alike, state.setter("change_alike"))
        )
    masses = next((source.said.sample_mass for source in state.sources if source.name == shown), {})
    return fields + [
        Number(f"Sample mass of {run} (mg)", mass, partial(_weigh, state, run), 1e-6) for run, mass in masses.items()
    ]


def _weigh(state: TGAState, run: str, mass: float) -> None:
    _read_again(state, [_shown(state)], lambda said, reading: said.also(sample_mass=said.sample_mass | {run: mass}))


def _change_columns(state: TGAState, change: Callable[[Said, Reading], Said]) -> None:
    _read_again(state, _alike(state) if state.change_alike else [_shown(state)], change)


def _read_again(state: TGAState, names: list[str], change: Callable[[Said, Reading], Said]) -> None:
    readings = _readings(state)
    sources = [
        replace(each, said=change(each.said, readings[each.name])) for each in state.sources if each.name in names
    ]
    if len(sources) < len(names):
        raise InputError("These runs came without their file, so it cannot be read again. Open the file itself.")
    state.activity.run(partial(read_sources, sources), state.replace_runs)
