"""Fitting a model to a table of runs."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Unpack

from chemwidgets.common.errors import InputError, listing, warn
from chemwidgets.common.tables import TableSource, as_table
from chemwidgets.doe.regression.generalised import GeneralisedModel
from chemwidgets.doe.regression.least_squares import decompose
from chemwidgets.doe.regression.models import Model
from chemwidgets.doe.regression.split_plots import GeneralisedSplitPlotModel, SplitPlotModel
from chemwidgets.doe.regression.transforms import Bounds, TransformSpec, make_transform
from chemwidgets.doe.regression.verdicts import alias_notes
from chemwidgets.doe.space.terms import CURVATURE, Basis, TermSpec, resolve_terms
from chemwidgets.doe.studies.coded_runs import Study
from chemwidgets.doe.studies.studying import StudyOptions, study


def fit(
    table: TableSource,
    response: str,
    factors: Sequence[str] | None = None,
    terms: TermSpec = "linear",
    *,
    hierarchy: bool = True,
    transform: TransformSpec = None,
    bounds: Bounds | None = None,
    **options: Unpack[StudyOptions],
) -> Model:
    """Fit one response, with the factors coded to ±1, by the analysis that suits how the runs were made.

    Parameters
    ----------
    table : DataFrame or path
        A row for each run.
    response : str
        The column to model.
    factors : list of str, optional
        The columns that were varied. By default, those in `terms`, or else those that the table's layout shows. Where a
        column can be read in two ways, `NeedsChoice` asks.
    terms : str or list of str
        "linear"; "interaction", which adds products; "squared", which adds squares; "saturated", which adds both;
        "crossed", for a mixture with process factors; or a list such as ``["time", "time*temp", "time^2"]``. A term
        that the runs cannot tell from earlier ones is left out, with a warning that names both.
    hierarchy : bool
        Whether a term brings in the lower terms that it is built from.
    transform : {"log", "logit", "box-cox"} or float, optional
        "box-cox" finds the most likely power, and a number is the power itself. "logit" needs `bounds`.
    bounds : pair of float, optional
        The response's physical limits in its own unit, such as (0, 100). Predictions past them are marked.
    **options
        Any of the keywords that follow.
    ranges : mapping, optional
        What codes to ±1, as ``{"time": (80, 90)}``. By default a run sheet's ranges, or else the runs' extremes.
    levels : mapping, optional
        The order of a qualitative factor's levels. By default they are sorted.
    qualitative : list of str, optional
        Numeric columns to treat as levels. A text column is always qualitative.
    blocks : str or list of str, optional
        The columns whose levels shift the response, such as the day. "" says that there are none, even in a run sheet.
    covariates : str or list of str, optional
        Columns that were measured but not set. Predictions are at their means unless they are given.
    whole_plots : str or list of str, optional
        The column that groups the runs of a split-plot, or several whose combinations do. "" says that there is none.
    family : {"normal", "binomial", "poisson"}, optional
        By default, a response with two values or with `trials` is binomial, and any other is normal.
    trials : str or int, optional
        The column, or the number, that the response counts successes out of.
    success : str or float, optional
        The value of a two-valued response whose chance is modelled.
    mixture : bool or list of str, optional
        True, or the components' names, for Scheffé's model. By default, factors with a constant sum are components.
    exclude : list of int, optional
        The positions, from 0, of rows to leave out.
    roles : mapping, optional
        What some columns are, as ``{"day": "block", "haze": "response"}``. `guess_roles` lists the roles.
    units : mapping, optional
        As ``{"time": "min"}``, for columns whose unit the table lacks or has wrong. Nothing is converted.
    match_case : mapping, optional
        As ``{"metal": True}``, whether levels that differ only in capitals are two.
    renamed : mapping, optional
        As ``{"temp": "T (°C)"}``, the column of a run sheet's factor whose heading was retyped.

    Returns
    -------
    Model
        A `SplitPlotModel`, `GeneralisedModel` or `GeneralisedSplitPlotModel` where the runs need one.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> model = doe.fit(doe.example(), "yield", terms="saturated")
    >>> model.verdict
    'Q² 0.88: predicts well. catalyst² can go.'
    """
    if not isinstance(response, str):
        raise InputError(f"The response is one column's name, not {response!r}.", "For several, use doe.fit_each.")
    if transform is not None and options.get("family") is None and options.get("trials") is None:
        options["family"] = "normal"
    runs = study(table, response, factors, terms, **options)
    model = fit_study(runs, terms, hierarchy=hierarchy, transform=transform, bounds=bounds)
    if model.decomposition.aliases or (model.aliases and CURVATURE not in terms):
        warn(" ".join(alias_notes(model)))
    return model


def fit_each(
    table: TableSource,
    responses: Sequence[str],
    factors: Sequence[str] | None = None,
    terms: TermSpec = "linear",
    **options: Unpack[StudyOptions],
) -> dict[str, Model]:
    """Fit a model to each of several responses, each from every run that measured it.

    Parameters
    ----------
    table : DataFrame or path
        A row for each run.
    responses : list of str
        The columns to model.
    factors, terms, **options
        As for `fit`.

    Returns
    -------
    dict of Model
        By response, as `optimize` takes them.

    Examples
    --------
    >>> from chemwidgets import doe
    >>> models = doe.fit_each(doe.example(), ["yield", "impurity"], terms="saturated")
    >>> list(models)
    ['yield', 'impurity']
    """
    table = as_table(table)
    # Another response, such as a score from 1 to 5, could pass for a factor.
    options["roles"] = {**dict.fromkeys(responses, "response"), **(options.get("roles") or {})}
    return {response: fit(table, response, factors, terms, **options) for response in responses}


def fit_study(
    runs: Study,
    terms: TermSpec = "linear",
    *,
    hierarchy: bool = True,
    transform: TransformSpec = None,
    bounds: Bounds | None = None,
) -> Model:
    """`fit` for runs that are already coded, which is quicker when only the terms change."""
    basis = Basis(runs.space, resolve_terms(terms, runs.space, runs.curved, hierarchy=hierarchy))
    decomposition = decompose(basis, runs.points)
    if len(basis.columns) > len(runs.rows) == decomposition.matrix.shape[1]:
        pairs = [f"{name} with {others[0]}" for name, others in decomposition.aliases.items() if len(others) == 1]
        raise InputError(
            f"There are more terms than runs: {len(basis.columns)} coefficients cannot be found from "
            f"{len(runs.rows)} runs. Use fewer terms, screen for the active ones, or add runs."
            + (f" These runs confound {listing(pairs, 6)}." if pairs else "")
        )
    asked = tuple(term for term in basis.terms if term not in decomposition.basis.spans)
    kinds = (Model, SplitPlotModel) if runs.family == "normal" else (GeneralisedModel, GeneralisedSplitPlotModel)
    kind: type[Model] = kinds[bool(runs.plots)]
    return kind(runs, decomposition, make_transform(transform, bounds, runs, decomposition.q), hierarchy, asked)


def fullest_model(runs: Study, also: Sequence[str] = (), **options: Any) -> Model:
    """The richest preset, with the terms in `also`, that leaves the runs some freedom: where a search should start."""
    for preset in reversed(runs.presets[1:]):
        with suppress(InputError):
            model = fit_study(runs, [*runs.term_names(preset), *also], **options)
            if model.df_residual:
                return model
    return fit_study(runs, [*runs.term_names("linear"), *also], **options)
