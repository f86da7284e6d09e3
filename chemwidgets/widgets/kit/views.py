"""A view is a widget that shows the answer of a function of the state, and redraws when that changes."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any, Generic, TypeVar

import ipywidgets

from chemwidgets.common.plotting import Figure
from chemwidgets.widgets.kit.activity import Activity
from chemwidgets.widgets.kit.reactive import Computed, Outcome, tracked

T = TypeVar("T")

_STATIC = Path(__file__).with_name("static")


def static_text(*names: str) -> str:
    """Scripts or styles joined into one, since a widget's module cannot import its neighbours."""
    return "\n".join((_STATIC / name).read_text(encoding="utf-8") for name in names)


def download_buttons(view: ipywidgets.Widget, figure: Figure, position: int = 0) -> str:
    """HTML for a figure's downloads. The page tells the app which was pressed."""
    return "".join(
        f'<button class="cw-link" data-figure="{view.model_id} {position} {kind}" '
        f'aria-label="Download {escape(figure.title)} as {kind.upper()}">{kind.upper()}</button>'
        for kind in figure.formats
    )


class View(Generic[T]):
    """Mix into a widget and write `draw`. The view hides while its function returns None.

    If the function raises, the last good picture stays, marked as out of date.
    """

    activity: Activity
    _dom_classes: Sequence[str]

    def watch(self, describe: Callable[[], T | None]) -> None:
        """Follow the function that says what to show.

        :meta private:
        """
        self._description = Computed(describe)
        self._shown: Outcome[T | None] | None = None
        self._error: Exception | None = None
        self._visible = False

    def draw(self, description: T) -> None:
        """Show what the function returned.

        :meta private:
        """
        raise NotImplementedError

    def clear(self) -> None:
        """Let go of whatever cannot be laid out while the view is hidden.

        :meta private:
        """

    def current(self) -> T | None:
        """What it should show now, which a dimmed view does not. It raises whatever keeps it from drawing.

        :meta private:
        """
        return tracked(self._description.outcome).unwrap()

    def figures(self) -> Sequence[Figure]:
        """Those that can be downloaded from it, up to date.

        :meta private:
        """
        return []

    def prepare(self) -> None:
        """Work out what to show, but send nothing yet.

        :meta private:
        """
        self._description.outcome()

    def refresh(self, activity: Activity) -> Exception | None:
        """Bring the picture up to date, and return the error that prevented it, if any.

        :meta private:
        """
        self.activity = activity
        outcome = self._description.outcome()
        if outcome is not self._shown:
            self._shown = outcome
            self._error = outcome.error or Outcome.of(lambda: self._show(outcome.value)).error
            self._mark({"cw-hidden": not self._visible, "cw-stale": self._error is not None})
        return self._error

    def _show(self, description: T | None) -> None:
        if description is None:
            self.clear()
        else:
            self._mark({"cw-hidden": False})  # first, since a chart takes its size from the page
            self.draw(description)
        self._visible = description is not None

    def _mark(self, flags: dict[str, bool]) -> None:
        kept = [name for name in self._dom_classes if flags.get(name, True)]
        self._dom_classes = (*kept, *(name for name, on in flags.items() if on and name not in kept))


def views_in(widget: ipywidgets.Widget) -> Iterator[View[Any]]:
    """The views inside any nesting of boxes."""
    if isinstance(widget, View):
        yield widget
    else:
        for child in getattr(widget, "children", ()):
            yield from views_in(child)
