"""The default for many molecules: a fitted Hückel model, and a network that learns what it misses.

Only the network's sparse inputs are kept for every row, at about a kilobyte each.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.parallel import parallel_map
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.threads import one_thread
from chemwidgets.molecules.arrays import Hashes, Sparse
from chemwidgets.molecules.chemistry import orbital_features as descriptions
from chemwidgets.molecules.chemistry.conditions import Conditions
from chemwidgets.molecules.chemistry.descriptors import descriptor_names
from chemwidgets.molecules.chemistry.features import GENERAL, Molecules, Problems, chunks, parse_chunk
from chemwidgets.molecules.chemistry.fragments import commonest, tally
from chemwidgets.molecules.chemistry.graphs import Graphs
from chemwidgets.molecules.chemistry.salts import Salts
from chemwidgets.molecules.io.labelled import Labels
from chemwidgets.molecules.learners.gaussian_process import choose_huckel, descriptors_named, filled
from chemwidgets.molecules.learners.huckel_fit import FittedHuckel, Solution, in_blocks
from chemwidgets.molecules.learners.intervals import Census, fragments_present
from chemwidgets.molecules.learners.linear_algebra import in_threads
from chemwidgets.molecules.learners.network import Adam, Network

SAMPLE_ROWS = 20_000  # these fit the Hückel model and choose the inputs
_MOST_INPUTS = 6_000
_MOST_ROWS_DESCRIBED = 100_000  # descriptors take ten times as long as all the rest
_ROWS_FOR_SCALES = 2_000
_DESCRIPTOR_WIDTH = 3.0  # standard deviations; there are so many that each must be small
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 3_000
_LEARNING_RATE = 2e-3
_FEWEST_EPOCHS, _MOST_EPOCHS, _ROWS_TO_SEE = 4, 20, 1_000_000
_BATCHES_AN_EPOCH, _ROWS_SEEN_AGAIN = 100, 125_000
_SMALLEST_BATCH, _LARGEST_BATCH = 64, 1_250


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns molecules into the Hückel prediction and the network's inputs."""

    huckel: FittedHuckel
    vocabulary: Hashes
    centres: Floats  # of the dense inputs
    widths: Floats
    miss: float  # the Hückel model's typical error, which is the network's unit
    descriptor_names: Any

    @property
    def features(self) -> tuple[str, ...]:
        return (GENERAL,) if len(self.descriptor_names) else ()

    def __call__(self, molecules: Molecules) -> tuple[Floats, Sparse]:
        graphs = molecules.graphs
        solution = self.huckel.solve(graphs)
        entries = _sparse_inputs(graphs, solution)
        fragments = tally(entries.rows, entries.keys, self.vocabulary, len(graphs), entries.weights)
        dense = (_dense_inputs(molecules, solution, self.descriptor_names) - self.centres) / self.widths
        dense = np.hstack([np.clip(dense, -8, 8), molecules.conditions.matrix(len(graphs))], dtype=np.float32)
        inputs = sparse.hstack([fragments, sparse.csr_array(dense)], format="csr")
        inputs.eliminate_zeros()
        return solution.prediction, inputs


def _sparse_inputs(graphs: Graphs, solution: Solution) -> descriptions.Entries:
    """Each kind is scaled so that its entries are of order one."""
    counts, densities = descriptions.counts(graphs), descriptions.densities(graphs, solution, radius=0)
    return descriptions.joined(
        replace(counts, weights=0.3 * counts.weights),
        replace(densities, weights=5 * densities.weights),
        descriptions.perturbations(graphs, solution),
    )


def _dense_inputs(molecules: Molecules, solution: Solution, names: Any) -> Floats:
    energies, general = solution.orbitals.energies, descriptors_named(molecules, names)
    return np.column_stack([descriptions.levels(solution), np.diff(energies)[:, ::2], solution.prediction, general])


@dataclass(frozen=True, eq=False)
class HuckelNetwork:
    """Predicts standardised values."""

    encoder: Encoder
    network: Network

    @property
    def features(self) -> tuple[str, ...]:
        return self.encoder.features

    @property
    def title(self) -> str:
        beside = " and RDKit's descriptors" * bool(self.features)
        return f"a network on top of {self.encoder.huckel.title}{beside}"

    def predict(self, molecules: Molecules) -> Floats:
        prediction, inputs = self.encoder(molecules)
        return prediction + self.encoder.miss * self.network.predict(inputs)


@dataclass(frozen=True, eq=False)
class _Chunk:
    inputs: Sparse
    targets: Floats
    sides: Integers
    held_out: Mask


@dataclass(frozen=True, eq=False)
class LargeFit:
    learner: HuckelNetwork
    census: Census
    held_out: Integers  # rows of the sample
    held_out_predictions: Floats  # made before the network saw those rows
    problems: Problems
    identities: Hashes  # of the readable rows, as are the rest
    experiments: Hashes
    stripped: Any


@one_thread()
def fit_large(sample: Molecules, usable: Labels, labels: Labels, *, seed: int, progress: Progress = silent) -> LargeFit:
    """Fit to standardised `labels` in random order. `sample` is their first readable molecules, and `usable` theirs."""
    rng = np.random.default_rng(seed)
    structures = rng.permutation(np.unique(sample.parents))
    held_structures = structures[: min(1 + int(_HELD_OUT_SHARE * len(structures)), _MOST_HELD_OUT)]
    is_held = np.isin(sample.parents, held_structures)
    held, fitted = np.flatnonzero(is_held), np.flatnonzero(~is_held)
    may_describe = len(labels.values) <= _MOST_ROWS_DESCRIBED
    encoder = _fit_encoder(sample.take(fitted), usable.take(fitted), may_describe, stage(progress, 0, 0.1))

    census, encoded, facts = Census(), [], []
    runs = chunks(labels.smiles, encoder.features)
    tasks = [(labels.smiles[at], labels.conditions.take(at), labels.values[at], labels.sides[at]) for at in runs]
    work = partial(_encode, encoder, held_structures, sample.salts)
    for chunk, present, sizes, *found in parallel_map(
        work, tasks, progress=stage(progress, 0.1, 0.65), message="Reading molecules"
    ):
        census.add(present, sizes)
        encoded.append(chunk)
        facts.append(found)

    learner = HuckelNetwork(encoder, Network.untrained(encoded[0].inputs.shape[1], rng))
    adam = Adam(learner.network)
    epochs = int(np.clip(_ROWS_TO_SEE / len(labels.values), _FEWEST_EPOCHS, _MOST_EPOCHS))
    _train(adam, encoded, epochs, _LEARNING_RATE, rng, stage(progress, 0.65, 0.95), with_held_out=False)
    predictions = learner.predict(sample.take(held).with_features(encoder.features, stage(progress, 0.95, 0.95)))
    again = [
        chunk for chunk, run in zip(encoded, runs, strict=True) if run.start < _ROWS_SEEN_AGAIN
    ]  # the sample is first
    _train(adam, again, 1, _LEARNING_RATE / 20, rng, stage(progress, 0.95, 1), with_held_out=True)
    return LargeFit(learner, census, held, predictions, *map(np.concatenate, zip(*facts, strict=True)))


def _fit_encoder(molecules: Molecules, labels: Labels, may_describe: bool, progress: Progress) -> Encoder:
    values = filled(molecules, labels.values, labels.sides, stage(progress, 0, 0.1))
    huckel, is_decisive = choose_huckel(molecules.graphs, values, progress=stage(progress, 0.1, 0.7))
    names = np.array(descriptor_names() if may_describe and not is_decisive else [], str)
    described = molecules.take(np.arange(min(len(values), _ROWS_FOR_SCALES)))
    described = described.with_features([GENERAL] * bool(len(names)), stage(progress, 0.7, 0.8))

    def solved(block: tuple[slice, Graphs]) -> tuple[Floats, Hashes]:
        solution = huckel.solve(block[1])
        return solution.prediction, _sparse_inputs(block[1], solution).keys

    parts = in_threads(solved, in_blocks(molecules.graphs), stage(progress, 0.8, 1), "Solving Hückel models")
    predictions, keys = map(np.concatenate, zip(*parts, strict=True))
    rows, first = in_blocks(described.graphs)[0]
    orbital = _dense_inputs(described.take(np.arange(rows.stop)), huckel.solve(first), ())
    general = descriptors_named(described, names).astype(float)
    spreads = np.where(general.std(axis=0) > 1e-6, _DESCRIPTOR_WIDTH * general.std(axis=0), np.inf)
    centres, widths = np.r_[orbital.mean(axis=0), general.mean(axis=0)], np.r_[orbital.std(axis=0) + 0.01, spreads]
    miss = float(np.std(values - predictions)) + 1e-9
    return Encoder(huckel, commonest(keys, _MOST_INPUTS), centres, widths, miss, names)


def _encode(
    encoder: Encoder, held_structures: Hashes, salts: Salts, task: tuple[Any, Conditions, Floats, Integers]
) -> tuple[_Chunk, Integers, Integers, Problems, Hashes, Hashes, Any]:
    smiles, conditions, values, sides = task
    molecules, problems = parse_chunk(smiles, encoder.features, salts, conditions)
    prediction, inputs = encoder(molecules)
    targets = ((values[problems == ""] - prediction) / encoder.miss).astype(np.float32)
    chunk = _Chunk(inputs, targets, sides[problems == ""], np.isin(molecules.parents, held_structures))
    graphs = molecules.graphs
    of_rows = graphs.identities, molecules.experiments(), molecules.stripped
    return chunk, fragments_present(graphs), graphs.sizes, problems, *of_rows


def _train(
    adam: Adam,
    encoded: list[_Chunk],
    epochs: int,
    rate: float,
    rng: np.random.Generator,
    progress: Progress,
    *,
    with_held_out: bool,
) -> None:
    """Pass over every chunk `epochs` times, while the learning rate rises briefly and then falls to zero."""
    n_rows = sum(len(chunk.targets) for chunk in encoded)
    batch_size = int(np.clip(n_rows / _BATCHES_AN_EPOCH, _SMALLEST_BATCH, _LARGEST_BATCH))
    seen = 0.0
    for position in np.concatenate([rng.permutation(len(encoded)) for _ in range(epochs)]):
        chunk = encoded[position]
        rows = rng.permutation(np.flatnonzero(with_held_out | ~chunk.held_out))
        batches = np.array_split(rows, -(-len(rows) // batch_size)) if len(rows) else []
        for batch in batches:
            seen += len(chunk.targets) / len(batches)
            done = min(seen / (epochs * n_rows), 1.0)
            # A stub of a batch has a noisy gradient, so it takes a shorter step.
            share = min(2 * len(batch) / batch_size, 1.0)
            step = rate * share * min(20 * done, 1.01 - done)
            adam.step(chunk.inputs[batch], chunk.targets[batch], chunk.sides[batch], step)
            progress(done, "Training the network")
