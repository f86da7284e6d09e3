"""How the search joins the workbench: its panels, its report, and its part of the Python tab."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from chemwidgets import doe
from chemwidgets.common.plotting import Figure
from chemwidgets.common.progress import Progress
from chemwidgets.common.reports import Document
from chemwidgets.common.scripts import call, variable
from chemwidgets.widgets.doe.search import candidates_panel, map_panel, race_panel, suggest_panel
from chemwidgets.widgets.doe.state import DoEState
from chemwidgets.widgets.kit import Panel

STAGE = "Next runs"
SEARCH_PANELS = (
    Panel("Suggest", suggest_panel.build, stage=STAGE),
    Panel("Search map", map_panel.build, stage=STAGE),
    Panel("Candidates", candidates_panel.build, stage=STAGE, applies=candidates_panel.applies),
    Panel("Race", race_panel.build, stage=STAGE, applies=race_panel.applies),
)


def search_code(state: DoEState) -> Iterator[str]:
    yield f"\n{doe.suggestion_code(state.suggestion)}"
    yield "print(suggestion)"
    if (table := state.race_table) is not None:
        race, picks = state.race, [*map(int, state.race.orders.get("Your picks", ()))]
        yield f"\nreplayed = {call('doe.replay', table, **state.race_options)}"
        yield f"{variable('race', race)} = {call('replayed.until', len(race.curves), picks)}"


def search_report(state: DoEState, shown: Sequence[Figure]) -> Callable[[Progress], Document]:
    """Of the suggestion, with the open panel's figures as they are shown."""
    suggestion = state.suggestion

    def describe(progress: Progress) -> Document:
        document = suggestion.document()
        return replace(document, figures=list({each.title: each for each in (*document.figures, *shown)}.values()))

    return describe
