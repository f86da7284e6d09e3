"""Which tabs an app offers, in which stages, and which is open."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Generic, TypeVar

import ipywidgets

from chemwidgets.common.errors import require_choice
from chemwidgets.widgets.kit.fields import Field, Select
from chemwidgets.widgets.kit.reactive import Computed, Outcome
from chemwidgets.widgets.kit.shell.status import log_fault
from chemwidgets.widgets.kit.state import State

S = TypeVar("S", bound=State)


@dataclass(frozen=True)
class Panel(Generic[S]):
    """A tab of an app.

    Parameters
    ----------
    title : str
        Its name, which no other tab of the app has.
    build : callable
        Makes its views from the state, once, when the tab is first opened.
    stage : str, optional
        The stage of the work under which it is listed. Stages come in the order of their first tabs.
    applies : callable, optional
        Says from the state whether the tab is offered. While it raises an error, its last answer stands.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Panel, Text
    >>> blends = Panel("Blends", lambda state: Text(lambda: "..."), stage="Explore", applies=lambda state: state.mixed)
    """

    title: str
    build: Callable[[S], ipywidgets.Widget]
    _: KW_ONLY
    stage: str = ""
    applies: Callable[[S], bool] | None = None


class _Tab(Generic[S]):
    def __init__(self, panel: Panel[S], state: S) -> None:
        self.panel = panel
        self.stage = panel.stage or panel.title
        self.offered = True
        self.widget: ipywidgets.Widget | None = None
        self._applies = Computed(lambda: panel.applies is None or bool(panel.applies(state)))
        self._answer: Outcome[bool] | None = None

    def update(self, is_open: bool) -> None:
        answer = self._applies.outcome()
        if answer is not self._answer:
            self._answer = answer
            log_fault(answer.error)
        self.offered = (self.offered or is_open) if answer.error else answer.unwrap()


class Tabs(Generic[S]):
    """The last of `panels` must always apply."""

    def __init__(self, panels: Sequence[Panel[S]], state: S, first: str | None) -> None:
        self._state = state
        self._tabs = {panel.title: _Tab(panel, state) for panel in panels}
        if len(self._tabs) < len(panels):
            raise ValueError("Two panels have the same title.")
        self._has_stages = any(panel.stage for panel in panels)
        self._last_of_stage: dict[str, str] = {}
        self.open(first or panels[0].title)

    @property
    def offered(self) -> list[str]:
        return [title for title, tab in self._tabs.items() if tab.offered]

    def open(self, title: str) -> None:
        require_choice(title, self._tabs, "panel")
        self.title = title

    def widget(self, title: str) -> ipywidgets.Widget:
        tab = self._tabs[title]
        if tab.widget is None:
            tab.widget = tab.panel.build(self._state)
        return tab.widget

    def update(self) -> None:
        """Ask which tabs apply. If the open one does not, open the first of its stage, or else of the app."""
        for title, tab in self._tabs.items():
            tab.update(title == self.title)
        if not self._tabs[self.title].offered:
            self.title = self._stages().get(self._tabs[self.title].stage, self.offered)[0]
        self._last_of_stage[self._tabs[self.title].stage] = self.title

    def rows(self, show: Callable[[str], object]) -> tuple[list[Field], list[Field]]:
        """The row of stages and the row of tabs; `show` gets the title of the tab that a click asks for."""
        if not self._has_stages:
            return [], [Select("Panel", self.title, show, self.offered, buttons=True)]
        stages, stage = self._stages(), self._tabs[self.title].stage

        def enter(name: str) -> None:
            last = self._last_of_stage.get(name, "")
            show(last if last in stages[name] else stages[name][0])

        contents = ["\n".join(titles) for titles in stages.values()]
        tabs = Select("Panel", self.title, show, stages[stage], buttons=True)
        return [Select("Stage", stage, enter, list(stages), True, contents)], [] if stages[stage] == [stage] else [tabs]

    def _stages(self) -> dict[str, list[str]]:
        stages: dict[str, list[str]] = {tab.stage: [] for tab in self._tabs.values()}
        for title in self.offered:
            stages[self._tabs[title].stage].append(title)
        return {stage: titles for stage, titles in stages.items() if titles}
