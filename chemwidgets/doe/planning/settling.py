"""The runs that would tell confounded terms, or rival models, apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.progress import Progress, silent
from chemwidgets.doe.planning.augmenting import Augmentation, augment
from chemwidgets.doe.planning.designs import Design
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.space.terms import CURVATURE, Basis, resolve_terms

_SPARE_RUNS = 2
_LEAST_RUNS = 4


def settle(model: Model, terms: Sequence[str] = (), *, seed: int = 0, progress: Progress = silent) -> Design:
    """Plan the runs that would show which of a model's confounded terms are real.

    Parameters
    ----------
    model : Model
        One that has `rivals`.
    terms : list of str
        Further terms to tell from the model's. By default, the rivals of those that may matter, or else of all.
    seed : int
        Of the run order and the search.
    progress : callable
        Is told the share of the work that is done, and what is under way.

    Returns
    -------
    Design
        Axial runs if only the curvature is in doubt, and otherwise D-optimal ones.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> runs = doe.VirtualLab().run(doe.design(doe.VirtualLab.factors, "full factorial"))
    >>> doe.settle(doe.fit(runs, "yield", terms=["time", "temp", "catalyst", "curvature"])).kind
    'axial'
    """
    rivals = list(dict.fromkeys([*terms, *(r for each in (model.unsettled or model.rivals).values() for r in each)]))
    if not rivals:
        raise InputError("These runs confound none of the model's terms, so there is nothing to settle.")
    wanted, space = list(dict.fromkeys([*model.terms, *rivals])), replace(model.space, pooled=())
    how: Augmentation
    if model.space.pooled and not space.components and all(name.endswith("^2") or name == CURVATURE for name in rivals):
        how, n_runs = "axial", _LEAST_RUNS
    else:
        matrix = Basis(space, resolve_terms(wanted, space, model.study.curved)).matrix(model.study.points)
        how, n_runs = "best next", max(matrix.shape[1] - int(np.linalg.matrix_rank(matrix)) + _SPARE_RUNS, _LEAST_RUNS)
    more = augment(model, how, n_runs=n_runs, terms=wanted, seed=seed, progress=progress)
    return replace(
        more, reason=f"With these runs, one model can hold {listing(map(model.study.pretty, more.terms), 20)}."
    )
