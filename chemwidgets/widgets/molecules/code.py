"""The Python behind the lab."""

import inspect
from collections.abc import Sequence

from chemwidgets import molecules
from chemwidgets.common.plotting import Figure
from chemwidgets.common.scripts import call, variable, writing_script
from chemwidgets.common.tables import table_code
from chemwidgets.widgets.molecules.state import MoleculeState

_RESULTS = {"data", "test", "path", "evaluation", "curve", "space", "model", "explanation", "ranking"}


def _declare_results(figures: Sequence[Figure]) -> None:
    """The code names each result as the figures' functions do. Asking the state for them all would fit them all."""
    for function, arguments, keywords in filter(None, (figure.made_by for figure in figures)):
        given = inspect.signature(function).bind(*arguments, **keywords).arguments
        for name in _RESULTS & given.keys():
            if given[name] is not None:
                variable(name, given[name])


def _candidates(state: MoleculeState) -> list[str]:
    table, (wanted, tolerance) = state.typed_candidates, state.goal
    opened = table_code(table, "candidates")
    predict = call("model.predict", table, smiles=state.candidate_smiles, roles=dict(state.candidate_roles))
    return [f"\n{opened}", f"ranking = molecules.rank({predict}, {wanted!r}, tolerance={tolerance!r})"]


@writing_script()
def lab_code(state: MoleculeState, figures: Sequence[Figure]) -> str:
    _declare_results(figures)
    options, data = state.options, state.data
    stated = state.stated | {
        "units": ({data.target: data.unit} if data.unit else {}) | dict(state.units),
        "features": sorted({"bits", *options.get("features", ())}),
        "name": data.source,
    }
    lines = [
        molecules.code.IMPORTS,
        table_code(state.table, labels=state.reading.columns(molecules.IDENTIFIER)),
        f"\n{molecules.code.loading_code(state.table, stated)}",
        f"training, test = molecules.split(data, {state.split!r}, test_share={state.test_share!r}, seed={state.seed})",
        f"baselines = molecules.baselines(training, test, seed={state.seed})",
        f"\n{molecules.code.options_code(options)}",
    ]
    if state.is_penalised:
        others = ", ".join(f"{name}={value!r}" for name, value in state.recipe.keywords.items())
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
        f"\n{molecules.code.TRAINING}",
    ]
    if not state.smiles_problem:
        lines.append(f"explanation = molecules.explain(model, {state.shown_smiles!r})")
    if state.candidates is not None:
        lines += _candidates(state)
    return "\n".join(lines) + "\n"
