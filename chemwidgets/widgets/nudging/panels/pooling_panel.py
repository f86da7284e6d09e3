"""Several studies together: their average, how they differ, and who responds."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, get_args

import pandas as pd
from ipywidgets import Widget

from chemwidgets import nudging
from chemwidgets.common.errors import NeedsChoice
from chemwidgets.common.files import File
from chemwidgets.common.formatting import figures, percent
from chemwidgets.common.progress import Progress
from chemwidgets.common.reading import Reading
from chemwidgets.common.tables import source_name
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Checkbox,
    Chips,
    Controls,
    Field,
    Finding,
    Heading,
    Note,
    Plot,
    Select,
    Slider,
    Stats,
    Table,
    TableView,
    Text,
    TextBox,
    Upload,
    columns,
    read_upload,
    reading_card,
    sidebar,
)
from chemwidgets.widgets.nudging.parts import confirmation_fields, direction_field, points, table_of
from chemwidgets.widgets.nudging.pooling_state import MOST_KINDS, MOST_RELATED, MOST_STUDY_SIZE, MOST_WEIGHT, Keyword
from chemwidgets.widgets.nudging.state import NudgingState

T = TypeVar("T")


def build(state: NudgingState) -> Widget:
    def pooled(describe: Callable[[NudgingState], T]) -> Callable[[], T | None]:
        def shown() -> T | None:
            with suppress(NeedsChoice):
                return describe(state) if state.can_pool else None
            return None

        return shown

    def modelled(describe: Callable[[NudgingState], T]) -> Callable[[], T | None]:
        return pooled(
            lambda state: describe(state) if state.pooled.features and state.pooled_features_settled else None
        )

    return sidebar(
        Controls(lambda: _fields(state)),
        Controls(lambda: _ask(state)),
        Finding(lambda: None if state.can_pool else "Add at least two studies to pool."),
        Finding(pooled(lambda state: state.pooled.verdict)),
        Controls(pooled(_feature_fields), inline=True).add_class("cw-card"),
        Stats(pooled(_stats)),
        columns(Chart(pooled(_forest)), Chart(modelled(_left_out))),
        Finding(modelled(_who_responds)),
        Chart(modelled(_responders)),
        TableView(pooled(lambda state: table_of(nudging.exhibits.studies(state.pooled)))),
        reading_card(
            partial(_reading, state), state.choose_study_role, state.choose_study_unit, "How the chosen study was read"
        ),
        TableView(modelled(lambda state: table_of(nudging.exhibits.left_out(state.left_out)))),
        TableView(modelled(_people)),
        Text(pooled(lambda state: state.pooled.notes)),
    )


def _ask(state: NudgingState) -> None:
    """Raises any question about the studies, which the shell then puts."""
    _ = state.can_pool and state.pooled


def _reading(state: NudgingState) -> Reading | None:
    if state.pools_simulated or not state.studies:
        return None
    return state.study_reading.with_notes(f"This is {state.shown_study}. Choose another under Study.")


def _fields(state: NudgingState) -> list[Field]:
    def add(files: list[File]) -> None:
        state.activity.run(partial(_read, files), state.add_studies)

    meaning = "A file for each, or one with a column called study"
    fields: list[Field] = [Upload("Add studies", add, multiple=True, help=meaning)]
    if state.table is not None and (name := source_name(state.table) or "your trial") not in state.studies:
        fields.append(Button("Add the open trial", partial(_add_open_trial, state, name)))
    if state.has_own_data:
        sources = {"uploaded": "Your studies", "simulated": "Simulated"}
        fields.append(Select("Studies", state.pool_source, state.setter("pool_source"), sources, buttons=True))
    if not state.study_names:
        return fields
    shown = Select("Study", state.shown_study, state.setter("study"), state.study_names)
    if state.pools_simulated:
        return [*fields, *_simulator_fields(state), shown, direction_field(state)]
    standardise = Checkbox("Pool in standard deviations", bool(state.standardise), state.setter("standardise"))
    return [*fields, standardise, direction_field(state), Heading("One study"), shown, *_study_fields(state)]


def _add_open_trial(state: NudgingState, name: str) -> None:
    """With what was said of it."""
    assert state.table is not None
    said = {keyword: getattr(state, keyword) for keyword in get_args(Keyword)}
    said = {keyword: value for keyword, value in said.items() if value not in (None, {}, "CR2")}
    with state.batch():
        state.add_studies({name: state.table})
        state.settle("options", {**state.study_options, name: said})


def _read(files: list[File], progress: Progress, **choices: Any) -> dict[str, pd.DataFrame]:
    """`choices` answer the reader's questions, by file."""
    tables: dict[str, pd.DataFrame] = {}
    for position, file in enumerate(files):
        progress(position / len(files), "Reading the studies")
        own = choices.get(str(position), {})
        try:
            table = read_upload(file, **own)
        except NeedsChoice as doubt:
            answers = {words: own | {doubt.option: value} for words, value in doubt.choices.items()}
            raise NeedsChoice(doubt.question, str(position), answers) from doubt
        found = nudging.study_tables(table) if nudging.study_column(table) else {file.name: table}
        tables |= {f"{name} ({position + 1})" if name in tables else name: each for name, each in found.items()}
    return tables


def _simulator_fields(state: NudgingState) -> list[Field]:
    fields: list[Field] = [
        Heading("Simulated, related studies"),
        Slider("Number of studies", state.n_studies, state.setter("n_studies"), 2, MOST_RELATED, whole=True, step=1),
        Slider(
            "People in each", state.study_size, state.setter("study_size"), 50, MOST_STUDY_SIZE, whole=True, log=True
        ),
    ]
    for name, layer in nudging.LAYERS.items():
        low, high, step = (1, MOST_KINDS, 1) if layer.whole else (0, MOST_WEIGHT, 0.05)
        value, change = getattr(state, name), state.setter(name)
        fields.append(Slider(layer.label, value, change, low, high, whole=layer.whole, step=step, help=layer.meaning))
    return [*fields, Note("Their features are those of the simulated study.")]


def _study_fields(state: NudgingState) -> list[Field]:
    name = state.shown_study
    return [
        TextBox("Domain", state.label_of(name, "domain"), partial(state.label_study, "domain"), "Such as health"),
        TextBox(
            "Nudge type",
            state.label_of(name, "nudge_type"),
            partial(state.label_study, "nudge_type"),
            "Such as reminder",
        ),
        *[Button("Read this study afresh", state.forget_study_answers)] * bool(state.study_options.get(name)),
        Button("Remove this study", state.remove_study),
    ]


def _feature_fields(state: NudgingState) -> list[Field] | None:
    if state.pools_simulated:
        return None
    used = state.pooled.features
    options = [*used, *(name for name in state.unpooled_features if name not in used)]
    chips = Chips("Shared features", used, state.toggle_pooled_feature, options)
    if state.pooled_features_settled:
        return [chips] if options else None
    return confirmation_fields(chips, partial(state.set, studies_confirmed=True))


def _stats(state: NudgingState) -> dict[str, str]:
    pooled = state.pooled
    return {
        "Pooled effect": points(pooled.ate, pooled.shown_scale),
        "Spread between studies (τ)": points(pooled.tau, pooled.shown_scale),
        "I²": percent(pooled.i_squared, 2),
        "People": f"{pooled.table['people'].sum():,}",
    }


def _forest(state: NudgingState) -> Plot:
    return nudging.plots.each_study(state.pooled).clickable("rows", state.setter("study"))


def _left_out(state: NudgingState) -> Plot | None:
    if not state.left_out.ranks_people:
        return None
    return nudging.plots.left_out(state.left_out).clickable("rows", state.setter("study"))


def _who_responds(state: NudgingState) -> list[str]:
    if not state.pools_simulated:
        return [state.left_out.verdict]
    errors = {how: figures(error, 2) for how, error in state.study_errors.items()}
    return [
        state.left_out.verdict,
        f"In {state.shown_study}, the estimated effects are off by {errors['pooled']} with the other studies' help, "
        f"and by {errors['alone']} without it (root PEHE).",
    ]


def _responders(state: NudgingState) -> Plot:
    _ = state.study_limits  # which fits the model in the background
    return nudging.plots.responders(state.pooled, state.shown_study)


def _people(state: NudgingState) -> Table | None:
    return table_of(nudging.exhibits.pooled_effects(state.pooled, state.shown_study, state.study_limits))
