"""The report of a trial."""

from typing import Any

from chemwidgets.common.errors import InputError
from chemwidgets.common.plotting import Figure, figure_code
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import variable, writing_script
from chemwidgets.nudging import exhibits, plots
from chemwidgets.nudging.learners.estimation import Effect
from chemwidgets.nudging.methods import method
from chemwidgets.nudging.scripts import IMPORTS, effect_code, trial_table_code
from chemwidgets.nudging.trials.averages import AverageEffect


def describe(
    effect: AverageEffect, *, subgroup: str | None = None, budget: float = 0.25, progress: Progress = silent
) -> Document:
    """What `effect.report` writes. `subgroup` adds that column's subgroups, and `budget` is the share to nudge."""
    finding, notes = [effect.verdict], [*effect.notes, *effect.trial.reading.notes]
    figures: list[Figure] = [plots.outcomes(effect)]
    tables, with_features, validated = [exhibits.average(effect)], True, False
    try:
        if not effect.balance.empty:
            finding.append(effect.variation_verdict)
            notes += filter(None, [effect.balance_warning])
            figures.append(plots.balance(effect))
            tables.append(exhibits.balance(effect))
    except InputError as too_many_features:  # the average itself does not need them
        notes.append(str(too_many_features))
        with_features = False
    if subgroup is not None:
        figures.append(plots.subgroups(effect, subgroup))
        tables.append(exhibits.subgroups(effect, subgroup))
    if isinstance(effect, Effect) and effect.features:
        figures.append(plots.effects(effect))
        try:
            validation = effect.validate(progress=progress)
        except InputError as too_few_people:
            notes.append(str(too_few_people))
        else:
            validated = True
            finding.append(validation.verdict(budget))
            figures.append(plots.uplift(effect, budget))
            tables += filter(None, [exhibits.quantiles(validation), exhibits.chosen_traits(effect, budget)])
    return Document(
        f"The effect of {effect.trial.treatment} on {effect.trial.outcome}",
        effect.caption,
        " ".join(finding),
        effect.reading,
        method(effect, with_features=with_features, validated=validated),
        figures,
        tables,
        notes,
        _code(effect, figures),
    )


def _code(effect: AverageEffect, figures: list[Figure]) -> str:
    with writing_script():
        lines = [IMPORTS, trial_table_code(effect.trial)]
        options: dict[str, Any] = {"adjust": effect.adjust}
        if isinstance(effect, Effect):
            learner = effect.learner
            if not isinstance(learner.regressor, str | None):
                lines.append(_regressor_code(learner.regressor))
            options |= {"higher_is_better": effect.higher_is_better, "learner": learner.name}
            options |= {"regressor": learner.regressor, "seed": learner.seed}
        lines += [effect_code(effect.trial, **options), f"print({variable('effect', effect)})"]
        return "\n".join([*lines, *(figure_code(figure, figure.file_name("png")) for figure in figures)]) + "\n"


def _regressor_code(regressor: Any) -> str:
    """The user's own scikit-learn model, with an import for it and for each model inside it."""
    parts = (part for part in (regressor, *regressor.get_params().values()) if hasattr(part, "get_params"))
    imports = {f"from {type(part).__module__.split('._')[0]} import {type(part).__name__}" for part in parts}
    return "\n".join([*sorted(imports), f"\n{variable('regressor', regressor)} = {regressor!r}"])
