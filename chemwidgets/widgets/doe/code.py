"""The Python behind the workbench."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import split_unit, table_code, units_of
from chemwidgets.widgets.doe.confirm_panel import confirmations, run_settings
from chemwidgets.widgets.doe.maps import chosen_axes
from chemwidgets.widgets.doe.state import DoEState


def workbench_code(state: DoEState) -> str:
    """Each part goes as far as the work allows: a plan needs no runs, and a map needs two numeric factors."""
    parts: list[Callable[[DoEState], Iterator[str]]] = [_model, _averaged, _optimum, _plan, _lab]
    lines = ["import pandas as pd\n\nfrom chemwidgets import doe\n", table_code(state.table, labels=state.text_columns)]
    for part in parts:
        with suppress(InputError):
            for line in part(state):
                lines.append(line)
    return "\n".join(lines) + "\n"


def _literal(value: Any) -> str:
    if is_dataclass(value):
        given = ((f.name, getattr(value, f.name), f.default) for f in fields(value))
        keywords = [f"{name}={item!r}" for name, item, default in given if default is MISSING or item != default]
        return f"doe.{type(value).__name__}({', '.join(keywords)})"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key!r}: {_literal(item)}' for key, item in value.items())}}}"
    return f"[{', '.join(map(_literal, value))}]" if isinstance(value, list) else repr(value)


def _call(function: str, *arguments: str, **keywords: Any) -> str:
    given = [
        f"{name}={_literal(value)}"
        for name, value in keywords.items()
        if value not in (None, {}) and (value != [] or name == "terms")
    ]
    return f"{function}(\n" + "".join(f"    {argument},\n" for argument in (*arguments, *given)) + ")"


def _fit(state: DoEState, model: doe.Model) -> str:
    recipe = state.recipe_for(model.response)
    options = {"terms": model.terms, "hierarchy": state.hierarchy, "transform": recipe.transform}
    bounds = None if recipe.bounds == (None, None) else recipe.bounds
    units = {name: unit for name, unit in units_of(state.table).items() if unit != split_unit(name)[1]}
    return _call("doe.fit", "table", repr(model.response), **state.study_options, units=units, **options, bounds=bounds)


def _model(state: DoEState) -> Iterator[str]:
    yield f"\nmodel = {_fit(state, state.model)}"
    yield "print(model, model.anova, model.equation, sep='\\n')"
    yield f"\ntuning = doe.autotune(model.with_terms({state.tuning_start.terms!r}), pinned={state.pinned!r})"
    yield f"print(tuning)\n\nsettings = {state.point!r}"
    yield "prediction = model.predict(settings)"
    yield "profiles = {name: doe.profile(model, name, settings) for name in model.factors}"
    axes = chosen_axes(state, state.study)
    yield f"surface = doe.surface(model, {axes['x']!r}, {axes['y']!r}, settings)"


def _averaged(state: DoEState) -> Iterator[str]:
    doe.averaged_model(state.model, replicates=state.replicates)  # raises where there is none
    yield f"averaged = doe.averaged_model(model, replicates={state.replicates!r})"


def _optimum(state: DoEState) -> Iterator[str]:
    models = state.models
    several = len(state.optimum.predictions) > 1
    yield "\nmodels = {}"
    for name, model in models.items():
        yield f"models[{name!r}] = {'model' if name == state.shown_response else _fit(state, model)}"
    subject = "models" if several else f"models[{next(iter(models))!r}]"
    yield f"optimum = {_call('doe.optimize', subject, **state.optimum_options)}"
    yield "print(optimum)"
    for name in confirmations(state):
        yield f"print(doe.confirm(models[{name!r}], {run_settings(state)!r}, {state.confirmation[name]!r}))"
    axes = chosen_axes(state, state.study)
    arguments = "models", _literal(state.active_goals), repr(axes["x"]), repr(axes["y"]), "optimum.settings"
    yield f"maps = {_call('doe.design_space', *arguments, constraints=state.optimum_options['constraints'])}"


def _plan(state: DoEState) -> Iterator[str]:
    summary, options = state.design.summary, state.design_options
    call = _call("doe.augment", "model", **options) if state.plan.augmenting else _call("doe.design", **options)
    yield f"\n# {summary}\ndesign = {call}"
    yield f"power = design.power({state.effect_size!r})"


def _lab(state: DoEState) -> Iterator[str]:
    if lab := state.lab:
        yield f"\nlab = doe.VirtualLab({lab.seed}, {lab.budget}, drift={lab.drift}, used={lab.used})"
        if lab.final:
            yield f"print(lab.reveal({lab.final!r}))"
