"""Which molecules to measure next."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.acquisition import AIMS, Aim, Belief, greedy_batch, log_acquisition, merit
from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, require_choice, whole_number
from chemwidgets.common.plotting import Plots
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import TableSource, annotate
from chemwidgets.common.tables.origin import spell
from chemwidgets.molecules.chemistry.features import Molecules, parse_all
from chemwidgets.molecules.chemistry.fragments import Similarity, fingerprints
from chemwidgets.molecules.io.reading import beside
from chemwidgets.molecules.io.targets import Classes
from chemwidgets.molecules.learners.gaussian_process import GaussianProcess
from chemwidgets.molecules.learners.trained import NUMBERS, STRIPPED, Predictor
from chemwidgets.molecules.logarithms import on_own_scale
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.wording import amount, bare, counted

MOST_SUGGESTED = 500
_SHORTLIST = 1_500  # candidates whose covariance is worked out
_NEAR_COPY = 0.8  # the similarity of fragments at which two molecules share a batch only if no others are left
_WIDTH_OF_INTERVAL = 2 * 1.96  # in standard deviations


class Suggestions(pd.DataFrame):
    """The DataFrame of chosen candidates that `suggest` gives. Any table that is made from it is a plain one.

    Attributes
    ----------
    verdict : str
        The advice in a sentence.
    notes : list of str
        Which candidates were passed over.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(40), model="ridge", penalty=1)
    >>> molecules.suggest(model, molecules.example(9, seed=1), n=2).verdict[:36]
    'Measure these 2 of 9 new candidates '
    """

    _metadata = ["caption", "verdict", "notes", "structures", "response", "column"]  # noqa: RUF012 (pandas keeps these)
    caption: Caption
    verdict: str
    notes: list[str]
    structures: list[str]
    response: str
    column: str  # of the SMILES
    plot = Plots("chemwidgets.molecules.plots", "suggestions", structure="suggested")  # type: ignore[assignment]

    @property
    def table(self) -> pd.DataFrame:
        """The same as a plain table, under the name that `doe.suggest` gives it."""
        return self.copy()


def suggest(
    model: Model,
    candidates: Iterable[str] | TableSource,
    n: int = 10,
    goal: Aim = "max",
    *,
    smiles: str | None = None,
    roles: Mapping[str, str] | None = None,
    conditions: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Suggestions:
    """Choose a diverse batch of molecules to measure next.

    Each is chosen as if those before it had been measured, and near copies of them come last.

    Parameters
    ----------
    model : Model
        Trained on what has been measured. Candidates that it was trained on are passed over, as are repeats.
    candidates : list of str, DataFrame or path
        The molecules that could be measured: SMILES, or any table, SDF or list of them.
    n : int
        The size of the batch, up to 500.
    goal : {'max', 'min', 'informative'}, float or class
        The highest values, the lowest, those that the model knows least of, or a value in the target's unit.
        For yes or no, name the class that you seek; 'max' is the second of the model's `classes`.
    smiles, roles, conditions : optional
        As for `Model.predict`.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Suggestions
        A DataFrame of the chosen candidates in the order of choice, with their index and the columns of
        `Model.predict`. It has a `verdict`, `notes` and `plot()`.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(40))
    >>> len(molecules.suggest(model, molecules.example(30, seed=1), n=4, goal="min"))
    4
    """
    if not isinstance(model, Model):
        raise InputError("Suggestions need the model of one target.", "Of several, choose one as models[target].")
    n, goal = whole_number(n, "The size of the batch", 1, MOST_SUGGESTED), _checked(goal, model.classes)
    table, given, settings = model.questions(candidates, smiles, roles, conditions)
    predictor = model.predictor
    molecules, problems = parse_all(
        given.to_numpy(object), (), predictor.salts, settings, progress=stage(progress, 0, 0.2)
    )
    keys, measured = molecules.experiments(), model.known.experiments()
    is_measured, is_repeat = np.isin(keys, measured), pd.Series(keys).duplicated().to_numpy()
    new = np.flatnonzero(~is_measured & ~is_repeat)
    pool = molecules.take(new).with_features(predictor.features, stage(progress, 0.2, 0.5))
    chosen = _choose(model, pool, n, goal, stage(progress, 0.5, 1)) if len(new) else new

    rows = np.flatnonzero(problems == "")[new[chosen]]
    ours = predictor(pool.smiles[chosen], pool.conditions.take(chosen)).drop(columns="problem")
    ours = ours if (ours[STRIPPED] != "").any() else ours.drop(columns=STRIPPED)
    own = (given.to_frame("smiles") if table is None else table).iloc[rows]
    batch = annotate(beside(own, ours), units=dict.fromkeys(NUMBERS, model.unit) if model.unit else {})
    passed_over = {
        ("has been measured", "have been measured"): is_measured.sum(),
        ("repeats another", "repeat others"): (is_repeat & ~is_measured).sum(),
        ("cannot be read", "cannot be read"): (problems != "").sum(),
    }
    result = Suggestions(batch)
    result.attrs, result.structures = batch.attrs, pool.smiles[chosen].tolist()
    result.caption, result.response = model.caption.adding(f"Sought: {_sought(model, goal)}"), model.response
    result.column = "smiles" if table is None else str(given.name)
    result.verdict = _verdict(model, ours, len(pool), goal)
    result.notes = [f"Passed over: {counted(int(count), *words)}." for words, count in passed_over.items() if count]
    return result


def _checked(goal: Any, classes: Classes) -> Aim:
    for name, aim in zip(classes, ("min", "max"), strict=False):
        if name.casefold() == spell(goal).casefold():  # before numbers, since classes may be coded as 1 and 2
            return aim
    is_number = isinstance(goal, Real) and not isinstance(goal, bool) and np.isfinite(float(goal))
    if is_number and (not classes or 0 < float(goal) < 1):
        return float(goal)
    require_choice(goal, [*classes, *AIMS], "goal")
    return str(goal)


def _choose(model: Model, pool: Molecules, n: int, goal: Aim, progress: Progress) -> Integers:
    predictor = model.predictor
    if isinstance(predictor.learner, GaussianProcess) and goal in ("max", "min") and not model.classes:
        seeking = predictor.learner.favouring(1 if goal == "max" else -1, stage(progress, 0, 0.1))
        predictor = replace(predictor, learner=seeking)
    found = predictor.in_blocks(pool, stage(progress, 0.1, 0.5))
    scaled = partial(on_own_scale, is_log=predictor.is_log)
    mean, low, high = (scaled(found[name]) for name in NUMBERS)
    spread = np.sqrt(mean * (1 - mean)) if model.classes else (high - low) / _WIDTH_OF_INTERVAL
    goal = goal if isinstance(goal, str) else float(scaled(goal))
    merits = np.sort(merit(scaled(model.values), goal))
    # The aim is many good molecules, so the mark to beat is a leading value, not the record, and stays put.
    best = float(merit(0.5, goal) if model.classes else merits[-min(-(-n // 2), len(merits) // 2)])
    rough = log_acquisition(mean, spread, goal, best)
    short = np.argsort(-rough, kind="stable")[:_SHORTLIST]
    molecules = pool.take(short)
    bits = fingerprints(molecules.graphs)
    similarity = Similarity(bits)(bits)
    covariance, noise = _covariance(predictor, molecules, spread[short], similarity, stage(progress, 0.5, 1))
    belief = Belief(mean[short], covariance.diagonal(), covariance.__getitem__, noise)
    settings = molecules.conditions.joined_to(np.zeros(len(short), np.uint64))
    is_free, is_distinct, chosen = np.ones(len(short), bool), np.ones(len(short), bool), []
    is_hopeful = np.ones(len(short), bool)
    if predictor is not model.predictor:  # the refit is blind to how poor a poor molecule is
        limits = model.predictor.in_blocks(molecules, stage(progress, 1, 1))["high" if goal == "max" else "low"]
        is_hopeful = merit(scaled(limits), goal) >= best
    for _ in range(min(n, len(short))):
        allowed = next(each for each in (is_distinct & is_hopeful, is_distinct, is_free) if each.any())
        (pick,) = greedy_batch(belief, 1, goal, best, allowed=allowed)
        belief.believe(pick)
        chosen.append(pick)
        is_free[pick] = False
        is_distinct &= is_free & ((similarity[pick] < _NEAR_COPY) | (settings != settings[pick]))
    return short[chosen]


def _covariance(
    predictor: Predictor, molecules: Molecules, spread: Floats, similarity: Floats, progress: Progress
) -> tuple[Floats, float]:
    """Of the candidates' true values, and the noise. Any model but a process has only its intervals to go by."""
    learner, scale = predictor.learner, predictor.scale
    if isinstance(learner, GaussianProcess) and len(learner.noise) and not predictor.classes:
        return scale**2 * learner.covariance(molecules, progress), scale**2 * float(learner.noise.min())
    return np.outer(spread, spread) * similarity, float(np.median(spread)) ** 2 / 4


def _sought(model: Model, goal: Aim) -> str:
    if goal == "informative":
        return "what the model knows least of"
    if not isinstance(goal, str):
        return f"{model.response if model.classes else bare(model.target, model.unit)} near {amount(goal, model.unit)}"
    if model.classes:
        return f"{model.target} {model.classes[goal == 'max']!r}"
    return f"the {'highest' if goal == 'max' else 'lowest'} {bare(model.target, model.unit)}"


def _verdict(model: Model, batch: pd.DataFrame, n_new: int, goal: Aim) -> str:
    if batch.empty:
        return "No candidate is both readable and new to the model."
    low, high = (amount(value, model.unit) for value in batch["prediction"].agg(["min", "max"]))
    strangers = counted(int(batch["unfamiliar"].sum()), "is", "are")
    return (
        f"Measure {'this one' if len(batch) == 1 else f'these {len(batch):,}'} of {n_new:,} new candidates next, to "
        f"find {_sought(model, goal)}. The predictions run from {low} to {high}."
    ) + f" {strangers} unlike the training set." * bool(batch["unfamiliar"].any())
