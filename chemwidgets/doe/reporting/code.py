"""The Python that reproduces a model."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from chemwidgets.common.scripts import call, literal, variable
from chemwidgets.common.tables import split_unit, table_code, units_of
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.transforms import Transform
from chemwidgets.doe.selection.screening import Screening
from chemwidgets.doe.space.run_sheets import PLAN_COLUMN
from chemwidgets.doe.studies.coded_runs import Study


def opening_code(table: pd.DataFrame, labels: Collection[str] = ()) -> str:
    """The imports, and the runs as `table`. The columns in `labels` are written as they were typed."""
    shown = table
    if PLAN_COLUMN in table.columns:  # once is enough
        shown = table.assign(
            **{PLAN_COLUMN: table[PLAN_COLUMN].astype(object).mask(table[PLAN_COLUMN].duplicated(), None)}
        )
    code = table_code(shown, labels=labels)
    variable("table", table)
    return f"import pandas as pd\n\nfrom chemwidgets import doe\n\n{code}"


def fit_code(source: Model | Study, name: str = "model") -> str:
    """The statement that makes a model, or its coded runs, again from `table`."""
    runs = source.study if isinstance(source, Model) else source
    function, keywords = "doe.study", _study_keywords(runs)
    if isinstance(source, Model):
        function, keywords = "doe.fit", keywords | _model_keywords(source)
    variable("table", runs.table)
    made = call(function, runs.table, runs.response, **keywords)
    if isinstance(source, Model) and source.nested_q2 is not None:
        made += f".searched(nested_q2={literal(source.nested_q2)})"
    return f"{variable(name, source)} = {made}"


def screening_code(screening: Screening, model: Model) -> str:
    """The statement that screens the runs of a model again.

    Parameters
    ----------
    screening : Screening
    model : Model
        Of the same runs, and already named by `fit_code` in the script that is being written.

    Returns
    -------
    str

    Examples
    --------
    >>> from chemwidgets import doe
    >>> found = doe.screen(doe.example(), "yield")
    >>> doe.screening_code(found, found.best)
    'screening = doe.screen(model.study)'
    """
    scale = {name: value for name, value in _model_keywords(model).items() if name in ("transform", "bounds")}
    keywords = "".join(f", {name}={literal(value)}" for name, value in scale.items() if value is not None)
    return f"{variable('screening', screening)} = doe.screen(model.study{keywords})"


def _study_keywords(runs: Study) -> dict[str, Any]:
    """Those that were given, and what was guessed, so that nothing need be guessed again."""
    table, given = runs.table, runs.options
    factors = [runs.space.factors[index] for index in runs.space.settable]
    blocks = [runs.space.names[index] for index in runs.space.of_kind("block")]
    ordered = {*(given["levels"] or ()), *table.select_dtypes("category")}
    return {
        "factors": [factor.name for factor in factors],
        "roles": given["roles"],
        "match_case": given["match_case"],
        "ranges": {f.name: (f.low, f.high) for f in factors if f.name in dict(given["ranges"] or {})},
        "mixture": None if given["mixture"] is None else [f.name for f in factors if f.kind == "component"],
        "levels": {f.name: list(f.levels) for f in runs.space.factors if f.kind == "qualitative" and f.name in ordered},
        "qualitative": [f.name for f in factors if f.levels and table[f.name].dtype.kind in "iuf"] or None,
        "blocks": blocks[0] if len(blocks) == 1 else blocks or given["blocks"],
        "covariates": [runs.space.names[index] for index in runs.space.of_kind("covariate")] or None,
        "whole_plots": runs.plots.name if runs.plots else given["whole_plots"],
        "family": given["family"] if runs.family == "normal" else runs.family,
        "trials": given["trials"]
        or next(iter(runs.roles.reading.columns("trials") * (runs.family == "binomial")), None),
        "success": runs.outcome.success or None,
        "exclude": runs.excluded or None,
        "units": {name: unit for name, unit in units_of(table).items() if unit != split_unit(name)[1]},
    }


def _model_keywords(model: Model) -> dict[str, Any]:
    scale = model.transform
    bounds = tuple(None if np.isinf(end) else end for end in (scale.low, scale.high))
    if model.study.family != "normal":  # its scale follows from that
        scale, bounds = Transform(), (None, None)
    return {
        "terms": model.terms,
        "hierarchy": None if model.hierarchy else False,
        "transform": {"none": None, "box-cox": scale.power}.get(scale.kind, scale.kind),
        "bounds": None if bounds == (None, None) else bounds,
    }
