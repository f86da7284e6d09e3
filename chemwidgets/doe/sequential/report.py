"""The report of a suggestion, and the Python that makes it again."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from os import PathLike, fspath
from typing import Any

import pandas as pd

from chemwidgets.common.errors import listing
from chemwidgets.common.formatting import percent
from chemwidgets.common.plotting import Figure, figure_code
from chemwidgets.common.reports import Document, Exhibit
from chemwidgets.common.scripts import call, literal, variable, writing_script
from chemwidgets.common.tables import split_unit, table_code, units_of
from chemwidgets.doe.sequential.objectives import Desirability, ParetoFront
from chemwidgets.doe.sequential.problem.pools import Listed
from chemwidgets.doe.sequential.suggesting import suggest
from chemwidgets.doe.sequential.suggestions import Suggestion


def suggestion_code(suggestion: Suggestion, name: str = "suggestion") -> str:
    """Statements that make a suggestion again, given `pd` and `doe`. A large table is read from a file."""
    search, options = suggestion.search, dict(suggestion.options)
    if isinstance(search.pool, Listed):
        options["candidates"] = search.pool.table
    options["veto"] = list(suggestion.vetoes) or ()
    with writing_script():
        lines = list(_tables(search.results, "results", suggestion))
        keywords = _changed(options, suggest)
        for option in keywords:
            lines += _tables(keywords[option], option, suggestion)
        made = call("doe.suggest", search.results, suggestion.response, **keywords)
    return "\n".join([*lines, f"{variable(name, suggestion)} = {made}"])


def _changed(options: Mapping[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
    defaults = {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}
    return {
        name: _plain(value)
        for name, value in options.items()
        if type(value) is not type(defaults[name]) or value != defaults[name]
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping | pd.Series):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | set):
        return list(map(_plain, value))
    return fspath(value) if isinstance(value, PathLike) else value


def _tables(value: Any, name: str, suggestion: Suggestion) -> Iterator[str]:
    """The statements that make each table in an argument."""
    if isinstance(value, pd.DataFrame):
        search = suggestion.search
        texts = [
            *search.reading.columns("label", "qualitative factor"),
            *(each.name for each in search.responses if each.has_words),
        ]
        with writing_script() as script:
            is_new = id(value) not in script.variables
        if is_new:
            yield table_code(value, name, [column for column in texts if column in value.columns])
        if units := {column: unit for column, unit in units_of(value).items() if unit != split_unit(str(column))[1]}:
            yield f'{literal(value)}.attrs["units"] = {literal(units)}'
        if is_new and value.index.dtype.kind not in "iu" and name not in ("results", "candidates"):
            yield f"{name}.index = {literal(value.index.tolist())}"
    elif isinstance(value, Mapping | list | tuple):
        for number, item in enumerate(value.values() if isinstance(value, Mapping) else value, start=1):
            yield from _tables(item, f"{name}_{number}", suggestion)


def describe(suggestion: Suggestion) -> Document:
    """What `suggestion.report` writes."""
    search, shown = suggestion.search, list[Figure]()
    tables = [Exhibit("The next runs", suggestion.rounded_table, search.caption)]
    if search.has_signal:
        shown += [suggestion.plot.progress(), suggestion.plot.importance(), suggestion.plot.map()]
        shown += [suggestion.plot.front()] if len(search.responses) > 1 else []
        tables.append(Exhibit("Which factors matter", suggestion.importance, search.caption))
        tables.append(Exhibit("Results so far", suggestion.results_so_far, search.caption))
    with writing_script():
        lines = [
            "import pandas as pd\n\nfrom chemwidgets import doe\n",
            suggestion_code(suggestion),
            "print(suggestion)\n",
            *(figure_code(each, each.file_name("png")) for each in shown),
        ]
    return Document(
        title=f"The next runs, for {suggestion.objective.wish}",
        caption=search.caption,
        finding=suggestion.verdict,
        reading=suggestion.reading,
        method=_method(suggestion),
        figures=shown,
        tables=tables,
        notes=suggestion.notes,
        python="\n".join(lines) + "\n",
    )


def _method(suggestion: Suggestion) -> str:
    search, objective = suggestion.search, suggestion.objective
    space = f"{len(search.pool.rows):,} candidates" if isinstance(search.pool, Listed) else "the allowed settings"
    factors = listing((each.label for each in search.dimensions), 30)
    alike = listing(each.short_name for each in search.dimensions if each.features is not None)
    bounded = listing(each.short_name for each in search.responses if each.is_bounded and not each.is_logarithmic)
    logged = listing(each.short_name for each in search.responses if each.is_logarithmic)
    geometric = listing(each.short_name for each in search.dimensions if each.is_geometric)
    aims: dict[type, str] = {Desirability: "overall desirability", ParetoFront: "the hypervolume of the Pareto front"}
    sought = aims.get(type(objective), "the response")
    sentences = [
        f"{len(suggestion.chosen)} runs were chosen from {space}, over {factors}.",
        "Each response was modelled by the mean of two Gaussian processes: a sum of main effects and interactions with "
        "Matérn 5/2 correlations, and a fitted blend of Matérn 5/2 and 1/2 with a length for each factor.",
        alike and f"Levels of {alike} were correlated by their descriptors, to a degree that was estimated.",
        bounded and f"{bounded!r} was modelled on a square-root scale, or an arcsine-root scale between two bounds.",
        logged and f"{logged!r} was modelled by its logarithm.",
        geometric and f"Settings of {geometric} were compared by their ratios.",
    ]
    if search.has_signal:
        drawn = any(len(each.variances) > len(each.members) for each in suggestion.processes)
        sentences += [
            f"The model was fitted to {search.is_measured.sum()} results"
            + (
                ", and averaged over Laplace's approximation to the posterior of its hyperparameters." if drawn else "."
            ),
            f"Runs were chosen one by one for their expected improvement in {sought}, "
            "each as if the pending runs and those before it had given their predicted results.",
            f"Intervals are {percent(suggestion.options['confidence'])} prediction intervals for one new run, "
            "widened where the model's variance was less than its leave-one-out error.",
        ]
    else:
        sentences.append(
            "With no results that differ, each run was chosen for its own variance "
            "and for how far it would reduce that of the others."
        )
    return " ".join(filter(None, [*sentences, f"The seed was {suggestion.options['seed']}."]))
