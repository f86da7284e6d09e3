"""Choosing terms, with the fit beside them."""

from functools import partial
from typing import Any

import numpy as np
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.formatting import figures
from chemwidgets.common.reading import Levels
from chemwidgets.widgets.doe.parts import (
    response_fields,
    score,
    settling_fields,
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
_FAMILIES = {None: "As it looks", "normal": "A measurement", "binomial": "Passes or successes", "poisson": "A count"}


def build(state: DoEState) -> Widget:
    return sidebar(
        stack(
            *(
                Controls(partial(fields, state))
                for fields in (response_fields, _term_fields, _kind_fields, _scale_fields)
            )
        ),
        Finding(lambda: _finding(state)),
        Controls(lambda: settling_fields(state, [state.model]), inline=True),
        Stats(lambda: _scores(state.model)),
        columns(
            Chart(lambda: _coefficients(state)),
            Chart(lambda: with_run_clicks(state, doe.plots.observed(state.model))),
            Chart(lambda: doe.plots.summary(state.model) if state.model.is_ordinary else None),
        ),
        Text(lambda: state.model.notes),
    )


def _finding(state: DoEState) -> list[str]:
    offer = "These runs have more candidate terms than they can tell apart. Screen finds the active ones."
    return [state.model.verdict, *[offer] * (state.needs_screening and not state.recipe.search)]


def _kind_fields(state: DoEState) -> list[Field]:
    """They do not depend on the runs being usable, so that a choice which fails can be taken back."""
    recipe = state.recipe
    fields: list[Field] = [
        Heading("Response scale"),
        Select("The response is", recipe.family, lambda family: state.revise(family=family, transform=None), _FAMILIES),
    ]
    if recipe.family == "binomial" and not state.columns_with("trials"):
        words = "Empty for passes and fails. If it varies, give a column the role trials under Data."
        fields.append(
            Number(
                "Trials in each run",
                recipe.trials,
                lambda n: state.revise(trials=n),
                1,
                whole=True,
                optional=True,
                help=words,
            )
        )
    return fields


def _term_fields(state: DoEState) -> list[Field]:
    runs, chosen = state.study, state.chosen_terms
    preset = state.recipe.terms if state.recipe.terms in runs.presets else None
    return [
        Select("Start from", preset, lambda terms: state.revise(terms=terms, search=None), runs.presets, buttons=True),
        Chips("Terms", chosen, state.toggle_term, {name: runs.pretty(name) for name in runs.offered_terms(chosen)}),
        TextBox("Add another term", "", state.toggle_term, placeholder="*".join(runs.space.names[:3])),
        Checkbox("Keep the hierarchy", state.hierarchy, state.setter("hierarchy"), help="A product needs its parts"),
    ]


def _scale_fields(state: DoEState) -> list[Field]:
    def choose(kind: Any) -> None:
        state.revise(transform=None)
        state.revise(transform=round(doe.box_cox(state.model).best, 2) if kind == "box-cox" else kind)

    restore = Button(f"Restore the excluded runs ({len(state.excluded)})", lambda: state.set(excluded=()))
    last: list[Field] = [restore] * bool(state.excluded)
    if (runs := state.study).family != "normal":
        values = Levels.of(state.table, runs.response).names
        choice = Select("A success is", runs.outcome.success, lambda value: state.revise(success=value), values)
        return [*[choice] * bool(runs.outcome.success), *last]
    transform, (low, high) = state.recipe.transform, state.recipe.bounds
    kind = "box-cox" if isinstance(transform, float | int) else transform
    fields: list[Field] = [Select("Transform", kind, choose, _TRANSFORMS, buttons=True)]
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
    return fields + last


def _scores(model: doe.Model) -> dict[str, str]:
    scores = {"R²": score(model.r2), "Q²": score(model.q2)}
    if model.nested_q2 is not None:
        scores["Nested Q²"] = score(model.nested_q2)
    if model.space.nuisance:
        scores["Q² of the factors"] = score(model.net_q2)
    if isinstance(model, doe.SplitPlotModel):
        between, within = np.sqrt(model.variances)
        scores |= {
            "Whole-plot SD": figures(between),
            "SD within": figures(within),
            "Whole plots": str(len(model.plots)),
        }
    elif isinstance(model, doe.GeneralisedSplitPlotModel):
        scores["Correlation in a whole plot"] = score(model.correlation, 2)
    elif isinstance(model, doe.GeneralisedModel):
        scores |= {"Deviance": score(model.deviance, 1), "AIC": score(model.aic, 1)}
    else:
        scores |= {"Adjusted R²": score(model.r2_adjusted), "AIC": score(model.aic, 1), "AICc": score(model.aicc, 1)}
    return scores | {"Runs": str(model.n_runs), "Residual df": str(model.df_residual)}


def _coefficients(state: DoEState) -> Plot:
    return doe.plots.coefficients(state.model, unused=True).clickable(
        "terms", state.toggle_term, "Click to add or drop"
    )
