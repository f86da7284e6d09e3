"""A model's test error beside the practical's baselines."""

from functools import partial

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.errors import InputError
from chemwidgets.common.formatting import figures
from chemwidgets.molecules import amount
from chemwidgets.widgets.kit import (
    Chart,
    Controls,
    Field,
    Finding,
    Number,
    Pending,
    Pictures,
    Plot,
    Select,
    Slider,
    Stats,
    columns,
    sidebar,
)
from chemwidgets.widgets.molecules.parts import model_controls, picked_picture
from chemwidgets.widgets.molecules.state import MoleculeState

_SPLITS = {"random": "Random", "scaffold": "By scaffold"}


def build(state: MoleculeState) -> Widget:
    return sidebar(
        model_controls(state, Pictures(lambda: None if _quick(state) else picked_picture(state))),
        Finding(lambda: _finding(state)),
        Stats(lambda: _scores(state)),
        columns(Chart(lambda: _parity(state)), Chart(lambda: _penalties(state))),
        columns(*(Chart(partial(_for_classes, state, figure)) for figure in ("precision_recall", "calibration"))),
        Controls(lambda: _split_fields(state), inline=True).add_class("cw-card"),
    )


def _quick(state: MoleculeState) -> molecules.Evaluation | None:
    """What to show while the default is fitted. It is asked for first, so that it has the processor to itself."""
    quick = state.quick_look if state.has_quick_look else None
    try:
        _ = state.evaluation
    except Pending:
        return quick
    return None


def _split_fields(state: MoleculeState) -> list[Field]:
    return [
        Select("Split", state.split, state.setter("split"), _SPLITS, buttons=True),
        Slider("Share for testing", state.test_share, state.setter("test_share"), 0.05, 0.5, step=0.05),
        Number("Seed", state.seed, state.setter("seed"), 0, 2**32 - 1, whole=True),
    ]


def ready_baselines(state: MoleculeState) -> dict[str, molecules.Evaluation]:
    """Empty until they are ready, or if the bits do not vary: the model's own score waits for neither."""
    try:
        return state.baselines
    except (Pending, InputError):
        return {}


def _headline(result: molecules.Evaluation) -> tuple[str, str]:
    if isinstance(result, molecules.ClassEvaluation):
        return "ROC AUC", f"{result.roc_auc:.3f}"
    if result.factor:
        return "factor of error", figures(result.factor, 2)
    return "RMSE", amount(result.rmse, result.test.unit)


def _scores(state: MoleculeState) -> dict[str, str]:
    if quick := _quick(state):
        return {f"Quick model's {_headline(quick)[0]}": _headline(quick)[1]}
    result = state.evaluation
    scores = {f"Test {_headline(result)[0]}": _headline(result)[1]}
    scores |= {molecules.BASELINES[name]: _headline(each)[1] for name, each in ready_baselines(state).items()}
    if isinstance(result, molecules.ClassEvaluation):
        return scores | {"Average precision": f"{result.average_precision:.3f}"}
    scores["Test R² of the logarithm" if result.is_log else "Test R²"] = f"{result.r2:.3f}"
    return scores if result.coverage is None else scores | {"Inside 95% intervals": f"{result.coverage:.1%}"}


def _finding(state: MoleculeState) -> list[str]:
    if _quick(state):
        return ["The default model is being fitted. Meanwhile, this is a quick one: ridge, on a sample of the table."]
    result, (training, test) = state.evaluation, state.sides
    n_fitted, n_tested = (side.molecules.graphs.n_structures for side in (training, test))
    words = [f"{result.title}: fitted to {n_fitted:,} molecules, tested on {n_tested:,}."]
    if result.factor:
        words.append(f"It is typically within a factor of {figures(result.factor, 2)}.")
    elif (best := min((each.rmse for each in ready_baselines(state).values()), default=0)) > 0:
        gain, error = 1 - result.rmse / best, "The error of its probabilities" if test.classes else "Its error"
        words.append(
            f"{error} is {gain:.0%} below the better baseline's."
            if gain >= 0.005
            else "It does not beat both baselines."
        )
    return [
        " ".join(words + ["The data are simulated."] * molecules.is_example(state.table)),
        *state.data.findings.notes,
    ]


def _parity(state: MoleculeState) -> Plot:
    if (quick := _quick(state)) or state.data.classes:
        main: Plot = (quick or state.evaluation).plot()
        return main
    plot = molecules.plots.parity(state.evaluation, marked=state.picked)
    return plot.clickable("molecules", state.setter("picked"), "Click to see it.")


def _for_classes(state: MoleculeState, figure: str) -> Plot | None:
    return getattr(state.evaluation.plot, figure)() if not _quick(state) and state.data.classes else None


def _penalties(state: MoleculeState) -> Plot | None:
    if not state.is_penalised:
        return None
    plot = molecules.plots.penalty_errors(state.path, penalty=state.penalty)
    plot.on_click = lambda penalty, _: state.set(penalty=penalty)
    return plot
