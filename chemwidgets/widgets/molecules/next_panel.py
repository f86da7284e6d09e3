"""Which of the candidates to measure next."""

from dataclasses import replace

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.files import File
from chemwidgets.common.plotting import Figure
from chemwidgets.widgets.kit import (
    Chart,
    Controls,
    Download,
    Field,
    Finding,
    Number,
    Pictures,
    Select,
    Table,
    TableView,
    sidebar,
    stack,
)
from chemwidgets.widgets.molecules.candidates_panel import source_fields, wanted_field
from chemwidgets.widgets.molecules.parts import condition_fields, model_controls, table_of
from chemwidgets.widgets.molecules.state import MoleculeState

_DRAWN = 6
_AIMS = {"max": "The highest values", "min": "The lowest values", "wanted": "A wanted value"}
_INFORMATIVE = {"informative": "What the model knows least of"}


def build(state: MoleculeState) -> Widget:
    forms = (
        Controls(lambda: source_fields(state)),
        Controls(lambda: _goal_fields(state)),
        Controls(lambda: _files(state)),
    )
    return sidebar(
        stack(*forms, model_controls(state)),
        Finding(lambda: _finding(state)),
        Pictures(lambda: _first(state)),
        TableView(lambda: _table(state)),
        Chart(lambda: None if state.candidates is None or state.suggestions.empty else state.suggestions.plot()),
    )


def _goal_fields(state: MoleculeState) -> list[Field] | None:
    if state.candidates is None:
        return None
    classes = state.data.classes
    aims = ({"max": f"Likely {classes[1]}", "min": f"Likely {classes[0]}"} if classes else _AIMS) | _INFORMATIVE
    aim = state.aim if state.aim in aims else "max"
    return [
        Select("Look for", aim, state.setter("aim"), aims),
        *([wanted_field(state)] if aim == "wanted" else []),
        Number("How many", state.batch_size, state.setter("batch_size"), 1, molecules.MOST_SUGGESTED, whole=True),
        *(condition_fields(state, state.candidate_conditions) if state.held_conditions else []),
    ]


def _files(state: MoleculeState) -> list[Field] | None:
    if state.candidates is None or state.suggestions.empty:
        return None
    batch, column = state.suggestions, state.candidate_column
    name = batch.caption.file_name("measure next", "sdf")
    return [
        Download("Download as SDF", lambda: File(name, molecules.molecules_file(batch.table, "sdf", smiles=column)))
    ]


def _finding(state: MoleculeState) -> list[str]:
    if state.candidates is None:
        return ["Open the molecules that you could measure, as an SDF or any table with SMILES, to choose among them."]
    batch = state.suggestions
    return [batch.verdict, *batch.notes, "Add their results to your table and open it again for the next batch."]


def _first(state: MoleculeState) -> list[Figure] | None:
    if state.candidates is None:
        return None
    batch, names = state.suggestions, state.candidate_names
    return [batch.plot.structure(place, name=names.name(at)) for place, at in enumerate(batch.index[:_DRAWN], 1)]


def _table(state: MoleculeState) -> Table | None:
    if state.candidates is None:
        return None
    batch, names = state.suggestions, state.candidate_names
    exhibit = molecules.exhibits.suggested(state.model, batch, state.candidate_source)
    frame = exhibit.frame.drop(columns=[names.identifier], errors="ignore").set_axis(
        names.index(batch.index.to_numpy())
    )
    return table_of(replace(exhibit, frame=frame))
