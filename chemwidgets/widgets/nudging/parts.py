"""Controls and views that several panels use."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TypeVar

from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.common.reports import Exhibit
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
)
from chemwidgets.widgets.nudging.state import NudgingState

T = TypeVar("T")

_LONGEST_LABEL = 24
_MOST_CHIPS = 300


def parameter_fields(state: NudgingState, names: Collection[str]) -> list[Field]:
    return [_parameter_field(state, name) for name in names]


def _parameter_field(state: NudgingState, name: str) -> Field:
    parameter, value = nudging.PARAMETERS[name], getattr(state, name)
    meaning = f"{parameter.meaning} ({name})"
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


def prompt(state: NudgingState, *, always_features: bool = False) -> tuple[Widget, Widget]:
    """Whatever the user must settle about their trial before it is analysed."""
    features = Controls(partial(_prompt_fields, state, always_features), inline=True).add_class("cw-card")
    return Controls(partial(_ask, state)), features


def _ask(state: NudgingState) -> None:
    """The shell puts the question that a view raises. This one has no picture to leave on screen meanwhile."""
    if not state.is_simulated and state.question:
        raise state.question


def _prompt_fields(state: NudgingState, always_features: bool) -> list[Field] | None:
    if state.is_simulated or state.question:
        return None
    if state.confirmed and not always_features:
        return None
    trial = state.trial
    options = [name for name in trial.table.columns if name not in (trial.outcome, trial.treatment)][:_MOST_CHIPS]
    chips = Chips("Features", trial.features, partial(state.toggle_feature, trial.features), options)
    if state.confirmed:
        return [chips]
    return [
        Heading("Which of these were fixed before the nudge? Switch off any that it could have changed."),
        chips,
        Button("These predate the nudge", partial(state.set, confirmed=True), primary=True),
        *([Note(warning)] if not always_features and (warning := state.average.balance_warning) else []),
    ]


def when_read(state: NudgingState, describe: Callable[[NudgingState], T]) -> Callable[[], T | None]:
    """A view's function, which hides the view while a question about the trial is open."""
    return lambda: None if state.question else describe(state)


def when_confirmed(state: NudgingState, describe: Callable[[NudgingState], T]) -> Callable[[], T | None]:
    """The same, and until the user has confirmed the features."""
    return lambda: describe(state) if state.features_settled and not state.question else None


def table_of(exhibit: Exhibit) -> Table:
    return Table(exhibit.title, exhibit.frame, digits=exhibit.digits, caption=exhibit.caption)
