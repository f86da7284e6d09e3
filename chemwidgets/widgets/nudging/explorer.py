"""The explorer: its panels, and how it takes a trial."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from chemwidgets import nudging
from chemwidgets.common.downloads import RemoteFile
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Document
from chemwidgets.common.saved_work import looks_like_work
from chemwidgets.common.tables import TableSource, as_table
from chemwidgets.widgets.kit import App, Panel, read_upload
from chemwidgets.widgets.nudging.code import explorer_code
from chemwidgets.widgets.nudging.corrections import carried_over
from chemwidgets.widgets.nudging.panels import (
    arms_panel,
    data_panel,
    learners_panel,
    pipeline_panel,
    pooling_panel,
    power_panel,
    simulate_panel,
    subgroups_panel,
    sweep_panel,
    targeting_panel,
    trial_panel,
)
from chemwidgets.widgets.nudging.state import NudgingState, settings_for

_POOL = "Pool studies"


def _is_simulated(state: NudgingState) -> bool:
    return state.is_simulated


class NudgingExplorer(App[NudgingState]):
    """The nudging app, for a notebook: simulate a study, or analyse a trial of your own.

    Parameters
    ----------
    table : DataFrame or path, optional
        A trial, with a row for each person. None opens the simulator.
    **settings
        What the controls start at. For a trial these are the keywords of `nudging.estimate`, such as `outcome`,
        `treatment` and `blocks`. For the simulator they are single values of the parameters of
        `nudging.generate_datasets`. Each can be read and set later, on `state`.

    Examples
    --------
    >>> from chemwidgets.widgets import NudgingExplorer
    >>> explorer = NudgingExplorer(n_samples=500)
    >>> len(explorer.state.dataset.table)
    500
    """

    tool = "nudging"
    title = "Nudging explorer"
    hint = "Raise the average correlation, then open Who responds. The example is simulated; drop your own trial here."
    panels = (
        Panel("Simulate", simulate_panel.build, stage="Simulator", applies=_is_simulated),
        Panel("Pipeline", pipeline_panel.build, stage="Simulator", applies=_is_simulated),
        Panel("Sweep", sweep_panel.build, stage="Simulator", applies=_is_simulated),
        Panel("Arms", arms_panel.build, stage="Effect", applies=lambda state: state.has_many_arms),
        Panel("Trial", trial_panel.build, stage="Effect"),
        Panel("Subgroups", subgroups_panel.build, stage="Effect"),
        Panel("Learners", learners_panel.build, stage="Who responds"),
        Panel("Whom to nudge", targeting_panel.build, stage="Who responds"),
        Panel(_POOL, pooling_panel.build, stage=_POOL),
        Panel("Power", power_panel.build, stage="Power"),
        Panel("Data", data_panel.build, stage="Data"),
    )
    downloads: ClassVar[Mapping[str, Sequence[RemoteFile]]] = {name: [file] for name, file in nudging.REAL_DATA.items()}

    def __init__(self, table: TableSource | None = None, **settings: Any) -> None:
        if table is not None:
            settings = settings_for(as_table(table), settings.get("outcome"), settings.get("treatment")) | settings
        state = NudgingState(**settings)
        super().__init__(state, panel="Simulate" if table is None else "Arms")
        state.observe(self._show_new_trial, "table")

    def _show_new_trial(self, change: Any) -> None:
        if change.new is not None:
            self.panel = "Arms"  # or Trial, where there are only two

    @property
    def shows_example(self) -> bool:
        return self.state.table is None and not self.state.studies

    @property
    def data_name(self) -> str:
        return listing(self.state.studies, 3) if self.state.table is None and self.state.studies else super().data_name

    def open_files(self, files: Sequence[File]) -> None:
        """A file of people to rank is recognised, and does not replace the trial unasked.

        :meta private:
        """
        state, open_trial = self.state, partial(super().open_files, files)
        if state.table is None or looks_like_work(files[0]):
            open_trial()
            return
        known, needed = set(state.table.columns), {state.outcome, state.treatment}

        def people_in(progress: Progress) -> pd.DataFrame | None:
            with suppress(InputError):  # opening it as a trial will ask, or say why not
                table = read_upload(files[0])
                shared = known.intersection(table.columns)
                if not needed & shared and 2 * len(shared) > min(len(known - needed), table.shape[1] - 1):
                    return table
            return None

        def offer(people: pd.DataFrame | None) -> None:
            if people is None:
                open_trial()
            else:
                question = (
                    f"{files[0].name} has your trial's features, but no outcome or arm. Are these people to rank?"
                )
                state.activity.ask(question, {"Rank them": partial(self._rank, people), "Open as a trial": open_trial})

        state.activity.run(people_in, offer)

    def _rank(self, people: pd.DataFrame) -> None:
        self.state.set(candidates=people, candidates_missing=None, source="trial")
        self.panel = "Arms" if self.state.has_many_arms else "Whom to nudge"

    def carry_over(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        return carried_over(self.state, settings)

    def check(self) -> None:
        state = self.state
        if state.table is not None:
            named = [
                *(name for role in nudging.ROLE_KEYWORDS for name in state.holders(role)),
                *state.roles,
                *state.units,
            ]
            for name in (*named, *(state.features or ()), *filter(None, [state.took_up])):
                require_choice(name, state.table.columns.tolist(), "column")
            nudging.stated_reading(state.table, state.roles, state.units)
        for name in (*state.study_options, *state.study_labels):
            require_choice(name, state.studies, "study")

    def read(self, files: Sequence[File], progress: Progress, **choices: Any) -> Mapping[str, Any]:
        table = read_upload(files[0], **choices)
        try:
            return settings_for(table)
        except InputError as error:
            raise InputError(f"{files[0].name} does not look like a trial. {error}") from error

    def analysis_code(self) -> str:
        return explorer_code(self.state, self.figures())

    def report(self) -> Callable[[Progress], Document]:
        state = self.state
        if self.panel == _POOL:
            if not state.can_pool:
                raise InputError("Add at least two studies first.")
            if not state.pooled_features_settled:
                raise InputError("Confirm which features predate the nudge. The report depends on them.")
            pooled = state.pooled
            return lambda progress: nudging.describe_pooled(pooled, progress=progress)
        if state.has_many_arms and (self.panel == "Arms" or state.question):
            if state.arms_question or state.awaits_confirming(state.all_arms):
                raise InputError("Answer the questions in Arms first. The report depends on them.")
            arms = state.arms
            return lambda progress: nudging.describe_arms(arms, progress=progress)
        if state.question:
            raise InputError("Answer the question in Trial first. The report depends on it.")
        if state.awaits_confirming(state.trial):
            raise InputError("Confirm in Trial which features predate the nudge. The report depends on them.")
        effect, budget = state.effect, state.budget
        subgroup = state.subgroup if state.subgroup in effect.features else None
        return lambda progress: nudging.describe(effect, subgroup=subgroup, budget=budget, progress=progress)
