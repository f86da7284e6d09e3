"""A suggestion in words: why each run, and whether to go on."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import figures
from chemwidgets.doe.sequential.objectives import Desirability, ParetoFront
from chemwidgets.doe.sequential.problem.pools import Listed

if TYPE_CHECKING:
    from chemwidgets.doe.sequential.suggestions import Suggestion

_GO_ON, _STOP = 0.5, 0.1
_RESULTS_FOR_EACH_FACTOR, _FEWEST_RESULTS = 3, 10  # before the model may say to stop


def reasons(suggestion: "Suggestion", figures: Mapping[str, Any]) -> list[str]:
    """A run is promising if it is predicted in the upper half of the way from the middling result to the best."""
    search, objective = suggestion.search, suggestion.objective
    if not search.has_signal:
        return ["Unexplored: it spreads the runs over the factors"] * len(suggestion.chosen)
    predicted, results = suggestion.predicted(figures), objective.worth(objective.outcomes)
    is_front = isinstance(objective, ParetoFront)
    is_better = objective.beats(predicted, 0)
    halfway = (np.median(results) + results.max()) / 2
    is_near = objective.worth(predicted) > halfway
    hoped = suggestion.at_best(figures)
    is_hopeless = (objective.worth(hoped) < halfway) & ~objective.beats(hoped, 0)  # a front's ends are worth little
    tried, said = [set(column) for column in search.points[search.is_measured].T], []
    for point, better, near, hopeless in zip(suggestion.points, is_better, is_near, is_hopeless, strict=True):
        settings = zip(search.dimensions, point, tried, strict=True)
        new = listing((each.at(value) for each, value, seen in settings if each.levels and value not in seen), 3)
        if better:
            said.append(f"Promising: predicted to {'extend the front' if is_front else 'beat the best so far'}")
        elif near:
            said.append(
                f"Promising: predicted near the {'front' if is_front else 'best'}{f', and tries {new}' * bool(new)}"
            )
        elif hopeless and not new:
            said.append("Not promising: its whole interval falls short")
        else:
            said.append(f"Unexplored: {f'no result yet has {new}' if new else 'little is known of runs like it'}")
    return said


def verdict(suggestion: "Suggestion") -> str:
    search, count = suggestion.search, int(suggestion.search.is_measured.sum())
    if not len(suggestion.chosen):
        outlook = "No run is left to suggest: each is made, pending or vetoed."
    elif search.has_signal:
        outlook = _outlook(suggestion)
    elif not count:
        outlook = "There are no results yet, so this batch is spread over the factors."
    else:
        outlook = "The results do not yet tell better from worse, so these runs go where least is known."
    return f"{_best(suggestion, count)} {outlook}".strip()


def _best(suggestion: "Suggestion", count: int) -> str:
    search, objective, run = suggestion.search, suggestion.objective, suggestion.best_run
    if run is None:
        return ""
    results = f"{count} results" if count > 1 else "one result"
    if isinstance(objective, ParetoFront):
        leaders = int(objective.on_front.sum())
        return f"Of {results}, {leaders} lie{'s' * (leaders == 1)} on the Pareto front of {objective.wish}."
    values = zip(search.responses, search.values[run], strict=True)
    outcome = listing(
        f"{each.short_name} {each.quantity(value)}" if len(search.responses) > 1 else each.quantity(value)
        for each, value in values
    )
    settings = listing((each.at(value) for each, value in zip(search.dimensions, search.points[run], strict=True)), 8)
    return f"Seeking {objective.wish}, the best of {results} is {outcome}, at {settings}."


def _outlook(suggestion: "Suggestion") -> str:
    search, chance = suggestion.search, suggestion.chance
    odds = (
        f"The chance that more runs can {suggestion.objective.beating(suggestion.margin)} is {_percent(chance)}, "
        f"and that this batch will, {_percent(suggestion.batch_chance)}."
    )
    if chance >= _STOP and len(search.responses) == 1 and suggestion.margin < suggestion.scatter / 2:
        odds += f" Noise alone may move a result by {figures(suggestion.scatter, 2)}, so some of that would be luck."
    if chance >= _GO_ON:
        return f"{odds} Keep going."
    if chance >= _STOP:
        return f"{odds} Go on if that is worth the runs."
    if not _has_room(suggestion):
        return f"{odds} The best result leaves no room for that, so you can stop."
    if search.is_measured.sum() < max(_FEWEST_RESULTS, _RESULTS_FOR_EACH_FACTOR * len(search.dimensions)):
        return f"{odds} That rests on too few results to stop on."
    pool = search.pool.points if isinstance(search.pool, Listed) else search.pool.sample(2000, np.random.default_rng(0))
    if untried := search.untried_levels(pool[~search.matching(pool, suggestion.vetoes)]):
        return f"{odds} Before you stop, try {listing((each.at(level) for each, level in untried), 4)}."
    return f"{odds} You can stop, once a repeat has confirmed the best."


def _has_room(suggestion: "Suggestion") -> bool:
    """Whether a perfect result would beat the best by the margin."""
    ideals = [each.ideal for each in suggestion.search.responses]
    return bool(suggestion.objective.beats(np.array([ideals], dtype=float).clip(-1e100, 1e100), suggestion.margin)[0])


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def notes(suggestion: "Suggestion") -> Iterator[str]:
    search, objective = suggestion.search, suggestion.objective
    if (waiting := search.rows[~search.is_measured]).size:
        yield f"Pending, so allowed for and not proposed again: {search.row_names.listing(waiting)}."
    if 0 < len(suggestion.chosen) < suggestion.options["n"]:
        yield "The batch is short, since no other run is left."
    for response in search.responses:
        if len(response.measured) and response.is_bounded:
            ends = {"at least": response.low, "at most": response.high}
            limits = listing(f"{words} {response.quantity(end)}" for words, end in ends.items() if np.isfinite(end))
            yield f"{response.short_name!r} is taken to be {limits}."
    if isinstance(objective, Desirability) and search.has_signal:
        ramps = zip(search.responses, objective.goals, strict=True)
        spans = listing(
            f"{each.short_name} {figures(goal.low or 0)} to {figures(goal.high or 0)}" for each, goal in ramps
        )
        yield f"Desirability is scored over {spans}."
