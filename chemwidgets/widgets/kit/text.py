"""Views of words, headline numbers and pictures. Whatever they are given stays text."""

import base64
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Generic, TypeVar

import ipywidgets

from chemwidgets.widgets.kit.views import View

T = TypeVar("T")


class _HtmlView(View[T], ipywidgets.HTML, Generic[T]):
    def __init__(self, describe: Callable[[], T | None]) -> None:
        super().__init__(_dom_classes=(f"cw-{type(self).__name__.lower()}",))
        self.watch(describe)


class Text(_HtmlView[str | Sequence[str]]):
    """One paragraph, or several."""

    def draw(self, description: str | Sequence[str]) -> None:
        paragraphs = [description] if isinstance(description, str) else description
        self.value = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)


class Finding(Text):
    """What the numbers mean, in words, set off at the top of a panel."""


class Code(_HtmlView[str]):
    """Program text, with a button that copies it."""

    def draw(self, description: str) -> None:
        self.value = f'<button class="cw-link" data-copy>Copy</button><pre tabindex="0">{escape(description)}</pre>'


class Stats(_HtmlView[Mapping[str, str]]):
    """A row of headline figures, each already formatted, by their names."""

    def draw(self, description: Mapping[str, str]) -> None:
        tiles = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in description.items())
        self.value = f"<dl>{''.join(tiles)}</dl>"


class Pictures(_HtmlView[Sequence[tuple[str, str]]]):
    """SVG drawings, each a pair of a caption and the SVG's text."""

    def draw(self, description: Sequence[tuple[str, str]]) -> None:
        self.value = "".join(
            f'<figure><img alt="{escape(caption)}" src="data:image/svg+xml;base64,'
            f'{base64.b64encode(svg.encode()).decode()}"><figcaption>{escape(caption)} <span>'
            '<button class="cw-link" data-export="png">PNG</button>'
            '<button class="cw-link" data-export="svg">SVG</button></span></figcaption></figure>'
            for caption, svg in description
        )
