"""The Python behind the workbench."""

from contextlib import suppress

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import table_code
from chemwidgets.widgets.doe.contour_panel import chosen_axes
from chemwidgets.widgets.doe.state import DoEState


def workbench_code(state: DoEState) -> str:
    model, pinned = state.model, state.pinned
    lines = [
        "import pandas as pd\n\nfrom chemwidgets import doe\n",
        table_code(state.table),
        f"\nmodel = {_fit_call(state, model)}",
        "print(model)",
        "print(model.anova)",
        "print(model.equation)",
        f"\ntuning = doe.autotune(model.with_terms({state.tuning_start.terms!r}), pinned={pinned!r})",
        "print(tuning)",
        f"\nsettings = {state.point!r}",
        "prediction = model.predict(settings)",
        "profiles = {name: doe.profile(model, name, settings) for name in model.factors}",
    ]
    with suppress(InputError):
        axes = chosen_axes(state)
        lines.append(f"surface = doe.surface(model, {axes['x']!r}, {axes['y']!r}, settings)")
    with suppress(InputError):
        doe.averaged_model(model, replicates=state.replicates)
        lines.append(f"averaged = doe.averaged_model(model, replicates={state.replicates!r})")
    return "\n".join(lines) + "\n"


def _fit_call(state: DoEState, model: doe.Model) -> str:
    recipe = state.recipe_for(model.response)
    options = {name: value for name, value in state.study_options.items() if value} | {"terms": model.terms}
    if not state.hierarchy:
        options["hierarchy"] = False
    if recipe.transform is not None:
        options["transform"] = recipe.transform
    if recipe.bounds != (None, None):
        options["bounds"] = recipe.bounds
    keywords = "".join(f"    {name}={value!r},\n" for name, value in options.items())
    return f"doe.fit(\n    table,\n    {model.response!r},\n{keywords})"
