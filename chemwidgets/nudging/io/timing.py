"""Whether a feature was fixed before the nudge. Its numbers cannot show that; only its name, or the user, can."""

import re

import numpy as np

from chemwidgets.common.arrays import Floats, Mask
from chemwidgets.common.errors import NeedsChoice, listing
from chemwidgets.common.tables.annotations import words_of
from chemwidgets.nudging.io.columns import OTHER_OUTCOME
from chemwidgets.nudging.trials.trials import Trial

_CHANCE = 1e-4  # that any feature would differ as much
_STANDARD_ERRORS = 3.9  # which one feature passes by that chance

_LATER = re.compile(r"\b(post\b|posttest|after\b|later\b|follow ?up|endline|outcome|change|gain\b)")
_EARLIER = re.compile(r"\b(pre|pretest|prior|previous|past|baseline|before|initial|lag(ged)?)\b")
_COVARIATE = re.compile(r"([xzwfc]|cov(ar|ariate)?|feat(ure)?|confounder|category) ?\d+")
_TRAIT = re.compile(
    r"\b(age|sex|gender|(fe)?male|wom[ae]n|race|ethnic\w*|black|white|hisp\w*|asian|birth\w*|born|height|nationality"
    r"|edu|educ|education|schooling|(no)?degree|married|marital|children|kids|household size|region|urban|rural)\b"
)
_CIRCUMSTANCE = re.compile(r"\b(income|wealth|(un)?employed|tenure|experience|distance|smoker|bmi|homeowner|ses)\b")


def require_earlier_predictors(trial: Trial, predictors: list[str]) -> None:
    """Other outcomes predict the nudge just as its causes do, and allowing for them would remove its effect."""
    unsaid = _unsaid(trial)
    doubtful = [name for name in predictors if name in unsaid]
    if len(doubtful) < len(predictors):  # then it was no simple trial, whatever the others are
        doubtful = [name for name in doubtful if not _CIRCUMSTANCE.search(words_of(name))]
    if doubtful := [name for name in unsaid if name in doubtful or _is_later(words_of(name))]:
        raise _question(trial, "The features predict who was nudged, far beyond chance.", doubtful)


def require_balance(trial: Trial) -> None:
    """Before a model uses the features: one that differs between arms that were drawn by lot may be an outcome."""
    table, coding, doubtful = trial.table, trial.coding, []
    for name in () if trial.confounding else _unsaid(trial):
        if coding.is_numeric(table, name):
            values = coding.numbers(table, name)
        else:
            codes = coding.levels(table, name).codes
            values = np.where(codes < 0, np.nan, codes == np.bincount(codes + 1)[1:].argmax())
        known = ~np.isnan(values)
        if not (trial.block_columns or _stands_out(values[known], trial.treated[known])):
            continue
        gap = trial.design[known].contrast(values[known])[0]
        if abs(gap.value) > 1e-9 * np.nanstd(values) and gap.p_value * len(trial.features) < _CHANCE:
            doubtful.append(name)
    if doubtful:
        where = "Even within the blocks, the" if trial.block_columns else "The"
        raise _question(trial, f"{where} arms differ far beyond chance.", doubtful)


def _stands_out(values: Floats, treated: Mask) -> bool:
    """Judged against a shuffle of the arms: Welch's test is too sure of a rare flag that a small arm lacks."""
    if np.ptp(values if values.size else [0]) == 0 or treated.all() or not treated.any():
        return False
    return bool(abs(np.corrcoef(values, treated)[0, 1]) * np.sqrt(len(values)) > _STANDARD_ERRORS)


def _unsaid(trial: Trial) -> list[str]:
    """The features that neither the user nor their names put before the nudge."""
    return [name for name in trial.features if not trial.reading.entries[name].stated and not _is_fixed(words_of(name))]


def _is_later(words: str) -> bool:
    return bool(_LATER.search(words) and not _EARLIER.search(words))


def _is_fixed(words: str) -> bool:
    """A trait, an earlier measurement or a numbered covariate."""
    return not _is_later(words) and bool(_EARLIER.search(words) or _TRAIT.search(words) or _COVARIATE.fullmatch(words))


def _question(trial: Trial, evidence: str, doubtful: list[str]) -> NeedsChoice:
    return trial.reading.ask(
        f"{evidence} Could the nudge have changed {listing(map(repr, doubtful), 30)}? The analysis must allow for "
        "what was fixed beforehand, but allowing for another outcome would hide the effect.",
        {
            "No, fixed before the nudge": {name: trial.reading.role(name) for name in doubtful},
            "Yes, leave out": dict.fromkeys(doubtful, OTHER_OUTCOME),
        },
    )
