"""What several panels share."""

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.tables import label
from chemwidgets.molecules.learners.recipes import DEFAULT
from chemwidgets.widgets.kit import Checkbox, Chips, Controls, Field, Note, Select, Slider, stack
from chemwidgets.widgets.molecules.state import MoleculeState

Picture = tuple[str, str]


def amount(value: float, unit: str) -> str:
    return f"{value:#.3g} {unit}".strip() if abs(value) < 100 else f"{value:,.0f} {unit}".strip()


def capitalised(name: str) -> str:
    """A row's name for the start of a caption. A heading of the user's keeps its case."""
    return f"R{name[1:]}" if name.startswith("row ") else name


def rmse_label(state: MoleculeState) -> str:
    return label("RMSE", state.data.unit)


def model_controls(state: MoleculeState, *more: Widget) -> Widget:
    """The penalty has a view of its own, so that the other controls stay live while its path is worked out."""
    return stack(Controls(lambda: _model_fields(state)), Controls(lambda: _penalty_fields(state)), *more)


def _model_fields(state: MoleculeState) -> list[Field]:
    methods = {name: kind.title for name, kind in molecules.MODELS.items()}
    default = {DEFAULT: "Default (Hückel-based)"} if state.offers_default else {}
    choice = Select("Model", state.shown_method, state.choose_method, default | methods)
    if state.shown_method == DEFAULT:
        return [choice, Note("It makes its own features, and fits their parameters to the training molecules.")]
    titles = {name: kind.title for name, kind in molecules.FEATURES.items()}
    return [choice, Chips("Features", state.features, state.toggle_features, titles)]


def _penalty_fields(state: MoleculeState) -> list[Field] | None:
    if not state.is_penalised:
        return None
    path = state.path
    penalty = path.nearest(state.penalty)
    return [
        Slider("Penalty", penalty, state.setter("penalty"), path.penalties.min(), path.penalties.max(), log=True),
        Checkbox(
            "Choose it by cross-validation",
            state.penalty is None,
            lambda automatic: state.set(penalty=None if automatic else penalty),
        ),
    ]


def picked_picture(state: MoleculeState) -> list[Picture]:
    """The molecule that was clicked, or else the worst miss."""
    data, misses = state.data, state.evaluation
    clicked = state.picked is not None and state.picked in data.rows
    row = state.picked if clicked else misses.test.rows[abs(misses.errors).argmax()]
    position = data.rows.tolist().index(row)
    facts = f"{capitalised(state.names.name(position))}: {data.target} {amount(data.values[position], data.unit)}"
    for predicted in misses.predictions[misses.test.rows == row]:
        facts += f", predicted {amount(predicted, data.unit)}"
    opening = "" if clicked else "The worst miss; click a point for another. "
    return [(f"{opening}{facts}. {data.smiles[position]}", molecules.draw(data.smiles[position], size=(260, 190)))]
