"""The likeliest few terms among more candidates than runs, where a product seldom acts without its factors.

A beam search proposes models. Each is then weighed by its marginal likelihood, with normal priors on the
coefficients, and by a prior on its terms that follows Chipman's heredity.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from chemwidgets.common.arrays import Floats, Integers, Mask
from chemwidgets.common.progress import Progress
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.run_points import Layout
from chemwidgets.doe.space.terms import MAX_COEFFICIENTS, Basis, Term, n_columns, parents, resolve_terms

_EXPECTED_ACTIVE, _MAIN_PRIORS = 2.7, (0.15, 0.45)  # factors; and the range of each one's prior probability
_HEREDITY_PRIORS = np.array([0.001, 0.02, 0.25])  # with none, one, and both of a term's factors active
_SCALES = np.array(
    [1, 1.5, 2, 3, 4, 6, 10, 30, 100, 1000]
)  # of an active coefficient, in standard deviations of the noise
_SEARCH_SCALE = 10.0
_WIDEST_BEAM, _BEAM_CELLS = 40, 2_000_000
_WEIGHED_A_STEP = 10
_HOPELESS = 20.0  # a log probability this far below the best ends the search
_MOST_TERMS = 40
_WIDEST_PRODUCT = 6
_SETS_A_SIZE = 3


@dataclass(frozen=True, eq=False)
class Weighed:
    """A row of `active` for each model, over the candidate `terms`, from the most probable down."""

    terms: Sequence[Term]
    active: Mask
    probabilities: Floats
    two_stage: bool


@dataclass(frozen=True, eq=False)
class _Problem:
    """`columns` are [term, column of that term, run], padded with zeros. They and `values` have `df` dimensions."""

    columns: Floats
    values: Floats
    df: int
    lineage: Integers  # [term, 2]: the positions of its factors' main effects, or -1

    @cached_property
    def main_prior(self) -> float:
        """Lower among many factors, or noise would find some of them active."""
        return float(np.clip(_EXPECTED_ACTIVE / (self.lineage[:, 0] < 0).sum(), *_MAIN_PRIORS))

    def chances(self, active: Mask) -> Floats:
        """Each term's prior probability, given each model's main effects."""
        inherited = _HEREDITY_PRIORS[active[:, self.lineage].sum(axis=2)]
        return np.where(self.lineage[:, 0] < 0, self.main_prior, inherited)

    def log_prior(self, active: Mask) -> Floats:
        chances = self.chances(active)
        return np.asarray(np.log(np.where(active, chances, 1 - chances)).sum(axis=1))

    def log_posterior(self, active: Mask) -> Floats:
        """Up to a constant, and averaged over the scale of the active coefficients."""
        chosen = np.argsort(~active, axis=1, kind="stable")[:, : max(active.sum(axis=1).max(), 1)]
        rows = self.columns[chosen] * np.take_along_axis(active, chosen, axis=1)[:, :, None, None]
        rows = rows.reshape(len(active), -1, len(self.values))
        sizes, vectors = np.linalg.eigh(rows @ rows.swapaxes(1, 2))
        pulls = np.einsum("mij,mi->mj", vectors, rows @ self.values)
        growth = 1 + _SCALES[:, None, None] ** 2 * np.maximum(sizes, 0)
        left = np.maximum(1 - _SCALES[:, None] ** 2 * (pulls**2 / growth).sum(axis=2), 1e-14)
        return np.asarray(
            logsumexp(-(np.log(growth).sum(axis=2) + self.df * np.log(left)) / 2, axis=0) + self.log_prior(active)
        )

    @cached_property
    def width(self) -> int:
        return int(np.clip(_BEAM_CELLS // self.columns.size, 4, _WIDEST_BEAM))


@dataclass(frozen=True, eq=False)
class _Beam:
    """Some models, each with the candidates and the values whitened for the terms that it has."""

    active: Mask
    columns: Floats
    values: Floats
    log_growth: Floats

    @classmethod
    def of(cls, problem: _Problem, starts: Mask) -> "_Beam":
        count = len(starts)
        columns, values = (np.repeat(part[None], count, axis=0) for part in (problem.columns, problem.values))
        beam = cls(np.zeros_like(starts), columns, values, np.zeros(count))
        while (missing := starts & ~beam.active).any():
            beam = beam.grown(np.arange(count), missing.argmax(axis=1), missing.sum(axis=1) > 0)
        return beam

    def grown(self, models: Integers, terms: Integers, adding: Mask | bool = True) -> "_Beam":
        active, columns, values = self.active[models], self.columns[models], self.values[models]
        rows, log_growth = np.arange(len(models)), self.log_growth[models]
        active[rows, terms] |= adding
        flat = columns.reshape(len(models), -1, values.shape[1])
        for at in range(columns.shape[2]):
            added = columns[rows, terms, at] * np.reshape(adding, (-1, 1))
            growth, shrink = _whitening(added)
            flat -= (flat @ (shrink[:, None] * added)[:, :, None]) * added[:, None]
            values -= (shrink * np.vecdot(values, added))[:, None] * added
            log_growth = log_growth + np.log(growth)
        return _Beam(active, columns, values, log_growth)

    def scores(self, problem: _Problem) -> Floats:
        """[model, term]: about the log posterior of each model with each term added."""
        columns, values = self.columns, self.values[:, None]
        left, log_growth = np.vecdot(values, values), self.log_growth[:, None]
        while columns.shape[2]:
            added, columns = columns[:, :, 0], columns[:, :, 1:]
            (growth, shrink), pull = _whitening(added), np.vecdot(added, values)
            left, log_growth = left - (_SEARCH_SCALE * pull) ** 2 / growth, log_growth + np.log(growth)
            if columns.shape[2]:
                values = values - (shrink * pull)[:, :, None] * added
                columns = (
                    columns
                    - (shrink[:, :, None] * np.vecdot(columns, added[:, :, None]))[..., None] * added[:, :, None]
                )
        chances = problem.chances(self.active)
        prior = problem.log_prior(self.active)[:, None] + np.log(chances / (1 - chances))
        return np.asarray(prior - (log_growth + problem.df * np.log(np.maximum(left, 1e-14))) / 2)


def _whitening(added: Floats) -> tuple[Floats, Floats]:
    """For I + s²uuᵀ: its determinant, and the c for which I − c·uuᵀ is its inverse square root."""
    growth = 1 + _SEARCH_SCALE**2 * np.vecdot(added, added)
    return growth, _SEARCH_SCALE**2 / (growth + np.sqrt(growth))


def _search(problem: _Problem, starts: Mask, allowed: Mask, most: int, progress: Progress) -> tuple[Mask, Floats]:
    """The best models of each size that grow from `starts` by `allowed` terms, with their log posteriors."""
    beam, found, weights = _Beam.of(problem, starts), [starts], [problem.log_posterior(starts)]
    for step in range(most):
        progress(step / most, "Weighing models")
        is_open = allowed & ~beam.active & (beam.active.sum(axis=1) < most)[:, None]
        scores = np.where(is_open, beam.scores(problem), -np.inf)
        best = np.argsort(-scores, axis=None, kind="stable")[: min(4 * problem.width, is_open.sum())]
        if not len(best):
            break
        models, terms = np.unravel_index(best, scores.shape)
        longer = beam.active[models] | (np.arange(len(allowed)) == terms[:, None])
        firsts = {model.tobytes(): at for at, model in reversed(list(enumerate(longer)))}
        kept = sorted(firsts.values())[: problem.width]
        beam = beam.grown(models[kept], terms[kept])
        found.append(beam.active[:_WEIGHED_A_STEP])
        weights.append(problem.log_posterior(found[-1]))
        if weights[-1].max() < max(map(np.max, weights)) - _HOPELESS:
            break
    return np.vstack(found), np.concatenate(weights)


def weigh_models(mean_only: Model, progress: Progress) -> Weighed:
    """`mean_only` has the blocks and covariates, and no term to choose.

    If the runs are their own mirror image, as in a definitive screening design, there are two stages. Main effects
    are chosen from the differences between mirrored runs, which no second-order term can reach. Then products and
    squares are added to the likeliest sets of them.
    """
    terms = _candidates(mean_only.study)
    problem, is_main = _problem(mean_only, terms), np.array([len(term) == 1 for term in terms])
    starts, allowed = np.zeros((1, len(terms)), dtype=bool), np.ones(len(terms), dtype=bool)
    most = min(problem.df - 1, _MOST_TERMS)
    if (odd := _odd_part(mean_only, problem, is_main)) is not None:
        count = int(is_main.sum())
        sets, weights = _search(odd, starts[:, :count], allowed[:count], min(count, most), progress)
        order = np.argsort(-weights, kind="stable")
        sizes = sets[order].sum(axis=1)
        ranks = np.array([(sizes[:at] == size).sum() for at, size in enumerate(sizes)])
        likeliest = sets[order[ranks < _SETS_A_SIZE][: problem.width]]
        starts, allowed = np.pad(likeliest, [(0, 0), (0, len(terms) - count)]), ~is_main
    active, weights = _search(_compact(problem), starts, allowed, most, progress)

    with_parents = active.copy()
    for side in problem.lineage.T:
        models, children = np.nonzero(active & (side >= 0))
        with_parents[models, side[children]] = True
    fits = with_parents @ [n_columns([term], mean_only.space) for term in terms] < max(problem.df, 1)
    order = np.flatnonzero(fits)[np.argsort(-weights[fits], kind="stable")]
    return Weighed(terms, active[order], np.exp(weights[order] - logsumexp(weights[order])), odd is not None)


def _candidates(runs: Layout) -> list[Term]:
    """Main effects first."""
    space = runs.space
    every = [term for term in resolve_terms("saturated", space, runs.curved) if term[0] in space.settable]
    terms = [term for term in every if len(term) == 1 or n_columns([term], space) <= _WIDEST_PRODUCT]
    if n_columns(terms, space) > MAX_COEFFICIENTS:
        return [term for term in terms if len(set(term)) != 2]
    return terms


def _problem(mean_only: Model, terms: Sequence[Term]) -> _Problem:
    basis, residuals = Basis(mean_only.space, tuple(terms)), mean_only.residuals
    matrix = mean_only.decomposition.residuals(basis.matrix(mean_only.study.points))
    columns = np.zeros((len(terms), max(map(len, basis.spans.values())), len(matrix)))
    for at, span in enumerate(basis.spans.values()):
        columns[at, : len(span)] = matrix[:, span].T
    places = {term: at for at, term in enumerate(terms)}
    lineage = [[places[(index,)] for index in term] if parents(term, ()) else [-1, -1] for term in terms]
    values = residuals / max(float(np.linalg.norm(residuals)), 1e-300)
    return _Problem(columns, values, mean_only.df_residual, np.array(lineage))


def _compact(problem: _Problem) -> _Problem:
    """The same sums of squares and products in fewer dimensions, where the runs are many."""
    rows = np.vstack([problem.columns.reshape(-1, len(problem.values)), problem.values])
    if rows.shape[1] <= len(rows):
        return problem
    rows = np.asarray(np.linalg.qr(rows.T, mode="r")).T
    return replace(problem, columns=rows[:-1].reshape(*problem.columns.shape[:2], -1).copy(), values=rows[-1].copy())


def _odd_part(mean_only: Model, problem: _Problem, is_main: Mask) -> _Problem | None:
    """The main effects' problem in the differences between mirrored runs, if every run has a mirror image."""
    runs = mean_only.study
    if runs.space.nuisance or problem.columns.shape[1] > 1:
        return None
    mains = problem.columns[is_main, 0].T.round(8) + 0.0
    groups = Layout(runs.space, np.vstack([mains, -mains])).groups
    own, mirrored = groups[: len(mains)], groups[len(mains) :]
    if (np.bincount(own, minlength=groups.max() + 1) != np.bincount(mirrored, minlength=groups.max() + 1)).any():
        return None
    pairs = np.unique(own[own < mirrored])
    contrasts = (own == pairs[:, None]).astype(float) - (mirrored == pairs[:, None])
    contrasts /= np.linalg.norm(contrasts, axis=1, keepdims=True)
    values = contrasts @ problem.values
    values /= max(float(np.linalg.norm(values)), 1e-300)
    return _Problem(problem.columns[is_main] @ contrasts.T, values, len(pairs), problem.lineage[is_main])
