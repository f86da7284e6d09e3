"""The Python that trains a model again, for its report and for the lab."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from chemwidgets.common.scripts import call, needed_file, variable
from chemwidgets.common.tables import annotate, as_typed, label, table_code, to_csv, units_of
from chemwidgets.molecules.examples.simulation import is_example, shared_example
from chemwidgets.molecules.io.columns import MOLECULE, RELATION, column_of
from chemwidgets.molecules.io.labelled import UNNAMED
from chemwidgets.molecules.io.targets import as_written
from chemwidgets.molecules.learners.huckel_network import HuckelNetwork
from chemwidgets.molecules.logarithms import spans_decades
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.training import MOST_ROWS_FOR_PROCESS

IMPORTS = "import pandas as pd\n\nfrom chemwidgets import molecules\n"
TRAINING = "model = molecules.train(data, **options)"
_MOST_ROWS_WRITTEN = 200  # a report is handed on, and its code would be mostly structures


def loading_code(table: Any, stated: Mapping[str, Any]) -> str:
    """The line that loads `data`, from a table that the code has declared or from a file's name."""
    given = {name: value for name, value in stated.items() if value not in (None, {}, "", UNNAMED)}
    return f"data = {call('molecules.load', table, **given)}"


def options_code(options: Mapping[str, Any]) -> str:
    """The line that sets the keywords of `train` and `evaluate`."""
    return f"options = {call('dict', **options)}"


def table_lines(table: pd.DataFrame, labels: Collection[str] = ()) -> str:
    """Code that declares a table of molecules: a short one written out, and a longer one read from its download."""
    if len(table) <= _MOST_ROWS_WRITTEN:
        return table_code(table, labels=labels)
    variable("table", table)
    if is_example(table) and table.equals(shared_example(len(table))):
        return f"table = molecules.example({len(table)})"
    file = needed_file("table.csv", lambda progress: to_csv(as_typed(table), progress=progress))
    renamed = {heading: name for name in table if (heading := label(str(name), units_of(table).get(str(name)))) != name}
    return (
        f"# Too large to write out: put the table of {len(table):,} rows beside this code, as table.csv.\n"
        f"table = molecules.read_molecules({file})" + f".rename(columns={renamed!r})" * bool(renamed)
    )


def model_code(model: Model) -> str:
    """A script that makes the model again."""
    if model.model_file:
        chosen = f"[{model.target!r}]" * model.is_one_of_several
        return f"from chemwidgets import molecules\n\nmodel = molecules.load_model({model.model_file!r}){chosen}"
    smiles, conditions = column_of(model.columns, MOLECULE), model.conditions.by_name()
    units = {name: unit for name in (model.target, *conditions) if (unit := model.columns.unit(name))}
    stated: dict[str, Any] = {"target": model.target, "smiles": smiles, "units": units, "conditions": list(conditions)}
    stated["salts"] = model.predictor.salts
    if model.predictor.is_log or spans_decades(model.values):
        stated["log"] = model.predictor.is_log
    options, own = model.recipe.keywords, []
    if not model.recipe.is_named:
        options["model"], own = None, [f'options["model"] = {model.recipe.model!r}  # your own: import it first']
    is_network = isinstance(model.predictor.learner, HuckelNetwork)
    if model.recipe.is_default and is_network != (model.n_molecules > MOST_ROWS_FOR_PROCESS):
        options["large"] = is_network
    training = [options_code(options), *own]
    if not (model.table_file or is_network or model.n_molecules > _MOST_ROWS_WRITTEN):
        values = as_written(model.values, model.sides, model.classes)
        rows = annotate(pd.DataFrame({smiles: model.smiles, **conditions, model.target: values}), units=units)
        loading = [table_code(rows), loading_code(rows, stated | {"name": model.source})]
        return "\n".join([IMPORTS, *loading, *training, TRAINING])
    stated["name"] = None if model.source in (model.table_file, UNNAMED) else model.source
    if relations := model.columns.columns(RELATION):
        stated["roles"] = dict.fromkeys(relations, RELATION)
    file = model.table_file or (model.source if Path(model.source).suffix else "table.csv")
    advice = (
        "" if model.table_file else f"# Put the {model.n_molecules:,} training rows beside this code, as {file!r}.\n"
    )
    last = "model = molecules.train(table, **columns, **options)"  # `load` would hold every graph
    return "\n".join([IMPORTS, f"{advice}table = {file!r}", f"columns = {call('dict', **stated)}", *training, last])
