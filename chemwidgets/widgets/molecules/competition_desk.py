"""One student's dealings with a competition. None of it is a setting, so none of it is saved, kept or undone."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.tables import label
from chemwidgets.common.tables.origin import with_origin
from chemwidgets.molecules import Dataset, Labels, Model, read_labels
from chemwidgets.molecules.competition import Competition, Standing, Team
from chemwidgets.widgets.kit import read_upload
from chemwidgets.widgets.kit.reactive import tracked
from chemwidgets.widgets.molecules.state import MoleculeState


class Desk:
    """`state` is the lab's, opened on the competition. Views that read `standing`, `receipt` or `typed` follow them."""

    def __init__(self, competition: Competition) -> None:
        self.competition = competition
        self._typed = ("", "")
        self._receipt = ""
        self._revision, self._standing = competition.revision(), competition.standing()
        rules = self._standing.rules
        self.caption = Caption(rules.title + ", simulated" * rules.simulated, label(rules.target, rules.unit))
        self.training = with_origin(competition.training_table(), self.caption.data, None, {})
        self.test = with_origin(competition.test_table(), f"{self.caption.data}, test molecules", None, {})
        self.state = MoleculeState(
            offers_default=rules.offers_default,
            table=self.training,
            smiles_column="smiles",
            target=rules.target,
            candidates=self.test,
            method="ridge",  # quick, since a whole class starts it at once
            features=("morgan",),
        )

    @property
    def standing(self) -> Standing:
        return tracked(lambda: self._standing)

    @property
    def receipt(self) -> str:
        """What became of the last submission from here."""
        return tracked(lambda: self._receipt)

    @property
    def typed(self) -> tuple[str, str]:
        """The team name in the form, and dots in place of the passcode, which never goes back to the browser."""
        name, passcode = tracked(lambda: self._typed)
        return name, "•" * len(passcode)

    def refresh(self) -> None:
        """Catch up with other teams, the teacher and the clock."""
        if self.competition.revision() != self._revision:
            self._show(self._standing.team)

    def _show(self, team: Team | None, receipt: str | None = None) -> None:
        revision, standing = self.competition.revision(), self.competition.standing(team)
        with self.state.batch():
            self._revision, self._standing = revision, standing
            self._receipt = self._receipt if receipt is None else receipt

    def type_name(self, name: str) -> None:
        self._typed = (name, self._typed[1])

    def type_passcode(self, passcode: str) -> None:
        """Enter in the last box signs in, as in any such form."""
        self._typed = (self._typed[0], passcode)
        if all(self._typed):
            self.sign_in()

    def sign_in(self) -> None:
        name, passcode = self._typed
        self._typed = (name, "")  # a wrong passcode is typed afresh, since the box holds only dots
        team = self.competition.sign_in(name, passcode)
        self._typed = ("", "")
        self._show(team, "")

    def sign_out(self) -> None:
        self._show(None, "")

    def choose(self, number: int | None) -> None:
        team = self._team()
        self.competition.choose(team, number)
        self._show(team)

    @cached_property
    def _labels(self) -> Labels:
        """The training table as a model reads it, with bounds as their limits and classes as 0 and 1."""
        return read_labels(self.training, self._standing.rules.target, "smiles", conditions=())

    def off_task(self, model: Model | Dataset) -> str:
        """Why a model of these rows is no entry, or ''. A team may drop, correct or add some rows."""
        own = set(zip(self._labels.smiles, self._labels.values.round(6), strict=True))
        shared = sum(row in own for row in zip(model.smiles, model.values.round(6), strict=True))
        if 2 * shared >= min(len(own), len(model.values)):
            return ""
        return f"The model on screen is of {model.label} in {model.source}, not of the competition's table."

    def go_back(self) -> None:
        """Put the competition's tables in place of those that are open. Undo brings those back."""
        columns = {"smiles_column": "smiles", "target": self._standing.rules.target, "roles": {}, "units": {}}
        with self.state.batch():
            self.state.set(
                table=self.training, **columns, conditions=None, salts=None, log=None, wanted=None, tolerance=None
            )
            self.state.open_candidates(self.test)

    def submit_model(self) -> None:
        """Submit for the test molecules, whatever is open in Candidates."""
        model, codes = self.state.model, self._labels.classes or ("0", "1")
        if reason := self.off_task(model):
            raise InputError(f"{reason} Nothing was submitted.")

        def predict(progress: Progress) -> pd.DataFrame:
            found = model.predict(self.test["smiles"], progress=progress)["prediction"]
            no, yes = map(float, codes)  # a probability becomes the expected code, which is what is scored
            return pd.DataFrame({"Id": self.test["Id"], "Prediction": no + (yes - no) * found})

        self._submit(predict, model.recipe.title)

    def submit_file(self, files: list[File]) -> None:
        def read(progress: Progress, **choices: Any) -> pd.DataFrame:
            return read_upload(files[0], **choices)

        self._submit(read, files[0].name)

    def _submit(self, work: Callable[..., pd.DataFrame], description: str) -> None:
        team = self._team()

        def record(predictions: pd.DataFrame) -> None:  # not part of the job, so that a cancelled one never counts
            score = self.competition.submit(team, predictions, description)
            unit = self._standing.rules.unit
            self._show(self._standing.team, f"{description} scored a public RMSE of {score:g} {unit}".strip() + ".")

        self._receipt = ""
        self.state.activity.run(work, record)

    def _team(self) -> Team:
        if self._standing.team is None:
            raise InputError("Sign in with your team's name and passcode first.")
        return self._standing.team
