"""The model in numbers: equation, coefficients, analysis of variance, and the averaged model."""

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.common.errors import InputError
from chemwidgets.widgets.doe.parts import (
    response_fields,
    shown_table,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import (
    Code,
    Controls,
    Field,
    Finding,
    Heading,
    Select,
    Table,
    TableView,
    Text,
    stack,
)

_REPLICATES = {"drop": "Keep the first", "average": "Average them", "keep": "Keep all"}


def build(state: DoEState) -> Widget:
    return stack(
        Controls(lambda: response_fields(state), inline=True),
        Finding(lambda: [state.model.verdict, *state.model.notes]),
        Code(lambda: state.model.equation),
        TableView(lambda: shown_table(doe.exhibits.coefficients(state.model))),
        TableView(lambda: shown_table(doe.exhibits.anova(state.model))),
        TableView(lambda: shown_table(doe.exhibits.natural_coefficients(state.model))),
        Controls(lambda: _averaged_fields(state), inline=True),
        Text(lambda: _averaged_scores(state)),
        TableView(lambda: _left_out_runs(state)),
    )


def _averaged_fields(state: DoEState) -> list[Field] | None:
    if not state.model.is_ordinary:
        return None
    return [
        Heading("Averaged leave-one-out model, as in the DoENUT manual"),
        Select("Replicates", state.replicates, state.setter("replicates"), _REPLICATES),
    ]


def _averaged(state: DoEState) -> doe.AveragedModel | InputError:
    """It may fail where the main model stands, which deserves a note and no banner."""
    model = state.model
    try:
        return doe.averaged_model(model, replicates=state.replicates)
    except InputError as error:
        return error


def _averaged_scores(state: DoEState) -> str | None:
    if not state.model.is_ordinary:
        return None
    averaged = _averaged(state)
    if isinstance(averaged, InputError):
        return str(averaged)
    return f"R² {averaged.r2:.3f} and Q² {averaged.q2:.3f}, from {len(averaged.left_out)} models."


def _left_out_runs(state: DoEState) -> Table | None:
    averaged = _averaged(state)
    if isinstance(averaged, InputError):
        return None
    return shown_table(doe.exhibits.left_out_runs(averaged))
