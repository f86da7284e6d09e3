"""Choosing terms, with the fit beside them."""

from functools import partial
from typing import Any

import numpy as np
from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.tables import label
from chemwidgets.doe.regression.effects import candidate_terms
from chemwidgets.doe.regression.transforms import POWER_LIMIT
from chemwidgets.doe.regression.verdicts import SIGNIFICANCE
from chemwidgets.doe.space.terms import PRESETS, parse_term, pretty, term_name
from chemwidgets.widgets.doe.parts import add_excluded, add_runs, figure, response_fields
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Axis,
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
            Chart(lambda: _coefficients(state)), Chart(lambda: _observed(state)), Chart(lambda: _summary(state.model))
        ),
        Text(lambda: state.model.notes),
    )


def _term_fields(state: DoEState) -> list[Field]:
    runs, chosen = state.study, state.chosen_terms
    names = runs.space.names
    offered = [
        term_name(term, names) for term in candidate_terms(runs, tuple(parse_term(text, names) for text in chosen))
    ]
    preset = state.recipe.terms if state.recipe.terms in PRESETS else None
    return [
        Select("Start from", preset, lambda terms: state.revise(terms=terms), PRESETS, buttons=True),
        Chips("Terms", chosen, state.toggle_term, {name: pretty(name, runs.space) for name in offered}),
        TextBox("Add another term", "", state.toggle_term, placeholder="*".join(names[:3])),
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
                "Power", transform, lambda power: state.revise(transform=power), -POWER_LIMIT, POWER_LIMIT, step=0.01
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
        "R²": figure(model.r2),
        "Q²": figure(model.q2),
        "Adjusted R²": figure(model.r2_adjusted),
        "AIC": figure(model.aic, 1),
        "AICc": figure(model.aicc, 1),
        "Runs": str(model.n_runs),
        "Residual df": str(model.df_residual),
    }


def modelled_unit(model: doe.Model) -> str:
    return model.study.unit if model.transform.kind == "none" else f"{model.transform.kind} scale"


def _coefficients(state: DoEState) -> Plot:
    model = state.model
    effects = doe.term_effects(model)[::-1]
    names, terms = [pretty(name, model.space) for name in effects.index], effects["term"].tolist()
    estimates, p_values, low, high = (effects[name].to_numpy() for name in ("estimate", "p_value", "low", "high"))
    colours: list[Any] = [
        "muted" if not used else 0 if p_value < SIGNIFICANCE else 1
        for used, p_value in zip(effects["in_model"], p_values, strict=True)
    ]
    tips = [
        f"{name}: {estimate:.4g}"
        + (" if added\nClick to add" if colour == "muted" else f"\np = {p_value:.2g}\nClick to drop")
        for name, estimate, p_value, colour in zip(names, estimates, p_values, colours, strict=True)
    ]

    def toggle(index: int) -> None:
        state.toggle_term(terms[index])

    rows = np.arange(len(names))
    x_label = label(f"Coded effect on {model.study.name}", modelled_unit(model))
    plot = Plot(
        "Coefficients, with 95% intervals", x_label, Axis(categories=names), height=max(320, 20 * len(names) + 60)
    )
    plot.key("Significant", 0, "fill").key("Not significant", 1, "fill").key("Not in the model", "muted", "fill")
    plot.bars(rows, estimates, colour=colours, horizontal=True, tips=tips, on_click=toggle)
    plot.error_bars(rows, low, high, horizontal=True)
    # A bar near zero is too thin to click, so each ends in a dot.
    return plot.points(estimates, rows, colour=colours, size=7, tips=tips, on_click=toggle)


def _observed(state: DoEState) -> Plot:
    model, runs = state.model, state.study
    plot = Plot("Observed against predicted", f"Predicted {runs.label}", f"Observed {runs.label}", height=320)
    add_runs(plot.rule(name="Perfect fit"), state, model.fitted, runs.observed)
    excluded = model.excluded_runs
    return add_excluded(plot, state, runs.excluded, excluded["predicted"], excluded["observed"])


def _summary(model: doe.Model) -> Plot:
    scores = {
        "R²": model.r2,
        "Q²": model.q2,
        "Model validity": model.validity,
        "Reproducibility": model.reproducibility,
    }
    names, values = list(scores)[::-1], np.array(list(scores.values()))[::-1]
    plot = Plot("Summary of fit", Axis("Score (1 is best)", limits=(-0.25, 1.3)), Axis(categories=names), height=320)
    tips = [f"{name}: {figure(value)}" for name, value in zip(names, values, strict=True)]
    plot.bars(np.arange(4), np.maximum(values, -0.25), colour=[3, 1, 4, 2], horizontal=True, tips=tips)
    plot.line(
        [0.5, 0.5, np.nan, 0.25, 0.25, np.nan, 0.5, 0.5],
        [-0.5, 0.5, 0, 0.5, 1.5, 0, 1.5, 3.5],
        "Least acceptable",
        colour="ink",
        width=1,
        dashed=True,
    )
    clear_of_line = np.fmax(values, [0.5, 0.25, 0.5, 0.5])
    return plot.text(clear_of_line + 0.13, np.arange(4), [figure(value, 2) for value in values])
