"""Predictions for a table of new molecules: ranked against a wanted value, and as the practical's file."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import pandas as pd
from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.captions import Caption
from chemwidgets.common.files import File
from chemwidgets.common.plotting import Figure
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import Reading
from chemwidgets.common.tables import annotate, label
from chemwidgets.molecules import (
    MOLECULE,
    bare,
    counted,
    identifiers_of,
    is_practicals,
    read_molecules,
    read_roles,
    read_what_is_clear,
)
from chemwidgets.widgets.kit import (
    Button,
    Controls,
    Download,
    Field,
    Finding,
    Number,
    Pictures,
    Select,
    Table,
    TableView,
    Upload,
    read_upload,
    reading_card,
    sidebar,
    stack,
)
from chemwidgets.widgets.molecules.parts import condition_fields, model_controls, table_of
from chemwidgets.widgets.molecules.state import MoleculeState, lab_table

_DRAWN = 3
_GENERATED, _GENERATED_SEED = 200, 1


def build(state: MoleculeState) -> Widget:
    return sidebar(
        stack(Controls(lambda: source_fields(state)), Controls(lambda: _goal_fields(state)), model_controls(state)),
        Finding(lambda: _finding(state)),
        Pictures(lambda: _best(state)),
        TableView(lambda: _ranked(state)),
        reading_card(
            lambda: _reading(state),
            state.set_candidate_role,
            lambda name, unit: state.setter("candidate_units", name)(unit),
            "How the candidates were read",
        ),
    )


def source_fields(state: MoleculeState) -> list[Field]:
    def generate(progress: Progress) -> pd.DataFrame:
        smiles = molecules.example(_GENERATED, seed=_GENERATED_SEED)["smiles"].tolist()
        return annotate(pd.DataFrame({"smiles": smiles}), notes=["These candidates are generated."])

    return [
        Upload("Open candidates", partial(_open, state), primary=state.candidates is None),
        Upload("Paste candidates here", partial(_open, state), paste=True),
        Button(
            "Try generated molecules",
            lambda: state.activity.run(generate, state.open_candidates),
            disabled=state.candidates is not None,
        ),
    ]


def _open(state: MoleculeState, files: list[File]) -> None:
    conditions = state.conditions or ()

    def read(progress: Progress, smiles: str | None = None, **choices: Any) -> tuple[pd.DataFrame, str | None]:
        table = lab_table(read_molecules(files[0], read_upload, as_text=True, **choices), files[0].name)
        read_roles(table, [MOLECULE], smiles=smiles, conditions=[name for name in conditions if name in table])
        return table, smiles

    state.activity.run(read, lambda opened: state.open_candidates(*opened))


def _reading(state: MoleculeState) -> Reading | None:
    if state.candidates is None:
        return None
    return read_what_is_clear(state.typed_candidates, [MOLECULE], **state.candidates_stated)


def _goal_fields(state: MoleculeState) -> list[Field] | None:
    if state.candidates is None:
        return None
    data = state.data
    _ = state.candidate_predictions  # no download is offered until there is one
    if data.classes:
        goal: list[Field] = [
            Select(
                "Wanted",
                state.wants_yes,
                state.setter("wants_yes"),
                dict(zip((False, True), data.classes, strict=True)),
            )
        ]
    else:
        goal = [wanted_field(state), Number(label("Give or take", data.unit), state.goal[1], state.setter("tolerance"))]
    words = "Download Id,Prediction" if is_practicals(state.candidates) else "Download predictions"
    return [
        *goal,
        *condition_fields(state, state.candidate_conditions),
        Download(words, partial(_predictions, state, "csv"), primary=True),
        Download("Download as SDF", partial(_predictions, state, "sdf")),
    ]


def wanted_field(state: MoleculeState) -> Field:
    data = state.data
    return Number(label(f"Wanted {bare(data.target, data.unit)}", data.unit), state.goal[0], state.setter("wanted"))


def _predictions(state: MoleculeState, kind: Literal["csv", "sdf"]) -> Callable[[Progress], File]:
    name, make = (
        Caption(state.candidate_source, state.data.label).file_name("predictions", kind),
        state.submission(kind),
    )
    return lambda progress: File(name, make(progress))


def _finding(state: MoleculeState) -> list[str]:
    if state.candidates is None:
        return ["Open an SDF, or any table with a column of SMILES, such as the practical's test file, to rank it."]
    ranking = state.ranking
    counts = {
        ("could not be read; it comes last", "could not be read; they come last"): ranking["problem"] != "",
        ("is unlike the training set", "are unlike the training set"): ranking["unfamiliar"],
        ("is predicted as its neutral parent", "are predicted as their neutral parents"): _ours(state, "stripped")
        != "",
    }
    likely = int((ranking["chance"] > 0.5).sum())
    return [
        f"{likely:,} of {len(ranking):,} candidates {'is' if likely == 1 else 'are'} more likely than not to "
        f"{'be' if state.data.classes else 'lie'} {ranking.attrs['goal']}.",
        *(f"{counted(int(rows.sum()), *words)}." for words, rows in counts.items() if rows.any()),
    ]


def _ours(state: MoleculeState, name: str) -> pd.Series:
    return state.candidate_predictions.get(name, pd.Series([], dtype=object))


def _ranked(state: MoleculeState) -> Table | None:
    if state.candidates is None:
        return None
    ranking, names = state.ranking, state.candidate_names
    ours = ["chance", "prediction", "low", "high", "unfamiliar"] + [
        name for name in ("problem", "stripped") if (_ours(state, name) != "").any()
    ]
    own = ranking.columns[: state.typed_candidates.shape[1]].drop([names.identifier], errors="ignore")
    called = [name for name in identifiers_of(state.candidate_reading) if name in own]
    table = ranking[[*called, *ours, *own.drop(called)]]
    table = table.set_axis(names.index(ranking.index.to_numpy()))
    return table_of(molecules.exhibits.ranked(state.model, table, state.candidate_source))


def _best(state: MoleculeState) -> list[Figure] | None:
    if state.candidates is None:
        return None
    ranking, draw = state.ranking, state.model.plot.candidate
    best = ranking["prediction"].head(_DRAWN).dropna().index
    return [
        draw(ranking, place, smiles=state.candidate_column, name=state.candidate_names.name(at))
        for place, at in enumerate(best, start=1)
    ]
