"""The molecule lab, opened on a class competition."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from chemwidgets.common.errors import InputError
from chemwidgets.common.files import File, FilePath
from chemwidgets.common.progress import Progress
from chemwidgets.molecules.competition import Competition
from chemwidgets.widgets.kit import Panel
from chemwidgets.widgets.kit.runner import running_loop
from chemwidgets.widgets.molecules import competition_panel
from chemwidgets.widgets.molecules.competition_desk import Desk
from chemwidgets.widgets.molecules.lab import Lab
from chemwidgets.widgets.molecules.state import MoleculeState

_PANEL = "Competition"
_SECONDS_BETWEEN_LOOKS = 2


class CompetitionLab(Lab):
    """The lab on a competition's training table, with its test table as the candidates and a tab to submit from.

    It offers no real data to download, since in a practice round those may hold the answers.

    Parameters
    ----------
    path : path
        A file that `competition.create` made. Whoever can run code beside this lab can read its answers.
    """

    hint = "Build a model in Model, then submit it in Competition, and beat both baselines."
    place_for_submissions = "To submit it, use Submit a file, in Competition."

    def __init__(self, path: FilePath) -> None:
        self.desk = Desk(Competition(path))
        self.title = self.desk.standing.rules.title
        own = Panel[MoleculeState](_PANEL, lambda _: competition_panel.build(self.desk))
        self.panels = (own, *Lab.panels)
        super().__init__(self.desk.state)
        self._watch()

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        return {**super().read(files, progress, **choices), "candidates": self.desk.test}

    @property
    def shows_example(self) -> bool:
        """The hint always applies."""
        return True

    def _watch(self) -> None:
        """Keep the open tab up to date, for as long as the lab lives."""
        if self.comm is None or (loop := running_loop()) is None:
            return
        loop.call_later(_SECONDS_BETWEEN_LOOKS, self._watch)
        if self.panel == _PANEL:
            with suppress(InputError):  # the student's next action will say what is wrong with the file
                self.desk.refresh()
