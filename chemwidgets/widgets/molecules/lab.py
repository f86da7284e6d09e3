"""The lab: its panels, and how it takes data."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import pandas as pd

from chemwidgets import molecules
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import InputError, NeedsChoice
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Document
from chemwidgets.common.tables import TableSource
from chemwidgets.molecules import (
    MOLECULE,
    REAL_DATA,
    TARGET,
    described,
    named_column,
    read_molecules,
    read_roles,
    read_what_is_clear,
    shared_example,
)
from chemwidgets.widgets.kit import App, Panel, Pending, read_upload
from chemwidgets.widgets.molecules import (
    candidates_panel,
    curves_panel,
    data_panel,
    map_panel,
    misses_panel,
    model_panel,
    molecule_panel,
    next_panel,
)
from chemwidgets.widgets.molecules.code import lab_code
from chemwidgets.widgets.molecules.state import MoleculeState, lab_table, settings_for

_EXAMPLE_ROWS = 300


def _require_measurements(table: pd.DataFrame, name: str, place_for_submissions: str) -> None:
    """Stop a file of predictions, or of candidates, from being taken for the training table."""
    has_predictions = any(str(column).casefold().startswith("prediction") for column in table)
    reading = read_what_is_clear(table)
    if has_predictions and not reading.columns(MOLECULE):
        raise InputError(f"{name} is a file of predictions, so your work is unchanged. {place_for_submissions}")
    if has_predictions:
        raise NeedsChoice(f"{name} holds predictions. Learn from it all the same?", "learn", {"Learn from it": True})
    if reading.columns(MOLECULE):
        try:
            read_roles(table, [TARGET])
        except NeedsChoice:
            return
        except InputError as error:
            raise InputError(
                f"{error.plain} To predict these molecules, use Open candidates, in Candidates."
            ) from error


class Lab(App[MoleculeState]):
    """What the lab and a competition's lab share."""

    tool = "molecules"
    title = "Molecule lab"
    place_for_submissions = "The lab learns from structures and their measured values."
    panels: Sequence[Panel[MoleculeState]] = (
        Panel("Data", data_panel.build),
        Panel("Model", model_panel.build),
        Panel("Misses", misses_panel.build),
        Panel("Map", map_panel.build),
        Panel("Curves", curves_panel.build),
        Panel("Molecule", molecule_panel.build),
        Panel("Candidates", candidates_panel.build),
        Panel("Measure next", next_panel.build),
    )

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        smiles, target, file = choices.pop("smiles", None), choices.pop("target", None), files[0]
        is_confirmed = choices.pop("learn", False)
        table = described(read_molecules(file, read_upload, **choices), file)
        if not (is_confirmed or smiles or target):
            _require_measurements(table, file.name, self.place_for_submissions)
        return settings_for(table, file.name, smiles, target)

    def carry_over(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        state, table = self.state, settings["table"]
        modelled = state.reading.columns(MOLECULE, TARGET)
        chosen = {name: value for name, value in settings.items() if value is not None}
        answers = {settings["target"], settings["smiles_column"]} - {None}
        is_same = len(modelled) == 2 and answers <= {*modelled}
        if molecules.is_example(state.table) or not (is_same and {*modelled} <= {*table}):
            return settings
        kept: dict[str, Any] = state.snapshot()
        kept |= {"picked": None, "conditions": state.conditions and tuple(state.conditions_in(table))}
        for name in ("roles", "units"):
            kept[name] = {column: value for column, value in kept[name].items() if column in table}
        return kept | chosen

    def check(self) -> None:
        state = self.state
        lab_table(state.table, "this table")
        with suppress(NeedsChoice):
            read_roles(state.table, (), roles=state.roles, units=state.units, conditions=state.conditions)
        for name in filter(None, (state.smiles_column, state.target)):
            named_column(state.table, name)

    @property
    def shows_example(self) -> bool:
        return molecules.is_example(self.state.table)

    def analysis_code(self) -> str:
        return lab_code(self.state, self.figures())

    def report(self) -> Callable[[Progress], Document]:
        state, fitted = self.state, None
        data, options, evaluation, split = state.data, state.options, state.evaluation, state.split
        with suppress(Pending):
            fitted = state.model
        baselines = model_panel.ready_baselines(state)

        def describe(progress: Progress) -> Document:
            model = fitted or molecules.train(data, **options, progress=progress)
            return molecules.describe(model, evaluation, baselines, split)

        return describe


class MoleculeLab(Lab):
    """The molecule lab: compare models of a property, predict new molecules and choose which to measure.

    `state.evaluation` is the score on screen, and `state.model` the same model fitted to every row.

    Parameters
    ----------
    table : DataFrame or path, optional
        SMILES and values, or an SDF. None opens a simulated example.
    target : str, optional
        The column to learn. None finds it, or asks.
    default_model : bool
        With False the lab offers only scikit-learn's models, so that students build their own.

    Examples
    --------
    >>> from chemwidgets import molecules, widgets
    >>> lab = widgets.MoleculeLab(molecules.example(40))
    >>> lab.state.data.target
    'gap'
    """

    hint = "Slide the penalty, then add the Hückel levels and watch the error fall. The example is simulated."
    downloads: ClassVar[Mapping[str, Sequence[RemoteFile]]] = {name: [file] for name, file in REAL_DATA.items()}

    def __init__(
        self, table: TableSource | None = None, target: str | None = None, *, default_model: bool = True
    ) -> None:
        if table is None:
            settings = settings_for(shared_example(_EXAMPLE_ROWS).copy(), "the example") | {
                "method": "ridge",
                "features": ("morgan",),
            }
        else:
            table = read_molecules(table)
            try:
                settings = settings_for(table, "the table", target=target)
            except NeedsChoice:  # the lab will ask
                settings = {"table": lab_table(table, "the table"), "target": target and named_column(table, target)}
        super().__init__(MoleculeState(offers_default=default_model, **settings), panel="Model")
