"""The Python behind the lab."""

from typing import Any

import pandas as pd

from chemwidgets.common.tables import table_code
from chemwidgets.molecules.reading import find_smiles_column
from chemwidgets.molecules.smiles import parse
from chemwidgets.widgets.molecules.state import MoleculeState

_MOST_CANDIDATES_IN_CODE = 2_000


def _keywords(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def _candidates(table: pd.DataFrame) -> str:
    if len(table) > _MOST_CANDIDATES_IN_CODE:
        return '"candidates.csv"  # the file that you opened'
    return repr([cell if isinstance(cell, str) else None for cell in table[find_smiles_column(table)]])


def lab_code(state: MoleculeState) -> str:
    options = state.options
    features = sorted({"bits", *options.get("features", ())})
    lines = [
        "import pandas as pd\n\nfrom chemwidgets import molecules\n",
        table_code(state.table),
        f"\ndata = molecules.load(table, {state.target!r}, smiles={state.smiles_column!r}, features={features!r})",
        f"training, test = molecules.split(data, {state.split!r}, test_share={state.test_share!r}, seed={state.seed})",
        f"baselines = molecules.baselines(training, test, seed={state.seed})",
        f"\noptions = dict({_keywords(options)})",
    ]
    if state.is_penalised:
        others = _keywords({name: value for name, value in options.items() if name != "penalty"})
        lines += [
            f"path = molecules.penalty_path(training, test, {others})",
            'evaluation = path.at(options["penalty"])',
        ]
    else:
        lines.append("evaluation = molecules.evaluate(training, test, **options)")
    lines += [
        "print(evaluation)",
        "curve = molecules.learning_curve(training, test, **options)",
        f"cross_validation = molecules.cross_validate(training, by={state.split!r}, **options)",
        "space = molecules.chemical_space(data)",
        "\nmodel = molecules.train(data, **options)",
    ]
    if not isinstance(parse(state.shown_smiles), str):
        lines.append(f"explanation = molecules.explain(model, {state.shown_smiles!r})")
    if state.candidates is not None:
        wanted, tolerance = state.goal
        lines += [
            f"\ncandidates = {_candidates(state.candidates)}",
            f"ranking = molecules.rank(model.predict(candidates), {wanted!r}, tolerance={tolerance!r})",
        ]
    return "\n".join(lines) + "\n"
