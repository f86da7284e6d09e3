"""The reports of a trial, of its many arms, and of pooled studies."""

from typing import Any

from chemwidgets.common.errors import InputError
from chemwidgets.common.plotting import Figure, figure_code
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import variable, writing_script
from chemwidgets.nudging import plots
from chemwidgets.nudging.learners.estimation import Effect
from chemwidgets.nudging.pooling.pooled import Pooled
from chemwidgets.nudging.reporting import exhibits, scripts
from chemwidgets.nudging.reporting.methods import arms_method, method, pooled_method
from chemwidgets.nudging.trials.arms import ArmComparison
from chemwidgets.nudging.trials.averages import AverageEffect


def describe(
    effect: AverageEffect, *, subgroup: str | None = None, budget: float = 0.25, progress: Progress = silent
) -> Document:
    """The report of a trial, with choices that `effect.report` leaves at their defaults.

    For a result of `estimate` it validates the learner, which refits it five times.

    Parameters
    ----------
    effect : Effect or AverageEffect
        From `estimate` or `average_effect`.
    subgroup : str, optional
        A column whose subgroups are to be drawn and listed. None adds no subgroups.
    budget : float
        The share of people to nudge, from 0 to 1.
    progress : callable
        Called now and then with the fraction done and a message.

    Returns
    -------
    Document
        Its `save` writes an .html page or a .docx document.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.describe(nudging.average_effect(nudging.example()), subgroup="age").title
    'The effect of nudge on outcome'
    """
    finding, notes = [effect.verdict], [*effect.notes, *effect.trial.reading.notes]
    figures: list[Figure] = [plots.outcomes(effect)]
    tables, with_features, validated = [exhibits.average(effect)], True, False
    tables += filter(None, [exhibits.dropouts(effect), exhibits.compliers(effect)])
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


def describe_arms(comparison: ArmComparison, *, progress: Progress = silent) -> Document:
    """What `report` writes for a result of `compare_arms`."""
    trial, validated = comparison.trial, False
    finding, notes = [comparison.verdict], [*comparison.notes, *trial.reading.notes]
    figures: list[Figure] = [plots.arms(comparison)]
    if trial.features:
        try:
            finding.append(comparison.gain_verdict(progress=progress))
        except InputError as no_model:
            notes.append(no_model.plain)
        else:
            validated = True
            figures.append(plots.best_arms(comparison))
    options = {
        "adjust": comparison.adjust,
        "higher_is_better": comparison.higher_is_better,
        "seed": comparison.model.seed,
    }
    with writing_script():
        lines = [
            scripts.IMPORTS,
            scripts.trial_table_code(trial, scripts.source_code),
            scripts.arms_code(trial, **options),
        ]
        code = _script(lines, "arms", comparison, figures)
    return Document(
        f"The effects of the arms of {trial.treatment} on {trial.outcome}",
        comparison.caption,
        " ".join(finding),
        comparison.reading,
        arms_method(comparison, validated=validated),
        figures,
        list(filter(None, [exhibits.arms(comparison), exhibits.dropouts(comparison)])),
        notes,
        code,
    )


def describe_pooled(pooled: Pooled, *, progress: Progress = silent) -> Document:
    """What `report` writes for a result of `pool`."""
    finding, tables = [pooled.verdict], [exhibits.studies(pooled)]
    figures: list[Figure] = [plots.each_study(pooled)]
    if pooled.features:
        scores = pooled.validate(progress=progress)
        finding.append(scores.verdict)
        figures += [plots.left_out(pooled)] if scores.ranks_people else []
        tables.append(exhibits.left_out(scores))
    with writing_script():
        lines = [scripts.IMPORTS, scripts.studies_code(pooled, scripts.source_code), scripts.pooled_code(pooled)]
        code = _script(lines, "pooled", pooled, figures)
    title = f"The pooled effect on {pooled.studies[0].trial.outcome}"
    finding_text, how = " ".join(finding), pooled_method(pooled)
    return Document(title, pooled.caption, finding_text, pooled.reading, how, figures, tables, pooled.notes, code)


def _code(effect: AverageEffect, figures: list[Figure]) -> str:
    with writing_script():
        lines = [scripts.IMPORTS, scripts.trial_table_code(effect.trial, scripts.source_code)]
        options: dict[str, Any] = {"adjust": effect.adjust}
        if isinstance(effect, Effect):
            learner = effect.learner
            if not isinstance(learner.regressor, str | None):
                lines.append(_regressor_code(learner.regressor))
            options |= {"higher_is_better": effect.higher_is_better, "learner": learner.name}
            options |= {"regressor": learner.regressor, "seed": learner.seed}
        return _script([*lines, scripts.effect_code(effect.trial, **options)], "effect", effect, figures)


def _script(lines: list[str], name: str, result: object, figures: list[Figure]) -> str:
    shown = f"print({variable(name, result)})"
    return "\n".join([*lines, shown, *(figure_code(figure, figure.file_name("png")) for figure in figures)]) + "\n"


def _regressor_code(regressor: Any) -> str:
    """The user's own scikit-learn model, with an import for it and for each model inside it."""
    parts = (part for part in (regressor, *regressor.get_params().values()) if hasattr(part, "get_params"))
    imports = {f"from {type(part).__module__.split('._')[0]} import {type(part).__name__}" for part in parts}
    return "\n".join([*sorted(imports), f"\n{variable('regressor', regressor)} = {regressor!r}"])
