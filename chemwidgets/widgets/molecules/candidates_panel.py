"""Predictions for a table of new molecules: ranked against a wanted value, and as the practical's file."""

from functools import partial
from typing import Any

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
    Table,
    TableView,
    Upload,
    read_upload,
    reading_card,
    sidebar,
    stack,
)
from chemwidgets.widgets.molecules.parts import model_controls, table_of
from chemwidgets.widgets.molecules.state import MoleculeState, lab_table

_DRAWN = 3
_GENERATED, _GENERATED_SEED = 200, 1


def build(state: MoleculeState) -> Widget:
    return sidebar(
        stack(Controls(lambda: _source_fields(state)), Controls(lambda: _goal_fields(state)), model_controls(state)),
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


def _source_fields(state: MoleculeState) -> list[Field]:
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
    def read(progress: Progress, smiles: str | None = None, **choices: Any) -> tuple[pd.DataFrame, str | None]:
        table = lab_table(read_molecules(files[0], read_upload, as_text=True, **choices), files[0].name)
        read_roles(table, [MOLECULE], smiles=smiles)
        return table, smiles

    state.activity.run(read, lambda opened: state.open_candidates(*opened))


def _reading(state: MoleculeState) -> Reading | None:
    if state.candidates is None:
        return None
    stated: dict[str, Any] = {"smiles": state.candidate_smiles, "roles": state.candidate_roles}
    return read_what_is_clear(state.typed_candidates, [MOLECULE], **stated)


def _goal_fields(state: MoleculeState) -> list[Field] | None:
    if state.candidates is None:
        return None
    data, (wanted, tolerance) = state.data, state.goal
    _ = state.candidate_predictions  # no download is offered until there is one
    words = "Download Id,Prediction" if is_practicals(state.candidates) else "Download predictions"
    name = Caption(state.candidate_source, data.label).file_name("predictions", "csv")
    return [
        Number(label(f"Wanted {data.target}", data.unit), wanted, state.setter("wanted")),
        Number(label("Give or take", data.unit), tolerance, state.setter("tolerance")),
        Download(words, lambda: File(name, state.submission()), primary=True),
    ]


def _finding(state: MoleculeState) -> list[str]:
    if state.candidates is None:
        return ["Open an SDF, or any table with a column of SMILES, such as the practical's test file, to rank it."]
    ranking = state.ranking
    counts = {
        "could not be read; they come last, with the reason.": (ranking["problem"] != "").sum(),
        "are unlike the training set, and are marked unfamiliar.": ranking["unfamiliar"].sum(),
    }
    return [
        f"{(ranking['chance'] > 0.5).sum():,} of {len(ranking):,} candidates are more likely than not to lie "
        f"{ranking.attrs['goal']}.",
        *(f"{count:,} {words}" for words, count in counts.items() if count),
    ]


def _ranked(state: MoleculeState) -> Table | None:
    if state.candidates is None:
        return None
    ranking, names = state.ranking, state.candidate_names
    ours = ["chance", "prediction", "low", "high", "unfamiliar"] + ["problem"] * bool((ranking["problem"] != "").any())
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
