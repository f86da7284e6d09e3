"""The best settings for one response or several, and the run that confirms them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, checked_seed, listing, require_choice
from chemwidgets.common.formatting import figures
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.tables import split_unit
from chemwidgets.doe.optimum.goals import Aims, Goal, Goals, Models, as_goal, overall_desirability, pair_goals, recoded
from chemwidgets.doe.optimum.local_search import Objective, best_point
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.verdicts import USABLE_SCORE
from chemwidgets.doe.space.constraints import parse_constraints
from chemwidgets.doe.space.factors import AVERAGED, Settings
from chemwidgets.doe.space.regions import Region, dialled


@dataclass(frozen=True, eq=False, repr=False)
class Optimum(Printable):
    """`settings` are in natural units. `predictions` has a row for each response, with 95% limits for a new run."""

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
        return [model for model, _ in self.aims]

    @property
    def caption(self) -> Caption:
        responses = listing(model.caption.response for model in self.models)
        limits = [f"Constraints: {'; '.join(self.constraints)}"] if self.constraints else []
        return replace(self.models[0].caption, response=responses).adding(*limits)

    @property
    def prediction(self) -> float:
        """Of the first, or only, response."""
        return float(self.predictions["prediction"].iloc[0])

    @property
    def summary(self) -> str:
        settings = (
            f"{name} {value if isinstance(value, str) else figures(value, 4)}" for name, value in self.settings.items()
        )
        return f"Best settings: {listing(settings, 30)}."

    def _sections(self) -> list[Section]:
        overall = [f"Overall desirability {self.desirability:.3f}."] * (len(self.predictions) > 1)
        return [self.summary, *overall, self.predictions, *self.notes]


def optimize(
    models: Models,
    goal: Goal | str | float | Goals = "max",
    *,
    target: float | None = None,
    fixed: Settings | None = None,
    constraints: Sequence[str] = (),
    region: Literal["studied", "box"] = "studied",
    seed: int = 0,
) -> Optimum:
    """Find the best settings inside the studied region.

    goal: for one model "max", "min", or a value to hit (also as goal="target", target=...). For several, a `Goal`
        by response; the geometric mean of their desirabilities is then maximised.
    fixed: factors to hold, by name.
    constraints: linear limits such as "time + 2*temp <= 200". A run sheet's own are kept too.
    region: "studied" leaves out what `predict` marks as outside; "box" allows every corner of the factors' ranges.

    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> doe.optimize(model, goal="max", fixed={"time": 30}).settings["time"].item()
    30.0
    """
    require_choice(region, ("studied", "box"), "region")
    if target is not None and goal not in ("target", "max"):  # "max" is the default
        raise InputError(
            "target= goes with goal='target'. For several responses, give each a Goal('target', target=...)."
        )
    lone = isinstance(goal, str | int | float)
    if isinstance(goal, Goal | str | int | float):
        if not isinstance(models, Model):
            raise InputError("With several models, give a goal for each, as in {'yield': 'max', 'cost': 'min'}.")
        goal = {models.response: as_goal(goal) if target is None else Goal("target", target=target)}
    aims = pair_goals(models, goal)
    first = aims[0][0]
    constraints = (constraints,) if isinstance(constraints, str) else tuple(constraints)
    allowed = search_region(aims, fixed, constraints)
    objective = Objective(aims, lone=lone, cautious=region == "studied")
    point = best_point(objective, allowed, first.study.points, np.random.default_rng(checked_seed(seed)))

    used = {index for model, _ in aims for term in model.basis.terms for index in term}
    idle = [index for index in allowed.free if index not in used]
    centred = np.where(np.isin(np.arange(len(point)), idle), (allowed.low + allowed.high) / 2, point)
    point = centred if allowed.contains(centred[None])[0] else point
    ends = np.isclose(point, allowed.low, atol=1e-6) | np.isclose(point, allowed.high, atol=1e-6)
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
    if at_edge:
        notes.append(f"At the edge of the studied range: {listing(at_edge)}. Better settings may lie beyond.")
    if idle:
        notes.append(f"Not in the model, so free to choose: {listing(first.space.names[index] for index in idle)}.")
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
    low[space.of_kind("block")] = high[space.of_kind("block")] = AVERAGED
    for name, value in dict({} if fixed is None else fixed).items():
        index = space.index(name)
        coded = space.coded_value(index, value)
        if not low[index] - 1e-9 <= coded <= high[index] + 1e-9:
            raise InputError(f"{name!r} cannot be held at {value}: that is outside the studied range.")
        low[index] = high[index] = coded
    texts = [constraints] if isinstance(constraints, str) else list(constraints)
    return Region(space, low, high, *parse_constraints([*(plan.constraints if plan else ()), *texts], space))


def _doubts(model: Model, lone_goal: Goal | None, result: dict[str, float]) -> list[str]:
    name, doubts = split_unit(model.response)[0], []
    if not model.q2 > USABLE_SCORE:
        doubts.append(f"The model of {name} predicts poorly (Q² {model.q2:.2f}), so improve it before trusting this.")
    if result.get("impossible"):
        doubts.append(f"The predicted {name} is physically impossible. Try the logit transform.")
    if result["outside"]:
        doubts.append(f"These settings are outside the region studied for {name}.")
    target = lone_goal.target if lone_goal and lone_goal.goal == "target" else None
    if target is not None and abs(result["prediction"] - target) > 1e-3 * np.ptp(model.study.observed):
        doubts.append(f"The target of {target:g} is out of reach; these settings come closest.")
    return doubts


@dataclass(frozen=True, repr=False)
class Confirmation(Printable):
    """The mean of the verifying runs beside the 95% prediction interval for a mean of that many."""

    response: str
    observed: float
    prediction: float
    low: float
    high: float

    @property
    def confirmed(self) -> bool:
        return self.low <= self.observed <= self.high

    def _sections(self) -> list[Section]:
        interval = f"the prediction interval, {figures(self.low, 4)} to {figures(self.high, 4)}"
        if self.confirmed:
            return [f"Confirmed: {self.response} {figures(self.observed, 4)} is within {interval}."]
        return [
            f"Not confirmed: {self.response} {figures(self.observed, 4)} is outside {interval}. Add this run and refit."
        ]


def confirm(model: Model, settings: Settings | pd.Series, observed: float | Sequence[float]) -> Confirmation:
    """Check one or more verifying runs, made at the same settings, against the model."""
    values = np.array(observed, dtype=float, ndmin=1)
    scaled = model.transform.forward(values)
    if not (values.size and np.isfinite(scaled).all()):
        raise InputError(f"Give the measured {model.response} as numbers that its transform can take.")
    if not model.df_residual:
        raise InputError("This model has no estimate of the noise, so nothing can be confirmed. Use fewer terms.")
    mean, variance = model.mean_and_variance(model.space.encode(pd.DataFrame([dict(settings)])))
    margin = model.t_value() * model.residual_sd * np.sqrt(variance[0] + 1 / len(values))
    natural = model.transform.inverse(np.array([scaled.mean(), mean[0], mean[0] - margin, mean[0] + margin]))
    return Confirmation(model.response, *natural.tolist())
