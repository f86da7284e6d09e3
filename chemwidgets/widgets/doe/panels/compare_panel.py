"""Which levels of a factor differ."""

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.doe.parts import response_fields, shown_table
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Chart, Controls, Field, Finding, Select, TableView, columns, sidebar, stack

_LETTERS = "Levels that share a letter cannot be told apart."


def applies(state: DoEState) -> bool:
    try:
        return bool(doe.comparable(state.model))
    except InputError:
        return False


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: response_fields(state)), Controls(lambda: _fields(state))),
        Finding(lambda: [state.comparison.verdict, *state.comparison.notes, _LETTERS]),
        columns(
            Chart(lambda: doe.plots.level_means(state.comparison)),
            Chart(lambda: doe.plots.level_differences(state.comparison)),
        ),
        TableView(lambda: shown_table(doe.exhibits.level_means(state.comparison))),
        TableView(lambda: shown_table(doe.exhibits.level_differences(state.comparison))),
    )


def _fields(state: DoEState) -> list[Field]:
    comparison = state.comparison
    controls = {None: "Every other level (Tukey)"} | {level: f"{level} (Dunnett)" for level in comparison.means.index}
    return [
        Select(
            "Levels of",
            comparison.factor,
            lambda name: state.set(compared=name, control=None),
            doe.comparable(state.model),
        ),
        Select("Compare each with", comparison.control, state.setter("control"), controls),
    ]
