"""The Python behind the explorer."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from chemwidgets.common.tables import table_code, units_of
from chemwidgets.nudging.io.columns import FEATURE, OUTCOME
from chemwidgets.widgets.nudging.state import NudgingState


def explorer_code(state: NudgingState) -> str:
    lines = [
        "import pandas as pd\n\nfrom chemwidgets import nudging\n",
        f"parameters = dict({_keywords(state.parameters_without())})",
        f"datasets = nudging.generate_datasets({state.batch_size}, seed={state.seed}, **parameters)",
        "dataset = datasets[0]\n",
        "table = dataset.table" if state.is_simulated else _table_code(state.analysed, "table", state.labels),
    ]
    if state.question:
        lines.append("\n# Answer the question in Trial, and the analysis appears here.")
    else:
        lines += _analysis(state)
    lines += [
        f"\nsweep = nudging.sweep({_keywords(state.sweep_options)}    **parameters,\n)",
        f"plan = nudging.plan_power(power={state.power!r}, seed={state.seed}, **parameters)",
        f"print(sweep.bands({state.measure!r}), plan, sep='\\n')",
    ]
    return "\n".join(lines) + "\n"


def _analysis(state: NudgingState) -> list[str]:
    options = state.trial_options | {"features": state.trial.features, "adjust": state.adjustment}
    options |= {"higher_is_better": state.higher_is_better} | state.learner_options(state.learner)
    truth = "dataset.cate()" if state.is_simulated else "None"
    lines = [f"effect = nudging.estimate(\n    table,{_keywords(options)})", "print(effect, effect.balance, sep='\\n')"]
    if state.shown_subgroup is not None:
        lines.append(f"subgroups = effect.subgroups({state.shown_subgroup!r})")
    if state.candidates is not None:
        labels = [name for name in state.candidates.columns if name not in state.reading.columns(OUTCOME, FEATURE)]
        lines.append(_table_code(state.candidates, "candidates", labels))
    people = "effect.trial.table" if state.candidates is None else "candidates"
    missing = "" if state.candidates_missing is None else f", missing={state.candidates_missing!r}"
    return [
        *lines,
        f"choices = effect.whom_to_nudge({people}, budget={state.budget!r}{missing})",
        "validation = effect.validate()",
        "print(validation, validation.uplift, sep='\\n')",
        f"truth = {truth}",
        f"comparison = nudging.compare_learners(\n    effect.trial, truth,{_keywords(state.comparison_options)})",
        *([] if state.is_simulated else [f"needed = effect.people_needed({state.effect_sought}, power={state.power})"]),
    ]


def _table_code(table: pd.DataFrame, variable: str, labels: list[str]) -> str:
    """With the units, by which other people's features are converted to the trial's."""
    units = f'\n{variable}.attrs["units"] = {units_of(table)!r}' if units_of(table) else ""
    return table_code(table, variable, labels) + units


def _keywords(options: Mapping[str, Any]) -> str:
    return "\n" + "".join(f"    {name}={value!r},\n" for name, value in options.items())
