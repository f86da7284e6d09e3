"""The forest that version 0.1.0 blended into its Gaussian process for small sets, as its saved models hold it."""

from dataclasses import dataclass

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.forests import Forest
from chemwidgets.molecules.arrays import Hashes
from chemwidgets.molecules.chemistry import orbital_features as descriptions
from chemwidgets.molecules.chemistry.features import Molecules
from chemwidgets.molecules.chemistry.fragments import tally
from chemwidgets.molecules.chemistry.graphs import Graphs
from chemwidgets.molecules.chemistry.huckel import LEVELS, textbook_levels
from chemwidgets.molecules.learners.gaussian_process import GaussianProcess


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


@dataclass(frozen=True, eq=False)
class Blend:
    process: GaussianProcess
    forest: FragmentForest
    forest_share: float

    def predict(self, molecules: Molecules) -> Floats:
        smooth = self.process.predict(molecules)
        return smooth + self.forest_share * (self.forest.predict(molecules.graphs) - smooth)
