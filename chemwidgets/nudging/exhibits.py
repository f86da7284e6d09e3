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
from chemwidgets.nudging.simulator.parameters import PARAMETERS
from chemwidgets.nudging.simulator.sweeps import MEASURES, Sweep
from chemwidgets.nudging.trials.averages import AverageEffect
from chemwidgets.nudging.trials.power import ANALYSES, PowerPlan
from chemwidgets.nudging.trials.summaries import who_is_chosen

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
    analysis = pd.Index([ANALYSES["adjusted" if effect.adjusted else "plain"]], name="Analysis")
    row = pd.DataFrame({heading: getattr(effect, name) for name, heading in headings.items()}, analysis)
    return Exhibit("Average effect", row, effect.caption)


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
    caption = effect.caption.adding("Differences in means. The p-values do not allow for multiple looks")
    return Exhibit(f"Subgroups of {column}", effect.subgroups(column).rename(columns=headings), caption, 3)


def quantiles(validation: Validation) -> Exhibit:
    headings = {"people": "People", "predicted": "Predicted effect", **_LIMITS}
    headings["effect"] = f"Measured effect on {validation.caption.response}"
    frame = validation.quantiles().rename(columns=headings).rename_axis("Fifth (1 is nudged first)")
    return Exhibit("Effect by predicted benefit, out of fold", frame, validation.caption, 3)


def scores(effect: AverageEffect, comparison: pd.DataFrame) -> Exhibit:
    """`comparison` is what `compare_learners` gave."""
    headings = MEASURES | _LIMITS | {"best_possible_gain": "Best possible gain"}
    headings["top_quarter_gain"] = f"Top quarter's gain in {effect.caption.response}"
    caption = effect.caption.adding("Against the true effects" if "root_pehe" in comparison else "Out of fold")
    return Exhibit("Scores of the learners", comparison.rename(index=LEARNERS, columns=headings), caption, 3)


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
    listed = people.by_name(choices).rename(columns={"effect": effect.trial.effect_label})
    caption = _on_budget(effect, budget)
    if not people.in_trial:
        data = f"{source_name(people.table) or 'other people'}, ranked by {caption.data}"
        caption = replace(caption, data=data)
    return Exhibit("People, best first", listed.iloc[np.argsort(listed["rank"].to_numpy())], caption)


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
