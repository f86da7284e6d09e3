"""The Q² of a whole search: it is repeated without some runs, and what it finds predicts those."""

from collections.abc import Callable, Iterable

import numpy as np

from chemwidgets.common.progress import Progress
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.terms import Term

_MOST_RUNS_LEFT_OUT_SINGLY = 200
_MOST_REFITTED_SINGLY = 40
_FOLDS_FOR_MORE_RUNS = 20


def nested_q2(start: Model, choose: Callable[[Model], Iterable[Term]], progress: Progress) -> float:
    """`choose` gives the terms for a model of some of the runs. A split-plot's are left out by whole plot."""
    runs = start.study
    units = runs.plots.codes if runs.plots else np.arange(start.n_runs)
    singly = units.max() < (_MOST_RUNS_LEFT_OUT_SINGLY if start.is_ordinary else _MOST_REFITTED_SINGLY)
    n_folds = units.max() + 1 if singly else _FOLDS_FOR_MORE_RUNS
    press = 0.0
    for fold in range(n_folds):
        progress(fold / n_folds, "Repeating the search without each run")
        out = units % n_folds == fold
        rest = start.on_runs(~out)
        chosen = rest.refit(choose(rest))
        press += float(
            (start.misses(runs.observed[out], chosen.basis.matrix(runs.points[out]) @ chosen.estimates) ** 2).sum()
        )
    return 1 - press / start.total_ss
