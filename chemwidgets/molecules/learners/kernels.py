"""The ways in which the default model finds two molecules alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from chemwidgets.common.arrays import Floats
from chemwidgets.common.progress import Progress, silent
from chemwidgets.molecules.arrays import Sparse
from chemwidgets.molecules.chemistry import orbital_features as descriptions
from chemwidgets.molecules.chemistry.conditions import NO_CONDITIONS, Conditions
from chemwidgets.molecules.chemistry.descriptors import BULK, IONISING
from chemwidgets.molecules.chemistry.fragments import DotProducts, Similarity, fingerprints
from chemwidgets.molecules.chemistry.graphs import Graphs
from chemwidgets.molecules.chemistry.solvents import N_SCALES
from chemwidgets.molecules.learners.huckel_fit import N_OUTER_WEIGHTS, FittedHuckel, in_blocks
from chemwidgets.molecules.learners.linear_algebra import in_threads

_COLUMNS = 2**20
_LINEAR = ("jacobian", "perturbations", "densities", "composition")  # the inputs with a dot-product kernel
_ROWS_AT_ONCE = 250
_LENGTH = 1.5  # of a Matérn kernel, in typical distances between molecules
_FARTHEST = 6.0  # standard deviations, so that one odd descriptor cannot swamp the rest


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that the kernels need of some molecules. With no columns of `descriptors`, the general kernels are off."""

    mean: Floats  # the linearised Hückel model, with every correction at zero
    levels: Floats
    jacobian: Sparse
    perturbations: Sparse
    densities: Sparse
    composition: Sparse
    fingerprints: Sparse
    roles: Sparse
    descriptors: Floats
    effects: Floats  # what each row's conditions do to the average molecule
    conditions: Conditions = NO_CONDITIONS

    @classmethod
    def of(cls, graphs: Graphs, huckel: FittedHuckel, progress: Progress = silent) -> "Inputs":
        blocks = (block for _, block in in_blocks(graphs))
        parts = in_threads(partial(_described, huckel), blocks, progress, "Solving Hückel models")
        join: Any = {True: partial(sparse.vstack, format="csr"), False: np.concatenate}
        return cls(*(join[sparse.issparse(each[0])](each) for each in zip(*parts, strict=True)))

    def __len__(self) -> int:
        return len(self.mean)

    def __getitem__(self, rows: Any) -> "Inputs":
        arrays = {name: values[rows] for name, values in vars(self).items() if name != "conditions"}
        return replace(self, **arrays, conditions=self.conditions.take(rows))

    def blocks(self) -> list[slice]:
        return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(self), _ROWS_AT_ONCE)]


def _described(huckel: FittedHuckel, graphs: Graphs) -> tuple[Any, ...]:
    def matrix(entries: descriptions.Entries) -> Sparse:
        places = entries.rows.astype(np.int32), (entries.keys % _COLUMNS).astype(np.int32)
        return sparse.csr_array((entries.weights.astype(np.float32), places), shape=(len(graphs), _COLUMNS))

    solution = huckel.solve(graphs)
    jacobian = solution.jacobian[:, :-N_OUTER_WEIGHTS]
    return (
        solution.prediction - jacobian @ huckel.weights[:-N_OUTER_WEIGHTS],
        descriptions.levels(solution),
        jacobian.astype(np.float32),
        matrix(descriptions.perturbations(graphs, solution)),
        matrix(descriptions.densities(graphs, solution, radius=1)),
        matrix(descriptions.composition(graphs)),
        fingerprints(graphs),
        fingerprints(graphs, graphs.roles),
        np.zeros((len(graphs), 0), np.float32),
        np.zeros(len(graphs), np.float32),
    )


def _squared_lengths(matrix: Any) -> Floats:
    return np.asarray((matrix * matrix).sum(axis=1), np.float32)


def _closeness(doubled_products: Floats, lengths: Floats, known_lengths: Floats) -> Floats:
    """Minus the squared distances, in place."""
    doubled_products -= lengths[:, None]
    doubled_products -= known_lengths
    return doubled_products


def _matern(places: Floats, known: Floats, length: float = _LENGTH) -> Floats:
    """Of order 3/2, for coordinates whose variances add up to 1."""
    closeness = _closeness(2 * places @ known.T, _squared_lengths(places), _squared_lengths(known))
    distance = np.sqrt(np.maximum(closeness * np.float32(-1.5 / length**2), 0))
    return np.asarray((1 + distance) * np.exp(-distance))


class _General:
    """Four views of the descriptors, each scaled so that its variances among the training molecules add up to 1."""

    def __init__(self, known: Floats, names: Sequence[str], training: Floats) -> None:
        self._is_bulk, self._is_ionising = np.isin(names, BULK), np.isin(names, IONISING)
        self._is_group = np.char.startswith(names, "fr_")
        spread = training.std(axis=0, dtype=float)
        self._centres = training.mean(axis=0, dtype=float)
        self._widths = np.where(spread > 1e-6 * (1 + np.abs(self._centres)), spread, np.inf)
        views = self._unscaled(training)
        self._scales = [(view.mean(axis=0), np.sqrt(view.var(axis=0).sum()) + 1e-6) for view in views]
        self._known = self._placed(known)

    def _unscaled(self, descriptors: Floats) -> list[Floats]:
        standard = (descriptors - self._centres) / self._widths
        tamed, groups = np.clip(standard, -_FARTHEST, _FARTHEST), np.sqrt(descriptors[:, self._is_group])
        bulk_and_ions = np.hstack([standard[:, self._is_bulk], tamed[:, self._is_ionising]])
        return [tamed, standard[:, self._is_bulk], bulk_and_ions, groups]

    def _placed(self, descriptors: Floats) -> list[Floats]:
        views = zip(self._unscaled(descriptors), self._scales, strict=True)
        return [((view - centre) / width).astype(np.float32) for view, (centre, width) in views]

    def __call__(self, descriptors: Floats, count: int | None) -> list[Floats]:
        pairs = zip(self._placed(descriptors), (view[:count] for view in self._known), strict=True)
        every, bulk, bulk_and_ions, groups = pairs
        curved = [_matern(*every), _matern(*bulk_and_ions), _matern(*groups)]
        return [*curved, every[0] @ every[1].T, bulk[0] @ bulk[1].T]


class Kernels:
    """Each kernel between any molecules and the `known` ones. A model's file relies on their order.

    They are scaled to suit the `training` molecules, which by default are the known ones.
    """

    def __init__(self, known: Inputs, descriptor_names: Any = (), training: Inputs | None = None) -> None:
        self.known, training = known, training or known
        self._products = {name: DotProducts(getattr(known, name)) for name in _LINEAR}
        self._scales = {name: _squared_lengths(getattr(training, name)).mean() + 1e-3 for name in _LINEAR}
        self._similarity = Similarity(known.fingerprints)
        self._density_lengths = _squared_lengths(known.densities) / self._scales["densities"]
        self._centre, self._width = training.levels.mean(axis=0), 3 * training.levels.std(axis=0) + 0.01
        self._levels = self._placed(known)
        is_general = bool(len(descriptor_names))
        self._general = _General(known.descriptors, descriptor_names, training.descriptors) if is_general else None
        self._like_roles = Similarity(known.roles) if self._general else None
        conditions = zip(known.conditions.columns, known.conditions.cells, strict=True)
        self._conditions = [(column, cells, column.coordinates(cells)) for column, cells in conditions]

    def _placed(self, inputs: Inputs) -> Floats:
        return np.asarray((inputs.levels - self._centre) / self._width, np.float32)

    def _each(self, inputs: Inputs, count: int | None) -> Iterator[tuple[Floats, float]]:
        """Each kernel as a matrix and a factor, which saves a pass over the matrix."""
        for name in _LINEAR:
            products = self._products[name](getattr(inputs, name), count)
            yield products, 1 / float(self._scales[name])
            if name == "jacobian":
                like_responses = products
            if name == "densities":
                lengths, known_lengths = _squared_lengths(inputs.densities), self._density_lengths[:count]
                scale = self._scales[name]
                like_orbitals = np.exp(_closeness(products * (2 / scale), lengths / scale, known_lengths))
        levels, known = self._placed(inputs), self._levels[:count]
        like_levels = np.exp(_closeness(2 * levels @ known.T, _squared_lengths(levels), _squared_lengths(known)))
        like_fragments = self._similarity(inputs.fingerprints, count)
        like_orbitals *= like_levels
        yield from ((each, 1.0) for each in (like_fragments, like_levels, like_levels * like_fragments, like_orbitals))
        yield levels @ known.T, 9.0
        alike = [like_fragments, like_orbitals]
        if self._general and self._like_roles:
            general = self._general(inputs.descriptors, count)
            yield from ((each, 1.0) for each in (*general, self._like_roles(inputs.roles, count)))
            alike.append(general[0])
        if self._conditions:
            yield from ((each, 1.0) for each in self._with_conditions(inputs.conditions, alike, count))
            shared = np.outer(inputs.effects, self.known.effects[:count])  # which some molecules feel more than others
            yield shared, 1.0
            yield shared * like_responses, 1 / float(self._scales["jacobian"])
            yield from ((shared * each, 1.0) for each in (*alike, like_levels))

    def _with_conditions(self, conditions: Conditions, alike: list[Floats], count: int | None) -> Iterator[Floats]:
        """Each condition's own effect, and how that effect differs from molecule to molecule."""
        nearly_same = np.square(np.square(alike[0]))
        together = np.ones_like(nearly_same)
        for (column, known_cells, known), cells in zip(self._conditions, conditions.cells, strict=True):
            effects = []
            if column.kind != "level":
                places = column.coordinates(cells)
                effects += [places @ known[:count].T, _matern(places, known[:count])]
            if column.kind != "number":
                effects.append((column.codes(cells)[:, None] == column.codes(known_cells[:count])).astype(np.float32))
            smooth = effects[column.kind != "level"]
            together *= smooth
            yield from effects
            yield from (smooth * each for each in (*alike, nearly_same))
            if column.kind == "SMILES":  # one dye follows a solvent's polarity, and another its hydrogen bonds
                for scale in range(N_SCALES):
                    along = np.outer(places[:, scale], known[:count, scale]) * places.shape[1]
                    yield from (along * each for each in alike[1:])
        yield nearly_same
        if len(self._conditions) > 1:
            yield from (together, together * alike[0])

    def stack(self, progress: Progress = silent) -> Floats:
        """Every kernel among the known molecules."""
        count = len(self.known)
        stacked = np.empty((sum(1 for _ in self._each(self.known[:1], 1)), count, count), np.float32)

        def fill(rows: slice) -> None:
            for layer, (kernel, factor) in zip(stacked, self._each(self.known[rows], None), strict=True):
                np.multiply(kernel, factor, out=layer[rows])

        in_threads(fill, self.known.blocks(), progress, "Comparing molecules")
        return stacked

    def combined(self, inputs: Inputs, variances: Floats, count: int | None = None) -> Floats:
        """The covariance with the known molecules, or with the first `count` of them."""
        total = np.ones((len(inputs), count or len(self.known)), np.float32)  # 1 is the constant kernel
        scaled = np.empty_like(total)
        for variance, (kernel, factor) in zip(variances.tolist(), self._each(inputs, count), strict=True):
            total += np.multiply(kernel, variance * factor, out=scaled)
        return total

    def strips(self, variances: Floats, blocks: Sequence[slice], progress: Progress = silent) -> list[Floats]:
        """The covariance among the known molecules, as `Cholesky` takes it."""

        def strip(block: slice) -> Floats:
            return self.combined(self.known[block], variances, block.stop)

        return in_threads(strip, blocks, progress, "Comparing molecules")
