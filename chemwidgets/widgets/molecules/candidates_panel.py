"""Predictions for a table of new molecules: ranked against a wanted value, and as the practical's file."""

from functools import partial
from typing import Any

import pandas as pd
from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import annotate, label, notes_of
from chemwidgets.molecules.reading import read_molecules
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
    sidebar,
    stack,
)
from chemwidgets.widgets.molecules.parts import Picture, amount, model_controls
from chemwidgets.widgets.molecules.state import MoleculeState, lab_table

_DRAWN = 3
_GENERATED, _GENERATED_SEED = 200, 1


def build(state: MoleculeState) -> Widget:
    return sidebar(
        stack(Controls(lambda: _source_fields(state)), Controls(lambda: _goal_fields(state)), model_controls(state)),
        Finding(lambda: _finding(state)),
        Pictures(lambda: _best(state)),
        TableView(lambda: _ranked(state)),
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
            lambda: state.activity.run(generate, state.setter("candidates")),
            disabled=state.candidates is not None,
        ),
    ]


def _open(state: MoleculeState, files: list[File]) -> None:
    def read(progress: Progress, **choices: Any) -> pd.DataFrame:
        return lab_table(read_molecules(files[0], read_upload, **choices), files[0].name)

    state.activity.run(read, state.setter("candidates"))


def _goal_fields(state: MoleculeState) -> list[Field] | None:
    if state.candidates is None:
        return None
    data, (wanted, tolerance) = state.data, state.goal
    _ = state.candidate_predictions  # no download is offered until there is one
    return [
        Number(label(f"Wanted {data.target}", data.unit), wanted, state.setter("wanted")),
        Number(label("Give or take", data.unit), tolerance, state.setter("tolerance")),
        Download("Download Id,Prediction", lambda: File("predictions.csv", state.submission()), primary=True),
    ]


def _finding(state: MoleculeState) -> list[str]:
    if state.candidates is None:
        return ["Open any table with a column of SMILES, such as the practical's test file, to predict and rank it."]
    ranking, unit, (wanted, tolerance) = state.ranking, state.data.unit, state.goal
    counts = {
        "could not be read; they come last, with the reason.": (ranking["problem"] != "").sum(),
        "are unlike the training set, and are marked unfamiliar.": ranking["unfamiliar"].sum(),
    }
    return [
        f"{(ranking['chance'] > 0.5).sum():,} of {len(ranking):,} candidates are more likely than not to lie within "
        f"{tolerance:g} of {wanted:g} {unit}".strip()
        + ".",
        *(f"{count:,} {words}" for words, count in counts.items() if count),
        *notes_of(state.candidates),
    ]


def _ranked(state: MoleculeState) -> Table | None:
    if state.candidates is None:
        return None
    order = ["chance", "prediction", "low", "high", "unfamiliar", "smiles"]
    order += ["problem"] * bool((state.ranking["problem"] != "").any())
    return Table("Ranked candidates", state.ranking[order])


def _best(state: MoleculeState) -> list[Picture] | None:
    if state.candidates is None:
        return None
    best = state.ranking.head(_DRAWN).dropna(subset="prediction")[["smiles", "prediction", "chance"]]
    return [
        (f"Id {name}: {amount(prediction, state.data.unit)}, {chance:.0%} chance", molecules.draw(smiles))
        for name, smiles, prediction, chance in best.itertuples(name=None)
    ]
