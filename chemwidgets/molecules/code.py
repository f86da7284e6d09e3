"""The Python that trains a model again, for its report and for the lab."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from chemwidgets.common.scripts import call
from chemwidgets.common.tables import annotate, table_code
from chemwidgets.molecules.io.columns import MOLECULE, column_of
from chemwidgets.molecules.io.labelled import UNNAMED
from chemwidgets.molecules.learners.huckel_network import HuckelNetwork
from chemwidgets.molecules.models import Model
from chemwidgets.molecules.training import MOST_ROWS_FOR_PROCESS

IMPORTS = "import pandas as pd\n\nfrom chemwidgets import molecules\n"
TRAINING = "model = molecules.train(data, **options)"
_MOST_ROWS_WRITTEN = 2_500


def loading_code(table: Any, stated: Mapping[str, Any]) -> str:
    """The line that loads `data`, from a table that the code has declared or from a file's name."""
    given = {name: value for name, value in stated.items() if value and value != UNNAMED}
    return f"data = {call('molecules.load', table, **given)}"


def options_code(options: Mapping[str, Any]) -> str:
    """The line that sets the keywords of `train` and `evaluate`."""
    return f"options = {call('dict', **options)}"


def model_code(model: Model) -> str:
    """A script that makes the model again."""
    if model.model_file:
        return f"from chemwidgets import molecules\n\nmodel = molecules.load_model({model.model_file!r})"
    smiles, units = column_of(model.columns, MOLECULE), {model.target: model.unit} if model.unit else {}
    stated: dict[str, Any] = {"target": model.target, "smiles": smiles, "units": units}
    options, own = model.recipe.keywords, []
    if not model.recipe.is_named:
        options["model"], own = None, [f'options["model"] = {model.recipe.model!r}  # your own: import it first']
    is_network = isinstance(model.predictor.learner, HuckelNetwork)
    if model.recipe.is_default and is_network != (model.n_molecules > MOST_ROWS_FOR_PROCESS):
        options["large"] = is_network
    training = [options_code(options), *own]
    if model.table_file or is_network or model.n_molecules > _MOST_ROWS_WRITTEN:
        table = repr(model.table_file) if model.table_file else "...  # too large to write out: give your own table"
        stated["name"] = None if model.source in (model.table_file, UNNAMED) else model.source
        columns = f"columns = {call('dict', **stated)}"
        last = "model = molecules.train(table, **columns, **options)"  # `load` would hold every graph
        return "\n".join([IMPORTS, f"table = {table}", columns, *training, last])
    rows = annotate(pd.DataFrame({smiles: model.smiles, model.target: model.values}), units=units)
    loading = [table_code(rows), loading_code(rows, stated | {"name": model.source})]
    return "\n".join([IMPORTS, *loading, *training, TRAINING])
