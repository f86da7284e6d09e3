"""Trees against physics, on materials that neither has seen."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.tga.inverse.databases import Database, combine, generate_database
from chemwidgets.tga.inverse.evaluation import Evaluation, evaluate, nrmse
from chemwidgets.tga.inverse.features import to_features
from chemwidgets.tga.inverse.inversion import invert
from chemwidgets.tga.inverse.trees import Trees, train_trees
from chemwidgets.tga.measured.runs import Run
from chemwidgets.tga.measured.windows import WindowChoice
from chemwidgets.tga.physics.kinetics import Method


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """What `compare` gives: the trees against the fitted physics.

    Attributes
    ----------
    trees : Trees
        As they were trained.
    evaluations : dict
        An `Evaluation` under "physics", and one under "trees".
    seconds : dict
        What each took for one material.
    caption : Caption
        The sizes and the settings, as figures name them.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> sorted(tga.compare(2, 1).evaluations)
    ['physics', 'trees']
    """

    trees: Trees
    evaluations: dict[str, Evaluation]
    seconds: dict[str, float]
    caption: Caption

    plot = Plots("chemwidgets.tga.plots", "parity", "errors")

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each inverse and each true number of components, as in `Evaluation.scores`."""
        tables = {name: evaluation.scores for name, evaluation in self.evaluations.items()}
        return pd.concat(tables, names=["inverse"]).reset_index()

    def on_runs(self, runs: Iterable[Run], *, window: WindowChoice = None) -> pd.DataFrame:
        """What each inverse makes of measured runs.

        Parameters
        ----------
        runs : list of Run
            At 5, 10, 30 and 40 K/min.
        window : (float, float), optional
            The temperatures to analyse, in K. None, or None for one end, is chosen from the data.

        Returns
        -------
        DataFrame
            A row for each inverse, as `invert` gives it, with its `nrmse` on the runs.
        """
        features = to_features(runs, window=window)
        table = pd.concat([invert(features), self.trees.predict(features)])
        table.insert(1, "nrmse", nrmse(table, features))
        return table.set_axis(pd.Index(["physics", "trees"], name="inverse"))

    def _sections(self) -> Sequence[Section]:
        return ["Trees against physics", self.scores]


def compare(
    training: int = 500,
    test: int = 40,
    *,
    noise: float = 0.0,
    method: Method = "exact",
    seed: int = 0,
    progress: Progress = silent,
) -> Comparison:
    """Train trees on simulated materials, then try them and `invert` on others.

    Parameters
    ----------
    training, test : int
        How many materials of each number of components are trained on, and tested.
    noise : float
        Its standard deviation, as a share of each curve's peak. Curves are scored against the noise-free ones.
    method : {"exact", "euler"}
        How the curves were made: exactly, or by explicit Euler steps as in the trees study.
    seed : int
        Of the materials and the trees.
    progress : callable, optional
        Gets the share done and a few words.

    Returns
    -------
    Comparison
        With `scores` and `plot`.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.compare(2, 1).scores["inverse"].unique().tolist()
    ['physics', 'trees']
    """

    def materials(size: int, seed: int, noise: float) -> Database:
        return combine(generate_database(size, count, seed=seed, noise=noise, method=method) for count in (1, 2, 3))

    measured, clean = materials(test, seed + 1, noise), materials(test, seed + 1, 0)
    trees = train_trees(materials(training, seed, noise), seed=seed, progress=stage(progress, 0, 0.7))
    inverses = {
        "physics": partial(invert, method=method, progress=stage(progress, 0.7, 0.9)),
        "trees": partial(trees.predict, progress=stage(progress, 0.9, 1)),
    }
    evaluations, seconds = {}, {}
    for name, inverse in inverses.items():
        start = time.perf_counter()
        predicted = inverse(measured.features)
        seconds[name] = (time.perf_counter() - start) / len(measured)
        evaluations[name] = evaluate(predicted, clean, method=method)
    held = f"noise = {percent(noise)}", f"{3 * training} for training", f"{method} curves", f"seed = {seed}"
    return Comparison(trees, evaluations, seconds, Caption(f"{len(clean):,} simulated materials", held=held))
