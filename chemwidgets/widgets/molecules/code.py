"""The Python behind the lab."""

import inspect
from collections.abc import Sequence

from chemwidgets import molecules
from chemwidgets.common.plotting import Figure
from chemwidgets.common.scripts import call, variable, writing_script
from chemwidgets.common.tables import table_code
from chemwidgets.widgets.molecules.state import MoleculeState

_RESULTS = {"data", "test", "path", "evaluation", "curve", "space", "model", "explanation", "ranking", "batch"}


def _declare_results(figures: Sequence[Figure]) -> set[str]:
    """The code names each result as the figures' functions do. Asking the state for them all would fit them all."""
    declared = set()
    for function, arguments, keywords in filter(None, (figure.made_by for figure in figures)):
        given = inspect.signature(function).bind(*arguments, **keywords).arguments
        for name in _RESULTS & given.keys():
            if given[name] is not None:
                declared.add(variable(name, given[name]))
    return declared


def _testing(state: MoleculeState) -> list[str]:
    lines = [
        f"training, test = molecules.split(data, {state.split!r}, test_share={state.test_share!r}, seed={state.seed})",
        f"baselines = molecules.baselines(training, test, seed={state.seed})",
    ]
    if state.is_penalised:
        others = ", ".join(f"{name}={value!r}" for name, value in state.recipe.keywords.items())
        lines += [
            f"path = molecules.penalty_path(training, test, {others})",
            'evaluation = path.at(options["penalty"])',
        ]
    else:
        lines.append("evaluation = molecules.evaluate(training, test, **options)")
    lines += ["print(evaluation)", "curve = molecules.learning_curve(training, test, **options)"]
    if not state.cross_validation_problem:
        lines.append(f"cross_validation = molecules.cross_validate(training, by={state.split!r}, **options)")
    return lines


def _candidates(state: MoleculeState, suggests: bool) -> list[str]:
    table, held = state.typed_candidates, state.candidate_conditions if state.held_conditions else None
    lines = [f"\n{table_code(table, 'candidates')}"]
    predict = call(
        "model.predict", table, smiles=state.candidate_smiles, roles=dict(state.candidate_roles), conditions=held
    )
    tolerance = "" if state.data.classes else f", tolerance={state.goal[1]!r}"
    lines.append(f"ranking = molecules.rank({predict}, {state.sought!r}{tolerance})")
    if suggests:
        variable("model", state.model)
        lines.append(f"batch = {call('molecules.suggest', state.model, table, **state.suggestion_options)}")
    return lines


@writing_script()
def lab_code(state: MoleculeState, figures: Sequence[Figure]) -> str:
    declared = _declare_results(figures)
    options, data = state.options, state.data
    stated = state.stated | {
        "units": ({data.target: data.unit} if data.unit else {}) | dict(state.units),
        "features": sorted({"bits", *options.get("features", ())}),
        "salts": state.salts,
        "log": state.log,
        "name": data.source,
    }
    as_typed = [*state.reading.columns(molecules.IDENTIFIER), *[data.target] * bool(data.sides.any())]
    lines = [
        molecules.code.IMPORTS,
        molecules.code.table_lines(state.table, as_typed),
        f"\n{molecules.code.loading_code(state.table, stated)}",
        f"\n{molecules.code.options_code(options)}",
        *([] if state.sides[0].training_problem() else _testing(state)),
        "space = molecules.chemical_space(data)",
        f"\n{molecules.code.TRAINING}",
    ]
    if not state.smiles_problem:
        held = f", conditions={state.held_conditions!r}" * bool(state.held_conditions)
        lines.append(f"explanation = molecules.explain(model, {state.shown_smiles!r}{held})")
    if state.candidates is not None:
        lines += _candidates(state, "batch" in declared)
    return "\n".join(lines) + "\n"
