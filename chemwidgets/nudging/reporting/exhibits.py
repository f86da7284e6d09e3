"""Results as tables that can be read alone: titled, captioned, and with headings that say what they hold."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.formatting import percent
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.tables import source_name
from chemwidgets.nudging.io.people import People
from chemwidgets.nudging.learners.estimation import Effect
from chemwidgets.nudging.learners.learners import LEARNERS
from chemwidgets.nudging.learners.validation import Validation
from chemwidgets.nudging.pooling.pooled import Pooled
from chemwidgets.nudging.pooling.responders import LeftOut
from chemwidgets.nudging.simulator.parameters import PARAMETERS
from chemwidgets.nudging.simulator.sweeps import MEASURES, Sweep
from chemwidgets.nudging.trials.arms import ArmComparison
from chemwidgets.nudging.trials.averages import AverageEffect
from chemwidgets.nudging.trials.power import ANALYSES, PowerPlan
from chemwidgets.nudging.trials.subgroups import subgroup_analysis
from chemwidgets.nudging.trials.summaries import who_is_chosen
from chemwidgets.nudging.trials.wording import scaled

_LIMITS = {"std_error": "Standard error", "low": "95% low", "high": "95% high"}
_MOST_TRAITS = 6


def average(effect: AverageEffect) -> Exhibit:
    headings = {
        "ate": effect.trial.effect_label,
        **_LIMITS,
        "df": "Degrees of freedom",
        "p_value": "p",
        "rows": "People",
    }
    analysis = pd.Index([effect.analysis], name="Analysis")
    row = pd.DataFrame({name: getattr(effect, name) for name in headings}, analysis)
    row = scaled(row, effect.trial.shown_scale, "ate").rename(columns=headings)
    return Exhibit("Average effect", row, effect.caption)


def compliers(effect: AverageEffect) -> Exhibit | None:
    if (found := effect.complier_effect) is None:
        return None
    headings = {"ate": effect.trial.effect_label, **_LIMITS}
    numbers = {words: effect.trial.shown_scale * getattr(found, name) for name, words in headings.items()}
    numbers |= {"Compliers (%)": 100 * found.share, "First-stage F": found.first_stage_f}
    row = pd.DataFrame(numbers, pd.Index([effect.trial.take_up], name="Take-up"))
    return Exhibit("Effect among compliers", row, effect.caption)


def dropouts(effect: AverageEffect | ArmComparison) -> Exhibit | None:
    """The share of each arm that has no outcome, and Lee's bounds, unless nobody dropped out."""
    if effect.trial.enrolment is None:
        return None
    if isinstance(effect, ArmComparison):
        frame = effect.dropouts
    else:
        found = effect.dropouts
        row = [found.treated, found.control, found.p_value, *found.bounds, found.low, found.high]
        frame = pd.DataFrame([row], pd.Index(effect.trial.arms[:1], name=effect.trial.treatment))
    headings = [
        "Dropout (%)",
        "Controls' dropout (%)",
        "p",
        "Lee's lower bound",
        "Lee's upper bound",
        "95% low",
        "95% high",
    ]
    frame = frame * [100, 100, 1, *[effect.trial.shown_scale] * 4]
    return Exhibit("Dropouts", frame.set_axis(headings, axis=1), effect.caption, 3)


def arms(comparison: ArmComparison) -> Exhibit:
    headings = {"people": "People", "mean": "Mean", "effect": comparison.trial.effect_label, **_LIMITS}
    frame = scaled(comparison.table, comparison.trial.shown_scale, "mean", "effect", "shrunk")
    frame = frame.rename(columns=headings | {"p_value": "p", "shrunk": "Shrunk effect"})
    caption = comparison.caption.adding(comparison.analysis, "The limits and p-values allow for all arms at once")
    return Exhibit("Arms, best first", frame, caption, 3)


def best_arms(comparison: ArmComparison, people: People, choices: pd.DataFrame) -> Exhibit:
    """`choices` is what `best_arm` gives for these people."""
    listed = people.by_name(choices).assign(effect=comparison.trial.shown_scale * choices["effect"].to_numpy())
    listed = listed.rename(columns={"best_arm": "Best arm", "effect": comparison.trial.effect_label})
    return Exhibit("Each person's best arm", listed, _of_people(comparison.caption, people))


def studies(pooled: Pooled) -> Exhibit:
    headings = {"domain": "Domain", "nudge_type": "Nudge type", "people": "People", **_LIMITS, "weight": "Weight (%)"}
    frame = scaled(pooled.table, pooled.shown_scale, "effect").assign(weight=100 * pooled.table["weight"])
    return Exhibit(
        "Studies",
        frame.rename(columns=headings | {"effect": f"Effect on {pooled.caption.response}"}),
        pooled.caption,
        3,
    )


def left_out(scores: LeftOut) -> Exhibit:
    headings = {"people": "People", "predicted": "Predicted average", "measured": "Measured average", **_LIMITS}
    headings["top_quarter_gain"] = f"Top quarter's gain in {scores.caption.response}"
    frame = scaled(scores.table, scores.shown_scale, "predicted", "measured", "top_quarter_gain")
    return Exhibit("Scores with each study left out", frame.rename(columns=headings), scores.caption, 3)


def pooled_effects(pooled: Pooled, study: str, limits: pd.DataFrame) -> Exhibit:
    """`limits` is what `pooled.fitted(study)` gives."""
    trial = pooled.effects[study].trial
    people = People.of(trial.table, trial)
    listed = people.by_name(people.beside((pooled.shown_scale * limits).rename(columns={"prediction": "effect"})))
    listed = listed.rename(columns=_LIMITS | {"effect": f"Effect on {pooled.caption.response}"})
    return Exhibit(f"People of {study}", listed, pooled.caption.holding(f"study = {study}"))


def balance(effect: AverageEffect) -> Exhibit:
    headings = {"mean_treated": "Mean, nudged", "mean_control": "Mean, comparison", "difference": "Difference (sd)"}
    headings |= {"low": "95% low (sd)", "high": "95% high (sd)"}
    return Exhibit("Balance of the features", effect.balance.rename(columns=headings), effect.caption)


def subgroups(effect: AverageEffect, column: str) -> Exhibit:
    headings = {"effect": effect.trial.effect_label, **_LIMITS, "n_treated": "People nudged"}
    headings |= {"n_control": "People compared", "mean_treated": "Mean, nudged", "mean_control": "Mean, comparison"}
    headings |= {
        "difference": "Effect minus the first's",
        "difference_se": "Its standard error",
        "difference_p": "Its p",
    }
    caption = effect.caption.adding(f"{subgroup_analysis(effect.trial)}. The p-values do not allow for multiple looks")
    amounts = "effect", "mean_treated", "mean_control", "difference", "difference_se"
    frame = scaled(effect.subgroups(column), effect.trial.shown_scale, *amounts)
    return Exhibit(f"Subgroups of {column}", frame.rename(columns=headings), caption, 3)


def quantiles(validation: Validation) -> Exhibit:
    headings = {"people": "People", "predicted": "Predicted effect", **_LIMITS}
    headings["effect"] = f"Measured effect on {validation.caption.response}"
    frame = scaled(validation.quantiles(), validation.shown_scale, "predicted", "effect")
    frame = frame.rename(columns=headings).rename_axis("Fifth (1 is nudged first)")
    return Exhibit("Effect by predicted benefit, out of fold", frame, validation.caption, 3)


def scores(effect: AverageEffect, comparison: pd.DataFrame) -> Exhibit:
    """`comparison` is what `compare_learners` gave."""
    headings = MEASURES | _LIMITS | {"best_possible_gain": "Best possible gain"}
    headings["top_quarter_gain"] = f"Top quarter's gain in {effect.caption.response}"
    caption = effect.caption.adding("Against the true effects" if "root_pehe" in comparison else "Out of fold")
    frame = scaled(comparison, effect.trial.shown_scale, "root_pehe", "top_quarter_gain", "best_possible_gain")
    return Exhibit("Scores of the learners", frame.rename(index=LEARNERS, columns=headings), caption, 3)


def chosen_traits(effect: Effect, budget: float) -> Exhibit | None:
    """The features in which the chosen differ most from the rest of the trial, unless all or none are chosen."""
    chosen = effect.choose(effect.fitted, budget)["chosen"].to_numpy()
    if chosen.all() or not chosen.any():
        return None
    headings = {"chosen": "Mean, chosen", "others": "Mean, others", "gap": "Difference (sd)"}
    frame = who_is_chosen(effect.trial, chosen)[:_MOST_TRAITS].rename(columns=headings)
    return Exhibit("How the chosen differ in the trial", frame, _on_budget(effect, budget), 3)


def ranking(effect: Effect, people: People, choices: pd.DataFrame, budget: float) -> Exhibit:
    """`choices` is what `whom_to_nudge` gives for these people."""
    listed, first = people.by_name(choices), ["effect", "low", "high"]
    listed[first] *= effect.trial.shown_scale
    listed = listed[[*first, *listed.columns.drop(first)]].rename(
        columns=_LIMITS | {"effect": effect.trial.effect_label}
    )
    caption = _of_people(_on_budget(effect, budget), people).adding(
        "Limits are for the mean of people with those features"
    )
    return Exhibit("People, best first", listed.iloc[np.argsort(listed["rank"].to_numpy())], caption)


def _of_people(caption: Caption, people: People) -> Caption:
    if people.in_trial:
        return caption
    return replace(caption, data=f"{source_name(people.table) or 'other people'}, ranked by {caption.data}")


def _on_budget(effect: Effect, budget: float) -> Caption:
    direction = f"{'Higher' if effect.higher_is_better else 'Lower'} is better"
    return effect.model_caption.holding(f"budget = {percent(budget)}").adding(direction)


def sweep_runs(sweep: Sweep) -> Exhibit:
    name = PARAMETERS[sweep.parameter].label
    frame = sweep.runs.rename(columns={sweep.parameter: name, "repeat": "Repeat", **MEASURES})
    return Exhibit(f"Sweep of {name.lower()}", frame, sweep.caption, 3)


def power(plan: PowerPlan) -> Exhibit:
    parts = {"": "power (%)", "_low": "95% low (%)", "_high": "95% high (%)"}
    headings = {name + end: f"{words}: {part}" for name, words in ANALYSES.items() for end, part in parts.items()}
    return Exhibit("Power", (100 * plan.curve).rename(columns=headings).rename_axis("People"), plan.caption, 3)
