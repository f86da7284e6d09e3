"""The tab that shows the code behind the screen, and offers each file that the code reads."""

from collections.abc import Callable

import ipywidgets

from chemwidgets.common.scripts import Script, writing_script
from chemwidgets.widgets.kit.controls import Controls
from chemwidgets.widgets.kit.fields import Download, Downloadable, Field
from chemwidgets.widgets.kit.layout import stack
from chemwidgets.widgets.kit.reactive import Computed, tracked
from chemwidgets.widgets.kit.text import Code, Text

_INTRODUCTION = "This code gives the numbers on screen with no app, and saves the figures of the last panel you opened."


def python_tab(python: Callable[[], str]) -> ipywidgets.Widget:
    def write() -> tuple[str, Script]:
        with writing_script() as script:
            return python(), script

    written = Computed(write)

    def read() -> tuple[str, Script]:
        return tracked(written.outcome).unwrap()

    def needed_files() -> list[Field]:
        return [_download(name, make) for name, make in read()[1].files.items()]

    return stack(Text(lambda: _INTRODUCTION), Controls(needed_files, inline=True), Code(lambda: read()[0]))


def _download(name: str, file: Downloadable) -> Download:
    return Download(f"Download {name}", lambda: file, primary=True)
