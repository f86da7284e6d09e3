"""A model's test error beside the practical's baselines."""

import numpy as np
from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.errors import InputError
from chemwidgets.common.tables import notes_of
from chemwidgets.molecules.examples.simulation import NOTE
from chemwidgets.widgets.kit import (
    Axis,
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
from chemwidgets.widgets.molecules.parts import amount, model_controls, picked_picture, rmse_label
from chemwidgets.widgets.molecules.state import MoleculeState

_SPLITS = {"random": "Random", "scaffold": "By scaffold"}
_MOST_TIPS = 1_000  # more points than this are a cloud, which has none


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


def _baselines(state: MoleculeState) -> dict[str, float]:
    """Empty until they are ready, or if the bits do not vary: the model's own score waits for neither."""
    try:
        return {molecules.BASELINES[name]: result.rmse for name, result in state.baselines.items()}
    except (Pending, InputError):
        return {}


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
    return " ".join(words + ["The data are simulated."] * (NOTE in notes_of(state.table)))


def _parity(state: MoleculeState) -> Plot:
    result = state.evaluation
    test = result.test
    plot = Plot("Predicted against true", f"True {test.label}", f"Predicted {test.label}").rule()
    named = zip(state.test_names, test.values, result.predictions, strict=True) if len(test) <= _MOST_TIPS else ()
    tips = [f"{name}: true {true:.3g}, predicted {predicted:.3g}" for name, true, predicted in named]
    plot.points(
        test.values, result.predictions, size=6, tips=tips, on_click=lambda at: state.set(picked=int(test.rows[at]))
    )
    picked = np.flatnonzero(test.rows == state.picked)
    return plot.points(test.values[picked], result.predictions[picked], colour=1, size=12, marker="diamond")


def _penalties(state: MoleculeState) -> Plot | None:
    if not state.is_penalised:
        return None
    path = state.path
    plot = Plot(
        "Error against penalty",
        Axis("Penalty", log=True),
        Axis(rmse_label(state), include=(0,)),
        on_click=lambda penalty, _: state.set(penalty=penalty),
    )
    for colour, name in enumerate(["test", "cross-validated", "training"]):
        plot.line(path.penalties, path.table[name], name.capitalize(), colour=colour, dashed=name == "training")
    return plot.rule(x=path.nearest(state.penalty), colour="ink")
