"""The virtual lab: spend a budget of runs on a hidden reaction, then see the truth."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import append_rows
from chemwidgets.widgets.doe.confirm_panel import run_settings
from chemwidgets.widgets.doe.forms import LabForm, PlanForm, factor_table
from chemwidgets.widgets.doe.state import DoEState, settings_for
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
        Controls(lambda: _fields(state)),
        Finding(lambda: _finding(state)),
        TableView(lambda: _comparison(state)),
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
    fields: list[Field] = [
        Number("Reaction number", form.seed, partial(choose, "seed"), low=0, whole=True),
        Number("Budget of runs", form.budget, partial(choose, "budget"), whole=True),
        Checkbox("The catalyst ages", form.drift, partial(choose, "drift")),
        Button("Start a new lab", start, primary=lab is None),
    ]
    if lab is None or lab.final:
        return fields
    return [
        *fields,
        Heading(f"{lab.budget - lab.used} runs left"),
        Note(f"Under Plan: {state.design.summary}" if lab.used < lab.budget else "The budget is spent."),
        Button(
            "Run the planned design", lambda: _run_design(state, lab), primary=True, disabled=lab.used == lab.budget
        ),
        Button("Make the verifying run", lambda: _verify(state, lab), disabled=not 0 < lab.used < lab.budget),
        Button(
            "Reveal the truth", lambda: state.set(lab=replace(lab, final=run_settings(state))), disabled=not lab.used
        ),
    ]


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


def _run_design(state: DoEState, form: LabForm) -> None:
    lab, design = form.open(), state.design
    if set(design.table.columns) - {design.plan.order, design.plan.block} != {factor.name for factor in lab.factors}:
        raise InputError("This lab sets time, temp and catalyst. Plan those three factors.")
    results = lab.run(design)
    if design.earlier is not None:
        table = append_rows(design.run_sheet().iloc[: -design.n_runs], results)
    else:
        results[design.plan.order] += form.used
        table = append_rows(state.table, results) if form.used else results
    state.set(
        **settings_for(table),
        roles={},
        guesses={},
        lab=replace(form, used=lab.used),
        plan=replace(state.plan, augmenting=True),
    )


def _verify(state: DoEState, form: LabForm) -> None:
    lab, settings = form.open(), run_settings(state)
    result = lab.run(settings)
    measured = {name: result[name].item() for name in lab.responses}
    state.set(lab=replace(form, used=lab.used), confirmed_at=settings, confirmation=measured)


def _finding(state: DoEState) -> list[str]:
    lab = state.lab
    if lab is None:
        return ["Find the best yield of a hidden, simulated reaction within a budget of runs.", *_STEPS]
    if lab.final:
        return [lab.open().reveal(lab.final).summary]
    verified = (
        [f"The verifying run gave a yield of {value}%. See Confirm."]
        if (value := state.confirmation.get("yield"))
        else []
    )
    return [f"Reaction {lab.seed}: {lab.used} of {lab.budget} runs used.", *(verified or _STEPS)]


def _progress(state: DoEState) -> Plot | None:
    if state.lab is None or not state.lab.used or "yield" not in state.table.columns:
        return None
    return doe.plots.lab_progress(state.open_lab, state.table, state.lab.final or None)


def _true_surfaces(state: DoEState) -> PlotGrid | None:
    if state.lab is None or not state.lab.final:
        return None
    return doe.plots.true_surfaces(state.open_lab, state.lab.final)


def _comparison(state: DoEState) -> Table | None:
    if state.lab is None or not state.lab.final:
        return None
    lab = state.open_lab
    return Table("Where each approach ended", lab.reveal(state.lab.final).table, caption=lab.caption)
