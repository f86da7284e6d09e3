"""The first look at the runs: do replicates agree, and does anything drift?"""

from ipywidgets import Widget

from chemwidgets import doe
from chemwidgets.widgets.doe.parts import (
    response_fields,
    with_run_clicks,
)
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Chart, Controls, Finding, columns, stack


def build(state: DoEState) -> Widget:
    return stack(
        Controls(lambda: response_fields(state), inline=True),
        Finding(lambda: [doe.replicate_finding(state.study)]),
        columns(
            Chart(lambda: with_run_clicks(state, doe.plots.replicates(state.study))),
            Chart(lambda: with_run_clicks(state, doe.plots.run_order(state.study))),
        ),
        Finding(lambda: doe.drift_finding(state.model) if state.study.run_order else None),
    )
