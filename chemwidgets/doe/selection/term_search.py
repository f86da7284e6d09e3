"""Searching a model's terms for the subset with the least leave-one-out error."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise

import numpy as np
from scipy.special import fdtrc

from chemwidgets.common.arrays import Floats
from chemwidgets.common.progress import Progress, silent
from chemwidgets.doe.regression.least_squares import Decomposition, left_out_errors, partial_ss
from chemwidgets.doe.regression.linear_model import SIGNIFICANCE
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.terms import Term, parents

MOST_MODELS = 5000
_CELLS_AT_ONCE = 2_000_000
_TIE = 1e-10  # of the total sum of squares; a tie goes to the smaller model

Terms = tuple[Term, ...]


@dataclass(frozen=True)
class Step:
    """A model on the path, and the term whose loss led to it."""

    terms: Terms
    rss: float
    press: float
    dropped: Term | None = None
    p_value: float = np.nan


@dataclass(frozen=True)
class Search:
    path: list[Step]
    best: Terms
    n_models: int
    exhaustive: bool


def search(model: Model, pinned: Collection[Term], progress: Progress = silent) -> Search:
    """Eliminate terms one by one. For least squares, try every admissible model as well if there are few enough."""
    fit, values, hierarchy, terms = model.decomposition, model.values, model.hierarchy, model.basis.terms
    kept = frozenset(term for term in terms if term in pinned or fit.basis.is_fixed(term))
    if model.is_ordinary:
        path = list(_eliminate(fit, values, kept, hierarchy, progress))
        models = _all_models(terms, kept, hierarchy, tuple(model.space.components))
    else:
        path, models = list(_eliminate_by_refitting(model, kept, progress)), []
    if model.study.plots:  # the few whole plots would swamp a Q², and with it every term that is tested within them
        kept_step = next((before for before, step in pairwise(path) if step.p_value < SIGNIFICANCE), path[-1])
        return Search(path, kept_step.terms, len(path), False)
    candidates = models or [step.terms for step in path]
    presses = _presses(fit, values, models, progress) if models else np.array([step.press for step in path])
    presses = np.nan_to_num(presses, nan=np.inf)
    near_best = np.flatnonzero(presses <= presses.min() + _TIE * len(values) * values.var())
    return Search(path, min((candidates[index] for index in near_best), key=len), len(candidates), bool(models))


def _eliminate(
    fit: Decomposition, values: Floats, kept: frozenset[Term], hierarchy: bool, progress: Progress
) -> Iterator[Step]:
    """Each step removes columns from the last solution, which is far cheaper than a new fit."""
    estimates, covariance = fit.solve(values), fit.covariance.copy()
    weights, residuals, leverage = fit.matrix @ covariance, fit.residuals(values), fit.leverage.copy()
    spans = dict(fit.basis.spans)
    needs = {term: parents(term, fit.basis.space.components) if hierarchy else set() for term in spans}
    df, dropped, p_value = len(values) - len(estimates), None, np.nan
    while True:
        progress(1 - len(spans) / max(len(needs), 1), "Dropping terms")
        errors, rss = left_out_errors(residuals, leverage), float(residuals @ residuals)
        yield Step(tuple(spans), rss, float(errors @ errors), dropped, p_value)
        needed = kept.union(*(needs[term] for term in spans))
        free = [term for term in spans if term not in needed]
        if not free:
            return
        sizes = np.array([len(spans[term]) for term in free])
        mean_squares = np.array([partial_ss(estimates, covariance, spans[term]) for term in free]) / sizes
        p_values = fdtrc(sizes, df, mean_squares * df / rss) if df and rss else np.full(len(free), np.nan)
        weakest = np.lexsort((mean_squares, -np.nan_to_num(p_values)))[0]  # with no noise to test by, the smallest
        dropped, p_value = free[weakest], float(p_values[weakest])
        for column in spans.pop(dropped):
            pivot, weight = covariance[column] / covariance[column, column], weights[:, column].copy()
            leverage -= weight**2 / covariance[column, column]
            residuals += weight * estimates[column] / covariance[column, column]
            estimates -= pivot * estimates[column]
            weights -= np.outer(weight, pivot)
            covariance -= np.outer(covariance[:, column], pivot)
            df += 1


def _eliminate_by_refitting(model: Model, kept: frozenset[Term], progress: Progress) -> Iterator[Step]:
    """For the fits whose weights change with their terms. A term that cannot be tested goes first."""
    n_terms, dropped, p_value = len(model.basis.terms), None, np.nan
    while True:
        terms = model.basis.terms
        progress(1 - len(terms) / max(n_terms, 1), "Dropping terms")
        yield Step(terms, model.rss, model.press, dropped, p_value)
        needed = kept.union(*(parents(term, model.space.components) for term in terms if model.hierarchy))
        if not (p_values := {term: p for term, (_, _, p) in model.wald_tests.items() if term not in needed}):
            return
        dropped, p_value = max(p_values.items(), key=lambda test: np.nan_to_num(test[1], nan=2))
        model = model.refit(term for term in terms if term != dropped)


@lru_cache(maxsize=8)  # every fold of a nested search asks for the same ones
def _all_models(terms: Terms, kept: frozenset[Term], hierarchy: bool, components: tuple[int, ...]) -> list[Terms]:
    """Every admissible subset of the terms, or none if they are too many."""
    needs = {term: parents(term, components) & set(terms) if hierarchy else set() for term in terms}
    always = kept.union(*(needs[term] for term in kept))
    if 2 ** len(set(terms) - always.union(*needs.values())) > MOST_MODELS:
        return []
    models: list[Terms] = [()]
    for term in terms:  # parents come first
        longer = [(*model, term) for model in models if needs[term].issubset(model)]
        models = longer if term in always else models + longer
        if len(models) > MOST_MODELS:
            return []
    return models


def _presses(fit: Decomposition, values: Floats, models: list[Terms], progress: Progress) -> Floats:
    """PRESS for each model; those of one size are decomposed together."""
    by_size = defaultdict(list)
    for index, model in enumerate(models):
        columns = [0] * fit.basis.has_intercept + [column for term in model for column in fit.basis.spans[term]]
        by_size[len(columns)].append((index, columns))
    presses, done = np.empty(len(models)), 0
    for size, members in by_size.items():
        remaining = iter(members)
        while batch := list(islice(remaining, max(_CELLS_AT_ONCE // (size * len(values)), 1))):
            progress(done / len(models), "Trying every model")
            indices, column_sets = zip(*batch, strict=True)
            q = np.linalg.qr(fit.matrix.T[np.array(column_sets)].swapaxes(1, 2))[0]
            residuals = values - (q @ (values @ q)[:, :, None])[:, :, 0]
            presses[list(indices)] = (left_out_errors(residuals, np.einsum("mij,mij->mi", q, q)) ** 2).sum(axis=1)
            done += len(batch)
    return presses
