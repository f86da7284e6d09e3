"""What several panels share."""

from collections.abc import Collection

from ipywidgets import Widget

from chemwidgets import molecules
from chemwidgets.common.plotting import Figure
from chemwidgets.common.reports import Exhibit
from chemwidgets.common.tables import label
from chemwidgets.molecules import DEFAULT
from chemwidgets.widgets.kit import Checkbox, Chips, Controls, Field, Note, Number, Select, Slider, Table, stack
from chemwidgets.widgets.molecules.state import MoleculeState


def table_of(exhibit: Exhibit) -> Table:
    return Table(exhibit.title, exhibit.frame, digits=exhibit.digits, caption=exhibit.caption)


def model_controls(state: MoleculeState, *more: Widget) -> Widget:
    """The penalty has a view of its own, so that the other controls stay live while its path is worked out."""
    return stack(Controls(lambda: _model_fields(state)), Controls(lambda: _penalty_fields(state)), *more)


def _model_fields(state: MoleculeState) -> list[Field]:
    methods = {name: kind.title for name, kind in molecules.MODELS.items()}
    default = {DEFAULT: "Default (Hückel-based)"} if state.offers_default else {}
    choice = Select("Model", state.shown_method, state.choose_method, default | methods)
    if state.shown_method == DEFAULT:
        return [choice, Note("It weighs orbitals, fragments and general descriptors by what predicts your data.")]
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


def condition_fields(state: MoleculeState, names: Collection[str]) -> list[Field]:
    """A field for each of these conditions, for molecules that come without them."""
    fields: list[Field] = []
    for each in state.data.molecules.conditions.columns:
        if each.name in names:
            value, change = state.held_conditions[each.name], state.setter("held", each.name)
            is_number = each.kind == "number"
            fields.append(
                Number(label(each.name, each.unit), value, change)
                if is_number
                else Select(each.name, value, change, each.levels)
            )
    return fields


def picked_picture(state: MoleculeState) -> list[Figure]:
    """The molecule that was clicked, or else the worst miss."""
    clicked = [state.picked] if state.picked is not None and state.picked in state.data.rows else []
    return [state.data.plot.molecule(*clicked, evaluation=state.evaluation)]
