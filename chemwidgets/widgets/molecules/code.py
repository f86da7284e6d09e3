"""The Python behind the lab."""

from typing import Any

from chemwidgets.common.tables import source_name, table_code
from chemwidgets.molecules.chemistry.smiles import parse
from chemwidgets.molecules.io.columns import IDENTIFIER
from chemwidgets.widgets.molecules.state import MoleculeState

_MOST_CANDIDATE_CELLS = 5_000


def _keywords(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def _candidates(state: MoleculeState) -> list[str]:
    table, (wanted, tolerance) = state.typed_candidates, state.goal
    opened = f"candidates = {source_name(table) or 'candidates.csv'!r}  # the file that you opened"
    stated = {"smiles": state.candidate_smiles, "roles": dict(state.candidate_roles)}
    arguments = ", ".join(["candidates", *(f"{name}={value!r}" for name, value in stated.items() if value)])
    return [
        "\n" + (opened if table.size > _MOST_CANDIDATE_CELLS else table_code(table, "candidates")),
        f"ranking = molecules.rank(model.predict({arguments}), {wanted!r}, tolerance={tolerance!r})",
    ]


def lab_code(state: MoleculeState) -> str:
    options = state.options
    features = sorted({"bits", *options.get("features", ())})
    lines = [
        "import pandas as pd\n\nfrom chemwidgets import molecules\n",
        table_code(state.table, labels=state.reading.columns(IDENTIFIER)),
        f"\ndata = molecules.load(table, {_keywords(state.stated | {'features': features})})",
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
        lines += _candidates(state)
    return "\n".join(lines) + "\n"
