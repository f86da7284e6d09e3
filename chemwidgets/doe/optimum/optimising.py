"""The best settings for one response or several, and the run that confirms them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_seed, listing, require_choice
from chemwidgets.common.formatting import figures, p_value
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.doe.optimum.goals import (
    Aims,
    Goal,
    Goals,
    Models,
    as_goal,
    overall_desirability,
    pair_goals,
    recoded,
    usual_goal,
)
from chemwidgets.doe.optimum.local_search import Objective, best_point
from chemwidgets.doe.regression.linear_model import SIGNIFICANCE
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.verdicts import COVERAGE, settling_advice
from chemwidgets.doe.space.constraints import parse_constraints
from chemwidgets.doe.space.factors import Settings
from chemwidgets.doe.space.regions import Region, dialled
from chemwidgets.doe.space.run_sheets import LOST_PLAN


@dataclass(frozen=True, eq=False, repr=False)
class Optimum(Printable):
    """The best settings, as `optimize` gives.

    Attributes
    ----------
    settings : Series
        By factor, in their own units.
    dialled : dict
        The same, rounded to each factor's step or to a few digits.
    predictions : DataFrame
        For each response, its prediction, 95% limits for a new run, and desirability.
    desirability : float
        The geometric mean over the responses, from 0 to 1.
    at_edge : tuple of str
        The factors that ended at an end of their studied range.
    notes : tuple of str
        What to know before relying on it.
    aims : list of pairs
        Each model, with its goal.
    constraints : tuple of str
        The limits that were kept to, with any from the run sheet.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.optimize(doe.fit(doe.example(), "yield", terms="saturated")).dialled
    {'time': 57.8, 'temp': 55.0, 'catalyst': 4.0}
    """

    settings: pd.Series
    dialled: dict[str, float | str]  # the same, rounded to each factor's step or to a few digits
    predictions: pd.DataFrame
    desirability: float
    at_edge: tuple[str, ...]  # the factors that ended at an end of their studied range
    notes: tuple[str, ...]
    aims: Aims  # each model, with its goal
    constraints: tuple[str, ...]

    plot = Plots("chemwidgets.doe.plots", profiles="optimum_profiles", map="optimum_map")

    @property
    def models(self) -> list[Model]:
        """The model of each response that has a goal."""
        return [model for model, _ in self.aims]

    @property
    def caption(self) -> Caption:
        """:meta private:"""
        responses = listing(model.caption.response for model in self.models)
        limits = [f"Constraints: {'; '.join(self.constraints)}"] if self.constraints else []
        return replace(self.models[0].caption, response=responses).adding(*limits)

    @property
    def prediction(self) -> float:
        """Of the first, or only, response."""
        return float(self.predictions["prediction"].iloc[0])

    @property
    def summary(self) -> str:
        """The settings in a sentence."""
        settings = (
            f"{name} {value if isinstance(value, str) else figures(value, 4)}" for name, value in self.settings.items()
        )
        if unsettled := next((model for model in self.models if model.unsettled), None):
            doubt = (
                f"No optimum can be promised, since the runs confound terms that matter. {settling_advice(unsettled)}"
            )
            return f"{doubt} Provisional settings: {listing(settings, 30)}."
        return f"Best settings: {listing(settings, 30)}."

    def _sections(self) -> list[Section]:
        overall = [f"Overall desirability {self.desirability:.3f}."] * (len(self.predictions) > 1)
        return [self.summary, *overall, self.predictions, *self.notes]


def optimize(
    models: Models,
    goal: Goal | str | float | Goals | None = None,
    *,
    target: float | None = None,
    fixed: Settings | None = None,
    constraints: Sequence[str] = (),
    region: Literal["studied", "box"] = "studied",
    seed: int = 0,
    progress: Progress = silent,
) -> Optimum:
    """Find the best settings inside the studied region.

    Parameters
    ----------
    models : Model, or several in a list or by response
        As `fit` or `fit_each` give.
    goal : str, float, Goal or mapping, optional
        For one model "max", "min", or a value to hit. None minimises a response that is named like an impurity or a
        cost, and maximises any other. For several models, a `Goal` by response; the geometric mean of their
        desirabilities is then maximised.
    target : float, optional
        The value to hit with ``goal="target"``, in the response's unit.
    fixed : mapping, optional
        Factors to hold, by name, in their own units.
    constraints : list of str
        Linear limits in the factors' own units, such as ``"time + 2*temp <= 200"``. A run sheet's own are kept too.
    region : {"studied", "box"}
        "studied" leaves out what `predict` marks as outside; "box" allows every corner of the factors' ranges.
    seed : int
        Of the sample that the search starts from.
    progress : callable
        Is told the share of the work that is done, and what is under way.

    Returns
    -------
    Optimum
        Where the runs confound terms that matter, it is provisional, and its limits hold whichever is real.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> round(doe.optimize(model, goal="max", fixed={"time": 30}).prediction)
    74
    """
    require_choice(region, ("studied", "box"), "region")
    if target is not None and goal not in ("target", None):
        raise InputError(
            "A target was given, but the goal is not to hit one.",
            "target= goes with goal='target'. For several responses, give each a Goal('target', target=...).",
        )
    lone, assumed = goal is None or isinstance(goal, str | int | float), []
    if goal is None or isinstance(goal, Goal | str | int | float):
        if not isinstance(models, Model):
            raise InputError("With several models, give a goal for each.", "Write {'yield': 'max', 'cost': 'min'}.")
        if target is not None:
            goal = Goal("target", target=target)
        elif goal is None:
            goal = usual_goal(models.response)
            assumed.append(f"With no goal given, {models.subject} was {goal}imised.")
        goal = {models.response: as_goal(goal)}
    aims = pair_goals(models, goal)
    first = aims[0][0]
    constraints = (constraints,) if isinstance(constraints, str) else tuple(constraints)
    allowed = search_region(aims, fixed, constraints)
    objective = Objective(aims, lone=lone, cautious=region == "studied")
    point = best_point(objective, allowed, first.study.points, np.random.default_rng(checked_seed(seed)), progress)

    used = {index for model, _ in aims for term in model.basis.terms for index in term}
    idle = [index for index in allowed.free if index not in used]
    centred = np.where(np.isin(np.arange(len(point)), idle), (allowed.low + allowed.high) / 2, point)
    point = centred if allowed.contains(centred[None])[0] else point
    ends = np.isclose(point, allowed.low, atol=1e-6) | np.isclose(point, allowed.high, atol=1e-6)
    shares = point[first.space.components]
    point[first.space.components] = np.where(np.abs(shares) < 1e-9, 0, shares)
    ends[first.space.components] &= (shares > 1e-6) & (shares < 1 - 1e-6)  # nothing lies beyond none or all
    at_edge = tuple(first.space.names[index] for index in allowed.free if ends[index])
    results = [model.predict_points(recoded(point[None], first, model)) for model, _ in aims]
    means: list[Floats] = [result["prediction"].astype(float) for result in results]
    rows = [
        {name: result[name][0] for name in ("prediction", "low", "high")} | {"desirability": aim.desirability(mean)[0]}
        for (_, aim), result, mean in zip(aims, results, means, strict=True)
    ]
    predictions = pd.DataFrame(rows, index=pd.Index([model.response for model, _ in aims], name="response"))
    desirability = float(overall_desirability(aims, means)[0])

    notes = ["No setting meets every limit; these come closest."] if desirability == 0 and not lone else []
    for (model, aim), result in zip(aims, results, strict=True):
        notes += _doubts(model, aim if lone else None, {name: values[0] for name, values in result.items()})
    notes += assumed
    if at_edge:
        notes.append(f"At the edge of the studied range: {listing(at_edge)}. Better settings may lie beyond.")
    if idle:
        notes.append(f"Not in the model, so free to choose: {listing(first.space.names[index] for index in idle)}.")
    notes += [LOST_PLAN] * first.study.lost_its_plan
    constraints = tuple(dict.fromkeys([*(first.study.plan.constraints if first.study.plan else ()), *constraints]))
    exact, rounded = first.space.settings(point), first.space.settings(_rounded(point, allowed))
    return Optimum(pd.Series(exact), rounded, predictions, desirability, at_edge, tuple(notes), aims, constraints)


def _rounded(point: Floats, region: Region) -> Floats:
    """The nearest settings that the bench can dial, unless those leave the region."""
    space = region.space
    factors = tuple(
        replace(f, step=f.step or 10.0 ** np.floor(np.log10((f.high - f.low) / 50)))
        if index in region.free
        else replace(f, step=None)
        for index, f in enumerate(space.factors)
    )
    rounded = dialled(point[None], replace(space, factors=factors))
    return rounded[0] if region.contains(rounded)[0] else point


def search_region(aims: Aims, fixed: Settings | None, constraints: Sequence[str]) -> Region:
    """What every model has studied, in the first one's coding, less what the constraints forbid."""
    first = aims[0][0]
    space, plan = first.space, first.study.plan
    boxes = np.array([recoded(np.array(model.study.box), model, first) for model, _ in aims])
    low, high = boxes[:, 0].max(axis=0), boxes[:, 1].min(axis=0)
    low[space.nuisance] = high[space.nuisance] = space.averages
    for name, value in dict({} if fixed is None else fixed).items():
        index = space.index(name)
        coded = space.coded_value(index, value)
        if not low[index] - 1e-9 <= coded <= high[index] + 1e-9:
            raise InputError(f"{name!r} cannot be held at {value}: that is outside the studied range.")
        low[index] = high[index] = coded
    texts = [constraints] if isinstance(constraints, str) else list(constraints)
    return Region(space, low, high, *parse_constraints([*(plan.constraints if plan else ()), *texts], space))


def _doubts(model: Model, lone_goal: Goal | None, result: dict[str, float]) -> list[str]:
    name, doubts = model.study.name, []
    if not model.usable:
        score = figures(model.expected_q2, 2)
        doubts.append(f"The model of {name} predicts poorly (Q² {score}), so improve it before trusting this.")
    elif model.is_ordinary and model.pure_error[0] > 0 and model.lack_of_fit_p < SIGNIFICANCE:
        doubts.append(
            f"The model of {name} has lack of fit ({p_value(model.lack_of_fit_p)}), so the optimum may lie elsewhere. "
            "Try more terms."
        )
    if model.unsettled:
        chains = "; ".join(f"{term} with {listing(rivals, 4)}" for term, rivals in list(model.unsettled.items())[:4])
        doubts.append(f"Confounded for {name}: {chains}. {COVERAGE}")
    if result.get("impossible"):
        doubts.append(f"The predicted {name} is physically impossible. Try the logit transform.")
    if result["outside"]:
        doubts.append(f"These settings are outside the region studied for {name}.")
    target = lone_goal.target if lone_goal and lone_goal.goal == "target" else None
    if target is not None and abs(result["prediction"] - target) > 1e-3 * np.ptp(model.study.observed):
        doubts.append(f"The target of {target:g} is out of reach; these settings come closest.")
    return doubts
