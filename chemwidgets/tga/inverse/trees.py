"""The trees study's inverse: trees for the count, Gaussians for the fractions, and trees again for ln A and E."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from chemwidgets.common.array_files import open_arrays
from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, checked_seed, listing, whole_number
from chemwidgets.common.files import FilePath, atomic_write
from chemwidgets.common.forests import Forest
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.tga.inverse.databases import Database, combine
from chemwidgets.tga.inverse.extra_trees import grow_forest
from chemwidgets.tga.inverse.features import Grid
from chemwidgets.tga.inverse.gaussians import gaussian_fractions
from chemwidgets.tga.inverse.parameters import MAX_COMPONENTS, columns, map_rows, parameter_table

MAX_MODEL_BYTES = 8 * 2**30
_ARRAYS = [field.name for field in fields(Forest)]


class _Header(BaseModel):
    format: Literal["chemwidgets-tga-trees"] = "chemwidgets-tga-trees"
    version: Literal[1] = 1
    grid: Grid
    counts: list[Literal[1, 2, 3]]


@dataclass(frozen=True, eq=False, repr=False)
class Trees(Printable):
    """The trees study's inverse, as `train_trees` and `load_trees` give it.

    Attributes
    ----------
    classifier : Forest
        Predicts the number of components.
    regressors : dict
        For each number of components, the forest that predicts ln A and E.
    grid : Grid
        The temperatures and heating rates of the features.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> database = tga.generate_database(8, n_components=1)
    >>> trees = tga.train_trees(database, classifier_trees=2, regressor_trees=2)
    >>> trees.predict(database.features[:2])["n_components"].tolist()
    [1, 1]
    """

    classifier: Forest
    regressors: Mapping[int, Forest]
    grid: Grid

    def predict(self, features: Any, *, n_jobs: int | None = None, progress: Progress = silent) -> pd.DataFrame:
        """Predict the parameters of each material.

        Parameters
        ----------
        features : array
            A row of loss rates for each material, in 1/s.
        n_jobs : int, optional
            Worker processes. None uses every core for a large job, and one for a small one.
        progress : callable, optional
            Gets the share done and a few words.

        Returns
        -------
        DataFrame
            The same table as `invert` gives.
        """
        matrix = self.grid.check(features)
        counts = np.array(sorted(self.regressors))[self.classifier.predict(matrix).argmax(axis=1)]
        work, rows = partial(_fractions, self.grid), np.column_stack([counts.astype(np.float32), matrix])
        Y = map_rows(work, rows, n_jobs=n_jobs, progress=progress, message="Fitting Gaussians")
        ln_A, E = np.zeros((2, len(matrix), MAX_COMPONENTS))
        for count in np.unique(counts):
            chosen = counts == count
            values = self.regressors[count].predict(_with_fractions(matrix[chosen], Y[chosen]))
            ln_A[chosen, :count], E[chosen, :count] = np.split(values, 2, axis=1)
        return parameter_table(ln_A, E, Y)

    def save(self, path: FilePath) -> None:
        """Write the model as an archive of plain arrays.

        Parameters
        ----------
        path : str or path
            Usually ending in .npz.
        """
        header = _Header.model_validate({"grid": self.grid, "counts": sorted(self.regressors)})
        forests = {0: self.classifier, **self.regressors}
        arrays = {f"{name}{count}": getattr(forest, name) for count, forest in forests.items() for name in _ARRAYS}
        with atomic_write(path) as stream:
            np.savez(stream, header=header.model_dump_json(), **arrays)

    def _sections(self) -> Sequence[Section]:
        forests = {"count": self.classifier} | {f"ln A and E of {n}": each for n, each in self.regressors.items()}
        sizes = {name: {"trees": len(each.roots), "nodes": len(each.value)} for name, each in forests.items()}
        return [f"Trees for materials of {listing(sorted(self.regressors))} components", pd.DataFrame(sizes).T]


def train_trees(
    databases: Database | Iterable[Database],
    *,
    classifier_trees: int = 100,
    regressor_trees: int = 20,
    classifier_depth: int = 100,
    regressor_depth: int = 50,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress = silent,
) -> Trees:
    """Train extremely randomised trees to predict kinetics from features.

    Parameters
    ----------
    databases : Database or list of Database
        With materials of each number of components that is to be recognised.
    classifier_trees, regressor_trees : int
        The number of trees for the count, and for each count's ln A and E.
    classifier_depth, regressor_depth : int
        Their greatest depths.
    seed : int
        The model depends on this, and not on the workers.
    n_jobs : int, optional
        Worker processes. None uses every core for a large job, and one for a small one.
    progress : callable, optional
        Gets the share done and a few words.

    Returns
    -------
    Trees
        With `predict` and `save`.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> trees = tga.train_trees(tga.generate_database(8, n_components=1), classifier_trees=2, regressor_trees=2)
    >>> list(trees.regressors)
    [1]
    """
    database = combine(databases)
    truth = database.truth
    counts = truth["n_components"].to_numpy(dtype=np.int64)
    if counts.min() < 1:
        raise InputError(f"Row {counts.argmin() + 1} of the labels has no component with a fraction above 0.")
    present = [int(count) for count in np.unique(counts)]
    seed = checked_seed(seed)
    sizes = [
        {"trees": whole_number(trees, "The number of trees", 1, 5000), "depth": whole_number(depth, "Depth", 1, 1000)}
        for trees, depth in ((classifier_trees, classifier_depth), (regressor_trees, regressor_depth))
    ]

    def grow(step: int, features: Floats, targets: Any, size: dict[str, int], message: str) -> Forest:
        shown = stage(progress, step / (len(present) + 1), (step + 1) / (len(present) + 1))
        return grow_forest(features, targets, seed=[seed, step], n_jobs=n_jobs, progress=shown, message=message, **size)

    classifier, regressors = grow(0, database.features, counts, sizes[0], "Training the classifier"), {}
    for step, count in enumerate(present, start=1):
        chosen = truth[counts == count]
        features = _with_fractions(database.features[counts == count], chosen[columns("Y")].to_numpy())
        targets = chosen[columns("ln_A")[:count] + columns("E")[:count]].to_numpy()
        regressors[count] = grow(step, features, targets, sizes[1], f"Training regressor {count}")
    return Trees(classifier, regressors, database.grid)


def load_trees(path: FilePath) -> Trees:
    """Open a model that `Trees.save` wrote. Nothing is unpickled, so loading runs no code.

    Parameters
    ----------
    path : str or path
        The archive. A .pickle file is refused.

    Returns
    -------
    Trees
        As they were saved.

    Examples
    --------
    >>> from chemwidgets import tga
    >>> tga.train_trees(tga.generate_database(8), classifier_trees=2, regressor_trees=2).save("trees.npz")
    >>> list(tga.load_trees("trees.npz").regressors)
    [3]
    """
    with open_arrays(path, "trees that chemwidgets saved", MAX_MODEL_BYTES) as saved:
        header = _Header.model_validate_json(str(saved["header"]))

        def forest(count: int, inputs: int, outputs: int) -> Forest:
            return Forest(**{name: saved[f"{name}{count}"] for name in _ARRAYS}).checked(inputs, outputs)

        size = header.grid.size
        regressors = {int(count): forest(count, size + MAX_COMPONENTS, 2 * count) for count in header.counts}
        return Trees(forest(0, size, len(regressors)), regressors, header.grid)


def _fractions(grid: Grid, count_and_row: Floats) -> Floats:
    return gaussian_fractions(count_and_row[1:].astype(float), int(count_and_row[0]), grid)


def _with_fractions(features: Floats, fractions: Floats) -> Floats:
    return np.hstack([features, fractions], dtype=np.float32)
