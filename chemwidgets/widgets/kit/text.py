"""Views of words, headline numbers and pictures. Whatever they are given stays text."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Generic, TypeVar

import ipywidgets

from chemwidgets.common.plotting import Figure
from chemwidgets.widgets.kit.views import View, download_buttons

T = TypeVar("T")


class _HtmlView(View[T], ipywidgets.HTML, Generic[T]):
    def __init__(self, describe: Callable[[], T | None]) -> None:
        super().__init__(_dom_classes=(f"cw-{type(self).__name__.lower()}",))
        self.watch(describe)


class Text(_HtmlView[str | Sequence[str]]):
    """Paragraphs of text, which is never read as HTML.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns one paragraph or a list of them.
        None hides the view.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Text
    >>> view = Text(lambda: ["Run 4 failed.", "It was left out."])
    """

    def draw(self, description: str | Sequence[str]) -> None:
        paragraphs = [description] if isinstance(description, str) else description
        self.value = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)


class Finding(Text):
    """What the numbers mean, in words, set off at the top of a panel.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns one paragraph or a list of them.
        None hides the view.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Finding
    >>> view = Finding(lambda: "Half is gone after 6.9 min.")
    """


class Code(_HtmlView[str]):
    """Program text, with a button that copies it.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns the text.
        None hides the view.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Code
    >>> view = Code(lambda: "rate = 0.1")
    """

    def draw(self, description: str) -> None:
        self.value = f'<button class="cw-link" data-copy>Copy</button><pre tabindex="0">{escape(description)}</pre>'


class Stats(_HtmlView[Mapping[str, str]]):
    """A row of headline figures.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns a mapping from each name to its formatted figure.
        None hides the view.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Stats
    >>> view = Stats(lambda: {"R²": "0.98", "Runs": "18"})
    """

    def draw(self, description: Mapping[str, str]) -> None:
        tiles = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in description.items())
        self.value = f"<dl>{''.join(tiles)}</dl>"


@dataclass(repr=False)
class _Svg(Figure):
    title: str
    svg: str
    formats = ("svg",)

    def to_bytes(self, kind: str, *, titled: bool = True, dpi: int = 300) -> bytes:
        return self.svg.encode()


class Pictures(_HtmlView[Sequence[Figure | tuple[str, str]]]):
    """Drawings, each with its caption and download buttons.

    Parameters
    ----------
    describe : callable
        Takes no arguments, and returns a list of figures, or of pairs of a caption and SVG text.
        None hides the view.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import Pictures
    >>> view = Pictures(lambda: [("A dot", '<svg viewBox="-1 -1 2 2"><circle r="1"/></svg>')])
    """

    def draw(self, description: Sequence[Figure | tuple[str, str]]) -> None:
        self.value = "".join(
            f'<figure><img alt="{escape(figure.title)}" src="data:image/svg+xml;base64,'
            f'{base64.b64encode(figure.to_bytes("svg", titled=False)).decode()}"><figcaption>{escape(figure.title)} '
            f"<span>{download_buttons(self, figure, position)}</span></figcaption></figure>"
            for position, figure in enumerate(map(_as_figure, description))
        )

    def figures(self) -> Sequence[Figure]:
        return list(map(_as_figure, self.current() or ()))


def _as_figure(picture: Figure | tuple[str, str]) -> Figure:
    return picture if isinstance(picture, Figure) else _Svg(*picture)
