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
    nudging.ArmComparison: "arms",
    nudging.Pooled: "pooled",
    nudging.LeftOut: "left_out",
    pd.DataFrame: "comparison",
    np.ndarray: "truth",
}


def explorer_code(state: NudgingState, figures: Sequence[Figure]) -> str:
    lines = [nudging.scripts.IMPORTS]
    if "pooled" in _declare_arguments(figures):
        lines += _pooling(state)
    elif state.is_simulated:
        lines += [
            f"parameters = dict({_keywords(state.parameters_without())})",
            f"datasets = nudging.generate_datasets({state.batch_size}, seed={state.seed}, **parameters)",
            "dataset = datasets[0]\n",
            "table = dataset.table",
            *_analysis(state),
            f"\nsweep = nudging.sweep({_keywords(state.sweep_options)}    **parameters,\n)",
            f"plan = nudging.plan_power(power={state.power!r}, seed={state.seed}, **parameters)",
            f"print(sweep.bands({state.measure!r}), plan, sep='\\n')",
        ]
    else:
        lines += _own_trial(state)
    return "\n".join(lines) + "\n"


def _own_trial(state: NudgingState) -> list[str]:
    scripts, every_arm = nudging.scripts, state.has_many_arms and not state.arms_question
    if state.question and not every_arm:
        return ["# Answer the question in Trial, and the analysis appears here."]
    trial = state.all_arms if every_arm else state.trial
    lines = [scripts.trial_table_code(trial)]
    if every_arm:
        options = {"adjust": state.adjustment, "higher_is_better": state.higher_is_better, "seed": state.seed}
        candidates, people = _people(state, trial, "arms")
        lines += [scripts.arms_code(trial, features=trial.features, **options), "print(arms)"]
        lines += [*candidates, f"best = arms.best_arm({people})", "print(arms.gain_verdict())"] * bool(trial.features)
    return lines if state.question else lines + _analysis(state)


def _pooling(state: NudgingState) -> list[str]:
    if state.pools_simulated:
        lines = [f"studies = nudging.generate_related_datasets({_keywords(state.related_options)})"]
    else:
        lines = [nudging.scripts.studies_code(state.pooled)]
    lines += [nudging.scripts.pooled_code(state.pooled), "left_out = pooled.validate()"]
    return [*lines, f"effects = pooled.fitted({state.shown_study!r})", "print(pooled, left_out, sep='\\n')"]


def _people(state: NudgingState, trial: nudging.Trial, result: str) -> tuple[list[str], str]:
    """The lines that define any candidates, and the arguments that name the people to rank."""
    if (candidates := state.ranked_in(trial)) is None:
        return [], f"{result}.trial.table"
    lines = [nudging.scripts.people_code(candidates, "candidates", state.reading.columns("outcome", "feature"))]
    return lines, "candidates" + ("" if state.candidates_missing is None else f", missing={state.candidates_missing!r}")


def _declare_arguments(figures: Sequence[Figure]) -> set[str]:
    """Taken from the figures, since reading each result from the state would start work that no panel needs."""
    declared = set()
    for made_by in (figure.made_by for figure in figures if figure.made_by):
        for value in (*made_by.arguments, *made_by.keywords.values()):
            for kind, name in _VARIABLES.items():
                if isinstance(value, kind):
                    declared.add(variable(name, value))
    return declared


def _analysis(state: NudgingState) -> list[str]:
    trial, scripts = state.trial, nudging.scripts
    options = {"adjust": state.adjustment, "higher_is_better": state.higher_is_better}
    lines = [
        scripts.effect_code(trial, features=trial.features, **options, **state.learner_options(state.learner)),
        "print(effect, effect.balance, sep='\\n')",
    ]
    if state.shown_subgroup is not None:
        lines.append(f"subgroups = effect.subgroups({state.shown_subgroup!r})")
    candidates, people = _people(state, trial, "effect")
    return [
        *lines,
        *candidates,
        f"choices = effect.whom_to_nudge({people}, budget={state.budget!r})",
        "validation = effect.validate()",
        "print(validation, validation.uplift, sep='\\n')",
        f"truth = {'dataset.cate()' if state.is_simulated else None}",
        f"comparison = nudging.compare_learners(\n    effect.trial, truth,{_keywords(state.comparison_options)})",
        *([] if state.is_simulated else [f"needed = effect.people_needed({state.effect_sought}, power={state.power})"]),
    ]


def _keywords(options: Mapping[str, Any]) -> str:
    return "\n" + "".join(f"    {name}={value!r},\n" for name, value in options.items())
