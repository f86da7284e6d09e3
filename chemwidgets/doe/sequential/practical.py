"""The exercises of the practical on searching. Each answer is worked out from the simulated screen, never stored."""

from math import exp
from types import SimpleNamespace

import pandas as pd

from chemwidgets import doe
from chemwidgets.common.acquisition import log_expected_improvement
from chemwidgets.common.exercises import Exercise, near

_BUDGET = 30


def _first_results() -> pd.DataFrame:
    screen = doe.example_screen()
    return screen.loc[doe.suggest(None, "yield", candidates=screen).table.index]


def _is_second_batch(answer: doe.Suggestion) -> bool:
    return len(answer.table) == 5 and answer.search.results.index.equals(_first_results().index)


def _is_good_search(results: pd.DataFrame) -> bool:
    yields = doe.example_screen()["yield"]
    is_whole = len(results) == _BUDGET and results.index.is_unique
    return is_whole and yields[results.index].max() >= yields.quantile(0.99)


def _has_margin(answer: doe.Suggestion) -> bool:
    return answer.margin == 5 and len(answer.search.points) >= 15


def _is_front(answer: doe.Suggestion) -> bool:
    goals = {response.name: response.aim for response in answer.search.responses}
    return answer.options["pareto"] and goals == {"yield": "max", "impurity": "min"}


searching = SimpleNamespace(
    luck=Exercise(
        lambda answer: near(answer, 1 - 0.99**20, 0.06),
        "Each run misses the best 1% with a chance of 0.99. What is the chance that all 20 miss?",
        "Luck alone usually fails, and takes about 90 runs on average.",
    ),
    improvement=Exercise(
        lambda answer: near(answer, exp(log_expected_improvement(55, 20, 70)), 0.1),
        "Subtract 70 from each draw. A run that falls short loses nothing, since you keep your best: count it as 0.",
        "B is predicted 13 points below A, and is still worth about six times as much.",
    ),
    second_batch=Exercise(
        _is_second_batch,
        "Call doe.suggest again, with the first five results in place of None.",
        "Read the reasons. A run can be worth making because it looks good, or because nobody knows.",
    ),
    loop=Exercise(
        _is_good_search,
        "Until there are 30 rows: suggest from all the results so far, look the batch up in screen by its index, "
        "and pd.concat it to the results.",
        "You are in the best 1%, having made about 3% of the runs.",
    ),
    likeness=Exercise(
        lambda answer: answer.options["structures"] is False and len(answer.search.points) == 10,
        "Give results.head(10), and structures=False.",
        "With no structures, every untried ligand looks the same, and each costs a run to learn about.",
    ),
    stopping=Exercise(
        _has_margin,
        "Pass margin=5 with the results of your search, and read the verdict.",
        "The margin is a business decision: the gain that would pay for another batch.",
    ),
    front=Exercise(
        _is_front,
        "Name both responses in a list, with goal=['max', 'min'] and pareto=True.",
        "No run on the front is wrong. Which is best depends on what the impurity costs you.",
    ),
)
