"""How well a study can be analysed as one of the simulator's parameters moves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import InputError, require_choice, whole_number
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.threads import one_thread
from chemwidgets.nudging.learners.learners import Learner
from chemwidgets.nudging.learners.scores import score
from chemwidgets.nudging.simulator.parameters import PARAMETERS, Span, require_room, settings_text, spans_for
from chemwidgets.nudging.simulator.simulation import simulate
from chemwidgets.nudging.trials.averages import average_effect

MOST_STUDIES = 100_000
MEASURES = {
    "root_pehe": "Error (root PEHE)",
    "rank_correlation": "Rank correlation",
    "top_quarter_gain": "Top quarter's gain",
    "true_ate": "True average effect",
    "ate": "Measured average",
    "std_error": "Standard error",
    "variation_p": "p-value for variation",
}
"""The columns in which a sweep gives its results, and a label for each."""


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Printable):
    """What `sweep` gives.

    Attributes
    ----------
    parameter : str
        The parameter that was moved.
    runs : DataFrame
        A row for each simulated study: the parameter's value, the `repeat`, and each measure that `bands` takes.
    caption : Caption
        The other settings, as they stand under the figure's title.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> nudging.sweep("n_samples", [100], repeats=1, learner="ridge").runs.shape
    (1, 9)
    """

    parameter: str
    runs: pd.DataFrame
    caption: Caption = Caption("simulated studies")  # noqa: RUF009

    plot = Plots("chemwidgets.nudging.plots", bands="sweep_bands")

    def bands(self, measure: str = "root_pehe") -> pd.DataFrame:
        """How one measure changes with the parameter.

        Parameters
        ----------
        measure : str
            Of the learner: "root_pehe", "rank_correlation" or "top_quarter_gain", as `score` gives them. Of the
            average: "true_ate", "ate" or "std_error". Or "variation_p", the test of whether the effect varies.

        Returns
        -------
        DataFrame
            At each value, the `median` over the repeats, and `low` and `high` around the middle 80% of them.
        """
        require_choice(measure, MEASURES, "measure")
        by_value = self.runs.groupby(self.parameter)[measure]
        return pd.DataFrame(
            {"median": by_value.median(), "low": by_value.quantile(0.1), "high": by_value.quantile(0.9)}
        )

    def _sections(self) -> Sequence[Section]:
        medians = self.runs.groupby(self.parameter)[list(MEASURES)].median()
        return [f"Medians over {len(self.runs):,} simulated studies", medians]


def sweep(
    parameter: str,
    values: Iterable[float],
    *,
    repeats: int = 20,
    learner: str = "stack",
    regressor: Any = None,
    seed: int = 0,
    progress: Progress = silent,
    **parameters: Any,
) -> Sweep:
    """Simulate and analyse many studies at each value of one parameter, on every core.

    Parameters
    ----------
    parameter : str
        One of the twelve parameters of `generate_datasets`.
    values : list
        The values that it takes. Each sees the same random draws, so the results move smoothly.
    repeats : int
        How many studies to simulate at each value.
    learner : {"stack", "ridge", "S", "T", "X", "DR"}
        The model of who responds.
    regressor : scikit-learn regressor or {"boosting", "forest", "linear"}, optional
        The model inside the S, T, X and DR learners. None is shallow gradient boosting.
    seed : int
        Of the studies and the learner.
    progress : callable
        Called now and then with the fraction done and a message.
    **parameters
        The other parameters, as for `generate_datasets`.

    Returns
    -------
    Sweep
        Each study's errors and estimates.

    Examples
    --------
    >>> from chemwidgets import nudging
    >>> found = nudging.sweep("n_samples", [100, 400], repeats=1, learner="ridge", linear=True)
    >>> found.bands("std_error")["median"].round(2).tolist()
    [0.24, 0.11]
    """
    require_choice(parameter, PARAMETERS, "parameter")
    chosen, repeats = Learner(learner, regressor, seed), whole_number(repeats, "repeats", 1, MOST_STUDIES)
    values = list(islice(values, MOST_STUDIES + 1)) if isinstance(values, Iterable) else []
    if not 0 < len(values) * repeats <= MOST_STUDIES or any(np.ndim(value) or value is None for value in values):
        raise InputError(
            f"Give a list of single values, and repeats that make at most {MOST_STUDIES:,} studies in all."
        )
    settings = {value: spans_for(parameters | {parameter: value}) for value in values}
    for spans in settings.values():
        require_room(1, spans)
    studies = [(spans, repeat) for spans in settings.values() for repeat in range(repeats)]
    rows = list(parallel_map(partial(_analyse, chosen), studies, progress=progress, message="Analysing studies"))
    index = pd.MultiIndex.from_product([list(settings), range(repeats)], names=[parameter, "repeat"])
    others = {name: span for name, span in studies[0][0].items() if name != parameter}
    details = f"{repeats:,} at each value", f"Learner: {chosen.label}", settings_text(others)
    caption = Caption(f"simulated studies of seed {seed}", details=details)
    return Sweep(parameter, pd.DataFrame(rows, index).reset_index(), caption)


def _analyse(learner: Learner, study: tuple[Mapping[str, Span], int]) -> dict[str, float]:
    with one_thread(openmp=True):  # sums then run in one order, whatever the worker
        dataset = simulate(study[0], learner.seed, study[1])
        average = average_effect(dataset.table, features=dataset.features, cluster=False, blocks=False, missing=())
        sample = average.trial.sample
        figures = {"true_ate": dataset.ate, **score(learner.fit(sample)(sample.x), dataset.cate())}
        return {name: figures[name] if name in figures else getattr(average, name) for name in MEASURES}
