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
from chemwidgets.molecules.arrays import Hashes, Sparse
from chemwidgets.molecules.chemistry import orbital_features as descriptions
from chemwidgets.molecules.chemistry.features import Molecules, Problems, chunks, parse_chunk
from chemwidgets.molecules.chemistry.fragments import commonest, tally
from chemwidgets.molecules.chemistry.graphs import Graphs
from chemwidgets.molecules.learners.gaussian_process import choose_huckel
from chemwidgets.molecules.learners.huckel_fit import FittedHuckel, Solution
from chemwidgets.molecules.learners.intervals import Census, fragments_present
from chemwidgets.molecules.learners.network import Adam, Network

SAMPLE_ROWS = 20_000  # these fit the Hückel model and choose the inputs
_MOST_INPUTS = 6_000
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 3_000
_LEARNING_RATE = 2e-3
_FEWEST_EPOCHS, _MOST_EPOCHS, _ROWS_TO_SEE = 6, 20, 1_000_000
_BATCHES_AN_EPOCH = 100
_SMALLEST_BATCH, _LARGEST_BATCH = 64, 1_250


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns graphs into the Hückel prediction and the network's inputs."""

    huckel: FittedHuckel
    vocabulary: Hashes
    centres: Floats  # of the dense inputs
    widths: Floats
    miss: float  # the Hückel model's typical error, which is the network's unit

    def __call__(self, graphs: Graphs) -> tuple[Floats, Sparse]:
        solution = self.huckel.solve(graphs)
        entries = _sparse_inputs(graphs, solution)
        fragments = tally(entries.rows, entries.keys, self.vocabulary, len(graphs), entries.weights)
        dense = np.clip((_dense_inputs(solution) - self.centres) / self.widths, -8, 8).astype(np.float32)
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


def _dense_inputs(solution: Solution) -> Floats:
    energies = solution.orbitals.energies
    return np.column_stack([descriptions.levels(solution), np.diff(energies)[:, ::2], solution.prediction])


@dataclass(frozen=True, eq=False)
class HuckelNetwork:
    """Predicts standardised values."""

    encoder: Encoder
    network: Network

    def predict(self, molecules: Molecules) -> Floats:
        prediction, inputs = self.encoder(molecules.graphs)
        return prediction + self.encoder.miss * self.network.predict(inputs)


@dataclass(frozen=True, eq=False)
class _Chunk:
    inputs: Sparse
    targets: Floats
    held_out: Mask


@dataclass(frozen=True, eq=False)
class LargeFit:
    learner: HuckelNetwork
    census: Census
    held_out: Integers  # rows of the sample
    held_out_predictions: Floats  # made before the network saw those rows
    problems: Problems


def fit_large(
    sample: Molecules, sample_values: Floats, smiles: Any, values: Floats, *, seed: int, progress: Progress = silent
) -> LargeFit:
    """Fit to standardised values in random order. `sample` is the first of the readable `smiles`."""
    rng = np.random.default_rng(seed)
    identities = sample.graphs.identities
    structures = rng.permutation(np.unique(identities))
    held_structures = structures[: min(1 + int(_HELD_OUT_SHARE * len(structures)), _MOST_HELD_OUT)]
    is_held = np.isin(identities, held_structures)
    held, fitted = np.flatnonzero(is_held), np.flatnonzero(~is_held)
    encoder = _fit_encoder(sample.graphs.take(fitted), sample_values[fitted], stage(progress, 0, 0.1))

    census, encoded, problems = Census(), [], []
    tasks = list(zip(chunks(smiles), chunks(values), strict=True))
    work = partial(_encode, encoder, held_structures)
    for chunk, present, sizes, found in parallel_map(
        work, tasks, progress=stage(progress, 0.1, 0.65), message="Reading molecules"
    ):
        census.add(present, sizes)
        encoded.append(chunk)
        problems.append(found)

    learner = HuckelNetwork(encoder, Network.untrained(encoded[0].inputs.shape[1], rng))
    adam = Adam(learner.network)
    epochs = int(np.clip(_ROWS_TO_SEE / len(values), _FEWEST_EPOCHS, _MOST_EPOCHS))
    _train(adam, encoded, epochs, _LEARNING_RATE, rng, stage(progress, 0.65, 0.95), with_held_out=False)
    predictions = learner.predict(sample.take(held))
    _train(adam, encoded, 1, _LEARNING_RATE / 20, rng, stage(progress, 0.95, 1), with_held_out=True)
    return LargeFit(learner, census, held, predictions, np.concatenate(problems))


def _fit_encoder(graphs: Graphs, values: Floats, progress: Progress) -> Encoder:
    huckel = choose_huckel(graphs, values, progress=progress)
    solution = huckel.solve(graphs)
    dense, miss = _dense_inputs(solution), float(np.std(values - solution.prediction)) + 1e-9
    vocabulary = commonest(_sparse_inputs(graphs, solution).keys, _MOST_INPUTS)
    return Encoder(huckel, vocabulary, dense.mean(axis=0), dense.std(axis=0) + 0.01, miss)


def _encode(
    encoder: Encoder, held_structures: Hashes, task: tuple[Any, Floats]
) -> tuple[_Chunk, Integers, Integers, Problems]:
    smiles, values = task
    molecules, problems = parse_chunk(smiles)
    graphs = molecules.graphs
    prediction, inputs = encoder(graphs)
    targets = ((values[problems == ""] - prediction) / encoder.miss).astype(np.float32)
    chunk = _Chunk(inputs, targets, np.isin(graphs.identities, held_structures))
    return chunk, fragments_present(graphs), graphs.sizes, problems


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
            adam.step(chunk.inputs[batch], chunk.targets[batch], rate * share * min(20 * done, 1.01 - done))
            progress(done, "Training the network")
