"""Autotune: the model with the highest Q², the way to it, and how much the search flatters it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from chemwidgets.common.errors import require_choice
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.selection.nesting import nested_q2
from chemwidgets.doe.selection.term_search import Search, search
from chemwidgets.doe.space.terms import Term, read_term


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Printable):
    """The best subset of a model's terms and the way to it, as `autotune` gives.

    Attributes
    ----------
    start : Model
        The fullest model, which the search began from.
    pinned : frozenset
        The terms that had to stay.
    search : Search
        Every step of the search. `path` has them as a table.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> tuning = doe.autotune(doe.fit(doe.example(), "yield", terms="saturated"))
    >>> tuning.path["dropped"][1]
    'catalyst^2'
    """

    start: Model
    pinned: frozenset[Term]
    search: Search

    plot = Plots("chemwidgets.doe.plots", path="tuning_path")

    @cached_property
    def best(self) -> Model:
        """The model with the highest Q². A search of every model can find one that is not on the path."""
        return self._found(self.search.best)

    def _found(self, terms: tuple[Term, ...]) -> Model:
        return replace(self.start.refit(terms), chosen_by=self)

    @cached_property
    def path(self) -> pd.DataFrame:
        """A row for each step of the elimination, from the full model down."""
        start, steps = self.start, self.search.path
        fixed = len(start.basis.terms) - len(start.terms)
        columns = {
            "dropped": [start.basis.name(step.dropped) if step.dropped else "" for step in steps],
            "p_value": [step.p_value for step in steps],
            "n_terms": [len(step.terms) - fixed for step in steps],
            "r2": [round(1 - step.rss / start.total_ss, 14) + 0.0 for step in steps],
            "q2": [1 - step.press / start.total_ss for step in steps],
        }
        return pd.DataFrame(columns).rename_axis("step")

    def step(self, number: int) -> Model:
        """Give the model at one step of the elimination.

        Parameters
        ----------
        number : int
            Its row in `path`. Step 0 is the full model.

        Returns
        -------
        Model
            Its verdict rests on the nested Q².
        """
        require_choice(number, range(len(self.search.path)), "step")
        return self._found(self.search.path[number].terms)

    @cached_property
    def nested_q2(self) -> float:
        """Q² with the whole search repeated without each run: what to expect of `best` on new runs."""
        return self.cross_validate()

    def cross_validate(self, *, progress: Progress = silent) -> float:
        """Work out `nested_q2`, with news of the progress. Past 200 runs, every twentieth is left out at a time.

        Parameters
        ----------
        progress : callable
            Is told the share of the work that is done, and what is under way.

        Returns
        -------
        float
            Q² with the whole search repeated without each run.
        """
        return nested_q2(self.start, lambda model: search(model, self.pinned).best, progress)

    @property
    def summary(self) -> str:
        """How many models were tried, and the score of the best, in words."""
        searched = "all" if self.search.exhaustive else "a path of"
        best = f"{len(self.best.terms)} terms and Q² {self.best.q2:.3f}"
        return f"The best of {searched} {self.search.n_models} models has {best}."

    def _sections(self) -> list[Section]:
        nested = f"With the search repeated inside each fold, Q² is {self.nested_q2:.3f}."
        return [
            self.summary,
            nested,
            f"Terms: {', '.join(self.best.terms) or 'none'}",
            self.path,
            *self.best.study.roles.reading.summary(),
        ]


def autotune(model: Model, *, pinned: Collection[str] = (), progress: Progress = silent) -> Tuning:
    """Search the subsets of a model's terms for the highest Q², keeping its hierarchy.

    The least significant term is dropped at each step. Where there are at most 5,000 least-squares models, all are
    tried too. A split-plot's search stops where every term that could go is significant.

    Parameters
    ----------
    model : Model
        The fullest model to consider.
    pinned : list of str
        Terms that must stay.
    progress : callable
        Is told the share of the work that is done, and what is under way.

    Returns
    -------
    Tuning
        Its `best` is a `Model`, whose verdict rests on the nested Q².

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> len(model.terms), len(doe.autotune(model).best.terms)
    (9, 8)
    """
    kept = frozenset(read_term(text, model.space) for text in ([pinned] if isinstance(pinned, str) else pinned))
    for term in kept:
        require_choice(model.basis.name(term), model.terms, "term in this model called")
    return Tuning(model, kept, search(model, kept, progress))
