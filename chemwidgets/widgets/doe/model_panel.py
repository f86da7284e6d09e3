"""Choosing terms, with the fit beside them."""

from functools import partial
from typing import Any

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.widgets.doe.parts import (
    response_fields,
    score,
    with_run_clicks,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Button,
    Chart,
    Checkbox,
    Chips,
    Controls,
    Field,
    Finding,
    Heading,
    Number,
    Plot,
    Select,
    Slider,
    Stats,
    Text,
    TextBox,
    columns,
    sidebar,
    stack,
)

_TRANSFORMS = {None: "None", "log": "Log", "box-cox": "Box-Cox", "logit": "Logit"}


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(*(Controls(partial(fields, state)) for fields in (response_fields, _term_fields, _scale_fields))),
        Finding(lambda: state.model.verdict),
        Stats(lambda: _scores(state.model)),
        columns(
            Chart(lambda: _coefficients(state)),
            Chart(lambda: with_run_clicks(state, doe.plots.observed(state.model))),
            Chart(lambda: doe.plots.summary(state.model)),
        ),
        Text(lambda: state.model.notes),
    )


def _term_fields(state: DoEState) -> list[Field]:
    runs, chosen = state.study, state.chosen_terms
    preset = state.recipe.terms if state.recipe.terms in doe.PRESETS else None
    return [
        Select("Start from", preset, lambda terms: state.revise(terms=terms), doe.PRESETS, buttons=True),
        Chips("Terms", chosen, state.toggle_term, {name: runs.pretty(name) for name in runs.offered_terms(chosen)}),
        TextBox("Add another term", "", state.toggle_term, placeholder="*".join(runs.space.names[:3])),
        Checkbox("Keep the hierarchy", state.hierarchy, state.setter("hierarchy"), help="A product needs its parts"),
    ]


def _scale_fields(state: DoEState) -> list[Field]:
    def choose(kind: Any) -> None:
        state.revise(transform=None)
        state.revise(transform=round(doe.box_cox(state.model).best, 2) if kind == "box-cox" else kind)

    transform, (low, high) = state.recipe.transform, state.recipe.bounds
    kind = "box-cox" if isinstance(transform, float | int) else transform
    fields: list[Field] = [Heading("Response scale"), Select("Transform", kind, choose, _TRANSFORMS, buttons=True)]
    if isinstance(transform, float | int):
        fields.append(
            Slider(
                "Power",
                transform,
                lambda power: state.revise(transform=power),
                -doe.POWER_LIMIT,
                doe.POWER_LIMIT,
                step=0.01,
            )
        )
    fields += [
        Number("Lowest possible", low, lambda value: state.revise(bounds=(value, high)), optional=True),
        Number("Highest possible", high, lambda value: state.revise(bounds=(low, value)), optional=True),
    ]
    if state.excluded:
        fields.append(Button(f"Restore the excluded runs ({len(state.excluded)})", lambda: state.set(excluded=())))
    return fields


def _scores(model: doe.Model) -> dict[str, str]:
    return {
        "R²": score(model.r2),
        "Q²": score(model.q2),
        "Adjusted R²": score(model.r2_adjusted),
        "AIC": score(model.aic, 1),
        "AICc": score(model.aicc, 1),
        "Runs": str(model.n_runs),
        "Residual df": str(model.df_residual),
    }


def _coefficients(state: DoEState) -> Plot:
    return doe.plots.coefficients(state.model, unused=True).clickable(
        "terms", state.toggle_term, "Click to add or drop"
    )
