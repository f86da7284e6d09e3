"""A random forest blended into the Gaussian process, for small sets whose target is not an orbital energy.

There a few decisive groups often matter more than overall similarity, and trees find them.
"""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.forests import Forest
from chemwidgets.molecules.arrays import Hashes
from chemwidgets.molecules.chemistry import orbital_features as descriptions
from chemwidgets.molecules.chemistry.features import Molecules
from chemwidgets.molecules.chemistry.fragments import commonest, tally
from chemwidgets.molecules.chemistry.graphs import Graphs
from chemwidgets.molecules.chemistry.huckel import LEVELS, textbook_levels
from chemwidgets.molecules.learners.gaussian_process import GaussianProcess

MOST_ROWS_FOR_FOREST = 3_000
_MOST_FRAGMENTS, _TREES = 1_500, 150
_PRIOR_ROWS = 100  # the blend's weight is drawn towards a half, as if by this many molecules


def _inputs(graphs: Graphs, vocabulary: Hashes) -> Floats:
    entries = descriptions.joined(descriptions.composition(graphs), descriptions.counts(graphs))
    counts = tally(entries.rows, entries.keys, vocabulary, len(graphs)).toarray()
    # Rounded, so that noise in the last digit never decides a branch.
    return np.hstack([counts, textbook_levels(graphs).round(5)], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class FragmentForest:
    """Trees on the counts of the fragments in `vocabulary`, and on the Hückel gap and levels."""

    vocabulary: Hashes
    trees: Forest

    def __post_init__(self) -> None:
        self.trees.checked(len(self.vocabulary) + 1 + len(LEVELS), 1)

    def predict(self, graphs: Graphs) -> Floats:
        return self.trees.predict(_inputs(graphs, self.vocabulary))[:, 0]


def fit_forest(graphs: Graphs, values: Floats, seed: int) -> tuple[FragmentForest, Floats]:
    """Also returns each molecule's prediction by the trees that did not see it."""
    from sklearn.ensemble import RandomForestRegressor

    keys = descriptions.joined(descriptions.composition(graphs), descriptions.counts(graphs)).keys
    vocabulary = commonest(keys, _MOST_FRAGMENTS)
    fitted = RandomForestRegressor(_TREES, max_features=1 / 3, oob_score=True, random_state=seed)
    trees = [each.tree_ for each in fitted.fit(_inputs(graphs, vocabulary), values).estimators_]
    return FragmentForest(vocabulary, Forest.of_trees(trees)), fitted.oob_prediction_


@dataclass(frozen=True, eq=False)
class Blend:
    process: GaussianProcess
    forest: FragmentForest
    forest_share: float

    def predict(self, molecules: Molecules) -> Floats:
        smooth = self.process.predict(molecules)
        return smooth + self.forest_share * (self.forest.predict(molecules.graphs) - smooth)


def blend(process: GaussianProcess, values: Floats, left_out: Floats, seed: int) -> tuple[Blend, Floats]:
    """Weigh the two by their held-out predictions, and return the blend with its own."""
    forest, out_of_bag = fit_forest(process.known, values, seed)
    difference = out_of_bag - left_out
    best = np.clip(difference @ (values - left_out) / (difference @ difference + 1e-12), 0, 1)
    trust = len(values) / (len(values) + _PRIOR_ROWS * _closeness(values - left_out, values - out_of_bag))
    share = float(trust * best + (1 - trust) / 2)
    return Blend(process, forest, share), left_out + share * difference


def _closeness(errors: Floats, other_errors: Floats) -> float:
    """1 for errors of the same size, and near 0 where one model is plainly the better."""
    smaller, larger = sorted([errors @ errors, other_errors @ other_errors])
    return float((smaller / (larger + 1e-12)) ** 2)
