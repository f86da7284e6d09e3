"""The virtual lab: spend a budget of runs on a hidden reaction, then see the truth."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.tables import annotate, append_rows
from chemwidgets.widgets.doe.forms import LabForm, PlanForm, factor_table
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    ChartGrid,
    Checkbox,
    Controls,
    Field,
    Finding,
    Heading,
    Note,
    Number,
    Plot,
    PlotGrid,
    Table,
    TableView,
    sidebar,
    stack,
)

_STEPS = (
    "1. Under Plan, choose ranges and a design, then come back and run it.",
    "2. Model the yield, and plan and run more if you need to.",
    "3. Under Optimise find the best settings, and make the verifying run here.",
    "4. Reveal the truth.",
)
_FIRST_BUDGET = 17


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(*(Controls(partial(fields, state)) for fields in (_fields, _design_fields, _verifying_fields))),
        Finding(lambda: _finding(state)),
        TableView(lambda: _comparison(state)),
        TableView(lambda: _verifying_runs(state)),
        ChartGrid(lambda: _true_surfaces(state)),
        Chart(lambda: _progress(state)),
    )


def _fields(state: DoEState) -> list[Field]:
    def choose(name: str, value: Any) -> None:
        state.next_lab = replace(state.next_lab, **{name: value})

    def start() -> None:
        question = "Start the lab? It replaces the runs under Data and the plan."
        state.activity.ask(question, {"Start": partial(_start, state)})

    form, lab = state.next_lab, state.lab
    return [
        Number("Reaction number", form.seed, partial(choose, "seed"), low=0, whole=True),
        Number("Budget of runs", form.budget, partial(choose, "budget"), whole=True),
        Checkbox("The catalyst ages", form.drift, partial(choose, "drift")),
        Button("Start a new lab", start, primary=lab is None),
    ]


def _design_fields(state: DoEState) -> list[Field] | None:
    if (lab := state.lab) is None or lab.final:
        return None
    left = Heading(f"{lab.budget - lab.used} runs left")
    if lab.used == lab.budget:
        return [left, Note("The budget is spent.")]
    try:
        design = state.design
    except InputError as error:
        return [left, Note(f"Under Plan: {error.plain}")]
    run = Button("Run the planned design", lambda: _run_design(state, design), primary=True)
    return [left, Note(f"Under Plan: {design.summary}"), run]


def _verifying_fields(state: DoEState) -> list[Field] | None:
    if (lab := state.lab) is None or lab.final or not lab.used:
        return None
    try:
        settings, source = _next_settings(state)
    except InputError as error:
        return [Heading("Verify"), Note(f"There is no optimum yet. {error.plain}")]
    at = listing(factor.at(settings[factor.name]) for factor in doe.VirtualLab.factors if factor.name in settings)
    return [
        Heading("Verify"),
        Note(f"{source}: {at}."),
        Button("Make the verifying run", lambda: _verify(state, settings), disabled=lab.used == lab.budget),
        Button("Reveal the truth", lambda: state.set(lab=replace(_lab(state), final=settings))),
    ]


def _next_settings(state: DoEState) -> tuple[dict[str, float | str], str]:
    """The optimum of the models as they are now, unless other settings are typed under Confirm and not yet run."""
    if set(state.confirmed_at) == set(state.point) and all(value is None for value in state.confirmation.values()):
        return dict(state.confirmed_at), "As typed under Confirm"
    return state.optimum.dialled, "The present optimum"


def _lab(state: DoEState) -> LabForm:
    if state.lab is None:
        raise InputError("Start a lab first.")
    return state.lab


def _start(state: DoEState) -> None:
    lab = state.next_lab.open()
    plan = PlanForm(
        n_runs=min(_FIRST_BUDGET, lab.budget),
        responses="\n".join(f"{name} ({unit})" for name, unit in lab.responses.items()),
    )
    empty = pd.DataFrame(columns=[*(factor.name for factor in lab.factors), *lab.responses], dtype=float)
    roles = {name: "response" if name in lab.responses else "factor" for name in empty.columns}
    state.replace(
        {
            "table": empty,
            "roles": roles,
            "lab": state.next_lab,
            "next_lab": state.next_lab,
            "plan": plan,
            "plan_factors": factor_table(lab.factors),
            "goals": {"impurity": None},
        }
    )


def _run_design(state: DoEState, design: doe.Design) -> None:
    form = _lab(state)
    lab = form.open()
    if set(design.table.columns) - {design.plan.order, design.plan.block, design.plan.whole_plots} != {
        factor.name for factor in lab.factors
    }:
        raise InputError("This lab sets time, temp and catalyst. Plan those three factors.")
    results = lab.run(design)
    if design.earlier is not None:
        table = append_rows(design.run_sheet().iloc[: -design.n_runs], results)
    else:
        results[design.plan.order] += form.used
        table = append_rows(state.table, results) if len(state.table) else results
    state.set(
        table=table.reset_index(drop=True),
        roles={},
        guesses={},
        lab=replace(form, used=lab.used),
        plan=replace(state.plan, augmenting=True),
    )


def _verify(state: DoEState, settings: dict[str, float | str]) -> None:
    form = _lab(state)
    lab = form.open()
    result = lab.run(settings)
    measured = {name: result[name].item() for name in lab.responses}
    model = state.models.get("yield")
    predicted = {"predicted yield": round(model.predict(settings)["prediction"].item(), 1)} if model else {}
    record = {"run": str(lab.used), **settings, **predicted, **measured}
    state.set(
        lab=replace(form, used=lab.used, verified=(*form.verified, record)),
        confirmed_at=settings,
        confirmation=measured,
    )


def _verifying_runs(state: DoEState) -> Table | None:
    if state.lab is None or not state.lab.verified:
        return None
    lab = state.open_lab
    units = {factor.name: factor.unit for factor in lab.factors} | lab.responses | {"predicted yield": "%"}
    return Table(
        "Verifying runs",
        annotate(pd.DataFrame(list(state.lab.verified)).set_index("run"), units=units),
        caption=lab.caption,
    )


def _finding(state: DoEState) -> list[str]:
    lab = state.lab
    if lab is None:
        return ["Find the best yield of a hidden, simulated reaction within a budget of runs.", *_STEPS]
    if lab.final:
        return [state.reveal.summary]
    verified = [
        f"The last verifying run gave a yield of {run.get('yield')}%. See Confirm." for run in lab.verified[-1:]
    ]
    return [f"Reaction {lab.seed}: {lab.used} of {lab.budget} runs used.", *(verified or _STEPS)]


def _progress(state: DoEState) -> Plot | None:
    if state.lab is None or not state.lab.used or "yield" not in state.table.columns:
        return None
    if state.lab.final:
        state.reveal  # noqa: B018 - as for the maps
    return doe.plots.lab_progress(state.open_lab, state.table, state.lab.final or None)


def _true_surfaces(state: DoEState) -> PlotGrid | None:
    if state.lab is None or not state.lab.final:
        return None
    state.reveal  # noqa: B018 - waited for, after which the lab has what the maps need
    return doe.plots.true_surfaces(state.open_lab, state.lab.final)


def _comparison(state: DoEState) -> Table | None:
    if state.lab is None or not state.lab.final:
        return None
    return Table("Where each approach ended", state.reveal.table, caption=state.open_lab.caption)
