"""The next batch: what to run, why, and where its results go."""

from functools import partial

import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.captions import Caption
from chemwidgets.common.tables import typed
from chemwidgets.widgets.doe.forms import factor_cells, lines_of, read_factor_cells
from chemwidgets.widgets.doe.search import actions
from chemwidgets.widgets.doe.search.fields import bound_fields, completed, goal_fields, setting_fields
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Chips,
    Controls,
    Download,
    Field,
    Finding,
    Heading,
    Note,
    Number,
    Plot,
    Select,
    Table,
    TableView,
    Text,
    TextBox,
    Upload,
    columns,
    sidebar,
    stack,
    table_file,
)

_SOURCES = {"runs": "The ranges of the runs", "plan": "The factors under Plan", "candidates": "A table of candidates"}


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(*(Controls(partial(fields, state)) for fields in (_fields, _own_fields, _bound_and_seed_fields))),
        TableView(lambda: _factors(state)),
        Finding(lambda: state.suggestion.verdict),
        TableView(lambda: _batch(state)),
        Controls(lambda: _batch_fields(state), inline=True),
        columns(Chart(lambda: _figure(state, "progress")), Chart(lambda: _figure(state, "importance"))),
        Chart(lambda: _figure(state, "front") if len(state.sought) > 1 else None),
        TableView(lambda: _results(state)),
        TableView(lambda: _vetoed(state)),
        Text(lambda: state.suggestion.notes or None),
    )


def _fields(state: DoEState) -> list[Field]:
    def choose(source: str) -> None:
        state.set(search_among=source, vetoes=(), held={})

    def name_responses(text: str) -> None:
        state.set(**actions.no_results(lines_of(text)))

    fields: list[Field] = [
        Select("Choose among", state.search_among, choose, _SOURCES),
        Upload("Upload candidates", partial(actions.upload_candidates, state), help="A row for each possible run"),
        Upload(
            "Upload structures or descriptors",
            partial(actions.upload_levels, state),
            help="A column of a factor's levels, beside SMILES or numbers",
        ),
        Number("Runs in a batch", state.batch_size, state.setter("batch_size"), 1, doe.MAX_BATCH, whole=True),
    ]
    if not len(state.table) and not state.lab and state.known_candidates is None:
        fields.append(TextBox("Responses, one a line", "\n".join(state.table.columns), name_responses, lines=2))
    constraints = state.search_constraints, state.setter("search_constraints")
    return [
        *fields,
        *goal_fields(state),
        TextBox("Constraints, one a line", *constraints, "time + temp <= 120", lines=2),
        *(
            [Button("Drop every hold and veto", lambda: state.set(held={}, vetoes=()))]
            if state.held or state.vetoes
            else []
        ),
        Button("Start a new search", partial(actions.ask_to_start, state)),
        Button("Try a simulated screen", partial(actions.ask_for_example, state)),
    ]


def _own_fields(state: DoEState) -> list[Field]:
    suggestion = state.suggestion
    search = suggestion.search
    settings = completed(search, {**state.own_run, **state.held}, suggestion.best_settings)

    def move(name: str, value: float | str) -> None:
        state.set(
            own_run={**settings, name: value}, held={**state.held, **({name: value} if name in state.held else {})}
        )

    def hold(name: str) -> None:
        state.held = {each: settings[each] for each in settings if (each in state.held) != (each == name)}

    return [
        Heading("Settings of your own"),
        *setting_fields(search, settings, move),
        Button("Add as my own run", partial(actions.add_own_run, state, settings)),
        Chips("Hold at these settings", list(state.held), hold, list(settings)),
    ]


def _bound_and_seed_fields(state: DoEState) -> list[Field]:
    return [
        Heading("Bounds and seed"),
        *bound_fields(state),
        Number("Seed", state.search_seed, state.setter("search_seed"), low=0, whole=True),
    ]


def _factors(state: DoEState) -> Table | None:
    if state.search_among != "plan":
        return None
    return Table(
        "Factors: a range each, or levels such as THF; DMF. Mixtures are set under Plan",
        factor_cells(state.plan_factors),
        on_edit=lambda cells: state.set(plan_factors=read_factor_cells(cells), vetoes=(), held={}),
        caption=Caption("Plan"),
    )


def _batch(state: DoEState) -> Table:
    suggestion = state.suggestion
    reading, table = suggestion.search.reading, suggestion.rounded_table
    table = table.drop(columns=reading.columns("structure", "descriptor", "response"), errors="ignore").dropna(
        axis=1, how="all"
    )
    return Table(
        "Next runs. Click one to veto it",
        table.set_axis(pd.RangeIndex(1, len(table) + 1, name="Rank")),
        on_click=lambda row: state.set(vetoes=(*state.vetoes, suggestion.settings[row])),
        caption=suggestion.caption,
    )


def _batch_fields(state: DoEState) -> list[Field]:
    def sheet(kind: str) -> Download:
        def make() -> object:
            return table_file(state.suggestion.caption.file_name("run sheet", kind), state.run_sheet, "Run sheet")

        return Download(f"Run sheet ({'CSV' if kind == 'csv' else kind})", make, primary=kind == "xlsx")  # type: ignore[arg-type]

    is_empty, known, lab = not len(state.suggestion.table), state.known_candidates, state.lab
    add = "Add this batch too" if state.awaited else "Type the results below"
    fields: list[Field] = [
        sheet("xlsx"),
        sheet("csv"),
        Upload("Upload results", partial(actions.upload_results, state), help="The filled sheet, or only the new runs"),
        Button(add, partial(actions.add_batch, state), disabled=is_empty),
    ]
    if state.awaited:
        fields.append(Note(f"Results to type below: {state.awaited}. Until then the run sheet leaves this batch out."))
    if known is not None:
        fields.insert(
            0, Button("Look up the results", partial(actions.look_up_batch, state, known), True, disabled=is_empty)
        )
    if lab and not lab.final:
        run = Button(
            "Run the batch in the lab", partial(actions.run_in_lab, state), True, disabled=lab.used >= lab.budget
        )
        fields = [run, Note(f"{lab.budget - lab.used} runs left")]
    return fields


def _figure(state: DoEState, name: str) -> Plot | None:
    suggestion = state.suggestion
    return getattr(suggestion.plot, name)() if suggestion.search.has_signal else None


def _results(state: DoEState) -> Table | None:
    table = state.table
    if not len(table):
        return None
    # As text, so that a result can be a word.
    cells = table.assign(**{name: pd.Series(typed(table, name), dtype=object).fillna("") for name in state.sought})
    return Table(
        "Results. Type a number, or 'failed'; an empty cell is pending",
        cells,
        on_edit=partial(actions.type_results, state),
        muted=state.excluded,
        labels=state.text_columns,
        caption=Caption(doe.data_name(table)),
    )


def _vetoed(state: DoEState) -> Table | None:
    if not (vetoes := state.vetoes):
        return None
    return Table(
        "Vetoed runs. Click one to allow it",
        pd.DataFrame(list(vetoes)),
        on_click=lambda row: state.set(vetoes=(*vetoes[:row], *vetoes[row + 1 :])),
        caption=Caption(doe.data_name(state.table)),
    )
