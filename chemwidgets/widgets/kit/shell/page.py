"""The styles, and what the page does outside any one view: tooltips, figure downloads, dropping and pasting."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import anywidget

from chemwidgets.common.errors import require_choice
from chemwidgets.common.files import File
from chemwidgets.common.plotting import Figure
from chemwidgets.common.progress import Progress
from chemwidgets.widgets.kit.activity import Activity
from chemwidgets.widgets.kit.transfer import send_file
from chemwidgets.widgets.kit.views import View, static_text


class Page(anywidget.AnyWidget):
    """`views` gives those on screen."""

    _esm = static_text("dom.js", "page.js")
    _css = static_text("theme.css", "app.css")

    def __init__(self, activity: Activity, views: Callable[[], Iterable[Any]]) -> None:
        super().__init__(_dom_classes=("cw-page",))
        self._activity, self._views = activity, views
        self.on_msg(lambda _, message, __: activity.attempt(lambda: self._ask_for(*message["figure"].split())))

    def download(self, make: Callable[[Progress], File]) -> None:
        self._activity.download(make, partial(send_file, self))

    def _ask_for(self, model_id: str, position: str, kind: str) -> None:
        for view in self._views():
            if view.model_id == model_id:
                self._activity.when_ready(partial(self._download_figure, view, int(position), kind))

    def _download_figure(self, view: View[Any], position: int, kind: str) -> None:
        for figure in view.figures()[position:][:1]:
            require_choice(kind, figure.formats, "format")
            self.download(partial(_figure_file, figure, kind))


def _figure_file(figure: Figure, kind: str, progress: Progress) -> File:
    return File(figure.file_name(kind), figure.to_bytes(kind))
