"""Controls and views that several panels use."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TypeVar

import pandas as pd
from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.common.errors import InputError, NeedsChoice, listing
from chemwidgets.common.files import File
from chemwidgets.common.formatting import figures
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.tables import source_name
from chemwidgets.widgets.kit import (
    Button,
    Checkbox,
    Chips,
    Controls,
    Field,
    Heading,
    Note,
    Select,
    Slider,
    Table,
    Upload,
    read_upload,
)
from chemwidgets.widgets.nudging.state import NudgingState

T = TypeVar("T")

_MOST_CHIPS = 300
_ANALYSES = {False: "Difference in means", True: "Adjusted, complete rows", "impute": "Adjusted, gaps filled"}


def parameter_fields(state: NudgingState, names: Collection[str]) -> list[Field]:
    return [_parameter_field(state, name) for name in names]


def _parameter_field(state: NudgingState, name: str) -> Field:
    parameter, value = nudging.PARAMETERS[name], getattr(state, name)
    meaning = parameter.meaning
    if name == "linear":
        return Checkbox(parameter.label, value, state.setter(name), help=meaning)
    log = name == "n_samples"
    step = None if log else 1 if parameter.whole else 0.01
    low, high = state.slider_range(name)
    return Slider(
        parameter.label, value, state.setter(name), low, high, whole=parameter.whole, step=step, log=log, help=meaning
    )


def source_fields(state: NudgingState) -> list[Field]:
    if state.table is None:
        return [Note("This is the simulated study. Open data to analyse a trial of your own.")]
    sources = {"trial": "Your trial", "simulated": "Simulated"}
    return [Select("Data", state.source, state.setter("source"), sources, buttons=True)]


def direction_field(state: NudgingState) -> Field:
    return Checkbox("A higher outcome is better", state.higher_is_better, state.setter("higher_is_better"))


def learner_fields(state: NudgingState, setting: str = "learner", *, always_regressor: bool = False) -> list[Field]:
    name = getattr(state, setting)
    fields: list[Field] = [Select("Learner", name, state.setter(setting), nudging.LEARNERS)]
    if always_regressor or name in nudging.META_LEARNERS:
        meaning = "The model inside the S, T, X and doubly robust learners"
        fields.append(Select("Regressor", state.regressor, state.setter("regressor"), nudging.REGRESSORS, help=meaning))
    return fields


def analysis_field(state: NudgingState) -> Field:
    meaning = "Adjusting for the features narrows the interval. Confirm them first."
    disabled = not state.features_settled
    return Select("Analysis", state.adjustment, state.setter("adjust"), _ANALYSES, disabled=disabled, help=meaning)


def candidate_fields(state: NudgingState, trial: nudging.Trial) -> list[Field]:
    """Other people to rank, and which file is being ranked."""

    def read(files: list[File]) -> None:
        state.activity.run(lambda progress, **choices: read_upload(files[0], **choices), rank)

    def rank(candidates: pd.DataFrame) -> None:
        state.set(candidates=candidates, candidates_missing=None)
        if lacking := state.lacking(trial):
            raise InputError(f"{source_name(candidates)} lacks {listing(map(repr, lacking))}, which the model uses.")

    upload = Upload("Rank other people", read, help="A table with the same features")
    own = f"Ranking the {len(trial.y):,} people of {trial.caption.data}"
    if state.candidates is None:
        return [upload, Note(f"{own}.")]
    name = source_name(state.candidates) or "your other table"
    if lacking := state.lacking(trial):
        return [upload, Note(f"{own}, since {name} lacks {listing(lacking, 4)}.")]
    back = Button("Back to the trial's people", partial(state.set, candidates=None, candidates_missing=None))
    return [upload, Note(f"Ranking {len(state.candidates):,} people from {name}."), back]


def prompt(state: NudgingState, *, always_features: bool = False, every_arm: bool = False) -> tuple[Widget, Widget]:
    """Whatever the user must settle about their trial before it is analysed."""
    features = Controls(partial(_prompt_fields, state, always_features, every_arm), inline=True).add_class("cw-card")
    return Controls(partial(_ask, state, every_arm)), features


def _question(state: NudgingState, every_arm: bool) -> NeedsChoice | None:
    return state.arms_question if every_arm else state.question


def _ask(state: NudgingState, every_arm: bool) -> None:
    """The shell puts the question that a view raises. This one has no picture to leave on screen meanwhile."""
    if not state.is_simulated and (question := _question(state, every_arm)):
        raise question


def _prompt_fields(state: NudgingState, always_features: bool, every_arm: bool) -> list[Field] | None:
    if state.is_simulated or _question(state, every_arm) or (state.confirmed and not always_features):
        return None
    trial = state.all_arms if every_arm else state.trial
    options = [name for name in trial.table.columns if name not in (trial.outcome, trial.treatment)][:_MOST_CHIPS]
    chips = Chips("Features", trial.features, partial(state.toggle_feature, trial.features), options)
    if not state.awaits_confirming(trial):
        return [chips] if options else None
    warning = None if always_features or every_arm else state.average.balance_warning
    if trial.confounding:
        warning = f"The average must allow for these, since {trial.confounding}. It is shown once you confirm them."
    return confirmation_fields(chips, partial(state.set, confirmed=True)) + ([Note(warning)] if warning else [])


def confirmation_fields(chips: Chips, confirm: Callable[[], object]) -> list[Field]:
    return [
        Heading("Which of these were fixed before the nudge? Switch off any that it could have changed."),
        chips,
        Button("These predate the nudge", confirm, primary=True),
    ]


def when_read(
    state: NudgingState, describe: Callable[[NudgingState], T], *, every_arm: bool = False
) -> Callable[[], T | None]:
    """A view's function, which hides it while a question is open, or it would rest on unconfirmed features."""

    def shown() -> T | None:
        if _question(state, every_arm):
            return None
        waits = (state.all_arms if every_arm else state.trial).confounding and not state.features_settled
        return None if waits else describe(state)

    return shown


def when_confirmed(
    state: NudgingState, describe: Callable[[NudgingState], T], *, every_arm: bool = False
) -> Callable[[], T | None]:
    """The same, and until the user has confirmed the features."""

    def shown() -> T | None:
        if _question(state, every_arm) or state.awaits_confirming(state.all_arms if every_arm else state.trial):
            return None
        return describe(state)

    return shown


def points(effect: float, scale: float, digits: int = 3) -> str:
    """An effect with no heading to give its unit: in points if it is a proportion, whose `scale` is 100."""
    return figures(scale * effect, digits) + " points" * (scale != 1)


def table_of(exhibit: Exhibit | None) -> Table | None:
    return (
        None if exhibit is None else Table(exhibit.title, exhibit.frame, digits=exhibit.digits, caption=exhibit.caption)
    )
