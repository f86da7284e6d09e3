"""Screening: which effects are active, where there are more candidates than runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Mask
from chemwidgets.common.errors import InputError, listing, require_choice
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.planning.settling import settle
from chemwidgets.doe.regression.fitting import fit_study
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.transforms import Bounds, TransformSpec
from chemwidgets.doe.selection.heredity import Weighed, weigh_models
from chemwidgets.doe.selection.nesting import nested_q2
from chemwidgets.doe.space.terms import Term, in_order, parents, term_names
from chemwidgets.doe.studies.coded_runs import Study
from chemwidgets.doe.studies.studying import StudyOptions, study

_MOST_MODELS = 8
_CONTENDER = 0.1  # of the best model's probability
_LEAST_FACTORS = 4
_MOST_RUNS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Screening(Printable):
    """The likeliest sets of active terms, as `screen` gives. Probabilities are among the models that were weighed.

    Attributes
    ----------
    start : Model
        With no term but the mean, blocks and covariates.
    weighed : Weighed
        Every model that the search weighed. `models` lists the best of them.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.screen(doe.example(), "yield").probabilities.index[:3].sort_values().tolist()
    ['time', 'time*temp', 'time^2']
    """

    start: Model  # with no term but the mean, blocks and covariates
    weighed: Weighed

    plot = Plots("chemwidgets.doe.plots", terms="active_terms")

    @cached_property
    def _ranked(self) -> list[tuple[tuple[Term, ...], float]]:
        return _ranked(self.weighed, self.start)[:_MOST_MODELS]

    @cached_property
    def best(self) -> Model:
        """The most probable model. Its verdict rests on the nested Q²."""
        return self.model(0)

    def model(self, rank: int) -> Model:
        """Give one of the likeliest models.

        Parameters
        ----------
        rank : int
            Its row in `models`, from 0.

        Returns
        -------
        Model
            Its verdict rests on the nested Q².
        """
        require_choice(rank, range(len(self._ranked)), "model of rank")
        return replace(self.start.refit(self._ranked[rank][0]), chosen_by=self)

    @cached_property
    def models(self) -> pd.DataFrame:
        """The best model and its runners-up: the terms, probability and R² of each."""
        rows = [
            (", ".join(term_names(terms, self.start.space)) or "none", probability, self.start.refit(terms).r2)
            for terms, probability in self._ranked
        ]
        return pd.DataFrame(rows, columns=["terms", "probability", "r2"]).rename_axis("rank")

    @cached_property
    def probabilities(self) -> pd.Series:
        """For each candidate term, the probability that it is active, from the highest down."""
        weighed = self.weighed
        names = pd.Index(term_names(weighed.terms, self.start.space), name="term")
        found = pd.Series(weighed.probabilities @ weighed.active, names, name="probability")
        return found.sort_values(ascending=False, kind="stable")

    @cached_property
    def nested_q2(self) -> float:
        """Q² with the whole search repeated without each run."""
        return self.cross_validate()

    def cross_validate(self, *, progress: Progress = silent) -> float:
        """Work out `nested_q2`, with news of the progress.

        Parameters
        ----------
        progress : callable
            Is told the share of the work that is done, and what is under way.

        Returns
        -------
        float
            Q² with the whole search repeated without each run.
        """
        return nested_q2(self.start, lambda rest: _ranked(weigh_models(rest, silent), rest)[0][0], progress)

    @cached_property
    def contested(self) -> list[str]:
        """The terms on which the best model and its close runners-up disagree."""
        (best, top), *others = self._ranked
        close = [terms for terms, probability in others if probability >= _CONTENDER * top]
        return term_names(in_order({term for terms in close for term in set(terms) ^ set(best)}), self.start.space)

    def next_runs(self, *, seed: int = 0, progress: Progress = silent) -> Design:
        """Plan the runs that would tell the best model from its runners-up.

        Parameters
        ----------
        seed : int
            Of the run order and the search.
        progress : callable
            Is told the share of the work that is done, and what is under way.

        Returns
        -------
        Design
            As `settle` gives.
        """
        second = term_names(self._ranked[1][0], self.start.space) if len(self._ranked) > 1 else []
        return settle(self.best, self.contested or second, seed=seed, progress=progress)

    @property
    def method(self) -> str:
        """The kind of search, in words."""
        return "the two-stage analysis of mirrored runs" if self.weighed.two_stage else "selection under heredity"

    @property
    def summary(self) -> str:
        """The active terms, and those that are in doubt, in words."""
        pretty, candidates = self.start.study.pretty, len(self.weighed.terms)
        found = listing(map(pretty, self.best.terms), 20) or "no term"
        opening = (
            f"Of {candidates} candidates, {self.method} finds {found} ({percent(self._ranked[0][1], 2)} probable)."
        )
        doubt = f"The runs leave {listing(map(pretty, self.contested))} in doubt; a few more would tell."
        return f"{opening} {doubt if self.contested else 'No other model comes close.'}"

    def _sections(self) -> list[Section]:
        best = self.best
        return [self.summary, best.verdict, self.models, *best.notes, *best.study.roles.reading.summary()]


def _ranked(weighed: Weighed, start: Model) -> list[tuple[tuple[Term, ...], float]]:
    """The models with their parents added, each once, from the most probable down."""

    def completed(active: Mask) -> tuple[Term, ...]:
        terms = {weighed.terms[at] for at in np.flatnonzero(active).tolist()}
        return (*start.basis.terms, *in_order(terms.union(*(parents(term, ()) for term in terms))))

    totals: Counter[tuple[Term, ...]] = Counter()
    for active, probability in zip(weighed.active[: 4 * _MOST_MODELS], weighed.probabilities, strict=False):
        totals[completed(active)] += probability
    return list(totals.most_common())


def needs_screening(runs: Study) -> bool:
    """Whether an experiment has more candidate terms than its runs can tell apart, and `screen` can take it.

    Parameters
    ----------
    runs : Study
        As `study` gives, or `model.study`.

    Returns
    -------
    bool

    Examples
    --------
    >>> from chemwidgets import doe
    >>> doe.needs_screening(doe.study(doe.example(), "yield"))
    False
    """
    space = runs.space
    if _refusal(runs) or len(space.settable) < _LEAST_FACTORS:
        return False
    if runs.n_coefficients("saturated") >= min(runs.groups.max(), 1000):
        return True
    return bool(fit_study(runs, "saturated").decomposition.aliases)


def _refusal(runs: Study) -> str:
    unsuited = {
        "A mixture": runs.space.components,
        "A split-plot": runs.plots,
        "A logistic or Poisson model": runs.family != "normal",
        f"A table of over {_MOST_RUNS:,} runs": len(runs.rows) > _MOST_RUNS,
    }
    return next((f"{kind} is not screened this way. Use autotune." for kind, holds in unsuited.items() if holds), "")


def screen(
    table: TableSource | Study,
    response: str = "",
    factors: Sequence[str] | None = None,
    *,
    transform: TransformSpec = None,
    bounds: Bounds | None = None,
    progress: Progress = silent,
    **options: Unpack[StudyOptions],
) -> Screening:
    """Find the active main effects, products and squares, even among more candidates than runs.

    Parameters
    ----------
    table : DataFrame, path or Study
        A row for each run of a definitive screening design, a Plackett-Burman design, a fraction or any other.
    response, factors, transform, bounds, **options
        As for `fit`. What `study` gives needs no response or factors.
    progress : callable
        Is told the share of the work that is done, and what is under way.

    Returns
    -------
    Screening
        `best` is a `Model`, `models` has the runners-up, and `next_runs` plans runs that would tell them apart.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> runs = doe.design(dict.fromkeys("abcdef", (-1, 1)), "definitive screening").table
    >>> runs["y"] = runs.eval("5*a + 4*b + 3*a*b") + runs["run"] % 3 / 10
    >>> doe.screen(runs, "y", list("abcdef")).best.terms
    ['a', 'b', 'a*b']
    """
    runs = table if isinstance(table, Study) else study(table, response, factors, **options)
    if refusal := _refusal(runs):
        raise InputError(refusal)
    start = fit_study(runs, [], transform=transform, bounds=bounds)
    return Screening(start, weigh_models(start, progress))
