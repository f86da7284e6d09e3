"""The Python behind the explorer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets import nudging
from chemwidgets.common.plotting import Figure
from chemwidgets.common.scripts import variable
from chemwidgets.widgets.nudging.state import NudgingState

# The code has one variable of each kind that a figure takes.
_VARIABLES = {
    nudging.Dataset: "dataset",
    nudging.AverageEffect: "effect",
    nudging.Validation: "validation",
    nudging.Sweep: "sweep",
    nudging.PowerPlan: "plan",
    pd.DataFrame: "comparison",
    np.ndarray: "truth",
}


def explorer_code(state: NudgingState, figures: Sequence[Figure]) -> str:
    _declare_arguments(figures)
    lines = [
        nudging.scripts.IMPORTS,
        f"parameters = dict({_keywords(state.parameters_without())})",
        f"datasets = nudging.generate_datasets({state.batch_size}, seed={state.seed}, **parameters)",
        "dataset = datasets[0]\n",
    ]
    lines += ["# Answer the question in Trial, and the analysis appears here."] if state.question else _analysis(state)
    lines += [
        f"\nsweep = nudging.sweep({_keywords(state.sweep_options)}    **parameters,\n)",
        f"plan = nudging.plan_power(power={state.power!r}, seed={state.seed}, **parameters)",
        f"print(sweep.bands({state.measure!r}), plan, sep='\\n')",
    ]
    return "\n".join(lines) + "\n"


def _declare_arguments(figures: Sequence[Figure]) -> None:
    """Taken from the figures, since reading each result from the state would start work that no panel needs."""
    for made_by in (figure.made_by for figure in figures if figure.made_by):
        for value in (*made_by.arguments, *made_by.keywords.values()):
            for kind, name in _VARIABLES.items():
                if isinstance(value, kind):
                    variable(name, value)


def _analysis(state: NudgingState) -> list[str]:
    trial, scripts = state.trial, nudging.scripts
    options = {"adjust": state.adjustment, "higher_is_better": state.higher_is_better}
    lines = [
        "table = dataset.table" if state.is_simulated else scripts.trial_table_code(trial),
        scripts.effect_code(trial, features=trial.features, **options, **state.learner_options(state.learner)),
        "print(effect, effect.balance, sep='\\n')",
    ]
    if state.shown_subgroup is not None:
        lines.append(f"subgroups = effect.subgroups({state.shown_subgroup!r})")
    if state.candidates is not None:
        lines.append(scripts.people_code(state.candidates, "candidates", state.reading.columns("outcome", "feature")))
    people = "effect.trial.table" if state.candidates is None else "candidates"
    missing = "" if state.candidates_missing is None else f", missing={state.candidates_missing!r}"
    return [
        *lines,
        f"choices = effect.whom_to_nudge({people}, budget={state.budget!r}{missing})",
        "validation = effect.validate()",
        "print(validation, validation.uplift, sep='\\n')",
        f"truth = {'dataset.cate()' if state.is_simulated else None}",
        f"comparison = nudging.compare_learners(\n    effect.trial, truth,{_keywords(state.comparison_options)})",
        *([] if state.is_simulated else [f"needed = effect.people_needed({state.effect_sought}, power={state.power})"]),
    ]


def _keywords(options: Mapping[str, Any]) -> str:
    return "\n" + "".join(f"    {name}={value!r},\n" for name, value in options.items())
