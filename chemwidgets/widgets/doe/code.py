"""The Python behind the workbench."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.common.scripts import call, literal, variable, writing_script
from chemwidgets.widgets.doe.maps import chosen_axes
from chemwidgets.widgets.doe.panels.confirm_panel import confirmations, run_settings
from chemwidgets.widgets.doe.search.stage import search_code
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Pending


def workbench_code(state: DoEState) -> str:
    """Each part goes as far as the work allows: a plan needs no runs, and a map needs two numeric factors."""
    parts: list[Callable[[DoEState], Iterator[str]]] = [
        _model,
        _screening,
        _comparison,
        _averaged,
        _optimum,
        _plan,
        _lab,
        search_code,
    ]
    lines = [doe.opening_code(state.table, state.text_columns)]
    with writing_script():
        for part in parts:
            with suppress(InputError, Pending):
                for line in part(state):
                    lines.append(line)
    return "\n".join(lines) + "\n"


def _model(state: DoEState) -> Iterator[str]:
    try:
        model = state.model
    except InputError:  # the runs can still be looked at
        yield f"\n{doe.fit_code(state.study, 'runs')}"
        return
    variable("model.study", model.study)
    yield f"\n{doe.fit_code(model)}"
    yield "print(model, model.anova, model.equation, sep='\\n')"
    yield f"\nsettings = {literal(state.point)}"
    yield f"prediction = model.predict({variable('settings', state.point)})"
    yield "profiles = {name: doe.profile(model, name, settings) for name in model.factors}"
    if len(state.study.axis_factors) > 1:
        axes = chosen_axes(state, state.study)
        yield f"surface = {call('doe.surface', model, axes['x'], axes['y'], state.point)}"
    yield f"\ntuning = doe.autotune(model.with_terms({state.tuning_start.terms!r}), pinned={state.pinned!r})"
    yield "print(tuning)"
    variable("tuning", state.tuning)


def _screening(state: DoEState) -> Iterator[str]:
    if state.needs_screening or (state.plan.augmenting and state.plan.how == "tell apart"):
        yield f"\n{doe.screening_code(state.screening, state.model)}"
        yield "print(screening)"


def _comparison(state: DoEState) -> Iterator[str]:
    found = state.comparison
    yield f"\n{variable('comparison', found)} = {call('doe.compare', state.model, found.factor, control=found.control)}"
    yield "print(comparison)"


def _averaged(state: DoEState) -> Iterator[str]:
    doe.averaged_model(state.model, replicates=state.replicates)  # raises where there is none
    yield f"averaged = {call('doe.averaged_model', state.model, replicates=state.replicates)}"


def _optimum(state: DoEState) -> Iterator[str]:
    models = state.models
    yield f"\n{variable('models', models)} = {{}}"
    for name, model in models.items():
        entry = f"models[{name!r}]"
        yield f"{variable(entry, model)} = model" if name == state.shown_response else doe.fit_code(model, entry)
    optimum = state.optimum
    subject = models if len(models) > 1 else optimum.models[0]
    yield f"{variable('optimum', optimum)} = {call('doe.optimize', subject, **state.optimum_options)}"
    yield "print(optimum)"
    for name in confirmations(state):
        yield f"print({call('doe.confirm', models[name], run_settings(state), state.confirmation[name])})"
    axes = chosen_axes(state, state.study)
    variable("optimum.settings", optimum.settings)
    arguments = models, state.active_goals, axes["x"], axes["y"], optimum.settings
    yield f"maps = {call('doe.design_space', *arguments, constraints=optimum.constraints or None)}"


def _plan(state: DoEState) -> Iterator[str]:
    design, options = state.design, state.design_options
    if not state.plan.augmenting:
        made = call("doe.design", **options)
    elif state.plan.how == "tell apart":
        made = call("screening.next_runs", **options)
    else:
        made = call("doe.settle" if state.plan.how == "settle" else "doe.augment", state.model, **options)
    yield f"\n# {design.summary}\n{variable('design', design)} = {made}"
    yield f"power = design.power({state.effect_size!r})"


def _lab(state: DoEState) -> Iterator[str]:
    if lab := state.lab:
        made = call("doe.VirtualLab", lab.seed, lab.budget, drift=lab.drift, used=lab.used)
        yield f"\n{variable('lab', state.open_lab)} = {made}"
        if lab.final:
            yield f"print({call('lab.reveal', lab.final)})"
