"""Which runs to make next, given the results so far."""

from collections.abc import Collection, Mapping, Sequence
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats, Integers
from chemwidgets.common.errors import InputError, checked_confidence, checked_seed, require_choice, whole_number
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.tables import TableSource
from chemwidgets.common.threads import one_thread
from chemwidgets.doe.columns.roles import is_unwanted
from chemwidgets.doe.optimum.goals import Goal, as_goal
from chemwidgets.doe.planning.planning import Factors
from chemwidgets.doe.sequential.gaussian_process import Process, fit_process
from chemwidgets.doe.sequential.objectives import Desirability, Objective, OneResponse, ParetoFront
from chemwidgets.doe.sequential.problem.assembling import Request, assemble
from chemwidgets.doe.sequential.problem.likeness import LevelTables
from chemwidgets.doe.sequential.problem.pools import Ranges
from chemwidgets.doe.sequential.problem.responses import Bounds, Meaning
from chemwidgets.doe.sequential.problem.search import Search
from chemwidgets.doe.sequential.spreading import spread_batch
from chemwidgets.doe.sequential.suggestions import Suggestion
from chemwidgets.doe.space.factors import Settings

MAX_BATCH, MAX_RESPONSES = 384, 8
_SHORTLIST = 300
_MOST_PENDING = 400  # that are believed; the rest are only left out

AnyGoal = Goal | str | float
_SPELLINGS = {"maximise": "max", "maximize": "max", "minimise": "min", "minimize": "min"}


def suggest(
    results: TableSource | None,
    response: str | Sequence[str],
    *,
    candidates: TableSource | None = None,
    factors: Factors | None = None,
    n: int = 5,
    goal: AnyGoal | Sequence[AnyGoal] | Mapping[str, AnyGoal] | None = None,
    pareto: bool = False,
    bounds: Bounds | Mapping[str, Bounds] | None = None,
    margin: float | None = None,
    constraints: str | Sequence[str] = (),
    mixture: bool | Sequence[str] = False,
    total: float = 1.0,
    fixed: Settings | None = None,
    veto: pd.DataFrame | Settings | Sequence[Settings] = (),
    structures: LevelTables | bool | None = None,
    descriptors: LevelTables | None = None,
    roles: Mapping[str, str] | None = None,
    words: Mapping[str, Meaning] | None = None,
    exclude: Collection[int] = (),
    confidence: float = 0.95,
    seed: int = 0,
    progress: Progress = silent,
) -> Suggestion:
    """Choose the next runs in a search for the best settings, by Bayesian optimisation.

    Parameters
    ----------
    results : DataFrame, path or None
        A row for each run so far; there may be none. A row with no response is pending. A response of "failed" counts
        as the worst result. No run that is in the table is proposed again.
    response : str or list of str
        The column, or columns, to improve.
    candidates : DataFrame or path, optional
        A row for each run that could be made. Any values of the response in it are never read.
    factors : mapping or list of Factor, optional
        In place of candidates, as `design` takes them. With neither, the factors are those of the run sheet, or else
        the ranges and levels of the results. A range with no step gets a round one, about a hundredth of it, or is
        searched by ratios if it spans two decades or more.
    n : int
        The size of the batch, up to 384.
    goal : {'max', 'min'}, float or Goal, or a list or mapping of them
        A number is a target. By default a response is maximised, unless it is named like an impurity or a cost.
    pareto : bool
        With several responses, extend their Pareto front, in place of raising their desirability.
    bounds : (low, high), or a mapping of them by response
        What a response cannot pass, in its unit; either may be None. By default 0 and 100 for a percentage,
        0 and 1 for a yield that is given as a fraction, and 0 for an amount whose results pile up near it.
    margin : float, optional
        The gain that would be worth more runs, for the verdict: in the response's unit, or from 0 to 1 with several.
        By default about 5% of the range of the results, or with one noisy response up to 10%.
    constraints, mixture, total
        As for `design`. Constraints also apply to candidates.
    fixed : mapping, optional
        Factors to hold at these settings.
    veto : DataFrame or list of mappings
        Runs not to propose. One that names only some factors, as `{"solvent": "DMF"}`, rules out all that match.
    structures, descriptors : table, list of tables or mapping, optional
        SMILES, or numbers, for the levels of factors: tables in which a column names the levels, or mappings such as
        `{"ligand": {"PPh3": "c1ccccc1P(c1ccccc1)c1ccccc1"}}`. Such columns among the candidates are found unasked.
        `structures=False` ignores every SMILES.
    roles : mapping, optional
        The role of any column that was misread, such as `{"price": "not used"}`.
    words : mapping, optional
        What a word among the responses means: "failed", "zero" or "pending".
    exclude : collection of int
        Positions of results to leave out.
    confidence : float
        Of the intervals.
    seed : int
        The same results and seed give the same batch.
    progress : callable
        Called with the fraction done and a few words.

    Returns
    -------
    Suggestion
        Its `table` has the chosen runs in order of merit, with `prediction`, `low`, `high` and `reason`.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> screen = doe.example_screen()
    >>> first = doe.suggest(None, "yield", candidates=screen).table
    >>> second = doe.suggest(screen.loc[first.index], "yield", candidates=screen).table
    >>> len(first.index.union(second.index))
    10
    """
    options = {name: value for name, value in locals().items() if name not in ("results", "response", "progress")}
    n, seed = whole_number(n, "The size of a batch", 1, MAX_BATCH), checked_seed(seed)
    checked_confidence(confidence)
    if margin is not None and not (isinstance(margin, Real) and 0 <= margin < np.inf):
        raise InputError(f"The margin must be a number of 0 or more, not {margin!r}.")
    goals = _goals(response, goal)
    for name in bounds if isinstance(bounds, Mapping) else ():
        require_choice(name, goals, "response")
    request = Request(
        goals,
        bounds
        if isinstance(bounds, Mapping)
        else dict.fromkeys(goals if bounds is not None else (), bounds or (None, None)),
        candidates,
        factors,
        (constraints,) if isinstance(constraints, str) else tuple(constraints),
        mixture,
        total,
        dict(fixed or {}),
        structures,
        descriptors,
        dict(roles or {}),
        dict(words or {}),
        exclude,
    )
    search = assemble(results, request, stage(progress, 0, 0.3))
    vetoes = _patterns(veto, search)
    # Each round has its own stream, so that its draws are not those of the last.
    rng = np.random.default_rng([seed, int(search.is_measured.sum())])
    with one_thread():
        processes = [_fit(search, index, rng, stage(progress, 0.3, 0.4)) for index in range(len(goals))]
        objective = _objective(search, processes, pareto)
        points, positions = _shortlist(search, processes, objective, vetoes, n, rng, stage(progress, 0.4, 0.9))
        chosen = _batch(search, processes, objective, points, n, rng, stage(progress, 0.9, 1))
    return Suggestion(search, tuple(processes), objective, points, positions, chosen, vetoes, response, options)


def _goals(response: str | Sequence[str], goal: Any) -> dict[str, Goal]:
    names = [response] if isinstance(response, str) else list(response)
    if not 1 <= len(set(names)) == len(names) <= MAX_RESPONSES:
        raise InputError(f"Name 1 to {MAX_RESPONSES} different responses.")
    if isinstance(goal, list | tuple):
        if len(goal) != len(names):
            raise InputError(f"There are {len(names)} responses and {len(goal)} goals. Give one for each.")
        goal = dict(zip(names, goal, strict=True))
    given = goal if isinstance(goal, Mapping) else dict.fromkeys(names if goal is not None else (), goal)
    for name in given:
        require_choice(name, names, "response")
    goals = {}
    for name in names:
        own = given.get(name, "min" if is_unwanted(name) else "max")
        own = goals[name] = as_goal(_SPELLINGS.get(own, own) if isinstance(own, str) else own)
        require_choice(own.goal, ("max", "min", "target"), "goal")
        if own.goal == "target" and not (own.target is not None and isfinite(own.target)):
            raise InputError(f"Give {name!r} a target to hit.", "In Python, pass that number as the goal.")
        if not (own.weight > 0 and own.importance > 0):
            raise InputError(f"The weight and importance of {name!r} must be above 0.")
    return goals


def _patterns(veto: pd.DataFrame | Settings | Sequence[Settings], search: Search) -> list[Settings]:
    if not isinstance(veto, pd.DataFrame):
        return [veto] if isinstance(veto, Mapping) else list(veto)
    factors = {key for each in search.dimensions for key in (each.name, each.short_name, each.label)}
    columns = [name for name in veto.columns if name in factors] or veto.columns.tolist()
    return [{str(k): v for k, v in row.items() if pd.notna(v)} for row in veto[columns].to_dict("records")]


def _fit(search: Search, index: int, rng: np.random.Generator, progress: Progress) -> Process:
    response = search.responses[index]
    progress(index / len(search.responses), f"Modelling {response.short_name}")
    points = search.points[~np.isnan(response.values)]
    return fit_process(search.dimensions, points, response.modelled(response.measured), response.usual_scale, rng)


def _objective(search: Search, processes: Sequence[Process], pareto: bool) -> Objective:
    outcomes, points = search.values[search.is_measured], search.points[search.is_measured]
    for column, response, process in zip(outcomes.T, search.responses, processes, strict=True):
        if (gaps := np.isnan(column)).any():
            column[gaps] = response.natural(process.predict(points[gaps])[0])
    kind = OneResponse if len(processes) == 1 else ParetoFront if pareto else Desirability
    return kind(search.responses, outcomes)


def _shortlist(
    search: Search,
    processes: Sequence[Process],
    objective: Objective,
    vetoes: Sequence[Settings],
    n: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Floats, Integers]:
    """Different untried points, with their positions in the pool: the best by a quick score, and some for variety."""
    tried = search.keys(search.points)

    def score(points: Floats) -> Floats:
        scores: Floats = np.zeros(len(points))
        if search.has_signal:
            shares = np.linspace(0, 1, len(processes) + 1)
            beliefs = [each.screen(points, stage(progress, *shares[at : at + 2])) for at, each in enumerate(processes)]
            scores = objective.sift(*np.transpose(beliefs, (1, 2, 0)))
        keys = pd.Index(search.keys(points))
        is_out = keys.isin(tried) | keys.duplicated() | search.matching(points, vetoes)
        return np.where(is_out, -np.inf, scores)

    points, scores = search.pool.explore(score, search.points, rng)
    size, luck = max(_SHORTLIST, 4 * n), rng.gumbel(size=len(scores))
    lists = [_highest(each, 4 * size) for each in (scores + 1e-9 * luck, scores + luck)]
    mingled = np.column_stack(lists).ravel()
    mingled = mingled[np.isfinite(scores[mingled])]
    positions = mingled[~pd.Series(search.keys(points[mingled])).duplicated().to_numpy()][:size]
    return points[positions], positions


def _highest(scores: Floats, count: int) -> Integers:
    top = np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    return top[np.argsort(-scores[top])]


def _batch(
    search: Search,
    processes: Sequence[Process],
    objective: Objective,
    points: Floats,
    n: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Integers:
    """Positions in the shortlist."""
    if not len(points):
        return np.empty(0, dtype=int)
    waiting = search.points[~search.is_measured][-_MOST_PENDING:]
    if not search.has_signal:
        fullest = max(processes, key=lambda process: len(process.values))
        return spread_batch(search, fullest, points, waiting, n, progress)
    # Where settings can be as close as one likes, a belief that allows for noise fills a batch with near copies.
    is_exact = isinstance(search.pool, Ranges)
    beliefs = [process.at(np.vstack([points, waiting])).belief(is_exact) for process in processes]
    return objective.batch(beliefs, n, range(len(points), len(points) + len(waiting)), rng, progress)
