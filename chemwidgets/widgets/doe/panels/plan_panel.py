"""Planning runs: a new design or more runs, what they will be able to tell, and the run sheet."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.captions import Caption
from chemwidgets.common.files import File
from chemwidgets.common.progress import Progress
from chemwidgets.widgets.doe.forms import factor_cells, read_factor_cells
from chemwidgets.widgets.doe.maps import axis_fields, chosen_axes
from chemwidgets.widgets.doe.parts import (
    shown_table,
)
from chemwidgets.widgets.doe.state import DoEState, settings_for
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
    Slider,
    Table,
    TableView,
    TextBox,
    columns,
    sidebar,
    stack,
    table_file,
)

_AIMS = {None: "As the budget allows", "screen": "Screen the factors", "optimise": "Optimise"}
_DOUBTS = {"settle": "runs that settle confounding", "tell apart": "runs that tell screened models apart"}


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(Controls(lambda: _fields(state)), Controls(lambda: _check_fields(state))),
        TableView(lambda: _factors(state)),
        Finding(lambda: [state.design.summary, state.design.reason, *state.design.notes]),
        Controls(lambda: _sheet_fields(state), inline=True),
        columns(Chart(lambda: doe.plots.power(state.design, state.effect_size)), Chart(lambda: _variance(state))),
        columns(
            TableView(lambda: Table("Planned runs", state.design.table, digits=6, caption=state.design.caption)),
            TableView(lambda: shown_table(doe.exhibits.aliases(state.design))),
        ),
    )


def _factors(state: DoEState) -> Table | None:
    title = "Factors: a range each, or levels such as THF; DMF. Clear a name to drop it"
    if state.plan.augmenting:
        return None
    return Table(
        title,
        factor_cells(state.plan_factors),
        on_edit=lambda cells: state.set(plan_factors=read_factor_cells(cells)),
        caption=Caption("Plan"),
    )


def _setter(state: DoEState, name: str) -> Callable[[Any], None]:
    return lambda value: state.set(plan=replace(state.plan, **{name: value}))


def _toggle(state: DoEState, part: str, name: str) -> None:
    _setter(state, part)(tuple(sorted(set(getattr(state.plan, part)) ^ {name})))


def _fields(state: DoEState) -> list[Field]:
    plan, sets = state.plan, partial(_setter, state)
    modes = {False: "A new design", True: "More runs"}
    presets = [name for name in doe.PRESETS if name != "crossed" or plan.mixture or plan.augmenting]
    models = {None: "What the design suits"} | {name: name for name in presets}
    chooses_terms = not plan.augmenting or plan.how not in _DOUBTS
    return [
        Select("What to plan", plan.augmenting, sets("augmenting"), modes, buttons=True),
        *(_augment_fields if plan.augmenting else _design_fields)(state),
        *[Select("Model to plan for", plan.terms, sets("terms"), models)] * chooses_terms,
        Number("Seed of the run order", plan.seed, sets("seed"), low=0, whole=True),
    ]


def _design_fields(state: DoEState) -> list[Field]:
    plan, sets = state.plan, partial(_setter, state)
    names = state.plan_factors.iloc[:, 0].dropna().map(str).tolist()
    numeric = state.plan_factors.iloc[:, :2].dropna().iloc[:2, 0].map(str)
    example = f"{' + '.join(numeric) or 'a + b'} <= 120"
    fields: list[Field] = [
        Number("Budget of runs", plan.n_runs, sets("n_runs"), whole=True, optional=True),
        Select("Design", plan.kind, sets("kind"), {None: "Recommend one"} | {kind: kind for kind in doe.KINDS}),
    ]
    if plan.kind is None:
        fields.append(Select("Aim", plan.aim, sets("aim"), _AIMS))
    if plan.kind == "fractional factorial":
        words = "Empty: the least aberration. Letters go by the order of the factors."
        fields.append(
            TextBox("Generators, one a line", plan.generators, sets("generators"), "D=ABC", lines=2, help=words)
        )
    fields += [
        Number(
            "Centre points",
            plan.centre_points,
            sets("centre_points"),
            whole=True,
            optional=True,
            help="Empty: automatic",
        ),
        Number("Replicates", plan.replicates, sets("replicates"), whole=True),
        Number("Blocks", plan.blocks, sets("blocks"), whole=True),
        Chips("Hard to change", plan.hard_to_change, partial(_toggle, state, "hard_to_change"), names),
        *[
            Number(
                "Whole plots", plan.whole_plots, sets("whole_plots"), whole=True, optional=True, help="Empty: automatic"
            )
        ]
        * bool(plan.hard_to_change),
        TextBox("Responses, one a line", plan.responses, sets("responses"), lines=2),
        TextBox("Constraints, one a line", plan.constraints, sets("constraints"), example, lines=2),
        Chips("Components of a mixture", plan.mixture, partial(_toggle, state, "mixture"), names),
    ]
    if plan.mixture:
        fields.append(Number("They add up to", plan.total, sets("total")))
    return fields


def _augment_fields(state: DoEState) -> list[Field]:
    plan, sets = state.plan, partial(_setter, state)
    fields: list[Field] = [
        Select("Add", plan.how, sets("how"), {how: how for how in get_args(doe.Augmentation)} | _DOUBTS)
    ]
    if plan.how == "best next":
        fields.append(Number("Number of runs", plan.n_more, sets("n_more"), whole=True))
    if plan.how == "axial":
        fields.append(Number("Coded distance", plan.distance, sets("distance")))
    return [*fields, Note("These add to the runs under Data. To seek the optimum instead, see Next runs.")]


def _check_fields(state: DoEState) -> list[Field]:
    effect = Slider("Effect to detect, in noise SDs", state.effect_size, state.setter("effect_size"), 0.2, 6, step=0.1)
    return [Heading("Before you start"), effect, *axis_fields(state, state.design.layout)]


def _sheet_fields(state: DoEState) -> list[Field]:
    design = state.design
    return [
        Download("Run sheet (xlsx)", lambda: _sheet(state.design, "xlsx"), primary=True),
        Download("Run sheet (CSV)", lambda: _sheet(state.design, "csv")),
        Button("Type the results under Data", lambda: _adopt(state, design)),
    ]


def _sheet(design: doe.Design, kind: str) -> Callable[[Progress], File]:
    """With no title rows, since it is to be filled in and read again."""
    return table_file(design.caption.file_name("run sheet", kind), design.run_sheet(), "Run sheet")


def _adopt(state: DoEState, design: doe.Design) -> None:
    def add() -> None:
        state.set_table(sheet)
        state.roles = {**state.roles, **design.plan.roles(sheet)}

    sheet = design.run_sheet()
    if design.earlier is not None:
        unmeasured = state.table[state.columns_with("response")].isna().all(axis=1).to_numpy()
        if state.sheet_plan and (waiting := int(unmeasured[::-1].cumprod().sum())):
            question = f"The last {waiting} runs under Data are waiting for their results. Add {design.n_runs} more?"
            state.activity.ask(question, {"Add more": add})
        else:
            add()
    else:
        fresh = partial(state.replace, settings_for(sheet) | {"plan": state.plan, "plan_factors": state.plan_factors})
        state.activity.ask("Replace the runs under Data with this empty run sheet?", {"Replace": fresh})


def _variance(state: DoEState) -> Plot | None:
    design = state.design
    if len(design.layout.axis_factors) < 2:
        return None
    axes = chosen_axes(state, design.layout)
    return doe.plots.variance(design, axes["x"], axes["y"])
