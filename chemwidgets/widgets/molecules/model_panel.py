"""A model's test error beside the practical's baselines."""

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.errors import InputError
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
        model_controls(state, Pictures(lambda: picked_picture(state))),
        Finding(lambda: _finding(state)),
        Stats(lambda: _scores(state)),
        columns(Chart(lambda: _parity(state)), Chart(lambda: _penalties(state))),
        Controls(lambda: _split_fields(state), inline=True).add_class("cw-card"),
    )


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


def _baselines(state: MoleculeState) -> dict[str, float]:
    return {molecules.BASELINES[name]: result.rmse for name, result in ready_baselines(state).items()}


def _scores(state: MoleculeState) -> dict[str, str]:
    result, unit = state.evaluation, state.data.unit
    scores = {"Test RMSE": amount(result.rmse, unit)}
    scores |= {name: amount(error, unit) for name, error in _baselines(state).items()}
    scores["Test R²"] = f"{result.r2:.3f}"
    return scores if result.coverage is None else scores | {"Inside 95% intervals": f"{result.coverage:.1%}"}


def _finding(state: MoleculeState) -> str:
    result, (training, test) = state.evaluation, state.sides
    words = [f"{result.title}: fitted to {len(training):,} molecules, tested on {len(test):,}."]
    if (best := min(_baselines(state).values(), default=0)) > 0:
        gain = 1 - result.rmse / best
        words.append(
            f"Its error is {gain:.0%} below the better baseline's."
            if gain >= 0.005
            else "It does not beat both baselines."
        )
    return " ".join(words + ["The data are simulated."] * molecules.is_example(state.table))


def _parity(state: MoleculeState) -> Plot:
    plot = molecules.plots.parity(state.evaluation, marked=state.picked)
    return plot.clickable("molecules", state.setter("picked"), "Click to see it.")


def _penalties(state: MoleculeState) -> Plot | None:
    if not state.is_penalised:
        return None
    plot = molecules.plots.penalty_errors(state.path, penalty=state.penalty)
    plot.on_click = lambda penalty, _: state.set(penalty=penalty)
    return plot
