"""Lenth's method: finding the active effects when no run is left over to estimate the noise."""

from dataclasses import dataclass
from itertools import chain, combinations, islice

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.formatting import figures
from chemwidgets.common.printing import Printable, Section
from chemwidgets.doe.regression.least_squares import decompose
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.terms import Basis, resolve_terms

_LEAST_EFFECTS = 7
_MOST_TERMS = 500


@dataclass(frozen=True, eq=False, repr=False)
class LenthEffects(Printable):
    """`effects` and their half-normal scores, from the largest down.

    All are scaled to the first one's standard error. In a plain two-level design they are changes from low to high.

    One that is only noise passes `margin` 5% of the time; any of them passes `simultaneous_margin` 5% of the time.
    """

    effects: pd.DataFrame
    pseudo_standard_error: float
    margin: float
    simultaneous_margin: float

    @property
    def active(self) -> list[str]:
        return self.effects.index[self.effects["effect"].abs() > self.margin].tolist()

    @property
    def summary(self) -> str:
        return f"Beyond Lenth's margin of {figures(self.margin)}: {listing(self.active, 12) or 'no effect'}."

    def _sections(self) -> list[Section]:
        return [self.summary, self.effects]


def lenth(model: Model) -> LenthEffects:
    """Find the active effects by Lenth's method, which judges each against the small ones and so needs no replicates.

    Every effect that the runs can tell apart is taken, whatever the model's terms. Where the design is not orthogonal,
    each effect is what it adds to those of lower order.

    Parameters
    ----------
    model : Model
        An ordinary least-squares model, with no mixture, whose runs give at least seven effects.

    Returns
    -------
    LenthEffects
        `effects` from the largest down, and the names of the `active` ones, which pass `margin`. An effect that is only
        noise does so 5% of the time, and any of them passes `simultaneous_margin` 5% of the time.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> runs = doe.design(dict.fromkeys("abcd", (-1, 1)), "full factorial", centre_points=0).table
    >>> runs["y"] = runs.eval("5*a + 3*a*c") + runs["run"] % 5 / 5
    >>> doe.lenth(doe.fit(runs, "y", list("abcd"))).active[:2]
    ['a', 'a*c']
    """
    space, study = model.space, model.study
    if not model.is_ordinary:
        raise InputError("Lenth's method needs effects that share one error, as a split-plot's or a count's do not.")
    if space.components:
        raise InputError("A mixture has no separate effects to screen.")
    higher = chain.from_iterable(combinations(space.settable, order) for order in range(3, len(space.settable) + 1))
    terms = tuple(islice(chain(resolve_terms("saturated", space, study.curved), higher), _MOST_TERMS))
    fit = decompose(Basis(space, terms), study.points)
    first = next((span.start for term, span in fit.basis.spans.items() if not fit.basis.is_fixed(term)), len(fit.r))
    if (count := len(fit.r) - first) < _LEAST_EFFECTS:
        raise InputError(f"Lenth's method needs at least {_LEAST_EFFECTS} effects; these runs give {count}.")
    effects = (2 * (fit.q.T @ model.values) * np.sign(fit.r.diagonal()) / abs(fit.r[first, first]))[first:]
    sizes = np.abs(effects)
    error = 1.5 * float(np.median(sizes[sizes <= 2.5 * 1.5 * np.median(sizes)]))
    scores = ndtri(0.5 + 0.5 * (sizes.argsort().argsort() + 0.5) / count)
    table = pd.DataFrame(
        {"effect": effects, "score": scores}, index=pd.Index(fit.basis.column_names[first:], name="term")
    )
    margins = error * stdtrit(count / 3, [0.975, (1 + 0.95 ** (1 / count)) / 2])
    return LenthEffects(table.sort_values("score", ascending=False), error, *margins.tolist())
